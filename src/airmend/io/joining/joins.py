"""Bringing the tables of several files onto one clock, and into one table."""

from collections import Counter
from itertools import groupby

import numpy as np
import pandas as pd

from airmend.core.errors import InputError, counted, listed
from airmend.core.flags import FLAG, FLAGS, MISSING, OK
from airmend.core.messages import note, warn
from airmend.core.options import DAY, HOUR, format_duration
from airmend.core.steps import PART, PART_DAILY, infer_step
from airmend.core.variables import (
    INDEX_PREFIX,
    MODEL,
    MODEL_SUFFIX,
    ORIGIN,
    POLLUTANTS,
    SOURCE,
    UTC_OFFSET,
    WEATHER,
    is_pollutant,
)
from airmend.io.joining import clocks
from airmend.io.joining.nearest import join_nearest
from airmend.io.joining.repeats import settle
from airmend.io.layout.pipeline import FileTable
from airmend.io.text.units import quantity, variable_beside
from airmend.standards.averaging import resample

_ROWS_FOR_A_STEP = 3


def combine(parts: list[FileTable], prefer: str | None, capture: float) -> pd.DataFrame:
    """One table: the air stations, each with the weather and model output that serve it."""
    if len(parts) == 1:
        return parts[0].table
    _require_one_kind(parts)
    _share_clock(parts)
    air = [part for part in parts if has_air(part.table)] or parts
    main = [part for part in air if not is_model(part.table)] or air
    chosen = set(main)
    others = [part for part in parts if part not in chosen]
    models = [part for part in others if has_air(part.table)]
    weather = [part for part in others if not has_air(part.table)]
    step = _shortest_step(main, capture)
    table = _merged(main, prefer)
    for label, group in ("weather", weather), ("model output", models):
        for _, same in groupby(sorted(group, key=_is_modelled), _is_modelled):
            source = _merged(list(same), prefer).drop(columns=SOURCE, errors="ignore")
            modelled = {name: name + MODEL_SUFFIX for name in source if name in POLLUTANTS}
            table = join_nearest(table, source.rename(columns=modelled), label, step, capture)
    return table


def _is_modelled(part: FileTable) -> bool:
    """Measured weather is used before modelled weather."""
    return is_model(part.table)


def has_air(table: pd.DataFrame) -> bool:
    """Whether a table is more than weather."""
    names = [str(name).removeprefix(INDEX_PREFIX).removesuffix(MODEL_SUFFIX) for name in table]
    names = [variable_beside(name) or name for name in names]
    return any(map(is_pollutant, names)) or WEATHER.keys().isdisjoint(map(quantity, names))


def is_model(table: pd.DataFrame) -> bool:
    """Whether a table is a model's output, and not measurements."""
    return SOURCE in table and bool((table[SOURCE].astype(str) == MODEL).all())


def _require_one_kind(parts: list[FileTable]) -> None:
    issued = [part for part in parts if ORIGIN in part.table]
    if 0 < len(issued) < len(parts):
        raise InputError(
            f"{issued[0].place} holds forecasts, since it has an origin column, and the other "
            "files do not. Leave it out, or give it to --future."
        )


def _share_clock(parts: list[FileTable]) -> None:
    """Move what is in UTC, for want of a local clock, to that of the other files."""
    unknown, local, utc = [], [], []
    for part in parts:
        if not (offsets := clocks.offsets_of(part.table)):
            unknown.append(part)
        elif part.format.local or offsets != {0}:
            local.append(part)
        elif not clocks.is_daily(part.table):
            utc.append(part)
    if utc and unknown and not local:
        raise clocks.unknown_clock(utc[0].place, unknown[0].place)
    if not (utc and local):
        return
    homes = [part for part in local if has_air(part.table)] or local
    stations = pd.concat(part.table.groupby("station")[UTC_OFFSET].min() for part in homes)
    targets = stations.groupby(level=0).min().dropna().unique()
    for part in utc:
        if len(targets) == 1:
            part.table = clocks.moved(part.table, targets[0])
        elif has_air(part.table) and not is_model(part.table):
            raise InputError(
                f"{part.place} is in UTC, and the other files are on several clocks. "
                "Choose one with --timezone."
            )
    if len(targets) == 1 and targets[0]:
        note(
            f"Moved {_files(utc)} from UTC to {clocks.format_offset(targets[0])}, the local clock."
        )


def own_step(table: pd.DataFrame) -> pd.Timedelta | None:
    """The step that a table shows beyond doubt. A few scattered rows show none."""
    times = table["time"].to_numpy()
    if all(len(pd.unique(part)) < _ROWS_FOR_A_STEP for part in (times[:50], times)):
        return None
    if clocks.is_daily(table):
        return DAY
    step = infer_step(table)
    return step if np.median(np.abs(np.diff(times))) <= step.to_numpy() * 1.5 else None


def _shortest_step(parts: list[FileTable], capture: float) -> pd.Timedelta | None:
    """The shortest of the tables' steps, each of which they keep wherever a join can show it.

    Otherwise all are averaged to the longest.
    """
    if ORIGIN in parts[0].table:
        return None
    steps = {part: step for part in parts if (step := own_step(part.table))}
    if len(set(steps.values())) < 2 or _stay_apart(steps):
        return min(steps.values(), default=None)
    step = max(steps.values())
    finer = [part for part in steps if steps[part] < step]
    for part in finer:
        part.table = resample(part.table, step, capture)
    warn(f"Averaged {_files(finer)} to {format_duration(step)}, the step of the other files.")
    return step


def _stay_apart(steps: dict[FileTable, pd.Timedelta]) -> bool:
    """Whether each series will show its steps by its stamps, once the tables are joined.

    It cannot if it has two steps at once, or too few values at the longer.
    """
    stretches = []
    for part, step in steps.items():
        for name in filter(is_pollutant, part.table):
            held = part.table.loc[part.table[name].notna()].groupby("station")["time"]
            spans = held.agg(first="min", last="max", values="size").reset_index()
            stretches.append(spans.assign(variable=name, step=step))
    if not stretches:
        return False
    spans = pd.concat(stretches)
    pairs = spans.merge(spans, on=["station", "variable"], suffixes=("", "_finer"))
    pairs = pairs[pairs["step"] > pairs["step_finer"]]
    overlap = pairs["first"] <= pairs["last_finer"]
    overlap &= pairs["first_finer"] < pairs["last"] + pairs["step"]
    needed = np.select([pairs["step"] == DAY, pairs["step"] <= HOUR], [PART_DAILY, PART], np.inf)
    return not (overlap | (pairs["values"] <= needed)).any()


def _files(parts: list[FileTable]) -> str:
    places = list(dict.fromkeys(part.place for part in parts))
    return places[0] if len(places) == 1 else counted(len(places), "file")


def _merged(parts: list[FileTable], prefer: str | None) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0].table
    table = pd.concat([part.table for part in parts], ignore_index=True)
    for name in table:
        if table[name].dtype == FLAGS and (variable := name.removesuffix(FLAG)) in table:
            unflagged = np.where(table[variable].isna(), MISSING, OK)
            table[name] = table[name].fillna(pd.Series(unflagged, dtype=FLAGS))
    ends = np.cumsum([len(part.table) for part in parts])
    counts: Counter[str] = Counter()
    monitors = all(part.format.file_per_monitor for part in parts)
    table = settle(
        clocks.on_standard_time(table),
        lambda row: parts[np.searchsorted(ends, row, side="right")].place,
        prefer or ("mean" if monitors else None),
        counts,
    )
    if tally := listed(f"{what} ({number:,})" for what, number in counts.items() if number):
        note(f"Where the files overlap: {tally}.")
    return table
