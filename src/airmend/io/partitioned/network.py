"""A network's standard table on disk, and the little about it that is kept in memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError
from airmend.core.messages import progress
from airmend.core.options import Names
from airmend.core.variables import PLACE
from airmend.io.coordinates import unused_places_expected
from airmend.io.joining.regular import regularized
from airmend.io.joining.repeats import by_station
from airmend.io.options import read_as_one
from airmend.io.partitioned.parquet import ParquetFiles
from airmend.io.partitioned.store import RowStore
from airmend.io.selection import Moment, Period, at_stations


@dataclass(frozen=True, eq=False)
class PartitionedNetwork:
    """A regular standard table, stored on disk by station.

    Attributes:
        places: `lat` and `lon` of every station, sorted by name; NaN where unknown.
        times: Every step from the first row to the last, at `step`.
        step: The shortest step of any station's rows.
        steps: The different steps of each column's series.
        readings: How many values each column has.
    """

    store: RowStore
    places: pd.DataFrame
    times: pd.DatetimeIndex
    step: pd.Timedelta
    steps: dict[str, set[pd.Timedelta]]
    readings: Counter[str]

    @classmethod
    def read(
        cls,
        files: ParquetFiles,
        store: RowStore,
        scratch: Path,
        start: Moment | None = None,
        end: Moment | None = None,
        station: Names | None = None,
        **options: Any,
    ) -> Self:
        """Read files into an empty store. The keywords are those of `read`."""
        period, readings = Period.parse(start, end), Counter[str]()
        firsts, ends, shortest, steps = [], [], [], defaultdict[str, set[pd.Timedelta]](set)
        with read_as_one(), unused_places_expected():  # Each partition lacks the others' stations.
            for table in files.read_partitions(scratch, **options):
                table = table[period.holds(table["time"].to_numpy())]
                constants = table.columns.intersection([*PLACE, "station_name"])
                firsts.append(table.groupby("station", as_index=False)[constants].first())
                if (table := at_stations(table, station, partial=True)).empty:
                    continue
                table, own = regularized(table.reset_index(drop=True))
                store.add(table, table["station"])
                ends += [table["time"].min(), table["time"].max()]
                shortest.append(own.rows.min())
                for name in table.select_dtypes("number"):
                    steps[name].update(own.used_by(name))
                readings.update(table.count().to_dict())
        if not (firsts := [each for each in firsts if len(each)]):
            raise InputError("No rows lie between --start and --end. Check the dates.")
        listing = at_stations(pd.concat(firsts, ignore_index=True), station)
        places = by_station(listing, PLACE)
        step = pd.Timedelta(min(shortest))
        times = pd.date_range(min(ends), max(ends), freq=step, unit="us")
        return cls(store, places, times, step, steps, readings)

    def table(self, stations: Sequence[str]) -> pd.DataFrame:
        """The rows of some stations, with every column that any station has."""
        return self.store.take(sorted(stations)).to_pandas()

    def ranks(self, variable: str, most_steps: int) -> Floats:
        """A (time, station) sample, ranked within each station so that wild values count little."""
        times = self.times[:: -(-len(self.times) // most_steps)]
        sample = np.empty((len(times), len(self.places)), np.float32)
        for at, name in enumerate(progress(self.places.index, "Finding neighbours")):
            series = self.table([name]).drop_duplicates("time").set_index("time")[variable]
            sample[:, at] = series.reindex(times).astype(float).rank()
        return sample
