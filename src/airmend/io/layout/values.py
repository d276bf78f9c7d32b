"""From a column's cells to its values: numbers in the table's units, or what is carried through."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from airmend.core.arrays import Floats
from airmend.core.errors import InputError, listed
from airmend.core.flags import ABOVE, BELOW, FLAG, FLAGS, LIMITS
from airmend.core.variables import INDEX_PREFIX, PLACE, UTC_OFFSET, VARIABLES, pollutant_of
from airmend.io.formats import own
from airmend.io.formats.declaration import Format
from airmend.io.layout.blocks import Block, Column
from airmend.io.layout.levels import settled_unit
from airmend.io.layout.roles import is_own
from airmend.io.options import Options
from airmend.io.text.cells import (
    distinct,
    is_number_type,
    mapped,
    spell,
    text_cells,
    unescape_formulas,
)
from airmend.io.text.numbers import AmbiguousNumberError, Numbers, parse_numbers, plain_numbers
from airmend.io.text.units import INDEX, convert, parse_unit, quantity, units_of, variable_beside
from airmend.io.text.words import plain

_CODE = r"^\s*(\+|-?0\d|-?\d{16})"  # As a number, such text would lose something.
_WHOLE = r"^\s*-?\d+\s*$"
_TRUTH = {"true": True, "false": False}


def is_measured(name: str | None) -> bool:
    """Whether a column in this role must hold numbers."""
    return name in (*PLACE, UTC_OFFSET) or quantity(name or "") is not None


def readings(
    block: Block, column: Column, name: str, format: Format, options: Options
) -> dict[str, Floats]:
    """A variable's valid readings in the table's unit, under its name, which marks index values.

    Cells such as <2.5 read as their limit, which a second column such as `pm25_below` repeats.
    """
    numbers = _numbers(block, column, name)
    if numbers.units is not None:
        column = replace(column, units=text_cells(numbers.units))
    values = _without_flagged(block, column, numbers.values, format)
    name, values = _in_table_unit(block, column, name, values, format, options)
    columns = {name: values}
    for side, sign in (BELOW, -1), (ABOVE, 1):
        if numbers.sides is not None and (censored := numbers.sides == sign).any():
            columns[name + LIMITS[side]] = np.where(censored, values, np.nan)
            block.notes.counts[f"readings {side} a limit"] += int(censored.sum())
    return columns


def _in_table_unit(
    block: Block,
    column: Column,
    name: str,
    values: Floats,
    format: Format,
    options: Options,
    follows: bool = False,
) -> tuple[str, Floats]:
    """Convert from the user's unit, or else each cell's, the header's, a title's or the format's.

    Failing those, `no2_lo` or `no2_max1h` is in the unit that the user gives to `no2`. Values that
    `follows` a variable, as its bounds do, take its unit whatever their level.
    """
    given = options.unit_of(name)
    if len(units_of(name)) < 2:
        return name, values
    parent = pollutant_of(variable_beside(name) or name)
    usual = [column.unit] if column.unit else block.units.get(name)
    if name == "co" and name in format.units and usual and not usual[-1]:
        usual = None  # A title's unit for all pollutants is not meant for a publisher's CO.
    usual = usual or [format.units.get(name) or options.unit_of(parent) or ""]
    uniform = given or column.units is None
    codes, written = (None, [given or ""]) if uniform else distinct(column.units)
    stated = [unit if given else parse_unit(unit) or unit.strip() for unit in written]
    if INDEX in [unit or usual[0] for unit in stated]:
        if not np.isnan(values).all():
            block.notes.facts.append("values are index values, not concentrations")
        return INDEX_PREFIX + name, values
    wary = format.laid_out and (format is not own.STANDARD or bool(block.sheet.stem))
    for at, label in enumerate(stated):
        chosen = np.s_[:] if codes is None else codes == at
        part, unit = values[chosen], label or usual[0]
        if unit and np.isnan(part).all():
            continue
        if unit and (unit not in units_of(name) or (unit in block.doubted and not given)):
            reason = block.doubted.get(unit) or f"{unit!r} is not a unit of {name}"
            raise InputError(
                f"{block.sheet.place}: {reason}. Give --unit {name}=UNIT, "
                f"with one of {listed(units_of(name))}."
            )
        if not (given or follows):
            unit = settled_unit(block, name, part, [label] if label else usual, wary)
            if not label and unit != usual[0]:
                block.units[name] = [unit]
        if unit and (converted := convert(name, part, unit)) is not part:
            block.notes.facts.append(f"{name} converted from {unit}")
            values = values.copy()
            values[chosen] = converted
    return name, values


def _numbers(block: Block, column: Column, name: str) -> Numbers:
    def cell(at: int) -> str:
        return repr(spell(column.cells[at].as_py())[:40])

    try:
        numbers = parse_numbers(column.cells, block.marks, direction=quantity(name) == "wd")
    except AmbiguousNumberError as error:
        at = error.args[0]
        raise InputError(
            f"{block.at(at)}: the comma in {cell(at)} may mark decimals or thousands. "
            "Save the file without thousands separators, or with decimal points."
        ) from None
    if numbers.unreadable is not None:
        count, at = int(numbers.unreadable.sum()), int(numbers.unreadable.argmax())
        if count > np.isfinite(numbers.values).sum():
            raise InputError(
                f"{block.at(at)}: {cell(at)} is not a number, nor is most of {column.header!r}. "
                f"Correct it, or leave it out with --column '{column.header}=ignore'."
            )
        example = f"{cell(at)} for {name} in {block.at(at)}"
        block.notes.doubt("Cells that are not numbers, left empty", count, example)
    return numbers


def _without_flagged(block: Block, column: Column, values: Floats, format: Format) -> Floats:
    if format.missing and (coded := np.isin(values, format.missing)).any():
        block.notes.counts["missing-value codes emptied"] += int(coded.sum())
        values = np.where(coded, np.nan, values)
    if (is_valid := format.is_valid) and column.flags is not None:
        invalid = ~mapped(column.flags, lambda flag: is_valid(plain(flag))) & ~np.isnan(values)
        if invalid.any():
            block.notes.counts["readings flagged invalid emptied"] += int(invalid.sum())
            values = np.where(invalid, np.nan, values)
    return values


def carried(
    block: Block, column: Column, name: str, format: Format, options: Options
) -> pd.Series | np.ndarray:
    """A column that has no role. One like `no2_lo` or `no2_raw` is converted as `no2` is."""
    values = _as_written(block, column, name, format)
    variable = variable_beside(name)
    if variable and values.dtype.kind in "fiu" and (main := block.find(variable)):
        numbers = np.asarray(values, float)
        _, converted = _in_table_unit(block, main, variable, numbers, format, options, True)
        return values if converted is numbers else converted
    return values


def _as_written(block: Block, column: Column, name: str, format: Format) -> pd.Series | np.ndarray:
    """Text becomes numbers only where nothing is lost."""
    if name.endswith(FLAG) and (flags := _flags(column)) is not None:
        return flags
    if column.original is not None and is_own(format) and not _holds_lists(block, column.original):
        return column.original.array.take(block.rows)
    values = _as_numbers(block, column, name)
    if values is not None:
        return _without_flagged(block, column, values, format)
    codes, texts = distinct(column.cells)
    if {text.lower() for text in texts} <= set(_TRUTH):
        return np.array([_TRUTH[text.lower()] for text in texts])[codes]
    if not is_own(format):
        texts = [text.strip() for text in texts]
    elif block.sheet.separator:
        texts = unescape_formulas(text_cells(texts)).to_pylist()
    return pd.Series(texts, dtype=str).replace("", np.nan).array.take(codes)


def _holds_lists(block: Block, column: pd.Series) -> bool:
    """Whether a file's column is nested, as in JSON or Parquet. Only as text can it be grouped."""
    in_file = bool(block.sheet.stem) and column.dtype == object
    return in_file and any(isinstance(each, list | dict | np.ndarray) for each in column)


def _flags(column: Column) -> pd.Categorical | None:
    codes, written = distinct(column.cells)
    texts = [text.strip().lower() for text in written]
    if not set(texts) <= {"", *FLAGS.categories}:
        return None
    return pd.Categorical.from_codes(FLAGS.categories.get_indexer(texts)[codes], dtype=FLAGS)


def _as_numbers(block: Block, column: Column, name: str) -> np.ndarray | None:
    if is_number_type(column.cells) or name.rpartition("_")[0] in VARIABLES:
        numbers = None if block.marks == {","} else plain_numbers(column.cells)
        if numbers is not None:
            return numbers
    written = column.cells.type == pa.string()  # Arrow is far quicker at text than Python is.
    texts = column.cells.fill_null("") if written else text_cells(distinct(column.cells)[1])
    if pc.any(pc.match_substring_regex(texts, _CODE)).as_py():
        return None
    try:
        parsed = parse_numbers(column.cells, block.marks)
    except AmbiguousNumberError:
        return None
    if any(each is not None for each in (parsed.unreadable, parsed.units, parsed.sides)):
        return None
    whole = pc.all(pc.match_substring_regex(texts, _WHOLE)).as_py()
    return parsed.values.astype(np.int64) if whole and name != "value" else parsed.values
