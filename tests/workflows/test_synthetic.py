import numpy as np
import pandas as pd
import pytest

import airmend


@pytest.fixture(scope="module")
def clean():
    return airmend.generate(gaps=False, faults=False)


def test_the_seed_decides_the_network():
    first, again, other = (airmend.generate(days=5, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first["pm25"].equals(other["pm25"])


def test_gaps_and_faults_are_laid_over_the_same_air(clean):
    seen = airmend.generate()["pm25"]
    assert 0.02 < seen.isna().mean() < 0.1
    assert 0.99 < (seen == clean["pm25"])[seen.notna()].mean() < 1


def test_the_air_behaves_like_a_city(clean):
    wide = clean.pivot(index="time", columns="station", values="pm25")
    assert 0.7 < wide.corr().min().min() < 0.98
    assert (clean["pm25"] > 0).all()
    assert (clean["pm10"] > clean["pm25"]).all()
    assert clean["pm25"].corr(clean["ws"]) < -0.3
    assert 12 <= clean.groupby(clean["time"].dt.hour)["o3"].mean().idxmax() <= 16


def test_daily_values_are_means_of_the_hours(clean):
    daily = airmend.generate(step="1D", gaps=False, faults=False)
    means = clean.groupby(["station", clean["time"].dt.date])["no2"].mean()
    np.testing.assert_allclose(daily["no2"], means, atol=0.1)


@pytest.mark.parametrize("step", ["7min", "90min", "2D"])
def test_a_step_that_cannot_be_made_is_refused(step):
    with pytest.raises(airmend.InputError, match="step must divide a day, in whole hours if"):
        airmend.generate(step=step)
