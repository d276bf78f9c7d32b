"""Testing a method on readings that it was not fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError
from airmend.core.grid import Grid
from airmend.core.options import DAY, format_duration
from airmend.imputation.episodes import TrainingRange
from airmend.imputation.gaps import GapContext
from airmend.imputation.masking import artificial_gaps, gap_lengths
from airmend.imputation.method import Estimate, FillMethod, grid_for
from airmend.imputation.uncertainty import CellDistribution, CellEstimates
from airmend.imputation.wander import Wander
from airmend.parallel.tasks import run_tasks

_SHARE = 0.1  # Of the readings, hidden in one round.
_ENOUGH, _PLENTY = 2_500, 25_000  # Tested cells for each variable.
_MOST_ROUNDS = 3
_BANDS = (3, 24, 96, 720)  # The longest gap of each band but the last, in steps.
_KINDS = 18  # Nine octaves of length, each with and without an outage of the network.
_OUTAGE, _OUTAGE_OCTAVES = 0.6, 2.5  # The share of the stations, and how unlike other gaps it is.
_LEAST_GAPS = 8  # Behind any figure. The cells of one gap share their weather, and so err together.
ERROR_COLUMNS = ["variable", "gap", "missing", "tested", "mae", "rmse"]


class HeldOutCells(NamedTuple):
    """Hidden cells of one variable, as the method estimated them and as they were read."""

    cells: CellEstimates
    truth: Floats


def estimate_cells(
    method: FillMethod, grid: Grid, wanted: Mask, ranges: Sequence[TrainingRange], rng: Generator
) -> tuple[Mask, list[CellEstimates]]:
    """Run a fitted method. Return the wanted cells that it could fill, and each target's."""
    result: Floats | Estimate = np.zeros(wanted.shape)
    if wanted.any():
        result = method.estimate(grid_for(grid, method), wanted.copy(), rng)
    value, spread = result if isinstance(result, Estimate) else (np.asarray(result), None)
    if value.shape != wanted.shape:
        raise InputError(
            f"{type(method).__name__}.estimate returned the shape {value.shape}. It must return "
            f"(time, station, target), here {wanted.shape}."
        )
    done = wanted & np.isfinite(value)

    def gather(layer: int) -> CellEstimates:
        own = None if spread is None else spread[:, :, layer]
        high = ranges[layer].high
        return CellEstimates.of(grid, layer, done[:, :, layer], value[:, :, layer], own, high)

    return done, list(run_tasks(gather, range(wanted.shape[2]), "local", most_jobs=2))


def validate(
    unfitted: FillMethod, grid: Grid, targets: Sequence[str], rng: Generator
) -> tuple[FillMethod, list[HeldOutCells]]:
    """Hide readings, fit a copy of the method on the rest, and estimate them.

    A small record is tested several times over. The last copy is returned with the results.
    """
    count = len(targets)
    readings = max(np.isfinite(grid.values[:, :, :count]).sum() / count, 1)
    # Among one or two stations, gaps hardly take anything from each other.
    share = min(_SHARE if len(grid.stations) > 2 else 2 * _SHARE, _PLENTY / readings)
    most_rounds = getattr(unfitted, "trial_rounds", _MOST_ROUNDS)
    enough, rounds = getattr(unfitted, "trial_cells", _ENOUGH), []
    for _ in range(int(min(np.ceil(enough / (share * readings)), most_rounds))):
        hidden = artificial_gaps(grid, count, share, rng)
        hidden &= (np.isfinite(grid.values) & ~hidden).any(axis=0)  # Never a whole series.
        shown = grid.hide(hidden)
        method = deepcopy(unfitted)
        method.fit(grid_for(shown, method), targets, rng)
        ranges = [TrainingRange.of(name, shown[name]) for name in targets]
        done, cells = estimate_cells(method, shown, hidden[:, :, :count], ranges, rng)
        rounds.append(
            [HeldOutCells(cells[at], grid.values[:, :, at][done[:, :, at]]) for at in range(count)]
        )
    return method, [
        HeldOutCells(
            CellEstimates.join([t.cells for t in tests]), np.concatenate([t.truth for t in tests])
        )
        for tests in zip(*rounds, strict=True)
    ]


def error_rows(
    grid: Grid, name: str, held_out: HeldOutCells, found: CellDistribution, missing: Mask
) -> list[tuple]:
    """The error to expect in each band of gap length, as rows of `ERROR_COLUMNS`.

    The held-out errors are weighted to resemble the cells that are really `missing`, in a band that
    has any. Gaps longer than those tested add the station's wander.
    """
    errors, tested = found.value - held_out.truth, held_out.cells.context
    real, longest = GapContext.of(grid[name], missing), gap_lengths(grid)[-1]
    added: Floats = np.zeros(len(real.length))
    if len(errors) and (real.length > longest).any():
        wander = Wander.of(grid, name, missing)
        added = wander.beyond(wander.likeliest(), (longest + 1) * grid.step / DAY)[0]
    band, real_band = (np.searchsorted(_BANDS, each.length) for each in (tested, real))
    # A few long gaps say less than the many shorter ones and the record's wander do.
    real_kinds = _kinds(real._replace(length=np.minimum(real.length, longest)))
    rows, kinds = [], _kinds(tested)
    for at in np.union1d(band, real_band) if len(errors) else ():
        cells = real_band == at
        wanted = real_kinds[cells] if cells.any() else kinds[band == at]
        weights = _matching_weights(tested, wanted, len(grid.stations))
        mae = np.average(np.abs(errors), weights=weights)
        rmse = np.sqrt(np.average(errors**2, weights=weights))
        if cells.any():
            slow = added[cells]
            mae = np.sqrt(mae**2 + 2 / np.pi * slow).mean()
            rmse = np.sqrt(rmse**2 + slow.mean())
        counts = int(cells.sum()), int((band == at).sum())
        rows.append((name, _band_name(grid.step, at), *counts, mae, rmse))
    return rows


def _kinds(context: GapContext) -> Ints:
    """A number for each combination of gap length, by doubling, and network outage."""
    octave = np.minimum(np.log2(np.maximum(context.length, 1)).astype(int), _KINDS // 2 - 1)
    return 2 * octave + (context.outage > _OUTAGE)


def _matching_weights(tested: GapContext, wanted: Ints, stations: int) -> Floats:
    """Weights that give the tested cells the mix of `_kinds` found among the `wanted` ones.

    A kind with too few tested gaps borrows from the kinds most like it. An outage of the network
    counts as one gap, however many `stations` it reaches.
    """
    kinds = _kinds(tested)
    gap_cells = tested.length * np.where(kinds % 2, stations * tested.outage, 1)
    gaps = np.bincount(kinds, 1 / gap_cells, _KINDS)
    octave, outage = np.divmod(np.arange(_KINDS), 2)
    apart = np.abs(octave - octave[:, None]) + _OUTAGE_OCTAVES * (outage != outage[:, None])
    nearer, as_near = (
        compare(apart[:, None], apart[..., None]) @ gaps for compare in (np.less, np.equal)
    )
    lent = np.clip((_LEAST_GAPS - nearer) / (as_near + 1e-9), 0, 1)  # Shaped (borrower, lender).
    lent /= lent @ np.bincount(kinds, minlength=_KINDS)[:, None]
    return (np.bincount(wanted, minlength=_KINDS) @ lent)[kinds]


def _band_name(step: pd.Timedelta, band: int) -> str:
    below = (0, *_BANDS)[band]
    if band == len(_BANDS):
        return f"over {format_duration(below * step)}"
    return f"{format_duration((below + 1) * step)} to {format_duration(_BANDS[band] * step)}"
