"""Calendar periods, and statistics of the days or hours in them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints

# Months in a period, and the months from January to the start of one. Winter begins in December.
_MONTHS = {"month": (1, 0), "quarter": (3, 0), "season": (3, -1), "year": (12, 0)}


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods that a run of days touches.

    The methods reduce arrays shaped (day, station) or (hour, station) to (period, station), and
    ignore NaN.

    Attributes:
        kind: "day", "month", "quarter", "season" or "year".
        starts: Each period's first day, which may precede the data.
        lengths: Its days by the calendar, shaped (period, 1).
        of_day: The period of each of the days.
    """

    kind: str
    starts: pd.DatetimeIndex
    lengths: Ints
    of_day: Ints

    @classmethod
    def of(cls, days: pd.DatetimeIndex, kind: str) -> "Periods":
        """Group consecutive days."""
        return cls._between(*days.to_numpy()[[0, -1]].astype("M8[D]"), kind)

    @classmethod
    @lru_cache(maxsize=8)  # A summary asks again for each variable and draw.
    def _between(cls, start: np.datetime64, end: np.datetime64, kind: str) -> "Periods":
        edges = np.arange(start, end + 2 * np.timedelta64(1, "D"))
        dates = edges[:-1]
        if kind != "day":
            length, shift = _MONTHS[kind]
            first, last = (dates[[0, -1]].astype("M8[M]").astype(int) - shift) // length
            edges = (np.arange(first, last + 2) * length + shift).astype("M8[M]").astype("M8[D]")
        starts = pd.DatetimeIndex(edges[:-1].astype("M8[us]"))
        of_day = np.searchsorted(edges, dates, side="right") - 1
        return cls(kind, starts, np.diff(edges).astype(int)[:, None], of_day)

    def sum(self, values: np.ndarray) -> Floats:
        """The total; True counts as one."""
        known = values if values.dtype == bool else np.where(np.isnan(values), 0, values)
        return np.add.reduceat(known, self._firsts(values), dtype=float)

    def count(self, values: Floats) -> Floats:
        """How many values there are."""
        return self.sum(~np.isnan(values))

    def mean(self, values: Floats) -> Floats:
        """The mean, however few the values."""
        count = self.count(values)
        return self.sum(values) / np.where(count > 0, count, np.nan)

    def highest(self, values: Floats) -> Floats:
        """The maximum."""
        return np.fmax.reduceat(values, self._firsts(values))

    def ranked(self, values: Floats, positions: Floats) -> Floats:
        """The values at `positions`, shaped (..., period, station), in each period's rising order.

        The lowest is at 0. A position between two values interpolates them.
        """
        last = np.maximum(self.count(values) - 1, 0)
        positions = np.clip(positions, 0, last)
        edges = [*self._firsts(values), len(values)]
        ordered = np.concatenate([np.sort(values[a:b], axis=0) for a, b in pairwise(edges)])
        start, stations = self._firsts(values)[:, None], np.arange(values.shape[1])
        below = ordered[start + np.floor(positions).astype(int), stations]
        above = ordered[start + np.ceil(positions).astype(int), stations]
        return below + (above - below) * (positions % 1)

    @cached_property
    def _first_days(self) -> Ints:
        return np.searchsorted(self.of_day, np.arange(len(self.starts)))

    def _firsts(self, values: np.ndarray) -> Ints:
        """The row of an array of days or hours at which each period starts."""
        return len(values) // len(self.of_day) * self._first_days
