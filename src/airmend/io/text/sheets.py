"""Opening a file as sheets of cells. The content decides how, whatever the name says."""

import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from airmend.core.errors import InputError, raise_if_exhausted
from airmend.io.text import limits
from airmend.io.text.cells import Cells, spell, text_cells
from airmend.io.text.delimited import HEAD_ROWS, as_utf8, split_text
from airmend.io.text.documents import parse_json
from airmend.io.text.sources import TABLE_SUFFIXES, is_data_name
from airmend.io.threads import reader_of

_GZIP, _ZIP, _PARQUET, _XLS = b"\x1f\x8b", b"PK", b"PAR1", b"\xd0\xcf\x11\xe0"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile)
_ENDINGS = re.compile(r"(\.(csv|tsv|txt|(nd)?jsonl?|parquet|xls[xm]?|ods|gz|zip))+$", re.IGNORECASE)
_CELL_NAME = re.compile(rb'<(?:\w+:)?c(?: [^<>]*?)?? r="([A-Z]+)[^>/]*>')  # If it is not empty
_ROW_NAME = re.compile(rb'<(?:\w+:)?row(?: [^<>]*?)?? r="(\d{1,9})"')
_JSON = re.compile(rb'\s*(\[\s*)?(\{\s*["}]|\]\s*$)')
_PIECE = 1 << 25  # Bytes inflated at once.
_LONGEST_PARQUET_LIST = 4 * limits.MOST_COLUMNS  # Of columns or row groups, in its footer.


@dataclass
class Sheet:
    """One grid of cells: either text whose header is yet to be found, or a typed frame.

    Attributes:
        place: How messages name it.
        stem: The file's name without its endings; empty for the user's own frame.
        tab: The worksheet's name.
        head: The first rows of text.
        columns: All rows of text, column by column.
        separator: That of delimited text; otherwise empty.
    """

    place: str
    stem: str = ""
    tab: str = ""
    head: list[list[str]] = field(default_factory=list)
    columns: list[Cells] = field(default_factory=list)
    separator: str = ""
    frame: pd.DataFrame | None = None
    is_json: bool = False


def open_sheets(source: Path | pd.DataFrame, encoding: str | None = None) -> list[Sheet]:
    """Every sheet of a file, or of the files in an archive."""
    if isinstance(source, pd.DataFrame):
        limits.require_shape("The DataFrame", *source.shape)
        return [Sheet("The DataFrame", frame=source)]
    try:
        limits.require_bytes(str(source), source.stat().st_size)
        with source.open("rb") as file:
            raw = file.read(limits.MOST_BYTES + 1 if source.is_char_device() else -1)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the file.") from None
    return list(_unpacked(str(source), source.name, raw, encoding))


def _unpacked(
    place: str, name: str, raw: bytes, encoding: str | None, depth: int = 0
) -> Iterator[Sheet]:
    stem = _ENDINGS.sub("", name)
    if depth > 2:
        raise InputError(f"{place} is an archive inside archives. Unpack it first.")
    try:
        if raw.startswith(_GZIP):
            yield from _unpacked(place, name, _inflated(place, raw), encoding, depth + 1)
        elif raw.startswith((_ZIP + b"\3\4", _ZIP + b"\5\6")):
            yield from _archive(place, stem, raw, encoding, depth)
        elif raw.startswith(_PARQUET):
            yield Sheet(place, stem, frame=_parquet(place, raw))
        elif raw.startswith(_XLS):
            yield from _workbook(place, stem, raw)
        elif _JSON.match(text := as_utf8(place, raw, encoding)):
            yield Sheet(place, stem, frame=parse_json(place, text), is_json=True)
        else:
            head, columns, separator = split_text(place, text)
            yield Sheet(place, stem, "", head, columns, separator)
    except InputError:
        raise
    except (*_DAMAGE, pa.ArrowException) as error:
        raise _damaged(place, error) from error


def _inflated(place: str, raw: bytes) -> bytes:
    """A gzip's content. Large content is measured before it is held."""
    allowed = limits.allowed_bytes(len(raw))
    with gzip.GzipFile(fileobj=io.BytesIO(raw)) as file:
        content = file.read(_PIECE)
        while file.tell() <= allowed and file.read(_PIECE):
            pass
        limits.require_bytes(place, size := file.tell(), allowed)
        if size == len(content):
            return content
        file.rewind()
        return file.read(size)


def _damaged(place: str, error: BaseException) -> InputError:
    raise_if_exhausted(error)
    cause = str(error).strip().partition("\n")[0].partition(". ")[0][:80].rstrip(".")
    return InputError(f"{place} is damaged or cut short ({cause}). Download or save it again.")


def _archive(
    place: str, stem: str, raw: bytes, encoding: str | None, depth: int
) -> Iterator[Sheet]:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    inflated = sum(member.file_size for member in archive.infolist())
    limits.require_bytes(place, inflated, limits.allowed_bytes(len(raw)))
    names = sorted(archive.namelist())
    if "content.xml" in names:  # Its repeated cells cannot be counted before they are built.
        raise InputError(f"{place} is an OpenDocument file. Save it as CSV or xlsx.")
    if "[Content_Types].xml" in names:
        if not any(name.lower().endswith("workbook.xml") for name in names):
            raise InputError(f"{place} is an Office file, but not xlsx. Save it as CSV or xlsx.")
        for name in names:  # Reading them also proves that the stated sizes are true.
            _require_sheet_shape(place, archive.read(name))
        yield from _workbook(place, stem, raw)
        return
    tables = [name for name in names if is_data_name(name, TABLE_SUFFIXES)]
    if not tables:
        raise InputError(f"{place} holds no CSV, Parquet or workbook files. Check the download.")
    for name in tables:
        yield from _unpacked(
            f"{place} ({name})", Path(name).name, archive.read(name), encoding, depth + 1
        )


def _require_sheet_shape(place: str, xml: bytes) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could cost gigabytes."""
    rows = max(map(int, _ROW_NAME.findall(xml, 0, xml.rfind(b"c>"))), default=0)
    if rows * limits.MOST_COLUMNS > limits.allowed_cells(0):
        filled = _CELL_NAME.findall(xml)
        last = max(set(filled), key=lambda name: (len(name), name), default=b"")
        columns = sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1]))
        limits.require_shape(place, rows, columns, limits.allowed_cells(len(filled)))


def open_parquet(place: str, source: Path | pa.BufferReader, **options: Any) -> ParquetFile:
    """A `ParquetFile`, unless its footer alone would exhaust the memory."""
    try:
        return ParquetFile(source, thrift_container_size_limit=_LONGEST_PARQUET_LIST, **options)
    except OSError as error:
        if "Exceeded size limit" in str(error):
            raise limits.too_many_columns(place) from None
        raise


def _parquet(place: str, raw: bytes) -> pd.DataFrame:
    file = open_parquet(place, reader_of(raw))
    limits.require_shape(place, file.metadata.num_rows, file.metadata.num_columns)
    try:
        return file.read().to_pandas()
    except (KeyError, TypeError) as error:  # From the pandas notes inside the file.
        raise _damaged(place, error) from error


def _workbook(place: str, stem: str, raw: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    # Merged cells are not used, so either default will do, and older releases lack the keyword.
    warnings.filterwarnings("ignore", "The default load_merged_cells", DeprecationWarning)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        tabs = {
            tab: book.get_sheet_by_name(tab).to_python(skip_empty_area=False)
            for tab in book.sheet_names
        }
    except PasswordError:
        raise InputError(f"{place} needs a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic in the library is no Exception, and its class cannot be imported.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise _damaged(place, error) from None
        raise
    filled = {tab: rows for tab, rows in tabs.items() if rows}
    if not filled:
        raise InputError(f"{place} is empty. Download or export it again.")
    for tab, rows in filled.items():
        columns = [text_cells(list(map(_as_text, cells))) for cells in zip_longest(*rows)]
        head = [list(map(_as_text, row)) for row in rows[:HEAD_ROWS]]
        yield Sheet(f"{place}, sheet {tab}" if len(filled) > 1 else place, stem, tab, head, columns)


def _as_text(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, datetime):  # Stored as a fraction of a day, so slightly off.
        return str((value + timedelta(seconds=0.5)).replace(microsecond=0))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return spell(value)
