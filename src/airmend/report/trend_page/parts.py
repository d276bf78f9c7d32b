"""What the pages on trends and on an effect share: estimates in intervals, and tables of series."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.variables import describe
from airmend.report import charts
from airmend.report.charts import Spec, layer, legend, nominal, quantity, tooltips
from airmend.report.page import Table

MOST_TILES = 4
READINGS_ONLY = (
    "Only readings are used, as daily means. Estimates and rejected readings are left out."
)

_MOST_TABLE_ROWS = 600
_LONGEST_LINE = 150  # Percent. One vague estimate would otherwise flatten all the others.


def estimates(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """A column and its bounds, under the names that `interval_chart` draws."""
    names = {column: "value", f"{column}_lo": "lo", f"{column}_hi": "hi"}
    points = rows[["station", *names]].rename(columns=names)
    return points.assign(
        end=np.minimum(points["hi"], points["value"].clip(lower=0) + _LONGEST_LINE)
    )


def interval_chart(
    field: str,
    order: Sequence[str] | None,
    title: str,
    colours: Mapping[str, str],
    staggered: bool = False,
) -> Spec:
    """The table `points` as dots in their intervals, with a row for each value of `field`."""
    y = nominal(field, order or [], padding=0.35)
    if order is None:
        y |= {"scale": {"type": "band"}, "sort": None}
    lines = tooltips(kind="Kind", value=(title, "+.1f"), lo=("From", "+.1f"), hi=("To", "+.1f"))
    shared = {"y": y, "color": legend(colours, "kind"), "tooltip": lines}
    if staggered:
        shared["yOffset"] = {"field": "kind", "scale": {"domain": list(colours)}}

    def x(name: str) -> Spec:
        return quantity(name, title, {"grid": True}, zero=True)

    zero = {"x": {"datum": 0, "type": "quantitative"}}
    layers = [
        layer("points", {"type": "rule", "color": charts.MUTED}, [{"sample": 1}], **zero),
        layer("points", {"type": "rule", "strokeWidth": 2}, x=x("lo"), x2="end", **shared),
        layer("points", {"type": "circle", "size": 44, "opacity": 1}, x=x("value"), **shared),
    ]
    return {"height": max(26 * len(order or []), 70), "layer": layers}


def series_table(title: str, rows: pd.DataFrame, columns: Mapping[str, Any], **style: Any) -> Table:
    """A table of series. Each column is a function of a row."""
    shown = [row for _, row in rows.head(_MOST_TABLE_ROWS).iterrows()]
    columns = {
        "Station": lambda row: row["station"],
        "Pollutant": lambda row: describe(row["variable"]).label,
        **columns,
    }
    cells = pd.DataFrame({name: list(map(write, shown)) for name, write in columns.items()})
    if len(rows) > len(shown):
        style["caption"] = f"The first {len(shown)} of {len(rows):,} rows."
    return Table(title, cells, **style)
