"""Reading issued forecasts, airmend's or anyone's, into one table for each step."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.arrays import Ints
from airmend.core.errors import InputError, listed
from airmend.core.flags import HI, LO, column
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR
from airmend.core.steps import infer_step
from airmend.core.validity import is_code
from airmend.core.variables import KEYS, MODEL_SUFFIX, ORIGIN, POLLUTANTS, is_pollutant
from airmend.forecasting.outputs.result import MEAN, threshold_of
from airmend.io.joining.clocks import is_daily, offsets_of
from airmend.io.joining.repeats import UNNAMED
from airmend.io.selection import match_names
from airmend.models.new_data import on_clock
from airmend.standards.outlook import is_category_chance
from airmend.verification.observations import Observations

Unscored = Counter[tuple[str, str, str]]  # Counts by variable, figure and reason.
EVERY = "all"

_KEYS = [ORIGIN, "station", "time"]
_NAMED = "station_is_named"  # False where a file names no station, and may be named for its run.
_NOON = np.timedelta64(12, "h")


def read_issued(
    source: io.Source, reading: Mapping[str, Any], readings: pd.DataFrame, level: float
) -> dict[pd.Timedelta, pd.DataFrame]:
    """The forecasts by their step, shortest first, in the order of their files.

    Grids are sampled at the stations of `readings`. `level` says which quantiles are bounds.
    """
    by_step, too_long = defaultdict(list), []
    for part in io.read_each(source, reading, readings):
        table = part.table
        if ORIGIN not in table:
            raise InputError(
                f"{part.place} does not say when its forecasts were issued. Add a column origin, "
                "or give it to --against if it holds readings."
            )
        if (step := _step(table)) > DAY or "days" in table:
            too_long.append(part.place)
        else:
            by_step[step].append(_standard(table, level).assign(**{_NAMED: part.named}))
    if not by_step:
        raise InputError(f"{too_long[0]} holds means over several days. Verify daily forecasts.")
    if too_long:
        warn(f"Means over several days are not scored: {listed(too_long, 3)}.")
    return {s: _with_shares(pd.concat(by_step[s], ignore_index=True)) for s in sorted(by_step)}


def first_issues(
    table: pd.DataFrame,
    step: pd.Timedelta,
    variables: Sequence[str],
    seen: Observations,
    unscored: Unscored,
) -> pd.DataFrame:
    """The rows that can be scored, with `station` as a position among those of the readings.

    Where a variable was forecast twice from one origin, the first file counts: a later one may
    have had hindsight.
    """
    table = on_clock(table, seen.utc_offsets, "The forecasts")
    if step < DAY and offsets_of(table) and np.isnan(seen.utc_offsets).all():
        warn(
            "The forecasts state their clock, and the readings are taken to keep the same. If "
            "they follow daylight saving, give --timezone."
        )
    table = table.assign(station=_positions(table, seen.stations))
    over = table["time"] + DAY if step == DAY else table["time"]
    unknown = table["station"].to_numpy() < 0
    early = (over <= table[ORIGIN]).to_numpy() & ~unknown
    if (unknown | early).any():
        table = table[~(unknown | early)].reset_index(drop=True)
    table, repeats = _once_each(table, variables)
    unscored[EVERY, EVERY, "no such station in the readings"] += int(unknown.sum())
    unscored[EVERY, EVERY, "not after its origin"] += int(early.sum())
    unscored[EVERY, EVERY, "issued again from the same origin"] += repeats
    return table


def _positions(table: pd.DataFrame, stations: Sequence[str]) -> Ints:
    """Each row's station among the readings', or -1. A lone one needs no name on either side."""
    codes, names = pd.factorize(table["station"])
    known = np.array([at[0] if len(at) == 1 else -1 for at in match_names(names, stations)])
    if (known >= 0).any():
        return known[codes]
    if len(names) == 1:
        nameless = UNNAMED in (names[0], stations[0]) or not table[_NAMED].any()
    else:
        nameless = not (table[_NAMED].any() or table.duplicated([ORIGIN, "time"]).any())
    if nameless and len(stations) == 1:
        return np.zeros(len(table), int)
    raise InputError(
        f"The forecasts are for {listed(names, 4)}, and the readings are from "
        f"{listed(stations, 4)}. Give the stations the same names in both."
    )


def _once_each(table: pd.DataFrame, variables: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """One row for each origin, station and time, and the number of rows that added nothing.

    Each variable's columns come from the first row that has any, since a file may hold just one.
    """
    if _is_rising(table) or (used := ~table.duplicated(_KEYS).to_numpy()).all():
        return table, 0
    key, first = table.groupby(_KEYS, sort=False).ngroup(), table[used].reset_index(drop=True)
    later = np.flatnonzero(~used)
    for name in variables:
        own = [each for each in table if each == name or each.startswith(name + "_")]
        giving = key[table[own].notna().any(axis=1)].drop_duplicates()
        first[own] = table.loc[giving.index, own].set_axis(giving.to_numpy()).reindex(first.index)
        if "scale" in first:  # The first row's index does not rest on a later row's pollutant.
            first["scale"] = first["scale"].mask(first.index.isin(giving[giving.index.isin(later)]))
        used[giving.index] = True
    return first, int((~used).sum())


def _is_rising(table: pd.DataFrame) -> bool:
    """Whether the keys rise from row to row, as in any one file, so that none is repeated."""
    station, time, origin = (np.diff(table[n].to_numpy(np.int64)) for n in (*KEYS[::-1], ORIGIN))
    return bool(np.where(station, station > 0, np.where(time, time > 0, origin > 0)).all())


def _standard(table: pd.DataFrame, level: float) -> pd.DataFrame:
    """A table whose pollutants have their value and bounds under the usual names, without codes."""
    quantiles = {
        (match[1], float(match[2])): name
        for name in table
        if (match := re.fullmatch(r"(.+)_q(\d+(?:\.\d+)?)", name))
    }
    stand_ins = {}
    for name in POLLUTANTS:
        low, median, high = (
            quantiles.get((name, round(50 * (1 + side * level), 6))) for side in (-1, 0, 1)
        )
        values = [name, median, name + MEAN, name + MODEL_SUFFIX]
        for wanted, *others in values, [name + LO, low], [name + HI, high]:
            if wanted not in table and (found := [each for each in others if each in table]):
                stand_ins[str(wanted)] = table[found[0]]
    table = table.assign(**stand_ins)
    codes = {str(n): is_code(n, column(table, n)) for n in table if is_pollutant(n)}
    return table.assign(**{n: table[n].mask(rows) for n, rows in codes.items() if rows.any()})


def _with_shares(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose chances are fractions. If any is above 1, all are taken to be in percent."""
    names = [name for name in table if threshold_of(name) or is_category_chance(name)]
    chances = {name: column(table, name) for name in names}
    if wrong := [name for name, each in chances.items() if ((each < 0) | (each > 100)).any()]:
        raise InputError(f"{wrong[0]} holds values that are no chances. Give them from 0 to 1.")
    if not any((each > 1 + 1e-6).any() for each in chances.values()):
        return table
    note("The forecasts' chances were taken to be in percent.")
    return table.assign(**{name: each / 100 for name, each in chances.items()})


def _step(table: pd.DataFrame) -> pd.Timedelta:
    """The period that each of a file's values stands for."""
    times, origins = table["time"].to_numpy(), table[ORIGIN].to_numpy()
    stamps, lead = np.unique(times[origins == origins[0]]), column(table, "lead")[0]
    by_lead = pd.Timedelta(times[0] - origins[0]) / lead if lead > 0 else HOUR / 60
    if len(stamps) == 1 and by_lead == HOUR:  # At midnight, it would otherwise be a day's.
        return HOUR
    if len(stamps) > 1 and DAY < by_lead == np.diff(stamps).min():
        return by_lead
    stamps = stamps if len(stamps) > 1 else np.unique(times)
    step = DAY if is_daily(table) else infer_step(pd.DataFrame({"time": stamps, "station": 0}))
    of_a_day = np.isin(stamps - stamps.astype("M8[D]"), [0 * _NOON, _NOON]).all()
    return HOUR if step == DAY and not of_a_day else step
