"""The one-page bulletin of a morning's forecast. It is plain HTML, for a phone, paper or mail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from airmend import __version__
from airmend.core.errors import counted
from airmend.core.files import PathLike
from airmend.core.flags import HI, LO, REJECT
from airmend.core.options import DAY, HOUR
from airmend.core.variables import ORIGIN, UTC_OFFSET, describe
from airmend.forecasting.outputs.areas import ANY
from airmend.forecasting.outputs.result import INFORMED, MEAN, threshold_of
from airmend.report import charts, wording
from airmend.report.page import write_html
from airmend.standards.day_figures import DayFigure
from airmend.standards.outlook import or_worse_column, worst_first
from airmend.standards.scales import Scale

_MOST_DAYS = 4
_MOST_DRIVERS = 3
_SLIGHT = 0.05  # A chance, or a driver's share of the level, that is not worth a line.
_UNKNOWN_CLOCK = 14 * HOUR  # How far a clock may be from UTC.


@dataclass(frozen=True, eq=False, repr=False)
class Bulletin:
    """What `run` returns when it is given a saved model.

    Attributes:
        forecast: The table that `Forecaster.predict` returns.
        outlook: The coming days, as `Forecaster.periods` returns them.
        findings: What the one-sided checks found; None if they were not run.
        silent: The `station`, `variable` and `last_reading` of each series that has had no
            usable reading in the last six hours.
        level: The coverage of the intervals, as a fraction.
        drivers: The table that `Forecaster.explain` returns, if the method gives one.
        warnings: Those of the forecast, which the page shows.
        notes: Everything that was recognised, assumed or left undone.
        settings: The inputs, options and versions needed to repeat the run.
    """

    forecast: pd.DataFrame
    outlook: pd.DataFrame
    findings: pd.DataFrame | None
    silent: pd.DataFrame
    scale: Scale
    level: float
    drivers: pd.DataFrame | None = None
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return "\n".join(bulletin_headlines(self))


class Box(NamedTuple):
    """A coloured box of the page: a leading line, and lesser ones."""

    lead: str
    lines: Sequence[str] = ()
    category: str = ""


def bulletin_headlines(bulletin: Bulletin) -> list[str]:
    """A line for each day on the worst air in the network, after any word on stale readings."""
    boxes = ((day, _network_box(bulletin, rows)) for day, rows in _days(bulletin))
    lines = [f"{wording.weekday(day)}: {'. '.join([box.lead, *box.lines])}." for day, box in boxes]
    return [*filter(None, [_staleness(bulletin)]), *lines, *_silences(bulletin)]


def write_bulletin(bulletin: Bulletin, path: PathLike) -> None:
    """Write the bulletin as one HTML file with no script."""
    days, scale = _days(bulletin), bulletin.scale
    shown = pd.concat([bulletin.outlook[:0], *(rows for _, rows in days)])
    order = (worst_first(shown, scale) if "aqi" in shown else shown)["station"]
    cells = {
        (row["station"], row["time"]): _station_box(bulletin, row) for _, row in shown.iterrows()
    }
    network = [_network_box(bulletin, rows) for _, rows in days]
    coming = {box.category for box in (*network, *cells.values())}
    credits = [line for line in bulletin.notes if line.startswith("Data by ")]
    write_html(
        path,
        "bulletin.html",
        issued=_moment(_origin(bulletin), bulletin),
        weather=_weather(bulletin),
        stale=_staleness(bulletin),
        days=[wording.weekday(day) for day, _ in days],
        network=network,
        drivers=[_drivers(bulletin, day, rows) for day, rows in days],
        thresholds=_thresholds([rows for _, rows in days]),
        stations={
            name: [cells.get((name, day), Box("", ["Too few readings"])) for day, _ in days]
            for name in (*order, *bulletin.silent["station"])
        },
        silent=set(bulletin.silent["station"]),
        silences=_silences(bulletin),
        advice=[
            Box(c.name, [c.advice], c.name) for c in scale.categories[::-1] if c.name in coming
        ],
        notes=[
            *_shortfall(shown),
            *_rejections(bulletin),
            *wording.for_readers(bulletin.warnings, set(bulletin.forecast["station"])),
            *credits,
        ],
        colours=charts.severity([each.name for each in scale.categories]) | {"": charts.FAINT},
        ink_on=charts.ink_on,
        scale=scale.edition if "aqi" in shown else "",
        level=wording.level(bulletin.level),
        version=__version__,
    )


def _days(bulletin: Bulletin) -> list[tuple[pd.Timestamp, pd.DataFrame]]:
    return list(bulletin.outlook.groupby("time"))[:_MOST_DAYS]


def _network_box(bulletin: Bulletin, rows: pd.DataFrame) -> Box:
    """A day's worst category that is likelier than not at some station, and the next one."""
    if "aqi" not in rows:
        name = _figure(bulletin, rows.iloc[0]).column
        return Box(f"{describe(name).label} up to {wording.amount(rows[name].max(), name)}")
    area = ANY * (bulletin.forecast["station"].nunique() > 1)
    names = [each.name for each in bulletin.scale.categories]
    chances = _or_worse(bulletin.scale, rows.max(numeric_only=True), area)
    at = len([chance for chance in chances if chance >= 0.5]) - 1

    def line(at: int) -> str:
        if at == 0:
            return f"{names[0]}{' everywhere' * bool(area)}: {wording.chance(1 - chances[1])}"
        worse = wording.or_worse(names[at], bulletin.scale)
        return f"{names[at]}{worse}{' somewhere' * bool(area)}: {wording.chance(chances[at])}"

    return Box(line(at), [line(at + 1)] if at + 1 < len(names) else [], names[at])


def _station_box(bulletin: Bulletin, row: pd.Series) -> Box:
    """A station's middle category with its chances, and the concentration that leads."""
    name = _figure(bulletin, row).column
    bounds = wording.span(row[name + LO], row[name + HI])
    amount = f"{describe(name).label} {wording.number(row[name], row[name + HI])} ({bounds})"
    if "aqi" not in row:
        return Box(amount)
    at = [each.name for each in bulletin.scale.categories].index(row["category"])
    chances = [wording.chance(each) for each in _or_worse(bulletin.scale, row, "")]
    worse = wording.or_worse(row["category"], bulletin.scale)
    odds = [f"{'this' + worse if worse else 'chance'} {chances[at]}"] if at else []
    odds += [f"worse\N{NO-BREAK SPACE}{chances[at + 1]}"] if at + 1 < len(chances) else []
    lines = [", ".join(odds).capitalize(), *([amount] if pd.notna(row[name]) else [])]
    return Box(row["category"], lines, row["category"])


def _or_worse(scale: Scale, row: pd.Series, area: str) -> list[float]:
    """The chance of each category or worse, from the best on."""
    return [1.0, *(row[or_worse_column(each) + area] for each in scale.categories[1:])]


def _thresholds(days: Sequence[pd.DataFrame]) -> dict[str, list[Box]]:
    """For each threshold, each day's chance: at any station, in each group, and the highest."""
    found = {}
    for name in days[0] if days else ():
        if (threshold := threshold_of(name)) and not threshold.area:
            label = f"{DayFigure.parse(threshold.tested).label} above {threshold.limit:g}"
            found[label] = [_threshold_box(rows, name) for rows in days]
    return found


def _threshold_box(rows: pd.DataFrame, name: str) -> Box:
    if name + ANY not in rows or rows[name].isna().all():
        return Box(wording.chance(rows[name].max()))
    groups = [each for each in rows if each.startswith(f"{name}{ANY}_")]
    lines = [
        f"{wording.chance(rows[each].max())} in{each.removeprefix(name + ANY).replace('_', ' ')}"
        for each in groups
    ]
    if (likeliest := rows.loc[rows[name].idxmax()])[name] >= _SLIGHT:
        lines.append(f"{wording.chance(likeliest[name])} at {likeliest['station']}")
    return Box(f"{wording.chance(rows[name + ANY].max())} somewhere", lines)


def _figure(bulletin: Bulletin, row: pd.Series) -> DayFigure:
    """The figure that leads a day's index, or else the first that is forecast."""
    first = next(name.removesuffix(MEAN) for name in row.index if name.endswith(MEAN))
    name = row["pollutant"] if pd.notna(row.get("pollutant")) else first
    decisive = DayFigure.of_index(bulletin.scale, name)
    return decisive if decisive.column in row else DayFigure(name)


def _drivers(bulletin: Bulletin, day: pd.Timestamp, rows: pd.DataFrame) -> str:
    """What moves the leading pollutant on a day, as a mean over the stations' forecast steps."""
    table = bulletin.drivers
    if table is None:
        return ""
    leaders = rows["pollutant"].dropna() if "pollutant" in rows else []
    name = pd.Series(leaders).mode()[0] if len(leaders) else table["variable"].iloc[0]
    own = table[(table["variable"] == name) & (table["time"].dt.normalize() == day)]
    if own.empty:
        return ""
    effects = own.groupby("driver", sort=False)["effect"].mean()
    usual, effects = effects.iloc[0], effects.iloc[1:]
    effects = effects[effects.abs() > _SLIGHT * abs(usual)].sort_values(key=abs, ascending=False)
    moves = [
        f"{driver} {'+' * (effect > 0)}{wording.number(effect, usual)}"
        for driver, effect in effects.head(_MOST_DRIVERS).items()
    ]
    start = f"A usual value of {describe(name).label} is {wording.amount(usual, name)}"
    return f"{start}. Moved by: {', '.join(moves)}." if moves else f"{start}, and little moves it."


def _silences(bulletin: Bulletin) -> list[str]:
    forecast = bulletin.forecast.groupby("station").count()
    lines = []
    for station, rows in bulletin.silent.groupby("station"):
        names = [
            n.removesuffix(MEAN) for n in forecast if n.endswith(MEAN) and forecast[n][station]
        ]
        what = wording.joined(describe(name).label for name in rows["variable"])
        last = rows["last_reading"].max()
        since = "in these files" if pd.isna(last) else f"since {_moment(last, bulletin)}"
        lines.append(
            f"{station} has sent no {'reading' if len(rows) == len(names) else what} {since}."
        )
    return lines


def _shortfall(days: pd.DataFrame) -> list[str]:
    """A note if some station's index lacks pollutants that the scale needs."""
    if "complete" not in days or days["complete"].all():
        return []
    return ["A category may be too low, as it rests on fewer pollutants than the scale asks for."]


def _rejections(bulletin: Bulletin) -> list[str]:
    table = bulletin.findings
    if table is None:
        return []
    count = int(((table["action"] == REJECT) & (table["time"] > _origin(bulletin) - DAY)).sum())
    text = (
        f"The checks set aside {counted(count, 'reading')} of the last 24 hours; see findings.csv."
    )
    return [text] * bool(count)


def _weather(bulletin: Bulletin) -> str:
    """How far a weather forecast, or other future values, went into the forecast."""
    table = bulletin.forecast
    times = table.loc[table[INFORMED], "time"] if INFORMED in table else ()
    if not len(times):
        return "without a weather forecast"
    until = f" to {_moment(max(times), bulletin)}" * (max(times) < table["time"].max())
    return f"with a weather forecast{until}"


def _staleness(bulletin: Bulletin) -> str:
    """A warning if, by the computer's clock, the readings end over a day before they should."""
    offset = bulletin.forecast.reindex(columns=[UTC_OFFSET]).max().iloc[0]
    now = pd.Timestamp.now("UTC").tz_localize(None)
    now += -_UNKNOWN_CLOCK if pd.isna(offset) else offset * HOUR
    age = now - bulletin.forecast["time"].min()
    if age <= DAY:
        return ""
    return f"The newest readings were {wording.duration(age.floor('D'))} old when this was made."


def _origin(bulletin: Bulletin) -> pd.Timestamp:
    return bulletin.forecast[ORIGIN].iloc[0]


def _moment(time: pd.Timestamp, bulletin: Bulletin) -> str:
    daily = bulletin.forecast["time"].min() - _origin(bulletin) >= DAY
    return wording.date(time) + ("" if daily else f", {time:%H:%M}")
