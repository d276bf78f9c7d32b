"""`plot`, and figures from a saved folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend import InputError, plot, report


@pytest.fixture(scope="module")
def raw():
    table = airmend.generate(stations=2, days=40, faults=False)
    table.loc[100, "no2"] = -999
    return table.assign(station=table["station"].map({"Centre": "=007", "Harbour": "NA"}))


@pytest.fixture(scope="module")
def saved(raw, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    options = {"method": "linear", "forecast_method": "climatology", "scale": "india"}
    return airmend.run(raw, folder, variables="pm25", horizon="48h", **options), folder


def test_a_raw_table_is_checked_before_it_is_drawn(raw):
    rejected = plot(raw, variable="NO2").tables["rejected"]
    assert rejected[["value", "rule"]].to_numpy().tolist() == [[-999, "Code for no value"]]
    hours = plot(raw, "daily_cycle", "no2", station="=007").tables["hours"]
    rows = raw[(raw["station"] == "=007") & (raw["no2"] > -999) & (raw["time"].dt.day_of_week < 5)]
    expected = rows.groupby(rows["time"].dt.hour)["no2"].mean()
    np.testing.assert_allclose(hours.query("days == 'Monday to Friday'")["value"], expected)


def test_a_filled_table_shows_its_estimates_and_any_other_column(saved):
    filled = saved[0].filled
    assert len(plot(filled).tables["estimates"]) == filled["pm25_lo"].count() > 0
    assert plot(filled, "series", "no2").tables["rejected"]["value"].tolist() == [-999]
    assert plot(filled, "series", "ws").title == "Wind speed over time"


def test_a_forecast_table_shows_its_latest_origin_on_its_own_scale(saved):
    ahead, days = saved[0].forecast, saved[0].outlook
    earlier = ahead.assign(origin=ahead["origin"] - pd.Timedelta("1h"), pm25=1.0)
    drawn = plot(pd.concat([earlier, ahead]), station="NA").numbers()
    np.testing.assert_allclose(drawn["value"], ahead.loc[ahead["station"] == "NA", "pm25"])
    assert "India" in plot(days).caption
    np.testing.assert_allclose(plot(days, "forecast").tables["ahead"]["hi"], days["pm25_hi"])


@pytest.mark.parametrize("kind", ["polar", "rose", "cycles", "calendar", "annual_means", "trend"])
def test_a_named_figure_needs_only_the_readings(raw, kind):
    drawn = plot(raw, kind, "no2")
    assert "NO2" in drawn.title
    assert len(drawn.numbers())


def test_a_saved_run_gives_the_figures_of_its_result(saved, tmp_path):
    result, folder = saved
    expected, found = report.figures(result), report.figures(folder)
    assert list(found) == list(expected)
    for name, figure in found.items():
        assert figure.caption == expected[name].caption
        numbers = (each.numbers() for each in (figure, expected[name]))
        pd.testing.assert_frame_equal(
            *numbers, check_dtype=False, check_categorical=False, rtol=1e-4
        )
    shutil.copytree(
        folder, tmp_path / "old", ignore=shutil.ignore_patterns("details")
    )  # As 0.1.0's.
    days = pd.read_csv(folder / "outlook.csv", keep_default_na=False)
    days.drop(columns="or_worse").to_csv(tmp_path / "old/outlook.csv", index=False)
    found, wanted = report.figure(tmp_path / "old", "outlook"), expected["outlook"]
    assert found.caption == wanted.caption
    assert found.tables["days"]["or_worse"].tolist() == pytest.approx(days["or_worse"].tolist())


def test_a_saved_comparison_gives_the_figures_of_its_result(raw, tmp_path):
    result = airmend.compare_fill(raw, "linear,ffill", gaps="3h,12h")
    result.save(tmp_path)

    def specifications(source):  # pandas 2 may read a number's last digits wrongly.
        text = json.dumps({name: each.to_dict() for name, each in report.figures(source).items()})
        return json.loads(text, parse_float=lambda number: f"{float(number):.9g}")

    assert specifications(tmp_path) == specifications(result)


def test_the_command_draws_files_and_folders(raw, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    airmend.write(raw, "in.csv")
    assert (
        command(
            "plot", "polar", "in.csv", "--variable=no2", "--station=NA", "-o", "a.svg"
        ).exit_code
        == 0
    )
    assert "NO2 by wind: NA" in Path("a.svg").read_text(encoding="utf-8")
    selection = "--station=NA", "--start=2023-09-02", "--end=2023-09-03"
    assert command("plot", "series", saved[1], *selection, "-o", "a.csv").exit_code == 0
    assert pd.read_csv("a.csv")["time"].nunique() == 48
    month = airmend.plot(saved[1], "series", end="2023-09").window[1]
    assert month == pd.Timestamp("2023-10-01")
    assert "is also an input" in command("plot", "series", "in.csv", "-o", "in.csv").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "polr"}, "Did you mean 'polar'"),
        ({"kind": "polar"}, "needs wind direction"),
        ({"kind": "skill"}, "needs the folder or result of"),
        ({"variable": "so2"}, "Unknown variable 'so2'"),
    ],
)
def test_a_figure_that_cannot_be_had_is_explained(raw, options, message):
    with pytest.raises(InputError, match=message):
        plot(raw[["time", "station", "pm25"]][:200], **options)


def test_a_folder_that_cannot_be_drawn_is_explained(saved, tmp_path):
    with pytest.raises(InputError, match="is not a folder that"):
        report.figure(tmp_path, "series")
    shutil.copy(saved[1] / "filled.csv", tmp_path)
    with pytest.raises(InputError, match="incomplete or were edited"):
        report.figure(tmp_path, "series")
    with pytest.raises(InputError, match="these are finished results"):
        plot(saved[1], step="1D")
