"""Verification, against plain calculations on forecasts whose errors are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import command

import airmend
from airmend import InputError
from airmend.report.verify_page.warnings import event_labels

HOUR, DAY = pd.Timedelta("1h"), pd.Timedelta("1D")
KEYS = ["station", "origin", "time"]


def readings_for(days, seed=0, stations="abc"):
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-03-01", periods=24 * days, freq="h")
    slow = lfilter([0.14], [1, -0.97], rng.normal(size=len(times)))
    values = 60 * np.exp(slow + 0.08 * rng.normal(size=(len(stations), len(times))))
    table = {
        "time": np.tile(times, len(stations)),
        "station": np.repeat(list(stations), len(times)),
    }
    return pd.DataFrame(table | {"pm25": values.ravel(), "o3": 1.5 * values[::-1].ravel()})


def forecasts_for(readings, seed=0):
    """Each morning's next 48 hours: the truth, times an error that lasts the whole forecast."""
    rng = np.random.default_rng(seed)
    origins = pd.date_range("2024-03-03 06:00", readings["time"].max() - 2 * DAY)
    ahead = pd.DataFrame(
        {"origin": origins.repeat(48), "lead": np.tile(range(1, 49), len(origins))}
    )
    ahead["time"] = ahead["origin"] + ahead["lead"] * HOUR
    ahead["factor"] = np.exp(0.15 * rng.normal(size=len(origins))).repeat(48)
    table = ahead.merge(readings, on="time")
    table[["pm25", "o3"]] = table[["pm25", "o3"]].mul(table.pop("factor"), axis=0)
    return table.assign(pm25_lo=table["pm25"] * 0.781, pm25_hi=table["pm25"] * 1.28)


@pytest.fixture(scope="module")
def readings():
    return readings_for(25)


@pytest.fixture(scope="module")
def issued(readings):
    return forecasts_for(readings)


@pytest.fixture(scope="module")
def result(issued, readings):
    return airmend.verify(issued, readings, above="pm25=70,o3=150", scale="india", check=False)


@pytest.fixture(scope="module")
def hours(issued, readings):
    last = readings.rename(columns={"time": "origin", "pm25": "last"}).drop(columns="o3")
    return issued.merge(readings, on=["time", "station"], suffixes=["", "_seen"]).merge(last)


@pytest.fixture(scope="module")
def tomorrow(hours, readings):
    """Each next day's forecast and measured figures, and the mean of the day before the origin."""
    rows = hours[hours["time"].dt.normalize() - hours["origin"].dt.normalize() == DAY]
    days = rows.groupby(["station", rows["time"].dt.normalize()])
    means = readings.groupby(["station", readings["time"].dt.normalize() + 2 * DAY])["pm25"].mean()
    return (
        days[["pm25", "pm25_seen"]]
        .mean()
        .join([days[["o3", "o3_seen"]].max(), means.rename("before")])
    )


def row(table, **values):
    return table[(table[list(values)] == pd.Series(values)).all(axis=1)].squeeze()


def test_errors_agree_with_a_plain_calculation(result, hours):
    for by, group, rows in (
        ("all", "all", hours),
        ("lead", "7", hours[hours["lead"] == 7]),
        ("station", "b", hours[hours["station"] == "b"]),
    ):
        found = row(result.scores, variable="pm25", figure="1h", by=by, group=group)
        seen = rows["pm25_seen"]
        assert found[["n", "mae", "mae_persistence", "coverage"]].tolist() == pytest.approx(
            [
                len(rows),
                (rows["pm25"] - seen).abs().mean(),
                (rows["last"] - seen).abs().mean(),
                100 * seen.between(rows["pm25_lo"], rows["pm25_hi"]).mean(),
            ]
        )


def test_warnings_rest_on_daily_means_of_particles_and_peaks_of_gases(result, tomorrow):
    for name, figure, limit in ("pm25", "mean24h", 70), ("o3", "max1h", 150):
        passed = tomorrow[[name, name + "_seen"]] > limit
        for area, rows in ("each station", passed), ("any station", passed.groupby("time").any()):
            found = row(result.warnings, variable=name, figure=figure, area=area, day="1")
            said, seen = rows.to_numpy().T
            counts = [(said & seen).sum(), (~said & seen).sum(), (said & ~seen).sum()]
            assert found[["hits", "misses", "false_alarms"]].tolist() == counts
            assert counts[0] > 0


def test_the_table_of_categories(issued, readings, tomorrow):
    result = airmend.verify(issued, readings, variables="pm25", scale="india", check=False)
    codes = np.searchsorted([30, 60, 90, 120, 250], tomorrow[["pm25", "pm25_seen"]].round())
    found = result.categories.query("day == '1'")["count"].to_numpy()
    assert found.tolist() == np.bincount(codes @ [6, 1], minlength=36).tolist()


def test_fairmode_sets_the_error_against_persistence_with_its_uncertainty(result, tomorrow):
    before, seen = tomorrow["before"], tomorrow["pm25_seen"]
    allowed = (seen - before).abs() + 0.36 * np.sqrt(0.75 * before**2 + 0.25 * 25**2)
    squares = pd.DataFrame({"own": (tomorrow["pm25"] - seen) ** 2, "allowed": allowed**2})
    means = squares.groupby("station").mean()
    found = row(result.scores, variable="pm25", figure="mean24h", by="lead", group="1")
    assert found["mqi"] == pytest.approx(np.sqrt(means["own"] / means["allowed"]).quantile(0.9))


def test_issued_chances_get_a_brier_score_and_decide_the_warnings(readings, tomorrow):
    days = tomorrow.reset_index()
    chance = np.random.default_rng(1).random(len(days))
    table = days[["station", "time", "pm25"]].assign(
        origin=days["time"] - 18 * HOUR, pm25_mean24h_above_70=chance
    )
    result = airmend.verify(table, readings, warn_at=30, check=False)
    happened = (days["pm25_seen"] > 70).to_numpy()
    found = row(result.warnings, variable="pm25", area="each station", day="all")
    assert found["brier"] == pytest.approx(((chance - happened) ** 2).mean())
    assert found["hits"] == (happened & (chance >= 0.3)).sum()
    top = result.reliability.iloc[-1]
    assert [top["n"], top["frequency"]] == [(chance >= 0.9).sum(), happened[chance >= 0.9].mean()]


def test_only_checked_readings_are_scored_and_the_rest_is_counted(issued, readings):
    seen = readings[readings["time"] < issued["time"].max()].assign(pm25_flag="ok")
    at = seen.index[(seen["station"] == "a") & (seen["time"] == "2024-03-10 12:00")][0]
    seen.loc[at, "pm25"], seen.loc[at + 1, "pm25"] = -999, np.nan
    seen.loc[at + 2, "pm25_flag"] = "filled"
    again = issued[:5].assign(pm25=0.0)
    strangers = issued[:4].assign(station="z", time=issued["time"][:4] + np.arange(4) * DAY)
    result = airmend.verify([issued, again, strangers], seen, variables="pm25")
    counts = result.unscored.query("figure in ['all', '1h']").set_index("reason")["count"]
    assert counts.to_dict() == {
        "no such station in the readings": 4,
        "issued again from the same origin": 5,
        "after the last reading": 3,
        "no reading": 4,
        "readings rejected by a check": 2,
    }
    assert result.scores["n"][0] == len(issued) - 9


def test_forecasts_in_utc_and_at_a_longer_step_meet_the_right_readings(readings):
    means = readings.groupby(["station", (readings["time"] - HOUR).dt.floor("3h") + HOUR]).mean(
        numeric_only=True
    )
    table = means.reset_index().query("'2024-03-05' < time < '2024-03-07'")
    table = table.assign(time=table["time"] - 2 * HOUR, origin=pd.Timestamp("2024-03-04"))
    result = airmend.verify(table.assign(utc_offset=0), readings.assign(utc_offset=2), check=False)
    found = row(result.scores, variable="pm25", figure="3h", by="all")
    assert found[["n", "mae"]].tolist() == pytest.approx([len(table), 0])


@pytest.mark.parametrize("seed", range(4))
def test_drift_is_found_after_a_change_of_level_and_not_before(seed):
    readings = readings_for(70, seed, "a")
    issued = forecasts_for(readings, seed)
    assert airmend.verify(issued, readings, check=False).drift["status"].eq("steady").all()
    later = readings["time"] > readings["time"].max() - 30 * DAY
    risen = readings.assign(pm25=readings["pm25"] * np.where(later, 1.6, 1))
    found = airmend.verify(issued, risen, check=False).drift
    assert found["status"].tolist() == ["drifted", "steady"]
    assert "too low" in found["signs"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.drop(columns="origin").drop_duplicates(["time", "station"]),
            "Add a column origin",
        ),
        (lambda t: t.assign(station=t["station"] + "x"), "the same names in both"),
        (lambda t: t.assign(time=t["time"] + 900 * DAY), "scored .after the last reading.. Give"),
        (lambda t: t[KEYS].assign(no2=5.0), "The forecasts hold no2, and the readings pm25, o3"),
    ],
)
def test_forecasts_that_cannot_be_verified_are_refused(issued, readings, change, message):
    with pytest.raises(InputError, match=message):
        airmend.verify(change(issued), readings, check=False)


def test_the_command_scores_an_archive_of_hours_and_days(readings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"above": "o3_max1h=150", "groups": {"north": "a,b"}, "check": False}
    model = airmend.Forecaster("48h", method="persistence", **options).fit(
        readings[readings["time"] < "2024-03-15"]
    )
    for origin in pd.date_range("2024-03-16 06:00", periods=4):
        airmend.run(readings[readings["time"] <= origin], model=model, scale="uk", archive="issued")
    for name, own in readings.groupby("station"):
        airmend.write(own, f"{name}.csv")
    done = command("verify", "issued", "--against", "a.csv", "b.csv", "c.csv", "-o", "scores")
    assert done.exit_code == 0, done.stderr
    warnings = pd.read_csv("scores/warnings.csv").query("figure == 'max1h' and day == 'all'")
    assert warnings["area"].tolist() == ["each station", "any station", "any station of north"]
    assert warnings["n"].tolist() == [24, 8, 8]
    assert warnings["brier"].between(0, 1).all()
    assert "Very High" in pd.read_csv("scores/categories.csv")["forecast"].tolist()
    assert "4 issued forecasts verified" in (tmp_path / "scores/report.html").read_text()


def same_scores(forecasts, expected, readings, **options):
    found, wanted = (
        airmend.verify(each, readings, check=False, **options) for each in (forecasts, expected)
    )
    tables = (
        each.summary().set_index(["variable", "figure"]).sort_index() for each in (found, wanted)
    )
    pd.testing.assert_frame_equal(*tables)
    pd.testing.assert_frame_equal(found.warnings, wanted.warnings)
    return found


@pytest.fixture(scope="module")
def few(issued):
    rows = issued[issued["origin"] < "2024-03-06"].drop(columns="lead")
    return rows.assign(pm25_above_70=np.where(rows["pm25"] > 70, 0.8, 0.1))


def in_utc(stamps):
    return (stamps - 8 * HOUR).dt.tz_localize("UTC")


SPELLINGS = {
    "origin": "Issue time",
    "time": "Valid time",
    "station": "Site",
    "pm25": "PM2.5",
    "pm25_lo": "PM2.5 lower",
    "pm25_hi": "PM2.5_hi",
    "pm25_above_70": "PM2.5_above_70",
}
OTHERS = {
    "spellings": lambda t: t.rename(columns=SPELLINGS),
    "a file for each pollutant": lambda t: [t.drop(columns="o3"), t[[*KEYS, "o3"]]],
    "quantiles": lambda t: t.rename(
        columns={"pm25": "pm25_q50", "pm25_lo": "pm25_q05", "pm25_hi": "pm25_q95"}
    ),
    "model columns": lambda t: t.rename(columns={"o3": "o3_model"}),
    "percent": lambda t: t.assign(pm25_above_70=100 * t["pm25_above_70"]),
    "origins in UTC": lambda t: t.assign(origin=in_utc(t["origin"])),
    "a header in UTC": lambda t: t.assign(origin=t["origin"] - 8 * HOUR).rename(
        columns={"origin": "Init time (UTC)"}
    ),
    "beside monthly means": lambda t: [t, t.assign(days=30)],
}


@pytest.mark.parametrize("change", OTHERS.values(), ids=list(OTHERS))
def test_someone_elses_table_scores_as_ours_does(few, readings, change):
    assert same_scores(change(few), few, readings, timezone="+08:00").unscored.empty


def test_variables_may_be_spelt_as_in_a_header(few, readings):
    assert set(airmend.verify(few, readings, variables="PM2.5").drift["variable"]) == {"pm25"}
    with pytest.raises(InputError, match=r"Choose from: pm25, o3\.$"):
        airmend.verify(few, readings, variables="no2")


def test_nothing_is_worse_than_the_last_category(result):
    labels = event_labels(result.warnings.dropna(subset="category"), result.scale)
    assert list(labels.unique()[-2:]) == ["“Very Poor” or worse", "“Severe”"]


def test_a_code_among_the_forecasts_is_no_forecast(few, readings):
    coded = few.assign(o3=few["o3"].mask(few.index % 50 == 0, -999))
    same_scores(coded, coded.replace(-999, np.nan), readings)


def test_a_lone_station_is_paired_only_if_one_side_has_no_name(few, readings, tmp_path):
    own, seen = few[few["station"] == "a"], readings[readings["station"] == "a"]
    for number, (_, run) in enumerate(own.drop(columns="station").groupby("origin")):
        run.to_csv(tmp_path / f"run {number}.csv", index=False)
    same_scores(tmp_path, own, seen)
    same_scores(own, own.assign(station="site"), seen.drop(columns="station"))
    with pytest.raises(InputError, match="are for b, and the readings are from a"):
        airmend.verify(few[few["station"] == "b"], seen)


def test_one_hour_of_each_day_is_not_a_daily_mean_nor_is_a_week(few, readings):
    hours = few[few["time"] - few["origin"] == 26 * HOUR]
    scores = airmend.verify(hours, readings, check=False).summary()
    assert set(scores["figure"]) == {"1h"}
    origin = pd.Timestamp("2024-03-04")
    weeks = {"origin": origin, "lead": [1, 2], "time": [origin + 7 * DAY, origin + 14 * DAY]}
    with pytest.raises(InputError, match="means over several days"):
        airmend.verify(pd.DataFrame(weeks | {"station": "a", "pm25": 50.0}), readings)


def test_an_index_of_more_pollutants_than_are_scored_is_worked_out_again(few, readings):
    days = few.groupby(["station", "origin", few["time"].dt.normalize()])[["pm25", "o3"]].mean()
    days = days.reset_index()
    same_scores(days.assign(aqi=500), days, readings, variables="pm25")


def test_a_gridded_forecast_is_scored_at_the_stations(readings, tmp_path):
    xarray = pytest.importorskip("xarray")
    seen = readings[readings["station"] == "a"].assign(lat=45.1, lon=10.0, utc_offset=1)
    origin = pd.Timestamp("2024-03-05")
    truth = seen.set_index("time")["pm25"][origin + 2 * HOUR :][:24].to_numpy()
    field = ("time", "lat", "lon"), np.tile(truth[:, None, None] + 3, (2, 2)), {"units": "ug/m3"}
    times = pd.date_range(origin + HOUR, periods=24, freq="h")
    axes = {"time": times, "lat": [45, 46], "lon": [9, 11], "forecast_reference_time": origin}
    xarray.Dataset({"pm2p5": field}, axes).to_netcdf(tmp_path / "run.nc")
    scores = airmend.verify(tmp_path / "run.nc", seen, check=False).summary().iloc[0]
    assert (scores["n"], scores["mae"]) == (24, pytest.approx(3))


def test_readings_of_an_unknown_clock_are_said_to_be_taken_as_the_forecasts(few, readings):
    notes = airmend.verify(few.assign(utc_offset=1), readings, check=False).notes
    assert any("daylight saving" in each for each in notes)
