"""When a gridded file's values hold, and when its forecasts were issued. All times are UTC.

They are held in nanoseconds, since xarray before 2025 warns of any other unit.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from airmend.core.errors import InputError

if TYPE_CHECKING:
    from xarray import Dataset, Variable

_SECONDS = {"sec": 1, "s": 1, "min": 60, "hou": 3600, "h": 3600, "day": 86_400}
_ISSUE, _PERIOD = "forecast_reference_time", "forecast_period"
# ECMWF's classes of reanalysis. Their fields may be short forecasts, made years after the day.
_REANALYSES = {"ea", "e5", "l5", "ei", "e4", "rr", "ur", "eac4"}


class Times(NamedTuple):
    """The `valid` times, over their dimensions, and the issue times if they are forecasts.

    With `starts`, a valid time is known to be the start of the period that its values cover.
    """

    valid: Variable
    issued: Variable | None = None
    starts: bool = False


def times_of(dataset: Dataset, place: str) -> Times:
    """Read the times of a dataset, whether or not xarray has decoded them."""
    from xarray import Variable

    if "TFLAG" in dataset:  # IOAPI: YYYYDDD and HHMMSS.
        flags = dataset["TFLAG"].variable[:, 0]
        texts = [f"{day:07d}{time:06d}" for day, time in flags.to_numpy()]
        return Times(Variable(flags.dims[0], pd.to_datetime(texts, format="%Y%j%H%M%S")))
    if "Times" in dataset:  # WRF
        stamps = dataset["Times"].variable
        parsed = pd.to_datetime(stamps.to_numpy().astype(str), format="%Y-%m-%d_%H:%M:%S")
        return Times(Variable(stamps.dims, parsed))
    variables = {str(name): each for name, each in dataset.variables.items() if each.ndim <= 2}
    for each in variables.values():  # CAMS's European models
        if day := re.fullmatch(r"(\w+) time from (\d{8})", str(each.attrs.get("long_name"))):
            start = Variable((), np.datetime64(pd.Timestamp(day[2]), "ns"))
            one_run = re.search(rf"(?<!-){day[2]}\+", str(dataset.attrs.get("FORECAST")))
            return Times(start + _durations(each), start if one_run else None)
    return _conventional(dataset, variables, place)


def _conventional(dataset: Dataset, variables: dict[str, Variable], place: str) -> Times:
    """By the CF conventions, which GRIB is given too."""

    def named(kind: str, *others: str) -> list[str]:
        return [
            name
            for name, each in variables.items()
            if name in (kind, *others) or each.attrs.get("standard_name") == kind
        ]

    dated = [name for name, each in variables.items() if _holds_dates(each)]
    issues = [name for name in named(_ISSUE, "reftime") if name in dated]
    issued = _dates(variables[issues[0]]) if issues else None
    stamps = [name for name in [*named("valid_time"), *named("time"), *dated] if name in dated]
    if stamps := [name for name in stamps if name not in issues]:
        stamp = variables[stamps[0]]
        if (bounds := variables.get(stamp.attrs.get("bounds", ""))) is not None:
            stamp = stamp.copy(data=bounds.to_numpy().min(axis=-1))
        valid, starts = _dates(stamp), bounds is not None
    elif issued is not None:
        periods = named(_PERIOD, "step", "leadtime")
        valid, starts = issued + _durations(variables[periods[0]]) if periods else issued, False
    else:
        raise InputError(f"{place} has no times with a unit such as 'hours since 2024-01-01'.")
    archive = {
        each.attrs.get(f"GRIB_{key}")
        for each in dataset.data_vars.values()
        for key in ("marsClass", "experimentVersionNumber")
    }
    return Times(valid, None if archive & _REANALYSES else issued, starts)


def _holds_dates(values: Variable) -> bool:
    unit = (values.encoding | values.attrs).get("units")
    return values.dtype.kind == "M" or " since " in str(unit)


def _dates(stamps: Variable) -> Variable:
    """Calendars without leap days are read as they are written."""
    import xarray

    dates = stamps.to_numpy()
    if dates.dtype.kind not in "MO":
        scale = {key: stamps.attrs[key] for key in ("units", "calendar") if key in stamps.attrs}
        plain = xarray.Variable(stamps.dims, dates.astype(float), scale)
        dates = xarray.decode_cf(xarray.Dataset({"dates": plain}))["dates"].to_numpy()
    flat = pd.to_datetime(dates.ravel() if dates.dtype.kind == "M" else dates.ravel().astype(str))
    return xarray.Variable(
        stamps.dims, flat.round("min").as_unit("ns").to_numpy().reshape(dates.shape)
    )


def _durations(lengths: Variable) -> Variable:
    if lengths.dtype.kind == "m":
        return lengths
    seconds = lengths.to_numpy().astype(float) * _SECONDS[lengths.attrs["units"].lower()[:3]]
    return type(lengths)(lengths.dims, np.round(seconds).astype("m8[s]").astype("m8[ns]"))
