"""The tasks on one neighbourhood, which need nothing from any other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.grid import Grid
from airmend.imputation.auto.corrector import Corrector
from airmend.imputation.auto.features import FeatureNames, FillRows, describe_cells
from airmend.imputation.auto.neighbourhood import Neighbourhood
from airmend.imputation.auto.partition import StationGroup
from airmend.imputation.gaps import thin_series
from airmend.imputation.masking import artificial_gaps
from airmend.parallel.tasks import run_tasks

Result = TypeVar("Result")

_CHUNK = 20_000  # Rows corrected at once.


@dataclass(frozen=True, eq=False)
class NeighbourhoodData:
    """A neighbourhood with its share of the data.

    Attributes:
        wanted: The cells to estimate, shaped (time, core station, target).
    """

    group: StationGroup
    model: Neighbourhood
    grid: Grid
    wanted: Mask = field(default_factory=lambda: np.zeros((0, 0, 0), bool))

    def with_wanted(self, wanted: Mask) -> NeighbourhoodData:
        """A copy that is to estimate its own of the whole network's `wanted` cells."""
        return replace(self, wanted=wanted[:, self.group.core])

    def updated(self, rng: Generator) -> Neighbourhood:
        """The neighbourhood's model after it has taken in these data."""
        return self.model.updated(self.grid, rng)

    def training_rows(
        self, rng: Generator, targets: int, share: float, outages: bool
    ) -> dict[str, tuple[FillRows, Floats]]:
        """Hide a share of the readings and smooth. Return each target's rows, with the truth."""
        grid, core = self.grid, len(self.group.core)
        hidden = artificial_gaps(grid, targets, share, rng)
        shown = grid.hide(hidden)
        wanted = (hidden[:, :, :targets] & ~thin_series(shown.values[:, :, :targets]))[:, :core]
        model = self.model.refitted_without(shown, rng)
        masked = replace(self, model=model, grid=shown, wanted=wanted)

        def with_truth(name: str, cells: Mask, rows: FillRows) -> tuple[FillRows, Floats]:
            return rows.packed(), model.transforms[name].apply(grid[name][:, :core][cells])

        return masked._by_target(with_truth, rng, {}, outages)

    def estimate(self, rng: Generator, correctors: dict[str, Corrector]) -> Floats:
        """The wanted cells' estimates and spreads, as two arrays like `wanted`."""

        def corrected(name: str, cells: Mask, rows: FillRows) -> tuple[Floats, Floats]:
            value, spread, transform = rows.base, rows.spread, self.model.transforms[name]
            if name in correctors:
                value, spread = np.hstack([*map(correctors[name].predict, rows.split(_CHUNK))])
            return transform.undo(value), spread * transform.slope(value)

        result = np.full((2, *self.wanted.shape), np.nan, np.float32)
        for name, found in self._by_target(corrected, rng, correctors).items():
            layer = self.grid.variables.index(name)
            result[..., layer][:, self.wanted[..., layer]] = found
        return result

    def _by_target(
        self,
        use: Callable[[str, Mask, FillRows], Result],
        rng: Generator,
        correctors: dict[str, Corrector],
        outages: bool = False,
    ) -> dict[str, Result]:
        """Smooth, and `use` each target's wanted cells with its corrector's features, or all."""
        if not self.wanted.any():
            return {}
        model, grid = self.model, self.grid
        weather, wanted = model.weather.columns(grid), np.moveaxis(self.wanted, 2, 0)
        cells = dict(zip(grid.variables, wanted, strict=False))
        smoothed = {n: each for n, each in model.smooth(grid, weather, rng) if cells[n].any()}

        def describe(name: str) -> Result:
            names = FeatureNames(*correctors[name].names) if name in correctors else None
            own = cells[name]
            rows = describe_cells(grid, own, name, model, smoothed[name], weather, names, outages)
            return use(name, own, rows)

        return dict(zip(smoothed, run_tasks(describe, smoothed, "local", most_jobs=2), strict=True))


def take_stations(grid: Grid, positions: Ints) -> Grid:
    """Some stations of a grid, in single precision and with each variable in one piece."""
    values = np.ascontiguousarray(np.moveaxis(grid.values[:, positions], 2, 0), np.float32)
    return replace(
        grid,
        stations=tuple(grid.stations[at] for at in positions),
        values=np.moveaxis(values, 0, 2),
        places=grid.places[positions],
        utc_offsets=grid.utc_offsets[positions],
    )
