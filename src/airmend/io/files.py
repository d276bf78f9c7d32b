"""Reading each file into its tables, and saying what was assumed."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from airmend.core.errors import InputError, counted, listed
from airmend.core.flags import FLAG
from airmend.core.messages import note, progress, warn
from airmend.core.variables import INDEX_PREFIX, KEYS, MODEL, MODEL_SUFFIX, ORIGIN, SOURCE
from airmend.io.formats import open_meteo, own, recognise
from airmend.io.joining.repeats import DESCRIPTIVE
from airmend.io.layout.blocks import Block, NoTableError, ReadNotes, find_blocks
from airmend.io.layout.headers import TIMING, parse_header, variables_in
from airmend.io.layout.period_ends import from_ends
from airmend.io.layout.pipeline import FileTable, read_block
from airmend.io.layout.roles import is_own
from airmend.io.options import Options
from airmend.io.station_names import name_stations, warn_of_lookalikes
from airmend.io.text.sheets import Sheet, open_sheets
from airmend.io.text.sources import identity
from airmend.io.text.units import quantity
from airmend.io.threads import in_threads

_MODEL_NAME = re.compile(
    r"(?i)(?<![a-z])(cmaq|camx|chimere|wrf.?chem|geos.?chem|geos.?cf|cams(?![ _-]?\d{1,3}(?!\d)))"
    r"(?![a-z])"
)
_OF_RESULTS = ("variable", "aqi", ORIGIN)


def read_files(
    sources: list[Path | pd.DataFrame], options: Options, modelled: Container[Path | int] = ()
) -> list[FileTable]:
    """The tables of all sources. One note is given for each kind of file.

    `modelled` holds the `identity` of each source that the user says is a model's output.
    """
    notes: dict[str, ReadNotes] = defaultdict(ReadNotes)
    files: Counter[str] = Counter()  # By format
    parts, by_source = [], []
    shown = progress(sources, "Reading", if_many=True)
    opened = in_threads(partial(open_sheets, encoding=options.encoding), sources)
    passed_over = []
    for source, sheets in zip(shown, opened, strict=True):
        try:
            found = list(_parts(sheets, options, notes))
        except NoTableError as error:  # A folder of data may hold settings and the like.
            passed_over.append(sheets[0].place)
            if not sheets[0].is_json or len(passed_over) == len(sources):
                raise InputError(error.args[0]) from None
            continue
        for part in found:
            _mark_model(part, identity(source) in modelled, notes[part.format.name])
        if isinstance(source, Path):
            files.update({part.format.name for part in found})
        parts += found
        by_source.append(found)
    _say_passed_over(passed_over)
    options.require_used()
    for found in by_source:
        _require_variables(found, options)
    _share_endings(parts, notes)
    for name, each in notes.items():
        _report(name, files[name], each)
    name_stations(parts)
    if files:
        warn_of_lookalikes(parts)
    return parts


def _parts(
    sheets: list[Sheet], options: Options, notes: dict[str, ReadNotes]
) -> Iterator[FileTable]:
    time_keys = [key for key, role in options.columns.items() if role in TIMING]
    skipped, found = [], False
    for sheet in sheets:
        try:
            blocks = find_blocks(sheet, time_keys)
        except NoTableError as error:
            skipped.append((sheet.place, error))
            continue
        format = recognise(blocks[0])
        if format is open_meteo.OPEN_METEO and len(blocks) > 1:  # The same data at several steps
            blocks = [max(blocks, key=Block.__len__)]
            notes[format.name].facts.append("only the longest table of the file used")
        for block in blocks:
            block.notes = notes[format.name]
            for part in read_block(block, format, options):
                found = True
                yield part
    if skipped and not found:
        raise NoTableError(f"{skipped[0][0]}: {skipped[0][1].args[0]}")
    if not found:
        raise InputError(f"{sheets[0].place} has a header but no rows. Export it again.")
    _say_passed_over([place for place, _ in skipped])


def _say_passed_over(places: list[str]) -> None:
    if places:
        note(f"Passed over {listed(places)}: no table of readings.")


def _require_variables(parts: list[FileTable], options: Options) -> None:
    """Refuse a file in which no variable is known, or which may be one of unlabelled stations."""
    unknown = [part for part in parts if not _has_variables(part, options)]
    for part in unknown:
        others = part.table.drop(columns=[*KEYS, *DESCRIPTIVE], errors="ignore")
        numbers = list(others.select_dtypes("number"))
        wide = part.format is own.PLAIN and not part.named and len(numbers) > 1
        if not (wide or (part.stem and len(unknown) == len(parts))):
            continue
        unlabelled = [name for name in numbers if parse_header(name).role == "value"]
        remedy = "Name one with --column NAME=pm25, or keep your own with --column NAME=NAME."
        if unlabelled:
            remedy = "Say what the values are with --column values=pm25 or the like."
        elif any(map(variables_in, map(str, numbers))):
            remedy += " For index values, give --column NAME=aqi_pm25 or the like."
        elif not part.named and len(numbers) > 1:
            remedy = f"If they are stations, give --column values=pm25 or the like. {remedy}"
        columns = listed(dict.fromkeys([*filter(None, part.headers), *others]), 30)
        if not columns.isascii():
            remedy += " If the names are garbled, give --encoding."
        problem = f"{part.place}: no known variable is among {columns}."
        if wide or not options.any_columns:
            raise InputError(f"{problem} {remedy}")
        warn(problem)
        return


def _has_variables(part: FileTable, options: Options) -> bool:
    """Whether a table has a known variable, one that the user or a publisher names, or results."""
    names = [str(name) for name in part.table.columns.tolist() if name not in (*KEYS, *DESCRIPTIVE)]
    if any(quantity(name.removeprefix(INDEX_PREFIX)) for name in names):
        return True
    if names and not part.format.carries:  # Only what it names as a variable, such as benzene
        return True
    results = any(name in _OF_RESULTS or name.endswith(FLAG) for name in names)
    return (results and part.format is own.STANDARD) or bool({*names} & {*options.columns.values()})


def _share_endings(parts: list[FileTable], notes: dict[str, ReadNotes]) -> None:
    """A file of part of a day cannot show that its stamps end their periods, as its like do."""
    kinds = {(part.format.name, part.headers) for part in parts if part.ending and part.stem}
    for part in parts:
        if part.format.laid_out and not part.ending and (part.format.name, part.headers) in kinds:
            part.table = from_ends(part.table, notes[part.format.name], days_too=False)


def is_named_as_model(stem: str, columns: Iterable[object]) -> bool:
    """Whether a file's name says that it is a model's output, and its columns do not tell."""
    return bool(_MODEL_NAME.search(stem)) and not any(
        each == SOURCE or each.endswith((MODEL_SUFFIX, FLAG)) or _MODEL_NAME.search(each)
        for each in map(str, columns)
    )


def _mark_model(part: FileTable, declared: bool, notes: ReadNotes) -> None:
    named = is_own(part.format) and is_named_as_model(part.stem, part.table)
    if declared or part.format.model or named:
        part.table[SOURCE] = MODEL
        notes.facts.append("model output" + (", as the file's name suggests" if named else ""))


def _report(name: str, files: int, notes: ReadNotes) -> None:
    conversions = defaultdict(list)
    facts = []
    for fact in dict.fromkeys(notes.facts):
        variable, converted, unit = fact.partition(" converted from ")
        conversions[unit].append(variable) if converted else facts.append(fact)
    facts += [f"{listed(names)} converted from {unit}" for unit, names in conversions.items()]
    facts += [f"{what} ({number:,})" for what, number in notes.counts.items() if number]
    if files or facts or name != own.STANDARD.name:
        what = counted(files, "file") if files else "a DataFrame"
        note(f"Read {what} as {name}{': ' if facts else ''}{'; '.join(facts)}.")
    for what, (number, example) in notes.doubts.items():
        warn(f"{what}: {number:,}, such as {example}.")
