"""A grid of estimates as netCDF, in the CF conventions, written a few rows of cells at a time."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from airmend import __version__
from airmend.core.errors import InputError
from airmend.core.extras import missing_extra
from airmend.core.files import PathLike, require_writable, staged_file
from airmend.core.flags import FLAG, FLAGS, HI, LO
from airmend.core.variables import describe
from airmend.spatial.columns import CAPTURED, DISTANCE

if TYPE_CHECKING:
    from airmend.spatial.estimates import Estimates

_UNITS = {"µg/m³": "ug m-3", "mg/m³": "mg m-3", "°C": "degC", "m/s": "m s-1", "": "1"}
_SPECIES = {
    "pm25": "pm2p5_ambient_aerosol_particles",
    "pm10": "pm10_ambient_aerosol_particles",
    "no2": "nitrogen_dioxide",
    "no": "nitrogen_monoxide",
    "so2": "sulfur_dioxide",
    "o3": "ozone",
    "nh3": "ammonia",
    "co": "carbon_monoxide",
}


def is_netcdf(path: PathLike) -> bool:
    """Whether an output's name asks for netCDF."""
    return str(path).lower().endswith(".nc")


def require_netcdf(path: PathLike, is_grid: bool) -> None:
    """Refuse, before the work, a netCDF file that cannot be written."""
    if not is_grid:
        raise InputError(
            f"{path}: netCDF is for --grid. Write a list of places as .parquet or .csv."
        )
    if find_spec("netCDF4") is None:
        raise missing_extra("netCDF needs the grids extra", "grids")


def write(estimates: Estimates, path: PathLike) -> None:
    """Write each column as a variable over (time, lat, lon), whole or not at all."""
    require_netcdf(path, estimates.places.axes is not None)
    require_writable(path)
    import netCDF4

    with staged_file(path) as scratch, netCDF4.Dataset(scratch, "w") as file:
        _write_axes(file, estimates)
        periods, width = len(file["time"]), len(file["lon"])
        for piece in estimates.pieces():
            first, cells = int(piece.index[0]), len(piece) // periods
            for each in estimates.fields:
                name = each.network.variable
                for column in _columns_of(name, piece, estimates):
                    if column not in file.variables:
                        _declare(file, name, column, estimates)
                    values = piece[column].cat.codes if column == name + FLAG else piece[column]
                    _put(file[column], first, width, values.to_numpy().reshape(cells, periods).T)


def _columns_of(name: str, piece: pd.DataFrame, estimates: Estimates) -> list[str]:
    """A variable's columns, and not those of one whose name begins with it, such as o3_max8h."""
    names = [each.network.variable for each in estimates.fields]
    owners = {c: [n for n in names if f"{c}_".startswith(f"{n}_")] for c in piece}
    return [column for column, found in owners.items() if max(found, key=len, default="") == name]


def _put(variable: Any, first: int, width: int, values: np.ndarray) -> None:
    """Write values shaped (time, cell) to the cells from `first` on, in up to three rectangles."""
    values = values if variable.ndim == 3 else values[0]
    while count := values.shape[-1]:
        row, column = divmod(first, width)
        rows = count // width if column == 0 and count >= width else 1
        across = min(width - column, count)
        block = values[..., : rows * across].reshape(*values.shape[:-1], rows, across)
        variable[..., row : row + rows, column : column + across] = block
        first, values = first + rows * across, values[..., rows * across :]


def _write_axes(file: Any, estimates: Estimates) -> None:
    calendar, axes, offset = estimates.calendar, estimates.places.axes, estimates.utc_offset
    assert axes is not None
    file.setncatts(
        {
            "Conventions": "CF-1.8",
            "title": "Air quality estimated from monitoring stations",
            "source": f"airmend {__version__}",
            "comment": "Every value is an estimate, and none is a measurement.",
        }
    )
    origin, hour = calendar.starts[0], pd.Timedelta(hours=1)
    edges = (calendar.times[0] - origin) / hour + calendar.step / hour * calendar.edges_within
    # Readers would move times with an offset to UTC, and so a day's label to the day before.
    clock = "the stations' clock" if np.isnan(offset) else f"UTC{offset:+g} h"
    since = {"units": f"hours since {origin:%Y-%m-%d %H:%M:%S}", "calendar": "proleptic_gregorian"}
    time = {"standard_name": "time", "axis": "T", "bounds": "time_bounds", **since}
    time["comment"] = f"The start of each period, on {clock}."
    for name, values, attributes in (
        ("time", (calendar.starts - origin) / hour, time),
        ("lat", axes[0], {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}),
        ("lon", axes[1], {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}),
    ):
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", (name,)).setncatts(attributes)
        file[name][:] = np.asarray(values)
    if np.isfinite(offset):
        file.utc_offset = offset
    file.createDimension("bounds", 2)
    file.createVariable("time_bounds", "f8", ("time", "bounds"))[:] = np.c_[edges[:-1], edges[1:]]
    file.createVariable("crs", "i4").grid_mapping_name = "latitude_longitude"


def _declare(file: Any, name: str, column: str, estimates: Estimates) -> None:
    (label, unit), ending = describe(name), column.removeprefix(name)
    level = f"{100 * estimates.shaping.level:g}%"
    meanings = {
        "": f"Estimated {label}",
        LO: f"Lower end of the {level} interval of {label}",
        HI: f"Upper end of the {level} interval of {label}",
        FLAG: f"Whether {label} is estimated or left empty",
        CAPTURED: "Share of the period's steps behind the mean",
        DISTANCE: f"Distance to the nearest station that measures {label}",
    }
    units = {CAPTURED: "%", DISTANCE: "km"}.get(ending, _UNITS.get(unit, unit))
    attributes: dict[str, Any] = {"long_name": meanings.get(ending, f"{label}, {ending[1:]}")}
    if ending == FLAG:
        attributes["flag_values"] = np.arange(len(FLAGS.categories), dtype="i1")
        attributes["flag_meanings"] = " ".join(FLAGS.categories)
    else:
        attributes["units"] = units
    if not ending:
        attributes["cell_methods"] = "time: mean"
        attributes["ancillary_variables"] = f"{name}{FLAG} {name}{LO} {name}{HI}"
        if name in _SPECIES:
            attributes["standard_name"] = f"mass_concentration_of_{_SPECIES[name]}_in_air"
    dimensions = ("lat", "lon") if ending == DISTANCE else ("time", "lat", "lon")
    chunks = {"time": min(len(file["time"]), 256), "lat": 1, "lon": min(len(file["lon"]), 256)}
    variable = file.createVariable(
        column,
        "i1" if ending == FLAG else "f4",
        dimensions,
        zlib=True,
        complevel=1,
        chunksizes=[chunks[each] for each in dimensions],
        fill_value=None if ending == FLAG else np.nan,
    )
    variable.setncatts(attributes | {"grid_mapping": "crs"})
