"""Telling grids from tables, and opening them: netCDF, GRIB, either in a zip, or a Dataset."""

from __future__ import annotations

import logging
import shutil
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from airmend.core.errors import InputError, raise_if_exhausted
from airmend.core.extras import missing_extra
from airmend.io.text.frames import as_dataset
from airmend.io.text.limits import allowed_bytes, require_bytes
from airmend.io.text.sources import GRID_SUFFIXES, TABLE_SUFFIXES, Item, is_data_name

if TYPE_CHECKING:
    from xarray import Dataset

_NETCDF, _GRIB, _ZIP = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"), b"GRIB", b"PK\3\4"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, LookupError, OverflowError)
_DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class GridSource:
    """A gridded file, the `member` of a zip that is one, or a Dataset in memory."""

    content: Path | Dataset
    member: str = ""

    @property
    def place(self) -> str:
        """How messages name it."""
        if not isinstance(self.content, Path):
            return "The Dataset"
        return f"{self.content} ({self.member})" if self.member else str(self.content)

    @contextmanager
    def datasets(self) -> Iterator[list[Dataset]]:
        """Its fields, not yet read. A GRIB file has a Dataset for each kind of level."""
        with ExitStack() as stack:
            with reading_grid(self.place):
                content = self.content
                if self.member:
                    content = self._unzipped(stack.enter_context(tempfile.TemporaryDirectory()))
                opened = _opened(self.place, content, stack)
            yield opened

    def _unzipped(self, folder: str) -> Path:
        """The readers need a file of its own, to read only a part of it."""
        packed, path = Path(self.content), Path(folder, "grid")
        with zipfile.ZipFile(packed) as archive:
            size = sum(each.file_size for each in archive.infolist())
            require_bytes(str(packed), size, allowed_bytes(packed.stat().st_size))
            with archive.open(self.member) as member, path.open("wb") as file:
                shutil.copyfileobj(member, file)
        return path


def split_grids(items: Iterable[Item]) -> tuple[list[Path | pd.DataFrame], list[GridSource]]:
    """The tables among `unpack`'s items, and the grids. A zip may hold both."""
    tables: list[Path | pd.DataFrame] = []
    grids = []
    for item in items:
        if isinstance(item, pd.DataFrame):
            tables.append(item)
        elif not isinstance(item, Path):
            grids.append(GridSource(as_dataset(item)))
        elif (signature := _signature(item)) in (*_NETCDF, _GRIB):
            grids.append(GridSource(item))
        else:
            names = _members(item) if signature == _ZIP else []
            zipped = [name for name in names if is_data_name(name, GRID_SUFFIXES)]
            grids += [GridSource(item, name) for name in zipped]
            others = (name for name in names if not name.endswith(".json"))  # A grid's provenance
            if not zipped or any(is_data_name(name, TABLE_SUFFIXES) for name in others):
                tables.append(item)
    return tables, grids


def _signature(path: Path) -> bytes:
    with suppress(OSError):  # The reader of tables says why.
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(4)
    return b""


def _members(path: Path) -> list[str]:
    with suppress(*_DAMAGE, *_DAMAGED_ZIP), zipfile.ZipFile(path) as archive:  # Likewise
        return sorted(archive.namelist())
    return []


def _opened(place: str, content: Path | Dataset, stack: ExitStack) -> list[Dataset]:
    is_grib = isinstance(content, Path) and _signature(content) == _GRIB
    try:
        with warnings.catch_warnings():  # Compiled readers remark on NumPy's version.
            warnings.simplefilter("ignore")
            import pyproj  # noqa: F401 (so that its absence is told here)
            import xarray

            if not isinstance(content, Path):
                return [content]
            reader = __import__("cfgrib" if is_grib else "netCDF4")
    except (ImportError, RuntimeError):
        raise missing_extra(f"{place} is a grid, which needs the grids extra", "grids") from None
    raw: dict[str, Any] = {"decode_times": False, "decode_timedelta": False, "cache": False}
    if is_grib:
        # cfgrib's index is a pickle beside the file. None is written, and above all none is read.
        keys = ["marsClass", "experimentVersionNumber"]
        backend = {"indexpath": "", "read_keys": keys, "errors": "raise"}
        logging.getLogger("cfgrib").addHandler(logging.NullHandler())
        datasets = reader.open_datasets(str(content), backend_kwargs=backend, **raw)
    else:
        datasets = [xarray.open_dataset(content.resolve(), engine="netcdf4", **raw)]
    return [stack.enter_context(each) for each in datasets]


@contextmanager
def reading_grid(place: str) -> Iterator[None]:
    """Turn the readers' many errors for a damaged file into one that names it."""
    try:
        with warnings.catch_warnings():  # Those of the readers are about their own future.
            warnings.filterwarnings("ignore", module="cfgrib|xarray")
            yield
    except InputError:
        raise
    except Exception as error:
        raise_if_exhausted(error)
        theirs = type(error).__module__.startswith(("gribapi", "pyproj"))
        if not (theirs or isinstance(error, _DAMAGE + _DAMAGED_ZIP)):
            raise
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:120]
        raise InputError(
            f"{place} cannot be read as a model's grid ({cause}). Check it, or download it again."
        ) from error
