"""A second opinion on estimates in air that is worse than a method was fitted on.

Whatever is learned from a record pulls unfamiliar air back to the usual level. The neighbours'
present level does not, and how well it serves can be measured during the episode itself, on the
stations that are still reporting. A method is overruled only as far as it strays from that level by
more than those stations do. Levels and errors here are logarithms.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from airmend.core.arrays import Floats
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.core.runs import run_edges
from airmend.core.validity import estimate_range
from airmend.core.variables import WEATHER
from airmend.imputation.neighbours import Neighbours
from airmend.models.features import any_present, fallback
from airmend.models.smoothing import interpolate, running_mean
from airmend.models.stored import Stored

_SHARPNESS = (0, 2, 8)  # Of the averages of the neighbours that are tried.
_FAR_OFF = 3  # Times the usual error.
_CHOOSINESS = 8  # The power of its error by which an average's weight falls.
# The error of those averages until the neighbours show it. For intervals it grows with the excess,
# up to a limit.
_USUAL_ERROR, _UNSEEN_ERROR, _MOST_ASSUMED = 0.15, 0.2, 0.25
_PAIR_ALLOWANCE = 0.2  # Added to an error that only two neighbours show, since it is itself unsure.
# In such errors, where a method begins to be overruled, and where it wholly is.
_STRAY = (2.0, 3.5)
_SUSPICION = (0.6, 0.8)  # What straying counts for at the edge of the record, and with the excess.
# It counts for more where the neighbours have lost their usual pattern, on which a method relies.
_FAMILIAR, _FOREIGN_POWER = 0.92, 4
_PLAIN_EXCESS = 0.3  # From here on, the second opinion widens intervals in full.
_FEWEST_READINGS = 30
_OTHER_SIZE = {"pm25": "pm10", "pm10": "pm25"}
_COARSE_RATIO = 1.8  # Of PM10 to PM2.5 in ordinary air.
_WHOLE_DISTANCE = 1.7  # The doubt with which an interval reaches the second opinion itself.


@dataclass
class TrainingRange(Stored):
    """How high one variable went at each station in the training record.

    Both are infinite where that says nothing, as for the weather or a very short series.

    Attributes:
        high: Where readings become too few to have been learned from.
        highest: The highest reading.
    """

    high: Floats
    highest: Floats

    @classmethod
    def of(cls, name: str, readings: Floats) -> TrainingRange:
        """From readings shaped (time, station)."""
        ordered, count = np.sort(readings, axis=0), np.isfinite(readings).sum(axis=0)
        usual, rare, highest = (
            ordered[(share * (count - 1)).astype(int), np.arange(len(count))]
            for share in (0.9, 0.995, 1)
        )
        known = (count >= _FEWEST_READINGS) & (usual > 0)
        known &= name not in WEATHER and estimate_range(name, readings)[0] == 0
        high = np.minimum(rare, 3 * usual)
        return cls(np.where(known, high, np.inf), np.where(known, highest, np.inf))


class SecondOpinion(NamedTuple):
    """What the other stations say of some cells, or a line across the gap if none reports.

    Everything is 0 for a cell that is not within two days of an episode.

    Attributes:
        value: In the variable's unit.
        error: Its mean absolute error, likewise.
        weight: How far it takes the place of the method's estimate, from 0 to 1.
        excess: The logarithm of how far the episode rises above the station's `high`.
        doubt: How far its `error`, and its distance from the estimate, bear on the estimate's own
            interval. At 1 the neighbours are fully heeded.
    """

    value: Floats
    error: Floats
    weight: Floats
    excess: Floats
    doubt: Floats

    @classmethod
    def of(cls, readings: Floats, estimates: Floats, high: Floats, day: int) -> SecondOpinion:
        """Judge the `estimates` that are not NaN, in the order of their (time, station) array.

        Args:
            day: The steps in a day.
        """
        cells = ~np.isnan(estimates)
        self = cls(*np.zeros((len(cls._fields), cells.sum())))
        if not (cells.any() and (readings > high.min()).any()):
            return self
        floor = 0.05 * np.median(high[np.isfinite(high)])
        logs = np.log(np.maximum(readings, 0) + floor, dtype=np.float32)
        # Stations are compared in ordinary air, which is all that a silent one may have seen.
        present = np.isfinite(readings)
        ordinary = (readings > high).sum(axis=1) <= 0.1 * present.sum(axis=1)
        neighbours = Neighbours.of(np.where(ordinary[:, None], logs, np.nan), any_present(logs, 0))
        line, usual = interpolate(logs), neighbours.offsets
        level = fallback(np.log(neighbours.average(np.exp(logs - usual), 2)) + usual, line)
        excess = np.fmax(level - np.log(high + floor), 0)
        span, memory = 2 * max(2 * day, 3) + 1, max(day / 6, 1)
        excess = minimum_filter1d(excess, max(day // 8, 1), axis=0)  # A spike is no episode.
        excess = maximum_filter1d(excess, span, axis=0)
        rows = maximum_filter1d((cells & (excess > 0)).any(axis=1), span)
        if not rows.any():
            return self

        excess = excess[rows]
        assumed = np.minimum(_USUAL_ERROR + _UNSEEN_ERROR * excess, _MOST_ASSUMED)
        value, errors, foreign = _from_neighbours(logs[rows], neighbours, assumed, memory)
        alone = np.isnan(value)
        value = np.where(alone, line[rows], value)
        typical, error = np.where(alone, _line_error(logs, line, memory)[rows], errors)
        size = np.exp(value)
        below = value - np.log(np.maximum(estimates[rows], 0) + floor)
        # A line misses what other pollutants show, so it tells only of a fall from far beyond.
        beyond = np.clip(line[rows] - np.log(high + floor), 0, 1)
        apart = np.where(alone, np.maximum(below, 0) * beyond, np.abs(below))
        stray = _weighted_mean(apart / (typical + 1e-6), size, 3 * memory)
        stray *= _SUSPICION[0] + _SUSPICION[1] * np.minimum(excess, 2)
        stray *= np.clip(foreign / _FAMILIAR, 0.7, 1.5) ** (_FOREIGN_POWER * np.minimum(excess, 1))
        weight = np.clip((stray - _STRAY[0]) / (_STRAY[1] - _STRAY[0]), 0, 1)
        doubt = np.minimum(excess / _PLAIN_EXCESS, 1) * ~alone
        judged = (excess > 0) & np.isfinite(value)
        parts = np.maximum(size - floor, 0), size * np.expm1(error), weight, excess, doubt
        within = rows[np.nonzero(cells)[0]]
        for whole, part in zip(self, parts, strict=True):
            whole[within] = np.where(judged, part, 0)[cells[rows]]
        return self

    def with_other_size(self, grid: Grid, name: str, estimates: Floats, high: Floats) -> Self:
        """Where no neighbour reports, let the station's other size of particles speak.

        PM10 is no less than PM2.5. But a rise in PM10 may be dust, or smoke that is nearly all
        PM2.5, so it only widens the interval of PM2.5, unless the gap's edges tell which it is.
        """
        if _OTHER_SIZE.get(name, "") not in grid:
            return self
        readings, other, cells = grid[name], grid[_OTHER_SIZE[name]], ~np.isnan(estimates)
        usual = other / _COARSE_RATIO if name == "pm25" else other * _COARSE_RATIO
        seen = cells & (usual > high) & ~any_present(readings, 1)[:, None]
        if not seen.any():
            return self
        (time, station), seen, level = np.nonzero(seen), seen[cells], other[seen]
        result = type(self)(*(each.copy() for each in self))
        excess = np.log(usual[time, station] / high[station])
        result.excess[seen] = np.maximum(self.excess[seen], excess)
        if name == "pm25":
            told = np.zeros(len(time))
            for edge in run_edges(np.isnan(readings)):
                at = edge[time, station].clip(0, len(other) - 1)
                then = np.minimum((other + 0 * readings)[at, station] / level, 1)
                told = np.fmax(told, then * np.exp(-np.abs(at - time) * (grid.step / DAY)))
            result.value[seen], result.error[seen], result.weight[seen] = level, 0, 0
            result.doubt[seen] = (
                _WHOLE_DISTANCE * np.minimum(excess / _PLAIN_EXCESS, 1) * (1 - told)
            )
        else:
            least = estimates[time, station] < level
            at, value = np.flatnonzero(seen)[least], (1 + _USUAL_ERROR) * level[least]
            result.value[at], result.error[at], result.weight[at] = value, _USUAL_ERROR * value, 1
        return result


def _from_neighbours(
    logs: Floats, neighbours: Neighbours, assumed: Floats, memory: float
) -> tuple[Floats, Floats, Floats]:
    """Estimate each cell from the other stations; NaN where none of them reports.

    Smoke from afar is the same everywhere, whereas smog keeps each site's usual offset and a plume
    reaches only the nearest. So several averages are tried on the neighbours, each left out in
    turn, and those count most that do best at the time.

    Returns:
        The estimates; their typical and their mean error; and the error of an average that follows
        the network's usual pattern, relative to that of a plain one.
    """
    if np.isinf(neighbours.distances).all():
        return logs * np.nan, np.full((2, *logs.shape), np.nan), np.ones_like(logs)
    averages = dict(_averages(logs, neighbours))
    scores = {
        kind: _error(
            _typical(np.abs(logs - each), neighbours, 0), np.exp(each), _USUAL_ERROR, 1.5 * memory
        )
        for kind, each in averages.items()
    }
    weights = {kind: each**-_CHOOSINESS for kind, each in scores.items()}
    value = sum(weights[kind] * averages[kind] for kind in averages) / sum(weights.values())
    foreign = scores[True, _SHARPNESS[1]] / scores[False, _SHARPNESS[0]]
    size, misses = np.exp(value), logs - value
    typical = _error(_typical(np.abs(misses), neighbours, 1), size, _USUAL_ERROR, memory / 2)
    mean = _error(neighbours.average(np.abs(misses), 1), size, assumed, memory / 2)
    shown_by = np.isfinite(misses) @ np.isfinite(neighbours.distances).astype(np.float32)
    mean *= 1 + _PAIR_ALLOWANCE * (shown_by > 1) / np.maximum(shown_by - 1, 1)

    # The station's own offset at each edge of its gap fades, and a rising episode dilutes it.
    offsets, links, steps = [], [], np.arange(len(logs))[:, None]
    for edge in (each.clip(0, len(logs) - 1) for each in run_edges(np.isnan(misses))):
        offset, then = (np.take_along_axis(each, edge, 0) for each in (misses, size))
        link = np.exp(-np.maximum(np.abs(edge - steps), 1) / (2.5 * memory))
        offsets.append(np.nan_to_num(offset))
        links.append(np.nan_to_num(link * np.minimum(then / size, 1) ** 0.5 + 0 * offset))
    (first, last), (behind, ahead) = offsets, links
    shared = 1 - (behind * ahead) ** 2
    value += (first * behind * (1 - ahead**2) + last * ahead * (1 - behind**2)) / shared
    own = np.maximum(np.abs(first) * behind**0.25, np.abs(last) * ahead**0.25)
    return (
        value,
        np.maximum([typical, mean], own / 2) * np.sqrt((1 - behind**2) * (1 - ahead**2) / shared),
        foreign,
    )


def _averages(logs: Floats, neighbours: Neighbours) -> Iterator[tuple[tuple[bool, int], Floats]]:
    """Each cell's neighbours, averaged with and without their offsets and at each sharpness.

    One that is far off counts for little.
    """
    for shifted in False, True:
        offset = shifted * neighbours.offsets
        plain = logs - offset
        apart = np.abs(plain - fallback(neighbours.average(plain, 2), plain))
        usual = fallback(_typical(apart, neighbours, 0), 0) + 0.01
        trust = 1 / (1 + (apart / (_FAR_OFF * usual)) ** 6)
        for sharpness in _SHARPNESS:
            total = neighbours.average(trust * plain, sharpness)
            yield (shifted, sharpness), total / neighbours.average(trust, sharpness) + offset


def _typical(misses: Floats, neighbours: Neighbours, sharpness: float) -> Floats:
    """The neighbours' mean absolute error, which a plume at one of them does not decide."""
    mean = neighbours.average(misses, sharpness)
    for _ in range(2):
        mean = neighbours.average(np.minimum(misses, _FAR_OFF * fallback(mean, np.inf)), sharpness)
    return mean


def _line_error(logs: Floats, line: Floats, memory: float) -> Floats:
    """The error of a straight line across each gap, were the series a random walk."""
    before, after = run_edges(np.isnan(logs))
    steps = np.arange(len(logs))[:, None]
    pull = (before >= 0) / np.maximum(steps - before, 1)
    pull += (after < len(logs)) / np.maximum(after - steps, 1)
    jumps = np.abs(np.diff(logs, axis=0, prepend=np.float32(np.nan)))
    return np.minimum(_error(jumps, np.exp(line), _USUAL_ERROR, memory) / np.sqrt(pull + 1e-9), 1)


def _error(misses: Floats, size: Floats, assumed: Floats | float, half_life: float) -> Floats:
    """The running mean of absolute errors, which returns to the `assumed` one far from any."""
    seen = running_mean(np.isfinite(misses).astype(np.float32), half_life)
    return (seen * _weighted_mean(misses, size, half_life) + 0.01 * assumed) / (seen + 0.01)


def _weighted_mean(values: Floats, size: Floats, half_life: float) -> Floats:
    """A running mean in which each value counts as its `size`, so the worst air counts most."""
    total = running_mean(size + 0 * values, half_life)
    return running_mean(size * values, half_life) / (total + 1e-12)
