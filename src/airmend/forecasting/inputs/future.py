"""Values that are known ahead: a weather forecast, a chemical transport model, or their archive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.arrays import Floats, Ints
from airmend.core.errors import InputError
from airmend.core.flags import COMPANIONS
from airmend.core.geometry import wind_components, wind_direction
from airmend.core.grid import MAX_CELLS, Grid
from airmend.core.options import DAY
from airmend.core.runs import run_edges
from airmend.core.steps import infer_step
from airmend.core.validity import is_invalid
from airmend.core.variables import MODEL_SUFFIX, ORIGIN, PLACE, POLLUTANTS, UTC_OFFSET
from airmend.models.features import any_present, fallback, mean_present
from airmend.models.new_data import on_clock
from airmend.standards.averaging import resample

_NOT_VALUES = {"time", "station", ORIGIN, "lead", UTC_OFFSET, *PLACE}
_LONGEST_BRIDGE = DAY  # Gaps up to this long, as in a 3-hourly forecast, are interpolated.
_EARLIER_RUNS = 3  # That may stand in where the latest has no values.
_LATE_RUN = 3 * DAY  # An archive's next run may be this late before the file counts as stale.
_ALWAYS = -(2**62)  # The issue step of a table without origins.


@dataclass(frozen=True)
class Future:
    """One or many runs of a forecast, on the steps of a history. Steps count from its start.

    Attributes:
        variables: The columns. A pollutant's name ends in `_model`.
        stations: Those that have values of their own.
        issued: The step during which each run was issued, rising.
        first: The step of each run's first value.
        values: Shaped (run, step, station, variable). The last station is the mean of them all.
        span: The steps of the first row and of the last.
    """

    variables: tuple[str, ...]
    stations: tuple[str, ...]
    issued: Ints
    first: Ints
    values: Floats
    span: tuple[int, int]

    @classmethod
    def read(cls, source: io.Source, history: Grid, declared: Sequence[str] = ()) -> Future:
        """Read `source`. Pollutants keep their plain names only if `declared` as known."""
        table = future_table(source, history)
        modelled = [name for name in POLLUTANTS if name in table and name not in declared]
        table = table.drop(columns=[name for name in modelled if name + MODEL_SUFFIX in table])
        table = table.rename(columns={name: name + MODEL_SUFFIX for name in modelled})
        variables = tuple(
            name
            for name in table.select_dtypes(["number", "bool"])
            if name not in _NOT_VALUES and not name.endswith(COMPANIONS)
        )
        if not variables:
            raise InputError(
                "The future values have no column of numbers. Check the file, or leave out "
                "--future."
            )
        start, step = history.times[0], history.step
        if ORIGIN in table:
            table = table[table[ORIGIN].notna()]
            run, origins = pd.factorize(table[ORIGIN], sort=True)
            issued = ((origins - start) // step).to_numpy()
        else:
            run, issued = np.zeros(len(table), int), np.array([_ALWAYS])
        station, stations = pd.factorize(table["station"], sort=True)
        rows = table[["time", *variables]].assign(station=run * len(stations) + station)
        rows = _at_step(rows.sort_values(["station", "time"], ignore_index=True), step)

        run, station = np.divmod(rows["station"].to_numpy(), len(stations))
        position = ((rows["time"] - start) // step).to_numpy()
        first = pd.Series(position).groupby(run).min().to_numpy()
        shape = (len(issued), (position - first[run]).max() + 1, len(stations), len(variables))
        if np.prod(shape, dtype=float) > MAX_CELLS / 2:
            raise InputError("The future values span too many steps. Check their times.")
        values = np.full(shape, np.nan, np.float32)
        for at, name in enumerate(variables):
            column = rows[name].to_numpy(float, na_value=np.nan)
            column = np.where(is_invalid(name, column), np.nan, column)
            values[run, position - first[run], station, at] = column
        if "rain" in variables:  # In a row that is there, empty rain is no rain, and not a gap.
            cells = run, position - first[run], station, variables.index("rain")
            values[cells] = fallback(values[cells], 0.0)
        values = _bridged(values, variables, history.steps_in(_LONGEST_BRIDGE))
        values = np.concatenate([values, network_mean(values, variables)], axis=2)
        return cls(
            variables, tuple(stations), issued, first, values, (position.min(), position.max())
        )

    @property
    def archived(self) -> bool:
        """Whether the runs say when they were issued."""
        return self.issued[0] != _ALWAYS

    def after(
        self,
        origins: Ints,
        leads: int,
        stations: Sequence[str],
        variables: Sequence[str],
        patched: bool = False,
    ) -> Floats:
        """The latest run issued by each origin, shaped (origin, lead, station, variable).

        If `patched`, an earlier run stands in where it has no values at all. A station that the run
        lacks takes the mean of those that it has.
        """
        latest = np.searchsorted(self.issued, origins, side="right")[:, None] - 1
        held = any_present(self.values[:, :, -1], axis=2)
        run, step = np.full((2, len(origins), leads), -1)
        for earlier in range(_EARLIER_RUNS * patched, -1, -1):
            own = np.maximum(latest - earlier, 0)
            at = origins[:, None] + np.arange(1, leads + 1) - self.first[own]
            covered = (latest >= earlier) & (at >= 0) & (at < held.shape[1])
            covered &= held[own, at * covered]
            run, step = np.where(covered, own, run), np.where(covered, at, step)
        taken = self.values[run, step]
        taken[run < 0] = np.nan
        column = pd.Index(self.variables).get_indexer(variables)
        taken = np.where(column >= 0, taken[..., column], np.nan)
        own = taken[:, :, pd.Index(self.stations).get_indexer(stations)]
        return fallback(own, taken[:, :, -1:])

    def live(self, origin: int) -> Future:
        """For a forecast being made now: if every run is newer than `origin`, the first counts."""
        return replace(self, issued=np.r_[min(self.issued[0], origin), self.issued[1:]])

    def require_fresh(self, history: Grid, leads: int) -> None:
        """Refuse values that lie wholly before the forecast from `history`, or wholly after it."""
        origin, (first, last) = len(history.times) - 1, self.span
        awaited = 0 <= origin - self.issued[-1] <= history.steps_in(_LATE_RUN)
        if (last <= origin and not awaited) or first > origin + leads:
            steps = first, last, origin + 1, origin + leads
            times = (history.times[0] + int(each) * history.step for each in steps)
            raise InputError(
                "The future values run from {} to {}, but the forecast from {} to {}. "
                "Give values for those times, or leave out --future.".format(*times)
            )

    def during(self, history: Grid, variables: Sequence[str]) -> Floats:
        """The values at the history's own steps, shaped (time, station, variable)."""
        return self.after(np.array([-1]), len(history.times), history.stations, variables)[0]


def future_table(source: io.Source, history: Grid) -> pd.DataFrame:
    """Read future values onto the clock of a history, and sample any grid at its stations."""
    table = io.read_future(source, {}, history.during(0, 1).select([]).to_table())
    return on_clock(table, history.utc_offsets, "The future values")


def network_mean(values: Floats, variables: Sequence[str]) -> Floats:
    """The mean over the stations of (..., station, variable) values, keeping that axis."""
    mean = mean_present(values, -2, keepdims=True)
    if "wd" in variables:
        at = list(variables).index("wd")
        parts = wind_components(np.ones(1, values.dtype), values[..., at])
        mean[..., at] = wind_direction(*(mean_present(part, -1, keepdims=True) for part in parts))
    return mean


def _at_step(rows: pd.DataFrame, step: pd.Timedelta) -> pd.DataFrame:
    if not rows["station"].duplicated().any():
        return rows
    own = infer_step(rows)
    if own < step:
        return resample(rows, step)
    return rows.assign(rain=rows["rain"] * (step / own)) if "rain" in rows else rows


def _bridged(values: Floats, variables: Sequence[str], longest: int) -> Floats:
    """Interpolate short gaps along the steps; the wind keeps its last direction."""
    series = values.swapaxes(0, 1)
    before, after = run_edges(np.isnan(series))
    inside = (before >= 0) & (after < len(series)) & (after - before <= longest + 1)
    left = np.take_along_axis(series, before.clip(0), axis=0)
    right = np.take_along_axis(series, after.clip(max=len(series) - 1), axis=0)
    share = (np.arange(len(series)).reshape(-1, 1, 1, 1) - before) / np.maximum(after - before, 1)
    share = share * (np.array(variables) != "wd")
    bridged = np.where(inside, left + share * (right - left), series)
    return bridged.astype(values.dtype).swapaxes(0, 1)
