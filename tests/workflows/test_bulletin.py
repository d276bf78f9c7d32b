"""`run` with a saved model, and without a forecast."""

import re

import numpy as np
import pandas as pd
import pytest
from support import command

import airmend
from airmend import InputError

NAME = "<b>Quay</b>"


@pytest.fixture(scope="module")
def network():
    table = airmend.generate(stations=3, days=20)
    return table.assign(station=table["station"].replace(table["station"].iloc[0], NAME))


@pytest.fixture(scope="module")
def model(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "city.airmend"
    airmend.Forecaster("72h", "pm25,o3", "persistence", above="pm25=20").fit(network).save(path)
    return path


def test_the_bulletin_gives_the_models_chances_and_names_who_is_silent(network, model, tmp_path):
    last = network["time"].max() - pd.Timedelta("17h")
    latest = network[network["time"] <= last].copy()
    out = (latest["station"] == NAME) & (latest["time"] > last - pd.Timedelta("3D"))
    latest.loc[out, ["pm25", "o3"]] = np.nan
    airmend.write(latest, tmp_path / "latest.csv")
    done = command("run", tmp_path / "latest.csv", "--model", model, "-o", tmp_path / "today")
    assert done.exit_code == 0, done.stderr
    assert not (tmp_path / "today/filled.csv").exists()

    days = pd.read_csv(tmp_path / "today/outlook.csv", parse_dates=["time"])
    expected = airmend.load(model).periods(latest, scale="us").dropna(subset="aqi")
    assert days["moderate_or_worse"].tolist() == expected["moderate_or_worse"].tolist()
    page = (tmp_path / "today/report.html").read_text()
    assert "<script" not in page
    assert NAME not in page
    assert re.search(r"&lt;b&gt;Quay&lt;/b&gt; has sent no reading since \d+ \w+ 2023", page)
    assert "days old when this was made" in page
    for chance in days.groupby("time")["pm25_mean24h_above_20_any"].first():
        assert f"{airmend.report.wording.chance(chance)} somewhere".replace(">", "&gt;") in page


def test_the_page_admits_a_short_index_and_words_the_top_category(network, model, tmp_path):
    smog = network.assign(pm25=network["pm25"] + 300)
    for scale, short in ("us", False), ("europe", True):  # Europe's index needs NO2.
        airmend.run(smog, tmp_path, model=model, scale=scale)
        page = (tmp_path / "report.html").read_text()
        assert ("rests on fewer pollutants" in page) == short
    assert re.search(r"Chance (&gt;)?\d+%", page)


def test_fresh_readings_get_no_warning_of_age(network, model):
    now = pd.Timestamp.now().floor("h")
    fresh = network.assign(time=network["time"] + (now - network["time"].max()))
    assert "old" not in repr(airmend.run(fresh, model=model))


def test_a_model_of_no_indexed_pollutant_gives_its_means(network, tmp_path):
    own = airmend.Forecaster("48h", "temp", "persistence").fit(network)
    assert "Temperature up to" in repr(airmend.run(network, tmp_path, model=own))


def test_options_that_the_model_has_fixed_are_refused(network, model):
    with pytest.raises(InputError, match="has its own `horizon`"):
        airmend.run(network, model=model, horizon="24h")
    with pytest.raises(InputError, match="are for forecasts"):
        airmend.run(network, model=model, forecast=False)


def test_a_past_year_needs_no_forecast(network, tmp_path):
    result = airmend.run(network, tmp_path, variables="pm25", method="linear", forecast=False)
    assert result.forecast is None
    assert "The forecast" not in (tmp_path / "report.html").read_text()


def test_rows_for_the_rest_of_the_day_do_not_cost_today(network, model):
    morning = network["time"].max() - pd.Timedelta("17h")
    export = network.copy()
    export.loc[export["time"] > morning, "pm25":"rain"] = np.nan
    found = airmend.run(export, model=model)
    expected = airmend.run(network[network["time"] <= morning], model=model)
    pd.testing.assert_frame_equal(found.outlook, expected.outlook)
    assert found.silent.empty


def test_neither_the_model_nor_the_groups_are_overwritten(network, model, tmp_path):
    (tmp_path / "settings.json").write_bytes(model.read_bytes())
    (tmp_path / "outlook.csv").write_text(f"station,group\n{NAME},x\n")
    with pytest.raises(InputError, match="json is also an input"):
        airmend.run(network, tmp_path, model=tmp_path / "settings.json")
    with pytest.raises(InputError, match="csv is also an input"):
        airmend.run(network, tmp_path, model=model, groups=tmp_path / "outlook.csv")


def test_an_archive_that_would_spoil_the_next_run_is_refused(network, model, tmp_path):
    airmend.write(network, tmp_path / "in/network.csv")
    with pytest.raises(InputError, match="read as data"):
        airmend.run(tmp_path / "in", model=model, archive=tmp_path / "in/issued")
    with pytest.raises(InputError, match="a folder of its own"):
        airmend.run(network, tmp_path / "out", model=model, archive=tmp_path / "out")


def test_a_typed_level_counts_even_if_it_is_the_default(network, model, tmp_path):
    airmend.load(model).set_params(level=50).save(narrow := tmp_path / "narrow.airmend")
    airmend.write(network, data := tmp_path / "network.csv")
    assert airmend.run(network, model=narrow).level == 0.5
    assert command("run", data, "--model", narrow, "--level", 90, "-o", tmp_path).exit_code == 0
    bounds = pd.read_csv(tmp_path / "forecast.csv")["pm25_hi"]
    np.testing.assert_allclose(bounds, airmend.load(model).predict(network)["pm25_hi"], 1e-3)


def test_a_model_of_weekly_means_is_named_as_the_cause():
    days = airmend.generate(stations=1, days=400, step="1D")
    weekly = airmend.Forecaster("14D", "pm25", "persistence", step="7D").fit(days)
    with pytest.raises(InputError, match="gives days, and the model forecasts 7D means"):
        airmend.run(days, model=weekly)


def test_a_model_of_a_few_hours_is_told_to_be_too_short(network):
    short = airmend.Forecaster("6h", "pm25", "persistence").fit(network)
    with pytest.raises(InputError, match="the model's 6h cover too little"):
        airmend.run(network, model=short)
    hours = network["time"] - network["time"].max().normalize()
    with pytest.raises(InputError, match="cover too little"):  # Only one of today's is there.
        airmend.run(network[(hours < "0h") | (hours == "20h")], model=short)


@pytest.mark.parametrize("zone", ["Europe/Rome", "Europe/London"])
def test_a_model_remembers_that_the_files_follow_daylight_saving(network, tmp_path, zone):
    data, saved = tmp_path / "export.csv", tmp_path / "city.airmend"
    network.rename(columns={"time": "Date"}).to_csv(data, index=False)
    options = f"--variables pm25 --method persistence --timezone {zone} -o -".split()
    first = command("forecast", data, *options, "--save-model", saved)
    assert command("forecast", data, "--model", saved, "-o", "-").stdout == first.stdout
    origin = network["time"].max() - pd.Timedelta("1h")
    assert airmend.run(data, model=saved).forecast["origin"].iloc[0] == origin
    assert airmend.load(saved).predict(data)["origin"].iloc[0] == origin
