"""The days of a forecast, path by path: their means, their peaks and their index."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError, listed
from airmend.core.grid import Grid
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR, format_duration
from airmend.forecasting.method import times_after
from airmend.forecasting.outputs.result import ForecastResult
from airmend.standards.averaging import CAPTURE
from airmend.standards.day_figures import DayFigure
from airmend.standards.index import Index, compute_index, warn_of_stand_ins
from airmend.standards.outlook import indexed_pollutants
from airmend.standards.scales import Scale
from airmend.standards.series import maxima_of
from airmend.standards.windows import Averages, DayRule

_PATHS = 1000
_LEAST_PATHS = 200
_BATCH_CELLS = 2_000_000
_KEPT_CELLS = 50_000_000
_EVENING = 7 * HOUR  # How far a day's first 8-hour mean reaches into the day before.


class NoWholeDayError(InputError):
    """The horizon is too short for any daily figure."""


@dataclass(frozen=True)
class DailyPaths:
    """Possible days. The arrays are shaped (path, day, station), with NaN for too few hours.

    Attributes:
        figures: By their column's name, such as `pm25` or `o3_max8h`.
        index: The daily index, without its parts, if a scale was given.
        pollutants: Those that the index rests on.
    """

    days: pd.DatetimeIndex
    figures: dict[str, Floats]
    index: Index | None
    pollutants: list[str]


def forecast_days(history: Grid, leads: int) -> tuple[pd.DatetimeIndex, Mask]:
    """The days that a forecast touches, and which of them can have a mean.

    The first day includes the readings made so far. A mean needs three quarters of its day.
    """
    if DAY % history.step:
        raise InputError(
            f"Steps of {format_duration(history.step)} do not make up days. "
            "Forecast, or fit the model, with --step 1D."
        )
    times = pd.DatetimeIndex(times_after(history, np.array([len(history.times) - 1]), leads)[0])
    day, days = pd.factorize(times.normalize())
    steps, so_far = np.bincount(day), (history.times >= days[0]).sum()
    covered = steps + so_far * (days == days[0]) >= CAPTURE * (DAY / history.step)
    if not covered.any():
        raise NoWholeDayError("The forecast covers no whole day. Give a longer --horizon.")
    return days, covered


def daily_paths(result: ForecastResult, scale: Scale | None = None) -> DailyPaths:
    """Draw paths, and work out each variable's daily mean, the peaks that matter and the index.

    Those peaks are the ones with a threshold, and the ones that decide the index of `scale`.
    """
    history, names = result.history, list(result.distributions)
    days, covered = forecast_days(history, result.leads)
    pollutants = _indexed(result, scale) if scale else []
    peaks = asked_peaks(result.options.above, names, history.step)
    if scale and history.step <= HOUR:
        peaks += [DayFigure.of_index(scale, name) for name in pollutants if name in names]
    wanted = dict.fromkeys(
        figure
        for name in names
        for figure in (DayFigure(name), *(each for each in peaks if each.variable == name))
    )

    lately = history.during(history.times.searchsorted(days[0] - _EVENING), None)
    start = lately.times[0] if len(lately.times) else result.times[0]
    kept: Ints = (days[covered] - start.normalize()).days.to_numpy()
    figures: dict[str, list[Floats]] = {figure.column: [] for figure in wanted}
    indices: list[list[np.ndarray]] = []
    for batch in _batches(result, len(days)):
        values = {name: _after(lately[name], paths) for name, paths in batch.items()}
        plain = {name: _averages(name, values, start, history.step, DayRule()) for name in names}
        for figure in wanted:
            daily = plain[figure.variable].daily(figure.average)
            figures[figure.column].append(daily[kept].astype(np.float32))
        if scale:
            series = [_averages(n, values, start, history.step, scale.day) for n in pollutants]
            if not indices:
                warn_of_stand_ins(scale, series)
            indices.append([part[kept] for part in compute_index(scale, series, daily=True)[:3]])

    joined = {name: _joined(parts) for name, parts in figures.items()}
    if scale is None:
        return DailyPaths(days[covered], joined, None, [])
    value, leader, complete = map(_joined, zip(*indices, strict=True))
    if not complete[np.isfinite(value)].all():
        note(f"The forecast AQI rests on {listed(pollutants)}; the scale asks for {scale.needs}.")
    return DailyPaths(days[covered], joined, Index(value, leader, complete, {}), pollutants)


def asked_peaks(
    above: Iterable[str], variables: Container[str], step: pd.Timedelta
) -> list[DayFigure]:
    """The daily peaks that have a threshold. Means over more than an hour would hide them."""
    peaks = [DayFigure.parse(name) for name in above if name not in variables]
    if peaks and step > HOUR:
        raise InputError(
            f"{peaks[0].name} needs hourly values, and the step is {format_duration(step)}. "
            "Give hourly data, and a horizon of at most 31 days."
        )
    return peaks


def _indexed(result: ForecastResult, scale: Scale) -> list[str]:
    """The pollutants of the index that are forecast. Warns of any that are only measured."""
    history = result.history
    pollutants = indexed_pollutants(scale, result.distributions)
    if not pollutants:
        raise InputError(f"{scale.edition} needs a forecast of one of {listed(scale.pollutants)}.")
    lately = history.during(-history.steps_in(DAY), None)
    measured = [name for name in lately.variables if np.isfinite(lately[name]).any()]
    if left_out := [n for n in indexed_pollutants(scale, measured) if n not in pollutants]:
        warn(
            f"The forecast AQI may be too low, since it leaves out {listed(left_out)}, which "
            "the data hold. --variables chooses what is forecast."
        )
    return pollutants


def _after(readings: Floats, paths: Floats) -> Floats:
    """Readings shaped (time, station), and then each path, shaped (time, path, station)."""
    past = np.broadcast_to(readings[:, None], (len(readings), len(paths), readings.shape[1]))
    return np.concatenate([past, paths.swapaxes(0, 1)])


def _averages(
    name: str, values: Mapping[str, Floats], start: pd.Timestamp, step: pd.Timedelta, rule: DayRule
) -> Averages:
    """A variable's averages. In daily data, forecasts of its maxima stand beside its mean."""
    own = values.get(name, np.nan * next(iter(values.values())))
    maxima = {kind: values[column] for kind, column in maxima_of(name, values).items()}
    return Averages(name, own, start, step, rule, maxima if step == DAY else {})


def _joined(batches: Sequence[np.ndarray]) -> np.ndarray:
    """Batches shaped (day, path, station), as one array shaped (path, day, station)."""
    return np.concatenate([each.swapaxes(0, 1) for each in batches])


def _batches(result: ForecastResult, days: int) -> Iterator[dict[str, Floats]]:
    series = len(result.history.stations) * len(result.distributions)
    count = int(np.clip(_KEPT_CELLS // (days * series), _LEAST_PATHS, _PATHS))
    size = max(_BATCH_CELLS // (result.leads * series), 1)
    for batch, drawn in enumerate(range(0, count, size)):
        yield result.draw(min(size, count - drawn), batch)
