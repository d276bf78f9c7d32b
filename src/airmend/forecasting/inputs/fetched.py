"""Fetched weather as future values: the coming days, and what was forecast at past origins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.core.errors import InputError, listed
from airmend.core.grid import Grid
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR, Duration, Names
from airmend.core.variables import MODEL_SUFFIX, WEATHER, pollutant_of
from airmend.forecasting.inputs.future import Future
from airmend.forecasting.inputs.options import choose_steps
from airmend.quality import Data, Overrides, Prepared, prepare
from airmend.services import Location, Sources, open_meteo
from airmend.services.open_meteo import LimitError, ServiceError

_PUBLICATION = 8 * HOUR  # From the start of a run until anyone can have it, at the longest.
_STALEST = 7 * DAY  # What follows an older origin is partly reanalysis.


@dataclass(frozen=True, eq=False)
class IssuedWeather:
    """What the service's models forecast in the past, by how many days earlier they did.

    Attributes:
        start: The first step.
        variables: Those that have any value.
        series: Each station's position in `values`.
        values: Shaped (days earlier, step, series, variable).
    """

    start: pd.Timestamp
    variables: tuple[str, ...]
    series: dict[str, int]
    values: Floats

    @classmethod
    def fetch(cls, sources: Sources, history: Grid, leads: int) -> IssuedWeather | None:
        """For every origin in a history. None if the service has nothing for that time."""
        times = history.times.append(_lead_times(history, leads))
        times = times[times >= open_meteo.day_of(open_meteo.EARLIER_RUNS[1].days[0])]
        if not len(times) or set(WEATHER).isdisjoint(sources.variables):
            return None
        days = _days_earlier(history.step, leads)[-1]
        try:
            runs = sources.issued(times[0], times[-1] + history.step, days)
        except LimitError:
            raise
        except ServiceError as error:  # A server of one's own may keep no earlier runs.
            warn(f"{str(error).splitlines()[0]} Going on without past forecasts.")
            return None
        parts = [sources.at_stations(each, history.stations, times, history.step) for each in runs]
        values = np.array([values for values, _ in parts], np.float32)
        held = np.isfinite(values).any(axis=(0, 1, 2))
        series = dict(zip(history.stations, parts[0][1], strict=True))
        found = cls(times[0], tuple(runs[0][0].columns[held]), series, values[..., held])
        return found if held.any() else None

    def after(self, history: Grid, origins: Ints, leads: int, variables: Sequence[str]) -> Floats:
        """The latest forecast that had been published by each origin, or else NaN.

        Shaped (origin, lead, station, variable).
        """
        day = _days_earlier(history.step, leads) - 1
        step = origins[:, None] + np.arange(1, leads + 1)
        step += (history.times[0] - self.start) // history.step
        covered = (day < self.values.shape[0]) & (step >= 0) & (step < self.values.shape[1])
        taken = self.values[day * covered, step * covered]
        column = pd.Index(self.variables).get_indexer(variables)
        taken = np.where(covered[..., None, None] & (column >= 0), taken[..., column], np.nan)
        return taken[:, :, [self.series[name] for name in history.stations]]

    def table(self, history: Grid, leads: int) -> pd.DataFrame | None:
        """As `after` the end of a history, in the form that `future` takes."""
        last = np.array([len(history.times) - 1])
        return _table(history, self.variables, self.after(history, last, leads, self.variables)[0])


def foretell_fetching(
    data: Prepared,
    fetch: Names | None,
    location: Location | None,
    horizon: Duration | None,
    past_forecasts: bool = True,
) -> None:
    """Warn, before anything is sent, if all that a forecaster needs will pass the free limits."""
    if data.sources is None and (sources := Sources.of(data.table, fetch, location)):
        step, leads = choose_steps(horizon, data.step, pd.Timedelta(data.steps.rows.min()))
        times, days = data.table["time"], _days_earlier(step, leads)[-1] * past_forecasts
        sources.foretell(times.min(), times.max() + (leads + 1) * step, days)


def prepare_for_training(
    data: Data, horizon: Duration | None, check: bool, overrides: Overrides | None, **reading: Any
) -> Prepared:
    """As `prepare`, for a job that will go on to fetch past forecasts for this horizon."""
    fetch, location = reading.pop("fetch", None), reading.pop("location", None)
    prepared = prepare(data, check, overrides, **reading)
    foretell_fetching(prepared, fetch, location, horizon)
    return prepared.fetching(fetch, location)


def fetched_known(sources: Sources | None, history: Grid, targets: Sequence[str]) -> list[str]:
    """The fetched variables to learn from ahead: the weather, and CAMS's values of the targets."""
    wanted = {*WEATHER, *(pollutant_of(name) + MODEL_SUFFIX for name in targets)} - set(targets)
    names = [name for name in sources.variables if name in wanted] if sources else []
    return [name for name in names if name in history and np.isfinite(history[name]).any()]


def issued_for_training(
    sources: Sources | None, history: Grid, leads: int, known: Sequence[str]
) -> IssuedWeather | None:
    """The past forecasts to train on. A note says how much of the history they cover."""
    if not sources or set(known).isdisjoint(sources.variables):
        return None
    issued = IssuedWeather.fetch(sources, history, leads)
    added = "the reanalysis with a forecast's error added"
    if issued is None:
        note(f"No past forecasts are at hand for these dates, so the model learns from {added}.")
    else:
        since = f"{issued.start:%Y-%m-%d}"
        note(f"The model learns from what was forecast since {since}, and elsewhere from {added}.")
    return issued


def with_fetched(
    future: Future | None,
    sources: Sources,
    history: Grid,
    leads: int,
    known: Sequence[str],
    observed: bool,
) -> Future | None:
    """The values after the end of `history`: those fetched, and any others that `future` has.

    A forecast from long ago gets what had been forecast by then, unless the values are to be
    `observed`.
    """
    names = [name for name in known if name in sources.variables]
    if not names:
        return future
    origin, others = len(history.times) - 1, [name for name in known if name not in names]
    if future and others:
        future.require_fresh(history, leads)
    values = _coming(sources, history, leads, names, observed)
    if future:
        given = future.live(origin).after(np.array([origin]), leads, history.stations, others)
        names, values = [*names, *others], np.concatenate([values, given[0]], axis=2)
        if both := [name for name in future.variables if name in known and name not in others]:
            note(f"Both --fetch and --future give {listed(both)}. The fetched values are used.")
    table = _table(history, names, values)
    return None if table is None else Future.read(table, history, names)


def _coming(
    sources: Sources, history: Grid, leads: int, names: Sequence[str], observed: bool
) -> Floats:
    times, step, now = _lead_times(history, leads), history.step, sources.local_now()
    passed = times[-1] + step <= now
    if observed and not passed:
        raise InputError(
            "The weather of the coming days is a forecast, and not observed. Leave out --known-as."
        )
    if observed or not (passed or times[0] < now - _STALEST):
        hourly = sources.hourly(times[0], times[-1] + step, levelled=True)
        picked = [each[list(dict.fromkeys([*names, *each]))] for each in hourly]
        values, series = sources.at_stations(picked, history.stations, times, step)
        return values[:, series, : len(names)]
    last = history.during(-1, None)
    if issued := IssuedWeather.fetch(sources, last, leads):
        note(f"The data end on {last.times[0]:%Y-%m-%d}, so they get the weather as forecast then.")
        return issued.after(last, np.array([0]), leads, names)[0]
    warn(
        f"The data end on {last.times[0]:%Y-%m-%d}, and no forecast of that time is at hand. For a "
        "hindcast with the weather that followed, fit with --known-as observed."
    )
    return np.full((leads, len(history.stations), len(names)), np.nan)


def _days_earlier(step: pd.Timedelta, leads: int) -> Ints:
    """For each lead, the days before its end by which a run began if it was out at the origin."""
    return np.array([-(-(lead * step + _PUBLICATION) // DAY) for lead in range(1, leads + 1)])


def _lead_times(history: Grid, leads: int) -> pd.DatetimeIndex:
    return pd.date_range(history.times[-1], periods=leads + 1, freq=history.step, unit="us")[1:]


def _table(history: Grid, names: Sequence[str], values: Floats) -> pd.DataFrame | None:
    """The rows that have any of these (lead, station, variable) values."""
    times = _lead_times(history, len(values))
    table = replace(history, times=times, variables=tuple(names), values=values).to_table()
    table = table.dropna(how="all", subset=list(names)).dropna(how="all", axis=1)
    return table if len(table) else None
