"""The steps, shared by all formats, that turn one block of a file into a standard table."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError, listed
from airmend.core.gases import GASES
from airmend.core.variables import ORIGIN, PLACE, POLLUTANTS, UTC_OFFSET
from airmend.io.formats import own
from airmend.io.formats.declaration import NO_UNITS, Format
from airmend.io.joining import clocks
from airmend.io.joining.repeats import UNNAMED, ConflictError, keys_of, settle
from airmend.io.layout.blocks import Block, Column
from airmend.io.layout.headers import IGNORE, STRUCTURE, parse_header
from airmend.io.layout.issued import origins_in, respell_forecast, with_origins_on_clock
from airmend.io.layout.missed import require_no_missed_column
from airmend.io.layout.period_ends import (
    from_ends,
    runs_to_midnight,
    starts_after_midnight,
    with_rain_moved,
)
from airmend.io.layout.reshaping import pivot, stack_stations
from airmend.io.layout.roles import assign_roles, is_own
from airmend.io.layout.times import row_times
from airmend.io.layout.values import carried, is_measured, readings
from airmend.io.options import Options
from airmend.io.selection import normalize_name
from airmend.io.text.cells import distinct, labels, mapped, text_cells, unescape_formulas
from airmend.io.text.limits import MOST_PARAMETERS, require_shape
from airmend.io.text.numbers import is_number
from airmend.io.text.stamps import Stamps

_NO_SITE = (
    "Sampling points whose names hold no site code are stations of their own, unless --stations "
    "FILE maps them to sites in the columns point and station. Such points"
)
_MAY_END = (
    "Stamps are taken to start their periods. If they end them, give --time-label end. Files that "
    "suggest so, by running from one step past midnight to a midnight"
)
PLACE_NAME = re.compile(r"-?\d[-\d.e]*,-?\d[-\d.e]*")  # That of a place which a file does not name.


@dataclass(eq=False)
class FileTable:
    """One table of one file.

    Attributes:
        named: Whether the file itself says which station it is.
        headers: Those of the file, which tell files of one kind.
        ending: Whether its stamps were found to end their periods.
    """

    table: pd.DataFrame
    format: Format
    place: str
    stem: str
    tab: str
    named: bool
    headers: tuple[str, ...] = ()
    ending: bool = False


def read_block(block: Block, format: Format, options: Options) -> Iterator[FileTable]:
    """The block as standard tables: one, unless it mixes averaging periods or has no rows."""
    if options.forecasts and is_own(format):
        respell_forecast(block)
    assign_roles(block, format, options)
    sheet = block.sheet
    for each in _by_period(block):
        each, stamps = row_times(each, format, options)
        ending = bool(len(each)) and _is_period_ending(each, stamps, format, options)
        if len(each) and len(table := _table(each, stamps, ending, format, options)):
            named = each.station or any(c.role == "station" or c.station for c in each.columns)
            named = named or bool(PLACE_NAME.fullmatch(table["station"].iloc[0]))
            headers = tuple(column.header for column in each.columns)
            yield FileTable(
                table, format, sheet.place, sheet.stem, sheet.tab, bool(named), headers, ending
            )


def _by_period(block: Block) -> list[Block]:
    column = block.find("period")
    codes, periods = distinct(column.cells) if column else (np.zeros(0), [])
    return [block.take(codes == at) for at in range(len(periods))] if len(periods) > 1 else [block]


def _table(
    block: Block, stamps: Stamps, ending: bool, format: Format, options: Options
) -> pd.DataFrame:
    stacked, rows = stack_stations(block)
    times, offsets = stamps.times, stamps.offsets
    if rows is not None:
        times, offsets = times[rows], None if offsets is None else offsets[rows]
    columns = {
        "time": times,
        "station": _sites(_stations(stacked, format), stacked, format, options),
    }
    columns |= _columns(stacked, format, options, stamps.order)
    if origins := columns.get(ORIGIN):
        columns[ORIGIN] = origins.times
    if offsets is not None:
        columns[UTC_OFFSET] = offsets
    if not (stacked.find("station") or stacked.find("value") or block.station):
        columns["station"] = _named_by_place(columns)
    table = _on_clock(pd.DataFrame(columns, copy=False), stacked, stamps, format, options)
    if origins:
        table = with_origins_on_clock(table, origins, stacked)
    if stacked.find("value"):
        table = _pivoted(table, stacked, format, options)
    rule = options.prefer or (None if is_own(format) else "mean")
    if is_own(format) and options.prefer:
        require_no_missed_column(block, stamps.times, preferring=True)
    try:
        table = settle(table, stacked.at, rule, block.notes.counts)
    except ConflictError:
        require_no_missed_column(block, stamps.times, preferring=False)
        raise
    if format.padded:
        table = _without_padding(table, block)
    if len(table) and ending:
        table = from_ends(table, block.notes, days_too=bool(options.label) or stamps.hour_24)
    if len(table) and format.rain_before and not options.label:
        table = with_rain_moved(table, block.notes)
    return _with_places(table, block).assign(station=_as_text(table["station"]))


def _without_padding(table: pd.DataFrame, block: Block) -> pd.DataFrame:
    """Leave out the rows after the last value, or a forecast would start after them."""
    held = table.drop(columns=["time", "station", UTC_OFFSET], errors="ignore").notna().any(axis=1)
    padding = table["time"] > table["time"][held].max()
    if padding.any():
        block.notes.facts.append("empty rows after the last reading left out")
    return table[~padding].reset_index(drop=True)


def _is_period_ending(block: Block, stamps: Stamps, format: Format, options: Options) -> bool:
    if options.label:
        return options.label == "end"
    if format.period_ending or not format.laid_out:
        return format.period_ending
    if stamps.hour_24 or (block.find("end") and not (block.find("time") or block.find("utc"))):
        return True
    if not is_own(format):
        return starts_after_midnight(stamps.times)
    # Whole days of ends run so, but so do those of starts that were moved from UTC by an hour.
    zoned = stamps.offsets is not None and stamps.offsets.any()
    starting = any(parse_header(column.header).role == "end" for column in block.columns)
    air = any(column.role in (*POLLUTANTS, "value") for column in block.columns)
    doubtful = block.sheet.stem and format is own.PLAIN and air and not (zoned or starting)
    if doubtful and runs_to_midnight(stamps.times):
        block.notes.doubt(_MAY_END, 1, block.sheet.place)
    return False


def _sites(
    points: pd.Categorical, block: Block, format: Format, options: Options
) -> pd.Categorical:
    """The site of each sampling point: that in the user's list, or else in the point's name."""
    if not format.site_of:
        return points
    sites = {}
    for point in points.categories:
        listed_as = options.sites.get(point) or options.sites.get(point.partition("/")[2])
        sites[point] = listed_as or format.site_of(point)
    if lone := [point for point, site in sites.items() if not site]:
        block.notes.doubt(_NO_SITE, len(lone), lone[0])
    return labels(text_cells([site or point for point, site in sites.items()]).take(points.codes))


def _stations(block: Block, format: Format) -> pd.Categorical:
    column = block.find("station")
    if column is None:
        return pd.Categorical.from_codes(np.zeros(len(block), np.int8), [block.station or UNNAMED])
    if is_own(format):
        stations = labels(column.cells, _tidy if column.original is None else str)
    else:  # A code may have been saved as a number.
        stations = labels(column.cells, lambda name: _tidy(name).removesuffix(".0"))
    if (
        is_own(format)
        and block.sheet.separator
        and any(name.startswith("'") for name in stations.categories)
    ):
        stations = labels(
            unescape_formulas(text_cells(list(stations.categories))).take(stations.codes)
        )
    if stations.categories[0] == "":
        if len(stations.categories) == 1:
            return stations.rename_categories([UNNAMED])
        at = int(np.argmax(stations.codes == 0))
        raise InputError(f"{block.at(at)}: {column.header!r} is empty. Name the row's station.")
    return stations


def _named_by_place(columns: dict) -> pd.Categorical:
    """Name the rows after their coordinates, if several places share a time, as in a grid."""
    if not set(PLACE) <= set(columns):
        return columns["station"]
    rows = pd.DataFrame({name: columns[name] for name in ["time", *PLACE]})
    if rows.isna().any(axis=None) or not rows.drop_duplicates()["time"].duplicated().any():
        return columns["station"]
    codes, places = pd.MultiIndex.from_frame(rows[PLACE]).factorize()
    names = pd.Categorical([f"{lat:.7g},{lon:.7g}" for lat, lon in places])
    return names.take(codes)


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ").strip()


def _as_text(stations: pd.Series) -> pd.Series:
    names = pd.Series(stations.cat.categories, dtype=str).array
    return pd.Series(names.take(stations.cat.codes.to_numpy()), copy=False)


def _columns(block: Block, format: Format, options: Options, order: str | None) -> dict:
    """Every column but the keys and a long table's values, under a name of its own.

    That of the origins is `Stamps`.
    """
    taken = {"time", "station"} | {column.role for column in block.columns} - STRUCTURE
    columns: dict = {}
    for column in block.columns:
        if column.role in STRUCTURE or (column.role is None and not format.carries):
            continue
        name = column.role or column.header
        while name in columns or (column.role is None and name in taken):
            name += "_"
        if column.role and is_measured(name):
            columns |= _reading(block, column, name, format, options)
        elif name == ORIGIN and (issued := origins_in(block, column, order or options.date_order)):
            columns[name] = issued
        else:
            columns[name if name != ORIGIN else "origin_"] = carried(
                block, column, name, format, options
            )
    return columns


def _reading(
    block: Block, column: Column, name: str, format: Format, options: Options
) -> dict[str, np.ndarray]:
    unitless = not (column.unit or column.units is not None or options.unit_of(name))
    unitless = unitless and name not in block.units and name not in format.units
    if format.laid_out and format is not own.STANDARD and name in GASES and unitless:
        block.notes.facts.append(NO_UNITS)
    return readings(block, column, name, format, options)


def _on_clock(
    table: pd.DataFrame, block: Block, stamps: Stamps, format: Format, options: Options
) -> pd.DataFrame:
    """Put the rows on the standard time of the user's zone, or else of those that they name."""
    zone, named = options.zone or (format.civil_zone and ZoneInfo(format.civil_zone)), None
    if zone:
        standard = clocks.standard_offset(zone, table["time"].max())
        if (format is own.PLAIN or format.civil_zone) and not clocks.offsets_of(table):
            long = block.find("parameter")
            civil = clocks.civil_offsets(table, zone, distinct(long.cells)[0] if long else 0)
            if civil is not None and (civil != standard).any():
                table[UTC_OFFSET] = civil
                block.notes.facts.append(f"stamps taken to follow daylight saving in {zone}")
        table = clocks.moved(table, standard)
    else:
        if (named := _standard_offsets(table, block, stamps)) is not None:
            table = clocks.moved(table, np.where(np.isnan(named), table[UTC_OFFSET], named))
        table = clocks.on_standard_time(table)
    if (format is not own.STANDARD or zone or named is not None) and (
        known := sorted(clocks.offsets_of(table))
    ):
        block.notes.facts.append(f"times on {listed(map(clocks.format_offset, known))}")
    return table


def _standard_offsets(table: pd.DataFrame, block: Block, stamps: Stamps) -> Floats | None:
    """That of the zone which each row names, or which the stamps are stored with."""
    column = block.find("zone")
    if not (column or stamps.zone) or not clocks.offsets_of(table):
        return None
    last = table["time"].max()

    def offset(text: str) -> float:
        zone = clocks.zone_in(text)
        return np.nan if zone is None else clocks.standard_offset(zone, last)

    offsets = mapped(column.cells, offset, float) if column else np.array(offset(stamps.zone or ""))
    return None if np.isnan(offsets).all() else offsets


def _pivoted(table: pd.DataFrame, block: Block, format: Format, options: Options) -> pd.DataFrame:
    parameter, value = block.find("parameter"), block.find("value")
    assert parameter and value  # noqa: PT018
    codes, texts = distinct(parameter.cells)
    if len(texts) > MOST_PARAMETERS:
        raise InputError(
            f"{block.sheet.place}: {parameter.header!r} names {len(texts):,} variables, and the "
            f"limit is {MOST_PARAMETERS}. Choose the right column with --column NAME=parameter."
        )
    require_shape(block.sheet.place, len(block) // len(texts), len(texts))
    variables, skipped = [], []
    for at, text in enumerate(map(str.strip, texts)):
        header = parse_header(text)
        known = header.role if header.role and is_measured(header.role) else None
        key = normalize_name(text) if is_number(text) else header.key  # A code, as 08 or 8.0
        name = options.role_of(text) or format.columns.get(key) or known or text
        if name == IGNORE:
            skipped.append(text)
            continue
        rows = np.flatnonzero(codes == at)
        some = replace(block, columns=[replace(value, unit=header.unit or value.unit)]).take(rows)
        name = name if name and name not in ("time", "station") else "value"
        read = _reading(some, some.columns[0], name, format, options)
        variables += [(each, rows, values) for each, values in read.items()]
    if skipped:
        block.notes.facts.append(f"{listed(sorted(skipped), 4)} left out")
    if not variables:
        return table.iloc[:0]
    table, varying = pivot(table, keys_of(table), variables)
    if varying:
        block.notes.facts.append(f"{listed(varying)} left out, as they differ between variables")
    return table


def _with_places(table: pd.DataFrame, block: Block) -> pd.DataFrame:
    if np.isnan(list(block.places.values())).all():
        return table
    stations = table["station"].cat
    unknown = block.places.get("", (np.nan, np.nan))
    places = np.array([block.places.get(name, unknown) for name in stations.categories])
    return table.assign(**dict(zip(PLACE, places[stations.codes].T, strict=True)))
