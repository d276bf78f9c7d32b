"""`chronos` and `best`. All but one test run a tiny Chronos-2 with random weights."""

import numpy as np
import pandas as pd
import pytest

import airmend
from airmend.comparison import Candidate
from airmend.core.errors import InputError
from airmend.core.grid import Grid
from airmend.forecasting.method import Task
from airmend.forecasting.methods import METHODS
from airmend.forecasting.methods.best import blend, learn_shares
from airmend.forecasting.methods.chronos import Chronos

needs_extra = pytest.mark.skipif(not METHODS.installed("chronos"), reason="no chronos extra")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16)
    config = Chronos2CoreConfig(
        d_model=8,
        d_kv=4,
        d_ff=8,
        num_layers=1,
        num_heads=2,
        initializer_factor=1.0,
        chronos_config=patches
        | {
            "use_reg_token": True,
            "context_length": 8192,
            "quantiles": [n / 10 for n in range(1, 10)],
        },
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    Chronos2Model(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def data():
    table = airmend.generate(stations=2, days=16, seed=1, faults=False)
    return table[["time", "station", "pm25", "no2", "o3", "temp", "ws"]]


@needs_extra
def test_chronos_is_given_the_targets_and_the_weather_and_nothing_later(tiny, data):
    from chronos import Chronos2Pipeline

    history = Grid.from_table(data).select(stations=[*data["station"].unique(), "New"])
    task, origins = Task(("pm25", "no2"), 6, known=("ws",)), np.array([299])
    method = METHODS.create("chronos", {"model": tiny, "context": "5D"})
    method.fit(history, task)
    found = method.predict(history, origins, task.ahead(history, origins)).median[0]

    weather = data.groupby("time")[["temp", "ws"]].median()
    wide = data.pivot(index="time", columns="station", values=["pm25", "no2"])
    inputs = {
        "target": wide.to_numpy()[180:300].T,
        "past_covariates": {name: weather[name].to_numpy()[180:300] for name in weather},
        "future_covariates": {"ws": weather["ws"].to_numpy()[300:306]},
    }
    _, (expected,) = Chronos2Pipeline.from_pretrained(tiny).predict_quantiles([inputs], 6)
    np.testing.assert_allclose(found[:, :2], expected.numpy().reshape(2, 2, 6).T, atol=1e-2)
    assert np.isnan(found[:, 2]).all()


@needs_extra
@pytest.mark.parametrize("method", ["chronos", "best"])
def test_a_saved_model_gives_the_same_ordered_forecast(method, tiny, data, tmp_path):
    settings = {"model": tiny, "origins": "20"}
    model = airmend.Forecaster("6h", "pm25", method, settings=settings).fit(data)
    model.save(tmp_path / "city.airmend")
    recent = data.replace({"station": {data["station"].iloc[0]: "Quay"}})
    table = airmend.load(tmp_path / "city.airmend").predict(recent)
    pd.testing.assert_frame_equal(table, model.predict(recent), check_exact=True)
    bounds = table[["pm25_lo", "pm25", "pm25_hi"]].to_numpy()
    assert bounds.shape == (18, 3)
    assert (np.diff(bounds, prepend=0) >= 0).all()


@needs_extra
@pytest.mark.parametrize("horizon", ["1h", "24h"])
def test_a_saved_blend_runs_chronos_once_for_a_forecast(horizon, tiny, monkeypatch):
    table = airmend.generate(stations=1, days=30, seed=1, faults=False)[["time", "station", "pm25"]]
    model = airmend.Forecaster(horizon, "pm25", "best", settings={"model": tiny, "origins": 10})
    model.fit(table.head(16 * 24))
    ends, quantiles = [], Chronos._quantiles

    def counted(self, past, ahead):
        ends.append(past.times[-1])
        return quantiles(self, past, ahead)

    monkeypatch.setattr(Chronos, "_quantiles", counted)
    model.predict(table)
    assert ends == [table["time"].max()]


@needs_extra
def test_the_real_model_continues_a_daily_cycle():
    cycle = 40 + 20 * np.sin(2 * np.pi * np.arange(264) / 24)
    times = pd.date_range("2024-01-01", periods=240, freq="h", unit="us")
    history = Grid.from_table(pd.DataFrame({"time": times, "station": "A", "o3": cycle[:240]}))
    method = METHODS.create("chronos")
    try:
        method.fit(history, Task(("o3",), 24))
    except InputError:
        pytest.skip("amazon/chronos-2 has not been downloaded")
    found = method.predict(history, np.array([239]), np.empty((1, 24, 1, 0)))
    np.testing.assert_allclose(found.median.ravel(), cycle[240:], atol=2)


@needs_extra
def test_what_chronos_cannot_do_is_refused(data, tmp_path):
    with pytest.raises(InputError, match=r"Cannot load the Chronos-2 model .*FOLDER"):
        airmend.forecast(data, "6h", method="chronos", settings={"model": tmp_path})
    with pytest.raises(InputError, match="at most 1,024 steps, not 2,000"):
        METHODS.create("chronos").fit(Grid.from_table(data), Task(("pm25",), 2000))
    with pytest.raises(InputError, match="context must be a duration"):
        METHODS.create("chronos", {"context": "60"})


@needs_extra
@pytest.mark.parametrize("method", ["chronos", "best"])
def test_altering_the_data_after_an_origin_changes_no_forecast_from_it(method, tiny, data):
    candidate = Candidate(method, method, {"model": tiny, "origins": 10})
    origin, altered = pd.Timestamp("2023-09-15 23:00"), data.copy()
    altered.loc[data["time"] > origin, ["pm25", "no2", "ws"]] *= 1.7
    before, after = (
        airmend.compare_forecast(
            table, [candidate], "6h", split="2023-09-14", every="2D"
        ).predictions
        for table in (data, altered)
    )
    assert before["origin"].max() == origin
    assert (before["observed"] != after["observed"]).any()
    outputs = ["predicted", "lo", "hi"]
    assert before[outputs].notna().all(axis=None)
    pd.testing.assert_frame_equal(before[outputs], after[outputs], check_exact=True)


def test_shares_are_those_that_theory_gives_for_independent_errors():
    own, pretrained = np.random.default_rng(0).standard_normal((2, 3000, 1, 2, 2))
    shares = learn_shares(own, pretrained * [2, 1 / 3], np.zeros_like(own), (0.5, 0.5))
    np.testing.assert_allclose(shares, [[1 / (1 + 4), 1 / (1 + 1 / 9)]], atol=0.03)


def test_shares_follow_the_better_member_from_lead_to_lead():
    own, pretrained = np.random.default_rng(0).standard_normal((2, 500, 12, 1, 1))
    worsening = np.geomspace(0.2, 5, 12)[:, None, None]
    shares = learn_shares(own, pretrained * worsening, np.zeros_like(own), (0.5, 0.5))[:, 0]
    assert shares[0] > 0.8 > 0.2 > shares[-1]


def test_without_evidence_the_share_is_fixed_and_a_missing_member_leaves_the_other():
    own = np.array([10.0, 10.0, np.nan]).reshape(1, 1, 3, 1)
    pretrained = np.array([20.0, np.nan, 20.0]).reshape(own.shape)
    shares = learn_shares(own, pretrained, np.full_like(own, np.nan), (0.3, 0.1))
    assert blend(own, pretrained, shares).ravel().tolist() == [13, 10, 20]
