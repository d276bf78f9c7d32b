"""Whether a model's latest forecasts show that it should be refitted."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from airmend.core.options import DAY
from airmend.core.variables import ORIGIN
from airmend.scoring.blocks import FEWEST_BLOCKS
from airmend.verification.pairs import Pairs

RECENT = 30 * DAY

_BLOCK = 3 * DAY  # About as long as an episode, whose errors repeat one another.
_SIGNIFICANCE = 0.01
_COVERAGE_SHORTFALL = 0.1
_BIAS = 0.2  # Of the mean reading.
_ONE_SIDED = 0.7  # The share of errors with the same sign.
_WORSENING = 1.25


class Drift(NamedTuple):
    """The figures of a variable's latest forecasts, and the signs of drift among them.

    Attributes:
        since: The first origin that was looked at.
        status: `drifted`, `steady` or `too few forecasts`.
        signs: What is wrong, in words.
    """

    since: pd.Timestamp
    status: str
    mae: float
    mae_persistence: float
    nmb: float
    coverage: float
    signs: str


def drift(pairs: Pairs, level: float) -> Drift:
    """Test the last 30 days' forecasts, in blocks of three days that pool all stations.

    A sign must be both large and significant, so that one missed episode does not count as drift.
    """
    rows = pairs.rows
    if (known := rows["persistence"].notna()).any() and not known.all():
        rows = rows[known]
    error, age = rows["predicted"] - rows["observed"], rows[ORIGIN].max() - rows[ORIGIN]
    inside = rows["observed"].between(rows["lo"], rows["hi"]).astype(float)
    parts = {
        "error": error,
        "absolute": error.abs(),
        "naive": (rows["persistence"] - rows["observed"]).abs(),
        "observed": rows["observed"],
        "over": (np.sign(error) + 1) / 2,
        "inside": inside.where(np.isfinite(rows["lo"] + rows["hi"])),
    }
    table = pd.DataFrame(parts, copy=False)
    blocks = table.groupby((age // _BLOCK).to_numpy()).mean()
    recent, earlier = (blocks[(blocks.index < RECENT / _BLOCK) == late] for late in (True, False))
    mean = table[age < RECENT].mean()
    nmb = mean["error"] / mean["observed"] if mean["observed"] else np.nan
    signs = []
    if mean["inside"] < level - _COVERAGE_SHORTFALL and _positive(level - recent["inside"]):
        signs.append(f"its {level:.0%} intervals held {mean['inside']:.0%} of the readings")
    if mean["absolute"] > mean["naive"] and _positive(recent["absolute"] - recent["naive"]):
        signs.append("it did worse than repeating the last reading")
    elif _has_worsened(recent, earlier):
        signs.append("it lost much of its lead over repeating the last reading")
    side = np.sign(nmb) * (recent["over"] - 0.5)
    if abs(nmb) > _BIAS and side.mean() > _ONE_SIDED - 0.5 and _positive(side):
        signs.append(f"it was {abs(nmb):.0%} too {'high' if nmb > 0 else 'low'}")
    enough = len(recent) >= FEWEST_BLOCKS
    return Drift(
        rows.loc[age < RECENT, ORIGIN].min(),
        "drifted" if signs else "steady" if enough else "too few forecasts",
        *(mean["absolute"], mean["naive"], nmb, 100 * mean["inside"]),
        ", and ".join(signs),
    )


def _positive(values: pd.Series) -> bool:
    """Whether the blocks' mean is significantly above zero, by a one-sided t-test."""
    values = values.dropna()
    if len(values) < FEWEST_BLOCKS:
        return False
    return bool(values.mean() > _critical_t(len(values)) * values.sem())


def _has_worsened(recent: pd.DataFrame, earlier: pd.DataFrame) -> bool:
    """Whether the error has grown beside that of persistence, which follows the season."""
    now, then = (
        np.log((part["absolute"] / part["naive"]).where(lambda ratio: ratio.between(1e-6, 1e6)))
        for part in (recent, earlier)
    )
    if min(now.count(), then.count()) < FEWEST_BLOCKS:
        return False
    rise, margin = now.mean() - then.mean(), np.hypot(now.sem(), then.sem())
    least = _critical_t(min(now.count(), then.count())) * margin
    return bool(rise > max(np.log(_WORSENING), least))


def _critical_t(blocks: int) -> float:
    """How many standard errors make the mean of so many blocks significant, on one side."""
    return float(stdtrit(blocks - 1, 1 - _SIGNIFICANCE))
