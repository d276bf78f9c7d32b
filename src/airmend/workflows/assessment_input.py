"""What `aqi` and `summarize` need from the checks, and from a filled table's intervals."""

from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.random import default_rng

from airmend.core.errors import listed
from airmend.core.flags import HI, LO, is_estimate
from airmend.core.grid import Grid
from airmend.core.messages import progress, warn
from airmend.core.validity import is_invalid
from airmend.core.variables import KEYS, POLLUTANTS
from airmend.quality import Overrides, overrides_at, overrides_for, screen
from airmend.standards.averaging import station_steps
from airmend.standards.record import Record, columns_of


def split_by_step(table: pd.DataFrame) -> dict[pd.Timedelta, pd.DataFrame]:
    """Part daily samplers from hourly monitors, so that each is held to its own calendar."""
    steps = station_steps(table)
    if steps.nunique() == 1:
        return {steps.iloc[0]: table}
    return dict(iter(table.groupby(table["station"].map(steps).to_numpy())))


def checked_records(
    parts: dict[pd.Timedelta, pd.DataFrame],
    names: Sequence[str],
    check: bool,
    overrides: Overrides | None,
) -> list[Record]:
    """Lay out each part without the readings that `check` rejects, and say which those were."""
    if overrides is None or len(parts) == 1:
        return [_checked(part, names, step, check, overrides) for step, part in parts.items()]
    stations = [part["station"].unique().tolist() for part in parts.values()]
    rows = overrides_for(overrides, list(chain(*stations)))
    return [
        _checked(part, names, step, check, overrides_at(rows, own))
        for (step, part), own in zip(parts.items(), stations, strict=True)
    ]


def _checked(
    table: pd.DataFrame,
    names: Sequence[str],
    step: pd.Timedelta,
    check: bool,
    overrides: Overrides | None,
) -> Record:
    wanted = [column for name in names for column in columns_of(name, table)]
    witnesses = [name for name in POLLUTANTS if name in table and check]
    record = Record.from_table(table, list(dict.fromkeys([*witnesses, *wanted])), step)
    if not check:
        return record
    grid = record.readings
    # `fill` has settled a flagged column already, perhaps with the analyst's overrides.
    judged = [name for name in wanted if overrides is not None or name not in record.flagged]
    rejected = np.zeros(grid.values.shape, bool)
    if judged:
        rejected = screen(grid, overrides).rejected & np.isin(grid.variables, judged)
    for name in set(wanted) - set(judged):
        rejected[:, :, grid.variables.index(name)] = is_invalid(name, grid[name])
    if not rejected.any():
        return record
    counts = zip(grid.variables, map(np.count_nonzero, np.moveaxis(rejected, 2, 0)), strict=True)
    warn(
        "Left out readings that the checks reject: "
        f"{listed(f'{count:,} of {name}' for name, count in counts if count)}. "
        "`airmend check` lists them, and --no-check keeps them."
    )
    return record.without(rejected)


def draws_within_bounds(
    table: pd.DataFrame, flagged: list[str], count: int, level: float, seed: int
) -> Iterator[pd.DataFrame]:
    """Joint draws for the estimates of a filled table whose filler is no longer at hand.

    Each estimate varies as its own interval says, and errors persist within a gap. A draw has only
    the rows with an estimate, and is empty where that has no interval.
    """
    names = [name for name in flagged if is_estimate(table, name).any()]
    if not (names and count):
        return
    from airmend.imputation.draws import persistent_deviates

    estimated = np.column_stack([is_estimate(table, name) for name in names])
    at = np.flatnonzero(estimated.any(axis=1))
    at = at[np.argsort(table["time"].to_numpy()[at], kind="stable")]  # As the noise comes.
    rows, estimated = table.take(at), estimated[at]
    value, low, high = (
        rows.reindex(columns=[name + end for name in names]).to_numpy(float, na_value=np.nan)
        for end in ("", LO, HI)
    )
    if bare := np.array(names)[(estimated & np.isnan(high - low)).any(axis=0)].tolist():
        warn(f"Some estimates of {listed(bare)} have no interval, so their periods get none.")
    value, low, high = value[estimated], low[estimated], high[estimated]
    reach = NormalDist().inv_cdf((1 + level) / 2)
    below, above = (value - low) / reach, (high - value) / reach
    # Estimates give unbiased sums, so the draws are centred on them in spite of their skew.
    centre = value - (above - below) / np.sqrt(2 * np.pi)
    floor = np.where(low >= 0, 0, -np.inf)
    grid = Grid.from_table(table, [])
    cells = np.zeros((*grid.values.shape[:2], len(names)), bool)
    cells[grid.locate(rows)] = estimated
    noise = persistent_deviates(grid.step, cells, default_rng(seed))
    for _ in progress(range(count), "Drawing"):
        deviates, drawn = next(noise), np.full(estimated.shape, np.nan)
        drawn[estimated] = np.maximum(
            centre + deviates * np.where(deviates < 0, below, above), floor
        )
        yield rows[KEYS].assign(**dict(zip(names, drawn.T, strict=True)))
