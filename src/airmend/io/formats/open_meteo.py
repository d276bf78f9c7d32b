"""Open-Meteo's weather and air-quality models, as CSV or JSON.

The service stamps a whole reply with the offset that each place had on the day of the request.
"""

import numpy as np
import pyarrow as pa

from airmend.core.variables import UTC_OFFSET
from airmend.io.formats.declaration import Format, ignoring
from airmend.io.layout.blocks import Block, Column
from airmend.io.layout.headers import fold, parse_header
from airmend.io.text.cells import distinct, sample, text_cells
from airmend.io.text.numbers import is_number, parse_numbers

_OFFSET = "utcoffsetseconds"


def _add_locations(block: Block) -> None:
    """Give each row of a CSV what the lines under `latitude,longitude,…` say of its place."""
    rows = block.sheet.head
    start = next((at for at, row in enumerate(rows) if _OFFSET in map(fold, row)), len(rows))
    places = {}
    for row in rows[start + 1 :]:
        if "time" in map(fold, row):
            break
        if any(map(is_number, row)):
            place = dict(zip(map(fold, rows[start]), row, strict=False))
            places[place.get("locationid", "").strip()] = place
    ids = block.keyed("locationid")
    codes, names = distinct(ids.cells) if ids else (np.zeros(len(block), int), list(places)[:1])
    for key in ("latitude", "longitude", "timezone", _OFFSET) if places else ():
        cells = text_cells([places.get(name.strip(), {}).get(key, "") for name in names])
        block.columns.append(Column(key, cells.take(codes), role=parse_header(key).role))


def _prepare(block: Block) -> None:
    if not block.find("rain") and (rain := block.keyed("rainsum")):
        rain.role = "rain"
    _add_locations(block)
    offset, time = block.keyed(_OFFSET), block.find("time")
    if not (offset and time):
        return
    seconds = parse_numbers(offset.cells, {"."}).values
    seconds[np.abs(seconds) > 14 * 3600] = np.nan
    offset.role, offset.cells = UTC_OFFSET, pa.chunked_array([seconds / 3600])
    if any(text.isdecimal() and len(text) > 8 for text in sample(time.cells, 1)):  # Unix time
        local = parse_numbers(time.cells, {"."}).values + seconds
        time.cells = pa.chunked_array([local.astype("M8[s]")])


def _recognise(block: Block) -> bool:
    titled = any(fold(cell) == _OFFSET for row in block.sheet.head[:5] for cell in row)
    marked = block.keyed(_OFFSET, "temperature2m", "windspeed10m")
    return block.has("time") and (titled or bool(marked))


OPEN_METEO = Format(
    "Open-Meteo",
    _recognise,
    columns={
        "precipitation": "rain",
        "precipitationsum": "rain",
        "winddirection10mdominant": "wd",
    }
    | ignoring("generationtimems timezoneabbreviation elevation"),
    units={"co": "ug/m3", "ws": "km/h"},
    rain_before=True,
    carries=True,
    model=True,
    prepare=_prepare,
)
