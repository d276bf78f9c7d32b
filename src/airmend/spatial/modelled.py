"""A chemical model's output at any places, on the readings' own steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from airmend import io
from airmend.core.arrays import Floats
from airmend.core.errors import InputError
from airmend.core.grid import Grid
from airmend.core.messages import collected_notes, warn
from airmend.core.options import HOUR
from airmend.core.validity import is_invalid
from airmend.core.variables import MODEL_SUFFIX
from airmend.io.grids import open_grid, split_grids
from airmend.io.grids.stations import from_cells, places_in
from airmend.io.options import Options
from airmend.io.selection import Period
from airmend.io.text.sources import unpack
from airmend.models.new_data import on_clock
from airmend.spatial.field import Modelled


class ModelOutput:
    """The sources of `--modelled`: grids, or tables of cells with their `lat` and `lon`."""

    def __init__(self, source: io.Source, readings: Grid, reading: Mapping[str, Any]) -> None:
        self._readings, self._table = readings, None
        tables, self._grids = split_grids(unpack(source))
        period = Period.parse(readings.times[0], readings.times[-1] + readings.step)
        self._options = Options.parse(reading.get("column"), reading.get("unit"), period=period)
        if tables:
            given = {n: reading[n] for n in ("timezone", "date_order", "encoding") if n in reading}
            with collected_notes():  # They were given when the files were joined to the stations.
                table = io.read(tables, **given)
            if len(places_in(table).dropna()) < 2:
                raise InputError(
                    "--modelled must be a field: a gridded file, or a table of several places "
                    "with their lat and lon."
                )
            self._table = on_clock(table, readings.utc_offsets, "The model's values")

    def fields(self, variables: list[str]) -> dict[str, Modelled]:
        """For each of the variables that the model gives at the stations, its values anywhere."""
        places = self._readings.places
        given = [name for name in variables if np.isfinite(self.at(name, places)).any()]
        if not given:
            warn("--modelled has none of these variables at these times, and is not used.")
        return {name: partial(self.at, name) for name in given}

    def at(self, name: str, points: Floats) -> Floats:
        """Shaped (time, place), with NaN where the model has nothing. Overlaps are averaged."""
        totals, counts = np.zeros((2, len(self._readings.times), len(points)), np.float32)
        for times, values in self._samples(name, points):
            present = np.isfinite(values) & ~is_invalid(name, values)
            onto = _onto_steps(times, self._readings)
            rows = np.flatnonzero(np.diff(onto.indptr))
            totals[rows] += onto[rows] @ np.where(present, values, 0).astype(np.float32)
            counts[rows] += onto[rows] @ present.astype(np.float32)
        return totals / np.where(counts > 0, counts, np.float32(np.nan))

    def _samples(self, name: str, points: Floats) -> Iterator[tuple[pd.DatetimeIndex, Floats]]:
        """Yield each source's times, on the readings' clock, and its values at the points."""
        clock = np.nan_to_num(np.fmax.reduce(self._readings.utc_offsets))
        for source in self._grids:
            with open_grid(source, self._options) as grid:
                sample = grid.sample(points, [name], self._options.period)
            if name in sample.values and len(sample.times):
                yield sample.times + clock * HOUR, sample.values[name]
        if self._table is not None:
            keys, values, _ = from_cells(self._table, points)
            for column in {name, name + MODEL_SUFFIX} & values.keys() if len(keys) else ():
                yield pd.DatetimeIndex(keys["time"]), values[column]


def _onto_steps(times: pd.DatetimeIndex, readings: Grid) -> csr_array:
    """Which steps each of a model's times goes into: the one it is in, or all that it lasts."""
    gaps = np.diff(times.unique().sort_values().to_numpy())
    spans = max(pd.Timedelta(gaps.min()) // readings.step, 1) if len(gaps) else 1
    first = ((times - readings.times[0]) // readings.step).to_numpy()
    row, column = (first[:, None] + np.arange(spans)).ravel(), np.arange(len(times)).repeat(spans)
    kept = (row >= 0) & (row < len(readings.times))
    shape = len(readings.times), len(times)
    return csr_array((np.ones(kept.sum(), np.float32), (row[kept], column[kept])), shape)
