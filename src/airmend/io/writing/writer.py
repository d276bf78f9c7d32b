"""Writing any table as CSV, Parquet or xlsx, whole or not at all."""

import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from airmend.core.errors import InputError
from airmend.core.files import PathLike, require_writable, staged_file
from airmend.core.wording import printable
from airmend.io.text.cells import escape_formulas
from airmend.io.text.sources import Source, expand
from airmend.io.threads import in_threads
from airmend.io.writing.workbook import write_workbook

Writer = Callable[[Iterable[pd.DataFrame], Path], None]

STANDARD_OUTPUT = "-"
_BATCH_ROWS = 50_000


def write(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table in the format that the name's ending gives.

    The endings are `.csv`, `.csv.gz`, `.tsv`, `.parquet` and `.xlsx`; `-` writes CSV to standard
    output. Numbers read back exactly. A named index is written as columns, and any other is not.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"write takes a DataFrame and a path, not {type(table).__name__} first.")
    if any(name is not None and name not in table for name in table.index.names):
        table = table.reset_index()
    write_pieces([table], path)


def write_pieces(pieces: Iterable[pd.DataFrame], path: PathLike) -> None:
    """As `write`, for a table that comes as runs of rows with the same columns and types.

    One piece is in memory at a time, except for a workbook.
    """
    if str(path) == STANDARD_OUTPUT:
        _print(pieces)
        return
    require_output(path)
    with staged_file(path) as scratch:
        _writer(path)(pieces, scratch)


def require_output(path: PathLike, inputs: Source = ()) -> None:
    """Refuse, before the work, an output of unknown kind, unwritable, or among the inputs."""
    if str(path) != STANDARD_OUTPUT:
        nothing = isinstance(inputs, list | tuple) and not inputs
        require_writable(path, [] if nothing else expand(inputs))
        _writer(path)


def _writer(path: PathLike) -> Writer:
    for ending, writer in _WRITERS.items():
        if str(path).lower().endswith(ending):
            return writer
    raise InputError(f"{path}: unknown kind of output. End the name in {', '.join(_WRITERS)}.")


def _print(pieces: Iterable[pd.DataFrame]) -> None:
    lines = _joined_lines(pieces, ",")
    if sys.stdout.isatty():
        lines = (printable(bytes(each).decode()).encode() for each in lines)
    sys.stdout.flush()
    sys.stdout.buffer.writelines(lines)
    sys.stdout.buffer.flush()


def _write_text(pieces: Iterable[pd.DataFrame], path: Path, separator: str = ",") -> None:
    with path.open("wb") as file:
        file.writelines(_joined_lines(pieces, separator))


def _write_gzip(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as file:
        file.writelines(_joined_lines(pieces, ","))


def _write_parquet(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    tables = map(_arrow_table, pieces)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _arrow_table(piece: pd.DataFrame) -> pa.Table:
    """Under pandas 2, a column of text with no values has no type, and must be given one."""
    table = pa.Table.from_pandas(_unmixed(piece.rename(columns=str)), preserve_index=False)
    fields = [f.with_type(pa.string()) if f.type == pa.null() else f for f in table.schema]
    return table.cast(pa.schema(fields, table.schema.metadata))


def _unmixed(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each column of mixed types, or of lists, as text."""
    names = [
        name
        for name, column in table.items()
        if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    ]
    return table.astype(dict.fromkeys(names, "string")) if names else table


def _joined_lines(pieces: Iterable[pd.DataFrame], separator: str) -> Iterator[bytes | pa.Buffer]:
    """The lines of several tables, under the first one's header."""
    for number, piece in enumerate(pieces):
        yield from islice(_lines(_unmixed(piece), separator), min(number, 1), None)


def _lines(table: pd.DataFrame, separator: str) -> Iterator[bytes | pa.Buffer]:
    """The table as UTF-8, many lines at a time. Arrow's own writer would quote every text."""
    names = _quoted(pa.array([str(name) for name in table.columns], pa.string()), separator)
    yield f"{separator.join(names.to_pylist())}\n".encode()

    def text_from(start: int) -> pa.Buffer:
        batch = table.iloc[start : start + _BATCH_ROWS]
        cells = [_as_text(column, separator) for _, column in batch.items()]
        cells[-1] = pc.binary_join_element_wise(cells[-1], "\n", "", null_handling="replace")
        lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
        # Arrow holds the lines end to end, so they need no joining.
        return lines.buffers()[-1][: pc.sum(pc.binary_length(lines)).as_py()]

    yield from in_threads(text_from, range(0, len(table) if table.shape[1] else 0, _BATCH_ROWS))


def _as_text(column: pd.Series, separator: str) -> pa.Array:
    """A column's cells as text. Each distinct value is spelt once."""
    codes, distinct = pd.factorize(column)
    if pd.api.types.is_any_real_numeric_dtype(distinct):
        texts = pa.array(np.asarray(distinct)).cast(pa.string())
        if pd.api.types.is_float_dtype(distinct):  # So that whole ones read back as floats.
            whole = pc.utf8_is_digit(pc.utf8_ltrim(texts, "-"))
            texts = pc.if_else(whole, pc.binary_join_element_wise(texts, "0", "."), texts)
    elif isinstance(distinct, pd.DatetimeIndex):
        whole = distinct.tz is None and (distinct == distinct.floor("s")).all()
        texts = pa.array(distinct.as_unit("s") if whole else distinct.map(str)).cast(pa.string())
    else:
        texts = _quoted(pa.array([str(value) for value in distinct], pa.string()), separator)
    return texts.take(pa.array(codes, mask=codes < 0))


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    # A spreadsheet may split at a semicolon or tab, and so start a new cell inside the text.
    texts = escape_formulas(texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f'[{separator};\t"\r\n]'), quoted, texts)


_WRITERS: dict[str, Writer] = {
    ".csv": _write_text,
    ".csv.gz": _write_gzip,
    ".tsv": partial(_write_text, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": write_workbook,
}
