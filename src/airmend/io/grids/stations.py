"""Grids among the files of `read`, as tables at the stations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.errors import InputError, counted, listed
from airmend.core.messages import note, progress, warn
from airmend.core.variables import MODEL, ORIGIN, PLACE, SOURCE, UTC_OFFSET
from airmend.io.formats.declaration import Format
from airmend.io.grids import cells
from airmend.io.grids.opening import GridSource
from airmend.io.grids.sampling import open_grid
from airmend.io.joining import clocks
from airmend.io.joining.joins import has_air, is_model
from airmend.io.joining.repeats import DESCRIPTIVE, by_station, keys_of, settle
from airmend.io.layout.pipeline import PLACE_NAME, FileTable
from airmend.io.options import Options

GRID = Format("a model's grid", lambda block: False, model=True)


def with_grids(
    parts: list[FileTable],
    grids: Sequence[GridSource],
    options: Options,
    stations: pd.DataFrame | None,
    all_modelled: bool = False,
) -> list[FileTable]:
    """The tables, with each table of cells and each of `grids` sampled at the stations.

    Those are the stations of the measurements among `parts`. If there are none, they are
    `stations`, which has `lat` and `lon` by name. Future values are `all_modelled`.
    """
    gridded = [part for part in parts if _is_gridded(part.table, all_modelled, stations)]
    if not (gridded or grids):
        return parts
    others = [part for part in parts if part not in gridded]
    measured = [part.table for part in others if not (all_modelled or is_model(part.table))]
    if measured := [table for table in measured if has_air(table)] or measured:
        stations = places_in(*measured)
    if stations is None and not grids:
        return parts
    if stations is None or stations.isna().any(axis=1).all():
        raise InputError(
            f"{(grids or gridded)[0].place} is a grid, which is read at the stations. "
            "Give their coordinates with --stations FILE."
        )
    if (unplaced := stations.isna().any(axis=1)).any():
        warn(
            f"Without coordinates, so given no model's values: {listed(stations.index[unplaced])}."
        )
    sampled = []
    outside: dict[tuple, str] = {}
    for part, inside in _sampled(gridded, grids, options, stations.fillna(0), ~unplaced.to_numpy()):
        if not inside.any():
            raise InputError(
                f"No station lies within the grid of {part.place}. Check their coordinates, such "
                f"as {stations['lat'].dropna().iloc[0]:g},{stations['lon'].dropna().iloc[0]:g} "
                "(latitude first)."
            )
        outside.setdefault(tuple(stations.index[~inside & ~unplaced]), part.place)
        sampled.append(replace(part, table=_tidied(part.table, stations, inside, bool(measured))))
    if all_modelled:
        _mark_runs([part for part in sampled if part.format is GRID])
    _report(sampled, outside, len(stations))
    return others + (_latest_runs(sampled) if measured else sampled)


def places_in(*tables: pd.DataFrame) -> pd.DataFrame:
    """The `lat` and `lon` of the tables' stations, by name."""
    return pd.concat(by_station(each, PLACE) for each in tables).groupby(level=0).first()


def _is_gridded(table: pd.DataFrame, modelled: bool, stations: pd.DataFrame | None) -> bool:
    """Whether a table's places are a model's cells.

    Two of three signs tell that: they have no names, they form a lattice, and they hold a model's
    values. Places that are named as the `stations` are never cells.
    """
    if not set(PLACE) <= set(table.columns):
        return False
    unnamed, modelled = PLACE_NAME.fullmatch(table["station"].iloc[0]), modelled or is_model(table)
    if not (unnamed or modelled) or len(places := places_in(table).dropna()) < 2:
        return False
    if stations is not None and places.index.isin(stations.index).any():
        return False
    return bool(unnamed and modelled) or _is_lattice(places)


def _is_lattice(places: pd.DataFrame) -> bool:
    rows, columns = places.nunique()
    return min(rows, columns) > 1 and len(places) > 3 and 2 * len(places) > rows * columns


def _sampled(
    parts: list[FileTable],
    grids: Sequence[GridSource],
    options: Options,
    stations: pd.DataFrame,
    placed: Mask,
) -> Iterator[tuple[FileTable, Mask]]:
    places = stations.to_numpy()
    for part in parts:
        keys, values, inside = from_cells(part.table, places)
        yield replace(part, table=_table(keys, values, stations.index)), inside & placed
    for source in progress(grids, "Sampling", if_many=True):
        with open_grid(source, options) as grid:
            sample = grid.sample(places, period=options.period)
        keys = pd.DataFrame({"time": sample.times, UTC_OFFSET: 0.0})
        if sample.origins is not None:
            keys[ORIGIN] = sample.origins
        table = _table(keys, sample.values, stations.index)
        if options.zone and len(table):
            table = clocks.moved(table, clocks.standard_offset(options.zone, table["time"].max()))
        yield FileTable(table, GRID, source.place, "", "", True), sample.inside & placed


def from_cells(table: pd.DataFrame, places: Floats) -> tuple[pd.DataFrame, dict[str, Floats], Mask]:
    """The distinct times of a table of cells, its numbers at the places, and which are inside."""
    known = places_in(table).dropna()
    if _is_lattice(known):
        (row, lats), (column, lons) = (pd.factorize(known[each], sort=True) for each in PLACE)
        weights = cells.regular(lats.to_numpy(), lons.to_numpy())(places)
        numbers = np.full((len(lats), len(lons)), -1)
        numbers[row, column] = np.arange(len(known))
        around = numbers[weights.cells]
    else:
        weights = cells.scattered(*known.to_numpy().T)(places)
        around = weights.cells[0]
    used, corner = np.unique(around, return_inverse=True)
    rows = table[table["station"].isin(known.index[used[used >= 0]])]
    stamps = rows[[*keys_of(rows)[1:], *rows.columns.intersection([UTC_OFFSET])]]
    time = stamps.groupby(keys_of(rows)[1:]).ngroup().to_numpy()
    cell, values = np.searchsorted(used, known.index.get_indexer(rows["station"])), {}
    for name in rows.select_dtypes("number").columns.difference(DESCRIPTIVE, sort=False):
        array = np.full((time.max(initial=-1) + 1, len(used)), np.nan)
        array[time, cell] = rows[name].to_numpy(float, na_value=np.nan)
        values[name] = weights.applied(array[:, corner.reshape(around.shape)], name == "wd")
    return stamps.groupby(time).first(), values, weights.inside


def _table(keys: pd.DataFrame, values: dict[str, Floats], stations: pd.Index) -> pd.DataFrame:
    table = keys.take(np.tile(np.arange(len(keys)), len(stations))).reset_index(drop=True)
    table.insert(1, "station", stations.repeat(len(keys)).astype(str))
    return table.assign(**{name: each.T.ravel() for name, each in values.items()})


def _tidied(
    table: pd.DataFrame, stations: pd.DataFrame, inside: Mask, joined: bool
) -> pd.DataFrame:
    """A sampled table, which is to be `joined` to measurements or not.

    If it is, a station outside the grid keeps empty rows, or it would get its neighbour's values.
    """
    covered = table["station"].isin(stations.index[inside])
    names = table.columns.difference([*keys_of(table), UTC_OFFSET])
    table = table.assign(**{name: table[name].where(covered) for name in names})
    table = settle(table if joined else table[covered], str)
    places = {name: table["station"].map(stations[name]) for name in PLACE}
    table = table.assign(**places, **{SOURCE: MODEL})
    last = table.columns.intersection([*DESCRIPTIVE, SOURCE])
    return table[[*table.columns.drop(last), *last]]


def _latest_runs(parts: list[FileTable]) -> list[FileTable]:
    """The forecasts among them as one table, in which each time has the latest run's values."""
    runs = [part for part in parts if ORIGIN in part.table]
    if not runs:
        return parts
    table = pd.concat([part.table for part in runs], ignore_index=True)
    table = table.sort_values(ORIGIN, kind="stable").drop(columns=ORIGIN)
    table = table.groupby(["station", "time"], as_index=False).last()[table.columns]
    return [*(part for part in parts if part not in runs), replace(runs[0], table=table)]


def _mark_runs(parts: list[FileTable]) -> None:
    """Files of one model that mostly overlap are its runs. WRF's and CMAQ's do not say so."""
    if len({tuple(part.table) for part in parts}) != 1 or ORIGIN in parts[0].table:
        return
    times = pd.concat(part.table["time"].drop_duplicates() for part in parts)
    if times.duplicated(keep=False).mean() > 0.5:
        note("The grids overlap, so each is taken for a run that was issued at its first time.")
        for part in parts:
            part.table.insert(2, ORIGIN, part.table["time"].min())


def _report(sampled: list[FileTable], outside: dict[tuple, str], stations: int) -> None:
    for names, place in outside.items():
        if names:
            warn(f"Outside the grid of {place}, so given none of its values: {listed(names)}.")
    columns = dict.fromkeys(name for part in sampled for name in part.table)
    given = [name for name in columns if name not in ("time", "station", SOURCE, *DESCRIPTIVE)]
    note(
        f"Sampled {counted(len(sampled), 'grid')} at {counted(stations, 'station')}, as model "
        f"output: {listed(given)}."
    )
