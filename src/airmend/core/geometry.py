"""Distances on the globe, and wind as a vector."""

import numpy as np

from airmend.core.arrays import Floats

EARTH_RADIUS = 6371.0088  # km


def distances(places: Floats, others: Floats) -> Floats:
    """Great-circle kilometres from each (lat, lon) row of `places` to each of `others`."""
    lat, lon = np.radians(places).T[:, :, None]
    other_lat, other_lon = np.radians(others).T[:, None, :]
    haversine = (
        np.sin((lat - other_lat) / 2) ** 2
        + np.cos(lat) * np.cos(other_lat) * np.sin((lon - other_lon) / 2) ** 2
    )
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def unit_vectors(lats: Floats, lons: Floats) -> Floats:
    """Places as directions from the Earth's centre, with x, y and z along a new last axis."""
    lat, lon = np.radians(lats), np.radians(lons)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def wind_components(speed: Floats, direction: Floats) -> tuple[Floats, Floats]:
    """The eastward and northward flow of a wind that blows from `direction` degrees."""
    angle = np.radians(direction)
    return -speed * np.sin(angle), -speed * np.cos(angle)


def wind_direction(east: Floats, north: Floats) -> Floats:
    """The degrees from which a wind with these components blows."""
    return np.degrees(np.arctan2(-east, -north)) % 360
