"""PurpleAir's low-cost sensors."""

import re

import numpy as np
import pyarrow as pa

from airmend.io.blocks import Block, Column
from airmend.io.formats.declaration import Format
from airmend.io.numbers import parse_numbers

CF_1 = "pm25_cf_1"  # Kept beside pm25, since the EPA's correction is defined on it.

_SCALES = ("atm", "cf1", "alt", "")  # In order of preference
_OLD_NAME = re.compile(r"(.+?) \((?:outside|inside|undefined)\) \((-?[\d.]+) (-?[\d.]+)\)")


def _prepare(block: Block) -> None:
    keys = {
        column.key.replace("cfatm", "atm").replace("pm100", "pm10"): column
        for column in block.columns
    }
    for role in "pm25", "pm10":
        found = {scale: each for scale in _SCALES if (each := _channels(block, keys, role + scale))}
        if found:
            column = next(iter(found.values()))
            block.columns.append(Column(column.header, column.cells, role=role, rank=-2))
            block.account.facts.append(f"{role} from {column.header}")
        if role == "pm25" and "cf1" in found:
            block.columns.append(Column(found["cf1"].header, found["cf1"].cells, role=CF_1))
    if match := _OLD_NAME.match(block.sheet.stem):
        block.station = match[1]
        block.places[""] = float(match[2]), float(match[3])
    elif match := re.match(r"(\d+) \d{4}-", block.sheet.stem):
        block.station = match[1]


def _channels(block: Block, keys: dict[str, Column], key: str) -> Column | None:
    """The sensor's own mean of its two channels, or else ours."""
    channels = [keys[key + letter] for letter in "ab" if key + letter in keys]
    if key in keys or len(channels) < 2:
        return keys.get(key) or next(iter(channels), None)
    values = [parse_numbers(each.cells, block.marks or {"."}).values for each in channels]
    mean = (np.fmin(*values) + np.fmax(*values)) / 2  # Either may be empty.
    header = f"the mean of {channels[0].header} and {channels[1].header}"
    return Column(header, pa.chunked_array([mean]))


def _recognise(block: Block) -> bool:
    marked = any(
        re.fullmatch(r"pm25(atm|cfatm|cf1|alt)[ab]?", column.key) for column in block.columns
    )
    return marked and bool(block.keyed("timestamp", "createdat", "utcdatetime"))


PURPLEAIR = Format(
    "PurpleAir",
    _recognise,
    columns=dict.fromkeys(("timestamp", "createdat"), "utc")
    | {"humiditya": "rh", "temperaturea": "temp", "pressurea": "pres"}
    | {"currenthumidity": "rh", "currenttemp": "temp", "currenttempf": "temp"},
    units={"temp": "°F"},
    named_by_file=True,
    prepare=_prepare,
)
