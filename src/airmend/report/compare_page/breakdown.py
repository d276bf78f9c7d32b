"""The error and the coverage by gap length or lead; the error by conditions and by station."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from airmend.report import charts, wording
from airmend.report.charts import layer, nominal, quantity, tooltips
from airmend.report.compare_page.data import MethodScores
from airmend.report.drawing import Figure
from airmend.report.page import FigurePanel, panel

_CONDITIONS = ("scenario", "scope", "season", "level", "weather")
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
_SEASONS = {"DJF": "Dec to Feb", "MAM": "Mar to May", "JJA": "Jun to Aug", "SON": "Sep to Nov"}
_MOST_DOTS = 14


def panels(each: Mapping[str, MethodScores]) -> list[FigurePanel]:
    """This module's figures, two to a row."""
    return [panel(draw, each, half=True) for draw in FIGURES]


def by_length(data: MethodScores) -> Figure | None:
    """The error by the length of the gap, or by how far ahead the forecast looks."""
    y = quantity("error", data.metric_title)
    return _along(data, data.metric, y, f"Error in {data.label}", "Lower is better.")


def coverage(data: MethodScores) -> Figure | None:
    """How often the intervals held the reading, by the length of the gap or by lead."""
    aim = round(100 * data.level, 3)
    y = quantity("error", "Readings in the interval (%)", zero=False, domainMax=100)
    caption = f"The intervals aim at {aim:g}%, the dashed line. Below it, they are too narrow."
    drawn = _along(data, "coverage", y, f"Coverage of {data.label} intervals", caption)
    if drawn is None:
        return None
    rule = layer("aim", {"type": "rule", "strokeDash": [4, 4], "color": charts.MUTED}, y=y)
    chart = {**drawn.chart, "layer": [rule, *drawn.chart["layer"]]}
    return replace(
        drawn,
        chart=chart,
        tables={**drawn.tables, "aim": pd.DataFrame({"error": [aim]})},
        guides=("aim",),
    )


def _along(
    data: MethodScores, metric: str, y: charts.Spec, title: str, caption: str
) -> Figure | None:
    """Each method's score by the length of the gap, or by lead."""
    filling = data.task == "fill"
    scores = _scores(data, "gap" if filling else "lead", metric)
    groups = scores["group"].unique().tolist()
    if len(groups) < 2:
        return None
    if filling:
        counts = scores["readings"].map("({:,.0f})".format)
        scores["group"] = scores["group"].map(wording.spelt_out) + " " + counts
        two_lines = "split(replace(datum.label, ' (', '|('), '|')"
        order, heading = scores["group"].unique(), "Length of gap (readings)"
        x = nominal("group", order, heading, labelOverlap=True, labelExpr=two_lines)
    else:
        least, most = scores["readings"].agg(["min", "max"])
        caption += (
            f" Each point rests on {least:,.0f}{f' to {most:,.0f}' * int(most > least)} readings."
        )
        x, scores["group"] = charts.lead_axis("group", scores["group"].astype(int), data.step)
    lines = layer(
        "scores",
        {"type": "line", "point": len(groups) <= _MOST_DOTS and {"size": 40}},
        x=x,
        y=y,
        tooltip=tooltips(
            method="Method",
            group=x["title"],
            error=(y["title"], ",.3r"),
            readings=("Readings", ","),
        ),
        **data.lines(set(scores["method"])),
    )
    title += " by gap length" if filling else " by lead"
    return Figure(title, caption, {"height": 280, "layer": [lines]}, {"scores": scores})


def by_condition(data: MethodScores) -> Figure | None:
    """The error in each scenario and season, on clean and polluted days, and by weather."""
    parts = {by: _scores(data, by) for by in _CONDITIONS}
    varied = [
        part.assign(group=f"{by.capitalize()}: " + part["group"].map(_in_words))
        for by, part in parts.items()
        if part["group"].nunique() > 1
    ]
    if not varied:
        return None
    title = f"Error in {data.label} by conditions"
    return _dots(data, pd.concat(varied), title, "Further left is better.")


def by_station(data: MethodScores) -> Figure | None:
    """The error at each station."""
    scores = _scores(data, "station")
    hardest = scores.groupby("group")["error"].min().sort_values(ascending=False).index
    if len(hardest) < 2:
        return None
    caption = "Further left is better."
    if len(hardest) > charts.MOST_ROWS:
        caption += f" These are the {charts.MOST_ROWS} hardest of {len(hardest):,} stations."
    shown = scores.set_index("group").loc[hardest[: charts.MOST_ROWS]].reset_index()
    return _dots(data, shown, f"Error in {data.label} by station", caption)


def _scores(data: MethodScores, by: str, metric: str | None = None) -> pd.DataFrame:
    scores = data.scores
    scores = scores[(scores["by"] == by) & scores["method"].isin(data.methods)]
    texts = scores[["method", "group"]].astype(str)
    return texts.assign(error=scores[metric or data.metric], readings=scores["n"]).dropna()


def _dots(data: MethodScores, scores: pd.DataFrame, title: str, caption: str) -> Figure:
    groups = scores["group"].unique().tolist()
    colours = data.lines()["color"]["scale"]
    methods = colours["domain"]
    shapes = {method: _SHAPES[at % len(_SHAPES)] for at, method in enumerate(methods)}
    chart = layer(
        "scores",
        {"type": "point", "filled": True, "size": 64, "opacity": 0.9},
        x=quantity("error", data.metric_title),
        y=nominal("group", groups, grid=True),
        color=charts.legend(dict(zip(methods, colours["range"], strict=True)), "method"),
        shape=charts.legend(shapes, "method"),
        tooltip=tooltips(
            method="Method", group="Group", error=("Error", ",.3r"), readings=("Readings", ",")
        ),
    )
    counts = layer(
        "scores",
        {"type": "text", "align": "left", "dx": 10, "color": charts.MUTED},
        [{"aggregate": [{"op": "max", "field": "readings", "as": "n"}], "groupby": ["group"]}],
        x={"value": "width"},
        y=chart["encoding"]["y"],
        text={"field": "n", "type": "quantitative", "format": ","},
    )
    caption += " At the right is the number of readings behind each row."
    return Figure(
        title, caption, {"height": 24 * len(groups), "layer": [chart, counts]}, {"scores": scores}
    )


def _in_words(group: str) -> str:
    return _SEASONS.get(group) or wording.spelt_out(group)


FIGURES = (by_length, coverage, by_condition, by_station)
