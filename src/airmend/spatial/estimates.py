"""Estimates at places, made and written a few places at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from airmend import io
from airmend.core.arrays import Floats, Ints, Mask, round_significant
from airmend.core.errors import InputError, counted, listed
from airmend.core.files import PathLike
from airmend.core.flags import FILLED, FLAG, FLAGS, HI, LO, MISSING, quantile_column
from airmend.core.messages import progress, warn
from airmend.core.options import DAY
from airmend.core.variables import AVERAGED_DAYS, UTC_OFFSET
from airmend.parallel.tasks import run_tasks
from airmend.spatial import globe, netcdf
from airmend.spatial.draws import ErrorField
from airmend.spatial.field import Field
from airmend.spatial.intervals import Surroundings
from airmend.spatial.places import Places
from airmend.spatial.windows import Calendar, Windows
from airmend.standards.averaging import CAPTURE

CAPTURED, DISTANCE = "_capture", "_distance_km"
MOST_IN_MEMORY = 200_000_000  # Values in one table.
MOST_ROWS = 2_000_000_000
MOST_DRAWS = 1000

_PIECE_ROWS = 1_000_000
_CELLS_AT_ONCE, _SAMPLED_AT_ONCE = 1_500_000, 12_000_000  # Steps times places.
_DIGITS = 6


@dataclass(frozen=True)
class Shaping:
    """The options that decide the columns."""

    level: float
    quantiles: Sequence[float]
    reach_km: float | None
    draws: int
    seed: int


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
        self._layers = [_Layer(each, self.places, self.shaping) for each in self.fields]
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
            order = np.argsort(self._layers[0].serving, kind="stable")
        for chosen in progress(_runs_of(order, size), "Estimating"):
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
        for number, layer in enumerate(self._layers):
            columns |= layer.columns(chosen, windows, period, place, number)
            flags = columns[layer.name + FLAG].value_counts()
            self.counts.update({(layer.name, flag): int(flags[flag]) for flag in (FILLED, MISSING)})
        if calendar.by not in (None, "hour", "day"):
            columns[AVERAGED_DAYS] = (end - begin) * (calendar.step / DAY)
        if np.isfinite(self.utc_offset):
            columns[UTC_OFFSET] = np.full(len(place), self.utc_offset)
        return pd.DataFrame(columns, chosen[place], copy=False)

    def _warn_of_short_periods(self) -> None:
        calendar = self.calendar
        covered = np.diff(calendar.edges.clip(0, len(calendar.times))) / np.diff(calendar.edges)
        if calendar.by in ("month", "season", "year") and (short := covered < CAPTURE).any():
            shares = [
                f"{share:.0%} of the {calendar.by} from {start:%Y-%m-%d}"
                for start, share in zip(calendar.starts[short], covered[short], strict=True)
            ]
            warn(f"The data span only {' and '.join(shares)}. Those means are of that part alone.")

    def _warn_of_empty_rows(self) -> None:
        if unheard := {each.name: each.unheard for each in self._layers if each.unheard}:
            what = f"for over {1 - CAPTURE:.0%} of the time" if self.calendar.averages else "then"
            rows = listed(f"{count:,} of {name}" for name, count in unheard.items())
            warn(f"Rows stay empty where no station had a reading {what}: {rows}.")
        for each in self._layers:
            each.unheard = 0
            if count := int(each.unmodelled.sum()):
                warn(
                    f"{each.name}: --modelled has little or nothing for {counted(count, 'place')}, "
                    "where the stations alone are used, with wider intervals."
                )
        if self.places.spans is not None and self.calendar.by != "all":
            times, (start, stop) = self.calendar.times, self.places.spans.T
            if outside := int(
                ((start >= times[-1] + self.calendar.step) | (stop <= times[0])).sum()
            ):
                warn(f"No rows for {counted(outside, 'place')} whose dates lie outside the data.")


class _Layer:
    """One variable at all the places.

    Attributes:
        km: From each place to its nearest site.
        serving: The neighbourhood of each place's nearest site, or -1 if it is out of reach.
        unheard: The rows so far that are empty though within reach.
        unmodelled: The places so far that the chemical model mostly has nothing for.
    """

    def __init__(self, field: Field, places: Places, shaping: Shaping) -> None:
        self.field, self.shaping, self.points, self.unheard = field, shaping, places.points, 0
        model, network = field.model, field.network
        self.name, self.reach = network.variable, shaping.reach_km or model.reach_km
        known = np.isfinite(places.points).all(axis=1)
        self.km, self.serving = np.full(known.size, np.nan), np.full(known.size, -1)
        km, site = globe.nearest(places.points[known], network.sites.places)
        self.km[known] = km[:, 0]
        within = km[:, 0] <= self.reach
        self.serving[known] = np.where(within, network.neighbourhoods.of_site[site[:, 0]], -1)
        self.effect, self.unknown = model.effects.at(places.attributes)
        self.unmodelled = np.zeros(known.size, bool)
        self._surroundings = Surroundings(network.sites, model.intervals.scale)
        self._errors = ErrorField(
            model.intervals, network.sites.step, float(np.median(network.spacing))
        )
        self._warn_of_places(self.km > self.reach, is_grid=places.axes is not None)

    def columns(
        self, chosen: Ints, windows: Windows, period: Ints, place: Ints, number: int
    ) -> dict[str, np.ndarray | pd.Categorical]:
        """The variable's columns, for the `windows` at (`period`, `place`) of `chosen` places."""
        name, shaping, points = self.name, self.shaping, self.points[chosen]
        totals, counts = (each[period, place] for each in self._sums(chosen, windows))
        filled = counts + 1e-6 >= CAPTURE * np.maximum(windows.needed[period, place], 1)
        self.unheard += int((~filled & (self.serving[chosen][place] >= 0)).sum())
        at, value = (period[filled], place[filled]), totals[filled] / counts[filled]
        means = self._surroundings.describe(
            np.nan_to_num(points), at[1], windows.first[at], windows.stop[at], value
        )
        model = self.field.model
        unknown = np.hypot(self.unknown[chosen], self.unmodelled[chosen] * model.detail_deviation)
        truth = model.intervals.distribution(means, unknown[at[1]])

        def column(values: Floats) -> Floats:
            whole = np.full(len(filled), np.nan)
            whole[filled] = round_significant(values.clip(max=model.greatest).round(8), _DIGITS)
            return whole

        codes = np.where(filled, *FLAGS.categories.get_indexer([FILLED, MISSING])).astype(np.int8)
        score = ndtri(0.5 + shaping.level / 2)
        columns = {
            name: column(value),
            name + FLAG: pd.Categorical.from_codes(codes, dtype=FLAGS),
            name + LO: column(np.minimum(truth.at(-score), value)),
            name + HI: column(np.maximum(truth.at(score), value)),
        }
        columns |= {quantile_column(name, p): column(truth.at(ndtri(p))) for p in shaping.quantiles}
        if windows.calendar.averages:
            steps = np.maximum(windows.end - windows.begin, 1)[period, place]
            columns[name + CAPTURED] = (100 * counts / steps).round(1)
        columns[name + DISTANCE] = self.km[chosen].round(3)[place]
        for draw in range(1, shaping.draws + 1):
            scores = self._errors.scores(points, windows, *at, [shaping.seed, number, draw])
            columns[f"{name}_draw{draw}"] = column(truth.at(scores))
        return columns

    def _sums(self, chosen: Ints, windows: Windows) -> tuple[Floats, Floats]:
        """The total and the count of the estimates in each window, shaped (period, place)."""
        serving, sample = self.serving[chosen], self.field.modelled
        order = np.argsort(serving, kind="stable")[(serving < 0).sum() :]
        totals, counts = np.zeros((2, *windows.first.shape))
        # A chemical model's files are opened for many places at once, and by this thread alone.
        size = _SAMPLED_AT_ONCE // len(windows.calendar.times) if sample else len(order)
        for batch in _runs_of(order, size):
            modelled = sample(self.points[chosen[batch]]) if sample else None
            if modelled is not None:
                self.unmodelled[chosen[batch]] = np.isnan(modelled).mean(axis=0) > 0.5
            work = partial(self._sums_in, chosen, windows, batch, modelled)
            tasks = self.field.network.neighbourhoods.serving(self.points[chosen[batch]]).items()
            for found in run_tasks(work, tasks, "local"):
                for some, total, count in found:
                    totals[:, some] += total
                    counts[:, some] += count
        return totals, counts

    def _sums_in(
        self,
        chosen: Ints,
        windows: Windows,
        batch: Ints,
        modelled: Floats | None,
        task: tuple[int, tuple[Ints, Floats]],
    ) -> Sequence[tuple[Ints, Floats, Floats]]:
        """One neighbourhood's share of `_sums` at places of a batch, a few places at a time."""
        (number, (served, shares)), found = task, []
        for run in _runs_of(np.arange(len(served)), _CELLS_AT_ONCE // len(windows.calendar.times)):
            few, own = batch[served[run]], None if modelled is None else modelled[:, served[run]]
            values = self.field.at(number, self.points[chosen[few]], self.effect[chosen[few]], own)
            total, count = windows.sums(values, few)
            found.append((few, shares[run] * total, shares[run] * count))
        return found

    def _warn_of_places(self, beyond: Mask, is_grid: bool) -> None:
        sites, noun = self.field.network.sites.places, "cell" if is_grid else "place"
        if beyond.any():
            swapped = globe.nearest(self.points[beyond, ::-1], sites)[0] <= self.reach
            if swapped.mean() > 0.5 and (self.serving < 0).all():
                raise InputError(
                    f"No {noun} is near a station, but most would be with latitude and longitude "
                    "swapped. Check the order of the columns, for the stations too."
                )
            count = 0 if is_grid else swapped.sum()
            hint = f" Latitude and longitude seem swapped in {count:,}." if count else ""
            warn(
                f"{self.name}: {counted(beyond.sum(), noun)} of {len(beyond):,} left empty, beyond "
                f"the reach of {self.reach:,.0f} km from a station. See --reach.{hint}"
            )
        if blank := int(np.isnan(self.km).sum()):
            warn(f"{counted(blank, 'place')} without coordinates left empty.")
        if unknown := int((self.unknown > 0).sum()):
            warn(
                f"{self.name}: {counted(unknown, noun)} with a blank or an unknown kind in "
                f"{listed(self.field.model.effects.columns)} taken as average, and less sure."
            )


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


def _runs_of(positions: Ints, size: int) -> list[Ints]:
    size = max(size, 1)
    return [positions[start : start + size] for start in range(0, len(positions), size)]
