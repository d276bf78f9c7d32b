"""`fetch=` in tables, models and comparisons."""

import json

import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend import Filler, Forecaster, InputError
from airmend.core.messages import collected_notes
from airmend.services.levels import at_level_of

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
LATER = 366 * DAY  # Takes generated data into the time for which the service keeps its runs.


def air(days=30, shift=0 * DAY, offset=1):
    data = airmend.generate(stations=2, days=days, faults=False)
    data = data.assign(time=data["time"] + shift, utc_offset=offset)
    return data[["time", "station", "pm25", "lat", "lon", "utc_offset"]]


def marked(path, name, hours, values):
    """The dew point says where it came from: N from a run N days earlier, 0 from any other."""
    if not name.startswith("dew"):
        return values
    days = int(name[-1]) if "previous" in name else 0
    swing = np.where(hours.day_of_year % 2, 1, -1)  # So that there is no level to correct.
    return 0 * values + (days or 0.01) * swing + 0.01 * (hours.hour % 2)


class Spy:
    """Keeps the future values that it is given, for training and for each forecast."""

    training, given = [], []  # Copies of a method share them.
    backtest_origins = 30

    def fit(self, history, task):
        self.task = task
        if task.known:
            origins = np.array([len(history.times) // 2])
            self.training.append(dict(zip(task.known, task.ahead(history, origins).T, strict=True)))

    def predict(self, history, origins, ahead):
        if self.task.known and len(origins) == 1:
            self.given.append(dict(zip(self.task.known, ahead.T, strict=True)))
        return np.full((*ahead.shape[:3], 1), 30.0)


@pytest.fixture
def spy():
    del Spy.training[:], Spy.given[:]
    return Spy()


@pytest.mark.parametrize("offset", [-8, 0, 5.5])
def test_values_land_on_the_stations_clock(open_meteo, offset):
    def clock(path, name, hours, values):
        elapsed = ((hours - pd.Timestamp("2023-09-01")) / HOUR).to_numpy()
        return {"temperature_2m": elapsed, "precipitation": 6.0 * (elapsed == 30)}.get(name, values)

    open_meteo.alter = clock
    data = air(3, offset=offset)
    table = airmend.fetch_weather(data, "weather,cams", horizon=None)
    table = table[table["station"] == "Centre"]
    assert table["temp"].tolist() == (np.arange(72) - offset).tolist()
    wet = {29: 6} if offset % 1 == 0 else {28.5: 3, 29.5: 3}  # It fell from 29:00 to 30:00 UTC.
    assert dict(table.loc[table["rain"] > 0, ["temp", "rain"]].to_numpy()) == wet
    assert table["co_model"].mean() == pytest.approx(0.3, abs=0.001)
    days = airmend.fetch_weather(data, step="1D", horizon=None).query("station == 'Centre'")
    assert days["temp"].tolist() == [24 * day + 11.5 - offset for day in range(3)]
    assert days["rain"].sum() == 6


def test_a_place_and_a_clock_are_asked_for_before_anything_is_sent(open_meteo):
    data = air(3)
    for lacking, options, message in [
        (["lat", "lon"], {}, "needs the coordinates of Centre"),
        (["lat", "lon"], {"location": "Delhi"}, "such as 28.6,77.2"),
        (["lat", "lon"], {"location": "177.2,28.6"}, "a latitude and a longitude"),
        (["utc_offset"], {}, "clock of Centre.* is not known"),
        ([], {"fetch": "wether"}, "Did you mean 'weather'"),
        ([], {"fetch": None, "location": "1,2"}, "is for"),
    ]:
        with pytest.raises(InputError, match=message):
            airmend.prepare(data.drop(columns=lacking), **{"fetch": "weather"} | options)
    airmend.forecast(air(), "6h", method="persistence")
    assert not open_meteo.requests


def test_filling_keeps_readings_and_marks_what_was_fetched(open_meteo):
    data = air(10).drop(index=range(50, 60))
    data["temp"] = np.where((data["station"] == "Centre") & (data.index % 9 > 0), -5.0, np.nan)
    filled = airmend.fill(data, method="linear", fetch="weather").set_index(["station", "time"])
    centre, other = (filled.loc[name] for name in data["station"].unique())
    assert set(centre["temp"].dropna()) == {-5}
    assert centre["temp"].isna().any()
    assert other["temp"].notna().all()
    assert filled["blh"].notna().all()
    assert set(centre["weather_source"]) == {"Open-Meteo except temp"}
    assert set(other["weather_source"]) == {"Open-Meteo"}
    plain = airmend.fill(data, method="linear").set_index(["station", "time"])
    assert filled[["pm25", "pm25_flag"]].equals(plain[["pm25", "pm25_flag"]])


def test_a_saved_filler_remembers_its_sources(open_meteo, tmp_path):
    data = air(20).drop(columns=["lat", "lon"])
    Filler(method="linear", fetch="weather", location=(45, 10)).fit(data).save(tmp_path / "model")
    model = airmend.load(tmp_path / "model")
    later = data.assign(time=data["time"] + 30 * DAY).drop(columns="utc_offset")
    assert model.transform(later)["ws"].notna().all()
    assert "ws" not in model.set_params(fetch="none").transform(later)


def test_training_has_what_was_forecast_and_a_forecast_the_latest_run(open_meteo, spy):
    data = air(shift=LATER).assign(dew=20.0)
    open_meteo.serve(data, utc_offset=1).alter = marked
    model = Forecaster("48h", method=spy, fetch="weather,cams")
    model.fit(data).predict(data)
    assert {"blh", "radiation", "pm25_model"} < set(model.known_)
    # A run is out eight hours after its start, so the day-1 forecast serves for 16 hours.
    days = np.abs(spy.training[0]["dew"][0, :, 0])
    assert days.tolist() == pytest.approx([1] * 16 + [2] * 24 + [3] * 8, abs=0.3)
    assert np.abs(spy.given[0]["dew"]).max() < 0.1
    for name in "blh", "pm25_model":  # The service keeps no forecasts of these.
        assert np.isfinite(spy.training[0][name] + spy.given[0][name]).all()


def test_reanalysis_has_errors_added_and_is_no_future_unless_declared(open_meteo, spy):
    data = airmend.generate(stations=2, days=30, faults=False, gaps=False).assign(utc_offset=0)
    open_meteo.serve(data, now="2024-06-01")
    past, truth = data[data["time"] < "2023-09-29"], data.groupby("time")["temp"].median()
    with collected_notes() as notes:
        airmend.forecast(past, "24h", "pm25", spy, fetch="weather")
    assert not spy.given
    assert any("no forecast of that time" in each for each in notes)
    added = spy.training[-1]["temp"][0, :, 0] - truth.iloc[14 * 24 + 1 :].iloc[:24]
    assert 0.2 < added.abs().mean() < 5

    airmend.forecast(past, "24h", "pm25", spy, fetch="weather", known_as="observed")
    assert spy.given[0]["temp"][0, :, 0] == pytest.approx(truth["2023-09-29"].to_numpy(), abs=0.01)
    open_meteo.serve(past)
    with pytest.raises(InputError, match="not observed"):
        airmend.forecast(past, "24h", "pm25", spy, fetch="weather", known_as="observed")


def test_a_server_without_earlier_runs_still_serves(open_meteo, spy):
    data = air(shift=LATER)
    open_meteo.serve(data, utc_offset=1).alter = lambda path, name, hours, values: (
        values * np.nan if "previous" in name else values
    )
    with collected_notes() as notes:
        airmend.forecast(data, "6h", method=spy, fetch="weather")
    assert any("without past forecasts" in each for each in notes)
    assert np.isfinite(spy.given[0]["ws"]).all()


def test_fetched_weather_and_a_models_file_work_together(open_meteo, spy):
    data = air()
    open_meteo.serve(data, utc_offset=1)
    times = pd.date_range("2023-09-01", periods=32 * 24, freq="h")
    cmaq = pd.DataFrame({"time": times, "pm25": np.arange(len(times)) % 50})
    airmend.forecast(data, "6h", method=spy, fetch="weather", future=cmaq)
    assert spy.given[0]["pm25_model"][0, :, 0].tolist() == list(range(20, 26))
    assert np.isfinite(spy.given[0]["ws"]).all()


def test_compare_shows_only_what_had_been_issued(open_meteo, spy):
    options = {"horizon": "24h", "origins": 3, "fetch": "weather,cams"}
    open_meteo.serve(air(), now="2025-06-01").alter = marked
    old = airmend.compare_forecast(air(), {"spy": spy}, **options)
    assert not spy.training
    assert not old.settings["issued_weather"]

    airmend.compare_forecast(air(shift=LATER), {"spy": spy}, **options)
    assert len(spy.given) == 3
    for given in spy.given:
        assert {"blh", "pm25_model"}.isdisjoint(given)
        assert np.abs(given["dew"][0, :, 0]) == pytest.approx([1] * 16 + [2] * 8, abs=0.3)


def test_a_forecasts_lasting_bias_is_removed_without_looking_ahead():
    hours, rng = pd.date_range("2024-01-01", periods=80 * 24, freq="h"), np.random.default_rng(0)
    names = ["temp", "dew", "rh", "pres", "ws"]
    truth = pd.DataFrame(rng.uniform(5, 15, (len(hours), 5)), hours, names)
    biased = truth.assign(temp=truth["temp"] + hours.hour / 6, ws=truth["ws"] * 1.4)
    moved = at_level_of(truth, biased)
    assert np.abs(moved - truth).loc["2024-02":].to_numpy().max() < 0.06
    known = truth.where(pd.Series(hours < "2024-02-10", hours), axis=0)
    assert at_level_of(known, biased).loc[:"2024-02-23"].equals(moved.loc[:"2024-02-23"])


def test_the_mornings_command_is_short_and_the_weather_helps(open_meteo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = airmend.generate(stations=2, days=60, faults=False)
    data = world.loc[world["time"] < "2023-10-27", ["time", "station", "pm25"]]
    data[data["time"] < "2023-10-26"].to_csv("past.csv", index=False)
    data.to_csv("latest.csv", index=False)
    open_meteo.serve(world, now="2023-10-26 06:00", utc_offset=1)
    plain = command("forecast", "past.csv", "--method", "persistence", "-o", "-")
    assert plain.stderr.count("--fetch weather would add") == 1
    options = "--fetch weather --location 45,10 --timezone Europe/Rome --horizon 24h"
    first = command(*f"forecast past.csv {options} --save-model city.airmend -o -".split())
    assert first.exit_code == 0, first.stderr
    errors = airmend.load("city.airmend").errors_.mean(numeric_only=True)
    assert errors["mae"] < 0.95 * errors["mae_without_known"]

    open_meteo.now += DAY
    del open_meteo.requests[:]
    morning = command("forecast", "latest.csv", "--model", "city.airmend", "-o", "-")
    assert morning.exit_code == 0, morning.stderr
    assert "Open-Meteo.com" in morning.stderr
    assert "would add" not in morning.stderr
    assert "lack" not in morning.stderr
    assert 0 < open_meteo.calls <= 3

    del open_meteo.requests[:]
    open_meteo.now += DAY / 4
    offline = airmend.run("latest.csv", model="city.airmend", fetch="none")
    assert not open_meteo.requests
    assert not offline.forecast["informed"].any()
    assert airmend.run("latest.csv", "today", model="city.airmend").forecast["informed"].all()
    assert "Data by Open-Meteo.com" in (tmp_path / "today/report.html").read_text()


def test_a_saved_reply_reads_as_what_is_fetched(open_meteo, tmp_path):
    data = air(3, offset=0)
    fetched = airmend.fetch_weather(data, horizon=None).query("station == 'Centre'")
    reply = open_meteo.answer("/v1/archive", open_meteo.requests[0])
    (tmp_path / "reply.json").write_text(json.dumps(reply))
    names = ["temp", "ws", "blh", "radiation"]
    read = airmend.read(tmp_path / "reply.json", end="2023-09-03", start="2023-09-01")
    assert read[names].to_numpy() == pytest.approx(fetched[names].to_numpy())


def test_places_to_estimate_are_never_sent(open_meteo):
    data = airmend.generate(stations=5, days=10, faults=False).assign(utc_offset=1)
    homes = pd.DataFrame({"station": ["home"], "lat": [45.4321], "lon": [10.4321]})
    airmend.estimate(data, at=homes, variables="pm25", by="day", fetch="weather")
    assert {(each["latitude"], each["longitude"]) for each in open_meteo.requests} == {("45", "10")}


def test_regions_of_a_large_network_fetch_their_own(open_meteo, tmp_path):
    airmend.write(air(10), tmp_path / "air.parquet")
    airmend.fill_parquet(
        tmp_path / "air.parquet", tmp_path / "out.parquet", method="linear", fetch="weather"
    )
    assert airmend.read(tmp_path / "out.parquet")["blh"].notna().all()


# The past weather alone passes a limit of 3 calls, and only the whole job passes 20.
@pytest.mark.parametrize(
    ("job", "limit"),
    [("forecast", 3), ("forecast", 20), ("run --method linear", 20), ("compare forecast", 20)],
)
def test_the_limits_are_told_once_and_first(open_meteo, monkeypatch, tmp_path, job, limit):
    data = air(40, LATER)
    airmend.write(data, tmp_path / "air.csv")
    open_meteo.serve(data, utc_offset=1)
    told = []
    monkeypatch.setattr("airmend.services.downloads.CALLS_AN_HOUR", limit)
    monkeypatch.setattr(
        "airmend.services.downloads.warn", lambda text: told.append((text, open_meteo.calls))
    )
    method = {"f": "--method", "r": "--forecast-method", "c": "--origins 3 --methods"}[job[0]]
    options = f"--fetch weather --horizon 72h {method} persistence".split()
    output = tmp_path / ("out.csv" if job == "forecast" else "out")
    done = command(*job.split(), tmp_path / "air.csv", *options, "-o", output)
    assert done.exit_code == 0, done.stderr
    [(text, calls_before)] = told
    assert calls_before == 0
    assert int(text.split("counts as ")[1].split()[0]) == pytest.approx(open_meteo.calls, rel=0.2)


def test_a_saved_model_says_how_to_do_without_a_service_that_is_down(open_meteo):
    data = air()
    open_meteo.serve(data, utc_offset=1)
    model = Forecaster("24h", method="persistence", fetch="weather").fit(data)
    open_meteo.now += 2 * HOUR
    open_meteo.faults = [503] * 4
    with pytest.raises(InputError, match=r"(?s)status 503.*To do without it"):
        airmend.run(data, model=model)
    assert len(airmend.run(data, model=model, fetch="none").outlook) == 2


def test_fill_says_what_fetching_would_add_if_anything(tmp_path):
    data = air(10).query("station == station.iloc[0]")
    data = data.assign(pm25=data["pm25"].mask(data.index % 40 == 5), temp=10.0 + data.index % 7)
    airmend.write(data, tmp_path / "air.csv")
    said = command("fill", tmp_path / "air.csv", "-o", "-").stderr
    assert said.count("--fetch weather would add dew, rh, pres, ws, wd, rain, blh, radiation") == 1
    for option in "--fetch none", "--method linear":
        assert (
            "would add"
            not in command("fill", tmp_path / "air.csv", *option.split(), "-o", "-").stderr
        )


def test_a_stale_file_is_refused_beside_fetched_weather_too(open_meteo, spy):
    data = air(shift=LATER).assign(traffic=lambda table: table["time"].dt.hour * 1.0)
    open_meteo.serve(data, utc_offset=1)
    model = Forecaster("6h", "pm25", spy, known="temp,traffic", fetch="weather").fit(data)
    with pytest.raises(InputError, match="The future values run from"):
        model.predict(data, data[["time", "station", "traffic"]].tail(24))
