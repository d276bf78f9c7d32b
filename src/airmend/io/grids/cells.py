"""Where places lie in a grid, as weights on the four cells around each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError
from airmend.core.geometry import unit_vectors

_IOAPI_RADIUS = 6_370_000  # Metres. CMAQ's globe is WRF's sphere.
_EDGE = 0.5 + 1e-3  # How far the outermost cells reach beyond their centres, in cells.
_IOAPI_PROJECTIONS = {
    2: "+proj=lcc +lat_1={P_ALP} +lat_2={P_BET} +lon_0={P_GAM} +lat_0={YCENT}",
    6: "+proj=stere +lat_0={pole} +lat_ts={P_BET} +lon_0={P_GAM}",
    7: "+proj=merc +lat_ts={P_ALP} +lon_0={P_GAM}",
}


class Weights(NamedTuple):
    """Bilinear interpolation at some places.

    Attributes:
        cells: An index for each dimension of the grid, shaped (place, corner).
        shares: The weight of each corner.
        inside: Whether the grid covers each place. The weights of another mean nothing.
        turn: How far the grid's x axis is turned from east towards north, in radians.
    """

    cells: tuple[Ints, ...]
    shares: Floats
    inside: Mask
    turn: Floats | float = 0.0

    def applied(self, corners: Floats, angle: bool = False) -> Floats:
        """Interpolate values shaped (..., place, corner), from those corners that have one."""
        shares = np.where(np.isnan(corners) | ~self.inside[:, None], 0, self.shares)
        if angle:
            turns = np.nansum(shares * np.exp(1j * np.radians(corners)), axis=-1)
            return np.where(shares.any(axis=-1), np.degrees(np.angle(turns)) % 360, np.nan)
        total = shares.sum(axis=-1)
        return np.nansum(shares * corners, axis=-1) / np.where(total > 0, total, np.nan)


Locator = Callable[[Floats], Weights]  # Takes (lat, lon) rows.


def regular(lats: Floats, lons: Floats) -> Locator:
    """For a grid with a latitude for each row and a longitude for each column, in any order."""
    order = np.argsort(lons % 360)
    gaps = np.diff(lons[order] % 360, append=lons[order[0]] % 360 + 360)
    order = np.roll(order, -1 - gaps.argmax())  # From the western edge, across any meridian.
    east = lons[order[0]] + (lons[order] - lons[order[0]]) % 360
    if len(lons) > 2 and gaps.max() < 1.5 * np.median(gaps):  # It goes round the globe.
        order, east = np.r_[order, order[0]], np.r_[east, east[0] + 360]
    middle = (east[0] + east[-1]) / 2

    def locate(places: Floats) -> Weights:
        lon = (places[:, 1] - middle + 180) % 360 + middle - 180
        found = _between(_along(lats, places[:, 0]), _along(east, lon), (len(lats), len(east)))
        return found._replace(cells=(found.cells[0], order[found.cells[1]]))

    return locate


def curved(lats: Floats, lons: Floats) -> Locator:
    """For a grid with a latitude and a longitude for each cell, such as WRF's."""
    from scipy.spatial import KDTree

    if min(lats.shape) < 2:
        flat = scattered(lats.ravel(), lons.ravel())
        return lambda at: (found := flat(at))._replace(
            cells=np.unravel_index(found.cells[0], lats.shape)
        )
    nodes = unit_vectors(lats, lons)
    tree, slopes = KDTree(nodes.reshape(-1, 3)), np.stack([*np.gradient(nodes, axis=(0, 1))], -1)

    def locate(places: Floats) -> Weights:
        wanted = unit_vectors(*places.T)
        apart, nearest = tree.query(wanted)
        cell = np.unravel_index(nearest, lats.shape)
        beyond = np.linalg.pinv(slopes[cell]) @ (wanted - nodes[cell])[..., None]
        row, column = np.array(cell) + beyond[..., 0].T
        found, along_x = _between(row, column, lats.shape), slopes[cell][..., 1]
        lat, lon = np.radians(places).T
        east = np.cos(lon) * along_x[:, 1] - np.sin(lon) * along_x[:, 0]
        near = apart < np.linalg.norm(slopes[cell], axis=(1, 2))
        turn = np.arctan2(along_x[:, 2] / np.cos(lat), east)
        return found._replace(inside=found.inside & near, turn=turn)

    return locate


def scattered(lats: Floats, lons: Floats) -> Locator:
    """For a list of cells. A place takes the nearest, if no farther than that one's neighbour."""
    from scipy.spatial import KDTree

    tree = KDTree(unit_vectors(lats, lons))

    def locate(places: Floats) -> Weights:
        apart, nearest = tree.query(unit_vectors(*places.T))
        reach = tree.query(tree.data[nearest], k=[2])[0][:, 0] if len(lats) > 1 else 0.004  # 25 km
        return Weights((nearest[:, None],), np.ones((len(places), 1)), apart <= reach)

    return locate


def projected(crs: Any, ys: Floats, xs: Floats) -> Locator:
    """For a grid whose rows and columns have coordinates in a `pyproj.CRS`."""
    from pyproj import Transformer

    forward = Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)

    def locate(places: Floats) -> Weights:
        x, y = np.nan_to_num(forward.transform(*places.T[::-1]), posinf=1e30, neginf=-1e30)
        return _between(_along(ys, y), _along(xs, x), (len(ys), len(xs)))

    return locate


def ioapi(attributes: Mapping[str, Any], rows: int, columns: int, place: str) -> Locator:
    """For CMAQ's and CAMx's files, whose grid is told only by their attributes."""
    from pyproj import CRS, Proj

    ys, xs = (
        attributes[f"{axis}ORIG"] + (np.arange(count) + 0.5) * attributes[f"{axis}CELL"]
        for axis, count in (("Y", rows), ("X", columns))
    )
    if (kind := int(attributes["GDTYP"])) == 1:
        return regular(ys, xs)
    if kind not in _IOAPI_PROJECTIONS:
        raise InputError(
            f"{place} has the projection GDTYP={kind}. Those that can be read are latitude and "
            "longitude, Lambert, polar stereographic and Mercator. Regrid it to one of them."
        )
    text = _IOAPI_PROJECTIONS[kind].format(pole=90 * attributes["P_ALP"], **attributes)
    crs = CRS(f"{text} +R={_IOAPI_RADIUS}")
    x, y = Proj(crs)(attributes["XCENT"], attributes["YCENT"])  # The grid counts from here.
    return projected(crs, ys + y, xs + x)


def _along(axis: Floats, values: Floats) -> Floats:
    """Fractional positions on a rising or falling axis. A lone cell is a quarter degree wide."""
    if len(axis) == 1:
        return (values - axis[0]) / 0.25
    order = np.argsort(axis)
    rising = axis[order]
    before = np.minimum(values - rising[0], 0) / (rising[1] - rising[0])
    after = np.maximum(values - rising[-1], 0) / (rising[-1] - rising[-2])
    return np.interp(values, rising, order) + (before + after) * np.sign(order[-1] - order[0])


def _between(row: Floats, column: Floats, shape: tuple[int, ...]) -> Weights:
    inside, sides, shares = np.ones(len(row), bool), [], []
    for position, count in zip((row, column), shape, strict=True):
        inside &= np.abs(position - (count - 1) / 2) <= (count - 1) / 2 + _EDGE
        position = position.clip(0, count - 1)
        low = position.astype(int)
        sides.append(np.column_stack([low, np.minimum(low + 1, count - 1)]))
        shares.append(np.column_stack([1 - (position - low), position - low]))
    cells = sides[0].repeat(2, axis=1), np.tile(sides[1], 2)
    return Weights(cells, shares[0].repeat(2, axis=1) * np.tile(shares[1], 2), inside)
