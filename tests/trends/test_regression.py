"""The banded algebra, against the same formulas on dense matrices."""

import numpy as np
import pytest
from scipy import stats

from airmend.trends.regression import Design, Estimate, NoiseModels, Regression

COMPONENTS = [{1.5: 2.0, 30: 0.5}, {4: 0.3, 700: 5.0}]


def covariance(days, components, weights):
    apart = np.abs(days[:, None] - days)
    return np.diag(1 / weights) + sum(v * np.exp(-apart / m) for m, v in components.items())


@pytest.fixture
def rows():
    rng = np.random.default_rng(1)
    days = np.sort(rng.choice(150, 80, replace=False)).astype(float)
    design = np.c_[np.ones(80), rng.normal(size=(80, 3))]
    return days, design, design @ [1, 2, 0, -1] + rng.normal(size=80).cumsum() / 3


def test_whitening_is_that_of_the_dense_covariance(rows):
    days, design, _ = rows
    weights = np.linspace(0.3, 2, len(days))
    noise = NoiseModels.of(*((1, each) for each in COMPONENTS))
    found = Design(days, design[:, :2], noise, weights).whiten(design[:, 2:])
    for at, components in enumerate(COMPONENTS):
        dense = covariance(days, components, weights)
        np.testing.assert_allclose(found.products[at], design.T @ np.linalg.solve(dense, design))
        expected = np.linalg.slogdet(dense * weights)[1]
        assert found.log_determinant[at] == pytest.approx(expected)


def test_a_predicted_mean_is_the_gaussian_conditional(rows):
    days, design, target = rows
    joint = covariance(days, COMPONENTS[0], np.ones(80)) + design @ design.T
    gain = np.linalg.solve(joint[:60, :60], joint[:60, 60:]).T
    scale = target[:60] @ np.linalg.solve(joint[:60, :60], target[:60]) / 60
    shares = np.arange(1, 21) / 210

    noise = NoiseModels.of((1, COMPONENTS[0]))
    fit = Regression(Design(days[:60], design[:60], noise), target[:60])
    np.testing.assert_allclose(fit.predict(days[60:], design[60:]), gain @ target[:60])
    variance = scale * shares @ (joint[60:, 60:] - gain @ joint[:60, 60:]) @ shares
    assert fit.predict_mean(days[60:], design[60:], shares).deviation ** 2 == pytest.approx(
        variance
    )


def test_noise_models_are_weighted_by_their_likelihood(rows):
    days, design, target = rows
    noise = NoiseModels.of(*zip([1, 3], COMPONENTS, strict=True))
    fit = Regression(Design(days, design[:, :3], noise), target, further=[design[:, 3]])
    likelihoods = []
    for prior, components in zip([1, 3], COMPONENTS, strict=True):
        joint = covariance(days, components, np.ones(80)) + design @ design.T
        squares = target @ np.linalg.solve(joint, target)
        likelihoods.append(prior * np.linalg.det(joint) ** -0.5 * squares**-40)
    np.testing.assert_allclose(fit.estimate(np.ones(4)).weights, likelihoods / np.sum(likelihoods))


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_the_interval_of_one_model_is_students(level):
    one = Estimate(np.ones(1), np.array([2.0]), np.array([9.0]), 12)
    np.testing.assert_allclose(one.interval(level), stats.t.interval(level, 12, 2, 3), atol=1e-3)
