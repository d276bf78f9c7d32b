"""`fill_parquet`: filling a network that is larger than memory, a region at a time.

The files are sorted by station into a store on disk. Each region is then fetched with a border of
stations around it, and filled by an ordinary `Filler`. The border's results are dropped.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airmend import io, quality
from airmend.core.arrays import Floats
from airmend.core.errors import InputError, counted
from airmend.core.files import PathLike, draw_paths, staged_folder
from airmend.core.messages import collected_notes, labelled, note, progress, warn
from airmend.core.options import format_duration, parse_count, parse_duration, parse_names
from airmend.imputation.auto.partition import MOST_STEPS, partition
from airmend.imputation.filler import Filler
from airmend.imputation.methods import METHODS
from airmend.imputation.summary import FillSummary
from airmend.io.partitioned.network import PartitionedNetwork
from airmend.io.partitioned.parquet import ParquetFiles, require_one_table, write_stations
from airmend.io.partitioned.store import RowStore, temporary_store
from airmend.io.text.sources import unpack
from airmend.models.columns import choose_variables

_LARGE_CELLS = 25_000_000  # Rows times columns. Filling so many at once takes about 2 GB.
_REGION_CELLS = 10_000_000
_FEWEST_STATIONS = 40  # One neighbourhood of `auto`.
_AVERAGING = ("step", "step_capture")  # Done to each region, once its readings are checked.
_WHOLE_NETWORK = ("city_mean", "modelled")

Region = tuple[list[str], list[str]]  # Its own stations, and those together with the border.


def fill_parquet(
    data: io.Source,
    output: PathLike,
    *,
    stations_at_once: int | None = None,
    draws: int = 0,
    **options: Any,
) -> FillSummary:
    """Fill Parquet files of any size into one, with only a region of the network in memory.

    The result has the rows and columns that `fill` gives. Each region has a model of its own, so
    estimates differ a little. The output's folder needs room for a few copies of the data.

    Args:
        data: Paths, globs or folders. The files have the same columns, and rows in any order.
        stations_at_once: The size of a region with its border. By default, as many as have ten
            million cells, and at least 40.
        draws: Also write so many completed data sets, as `OUTPUT_draw1.parquet` and so on.
        options: Those of `Filler`, and those of `read` but for `city_mean` and `modelled`.
    """
    filler = Filler(
        **{name: options.pop(name) for name in Filler().get_params() if name in options}
    )
    METHODS.create(filler.method, filler.settings)
    filler._options()  # A wrong one is refused now, and not once all the data are read.
    if stations_at_once is not None:
        parse_count("stations_at_once", stations_at_once, least=2)
    files = _suitable_files(data, output, options)
    require_one_table(files, options)
    outputs = [Path(output), *draw_paths(output, parse_count("draws", draws))]
    others = [each for each in (filler.overrides, options.get("stations")) if each is not None]
    for path in outputs:
        io.require_output(path, [*files.paths, *others])
    averaging = {name: options.pop(name) for name in _AVERAGING if name in options}

    with staged_folder(Path(output).parent) as scratch, ExitStack() as stack:
        stack.enter_context(collected_notes(shown=True))  # So that no piece repeats another's.
        source, *results = (stack.enter_context(temporary_store(scratch)) for _ in [data, *outputs])
        network = PartitionedNetwork.read(files, source, scratch, **options)
        targets, _ = choose_variables(
            network.table([]), parse_names(filler.variables), parse_names(filler.inputs)
        )
        averaging = _to_one_step(network, targets, averaging)
        regions = _regions(network, targets, stations_at_once)
        stations = list(network.places.index)
        if filler.overrides is not None:
            filler.overrides = quality.overrides_for(filler.overrides, stations)
        summaries = []
        for number, region in enumerate(progress(regions, "Filling regions"), 1):
            scratch.touch()  # Or, after a day, another job would clear it away as abandoned.
            with labelled(f"Region {number} and its border: "):
                summaries.append(_fill_region(network, region, filler, averaging, results))
        for store, path in zip(results, outputs, strict=True):
            write_stations(store, stations, len(network.times), scratch / path.name)
    return FillSummary.pooled(summaries)


def needs_regions(data: io.Source, output: PathLike, reading: Mapping[str, Any]) -> bool:
    """Whether files are too large to fill at once, and such as `fill_parquet` takes."""
    try:
        files = _suitable_files(data, output, reading)
        if files.cells <= _LARGE_CELLS:
            return False
        require_one_table(files, reading)
    except InputError:
        return False
    return True


def _suitable_files(data: io.Source, output: PathLike, reading: Mapping[str, Any]) -> ParquetFiles:
    if not str(output).lower().endswith(".parquet"):
        raise InputError(f"{output}: filling in regions writes Parquet. End the name in .parquet.")
    for name in _WHOLE_NETWORK:
        if reading.get(name):
            option = name.replace("_", "-")
            raise InputError(f"--{option} needs the whole network at once. Use `airmend convert`.")
    sources = unpack(data)
    if not all(isinstance(each, Path) for each in sources):
        raise InputError("fill_parquet takes files. For a table in memory, use fill.")
    paths = io.expand(sources)
    listing = reading.get("stations")  # It may lie in the folder of data.
    skipped = [] if listing is None else [path.resolve() for path in io.expand(listing)]
    kept = [path for path in paths if path.resolve() not in skipped]
    return ParquetFiles.of(kept or paths, reading.get("column"))


def _to_one_step(
    network: PartitionedNetwork, targets: Sequence[str], averaging: dict[str, Any]
) -> dict[str, Any]:
    """A region of quick stations must not keep a shorter step than the others."""
    shortest = network.step
    step = max([shortest, *(each for name in targets for each in network.steps.get(name, ()))])
    if not shortest <= parse_duration("step", averaging.get("step") or shortest) < step:
        return averaging
    warn(f"Averaged all stations to {format_duration(step)}, the longest of their steps.")
    return averaging | {"step": step}


def _regions(network: PartitionedNetwork, targets: Sequence[str], most: int | None) -> list[Region]:
    columns = network.table([])
    names, places = network.places.index, network.places.to_numpy()
    if most is None:
        most = max(_REGION_CELLS // (len(network.times) * columns.shape[1]), _FEWEST_STATIONS)
        if len(names) < 1.5 * most:  # Two regions would be mostly each other's border.
            most = len(names)
    values: Floats = np.empty((0, len(names)))
    if len(names) > most and np.isnan(places).any():
        values = network.ranks(max(targets, key=network.readings.__getitem__), MOST_STEPS)
    groups = partition(places, values, most)
    note(f"Filling {counted(len(names), 'station')} in {counted(len(groups), 'region')}.")
    return [(list(names[group.core]), list(names[group.stations])) for group in groups]


def _fill_region(
    network: PartitionedNetwork,
    region: Region,
    template: Filler,
    averaging: Mapping[str, Any],
    results: Sequence[RowStore],
) -> FillSummary:
    """Put the region's filled rows in the first store, and a draw in each of the others."""
    own, stations = region
    overrides = template.overrides
    if overrides is not None:
        overrides = quality.overrides_at(overrides, stations)
    data = quality.prepare(network.table(stations), template.check, overrides, **averaging)
    filler = copy(template).set_params(overrides=overrides)
    completion = filler.fit_complete(data)

    def keep(table: pd.DataFrame, store: RowStore) -> pd.DataFrame:
        table = table[table["station"].isin(own)]
        store.add(table, table["station"])
        return table

    summary = FillSummary.of(filler, keep(completion.table(), results[0]))
    if len(results) > 1:
        for table, store in zip(completion.draws(len(results) - 1), results[1:], strict=True):
            keep(table, store)
    return summary
