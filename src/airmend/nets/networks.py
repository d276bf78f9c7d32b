"""The forecast network, the imputation network, and the form in which either is saved."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from airmend.models.features import select
from airmend.models.stored import Stored
from airmend.nets.layers import FORECAST_LAYERS, IMPUTATION_LAYERS, Bidirectional, NamedLinear
from airmend.nets.recipe import Recipe

_LEAD_SCALES = (1, 3, 9, 27, 81, 243)  # In steps.


@dataclass(frozen=True)
class NetworkLayout(Stored):
    """What a network reads and writes, by name.

    Attributes:
        inputs: The channels of its window.
        ahead: For a forecast network, the channels that it reads for each lead.
    """

    architecture: str
    inputs: list[str]
    targets: list[str]
    ahead: list[str] | None = None

    @property
    def channels(self) -> list[str]:
        return [*self.inputs, *(f"{name} ahead" for name in self.ahead or ())]

    def build(self, recipe: Recipe) -> nn.Module:
        """An untrained network."""
        return (ImputationNetwork if self.ahead is None else ForecastNetwork)(self, recipe)


class ForecastNetwork(nn.Module):
    """Sums up a window of the past, then applies three dense layers for each lead.

    All leads share those layers, so the size of the network does not depend on the horizon.
    """

    def __init__(self, layout: NetworkLayout, recipe: Recipe) -> None:
        super().__init__()
        width, self.patch, self.shortcut = recipe.width, recipe.patch, not recipe.published
        ages = range(self.patch - 1, -1, -1)
        self.read = NamedLinear([f"{name} -{age}" for age in ages for name in layout.inputs], width)
        self.thin = nn.Dropout1d(recipe.dropout)  # Of whole channels.
        self.body = nn.Sequential(*FORECAST_LAYERS[layout.architecture](width))
        self.first = nn.Sequential(nn.Dropout(recipe.dropout), nn.Linear(width, width))
        self.by_lead = nn.Linear(len(_LEAD_SCALES), 2 * width)
        self.read_ahead = NamedLinear(layout.ahead, width) if layout.ahead else None
        self.second = nn.Linear(width, width)
        self.write = NamedLinear(width, layout.targets)

    def forward(self, past: Tensor, ahead: Tensor, leads: Tensor) -> Tensor:
        """(window, step, channel) and (example, lead, channel) to (example, lead, target).

        With an architecture in `CAUSAL`, a window may serve several examples, whose origins are
        the ends of its last patches.
        """
        past = self.thin(past.mT).mT
        patches = self.read(past.reshape(len(past), -1, self.read.in_features))
        origins = len(ahead) // len(past)
        states = patches
        for layer in self.body:
            states = layer(states, origins) if isinstance(layer, Bidirectional) else layer(states)
        states = states[:, -origins:]
        state = (states + patches[:, -origins:] if self.shortcut else states).flatten(0, 1)
        nearness = torch.exp(-leads[:, None] / past.new_tensor(_LEAD_SCALES))
        gain, shift = self.by_lead(nearness).chunk(2, dim=1)
        if self.read_ahead:
            shift = shift + self.read_ahead(ahead)
        hidden = torch.addcmul(shift, self.first(state)[:, None], 1 + gain).relu_()
        return self.write(self.second(hidden).relu())


class ImputationNetwork(nn.Module):
    """Estimates every step of a window that has gaps."""

    def __init__(self, layout: NetworkLayout, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.width
        self.shortcut = not recipe.published and recipe.window > 1
        self.read = NamedLinear(layout.inputs, width)
        self.body = nn.Sequential(*IMPUTATION_LAYERS[layout.architecture](width))
        self.dense = nn.Sequential(nn.Dropout(recipe.dropout), nn.Linear(width, width), nn.ReLU())
        self.write = NamedLinear(width, layout.targets)

    def forward(self, window: Tensor) -> Tensor:
        """(example, step, channel) to (example, step, target)."""
        steps = self.read(window)
        states = self.body(steps)
        return self.write(self.dense(states + steps if self.shortcut else states))


@dataclass
class FittedNetwork(Stored):
    """A network's weights, and what it takes to build it again.

    Attributes:
        weights: The bytes of a safetensors file.
        losses: The validation loss after each epoch. The weights are those with the lowest.
    """

    layout: NetworkLayout
    recipe: Recipe
    weights: np.ndarray
    losses: list[float]

    @classmethod
    def of(
        cls, network: nn.Module, layout: NetworkLayout, recipe: Recipe, losses: list[float]
    ) -> FittedNetwork:
        state = {name: each.cpu().clone() for name, each in network.state_dict().items()}
        return cls(layout, recipe, np.frombuffer(safetensors.torch.save(state), np.uint8), losses)

    def module(self, device: torch.device, given: NetworkLayout | None = None) -> nn.Module:
        """The network, ready to predict from the channels of its own layout or a `given` one.

        It takes its own from among those by name, and ignores any that it was not trained on.
        """
        if given is None or given == self.layout:
            return self._module.to(device)
        select(dict.fromkeys(given.channels), self.layout.channels)
        network = self._built(given)
        self.copy_to(network)
        return network.to(device)

    def copy_to(self, network: nn.Module) -> None:
        """Give these weights to a network of the same size, whose channels may be others."""
        own = dict(self._module.cpu().named_children())
        for name, layer in network.named_children():
            if isinstance(layer, NamedLinear) and isinstance(other := own.get(name), NamedLinear):
                layer.adopt(other)
            elif name in own:
                layer.load_state_dict(own[name].state_dict())

    @cached_property
    def _module(self) -> nn.Module:
        network = self._built(self.layout)
        network.load_state_dict(safetensors.torch.load(self.weights.tobytes()))
        return network

    def _built(self, layout: NetworkLayout) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            return layout.build(self.recipe).eval()
