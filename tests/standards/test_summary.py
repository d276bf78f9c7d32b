import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend.core.gases import to_standard
from airmend.core.messages import collected_notes


def air(first="2023-01-01", last="2023-12-31", step="1h", **levels):
    """Values that wander within 1% below each level."""
    time = pd.date_range(first, f"{last} 23:59", freq=step, unit="us")
    rng = np.random.default_rng(0)
    columns = {name: level * rng.uniform(0.99, 1, len(time)) for name, level in levels.items()}
    return pd.DataFrame({"time": time, "station": "a", **columns})


def summary(table, **options):
    return airmend.summarize(table, check=False, **options)


def with_bad_days(table, days, level, name="pm25"):
    bad = table["time"].dt.day_of_year.isin(days)
    return table.assign(**{name: table[name].mask(bad, level)})


@pytest.fixture(scope="module")
def network():
    return airmend.generate(stations=2, days=100, faults=False)


@pytest.fixture(scope="module")
def filler(network):
    return airmend.Filler("pm25", method="linear", check=False).fit(network)


def test_monthly_figures_match_pandas(network):
    result = summary(network, by="month", variables="pm25", capture=0)
    for station, rows in network.groupby("station"):
        hours = rows.set_index("time").asfreq("h")
        days = hours["pm25"].resample("D").mean().where(hours["pm25"].resample("D").count() >= 18)
        months, found = days.resample("MS"), result[result["station"] == station]
        held = hours["pm25"].resample("MS").count()
        expected = {
            "capture": 100 * held / (24 * held.index.days_in_month),
            "mean": hours["pm25"].resample("MS").mean(),
            "valid_days": months.count(),
            "p98": months.quantile(0.98),
            "max_day": months.max(),
            "days_above": (days > 15).resample("MS").sum(),
        }
        for column, values in expected.items():
            np.testing.assert_allclose(found[column], values, err_msg=column)


@pytest.mark.parametrize(
    ("limits", "shift", "windows", "least"),
    [("eu", 0, 24, 18), ("china", 7, 17, 14), ("us", 14, 17, 13)],
)
def test_daily_maximum_ozone_follows_each_standards_windows(network, limits, shift, windows, least):
    rows = network[network["station"] == network["station"][0]]
    hours = rows.set_index("time")["o3"]
    longer = pd.date_range(hours.index[0], hours.index[-1] + pd.Timedelta("1D"), freq="h")
    running = hours.reindex(longer).rolling(8, min_periods=6).mean().shift(-shift)
    days = running[running.index.hour < windows].resample("D")
    expected = days.max().where(days.count() >= least)[:-1]
    found = summary(rows, by="day", limits=limits, variables="o3")
    np.testing.assert_allclose(found["max_8h"], expected)


def test_capture_is_counted_against_the_calendar():
    row = summary(air("2023-04-01", pm25=4)).squeeze()
    assert row["capture"] == pytest.approx(100 * 275 / 365)
    assert (row["complete"], row["verdict"]) == (True, "pass")
    row = summary(air("2023-04-01", pm25=4), limits="eu").squeeze()
    assert (row["complete"], row["verdict"]) == (False, "insufficient data")
    assert np.isnan(row["mean"])
    assert row["available_mean"] == pytest.approx(3.98, abs=0.01)


@pytest.mark.parametrize(
    ("limits", "by", "enough", "short"),
    [
        ("india", "year", "2023-11-07", "2023-11-06"),
        ("china", "year", "2023-12-27", "2023-12-26"),
        ("us", "year", "2023-12-08", "2023-12-07"),
        ("china", "month", "2023-01-27", "2023-01-26"),
        ("china", "month", "2023-02-25", "2023-02-24"),
    ],
)
def test_each_standard_has_its_own_capture_rule(limits, by, enough, short):
    for last, complete in (enough, True), (short, False):
        result = summary(air(last=last, step="1D", pm25=4), by=by, limits=limits)
        assert result["complete"].iloc[-1] == complete


def verdict(table, limits, **options):
    return summary(table, limits=limits, **options)["verdict"].iloc[-1]


def without(table, *months):
    return table[~table["time"].dt.month.isin(months)]


def test_indias_104_days_must_span_the_year():
    days = air(step="1D", no2=30)
    twice_a_week = days[days["time"].dt.day_of_week.isin([0, 3])]
    assert (len(twice_a_week), verdict(twice_a_week, "india")) == (104, "pass")
    assert verdict(twice_a_week[1:], "india") == "insufficient data"
    assert verdict(without(days, 7), "india") == "pass"
    row = summary(without(days, 11, 12), limits="india").squeeze()
    assert row["reason"] == "the capture rule is not met: it needs 11 months with 7 valid days"
    assert np.isnan(row["mean"])
    assert verdict(with_bad_days(twice_a_week, [2, 5], 81, "no2"), "india") == "fail"


def test_china_needs_every_month_as_well_as_324_days():
    days = air(step="1D", pm25=20)
    assert verdict(without(days, 1), "china") == "insufficient data"
    day, february = days["time"].dt.day, days["time"].dt.month == 2
    assert verdict(days[~february | (day <= 25)], "china") == "pass"
    assert verdict(days[day <= 27], "china") == "pass"
    assert verdict(days[day <= 27 - 2 * february], "china") == "insufficient data"


@pytest.mark.parametrize(
    ("limits", "name", "meets", "fails"),
    [
        ("eu", "no2", 40.49, 40.5),
        ("eu", "co", 10.49, 10.5),
        ("eu", "so2", 125.49, 125.5),
        ("eu-2030", "pm25", 10.49, 10.5),
        ("uk", "pm25", 20.49, 20.5),
        ("china", "pm25", 30.5, 30.51),
        ("china-2012", "pm25", 35.49, 35.5),
        ("china", "co", 4.05, 4.06),
        ("india", "nh3", 100, 100.1),
        ("who", "pm25", 5, 5.1),
    ],
)
def test_each_standard_rounds_in_its_own_way(limits, name, meets, fails):
    both = (air().assign(station=str(level), **{name: float(level)}) for level in (meets, fails))
    result = summary(pd.concat(both), limits=limits).set_index("station")
    assert result["verdict"][[str(meets), str(fails)]].tolist() == ["pass", "fail"]


def test_the_eus_ozone_is_judged_on_its_summer():
    days = with_bad_days(air(step="1D", o3_max8h=60), range(160, 186), 121, "o3_max8h")
    summer = without(days, 1, 2, 3, 4, 10, 11, 12)
    assert verdict(summer, "eu") == "fail"
    assert summary(summer, limits="eu")["mean"].isna().all()
    assert verdict(summer.assign(o3_max8h=summer["o3_max8h"].clip(upper=120.4)), "eu") == "pass"
    gaps = days[~(days["time"].dt.month.isin([4, 5]) & (days["time"].dt.day > 26))]
    assert verdict(gaps, "eu") == "insufficient data"
    assert verdict(gaps, "eu", capture=90) == "fail"
    earlier = with_bad_days(
        air("2021-01-01", "2022-12-31", "1D", o3_max8h=60), range(160, 185), 121, "o3_max8h"
    )
    row = summary(pd.concat([earlier, days]), limits="eu").iloc[-1]
    assert row["reason"].endswith("25.333 (25 allowed, met once rounded)")


@pytest.mark.parametrize(("limits", "counted"), [("us", 1), ("china", 1), ("eu", 0)])
def test_a_short_day_of_high_ozone(limits, counted):
    table = air(last="2023-01-04", o3=60)
    day, noon = table["time"].dt.day, table["time"].dt.hour.between(10, 17)
    table["o3"] = table["o3"].mask(day == 2, 200).mask(day.isin([2, 3]) & ~noon)
    result = summary(table, by="day", limits=limits)
    assert result["days_above"].sum() == counted
    assert np.isnan(result["max_8h"][2])


def test_the_uks_quarter_hours_of_so2():
    for count, expected in (35, "pass"), (36, "fail"):
        for step in "15min", "1h":
            table = air(step=step, so2=5)
            table.loc[np.arange(count) * 100, "so2"] = 267.0
            row = summary(table, limits="uk").squeeze()
            assert row["verdict"] == expected
            assert ("not judged" in row["reason"]) == (step == "1h" and expected == "pass")


def test_the_whos_verdict_can_stand_beside_another():
    table = with_bad_days(air(step="1D", pm25=12), [5, 9], 20)
    row, who = summary(table, limits="eu", with_who=True).squeeze(), summary(table).squeeze()
    assert (row["verdict"], row["who_verdict"], row["who_days_above"]) == ("pass", "fail", 2)
    assert row["who_reason"] == who["reason"]
    assert summary(table.assign(source="model"), with_who=True)["who_verdict"].isna().all()


def test_december_opens_the_next_winter():
    result = summary(air("2022-12-01", "2023-03-31", pm25=4), by="season")
    assert result["time"].dt.strftime("%Y-%m").tolist() == ["2022-12", "2023-03"]
    assert result["capture"].tolist() == pytest.approx([100, 100 * 31 / 92])


@pytest.mark.parametrize(
    ("limits", "name", "level", "allowed"),
    [
        ("who", "pm25", 16, 3),
        ("eu", "pm10", 51, 35),
        ("india", "pm25", 61, 7),
        ("china", "pm25", 61, 18),
    ],
)
def test_one_bad_day_too_many_fails_the_year(limits, name, level, allowed):
    for count, verdict in (allowed, "pass"), (allowed + 1, "fail"):
        table = with_bad_days(air(**{name: 4}), range(2, 2 * count + 1, 2), level, name)
        row = summary(table, limits=limits).squeeze()
        assert (row["days_above"], row["verdict"]) == (count, verdict)


def test_a_day_on_the_limit_is_not_above_it():
    table = with_bad_days(air(pm25=4), [5], 15.0)
    assert summary(table)["days_above"].item() == 0


def test_india_allows_no_two_bad_days_running():
    row = summary(with_bad_days(air(pm25=4), [5, 6], 61), limits="india").squeeze()
    assert row["verdict"] == "fail"
    assert "second day running" in row["reason"]


def test_us_ozone_is_the_fourth_highest_day_over_three_years_truncated():
    for ppb, verdict in (70.9, "pass"), (71, "fail"):
        table = air("2021-01-01", step="1D", o3_max8h=60)
        table = with_bad_days(table, [1, 2, 3, 4], ppb * to_standard("o3", "ppb"), "o3_max8h")
        result = summary(table, limits="us")
        assert result["verdict"].tolist() == ["insufficient data"] * 2 + [verdict]
        assert result["capture"].tolist() == [100] * 3


def test_hourly_limits():
    table = air(no2=8)
    table.loc[100:118, "no2"] = 201
    row = summary(table, limits="eu").squeeze()
    assert (row["hours_above"], row["limit_hour"], row["verdict"]) == (19, 200, "fail")
    assert row["reason"] == "hourly means above 200 µg/m³: 19 (18 allowed)"
    for step in "3h", "1D":
        row = summary(air(step=step, no2=8), limits="eu").squeeze()
        assert np.isnan(row["hours_above"])
        assert row["verdict"] == "insufficient data"


def test_the_peak_season_may_span_new_year():
    table = air(step="1D", o3_max8h=40)
    table.loc[~table["time"].dt.month.between(4, 9), "o3_max8h"] = 70.0
    row = summary(table).squeeze()
    assert (row["peak_season"], row["verdict"]) == (70, "fail")


def test_an_empty_series_keeps_its_row():
    table = air(last="2023-01-31", pm25=4).assign(no2=np.nan, nox=5.0)
    result = summary(table).set_index("variable")
    assert result.loc["no2", "capture"] == 0
    assert result.loc["no2", ["mean", "days_above"]].isna().all()
    assert pd.isna(result.loc["nox", "verdict"])


def test_rejected_readings_count_for_nothing():
    table = air(last="2023-01-01", pm25=10)
    table.loc[3, "pm25"] = -999
    row = airmend.summarize(table, by="day").squeeze()
    assert (row["capture"], row["mean"]) == pytest.approx((100 * 23 / 24, 9.95), abs=0.03)


def test_estimates_change_no_figure_from_readings(network, filler):
    plain = summary(network, capture=20)
    filled = summary(filler.transform(network), capture=20, draws=0)
    pd.testing.assert_frame_equal(filled[plain.columns], plain)
    own = filled[filled["variable"] == "pm25"]
    assert (own["estimated"] > 0).all()
    assert own["mean_filled_lo"].isna().all()


def test_intervals_come_from_whole_draws(network, filler):
    filled, draws = filler.transform(network), list(filler.draws(network, 19))
    result = summary(filled, variables="pm25", capture=20, draws=iter(draws))
    means = pd.concat([each.groupby("station")["pm25"].mean() for each in [filled, *draws]], axis=1)
    np.testing.assert_allclose(result["mean_filled"], means.iloc[:, 0])
    errors = means.iloc[:, 1:].to_numpy() - means.iloc[:, :1].to_numpy()
    reach = 1.729 * np.sqrt(np.square(errors).mean(axis=1))  # Student's t, from 19 draws.
    np.testing.assert_allclose(result["mean_filled"] - result["mean_filled_lo"], reach, 0.003)
    np.testing.assert_allclose(result["mean_filled_hi"] - result["mean_filled"], reach, 0.003)
    shuffled = [each.sample(frac=1, random_state=at) for at, each in enumerate(draws)]
    again = summary(filled, variables="pm25", capture=20, draws=shuffled)
    pd.testing.assert_frame_equal(again, result)
    with collected_notes() as notes:
        summary(filled, draws=draws[:5])
    assert "With 5 draws, intervals cover less than 90%." in notes


def test_a_draw_that_lacks_the_estimates_gives_no_interval(network, filler):
    result = summary(filler.transform(network), variables="pm25", capture=20, draws=[network])
    assert result["mean_filled"].notna().all()
    assert result["mean_filled_hi"].isna().all()


def test_a_filled_table_alone_gets_joint_draws_within_its_bounds():
    table = air(last="2023-01-03", pm25=50)
    gap = table["time"].dt.day == 2
    bounds = {"pm25_lo": (table["pm25"] - 10)[gap], "pm25_hi": (table["pm25"] + 10)[gap]}
    table = table.assign(pm25_flag=np.where(gap, "filled", "ok"), **bounds)
    result = summary(table, by="day", draws=399)
    # The mean of 24 errors with a memory of 12 hours varies less than one of them does.
    shrinkage = np.sqrt(np.exp(-np.abs(np.subtract.outer(range(24), range(24))) / 12).mean())
    width = result["mean_filled_hi"] - result["mean_filled_lo"]
    np.testing.assert_allclose(width, [0, 20 * shrinkage, 0], rtol=0.12)


def test_estimates_without_bounds_give_no_interval(network, filler):
    with collected_notes() as notes:
        result = summary(next(filler.draws(network, 1)), variables="pm25", capture=20)
    assert result["mean_filled_lo"].isna().all()
    assert "Some estimates of pm25 have no interval, so their periods get none." in notes


def test_a_model_gets_no_verdict():
    assert summary(air(step="1D", pm25=4).assign(source="model"))["verdict"].isna().all()


def test_a_forecast_is_averaged_by_its_expected_values():
    table = air(last="2023-01-01", pm25=30, pm25_mean=40)
    table = table.assign(origin=pd.Timestamp("2022-12-31 23:00"), lead=range(1, 25))
    assert summary(table, by="day")["mean"].item() == pytest.approx(table["pm25_mean"].mean())
    row = airmend.aqi(table, "india", by="day").squeeze()
    assert (row["aqi"], row["estimated"]) == (66, True)


def test_the_command(tmp_path):
    source, output = tmp_path / "air.csv", tmp_path / "summary.csv"
    air(step="1D", pm25=50).to_csv(source, index=False)
    result = command("summarize", source, "--limits", "india", "--percentiles", "90", "-o", output)
    assert "against India NAAQS 2009: 1 row" in result.stderr
    assert pd.read_csv(output)[["capture", "p90"]].round().to_numpy().tolist() == [[100, 50]]


def test_beijings_last_year_is_too_short(shared):
    table = airmend.read(shared / "data/beijing/PRSA_Data_Dongsi_20130301-20170228.csv.gz")
    row = airmend.summarize(table, variables="pm25").iloc[-1]
    assert (round(row["capture"]), row["verdict"]) == (16, "insufficient data")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "week"}, "Unknown period 'week'"),
        ({"limits": "whoo"}, "Did you mean 'who'"),
        ({"variables": "pm2"}, "Did you mean 'pm25'"),
        ({"variables": "wd"}, "wd has no plain mean"),
        ({"percentiles": "50,high"}, "percentiles must be numbers"),
        ({"capture": 120}, "capture must lie between"),
        ({"draws": -1}, "draws must be a whole number"),
        ({"draws": pd.DataFrame()}, "draws takes several tables"),
        ({"draws": []}, "draws go with a filled table"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(airmend.InputError, match=message):
        summary(air(last="2023-01-02", pm25=4, wd=90), **options)
