"""Taking the weather out: what each reading would have been in the usual weather.

A reading is multiplied by the ratio of what the usual weather brings to what the actual weather
brought. Nothing else about it is modelled, so a step in emissions stays a step.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError, ShortRecordError
from airmend.core.messages import warn
from airmend.core.options import DAY, Names, parse_count
from airmend.io.names import with_values_named
from airmend.io.row_labels import labelled_like
from airmend.models.columns import name_series
from airmend.models.features import fallback
from airmend.models.smoothing import running_mean
from airmend.parallel.tasks import run_tasks
from airmend.quality import Data, Overrides, prepare
from airmend.trends.daily import DailyData, DailyWeather, logarithms
from airmend.trends.regression import Design, NoiseModels, Regression
from airmend.trends.seasons import YEAR, usual, waves
from airmend.trends.weather import weather_features

SUFFIX = "_normalized"

_FEWEST_DAYS = 30
# The slow components take up trends and steps, which would otherwise be put down to the weather.
_NOISE = NoiseModels.of((1, {2: 2, 200: 2}))
_LOOSENING = (1, 30)
_LEVEL_HALF_LIFE = 30 * DAY
_MOST_TRAINING_STEPS = 20_000
_WIDEST_RATIO = 10
_TREES: dict[str, Any] = {
    "objective": "poisson",
    "rounds": 50,
    "learning_rate": 0.25,
    "num_leaves": 20,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.5,
    "max_bin": 31,
}


def normalize(
    data: Data,
    variables: Names | None = None,
    *,
    inputs: Names | None = None,
    check: bool = True,
    overrides: Overrides | None = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """What each reading would have been under the usual weather for its season and hour.

    Args:
        data: A table, or files, as `read` takes them, with weather.
        variables: By default, every pollutant.
        inputs: Further numeric columns, whose effect is to be taken out with the weather's.
        check: Leave out the readings that `check` rejects.
        overrides: Readings to keep or reject, as for `check`.
        reading: Options of `read`.

    Returns:
        The table, with a column such as `pm25_normalized` after each variable. That is empty for
        estimates, for rejected readings and on days without weather.

    >>> import airmend
    >>> table = normalize(airmend.generate(stations=1, days=60, faults=False), "pm25")
    >>> bool(table["pm25_normalized"].std() < table["pm25"].std())
    True
    """
    seed = parse_count("seed", seed)
    reading = with_values_named(reading, data, variables)
    daily = DailyData(prepare(data, check, overrides, **reading), variables, inputs)
    if not daily.has_weather:
        raise InputError(
            "The data hold no weather to take out. Add weather files, or give --fetch weather."
        )
    work, stations = partial(_normalized_steps, daily, seed), range(len(daily.stations))
    values = np.stack(list(run_tasks(work, stations, "local", "Taking out the weather")), axis=1)
    lacking = np.isnan(values).all(0)
    lacking &= np.transpose([np.isfinite(daily.grid[name]).any(0) for name in daily.variables])
    need = f"A series needs {_FEWEST_DAYS} days with weather and with a mean above zero."
    if np.isnan(values).all():
        raise ShortRecordError(f"Nothing could be normalised. {need}")
    if lacking.any():
        warn(f"Not normalised: {name_series(daily.stations, daily.variables, lacking)}. {need}")
    if len(daily.days) < 2 * YEAR - 1:
        warn("The record is under two years long, so its own weather stands for the usual.")
    cells, names = daily.grid.locate(daily.table), [name + SUFFIX for name in daily.variables]
    table = daily.table.drop(columns=names, errors="ignore")
    for layer, name in enumerate(daily.variables):
        table.insert(table.columns.get_loc(name) + 1, names[layer], values[:, :, layer][cells])
    return labelled_like(table, data, reading)


def daily_factors(daily: DailyData, station: int) -> dict[str, Floats]:
    """For each variable, what takes the weather out of a day's mean; NaN if that is unknown."""
    weather = daily.weather(station)
    return {name: _factors(daily, weather, each[:, station]) for name, each in daily.means.items()}


def _factors(daily: DailyData, weather: DailyWeather, means: Floats) -> Floats:
    days, target = daily.days, logarithms(means)
    fitted = np.isfinite(target) & weather.known
    if fitted.sum() < _FEWEST_DAYS:
        return np.full(len(days), np.nan)
    columns = weather.design(days, fitted)
    design = Design(days[fitted], np.c_[columns, daily.calendar()][fitted], _NOISE)
    fit = Regression(design, target[fitted] - target[fitted].mean(), loosening=_LOOSENING)
    effect = np.where(weather.known, columns @ fit.coefficients[: columns.shape[1]], np.nan)
    brought = np.exp(effect[:, None] - usual(days, effect[:, None]))
    # Bad days add more than good ones take away, the more so in a changeable season.
    return (usual(days, brought).clip(1) / brought)[:, 0]


def _normalized_steps(daily: DailyData, seed: int, station: int) -> Floats:
    """One station's normalised values, shaped (time, variable).

    Trees share out a day's correction among its steps. The day's mean is the regression's, which
    tells a drift in the weather from a trend, as trees cannot.
    """
    factors, grid = daily_factors(daily, station), daily.grid
    features = _tree_features(daily, station) if grid.step < DAY else None
    found = []
    for name, factor in factors.items():
        values = grid[name][:, station]
        scale = factor
        if features is not None and np.isfinite(factor).any():
            values = values * _step_factors(daily, features, values, seed)
            wanted, mean = factor * daily.means[name][:, station], daily.by_day(values)
            scale = wanted / np.where((mean > 0) & (wanted > 0), mean, np.nan)
            scale = fallback(scale, np.where(np.isnan(factor), np.nan, 1))
        found.append(values * scale[daily.day_of_step])
    return np.transpose(found)


def _tree_features(daily: DailyData, station: int) -> Floats:
    weather = weather_features(daily.weather_series(station), daily.grid.step)
    columns = [values for name, values in weather.items() if "squared" not in name]
    season = waves(daily.days, 1)[daily.day_of_step]
    return np.column_stack([*columns, daily.grid.times.hour, season]).astype(np.float32)


def _step_factors(daily: DailyData, features: Floats, values: Floats, seed: int) -> Floats:
    """The usual weather's concentration for each hour and season, over the actual weather's."""
    from airmend.models.boosting import Trees

    times, read = daily.grid.times, np.isfinite(values)
    values = values.clip(0) + 0.01 * np.nanmean(np.abs(values))
    level = running_mean(values[:, None], _LEVEL_HALF_LIFE / daily.grid.step)[:, 0]
    ratio = pd.Series(values / np.where(read, level, np.nan))
    ratio /= ratio.groupby([times.day_of_week, times.hour]).transform("mean").to_numpy()
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(read))[:_MOST_TRAINING_STEPS]
    trees = Trees.fit(features[rows], ratio.to_numpy()[rows].clip(0, 20), seed=seed, **_TREES)
    brought = np.full(len(values), np.nan)
    brought[read] = np.exp(trees.predict(features[read]))
    cells = daily.day_of_step, times.hour.to_numpy()
    by_hour = np.full((len(daily.days), 24), np.nan)
    by_hour[cells] = brought
    return (usual(daily.days, by_hour)[cells] / brought).clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
