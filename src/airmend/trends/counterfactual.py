"""What a station would have measured in a period, learnt from the days before it alone."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from airmend.core.arrays import Floats, Mask
from airmend.core.correlation import correlations
from airmend.core.errors import ShortRecordError, counted
from airmend.models.features import mean_present
from airmend.models.smoothing import running_mean
from airmend.trends.daily import NOT_POSITIVE, DailyData, DailyWeather, logarithms
from airmend.trends.regression import Design, NoiseModels, Regression
from airmend.trends.seasons import YEAR, waves

LONGEST_HISTORY = 3 * 365  # Days. Older ones say little about the present.
FEWEST_DAYS = 30

# Besides spells of a day or two, the level wanders over weeks and over years. That wandering is
# most of the uncertainty of a mean over months.
_NOISE = NoiseModels.of(
    *(
        (prior, {1.5: 2, 30: weeks, 700: years})
        for weeks, (prior, years) in product([0.2, 0.8], [(1, 1.2), (0.05, 10)])
    )
)
_LOOSENING = (1, 30)
# The expected size of each kind of effect, in standard deviations of the white noise.
_SLOPE, _CONTROLS_MEAN, _ONE_CONTROL, _CONTROLS_BEND, _UNSEEN_SEASON = 0.2, 20, 1, 0.3, 4
_MOST_CONTROLS = 20
_FEWEST_CONTROL_DAYS = 0.5  # Of the station's own, before the start and after it.
_LEVEL_HALF_LIFE = 15


@dataclass(frozen=True)
class Counterfactual:
    """A period's observed and expected mean, over the days that have both.

    Attributes:
        error: The standard error of the logarithm of `expected`.
        controls: How many control stations went in.
        daily: What was expected on each day of the record: a fit before the period, a prediction
            in it, and NaN on days that were not used.
    """

    observed: float
    expected: float
    error: float
    days: int
    controls: int
    daily: Floats

    @property
    def score(self) -> float:
        """How many standard errors the observed mean lies above the expected one."""
        return float(np.log(max(self.observed / self.expected, 1e-9)) / self.error)


def counterfactual(
    daily: DailyData, means: Floats, weather: DailyWeather, controls: Floats, period: range
) -> Counterfactual:
    """Predict a station's daily `means` in a `period`, given as positions in `daily.dates`.

    The logarithms are regressed on the weather, the calendar and the (day, station) `controls`.

    Raises:
        ShortRecordError: With the reason, if the series cannot be tested.
    """
    position = np.arange(len(means)) - period.start
    before = np.isfinite(means) & (position < 0) & (position >= -LONGEST_HISTORY)
    after = np.isfinite(means) & (position >= 0) & (position < len(period))
    _require_days(before, after)
    target = logarithms(means, means[before])
    if np.isnan(target).all():
        raise ShortRecordError(NOT_POSITIVE)
    anomalies = _control_anomalies(target, controls, before, after)
    if count := anomalies.shape[1]:
        reported = np.isfinite(anomalies).any(1)
        before, after = before & reported, after & reported
        _require_days(before, after)
    days = daily.days
    seen_a_year = np.ptp(days[before]) > 0.9 * YEAR
    design = np.c_[
        daily.calendar() if seen_a_year or count else daily.calendar(_UNSEEN_SEASON),
        _SLOPE * position / YEAR,
        weather.design(days, before),
        _control_columns(days, anomalies),
    ]
    centre = target[before].mean()
    history = Design(days[before], design[before], _NOISE)
    fit = Regression(history, target[before] - centre, loosening=_LOOSENING)
    logs = np.where(before, centre + design @ fit.coefficients, np.nan)
    logs += running_mean((target - logs)[:, None], _LEVEL_HALF_LIFE)[:, 0]
    # A mean is above the exponential of the mean logarithm, by a ratio that the fit shows.
    ratio = means[before].sum() / np.exp(logs[before] + np.nanmean(target - logs)).sum()
    logs[after] = centre + fit.predict(days[after], design[after])
    expected = ratio * np.exp(logs)
    shares = expected[after] / expected[after].sum()
    error = fit.predict_mean(days[after], design[after], shares).deviation
    observed = float(means[after].mean())
    return Counterfactual(observed, expected[after].mean(), error, after.sum(), count, expected)


def _require_days(before: Mask, after: Mask) -> None:
    if before.sum() < FEWEST_DAYS:
        found = counted(int(before.sum()), "day")
        raise ShortRecordError(f"it has {found} of readings before, and needs {FEWEST_DAYS}")
    if not after.any():
        raise ShortRecordError("no day of the period has enough readings for a mean")


def _control_anomalies(target: Floats, controls: Floats, before: Mask, after: Mask) -> Floats:
    """The centred logarithms of the controls that ran in both periods and follow it best."""
    logs = np.reshape([logarithms(each, each[before]) for each in controls.T], (-1, len(target))).T
    ran = [np.isfinite(logs[days]).mean(0) >= _FEWEST_CONTROL_DAYS for days in (before, after)]
    logs = logs[:, ran[0] & ran[1]]
    if logs.shape[1] > _MOST_CONTROLS:
        likeness = np.nan_to_num(correlations(target[before, None], logs[before])[0][0])
        logs = logs[:, np.argsort(-likeness, kind="stable")[:_MOST_CONTROLS]]
    return logs - mean_present(logs[before], 0)


def _control_columns(days: Floats, anomalies: Floats) -> Floats:
    """The controls' mean, whose effect may bend and vary with the season, and each one's rest."""
    if not anomalies.shape[1]:
        return anomalies
    mean = np.nan_to_num(mean_present(anomalies, 1, keepdims=True))
    return np.c_[
        _CONTROLS_MEAN * mean,
        _CONTROLS_BEND * mean * np.c_[mean, waves(days, 1)],
        _ONE_CONTROL * np.nan_to_num(anomalies - mean),
    ]
