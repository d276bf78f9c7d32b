"""One series' slope and its sudden changes, from weekly means of the logarithms of daily means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from airmend.core.arrays import Floats
from airmend.trends.regression import UNKNOWN, Design, Estimate, NoiseModels, Regression
from airmend.trends.seasons import YEAR, waves

_NONE = 1e-4  # The variance of a component that is absent.
# A spell of weather may outlast a week, and the level may wander for months or for years. Each
# alternative has its prior weight, its memory in days and its variance.
_SPELLS = [(2.0, 5, _NONE), (1.0, 4, 1.5), (1.0, 6, 6), (0.7, 11, 2)]
_WANDERING = [
    (10.0, 30, _NONE),
    *((1.0, 30, variance) for variance in (0.15, 0.6, 2.5)),
    *((0.7, 120, variance) for variance in (0.25, 1, 4)),
    *((0.4, 700, variance) for variance in (1, 6)),
]
_NOISE = NoiseModels.of(
    *(
        (a * b, {days: spell, memory: variance})
        for (a, days, spell), (b, memory, variance) in product(_SPELLS, _WANDERING)
    )
)
_SCAN_NOISE = NoiseModels.of((1, {90: 0.4}))
_WAVES, _SEASON = 4, 10
_MOST_CHANGES = 4
_SHORTEST_WEEKS = 6  # Between changes, and from either end of the record.
_VAGUEST_WEEKS = 52  # With readings. A change that cannot be dated more closely was not sudden.
_MOST_CANDIDATES = 600
# The chance of a step's sign being wrong. It is this small because the date was searched for.
_CHANCE = 1e-4
_SMALLEST_CHANGE = 0.05
_PROMISING = 9  # The squared score below which a step is not worth a full fit.
_PLAUSIBLE = 7.4  # Twice the log-likelihood that a date may lack; 95% for a change point.


class Change(NamedTuple):
    """A step: its first day, the earliest and latest that fit, and the logarithm of its ratio."""

    day: float
    earliest: float
    latest: float
    size: Estimate


class _Weeks:
    """The weeks in which some days lie, and the slope, level and seasons as their regressors.

    Attributes:
        starts: The position among `days` of each week's first.
        middles: Each week's mean day.
        daily: The regressors by day.
        design: The same by week, for fits. `scan` is for the search for a step.
    """

    def __init__(self, days: Floats) -> None:
        self.days = days
        _, self.starts, self._counts = np.unique(days // 7, return_index=True, return_counts=True)
        self.middles, years = self.means(days), (days - days.mean()) / YEAR
        level = np.full(len(days), UNKNOWN)
        self.daily = np.c_[UNKNOWN * years, level, _SEASON * waves(days, _WAVES)]

    def means(self, values: Floats) -> Floats:
        """Weekly means of daily values, along the first axis."""
        return (np.add.reduceat(values, self.starts).T / self._counts).T

    def steps(self, days: Sequence[float]) -> list[Floats]:
        """A regressor for a step on each of these days."""
        return [UNKNOWN * self.means(1.0 * (self.days >= day)) for day in days]

    @cached_property
    def design(self) -> Design:
        return self._under(_NOISE)

    @cached_property
    def scan(self) -> Design:
        return self._under(_SCAN_NOISE)

    def _under(self, noise: NoiseModels) -> Design:
        weights = self._counts / self._counts.mean()
        return Design(self.middles, self.means(self.daily), noise, weights)


class WeeklySeries:
    """A series of daily logarithms, which may have gaps, averaged over weeks.

    Args:
        like: Another series, most of whose work is shared if it has the same gaps.
    """

    def __init__(self, days: Floats, logs: Floats, like: WeeklySeries | None = None) -> None:
        held = np.isfinite(logs)
        days, self._logs = days[held], logs[held] - logs[held].mean()
        weekday = (days % 7).astype(int)
        if np.median(np.diff(days)) == 1:  # Or a week without its weekend would stand out.
            self._logs -= (np.bincount(weekday, self._logs) / np.bincount(weekday).clip(1))[weekday]
        self._weeks: _Weeks = (
            like._weeks if like and np.array_equal(days, like._weeks.days) else _Weeks(days)
        )
        self._target = self._weeks.means(self._logs)

    def slope(self) -> Estimate:
        """The rise of the logarithm in a year, over the whole record and across any steps."""
        return self._coefficient(self._fit([]), 0)

    def changes(self) -> list[Change]:
        """The steps that neither the slope nor a wandering level explains, in order of time."""
        steps: list[float] = []
        while len(steps) < _MOST_CHANGES and (found := self._likeliest(steps)):
            size = self._coefficient(self._fit([*steps, found[0]]), -1)
            if not _is_clear(size):
                break
            steps.append(found[0])
        # Each was dated before the later ones were known.
        dates = []
        for at in range(len(steps)):
            dates.append(self._likeliest(steps[:at] + steps[at + 1 :]) or (steps[at],) * 3)
            steps[at] = dates[-1][0]
        if not steps:
            return []
        fit = self._fit(steps)
        sizes = [self._coefficient(fit, at - len(steps)) for at in range(len(steps))]
        changes = [Change(*date, size) for date, size in zip(dates, sizes, strict=True)]
        return sorted(filter(self._is_sudden, changes), key=lambda each: each.day)

    def step_at(self, day: float) -> float:
        """The size of a step on this day; zero unless it is as clear as a sudden change must be."""
        size = self._coefficient(self._fit([day]), -1)
        return size.mean if _is_clear(size) else 0

    def _is_sudden(self, change: Change) -> bool:
        weeks = np.ptp(np.searchsorted(self._weeks.middles, [change.earliest, change.latest]))
        return _is_clear(change.size) and bool(weeks <= _VAGUEST_WEEKS)

    def _fit(self, steps: Sequence[float]) -> Regression:
        return Regression(self._weeks.design, self._target, self._weeks.steps(steps))

    @staticmethod
    def _coefficient(fit: Regression, column: int) -> Estimate:
        return fit.estimate(UNKNOWN * np.eye(len(fit.coefficients))[column])

    def _likeliest(self, steps: Sequence[float]) -> tuple[float, float, float] | None:
        """The best day for one more step, and the earliest and latest that are plausible."""
        days, starts, daily = self._weeks.days, self._weeks.starts, self._weeks.daily
        rows, width = len(starts), daily.shape[1] + len(steps)
        taken = np.array([0, *np.searchsorted(self._weeks.middles, steps), rows])
        weeks = np.arange(0, rows, rows // _MOST_CANDIDATES + 1)
        weeks = weeks[np.abs(weeks[:, None] - taken).min(1) >= _SHORTEST_WEEKS]
        if not len(weeks):
            return None
        further = [*self._weeks.steps(steps), self._target, np.arange(rows)[:, None] >= weeks]
        products = self._weeks.scan.whiten(np.column_stack(further)).products[0]
        cross = products[:width, width:]
        explained = np.linalg.solve(products[:width, :width] + np.eye(width), cross)
        left = products[width:, width:] - cross.T @ explained
        gains = left[0, 1:] ** 2 / np.maximum(left.diagonal()[1:], 1e-9)
        best = gains.argmax()
        if gains[best] * rows < _PROMISING * (left[0, 0] - gains[best]):
            return None
        fits = (gains[best] - gains) * rows <= _PLAUSIBLE * abs(left[0, 0] - gains[best])
        close = weeks[fits & (left[0, 1:] * left[0, 1 + best] >= 0)]
        earliest, latest = days[starts[close[0] - 1]], days[starts[close[-1] + 1] - 1]
        season = daily @ explained[: daily.shape[1], 0]
        day = self._day_of_step(weeks[best], self._logs - season, np.sign(left[0, 1 + best]))
        return day, earliest, latest

    def _day_of_step(self, week: int, anomalies: Floats, sign: float) -> float:
        """The day, in this week or the one before, that best divides the weeks around them."""
        days, starts = self._weeks.days, self._weeks.starts
        first, stop = starts[week - _SHORTEST_WEEKS], starts[week + _SHORTEST_WEEKS - 1]
        so_far = np.cumsum(anomalies[first:stop] - anomalies[first:stop].mean())
        options = np.arange(starts[week - 1], starts[week + 1])
        return float(days[options[(sign * so_far[options - first - 1]).argmin()]])


def _is_clear(size: Estimate) -> bool:
    wrong_sign = min(below := float(size.below(0)), 1 - below)
    return wrong_sign < _CHANCE and abs(size.mean) > _SMALLEST_CHANGE


def widened(estimate: Estimate, error: float) -> Estimate:
    """The estimate with a further, independent standard error."""
    return replace(estimate, variances=estimate.variances + error**2)


def seasonal_theil_sen(monthly: Floats) -> float:
    """The median slope a year, over all pairs of the same month in (year, month) `monthly`.

    The method is that of Hirsch, Slack and Smith (1982).

    >>> seasonal_theil_sen(np.array([[10, 50.0], [12, np.nan], [14, 56]]))
    2.0
    """
    earlier, later = np.triu_indices(len(monthly), 1)
    slopes = (monthly[later] - monthly[earlier]) / (later - earlier)[:, None]
    return float(np.nanmedian(slopes)) if np.isfinite(slopes).any() else np.nan
