"""Tables written from the R package openair (Carslaw and Ropkins, 2012). They name no units."""

import numpy as np

from airmend.io.formats.declaration import NO_UNITS, Format
from airmend.io.layout.blocks import Block, Column
from airmend.io.text.stamps import parse_stamps

_EXAMPLE = {"date", "ws", "wd", "nox", "no2", "o3", "pm10", "so2", "co", "pm25"}
_EXAMPLE_UNITS = {"nox": "ppb", "no2": "ppb", "o3": "ppb", "so2": "ppb", "co": "ppm"}


def _prepare(block: Block) -> None:
    """Network imports are in µg/m³. Only the package's own example, which ends in 2005, is not."""
    dates = block.keyed("date")
    if dates and {column.key for column in block.columns} - {""} == _EXAMPLE and _is_early(dates):
        for column in block.columns:
            column.unit = column.unit or _EXAMPLE_UNITS.get(column.key)
    else:
        block.notes.facts.append(NO_UNITS)


def _is_early(dates: Column) -> bool:
    first = [parse_stamps(dates.cells[:1], order).times for order in ("dmy", "mdy")]
    return bool((np.concatenate(first) < np.datetime64("2005-07")).any())


def _recognise(block: Block) -> bool:
    headers = {column.header.lower() for column in block.columns}
    marked = {"ws", "wd", "nox"} <= headers or {"site", "code"} <= headers
    return "date" in headers and marked and not {"station", "time", "hour"} & headers


OPENAIR = Format(
    "openair",
    _recognise,
    columns={"date": "utc"},
    date_order="dmy",
    carries=True,
    prepare=_prepare,
)
