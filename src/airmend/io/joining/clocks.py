"""Putting stamps on a clock without daylight saving, and moving tables between clocks."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.core.errors import InputError
from airmend.core.options import HOUR
from airmend.core.variables import ORIGIN, UTC_OFFSET
from airmend.io.text.stamps import as_duration

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+]?)(\d\d?(?:\.\d+)?)(?::?([0-5]\d))?")


def parse_zone(value: str | float | tzinfo) -> tzinfo:
    """Read a zone's name, or an offset such as +05:30 or -8."""
    if isinstance(value, tzinfo):
        return value
    text = str(value).strip().lower()
    if match := _OFFSET.fullmatch(text):
        hours = float(match[2]) + int(match[3] or 0) / 60
        if hours <= 14:
            return timezone(timedelta(hours=-hours if match[1] == "-" else hours))
    names = _zone_names()
    if text in names:
        return ZoneInfo(names[text])
    near = [name for name in names if name.endswith(f"/{text}")] or get_close_matches(text, names)
    hint = f" Did you mean {names[near[0]]!r}?" if near else ""
    raise InputError(
        f"Unknown time zone {value!r}.{hint} Give a name such as Asia/Kolkata, or an offset "
        "such as +05:30."
    )


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone_in(text: str) -> tzinfo | None:
    """The zone of a place that a text names; an abbreviation such as GMT or CET names none.

    >>> str(zone_in("Europe/Zurich UTC+02:00")), zone_in("GMT")
    ('Europe/Zurich', None)
    """
    names = (_zone_names().get(word) for word in text.lower().split() if "/" in word)
    return next((ZoneInfo(name) for name in names if name), None)


def standard_offset(zone: tzinfo, moment: pd.Timestamp) -> float:
    """A zone's hours ahead of UTC without daylight saving, in the year up to a moment."""
    year = min(max(moment.year, 1902), 9000)
    end = datetime(year, moment.month, min(moment.day, 28), tzinfo=UTC)
    moments = (end - timedelta(days=30 * months) for months in range(12))
    return min((each.astimezone(zone).utcoffset() or timedelta()) / HOUR for each in moments)


def format_offset(hours: float) -> str:
    """Spell an offset in hours as the name of a clock.

    >>> format_offset(5.5), format_offset(0)
    ('UTC+5.5', 'UTC')
    """
    return f"UTC{hours:+g}" if hours else "UTC"


def is_daily(table: pd.DataFrame) -> bool:
    """Whether the stamps are days, which belong to no clock and are never moved."""
    times = table["time"].to_numpy()
    return all((part == part.astype("M8[D]")).all() for part in (times[:50], times))


def civil_offsets(table: pd.DataFrame, zone: tzinfo, variables: Ints | int = 0) -> Floats | None:
    """The offset of each stamp if they follow the zone's daylight saving; None if they cannot.

    A stamp in the hour that the spring change skips proves a clock that does not change. Of the
    hour that autumn repeats, the earlier of two rows is summer time, and a lone row is not.
    `variables` tells apart the rows of a long table.
    """
    times = pd.DatetimeIndex(table["time"])
    rows = table[["station", "time"]].assign(variable=variables)
    moves = np.diff(times.asi8)
    newest_first = (moves < 0).sum() > (moves > 0).sum()
    summer = rows.duplicated(keep="first" if newest_first else "last").to_numpy()
    zoned = times.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    return None if zoned.hasnans else ((times - zoned.tz_convert(None)) / HOUR).to_numpy()


def moved(table: pd.DataFrame, utc_offset: float | Floats) -> pd.DataFrame:
    """The table on another clock. Rows whose clock is unknown are taken to be on that one."""
    hours = np.nan_to_num(utc_offset - table[UTC_OFFSET].to_numpy()) if UTC_OFFSET in table else 0
    changed = {UTC_OFFSET: utc_offset * np.ones(len(table))}
    if np.any(hours) and not is_daily(table):
        stamped = [name for name in ("time", ORIGIN) if name in table]
        changed |= {name: table[name].to_numpy() + as_duration(3600 * hours) for name in stamped}
    return table.assign(**changed)


def on_standard_time(table: pd.DataFrame) -> pd.DataFrame:
    """Put each station on the least of its offsets, which is that without daylight saving."""
    if UTC_OFFSET not in table:
        return table
    offsets = table[UTC_OFFSET].to_numpy()
    if (offsets == offsets[0]).all():
        return table
    least = table.groupby("station", observed=True)[UTC_OFFSET].transform("min")
    return moved(table, least.to_numpy())


def offsets_of(table: pd.DataFrame) -> set[float]:
    """The distinct UTC offsets that a table states."""
    offsets = table[UTC_OFFSET].unique() if UTC_OFFSET in table else ()
    return {each for each in offsets if pd.notna(each)}


def unknown_clock(utc: str, other: str) -> InputError:
    """The error for UTC that meets a clock of unknown offset."""
    return InputError(
        f"{utc} is in UTC, and the clock of {other} is not known. Give the local zone with "
        "--timezone, such as Asia/Kolkata or +05:30."
    )


def align_clock(table: pd.DataFrame, utc_offset: float | None) -> pd.DataFrame:
    """Move a standard table to the clock `utc_offset` hours ahead of UTC (None: unknown).

    Two clocks of which one is unknown are taken to be the same, unless the other is UTC.
    """
    own = offsets_of(table)
    if own and utc_offset is not None and not np.isnan(utc_offset):
        return moved(table, utc_offset)
    if own == {0} and not is_daily(table):
        raise unknown_clock("One source", "the history")
    if not own and utc_offset == 0 and not is_daily(table):
        raise unknown_clock("The history", "the other source")
    return table
