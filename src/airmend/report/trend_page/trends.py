"""The figures and tables of trends, which a run's report shows too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.files import PathLike
from airmend.core.variables import describe
from airmend.report import charts, wording
from airmend.report.charts import Spec, layer, legend, nominal, quantity, temporal, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import (
    FigurePanel,
    Page,
    Section,
    Table,
    methods_section,
    panel,
)
from airmend.report.trend_page.parts import (
    MOST_TILES,
    READINGS_ONLY,
    estimates,
    interval_chart,
    series_table,
)
from airmend.report.trend_page.sentences import interval, leading_rows, signed, trend_sentences
from airmend.trends import Trends
from airmend.trends.analysis import NORMALIZED
from airmend.trends.network import NETWORK

INTRO = (
    "A windy year can look like progress. Where there is weather, each reading is scaled to the "
    "usual weather for its season, and the trend is that of what remains."
)

_MEASURED, _WITHOUT_WEATHER = "Measured", "Weather taken out"
_SLOPE, _STEP = "Trend", "Sudden change"
_METHOD = (
    READINGS_ONLY,
    "The weather's effect is found by regression, and each day is scaled to the usual weather for "
    "its season. What remains is emissions, chemistry, the instrument, and weather that was not "
    "measured.",
    "A slope is the compound rate over the whole record, across any sudden change. Its interval "
    "allows for gaps, for spells of bad air, and for a level that wanders.",
    "In the network's mean, a station that is absent counts at its usual ratio to the others, so "
    "opening or closing one makes no trend.",
    "A sudden change is a step that neither the slope nor a wandering level explains. A new "
    "instrument or a moved inlet makes one too, so check the station's log.",
)


class VariableTrends:
    """One variable's rows of each table. `stations` are those with any month's mean."""

    def __init__(self, trends: Trends, name: str) -> None:
        self.name, self.label, self.level = name, describe(name).label, wording.level(trends.level)
        self.slopes, self.changes, self.years, self.months = (
            table[table["variable"] == name]
            for table in (trends.slopes, trends.changes, trends.years, trends.months)
        )

    @cached_property
    def stations(self) -> tuple[str, ...]:
        """Those with a slope come first."""
        listed = self.slopes[self.slopes["station"].isin(self.months["station"])]
        return tuple(listed.sort_values("slope", key=pd.isna, kind="stable")["station"])


def trend(data: VariableTrends) -> Figure | None:
    """Monthly means with and without the weather, the slope, and any sudden changes."""
    if not data.stations:
        return None
    every = pd.date_range(*data.months["time"].agg(["min", "max"]), freq="MS", unit="us")
    keys = pd.MultiIndex.from_product([data.stations, every], names=["station", "time"])
    months = data.months.set_index(["station", "time"])[["mean", "normalized"]]
    months = months.reindex(keys).reset_index()
    months["time"] += pd.Timedelta(days=15)
    months["fitted"] = _fitted(months, data.slopes.set_index("station"))
    steps = data.changes[["station", "time"]].assign(size=data.changes["change_pct"].map(signed))
    kinds = {_MEASURED: charts.FAINT, _WITHOUT_WEATHER: charts.BLUE, _SLOPE: charts.INK}
    if months["normalized"].isna().all():
        kinds = {_MEASURED: charts.BLUE, _SLOPE: charts.INK}
    colours = legend(kinds | {_STEP: charts.RED} if len(steps) else kinds, symbolType="stroke")
    title, x = wording.with_unit("Monthly mean", data.name), temporal("time")
    when = [{"calculate": "utcFormat(datum.time, '%b %Y')", "as": "when"}]
    lines = tooltips(when="Month", mean=(_MEASURED, ",.3r"), normalized=(_WITHOUT_WEATHER, ",.3r"))

    def line(field: str, kind: str, **style: Any) -> Spec:
        y, colour = quantity(field, title, zero=True), {**colours, "datum": kind}
        return layer(
            "months", {"type": "line", **style}, when, x=x, y=y, color=colour, tooltip=lines
        )

    dots = {"point": {"size": 12}}
    raw = {"strokeDash": [1, 3]} if _WITHOUT_WEATHER in kinds else {}
    layers = [line("mean", _MEASURED, **dots, **raw)]
    layers += [line("normalized", _WITHOUT_WEATHER, **dots)] * (_WITHOUT_WEATHER in kinds)
    layers.append(line("fitted", _SLOPE, strokeDash=[5, 4], strokeWidth=1.5))
    if len(steps):
        label = {"type": "text", "align": "left", "dx": 4, "dy": 8, "color": charts.RED}
        layers.append(layer("steps", "rule", x=x, color={**colours, "datum": _STEP}))
        layers.append(layer("steps", label, x=x, y={"value": 0}, text="size"))
    caption = "From readings alone. The seasons stay in, since the usual weather has them too."
    chart, tables = {"height": 260, "layer": layers}, {"months": months, "steps": steps}
    return Figure(f"{data.label} over the years", caption, chart, tables, data.stations)


def _fitted(months: pd.DataFrame, slopes: pd.DataFrame) -> pd.Series:
    """The curve that has each station's slope and mean, where the station has a record."""
    own = slopes.loc[months["station"]].set_axis(months.index)
    years = (months["time"] - pd.to_datetime(own["start"])) / pd.Timedelta(days=365.25)
    growth = np.exp(np.log1p(own["slope_pct"].astype(float) / 100) * years)
    usual = growth.where(months["mean"].notna()).groupby(months["station"]).transform("mean")
    return (own["mean"] * growth / usual).where(months["time"].between(own["start"], own["end"]))


def slopes(data: VariableTrends) -> Figure | None:
    """Each station's slope in its interval, raw and with the weather taken out."""
    rows = data.slopes.dropna(subset="slope")
    if rows.empty:
        return None
    caption = f"Lines are {data.level} intervals. One that crosses zero shows no clear trend."
    if len(rows) > charts.MOST_ROWS:
        caption += f" These are the {charts.MOST_ROWS} longest records."
    rows = rows.nlargest(charts.MOST_ROWS, "days").sort_values("slope_pct")
    order = sorted(rows["station"], key=lambda name: name != NETWORK)
    kinds = {_MEASURED: "raw_slope_pct", _WITHOUT_WEATHER: "slope_pct"}
    chosen = {_MEASURED: rows, _WITHOUT_WEATHER: rows[rows["basis"] == NORMALIZED]}
    points = pd.concat(
        estimates(chosen[kind], column).assign(kind=kind) for kind, column in kinds.items()
    )
    colours = {_MEASURED: "#8c98a4", _WITHOUT_WEATHER: charts.BLUE}
    colours = {kind: colour for kind, colour in colours.items() if len(chosen[kind])}
    chart = interval_chart("station", order, "Change a year (%)", colours, staggered=True)
    return Figure(f"The slope of {data.label}", caption, chart, {"points": points})


def weather_share(data: VariableTrends) -> Figure | None:
    """Each year's change from the year before, divided into the weather and all else."""
    years = data.years.dropna(subset="change_weather")
    if years.empty:
        return None
    years = years.assign(year=years["time"].dt.year.astype(str))
    parts = {"change_weather": "Weather", "change_other": "All else"}
    bars = years.rename(columns=parts).melt(["station", "year", "change"], list(parts.values()))
    title, x = wording.with_unit("Change", data.name), nominal("year", sorted(set(years["year"])))
    x["axis"]["labelOverlap"] = True
    colours = {"Weather": charts.ORANGE, "All else": charts.BLUE, "Together": charts.INK}
    lines = tooltips(year="Year", variable="Part", value=(title, "+,.3r"), change=("All", "+,.3r"))
    chart = {
        "height": 220,
        "layer": [
            layer(
                "bars",
                {"type": "bar", "width": {"band": 0.7}},
                x=x,
                y=quantity("value", title),
                color=legend(colours, "variable"),
                tooltip=lines,
            ),
            layer(
                "bars",
                {"type": "circle", "size": 50, "opacity": 1, "stroke": "white"},
                x=x,
                y=quantity("change", title),
                color={**legend(colours), "datum": "Together"},
            ),
        ],
    }
    caption = "The change in the annual mean since the year before, where both years are complete."
    choices = tuple(dict.fromkeys(years["station"]))
    return Figure(f"{data.label}: how much was weather", caption, chart, {"bars": bars}, choices)


def blocks(trends: Trends) -> list[FigurePanel | Table]:
    """The figures and tables of a section on trends."""
    each = {name: VariableTrends(trends, name) for name in dict.fromkeys(trends.slopes["variable"])}
    return [
        panel(trend, each),
        panel(slopes, each, half=True),
        panel(weather_share, each, half=True),
        _changes_table(trends),
        _slopes_table(trends),
    ]


def _changes_table(trends: Trends) -> Table:
    columns = {
        "Around": lambda row: wording.date(row["time"]),
        "Between": lambda row: f"{wording.date(row['earliest'])} and {wording.date(row['latest'])}",
        "Change": lambda row: signed(row["change_pct"]),
        f"{wording.level(trends.level)} interval": lambda row: interval(row, "change_pct"),
    }
    many = len(trends.changes) > charts.MOST_ROWS // 3
    return series_table("Sudden changes", trends.changes, columns, words=range(4), folded=many)


def _slopes_table(trends: Trends) -> Table:
    columns = {
        "A year": lambda row: signed(row["slope"], f" {describe(row['variable']).unit}"),
        "In percent": lambda row: signed(row["slope_pct"]),
        f"{wording.level(trends.level)} interval": lambda row: interval(row, "slope_pct"),
        "Raw": lambda row: signed(row["raw_slope_pct"]),
        "Theil-Sen": lambda row: signed(row["theil_sen_pct"]),
        "Note": lambda row: (
            f"No slope: {row['reason']}"
            if pd.isna(row["slope"])
            else "Raw: no unbroken record of weather" * (row["basis"] != NORMALIZED)
        ),
    }
    many = len(trends.slopes) > charts.MOST_ROWS // 3
    return series_table("Slopes", trends.slopes, columns, words=(0, 1, 7), folded=many)


def write_trends(
    trends: Trends, path: PathLike, notes: Sequence[str], settings: Mapping[str, Any]
) -> None:
    """Write the report on trends as one HTML file that needs no network."""
    stations = [name for name in dict.fromkeys(trends.slopes["station"]) if name != NETWORK]
    start, end = trends.slopes["start"].min(), trends.slopes["end"].max()
    leading = leading_rows(trends).dropna(subset="slope").head(MOST_TILES)
    Page(
        category="Trend report",
        title=f"Trends at {wording.place(stations)}",
        subtitle=wording.dates(start, end),
        tiles=[
            (
                signed(row["slope_pct"]),
                f"a year in {describe(row['variable']).label} ({interval(row, 'slope_pct')})",
            )
            for _, row in leading.iterrows()
        ],
        headlines=trend_sentences(trends),
        sections=[
            Section("Trends", "Is the air getting better?", INTRO, blocks(trends)),
            methods_section(_METHOD, wording.for_readers(notes, stations), settings),
        ],
    ).write(path)


FIGURES = (trend, slopes, weather_share)
