"""Fills in air that is worse than anything a station has read, and in air that is very clean."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import airmend
from airmend.core.messages import collected_notes

QUICK = {"settings": {"effort": 0}, "check": False, "max_gap": None}


def wandering(rng, persistence, size, shape):
    shocks = rng.normal(0, size * np.sqrt(1 - persistence**2), shape)
    return lfilter([1], [1, -persistence], shocks, axis=0)


def city(steps=1500, stations=8, seed=0):
    """Concentrations of about 15, shaped (time, station)."""
    rng = np.random.default_rng(seed)
    local = wandering(rng, 0.8, 0.15, (steps, stations)) + rng.normal(0, 0.2, stations)
    return 15 * np.exp(wandering(rng, 0.95, 0.4, (steps, 1)) + local)


def as_table(values, step="h"):
    times = pd.date_range("2023-01-01", periods=len(values), freq=step, name="time")
    wide = pd.DataFrame(values, times).add_prefix("S").reset_index()
    return wide.melt("time", var_name="station", value_name="pm25")


def with_smoke(values, during):
    rng, smoky = np.random.default_rng(1), values.copy()
    steps, stations = values[during].shape
    plume = wandering(rng, 0.9, 0.3, (steps, 1)) + wandering(rng, 0.7, 0.1, (steps, stations))
    smoky[during] += 400 * np.exp(plume)
    return smoky


def without(values, cells):
    shown = values.copy()
    shown[cells] = np.nan
    return shown


def scores(filled, truth):
    """The mean absolute error as a share of the truth, and the cover."""
    estimated = filled["pm25_flag"] == "filled"
    rows, true = filled[estimated], truth.T.ravel()[estimated]
    inside = (rows["pm25_lo"] <= true) & (true <= rows["pm25_hi"])
    return np.abs(rows["pm25"] - true).sum() / true.sum(), inside.mean()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "ordinary.airmend"
    airmend.Filler("pm25", **QUICK).fit(as_table(city())).save(path)
    return airmend.load(path)


@pytest.mark.parametrize(("step", "during"), [("h", np.s_[900:1020]), ("D", np.s_[900:925])])
def test_a_station_that_is_out_through_smoke_follows_its_neighbours(step, during):
    truth = with_smoke(city(), during)
    with collected_notes() as notes:
        filled = airmend.fill(as_table(without(truth, np.s_[during, :2]), step), **QUICK)
    error, cover = scores(filled, truth)
    assert error < 0.11  # The smoke's own scatter between stations gives 0.08.
    assert cover > 0.8
    assert any("beyond the training record" in text and "S0, S1" in text for text in notes)


@pytest.mark.parametrize(("stations", "most_error", "widest"), [(2, 0.2, 1.5), (3, 0.12, 0.7)])
def test_one_or_two_neighbours_are_enough_in_smoke(stations, most_error, widest):
    """One neighbour cannot show whether the usual offset between the two holds in the smoke."""
    found = []
    for seed in range(4):
        truth = with_smoke(city(stations=stations, seed=seed), np.s_[900:1020])
        filled = airmend.fill(as_table(without(truth, np.s_[900:1020, 0])), **QUICK)
        width = (filled["pm25_hi"] - filled["pm25_lo"]) / truth.T.ravel()
        found.append([*scores(filled, truth), width[filled["pm25_flag"] == "filled"].mean()])
    error, cover, width = np.mean(found, axis=0)
    assert error < most_error
    assert cover > 0.9
    assert width < widest


def test_a_model_that_was_saved_in_ordinary_air_follows_smoke(saved):
    truth = with_smoke(city(), np.s_[1380:])[1300:]
    error, cover = scores(saved.transform(as_table(without(truth, np.s_[70:, :2]))), truth)
    assert error < 0.11
    assert cover > 0.8


def test_a_saved_model_follows_a_level_that_has_tripled(saved):
    truth = 3 * city()[:300]
    error, cover = scores(saved.transform(as_table(without(truth, np.s_[100:250, :3]))), truth)
    assert error < 0.17  # The stations' own scatter gives 0.12.
    assert cover > 0.8


def test_a_plume_at_one_station_stays_there(saved):
    truth = city()[:300]
    truth[100:130, 7] += 400
    filled = saved.transform(as_table(without(truth, np.s_[90:140, :2])))
    assert scores(filled, truth)[1] > 0.8
    assert filled.query("station == 'S0'")["pm25"].max() < 100


@pytest.mark.parametrize(("name", "fine"), [("pm25", 1), ("pm25", 0.15), ("pm10", 1)])
def test_at_a_lone_station_the_other_size_shows_smoke_or_dust(name, fine):
    clean = city(stations=2)
    added = (with_smoke(clean, np.s_[900:1020]) - clean)[:, 0]
    truth = as_table(clean[:, :1]).assign(pm10=clean.sum(axis=1) + added)
    truth["pm25"] += fine * added
    shown = truth.copy()
    shown.loc[895:1024, name] = np.nan
    filled = airmend.fill(shown, name, **QUICK)[900:1020]
    assert truth[name][900:1020].between(filled[f"{name}_lo"], filled[f"{name}_hi"]).mean() > 0.8
    assert (filled["pm25"] <= filled["pm10"]).all()


def test_a_network_gives_way_in_smoke_too():
    pytest.importorskip("torch")
    truth, tiny = with_smoke(city(600, 5), np.s_[400:500]), {"epochs": 1, "batches": 2, "width": 8}
    shown = as_table(without(truth, np.s_[395:505, 0]))
    error, cover = scores(airmend.fill(shown, method="lstm", settings=tiny, check=False), truth)
    assert error < 0.12
    assert cover > 0.8


def test_ordinary_air_is_not_called_beyond_the_record(saved):
    with collected_notes() as notes:
        saved.transform(as_table(without(city()[:300], np.s_[100:110, 0])))
    assert not any("beyond" in text for text in notes)


def test_a_baseline_keeps_its_estimates_and_its_intervals_reach_the_smoke():
    truth = with_smoke(city(), np.s_[900:1020])
    shown = without(truth, np.s_[890:1030, 0])
    filled = airmend.fill(as_table(shown), method="mean", check=False)
    assert filled["pm25"][900:1020].to_numpy() == pytest.approx(np.nanmean(shown[:, 0]))
    assert scores(filled, truth)[1] > 0.8


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_means_are_unbiased_where_a_quarter_of_the_readings_are_negative(persistence):
    rng = np.random.default_rng(0)
    truth = city(4000, 3) / 13 + wandering(rng, persistence, 2, (4000, 3))
    hidden = (rng.random((1000, 3)) < 0.3).repeat(4, axis=0)
    assert (truth < 0).mean() > 0.25
    completion = airmend.Filler("pm25", **QUICK).fit_complete(as_table(without(truth, hidden)))
    filled, cells = completion.table(), hidden.T.ravel()
    drawn = np.mean([draw["pm25"][cells].mean() for draw in completion.draws(40)])
    assert (filled["pm25"][cells] >= 0).all()
    assert [filled["pm25"][cells].mean(), drawn] == pytest.approx(
        [truth[hidden].mean()] * 2, rel=0.1
    )
    assert scores(filled, truth)[1] == pytest.approx(0.9, abs=0.04)
