"""Numbers that are not measurements: codes, impossible values and ceilings."""

import numpy as np

from airmend.core.arrays import Floats, Mask
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.saturation import EPISODE_SHARE, OTHER_SIZE, in_episode
from airmend.core.validity import as_witnesses, is_ambiguous, is_code, is_impossible
from airmend.quality.evidence import CLEAN, FAR_OUT, Evidence, Verdict, Verdicts
from airmend.quality.windows import count, highest, median, positions, shifted

_FULL_SCALES = (200.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0)
_CO_FULL_SCALES = (10.0, 20.0, 50.0)
_FEWEST_HELD = 4  # Readings in a row
_ABOVE_A_CEILING = 0.002  # The share of readings that may exceed it, as faults or in a wider range.


def missing_code(evidence: Evidence) -> Verdicts:
    """A code for "no value", such as -999, or 999 outside an episode."""
    for name, values in evidence.values.items():
        codes = is_code(name, values)
        ambiguous = is_ambiguous(name, values)
        if ambiguous.any():
            codes = (codes | ambiguous) & ~_in_episode(evidence, name, ambiguous)
        yield Verdict(name, codes, REJECT)


def impossible(evidence: Evidence) -> Verdicts:
    """A value outside the physical range; slightly negative readings are valid."""
    for name, values in evidence.values.items():
        yield Verdict(name, is_impossible(name, values), REJECT)


def ceiling(evidence: Evidence) -> Verdicts:
    """At the top of the instrument's range in an episode, and kept as a lower bound."""
    for name in evidence.pollutants:
        values = evidence.values[name]
        top = highest(values.T)
        full_scale = np.isin(values, _CO_FULL_SCALES if name == "co" else _FULL_SCALES)
        at_top, high = values == top, values > 20 * CLEAN[name]
        piled_up = high & (at_top.sum(axis=0) >= 5)
        cells = at_top & (piled_up | full_scale) & (top > evidence.fence(name))
        nines = is_ambiguous(name, values)
        cells |= nines & ~(top > 1.01 * values)
        round_top = nines | full_scale & (values > evidence.fence(name, FAR_OUT))
        cells |= _plateaus(values, high, round_top)
        if cells.any():
            yield Verdict(name, _in_episode(evidence, name, cells), SUSPECT, final=True)


def _plateaus(values: Floats, high: Mask, round_top: Mask) -> Mask:
    """Readings held at a round full scale, or at a `high` value that hardly any other exceeds."""
    repeated = (high | round_top) & (values == shifted(values, 1))
    lasting = count(repeated, _FEWEST_HELD - 1, trailing=True) == _FEWEST_HELD - 1
    held = np.zeros_like(high)
    for station in np.flatnonzero(lasting.any(axis=0)):
        series, runs = values[:, station].copy(), np.flatnonzero(lasting[:, station])
        rest = series[~repeated[:, station] & ~np.isnan(series)]
        summit = series[runs] >= np.quantile(rest, 1 - _ABOVE_A_CEILING, method="lower")
        ceilings = np.unique(series[runs][summit | round_top[runs, station]])
        held[:, station] = np.isin(series, ceilings)
    return held


def _in_episode(evidence: Evidence, variable: str, cells: Mask) -> Mask:
    """Those cells that the adjacent readings, a neighbour or the other PM size show to be real."""
    values, stations = evidence.values[variable], np.flatnonzero(cells.any(axis=0))
    elsewhere = np.full(values.shape, np.nan)
    if evidence.causal:
        # Neighbours are chosen from the whole record, so every station is asked. As some are
        # far away, one alone must come near the value.
        steps, at = np.unique(positions(cells)[0], return_inverse=True)
        others = as_witnesses(variable, values[steps])
        most, usual = highest(others)[at], median(others)[at]
        elsewhere[cells] = np.where(most >= EPISODE_SHARE * values[cells], most, usual)
    else:
        elsewhere[cells] = highest(as_witnesses(variable, evidence.nearby(variable, values, cells)))

    def in_rows(array: np.ndarray) -> np.ndarray:
        return array.T[stations].ravel()

    names = {variable, *OTHER_SIZE.get(variable, ())[:1]} & set(evidence.values)
    found = np.zeros_like(cells)
    found.T[stations] = in_episode(
        variable,
        {name: in_rows(evidence.values[name]) for name in names},
        in_rows(cells),
        stations.repeat(len(cells)),
        np.tile(evidence.grid.times.to_numpy(), len(stations)),
        in_rows(elsewhere),
        evidence.causal,
    ).reshape(len(stations), -1)
    return found
