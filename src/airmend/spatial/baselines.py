"""The textbook methods. Each takes one step at a time, from the sites that report then."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.errors import InputError
from airmend.core.geometry import distances
from airmend.models.features import mean_present
from airmend.models.stored import Stored
from airmend.spatial import globe
from airmend.spatial.method import Sites, Surface
from airmend.spatial.variogram import BLOCK, Kriging, Variogram


@dataclass
class Nearest(Stored):
    """The reading of the nearest site that has one."""

    def fit(self, sites: Sites) -> None:
        """There is nothing to learn."""

    def surface(self, sites: Sites) -> Surface:
        def at(points: Floats) -> Floats:
            first, *others = distances(sites.places, points).argsort(axis=0)
            values = sites.values[:, first]
            row, point = np.nonzero(np.isnan(values))
            for further in others:
                values[row, point] = found = sites.values[row, further[point]]
                row, point = row[np.isnan(found)], point[np.isnan(found)]
            return values

        return at


@dataclass
class InverseDistance(Stored):
    """A mean of the readings, weighted by `distance ** -power` (Shepard, 1968)."""

    power: float = 2.0

    def __post_init__(self) -> None:
        if not 0 < self.power <= 20:
            raise InputError(f"The setting power must be above 0 and at most 20, not {self.power}.")

    def fit(self, sites: Sites) -> None:
        """There is nothing to learn."""

    def surface(self, sites: Sites) -> Surface:
        present = np.isfinite(sites.values).astype(float)
        known = np.where(present, sites.values, 0)
        known[~present.any(axis=1)] = present[~present.any(axis=1)] = np.nan

        def at(points: Floats) -> Floats:
            weights = np.maximum(distances(sites.places, points), 1e-6) ** -self.power
            return known @ weights / (present @ weights)

        return at


@dataclass
class OrdinaryKriging(Stored):
    """Ordinary kriging of the readings themselves, with one variogram for all times."""

    variogram: Variogram | None = field(default=None, init=False)

    def fit(self, sites: Sites) -> None:
        """Fit the variogram."""
        blocks = [sites.take(group) for group in globe.compact_groups(sites.places, BLOCK)]
        centred = [(b.values - mean_present(b.values, 1, keepdims=True), b.places) for b in blocks]
        self.variogram = Variogram.fit(centred, evidence=5)

    def surface(self, sites: Sites) -> Surface:
        assert self.variogram is not None
        kriging = Kriging(self.variogram, sites.places)
        complete = _kriged_gaps(sites.values, kriging.precision)
        return lambda points: complete @ kriging.weights(kriging.ways_to(points))


def _kriged_gaps(values: Floats, precision: Floats) -> Floats:
    """Fill each row's gaps from its readings. Kriging from all then equals kriging from those."""
    absent = np.isnan(values)
    complete, counts = np.where(absent, 0, values), absent.sum(axis=1)
    pull = complete @ precision
    for count in np.unique(counts[(counts > 0) & (counts < len(precision))]):
        rows = np.flatnonzero(counts == count)[:, None]
        gaps = np.nonzero(absent[rows[:, 0]])[1].reshape(-1, count)
        among = precision[gaps[:, :, None], gaps[:, None]]
        complete[rows, gaps] = -np.linalg.solve(among, pull[rows, gaps][..., None])[..., 0]
    complete[counts == len(precision)] = np.nan
    return complete
