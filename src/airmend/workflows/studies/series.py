"""From the user's table to the one series that a study takes, saying how it differs."""

import pandas as pd

from airmend.core.errors import InputError, counted, listed
from airmend.core.flags import is_estimate
from airmend.core.options import DAY
from airmend.core.variables import MODEL_SUFFIX, describe
from airmend.quality import Data, prepare
from airmend.report import wording
from airmend.workflows.studies.design import Design

FEWEST_DAYS = 60


def study_series(design: Design, source: Data) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The study's one series, its input columns, and sentences on how the data differ."""
    data = prepare(source)
    table = _readings(
        data.checked(data.variables).table if data.step or data.city_mean else data.table
    )
    table = _at_station(design, table)
    if (step := prepare(table).step_for(design.needs)) > design.step:
        raise InputError(
            f"This study needs {wording.step_adjective(design.step)} readings, and these are "
            f"{wording.step_adjective(step)}. Give other files."
        )
    table, differences = _in_period(design, table)
    measured = [name for name in table.select_dtypes("number") if table[name].notna().any()]
    if lacking := [name for name in design.needs if name not in measured]:
        raise InputError(
            f"This study needs {listed(design.needs)}, and the data have no reading of "
            f"{listed(lacking)}. Give other files, or name the columns with --column."
        )
    stations = table.loc[table[design.needs[0]].notna(), "station"].unique()
    table = table[["time", "station", *measured]]
    several = table["station"].nunique() > 1
    data = prepare(table, step=design.step, city_mean=several)
    if several or data.steps.rows.min() < design.step:
        table = _readings(data.checked(data.variables).table)
    table = _trimmed(design, table)

    first, last = (wording.date(time) for time in table["time"].iloc[[0, -1]])
    what = f"the mean of {len(stations)} stations" if len(stations) > 1 else stations[0]
    differences.insert(0, f"Our series is {what}, from {first} to {last}.")
    if absent := [describe(name).label for name in design.inputs if name not in measured]:
        differences.append(f"The data lack these of its inputs: {listed(absent)}.")
    inputs = [name for name in (*design.needs, *design.inputs) if name in measured]
    inputs += [name for name in measured if design.modelled and name.endswith(MODEL_SUFFIX)]
    return table, inputs, differences


def _readings(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its estimates emptied, since a study takes every value for a reading."""
    columns = table.select_dtypes("float")
    return table.assign(**{name: table[name].mask(is_estimate(table, name)) for name in columns})


def _at_station(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    stations = table["station"].unique()
    if design.station is None or len(stations) == 1:
        return table
    own = table["station"].str.casefold() == design.station.casefold()
    if not own.any():
        raise InputError(
            f"This study takes one series, and the data have {listed(stations)}, but no "
            f"{design.station}. Choose one with --station, or average them with --city-mean."
        )
    return table[own]


def _in_period(design: Design, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows in the study's period, or all if it holds too few; and a sentence on which."""
    if design.period is None:
        return table, []
    first, last = map(pd.Timestamp, design.period)
    text = f"The study's period is {wording.dates(first, last)}"
    inside = table[table["time"].between(first, last + DAY, inclusive="left")]
    if _days(design, inside) >= FEWEST_DAYS:
        return inside, [f"{text}."]
    return table, [f"{text}. The data hold too little of it, so their own period is used."]


def _trimmed(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    """The rows from the main pollutant's first reading to its last; too few days are refused."""
    if (days := _days(design, table)) < FEWEST_DAYS:
        raise InputError(
            f"A study needs {FEWEST_DAYS} days with readings of {design.needs[0]}, and the data "
            f"have {counted(days, 'day')}. Give a longer record."
        )
    read = table.loc[table[design.needs[0]].notna(), "time"]
    return table[table["time"].between(read.min(), read.max())].reset_index(drop=True)


def _days(design: Design, table: pd.DataFrame) -> int:
    name = design.needs[0]
    return table.loc[table[name].notna(), "time"].dt.normalize().nunique() if name in table else 0
