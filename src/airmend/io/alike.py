"""Whether Parquet files can be read as one table, which is how they are read in pieces.

`read` treats a file of model output, of other stations' weather, or with another step differently
from the rest. Taken as more rows of one table, its values would pass for ordinary readings.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from airmend.core.errors import InputError
from airmend.core.messages import collected_notes
from airmend.io.gathering import is_named_as_model
from airmend.io.joins import has_air, is_model, own_step
from airmend.io.options import read_as_one
from airmend.io.pieces import ParquetFiles
from airmend.io.reader import read

_REMEDY = "so it cannot be read in pieces. Put the data in one file with `airmend convert`."


def require_alike(files: ParquetFiles, reading: Mapping[str, Any]) -> None:
    """Refuse files that differ in kind, going by their names and their first rows."""
    for path in files.paths:
        if is_named_as_model(path.stem, files.columns):
            raise InputError(f"{path} is named like a model's output, {_REMEDY}")
    if len(files.paths) == 1:
        return
    models, air, weather = [], set(), {}
    steps: dict[str, pd.Timedelta] = {}
    for path in files.paths:
        if (sample := _sample(files, path, reading)) is None:
            continue
        stations = set(sample["station"].unique())
        if is_model(sample):
            models.append(path)
        if has_air(sample):
            air |= stations
        else:
            weather[path] = stations
        step = own_step(sample)
        if step and any(steps.setdefault(name, step) != step for name in stations):
            raise InputError(f"{path} has another step than an earlier file, {_REMEDY}")
    if 0 < len(models) < len(files.paths):
        raise InputError(f"{models[0]} holds a model's output, {_REMEDY}")
    for path, stations in weather.items():
        if air and air.isdisjoint(stations):
            raise InputError(f"{path} holds the weather of other stations, {_REMEDY}")


def _sample(files: ParquetFiles, path: Path, reading: Mapping[str, Any]) -> pd.DataFrame | None:
    """A file's first rows; None if they cannot be read, which the real reading will explain."""
    options: dict[str, Any] = {name: reading.get(name) for name in ("column", "date_order")}
    sample = None
    try:
        with collected_notes(), read_as_one():
            sample = read(files.head(path), prefer="first", **options)
    except InputError:  # It may only be that these rows lack a variable that `column` names.
        pass
    return sample
