"""The noise behind completed data sets."""

from itertools import islice

import numpy as np
import pytest

from airmend.core.options import HOUR
from airmend.imputation.draws import lasting_share, persistent_deviates


def test_deviates_have_the_covariance_of_separate_ar1_series():
    rng = np.random.default_rng(0)
    cells = rng.random((40, 2, 2)) < 0.6
    drawn = np.array(list(islice(persistent_deviates(HOUR, cells, rng), 4000)))
    time, series = np.nonzero(cells.reshape(40, 4))
    expected = np.exp(-np.abs(time[:, None] - time) / 12) * (series[:, None] == series)
    np.testing.assert_allclose(np.cov(drawn.T), expected, atol=0.09)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_the_lasting_share_is_recovered_from_gaps_at_two_stations(share):
    rng = np.random.default_rng(0)
    gap, since, station = np.indices((800, 48, 2)).reshape(3, -1)
    errors = np.sqrt(share) * rng.normal(size=(800, 2))[gap, station]
    errors += np.sqrt(1 - share) * rng.normal(size=len(gap))
    assert lasting_share(errors, station, since + 1, HOUR) == pytest.approx(share, abs=0.04)
