"""The air quality index: its bands, and each coming day's category with its advice."""

import pandas as pd

from airmend.core.options import DAY
from airmend.core.variables import KEYS, describe
from airmend.report import charts, wording
from airmend.report.charts import layer, legend, nominal, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import Table
from airmend.report.run_page.data import RunData, VariableData
from airmend.standards.outlook import OR_WORSE, indexed_pollutants, or_worse_chances, worst_first

_MEAN = "mean"
_BASES = {
    "24h": _MEAN,
    "8h": "highest 8-hour mean",
    "1h": "highest hourly mean",
    "15min": "highest 15-minute mean",
}
_SHOWN = [*KEYS, "aqi", "aqi_lo", "aqi_hi", "category", OR_WORSE, "pollutant", "complete"]
_MOST_WRITTEN_DAYS = 8
_MOST_NAMED = 4
_SILENT = "†"


def colours(run: RunData) -> dict[str, str]:
    """The colour of each category, from best to worst."""
    return charts.severity([category.name for category in run.scale.categories])


def basis(data: VariableData) -> str | None:
    """The figure that decides a pollutant's daily index, in words; None if it has no index."""
    rows = data.run.scale.rows(data.name, daily=True)
    return _BASES[str(rows[0].daily)] if rows else None


def bands(data: VariableData, step: pd.Timedelta) -> pd.DataFrame:
    """The `low` and `high` concentration of each `category`, to go with means over `step`.

    There are none for daily means, if it is a day's peak that decides the index.
    """
    palette = colours(data.run)
    found = data.run.scale.bands(data.name) if step < DAY or basis(data) == _MEAN else []
    return pd.DataFrame(
        [(each.category.name, each.low, each.high, palette[each.category.name]) for each in found],
        columns=["category", "low", "high", "colour"],
    )


def outlook_headlines(run: RunData) -> list[str]:
    """A sentence on the worst day ahead, and one on anything that its index leaves out."""
    days = _days(run)
    if days.empty:
        return []
    reporting = days[~days["station"].isin(_wholly_silent(run))]
    worst = worst_first(reporting if len(reporting) else days, run.scale).iloc[0]
    place = f" at {worst['station']}" if days["station"].nunique() > 1 else ""
    cause = f", led by {worst['pollutant']}" if worst["pollutant"] else ""
    category = worst["category"]
    worse = "" if category == _best(run) else wording.or_worse(category, run.scale)
    return [
        f"The worst air in the forecast is on {wording.date(worst['time'])}{place}: "
        f"“{category}”{worse} is {wording.chance(worst['chance'])} likely, "
        f"with an index of {worst['aqi']:.0f}{cause}.",
        *_omissions(run, days),
    ]


def silence_headlines(run: RunData) -> list[str]:
    """A sentence on the stations whose forecast has no recent reading to start from."""
    wholly, parts = _wholly_silent(run), []
    for station, rows in run.silent.sort_values("last").groupby("station", sort=False):
        labels = wording.joined(describe(name).label for name in rows["variable"])
        what = "reading" if station in wholly else labels
        parts.append(f"{station} has given no {what} since {wording.date(rows['last'].max())}")
    if not parts:
        return []
    whose = "Its forecast is" if len(parts) == 1 else "Their forecasts are"
    return [f"{wording.joined(parts, _MOST_NAMED)}. {whose} therefore much less sure."]


def _wholly_silent(run: RunData) -> set[str]:
    """The stations that are silent in every pollutant that they measure."""
    counts = run.silent["station"].value_counts()
    measured = [data.stations for data in run.by_variable.values()]
    return {name for name, count in counts.items() if count == sum(name in s for s in measured)}


def _omissions(run: RunData, days: pd.DataFrame) -> list[str]:
    """A sentence on why the index of the days ahead may be too low, if it may."""
    forecast, filled = run.result.forecast, run.result.filled
    measured = indexed_pollutants(run.scale, filled.columns[filled.notna().any()])
    used = measured if forecast is None else indexed_pollutants(run.scale, forecast)
    causes = []
    if left_out := [describe(name).label for name in measured if name not in used]:
        causes.append(f"it leaves out {wording.joined(left_out)}")
    if short := days.loc[~days["complete"], "station"].unique().tolist():
        everywhere = len(short) == days["station"].nunique()
        place = "" if everywhere else f" at {wording.joined(short, 3)}"
        causes.append(f"it rests on fewer pollutants than the scale asks for{place}")
    return [f"The forecast's index may be too low: {', and '.join(causes)}."] if causes else []


def outlook(data: VariableData) -> Figure | None:
    """The overall index category of each station on each coming day, whatever `data`'s variable."""
    run = data.run
    days = _days(run)
    if days.empty:
        return None
    caption = (
        f"The category of the median forecast on the scale {run.scale.edition}, and the chance "
        f"that the day falls in it or a worse one; for “{_best(run)}”, in that alone."
    )
    caption = " ".join([caption, *_omissions(run, days)])
    stations = days["station"].unique()
    if len(stations) > charts.MOST_ROWS:
        caption += f" These are the {charts.MOST_ROWS} worst of {len(stations):,} stations"
        caption += ", and any that you choose."
        days = worst_first(days, run.scale)
        stations = days["station"].unique()[: charts.MOST_ROWS]
    silent = {
        station: wording.joined(describe(name).label for name in rows["variable"])
        for station, rows in run.silent.groupby("station")
    }
    if silent:
        caption += f" {_SILENT} marks a forecast that lacks recent readings of a pollutant."
    palette = colours(run)
    dates = {time: wording.weekday(time) for time in sorted(set(days["time"]))}
    days = days[_SHOWN].assign(
        end=days["time"] + DAY,
        chance=days["chance"].map(wording.chance),
        range=[
            f"{lo:.0f} to {hi:.0f}" for lo, hi in zip(days["aqi_lo"], days["aqi_hi"], strict=True)
        ],
        ink=days["category"].map(palette).map(charts.ink_on),
        day=days["time"].map(dates),
        silent=days["station"].map(silent),
    )
    days = charts.with_spares(days, days["station"].isin(stations))
    shared = {
        "y": charts.station_rows(padding=0.1),
        "tooltip": tooltips(
            station="Station",
            day="Day",
            category="Category",
            chance="Chance",
            aqi=("Index", "d"),
            range=f"{run.level} interval",
            pollutant="Led by",
            silent="No recent reading of",
        ),
    }
    fill = legend(palette, "category")
    if len(dates) > _MOST_WRITTEN_DAYS:
        layers = [layer("days", "rect", x=charts.temporal("time"), x2="end", fill=fill, **shared)]
    else:
        short = f"width / {len(dates)} < 70 ? slice(datum.label, 0, 3) : datum.label"
        x = nominal("day", dates.values(), None, 0.02, orient="top", domain=False, labelExpr=short)
        fits = f"width / {len(dates)} > 6 * length(datum.category) + 34"
        words = {
            "calculate": f"({fits} ? datum.category + ', ' : '') + datum.chance"
            f" + (datum.silent ? ' {_SILENT}' : '')",
            "as": "words",
        }
        ink = {"field": "ink", "type": "nominal", "scale": None}
        layers = [
            layer("days", {"type": "rect", "cornerRadius": 3}, x=x, fill=fill, **shared),
            layer("days", "text", [words], x=x, text="words", color=ink, **shared),
        ]
    if silent:
        mark = {"type": "text", "text": _SILENT, "align": "left", "dx": 3, "fontSize": 15}
        once: list[charts.Spec] = [
            {"filter": "datum.silent"},
            {"aggregate": [], "groupby": ["station"]},
        ]
        layers.append(layer("days", mark, once, x={"value": "width"}, y=shared["y"]))
    chart = {"height": max(25 * len(stations), 44), "layer": layers}
    return Figure("Air quality index, day by day", caption, chart, {"days": days})


def advice(run: RunData) -> Table:
    """A table of the scale's health advice for each category that is forecast."""
    coming = set(_days(run)["category"])
    rows = [(each.name, each.advice) for each in run.scale.categories if each.name in coming]
    cells = pd.DataFrame(rows, columns=["Category", "Advice"])
    return Table("Health advice", cells, words=range(2), swatches=colours(run))


def _best(run: RunData) -> str:
    return run.scale.categories[0].name


def _days(run: RunData) -> pd.DataFrame:
    """The outlook's days that have an index, with the `chance` to show beside their category.

    That is the chance of the category or worse, except for the best, where it would be 100%.
    """
    table = run.result.outlook
    if table is None or "aqi" not in table:
        return pd.DataFrame(columns=_SHOWN)
    table = table.dropna(subset="aqi")
    leaders = [describe(name).label if pd.notna(name) else "" for name in table["pollutant"]]
    table = table.astype({"category": str})
    if OR_WORSE not in table:  # Release 0.1.0 gave only each category's own chance.
        table[OR_WORSE] = or_worse_chances(table, run.scale)
    chance = table[OR_WORSE].mask(table["category"] == _best(run), table["probability"])
    return table.assign(pollutant=leaders, chance=chance)
