"""The IQR test. Beyond the fence a reading is only a candidate, which witnesses can clear."""

from typing import NamedTuple

import numpy as np

from airmend.core.arrays import Floats, Mask
from airmend.core.correlation import paired_correlations
from airmend.core.flags import SUSPECT
from airmend.quality.evidence import CLEAN, FAR_OUT, Evidence, Verdict, Verdicts, narrowed
from airmend.quality.windows import positions, sample

RELATED = 0.3  # The correlation at which a witness can be expected to share a peak.
NEIGHBOURS = "neighbours"
_SHARED = 1 / 5  # Of a candidate's excess, which a witness must reach to rise with it.
_FEWEST_PAIRS = 10


class Testimony(NamedTuple):
    """What the witnesses say, for each candidate.

    Attributes:
        neighbours: Whether two neighbours rise with it, or one where at most two report.
        co_pollutants: Whether a related pollutant at the station does.
        heard: Whether there was a witness that could have.
    """

    neighbours: Mask
    co_pollutants: Mask
    heard: Mask


def outlier(evidence: Evidence) -> Verdicts:
    """Beyond the outer IQR fence, and neither neighbours nor related pollutants rise with it."""
    for name in evidence.pollutants:
        far = evidence.values[name] > evidence.fence(name, FAR_OUT)
        if far.any():
            said = hear_witnesses(evidence, name, far, correlations(evidence, name))
            doubted = said.heard & ~said.neighbours & ~said.co_pollutants
            yield Verdict(name, narrowed(far, doubted), SUSPECT)


def hear_witnesses(
    evidence: Evidence, variable: str, candidates: Mask, related: dict[str, Floats]
) -> Testimony:
    """Ask whether others stand above their upper quartiles, in proportion to each candidate.

    `related` is the variable's `correlations`.
    """
    stations = positions(candidates)[1]
    excess = evidence.levels[variable] - _upper_quartile(evidence, variable)
    enough = _SHARED * np.nan_to_num(excess[candidates], nan=np.inf)
    nearby = evidence.nearby(variable, excess, candidates)
    reporting = (~np.isnan(nearby)).sum(axis=1)
    rising = (nearby > enough[:, None]).sum(axis=1)
    on_site = np.full(len(stations), np.nan)
    for other in evidence.co_pollutants(variable):
        theirs = evidence.levels[other][candidates] - _upper_quartile(evidence, other)[stations]
        on_site = np.fmax(on_site, np.where(related[other][stations] >= RELATED, theirs, np.nan))
    alike = (reporting > 0) & ~(related[NEIGHBOURS][stations] < RELATED)
    # Dust raises PM10 and nothing else, so the silence of co-pollutants says nothing against it.
    heard = alike | ~np.isnan(on_site) & (variable != "pm10")
    return Testimony(rising >= np.where(reporting > 2, 2, 1), on_site > enough, heard)


def correlations(evidence: Evidence, variable: str) -> dict[str, Floats]:
    """By station, r on the log scale with each co-pollutant, and with the nearest neighbour."""
    rows = sample(evidence.levels[variable])
    own = evidence.levels[variable][rows]
    others = {name: evidence.levels[name][rows] for name in evidence.co_pollutants(variable)}
    others[NEIGHBOURS] = evidence.at_nearest(variable, own)
    return {name: paired_correlations(own, each, _FEWEST_PAIRS) for name, each in others.items()}


def _upper_quartile(evidence: Evidence, variable: str) -> Floats:
    return np.log(evidence.quartiles[variable][2].clip(0) + CLEAN[variable], dtype=np.float32)
