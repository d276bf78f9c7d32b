"""What `Filler` does around any method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import airmend
from airmend import Filler, InputError
from airmend.core.messages import collected_notes
from airmend.imputation import validation
from airmend.imputation.gaps import GapContext

NAN = np.nan


def series(values, station="A", start="2024-01-01", **columns):
    times = pd.date_range(start, periods=len(values), freq="h", unit="us")
    return pd.DataFrame({"time": times, "station": station, "pm25": values} | columns)


def walk(steps, seed=0, station="A"):
    """A random walk far from zero, with unit steps."""
    return series(500 + np.random.default_rng(seed).normal(size=steps).cumsum(), station)


def linear(data, **options):
    return airmend.fill(data, method="linear", **options)


def test_flags_and_columns():
    filled = linear(series([10, NAN, 14, -999, 18, NAN], note="x"))
    assert filled.columns.tolist() == [
        *["time", "station", "pm25", "pm25_flag", "pm25_lo", "pm25_hi", "pm25_raw", "note"]
    ]
    assert filled["pm25_flag"].tolist() == ["ok", "filled", "ok", "replaced", "ok", "missing"]
    np.testing.assert_array_equal(filled["pm25"], [10, 12, 14, 16, 18, NAN])
    np.testing.assert_array_equal(filled["pm25_raw"], [NAN, NAN, NAN, -999, NAN, NAN])


def test_ffill_carries_the_last_reading_and_starts_from_the_first():
    filled = airmend.fill(series([NAN, 3, NAN, NAN, 9]), method="ffill", max_gap=None)
    assert filled["pm25"].tolist() == [3, 3, 3, 3, 9]


@given(st.lists(st.booleans(), min_size=2, max_size=30), st.integers(1, 5))
def test_only_inner_gaps_up_to_max_gap_are_filled(present, hours):
    values = np.where(present, 10.0 + np.arange(len(present)), NAN)
    expected = list(present)
    readings = np.flatnonzero(present)
    for before, after in zip(readings, readings[1:], strict=False):  # noqa: RUF007
        if after - before - 1 <= hours:
            expected[before:after] = [True] * (after - before)
    filled = linear(series(values), max_gap=f"{hours}h", check=False)
    assert filled["pm25"].notna().tolist() == expected


def test_a_rejected_reading_in_a_long_gap_is_kept_in_raw():
    filled = linear(series([10, NAN, -999, NAN, 18]), max_gap="2h")
    assert filled.loc[2, ["pm25_flag", "pm25_raw"]].tolist() == ["missing", -999]
    assert np.isnan(filled.loc[2, "pm25"])


def test_absent_rows_are_added_within_each_stations_own_span():
    early = series([1.0, 2, 3, 4, 5], lat=1.5, lon=2.5, note="x").drop(index=2)
    late = series([7.0, 8], "B", start="2024-01-01 06:00")
    filled = linear(pd.concat([early, late]), max_gap=None)
    assert filled["time"].dt.hour.tolist() == [0, 1, 2, 3, 4, 6, 7]
    assert filled.loc[2, ["pm25", "lat"]].tolist() == [3, 1.5]
    assert pd.isna(filled.loc[2, "note"])


def test_filling_again_changes_nothing(tmp_path):
    data = walk(300)
    data.loc[[20, 21, 100], "pm25"] = [NAN, NAN, -999]
    once = linear(data)
    airmend.write(once, tmp_path / "once.csv")
    twice = airmend.fill(tmp_path / "once.csv", method="ffill")
    pd.testing.assert_frame_equal(twice, once)


@dataclass
class Spy:
    """Returns 1, and records the grids that it is fitted on and the cells that it is asked for."""

    log: list

    def __deepcopy__(self, memo):
        return Spy(self.log)

    def fit(self, grid, targets, rng):
        self.fitted = grid.values

    def estimate(self, grid, wanted, rng):
        self.log.append((self.fitted, wanted))
        return np.ones(wanted.shape)


def test_a_method_never_sees_estimates_or_the_cells_that_it_is_tested_on():
    data = walk(600)
    data.loc[50:60, "pm25"] = NAN
    spy = Spy([])
    airmend.fill(linear(data), method=spy)
    assert len(spy.log) > 1
    for fitted, wanted in spy.log:
        assert wanted.any()
        assert np.isnan(fitted[wanted]).all()
        assert np.isnan(fitted[50:61]).all()


def test_a_method_may_write_in_the_grid_that_it_is_given():
    class Zero:
        def fit(self, grid, targets, rng):
            grid.values[np.isnan(grid.values)] = 0

        def estimate(self, grid, wanted, rng):
            self.fit(grid, None, rng)
            return grid.values

        def replacements(self, grid):
            grid.values[:] = NAN
            return grid.values

    completion = Filler(method=Zero()).fit_complete(series([4, NAN, 6]))
    assert completion.table().loc[1, ["pm25", "pm25_flag"]].tolist() == [0, "filled"]
    np.testing.assert_array_equal(completion.grid.values.ravel(), [4, NAN, 6])


def test_errors_and_intervals_match_the_theory_of_a_random_walk():
    truth = pd.concat([walk(6000, seed, str(seed)) for seed in range(4)], ignore_index=True)
    hidden = truth.index % 20 == 10
    filler = Filler(method="linear", level=80, quantiles="50", check=False)
    filled = filler.fit_transform(truth.assign(pm25=truth["pm25"].mask(hidden)))[hidden]
    # Midway between two steps of a walk, the error is normal with variance 1/2.
    assert filler.errors_.loc[0, ["gap", "missing"]].tolist() == ["1h to 3h", hidden.sum()]
    assert filler.errors_.loc[0, "mae"] == pytest.approx(np.sqrt(1 / np.pi), rel=0.12)
    covered = truth["pm25"][hidden].between(filled["pm25_lo"], filled["pm25_hi"])
    assert covered.mean() == pytest.approx(0.8, abs=0.05)
    np.testing.assert_allclose(filled["pm25_q50"], filled["pm25"], atol=0.25)


def test_one_tested_outage_does_not_decide_the_error_of_long_gaps():
    def context(lengths, outages):
        length, outage = (np.repeat(each, lengths) for each in (lengths, outages))
        return GapContext(length, length, length, outage)

    # The same 30 hours at three stations, and ten such gaps at one.
    tested = context([30] * 13, [1.0] * 3 + [0.0] * 10)
    outage, alone = (validation._kinds(context([30], [share])) for share in (1.0, 0.0))
    weights = validation._matching_weights(tested, outage, stations=3)
    assert weights[:90].sum() / weights.sum() == pytest.approx(3 / (3 + 7))
    assert not validation._matching_weights(tested, alone, stations=3)[:90].any()


def test_the_error_of_long_outages_is_that_of_a_random_walk_at_any_seed():
    city = walk(3000)["pm25"].to_numpy().copy()
    for start in range(200, 2800, 450):
        city[start : start + 30] = NAN
    data = airmend.prepare(pd.concat([series(city, name) for name in "ABC"]), check=False)
    step = np.arange(1, 31)  # The variance of a Brownian bridge is t (T - t) / T.
    expected = np.sqrt(2 / np.pi * step * (31 - step) / 31).mean()
    for seed in range(8):
        errors = Filler(method="linear", check=False, seed=seed).fit(data).errors_
        assert errors.query("missing > 0")["mae"].item() == pytest.approx(expected, rel=0.35)


def test_options_may_be_generators():
    data = series([1, NAN, 3], no2=[4, NAN, 6])
    filler = Filler(iter(["pm25"]), "linear", quantiles=(q for q in (10, 75)))
    for _ in range(2):
        filled = filler.fit_transform(data)
        assert {"pm25_q10", "pm25_q75"} <= set(filled)
        assert "no2_flag" not in filled


@pytest.mark.parametrize(("name", "value"), [("pm25", 1e9), ("pm25", -999), ("count", 1e9)])
def test_an_absurd_unchecked_reading_stays_but_spoils_nothing(name, value):
    data = walk(400).rename(columns={"pm25": name})
    data.loc[100:103, name] = NAN
    filler = Filler(name, check=False)
    clean, errors = filler.fit_transform(data), filler.errors_
    data.loc[99, name] = value
    with collected_notes() as notes:
        filled = filler.fit_transform(data)
    assert filled.loc[99, [name, f"{name}_flag"]].tolist() == [value, "ok"]
    assert notes == [
        f"Readings far out of range stay in the table, but no fill uses them: {name} at A."
    ]
    columns = [name, f"{name}_lo", f"{name}_hi"]
    np.testing.assert_allclose(filled.loc[100:103, columns], clean.loc[100:103, columns], atol=3)
    assert filler.errors_["mae"].max() < 2 * errors["mae"].max()


def test_an_unchecked_column_may_be_in_another_unit():
    data = series([1.0] * 3, co=[900, NAN, 700])
    filled = linear(data, variables="co", check=False, unit={"co": "mg/m3"})
    assert filled["co"][1] == 800


def test_writing_in_the_result_leaves_the_data_alone():
    data = series([1, NAN, 3], temp=5.0)
    filled = linear(data)
    filled.loc[0, ["pm25", "temp"]] = 0
    assert data.loc[0, ["pm25", "temp"]].tolist() == [1, 5]


def test_a_variable_that_can_be_negative_is_not_clipped():
    data = series([5.0] * 5, temp=[-4, NAN, -8, -9, -9.5])
    assert linear(data, variables="temp")["temp"][1] == -6


def test_a_new_station_is_returned_unfilled_and_named():
    filler = Filler(method="linear").fit(walk(100))
    with collected_notes() as notes:
        filled = filler.transform(pd.concat([series([1, NAN, 3], s) for s in ("0", "A")]))
    assert filled["pm25_flag"].iloc[[1, 4]].tolist() == ["missing", "filled"]
    assert "never seen them: pm25 at 0." in " ".join(notes)


def test_it_is_a_step_of_a_scikit_learn_pipeline():
    steps = make_pipeline(airmend.Filler(method="linear", check=False))
    steps.set_params(filler__level=50).fit(walk(200))
    assert repr(steps[0]) == "Filler(check=False, level=50, method='linear')"
    assert steps.transform(walk(200)).equals(steps[0].transform(walk(200)))


def test_it_clones_as_a_scikit_learn_estimator():
    filler = Filler(["pm25"], "ffill", level=80).fit(walk(50))
    assert clone(filler).get_params() == filler.get_params()
    with pytest.raises(InputError, match="has not been fitted"):
        clone(filler).transform(walk(50))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lineal"}, "Did you mean 'linear'"),
        ({"method": object()}, "an object with fit and estimate"),
        ({"variables": "pm52"}, "Unknown variable 'pm52'"),
        ({"variables": "wd"}, "wd is an angle"),
        ({"inputs": "station"}, "does not hold readings"),
        ({"level": 120}, "level must lie between"),
        ({"max_gap": 30}, "max_gap must be a duration"),
        ({"quantiles": "low"}, "quantiles must be a list"),
        ({"check": False, "overrides": "mine.csv"}, "which check=False skips"),
        ({"settings": {"effort": -1}}, "effort must be a number from 0 to 20"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        airmend.fill(series([1.0, 2.0], wd=90.0), **options)


def test_data_that_do_not_suit_the_model_are_refused():
    filler = Filler(method="linear").fit(walk(100))
    with pytest.raises(InputError, match="knows none of these stations, only A"):
        filler.transform(walk(10, station="B"))
    daily = walk(40).assign(time=pd.date_range("2024-01-01", periods=40))
    with pytest.raises(InputError, match="fitted at a step of 1h, and these data have 1D"):
        filler.transform(daily)


def test_rejected_readings_are_flagged_in_a_column_that_is_not_filled(tmp_path):
    table = walk(60).assign(temp=20 + np.sin(np.arange(60)), rh=50 + np.cos(np.arange(60)))
    table.loc[[7, 8], "temp"] = -999, NAN
    filler = Filler("pm25", "linear")
    filled = filler.fit_transform(table)
    airmend.write(filled, tmp_path / "filled.csv")
    again = airmend.fill(tmp_path / "filled.csv", "pm25", "linear")
    for output in filled, next(filler.draws(table, 1)), again:
        np.testing.assert_allclose(output["temp"], table["temp"])
        assert output["temp_flag"].tolist() == ["ok"] * 7 + ["rejected", "missing"] + ["ok"] * 51
        assert "rh_flag" not in output
