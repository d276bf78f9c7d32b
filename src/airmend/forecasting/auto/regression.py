"""A robust ridge regression whose effects change smoothly with the lead."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from airmend.core.arrays import Floats, Mask

_ROUNDS = 5
_HUBER = 0.35  # In mean absolute errors of the lead.
_GAIN = 2.8  # Makes up for the pull that clipping takes away, so that the ridge keeps its strength.
_DAMPING = 0.8


def fit_effects(
    inputs: Floats,
    shares: Floats,
    target: Floats,
    weight: Floats,
    penalty: Floats,
    subsets: Sequence[Mask],
) -> tuple[list[Floats], Floats]:
    """Fit once on each subset of the rows.

    `shares` are the rows' weights on the bands of leads. `penalty` is shaped (input, band), and is
    relative to the band's mean squared error.

    Returns:
        Each subset's effects, shaped like `penalty`, and what they give, shaped (subset, row).
    """
    from scipy.linalg import cho_factor, cho_solve

    # All arrays of effects are shaped (subset, band, input), so one product serves every subset.
    ridge = penalty.T * (shares.mean(axis=0) + 1e-6)[:, None]
    weights = np.array(subsets) * weight
    totals = weights.sum(axis=1) + 1e-9
    weights /= totals[:, None]
    factors = []
    for product, total in zip(_products(inputs, shares, weight, subsets), totals, strict=True):
        product /= total
        product[np.diag_indices(ridge.size)] += ridge.ravel()
        factors.append(cho_factor(product.T, overwrite_a=True, check_finite=False))

    by_band, sizes = np.ascontiguousarray(shares.T), weights @ shares + 1e-9
    effects, pull, stride = np.zeros((len(subsets), *ridge.shape), np.float32), target, 1.0
    for _ in range(_ROUNDS):
        pulls = ((weights * pull)[:, None] * by_band).reshape(-1, len(inputs))
        slopes = (pulls @ inputs).reshape(effects.shape) - ridge * effects
        for own, factor, slope in zip(effects, factors, slopes, strict=True):
            own += stride * cho_solve(factor, slope.ravel(), check_finite=False).reshape(own.shape)
        each = effects.reshape(len(pulls), -1) @ inputs.T
        fitted = np.einsum("sbr,br->sr", each.reshape(len(subsets), *by_band.shape), by_band)
        error = target - fitted
        limit = _HUBER * ((np.abs(error) * weights) @ shares / sizes) @ by_band
        pull, stride = _GAIN * np.clip(error, -limit, limit), _DAMPING
    return [own.T.copy() for own in effects], fitted


def apply_effects(effects: Floats, inputs: Floats, shares: Floats) -> Floats:
    """The prediction for rows whose weights on the bands are `shares`."""
    return np.einsum("rb,rb->r", inputs @ effects, shares)


def _products(inputs: Floats, shares: Floats, weight: Floats, subsets: Sequence[Mask]) -> Floats:
    """Each subset's weighted sums of products, between all pairs of (band, input).

    A row lies in two neighbouring bands at most. Rows that share those, and their subsets, are
    multiplied together and only once.
    """
    width = inputs.shape[1]
    products = np.zeros((len(subsets), *[width * shares.shape[1]] * 2))
    first = (shares > 0).argmax(axis=1)
    group = 256 * first + np.packbits(subsets, axis=0)[0]
    for each in np.unique(group):
        rows = np.flatnonzero(group == each)
        band = first[rows[0]]
        rooted = shares[rows, band : band + 2] * np.sqrt(weight[rows, None])
        design = (rooted[:, :, None] * inputs[rows, None, :]).reshape(len(rows), -1)
        sums, block = design.T @ design, slice(band * width, (band + 2) * width)
        for product, subset in zip(products, subsets, strict=True):
            if subset[rows[0]]:
                product[block, block] += sums
    return products
