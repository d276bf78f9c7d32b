"""What the tests share: a record as a grid, its episodes, and the scores of estimates."""

from dataclasses import replace

import numpy as np
import pandas as pd

import airmend
from airmend.core.arrays import Floats, Mask
from airmend.core.grid import Grid

_WORST_SHARE = 0.005
_PLUMES, _PLUME_HOURS, _PLUME_HEIGHTS = 4, (48, 120), (150, 500)
_GUSTS, _PATCHES = 0.35, 0.1  # Log spreads of a plume over time, and between stations.
_MEMORY = 12  # Hours in which half of a gust or a patch is gone.


def measuring(files: str, variable: str) -> Grid:
    """The stations that measure a variable, and no others."""
    grid = Grid.from_table(airmend.read(files))
    return grid.select(stations=named(grid, np.isfinite(grid[variable]).sum(axis=0) > 0))


def named(grid: Grid, chosen: Mask) -> list[str]:
    """The names of the chosen stations."""
    return list(pd.Index(grid.stations)[chosen])


def with_episodes(
    grid: Grid, variable: str, first: int, smoke: bool, rng: np.random.Generator
) -> tuple[Grid, Mask]:
    """A record, and which of its hours from `first` on lie in an episode.

    Episodes are the network's worst hours or, with `smoke`, plumes that are added to its PM.
    """
    if not smoke:
        network = pd.DataFrame(grid[variable]).median(axis=1)
        network[:first] = np.nan
        return grid, (network > network.quantile(1 - _WORST_SHARE)).to_numpy()
    added = np.zeros(grid[variable].shape)
    for middle in np.linspace(first, len(grid.times), 2 * _PLUMES + 1)[1::2]:
        hours, stations = int(rng.integers(*_PLUME_HOURS, endpoint=True)), len(grid.stations)
        arch = np.sqrt(np.sin(np.pi * (np.arange(hours) + 0.5) / hours))[:, None]
        unrest = _GUSTS * _lasting(hours, 1, rng) + _PATCHES * _lasting(hours, stations, rng)
        start = round(middle) - hours // 2
        added[start : start + hours] = rng.uniform(*_PLUME_HEIGHTS) * arch * np.exp(unrest)
    particles = np.isin(grid.variables, ["pm25", "pm10"])
    return replace(grid, values=grid.values + added[:, :, None] * particles), added[:, 0] > 0


def _lasting(hours: int, series: int, rng: np.random.Generator) -> Floats:
    """Standard normal noise, shaped (hour, series), that persists for `_MEMORY` hours."""
    apart = abs(np.subtract.outer(np.arange(hours), np.arange(hours)))
    return np.linalg.cholesky(0.5 ** (apart / _MEMORY)) @ rng.standard_normal((hours, series))


def scores(truth: pd.Series, table: pd.DataFrame, column: str) -> dict[str, float]:
    """How a column and its bounds did on the true values, which have the table's row labels.

    One missing estimate leaves the error empty.
    """
    truth = truth.dropna()
    value, lo, hi = (table[column + end].reindex(truth.index) for end in ("", "_lo", "_hi"))
    return {
        "count": len(truth),
        "error": (value - truth).abs().mean(skipna=False),
        "bias_pct": 100 * (value.sum() / truth.sum() - 1),
        "width": (hi - lo).mean(),
        "cover": 100 * truth.between(lo, hi).mean(),
    }


def cells(table: pd.DataFrame) -> pd.DataFrame:
    """A table with each row's time and station as its label."""
    return table.set_index(["time", "station"])
