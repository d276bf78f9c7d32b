"""A table laid out for averaging, with readings and estimates kept apart."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.flags import column, is_censored, is_estimate
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.core.runs import held
from airmend.core.steps import Steps
from airmend.core.variables import KEYS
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
class StationSeries:
    """Some columns of the stations that share a step. The arrays are shaped like `grid.values`.

    Attributes:
        grid: The readings.
        estimates: NaN wherever the table holds no estimate.
        censored: The readings that are known only to lie below a limit, or above one.
        rows: Shaped (time, station); True where the table has a row.
        spans: For each column with slower series, the steps that each cell's value stands for.
    """

    grid: Grid
    estimates: Floats
    censored: Mask
    rows: Mask
    spans: Mapping[str, Ints]

    @classmethod
    def split(cls, table: pd.DataFrame, steps: Steps, variables: Sequence[str]) -> list[Self]:
        """Lay out a regular standard table, with one result for each step of its stations."""
        distinct = pd.unique(steps.rows)
        parts = {step: np.s_[:] if len(distinct) == 1 else steps.rows == step for step in distinct}
        slower = [name for name in variables if steps.of(name) is not steps.rows]
        return [
            cls._of(table[rows], variables, step, {n: steps.of(n)[rows] // step for n in slower})
            for step, rows in parts.items()
        ]

    @classmethod
    def _of(
        cls,
        table: pd.DataFrame,
        variables: Sequence[str],
        step: np.timedelta64,
        spans: Mapping[str, Ints],
    ) -> Self:
        grid = Grid.from_table(table, variables, pd.Timedelta(step))
        if (infinite := np.isinf(grid.values)).any():
            grid = grid.hide(infinite)
        cells = grid.locate(table)

        def laid_out(values: np.ndarray, blank: float) -> np.ndarray:
            array = np.full(grid.values.shape[:2], blank, values.dtype)
            array[cells] = values
            return array

        def layers(marks: Callable[[str], Mask], numbers: bool) -> np.ndarray:
            blank = np.nan if numbers else False
            array = np.broadcast_to(blank, grid.values.shape)
            for layer, name in enumerate(variables):
                if (marked := marks(name)).any():
                    array = array if array.flags.writeable else array.copy()
                    values = np.where(marked, column(table, name), blank) if numbers else marked
                    array[:, :, layer] = laid_out(values, blank)
            return array

        return cls(
            grid,
            layers(partial(is_estimate, table), numbers=True),
            layers(partial(is_censored, table), numbers=False),
            laid_out(np.ones(len(table), bool), False),
            {name: laid_out(each, 1) for name, each in spans.items()},
        )

    @cached_property
    def estimated(self) -> Mask:
        """Where there is an estimate."""
        return ~np.isnan(self.estimates)

    @property
    def completed(self) -> Floats:
        """Readings and estimates together."""
        readings = self.grid.values
        return np.fmax(readings, self.estimates) if self.estimated.any() else readings

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """The days that the record touches."""
        times = self.grid.times
        return pd.date_range(times[0].normalize(), times[-1].normalize(), unit="us")

    def rows_by(self, length: pd.Timedelta) -> tuple[Ints, Ints]:
        """The (period, station) pairs that have a row, by station. Periods count from midnight."""
        period = self._periods(length)
        first = np.flatnonzero(np.diff(period, prepend=-1))
        station, at = np.nonzero(np.logical_or.reduceat(self.rows, first).T)
        return period[first][at], station

    def averages(self, values: Floats, pollutant: str, rule: DayRule) -> Averages:
        """A pollutant's averages, from values that stand in place of `grid.values`."""
        layers = dict(zip(self.grid.variables, np.moveaxis(values, 2, 0), strict=True))
        own = layers.get(pollutant, np.full(values.shape[:2], np.nan))
        step, names = self.grid.step, maxima_of(pollutant, layers)
        if step == DAY:
            maxima = {average: layers[name] for average, name in names.items()}
            return Averages(pollutant, own, self.grid.times[0], step, rule, maxima)
        daily = {"24h": pollutant} | names
        given = {
            key: self._days(name, layers[name]) for key, name in daily.items() if name in self.spans
        }
        if pollutant in self.spans:
            spans = self.spans[pollutant]
            own = np.where(spans < DAY // step, own, np.nan)
            row, station = cells = np.nonzero((spans > 1) & ~np.isnan(own))
            rest = -((self.grid.times[-1] - self.days[-1] - DAY) // step) - 1  # Of the last day.
            whole = np.pad(own, [(0, rest), (0, 0)], constant_values=np.nan)
            own = held(whole, row, station, spans[cells], own[cells])
        return Averages(pollutant, own, self.grid.times[0], step, rule, given)

    def _days(self, name: str, values: Floats) -> Floats:
        """A column's daily values, shaped (day, station)."""
        row, station = np.nonzero(self.spans[name] == DAY // self.grid.step)
        days = np.full((len(self.days), values.shape[1]), np.nan)
        days[self._periods(DAY)[row], station] = values[row, station]
        return days

    def _periods(self, length: pd.Timedelta) -> Ints:
        return ((self.grid.times - self.days[0]) // length).to_numpy()


class Redrawn:
    """A record's readings, with its estimates taken from one draw after another.

    Attributes:
        values: Shaped like `record.grid.values`. Each `take` overwrites the estimates in it.
    """

    def __init__(self, record: StationSeries) -> None:
        self._grid = record.grid
        self._layers = np.moveaxis(record.grid.values, 2, 0).copy()  # Each variable in one piece.
        self._cells = [np.nonzero(each) for each in np.moveaxis(record.estimated, 2, 0)]
        self._keys: pd.DataFrame | None = None
        self._rows: list[Ints] = []
        self.values = np.moveaxis(self._layers, 0, 2)

    def take(self, draw: pd.DataFrame) -> bool:
        """Put in a table's values, and NaN for any that it lacks. Return whether it lacks none."""
        if self._keys is None or not self._keys.equals(draw[KEYS]):
            self._keys, self._rows = draw[KEYS], self._rows_in(draw)
        whole = True
        for at, (name, rows) in enumerate(zip(self._grid.variables, self._rows, strict=True)):
            drawn = np.full(len(rows), np.nan)
            drawn[rows >= 0] = column(draw, name)[rows[rows >= 0]]
            self._layers[at][self._cells[at]] = drawn
            whole &= not np.isnan(drawn).any()
        return whole

    def _rows_in(self, draw: pd.DataFrame) -> list[Ints]:
        """For each variable, the table's row for each estimate, or -1."""
        time, station = self._grid.locate(draw)
        known = np.flatnonzero((time >= 0) & (station >= 0))
        rows = np.full(self._layers.shape[1:], -1)
        rows[time[known], station[known]] = known
        return [rows[cells] for cells in self._cells]
