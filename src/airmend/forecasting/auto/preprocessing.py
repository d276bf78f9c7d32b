"""How features are presented to the learners, and how strongly each kind is regularised."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from airmend.core.arrays import Floats, Ints
from airmend.forecasting.method import lead_weights
from airmend.models.stored import Stored
from airmend.models.transforms import moments, standardised

FEW_DAYS = 150  # A shorter record shows one kind of weather, so less is learned from it.


class _Regularisation(NamedTuple):
    penalty: float  # In the regression.
    noise: float  # Added for the networks, in standard deviations.
    least_spread: float  # So that a rare or small feature is not blown up.


# The kinds of feature. Saved models hold these words.
_KINDS = {
    "state": _Regularisation(0.1, 1.0, 0),  # The target's own anomaly at the origin.
    "offset": _Regularisation(0.05, 0.5, 0),  # The station against its region.
    "recent": _Regularisation(1.0, 1.0, 0),  # Anything else about the target at the origin.
    "weather": _Regularisation(0.5, 1.0, 0),  # The weather or a user's input at the origin.
    "copollutant": _Regularisation(3.0, 2.0, 0),  # Another pollutant at the origin.
    "slow": _Regularisation(30.0, 1.0, 0),  # Too slow to predict much, but it modifies the rest.
    "yearly": _Regularisation(10.0, 1.0, 0),  # The time of year.
    "daily": _Regularisation(0.3, 1.0, 0.3),  # The time of day, and what is usual then.
    "timing": _Regularisation(0.3, 1.0, 0.3),  # The lead, and the day of the week.
    "past years": _Regularisation(15.0, 2.0, 0.3),  # There are too few to learn much from.
    "event": _Regularisation(0.1, 0.3, 0.3),  # Rare, but plain when it comes.
    "ahead": _Regularisation(0.1, 0.3, 0.3),  # A known variable after the origin.
}
_INTERCEPT = 2.0  # Its penalty: a year that ends lower than it began says little about the next.
_SEASONAL = 8.0  # How much dearer the change of an effect over the year is than the effect.
_SLOWNESS = 30  # How much dearer weather is if it changes only from month to month.
_RIDGE_DAYS = 120  # A penalty of one weighs as much as this many days of data.
_SLOW_DAYS = 450  # Without a second year, a season is only a name for some weeks.
_SEASONAL_DAYS = 700  # From when effects may change over the year, in data finer than daily.


class Feature(NamedTuple):
    """A column's unique name, the driver that explanations count it under, and its kind."""

    name: str
    driver: str
    kind: str


@dataclass
class Preprocessor(Stored):
    """Turns a matrix of features into what the learners take.

    Attributes:
        names: Of the features that the learners were trained on, in order.
        drivers: Of each feature.
        kinds: Of each feature.
        mean: Taken off each feature.
        spread: What it is then divided by.
        seasonal: The features whose effect in the regression changes over the year.
        hours: How far ahead each lead lies.
        bands: The leads' shares in the regression's bands, shaped (lead, band).
        limit: The largest input, in standard deviations.
    """

    names: list[str]
    drivers: list[str]
    kinds: list[str]
    mean: Floats
    spread: Floats
    seasonal: Ints
    hours: Floats
    bands: Floats
    limit: float = 5.0

    @classmethod
    def fit(
        cls, features: list[Feature], matrix: Floats, hours: Floats, days: float
    ) -> Preprocessor:
        """Measure the features of a record that is so many `days` long."""
        names, drivers, kinds = map(list, zip(*features, strict=True))
        mean, spread = moments(matrix[:: len(matrix) // 20_000 + 1])
        spread = np.maximum(spread, [_KINDS[kind].least_spread for kind in kinds])
        mean[np.isin(kinds, "state")] = 0
        spread[np.isin(kinds, ["slow", "yearly"]) & (days < _SLOW_DAYS)] = np.inf
        ample = days >= _SEASONAL_DAYS and hours[0] < 24
        seasonal = np.flatnonzero(np.isin(kinds, ["weather", "daily"]) & ample)
        bands = lead_weights(len(hours), 6 if hours[0] < 24 else 3).astype(np.float32)
        return cls(names, drivers, kinds, mean, spread.astype(np.float32), seasonal, hours, bands)

    @property
    def informed(self) -> bool:
        """Whether any feature comes from known values."""
        return "ahead" in self.kinds

    def standard(self, matrix: Floats) -> Floats:
        """The features in standard deviations, within limits."""
        inputs = np.ascontiguousarray(standardised(matrix, self.mean, self.spread), np.float32)
        return inputs.clip(-self.limit, self.limit, out=inputs)

    def terms(self, inputs: Floats) -> Floats:
        """For the regression: `standard` inputs, seasonal ones times the year's waves, and one."""
        seasonal = inputs[:, self.seasonal]
        crossed = [seasonal * inputs[:, [wave]] for wave in self._of_kind("yearly")]
        return np.concatenate([inputs, *crossed, np.ones_like(inputs[:, :1])], axis=1)

    def term_features(self) -> Ints:
        """The feature behind each of `terms` but the last."""
        return np.r_[: len(self.kinds), np.tile(self.seasonal, len(self._of_kind("yearly")))]

    def penalty(self, inputs: Floats, days_ago: Floats, days: float) -> Floats:
        """The regression's penalty, shaped (term, band), for `standard` rows in time order."""
        penalty = np.array([_KINDS[kind].penalty for kind in self.kinds])
        # A drifting sensor, or the march of the seasons, would otherwise pass for a driver.
        months = np.flatnonzero(np.diff(days_ago // 30, prepend=-1))
        sizes = np.diff(months, append=len(inputs))[:, None]
        slow_share = (np.add.reduceat(inputs, months) ** 2 / sizes).sum(axis=0) / len(inputs)
        penalty *= 1 + _SLOWNESS * slow_share * np.isin(self.kinds, ["weather", "copollutant"])
        penalty = penalty[self.term_features()]
        penalty[len(self.kinds) :] *= _SEASONAL
        reach = np.geomspace(self.hours[0], self.hours[-1], self.bands.shape[1]) / 24
        by_band = np.sqrt(np.minimum(reach, 3)) * _RIDGE_DAYS / days
        by_band *= 1 + (FEW_DAYS / days) ** 2
        return np.outer(np.r_[penalty, _INTERCEPT], by_band)

    def corrector_inputs(self, inputs: Floats, lead: Ints, linear: Floats) -> Floats:
        """The features, the regression's forecast, and the origin's features, fading by lead."""
        soon = 2 * np.exp((self.hours[0] - self.hours) / max(12, 1.5 * self.hours[0]))
        fading = inputs[:, self._at_origin()] * soon.astype(np.float32)[lead, None]
        return np.concatenate([inputs, 2 * linear[:, None], fading], axis=1, dtype=np.float32)

    def noise(self) -> Floats:
        """The networks' input noise, for each column of `corrector_inputs`."""
        noise = np.array([_KINDS[kind].noise for kind in self.kinds]) * np.isfinite(self.spread)
        linear = _KINDS["ahead" if self.informed else "state"].noise
        return np.r_[noise, linear, noise[self._at_origin()] / 2]

    def noisiness(self) -> Floats:
        """The share of `noise` at each lead: the first hours have more examples to learn from."""
        return np.interp(self.hours, [1, 24], [0.4, 1]).astype(np.float32)

    def _at_origin(self) -> Ints:
        return self._of_kind("state", "offset", "recent", "weather")

    def _of_kind(self, *kinds: str) -> Ints:
        return np.flatnonzero(np.isin(self.kinds, kinds))
