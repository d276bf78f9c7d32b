"""Estimates at places, made and written a few places at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.arrays import Ints
from airmend.core.errors import InputError, counted, listed
from airmend.core.files import PathLike
from airmend.core.flags import FILLED, FLAG, MISSING
from airmend.core.messages import progress, warn
from airmend.core.options import DAY
from airmend.core.variables import AVERAGED_DAYS, UTC_OFFSET
from airmend.spatial import netcdf
from airmend.spatial.columns import Shaping, VariableEstimates, in_batches
from airmend.spatial.field import Field
from airmend.spatial.places import Places
from airmend.spatial.windows import Calendar
from airmend.standards.averaging import CAPTURE

MOST_IN_MEMORY = 200_000_000  # Values in one table.
MOST_ROWS = 2_000_000_000
MOST_DRAWS = 1000

_PIECE_ROWS = 1_000_000


@dataclass(eq=False)
class Estimates:
    """Estimates that are worked out when `table` or `write` asks for them.

    Attributes:
        counts: Once they are, the rows that were `filled` and `missing`, by (variable, flag).
    """

    fields: list[Field]
    places: Places
    calendar: Calendar
    shaping: Shaping
    utc_offset: float
    counts: Counter[tuple[str, str]] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        self._variables = [
            VariableEstimates(each, self.places, self.shaping) for each in self.fields
        ]
        self._rows = self.calendar.most_rows(self.places.spans, len(self.places.names))
        if self._rows > MOST_ROWS:
            raise InputError(
                f"That makes {self._rows:,} rows, and the limit is {MOST_ROWS:,}. Take longer "
                "means with --by, or fewer places."
            )
        self._warn_of_short_periods()

    def table(self) -> pd.DataFrame:
        """All the rows, by place in the order given, and then by time."""
        per_variable = 6 + len(self.shaping.quantiles) + self.shaping.draws
        if self._rows * (4 + len(self.fields) * per_variable) > MOST_IN_MEMORY:
            raise InputError(
                f"{self._rows:,} rows are too many for one table. Take longer means with --by, or "
                "write them in pieces with Interpolator().fit_apply(...).write(path)."
            )
        return _joined(self.pieces(), self._rows)

    def write(self, path: PathLike) -> None:
        """Write a table as `airmend.write` does, or a grid as CF netCDF if the name ends in .nc."""
        if netcdf.is_netcdf(path):
            netcdf.write(self, path)
        else:
            io.write_pieces(self.pieces(), path)

    def pieces(self) -> Iterator[pd.DataFrame]:
        """Yield the rows of a few places at a time, indexed by the place's position.

        A grid's come row by row. A long list's come one part of the network after another.
        """
        self.counts.clear()
        order, periods = np.arange(len(self.places.names)), len(self.calendar.starts)
        size = _PIECE_ROWS // (periods * (1 + len(self.fields) * self.shaping.draws // 40))
        if self.places.axes is None and size < len(order):
            order = np.argsort(self._variables[0].serving, kind="stable")
        for chosen in progress(in_batches(order, size), "Estimating"):
            yield self._piece(np.sort(chosen))
        self._warn_of_empty_rows()

    def _piece(self, chosen: Ints) -> pd.DataFrame:
        calendar, places = self.calendar, self.places.take(chosen)
        windows = calendar.windows(places.spans, len(chosen))
        place, period = np.nonzero(windows.asked.T)
        origin, step = calendar.times[0].to_numpy(), calendar.step.to_numpy().astype("m8[us]")
        begin, end = windows.begin[period, place], windows.end[period, place]
        columns = {
            "time": origin + begin * step if calendar.by == "all" else calendar.starts[period],
            "station": places.names[place],
            "lat": places.points[place, 0],
            "lon": places.points[place, 1],
        }
        if calendar.averages and (places.spans is not None or calendar.by == "all"):
            columns |= {"start": origin + begin * step, "end": origin + (end - 1) * step}
        for number, each in enumerate(self._variables):
            columns |= each.columns(chosen, windows, period, place, number)
            flags = columns[each.name + FLAG].value_counts()
            self.counts.update({(each.name, flag): int(flags[flag]) for flag in (FILLED, MISSING)})
        if calendar.by not in (None, "hour", "day"):
            columns[AVERAGED_DAYS] = (end - begin) * (calendar.step / DAY)
        if np.isfinite(self.utc_offset):
            columns[UTC_OFFSET] = np.full(len(place), self.utc_offset)
        return pd.DataFrame(columns, chosen[place], copy=False)

    def _warn_of_short_periods(self) -> None:
        calendar = self.calendar
        covered = np.diff(calendar.edges_within) / np.diff(calendar.edges)
        if calendar.by in ("month", "season", "year") and (short := covered < CAPTURE).any():
            shares = [
                f"{share:.0%} of the {calendar.by} from {start:%Y-%m-%d}"
                for start, share in zip(calendar.starts[short], covered[short], strict=True)
            ]
            warn(f"The data span only {' and '.join(shares)}. Those means are of that part alone.")

    def _warn_of_empty_rows(self) -> None:
        if unheard := {each.name: each.unheard for each in self._variables if each.unheard}:
            what = f"for over {1 - CAPTURE:.0%} of the time" if self.calendar.averages else "then"
            rows = listed(f"{count:,} of {name}" for name, count in unheard.items())
            warn(f"Rows stay empty where no station had a reading {what}: {rows}.")
        for each in self._variables:
            each.unheard = 0
            if count := int(each.unmodelled.sum()):
                warn(
                    f"{each.name}: --modelled has little or nothing for {counted(count, 'place')}, "
                    "where the stations alone are used, with wider intervals."
                )
        if self.places.spans is not None and self.calendar.by != "all":
            times, (start, stop) = self.calendar.times, self.places.spans.T
            late, early = start >= times[-1] + self.calendar.step, stop <= times[0]
            if outside := int((late | early).sum()):
                warn(f"No rows for {counted(outside, 'place')} whose dates lie outside the data.")


def _joined(pieces: Iterable[pd.DataFrame], most_rows: int) -> pd.DataFrame:
    """The rows of all pieces in the order of their index, with no second copy of them in memory."""
    columns: dict[str, Any] = {}
    index, stop = np.empty(most_rows, np.int32), 0
    for piece in pieces:
        rows = slice(stop, stop := stop + len(piece))
        index[rows] = piece.index
        for name, values in piece.items():
            if not isinstance(values.dtype, np.dtype):  # Names and flags.
                columns.setdefault(name, []).append(values.reset_index(drop=True))
                continue
            if name not in columns:
                columns[name] = np.empty(most_rows, values.dtype)
            columns[name][rows] = values.to_numpy()
    order = index[:stop].argsort(kind="stable")
    for name, values in columns.items():
        whole = pd.concat(values, ignore_index=True).array if isinstance(values, list) else values
        columns[name] = whole[order]
    return pd.DataFrame(columns, copy=False)
