"""Forecasts from within episodes, and a winter of daily bulletins."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import airmend
from airmend.comparison.backtest import choose_origins
from airmend.core.options import DAY, HOUR
from airmend.core.validity import POSSIBLE
from airmend.core.variables import WEATHER
from benchmarks.accuracy.records import cells, measuring, scores, with_episodes

_HISTORY = 60 * DAY
_LEADS, _FIRST_LEADS, _MOST_ORIGINS = 24, 3, 100
_HORIZON, _MORNING = 96 * HOUR, 6 * HOUR
# The spread of a simulated forecast's error after three days. That of `ws` is of its logarithm.
_WEATHER_ERRORS = {"temp": 2.5, "dew": 3.0, "rh": 15.0, "pres": 3.0, "wd": 55.0, "ws": 0.5}


def forecast_episodes(files: str, variable: str = "pm25", smoke: bool = False) -> pd.DataFrame:
    """Forecast a day ahead from hours of an episode, in the period that `compare` tests."""
    grid = measuring(files, variable)
    first = choose_origins(grid, _LEADS, None, 1, None, seed=0)[0] + 1
    grid, during = with_episodes(grid, variable, first, smoke, np.random.default_rng(0))
    hours = grid.times[:-_LEADS][during[:-_LEADS]]
    origins = hours[:: -(-len(hours) // _MOST_ORIGINS)]
    table, rows = grid.to_table(), {}
    for method in "persistence", "auto":
        model = airmend.Forecaster(_LEADS * HOUR, variable, method)
        model.fit(table[table["time"] < grid.times[first]])
        ahead = pd.concat(model.predict(_history(table, origin)) for origin in origins)
        ahead = ahead.join(cells(table)[variable].rename("true"), on=["time", "station"])
        ahead = ahead.reset_index(drop=True)
        early = scores(ahead["true"][ahead["lead"] <= _FIRST_LEADS], ahead, variable)
        rows[method] = scores(ahead["true"], ahead, variable) | {"early_error": early["error"]}
    return pd.DataFrame(rows).T


def replay(
    files: str, output: Path, since: str = "2016-12-01", mornings: int = 60, weather: bool = False
) -> pd.DataFrame:
    """Fit once, issue a bulletin of PM2.5 each morning, and write what `verify` makes of them.

    With `weather`, each bulletin has the weather that followed, with a forecast's errors added.
    """
    table, rng = airmend.read(files), np.random.default_rng(0)
    known = [name for name in WEATHER if name in table] if weather else None
    model = airmend.Forecaster(_HORIZON, "pm25", known=known, above="pm25=150")
    model.fit(table[table["time"] < since])
    with TemporaryDirectory() as archive:
        for origin in pd.date_range(since, periods=mornings) + _MORNING:
            future = _weather_forecast(table, known, origin, rng) if known else None
            history = _history(table, origin)
            airmend.run(history, model=model, future=future, scale="china", archive=archive)
        return airmend.verify(archive, table, output).summary().set_index("variable")


def _history(table: pd.DataFrame, origin: pd.Timestamp) -> pd.DataFrame:
    return table[table["time"].between(origin - _HISTORY, origin, "right")]


def _weather_forecast(
    table: pd.DataFrame, known: list[str], origin: pd.Timestamp, rng: np.random.Generator
) -> pd.DataFrame:
    """The weather after an origin, off by a random walk that all stations share. Rain is exact."""
    coming = table["time"].between(origin, origin + _HORIZON, "right")
    future = table.loc[coming, ["time", "station", *known]].copy()
    lead = (future["time"] - origin) // HOUR
    for name in future.filter(_WEATHER_ERRORS):
        walk = rng.standard_normal(_HORIZON // HOUR).cumsum() / np.sqrt(3 * DAY / HOUR)
        error = _WEATHER_ERRORS[name] * walk[lead - 1]
        wrong = future[name] * np.exp(error) if name == "ws" else future[name] + error
        future[name] = wrong % 360 if name == "wd" else wrong.clip(*POSSIBLE[name])
    return future
