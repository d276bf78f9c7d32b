"""The gaps that `compare_fill` makes: reading the options, and choosing when and where."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from airmend.comparison.dataset import Dataset, parse_time
from airmend.comparison.experiment import MOST_HIDDEN, parse_hidden_share, parse_values
from airmend.core.arrays import Ints, Mask
from airmend.core.errors import InputError, choose, counted
from airmend.core.grid import Grid
from airmend.core.messages import warn
from airmend.core.options import (
    DAY,
    HOUR,
    Names,
    format_duration,
    parse_count,
    parse_duration,
    parse_names,
)
from airmend.core.runs import find_runs, run_lengths
from airmend.scoring import gaps
from airmend.standards.averaging import CAPTURE

OWN, RAIN = "own", "rain"

_BANDS = np.array([1, 3, 6, 12, 24, 72])  # Steps, for gaps whose length was not chosen.
_AFFECTED_SHARE = 1 / 3  # Of the stations, by an outage at a given time.


class Outage(NamedTuple):
    """Where one variable is hidden in one trial.

    Attributes:
        cells: Shaped (time, station), or (time, 1) if all stations share them.
        chosen_lengths: Whether the gaps have the lengths that were asked for.
        starts: For gaps on given days, their first steps, in order.
    """

    scenario: str
    cells: Mask
    chosen_lengths: bool = False
    starts: Ints | None = None


@dataclass(frozen=True)
class OutagePlan:
    """The gap options of `compare_fill`, parsed. Lengths are in steps."""

    lengths: list[int]
    rates: list[float]
    kinds: list[str]
    share: float
    scopes: list[str]
    dates: list[pd.Timestamp]
    days: int
    start_hours: list[int]

    @classmethod
    def parse(
        cls,
        grid: Grid,
        wanted: Names | None,
        share: float | str,
        scope: Names,
        dates: Iterable[Any] | str | None,
        days: int,
        start_hours: Iterable[int] | int | str,
    ) -> OutagePlan:
        """Check the options against the data."""
        names = [name.lower() for name in parse_values(wanted)]
        names = names or (["1D", "3D", "7D"] if grid.step >= DAY else ["6h", "12h", "24h"])
        kinds = [choose("kind of gap", name, [OWN, RAIN]) for name in names if name.isalpha()]
        rates = [name for name in names if name.endswith("%")]
        plan = cls(
            lengths=sorted({_steps(grid, name) for name in names if name not in kinds + rates}),
            rates=[parse_hidden_share("gaps", rate) for rate in rates],
            kinds=kinds,
            share=parse_hidden_share("share", share),
            scopes=[choose("scope", name, gaps.SCOPES) for name in parse_names(scope) or [""]],
            dates=sorted({parse_time("The date", date, grid) for date in parse_values(dates)}),
            days=parse_count("days", days),
            start_hours=_hours(start_hours, grid),
        )
        if (plan.dates or plan.days) and not plan.lengths:
            raise InputError("Gaps on given days need a length. Add one to --gaps, such as 6h.")
        if plan.start_hours != [0] and not (plan.dates or plan.days):
            raise InputError("--start-hours applies to gaps on given days. Add --dates or --days.")
        return plan

    def describe(self, step: pd.Timedelta) -> dict[str, Any]:
        """The options as `compare_fill` takes them, in plain values."""
        lengths = [_format_length(length, step) for length in self.lengths]
        return {
            "gaps": [*lengths, *(f"{100 * rate:g}%" for rate in self.rates), *self.kinds],
            "share": self.share,
            "scope": self.scopes,
            "dates": [str(date) for date in self.dates],
            "days": self.days,
            "start_hours": self.start_hours,
        }

    def outages(
        self, data: Dataset, variable: str, scope: str, threshold: float, seed: int
    ) -> Iterator[Outage]:
        """Every outage of a variable. Each kind has a random stream of its own."""
        streams = np.random.default_rng([seed, *variable.encode()]).spawn(5)
        grid, present = data.raw, np.isfinite(data.raw[variable])
        if scope == "network":
            present = _anywhere(present)
        if self.dates:
            starts = grid.times.searchsorted(self.dates)
            yield from self._on_days("dates", starts, present, grid, streams[0])
        if self.days:
            starts = self._draw_days(data, variable, threshold, streams[1])
            yield from self._on_days("days", starts, present, grid, streams[1])
        if self.lengths and not (self.dates or self.days):
            runs = gaps.random_runs(present, self.lengths, self.share, streams[0])
            yield Outage("runs", runs, chosen_lengths=True)
        chance = streams[2].random(present.shape)
        for rate in self.rates:
            yield Outage(f"{100 * rate:g}% points", chance < rate)
        if OWN in self.kinds:
            yield Outage(OWN, gaps.shifted_gaps(present, streams[3]))
        if RAIN in self.kinds:
            raining = data.rain() > 0
            _, starts, lengths = find_runs(_anywhere(raining))
            affected = _choose_stations(present, starts, streams[4])
            spells = _runs(len(present), starts, lengths, affected)
            yield Outage(RAIN, spells & raining)

    def _on_days(
        self, scenario: str, days: Ints, present: Mask, grid: Grid, rng: Generator
    ) -> Iterator[Outage]:
        """An outage for each length and start hour; more if gaps on nearby days would touch."""
        affected = _choose_stations(present, days, rng)
        for length, hour in product(self.lengths, self.start_hours):
            starts = days + hour * HOUR // grid.step
            for group in _separate_groups(starts, length):
                cells = _runs(
                    len(present), starts[group], np.full(len(group), length), affected[group]
                )
                yield Outage(scenario, cells, True, starts[group])

    def _draw_days(self, data: Dataset, variable: str, threshold: float, rng: Generator) -> Ints:
        """The first steps of high and of low days, by the network's mean, with days between."""
        grid = data.truth
        network = pd.DataFrame(grid[variable], grid.times).mean(axis=1).resample(DAY)
        means = network.mean()[network.count() >= CAPTURE * (DAY / grid.step)].iloc[1:-1]
        apart = max(self.lengths) + grid.steps_in(DAY)
        taken: list[int] = []
        for name, days in ("high", means > threshold), ("low", means <= threshold):
            before = len(taken)
            for start in rng.permutation(grid.times.searchsorted(means.index[days])):
                if len(taken) - before == self.days:
                    break
                if np.all(abs(start - np.array(taken)) >= apart):
                    taken.append(start)
            if len(taken) - before < self.days:
                found = counted(len(taken) - before, f"{name} day")
                warn(f"{variable} has {found} to draw, fewer than the {self.days:,} asked for.")
        return np.sort(np.array(taken, int))


def describe_gaps(outage: Outage, rows: Ints, stations: Ints, grid: Grid) -> dict[str, Any]:
    """The columns that say which gap each of these cells lies in."""
    steps = run_lengths(outage.cells)[rows, stations]
    name = _format_length if outage.chosen_lengths else _band
    names = {length: name(length, grid.step) for length in np.unique(steps).tolist()}
    columns = {"gap": pd.Series(steps).map(names), "gap_steps": steps}
    if outage.starts is not None:
        start = grid.times[outage.starts[np.searchsorted(outage.starts, rows, "right") - 1]]
        columns["case"] = start.strftime("%Y-%m-%d")
        columns["start_hour"] = pd.array(start.hour, "Int64")
    return columns


def _anywhere(cells: Mask) -> Mask:
    """Reduce a (time, station) mask to one column that is True whenever some station is."""
    return np.asarray(cells.any(axis=1, keepdims=True))


def _choose_stations(present: Mask, starts: Ints, rng: Generator) -> Mask:
    """Which stations each outage hits, shaped (outage, station): a third, so neighbours remain.

    Stations that were reporting are preferred.
    """
    reporting = present[starts]
    order = (rng.random(reporting.shape) - reporting).argsort(axis=1).argsort(axis=1)
    return order < np.maximum(np.round(_AFFECTED_SHARE * reporting.sum(axis=1, keepdims=True)), 1)


def _runs(steps: int, starts: Ints, lengths: Ints, affected: Mask) -> Mask:
    return np.column_stack([gaps.runs_at(steps, starts[own], lengths[own]) for own in affected.T])


def _separate_groups(starts: Ints, length: int) -> list[list[int]]:
    """Divide sorted starts into the fewest groups within which gaps of this length do not touch.

    >>> _separate_groups(np.array([0, 24, 48, 100]), 24)
    [[0, 2, 3], [1]]
    """
    groups: list[list[int]] = []
    for position, start in enumerate(starts):
        free = next((each for each in groups if start > starts[each[-1]] + length), None)
        if free is None:
            groups.append([position])
        else:
            free.append(position)
    return groups


def _steps(grid: Grid, text: str) -> int:
    length = parse_duration("A gap's length", text)
    if length % grid.step:
        step = format_duration(grid.step)
        raise InputError(
            f"A gap of {text} is not a whole number of steps of {step}. Change --gaps."
        )
    if length // grid.step > MOST_HIDDEN * len(grid.times):
        raise InputError(f"A gap of {text} takes more than half of the data. Shorten it in --gaps.")
    return length // grid.step


def _hours(given: Iterable[int] | int | str, grid: Grid) -> list[int]:
    texts = parse_values(given)
    allowed = [str(hour) for hour in range(24) if not hour * HOUR % grid.step]
    return [int(choose("start hour", text.lstrip("0") or "0", allowed)) for text in texts] or [0]


def _format_length(steps: int, step: pd.Timedelta) -> str:
    """A length in the unit of the data: 24h if they are hourly, and 1D if they are daily."""
    length = steps * step
    return format_duration(length) if step >= DAY or length % HOUR else f"{length // HOUR}h"


def _band(steps: int, step: pd.Timedelta) -> str:
    """The range of lengths that a gap falls in.

    >>> [_band(steps, HOUR) for steps in (1, 5, 73)]
    ['1h', '4h to 6h', 'over 72h']
    """
    band = np.searchsorted(_BANDS, steps)
    if band == len(_BANDS):
        return f"over {_format_length(_BANDS[-1], step)}"
    longest = _format_length(_BANDS[band], step)
    return f"{_format_length(_BANDS[band - 1] + 1, step)} to {longest}" if band else longest
