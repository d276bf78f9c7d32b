"""Points on the globe, as (lat, lon) rows. Nothing here has an edge at the date line or a pole."""

import numpy as np
from scipy.spatial import KDTree

from airmend.core.arrays import Floats, Ints
from airmend.core.geometry import EARTH_RADIUS, unit_vectors

KM_PER_DEGREE = np.pi * EARTH_RADIUS / 180


def cartesian(points: Floats) -> Floats:
    """Kilometres from the Earth's centre, shaped (point, 3)."""
    return EARTH_RADIUS * unit_vectors(*np.transpose(points))


def centre_of(points: Floats) -> Floats:
    """The latitude and longitude of the points' centre of mass."""
    x, y, z = cartesian(points).mean(axis=0)
    return np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])


def projected(points: Floats, centre: Floats) -> Floats:
    """Kilometres east and north of `centre`, in the azimuthal equidistant projection.

    >>> projected(np.array([[0.0, -179.5]]), np.array([0.0, 179.5])).round().tolist()
    [[111.0, 0.0]]
    """
    (lat, lon), (middle, meridian) = np.radians(points).T, np.radians(centre)
    east, along = np.cos(lat) * np.sin(lon - meridian), np.cos(lat) * np.cos(lon - meridian)
    north = np.cos(middle) * np.sin(lat) - np.sin(middle) * along
    up = np.sin(middle) * np.sin(lat) + np.cos(middle) * along
    sine = np.maximum(np.hypot(east, north), 1e-12)
    return np.c_[east, north] * (EARTH_RADIUS * np.arctan2(sine, up) / sine)[:, None]


def unwrapped(longitudes: Floats, meridian: float = 0.0) -> Floats:
    """Longitudes within 180° of a meridian.

    >>> unwrapped(np.array([179.0, -179.0]), 179).tolist()
    [179.0, 181.0]
    """
    return longitudes - 360 * np.round((longitudes - meridian) / 360)


def nearest(points: Floats, among: Floats, count: int = 1) -> tuple[Floats, Ints]:
    """The kilometres to each point's nearest others, and their positions: (point, `count`)."""
    ranks = list(range(1, min(count, len(among)) + 1))
    chords, positions = KDTree(cartesian(among)).query(cartesian(points), ranks)
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1)), positions


def compact_groups(points: Floats, most: int) -> list[Ints]:
    """The points' positions in groups of at most `most`, by halving along the longest axis."""
    vectors = cartesian(points)

    def split(group: Ints) -> list[Ints]:
        if len(group) <= most:
            return [group]
        axis = np.ptp(vectors[group], axis=0).argmax()
        halves = np.array_split(group[np.argsort(vectors[group, axis], kind="stable")], 2)
        return [part for half in halves for part in split(half)]

    return split(np.arange(len(points)))
