"""Values that are known ahead."""

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend import Forecaster, InputError
from airmend.core.grid import Grid
from airmend.forecasting.inputs.future import Future
from airmend.forecasting.inputs.training_future import TrainingFuture

HOUR = pd.Timedelta("1h")
WEATHER = ["time", "station", "ws", "rh", "rain"]


@pytest.fixture(scope="module")
def world():
    return airmend.generate(stations=2, days=91, faults=False)[[*WEATHER, "pm25"]]


@pytest.fixture(scope="module")
def past(world):
    return world[world["time"] < "2023-11-30"]


@pytest.fixture(scope="module")
def future(world):
    return world.loc[world["time"] >= "2023-11-30", WEATHER]


@pytest.fixture(scope="module")
def model(past, future):
    return Forecaster("24h", known_as="observed").fit(past, future)


def test_the_futures_columns_become_known_and_cut_the_error(model):
    assert model.known_ == ["ws", "rh", "rain"]
    assert model.errors_["mae"].mean() < 0.9 * model.errors_["mae_without_known"].mean()


def test_a_forecast_is_trusted_less_than_an_observation(model, past, future):
    cautious = Forecaster("24h").fit(past, future).errors_[["mae", "mae_without_known"]].mean()
    assert model.errors_["mae"].mean() < cautious["mae"] < cautious["mae_without_known"]


def width(table):
    return (table["pm25_hi"] - table["pm25_lo"]).mean()


def test_the_forecast_fades_into_the_plain_one_where_the_file_ends(model, past, future, caplog):
    gale = future.assign(ws=4 * future["ws"])
    short = model.predict(past, gale[gale["time"].dt.hour < 6])
    assert "lack ws, rh, rain at 18 of 24 leads, first at 2023-11-30 06:00" in caplog.text
    assert short["informed"].equals(short["lead"] <= 6)
    effect = (model.predict(past)["pm25"] - short["pm25"]).groupby(short["lead"]).mean()
    assert effect[6] > 2
    assert effect[7] > 0.7 * effect[6]
    assert abs(effect[24]) < 0.15 * effect[6]
    drivers = model.explain(past, gale[gale["time"].dt.hour < 6])
    np.testing.assert_allclose(
        drivers.groupby(["station", "lead"])["effect"].sum(), short["pm25"], 1e-4
    )


def test_a_file_that_lacks_a_variable_is_used_for_the_rest(model, past, future, caplog):
    gale = future.assign(ws=2 * future["ws"])
    whole, dry, none = (model.predict(past, f) for f in (gale, gale.drop(columns="rain"), None))
    assert "The future values lack rain at 24 of 24 leads" in caplog.text
    assert "No future values of ws, rh, rain were given" in caplog.text
    assert (dry["pm25"] - whole["pm25"]).abs().mean() < 0.3 * (
        none["pm25"] - whole["pm25"]
    ).abs().mean()
    assert dry["informed"].all()
    assert not none["informed"].any()
    assert width(model.predict(past, future.drop(columns="ws"))) > width(
        model.predict(past, future)
    )


def test_the_error_of_a_forecast_is_that_of_the_model_that_made_it(model, past, future):
    errors = model.errors_
    assert model.issue(past).errors["mae"].equals(errors["mae_without_known"])
    np.testing.assert_allclose(model.issue(past, future).errors["mae"], errors["mae"])
    short = model.issue(past, future[future["time"].dt.hour < 6]).errors["mae"]
    assert short[5] == pytest.approx(errors["mae"][5])
    assert short[23] == pytest.approx(errors["mae_without_known"][23], rel=0.05)


@pytest.mark.parametrize("days", [-1, -400, 2])
def test_a_file_for_other_times_is_refused(model, past, future, days):
    stale = future.assign(time=future["time"] + pd.Timedelta(days=days))
    with pytest.raises(InputError, match="but the forecast from 2023-11-30 00:00:00 to"):
        model.predict(past, stale)


def test_an_earlier_run_stands_in_where_the_latest_has_no_values(past):
    times = pd.date_range("2023-11-30", periods=4, freq="h")
    earlier = pd.DataFrame({"time": times, "ws": 1.0, "origin": times[0] - 9 * HOUR})
    latest = earlier[1:3].assign(ws=2.0, origin=times[0] - 2 * HOUR)
    history = Grid.from_table(past)
    origin = np.array([len(history.times) - 1])
    ahead = Future.read(pd.concat([earlier, latest]), history).after(origin, 5, ["a"], ["ws"], True)
    np.testing.assert_array_equal(ahead.ravel(), [1, 2, 2, 1, np.nan])


def test_one_sites_weather_serves_every_station(model, past, future):
    one_site = future[future["station"] == "Centre"].drop(columns="station")
    pd.testing.assert_frame_equal(model.predict(past, one_site), model.predict(past, future))


def test_three_hourly_values_are_interpolated_and_rain_is_shared_out(past):
    times = pd.date_range("2023-11-30", periods=3, freq="3h")
    table = pd.DataFrame({"time": times, "ws": [0.0, 3, 9], "wd": [350.0, 10, 10], "rain": 3.0})
    history = Grid.from_table(past)
    origin = np.array([len(history.times) - 1])
    ahead = Future.read(table, history).after(origin, 8, ["Centre"], ["ws", "wd", "rain"])[0, :, 0]
    np.testing.assert_allclose(ahead[:, 0], [0, 1, 2, 3, 5, 7, 9, np.nan], rtol=1e-6)
    np.testing.assert_allclose(ahead[:4, 1], [350, 350, 350, 10], rtol=1e-5)
    assert ahead[:7, 2].tolist() == [1] * 7


def test_utc_needs_a_known_clock(model, past, future):
    in_utc = future.assign(time=future["time"] - 2 * HOUR, utc_offset=0.0)
    with pytest.raises(InputError, match="`timezone`"):
        model.predict(past, in_utc)
    moved = model.predict(past.assign(utc_offset=2.0), in_utc)
    assert moved["pm25"].equals(model.predict(past, future)["pm25"])


def archive_of(world, value):
    """Runs issued at 23:00 each day, for the next 48 hours. `value(truth, origin)` fills them."""
    truth = world.groupby("time")["pm25"].mean()
    runs = [
        value(truth[origin + HOUR : origin + 48 * HOUR], origin).reset_index().assign(origin=origin)
        for origin in truth.index[23:-1:24]
    ]
    return pd.concat(runs)


def test_training_sees_only_the_run_that_had_been_issued(world, past):
    history = Grid.from_table(past)
    archive = Future.read(
        archive_of(world, lambda truth, at: 0 * truth.fillna(0) + at.day), history
    )
    supply = TrainingFuture(("pm25_model",), 30, archive, perturb=True, seed=0)
    ahead = supply(history, np.array([22, 23, 46, 47]))[:, :, 0, 0]
    assert np.isnan(ahead[0]).all()
    assert ahead[1].tolist() == [1] * 30
    np.testing.assert_array_equal(ahead[2], [1] * 25 + [np.nan] * 5)
    assert ahead[3].tolist() == [2] * 30


def test_an_archived_chemical_model_is_learned_with_its_bias(world, past):
    rng = np.random.default_rng(0)
    archive = archive_of(world, lambda truth, _: 0.5 * truth * rng.lognormal(0, 0.2, len(truth)))
    model = Forecaster("24h").fit(past, archive)
    assert model.known_ == ["pm25_model"]
    assert model.errors_["mae"].mean() < 0.7 * model.errors_["mae_without_known"].mean()
    drivers = model.explain(past, archive)
    assert drivers.loc[drivers["driver"] == "chemical model", "effect"].abs().mean() > 1


def test_readings_passed_as_a_model_are_not_learned_from(world, past, caplog):
    model = Forecaster("6h").fit(past, world)
    assert model.known_ == ["ws", "rh", "rain"]
    assert "to learn from: pm25_model" in caplog.text


def test_a_future_without_a_past_is_refused(past, future):
    with pytest.raises(InputError, match=r"Nothing can be learned from the future values \(temp\)"):
        Forecaster("6h").fit(past, future[["time", "station"]].assign(temp=3.0))


def test_empty_rain_between_showers_is_dry(past):
    times = pd.date_range("2023-11-30", periods=3, freq="h")
    table = pd.DataFrame({"time": times, "ws": 2.0, "rain": [4.0, np.nan, 4.0]})
    history = Grid.from_table(past)
    ahead = Future.read(table, history).after(
        np.array([len(history.times) - 1]), 3, ["a"], ["rain"]
    )
    assert ahead.ravel().tolist() == [4, 0, 4]


def test_future_values_without_a_number_are_refused():
    data = airmend.generate(stations=1, days=10)
    ahead = pd.DataFrame({"time": [data["time"].max() + pd.Timedelta("1h")], "sky": "clear"})
    model = airmend.Forecaster("3h", "pm25", "persistence").fit(data)
    with pytest.raises(airmend.InputError, match="no column of numbers"):
        model.predict(data, ahead.assign(station=data["station"][0]))
