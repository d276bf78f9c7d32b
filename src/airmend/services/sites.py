"""The point whose weather each station takes. Only these points are sent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import InputError, listed
from airmend.core.geometry import distances
from airmend.core.variables import PLACE, UTC_OFFSET
from airmend.io.joining import clocks
from airmend.io.joining.repeats import by_station

Location = str | Sequence[float]

GRID = 0.25  # Degrees between the nodes of ERA5.
_REACH = 25  # Kilometres, about one of its cells.


def parse_location(location: Location) -> tuple[float, float]:
    """Read a latitude and a longitude in decimal degrees.

    >>> parse_location("28.6, 77.2")
    (28.6, 77.2)
    """
    try:
        lat, lon = map(float, location.split(",") if isinstance(location, str) else location)
    except (TypeError, ValueError):
        lat = lon = np.nan
    if not (abs(lat) <= 90 and -180 <= lon <= 360):
        raise InputError(
            f"--location takes a latitude and a longitude, such as 28.6,77.2, not {location!r}."
        )
    return lat, lon


def choose_sites(
    table: pd.DataFrame, location: Location | None, known: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each `station` of a table, the `lat` and `lon` of its point, and its clock's `utc_offset`.

    Args:
        location: The place of the stations that have no coordinates.
        known: An earlier result. Its stations keep their points, which new ones share if near.
    """
    sites = by_station(table, [*PLACE, UTC_OFFSET])
    places = sites[PLACE].to_numpy(float, copy=True)
    offsets, points = sites[UTC_OFFSET], np.empty((0, 2))
    if known is not None:
        earlier = known.set_index("station").reindex(sites.index)
        points = known[PLACE].drop_duplicates().to_numpy()
        places = np.where(earlier[PLACE].isna(), places, earlier[PLACE])
        offsets = offsets.fillna(earlier[UTC_OFFSET])
        if known[UTC_OFFSET].nunique() == 1:
            offsets = offsets.fillna(known[UTC_OFFSET].iloc[0])
    unplaced = np.isnan(places).any(axis=1)
    if location is not None:
        places[unplaced] = parse_location(location)
    elif len(points) == 1:
        places[unplaced] = points[0]
    elif unplaced.any():
        raise InputError(
            f"--fetch needs the coordinates of {listed(sites.index[unplaced], 4)}. Give "
            "--location LAT,LON for a city, or --stations FILE."
        )
    if (impossible := (np.abs(places) > (90, 360)).any(axis=1)).any():
        raise InputError(
            f"The coordinates of {listed(sites.index[impossible], 4)} are not degrees of latitude "
            "and longitude. Give them with --stations FILE."
        )
    lat, lon = _shared_points(places, points).T
    if offsets.isna().any() and not clocks.is_daily(table):
        raise clocks.unknown_clock("Fetched weather", listed(sites.index[offsets.isna()], 4))
    offsets = np.where(offsets.isna(), np.round(lon / 15), offsets)  # Days go by the sun.
    return pd.DataFrame({"station": list(sites.index), "lat": lat, "lon": lon, UTC_OFFSET: offsets})


def _shared_points(places: Floats, points: Floats) -> Floats:
    """For each place, the nearest of a few grid nodes that leave none out of reach.

    To the given `points`, that node is added each time which serves the most places still unserved.
    """
    nodes = np.unique(np.round(places / GRID) * GRID, axis=0)
    nodes[:, 1] = (nodes[:, 1] + 180) % 360 - 180
    apart = distances(places, nodes)
    worth = (apart <= _REACH) * (1 - apart / 1e6)  # Of two that serve as many, the nearer.
    unserved = ~(distances(places, points) <= _REACH).any(axis=1)
    while unserved.any():
        best = worth[unserved].sum(axis=0).argmax()
        points = np.vstack([points, nodes[best] + 0.0])  # Never -0.
        unserved &= apart[:, best] > _REACH
    return points[distances(places, points).argmin(axis=1)]
