"""Reading files and frames into the standard table."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from airmend.core.errors import InputError, choose
from airmend.core.files import PathLike
from airmend.core.options import Duration, Names, parse_duration
from airmend.core.steps import Steps
from airmend.core.variables import INDEX_PREFIX, PLACE, is_pollutant
from airmend.io.censoring import with_expected_values
from airmend.io.coordinates import (
    places_of,
    read_places,
    read_sites,
    warn_of_doubtful,
    warn_of_unplaced,
    warn_of_unused,
    with_places,
)
from airmend.io.files import read_files
from airmend.io.formats.purpleair import PURPLEAIR, epa_corrected
from airmend.io.grids import split_grids
from airmend.io.grids.stations import places_in, with_grids
from airmend.io.joining.joins import combine
from airmend.io.joining.repeats import require_series
from airmend.io.layout.pipeline import FileTable
from airmend.io.options import Options, read_as_one
from airmend.io.selection import Moment, Period, at_stations, in_period
from airmend.io.text.sources import Item, Source, expand, identity, unpack
from airmend.standards import averaging


def read(
    source: Source,
    *,
    column: Mapping[str, str] | None = None,
    unit: Mapping[str, str] | None = None,
    timezone: str | float | None = None,
    time_label: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    prefer: str | None = None,
    stations: PathLike | pd.DataFrame | None = None,
    modelled: Source | None = None,
    correct: str | None = None,
    from_aqi: str | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    station: Names | None = None,
    step: Duration | None = None,
    step_capture: float = averaging.CAPTURE,
    city_mean: bool = False,
    any_columns: bool = False,
) -> pd.DataFrame:
    """Read agencies' downloads or your own tables, in any mix, into the standard table.

    The table has a row for each `time` (the start of a period, without daylight saving) and
    `station`, sorted by station. Pollutants are in µg/m³, and CO in mg/m³. Readings that the
    publisher flags as invalid are empty, and one such as <2.5 has its limit in `pm25_below`. Each
    series keeps its own step. What was recognised and assumed is logged at INFO.

    Args:
        source: Paths, globs, folders, or tables of pandas, polars, Arrow or xarray, which are
            never changed. A model's grid (netCDF, GRIB, a Dataset or a table of cells) is sampled
            at the stations of the other files, or else at `stations`.
        column: What columns hold, such as `{"Feinstaub": "pm25", "Datum": "time"}`.
        unit: The units of variables, such as `{"no2": "ppb"}`.
        timezone: The stations' zone or offset. Stamps in UTC are moved to its standard time.
        time_label: `"end"` if stamps mark the end of their period, or `"start"`.
        date_order: `"dmy"`, `"mdy"` or `"ymd"`.
        encoding: That of text files, such as `"big5"`, if detection gets it wrong.
        prefer: `"first"` or `"last"`, to settle rows that conflict.
        stations: A list of stations with their `lat` and `lon`, or their sampling `point`s.
        modelled: Further sources, which hold a model's output and not measurements.
        correct: `"epa"` applies the US EPA's correction to PurpleAir files.
        from_aqi: The scale by which to turn index values into approximate concentrations.
        start: The first date or time to keep.
        end: The last to keep; a bare date includes its day.
        station: The stations to keep.
        step: Average to this step, such as `"1D"`.
        step_capture: The share of a period that an average needs.
        city_mean: Average the stations into one series.
        any_columns: Accept a file in which no variable is known, such as one of traffic counts.

    >>> table = pd.DataFrame({"Date": ["31/01/2024"], "Hour": [24], "NO2 (ppb)": [10]})
    >>> read(table).round({"no2": 1}).to_dict("records")
    [{'time': Timestamp('2024-01-31 23:00:00'), 'station': 'site', 'no2': 19.1}]
    """
    period = Period.parse(start, end)
    options = Options.parse(
        column, unit, timezone, time_label, date_order, prefer, period, encoding
    )
    length = None if step is None else parse_duration("step", step)
    capture = averaging.parse_capture(step_capture)
    if correct is not None:
        choose("correction", correct, ["epa"])
    sites, placed = ({}, False) if stations is None else read_sites(stations)
    listing = None if stations is None or (sites and not placed) else read_places(stations)
    options = replace(options, sites=sites, any_columns=any_columns)
    models = [] if modelled is None else unpack(modelled)

    tables, grids = split_grids(_each_once([*unpack(source), *models], stations))
    with read_as_one() if grids else nullcontext():  # A name in `column` may be that of a field.
        parts = read_files(tables, options, set(map(identity, models)))
        if correct:
            _correct(parts)
        if from_aqi is not None:
            _invert(parts, from_aqi)
        places = None
        if stations is not None and listing is not None:
            _place(parts, listing)
            places = read_places(stations, aliases=False)[PLACE]
        parts = with_grids(parts, grids, options, places)
        options.require_used()
    if listing is not None:
        matched = places_of(_stations_in(parts), listing)
        warn_of_doubtful(matched)
        warn_of_unused(listing, matched)
    table = at_stations(in_period(combine(parts, prefer, capture), period), station)
    if listing is not None:
        warn_of_unplaced(table)
    table = with_expected_values(table)
    if length is not None or city_mean:
        require_series(table, "--city-mean" if city_mean else "--step")
    if city_mean and length is None:  # Stations can be averaged only at one step.
        steps = Steps(table)
        longest = steps.longest(filter(is_pollutant, table))
        length = longest if longest > steps.rows.min() else None
    if length is not None:
        table = averaging.resample(table, length, capture)
    if city_mean:
        table = averaging.city_mean(table, averaged=length is not None)
    table.attrs = _attributes(parts, source)
    if isinstance(options.zone, ZoneInfo) or isinstance(timezone, str | float | int):
        table.attrs["timezone"] = str(options.zone)
    return table


def read_future(
    source: Source | None, reading: Mapping[str, Any], history: pd.DataFrame
) -> pd.DataFrame | None:
    """Read future values, with those of `read`'s options that do not describe the history alone.

    Grids are sampled at the stations of the table `history`.
    """
    if source is None:
        return None
    parts = read_each(source, reading, history)
    return with_expected_values(combine(parts, None, averaging.CAPTURE))


def read_each(source: Source, reading: Mapping[str, Any], history: pd.DataFrame) -> list[FileTable]:
    """As `read_future`, but each file's table by itself, for forecasts that must not be joined."""
    options = Options.parse(timezone=reading.get("timezone"), date_order=reading.get("date_order"))
    options = replace(options, any_columns=True, forecasts=True)
    tables, grids = split_grids(_each_once(unpack(source), None))
    parts = read_files(tables, options)
    return with_grids(parts, grids, options, places_in(history), all_modelled=True)


def _each_once(items: list[Item], stations: PathLike | pd.DataFrame | None) -> list[Item]:
    """Each file once. The list of stations may lie in a folder of data without being data."""
    skipped = set() if stations is None else set(map(Path.resolve, expand(stations)))
    once = {identity(each): each for each in items[::-1]}
    return [each for key, each in reversed(once.items()) if key not in skipped] or items


def _correct(parts: list[FileTable]) -> None:
    sensors = [part for part in parts if part.format is PURPLEAIR]
    if not sensors:
        raise InputError("--correct epa is for PurpleAir downloads, and none was given. Drop it.")
    for part in sensors:
        part.table = epa_corrected(part.table, part.place)


def _stations_in(parts: list[FileTable]) -> set[str]:
    return {name for part in parts for name in part.table["station"].unique()}


def _place(parts: list[FileTable], listing: pd.DataFrame) -> None:
    places = places_of(_stations_in(parts), listing)
    for part in parts:
        part.table = with_places(part.table, places)


def _invert(parts: list[FileTable], scale: str) -> None:
    from airmend.standards.inversion import from_aqi

    indexed = [part for part in parts if part.table.columns.str.startswith(INDEX_PREFIX).any()]
    for part in indexed or parts:
        part.table = from_aqi(part.table, scale)


def _attributes(parts: list[FileTable], source: Source) -> dict:
    attributes = dict(source.attrs) if isinstance(source, pd.DataFrame) else {}
    countries = {part.format.country for part in parts} - {None}
    return attributes | ({"country": countries.pop()} if len(countries) == 1 else {})
