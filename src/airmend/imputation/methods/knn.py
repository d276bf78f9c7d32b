"""The mean of the readings taken in the most similar conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.correlation import correlations
from airmend.core.grid import Grid
from airmend.core.options import parse_count
from airmend.models.smoothing import interpolate
from airmend.models.stored import Stored
from airmend.models.transforms import moments, standardised
from airmend.models.weather import with_wind_vector
from airmend.parallel.tasks import run_tasks

_FEWEST_PAIRS = 10  # A correlation on fewer shared steps counts as none.


@dataclass
class NearestNeighbours(Stored):
    """k nearest neighbours, by Euclidean distance on standardised inputs.

    Every other series of the network is a candidate input, and an input's own gaps are bridged
    linearly. A series that has no input takes its mean.

    Attributes:
        k: How many readings are averaged.
        predictors: How many inputs are used: those most correlated with the series.
    """

    k: int = 11
    predictors: int = 10

    def __post_init__(self) -> None:
        parse_count("The setting k", self.k, least=1)
        parse_count("The setting predictors", self.predictors, least=1)

    def fit(self, grid: Grid, targets: Sequence[str], rng: Generator) -> None:
        columns, names = _columns(grid)
        self.readings_ = grid.select(targets).values
        series = self.readings_.reshape(len(columns), -1)
        strength = np.abs(np.nan_to_num(correlations(series, columns, _FEWEST_PAIRS)[0]))
        chosen = []
        for row, (station, target) in zip(
            strength, np.ndindex(self.readings_.shape[1:]), strict=True
        ):
            if targets[target] in names:
                row[station * len(names) + names.index(targets[target])] = 0
            best = np.argsort(-row, kind="stable")[: self.predictors]
            chosen.append(best[row[best] > 0])
        self.used_ = np.unique(np.concatenate(chosen))
        self.inputs_ = [np.searchsorted(self.used_, best) for best in chosen]
        self.moments_ = moments(columns[:, self.used_])
        self.conditions_ = self._conditions(columns)

    def estimate(self, grid: Grid, wanted: Mask, rng: Generator) -> Floats:
        conditions = self._conditions(_columns(grid)[0])
        estimates = np.full(wanted.shape, np.nan)
        gaps, filled = (each.reshape(len(each), -1) for each in (wanted, estimates))
        numbers = np.flatnonzero(gaps.any(axis=0)).tolist()
        averages = run_tasks(lambda n: self._average(n, conditions[gaps[:, n]]), numbers, "local")
        for number, values in zip(numbers, averages, strict=True):
            filled[gaps[:, number], number] = values
        return estimates

    def _conditions(self, columns: Floats) -> Floats:
        return standardised(interpolate(columns[:, self.used_]), *self.moments_)

    def _average(self, series: int, conditions: Floats) -> Floats | float:
        """The estimates in these conditions, for a series numbered by station and then target."""
        readings = self.readings_[:, *divmod(series, self.readings_.shape[2])]
        donors, inputs = np.flatnonzero(~np.isnan(readings)), self.inputs_[series]
        if not len(donors):
            return np.nan
        if len(donors) <= self.k or not len(inputs):
            return readings[donors].mean()
        nearest = _nearest(self.conditions_[:, inputs][donors], conditions[:, inputs], self.k)
        return readings[donors[nearest]].mean(axis=1)


def _nearest(points: Floats, queries: Floats, k: int) -> Ints:
    """The positions of exactly the `k` nearest points to each query, shaped (query, k)."""
    # Correlated inputs lie along a diagonal. Turning it onto an axis changes no distance, and lets
    # the tree rule out far more of its branches. Sorting along it keeps a search within the cache.
    axes = np.linalg.eigh(points.T @ points)[1]
    points, queries = points @ axes, queries @ axes
    order, turns = (each[:, -1].argsort(kind="stable") for each in (points, queries))
    tree = KDTree(points[order], leafsize=64, balanced_tree=False)
    nearest = np.empty((len(queries), k), int)
    nearest[turns] = order[tree.query(queries[turns], k=range(1, k + 1))[1]]
    return nearest


def _columns(grid: Grid) -> tuple[Floats, list[str]]:
    """Every series, shaped (time, station × variable), and the names of a station's variables."""
    values, names = with_wind_vector(grid.values, grid.variables)
    return values.reshape(len(values), -1), names
