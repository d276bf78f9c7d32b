"""Giving each air station the weather, or the model output, of the nearest place that has it."""

import numpy as np
import pandas as pd

from airmend.core.errors import InputError, listed
from airmend.core.geometry import distances
from airmend.core.messages import note, warn
from airmend.core.steps import infer_step
from airmend.core.variables import ORIGIN, PLACE, SOURCE, UTC_OFFSET
from airmend.io.joining import clocks
from airmend.io.joining.regular import grid_phase, onto_step, regular_step
from airmend.io.joining.repeats import DESCRIPTIVE, by_station, keys_of, settle
from airmend.standards.averaging import resample

_FAR = 100  # km


def join_nearest(
    table: pd.DataFrame, source: pd.DataFrame, label: str, step: pd.Timedelta | None, capture: float
) -> pd.DataFrame:
    """Add a source's columns over each station's own span of time.

    A station that has readings of its own in a column keeps that column as it is.
    """
    stations = table.groupby("station").agg(first=("time", "min"), last=("time", "max"))
    stations["match"] = _match_sources(table, source, label)
    stations["clock"] = by_station(table, [UTC_OFFSET])[UTC_OFFSET]
    names = [name for name in source if name not in (*keys_of(source), *DESCRIPTIVE)]
    measured = table.reindex(columns=names).notna().groupby(table["station"]).any()
    step = step or infer_step(table)
    phase = grid_phase(table, step)
    pieces, rows_of = [], source.groupby("station").indices
    for (match, clock), group in stations.groupby(["match", "clock"], dropna=False):
        rows = source.take(rows_of[match])
        if not np.isnan(clock):
            rows = clocks.moved(rows, clock)
        rows = _at_step(rows, step, phase, capture).drop(columns=list(DESCRIPTIVE), errors="ignore")
        for station, span in group.iterrows():
            own = [] if station == match else measured.columns[measured.loc[station]]
            piece = rows[rows["time"].between(span["first"], span["last"])].drop(columns=own)
            pieces.append(piece.assign(station=station))
    if not any(map(len, pieces)):
        warn(f"The {label} covers none of the stations' times, and is not used.")
        return table
    if kept := list(measured.columns[measured[stations["match"] != stations.index].any()]):
        note(f"Stations that measure {listed(kept)} themselves keep their own readings.")
    joined = pd.concat([table, *filter(len, pieces)], ignore_index=True)
    joined["station"] = joined["station"].astype(table["station"].dtype)
    joined = settle(joined, str, "first")
    constant = joined.columns.intersection([*DESCRIPTIVE, SOURCE])
    joined[constant] = joined[constant].fillna(
        joined.groupby("station")[constant].transform("first")
    )
    return joined


def _match_sources(table: pd.DataFrame, source: pd.DataFrame, label: str) -> list[str]:
    """For each station, in order: the source of the same name, the only one, or the nearest."""
    here, there = by_station(table, PLACE), by_station(source, PLACE)
    if set(here.index) <= set(there.index):
        return list(here.index)
    apart = distances(here.to_numpy(), there.to_numpy())
    unmatched = ~here.index.isin(there.index)
    if len(there) > 1 and np.isnan(apart[unmatched]).any():
        lacking = pd.concat([here[unmatched], there])
        raise InputError(
            f"The {label} has several stations, and the nearest cannot be found without "
            f"coordinates for {listed(lacking.index[lacking.isna().any(axis=1)], 6)}. "
            "Give them with --stations FILE."
        )
    nearest = np.where(unmatched, apart.argmin(axis=1), there.index.get_indexer(here.index))
    farthest = np.nan_to_num(apart[np.arange(len(here)), nearest]).max()
    which = f"of {there.index[0]}" if len(there) == 1 else "of the nearest place that has it"
    reach = f", at most {farthest:,.0f} km away" if farthest else ""
    (warn if farthest > _FAR else note)(f"Each station takes the {label} {which}{reach}.")
    return list(there.index[nearest])


def _at_step(
    rows: pd.DataFrame, step: pd.Timedelta, phase: np.timedelta64, capture: float
) -> pd.DataFrame:
    own = None if ORIGIN in rows else regular_step(rows)
    if own is None or own >= step:
        return onto_step(rows, step, phase)[0]
    averaged = resample(rows.assign(time=rows["time"] - phase), step, capture)
    return averaged.assign(time=averaged["time"] + phase)
