"""A small multilayer perceptron in NumPy, trained with Adam on a Huber loss."""

from __future__ import annotations

import numpy as np

from airmend.core.arrays import Floats, Ints
from airmend.models.mlp import AdamW, Mlp

_BATCH = 256
_RATE = 4e-3
_WARM_UP = 30
_DECAY = 2.0
_HUBER = 0.5
_NOISE_ROWS = 2048


class Perceptron(Mlp):
    """A network with one output."""

    @classmethod
    def fit(
        cls,
        inputs: Floats,
        target: Floats,
        weight: Floats,
        rows: Ints,
        *,
        noise: tuple[Floats, Floats],
        hidden: tuple[int, ...],
        steps: int,
        rng: np.random.Generator,
    ) -> Perceptron:
        """Train on these `rows`, with so many `hidden` units, adding normal noise to the inputs.

        Its spread is the product of `noise`'s factors, one by row and one by column.
        """
        by_row, by_column = noise
        adam = AdamW([inputs.shape[1], *hidden, 1], _DECAY)
        for layer in adam.layers:
            gain = 0.1 if layer is adam.layers[-1] else 0.7
            layer[:-1] = rng.normal(0, gain / np.sqrt(len(layer)), layer[:-1].shape)
        network = cls(adam.layers)
        jitter = rng.standard_normal((_NOISE_ROWS + _BATCH, len(by_column)), np.float32)
        jitter *= by_column
        batches = rng.choice(rows, (steps, _BATCH), p=weight[rows] / weight[rows].sum(dtype=float))
        starts = rng.integers(_NOISE_ROWS, size=steps)
        for step, (batch, start) in enumerate(zip(batches, starts, strict=True), 1):
            noisy = by_row[batch, None] * jitter[start : start + _BATCH]
            noisy += inputs.take(batch, axis=0)
            activations = network.forward(noisy)
            gradient = np.clip(activations[-1] - target[batch, None], -_HUBER, _HUBER)
            network.backward(activations, gradient, adam.gradients)
            adam.step(_RATE * min(step / _WARM_UP, 1) * (1 - (step - 1) / steps))
        return network

    def predict(self, inputs: Floats) -> Floats:
        return self.forward(inputs)[-1][:, 0]
