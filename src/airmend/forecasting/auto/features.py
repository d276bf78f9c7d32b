"""The learners' features, with a row for each origin, lead and station.

A saved model selects its features by name. So a new one is one more `yield`, and one whose formula
changes takes a new name.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from airmend.core.arrays import Floats, Ints
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.core.variables import MODEL_SUFFIX, POLLUTANTS
from airmend.forecasting.auto import box_model
from airmend.forecasting.auto.covariates import Covariate, Covariates
from airmend.forecasting.auto.preprocessing import FEW_DAYS, Feature
from airmend.forecasting.auto.profile import Profile
from airmend.forecasting.auto.seasons import YEAR, DailyMeans, Seasons, day_numbers
from airmend.models import calendar
from airmend.models.features import (
    any_present,
    by_slot,
    decayed_mean,
    fallback,
    lagged,
    mean_present,
    select,
    trailing_mean,
)
from airmend.models.stored import Stored
from airmend.models.transforms import PowerTransform
from airmend.models.weather import WIND

# The drivers that explanations name, beside those of the covariates.
OWN = "recent level"
NEIGHBOURS = "neighbours"
UPWIND = "upwind stations"
CYCLE = "time of day"
WEEK = "calendar"
SEASON = "season"

Columns = Iterator[tuple[Feature, np.ndarray]]

POWER = 0.35
_LOCAL = (*WIND, "ws", "rh", "temp")  # The weather whose effect differs from place to place.
_WIDE = (*_LOCAL, "rain")  # The weather that is also averaged over the regions around.
_DAY = DAY.to_timedelta64()


class ForecastCells(NamedTuple):
    """For each row, its position among `Covariates.origins`, its lead from zero, and station."""

    origin: Ints
    lead: Ints
    station: Ints


class ForecastRows(NamedTuple):
    """A forecast on the transformed scale is `base`, plus `scale` times what the learners add."""

    features: list[Feature]
    matrix: Floats
    start: dict[str, Floats]
    scale: Floats

    @property
    def base(self) -> Floats:
        """The starting forecast."""
        return np.sum(list(self.start.values()), axis=0)


@dataclass
class TargetStatistics(Stored):
    """What a model keeps of a target's training record.

    Attributes:
        name: The variable.
        transform: Its scale.
        usual: Each station's mean on that scale.
        deviation: The mean distance from a recent mean.
        fading: The share of an anomaly that is gone by each lead.
        days: The daily means.
        persistence: The weight of `Profile.lasting` in the starting forecast. It is near one if
            the record is too short to show how long anomalies last.
    """

    name: str
    transform: PowerTransform
    usual: Floats
    deviation: float
    fading: Floats
    days: DailyMeans
    persistence: float

    @classmethod
    def fit(cls, name: str, history: Grid, leads: int) -> TargetStatistics:
        transform = PowerTransform.of(name, history[name], POWER).with_noise(history[name])
        transformed = transform.apply(history[name]).astype(np.float32)
        usual = fallback(mean_present(transformed, 0), mean_present(transformed, (0, 1)), 0.0)
        anomaly = transformed - trailing_mean(transformed, history.steps_in(28 * DAY))
        kept = _autocorrelation(trailing_mean(anomaly, history.steps_in(DAY)), leads)
        away = fallback(mean_present(np.abs(anomaly), (0, 1)), 0.0)
        deviation = float(away + 1e-3 * np.abs(usual).mean()) or 1.0  # Never zero.
        days = DailyMeans.of(history.times.to_numpy(), transformed)
        persistence = 1 / (1 + (any_present(days.means, axis=1).sum() / FEW_DAYS) ** 2)
        return cls(name, transform, usual, deviation, 1 - kept, days, float(persistence))


class FeatureBuilder:
    """Computes features from a target's history. None uses anything after its row's origin."""

    def __init__(self, target: TargetStatistics, history: Grid, covariates: Covariates) -> None:
        self.target, self.covariates = target, covariates
        self.regions, constants = covariates.regions, covariates.constants
        self.step, self.day = history.step.to_timedelta64(), history.steps_in(DAY)
        self.times = history.times.to_numpy()
        self.transformed = target.transform.apply(history[target.name]).astype(np.float32)
        usual = np.pad(target.usual, (0, len(history.stations) - len(target.usual)), "median")
        self.profile = Profile.of(
            self.transformed, self.day, self.regions, usual, target.deviation, constants
        )
        days = DailyMeans.of(self.times, self.transformed).after(target.days)
        self.seasons = Seasons(days, self.regions, usual, constants)

    def last_whole_day(self, origins: Ints) -> Ints:
        """The number of the last day that is over once each origin's step is."""
        ends = day_numbers(self.times[origins] + self.step) - 1
        return np.minimum(ends, day_numbers(self.times[origins]))

    def same_slot(self, origins: Ints, leads: Ints, days: int = 1) -> Ints:
        """The last step, up to each origin, at the lead's place in a cycle of so many days."""
        period = days * self.day
        return np.maximum(origins + leads % period + 1 - period, 0)

    def rows(self, cells: ForecastCells, names: Sequence[str] = ()) -> ForecastRows:
        """The starting forecast of `cells`, and the features in `names`; by default, all."""
        now, station = self.covariates.origins[cells.origin], cells.station
        level, scale = self.profile.level[now, station], self.profile.scale[now, station]
        then = self.times[now] + (cells.lead + 1) * self.step
        known, constants = self.last_whole_day(now), self.covariates.constants
        anomalies = self.seasons.anomalies(known, day_numbers(then), station, level)
        season = constants.change_prior * anomalies["seasonal change"]
        season += constants.normal_prior * anomalies["seasonal normal"]
        lasting = self.profile.lasting(now, station, (cells.lead + 1) / self.day)
        start = {
            "usual level": level,
            CYCLE: self.profile.cycle[self.same_slot(now, cells.lead), station],
            OWN: self.target.persistence * scale * lasting,
            SEASON: self.target.fading[cells.lead] * season,
        }
        columns = [
            (Feature(n, SEASON, "past years"), each / scale) for n, each in anomalies.items()
        ]
        columns += self._at_origin(now, station)
        columns += self._calendar(now, cells, then, start[CYCLE] / scale)
        if self.day > 1:
            columns += self._daily(now, cells, then, start[CYCLE] / scale, scale)
        used = {name.rpartition(": ")[0] for name in names}
        columns += self._of_covariates(cells, used or self.covariates.related_to(self.target.name))
        if self.covariates.surroundings.has_rings:
            columns += self._upwind(cells)
        by_name = {feature.name: (feature, values) for feature, values in columns}
        features, chosen = zip(*select(by_name, names or by_name), strict=True)
        return ForecastRows(list(features), np.array(chosen, np.float32).T, start, scale)

    def _at_origin(self, now: Ints, station: Ints) -> Columns:
        profile, region, at = self.profile, self.regions.of[station], (now, station)
        for name, values in profile.own():
            yield Feature(name, OWN, "state"), values[at]
        if len(self.target.usual) > self.regions.count:
            for name, values in profile.neighbours():
                kind = "state" if name in ("now", "before") else "recent"
                yield Feature(f"regional {name}", NEIGHBOURS, kind), values[now, region]
            for name, values in profile.offsets(now, station):
                yield Feature(name, OWN, "offset"), values
            scatter = self.regions.mean(np.abs(profile.anomaly - profile.regional))
            yield (
                Feature("regional scatter", NEIGHBOURS, "recent"),
                decayed_mean(scatter, 3)[now, region],
            )
            yield (
                Feature("regional drift", NEIGHBOURS, "recent"),
                self.regions.mean(profile.drift)[now, region],
            )
            lower = self.regions.mean(profile.level)[now, region] - profile.level[at]
            yield Feature("regional level", NEIGHBOURS, "recent"), lower / profile.scale[at]
        yield Feature("drift", OWN, "recent"), profile.drift[at]
        yield Feature("skew", OWN, "recent"), profile.skew[at]
        yield Feature("size", OWN, "recent"), np.abs(profile.anomaly[at])
        lately = trailing_mean(profile.anomaly, self.day)
        yield Feature("size lately", OWN, "recent"), np.abs(lately[at])
        yield Feature("sign lately", OWN, "recent"), np.tanh(lately[at])
        yield Feature("age", OWN, "recent"), np.minimum(profile.age[at] / self.day, 2)
        change = np.abs(profile.anomaly - lagged(profile.anomaly, 1))
        jitter = decayed_mean(change, max(self.day / 2, 4))[at]
        yield Feature("jitter", OWN, "slow"), np.log(jitter + 0.05)
        yield Feature("scale", OWN, "slow"), np.log(profile.scale[at])
        yield Feature("level", OWN, "slow"), profile.level[at]
        value = profile.level[at] + profile.cycle[at] + profile.anomaly[at] * profile.scale[at]
        yield Feature("value", OWN, "slow"), value

    def _calendar(
        self, now: Ints, cells: ForecastCells, then: np.ndarray, cycle: Floats
    ) -> Columns:
        yield Feature("lead", OWN, "timing"), np.log1p(cells.lead)
        weekday = calendar.weekday(then)
        resting, rested = weekday == 6, calendar.weekday(self.times[now]) >= 5
        if country := self.covariates.country:
            holiday = calendar.is_holiday(then, country)
            resting |= holiday
            rested |= calendar.is_holiday(self.times[now], country)
            yield Feature("holiday", WEEK, "timing"), holiday
            # Each distinct time is worked out once.
            times, which = np.unique(then + self.step // 2, return_inverse=True)
            smoke = calendar.fireworks(times, country)
            yield Feature("fireworks", WEEK, "event"), np.max([*smoke.values()], axis=0)[which]
            for festival, each in smoke.items():
                yield Feature(f"fireworks: {festival}", WEEK, "event"), each[which]
        yield Feature("saturday", WEEK, "timing"), weekday == 5
        yield Feature("sunday", WEEK, "timing"), resting
        yield Feature("weekend now", WEEK, "recent"), rested
        weekly, week = self.profile.weekly(), (self.same_slot(now, cells.lead, 7), cells.station)
        yield Feature("regional weekly", WEEK, "timing"), self.regions.around(weekly)[week]
        yield Feature("weekly", WEEK, "timing"), weekly[week]
        yield from _waves("year", SEASON, "yearly", day_numbers(then) / YEAR)
        if self.day > 1:
            yield Feature("weekend cycle", WEEK, "timing"), cycle * (resting | (weekday == 5))

    def _daily(
        self, now: Ints, cells: ForecastCells, then: np.ndarray, cycle: Floats, scale: Floats
    ) -> Columns:
        yield Feature("cycle", CYCLE, "daily"), cycle
        slot = self.same_slot(now, cells.lead), cells.station
        for name, values in self.profile.cycles.items():
            yield Feature(f"{name} cycle", CYCLE, "timing"), fallback(values[slot], 0.0) / scale
        # What the last few days have added to the cycle, at this hour and at those beside it.
        unusual = np.tanh(self.profile.anomaly - trailing_mean(self.profile.anomaly, self.day))
        beside = [self.same_slot(now, cells.lead + side * -(-self.day // 24)) for side in (-1, 1)]
        for days in 1.5, 4:
            added = by_slot(decayed_mean, unusual, self.day, days)
            yield Feature(f"hour over {days} days", CYCLE, "timing"), added[slot]
            yield (
                Feature(f"hours beside over {days} days", CYCLE, "timing"),
                (added[beside[0], cells.station] + added[beside[1], cells.station]) / 2,
            )
        turns, turns_now = (
            (each - each.astype("M8[D]")) / _DAY for each in (then, self.times[now])
        )
        yield from _waves("day", CYCLE, "daily", turns)
        yield from _waves("half day", CYCLE, "daily", 2 * turns)
        yield from _waves("day now", CYCLE, "recent", turns_now)
        # How much of an anomaly lasts depends on the hour at which it is seen, and is asked for.
        latest = decayed_mean(self.profile.regional, self.day / 12)[now, cells.station]
        lately = decayed_mean(self.profile.anomaly, 0.75 * self.day)[now, cells.station]
        yield Feature("lately by cycle", OWN, "timing"), lately * cycle
        yield from _waves("lately by day", OWN, "recent", turns, lately)
        yield from _waves("lately by half day", OWN, "recent", 2 * turns, lately)
        yield from _waves("latest by day now", OWN, "recent", turns_now, latest)

    def _of_covariates(self, cells: ForecastCells, used: Collection[str]) -> Columns:
        covariates, at = self.covariates, (cells.origin, self.regions.of[cells.station])
        for name, covariate in covariates.by_name.items():
            if name not in used:
                continue
            kind = (
                "copollutant"
                if name in POLLUTANTS
                else "slow"
                if name.endswith(" size")
                else "weather"
            )
            # Weather systems are larger than a city, and many sensors err less than a few.
            wider = covariates.surroundings.wider_area if name in _WIDE else None
            for span, values in covariate.means.items():
                yield Feature(f"{name}: {span}", covariate.driver, kind), values[at]
                if wider is not None:
                    around = fallback(values, 0.0) @ wider.T
                    yield Feature(f"{name}: around {span}", covariate.driver, kind), around[at]
            if name.removesuffix(MODEL_SUFFIX) not in POLLUTANTS:
                yield Feature(f"{name}: normal", covariate.driver, "slow"), covariate.normal[at]
            for span, values in covariates.future_means(covariate):
                yield Feature(f"{name}: {span}", covariate.driver, "ahead"), values[*at, cells.lead]
                if wider is not None and span.startswith("until then"):
                    around = (wider @ values)[*at, cells.lead]
                    yield Feature(f"{name}: around {span}", covariate.driver, "ahead"), around
                if span == "until then 10h" and name in _LOCAL:
                    yield from self._of_coming_weather(name, cells, values[*at, cells.lead])
        anomaly = self.profile.anomaly[covariates.origins[cells.origin], cells.station]
        for name, left, stock in box_model.clearing(covariates):
            yield Feature(f"left by {name}", "wind", "ahead"), left[*at, cells.lead]
            yield Feature(f"anomaly left by {name}", OWN, "ahead"), left[*at, cells.lead] * anomaly
            yield Feature(f"stock under {name}", "wind", "ahead"), stock[*at, cells.lead]
        for name, driver, values in box_model.carried(covariates):
            yield Feature(name, driver, "ahead"), values[*at, cells.lead]

    def _of_coming_weather(self, name: str, cells: ForecastCells, coming: Floats) -> Columns:
        """How the effect of an element's `coming` mean depends on the place and on the hour."""
        covariate, now = self.covariates.by_name[name], self.covariates.origins[cells.origin]
        if self.regions.count > 1:
            local = self._response(covariate)[now, cells.station] * coming
            yield Feature(f"{name}: local effect", covariate.driver, "ahead"), local
        slot = self.same_slot(now, cells.lead)
        if name not in WIND:
            cycle = self.profile.cycle[slot, cells.station] / self.profile.scale[now, cells.station]
            yield Feature(f"{name}: by cycle", covariate.driver, "ahead"), coming * cycle
        # The pollutant's own cycle already holds the effect of what is usual at the hour.
        for hours in 3, 10:
            lately = decayed_mean(fallback(covariate.past, 0.0), hours * self.day / 24)
            usual = by_slot(decayed_mean, lately - trailing_mean(lately, self.day), self.day, 7)
            yield (
                Feature(f"{name}: usual until then {hours}h", covariate.driver, "ahead"),
                usual[slot, self.regions.of[cells.station]],
            )

    def _response(self, covariate: Covariate) -> Floats:
        """Each station's anomaly, regressed on a covariate's running mean over the last weeks.

        The learners pool all stations, but a wind that clears one town brings smoke to the next.
        """
        cause = decayed_mean(fallback(covariate.past, 0.0), 10 * self.day / 24)
        products = decayed_mean(self.profile.anomaly * cause[:, self.regions.of], 21 * self.day)
        return products / (decayed_mean(cause**2, 21 * self.day) + 0.1)[:, self.regions.of]

    def _upwind(self, cells: ForecastCells) -> Columns:
        covariates, at = self.covariates, (cells.origin, cells.station)
        recent, earlier = (
            decayed_mean(self.profile.anomaly, max(steps, 0.3))[covariates.origins]
            for steps in (self.day / 12, 0.75 * self.day)
        )
        series = {"anomaly": recent, "tendency": recent - earlier}
        winds = {
            name: [each[cells.origin, self.regions.of[cells.station], cells.lead] for each in parts]
            for name, parts in box_model.steering(covariates)
        }
        for name, *parts in covariates.surroundings.around(series):
            mean, east, north = (each[at] for each in parts)
            yield Feature(name, UPWIND, "recent"), mean
            yield Feature(f"{name} to the east", UPWIND, "recent"), east
            yield Feature(f"{name} to the north", UPWIND, "recent"), north
            for wind, (eastward, northward) in winds.items():
                yield (
                    Feature(f"{name} upwind {wind}", UPWIND, "recent"),
                    -east * eastward - north * northward,
                )


def _autocorrelation(series: Floats, lags: int) -> Floats:
    """At lags from 1, pooled over the columns, and never rising or negative."""
    flat = fallback(series, 0.0).ravel()
    shifts = np.arange(1, lags + 1) * series.shape[1]
    products = np.array([flat[shift:] @ flat[:-shift] for shift in shifts])
    return np.minimum.accumulate(products / (flat @ flat + 1e-9)).clip(0, 1)


def _waves(name: str, driver: str, kind: str, turns: Floats, size: Floats | float = 1.0) -> Columns:
    angle = (2 * np.pi * (turns % 1)).astype(np.float32)
    yield Feature(f"{name} sine", driver, kind), size * np.sin(angle)
    yield Feature(f"{name} cosine", driver, kind), size * np.cos(angle)
