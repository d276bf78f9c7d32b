"""India's Central Pollution Control Board."""

import re
from dataclasses import replace

from airmend.core.variables import VARIABLES
from airmend.io.formats.declaration import Format, ignoring
from airmend.io.layout.blocks import Block, label_over
from airmend.io.layout.headers import fold

_COLUMNS = {"at": "temp", "bp": "pres", "rf": "rain"}
_UNITS = {"nox": "ppb", "co": "mg/m3", "pres": "mmHg"}
_REMARKS = ("prescribedstandards", "exceedingstandards", "remarks")
_RAW_NAME = re.compile(r"site_\d+_(.+?)(?:_\d+(?:min|hr|day)s?)?(?: ?\(\d+\))?$", re.IGNORECASE)


def _name_stations(block: Block) -> None:
    """Take the names over the columns or, in the export of one station, that in the title."""
    rows = [row for row in block.above if any(map(str.strip, row))]
    rows = [row for row in rows if fold("".join(row[:1])) not in _REMARKS]
    dates = [column for column in block.columns if column.key in ("fromdate", "todate")]
    if rows and not any(rows[-1][column.position].strip() for column in dates):
        names = [rows[-1][column.position].strip() for column in block.columns if column.role]
        lone = set(filter(None, names))
        for column in block.columns:
            if column.role in (*VARIABLES, None):
                name = min(lone) if len(lone) == 1 else label_over(rows[-1], column.position)
                column.station = re.sub(r"\s{2,}", ", ", name) or None  # It has lost its commas.
    for row in block.sheet.head:
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(cells) > 1 and fold(cells[0]) == "station":
            block.station = cells[1]
            break


def _station_in_name(block: Block) -> None:
    """Spell the station as the workbooks do, so that both kinds of download merge."""
    if match := _RAW_NAME.search(block.sheet.stem):
        words = re.split(r"[_ ]+", match[1])
        spelt = f"{' '.join(words[:-2])}, {words[-2]} - {words[-1]}" if len(words) > 2 else None
        block.station = spelt or " ".join(words)


def _is_raw(block: Block) -> bool:
    marks = sum(block.has(key) for key in ("totrf", "ethbenzene", "mpxylene", "vws", "at", "bp"))
    return block.has("timestamp") and (marks > 1 or bool(_RAW_NAME.search(block.sheet.stem)))


WORKBOOK = Format(
    "CPCB portal export",
    lambda block: block.has("fromdate", "todate"),
    columns=_COLUMNS | ignoring("todate sno"),
    units=_UNITS,
    date_order="dmy",
    utc_offset=5.5,
    country="india",
    carries=True,
    padded=True,
    prepare=_name_stations,
)
RAW = replace(
    WORKBOOK, name="CPCB raw data", recognise=_is_raw, columns=_COLUMNS, prepare=_station_in_name
)
CITY_TABLE = Format(
    "Air Quality Data in India",
    lambda block: block.has("aqibucket", "nox"),
    units=_UNITS,
    utc_offset=5.5,
    country="india",
    carries=True,
)
