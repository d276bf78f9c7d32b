"""One variable's columns at some places: its means, their intervals and their draws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from airmend.core.arrays import Floats, Ints, Mask, round_significant
from airmend.core.errors import InputError, counted, listed
from airmend.core.flags import FILLED, FLAG, FLAGS, HI, LO, MISSING, quantile_column
from airmend.core.messages import warn
from airmend.parallel.tasks import run_tasks
from airmend.spatial import globe
from airmend.spatial.draws import ErrorField
from airmend.spatial.field import Field
from airmend.spatial.intervals import Surroundings
from airmend.spatial.places import Places
from airmend.spatial.windows import Windows
from airmend.standards.averaging import CAPTURE

CAPTURED, DISTANCE = "_capture", "_distance_km"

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


class VariableEstimates:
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
        for batch in in_batches(order, size):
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
        number, (served, shares) = task
        size, found = _CELLS_AT_ONCE // len(windows.calendar.times), []
        for run in in_batches(np.arange(len(served)), size):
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


def in_batches(positions: Ints, size: int) -> list[Ints]:
    """Consecutive pieces of `size` positions, and of at least one."""
    size = max(size, 1)
    return [positions[start : start + size] for start in range(0, len(positions), size)]
