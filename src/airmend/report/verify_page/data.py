"""One variable's part of a verification, in the shape that a comparison's figures read."""

from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.options import DAY
from airmend.core.variables import describe
from airmend.report import wording
from airmend.report.compare_page.data import MethodScores
from airmend.standards.day_figures import AVERAGES, DayFigure
from airmend.verification import Verification
from airmend.verification.days import AQI
from airmend.verification.pairs import Pairs

_ISSUED, _NAIVE = "Issued forecast", "Repeating the last reading"
_SAMPLE = 20_000


class IssuedScores(MethodScores):
    """The issued forecasts and persistence, as if they were two methods of a comparison."""

    def __init__(self, verification: Verification, pairs: Pairs) -> None:
        super().__init__(pairs.variable, "forecast", pairs.step, "mae", verification.level)
        self.verification, self.pairs = verification, pairs
        self.methods = self.everyone = [_ISSUED, _NAIVE]
        own = rows_of(pairs, verification.scores)
        naive = own[["by", "group", "n"]].assign(method=_NAIVE, mae=own["mae_persistence"])
        self.scores = pd.concat([own.assign(method=_ISSUED), naive], ignore_index=True)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A sample of each method's values beside the readings."""
        rows, rng = self.pairs.rows, np.random.default_rng(0)
        rows = rows.sample(min(len(rows), _SAMPLE), random_state=rng)
        naive = rows.assign(method=_NAIVE, predicted=rows["persistence"])
        return pd.concat([rows.assign(method=_ISSUED), naive]).dropna(subset="predicted")


def main_scores(verification: Verification) -> dict[str, IssuedScores]:
    """Each variable's scores at the shortest step at which it was issued."""
    found: dict[str, IssuedScores] = {}
    for pairs in verification.pairs:
        if pairs.variable not in (AQI, *found):
            found[pairs.variable] = IssuedScores(verification, pairs)
    return found


def rows_of(pairs: Pairs, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of one of a verification's tables that are about these pairs."""
    if table.empty:
        return table
    return table[(table["variable"] == pairs.variable) & (table["figure"] == pairs.figure)]


def figure_label(variable: str, figure: str) -> str:
    """What was scored, in words.

    >>> figure_label("pm25", "1h"), figure_label("o3", "max1h"), figure_label("aqi", "index")
    ('PM2.5, hourly', 'O3, highest hour', 'Daily index')
    """
    if variable == AQI:
        return "Daily index"
    if figure in AVERAGES:
        return DayFigure(variable, figure).label
    return f"{describe(variable).label}, {wording.step_adjective(min(pd.Timedelta(figure), DAY))}"
