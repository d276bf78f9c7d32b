"""An instrument that reads zero, or nearly, in air that is not clean.

Filter changes, zero-air checks and a logger's placeholders all look like this.
"""

import numpy as np

from airmend.core.arrays import Floats, Mask
from airmend.core.flags import REJECT, SUSPECT
from airmend.core.options import DAY, HOUR
from airmend.core.runs import run_lengths
from airmend.core.variables import same_analyser
from airmend.quality.evidence import CLEAN, PARTICLES, Evidence, Verdict, Verdicts, narrowed
from airmend.quality.windows import beside, quantiles, shifted

# These have a regional background. The others do vanish within the hour: ozone when exhaust
# consumes it, and NO, SO2 and NH3 when a plume moves on.
_LINGERING = ("pm25", "pm10", "no2", "nox", "co")
_NEAR_ZERO = 0.25  # Like every level below, in multiples of `CLEAN`.


def dropout(evidence: Evidence) -> Verdicts:
    """A fall to zero, or nearly, that the adjacent readings and the neighbours do not share."""
    zeros = {name: _odd_zeros(evidence, name) for name in evidence.pollutants}
    for name in evidence.pollutants:
        values = evidence.values[name]
        low = values <= _NEAR_ZERO * CLEAN[name]
        if not low.any():
            continue
        # Unrounded noise scatters clean-air readings around zero, and the low ones belong there.
        scale = CLEAN[name] * np.where((values < 0).sum(axis=0) >= 5, 2, 1)
        values = values / scale
        reach = evidence.grid.steps_in(DAY)
        edges = _edges(values, low, reach)
        lowest, typical = quantiles(evidence.nearby(name, values, low), 0, 0.5)
        zero = zeros[name][low]
        placeholder = zero & _with_another_analyser(zeros, name, low)
        if name in _LINGERING:
            abrupt = np.minimum(*beside(values, low, reach)) >= 3
            reject = (edges >= 4) & (lowest >= 3) | zero & abrupt & ~(typical < 1)
            suspect = (edges >= 1.5) & ~(typical < 1) | zero & (np.fmax(edges, typical) >= 1)
        else:
            reject = zero & (edges >= 3) & (lowest >= 3)
            suspect = (edges >= 3) & (lowest >= 2)
        yield Verdict(name, narrowed(low, suspect | placeholder), SUSPECT)
        yield Verdict(name, narrowed(low, reject | placeholder & (typical >= 2)), REJECT)


def dead(evidence: Evidence) -> Verdicts:
    """Nothing but exact zeros for half a day, of a pollutant that the station usually has."""
    for name in evidence.pollutants:
        zero = evidence.values[name] == 0
        if name not in (*_LINGERING, "o3") or not zero.any():
            continue
        lengths = run_lengths(zero)
        yield Verdict(name, lengths >= evidence.grid.steps_in(7 * DAY), SUSPECT)
        if name in _LINGERING:
            lasting = lengths >= max(evidence.grid.steps_in(12 * HOUR), 3)
            yield Verdict(name, lasting & (evidence.quartiles[name][0] > CLEAN[name]), REJECT)


def _odd_zeros(evidence: Evidence, variable: str) -> Mask:
    """Exact zeros at the stations that do not usually have clean air."""
    return (evidence.values[variable] == 0) & (evidence.quartiles[variable][1] > CLEAN[variable])


def _with_another_analyser(zeros: dict[str, Mask], variable: str, cells: Mask) -> Mask:
    """For each cell, whether a separate instrument reads an unlikely zero at the same time."""
    together = PARTICLES if variable in PARTICLES else same_analyser(variable)
    others = [zeros[name][cells] for name in _LINGERING if name in zeros and name not in together]
    return np.any([np.zeros(cells.sum(), bool), *others], axis=0)


def _edges(values: Floats, low: Mask, reach: int) -> Floats:
    """For each low cell, the lower of the levels before and after its run.

    Each side is the higher of two readings, since the first often mixes air and zero gas.
    """
    earlier, later = (
        np.where(np.isnan(values), np.nan, np.fmax(values, shifted(values, lag))) for lag in (1, -1)
    )
    return np.minimum(beside(earlier, low, reach)[0], beside(later, low, reach)[1])
