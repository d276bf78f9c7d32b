"""Sampling a grid at places, while only a slab of it at a time is in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.errors import InputError, listed
from airmend.core.options import DAY
from airmend.core.validity import is_overflow
from airmend.core.variables import ORIGIN, VARIABLES
from airmend.io.grids import cells
from airmend.io.grids.cells import Locator, Weights
from airmend.io.grids.fields import EAST, PARTS, combined, in_table_units, role_of
from airmend.io.grids.opening import GridSource, reading_grid
from airmend.io.grids.times import Times, times_of
from airmend.io.layout.headers import IGNORE
from airmend.io.options import Options
from airmend.io.selection import Period
from airmend.io.text.limits import require_shape

if TYPE_CHECKING:
    from xarray import DataArray, Dataset, Variable

_SLAB = 4_000_000  # Cells read at once.
_MEMBERS = {"expver", "number", "realization", "member", "ensemble"}  # Averaged, where they hold.
_PRESSURES = {"hpa": 1, "mb": 1, "mbar": 1, "millibars": 1, "millibar": 1, "pa": 0.01}
_LOWEST_PRESSURE = 900  # hPa. A level above this is not the air that people breathe.
_AXES = {
    "lat": ("lat", "latitude", "xlat", "nav_lat"),
    "lon": ("lon", "longitude", "xlong", "nav_lon"),
}
_NEVER = np.datetime64(0, "us")  # The origin of what is not a forecast.


class Sample(NamedTuple):
    """A grid's values at some places. Times are in UTC.

    Attributes:
        times: That of each row. They repeat if runs overlap.
        origins: When the run of each row was issued; None if the file holds no forecasts.
        values: By variable, in the table's unit, shaped (row, place). NaN outside the grid.
        inside: Whether the grid covers each place.
    """

    times: pd.DatetimeIndex
    origins: pd.DatetimeIndex | None
    values: dict[str, Floats]
    inside: Mask


@dataclass(frozen=True)
class _Field:
    """One of a file's variables at the ground, not yet read."""

    name: str
    values: Variable
    plane: tuple[str, ...]
    locate: Locator
    times: Times
    unit: str


@contextmanager
def open_grid(source: GridSource, options: Options) -> Iterator[ModelGrid]:
    """Open a grid. `options` may name its fields and their units."""
    with source.datasets() as datasets:
        with reading_grid(source.place):
            grid = ModelGrid(source.place, datasets, options)
        yield grid


class ModelGrid:
    """An open grid, whose fields are read only by `sample`."""

    def __init__(self, place: str, datasets: list[Dataset], options: Options) -> None:
        self.place = place
        self._is_grib = any("GRIB_edition" in each.attrs for each in datasets)
        self._fields: dict[str, _Field] = {}
        for dataset in datasets:
            self._add_fields(dataset, options)
        if not self.variables:
            names = [name for each in datasets for name in each.data_vars]
            raise InputError(
                f"{place} holds no pollutant or weather at the ground, only: {listed(names)}. "
                "If one of those is, name it, as in --column NAME=pm25."
            )

    @property
    def variables(self) -> list[str]:
        """Those of the table that the file gives."""
        made = [name for role in self._fields for name in PARTS.get(role, [role])]
        return list(dict.fromkeys([*(name for name in VARIABLES if name in made), *made]))

    def sample(
        self, places: Floats, names: Collection[str] | None = None, period: Period | None = None
    ) -> Sample:
        """Interpolate between the four cells around each (lat, lon) row of `places`.

        Args:
            names: The variables to read; by default, all.
            period: Roughly the times to read; by default, all.
        """
        names = [name for name in self.variables if names is None or name in names]
        places, fields, located = np.asarray(places, float), {}, {}
        inside, turn = np.zeros(len(places), bool), 0.0
        for role, field in self._fields.items():
            if set(names).isdisjoint(PARTS.get(role, [role])):
                continue
            if field.locate not in located:
                located[field.locate] = field.locate(places)
            weights = located[field.locate]
            with reading_grid(self.place):
                rows = self._read(role, field, weights, period or Period())
            fields[role], inside = rows, inside | weights.inside
            is_wrf = "stagger" in field.values.attrs
            if role == EAST and field.values.attrs.get("GRIB_uvRelativeToGrid", is_wrf):
                turn = weights.turn  # type: ignore[assignment]
        starts = any(field.times.starts for field in self._fields.values())
        found = {n: each for n, each in combined(fields, turn, starts).items() if n in names}
        nothing = pd.MultiIndex.from_arrays([np.empty(0, "M8[us]")] * 2)
        index = reduce(pd.Index.union, (each.index for each in found.values()), nothing)
        origins, times = (pd.DatetimeIndex(index.get_level_values(at)) for at in (0, 1))
        values = {name: found[name].reindex(index).to_numpy() for name in names if name in found}
        forecasts = ((origins != _NEVER) & (times > origins)).any()
        return Sample(times, origins if forecasts else None, values, inside)

    def _add_fields(self, dataset: Dataset, options: Options) -> None:
        roles = {
            str(name): options.role_of(str(name)) or role_of(str(name), each.attrs)
            for name, each in dataset.data_vars.items()
        }
        roles = {name: role for name, role in roles.items() if role not in (None, IGNORE)}
        if not roles:
            return
        times, (plane, locate) = times_of(dataset, self.place), _plane(dataset, self.place)
        for name in sorted(roles, key=lambda name: options.role_of(name) is None):
            role, field = str(roles[name]), dataset[name]
            if role in self._fields or not set(plane) <= set(field.dims):
                continue
            kept = {*plane, *times.valid.dims, *(() if times.issued is None else times.issued.dims)}
            if (ground := _at_ground(field, kept | _MEMBERS)) is not None:
                unit = options.unit_of(PARTS.get(role, [role])[0]) or field.attrs.get("units", "")
                self._fields[role] = _Field(name, ground, plane, locate, times, str(unit).strip())

    def _read(self, role: str, field: _Field, weights: Weights, period: Period) -> pd.DataFrame:
        """A field at the places, with a row for each origin and time."""
        others = {dim: size for dim, size in field.values.sizes.items() if dim not in field.plane}
        others = dict(sorted(others.items(), key=lambda item: item[1])) or {"time": 1}
        valid, issued = (
            np.full(tuple(others.values()), _NEVER)
            if each is None
            else each.set_dims({**each.sizes, **others}).transpose(*others).to_numpy()
            for each in field.times[:2]
        )
        wanted = ~np.isnat(valid)  # The period is in local time, and so has a day's margin.
        wanted &= period.start is None or valid >= period.start - DAY.to_numpy()
        wanted &= period.stop is None or valid <= period.stop + DAY.to_numpy()
        require_shape(self.place, int(wanted.sum()) * len(weights.inside), 1)
        values = np.full((int(wanted.sum()), len(weights.inside)), np.nan)
        if weights.inside.any():
            done = 0
            for corners in self._corners(field, weights, list(others), wanted):
                corners = np.where(is_overflow(corners), np.nan, corners)
                values[done : done + len(corners)] = weights.applied(corners, role == "wd")
                done += len(corners)
        values = in_table_units(role, values, field.unit, f"{self.place}: {field.name}")
        keys = [each[wanted].astype("M8[us]") for each in (issued, valid)]
        rows = pd.DataFrame(values, pd.MultiIndex.from_arrays(keys, names=[ORIGIN, "time"]))
        if weights.inside.any():
            rows = rows.dropna(how="all")
        return rows.groupby(level=[0, 1]).mean()

    def _corners(
        self, field: _Field, weights: Weights, others: list, wanted: Mask
    ) -> Iterator[Floats]:
        """The values around the places at the `wanted` positions, a slab of them at a time."""
        used = [each[weights.inside] for each in weights.cells]
        box = {
            dim: slice(each.min(), each.max() + 1)
            for dim, each in zip(field.plane, used, strict=True)
        }
        at = [
            (each - s.start).clip(0, s.stop - s.start - 1)
            for each, s in zip(weights.cells, box.values(), strict=True)
        ]
        sizes = [s.stop - s.start for s in box.values()]
        if self._is_grib:  # Each message is unpacked whole.
            sizes = [field.values.sizes[dim] for dim in field.plane]
        most = max(_SLAB // max(int(np.prod(sizes)), weights.shares.size), 1)
        for outer in np.ndindex(wanted.shape[:-1]):
            rows = np.flatnonzero(wanted[outer])
            while len(rows):
                some, rows = np.split(rows, [np.searchsorted(rows, rows[0] + most)])
                where = dict(zip(others, [*outer, slice(some[0], some[-1] + 1)], strict=True))
                slab = field.values.isel(where | box, missing_dims="ignore").load()
                slab = slab.set_dims([others[-1], *field.plane]).to_numpy()
                yield slab[:, *at][some - some[0]].astype(float)


def _plane(dataset: Dataset, place: str) -> tuple[tuple[str, ...], Locator]:
    """The horizontal dimensions, rows first, and how to find a place on them."""
    if "GDTYP" in dataset.attrs and {"ROW", "COL"} <= set(dataset.sizes):
        sizes = dataset.sizes
        return ("ROW", "COL"), cells.ioapi(dataset.attrs, sizes["ROW"], sizes["COL"], place)
    lat, lon = (_axis(dataset, names) for names in _AXES.values())
    if lat is None or lon is None:
        return _projected_plane(dataset, place)
    lats, lons = (each.to_numpy().astype(float) for each in (lat, lon))
    if lat.ndim == 1 and lat.dims != lon.dims:
        return (str(lat.dims[0]), str(lon.dims[0])), cells.regular(lats, lons)
    if not lat.ndim:
        raise InputError(f"{place} holds a single place, and no grid. Save it as a table.")
    locate = cells.scattered if lat.ndim == 1 else cells.curved
    return tuple(map(str, lat.dims)), locate(lats, lons)


def _axis(dataset: Dataset, names: tuple[str, ...]) -> Variable | None:
    """The latitudes or the longitudes. WRF repeats them for each time."""
    for name, each in dataset.variables.items():
        if str(name).lower() in names or each.attrs.get("standard_name") == names[1]:
            return each[(0,) * max(each.ndim - 2, 0)]
    return None


def _projected_plane(dataset: Dataset, place: str) -> tuple[tuple[str, ...], Locator]:
    from pyproj import CRS

    mappings = [
        each.attrs for each in dataset.variables.values() if "grid_mapping_name" in each.attrs
    ]
    axes = [_axis(dataset, (each, f"projection_{each}_coordinate")) for each in "yx"]
    if not mappings or (y := axes[0]) is None or (x := axes[1]) is None:
        raise InputError(f"{place} has no latitudes and longitudes, and no projection. Add them.")
    ys, xs = (
        each.to_numpy() * (1e3 if each.attrs.get("units") == "km" else 1.0) for each in (y, x)
    )
    return (str(y.dims[0]), str(x.dims[0])), cells.projected(CRS.from_cf(mappings[0]), ys, xs)


def _at_ground(field: DataArray, kept: set) -> Variable | None:
    """A field at its lowest level; None if that is aloft. Without a coordinate, it is the first."""
    for name, level in field.coords.items():
        if level.ndim > 1 or set(level.dims) & kept:
            continue
        heights, unit = np.atleast_1d(level.to_numpy()), str(level.attrs.get("units")).lower()
        if unit in _PRESSURES and heights.max() * _PRESSURES[unit] < _LOWEST_PRESSURE:
            return None
        downward = unit in _PRESSURES or level.attrs.get("positive") == "down"
        downward |= name == "model_level" or level.attrs.get("long_name") == "model_level_number"
        if level.ndim and level.dims[0] in field.dims and (downward or unit in ("m", "km")):
            field = field.isel({level.dims[0]: heights.argmax() if downward else heights.argmin()})
    return field.isel(dict.fromkeys(set(field.dims) - kept, 0)).variable
