"""Models that were saved in a released format must still give what they gave.

If this fails, a stored class or attribute was renamed, or a model's inputs changed their meaning.
Raise `FORMAT_VERSION`, and migrate older files. Never write a kept file again. Each was fitted on
`network()` for PM2.5, with the settings of `support.quick_methods`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.imputation.methods import METHODS as FILLERS

FORMAT_1 = Path(__file__).with_name("format1")
COLUMNS = ["pm25_lo", "pm25", "pm25_hi"]
GAP = slice(200, 203)

# The means of `COLUMNS`, in the gap and over the forecast.
FILLS = {
    "auto": [14.54, 16.24, 18.14],
    "linear": [13.02, 17.62, 22.57],
    "ffill": [9.47, 15.37, 21.8],
    "mean": [10.26, 30.99, 54.32],
    "median": [10.41, 31.55, 55.5],
    "seasonal": [9.92, 30.6, 57.33],
    "knn": [12.93, 16.36, 19.53],
    "mice": [11.34, 15.91, 19.68],
    "sarimax": [13.32, 16.42, 19.54],
    "nri": [4.43, 26.92, 77.61],
    "dnn": [11.41, 16.25, 20.84],
    "lstm": [8.84, 15.72, 21.01],
    "bilstm": [10.32, 14.98, 20.99],
    "transformer": [10.36, 14.96, 21.26],
}
FORECASTS = {
    "auto": [22.76, 35.22, 49.39],
    "persistence": [23.11, 38.01, 58.13],
    "climatology": [6.05, 39.87, 83.42],
    "seasonal-naive": [8.89, 51.46, 148.69],
    "sarimax": [22.34, 31.2, 41.95],
    "lstm": [20.26, 35.34, 57.14],
    "gru": [20.29, 35.35, 57.19],
    "rnn": [20.28, 35.35, 57.22],
    "cnn": [20.31, 35.33, 57.23],
    "bilstm": [20.22, 35.26, 57.09],
    "rnn-bigru": [20.26, 35.34, 57.18],
    "attention-lstm": [20.29, 35.33, 57.26],
    "transformer": [20.32, 35.32, 57.22],
}


def network():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=800, freq="h")
    city = 30 + 20 * np.sin(np.arange(len(times)) / 17)
    tables = []
    for station in "ABC":
        pm25 = city * rng.uniform(0.8, 1.2, len(times))
        pm10 = pm25 * rng.uniform(1.4, 1.8, len(times))
        tables.append(pd.DataFrame({"time": times, "station": station, "pm25": pm25, "pm10": pm10}))
    table = pd.concat(tables, ignore_index=True).assign(ws=2.0, wd=rng.uniform(0, 360, 2400))
    table.loc[GAP, "pm25"] = np.nan
    return table


def kept(registry, method):
    if not registry.installed(method):
        pytest.skip("the method's extra is not installed")
    return airmend.load(FORMAT_1 / f"{registry.task}-{method}.airmend")


def forecast(forecaster):
    """Six hours, of which the wind is known for the first three."""
    data = network()
    known = data["time"] > data["time"].max() - pd.Timedelta("3h")
    return forecaster.predict(data[~known], data.loc[known, ["time", "station", "wd"]])


@pytest.mark.parametrize("method", FILLS)
def test_a_filler_in_format_1_gives_the_same_fills(method):
    filled = kept(FILLERS, method).transform(network())
    assert filled.loc[GAP, COLUMNS].mean().tolist() == pytest.approx(FILLS[method], rel=0.002)


@pytest.mark.parametrize("method", FORECASTS)
def test_a_forecaster_in_format_1_gives_the_same_forecast(method):
    table = forecast(kept(FORECASTERS, method))
    assert table[COLUMNS].mean().tolist() == pytest.approx(FORECASTS[method], rel=0.002)


def test_the_default_models_in_format_1_still_draw_and_explain():
    assert next(kept(FILLERS, "auto").draws(network(), 1))["pm25"].notna().all()
    forecaster = kept(FORECASTERS, "auto")
    assert forecaster.paths(network(), 2)["pm25"].notna().all()
    effects = forecaster.explain(network())["effect"]
    assert effects.sum() == pytest.approx(forecaster.predict(network())["pm25"].sum(), rel=1e-4)
