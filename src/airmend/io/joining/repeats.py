"""Sorting a table, and reducing the rows that share a time and station to one."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError
from airmend.core.flags import COMPANIONS, FLAG, LIMITS, is_estimate
from airmend.core.geometry import wind_components, wind_direction
from airmend.core.validity import is_invalid
from airmend.core.variables import ORIGIN, PLACE, UTC_OFFSET
from airmend.io.threads import MANY_ROWS, in_threads

UNNAMED = "site"  # The station of a table that names none.
DESCRIPTIVE = (*PLACE, UTC_OFFSET, "station_name")  # Of the station, so never in conflict.

_RESULT_KEYS = ("variable", "rule", "draw")  # Results have a row for each of these.
_SAME = 1e-12  # The relative difference that a spreadsheet's 15 digits can make.


class ConflictError(InputError):
    """Rows of one time and station hold different values."""


def keys_of(table: pd.DataFrame) -> list[str]:
    """The columns that tell rows apart."""
    result = [name for name in _RESULT_KEYS if name in table]
    return ["station", "time", *([ORIGIN] if ORIGIN in table else []), *result]


def by_station(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Each station's value in columns of numbers that describe it, such as `lat`; NaN if none."""
    return table.reindex(columns=["station", *names]).groupby("station").first().astype(float)


def require_series(table: pd.DataFrame, what: str) -> None:
    """Refuse a table of results that has several rows for one time and station."""
    extra = keys_of(table)[2:]
    if extra and table.duplicated(["station", "time"]).any():
        raise InputError(
            f"{what} needs one row for each time and station, but the table has one for each "
            f"{extra[0]} too. Give it the measurements instead."
        )


def settle(
    table: pd.DataFrame,
    where: Callable[[int], str],
    rule: str | None = None,
    counts: Counter[str] | None = None,
) -> pd.DataFrame:
    """Sort by station and time, and merge repeated rows cell by cell.

    A value beats an empty cell, and a reading beats an estimate. Where values differ, `rule` takes
    the `first`, the `last`, their `mean`, or their mean with rain as a `total`; with no rule that
    is an error, which `where` helps to word by naming a row from its index label.
    """
    table, starts = _sorted(table)
    if not starts.all():
        counts = Counter() if counts is None else counts
        table = _Merger(table, starts, where, rule, counts).merged()
    return table.reset_index(drop=True)


def _sorted(table: pd.DataFrame) -> tuple[pd.DataFrame, Mask]:
    """The rows in the order of their keys, and where in that order a new key starts."""
    station = _sortable(table["station"])
    if (station[1:] < station[:-1]).any():  # A radix sort, enough for rows in time order.
        order = np.argsort(station.astype(np.min_scalar_type(station.max())), kind="stable")
        table, station = _taken(table, order), station[order]
    times, *others = (_sortable(table[name]) for name in keys_of(table)[1:])
    keys = [station, times, *others]
    if others or ((times[1:] < times[:-1]) & (station[1:] == station[:-1])).any():
        order = np.lexsort(keys[::-1])
        table, keys = _taken(table, order), [key[order] for key in keys]
    starts = np.ones(len(table), bool)
    starts[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return table, starts


def _taken(table: pd.DataFrame, order: Ints) -> pd.DataFrame:
    if len(table) < MANY_ROWS:
        return table.take(order)
    arrays = [table.index, *(column.array for _, column in table.items())]
    index, *columns = in_threads(lambda array: array.take(order), arrays)
    return pd.DataFrame(dict(zip(table, columns, strict=True)), index, copy=False)


def _sortable(column: pd.Series) -> Ints:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy()
    if column.dtype.kind == "M":
        return column.to_numpy().view(np.int64)
    return pd.factorize(column, sort=True)[0]


class _Merger:
    """Reduces each run of rows with one key."""

    def __init__(
        self,
        rows: pd.DataFrame,
        starts: Mask,
        where: Callable[[int], str],
        rule: str | None,
        counts: Counter[str],
    ) -> None:
        self.rows, self.where, self.rule, self.counts = rows, where, rule, counts
        self.first, self.group = np.flatnonzero(starts), starts.cumsum() - 1
        self.overlapping = np.zeros(len(self.first), bool)
        self.differing = np.zeros(len(self.first), bool)

    def merged(self) -> pd.DataFrame:
        rows, keys = self.rows, keys_of(self.rows)
        marks = (FLAG, *LIMITS.values())
        flagged = [name for name in rows if any(f"{name}{end}" in rows for end in marks)]
        leader = {name + end: name for name in flagged for end in COMPANIONS}
        picks: dict[str, Ints] = dict.fromkeys(keys, self.first)
        means = {}
        for name in rows.columns.difference([*keys, *leader], sort=False):
            present = self._candidates(name)
            picks[name] = self._pick(present)
            if name not in DESCRIPTIVE:
                means[name] = self._resolve(name, present, picks[name])
        columns = {
            name: rows[name].array.take(picks[leader.get(name, name)])
            if means.get(name) is None
            else means[name]
            for name in rows
        }
        settled = "averaged" if self.rule in ("mean", "total") else f"settled by the {self.rule}"
        self.counts[f"differing repeats {settled}"] += int(self.differing.sum())
        self.counts["identical repeats merged"] += int((self.overlapping & ~self.differing).sum())
        return pd.DataFrame(columns)

    def _count(self, rows: Mask) -> Ints:
        return np.add.reduceat(rows, self.first, dtype=np.int64)

    def _sum(self, values: Floats, present: Mask) -> Floats:
        return np.add.reduceat(np.where(present, values, 0), self.first)

    def _unless_better(self, present: Mask, poor: Mask) -> Mask:
        return present & ~(poor & (self._count(present & ~poor) > 0)[self.group])

    def _candidates(self, name: str) -> Mask:
        column = self.rows[name]
        present = self._unless_better(column.notna().to_numpy(), is_estimate(self.rows, name))
        if self.rule in ("mean", "total") and column.dtype == float:
            return self._unless_better(present, is_invalid(name, column.to_numpy()))
        return present

    def _pick(self, present: Mask) -> Ints:
        """The row that gives each group its value."""
        at = np.flatnonzero(present)
        groups = self.group[at]
        edge = np.diff(groups, append=-1) if self.rule == "last" else np.diff(groups, prepend=-1)
        picks = self.first.copy()
        picks[groups[edge != 0]] = at[edge != 0]
        return picks

    def _resolve(self, name: str, present: Mask, picks: Ints) -> Floats | None:
        """Apply the rule where values differ. Return the column if that makes new values."""
        column, count = self.rows[name], self._count(present)
        self.overlapping |= count > 1
        rivals = np.flatnonzero(present & (count > 1)[self.group])
        own, chosen = (column.array.take(at) for at in (rivals, picks[self.group[rivals]]))
        numeric = column.dtype == float
        same = np.isclose(own, chosen, _SAME, 0) if numeric else np.asarray(own == chosen, bool)
        differing = rivals[~same]
        self.differing[self.group[differing]] = True
        if len(differing) and self.rule is None:
            raise self._conflict(name, picks[self.group[differing[0]]], differing[0])
        summed = self.rule == "total" and name == "rain"
        if not numeric or self.rule not in ("mean", "total") or not (len(differing) or summed):
            return None
        values = column.to_numpy()
        if name == "wd":
            parts = wind_components(np.ones(len(values)), np.where(np.isinf(values), 0, values))
            mean = wind_direction(*(self._sum(part, present) for part in parts)).round(9) % 360
        else:
            mean = self._sum(values, present) / (1 if summed else np.maximum(count, 1))
        changed = count > 1 if summed else np.isin(np.arange(len(count)), self.group[differing])
        return np.where(changed, mean, values[picks])

    def _conflict(self, name: str, one: int, other: int) -> InputError:
        rows = self.rows
        first, second = (
            f"{rows[name].iloc[at]} in {self.where(rows.index[at])}" for at in (one, other)
        )
        unnamed = rows["station"].iloc[one] == UNNAMED
        time = rows["time"].iloc[one]
        autumn = time.weekday() == 6 and 0 < time.hour < 4 and time.month in (4, 10, 11)
        return ConflictError(
            f"Conflicting duplicate rows: {name} at {rows['station'].iloc[one]} on "
            f"{time} is {first} but {second}. "
            + ("If clocks went back then, give --timezone ZONE. " if autumn else "")
            + "Remove one, or give --prefer first or last."
            + (" If they are two stations, give --column NAME=station." if unnamed else "")
        )
