import numpy as np
import pandas as pd
import pytest

from airmend.core.correlation import correlations, paired_correlations


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_agrees_with_pandas(dtype, tolerance):
    rng = np.random.default_rng(0)
    values = (1000 + rng.normal(size=(200, 1)) + rng.normal(size=(200, 6))).astype(dtype)
    values[rng.random(values.shape) < 0.3] = np.nan
    values[12:, 4] = values[:, 5] = np.nan
    expected = pd.DataFrame(values).corr(min_periods=10).to_numpy()
    present = (~np.isnan(values)).astype(int)

    r, rows = correlations(values, values, least=10)
    assert r.dtype == dtype
    np.testing.assert_allclose(r, expected, atol=tolerance)
    np.testing.assert_array_equal(rows, present.T @ present)
    some = correlations(values[:, :2], values[:, 1:], least=10)[0]
    np.testing.assert_allclose(some, expected[:2, 1:], atol=tolerance)
    paired = paired_correlations(values[:, :-1], values[:, 1:], least=10)
    np.testing.assert_allclose(paired, np.diag(expected, 1), atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_series_that_is_constant_on_the_shared_rows_has_none(dtype):
    steady = np.r_[np.full(500, 0.1), np.arange(20)].astype(dtype)[:, None]
    moving = np.r_[np.arange(500), np.full(20, np.nan)].astype(dtype)[:, None]
    assert np.isnan(correlations(steady, moving)[0]).all()
    assert np.isnan(paired_correlations(steady, moving)).all()
