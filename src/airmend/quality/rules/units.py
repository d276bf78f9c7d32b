"""Readings in another unit than their column's, for a stretch or throughout."""

from collections.abc import Iterator

import numpy as np

from airmend.core.arrays import Floats, Mask
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.options import DAY
from airmend.core.runs import find_runs
from airmend.core.validity import is_ambiguous
from airmend.quality.evidence import CLEAN, Evidence, Verdict, Verdicts
from airmend.quality.windows import median, sample

# Units differ a thousandfold, and the air varies around that. A stretch in another unit is always
# `_UNIT_SPLIT` times off the usual level, mostly `_UNIT_APART`, and has a `_UNIT_JUMP` at each end.
_UNIT_SPLIT, _UNIT_APART, _UNIT_JUMP = 30, 150, 150
_FEWEST_IN_A_UNIT = 2  # Readings

_UNIT_WINDOW = 30 * DAY
# No month of real air stays above these (CO in µg/m³, kelvin, pascals), or below those (gases in
# ppm, particles in mg/m³, humidity as a fraction, pressure in kPa or inches of mercury).
_UNIT_TOO_SMALL = {"co": 50.0, "temp": 55.0, "dew": 40.0, "pres": 2_000.0}
_UNIT_TOO_LARGE = {
    "pm25": 0.3,
    "pm10": 0.5,
    "no2": 0.1,
    "nox": 0.15,
    "so2": 0.02,
    "o3": 0.2,
    "co": 0.005,
    "rh": 1.001,
    "pres": 120.0,
}


def unit(evidence: Evidence) -> Verdicts:
    """A day or more of values that make sense only in another unit."""
    for name in () if evidence.causal else evidence.pollutants:
        low, high = _changes_of_unit(evidence, name)
        yield Verdict(name, low, REJECT)
        # Smoke can be hundreds of times the usual level, but not of CO.
        yield Verdict(name, high, REJECT if name == "co" else SUSPECT)
    for name, values in evidence.values.items():
        if name in _UNIT_TOO_SMALL:
            large = values > _UNIT_TOO_SMALL[name]
            wrong = large & evidence.usual(large, ~np.isnan(values), _UNIT_WINDOW, 0.8)
            yield Verdict(name, wrong, REJECT)
        if name in _UNIT_TOO_LARGE:
            small = (values > 0) & (values < _UNIT_TOO_LARGE[name])
            wrong = small & evidence.usual(small, np.abs(values) > 0, _UNIT_WINDOW, 0.98)
            yield Verdict(name, wrong, REJECT if name == "pres" else SUSPECT)


def _changes_of_unit(evidence: Evidence, variable: str) -> tuple[Mask, Mask]:
    """The stretches that are about a thousand times too low, and those as much too high."""
    values, clean = evidence.values[variable], CLEAN[variable]
    some = values[sample(values)]
    usual = median(np.where((some > clean / 20) & (some < 100 * clean), some, np.nan).T)
    least = max(evidence.grid.steps_in(DAY), _FEWEST_IN_A_UNIT)
    low, high = np.zeros((2, *values.shape), bool)
    far_below = (values > 0) & (values < usual / _UNIT_APART)
    far_above = values > usual * _UNIT_APART
    for found, far, sign in (low, far_below, -1), (high, far_above, 1):
        for station in np.flatnonzero(far.sum(axis=0) >= least / 4):
            series = values[:, station]
            # Rounding turns the smaller numbers to zero, and neither zeros nor gaps end a stretch.
            rows = np.flatnonzero((series > 0) & ~is_ambiguous(variable, series))
            for first, last in _stretches((series[rows] / usual[station]) ** sign):
                if rows[last] - rows[first] + 1 >= least and last - first + 1 >= least / 4:
                    found[rows[first] : rows[last] + 1, station] = True
    return low, high


def _stretches(ratios: Floats) -> Iterator[tuple[int, int]]:
    """The first and last position of each run of vast ratios that starts and ends in one step."""
    _, starts, lengths = find_runs(ratios[:, None] > _UNIT_SPLIT)
    for first, last in zip(starts, starts + lengths - 1, strict=True):
        ends = [(first, first - 1), (last, last + 1)]
        jumps = [ratios[inner] / ratios[outer] for inner, outer in ends if 0 <= outer < len(ratios)]
        if min(jumps, default=0) > _UNIT_JUMP and np.median(ratios[first : last + 1]) > _UNIT_APART:
            yield first, last
