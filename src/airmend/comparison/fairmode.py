"""FAIRMODE's forecast quality indicator, from a comparison's predictions.

It is defined on daily mean PM, the daily maximum of 8-hour mean ozone, and hourly NO2. Forecast
day 0 is the first 24 hours after an origin. Persistence repeats the 24 hours before the origin.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from airmend.core.options import DAY, HOUR, parse_duration
from airmend.scoring.metrics import FAIRMODE, forecast_mqi

_VALUES = ["observed", "predicted", "day_before"]
_NEEDED = [*_VALUES, "trial", "origin", "station", "lead"]
_WHOLE_DAYS = {"variable", "method", "station", "forecast_day", "scenario", "seed"}
_CAPTURE = 0.75
_SHARE_OF_STATIONS = 0.9
_OZONE_WINDOW = 8 * HOUR


def mqi_by(
    rows: pd.DataFrame, keys: list[str], settings: Mapping[str, Any]
) -> dict[tuple, float] | None:
    """The indicator that nine in ten stations meet, in each group of `keys` where it is defined.

    None for fills, and for groups that cut through forecast days.
    """
    if "day_before" not in rows or not _WHOLE_DAYS.issuperset(keys):
        return None
    step = parse_duration("step", settings["step"])
    found = {}
    for key, positions in rows.groupby(keys, observed=True).indices.items():
        variable = key[0]
        if variable not in FAIRMODE or (step > HOUR and not variable.startswith("pm")):
            continue
        group = pd.DataFrame({name: rows[name].array[positions] for name in _NEEDED})
        if len(group := group.dropna(subset="day_before")):
            station, observed, predicted, before = _statistic(group, variable, step)
            parts = pd.Series(station).groupby(station).indices.values()
            each = [forecast_mqi(observed[at], predicted[at], before[at], variable) for at in parts]
            found[key] = float(np.quantile(each, _SHARE_OF_STATIONS)) if each else np.nan
    return found


def _statistic(rows: pd.DataFrame, variable: str, step: pd.Timedelta) -> tuple[np.ndarray, ...]:
    """The station and the `_VALUES` of every period that has enough readings."""
    steps = (HOUR if variable == "no2" else DAY) // step
    period, within = np.divmod(rows["lead"].to_numpy() - 1, steps)
    keys = [rows["trial"], rows["origin"], rows["station"], period]
    number = rows.groupby(keys, observed=True).ngroup().to_numpy()
    station = np.zeros(number.max() + 1, int)
    station[number] = pd.factorize(rows["station"])[0]

    # Running sums along each period, after a leading zero; the last layer counts the readings.
    sums = np.zeros((len(station), steps + 1, len(_VALUES) + 1))
    sums[number, within + 1] = np.column_stack([rows[_VALUES], np.ones(len(rows))])
    sums = sums.cumsum(axis=1)
    window = _OZONE_WINDOW // step if variable == "o3" else steps
    totals = sums[:, window:] - sums[:, :-window]
    count = totals[:, :, -1:]
    means = np.where(count >= _CAPTURE * window, totals[:, :, :-1] / np.maximum(count, 1), -np.inf)
    enough = sums[:, -1, -1] >= _CAPTURE * steps
    return station[enough], *means.max(axis=1)[enough].T
