"""A run's filled table as arrays, which every section reads."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError
from airmend.core.flags import (
    FILLED,
    FLAG,
    FLAGS,
    MEASURED,
    MISSING,
    OK,
    RAW,
    REJECT,
    REJECTED,
    REPLACED,
    column,
    readings,
)
from airmend.core.grid import Grid
from airmend.core.messages import collected_notes
from airmend.core.options import DAY
from airmend.core.runs import find_runs
from airmend.core.validity import is_invalid
from airmend.core.variables import KEYS, PLACE, POLLUTANTS, UTC_OFFSET, describe
from airmend.forecasting.uncertainty.backtest import SILENCE
from airmend.io.joining.joins import is_model
from airmend.quality.summary import faulty_sensors
from airmend.report import wording
from airmend.report.result import RunResult, rows_for
from airmend.standards.scales import Scale, choose_scale
from airmend.standards.windows import Averages

MOST_FAULTS = 100
_OUTSIDE = -1  # The flag of a step before a station's first row or after its last.


class RunData:
    """A run's result on a grid, with `VariableData` for each variable that has any value.

    `points` is how many points of all the series together a page may hold; None keeps them all.
    """

    def __init__(self, result: RunResult, points: int | None = None) -> None:
        table = result.filled
        if table.empty or not set(KEYS) <= set(table.columns):
            raise InputError("filled has no rows by time and station. Pass what `fill` returns.")
        self.result = result
        self.thinned = points is not None
        self.level = wording.level(result.level)
        axes = table[table.columns.intersection([*KEYS, *PLACE, UTC_OFFSET])]
        self.grid = Grid.from_table(axes.sort_values(["station", "time"]), variables=[])
        self.cells = self.grid.locate(table)
        self.table_rows = np.full(self.grid.values.shape[:2], -1, np.int32, order="F")
        self.table_rows[self.cells] = np.arange(len(table))
        self.daily = self.grid.step >= DAY
        self.modelled = is_model(table)
        self._weather: dict[str, Floats] = {}
        flagged = [name for name in table if f"{name}{FLAG}" in table]
        flagged = [name for name in flagged if not table[name + FLAG].isin([REJECTED]).any()]
        names = [name for name in POLLUTANTS if name in (flagged or table)]
        self.variables = list(dict.fromkeys(names + flagged))
        by_variable = (VariableData(self, name) for name in self.variables)
        self.by_variable = {data.name: data for data in by_variable if data.stations}
        series = sum(len(data.stations) for data in self.by_variable.values())
        self.points_per_series = len(self.grid.times) if points is None else points // (series or 1)

    def on_grid(self, column: Floats | Ints, blank: float = np.nan) -> np.ndarray:
        """A column of the filled table, shaped (time, station)."""
        return _gathered(column, self.table_rows, blank)

    def variable(self, name: str, stations: Collection[str] | None = None) -> VariableData:
        """Any numeric column, such as the weather. `stations` limits one that was not filled."""
        return self.by_variable.get(name) or VariableData(self, name, stations)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The findings with their `row` and `column` on the grid; none if that holds averages."""
        found = self.result.findings
        if found is not None and len(found) and np.min(cells := self.grid.locate(found)) >= 0:
            return found.assign(row=cells[0], column=cells[1])
        kinds = {"variable": str, "value": float, "rule": str, "action": str}
        kinds |= {"row": int, "column": int}
        return pd.DataFrame(columns=list(kinds)).astype(kinds)

    @cached_property
    def faults(self) -> pd.DataFrame:
        """The worst `faulty_sensors`, with those of the report's own variables first."""
        table, found = self.result.filled, self.findings
        found = found[found["variable"].isin(table.columns)]
        if found.empty:
            return pd.DataFrame(columns=["station", "variable"])
        judged = {
            name: np.isfinite(readings(table, name)) | np.isfinite(column(table, name + RAW))
            for name in found["variable"].unique()
        }
        totals = pd.DataFrame(judged, table.index).groupby(table["station"]).sum().stack()
        sensors = faulty_sensors(found, totals, self.grid.step)
        order = np.argsort(~sensors["variable"].isin(self.variables), kind="stable")
        return sensors.take(order[:MOST_FAULTS])

    @cached_property
    def silent(self) -> pd.DataFrame:
        """`station variable last` of each forecast series that has had no reading of late."""
        rows, forecast = [], self.result.forecast
        for name, data in self.by_variable.items():
            if forecast is not None and name in forecast and data.measured.any():
                ahead = set(forecast.loc[forecast[name].notna(), "station"])
                last = data.times[len(data.times) - 1 - data.measured[::-1].argmax(axis=0)]
                late = data.measured.any(axis=0) & (data.times[-1] - last > SILENCE)
                stations = ((data.stations[at], last[at]) for at in np.flatnonzero(late))
                rows += [(station, name, time) for station, time in stations if station in ahead]
        return pd.DataFrame(rows, columns=["station", "variable", "last"])

    def weather(self, name: str) -> Floats:
        """A weather variable shaped (time, station), without what a check found fault with."""
        if name not in self._weather:
            table, found = self.result.filled, self.result.findings
            values = readings(table, name) if name in table else np.full(len(table), np.nan)
            values = self.on_grid(np.where(is_invalid(name, values), np.nan, values))
            if found is not None and len(found):
                row, station = self.grid.locate(found[found["variable"] == name])
                inside = (row >= 0) & (station >= 0)
                values[row[inside], station[inside]] = np.nan
            self._weather[name] = values
        return self._weather[name]

    @cached_property
    def scale(self) -> Scale:
        """The air quality index. The page names it, so there is no need for a note."""
        with collected_notes():
            return choose_scale(self.result.scale, self.result.filled.attrs.get("country"))

    @property
    def first_variable(self) -> dict[str, VariableData]:
        """`by_variable` with its first entry alone, for a figure that all variables share."""
        return dict(list(self.by_variable.items())[:1])

    @property
    def period(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        """The start of the first step and the end of the last."""
        return self.grid.times[0], self.grid.times[-1] + self.grid.step


class VariableData:
    """One variable at the stations that measure it. Its arrays are shaped (time, station)."""

    def __init__(self, run: RunData, name: str, stations: Collection[str] | None = None) -> None:
        self.run, self.name, self.label = run, name, describe(name).label
        self.times, self.step = run.grid.times, run.grid.step
        table, code = run.result.filled, FLAGS.categories.get_loc
        self._findings = run.findings[run.findings["variable"] == name]
        empty = np.isnan(column(table, name))
        held = run.cells[1][~empty | ~np.isnan(column(table, name + RAW))]
        self.columns = np.bincount(held, minlength=len(run.grid.stations)) > 0
        self.columns[self._findings["column"].to_numpy()] = True
        if stations is not None:
            self.columns &= np.isin(run.grid.stations, list(stations))
            self._findings = self._findings[self.columns[self._findings["column"].to_numpy()]]
        self.stations = tuple(compress(run.grid.stations, self.columns))
        self._rows = run.table_rows if self.columns.all() else run.table_rows[:, self.columns]
        flags = np.full(len(table), code(OK), np.int8)
        if name + FLAG in table:
            flags = np.maximum(table[name + FLAG].astype(FLAGS).cat.codes.to_numpy(), flags)
        flags[empty] = code(MISSING)
        self._flags = _gathered(flags, self._rows, _OUTSIDE)
        self._daily_means: dict[bool, pd.DataFrame] = {}

    def values(self, suffix: str = "") -> Floats:
        """Readings and estimates, or the companion column with this suffix."""
        table = self.run.result.filled
        if self.name + suffix not in table:
            return np.full_like(self._rows, np.nan, float)
        return _gathered(column(table, self.name + suffix), self._rows, np.nan)

    def flagged(self, *flags: str) -> Mask:
        """Where the flag is one of these."""
        return np.logical_or.reduce([self._flags == FLAGS.categories.get_loc(f) for f in flags])

    def found(self, action: str) -> pd.DataFrame:
        """The findings with this action. `row` and `column` place them in the arrays."""
        if self._findings.empty:
            return self._findings
        rows = self._findings[self._findings["action"] == action]
        return rows.assign(column=self.columns.cumsum()[rows["column"].to_numpy()] - 1)

    def rejected(self) -> Floats:
        """The readings that a check or an earlier fill set aside, and NaN elsewhere."""
        values, found = self.values(RAW), self.found(REJECT)
        values[found["row"], found["column"]] = found["value"]
        if (standing := self.flagged(REJECTED)).any():
            values[standing] = self.values()[standing]
        return np.where(self.measured, np.nan, values)

    @cached_property
    def measured(self) -> Mask:
        """Where there is a reading that no check rejected."""
        return self.flagged(*MEASURED)

    @cached_property
    def estimated(self) -> Mask:
        """Where there is an estimate."""
        return self.flagged(FILLED, REPLACED)

    @cached_property
    def expected(self) -> Mask:
        """Every step from a station's first row to its last."""
        return self._flags != _OUTSIDE

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """Each run of steps without a reading: `column`, `first`, `steps` and `filled` steps.

        The time before an instrument's first reading is no gap, unless it was filled.
        """
        begun = np.logical_or.accumulate(
            self.measured | self.estimated | np.isfinite(self.rejected())
        )
        column, first, steps = find_runs(self.expected & ~self.measured & begun)
        so_far = np.pad(self.estimated.cumsum(axis=0, dtype=np.int32), [(1, 0), (0, 0)])
        filled = so_far[first + steps, column] - so_far[first, column]
        return pd.DataFrame({"column": column, "first": first, "steps": steps, "filled": filled})

    @cached_property
    def mean_reading(self) -> float:
        """The mean reading over all stations and times; NaN if there is none."""
        return float(self.values()[self.measured].mean()) if self.measured.any() else np.nan

    @cached_property
    def expected_error(self) -> float:
        """The estimates' mean absolute error, with gap lengths weighted as in the data; or NaN."""
        errors = rows_for(self.name, self.run.result.fill_errors, "mae")
        if errors.empty:
            return np.nan
        weights = errors["missing"] if errors["missing"].any() else errors["tested"]
        return float(np.average(errors["mae"], weights=weights))

    def readings(self) -> pd.DataFrame:
        """The readings alone, with a row for each time and a column for each station."""
        values = np.where(self.measured, self.values(), np.nan)
        return pd.DataFrame(values, self.times, list(self.stations))

    def daily_means(self, estimates: bool = False) -> pd.DataFrame:
        """Each day's mean by station, where the day meets the capture rule of the run's index."""
        if estimates not in self._daily_means:
            self._daily_means[estimates] = self._means_by_day(estimates)
        return self._daily_means[estimates]

    def _means_by_day(self, estimates: bool) -> pd.DataFrame:
        values = np.where(self.measured | (self.estimated & estimates), self.values(), np.nan)
        means = Averages(self.name, values, self.times[0], self.step, self.run.scale.day).daily(
            "24h"
        )
        days = pd.date_range(self.times[0].normalize(), periods=len(means), unit="us")
        return pd.DataFrame(means, days, list(self.stations))

    def rows(self, cells: Mask, **arrays: np.ndarray) -> pd.DataFrame:
        """The marked cells as a table, by station and then time, with a column for each array."""
        column, row = np.nonzero(cells.T)
        station = pd.Categorical.from_codes(column, self.stations)
        taken = {name: array[row, column] for name, array in arrays.items()}
        return pd.DataFrame({"station": station, "time": self.times[row], **taken})


def _gathered(values: np.ndarray, rows: Ints, blank: float) -> np.ndarray:
    """A column's values at these rows of its table, and `blank` where a row is -1."""
    return np.append(values, np.array(blank, values.dtype))[rows]
