"""Everything that one run of the main job produces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from airmend.core.files import PathLike
from airmend.standards.scales import Scale
from airmend.trends import Trends


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    """What a report is made from. Only `filled` is needed; the page leaves out what is absent.

    Attributes:
        filled: The table that `fill` returns.
        findings: The table that `check` returns; None if the checks were not run.
        fill_errors: `Filler.errors_`.
        forecast: The table that `forecast` returns.
        forecast_errors: `Forecaster.errors_`.
        drivers: The table that `Forecaster.explain` returns.
        outlook: Each forecast day's category, with its probability.
        summary: The table that `summarize` returns by year.
        trends: What `airmend.trends.find_trends` returns, for a record of two years or more.
        scale: The air quality index, as `aqi` takes it.
        level: The probability that an interval holds the truth, in percent.
        notes: What was recognised, assumed or left undone along the way.
        settings: The inputs, options and versions needed to repeat the run.
        title: The page's heading, in place of one made from the stations.
        synthetic: Whether the data were generated, which the page then says at its top.
        model_errors: The bias and the error of a chemical model's values, if any were given.
    """

    filled: pd.DataFrame
    findings: pd.DataFrame | None = None
    fill_errors: pd.DataFrame | None = None
    forecast: pd.DataFrame | None = None
    forecast_errors: pd.DataFrame | None = None
    drivers: pd.DataFrame | None = None
    outlook: pd.DataFrame | None = None
    summary: pd.DataFrame | None = None
    scale: PathLike | Scale | None = None
    level: float = 90
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    title: str | None = None
    synthetic: bool = False
    model_errors: pd.DataFrame | None = None
    trends: Trends | None = None

    def __repr__(self) -> str:
        tables = (f"{k}: {len(v):,} rows" for k, v in vars(self).items() if hasattr(v, "columns"))
        return f"<RunResult {', '.join(tables)}>"


def rows_for(variable: str, table: pd.DataFrame | None, *needed: str) -> pd.DataFrame:
    """A variable's rows in a table that a run may lack, without those empty in `needed` columns."""
    if table is None or table.empty:
        return pd.DataFrame()
    rows = table["variable"] == variable
    for name in needed:
        rows &= table[name].notna()
    return table[rows]
