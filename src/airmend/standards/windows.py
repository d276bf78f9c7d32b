"""The hourly, running and daily averages on which indices and limits are defined."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.errors import InputError
from airmend.core.options import DAY, HOUR, format_duration

Hourly = Literal["15min", "1h", "8h", "24h", "nowcast", "projected"]
Daily = Literal["15min", "1h", "8h", "24h"]

_SHARE = 0.75  # Of an hour, and of a running mean shorter than a day.
_ENDING_IN_DAY = (-7, 16)  # The first and last start of the 8-hour windows that end in a day.
_PROJECTION_THRESHOLDS = {"pm25": 30.0, "pm10": 70.0}  # µg/m³


@dataclass(frozen=True)
class DayRule:
    """What a standard asks of a day.

    Attributes:
        hours: How many of 24 must have a value.
        ozone_starts: The first and last hour at which a day's 8-hour ozone windows start.
        ozone_windows: How many of those must be valid; without it, `hours` decides.
    """

    hours: int = 18
    ozone_starts: tuple[int, ...] = _ENDING_IN_DAY
    ozone_windows: int | None = None

    def __post_init__(self) -> None:
        starts = self.ozone_starts
        if not (1 <= self.hours <= 24 and len(starts) == 2 and -7 <= starts[0] <= starts[1] < 24):
            raise InputError("day.hours must be 1 to 24, and day.ozone_starts like [7, 23].")


class Totals(NamedTuple):
    """The sums of some groups of values, and how many values each has."""

    sum: Floats
    number: np.ndarray

    @classmethod
    def of(cls, blocks: Floats) -> "Totals":
        """Add up along the second axis. With few stations, `einsum` is far quicker than `sum`."""
        held = ~np.isnan(blocks)
        parts = np.where(held, blocks, 0), held.astype(np.int32)
        return cls(*(np.einsum("ij...->i...", each) for each in parts))

    def mean(self, least: float) -> Floats:
        """The mean of each group that has at least `least` values."""
        return _ratio(self.sum, self.number, self.number >= least)


@dataclass(frozen=True, eq=False)
class Averages:
    """One pollutant's averages over whole days, from midnight of the day in which it starts.

    Arrays have time as their first axis and may have any others. An average without enough data
    is NaN.

    Attributes:
        pollutant: The variable's name.
        values: Means over periods of `step`, the first of which begins at `start`.
        given: What the source gave for whole days, with NaN on the others: their highest "1h" or
            "8h" mean and, beside finer `values`, a daily sampler's "24h" mean.
    """

    pollutant: str
    values: Floats
    start: pd.Timestamp
    step: pd.Timedelta
    rule: DayRule
    given: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if DAY % self.step or max(self.step, HOUR) % min(self.step, HOUR):
            raise InputError(
                f"A step of {format_duration(self.step)} does not make up whole hours and days. "
                "Use --step 1h or --step 1D."
            )

    @cached_property
    def _by_day(self) -> Floats:
        """The values, shaped (day, step of the day, ...)."""
        per_day = DAY // self.step
        before = (self.start - self.start.normalize()) // self.step
        return _split(pad(self.values, before, -(before + len(self.values)) % per_day), per_day)

    @property
    def given_means(self) -> Floats | None:
        """The daily means that came as such, and hide their hours; None if there are none."""
        return self.values if self.step == DAY else self.given.get("24h")

    @cached_property
    def day_totals(self) -> Totals:
        """Of each day's values at `step`. A given daily mean counts for all of its day."""
        totals = Totals.of(self._by_day)
        if (means := self.given.get("24h")) is None:
            return totals
        whole, steps = ~np.isnan(means), DAY // self.step
        return Totals(
            np.where(whole, steps * means, totals.sum), np.where(whole, steps, totals.number)
        )

    @cached_property
    def hours(self) -> Floats:
        """Hourly means. Daily data have none; a step of a few hours stands for each of them."""
        if self.step == DAY:
            return np.full((24 * len(self.values), *self.values.shape[1:]), np.nan)
        return self.means_over(HOUR)

    @property
    def quarters(self) -> Floats | None:
        """15-minute means; None unless the step makes them up."""
        return None if (HOUR / 4) % self.step else self.means_over(HOUR / 4)

    def hourly(self, average: Hourly) -> Floats:
        """For each hour, the average that ends with it."""
        match average:
            case "15min" if (quarters := self.quarters) is not None:
                return np.fmax.reduce(_split(quarters, 4), axis=1)
            case "15min" | "1h":
                return self.hours
            case "8h":
                return _running(self.hours, 8, 8 * _SHARE)
            case "24h":
                return _running(self.hours, 24, self.rule.hours)
            case "nowcast":
                return _nowcast(self.hours)
        return _projected(self.hours, _PROJECTION_THRESHOLDS.get(self.pollutant, np.inf))

    def daily(self, average: Daily) -> Floats:
        """For each day, the 24-hour mean, or the highest mean over a shorter time."""
        given = self.given_means if average == "24h" else self.given.get(average)
        if self.step == DAY:
            return np.full(self.values.shape, np.nan) if given is None else given
        own = self._from_hours(average)
        return own if given is None else np.where(np.isnan(given), own, given)

    def _from_hours(self, average: Daily) -> Floats:
        if average == "24h":
            return self._hour_totals.mean(self.rule.hours)
        if average == "8h":
            return self._highest_8h
        highest = np.fmax.reduce(_split(self.hourly(average), 24), axis=1)
        return np.where(self._enough_hours, highest, np.nan)

    @cached_property
    def _hour_totals(self) -> Totals:
        same = self.step == HOUR and not self.given
        return self.day_totals if same else Totals.of(_split(self.hours, 24))

    @property
    def _enough_hours(self) -> Mask:
        return self._hour_totals.number >= self.rule.hours

    @cached_property
    def windows_8h(self) -> Floats:
        """The 8-hour means that belong to each day, shaped (day, window, ...)."""
        first, last = self.rule.ozone_starts if self.pollutant == "o3" else _ENDING_IN_DAY
        ending = _running(pad(self.hours, 0, first + 7), 8, 8 * _SHARE)
        return _split(ending[first + 7 :], 24)[:, : last - first + 1]

    @cached_property
    def _highest_8h(self) -> Floats:
        windows, enough = self.windows_8h, self._enough_hours
        if self.pollutant == "o3" and self.rule.ozone_windows is not None:
            enough = (~np.isnan(windows)).sum(axis=1) >= self.rule.ozone_windows
        return np.where(enough, np.fmax.reduce(windows, axis=1), np.nan)

    def means_over(self, length: pd.Timedelta) -> Floats:
        """The mean of each such period. A longer step stands for each period within it."""
        steps = self._by_day.reshape(-1, *self.values.shape[1:])
        if self.step >= length:
            return steps if self.step == length else steps.repeat(self.step // length, axis=0)
        count = length // self.step
        return Totals.of(_split(steps, count)).mean(count * _SHARE)


def _nowcast(hours: Floats) -> Floats:
    """The US EPA's mean of 12 hours, in which the latest count more when the air is unsteady."""
    lags = _lags(hours, 12)
    low, high = lags[0], lags[0]
    for lag in lags[1:]:
        low, high = np.fmin(low, lag), np.fmax(high, lag)
    decay = np.maximum(np.divide(low, high, out=np.ones_like(high), where=high > 0), 0.5)
    total, weights = np.zeros_like(hours), np.zeros_like(hours)
    values, held = _lags(np.nan_to_num(hours), 12, 0), _lags(~np.isnan(hours), 12, 0)
    for value, counts in zip(values[::-1], held[::-1], strict=True):
        total = total * decay + value
        weights = weights * decay + counts
    return _ratio(total, weights, np.sum(held[:3], axis=0) >= 2)


def _projected(hours: Floats, threshold: float) -> Floats:
    """Korea's stand-in for a 24-hour mean: 12 hours past, and 12 to come like the latest four."""
    past = _running(hours, 12, 12 * _SHARE)
    latest = np.stack(_lags(hours, 4), axis=1)
    ratio = np.round(_ratio(latest, past[:, None], past[:, None] > 0), 9)
    damped = (latest >= threshold) & (ratio >= 0.9) & (ratio <= 1.7)
    return (past + Totals.of(np.where(damped, 0.75 * latest, latest)).mean(4 * _SHARE)) / 2


def _running(values: Floats, length: int, least: float) -> Floats:
    # Sums of shifted copies: differences of a cumulative sum would disturb values on a breakpoint.
    total, count = np.zeros(values.shape), np.zeros(values.shape, np.int8)
    held = ~np.isnan(values)
    for lag in _lags(np.where(held, values, 0), length, 0):
        total += lag
    for lag in _lags(held.view(np.int8), length, 0):
        count += lag
    return _ratio(total, count, count >= least)


def _ratio(top: Floats, bottom: np.ndarray, where: Mask) -> Floats:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=where)


def _lags(values: np.ndarray, count: int, fill: float = np.nan) -> list[np.ndarray]:
    """Views of the values 0, 1, ... steps earlier."""
    padded = pad(values, count, 0, fill)
    return [padded[count - lag : len(padded) - lag] for lag in range(count)]


def pad(values: np.ndarray, before: int, after: int, fill: float = np.nan) -> np.ndarray:
    """The array with rows of `fill` before and after it. This is far quicker than `np.pad`."""
    ends = [np.full((length, *values.shape[1:]), fill, values.dtype) for length in (before, after)]
    return np.concatenate([ends[0], values, ends[1]])


def _split(values: Floats, length: int) -> Floats:
    return values.reshape(-1, length, *values.shape[1:])
