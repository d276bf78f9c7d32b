"""Tables of other libraries as DataFrames. Each is known by its methods, and none is imported."""

from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from airmend.core.errors import InputError, listed
from airmend.core.variables import PLACE, VARIABLES
from airmend.io.layout.headers import parse_header


class ArrowTable(Protocol):
    """A table of pyarrow, polars or any other library that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class LabelledArrays(Protocol):
    """An xarray Dataset or DataArray."""

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each combination of the coordinates."""


Frame: TypeAlias = pd.DataFrame | pd.Series | ArrowTable | LabelledArrays

_UNNAMED = "value"


def is_frame(data: object) -> bool:
    """Whether this is a table in memory, of a kind that `as_frame` takes."""
    if isinstance(data, pd.Series):  # Text with no times may be a list of files.
        return data.dtype.kind != "O" or data.index.dtype.kind not in "iu"
    marks = ("__arrow_c_stream__", "to_dataframe", "collect_schema")
    return isinstance(data, pd.DataFrame) or any(hasattr(type(data), each) for each in marks)


def as_frame(data: Any) -> pd.DataFrame:
    """A Series, a polars or Arrow table, or an xarray Dataset or DataArray, as a DataFrame.

    >>> as_frame(pa.table({"pm25": [12.0]})).to_dict("list")
    {'pm25': [12.0]}
    """
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return _from_series(data)
    if hasattr(type(data), "to_dataframe"):
        return _from_xarray(data)
    if hasattr(type(data), "collect"):  # A polars LazyFrame
        data = data.collect()
    frame = (data if hasattr(data, "to_pandas") else pa.table(data)).to_pandas()
    return as_frame(frame)


def _from_series(series: pd.Series) -> pd.DataFrame:
    """A level beside the times that has no name, as after `stack`, holds stations or variables."""
    frame, index = series.to_frame(_UNNAMED if series.name is None else series.name), series.index
    if index.nlevels != 2:
        return frame
    names = list(index.names)
    for at, level in enumerate(index.levels):
        if names[at] is None and not isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            variables = all(parse_header(str(each)).role in VARIABLES for each in level)
            names[at] = "parameter" if variables else "station"
    return frame.rename_axis(names)


def as_dataset(data: Any) -> Any:
    """An xarray Dataset as it is, or a DataArray as one."""
    if hasattr(data, "data_vars"):
        return data
    return data.to_dataset(name=_UNNAMED if data.name is None else data.name)


def is_gridded(data: Any) -> bool:
    """Whether this is a Dataset or DataArray over a model's cells, and not one of series."""
    if not hasattr(type(data), "to_dataframe"):
        return False
    data, _, others = _dimensions(data)
    roles = {parse_header(str(name)).role for name in others}
    named = "station" in roles or any(data[name].dtype.kind in "OUS" for name in others)
    return not named and (len(others) > 1 or not roles.isdisjoint(PLACE))


def _dimensions(data: Any) -> tuple[Any, list, list]:
    """A Dataset without its needless dimensions, those of time that remain, and the others."""
    data = as_dataset(data)
    times = [name for name in data.sizes if data[name].dtype.kind == "M"]
    if times:  # The bounds of each period would repeat every row.
        data = data.drop_vars([data[times[0]].attrs.get("bounds")], errors="ignore")
    data = data.squeeze([n for n, size in data.sizes.items() if size == 1 and n not in times])
    return data, times, [name for name in data.sizes if name not in times]


def _from_xarray(data: Any) -> pd.DataFrame:
    """Series along time and, if there is one more dimension, at stations. Units join the names."""
    data, times, others = _dimensions(data)
    if len(times) > 1 or len(others) > 1:
        raise InputError(
            f"The Dataset has the dimensions {listed(data.sizes)}, but series have only a time "
            "and a station. Select from the others first, with .sel."
        )
    frame = data.to_dataframe().reset_index()
    names = {
        name: f"{name} ({unit})"
        for name, each in data.data_vars.items()
        if (unit := each.attrs.get("units")) and parse_header(str(name)).role in VARIABLES
    }
    named = any(parse_header(str(each)).role == "station" for each in frame.columns)
    return frame.rename(columns=names | ({} if named else dict.fromkeys(others, "station")))
