"""Finding the tables in a sheet: the header, the title rows above it and the rows below."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from airmend.core.arrays import Ints
from airmend.core.errors import InputError, listed
from airmend.io.layout.headers import count_variables, fold, parse_header
from airmend.io.text.cells import (
    Cells,
    frame_cells,
    mapped,
    sample,
    spell,
    text_cells,
    unescape_formulas,
)
from airmend.io.text.delimited import too_many_fields
from airmend.io.text.numbers import decimal_marks, is_number
from airmend.io.text.sheets import Sheet
from airmend.io.text.stamps import is_date
from airmend.io.text.units import parse_unit

_DATED = ("time", "utc", "end", "year", "day")
_MOST_BELOW = 6  # Rows of units and the like under a header.
_MOST_CLOCKS = 12  # In a title. A header has more if it has a column for each hour.
_MOST_BETWEEN = 8  # Title rows before a header that repeats.


class NoTableError(InputError):
    """A sheet holds no readings. That is no fault if another sheet of the workbook does."""


@dataclass
class Column:
    """One column of a block: its cells, and what is known of their meaning.

    Attributes:
        position: Its place in the sheet, and so in the title rows.
        below: The cells between the header and the readings.
        role: What it holds (see `headers`); None for a column to carry through.
        rank: Of several columns in one role, the lowest is used.
        unit: The unit of all its cells. `units` gives one for each.
        flags: The validity flag of each cell.
        station: The station that it belongs to, where stations stand side by side.
        from_headers: Whether its cells were the headers of other columns, such as hours.
        original: The column of the user's frame, whole.
    """

    header: str
    cells: Cells
    position: int = -1
    below: list[str] = field(default_factory=list)
    role: str | None = None
    rank: int = 0
    unit: str | None = None
    units: Cells | None = None
    flags: Cells | None = None
    station: str | None = None
    from_headers: bool = False
    original: pd.Series | None = None

    @property
    def key(self) -> str:
        """The header's letters and digits, without its unit."""
        return parse_header(self.header).key


@dataclass
class ReadNotes:
    """What was assumed and what was left out, for the note on a kind of file."""

    facts: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    doubts: dict[str, tuple[int, str]] = field(default_factory=dict)

    def doubt(self, what: str, number: int, example: str) -> None:
        """Count cells that deserve a warning, and keep the first example for its text."""
        before, first = self.doubts.get(what, (0, example))
        self.doubts[what] = before + number, first


@dataclass
class Block:
    """One table within a sheet: a header, the rows under it and the title rows above.

    Attributes:
        rows: Each row's number in the sheet, for messages.
        above: The title rows.
        marks: The decimal marks that the first rows use.
        station: The station of all rows, where a title or the file's name gives it.
        places: Coordinates that the title rows give, by station; '' stands for the only one.
        utc_offset: The clock, where the title rows give it.
        units: Those that the title rows give to variables, the likeliest first.
        doubted: For a unit that cannot be believed in this file, the reason.
    """

    sheet: Sheet
    columns: list[Column]
    rows: Ints
    above: list[list[str]] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    station: str | None = None
    places: dict[str, tuple[float, float]] = field(default_factory=dict)
    utc_offset: float | None = None
    units: dict[str, list[str]] = field(default_factory=dict)
    doubted: dict[str, str] = field(default_factory=dict)
    notes: ReadNotes = field(default_factory=ReadNotes)

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, *keys: str) -> bool:
        """Whether there is a column for each of these keys."""
        return set(keys) <= {column.key for column in self.columns}

    def keyed(self, *keys: str) -> Column | None:
        """The first column that has one of these keys."""
        return next((column for column in self.columns if column.key in keys), None)

    def find(self, role: str) -> Column | None:
        """The first column in a role."""
        return next((column for column in self.columns if column.role == role), None)

    def title(self, *labels: str) -> list[str]:
        """The title row whose first filled cell has one of these keys, without that cell."""
        for row in self.above:
            at = next((at for at, cell in enumerate(row) if cell.strip()), None)
            if at is not None and fold(row[at]) in labels:
                return ["" if position == at else cell.strip() for position, cell in enumerate(row)]
        return []

    def at(self, position: int) -> str:
        """The file and row number of the row at this position, for a message."""
        return f"{self.sheet.place}, row {self.rows[position]}"

    def take(self, positions: np.ndarray) -> Block:
        """The block with only these rows, given as positions or as a mask."""
        positions = np.flatnonzero(positions) if positions.dtype == bool else positions

        def taken(cells: Cells | None) -> Cells | None:
            return None if cells is None else cells.take(positions)

        columns = [
            replace(each, cells=taken(each.cells), units=taken(each.units), flags=taken(each.flags))
            for each in self.columns
        ]
        return replace(self, columns=columns, rows=self.rows[positions])


def label_over(row: list[str], position: int) -> str:
    """The label over a column, in a row where each label also covers the blanks to its right."""
    return next((cell.strip() for cell in row[position::-1] if cell.strip()), "")


def filled_cells(row: list[str]) -> int:
    """How many cells of a row are not blank."""
    return sum(map(bool, map(str.strip, row)))


def find_blocks(sheet: Sheet, time_keys: Collection[str] = ()) -> list[Block]:
    """The tables of a sheet, one for each time the header comes.

    `time_keys` are headers that the user says hold times.
    """
    if sheet.frame is not None:
        block = _frame_block(sheet, sheet.frame)
        if sheet.is_json and not any(_has_times(each, time_keys) for each in block.columns):
            raise NoTableError("this JSON holds no records with times. Check the download.")
        return [block]
    first, at = _header_place(sheet.head, time_keys)
    starts = [first]
    if parse_header(sheet.head[first][at].strip()).role in _DATED:
        again = pc.indices_nonzero(pc.equal(sheet.columns[at], sheet.head[first][at]))
        starts += [row for row in again.to_pylist() if row > first]
    ends = [*starts[1:], len(sheet.columns[0])]
    blocks = []
    for start, end, before in zip(starts, ends, [None, *starts[:-1]], strict=True):
        above = _rows(sheet, 0 if before is None else max(before + 1, start - _MOST_BETWEEN), start)
        if before is not None:  # Some are the last readings of the table before.
            above = [row for row in above if not is_date(row[at])]
        blocks.append(text_block(sheet, start, end, above, dated=at))
    return blocks


def _has_times(column: Column, time_keys: Collection[str]) -> bool:
    named = parse_header(column.header).role in _DATED or fold(column.header) in time_keys
    return named or any(map(is_date, sample(column.cells, 5)))


def text_block(
    sheet: Sheet, start: int, end: int, above: list[list[str]], dated: int | None = None
) -> Block:
    """The block whose header is row `start`. `dated` is the position of its column of dates."""
    header, *following = _rows(sheet, start, min(start + 1 + _MOST_BELOW, end))
    below = [] if dated is None else _more_header_rows(following, dated)
    first = start + 1 + len(below)
    if below and count_variables(below[0]) > count_variables(header):  # It only groups them.
        above = [*above, header]
        header = [name.strip() or group for name, group in zip(below.pop(0), header, strict=True)]
    if sheet.separator:
        header = unescape_formulas(text_cells(header)).to_pylist()
    columns = [
        Column(name.strip(), cells[first:end], at, [row[at].strip() for row in below])
        for at, (name, cells) in enumerate(zip(header, sheet.columns, strict=True))
    ]
    rows = np.arange(first + 1, end + 1, dtype=np.int32)
    if sheet.separator and start < len(sheet.head):
        for column in columns[len(sheet.head[start]) :]:
            if (filled := mapped(column.cells, bool)).any():
                raise too_many_fields(sheet.place, rows[filled.argmax()])
    texts = {cell for row in sheet.head[first : first + 40] for cell in row[:60]}
    marks = decimal_marks(texts) if sheet.separator else decimal_marks(texts) | {"."}
    return Block(sheet, columns, rows, above, marks or ({"."} if sheet.separator == "," else set()))


def _more_header_rows(rows: list[list[str]], dated: int) -> list[list[str]]:
    """The rows before the readings. One of numbers counts only above one of variables or units."""
    count = 0
    for number, row in enumerate(rows):
        if _is_stamp(row[dated]):
            break
        worded = not any(is_number(cell) or is_date(cell) for cell in row)
        if worded and (count == number or count_variables(row) or any(map(parse_unit, row))):
            count = number + 1
    return rows[:count]


def _rows(sheet: Sheet, start: int, end: int) -> list[list[str]]:
    width = len(sheet.columns)
    if end <= len(sheet.head):
        return [row + [""] * (width - len(row)) for row in sheet.head[start:end]]
    columns = (cells[start:end].fill_null("").to_pylist() for cells in sheet.columns)
    return [list(row) for row in zip(*columns, strict=True)]


def _is_stamp(text: str) -> bool:
    """Whether a cell under a time header could be its first value, a year or an epoch too."""
    return text.strip()[:1].isdigit() or is_date(text)


def _header_place(head: list[list[str]], time_keys: Collection[str]) -> tuple[int, int]:
    """The header's row, and the column in which it stands over dates."""
    rows = [(number, row) for number, row in enumerate(head) if any(map(str.strip, row))]

    def names_time(cell: str) -> bool:
        if time_keys and cell.strip() and fold(cell) in time_keys:
            return True
        return bool(cell.strip("0123456789.,- ")) and parse_header(cell).role in _DATED

    named = None
    for index, (number, row) in enumerate(rows):
        dated = [at for at, cell in enumerate(row) if names_time(cell)]
        if dated and filled_cells(row) > 1 and not _holds_times(row):
            for at in dated:
                under = [each for _, each in rows[index + 1 :][: _MOST_BELOW + 1] if at < len(each)]
                if any(
                    names_time(each[at]) and filled_cells(each) > filled_cells(row)
                    for each in under
                ):
                    break  # It is a title, such as `From, New Year`.
                named = named or (number, at)
                if any(_is_stamp(each[at]) for each in under):
                    return number, at
        if named and any(map(is_date, row[:20])):
            break
    return _above_dates(rows) or named or _no_header(rows)


def _holds_times(row: list[str]) -> bool:
    clocks = sum(":" in text and text.strip()[:1].isdigit() for text in row)
    return clocks <= _MOST_CLOCKS and (clocks > 0 or any(map(is_date, row)))


def _above_dates(rows: list[tuple[int, list[str]]]) -> tuple[int, int] | None:
    """Where no header names the time: the last row of names above a run of dates."""
    for index in range(1, len(rows)):
        run = [row for _, row in rows[index : index + 3]]
        for at in range(min(map(len, run))):
            later = (row for _, row in rows[index:] if at < len(row) and is_date(row[at]))
            if all(is_date(row[at]) for row in run) and any(
                map(is_number, chain.from_iterable(later))
            ):
                number, names = rows[index - 1]
                over = rows[max(index - 2, 0)]
                if any(map(parse_unit, names)) and count_variables(over[1]):
                    number, names = over
                return None if at >= len(names) or is_date(names[at]) else (number, at)
    return None


def _no_header(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    first = [cell.strip()[:30] for cell in rows[0][1] if cell.strip()] if rows else []
    if {"lat", "lon"} <= {parse_header(cell).role for cell in first}:
        raise NoTableError("this is a list of stations, with no times. Give it to --stations.")
    raise NoTableError(
        f"no header with a time column was found; the first row has {listed(first, 6)}. "
        "Name the column with --column NAME=time or, if that is garbled, give --encoding."
    )


def _frame_block(sheet: Sheet, frame: pd.DataFrame) -> Block:
    above = []
    headers = [spell(name) for name in frame.columns]
    if frame.columns.nlevels == 2:
        levels = [list(map(spell, frame.columns.get_level_values(level))) for level in (0, 1)]
        groups, names = sorted(levels, key=count_variables)
        above, headers = [groups], [name or over for name, over in zip(names, groups, strict=True)]
    series = [(headers[at], at, column) for at, (_, column) in enumerate(frame.items())]
    for level, name in list(enumerate(frame.index.names))[::-1]:
        index = frame.index.get_level_values(level)
        dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        header = spell(name) or ("time" if dated else "")
        if header and header not in headers:
            series.insert(0, (header, -1, pd.Series(index)))
    columns = [
        Column(header, frame_cells(column), at, original=column) for header, at, column in series
    ]
    return Block(sheet, columns, np.arange(len(frame)), above)
