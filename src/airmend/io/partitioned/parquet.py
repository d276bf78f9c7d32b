"""Reading and writing Parquet files that are too large for memory, a few stations at a time."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from airmend.core.errors import InputError, counted, listed, raise_if_exhausted
from airmend.core.messages import Message, collected_notes, heard_by, progress, tell
from airmend.io.files import is_named_as_model
from airmend.io.joining.joins import has_air, is_model, own_step
from airmend.io.layout.headers import fold, parse_header
from airmend.io.options import read_as_one
from airmend.io.partitioned.store import RowStore, temporary_store
from airmend.io.reader import read
from airmend.io.text.limits import require_shape
from airmend.io.text.sheets import open_parquet

CELLS = 2_000_000  # Handled at once.

_HEAD_ROWS = 50_000
_REMEDY = "so it cannot be read in pieces. Put the data in one file with `airmend convert`."
_ROW = "airmend row"  # A column that numbers the rows of all the files, for messages.
_FRAME = re.compile(r"(?:The|a) DataFrame(?:, row (\d+))?")  # How `read` names what it is given.


@dataclass(frozen=True)
class ParquetFiles:
    """Files that have the same columns, one of which names each row's station.

    Attributes:
        rows: How many each file has.
        schema: The columns, with types that suit every file.
        station: That column's header.
    """

    paths: list[Path]
    rows: list[int]
    schema: pa.Schema
    station: str

    @classmethod
    def of(cls, paths: Sequence[Path], column: Mapping[str, str] | None = None) -> Self:
        """Look at the files' layout, given `read`'s `column`. No rows are read."""
        rows, schemas = [], []
        for path in paths:
            with _opened(path) as file:
                rows.append(file.metadata.num_rows)
                schemas.append(_without_row_labels(file.schema_arrow))
            require_shape(str(path), 0, len(schemas[-1]))
            if sorted(schemas[-1].names) != sorted(schemas[0].names):
                raise InputError(
                    f"{path} has other columns than {paths[0]}. Join them with `airmend convert`."
                )
        if not any(rows):
            raise InputError(f"{paths[0]} has a header but no rows. Export it again.")
        station = _station_header(paths[0], schemas[0].names, column)
        return cls(list(paths), rows, _common_schema(paths, schemas), station)

    @property
    def columns(self) -> list[str]:
        """The headers that all the files share."""
        return self.schema.names

    @property
    def cells(self) -> int:
        """The number of cells in all the files."""
        return sum(self.rows) * len(self.columns)

    def head(self, path: Path) -> pd.DataFrame:
        """The first rows of one of the files."""
        with _opened(path) as file:
            first = islice(file.iter_batches(_HEAD_ROWS, use_threads=False), 1)
            return pa.Table.from_batches(first, file.schema_arrow).to_pandas()

    def read_partitions(self, scratch: Path, **options: Any) -> Iterator[pd.DataFrame]:
        """Yield standard tables, each with all rows of some stations, however the files are sorted.

        Args:
            scratch: A folder with room for a copy of the data.
            options: Those of `read`'s that apply to each station alone.
        """
        rows: Counter[str] = Counter()
        for table in self._tables([self.station]):
            rows.update(self._stations(table).value_counts().to_dict())
        partition_of = (pd.Series(rows).sort_index() * len(self.columns)).cumsum() // CELLS
        with temporary_store(scratch) as store:
            done = 0
            for table in self._tables(self.columns):
                numbered = table.append_column(_ROW, pa.array(done + np.arange(len(table))))
                station, names = self._stations(table).factorize()
                store.add(numbered, partition_of[names].to_numpy()[station])
                done += len(table)
            for partition in progress(partition_of.unique(), "Reading"):
                yield self._read(store.take([partition]).to_pandas(), options)

    def _tables(self, columns: list[str]) -> Iterator[pa.Table]:
        size = max(CELLS // len(self.columns), 1)
        types = pa.schema(map(self.schema.field, columns), self.schema.metadata)
        for path in self.paths:
            with _opened(path) as file:
                for batch in file.iter_batches(size, columns=columns, use_threads=False):
                    yield pa.Table.from_batches([batch]).select(columns).cast(types)

    def _stations(self, table: pa.Table) -> pd.Series:
        return table[self.station].cast(pa.string()).fill_null("").to_pandas()

    def _read(self, frame: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
        """`read`, with messages that name the files and their own rows."""
        numbers, starts = frame.pop(_ROW).to_numpy(), np.cumsum([0, *self.rows])

        def place(match: re.Match[str]) -> str:
            if match[1] is None:
                return (
                    str(self.paths[0]) if len(self.paths) == 1 else counted(len(self.paths), "file")
                )
            number = numbers[int(match[1])]
            file = np.searchsorted(starts, number, "right") - 1
            return f"{self.paths[file]}, row {number - starts[file]}"

        said: list[Message] = []
        try:
            with heard_by(said.append):
                table = read(frame, **options)
        except InputError as error:
            raise InputError(_FRAME.sub(place, error.args[0])) from None
        for level, text in said:
            tell((level, _FRAME.sub(place, text)))
        return table


def write_stations(store: RowStore, stations: Sequence[str], rows: int, path: Path) -> None:
    """Write stations of up to so many `rows` each as one Parquet file, in the order given."""
    assert store.schema is not None
    at_once = max(CELLS // (rows * len(store.schema)), 1)
    with pq.ParquetWriter(path, store.schema, compression="zstd") as writer:
        for start in progress(range(0, len(stations), at_once), "Writing"):
            writer.write_table(store.take(stations[start : start + at_once]))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # With a buffer, even one huge row group is read a little at a time.
        with open_parquet(str(path), path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise_if_exhausted(error)
        raise InputError(
            f"{path} is not a Parquet file, or is damaged. Only Parquet is read in pieces."
        ) from error


def _without_row_labels(schema: pa.Schema) -> pa.Schema:
    """pandas stores the row numbers of a table that was filtered or sorted, and not of others."""
    at = schema.get_field_index("__index_level_0__")
    return schema.remove(at) if at >= 0 and pa.types.is_integer(schema.types[at]) else schema


def _common_schema(paths: Sequence[Path], schemas: list[pa.Schema]) -> pa.Schema:
    """Where types differ, such as whole numbers in one year, the one that holds both."""
    if all(each.equals(schemas[0]) for each in schemas):
        if len(set(schemas[0].names)) < len(schemas[0]):
            raise InputError(f"{paths[0]} has two columns of one name. Use `airmend convert`.")
        return schemas[0]
    common = pa.schema([])
    for path, schema in zip(paths, schemas, strict=True):
        plain = pa.schema(
            (each.name, each.type.value_type if pa.types.is_dictionary(each.type) else each.type)
            for each in schema
        )
        try:
            common = pa.unify_schemas([common, plain], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(
                f"{path} has other types of column than {paths[0]}. "
                "Join them with `airmend convert`."
            ) from error
    return common


def _station_header(path: Path, headers: list[str], column: Mapping[str, str] | None) -> str:
    """The user's choice, or else the header that `read` would prefer."""
    chosen = {fold(header) for header, role in (column or {}).items() if fold(role) == "station"}
    found = [header for header in headers if fold(header) in chosen] or sorted(
        (header for header in headers if parse_header(header).role == "station"),
        key=lambda header: (header != "station", parse_header(header).rank),
    )
    if not found:
        raise InputError(
            f"{path} has no column of stations among {listed(headers)}. "
            "Name it with --column HEADER=station."
        )
    return found[0]


def require_one_table(files: ParquetFiles, reading: Mapping[str, Any]) -> None:
    """Refuse files that cannot be read as one table, going by their names and their first rows.

    `read` treats a file of model output, of other stations' weather, or with another step
    differently from the rest. As more rows of one table, its values would pass for readings.
    """
    for path in files.paths:
        if is_named_as_model(path.stem, files.columns):
            raise InputError(f"{path} is named like a model's output, {_REMEDY}")
    if len(files.paths) == 1:
        return
    models, air, weather = [], set(), {}
    steps: dict[str, pd.Timedelta] = {}
    for path in files.paths:
        if (sample := _sample(files, path, reading)) is None:
            continue
        stations = set(sample["station"].unique())
        if is_model(sample):
            models.append(path)
        if has_air(sample):
            air |= stations
        else:
            weather[path] = stations
        step = own_step(sample)
        if step and any(steps.setdefault(name, step) != step for name in stations):
            raise InputError(f"{path} has another step than an earlier file, {_REMEDY}")
    if 0 < len(models) < len(files.paths):
        raise InputError(f"{models[0]} holds a model's output, {_REMEDY}")
    for path, stations in weather.items():
        if air and air.isdisjoint(stations):
            raise InputError(f"{path} holds the weather of other stations, {_REMEDY}")


def _sample(files: ParquetFiles, path: Path, reading: Mapping[str, Any]) -> pd.DataFrame | None:
    """A file's first rows; None if they cannot be read, which the real reading will explain."""
    options: dict[str, Any] = {name: reading.get(name) for name in ("column", "date_order")}
    sample = None
    # An error after the reading means only that these rows lack a variable that `column` names.
    with suppress(InputError), collected_notes(), read_as_one():
        sample = read(files.head(path), prefer="first", **options)
    return sample
