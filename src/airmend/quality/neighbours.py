"""Which stations breathe the same air."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.correlation import correlations
from airmend.core.geometry import distances
from airmend.quality.windows import sample

NOBODY = -1
_MOST = 5
_FARTHEST = 100.0  # km
_WEAKEST = 0.3  # The correlation that counts for as much as being `_FARTHEST` away.
_FEWEST_PAIRS = 20
_BLOCK = 256  # Stations compared with the others at once, which bounds the memory.
_LARGEST_GROUP = 1_000  # Stations that are all compared with each other.
_LANDMARKS_EACH = 5

Nearness = Callable[[Ints, Ints], Floats]


def find_neighbours(levels: Mapping[str, Floats], places: Floats, day: int) -> dict[str, Ints]:
    """Per pollutant, each station's five nearest others that measure it, padded with `NOBODY`.

    Nearness is distance where both stations have coordinates. Otherwise it is how well their
    changes from one day to the next correlate, for the pollutant on which they agree best, so
    that neither the daily cycle nor one broken analyser decides it.

    Args:
        levels: Each pollutant on a log scale, shaped (time, station).
        places: Latitude and longitude, NaN where unknown.
        day: The steps in a day.
    """
    changes = [_daily_changes(level, day) for level in levels.values()]
    nearness = partial(_nearness, places, changes)
    measured = {name: np.isnan(level).sum(axis=0) < len(level) for name, level in levels.items()}
    pairs: dict[str, list[tuple[Ints, Ints, Floats]]] = {name: [] for name in levels}
    for group in _groups(len(places), list(measured.values()), nearness) if levels else ():
        for block in _in_pieces(group, _BLOCK):
            near = nearness(block, group)
            near[~(near >= _WEAKEST) | (block[:, None] == group)] = -np.inf
            for name, found in pairs.items():
                at, best = _highest(np.where(measured[name][group], near, -np.inf), _MOST)
                found.append((block.repeat(_MOST), group[at].ravel(), best.ravel()))
    return {name: _nearest(found, len(places)) for name, found in pairs.items()}


def _daily_changes(level: Floats, day: int) -> Floats:
    lag = day if len(level) > 3 * day else 1
    rows = sample(level, lag)
    return np.asfortranarray(np.clip(level[rows] - level[rows - lag], -2, 2))


def _nearness(places: Floats, changes: list[Floats], some: Ints, others: Ints) -> Floats:
    """From 1 for the same air downwards, shaped (some, others); NaN where nothing tells."""
    near = np.full((len(some), len(others)), np.nan)
    if not np.isnan(places[some]).all():
        near = 1 - (1 - _WEAKEST) * distances(places[some], places[others]) / _FARTHEST
    if np.isnan(near).any():
        each = [correlations(c[:, some], c[:, others], _FEWEST_PAIRS)[0] for c in changes]
        near = np.where(np.isnan(near), np.fmax.reduce(each), near)
    return near


def _groups(stations: int, measured: list[Mask], nearness: Nearness) -> Iterator[Ints]:
    """Overlapping groups, within which neighbours are sought. A modest network is one group."""
    yield from _by_landmarks(np.arange(stations), nearness)
    for own in measured if stations > _LARGEST_GROUP else ():
        if 0 < own.mean() < 0.5:  # The few monitors of a pollutant may share no landmark.
            yield from _by_landmarks(np.flatnonzero(own), nearness)


def _by_landmarks(stations: Ints, nearness: Nearness) -> Iterator[Ints]:
    """Each station joins the landmark stations nearest to it, as its neighbours mostly do too."""
    if len(stations) <= _LARGEST_GROUP:
        yield stations
        return
    # So many that finding the groups costs as much as searching them.
    landmarks = stations[:: max(int(np.sqrt(len(stations)) / _LANDMARKS_EACH), 1)]
    joined = []
    for block in _in_pieces(stations, _BLOCK):
        near = nearness(block, landmarks)
        joined.append(_highest(np.where(np.isnan(near), -np.inf, near), _LANDMARKS_EACH)[0])
    landmark = np.concatenate(joined).ravel()
    members = stations.repeat(_LANDMARKS_EACH)[np.argsort(landmark, kind="stable")]
    for group in np.split(members, np.bincount(landmark).cumsum()[:-1]):
        yield from _in_pieces(np.unique(group), _LARGEST_GROUP)


def _in_pieces(stations: Ints, most: int) -> list[Ints]:
    return np.array_split(stations, -(-len(stations) // most)) if len(stations) else []


def _highest(scores: Floats, count: int) -> tuple[Ints, Floats]:
    """The positions and values of each row's highest scores, which are overwritten by -inf."""
    rows = np.arange(len(scores))
    at, best = np.empty((len(scores), count), int), np.empty((len(scores), count))
    for rank in range(count):
        at[:, rank] = scores.argmax(axis=1)
        best[:, rank], scores[rows, at[:, rank]] = scores[rows, at[:, rank]], -np.inf
    return at, best


def _nearest(pairs: list[tuple[Ints, Ints, Floats]], stations: int) -> Ints:
    """Each station's nearest others among (station, other, nearness), in which pairs may repeat."""
    station, other, near = map(np.concatenate, zip(*pairs, strict=True))
    kept = np.flatnonzero(np.isfinite(near))
    kept = kept[np.unique(station[kept] * stations + other[kept], return_index=True)[1]]
    kept = kept[np.lexsort((-near[kept], station[kept]))]
    station, other = station[kept], other[kept]
    rank = np.arange(len(kept)) - np.searchsorted(station, station)
    nearest = np.full((stations, _MOST), NOBODY)
    nearest[station[rank < _MOST], rank[rank < _MOST]] = other[rank < _MOST]
    return nearest
