"""An instrument that repeats itself."""

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.options import DAY, HOUR
from airmend.quality.evidence import CLEAN, Evidence, Verdict, Verdicts

_SHORTEST = {SUSPECT: 6 * HOUR, REJECT: DAY}
_RAREST = {SUSPECT: -6, REJECT: -12}  # The log10 chance that a working instrument makes such a run.
_FEWEST = 4  # Readings.
# An instrument that repeats this often is too coarse for the air, and rests for days in earnest.
_COARSE = 0.4
_FINE = 0.1  # Only one that repeats less than this is faulted for resting in fairly clean air.
_LONGEST_REST = 7 * DAY


def stuck(evidence: Evidence) -> Verdicts:
    """The same value for longer than the instrument's resolution explains, above its floor."""
    steps_in = evidence.grid.steps_in
    shortest = {action: max(steps_in(each), _FEWEST) for action, each in _SHORTEST.items()}
    for name in evidence.pollutants:
        values = evidence.values[name]
        found = {action: np.zeros(values.shape, bool) for action in shortest}
        for station, series in enumerate(values.T.copy()):
            rows = np.flatnonzero(~np.isnan(series))  # A gap does not end a run.
            readings = series[rows]
            starts = np.flatnonzero(np.diff(readings, prepend=np.inf) != 0)
            lengths = np.diff(starts, append=len(rows))
            if not (long := lengths >= shortest[SUSPECT]).any():
                continue
            repeats = _chance_of_repeat(readings[starts], lengths, long, CLEAN[name])
            starts, lengths = starts[long], lengths[long]
            lively = repeats < np.where(readings[starts] > 3 * CLEAN[name], _COARSE, _FINE)
            chance = (lengths - 1) * np.log10(repeats)
            eligible = {
                SUSPECT: (repeats < _COARSE) | (lengths >= steps_in(_LONGEST_REST)),
                # A run that is most of the record leaves nothing to judge it by, or fill it from.
                REJECT: lively & (lengths < len(rows) / 2),
            }
            for action, cells in found.items():
                unlikely = (lengths >= shortest[action]) & (chance < _RAREST[action])
                faulty = eligible[action] & unlikely
                for start, length in zip(starts[faulty], lengths[faulty], strict=True):
                    cells[rows[start : start + length], station] = True
        yield from (Verdict(name, cells, action) for action, cells in found.items())


def _chance_of_repeat(runs: Floats, lengths: Ints, chosen: Mask, clean: float) -> Floats:
    """For each chosen run, how often the series repeats a new value of that size; 1 at the floor.

    Counting a run once, however long, keeps a stuck instrument from making itself look normal.
    """
    size = np.log2(runs.clip(0) / clean + 1).astype(int)
    repeats = (np.bincount(size, lengths > 1) + 1) / (np.bincount(size) + 5)
    floor = np.clip(np.quantile(runs, 0.02), clean, 2 * clean)
    return np.where(runs[chosen] <= floor, 1, repeats[size[chosen]])
