"""The default forecaster and its parts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import lfilter

import airmend
from airmend import Forecaster
from airmend.core.grid import Grid
from airmend.forecasting.auto.features import FeatureBuilder, ForecastCells
from airmend.forecasting.auto.method import AutoForecast
from airmend.forecasting.auto.perceptron import Perceptron
from airmend.forecasting.auto.regions import Regions
from airmend.forecasting.auto.regression import fit_effects
from airmend.forecasting.auto.sampling import Folds
from airmend.forecasting.auto.surroundings import Surroundings
from airmend.forecasting.method import Task, following
from airmend.models import calendar
from airmend.models.features import decayed_mean, trailing_mean, trailing_middle


@pytest.mark.parametrize(("step", "days", "origin"), [("1h", 30, 401), ("1D", 800, 620)])
def test_data_after_a_step_change_no_feature_built_for_that_step(step, days, origin):
    history = Grid.from_table(airmend.generate(stations=3, days=days, step=step, faults=False))
    auto = AutoForecast(effort=0.05)
    auto.fit(history, Task(("pm25",), 7, country="IN"))

    def rows(grid):
        covariates = auto._covariates(grid, np.array([origin]), supply=None)
        builder = FeatureBuilder(auto.targets_[0], grid, covariates)
        return builder.rows(ForecastCells(*np.indices((1, 7, 3)).reshape(3, -1)))

    changed = history.hide(np.zeros(history.values.shape, bool))
    changed.values[origin + 1 :] = 2 * changed.values[:origin:-1] + 5
    for other in rows(changed), rows(history.during(None, origin + 1)):
        np.testing.assert_allclose(other.matrix, rows(history).matrix, rtol=1e-5, atol=1e-5)
        np.testing.assert_allclose(other.base, rows(history).base)


def test_two_months_of_history_beat_the_simple_methods_early_and_match_them_late():
    data = airmend.generate(stations=3, days=120, seed=2, faults=False)
    history = Grid.from_table(data)
    origins = np.arange(60 * 24, 117 * 24, 13)
    truth = np.stack([history["no2"][origin + 1 : origin + 73] for origin in origins])
    errors = {}
    for method in "auto", "persistence", "climatology":
        model = Forecaster("72h", "no2", method).fit(data[data["time"] < history.times[60 * 24]])
        given = model.fitted_.without_future.predict(
            history.select(model.fitted_.variables), origins, None
        )
        errors[method] = np.nanmean(
            np.abs(given["no2"].median - truth).reshape(-1, 3, 24, 3), (0, 2, 3)
        )
        if method == "auto":
            inside = (given["no2"].quantile(0.05) <= truth) & (truth <= given["no2"].quantile(0.95))
            assert 0.85 < inside.sum() / np.isfinite(truth).sum() < 0.97
    assert (errors["auto"] < errors["persistence"]).all()
    assert (errors["auto"] < [0.9, 1, 1.02] * errors["climatology"]).all()


def test_sixty_daily_values_match_persistence_early_and_beat_it_later():
    errors = []
    for seed in range(6):
        data = airmend.generate(stations=2, days=100, step="1D", seed=seed, faults=False)
        history, origins, auto = Grid.from_table(data), np.arange(59, 92), AutoForecast()
        auto.fit(history.during(None, 60), Task(("pm25",), 7))
        truth = following(history["pm25"], origins, 7)
        forecasts = auto.predict(history, origins, None)[..., 0], history["pm25"][origins, None]
        errors.append([np.nanmean(np.abs(each - truth), (0, 2)) for each in forecasts])
    own, persistence = np.mean(errors, axis=0)
    assert own[:3].sum() < 1.05 * persistence[:3].sum()
    assert (own[3:] < 0.95 * persistence[3:]).all()


def test_drivers_add_up_and_an_episode_is_put_down_to_recent_levels():
    data = airmend.generate(stations=3, days=40, faults=False, gaps=False)
    model = Forecaster("12h", "pm25").fit(data)
    data.loc[data["time"] > data["time"].max() - pd.Timedelta("8h"), "pm25"] += 90
    drivers, table = model.explain(data), model.predict(data)
    totals = drivers.groupby(["station", "time"])["effect"].sum()
    assert totals.tolist() == pytest.approx(table["pm25"].tolist(), rel=1e-4)
    first = drivers[drivers["lead"] == 1].groupby("driver")["effect"].mean()
    assert first[["recent level", "neighbours"]].sum() > 50
    assert first.drop(["usual level", "recent level", "neighbours"]).abs().max() < 15


def test_a_silent_station_follows_its_network():
    data = airmend.generate(stations=4, days=40, faults=False, gaps=False)
    model = Forecaster("6h", "pm25").fit(data)
    late = data["time"] > data["time"].max() - pd.Timedelta("5D")
    silent = data[~(late & (data["station"] == "Centre"))]
    smoggy = silent.assign(pm25=silent["pm25"] * np.where(late[silent.index], 3, 1))
    usual, high = (
        model.predict(each).set_index("station").loc["Centre"] for each in (silent, smoggy)
    )
    assert (high["pm25"] > 1.8 * usual["pm25"]).all()


def test_results_do_not_depend_on_the_number_of_threads():
    data = airmend.generate(stations=2, days=20)
    tables = []
    for cores in 1, 3:
        with airmend.workers(jobs=cores):
            tables.append(airmend.forecast(data, "12h", ["pm25", "o3"]))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_year_ahead_follows_the_season_and_damps_the_trend():
    times = pd.date_range("2018-01-01", "2022-12-31")
    years = np.arange(len(times)) / 365.25

    def expected(years):
        return 60 * 0.9**years * np.exp(0.6 * np.cos(2 * np.pi * years))

    noise = np.random.default_rng(0).lognormal(0, 0.3, len(times))
    data = pd.DataFrame({"time": times, "pm25": expected(years) * noise})
    past, truth = data[:-365], data["pm25"][-365:].to_numpy()
    model = Forecaster("365D", above={"pm25": 50}).fit(past)
    table, months = model.predict(past), model.periods(past, "month")
    assert np.abs(np.log(table["pm25"] / expected(years[-365:]))).mean() < 0.12
    assert 0.85 < ((table["pm25_lo"] < truth) & (truth < table["pm25_hi"])).mean() < 0.98
    assert months["days"].tolist() == [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    assert months["pm25_days_above_50"].sum() == pytest.approx((truth > 50).sum(), rel=0.25)


def test_holidays_are_learned_when_the_country_is_given():
    times = pd.date_range("2019-01-01", "2023-12-22")
    off = calendar.is_holiday(times.to_numpy(), "DE") | (times.day_of_week == 6)
    noise = np.random.default_rng(0).lognormal(0, 0.1, len(times))
    data = pd.DataFrame({"time": times, "no2": np.where(off, 20, 40) * noise})
    christmas = [airmend.forecast(data, country=country)["no2"][2] for country in (None, "germany")]
    assert christmas[0] > 35
    assert christmas[1] < 27


LUNAR_NEW_YEAR = "2013-02-10 2014-01-31 2017-01-28 2020-01-25 2023-01-22 2024-02-10 2025-01-29"


@pytest.mark.parametrize(
    ("country", "festival", "peaks", "hour"),
    [
        *((country, "lunar new year", LUNAR_NEW_YEAR, 1) for country in ("CN", "TW", "HK", "SG")),
        ("CN", "lantern festival", "2014-02-14 2017-02-11 2024-02-24", 22),
        ("IN", "diwali", "2016-10-31 2019-10-28 2023-11-13 2024-11-01", 1),
        ("NP", "diwali", "2016-10-31", 1),
        ("DE", "new year", "2017-01-01 2023-01-01", 1),
        ("US", "national night", "2020-07-04 2021-07-04", 22),
        ("GB", "national night", "2023-11-05", 22),
    ],
)
def test_fireworks_peak_once_a_year_in_the_festivals_night(country, festival, peaks, hour):
    for day in pd.to_datetime(peaks.split()):
        times = pd.date_range(day - pd.Timedelta("100D"), periods=24 * 200, freq="h")
        smoke = pd.Series(calendar.fireworks(times.to_numpy(), country)[festival], times)
        assert smoke.index[smoke > 0.99].tolist() == [day + pd.Timedelta(hours=hour)]


@pytest.mark.parametrize("coordinates", [True, False])
def test_two_cities_are_two_regions(coordinates):
    one, two = (airmend.generate(stations=n, days=200, seed=n, faults=False) for n in (3, 2))
    table = pd.concat([one, two.assign(station="z " + two["station"], lat=two["lat"] + 5)])
    history = Grid.from_table(table if coordinates else table.drop(columns=["lat", "lon"]))
    assert Regions.fit(history).of.tolist() == [0, 0, 0, 1, 1]


@given(st.integers(1, 30), st.integers(100, 400))
def test_no_fold_trains_on_a_step_that_it_is_scored_on(leads, span):
    origins = np.arange(span)
    folds = Folds.over(origins, origins + 1, leads, day=1)
    for fold, allowed in enumerate(folds.allowed(np.arange(span + leads))):
        scored = origins[folds.of(origins) == fold, None] + np.arange(1, leads + 1)
        assert not allowed[scored].any()


def test_the_regression_finds_effects_that_change_with_the_lead_despite_outliers():
    rng = np.random.default_rng(0)
    inputs, lead = rng.normal(size=(8000, 2)).astype("f4"), rng.integers(2, size=8000)
    target = np.where(lead, -inputs[:, 1], 2 * inputs[:, 0]) + 0.3 * rng.standard_t(2, 8000)
    everything, half = np.ones(8000, bool), np.arange(8000) < 4000
    ones = np.ones(8000, "f4")
    fits, fitted = fit_effects(
        inputs, np.eye(2)[lead], target, ones, np.full((2, 2), 1e-6), [everything, half]
    )
    np.testing.assert_allclose(fits, [[[2, 0], [0, -1]]] * 2, atol=0.04)
    np.testing.assert_allclose(fitted[1], (inputs * fits[1].T[lead]).sum(axis=1), atol=1e-5)


def test_the_perceptron_learns_a_product():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(4000, 2)).astype("f4")
    target = inputs[:, 0] * inputs[:, 1]
    options = {"noise": (np.ones(4000), np.zeros(2)), "hidden": (32, 32), "steps": 800, "rng": rng}
    network = Perceptron.fit(inputs, target, np.ones(4000), np.arange(3000), **options)
    assert (
        np.abs(network.predict(inputs[3000:]) - target[3000:]).mean() < 0.3 * np.abs(target).mean()
    )


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 30), st.integers(1, 4)),
        elements=st.floats(0, 99) | st.just(np.nan),
    ),
    st.integers(1, 8),
)
def test_running_summaries_match_plain_loops(values, steps):
    summaries = [each(values, steps) for each in (decayed_mean, trailing_mean, trailing_middle)]
    for row, column in np.ndindex(values.shape):
        past = np.ma.masked_invalid(values[: row + 1, column])
        weights, window = (
            0.5 ** (np.arange(row, -1, -1) / steps),
            np.sort(past[-steps:].compressed()),
        )
        expected = [
            np.ma.average(past, weights=weights) if past.count() else np.nan,
            np.nan,
            np.nan,
        ]
        if len(window):
            low = (len(window) - 1) * 2 // 5
            expected[1:] = window.mean(), window[[low, len(window) // 2, -1 - low]].mean()
        np.testing.assert_allclose([each[row, column] for each in summaries], expected, atol=1e-9)


def test_steps_of_two_months_are_forecast():
    daily = airmend.generate(stations=1, days=1600, step="1D", gaps=False, faults=False)
    table = airmend.forecast(daily, "120D", "pm25", step="60D", settings={"effort": 0.05})
    assert table["pm25"].between(daily["pm25"].min(), daily["pm25"].max()).tolist() == [True, True]


def wandering(rng, steps, kept):
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=steps))


def test_rings_give_the_excess_and_its_direction():
    places = np.array([[0, 0], [0, 1], [1, 0], [0, -1], [np.nan, np.nan]])
    rings = Surroundings(places, Regions(np.zeros(5, int)))
    found = {name: parts for name, *parts in rings.around({"air": np.eye(5)[[1]]})}
    mean, east, north = (each[0] for each in found["middle air"])
    # The centre has three neighbours, and only the eastern one is raised.
    assert (mean[0], east[0], north[0]) == pytest.approx((1 / 3.5, 1 / 3.5, 0), abs=1e-6)
    assert mean[4] == east[4] == 0
    assert "near air" not in found


def test_the_wider_area_weighs_regions_by_their_distance():
    places = np.array([[0, 0], [0, 0], [0, 2.698], [0, 90]])  # The third lies 300 km away.
    area = Surroundings(places, Regions(np.array([0, 0, 1, 2]))).wider_area
    near = 1 / (1 + np.e)
    np.testing.assert_allclose(
        area, [[1 - near, near, 0], [near, 1 - near, 0], [0, 0, 1]], atol=1e-3
    )
    assert Surroundings(places, Regions(np.zeros(4, int))).wider_area is None


def test_a_wild_sensor_does_not_drown_the_others():
    rng, steps = np.random.default_rng(0), 24 * 60
    weather = wandering(rng, steps, 0.95)
    history = Grid.from_table(airmend.generate(stations=4, days=60, faults=False))
    history["temp"][:] = 15 + 3 * weather[:, None]
    history["temp"][:, 0] = 15 + 40 * rng.normal(size=steps)
    auto = AutoForecast(effort=0.05)
    auto.fit(history, Task(("pm25",), 3))
    seen = auto._covariates(history, np.array([steps - 1]), None).by_name["temp"].past[:, 0]
    assert (
        np.corrcoef(seen, weather)[0, 1]
        > 0.85
        > np.corrcoef(history["temp"].mean(1), weather)[0, 1]
    )


def test_a_fault_at_the_mast_does_not_move_a_wind_forecast_from_an_archive():
    history = Grid.from_table(airmend.generate(stations=2, days=40, faults=False))
    origins, faulty = np.array([len(history.times) - 1]), history.hide(history.values < -999)
    faulty["ws"][-14 * 24 :] *= 3
    for archived in (), ("ws",):
        auto = AutoForecast(effort=0.05)
        auto.fit(history, Task(("pm25",), 3, ("ws",), archived=archived))
        sound, spoilt = (
            auto._covariates(each, origins, lambda _: np.full((1, 3, 2, 1), 2.0))
            .by_name["ws"]
            .ahead
            for each in (history, faulty)
        )
        assert np.allclose(sound, spoilt) == bool(archived)


def test_years_that_the_model_keeps_need_not_be_worked_through_again(monkeypatch):
    history = Grid.from_table(airmend.generate(stations=1, days=800, step="3h", faults=False))
    history, last = history.select(["pm25"]), np.array([len(history.times) - 1])
    for trained in 6_000, 2_000:  # The second leaves days that only the history holds.
        auto = AutoForecast(effort=0.05)
        auto.fit(history.during(None, trained), Task(("pm25",), 8))
        assert 1_900 < auto._first_needed(history, last[0]) < trained
        quick = auto.predict(history, last, None)
        monkeypatch.setattr(auto, "_first_needed", lambda *_: 0)
        np.testing.assert_allclose(quick, auto.predict(history, last, None), rtol=2e-3)


def test_upwind_stations_help_when_steered_by_the_wind():
    """Air drifts along a line of towns, eastward or westward for days, at 50 km in three hours."""
    rng, steps, towns = np.random.default_rng(0), 24 * 150, 5
    eastward = np.repeat(rng.random(steps // 72) < 0.5, 72)
    path = np.cumsum(np.where(eastward, 1, -1))
    air = wandering(rng, 3 * steps, 0.9)[steps + 3 * np.arange(towns)[:, None] - path]
    table = pd.DataFrame(
        {
            "time": np.tile(pd.date_range("2023-01-01", periods=steps, freq="h"), towns),
            "station": np.repeat(list("abcde"), steps),
            "pm25": 30 * np.exp(0.4 * air.ravel()),
            "wd": np.tile(np.where(eastward, 270.0, 90.0), towns),
            "lat": 0.0,
            "lon": np.repeat(0.45 * np.arange(towns), steps),
        }
    )
    model = airmend.Forecaster("3h", settings={"effort": 0.3}, check=False)
    blind = model.fit(table.drop(columns="wd")).errors_["mae"].mean()
    assert model.fit(table).errors_["mae"].mean() < 0.96 * blind
    bare = table.drop(columns=["lat", "lon"])  # The model remembers where its stations are.
    assert model.predict(bare)["pm25"].equals(model.predict(table)["pm25"])
    assert "upwind stations" in set(model.explain(table)["driver"])


def test_the_coming_boundary_layer_and_sunshine_are_used():
    rng, steps = np.random.default_rng(0), 24 * 90
    times = pd.date_range("2023-05-01", periods=steps, freq="h")
    sun = np.maximum(-np.cos(2 * np.pi * times.hour / 24), 0)
    table = pd.DataFrame({"time": times})
    table["blh"] = (150 + 1200 * sun) * np.exp(0.6 * wandering(rng, steps, 0.95))
    table["radiation"] = sun * (500 + 300 * np.tanh(wandering(rng, steps, 0.95)))
    noise = rng.lognormal(0, 0.05, (2, steps))
    table["no2"] = 600 / np.sqrt(table["blh"]) * noise[0]
    table["o3"] = (30 + 0.15 * table["radiation"]) * noise[1]
    model = airmend.Forecaster("12h", known="blh,radiation", settings={"effort": 0.2}, check=False)
    errors = model.fit(table[:-12]).errors_.groupby("variable").mean()
    assert (errors["mae"] < 0.85 * errors["mae_without_known"]).all()
    drivers = model.explain(table[:-12], table[-12:][["time", "blh", "radiation"]])
    sizes = drivers["effect"].abs().groupby([drivers["variable"], drivers["driver"]]).mean()
    assert sizes["no2", "mixing height"] > 2 * sizes["no2", "sunshine"]
    assert sizes["o3", "sunshine"] > sizes["o3", "mixing height"]


def test_each_of_many_targets_learns_from_the_few_that_are_most_like_it():
    rng, steps = np.random.default_rng(0), 300
    table = pd.DataFrame({f"v{n}": 50 + wandering(rng, steps, 0.8) for n in range(11)})
    table["pm25"] = table["v7"] + rng.normal(0, 0.3, steps)
    names, table["time"] = list(table), pd.date_range("2023-01-01", periods=steps)
    model = airmend.Forecaster("1D", names, settings={"effort": 0.05}, check=False).fit(table)
    features = model.fitted_.without_future.method.ensembles_[-1].preprocessor.names
    others = {name.partition(":")[0] for name in features} & set(names)
    assert len(others) == 4
    assert "v7" in others
    assert model.predict(table)[names].notna().all(axis=None)


def test_a_wind_that_clears_one_town_and_fouls_another_is_learned():
    rng, steps = np.random.default_rng(0), 24 * 60
    east = np.tanh(wandering(rng, steps, 0.96))
    wind = {"ws": 5 * np.abs(east), "wd": np.where(east > 0, 270.0, 90.0)}
    lasting = pd.Series(east).ewm(halflife=6).mean()
    times = pd.date_range("2023-01-01", periods=steps, freq="h")
    table = pd.concat(
        pd.DataFrame({"time": times, "station": name, "pm25": 30 * np.exp(side * lasting)} | wind)
        for name, side in {"west": -1, "east": 1}.items()
    )
    table = table.assign(lat=0.0, lon=np.where(table["station"] == "west", 0.0, 9.0))
    options = {"known": "ws,wd", "known_as": "observed", "settings": {"effort": 0.1}}
    errors = Forecaster("24h", check=False, **options).fit(table).errors_.mean(numeric_only=True)
    assert errors["mae"] < 0.8 * errors["mae_without_known"]
