"""New data for a fitted filler, forecaster or interpolator."""

import pandas as pd
import pytest
from support import command

import airmend
from airmend import Filler, Forecaster, InputError, Interpolator


@pytest.fixture(scope="module")
def data():
    return airmend.generate(stations=1, days=20, gaps=False, faults=False)


@pytest.fixture(scope="module", params=["fill", "forecast"])
def apply(request, data):
    if request.param == "fill":
        return Filler("pm25", "linear").fit(data).transform
    return Forecaster("3h", "pm25", "persistence").fit(data).predict


@pytest.mark.parametrize("days", [2, 20])
def test_a_few_daily_means_do_not_pass_for_hourly_readings(apply, data, days):
    with pytest.raises(InputError, match=r"have (a step of )?1D"):
        apply(airmend.read(data, step="1D").head(days))


@pytest.mark.parametrize("rows", [[24], [24, 26]])
def test_very_few_rows_are_taken_to_be_at_the_models_step(apply, data, rows):
    assert (apply(data.iloc[rows])["time"].diff().dropna() == pd.Timedelta("1h")).all()


def test_data_without_any_target_are_refused(apply, data):
    with pytest.raises(InputError, match="lack what the model estimates: pm25"):
        apply(data.drop(columns="pm25"))


def test_a_target_whose_column_is_absent_still_gets_its_columns(data, tmp_path):
    model, latest, out = (tmp_path / name for name in ("m.airmend", "latest.csv", "out.csv"))
    Filler("pm25,no2", "seasonal").fit(data.head(400)).save(model)
    airmend.write(data.tail(48).drop(columns="no2"), latest)
    result = command("fill", latest, "--model", model, "-o", out)
    assert "columns that these data lack: no2" in result.stderr
    assert "no2: 48 filled" in result.stderr
    assert (pd.read_csv(out)["no2_flag"] == "filled").all()


@pytest.mark.parametrize("task", ["fill", "forecast", "estimate"])
def test_a_saved_model_reads_summer_time_as_it_was_fitted_to(task, tmp_path):
    export = airmend.generate(stations=3, days=6, faults=False)
    export = export[["time", "station", "lat", "lon", "pm25"]]
    export["time"] += pd.Timestamp("2024-07-01") - export["time"].min()
    export = export.rename(columns={"time": "Date"})
    table = airmend.read(export, timezone="Europe/Rome")
    assert table["time"].min() == pd.Timestamp("2024-06-30 23:00")
    models = {
        "fill": Filler("pm25", "linear"),
        "forecast": Forecaster("3h", "pm25", "persistence"),
        "estimate": Interpolator("pm25", "idw"),
    }
    models[task].fit(table).save(tmp_path / "m")
    model = airmend.load(tmp_path / "m")
    at = [table[["station", "lat", "lon"]].head(1)] * (task == "estimate")
    apply = model.transform if task == "fill" else model.predict
    expected = apply(table, *at)
    pd.testing.assert_frame_equal(apply(export, *at), expected)
    # What has been read is not moved a second time, even without its column of offsets.
    assert apply(table.drop(columns="utc_offset"), *at)["time"].equals(expected["time"])
