"""The methods' values beside the readings that they were scored on."""

import numpy as np
import pandas as pd

from airmend.core.options import DAY
from airmend.report import charts, wording
from airmend.report.charts import layer, legend, quantity, tooltips
from airmend.report.compare_page.data import MethodScores, VariableScores
from airmend.report.drawing import Figure

_DATES = 5
_SCATTERED = 1_500
_WILDEST = 1.5  # Times the highest reading. Beyond it, one value would squash all the others.
_SHARES = {"p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95}


def series(data: VariableScores) -> Figure | None:
    """Each method against the truth, in some of the stretches that were scored."""
    if data.predictions.empty:
        return None
    truth, values = data.stretches
    dates = pd.concat(_dates(own) for _, own in truth.groupby("station", observed=True))
    bounds = truth.groupby(["station", "stretch"], observed=True)["place"].agg(["min", "max"])
    guides = {"dates": dates, "stretches": (bounds + np.array([-0.5, 0.5])).reset_index()}
    tables = {"truth": truth, "values": values, **guides}
    what = "Gaps" if data.task == "fill" else "Forecasts"
    caption = f"{what} spread evenly over the test, laid end to end and set apart by shading."
    caption += f" {_about_the_band(data)}"
    title = f"{data.label}: methods against the readings"
    stations = tuple(truth["station"].unique())
    return Figure(title, caption, _series_chart(data), tables, stations, guides=tuple(guides))


def case(data: VariableScores) -> Figure | None:
    """One of the gaps or forecasts that `series` shows, enlarged."""
    if data.predictions.empty:
        return None
    truth, values = (table.drop(columns=["place", "stretch"]) for table in data.stretches)
    layers = _against_readings(data, charts.temporal("time", padding=12), detail="case")
    what = "gap" if data.task == "fill" else "forecast"
    caption = f"Choose a {what} here, or click one in the figure above. {_about_the_band(data)}"
    chart = {"height": 300, "layer": layers, "resolve": {"scale": {"fill": "independent"}}}
    tables, cases = {"truth": truth, "values": values}, tuple(truth["case"].unique())
    return Figure(f"One {what} of {data.label}, enlarged", caption, chart, tables, cases, "case")


def _about_the_band(data: VariableScores) -> str:
    return (
        f"The band is the {wording.level(data.level)} interval of {data.methods[0]}. Click a "
        "method in the legend to pick it out, with its own."
    )


def errors(data: VariableScores) -> Figure | None:
    """The distribution of each method's errors."""
    rows = data.predictions
    if rows.empty:
        return None
    by_method = (rows["predicted"] - rows["observed"]).groupby(rows["method"], observed=True)
    boxes = by_method.quantile(list(_SHARES.values())).unstack().set_axis(list(_SHARES), axis=1)
    title = wording.with_unit(f"{data.output} minus reading", data.name)
    lines = tooltips(
        method="Method", **{k: (f"{v:.0%} lie below", ",.3r") for k, v in _SHARES.items()}
    )

    def part(mark: charts.Spec, start: str, **end: object) -> charts.Spec:
        x = quantity(start, title, {"grid": True})
        return layer("boxes", mark, x=x, y=data.rows(0.4), tooltip=lines, **end)

    zero = {"type": "rule", "color": charts.MUTED, "strokeDash": [3, 3]}
    layers = [
        part({"type": "rule", "strokeWidth": 1.5}, "p5", x2="p95", color=data.colour()),
        part({"type": "bar"}, "p25", x2="p75", color=data.colour()),
        part({"type": "tick", "color": charts.INK, "thickness": 2, "opacity": 1}, "p50"),
        layer("boxes", zero, x={"datum": 0, "type": "quantitative"}),
    ]
    caption = "The box holds the middle half of the errors, and the whiskers nine in ten."
    caption += f" Each rests on the same {by_method.size().max():,} readings."
    chart = {"height": max(26 * len(boxes), min(76 * len(boxes), 380)), "layer": layers}
    return Figure(
        f"Spread of errors in {data.label}", caption, chart, {"boxes": boxes.reset_index()}
    )


def scatter(data: MethodScores) -> Figure | None:
    """One method's values against the readings, about the 1:1 line."""
    rows = data.predictions[["method", "observed", "predicted"]]
    if rows.empty:
        return None
    points = pd.concat(
        own.sample(min(len(own), _SCATTERED), random_state=0)
        for _, own in rows.groupby("method", observed=True)
    )
    numbers = points[["observed", "predicted"]]
    highest = min(numbers.max(axis=None), _WILDEST * points["observed"].abs().max())
    ends = [float(min(numbers.min(axis=None), 0)), float(highest)]
    x = quantity("observed", wording.with_unit("Reading", data.name), {"grid": True}, domain=ends)
    y = quantity("predicted", wording.with_unit(data.output, data.name), domain=ends, clamp=True)
    dots = {"type": "circle", "size": 16, "opacity": 0.4}
    lines = tooltips(observed=("Reading", ",.4~r"), predicted=(data.output, ",.3r"))
    diagonal = {"type": "line", "color": charts.INK, "strokeWidth": 1}
    layers = [
        layer("points", dots, x=x, y=y, color=data.colour(), tooltip=lines),
        layer("ends", diagonal, x=x, y=y),
    ]
    caption = "Points on the 1:1 line are exact; those below it are too low."
    if len(points) < len(rows):
        caption += f" This is a random sample of {_SCATTERED:,}."
    if points["predicted"].max() > highest:
        caption += " Values that are off the scale sit at its edge."
    tables = {"points": points, "ends": pd.DataFrame({"observed": ends, "predicted": ends})}
    title = f"{data.output}s against {data.label} readings"
    chart = {"height": 380, "layer": layers}
    return Figure(title, caption, chart, tables, tuple(data.methods), "method", guides=("ends",))


def _dates(truth: pd.DataFrame) -> pd.DataFrame:
    """The cells that get a date on the axis: the starts of stretches, if there are several."""
    candidates = truth.drop_duplicates("stretch") if truth["stretch"].nunique() > 2 else truth
    dates = candidates.groupby(candidates["place"] * _DATES // len(truth)).head(1)
    apart = dates["place"].diff().fillna(np.inf) >= 0.12 * len(truth)
    dates = dates[apart & (dates["place"] < 0.8 * len(truth))]
    return dates[["station", "time", "place"]].assign(minor=np.arange(len(dates)) % 2 > 0)


def _series_chart(data: VariableScores) -> charts.Spec:
    x = {**quantity("place", None, nice=False, zero=False), "axis": None}
    dated = [
        {"filter": f"!({charts.NARROW} && datum.minor)"},
        {"calculate": "utcFormat(datum.time, '%-d %b %Y')", "as": "date"},
    ]
    below = {"type": "text", "align": "left", "dy": 13, "color": charts.MUTED}
    layers = [
        layer(
            "stretches",
            {"type": "rect", "color": charts.GRID, "opacity": 0.6},
            [{"filter": "datum.stretch % 2"}],
            x={**x, "field": "min"},
            x2="max",
        ),
        *_against_readings(data, x, detail="stretch"),
        layer("dates", below, dated, x=x, y={"value": "height"}, text="date"),
    ]
    return {"height": 300, "layer": layers, "resolve": {"scale": {"fill": "independent"}}}


def _against_readings(data: VariableScores, x: charts.Spec, detail: str) -> list[charts.Spec]:
    """Layers of one method's interval, every method's line, and the readings."""
    title = wording.with_unit(data.label, data.name)
    when = charts.time_label("time", data.step >= DAY)
    picked = {"name": "picked", "select": {"type": "point", "fields": ["method"]}, "bind": "legend"}
    by_default = {"and": [{"param": "picked"}, "datum.winner"]}
    banded = {"filter": {"or": [{"param": "picked", "empty": False}, by_default]}}
    is_lone, styles = {"filter": "datum.lone"}, data.lines()
    band = {"x": x, "y": quantity("lo", title), "y2": "hi", "color": styles["color"]}
    values = {
        "x": x,
        "y": quantity("predicted", title),
        "opacity": {"condition": {"param": "picked", "value": 1}, "value": 0.1},
        "tooltip": tooltips(
            method="Method",
            when="Time",
            predicted=(data.output, ",.3r"),
            lo=("From", ",.3r"),
            hi=("To", ",.3r"),
        ),
    }
    line = {"type": "line", "strokeWidth": 1.6}
    tick = {"type": "tick", "orient": "horizontal", "size": 10, "thickness": 2}
    return [
        layer("values", {"type": "area", "opacity": 0.16}, [banded], detail=detail, **band),
        layer("values", {"type": "bar", "size": 6, "opacity": 0.16}, [banded, is_lone], **band),
        layer("values", line, [when], detail=detail, **values, **styles) | {"params": [picked]},
        layer("values", tick, [is_lone, when], color=styles["color"], **values),
        layer(
            "truth",
            {"type": "circle", "size": 20, "opacity": 1},
            [when],
            x=x,
            y=quantity("observed", title),
            fill={**legend({"Reading": charts.INK}), "datum": "Reading"},
            tooltip=tooltips(when="Time", observed=("Reading", ",.4~r")),
        ),
    ]
