"""The stretches of time that estimates are means of: steps, calendar periods, or places' own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError, choose
from airmend.core.options import DAY, HOUR, format_duration
from airmend.standards.periods import Periods

PERIODS = ("hour", "day", "month", "season", "year", "all")


@dataclass(frozen=True, eq=False)
class Calendar:
    """A record's steps, in periods.

    Attributes:
        times: The start of each step.
        starts: The start of each period.
        edges: The position among the steps of each period's first, and of the one after the last
            period. The outer two may lie beyond the record.
    """

    times: pd.DatetimeIndex
    step: pd.Timedelta
    by: str | None
    starts: pd.DatetimeIndex
    edges: Ints

    @classmethod
    def of(cls, times: pd.DatetimeIndex, step: pd.Timedelta, by: str | None) -> Calendar:
        """`by` is one of `PERIODS`, or None for every step."""
        if by is None:
            return cls(times, step, by, times, np.arange(len(times) + 1))
        if choose("period", by, PERIODS) == "all":
            return cls(times, step, by, times[:1], np.array([0, len(times)]))
        if by == "hour":
            if step > HOUR:
                raise InputError(
                    f"The data have a step of {format_duration(step)}, so they hold no hours. "
                    "Use --by day."
                )
            starts = pd.date_range(times[0].floor("h"), times[-1], freq=HOUR, unit="us")
            end = starts[-1] + HOUR
        else:
            periods = Periods.of(pd.date_range(times[0].normalize(), times[-1]), by)
            starts, end = periods.starts, periods.starts[-1] + DAY * int(periods.lengths[-1, 0])
        edges = -((times[0] - starts.append(pd.DatetimeIndex([end]))) // step)
        return cls(times, step, by, starts, edges.to_numpy())

    @property
    def averages(self) -> bool:
        """Whether a row can stand for more than one step."""
        return self.by == "all" or bool(np.diff(self.edges).max() > 1)

    @property
    def edges_within(self) -> Ints:
        """The `edges`, with the outer two at the ends of the record."""
        return self.edges.clip(0, len(self.times))

    def most_rows(self, spans: np.ndarray | None, count: int) -> int:
        """An upper limit on the `windows` that get a row, found without making them."""
        if spans is None or self.by == "all":
            return len(self.starts) * count
        first, stop = self._in_steps(spans, count).T
        ended = np.searchsorted(self.edges[1:], first, "right")
        return int((np.searchsorted(self.edges[:-1], stop) - ended).sum())

    def windows(self, spans: np.ndarray | None, count: int) -> Windows:
        """The periods at `count` places, cut to their own `spans` if they have any."""
        own = self._in_steps(spans, count)
        if self.by == "all":
            own = np.where(np.isinf(own), self.edges, own)
            return Windows(self, *np.maximum.accumulate(own, axis=1).astype(int).T[:, None])
        first = np.maximum(self.edges[:-1, None], own[:, 0]).astype(int)
        return Windows(self, first, np.minimum(self.edges[1:, None], own[:, 1]).astype(int))

    def _in_steps(self, spans: np.ndarray | None, count: int) -> Floats:
        """Each place's first step and the one after its last; infinite for an open end."""
        own = np.tile([-np.inf, np.inf], (count, 1))
        if spans is None:
            return own
        since = (spans - self.times[0].to_numpy()) / self.step.to_numpy()
        return np.where(np.isnan(since), own, np.c_[np.floor(since[:, 0]), np.ceil(since[:, 1])])


@dataclass(frozen=True, eq=False)
class Windows:
    """What is asked for at some places. Arrays are shaped (period, place).

    Attributes:
        begin: The position of a window's first step, which may precede the record.
        end: That of the step after its last, which may follow the record.
    """

    calendar: Calendar
    begin: Ints
    end: Ints

    @cached_property
    def first(self) -> Ints:
        """`begin`, within the record."""
        return self.begin.clip(0, len(self.calendar.times))

    @cached_property
    def stop(self) -> Ints:
        """`end`, within the record."""
        return self.end.clip(0, len(self.calendar.times))

    @cached_property
    def asked(self) -> Mask:
        """The windows that get a row. A place's one mean gets it even if outside the record."""
        return (self.stop > self.first) | (self.calendar.by == "all")

    @property
    def needed(self) -> Ints:
        """The steps that a mean stands for. A calendar period may be cut short by the record."""
        return self.end - self.begin if self.calendar.by == "all" else self.stop - self.first

    def sums(self, values: Floats, places: Ints) -> tuple[Floats, Floats]:
        """The total and the count in each window of `values`, shaped (time, `places`)."""
        first, stop = self.first[:, places], self.stop[:, places]
        edges = self.calendar.edges_within
        present = np.isfinite(values)
        if (first != edges[:-1, None]).any() or (stop != edges[1:, None]).any():
            steps = np.arange(len(values))[:, None]
            present &= (steps >= first[0]) & (steps < stop[-1])
        values = np.where(present, values, 0)
        if not self.calendar.averages:
            return values, present.astype(np.float32)
        return (
            np.add.reduceat(values, edges[:-1], dtype=float),
            np.add.reduceat(present, edges[:-1], dtype=np.int32).astype(float),
        )
