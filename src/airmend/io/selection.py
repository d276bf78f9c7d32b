"""Choosing a period and stations, and matching station names however they are spelt."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from airmend.core.arrays import Mask
from airmend.core.errors import InputError, choose
from airmend.core.options import Names, parse_names

Moment = str | date | np.datetime64

_ISO = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d(:\d\d){0,2})?)?)?")
_NUMBER = re.compile(r"0*(\d+)(?:\.0)?")
_PUNCTUATION = re.compile(r"[\s_\-\N{EN DASH}.,:;/()'’·]+")


@dataclass(frozen=True)
class Period:
    """From `start` up to, but not including, `stop`. Either may be open."""

    start: np.datetime64 | None = None
    stop: np.datetime64 | None = None

    @classmethod
    def parse(
        cls, start: Moment | None, end: Moment | None, names: tuple[str, str] = ("start", "end")
    ) -> Period:
        """Read `--start` and `--end`. An end such as 2024 or 2024-03-31 includes all of it.

        >>> str(Period.parse(None, "2024-02").stop)
        '2024-03-01T00:00:00.000000'
        """
        first = None if start is None else _moment(names[0], start).astype("M8[us]")
        stop = None if end is None else _after(_moment(names[1], end))
        if first is not None and stop is not None and first >= stop:
            raise InputError(f"The start, {start}, is after the end, {end}. Swap them.")
        return cls(first, stop)

    def holds(self, times: np.ndarray) -> Mask:
        """True for the times in the period."""
        inside = np.ones(len(times), bool) if self.start is None else times >= self.start
        return inside if self.stop is None else inside & (times < self.stop)


def _moment(what: str, value: Moment) -> np.datetime64:
    if isinstance(value, datetime):
        return np.datetime64(value.replace(tzinfo=None), "us")
    text = re.sub(r"[-/](\d)(?!\d)", r"-0\1", str(value).strip()).replace("/", "-")
    try:
        if isinstance(value, np.datetime64) or _ISO.fullmatch(text):
            return np.datetime64(text)
    except ValueError:
        pass
    raise InputError(
        f"{what} must be a date such as 2024-03-31 or 2024-03-31T18:00, not {value!r}."
    )


def _after(end: np.datetime64) -> np.datetime64:
    whole = np.datetime_data(end.dtype)[0] in "YMD"
    return (end + 1).astype("M8[us]") if whole else end.astype("M8[us]") + 1


def in_period(table: pd.DataFrame, period: Period) -> pd.DataFrame:
    """The rows of a period, of which there must be some."""
    if period == Period():
        return table
    inside = period.holds(table["time"].to_numpy())
    if not inside.any():
        raise InputError(
            f"No rows lie between --start and --end. The data run from {table['time'].min()} "
            f"to {table['time'].max()}."
        )
    return table[inside].reset_index(drop=True)


def at_stations(table: pd.DataFrame, wanted: Names | None, partial: bool = False) -> pd.DataFrame:
    """The rows of these stations, each given by its code, its name, or that up to a comma.

    With `partial`, the table is a piece of the data, and may lack any of them.
    """
    if wanted is None:
        return table
    named = table.drop_duplicates("station")
    stations = named["station"].tolist()
    known = [*stations, *map(str, named.get("station_name", ()))]
    texts = list(map(str, [wanted] if np.isscalar(wanted) else wanted))
    names = []
    for text, matches in zip(texts, match_names(texts, known), strict=True):
        names += [text] if matches else parse_names(text)  # A name may itself have commas in it.
    chosen = []
    in_full = match_names(names, known)
    in_short = match_names(names, (each.partition(",")[0] for each in known))
    for name, full, short in zip(names, in_full, in_short, strict=True):
        if not (full or short or partial):
            choose("station", name, stations)
        chosen += [stations[at % len(stations)] for at in full or short]
    return table[table["station"].isin(chosen)].reset_index(drop=True) if names else table


def normalize_name(name: str) -> str:
    """A name without its letter case and punctuation, or a code without its leading zeros.

    >>> tuple(map(normalize_name, ["007", "7.0", "Park, Pune - MPCB", "A 1-12"]))
    ('7', '7', 'parkpunempcb', 'a1 12')
    """
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    if number := _NUMBER.fullmatch(name):
        return number[1]
    return re.sub(r"(?<!\d) | (?!\d)", "", _PUNCTUATION.sub(" ", name))  # 1-12 is not 11-2.


def match_names(names: Iterable[str], known: Iterable[str]) -> list[list[int]]:
    """For each name, the positions of the known ones that equal it, or else that loosely do.

    >>> match_names(["01", "1", "east", "West"], ["01", "001", "East"])
    [[0], [0, 1], [2], []]
    """
    exact, loose = defaultdict(list), defaultdict(list)
    for position, name in enumerate(known):
        exact[name].append(position)
        loose[normalize_name(name)].append(position)
    return [exact.get(name) or loose.get(normalize_name(name), []) for name in names]
