from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from airmend import InputError
from airmend.report import RunResult, figure, headlines, write_report


def test_they_say_how_bad_the_air_is_and_what_was_read_rejected_and_filled(small):
    assert headlines(small) == [
        "PM2.5 averaged 13.9 µg/m³, from 5.00 at B to 28.7 at A.",
        "The data hold 26 usable hourly readings of PM2.5 and NO2 from 2 stations, "
        "on 1 March 2024.",
        "The checks rejected 1 reading, and kept 1 but marked it suspect.",
        "Gaps took up 13.3% of the record: 3 values were filled with estimates and 1 left empty.",
        "Tested on hidden readings, estimates are off on average by 5.00 µg/m³ for PM2.5.",
        "The longest gap lasted 2 hours: PM2.5 at A, from 1 March 2024.",
    ]


def test_checks_that_found_nothing_differ_from_checks_that_did_not_run(small):
    unchanged = replace(small, filled=small.filled.drop(columns="pm25_raw"))
    assert "The checks found no faulty reading." in headlines(
        replace(unchanged, findings=pd.DataFrame())
    )
    assert "checks" not in " ".join(headlines(replace(small, findings=None)))


def test_a_pollutant_without_readings_is_named(small):
    filled = small.filled.assign(o3=np.nan, o3_flag="missing")
    assert "No station has a reading of O3." in headlines(RunResult(filled))


def test_the_days_above_the_limit_are_counted_from_readings(result):
    readings = result.filled[result.filled["pm25_flag"].isin(["ok", "suspect"])]
    days = readings.groupby(["station", readings["time"].dt.date])["pm25"]
    share = (days.mean()[days.count() >= 18] > 15).mean()
    assert f"(15 µg/m³ as a daily mean) on {share:.1%} of days" in " ".join(headlines(result))


def test_the_worst_day_ahead_is_named(result):
    worst = result.outlook.sort_values("aqi", ascending=False, kind="stable").iloc[0]
    sentence = next(each for each in headlines(result) if each.startswith("The worst air"))
    assert f"at {worst['station']}: “{worst['category']}”" in sentence
    assert f"an index of {worst['aqi']:.0f}" in sentence


def test_the_best_category_gets_its_own_chance_since_that_or_worse_is_certain(result):
    best = result.scale.categories[0].name
    days = result.outlook.assign(category=best, or_worse=1.0, probability=0.55)
    clean = replace(result, outlook=days)
    assert f"“{best}” is 55% likely" in " ".join(headlines(clean))
    assert set(figure(clean, "outlook").tables["days"]["chance"]) == {"55%"}


def test_a_table_without_rows_is_refused(small):
    with pytest.raises(InputError, match="filled has no rows"):
        headlines(RunResult(small.filled[:0]))


def test_a_summary_of_months_is_refused(result):
    with pytest.raises(InputError, match='by="year"'):
        headlines(replace(result, summary=result.summary.drop(columns="verdict")))


def test_readings_that_an_earlier_fill_replaced_are_counted(small):
    found = headlines(replace(small, findings=pd.DataFrame()))[2]
    assert found == "The checks found no faulty reading; a fill has set aside 1 other reading."


def test_a_models_output_does_not_pass_for_readings(small, tmp_path):
    modelled = replace(small, filled=small.filled.assign(source="model"))
    assert headlines(modelled)[1].startswith("The data hold 26 modelled hourly values of")
    write_report(modelled, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "These data come from a model" in page
    assert "of the record was measured" not in page


def test_an_index_from_too_few_pollutants_says_so(result):
    forecast = result.forecast.drop(columns="no2")
    assert (
        "The forecast's index may be too low: it leaves out NO2, and it rests on fewer pollutants "
        "than the scale asks for."
    ) in headlines(replace(result, forecast=forecast))
    whole = replace(result, outlook=result.outlook.assign(complete=True))
    assert "too low" not in " ".join(headlines(whole))


def test_a_lone_verdict_reads_as_one(result):
    summary = result.summary[:1].assign(verdict="fail")
    assert "WHO 2021 is not met in the one case" in " ".join(
        headlines(replace(result, summary=summary))
    )


def test_a_table_in_the_order_of_time_keeps_its_step(small):
    start = small.filled["time"].min()
    slower = small.filled.assign(time=start + 3 * (small.filled["time"] - start))
    said = headlines(RunResult(slower.sort_values(["time", "station"])))
    assert "26 usable 3-hour readings" in said[1]
    assert said[-1].startswith("The longest gap lasted 6 hours")


def test_the_air_and_the_days_ahead_come_before_the_data(result):
    openings = ["PM2.5 averaged", "PM2.5 was above", "The worst air", "The data hold"]
    said = [
        opening for line in headlines(result) for opening in openings if line.startswith(opening)
    ]
    assert said == openings


def test_the_time_before_a_first_reading_is_no_gap():
    times = pd.date_range("2024-03-01", periods=30, freq="h")
    values = [np.nan] * 20 + [4, 5, np.nan, np.nan, np.nan, 6, 7, 8, 9, 8]
    said = headlines(RunResult(pd.DataFrame({"time": times, "station": "A", "pm25": values})))
    assert said[-1] == "The longest gap lasted 3 hours: PM2.5 at A, from 1 March 2024."


def test_a_silent_station_is_named_and_its_outlook_marked(result):
    silent = result.outlook.sort_values("aqi")["station"].iloc[-1]
    filled = result.filled.copy()
    filled.loc[
        (filled["station"] == silent) & (filled["time"] >= "2023-11-02"), ["pm25", "no2"]
    ] = np.nan
    quiet = replace(result, filled=filled)
    said = " ".join(headlines(quiet))
    assert f"{silent} has given no reading since 1 November 2023. Its forecast is" in said
    assert f"at {silent}: “" not in said
    assert "has given no" not in " ".join(headlines(result))
    days = figure(quiet, "outlook").tables["days"]
    assert days["silent"].notna().tolist() == (days["station"] == silent).tolist()
    assert (
        "No reading since 1 November 2023" in figure(quiet, "forecast", station=silent)._repr_svg_()
    )
