"""`plot`: any figure of the reports, from a table, files or a result, in one call."""

from dataclasses import replace
from typing import Any

import pandas as pd

from airmend import io
from airmend.core.errors import InputError, choose, counted, listed
from airmend.core.files import PathLike
from airmend.core.flags import FILLED, FLAG, HI, LO
from airmend.core.messages import note
from airmend.core.options import DAY, parse_names
from airmend.core.variables import KEYS, ORIGIN, is_pollutant, pollutant_of
from airmend.io.names import standard_name
from airmend.io.selection import Period
from airmend.quality import Data, Overrides, Prepared, prepare
from airmend.report import Figure, RunResult, figure
from airmend.report.catalogue import NothingToDrawError, Result, drawable
from airmend.report.run_page import contents, limits, trends
from airmend.report.saved import is_saved
from airmend.standards.limits import choose_limits
from airmend.standards.scales import load_scale, name_of
from airmend.trends import find_trends
from airmend.workflows.assessment import summarize

_KINDS = [draw.__name__ for draw in contents.FIGURES]
_OF_LIMITS, _OF_TRENDS = ([draw.__name__ for draw in each.FIGURES] for each in (limits, trends))
_PREPARING = ("step", "step_capture", "city_mean", "fetch", "location")
_OF_FORECASTS = ("forecast", "outlook")
_NEEDS = {
    **dict.fromkeys(["accuracy", "drivers", "skill"], "the folder or result of `airmend run`"),
    "forecast": "the table of `airmend forecast`",
    "outlook": "the table of `airmend forecast --by day --scale NAME`",
    **dict.fromkeys(["polar", "high_hours"], "wind direction and speed, more often than daily"),
    "rose": "wind direction",
    "station_map": "two or more stations with coordinates, such as --stations gives",
    "gaps": "a gap, and these data have none",
    "findings": "a doubtful reading, and the checks found none",
}


def plot(
    data: Data | Result,
    kind: str | None = None,
    variable: str | None = None,
    *,
    method: str | None = None,
    year: int | None = None,
    case: str | None = None,
    scale: PathLike | None = None,
    limits: PathLike | None = None,
    level: float = 90,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> Figure:
    """Draw a table, files or a result. The figure shows itself in a notebook, and has `save`.

    Readings are checked first, so that a faulty one is marked in a series and left out of a mean.

    Args:
        data: A raw, filled or forecast table, or its files; or a result, or the folder of a run or
            a comparison, as `report.figure` takes them.
        kind: The figure's name, such as "polar", "rose", "cycles" or "calendar". By default
            "series", or "forecast" for a table of forecasts, whose latest origin is drawn.
        variable: The column to draw. By default, the first pollutant.
        method: The method, in a comparison's figure that shows one at a time.
        year: Likewise, the year in "exceedances" and "annual_means".
        case: Likewise, the gap or forecast in a comparison's "case".
        scale: The index whose categories colour the figure, as for `aqi`.
        limits: The limits to draw, as for `run`.
        level: That of the table's intervals, and of any that the figure works out.
        reading: Options of `read`, such as `station`, `start` and `end`.

    >>> import airmend
    >>> plot(airmend.generate(stations=2, days=30), "daily_cycle", "no2")
    <Figure 'NO2 through the day'>
    """
    choices: dict[str, Any] = {"method": method, "year": year, "case": case}
    source: Any = data[0] if isinstance(data, list) and len(data) == 1 else data
    if isinstance(source, Result) or is_saved(source):
        given = {"scale": scale, "limits": limits, "overrides": overrides, **reading}
        return _told(figure(source, kind, variable, **choices, **_selection(given)))

    kind = kind and choose("figure", kind, _KINDS)
    preparing = {name: reading.pop(name) for name in _PREPARING if name in reading}
    if not isinstance(source, Prepared):  # Several origins can be read, but not prepared.
        reading.setdefault("any_columns", True)
        source, reading = io.read(source, **reading), {}
    if isinstance(source, pd.DataFrame) and ORIGIN in source:
        usual = "outlook" if "aqi" in source and not variable else "forecast"
        kind, result = choose("figure of a forecast", kind or usual, _OF_FORECASTS), _ahead(source)
        scale = scale or (name_of(source["scale"].iloc[0]) if "scale" in source else None)
    else:
        prepared, kind = prepare(source, check, overrides, **preparing, **reading), kind or "series"
        variable = _column(prepared, variable)
        result = _checked(prepared, variable, everything=kind == "correlations")
        if kind in _OF_LIMITS:
            index = None if scale is None else load_scale(scale)
            standard = limits or choose_limits(index, prepared.table.attrs.get("country"))
            names = [pollutant_of(variable)]
            summary = summarize(prepared, limits=standard, variables=names, level=level)
            result = replace(result, summary=summary)
        elif kind in _OF_TRENDS:
            result = replace(result, trends=find_trends(prepared, [variable], level=level))
    try:
        return _told(figure(replace(result, scale=scale, level=level), kind, variable, **choices))
    except NothingToDrawError:
        needs = _NEEDS.get(kind, "more readings, or more stations, than these data have")
        raise InputError(f"The figure {kind!r} needs {needs}.") from None


def _column(data: Prepared, variable: str | None) -> str:
    """The column that was asked for, or else the first filled one, pollutant or number."""
    table = data.table
    names = drawable(table)
    if not names:
        raise InputError("These data have no column of numbers to draw. See --column.")
    if variable is not None:
        return choose("variable", standard_name(variable, names), names)
    known = [name for name in data.variables if name in names]
    return next(iter([*(name for name in known if name + LO in table), *known, *names]))


def _checked(data: Prepared, variable: str, everything: bool) -> RunResult:
    """A table at the variable's step, and the findings. What a fill has settled stays as it is.

    Unless `everything` is to be drawn, the other pollutants keep their faulty readings.
    """
    if (step := data.step_for([variable])) > data.steps.rows.min():
        data = replace(data, step=step)
    drawn = (n for n in data.variables if everything or n == variable or not is_pollutant(n))
    unfilled = [name for name in drawn if name + LO not in data.table]
    table, findings = data.checked(unfilled).table, None
    if data.check and unfilled:
        findings = data.screening().findings
        findings = findings[findings["variable"].isin(unfilled)]
    return RunResult(table, findings)


def _ahead(table: pd.DataFrame) -> RunResult:
    """The latest forecast of a table, with no readings before it."""
    table = table[table[ORIGIN] == table[ORIGIN].max()].reset_index(drop=True)
    if "lead" not in table:  # One by day or longer.
        times = table["time"].drop_duplicates().sort_values()
        step = times.diff().min() if len(times) > 1 else DAY
        lead = table["time"].rank(method="dense").astype(int)
        table = table.assign(lead=lead, **{ORIGIN: times.iloc[0] - step})
    names = [name for name in table if {name + LO, name + HI} <= set(table)]
    values = table[[*KEYS, *names]].assign(**{name + FLAG: FILLED for name in names})
    return RunResult(values, forecast=table, outlook=table if "aqi" in table else None)


def _selection(given: dict[str, Any]) -> dict[str, Any]:
    """The reading options as `figure` takes them. A finished result heeds no others."""
    stations, start, end = (given.pop(name, None) for name in ("station", "start", "end"))
    if unheeded := [name for name, value in given.items() if value is not None]:
        flag = unheeded[0].replace("_", "-")
        raise InputError(f"--{flag} is for data, and these are finished results. Leave it out.")
    if len(stations := parse_names(stations)) > 1:
        raise InputError("A figure of finished results takes one --station.")
    period = Period.parse(start, end)
    stop = None if period.stop is None else period.stop.astype("M8[s]")
    return {"station": next(iter(stations), None), "start": period.start, "end": stop}


def _told(drawn: Figure) -> Figure:
    """Say which of its choices a figure shows, if there are others."""
    if len(drawn.choices) > 1:
        first, *others = drawn.choices
        note(
            f"Drew {first}. --{drawn.choice_of} chooses among {counted(len(others), 'other')}: "
            f"{listed(others)}."
        )
    return drawn
