"""Checked readings as daily means, with each day's weather and calendar as regression columns."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.errors import InputError
from airmend.core.geometry import wind_components, wind_direction
from airmend.core.messages import collected_notes
from airmend.core.options import DAY, Names, format_duration, parse_names
from airmend.core.variables import WEATHER
from airmend.models.calendar import weekday
from airmend.models.columns import choose_variables
from airmend.models.features import fallback, median_present
from airmend.models.transforms import moments, standardised
from airmend.quality import Prepared
from airmend.standards.averaging import CAPTURE
from airmend.trends.regression import UNKNOWN
from airmend.trends.seasons import YEAR, usual, waves
from airmend.trends.slopes import WeeklySeries
from airmend.trends.weather import DIURNAL, SEASONAL, Features, weather_features

NO_WEATHER = "Without weather, trends and effects are raw. Add its files, or give --fetch weather."
NOT_POSITIVE = "too many daily means are zero or less for a change in percent"

_FLOOR = 0.05  # Of the median. Lower daily means count as this, or their logarithms would rule.
_MOST_NOT_POSITIVE = 0.25
_FEWEST_WEATHER_DAYS = 0.5  # Of the days with readings.
_FEWEST_ANEMOMETERS = 3  # For their median to show which one moved.
_MOST_DEVIATIONS = 5
_PARTS_OF_DAY = ((7, 19), (17, 24))
# The expected size of each kind of effect, in standard deviations of the white noise.
_WEATHER, _WEATHER_BY_SEASON, _SEASON = 0.25, 0.08, 1.2
_SEASON_WAVES = 4


class DailyWeather(NamedTuple):
    """One station's weather by day.

    Attributes:
        features: Shaped (day, feature). A gap holds the usual value for the time of year.
        seasonal: The features whose effect depends on the season.
        known: The days on which any of it was measured.
    """

    features: Floats
    seasonal: Mask
    known: Mask

    def design(self, days: Floats, fitted: Mask) -> Floats:
        """Regression columns, scaled by the `fitted` days alone."""
        scores = standardised(self.features, *moments(self.features[fitted]))
        scores = scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        by_season = scores[:, self.seasonal, None] * waves(days, 1)[:, None]
        return np.c_[_WEATHER * scores, _WEATHER_BY_SEASON * by_season.reshape(len(days), -1)]


class DailyData:
    """The readings of `variables` that no check rejects, and the weather beside them.

    Attributes:
        table: The rows behind `grid`.
        grid: The readings at their own step.
        dates: Every day from the first to the last.
        days: The same, counted from 1970.
        means: For each variable, daily means shaped (day, station). A day needs 75% of its steps.
    """

    def __init__(self, data: Prepared, variables: Names | None, inputs: Names | None) -> None:
        asked = parse_names(inputs)
        self.variables, others = choose_variables(data.table, parse_names(variables), asked)
        self._inputs = [name for name in others if name in WEATHER or name in asked]
        if (step := data.step_for(self.variables)) > DAY:
            raise InputError(
                f"The data have a step of {format_duration(step)}. This needs daily or finer "
                "readings."
            )
        checked = data.for_model(self.variables, self._inputs)
        self.table, self.grid = checked.table, checked.usable
        self._inputs_grid = self.grid
        if data.sources:  # One model throughout, where the stations' own may have gaps and moves.
            fetched = replace(data.fetching(None, for_forecast=True), check=False, overrides=None)
            with collected_notes():
                self._inputs_grid = fetched.for_model(self.variables, self._inputs).usable
        self.stations = self.grid.stations
        self._medians: dict[str, Floats] = {}
        self._speed_scales: dict[int, Floats] = {}
        self.dates = pd.date_range(*self.grid.times[[0, -1]].normalize(), unit="us")
        self.days = self.dates.to_numpy().astype("M8[D]").astype(float)
        self._starts = self.grid.times.searchsorted(self.dates)
        needed = CAPTURE * (DAY // self.grid.step)
        self.means = {name: self.by_day(self.grid[name], needed) for name in self.variables}
        if not any(np.isfinite(each).any() for each in self.means.values()):
            raise InputError(
                f"No day has readings for {CAPTURE:.0%} of its time. To accept fewer, give "
                "--step 1D and a lower --step-capture."
            )

    @property
    def has_weather(self) -> bool:
        """Whether any station has any weather, or another input."""
        return any(np.isfinite(self._inputs_grid[name]).any() for name in self._inputs)

    @cached_property
    def day_of_step(self) -> np.ndarray:
        """For each time of `grid`, its position in `dates`."""
        return np.repeat(np.arange(len(self.days)), np.diff([*self._starts, len(self.grid.times)]))

    def by_day(self, values: Floats, needed: float = 1) -> Floats:
        """Daily means of values at the grid's times; NaN with fewer than `needed` of them."""
        present = ~np.isnan(values)
        count = np.add.reduceat(present, self._starts, dtype=np.int32)
        total = np.add.reduceat(np.where(present, values, 0), self._starts)
        return total / np.where(count >= max(needed, 1), count, np.nan)

    def calendar(self, season: float = _SEASON) -> Floats:
        """Regression columns for the level, the season, the weekday and the turn of the year."""
        return np.c_[np.full(len(self.days), UNKNOWN), season * self._waves, self._kinds_of_day]

    def weather_series(self, station: int) -> dict[str, Floats]:
        """A station's inputs at each step. Weather that it lacks is the network's median."""
        read = np.any([np.isfinite(each[:, station]) for each in self.means.values()], axis=0)
        found = {}
        for name in self._inputs:
            least = max((name != "rain") * _FEWEST_WEATHER_DAYS * read.sum(), 1)
            own = np.ascontiguousarray(self._inputs_grid[name][:, station])
            if self._days_with(own)[read].sum() >= least:
                found[name] = self._on_one_anemometer(station, own) if name == "ws" else own
            elif name in WEATHER and self._days_with(self._network(name))[read].sum() >= least:
                found[name] = self._network(name)
        return found

    def weather(self, station: int) -> DailyWeather:
        """A station's weather by day. It has no features if there is no weather to be had."""
        series = self.weather_series(station)
        features = weather_features(series, self.grid.step)
        daily: Features = {name: self.by_day(values) for name, values in features.items()}
        for name in DIURNAL if self.grid.step < DAY else ():
            for number, part in enumerate(self._parts_of_day if name in features else ()):
                daily[f"{name} {number}"] = self.by_day(features[name] + part) - daily[name]
        daily = {name: values for name, values in daily.items() if np.isfinite(values).any()}
        columns = np.reshape(list(daily.values()), (len(daily), len(self.days))).T
        measured = [name for name in series if name != "rain"] or list(series)
        known = np.zeros(len(self.days), bool)
        for name in measured:
            known |= self._days_with(series[name])
        filled = fallback(columns, usual(self.days, columns))
        return DailyWeather(filled, np.isin(list(daily), SEASONAL), known)

    def _on_one_anemometer(self, station: int, speed: Floats) -> Floats:
        """Wind speeds without any step in their ratio to the network's, such as a move makes."""
        if station not in self._speed_scales:
            self._speed_scales[station] = scale = np.ones(len(self.days))
            if self._compares_speeds:
                own, network = (logarithms(self.by_day(x)) for x in (speed, self._network("ws")))
                if np.isfinite(own - network).sum() > YEAR:
                    for change in WeeklySeries(self.days, own - network).changes():
                        scale[self.days < change.day] *= np.exp(change.size.mean)
        return speed * self._speed_scales[station][self.day_of_step]

    @cached_property
    def _compares_speeds(self) -> bool:
        measured = np.isfinite(self._inputs_grid["ws"]).any(0).sum()
        return self._inputs_grid is self.grid and bool(measured >= _FEWEST_ANEMOMETERS)

    def _days_with(self, values: Floats) -> Mask:
        return np.logical_or.reduceat(np.isfinite(values), self._starts)

    @cached_property
    def _waves(self) -> Floats:
        return waves(self.days, _SEASON_WAVES)

    @cached_property
    def _kinds_of_day(self) -> Floats:
        """The seven weekdays, the days from Christmas Eve to New Year, and Christmas itself."""
        date = (100 * self.dates.month + self.dates.day).to_numpy()
        holidays = np.c_[(date >= 1224) | (date == 101), np.isin(date, (1225, 1226))]
        return np.c_[np.eye(7)[weekday(self.dates.to_numpy())], holidays]

    @cached_property
    def _parts_of_day(self) -> list[Floats]:
        """Zero within each part, and NaN outside it."""
        hour = self.grid.times.hour
        return [np.where((hour >= a) & (hour < b), 0, np.nan) for a, b in _PARTS_OF_DAY]

    def _network(self, name: str) -> Floats:
        """A weather variable's median over the stations."""
        if name not in self._medians:
            values = self._inputs_grid[name]
            if name == "wd":
                flows = wind_components(np.ones(1), values)
                self._medians[name] = wind_direction(*(median_present(each, 1) for each in flows))
            else:
                self._medians[name] = median_present(values, 1)
        return self._medians[name]


def logarithms(means: Floats, reference: Floats | None = None) -> Floats:
    """The logarithms of one series; all NaN if over a quarter of it is zero or less.

    Values below a twentieth of the median count as that. `reference` is the part of the series by
    which both are judged; by default all of it.

    >>> np.exp(logarithms(np.array([-1, 20, 20, 40, 60, np.nan]))).round().tolist()
    [1.0, 20.0, 20.0, 40.0, 60.0, nan]
    """
    reference = means if reference is None else reference
    held = reference[np.isfinite(reference)]
    if not len(held) or np.mean(held <= 0) > _MOST_NOT_POSITIVE:
        return np.full(len(means), np.nan)
    return np.log(np.maximum(means, _FLOOR * np.median(held)))
