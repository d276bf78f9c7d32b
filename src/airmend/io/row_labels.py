"""Giving a result the index of the frame that it came from, so that columns can be assigned back.

pandas aligns by label. Under a fresh index, `frame["whole"] = filled["pm25"]` would be all NaN, or
hold other rows' values.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.core.errors import InputError
from airmend.core.flags import FLAG
from airmend.core.messages import collected_notes
from airmend.core.steps import station_steps
from airmend.core.variables import KEYS, POLLUTANTS, UTC_OFFSET, VARIABLES
from airmend.io.joining.clocks import is_daily, moved
from airmend.io.joining.regular import grid_phase, period_starts
from airmend.io.layout.headers import fold, parse_header
from airmend.io.options import FETCHING
from airmend.io.reader import read
from airmend.io.text.frames import as_frame, is_frame
from airmend.io.text.limits import MOST_PARAMETERS

_ROW = "airmend_row"
_AVERAGING = ("step", "city_mean")


def labelled_like(
    table: pd.DataFrame, data: object, reading: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """A result by time and station, each row under the label that it has in `data`.

    A row that `data` lack gets the label that their index skips there, which may be its time, and
    otherwise a negative number. Labels that repeat align only as a whole, so the rows then take the
    order of `data`, if they are the same rows. The index has no name, which would clash with a
    column's. Of `data` with rows for several variables, those of the one that was estimated count.
    Results of files, and averages, are returned as they are.

    >>> frame = pd.DataFrame({"time": ["2024-01-03", "2024-01-01"], "pm25": 9.0}, index=[7, 8])
    >>> days = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=3), "station": "site"})
    >>> labelled_like(days, frame).index.tolist()
    [8, -1, 7]
    """
    reading = {key: each for key, each in (reading or {}).items() if key not in FETCHING}
    indexed = isinstance(data, pd.DataFrame | pd.Series) and is_frame(data)
    if not indexed or any(map(reading.get, _AVERAGING)):
        return table
    frame = as_frame(data)
    if _has_same_keys(frame, table):
        rows: Ints = np.arange(len(table))
    elif (variables := _variable_of_rows(frame, reading)) is None:
        rows = _source_rows(table, frame, reading)
    else:
        estimated = {name for name in set(variables) if name + FLAG in table}
        if len(estimated) != 1:  # No label is right, and pandas refuses to align on repeated ones.
            return table.set_axis(table["station"].to_numpy())
        own = np.flatnonzero(variables == estimated.pop())
        rows = _source_rows(table, frame.take(own), reading)
        rows = np.where(rows < 0, -1, own[rows])
    if (rows < 0).all():
        return table
    index = frame.index.set_names([None] * frame.index.nlevels)
    if not index.is_unique and np.array_equal(np.sort(rows), np.arange(len(frame))):
        return table.take(np.argsort(rows)).set_axis(index)
    if np.array_equal(rows, np.arange(len(frame))):
        return table.set_axis(index)
    return table.set_axis(_labels(index, rows, table))


def _has_same_keys(frame: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether a frame has the table's times and stations, in its order."""
    if len(frame) != len(table) or frame.columns.nlevels > 1 or not frame.columns.is_unique:
        return False
    return all(key in frame and frame[key].array.equals(table[key].array) for key in KEYS)


def _variable_of_rows(frame: pd.DataFrame, reading: dict[str, Any]) -> np.ndarray | None:
    """The variable of each row, if the frame has rows for several."""
    if any(parse_header(str(header)).role in POLLUTANTS for header in frame.columns):
        return None  # A column that names pollutants then says which of them sets an index.
    renamed = {fold(str(name)): role for name, role in (reading.get("column") or {}).items()}
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    for cells in (*(column for _, column in frame.items()), *levels):
        if cells.dtype.kind not in "OU" or not all(
            isinstance(each, str) for each in cells.dropna().array[:9]
        ):
            continue
        codes, texts = pd.factorize(cells)
        if 1 < len(texts) <= MOST_PARAMETERS:
            names = [renamed.get(fold(each)) or parse_header(each).role for each in map(str, texts)]
            if any(name in VARIABLES for name in names):
                own = [
                    name if name in VARIABLES else each
                    for name, each in zip(names, texts, strict=True)
                ]
                return np.array([*own, ""], str)[codes]
    return None


def _source_rows(table: pd.DataFrame, frame: pd.DataFrame, reading: dict[str, Any]) -> Ints:
    """For each row of a result, the position of the frame's row that it comes from, or -1."""
    keys = _numbered(frame, reading)
    if keys is None:
        return np.full(len(table), -1)
    if UTC_OFFSET in keys and UTC_OFFSET in table and not is_daily(table):
        clocks = table.groupby("station", observed=True)[UTC_OFFSET].first()
        keys = moved(keys, keys["station"].map(clocks).to_numpy(float))
    wanted = pd.MultiIndex.from_frame(table[KEYS])
    found = wanted.get_indexer(pd.MultiIndex.from_frame(keys[KEYS]))
    if (found < 0).any():  # Stamps that lay off their station's step have been moved onto it.
        steps, times = station_steps(keys), keys["time"].to_numpy().copy()
        for step in map(pd.Timedelta, pd.unique(steps)):
            part = keys[steps == step]
            times[steps == step] = period_starts(part, step, grid_phase(part, step))
        found = wanted.get_indexer(pd.MultiIndex.from_arrays([times, keys["station"]]))
    rows = np.full(len(table), -1)
    rows[found[found >= 0]] = keys[_ROW].to_numpy(int)[found >= 0]
    return rows


def _numbered(frame: pd.DataFrame, reading: dict[str, Any]) -> pd.DataFrame | None:
    """The frame as it is read, with each row's position in `_ROW`; None if rows are not kept."""
    numbered, levels = frame.copy(deep=False), frame.columns.nlevels
    numbered[_ROW if levels == 1 else (_ROW,) * levels] = np.arange(len(frame))
    column = {**(reading.get("column") or {}), _ROW: _ROW}
    options: dict[str, Any] = {"column": column, "prefer": reading.get("prefer") or "first"}
    try:
        with collected_notes():
            keys = read(numbered, **reading | options)
    except InputError:
        return None
    return keys.dropna(subset=_ROW) if _ROW in keys else None


def _labels(index: pd.Index, rows: Ints, table: pd.DataFrame) -> pd.Index:
    """The labels at `rows`, and new ones where that is -1."""
    added = rows < 0
    known = pd.Series(np.where(added, np.nan, np.arange(len(rows))))
    by_station = known.groupby(table["station"].to_numpy())
    near = by_station.ffill().fillna(by_station.bfill()).fillna(known.max()).to_numpy(int)
    times = table["time"].to_numpy()
    levels = [index.get_level_values(level)[rows[near]] for level in range(index.nlevels)]
    dated = [isinstance(level, pd.DatetimeIndex | pd.PeriodIndex) for level in levels]
    if any(dated):
        at = dated.index(True)
        levels[at] = _later(levels[at], times - times[near])
    elif index.nlevels == 1 and index.dtype.kind in "iu":
        return pd.Index(_numbers(index, np.where(added, np.nan, levels[0]), table["station"]))
    elif added.any():
        levels[-1] = pd.Index(
            np.where(added, -np.cumsum(added, dtype=int), levels[-1].astype(object))
        )
    return levels[0] if index.nlevels == 1 else pd.MultiIndex.from_arrays(levels)


def _numbers(index: pd.Index, labels: Floats, stations: pd.Series) -> Ints:
    """Whole-number labels for the NaN: those that were dropped there, or else negative ones."""
    position = pd.Series(np.arange(len(labels)))
    strides = pd.Series(labels).diff().mode()
    stride = strides[0] if len(strides) else 1
    starts = (labels - stride * position).groupby(stations.to_numpy())
    dropped = (starts.ffill() + stride * position).where(starts.ffill() == starts.bfill())
    labels = np.where(np.isnan(labels), dropped.mask(dropped.isin(index)), labels)
    new = np.isnan(labels) | pd.Index(labels).duplicated()
    return np.where(new, min(int(index.min()), 0) - np.cumsum(new), labels).astype(np.int64)


def _later(labels: pd.Index, by: np.ndarray) -> pd.Index:
    if isinstance(labels, pd.PeriodIndex):
        return (labels.to_timestamp() + by).to_period(labels.freq)
    return labels + by
