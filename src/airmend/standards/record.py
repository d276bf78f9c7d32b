"""A table laid out for averaging, with readings and estimates kept apart."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.flags import FLAG, is_estimate
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.standards.windows import Averages, DayRule

_MAXIMA = ("1h", "8h")


def maxima_of(pollutant: str, columns: Container[str]) -> dict[str, str]:
    """The columns that hold a pollutant's daily maxima, by their averaging time.

    >>> maxima_of("o3", ["o3", "o3_max8h"])
    {'8h': 'o3_max8h'}
    """
    names = {average: f"{pollutant}_max{average}" for average in _MAXIMA}
    return {average: name for average, name in names.items() if name in columns}


def columns_of(pollutant: str, columns: Container[str]) -> list[str]:
    """Those of a pollutant's column and its daily maxima, such as `o3_max8h`, that exist."""
    return [pollutant] * (pollutant in columns) + list(maxima_of(pollutant, columns).values())


@dataclass(frozen=True, eq=False)
class Record:
    """Some columns of a regular table.

    Attributes:
        readings: The measured values.
        estimates: Shaped like `readings.values`; NaN wherever the table holds no estimate.
        flagged: The variables that have a flag column, and so have been through `fill`.
        rows: Shaped (time, station); True where the table has a row.
    """

    readings: Grid
    estimates: Floats
    flagged: tuple[str, ...]
    rows: Mask

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, variables: Sequence[str], step: pd.Timedelta
    ) -> Record:
        """Lay out a regular standard table. Infinite values become gaps."""
        grid = Grid.from_table(table, variables, step)
        if (infinite := np.isinf(grid.values)).any():
            grid = grid.hide(infinite)
        row, station = grid.locate(table)
        rows = np.zeros(grid.values.shape[:2], bool)
        rows[row, station] = True
        flagged = tuple(name for name in variables if name + FLAG in table)
        estimates = np.broadcast_to(np.nan, grid.values.shape)
        if flagged:
            estimates = estimates.copy()
        for name in flagged:
            at = is_estimate(table, name)
            values = table[name].to_numpy(float, na_value=np.nan)
            estimates[row[at], station[at], variables.index(name)] = values[at]
        return cls(grid, estimates, flagged, rows)

    def without(self, cells: Mask) -> Record:
        """A copy without the readings where `cells`, shaped like `estimates`, is True."""
        return replace(self, readings=self.readings.hide(cells))

    def completed_by(self, draw: pd.DataFrame) -> Grid:
        """Like `completed`, but another table supplies the estimates; NaN where it lacks one."""
        row, station = self.readings.locate(draw)
        known = (row >= 0) & (station >= 0)
        values = self.readings.values.copy()
        for name in draw.columns.intersection(self.flagged):
            layer = self.readings.variables.index(name)
            at = np.flatnonzero(known & self.estimated[row, station, layer])
            values[row[at], station[at], layer] = draw[name].to_numpy(float, na_value=np.nan)[at]
        return replace(self.readings, values=values)

    @cached_property
    def estimated(self) -> Mask:
        """Where there is an estimate."""
        return ~np.isnan(self.estimates)

    @property
    def completed(self) -> Grid:
        """Readings and estimates together."""
        if not self.flagged:
            return self.readings
        return replace(self.readings, values=np.fmax(self.readings.values, self.estimates))

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """The days that the record touches."""
        times = self.readings.times
        return pd.date_range(times[0].normalize(), times[-1].normalize(), unit="us")

    def rows_by(self, length: pd.Timedelta) -> tuple[Ints, Ints]:
        """The (period, station) pairs that have a row, by station. Periods count from midnight."""
        period = ((self.readings.times - self.days[0]) // length).to_numpy()
        first = np.flatnonzero(np.diff(period, prepend=-1))
        station, at = np.nonzero(np.logical_or.reduceat(self.rows, first).T)
        return period[first][at], station


def averages_of(grid: Grid, pollutant: str, rule: DayRule) -> Averages:
    """A pollutant's averages at every station of a grid."""
    values = grid[pollutant] if pollutant in grid else np.full(grid.values.shape[:2], np.nan)
    names = maxima_of(pollutant, grid.variables) if grid.step == DAY else {}
    maxima = {average: grid[name] for average, name in names.items()}
    return Averages(pollutant, values, grid.times[0], grid.step, rule, maxima)
