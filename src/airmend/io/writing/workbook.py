"""Writing a table as an Excel workbook, with its estimates tinted."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.errors import InputError
from airmend.core.flags import is_estimate

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_TINT = "#FDE9C8"
_BATCH_ROWS = 10_000
_EPOCH = pd.Timestamp("1899-12-30")


class _Exact(float):
    """A number that XlsxWriter spells in full, where it would round to 16 digits."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def write_workbook(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    """Write one sheet. Text is always stored as text, never as a formula or link."""
    import xlsxwriter

    table = pd.concat(pieces, ignore_index=True)
    if len(table) > _MOST_ROWS or table.shape[1] > _MOST_COLUMNS:
        raise InputError(
            f"{path.name}: {len(table):,} rows by {table.shape[1]:,} columns do not fit in a sheet "
            f"({_MOST_ROWS:,} by {_MOST_COLUMNS:,}). Write .csv or .parquet, or use --step 1D."
        )
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent})
    sheet = book.add_worksheet("data")
    bold, tinted = book.add_format({"bold": True}), book.add_format({"bg_color": _TINT})
    dated = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
    for position, (name, column) in enumerate(table.items()):
        is_time = pd.api.types.is_datetime64_dtype(column)
        width = 17 if is_time else max(len(str(name)) + 2, 10)
        sheet.set_column(position, position, width, dated if is_time else None)
        sheet.write_string(0, position, str(name), bold)
    sheet.freeze_panes(1, 0)
    put = {_Exact: sheet.write_number, str: sheet.write_string, bool: sheet.write_boolean}
    for start in range(0, len(table), _BATCH_ROWS):
        batch = table.iloc[start : start + _BATCH_ROWS]
        cells = zip(*(_cells(column) for _, column in batch.items()), strict=True)
        estimates = np.transpose([is_estimate(batch, str(name)) for name in batch]).tolist()
        for row, (values, tints) in enumerate(zip(cells, estimates, strict=True), start + 1):
            for position, value in enumerate(values):
                if value is not None:
                    put[type(value)](row, position, value, tinted if tints[position] else None)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _cells(column: pd.Series) -> list[Any]:
    if pd.api.types.is_datetime64_dtype(column):
        column = (column - _EPOCH) / pd.Timedelta(days=1)
    values = column.astype(object).where(column.notna(), None).tolist()
    if pd.api.types.is_bool_dtype(column):
        return values
    if pd.api.types.is_any_real_numeric_dtype(column):
        return [None if v is None else _Exact(v) if v - v == 0 else str(v) for v in values]
    texts = [None if value is None else str(value) for value in values]
    if max(map(len, filter(None, texts)), default=0) > _LONGEST_TEXT:
        raise InputError(f"Column {column.name!r} holds a text too long for a cell. Write .csv.")
    return texts
