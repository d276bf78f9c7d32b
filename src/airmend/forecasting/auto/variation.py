"""How each covariate is encoded, and what its training record says of its mean and its spread."""

from collections.abc import Sequence

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.core.variables import MODEL_SUFFIX, POLLUTANTS
from airmend.forecasting.auto.constants import ForecastConstants
from airmend.forecasting.method import Task
from airmend.models.features import mean_present, trailing_mean
from airmend.models.weather import WIND

OF_WIND = ("ws", *WIND, *(f"{name} size" for name in WIND))

_SHALLOWEST, _CALM = 100, 0.5  # In m and m/s. Even the stillest night mixes a little.
_SAMPLE = 100  # Origins.


def variations(
    history: Grid, task: Task, constants: ForecastConstants
) -> dict[str, tuple[float, float]]:
    """The mean of each covariate that varies, and its spread about a station's recent mean.

    For one that only archived forecasts hold, the spread is about the overall mean.
    """
    found: dict[str, tuple[float, float]] = {}
    day = history.steps_in(DAY)
    for name, values in encoded(history.values, history.variables, constants).items():
        present = np.isfinite(values).sum(axis=0) > 3 * day
        if present.any():
            anomaly = values - trailing_mean(values, 2 * constants.covariate_half_life * day)
            spread = float(np.median(np.nanstd(anomaly[:, present], axis=0)))
            mean = float(np.nanmean(values))
            found |= {name: (mean, spread)} if spread > 1e-5 * abs(mean) else {}
    if task.known:
        for name, values in _sampled(history, task, constants).items():
            if name not in found and np.fmax.reduce(values, None) > np.fmin.reduce(values, None):
                found[name] = float(np.nanmean(values)), float(np.nanstd(values))
    return {name: each for name, each in found.items() if name != "blh"}  # Its logarithm serves.


def usual_winds(history: Grid, task: Task, constants: ForecastConstants) -> dict[str, Floats]:
    """Each station's mean of the wind in archived forecasts, from which new ones are measured.

    Other covariates are measured from the station's recent readings. But a mast has windy months
    and faults that no forecast shares, and beside them an ordinary forecast would seem calm.
    """
    if "ws" not in task.archived:
        return {}
    sample = _sampled(history, task, constants)
    return {name: mean_present(sample[name], (0, 1)) for name in OF_WIND if name in sample}


def encoded(
    values: Floats, variables: Sequence[str], constants: ForecastConstants
) -> dict[str, Floats]:
    """Each of the (..., variable) values in a form that a linear model can use, by name."""
    columns = {name: values[..., at].astype(np.float32) for at, name in enumerate(variables)}
    for name, column in columns.items():
        if name.removesuffix(MODEL_SUFFIX) in POLLUTANTS:
            columns[name] = np.sqrt(np.maximum(column, 0))
    if "blh" in columns:  # Emissions are diluted through this depth, and carried off by the wind.
        depth = np.maximum(columns["blh"], 0) + _SHALLOWEST
        columns["log blh"] = np.log(depth)
        if "ws" in columns:
            columns["ventilation"] = np.log(depth * (np.maximum(columns["ws"], 0) + _CALM))
    return constants.weather.encode(columns)


def _sampled(history: Grid, task: Task, constants: ForecastConstants) -> dict[str, Floats]:
    """The known covariates after some origins, shaped (origin, lead, station)."""
    origins = np.linspace(task.first_origin, len(history.times) - 1, _SAMPLE).astype(int)
    return encoded(task.ahead(history, origins), task.known, constants)
