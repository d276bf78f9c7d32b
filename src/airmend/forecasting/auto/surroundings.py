"""The air and the weather at other stations, by distance and direction, which may come here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.geometry import distances
from airmend.forecasting.auto.regions import Regions
from airmend.models.features import fallback

RINGS = {"near": (4, 40), "middle": (40, 200), "far": (200, 600)}  # In km.

_WEATHER_REACH = 300  # km, in which another region's weather loses all but 1/e of its weight.
_MOST_MEMBERS = 32  # Of a ring, so that the work grows with the stations and not with their pairs.
_LEAST_SHARE = 0.3  # Of the stations must have others in a ring, for it to be worth learning.


class Surroundings:
    """What lies around each of some `places`, shaped (station, 2).

    The first stations are those that `regions` were fitted on. They decide which rings are used.

    Attributes:
        wider_area: Averages regions into the area around each, shaped (region, region). It is None
            for a single city, or without coordinates.
    """

    def __init__(self, places: Floats, regions: Regions) -> None:
        self._weights: dict[str, list[Any]] = {}
        self.wider_area: Floats | None = None
        trained = len(regions.of)
        if np.isfinite(places[:trained]).all(axis=1).sum() < 3:
            return
        if regions.count >= 3:
            centres = regions.mean(places[:trained].T).T
            nearness = np.exp(-fallback(distances(centres, centres), np.inf) / _WEATHER_REACH)
            np.fill_diagonal(nearness, 1)
            self.wider_area = (nearness / nearness.sum(axis=1, keepdims=True)).astype(np.float32)
        from scipy.sparse import csr_array

        apart, (north, east) = (
            distances(places, places),
            (places - places[:, None]).transpose(2, 0, 1),
        )
        east = ((east + 180) % 360 - 180) * np.cos(np.radians(places[:, :1]))
        bearing = fallback(np.arctan2(east, north), 0.0)
        for name, (inner, outer) in RINGS.items():
            members = (apart >= inner) & (apart < outer)
            if members[:trained, :trained].any(axis=1).mean() < _LEAST_SHARE:
                continue
            members &= (
                members.cumsum(axis=1) % (members.sum(axis=1, keepdims=True) // _MOST_MEMBERS + 1)
                == 0
            )
            # A city of many stations in one direction must not outweigh a lone one in another.
            sector = (bearing // (np.pi / 4)).astype(int) % 8 + 8 * np.arange(len(places))[:, None]
            crowd = np.bincount(sector[members], minlength=8 * len(places))[sector]
            weight = members / np.maximum(crowd, 1)
            weight /= weight.sum(axis=1, keepdims=True) + 0.5
            parts = weight, weight * np.sin(bearing), weight * np.cos(bearing)
            self._weights[name] = [csr_array(each.astype(np.float32)) for each in parts]

    @property
    def has_rings(self) -> bool:
        return bool(self._weights)

    def around(self, series: Mapping[str, Floats]) -> Iterator[tuple[str, Floats, Floats, Floats]]:
        """For each ring and (origin, station) series: a name, and how the ring exceeds the station.

        That is on average, towards the east and towards the north, each shaped like the series.
        """
        for ring, weights in self._weights.items():
            for name, values in series.items():
                mean, east, north = ((w @ values.T).T - w.sum(axis=1) * values for w in weights)
                yield f"{ring} {name}", mean, east, north
