"""From paths, globs, folders and tables in memory to a list of files, DataFrames and grids."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from airmend.core.errors import InputError
from airmend.core.files import PathLike
from airmend.io.text.frames import Frame, LabelledArrays, as_frame, is_frame, is_gridded

Source: TypeAlias = PathLike | Frame | Iterable[PathLike | Frame]
Item: TypeAlias = Path | pd.DataFrame | LabelledArrays  # The last only if it is a grid.

TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".gz",
    ".zip",
    ".parquet",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)
GRID_SUFFIXES = (".nc", ".nc4", ".ncf", ".grib", ".grib2", ".grb", ".grb2")
_LOCK = "~$"  # Begins the name of the file that Excel keeps beside an open workbook.
_HIDDEN = (".", _LOCK)


def expand(sources: Source) -> list[Path]:
    """The files that paths, globs and folders name, in order and each once; frames name none."""
    files = [each for each in _items(sources) if isinstance(each, Path)]
    return list({file.resolve(): file for file in files}.values())


def unpack(sources: Source) -> list[Item]:
    """Each file, table or grid of a source, in the order given."""
    return [
        each if isinstance(each, Path) or is_gridded(each) else as_frame(each)
        for each in _items(sources)
    ]


def identity(item: Item) -> Path | int:
    """What is the same for two mentions of one file, or of one table in memory."""
    return item.resolve() if isinstance(item, Path) else id(item)


def _items(sources: Source) -> list[object]:
    single = isinstance(sources, str | os.PathLike) or is_frame(sources)
    items: list[object] = []
    for each in sources if isinstance(sources, Iterable) and not single else [sources]:
        if is_frame(each):
            items.append(each)
        elif isinstance(each, str | os.PathLike):
            files = _files(Path(os.path.expanduser(each)))  # noqa: PTH111 (never raises)
            items.extend(file for file in files if not file.name.startswith(_LOCK))
        else:
            raise TypeError(f"Data must be paths or tables, not {type(each).__name__}.")
    if not items:
        raise InputError("No input was given. Name at least one file.")
    return items


def _files(path: Path) -> list[Path]:
    if os.path.isdir(path):  # noqa: PTH112 (false, not an error, for an impossible name)
        suffixes = TABLE_SUFFIXES + GRID_SUFFIXES
        found = [
            file
            for file in sorted(path.rglob("*"))
            if is_data_name(file.relative_to(path), suffixes) and file.is_file()
        ]
        if not found:
            raise InputError(f"{path} holds no CSV, Parquet or workbook files. Check the folder.")
        return found
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
    if not matches:
        raise InputError(f"{path}: no such file. Check the name and the folder.")
    return [file for match in matches for file in _files(Path(match))]


def is_data_name(name: PathLike, suffixes: tuple[str, ...]) -> bool:
    """Whether a file in a folder or an archive has one of these endings, and is not hidden."""
    path = Path(name)
    hidden = any(part.startswith(_HIDDEN) for part in path.parts)
    return path.suffix.lower() in suffixes and not hidden
