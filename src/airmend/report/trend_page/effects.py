"""The report on the effect of a measure."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from airmend.core.errors import counted
from airmend.core.files import PathLike
from airmend.core.variables import describe
from airmend.report import charts, wording
from airmend.report.charts import layer, legend, quantity, temporal, tooltips
from airmend.report.drawing import Figure
from airmend.report.page import Page, Section, Table, methods_section, panel
from airmend.report.trend_page.parts import (
    MOST_TILES,
    READINGS_ONLY,
    estimates,
    interval_chart,
    series_table,
)
from airmend.report.trend_page.sentences import effect_sentences, interval, signed
from airmend.trends import Effects

_TREATED, _EARLIER, _CONTROL = "The measure", "An earlier period", "A control station"
_SMOOTHED_DAYS = 7
_METHOD = (
    READINGS_ONLY,
    "What was expected is learnt from up to three years before the start: from the weather, the "
    "season, the weekday and the same pollutant at the control stations. Nothing that a treated "
    "station measured in the period goes into it.",
    "The interval allows for a level that wanders of itself. It is widened if the placebo tests "
    "stray further than their own intervals say they should.",
    "Whatever else began at the treated stations at that time counts as the measure's effect. "
    "Whatever the measure also did at the control stations does not.",
)


class VariableEffects:
    """One variable's rows of each table, without the series that could not be tested."""

    def __init__(self, effects: Effects, name: str) -> None:
        self.name, self.label, self.level = name, describe(name).label, wording.level(effects.level)
        self.effects, self.placebos, self.days = (
            table[table["variable"] == name]
            for table in (effects.effects.dropna(subset="effect"), effects.placebos, effects.days)
        )
        self.stations = tuple(self.effects["station"])


def expected(data: VariableEffects) -> Figure | None:
    """What was observed and what was expected, before the start and after it."""
    if not data.stations:
        return None
    since = data.effects["since"].iloc[0]
    days = data.days[["station", "time", "observed", "expected"]].reset_index(drop=True)
    both = days[["observed", "expected"]].where(days["observed"].notna() & days["expected"].notna())
    sides = both.groupby([days["station"], days["time"] >= since])
    smoothed = sides.rolling(_SMOOTHED_DAYS, center=True, min_periods=1).mean().droplevel([0, 1])
    days[both.columns] = smoothed.reindex(days.index).where(both.notna())
    title, x = wording.with_unit("Weekly mean", data.name), temporal("time")
    kinds = {"Observed": charts.BLUE, "Expected": charts.ORANGE}
    colours, when = legend(kinds, symbolType="stroke"), [charts.time_label("time", daily=True)]
    lines = tooltips(when="Around", observed=("Observed", ",.3r"), expected=("Expected", ",.3r"))
    layers = [layer("period", {"type": "rect", "color": charts.GRID}, x=x, x2="end")]
    for kind in reversed(kinds):
        y, colour = quantity(kind.lower(), title, zero=True), {**colours, "datum": kind}
        layers.append(layer("days", "line", when, x=x, y=y, color=colour, tooltip=lines))
    period = pd.DataFrame({"time": [since], "end": [data.effects["until"].iloc[0]]})
    caption = (
        f"Running means of {_SMOOTHED_DAYS} days. In the shaded period the expected line is a "
        "prediction; before it, a fit."
    )
    chart, tables = {"height": 260, "layer": layers}, {"days": days, "period": period}
    title = f"{data.label}, observed and expected"
    return Figure(title, caption, chart, tables, data.stations, guides=("period",))


def effects(data: VariableEffects) -> Figure | None:
    """The effect at each treated station, if there are several."""
    if len(data.stations) < 2:
        return None
    rows = data.effects.nlargest(charts.MOST_ROWS, "days").sort_values("effect_pct")
    points = estimates(rows, "effect_pct").assign(kind=_TREATED)
    chart = interval_chart("station", list(rows["station"]), "Effect (%)", {_TREATED: charts.BLUE})
    caption = f"Lines are {data.level} intervals."
    if len(rows) < len(data.stations):
        caption += f" These are the {len(rows)} most complete stations."
    return Figure(f"The effect on {data.label}", caption, chart, {"points": points})


def placebos(data: VariableEffects) -> Figure | None:
    """The effect beside the same test at earlier dates and at the control stations."""
    if not data.stations or data.placebos.empty:
        return None
    dates, others = (
        data.placebos[data.placebos["placebo"] == kind] for kind in ("date", "station")
    )
    parts = [
        estimates(rows, "effect_pct").assign(kind=kind, test=rows["since"].map(_from))
        for kind, rows in ((_TREATED, data.effects), (_EARLIER, dates))
    ]
    elsewhere = estimates(others, "effect_pct").assign(kind=_CONTROL, test=others["station"])
    points = pd.concat([*parts, *(elsewhere.assign(station=name) for name in data.stations)])
    colours = {_TREATED: charts.BLUE, _EARLIER: "#8c98a4", _CONTROL: charts.GREEN}
    colours = {kind: each for kind, each in colours.items() if kind in set(points["kind"])}
    chart = interval_chart("test", None, "Observed against expected (%)", colours)
    chart["height"] = max(charts.ROW_HEIGHT * int(points["station"].value_counts().max()), 70)
    caption = (
        f"Lines are {data.level} intervals. Nothing was done in the placebo tests, so they show "
        "ordinary variation. A real effect stands apart from them."
    )
    title = f"{data.label}: the same test elsewhere"
    return Figure(title, caption, chart, {"points": points}, data.stations)


def _from(since: pd.Timestamp) -> str:
    return f"From {wording.period(since, since)}"


def _table(found: Effects) -> Table:
    columns = {
        "Unit": lambda row: describe(row["variable"]).unit,
        "Observed": lambda row: wording.number(row["observed"]),
        "Expected": lambda row: wording.number(row["expected"]),
        "Effect": lambda row: signed(row["effect_pct"]),
        f"{wording.level(found.level)} interval": lambda row: interval(row, "effect_pct"),
        "Finding": lambda row: (
            f"Not tested: {row['reason']}"
            if pd.isna(row["effect"])
            else row["verdict"].capitalize()
        ),
    }
    return series_table("Effects", found.effects, columns, words=(0, 1, 2, 7))


def write_effects(
    found: Effects, path: PathLike, notes: Sequence[str], settings: Mapping[str, Any]
) -> None:
    """Write the report on a measure as one HTML file that needs no network."""
    tested = found.effects.dropna(subset="effect")
    each = {name: VariableEffects(found, name) for name in dict.fromkeys(tested["variable"])}
    stations, first = list(tested["station"].unique()), tested.iloc[0]
    tiles = []
    for data in list(each.values())[:MOST_TILES]:
        meaning = f"in {data.label} ({interval(data.effects.iloc[0], 'effect_pct')})"
        if len(data.stations) > 1:
            meaning = f"in {data.label} at the median station"
        tiles.append((signed(data.effects["effect_pct"].median()), meaning))
    controls = int(tested["controls"].max())
    basis = ["the calendar", *["the weather"] * found.has_weather]
    basis += [counted(controls, "control station")] * (controls > 0)
    intro = f"What was measured, against what {wording.joined(basis)} would have led one to expect."
    chance = "The same test where, or when, nothing was done."
    sections = [
        Section(
            "Effect",
            "Did the measure work?",
            intro,
            [panel(expected, each), panel(effects, each), _table(found)],
        ),
        Section("Placebos", "Could it be ordinary variation?", chance, [panel(placebos, each)]),
        methods_section(_METHOD, wording.for_readers(notes, stations), settings),
    ]
    Page(
        category="Effect report",
        title=f"The effect at {wording.place(stations)}",
        subtitle=wording.dates(first["since"], first["until"]),
        tiles=tiles,
        headlines=effect_sentences(found),
        sections=sections,
    ).write(path)


FIGURES = (expected, effects, placebos)
