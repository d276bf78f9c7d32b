"""The programs behind docs/accuracy.md hide and score what they say, on generated records."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import typer.main
from support import ROOT

import airmend
from airmend.core.grid import Grid
from benchmarks.accuracy import checks, fills, forecasts, places, records
from benchmarks.accuracy.__main__ import app


@pytest.fixture(scope="module")
def network():
    table = airmend.generate(stations=4, days=61)
    return table[["time", "station", "pm25", "no2", "ws", "wd", "rain", "lat", "lon"]]


def test_the_pages_commands_are_understood():
    page = (ROOT / "docs/accuracy.md").read_text(encoding="utf-8")
    lines = re.findall(r"^python -m benchmarks.accuracy (.*)", page, re.MULTILINE)
    assert lines
    for name, *arguments in map(shlex.split, lines):
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_scores_by_hand():
    table = pd.DataFrame({"x": [11, 16, 0], "x_lo": [9, 15, 0], "x_hi": [12, 18, 0]})
    found = records.scores(pd.Series([10, 20, np.nan]), table, "x")
    assert found == pytest.approx(
        {"count": 2, "error": 2.5, "bias_pct": -10, "width": 3, "cover": 50}
    )


def test_smoke_raises_pm_alone_in_four_plumes_after_the_split(network):
    grid = Grid.from_table(network)
    smoky, during = records.with_episodes(grid, "pm25", 500, True, np.random.default_rng(0))
    added = smoky["pm25"] - grid["pm25"]
    assert (np.diff(during.astype(int)) == 1).sum() == 4
    assert not during[:500].any()
    assert np.nanmax(added[~during]) == 0
    assert 100 < np.nanmean(added[during]) < 500
    np.testing.assert_array_equal(smoky["no2"], grid["no2"])


def test_a_simulated_weather_forecast_errs_as_stated(network):
    origin, rng = pd.Timestamp("2023-09-10 06:00"), np.random.default_rng(0)
    calm = network[network["station"] == "Centre"].assign(temp=10.0)
    runs = [forecasts._weather_forecast(calm, ["temp", "rain"], origin, rng) for _ in range(200)]
    assert runs[0]["time"].min() == origin + pd.Timedelta("1h")
    assert np.std([run["temp"].iloc[71] for run in runs]) == pytest.approx(2.5, rel=0.15)
    pd.testing.assert_series_equal(runs[0]["rain"], calm["rain"][runs[0].index])


def test_the_neighbours_median_is_exact_where_stations_are_alike(network):
    one = network.loc[network["station"] == "Centre", ["time", "pm25"]].head(500)
    alike = pd.concat(one.assign(station=name) for name in "ABCD")
    found = fills.fill_episodes(alike)
    assert found.loc["median", "error"] == pytest.approx(0, abs=1e-9)
    assert found.loc["auto", "count"] >= 25


def test_longer_means_at_hidden_stations_are_nearer_the_truth(network):
    errors = places.places(network[network["time"] < "2023-09-11"])["error"]
    assert errors["hour", "auto"] > errors["day", "auto"] > 0


def test_flags_count_the_invalid_readings_that_are_rejected(network):
    valid = network[network["station"] == "Centre"].dropna(subset="pm25").reset_index(drop=True)
    invalid = valid.index.isin([100, 200, 300, 400])
    values = valid.assign(pm25=valid["pm25"].mask(valid.index == 100, -999))
    found = checks.flags(values, valid[~invalid])
    assert found.loc["invalid", "rejected"] == 25
    assert found.loc["peaks", "rejected"] == 0
