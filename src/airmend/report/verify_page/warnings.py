"""The warnings that were given: each day's outcome, the counts, and the truth of the chances."""

import numpy as np
import pandas as pd

from airmend.core.options import DAY
from airmend.report import charts, wording
from airmend.report.charts import layer, legend, quantity, temporal, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import Table
from airmend.report.verify_page.data import IssuedScores, figure_label, rows_of
from airmend.standards.day_figures import DayFigure
from airmend.standards.scales import Scale
from airmend.verification import Verification
from airmend.verification.warnings import EACH_STATION

_MOST_STATIONS = 100


def event_labels(table: pd.DataFrame, scale: Scale) -> pd.Series:
    """What each row of `warnings` or `reliability` warns of, in words."""

    def label(variable: str, figure: str, threshold: float, category: object) -> str:
        if isinstance(category, str):
            return f"“{category}”{wording.or_worse(category, scale)}"
        return f"{figure_label(variable, figure)} above {threshold:g}"

    keys = table[["variable", "figure", "threshold", "category"]].to_numpy()
    return pd.Series([label(*row) for row in keys], table.index, dtype=str)


def next_day(table: pd.DataFrame) -> str:
    """Which of a table's days ahead to show: tomorrow if it was forecast, or else the first."""
    days = sorted(int(day) for day in set(table["day"]) - {"all"})
    return "1" if 1 in days else str(days[0])


def ahead(day: str) -> str:
    """A number of days ahead, in words."""
    return {"0": "the same day", "1": "the next day"}.get(day, f"{day} days ahead")


def outcomes(data: IssuedScores) -> Figure | None:
    """Each day's figure that warnings use, as it was measured and as it was forecast before."""
    result = data.verification
    daily = [each for each in result.pairs if each.variable == data.name and each.step == DAY]
    if not daily:
        return None
    decisive = DayFigure.of_index(result.scale, data.name).kind
    pairs = max(daily, key=lambda p: (len(rows_of(p, result.warnings)) > 0, p.figure == decisive))
    day = next_day(pairs.rows[["day"]].drop_duplicates().astype(str))
    rows = pairs.rows[pairs.rows["day"] == int(day)].sort_values("origin")
    rows = rows.drop_duplicates(["station", "time"], keep="last")
    rows = rows.assign(station=np.array(result.stations, object)[rows["station"]])
    stations = sorted(rows["station"].unique())[:_MOST_STATIONS]
    every = [stations, pd.date_range(rows["time"].min(), rows["time"].max(), unit="us")]
    days = rows.set_index(["station", "time"])[["observed", "predicted", "lo", "hi"]]
    days = days.reindex(pd.MultiIndex.from_product(every, names=days.index.names)).reset_index()
    limits = rows_of(pairs, result.warnings).reindex(columns=["threshold"]).drop_duplicates()

    label, interval = figure_label(data.name, pairs.figure), f"{wording.level(data.level)} interval"
    palette = {"Measured": charts.INK, "Forecast": charts.BLUE, interval: charts.PALE}
    colours = legend(palette | ({"Threshold": charts.RED} if len(limits) else {}))
    x, title = temporal("time"), wording.with_unit(label, data.name)
    lines = tooltips(
        when="Day",
        observed=("Measured", ",.3r"),
        predicted=("Forecast", ",.3r"),
        lo=("From", ",.3r"),
        hi=("To", ",.3r"),
    )

    def part(table: str, mark: charts.Spec, entry: str, y: str, **more: object) -> charts.Spec:
        when = [charts.time_label("time", daily=True)] if "tooltip" in more else []
        colour = {**colours, "datum": entry}
        return layer(table, mark, when, y=quantity(y, title), color=colour, **more)

    layers = [
        part("days", {"type": "area"}, interval, "lo", x=x, y2="hi"),
        part("limits", {"type": "rule", "strokeDash": [5, 4]}, "Threshold", "threshold"),
        part("days", {"type": "line", "point": {"size": 8}}, "Forecast", "predicted", x=x),
        part("days", {"type": "circle", "opacity": 1}, "Measured", "observed", x=x, tooltip=lines),
    ]
    caption = f"Each day's forecast is the last one that was issued for {ahead(day)}."
    if rows["station"].nunique() > len(stations):
        caption += f" Only the first {len(stations)} stations can be chosen."
    return Figure(
        f"{label}: forecast and measured",
        caption,
        {"height": 280, "layer": layers},
        {"days": days, "limits": limits},
        tuple(stations),
        guides=("limits",),
    )


def reliability(result: Verification) -> Figure | None:
    """How often events happened, against the chance that they were given."""
    table = result.reliability
    if table.empty:
        return None
    place = (" at " + table["area"]).where(table["area"] != EACH_STATION, "")
    points = table[["n", "chance", "frequency"]].assign(
        event=event_labels(table, result.scale) + place
    )
    # The events that were most in doubt say most about the chances, so they come first.
    doubt = points["n"] * points["chance"] * (1 - points["chance"])
    share = doubt.groupby(points["event"]).sum() / points.groupby("event")["n"].sum()
    axis = {"format": "%", "grid": True}
    x = quantity("chance", "Chance given", axis, domain=[0, 1])
    y = quantity("frequency", "How often it happened", axis, domain=[0, 1])
    size = {"field": "n", "type": "quantitative", "scale": {"range": [20, 500]}, "legend": None}
    lines = tooltips(
        chance=("Chance given", ".0%"), frequency=("Happened", ".0%"), n=("Forecasts", ",d")
    )
    diagonal = {"type": "line", "color": charts.MUTED, "strokeWidth": 1, "strokeDash": [4, 4]}
    dots = {"type": "circle", "color": charts.BLUE, "opacity": 1}
    layers = [
        layer("ends", diagonal, x=x, y=y),
        layer("points", {"type": "line", "color": charts.BLUE}, x=x, y=y),
        layer("points", dots, x=x, y=y, size=size, tooltip=lines),
    ]
    return Figure(
        "Reliability of the chances",
        "Honest chances lie on the dashed line; above it, the risk was understated. A larger point "
        "rests on more forecasts.",
        {"height": 320, "layer": layers},
        {"points": points, "ends": pd.DataFrame({"chance": [0.0, 1.0], "frequency": [0.0, 1.0]})},
        tuple(share.sort_values(ascending=False).index),
        "event",
        guides=("ends",),
    )


def daily_warnings(result: Verification) -> pd.DataFrame:
    """The next day's rows of `warnings`, for the events that happened or were warned of."""
    table = result.warnings
    daily = [rows_of(each, table) for each in result.pairs if each.step == DAY]
    if not any(map(len, daily)):
        return table[:0]
    table = pd.concat(daily)
    return table[(table["day"] == next_day(table)) & (table["correct_negatives"] < table["n"])]


def warnings_table(result: Verification) -> Table:
    """Hits, misses and false alarms for the next day."""
    rows = daily_warnings(result)
    if rows.empty:
        return Table("Warnings", pd.DataFrame())
    counts = {"hits": "Hits", "misses": "Misses", "false_alarms": "False alarms"}
    cells = {
        "Event": event_labels(rows, result.scale),
        "At": rows["area"].str.capitalize(),
        **{heading: rows[name].map("{:,}".format) for name, heading in counts.items()},
        "Success index": rows["csi"].map(wording.fraction),
        "That of persistence": rows["csi_persistence"].map(wording.fraction),
        "Brier score": rows["brier"].map(wording.fraction),
        "That of a constant chance": rows["brier_climatology"].map(wording.fraction),
    }
    return Table(
        f"Warnings for {ahead(rows['day'].iloc[0])}",
        pd.DataFrame(cells),
        "The success index is the hits' share of hits, misses and false alarms, so higher is "
        "better. The Brier score is the mean squared error of the chances, so lower is better.",
        words=range(2),
    )


def categories_table(result: Verification) -> Table:
    """How often each category was forecast for the next day, by the one that came."""
    table = result.categories
    if table.empty:
        return Table("Categories", pd.DataFrame())
    day = next_day(table)
    counts = table[table["day"] == day].pivot(index="forecast", columns="observed", values="count")
    cells = counts.map("{:,}".format).rename(columns=str).rename_axis("Forecast")
    return Table(
        f"Categories for {ahead(day)}",
        cells.reset_index().astype(str),
        f"Rows are what was forecast and columns what was measured, on {result.scale.edition}. "
        "To the right of the diagonal, the air was worse than was forecast.",
        swatches=charts.severity(list(map(str, counts.index))),
    )
