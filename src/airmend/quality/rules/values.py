"""Numbers that are not measurements: codes, wrong units, impossible values and ceilings."""

import numpy as np

from airmend.core.arrays import Mask
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.options import DAY
from airmend.core.runs import run_lengths
from airmend.core.validity import (
    EPISODE_SHARE,
    OTHER_SIZE,
    as_witnesses,
    is_ambiguous,
    is_code,
    is_impossible,
)
from airmend.quality.evidence import CLEAN, FAR_OUT, Evidence, Verdict, Verdicts, narrowed
from airmend.quality.windows import beside, highest, positions

_FULL_SCALES = (200.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0)
_CO_FULL_SCALES = (10.0, 20.0, 50.0)
_FEWEST_HELD = 4  # Readings in a row
_LONGEST_SATURATION = 3 * DAY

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


def missing_code(evidence: Evidence) -> Verdicts:
    """A code for "no value", such as -999, or 999 outside an episode."""
    for name, values in evidence.values.items():
        codes = is_code(name, values)
        ambiguous = is_ambiguous(name, values)
        if ambiguous.any():
            codes = (codes | ambiguous) & ~_in_episode(evidence, name, ambiguous)
        yield Verdict(name, codes, REJECT)


def unit(evidence: Evidence) -> Verdicts:
    """A month of values that make sense only in another unit."""
    for name, values in evidence.values.items():
        if name in _UNIT_TOO_SMALL:
            large = values > _UNIT_TOO_SMALL[name]
            wrong = large & evidence.usual(large, ~np.isnan(values), _UNIT_WINDOW, 0.8)
            yield Verdict(name, wrong, REJECT)
        if name in _UNIT_TOO_LARGE:
            small = (values > 0) & (values < _UNIT_TOO_LARGE[name])
            wrong = small & evidence.usual(small, np.abs(values) > 0, _UNIT_WINDOW, 0.98)
            yield Verdict(name, wrong, REJECT if name == "pres" else SUSPECT)


def impossible(evidence: Evidence) -> Verdicts:
    """A value outside the physical range; slightly negative readings are valid."""
    for name, values in evidence.values.items():
        yield Verdict(name, is_impossible(name, values), REJECT)


def ceiling(evidence: Evidence) -> Verdicts:
    """At the top of the instrument's range, so the true value may be higher."""
    for name in evidence.pollutants:
        values = evidence.values[name]
        top = highest(values.T)
        at_top = values == top
        full_scale = np.isin(values, _CO_FULL_SCALES if name == "co" else _FULL_SCALES)
        repeats = at_top.sum(axis=0)
        piled_up = (repeats >= 5) & (top > 20 * CLEAN[name]) & (top > evidence.fence(name))
        cells = at_top & (piled_up | full_scale & (top > evidence.fence(name)))
        cells |= is_ambiguous(name, values) & ~(top > 1.01 * values)
        if (far := full_scale & (values > evidence.fence(name, FAR_OUT))).any():
            cells |= run_lengths(far) >= _FEWEST_HELD  # The range may be wider in other years.
        if cells.any():
            yield Verdict(name, _in_episode(evidence, name, cells), SUSPECT, final=True)


def _in_episode(evidence: Evidence, variable: str, cells: Mask) -> Mask:
    """Those cells that the adjacent readings, a neighbour or the other PM size come near."""
    values = evidence.values[variable]
    witnesses = as_witnesses(variable, values)
    before, after = beside(witnesses, cells, evidence.grid.steps_in(_LONGEST_SATURATION))
    if evidence.causal:  # Neighbours are chosen from the whole record, so ask every station.
        around = np.fmax(before, highest(witnesses)[positions(cells)[0]])
    else:
        nearby = evidence.nearby(variable, witnesses, cells)
        around = highest(np.column_stack([before, after, nearby]))
    confirmed = around >= EPISODE_SHARE * values[cells]
    other, share = OTHER_SIZE.get(variable, ("", 0.0))
    if other in evidence.values:
        confirmed |= as_witnesses(other, evidence.values[other][cells]) >= share * values[cells]
    return narrowed(cells, confirmed)
