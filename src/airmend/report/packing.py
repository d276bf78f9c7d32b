"""Figures in the compact form that the page's script unpacks.

Each column becomes its distinct values and, for each row, a position among them. Successive
positions differ little, so their differences compress to about a byte a reading.
"""

import base64
import json
import zlib

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, round_significant
from airmend.report.charts import milliseconds
from airmend.report.drawing import Figure

_EXACT_ROWS = 2_000  # Longer tables are rounded.
_DIGITS = 3
_COMPRESSION = 4  # Higher levels of zlib take twice the time to save a twentieth.


def pack(figure: Figure) -> dict[str, str]:
    """A figure as two deflated texts: its description in JSON, and its tables' positions."""
    tables, blocks = [], []
    for name, table in figure.tables.items():
        columns = []
        for heading, column in table.items():
            positions, distinct = _coded(column)
            is_time = column.dtype.kind == "M"
            columns.append({"name": heading, "distinct": distinct, "isTime": is_time})
            blocks.append(_byte_planes(positions))
        guide = name in figure.guides
        tables.append({"name": name, "rows": len(table), "columns": columns, "guide": guide})
    head = {
        "title": figure.title,
        "caption": figure.caption,
        "spec": figure.layout(),
        "choices": figure.choices,
        "choiceOf": figure.choice_of,
        "spares": figure.spares,
        "tables": tables,
    }
    text = json.dumps(head, separators=(",", ":"), allow_nan=False)
    return {"head": _deflated(text.encode()), "positions": _deflated(b"".join(blocks))}


def _coded(column: pd.Series) -> tuple[Ints, list]:
    """Each row's position among a column's distinct values, or -1 if it is empty; and those."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        used = np.flatnonzero(np.bincount(codes + np.int32(1))[1:])
        names = column.dtype.categories.tolist()
        return np.where(codes < 0, -1, used.searchsorted(codes)), [names[at] for at in used]
    if column.dtype.kind == "M":
        values = milliseconds(column.to_numpy())
    elif column.dtype.kind == "f":
        values = _drawable(column.to_numpy(float, na_value=np.nan))
    else:
        values = column.to_numpy() if len(column) <= _EXACT_ROWS else column
    positions, distinct = pd.factorize(values, sort=True)
    return positions, distinct.tolist()


def _drawable(values: Floats) -> Floats:
    """Finite values, and in a long table only three digits, or all those before the point."""
    values = np.where(np.isfinite(values), values, np.nan)
    return values if len(values) <= _EXACT_ROWS else round_significant(values, _DIGITS)


def _byte_planes(positions: Ints) -> bytes:
    """Differences, with the sign in the last bit: all low bytes, then middle, then high."""
    steps = positions.astype(np.int32)
    steps[1:] -= positions[:-1]
    unsigned = ((steps << 1) ^ (steps >> 31)).astype("<u4")
    return unsigned.view(np.uint8).reshape(-1, 4)[:, :3].T.tobytes()


def _deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, _COMPRESSION)).decode()
