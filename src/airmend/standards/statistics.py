"""The statistics that describe one pollutant in each period at each station."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.options import DAY, HOUR
from airmend.standards.limits import Average, Limit, Standard
from airmend.standards.periods import Periods
from airmend.standards.windows import Averages, Totals, pad

_SEASON_MONTHS = 6
_SUMMER, _SUMMER_MONTH_DAYS = np.s_[3:9], 27
_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class PeriodStatistics:
    """Statistics of `series` over `days`, each shaped (period, station)."""

    series: Averages
    days: pd.DatetimeIndex
    periods: Periods
    standard: Standard

    @property
    def limits(self) -> dict[Average, Limit]:
        """The standard's limits for this pollutant."""
        return self.standard.limits.get(self.series.pollutant, {})

    @cached_property
    def capture(self) -> Floats:
        """The percentage of the period's time, by the calendar, that has a value."""
        held = self.series.day_totals.number / (DAY // self.series.step)
        return 100 * self.periods.sum(np.maximum(held, self._has_maximum)) / self.periods.lengths

    @cached_property
    def valid_days(self) -> Floats:
        """The days that meet the standard's rule for a day."""
        return self.periods.sum(self._valid)

    @cached_property
    def complete(self) -> Mask:
        """Whether the period meets the standard's capture rule."""
        return np.all(list(self.requirements().values()), axis=0)

    def requirements(self, average: Average | None = None) -> dict[str, Mask]:
        """What the capture rule asks, in words, and where that is met; or what one limit asks."""
        rule, kind = self.standard.capture, self.periods.kind
        if kind == "day":
            return {f"{self.standard.day.hours} hours": self._valid}
        if kind == "month" and rule.month_days:
            february = self.periods.starts.month.to_numpy()[:, None] == 2
            least = np.where(february, rule.february_days or rule.month_days, rule.month_days)
            return {f"{rule.month_days} valid days": self.valid_days >= least}
        if kind == "year" and (needs := self._summer(average) or self._of_year()):
            return needs
        enough = (self.capture > 0) & (self.capture >= rule.percent - _SLACK)
        return {f"{rule.percent:g}% of the time": enough}

    @cached_property
    def available_mean(self) -> Floats:
        """The mean of whatever values there are."""
        return Totals(*map(self.periods.sum, self.series.day_totals)).mean(least=1)

    def values(self, average: Average) -> Floats:
        """The values that a limit is compared with: one for each period, day or hour.

        Hours stand in for the 15-minute means that they hide.
        """
        match average:
            case "year":
                by_days = self.standard.mean_of == "days" or self.periods.kind == "day"
                return self.periods.mean(self._daily_means) if by_days else self.available_mean
            case "peak_season":
                return self._peak_season()
            case "day":
                return self._daily_means
            case "8h":
                return self._daily_8h
            case "15min" if (quarters := self.series.quarters) is not None:
                return quarters
        # Longer means hide the hours that an hourly limit is about.
        return self.series.hours if self.series.step <= HOUR else self._daily_means * np.nan

    def statistics(self, percentiles: Sequence[float], short: bool = False) -> dict[str, Floats]:
        """The figures that estimates can change, by column name.

        Means and percentiles are empty where the period is not complete, unless `short` ones are
        to have them too. Maxima and counts stay, since more data could only raise them.
        """
        typical = {"mean": self.values("year")}
        extremes = {}
        if self.periods.kind != "day":
            shares = np.array(percentiles, float)[:, None, None] / 100
            positions = shares * (self.periods.count(self._daily_means) - 1)
            ranked = self.periods.ranked(self._daily_means, positions)
            typical |= {f"p{each:g}": at for each, at in zip(percentiles, ranked, strict=True)}
            extremes["max_day"] = self.periods.highest(self._daily_means)
        if self.periods.kind == "year":
            typical["peak_season"] = self._nothing
        extremes["max_8h"] = self._nothing
        if self.series.pollutant == "o3" or "8h" in self.limits:
            extremes["max_8h"] = self.periods.highest(self.values("8h"))
            if self.periods.kind == "year" and self.series.pollutant == "o3":
                typical["peak_season"] = self.values("peak_season")
        if not short:
            typical = {k: np.where(self.complete, each, np.nan) for k, each in typical.items()}
        return {
            **typical,
            **extremes,
            "days_above": self._count_above("day", "8h"),
            "hours_above": self._count_above("hour"),
        }

    @property
    def _nothing(self) -> Floats:
        return np.full((len(self.periods.starts), self.series.values.shape[1]), np.nan)

    @cached_property
    def _daily_means(self) -> Floats:
        return self.series.daily("24h")

    @cached_property
    def _has_maximum(self) -> Mask:
        """Agencies publish ozone's daily maximum without its daily mean."""
        given = [each for average, each in self.series.given.items() if average != "24h"]
        return np.any([~np.isnan(each) for each in given], axis=0)

    @cached_property
    def _valid(self) -> Mask:
        return ~np.isnan(self._daily_means) | self._has_maximum

    @cached_property
    def _daily_8h(self) -> Floats:
        peaks, limit = self.series.daily("8h"), self.limits.get("8h")
        if limit is None or not limit.short_days_above:
            return peaks
        highest = np.fmax.reduce(self.series.windows_8h, axis=1)
        counted = np.isnan(peaks) & limit.exceeded(self.series.pollutant, highest)
        return np.where(counted, highest, peaks)

    def _of_year(self) -> dict[str, Mask]:
        """The rules for a year that take the place of a percentage."""
        rule, needs = self.standard.capture, {}
        if rule.year_days:
            needs[f"{rule.year_days} valid days"] = self.valid_days >= rule.year_days
        if rule.year_months:
            months = replace(self, periods=Periods.of(self.days, "month"))
            ((what, met),) = months.requirements().items()
            count = _by_year(months.periods, met, 12, False).sum(axis=1)
            needs[f"{rule.year_months} months with {what}"] = count >= rule.year_months
        if rule.quarter_percent:
            quarters = Periods.of(self.days, "quarter")
            met = 100 * quarters.sum(self._valid) >= rule.quarter_percent * quarters.lengths
            every = _by_year(quarters, met, 4, False).min(axis=1)
            needs[f"{rule.quarter_percent:g}% of each quarter's days"] = every
        return needs

    def _summer(self, average: Average | None) -> dict[str, Mask]:
        """The rule for ozone's 8-hour level, if the standard has one and that level is meant."""
        least = self.standard.capture.ozone_summer_months
        if not least or (self.series.pollutant, average) != ("o3", "8h"):
            return {}
        months = Periods.of(self.days, "month")
        met = _by_year(months, months.count(self._daily_8h) >= _SUMMER_MONTH_DAYS, 12, False)
        what = f"{least} months from April to September with {_SUMMER_MONTH_DAYS} daily maxima"
        return {what: met[:, _SUMMER].sum(axis=1) >= least}

    def _count_above(self, *averages: Average) -> Floats:
        """How many days or hours pass any of these limits; NaN where none can be judged."""
        pairs = [(self.limits[each], self.values(each)) for each in averages if each in self.limits]
        if not pairs:
            return self._nothing
        above = [limit.exceeded(self.series.pollutant, values) for limit, values in pairs]
        judged = sum(self.periods.count(values) for _, values in pairs)
        return np.where(judged > 0, self.periods.sum(np.any(above, axis=0)), np.nan)

    def _peak_season(self) -> Floats:
        """The mean daily 8-hour maximum of a year's highest six consecutive months.

        The months wrap around the year's end, for southern summers. Each run of six must meet the
        standard's percentage.
        """
        months, peaks = Periods.of(self.days, "month"), self.values("8h")
        monthly = np.stack([_by_year(months, f(peaks), 12, 0) for f in (months.sum, months.count)])
        runs = [np.roll(monthly, shift, axis=2) for shift in range(_SEASON_MONTHS)]
        total, count = np.sum(runs, axis=0)
        enough = (count > 0) & (count >= self.standard.capture.percent / 100 * 365 / 2)
        return np.fmax.reduce(total / np.where(enough, count, np.nan), axis=1)


def _by_year(parts: Periods, values: np.ndarray, per_year: int, fill: float) -> np.ndarray:
    """Values of months or quarters, shaped (year, part, station), with `fill` outside the data."""
    before = (parts.starts[0].month - 1) * per_year // 12
    after = -(before + len(values)) % per_year
    return pad(values, before, after, fill).reshape(-1, per_year, values.shape[1])
