"""Small multilayer perceptrons in NumPy, and their optimiser. Both defaults use them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from airmend.core.arrays import Floats
from airmend.models.stored import Stored

_MOMENTA = (0.9, 0.99)
_NORMAL = 1e-20  # Keeps the mean square of an idle weight out of the slow denormal numbers.


class AdamW:
    """A network's weights while they are trained. All layers are views of one array.

    Attributes:
        layers: For `Mlp`; all zero at first.
        gradients: Shaped like `layers`, for `Mlp.backward` to write in before each `step`.
    """

    def __init__(self, sizes: Sequence[int], decay: float) -> None:
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        self._weights, self._gradient, self._mean, self._square = np.zeros(
            (4, ends[-1]), np.float32
        )
        self.layers, self.gradients = (
            list(map(np.reshape, np.split(flat, ends[:-1]), shapes))
            for flat in (self._weights, self._gradient)
        )
        self._decay, self._steps = decay, 0

    def step(self, rate: float) -> None:
        """Update the weights from `gradients`, at this learning rate."""
        first, second = _MOMENTA
        self._steps += 1
        self._mean += (1 - first) * (self._gradient - self._mean)
        self._square += (1 - second) * (self._gradient**2 + _NORMAL - self._square)
        self._weights *= 1 - rate * self._decay
        unbiased = (1 - second**self._steps) ** 0.5 / (1 - first**self._steps)
        self._weights -= rate * unbiased * self._mean / (np.sqrt(self._square) + 1e-6)


@dataclass
class Mlp(Stored):
    """Rectified layers and a linear one. Each is a matrix whose last row is the bias."""

    layers: list[Floats]

    def forward(self, inputs: Floats) -> list[Floats]:
        """The activations: each layer's input, and then the network's output."""
        activations = [inputs]
        for layer in self.layers:
            activation = activations[-1] @ layer[:-1]
            activation += layer[-1]
            last = layer is self.layers[-1]
            activations.append(activation if last else np.maximum(activation, 0, out=activation))
        return activations

    def backward(
        self, activations: list[Floats], gradient: Floats, gradients: list[Floats]
    ) -> None:
        """Backpropagate a loss's `gradient` at the output of `forward` into `gradients`."""
        for depth in reversed(range(len(self.layers))):
            np.matmul(activations[depth].T, gradient, out=gradients[depth][:-1])
            gradient.sum(axis=0, out=gradients[depth][-1])
            if depth:
                gradient = np.dot(gradient, self.layers[depth][:-1].T)
                gradient *= activations[depth] > 0
