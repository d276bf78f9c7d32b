"""Linear regression whose errors persist, on times with gaps.

The errors are white noise plus components that each forget their past at their own rate
(Ornstein-Uhlenbeck processes). The components' precision matrix is banded, so time and memory grow
only with the number of rows. How persistent the errors are is itself uncertain, so every result is
averaged over several noise models, each weighted by its marginal likelihood.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dtbtrs
from scipy.special import softmax, stdtr

from airmend.core.arrays import Floats

UNKNOWN = 1e3  # The scale of a column whose coefficient has no prior to speak of.

_LEAST_VARIANCE = 1e-12
_BISECTIONS = 20


@dataclass(frozen=True)
class NoiseModels:
    """Candidate descriptions of the errors.

    Attributes:
        memories: The days over which each component fades to 1/e, shaped (model, component).
        variances: Each component's variance as a multiple of the white noise's, shaped likewise.
        priors: Each model's weight before the data are seen.
    """

    memories: Floats
    variances: Floats
    priors: Floats

    @classmethod
    def of(cls, *models: tuple[float, Mapping[Any, float]]) -> NoiseModels:
        """From each model's prior weight, and its components' variances by their memory."""
        memories = np.array([list(components) for _, components in models], float)
        variances = np.array([list(components.values()) for _, components in models], float)
        return cls(memories, variances, np.array([prior for prior, _ in models], float))


class Whitened(NamedTuple):
    """Columns `Z` under each noise model's covariance `K`. The first axis is the model.

    Attributes:
        products: Z' inverse(K) Z.
        log_determinant: That of K.
        state: For each column, the components' expected values at the last time.
        state_covariance: The covariance of those, in units of the white noise's variance.
    """

    products: Floats
    log_determinant: Floats
    state: Floats
    state_covariance: Floats


class Design:
    """(row, column) regressors at rising `days`, whitened once for any number of targets.

    Args:
        weights: How many readings each row stands for, if they differ.
    """

    def __init__(
        self, days: Floats, columns: Floats, noise: NoiseModels, weights: Floats | None = None
    ) -> None:
        self.days, self.columns, self.noise = days, columns, noise
        self._weights = np.ones(len(days)) if weights is None else weights
        models, parts = noise.memories.shape
        kept = np.exp(-np.diff(days)[:, None] / noise.memories[:, None])
        precision = 1 / (noise.variances[:, None] * (1 - kept**2))
        # All models' systems lie along one band, so that LAPACK is called once.
        band = np.zeros((parts + 1, models, len(days), parts))
        for offset in range(parts):
            band[offset, :, :, : parts - offset] = self._weights[:, None]
        band[0, :, 0] += 1 / noise.variances
        band[0, :, 1:] += precision
        band[0, :, :-1] += precision * kept**2
        band[parts, :, :-1] = -precision * kept
        self._factor = cholesky_banded(band.reshape(parts + 1, -1), lower=True, check_finite=False)
        factor, last = self._factor.reshape(band.shape), np.zeros((models, parts, parts))
        for column in range(parts):
            last[:, column:, column] = factor[: parts - column, :, -1, column].T
        self._last_inverse = np.linalg.inv(last)
        pivots = factor[0] ** 2 / np.concatenate([1 / noise.variances[:, None], precision], axis=1)
        self._log_determinant = np.log(pivots).sum((1, 2))
        self._solved = self._solve(columns)
        self._products = (columns.T * self._weights) @ columns - self._solved @ self._solved.mT

    def whiten(self, further: Floats) -> Whitened:
        """The design's columns and then `further` ones, such as a target."""
        solved, inverse = self._solve(further), self._last_inverse
        weighted = further.T * self._weights
        cross = weighted @ self.columns - solved @ self._solved.mT
        own = weighted @ further - solved @ solved.mT
        ends = np.hstack([each[:, :, -inverse.shape[1] :] for each in (self._solved, solved)])
        products = np.block([[self._products, cross.mT], [cross, own]])
        return Whitened(products, self._log_determinant, inverse.mT @ ends.mT, inverse.mT @ inverse)

    def _solve(self, columns: Floats) -> Floats:
        """Weighted columns divided by the Cholesky factor: (model, column, row × component)."""
        (models, parts), (rows, width) = self.noise.memories.shape, columns.shape
        weighted, right = columns.T * self._weights, np.empty((width, models, rows, parts))
        for part in range(parts):
            right[..., part] = weighted[:, None]
        solved = dtbtrs(self._factor, right.reshape(width, -1).T, uplo="L", overwrite_b=True)[0]
        return solved.T.reshape(width, models, -1).transpose(1, 0, 2)


@dataclass(frozen=True)
class Estimate:
    """What is known of one number: a mixture of Student's t distributions."""

    weights: Floats
    means: Floats
    variances: Floats
    freedom: float

    @property
    def mean(self) -> float:
        """The expected value."""
        return float(self.weights @ self.means)

    @property
    def deviation(self) -> float:
        """The standard error."""
        return float(np.sqrt(self.weights @ (self.variances + (self.means - self.mean) ** 2)))

    def below(self, values: Floats | float) -> Floats:
        """The probability that the number lies below each value."""
        scores = (np.asarray(values)[..., None] - self.means) / np.sqrt(self.variances)
        return stdtr(self.freedom, scores) @ self.weights

    def interval(self, level: float) -> Floats:
        """The ends of the central interval that holds the share `level`."""
        tails = np.array([1 - level, 1 + level]) / 2
        ends, reach = np.full(2, self.mean), 2 * self.deviation / np.sqrt(1 - level)
        for _ in range(_BISECTIONS):
            reach /= 2
            ends += np.where(self.below(ends) < tails, reach, -reach)
        return ends


class Regression:
    """A Bayesian fit of `target` to a `design`.

    Each coefficient has the white noise's variance as its prior, so a column's scale says how
    large its effect is expected to be.

    Args:
        further: Columns to add after the design's.
        loosening: Multiples of the coefficients' prior variance, to be tried with each noise model.

    >>> days = np.arange(200.0)
    >>> target = 0.1 * days + np.random.default_rng(0).normal(size=200)
    >>> noise = NoiseModels.of((1, {3: 0.1}), (1, {3: 1}))
    >>> fit = Regression(Design(days, UNKNOWN * np.c_[np.ones(200), days], noise), target)
    >>> round(fit.estimate(UNKNOWN * np.array([0, 1])).mean, 2)
    0.1
    """

    def __init__(
        self,
        design: Design,
        target: Floats,
        further: Sequence[Floats] = (),
        loosening: tuple[float, ...] = (1,),
    ) -> None:
        columns, noise = np.column_stack([design.columns, *further]), design.noise
        rows, width = columns.shape
        whitened = design.whiten(np.column_stack([*further, target]))
        model = np.tile(np.arange(len(noise.priors)), len(loosening))
        prior = np.repeat(loosening, len(noise.priors)).astype(float)
        self._whitened = Whitened(*(each[model] for each in whitened))
        self._memories, self._variances = noise.memories[model], noise.variances[model]
        self._last_day = design.days[-1]
        products = self._whitened.products
        self._precision = products[:, :-1, :-1] + np.eye(width) / prior[:, None, None]
        self._coefficients = np.linalg.solve(self._precision, products[:, :-1, -1:])[..., 0]
        left = products[:, -1, -1] - (self._coefficients * products[:, :-1, -1]).sum(1)
        self._freedom = max(rows - int((np.abs(columns).max(0) >= UNKNOWN / 2).sum()), 3)
        self._scale = np.maximum(left / self._freedom, _LEAST_VARIANCE)
        misfit = self._whitened.log_determinant + np.linalg.slogdet(self._precision)[1]
        misfit += width * np.log(prior) + self._freedom * np.log(self._scale)
        self._weights = softmax(np.log(noise.priors[model]) - misfit / 2)

    @property
    def coefficients(self) -> Floats:
        """The expected coefficient of each column."""
        return self._weights @ self._coefficients

    def estimate(self, combination: Floats) -> Estimate:
        """The sum of the coefficients, each multiplied by its entry in `combination`."""
        variance = self._variance_of(np.broadcast_to(combination, self._coefficients.shape))
        return self._mixture(self._coefficients @ combination, variance)

    def predict(self, days: Floats, design: Floats) -> Floats:
        """The expected target on days after the last one fitted."""
        return self._weights @ self._ahead(days, design)[0]

    def predict_mean(self, days: Floats, design: Floats, shares: Floats) -> Estimate:
        """The mean of the target over such days, each with its share of the whole."""
        means, kept = self._ahead(days, design)
        kept = shares @ kept
        carried = (kept[:, None] @ self._whitened.state[:, :, :-1])[:, 0]
        variance = self._variance_of(shares @ design - carried) + shares @ shares
        variance += np.einsum("mi,mij,mj->m", kept, self._whitened.state_covariance, kept)
        # The shares' autocorrelation gives the sum over all pairs of days, a lag at a time.
        spread = np.bincount((days - days[0]).astype(int), shares)
        pairs = np.correlate(spread, spread, "full")
        lags = np.abs(np.arange(len(pairs)) - len(spread) + 1)
        together = np.exp(-lags / self._memories[..., None]) @ pairs
        variance += (self._variances * (together - kept**2)).sum(1)
        return self._mixture(means @ shares, variance)

    def _ahead(self, days: Floats, design: Floats) -> tuple[Floats, Floats]:
        """Each model's predictions, and how much of each component's last value they keep."""
        kept = np.exp(-(days - self._last_day)[:, None] / self._memories[:, None])
        state = self._whitened.state
        error = state[:, :, -1:] - state[:, :, :-1] @ self._coefficients[..., None]
        return self._coefficients @ design.T + (kept @ error)[..., 0], kept

    def _variance_of(self, combinations: Floats) -> Floats:
        solved = np.linalg.solve(self._precision, combinations[..., None])[..., 0]
        return (solved * combinations).sum(1)

    def _mixture(self, means: Floats, variances: Floats) -> Estimate:
        return Estimate(self._weights, means, variances * self._scale, self._freedom)
