"""A small neural network that decides how much of each candidate estimate to take."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from airmend.core.arrays import Floats
from airmend.models.mlp import AdamW, Mlp

_HIDDEN = (96, 48)
_RATE = 3e-3
_DECAY = 1.0
_HUBER = 0.2
_SCALE_WEIGHT = 0.08  # Of the scale's loss, beside the estimate's.
_BATCH = 512
_EPOCHS = 8
_MOST_STEPS = 1_500
_WARM_UP = 30  # Steps.


class MixtureNetwork(Mlp):
    """A network whose outputs weigh the candidates, and give the size of the error."""

    @classmethod
    def fit(
        cls,
        features: Floats,
        candidates: Floats,
        target: Floats,
        weight: Floats,
        rng: Generator,
    ) -> MixtureNetwork:
        """Minimise the weighted Huber loss by AdamW, and fit a Laplace scale to what is left."""
        adam = AdamW([features.shape[1], *_HIDDEN, candidates.shape[1] + 1], _DECAY)
        for layer in adam.layers[:-1]:
            layer[:-1] = rng.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))
        self = cls(adam.layers)

        steps = min(_EPOCHS * len(target) // _BATCH + 1, _MOST_STEPS)
        epochs = -(-steps * _BATCH // len(target))
        order = np.concatenate([rng.permutation(len(target)) for _ in range(epochs)])
        for step, rows in enumerate(order[: steps * _BATCH].reshape(steps, -1), start=1):
            activations = self.forward(features.take(rows, axis=0))
            batch = (each.take(rows, axis=0) for each in (candidates, target, weight))
            gradient = _gradient(activations[-1], *batch)
            self.backward(activations, gradient, adam.gradients)
            adam.step(_RATE * min(step / _WARM_UP, 1 - step / (steps + 1)))
        return self

    def predict(self, features: Floats, candidates: Floats) -> tuple[Floats, Floats]:
        """The weighted sum of each row's candidates, and its expected absolute error."""
        return _estimate_and_scale(self.forward(features)[-1], candidates)


def _gradient(output: Floats, candidates: Floats, target: Floats, weight: Floats) -> Floats:
    """The gradient of a batch's loss with respect to the network's output."""
    estimate, scale = _estimate_and_scale(output, candidates)
    error = estimate - target
    gradient = np.empty_like(output)
    gradient[:, 1:] = (np.clip(error / _HUBER, -1, 1) * weight)[:, None] * candidates
    gradient[:, 0] = _SCALE_WEIGHT * (1 - np.minimum(np.abs(error) / scale, 8))
    return gradient


def _estimate_and_scale(output: Floats, candidates: Floats) -> tuple[Floats, Floats]:
    return np.einsum("ij,ij->i", output[:, 1:], candidates), np.exp(np.clip(output[:, 0], -4, 4))
