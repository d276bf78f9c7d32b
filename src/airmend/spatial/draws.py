"""Random errors that are alike at nearby places and times, for multiple imputation.

The field is a sum of random waves in space (Rahimi and Recht, 2007), whose heights wander in time.
A place's draws therefore depend on no other place, and the cost is linear.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from airmend.core.arrays import Floats, Ints
from airmend.core.options import DAY, HOUR
from airmend.spatial import globe
from airmend.spatial.intervals import Intervals
from airmend.spatial.windows import Windows

_WAVES = 128
_MEMORIES = (HOUR / 4, 5 * HOUR, 3 * DAY, 45 * DAY)  # Beside the part that lasts for ever.
# Errors' ranges, as shares of the stations' spacing: the air between them, and a street's own.
_RANGES = (0.7, 0.15)


class ErrorField:
    """Standard normal scores for means at any places.

    How an error splits between the memories follows from how slowly it shrinks in longer means.
    """

    def __init__(self, intervals: Intervals, step: pd.Timedelta, spacing_km: float) -> None:
        self._kept = np.exp([-min(step / memory, 30) for memory in _MEMORIES])
        self._ranges = spacing_km * np.resize(_RANGES, _WAVES)
        variances = np.maximum(intervals.sizes, 1e-6) ** 2
        design = self._variances(np.array(intervals.lengths)) / variances[:, None]
        self._shares = nnls(design, np.ones(len(design)))[0]
        # Within the record, the slowest memory and what lasts look alike. Beyond it they do not.
        self._shares[-1] = max(self._shares[-1], 0.5 * variances[-1])

    def scores(
        self, points: Floats, windows: Windows, period: Ints, place: Ints, seed: list[int]
    ) -> Floats:
        """One draw for each of the windows at (`period`, `place`). A seed gives one field."""
        from scipy.signal import lfilter  # It loads scipy.stats, which only draws should pay for.

        rng, steps = np.random.default_rng(seed), len(windows.calendar.times)
        # Cauchy wave numbers give a correlation that falls exponentially with distance.
        numbers = rng.normal(size=(3, _WAVES)) / np.abs(rng.normal(size=_WAVES)) / self._ranges
        phases = rng.uniform(0, 2 * np.pi, _WAVES)
        waves = np.cos(globe.cartesian(np.nan_to_num(points)) @ numbers + phases)
        waves /= np.linalg.norm(waves, axis=1, keepdims=True)

        totals = np.zeros((steps + 1, _WAVES))
        totals[1:] = np.sqrt(self._shares[-1]) * rng.normal(size=_WAVES)
        for kept, share in zip(self._kept, self._shares, strict=False):
            if share:
                shocks = rng.standard_normal((_WAVES, steps), np.float32)
                shocks[:, 1:] *= np.sqrt(1 - kept**2)
                totals[1:] += np.sqrt(share) * lfilter([1], [1, -kept], shocks).T
        totals = totals.cumsum(axis=0)

        edges = windows.calendar.edges_within
        sums = (np.diff(totals[edges], axis=0) @ waves.T)[period, place]
        first, stop = windows.first[period, place], windows.stop[period, place]
        cut = (first != edges[period]) | (stop != edges[period + 1])
        sums[cut] = ((totals[stop[cut]] - totals[first[cut]]) * waves[place[cut]]).sum(axis=1)
        lengths = np.arange(1, steps + 1)
        return sums / (lengths * np.sqrt(self._variances(lengths) @ self._shares))[stop - first - 1]

    def _variances(self, lengths: Ints) -> Floats:
        """The variance of a mean over so many steps of each memory, then of what lasts."""
        n, kept = lengths[:, None].astype(float), self._kept
        pairs = kept * (n * (1 - kept) - 1 + kept**n) / (1 - kept) ** 2
        return np.c_[(n + 2 * pairs) / n**2, np.ones(len(lengths))]
