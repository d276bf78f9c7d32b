"""Models that were saved in a released format must still give what they gave."""

import dataclasses
import re
import zipfile
from pathlib import Path

import format1_cases
import format2_cases
import numpy as np
import pytest
import sklearn
from format1_cases import CASES, figures, results, small_network, training_data

import airmend
from airmend.forecasting.auto.constants import ForecastConstants
from airmend.forecasting.auto.features import FeatureBuilder
from airmend.forecasting.auto.preprocessing import Feature
from airmend.forecasting.methods import METHODS as FORECASTERS
from airmend.forecasting.uncertainty import intervals
from airmend.imputation.auto import features as fill_features
from airmend.imputation.methods import METHODS as FILLERS
from airmend.imputation.uncertainty import Uncertainty
from airmend.models import format1
from airmend.models.stored import TAGS, Stored, tag_of

RELEASED = {1: format1_cases, 2: format2_cases}
FOLDERS = {version: Path(__file__).with_name(f"format{version}") for version in RELEASED}
KEPT = [(v, path.stem) for v, each in FOLDERS.items() for path in sorted(each.glob("*.airmend"))]
# Files hold these words. The list may grow, but none may go or change.
RELEASED_TAGS = """
arima arima.order calibration climate fill.auto fill.auto.corrector fill.auto.global-var
fill.auto.group fill.auto.local-var fill.auto.mixture fill.auto.neighbourhood fill.auto.panel
fill.auto.weather fill.dnn fill.ffill fill.knn fill.linear fill.lstm fill.masked fill.mean
fill.median fill.mice fill.nri fill.sarimax fill.seasonal filler filler.uncertainty forecast.auto
forecast.auto.constants forecast.auto.daily-means forecast.auto.ensemble forecast.auto.perceptron
forecast.auto.preprocessor forecast.auto.regions forecast.auto.target forecast.best forecast.chronos
forecast.climatology forecast.network forecast.persistence forecast.sarimax forecast.seasonal-naive
forecaster forecaster.calibrated forecaster.copula forecaster.fitted forecaster.intervals
forecaster.task network network.layout network.recipe network.scaler network.similarity sarimax
transform trees weather-encoding
estimate.auto estimate.idw estimate.kriging estimate.nearest filler.training-range forecaster.record
interpolator interpolator.error-scale interpolator.field interpolator.intervals
interpolator.site-effects interpolator.term variogram
"""


def kept(name, version=1):
    task, _, method = name.partition("-")
    methods = FILLERS if task == "fill" else FORECASTERS
    if name not in RELEASED[version].CASES and not methods.installed(method):
        pytest.skip("the method's extra is not installed")
    return airmend.load(FOLDERS[version] / f"{name}.airmend")


def assert_as_released(name, model, version=1):
    found = figures(RELEASED[version].results(name, model))
    with np.load(FOLDERS[version] / "expected" / f"{name}.npz") as expected:
        for column, values in expected.items():
            if version == 1 and len(values) == 18 and getattr(model, "known_", None):
                # Its future ends halfway. Release 0.1.0 gave the later leads the plain forecast.
                values, found[column] = (
                    each.reshape(3, 6)[:, :3] for each in (values, found[column])
                )
            # Fills have four digits, and single precision differs a little between computers.
            np.testing.assert_allclose(found[column], values, 1.1e-3, 2e-3, err_msg=column)


def stored_objects(value):
    """Every stored object within a value."""
    if isinstance(value, Stored):
        yield value
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from stored_objects(each)


def attributes(model):
    return {
        (tag_of(each), name)
        for each in stored_objects(model)
        for name in vars(each)
        if not name.startswith("_")
    }


@pytest.mark.parametrize(("version", "name"), KEPT)
def test_a_released_model_gives_the_same_tables_even_if_saved_again(version, name, tmp_path):
    assert_as_released(name, kept(name, version), version)
    kept(name, version).save(tmp_path / "again")
    assert_as_released(name, airmend.load(tmp_path / "again"), version)


@pytest.mark.parametrize(("version", "name"), KEPT)
def test_no_default_of_a_class_stands_in_for_an_attribute_that_a_model_lacks(version, name):
    """It would change old models when it is retuned. Migrate them instead."""
    for each in filter(dataclasses.is_dataclass, stored_objects(kept(name, version))):
        fields = {field.name for field in dataclasses.fields(each)}
        assert {name for name in fields if not name.startswith("_")} <= vars(each).keys()


@pytest.mark.parametrize("name", ["forecast-lone-station", "fill-lone-station"])
def test_a_migrated_model_has_the_attributes_of_a_new_one(name):
    old = kept(name)
    new = attributes(sklearn.clone(old).fit(training_data(CASES[name])))
    # A new forecaster without known values has no trees. The filler's show that they migrate.
    assert {each for each in attributes(old) if each in new or each[0] != "trees"} == new


@pytest.mark.parametrize("name", ["forecast-archive", "fill-daily", "estimate-auto"])
def test_a_model_in_format_2_has_the_attributes_of_a_new_one(name):
    """Other attributes make a new format. See "The model file" in docs/architecture.md."""
    assert attributes(kept(name, 2)) == attributes(format2_cases.fitted(name))


def test_every_released_class_that_needs_no_download_is_in_a_model_of_format_2():
    held = set()
    for path in FOLDERS[2].glob("*.airmend"):
        with zipfile.ZipFile(path) as archive:
            held.update(re.findall(r'"object": \["(.+?)"', archive.read("model.json").decode()))
    assert set(RELEASED_TAGS.split()) - held == {"forecast.best", "forecast.chronos"}


def test_tags_are_kept_and_every_migration_leads_to_one():
    assert set(RELEASED_TAGS.split()) <= TAGS.keys()
    assert {row["tag"] for row in format1.table()["classes"].values()} <= TAGS.keys()


def test_a_new_model_keeps_its_constants_when_the_defaults_change(tmp_path, monkeypatch):
    name = "forecast-lone-station"
    model = sklearn.clone(kept(name)).fit(training_data(CASES[name]))
    model.save(tmp_path / "m")
    expected = figures(results(name, model))
    monkeypatch.setattr(ForecastConstants, "anomaly_days", 5)
    back = airmend.load(tmp_path / "m")
    np.testing.assert_equal(figures(results(name, back)), expected)
    del vars(back.fitted_.without_future.method.constants_)["anomaly_days"]
    assert not np.allclose(figures(results(name, back))["forecast temp"], expected["forecast temp"])


def changed(monkeypatch, owner, name, change):
    """Pass the results of a function through `change`."""
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: change(real(*given)))


def with_one_more(columns):
    return {"new": np.arange(len(next(iter(columns.values()))), dtype=float)} | columns


def test_saved_models_ignore_features_that_are_added_later(monkeypatch):
    new = Feature("new", "wind", "state")
    changed(monkeypatch, FeatureBuilder, "_at_origin", lambda old: [(new, (o := [*old])[0][1]), *o])
    changed(monkeypatch, intervals, "_terms", lambda old: (with_one_more(old[0]), old[1]))
    changed(monkeypatch, fill_features, "_own_record", lambda old: map(with_one_more, old))
    changed(monkeypatch, Uncertainty, "_covariates", with_one_more)
    for name in "forecast-hourly-years", "fill-hourly-regions":
        assert_as_released(name, kept(name))
    for name in "forecast-archive", "fill-regions":
        assert_as_released(name, kept(name, 2), 2)


@pytest.mark.parametrize("name", ["forecast-gru", "fill-bilstm", "fill-lstm"])
def test_saved_networks_ignore_channels_that_are_added_later(monkeypatch, name):
    model = kept(name)
    scaler = next(each for each in stored_objects(model) if tag_of(each) == "network.scaler")
    changed(monkeypatch, type(scaler), "calendar", lambda old: {"new": old["day sine"] + 1} | old)
    assert_as_released(name, model)


def test_a_model_that_needs_an_unknown_feature_asks_for_an_upgrade():
    model = kept("fill-auto")
    model.method_.correctors_["pm25"].names[0][0] = "from a later release"
    with pytest.raises(airmend.InputError, match="'from a later release'\\. Upgrade airmend"):
        model.transform(small_network())


def test_the_default_models_in_format_1_still_draw_and_explain():
    data = small_network()
    assert next(kept("fill-auto").draws(data, 1))["pm25"].notna().all()
    forecaster = kept("forecast-auto")
    assert forecaster.paths(data, 2)["pm25"].notna().all()
    effects = forecaster.explain(data)["effect"]
    assert effects.sum() == pytest.approx(forecaster.predict(data)["pm25"].sum(), rel=1e-4)
