"""The default method, on generated networks whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import airmend
from airmend.imputation.auto import passes
from airmend.scoring.gaps import random_runs

PARTICLES = ["pm25", "pm10"]
SMOOTHERS_ONLY = {"effort": 0}


def network(stations=4, days=60, step="1h", seed=0):
    """A complete table, and a copy with runs of both particle sizes hidden."""
    truth = airmend.generate(stations, days, step, seed, gaps=False, faults=False)
    present = np.ones((len(truth) // stations, stations), bool)
    hidden = random_runs(present, [1, 3, 8], 0.12, np.random.default_rng(seed)).T.ravel()
    shown = truth.copy()
    shown.loc[hidden, PARTICLES] = np.nan
    return truth, shown


def error(truth, shown, **options):
    filled = airmend.fill(shown, "pm25", max_gap=None, check=False, **options)
    return (filled["pm25"] - truth["pm25"])[shown["pm25"].isna()].abs().mean()


@pytest.fixture(scope="module")
def fitted():
    truth, shown = network(days=120)
    filler = airmend.Filler(PARTICLES, check=False)
    return truth, shown, filler, filler.fit_complete(shown)


def test_it_is_accurate_unbiased_and_honest(fitted):
    truth, shown, filler, completion = fitted
    hidden = shown["pm25"].isna()
    filled, true = completion.table()[hidden], truth["pm25"][hidden]
    mae = (filled["pm25"] - true).abs().mean()
    assert mae < 0.9 * error(truth, shown, method="linear")
    assert filled["pm25"].sum() == pytest.approx(true.sum(), rel=0.03)
    assert true.between(filled["pm25_lo"], filled["pm25_hi"]).mean() == pytest.approx(0.9, abs=0.05)
    claimed = filler.errors_.query("variable == 'pm25'")
    assert np.average(claimed["mae"], weights=claimed["missing"]) == pytest.approx(mae, rel=0.25)


def test_estimated_pm25_never_exceeds_estimated_pm10():
    _, shown = network(stations=2, days=20)
    shown["pm10"] = shown["pm25"] * np.random.default_rng(0).uniform(0.9, 1.1, len(shown))
    filler = airmend.Filler(PARTICLES, check=False)
    completion = filler.fit_complete(shown)
    for table in completion.table(), *completion.draws(2):
        assert (table["pm25"] <= table["pm10"])[shown["pm25"].isna()].all()


def test_draws_scatter_and_persist_as_the_errors_do(fitted):
    truth, shown, _, completion = fitted
    hidden = shown["pm25"].isna()
    estimate = completion.table()["pm25"]
    real = (truth["pm25"] - estimate).where(hidden)
    drawn = [(draw["pm25"] - estimate).where(hidden) for draw in completion.draws(5)]
    assert np.mean([d.abs().mean() for d in drawn]) == pytest.approx(real.abs().mean(), rel=0.2)
    # The real errors' own figure varies by about 0.1 from one network to the next.
    assert np.mean([d.autocorr() for d in drawn]) == pytest.approx(real.autocorr(), abs=0.2)


def test_a_single_new_hour_is_filled_from_the_other_stations(fitted):
    truth, _, filler, _ = fitted
    latest = truth.groupby("station").tail(1).reset_index(drop=True)
    latest["time"] += pd.Timedelta("1D")
    filled = filler.transform(latest.assign(pm25=latest["pm25"].mask(latest.index == 0)))
    assert filled.loc[0, "pm25_lo"] < latest.loc[0, "pm25"] < filled.loc[0, "pm25_hi"]


@pytest.mark.parametrize(
    ("stations", "days", "step"), [(3, 200, "1D"), (3, 6, "15min"), (5, 4, "1h")]
)
def test_it_is_no_worse_than_a_line_on_short_records(stations, days, step):
    cases = [network(stations, days, step, seed) for seed in range(4)]
    smoothed = sum(error(*case, settings=SMOOTHERS_ONLY) for case in cases)
    assert smoothed < 1.05 * sum(error(*case, method="linear") for case in cases)


def test_a_telling_input_helps_and_noise_does_no_harm():
    truth, shown = network(stations=1, days=60)
    rng = np.random.default_rng(0)
    shown["sensor"] = truth["pm25"] * rng.normal(2, 0.05, len(truth))
    shown["noise"] = rng.normal(size=len(truth))
    plain, noise, sensor = (
        error(truth, shown, inputs=inputs, settings=SMOOTHERS_ONLY)
        for inputs in (None, "noise", "sensor")
    )
    assert noise < 1.01 * plain
    assert sensor < 0.5 * plain


def test_neighbourhoods_lose_little():
    truth, shown = network(stations=12, days=25)
    whole = error(truth, shown, settings=SMOOTHERS_ONLY)
    with parallel_config(n_jobs=1):
        assert error(truth, shown, settings={"effort": 0.2, "stations": 7}) < 1.1 * whole


def test_the_result_is_the_same_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr(passes, "_MANY_CELLS", 0)
    monkeypatch.setattr(passes, "LONGEST_STRETCH", 300)
    _, shown = network(stations=3, days=30)
    tables = []
    for jobs in 1, 2:
        with parallel_config(n_jobs=jobs):
            tables.append(airmend.fill(shown, "pm25", settings={"effort": 0.6}, check=False))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
