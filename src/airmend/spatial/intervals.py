"""How far off an estimate may be, from the errors at sites that were left out.

Errors are calibrated for means over an hour, a day, a month and so on, each on its own. What lasts
at a place therefore stays in a long mean's interval, and only what really averages out leaves it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from airmend.core.arrays import Floats, Ints
from airmend.core.options import DAY, HOUR
from airmend.models.calibration import Calibration
from airmend.models.stored import Stored
from airmend.spatial import globe
from airmend.spatial.method import Sites

_LENGTHS = (HOUR, 4 * HOUR, DAY, 7 * DAY, 30 * DAY, 91 * DAY, 365 * DAY)
_SCORES = np.linspace(-3.5, 3.5, 141)  # Normal scores, at which an error's quantiles are kept.
_NEARBY = 6  # Sites that tell how well a place is watched.
_MOST_ERRORS = 30_000
# Before any site is seen, a place's lasting error is taken to have this deviation, with the weight
# of so many sites. Two or three stations that agree do not show that everywhere else does.
_USUAL_OFFSET, _PRIOR_SITES = 0.15, 2.0
_HALF_TRUSTED = 30  # Sites whose own lasting errors speak for half of the variance at the next one.
_T_QUANTILES, _FEWEST_DRAWN = 500, 10_000
_USUAL_SLOPE, _SLOPE_RIDGE = 0.25, 4.0  # Of the log error on the log distance.


class Means(NamedTuple):
    """Estimated means, with what is known of their surroundings.

    Attributes:
        steps: How many each is a mean of.
        km: The distance of one site that would tell as much as those that report nearby.
        spread: How far those sites lie from the estimate, on the working scale.
    """

    value: Floats
    steps: Ints
    km: Floats
    spread: Floats


@dataclass(frozen=True)
class ErrorScale(Stored):
    """The scale on which errors are even: `log(value + offset)`, so that they grow with the level.

    A variable that can be negative is only divided by `offset`.
    """

    offset: float
    signed: bool

    @classmethod
    def of(cls, sites: Sites) -> ErrorScale:
        readings = sites.values[np.isfinite(sites.values)]
        offset = readings.std() if sites.signed else 0.25 * np.abs(readings).mean()
        return cls(float(offset) or 1.0, sites.signed)

    def apply(self, values: Floats) -> Floats:
        return values / self.offset if self.signed else np.log1p(values.clip(0) / self.offset)

    def undo(self, scaled: Floats) -> Floats:
        return self.offset * (scaled if self.signed else np.expm1(scaled.clip(0, 50)))


class Surroundings:
    """What the sites near a place read over any window, from running totals."""

    def __init__(self, sites: Sites, scale: ErrorScale) -> None:
        present = np.isfinite(sites.values)
        self.places, self.scale = sites.places, scale
        self._totals = np.pad(np.where(present, sites.values, 0).cumsum(axis=0), [(1, 0), (0, 0)])
        self._counts = np.pad(present.cumsum(axis=0, dtype=np.int32), [(1, 0), (0, 0)])

    def describe(
        self, points: Floats, point: Ints, first: Ints, stop: Ints, value: Floats, skip: int = 0
    ) -> Means:
        """For rows that each estimate `value` at a `point`, from step `first` up to `stop`.

        `skip=1` ignores each point's nearest site, which is itself if it is being left out.
        """
        km, near = (each[:, skip:] for each in globe.nearest(points, self.places, _NEARBY + skip))
        closeness, centre, steps = (km + 0.1) ** -2.0, self.scale.apply(value), stop - first
        # If none of them reports, the estimate rests on sites that are farther still.
        total, squares = closeness[point, -1] / 9, np.zeros(len(point))
        for site, weight in zip(near.T, closeness.T, strict=True):
            count = self._counts[stop, site[point]] - self._counts[first, site[point]]
            mean = self._totals[stop, site[point]] - self._totals[first, site[point]]
            mean /= np.maximum(count, 1)
            share = weight[point] * count / steps
            total += share
            squares += share * (self.scale.apply(mean) - centre) ** 2
        return Means(value, steps, total**-0.5, np.sqrt(squares / total))


@dataclass(frozen=True)
class Intervals(Stored):
    """The distribution of a mean's error, by its length, level, distance and surroundings.

    Attributes:
        lengths: In steps, of the means that were calibrated. Others are interpolated.
        shapes: For each length, the error over its scale at each normal score.
        sizes: For each length, the standard deviation of a typical error.
        slope: Errors grow with this power of the distance, from `least_km` on.
    """

    scale: ErrorScale
    lengths: list[int]
    calibrations: list[Calibration]
    shapes: Floats
    sizes: Floats
    slope: float
    least_km: float

    @classmethod
    def fit(cls, sites: Sites, estimates: Floats) -> Intervals:
        """Calibrate on each site's `estimates` from the others, shaped like its values."""
        scale, rng = ErrorScale.of(sites), np.random.default_rng(0)
        surroundings, tested = Surroundings(sites, scale), []
        for length in (lengths := calibrated_lengths(len(estimates), sites.step)):
            first, site, truth, value = window_means(length, sites.values, estimates)
            kept = rng.permutation(len(site))[:_MOST_ERRORS]
            first, site, stop = first[kept], site[kept], first[kept] + length
            means = surroundings.describe(sites.places, site, first, stop, value[kept], skip=1)
            tested.append((site, scale.apply(truth[kept]) - scale.apply(value[kept]), means))
        slope = _distance_slope(*tested[0])
        least_km = float(np.quantile(tested[0][2].km, 0.05))
        calibrations, shapes, sizes = [], [], []
        priors = {"spread": 0.3}
        for site, errors, means in tested:
            by_distance = np.maximum(means.km, least_km) ** slope
            columns = _columns(means, scale)
            calibration = Calibration.fit(errors / by_distance, columns, priors)
            priors = dict(zip(calibration.names, calibration.weights[1:], strict=True))
            widths = calibration.scale(columns) * by_distance
            typical = float(np.exp(np.log(widths).mean()))
            ratios = _at_unseen_sites(errors / widths * typical, site, rng)
            calibrations.append(calibration)
            shapes.append(np.quantile(ratios, ndtr(_SCORES)) / typical)
            sizes.append(np.ptp(np.quantile(ratios, ndtr([-1.645, 1.645]))) / 3.29)
        return cls(scale, lengths, calibrations, np.array(shapes), np.array(sizes), slope, least_km)

    def distribution(self, means: Means, unknown: Floats) -> Distribution:
        """`unknown` is the deviation of a further lasting error, as a blank column leaves."""
        rung = np.interp(np.log(means.steps), np.log(self.lengths), np.arange(len(self.lengths)))
        by_distance = np.maximum(means.km, self.least_km) ** self.slope
        columns, parts = _columns(means, self.scale), []
        for number, calibration in enumerate(self.calibrations):
            if (share := (1 - np.abs(rung - number)).clip(0)).any():
                widths = share * by_distance * calibration.scale(columns)
                parts.append((widths, self.shapes[number]))
        unknown = unknown / self.scale.offset if self.scale.signed else unknown
        return Distribution(self.scale, self.scale.apply(means.value), parts, unknown)


class Distribution(NamedTuple):
    """What the truth may be in each of some rows."""

    scale: ErrorScale
    centre: Floats
    parts: list[tuple[Floats, Floats]]  # Each row's width, and the shape that it multiplies.
    unknown: Floats

    def at(self, scores: Floats | float) -> Floats:
        """The quantile at a normal score, which may differ from row to row."""
        error = sum(widths * np.interp(scores, _SCORES, shape) for widths, shape in self.parts)
        if self.unknown.any():
            wider = np.copysign(np.hypot(error, scores * self.unknown), scores)
            error = np.where(self.unknown > 0, wider, error)
        return self.scale.undo(self.centre + error)


def calibrated_lengths(steps: int, step: pd.Timedelta) -> list[int]:
    """The lengths, in steps, of the means to test in a record. The last is at most a year."""
    usual = {round(length / step) for length in _LENGTHS}
    longest = min(steps, max(usual))
    return sorted({1, longest} | {length for length in usual if 1 < length < 0.7 * longest})


def window_means(length: int, truth: Floats, *estimates: Floats) -> tuple[np.ndarray, ...]:
    """Each window's first step and site, and its mean of each array, over the steps that all have.

    A window counts if it has half as many such steps as the fullest one.
    """
    steps = len(truth) // length * length
    arrays = [each[:steps].reshape(-1, length, truth.shape[1]) for each in (truth, *estimates)]
    present = np.all([np.isfinite(each) for each in arrays], axis=0)
    counts = present.sum(axis=1)
    full = counts >= max(counts.max() / 2, 1)
    window, site = np.nonzero(full)
    means = (np.where(present, each, 0).sum(axis=1, dtype=float)[full] for each in arrays)
    return window * length, site, *(total / counts[full] for total in means)


def _columns(means: Means, scale: ErrorScale) -> dict[str, Floats]:
    return {"level": scale.apply(means.value), "spread": np.log(means.spread + 0.08)}


def _distance_slope(site: Ints, errors: Floats, means: Means) -> float:
    """Fitted to one point for each site, since its many errors say little more than their mean."""
    rows = pd.DataFrame({"km": means.km, "error": np.abs(errors) + 1e-6})
    km, error = (np.log(rows.groupby(site).mean()).transform(lambda x: x - x.mean())).to_numpy().T
    slope = (km @ error + _SLOPE_RIDGE * _USUAL_SLOPE) / (km @ km + _SLOPE_RIDGE)
    return float(np.clip(slope, 0.05, 0.5))


def _at_unseen_sites(errors: Floats, site: Ints, rng: np.random.Generator) -> Floats:
    """A sample of the errors that further sites would have.

    A few sites show only a few lasting offsets. The fewer they are, the more each offset is
    replaced by a draw from Student's t, which is what a normal sample says of its next member.
    """
    site = pd.factorize(site)[0]
    offsets = np.bincount(site, errors) / np.bincount(site)
    count = len(offsets)
    freedom = count - 1 + _PRIOR_SITES
    variance = ((count - 1) * np.mean(offsets**2) + _PRIOR_SITES * _USUAL_OFFSET**2) / freedom
    seen = count / (count + _HALF_TRUSTED)
    rows = np.resize(np.arange(len(errors)), max(len(errors), _FEWEST_DRAWN))
    quantiles = stdtrit(freedom, (np.arange(_T_QUANTILES) + 0.5) / _T_QUANTILES)
    fresh = rng.permutation(quantiles.repeat(len(rows) // _T_QUANTILES + 1))
    lasting = np.sqrt((1 - seen) * variance) * fresh[: len(rows)]
    return errors[rows] + (np.sqrt(seen) - 1) * offsets[site[rows]] + lasting
