"""The time steps of a table: of the whole, of each station's rows, and of each series."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airmend.core.options import DAY, HOUR
from airmend.core.runs import find_runs

Lengths = NDArray[np.timedelta64]

_CUSTOMARY = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440], "m8[m]")
_SHORTEST_SPARSE = np.timedelta64(10, "m")
_ON_STEP_SHARE = 0.9
_ROWS_FOR_OWN_STEP = 12
# The intervals in a row that show a longer step, and not chance gaps: in a whole series, and in a
# part of one. Daily values at midnight need fewer, since few gaps end exactly then.
_WHOLE, PART = 6, 24
_WHOLE_DAILY, PART_DAILY = 2, 7
_RAREST_SAMPLING = 7  # Days from one sample to the next.


def infer_step(table: pd.DataFrame) -> pd.Timedelta:
    """The step of a table that is sorted by station and time; at most one day.

    It is the longest customary step that divides nine in ten of the intervals between rows, so
    absent rows and a few stray stamps do not change it, and sampling every third day is daily.
    Irregular stamps get the customary step nearest to their median interval.
    """
    times = table["time"].to_numpy()
    stations = pd.factorize(table["station"])[0]
    intervals = np.diff(times)[np.diff(stations) == 0]
    if not len(intervals):
        return DAY if (times == times.astype("M8[D]")).all() else HOUR
    lengths, counts = np.unique(intervals, return_counts=True)
    divides = lengths % _CUSTOMARY[:, None] == np.timedelta64(0)
    fitting = _CUSTOMARY[divides @ counts >= _ON_STEP_SHARE * len(intervals)]
    median = lengths[np.searchsorted(counts.cumsum(), len(intervals) / 2)]
    if len(fitting) and fitting[-1] >= min(_SHORTEST_SPARSE, median):
        return pd.Timedelta(fitting[-1])
    return pd.Timedelta(_CUSTOMARY[np.abs(np.log(_CUSTOMARY / median)).argmin()])


def station_steps(table: pd.DataFrame) -> Lengths:
    """For each row of a sorted table, the step of its station's rows.

    A station with few rows, or with sparse ones that are sometimes adjacent, takes the table's.
    """
    station = pd.factorize(table["station"])[0]
    times = pd.DataFrame({"time": table["time"].to_numpy(), "station": station})
    common = infer_step(times)
    rows = np.bincount(station)
    adjacent = (times["time"].diff() == common).to_numpy() & (np.diff(station, prepend=-1) == 0)
    on_common, ends = np.bincount(station, adjacent), rows.cumsum()
    steps = np.full(len(rows), common.to_numpy(), "m8[us]")
    for at in np.flatnonzero((rows >= _ROWS_FOR_OWN_STEP) & (2 * on_common < rows)):
        own = infer_step(times.iloc[ends[at] - rows[at] : ends[at]])
        if own < common or not on_common[at]:
            steps[at] = own.to_numpy()
    return steps[station] if np.ptp(steps) else np.broadcast_to(steps[0], len(table))


class Steps:
    """How long a period each value of a sorted table stands for.

    A series may be slower than its station's rows, as a daily sampler beside hourly monitors is,
    and may change its step during the record. The stamps of its values show that.

    Attributes:
        rows: The step of each row's station.

    >>> times = pd.date_range("2024-01-01", periods=72, freq="h")
    >>> table = pd.DataFrame({"time": times, "station": "A", "no2": 30.0})
    >>> steps = Steps(table.assign(pm25=np.where(times.hour == 0, 80, np.nan)))
    >>> steps.longest(["no2"]) == HOUR, steps.longest(["no2", "pm25"]) == DAY
    (True, True)
    """

    def __init__(self, table: pd.DataFrame, rows: Lengths | None = None) -> None:
        self.rows = station_steps(table) if rows is None else rows
        self._table, self._times = table, table["time"].to_numpy("M8[us]")
        self._stations = pd.factorize(table["station"])[0]
        self._of: dict[str, Lengths] = {}

    def of(self, name: str) -> Lengths:
        """The step of a column's value in each row; `rows` itself if it never differs."""
        if name not in self._of:
            self._of[name] = self._series_steps(name) if name in self._table else self.rows
        return self._of[name]

    def used_by(self, name: str) -> list[pd.Timedelta]:
        """The different steps of a column's values, shortest first."""
        if name not in self._table:
            return []
        steps = self.of(name)[self._table[name].notna().to_numpy()]
        return sorted(map(pd.Timedelta, pd.unique(steps)))

    def longest(self, names: Iterable[str]) -> pd.Timedelta:
        """The longest step of any value in these columns; if they have none, that of the rows."""
        steps = [step for name in names for step in self.used_by(name)]
        return max(steps, default=pd.Timedelta(self.rows.min()))

    def _series_steps(self, name: str) -> Lengths:
        at = np.flatnonzero(self._table[name].notna().to_numpy())
        times, own = self._times[at], self.rows[at]
        intervals, same = np.diff(times), np.diff(self._stations[at]) == 0
        wide = same & (intervals > own[:-1])
        if not (wide[1:] & wide[:-1]).any():
            return self.rows
        in_a_row = find_runs(wide[:, None])[2].max()
        steps, ends = self.rows, np.r_[True, ~same, True]  # True before a series, and after it.
        for step in _CUSTOMARY[own.min() < _CUSTOMARY]:
            if in_a_row < (_WHOLE if step < DAY else _WHOLE_DAILY):
                continue
            spaced = wide.copy()
            spaced[wide] = (step > own[:-1][wide]) & ~(intervals[wide] % step).astype(bool)
            _, firsts, counts = find_runs(spaced[:, None])
            whole = ends[firsts] & ends[firsts + counts + 1]
            shown = counts >= _fewest_intervals(step, times[firsts], whole)
            for first, last in zip(firsts[shown], (firsts + counts)[shown], strict=True):
                usual = np.median(intervals[first:last] // step)
                if usual <= (_RAREST_SAMPLING if step == DAY else 1):
                    steps = steps.copy() if steps is self.rows else steps
                    # The last value may be the first of a quicker stretch.
                    steps[at[first : last + int(ends[last + 1] or intervals[last] >= step)]] = step
        return steps


def _fewest_intervals(step: np.timedelta64, starts: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """How many intervals it takes to show `step`, for stretches that begin at `starts`.

    Part of a series is never taken to have a step of several hours: that is a monitor's dropouts.
    """
    fewest = np.where(whole, _WHOLE, PART if step <= HOUR else np.inf)
    if step < DAY:
        return fewest
    return np.where(
        starts == starts.astype("M8[D]"), np.where(whole, _WHOLE_DAILY, PART_DAILY), fewest
    )
