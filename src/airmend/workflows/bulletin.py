"""The morning's job: a saved model and the latest files make a forecast and its bulletin."""

import logging
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.errors import InputError, listed
from airmend.core.files import PathLike, staged_folder, write_json
from airmend.core.messages import Message, heard_by, tell
from airmend.core.options import DAY, HOUR, format_duration
from airmend.core.steps import Steps
from airmend.core.variables import KEYS
from airmend.forecasting import Forecaster
from airmend.forecasting.methods import METHODS
from airmend.forecasting.outputs.days import NoWholeDayError
from airmend.forecasting.outputs.periods import period_table
from airmend.forecasting.outputs.result import ForecastResult
from airmend.io.joining.repeats import DESCRIPTIVE
from airmend.models.saving import load
from airmend.quality import Prepared
from airmend.report.bulletin import Bulletin, write_bulletin
from airmend.standards.outlook import indexed_pollutants
from airmend.standards.scales import Scale

# Options that shape the output, and may differ from those that a model was saved with.
_SHAPING = ("level", "above", "groups", "seed", "check", "overrides")
_SILENCE = 6 * HOUR


def saved_forecaster(model: PathLike | Forecaster, asked: Forecaster) -> Forecaster:
    """Open a saved model, with those options of `asked` that are not at their default."""
    saved = copy(model) if isinstance(model, Forecaster) else load(Path(model))
    if not isinstance(saved, Forecaster):
        raise InputError(
            f"{model} is not a forecast model. Make one with `airmend forecast --save-model`."
        )
    defaults = Forecaster().get_params()
    given = {
        n: v for n, v in asked.get_params().items() if n in defaults and _differs(v, defaults[n])
    }
    fixed = [n for n in given if n not in _SHAPING and _differs(given[n], getattr(saved, n))]
    if fixed:
        names = (
            "--forecast-method" if n == "method" else "--" + n.replace("_", "-") for n in fixed
        )
        raise InputError(
            f"A saved model has its own {listed(names)}. Leave that out, or fit a new model."
        )
    return saved.set_params(**{"check": True} | {n: given[n] for n in _SHAPING if n in given})


def forecast_fields(forecaster: Forecaster, issued: ForecastResult) -> dict[str, pd.DataFrame]:
    """A forecast's table and, if the method can give them, its drivers."""
    explains = hasattr(METHODS.create(forecaster.method), "explain")
    return {"forecast": issued.table()} | ({"drivers": issued.drivers()} if explains else {})


def outlook_table(issued: ForecastResult, scale: Scale) -> pd.DataFrame:
    """The coming days, with their categories if any pollutant of the index is forecast."""
    if not indexed_pollutants(scale, issued.distributions):
        return period_table(issued, "day")
    return period_table(issued, "day", scale).dropna(subset="aqi", ignore_index=True)


def issue_bulletin(
    forecaster: Forecaster, data: Prepared, future: pd.DataFrame | None, scale: Scale
) -> Bulletin:
    """Forecast from the end of the data with a fitted model. Nothing is fitted or filled."""
    if DAY % (step := getattr(forecaster, "step_", DAY)):  # `issue` refuses one that is not fitted.
        raise InputError(
            f"A bulletin gives days, and the model forecasts {format_duration(step)} means. "
            "Fit it again with --step 1D, or use it with `airmend forecast`."
        )
    data = _without_empty_end(data)
    said: list[Message] = []
    try:
        with heard_by(said.append):
            issued = forecaster.issue(data, future)
            outlook = outlook_table(issued, scale)
        if outlook.empty:  # It reaches only into today, of which too many readings are missing.
            raise NoWholeDayError
    except NoWholeDayError:
        raise InputError(
            f"A bulletin gives days, and the model's {format_duration(forecaster.horizon_)} cover "
            "too little of any. Fit it with a longer --horizon, or use `airmend forecast`."
        ) from None
    finally:
        for message in said:
            tell(message)
    return Bulletin(
        outlook=outlook,
        findings=data.screening(causal=True).findings if data.check else None,
        silent=_silent(issued),
        scale=scale,
        level=issued.options.level,
        warnings=[text for level, text in said if level >= logging.WARNING],
        **forecast_fields(forecaster, issued),
    )


def write_files(bulletin: Bulletin, folder: PathLike) -> None:
    """Write a bulletin's tables, settings and page together."""
    with staged_folder(folder) as scratch:
        for name in "forecast", "outlook", "findings":
            table = getattr(bulletin, name)
            io.write(
                pd.DataFrame(columns=KEYS) if table is None else table, scratch / f"{name}.csv"
            )
        write_json(bulletin.settings, scratch / "settings.json")
        write_bulletin(bulletin, scratch / "report.html")


def _without_empty_end(data: Prepared) -> Prepared:
    """The data up to their newest value. An export may have rows for the rest of the day."""
    table = data.table
    values = table.select_dtypes("number").drop(columns=list(DESCRIPTIVE), errors="ignore")
    empty = (table["time"] > table["time"][values.notna().any(axis=1)].max()).to_numpy()
    if not empty.any():
        return data
    table = table[~empty].reset_index(drop=True)
    return replace(data, table=table, steps=Steps(table, data.steps.rows[~empty]))


def _silent(issued: ForecastResult) -> pd.DataFrame:
    """The forecast series without a usable reading of late: `station variable last_reading`."""
    history, rows = issued.history, []
    for name in issued.targets:
        present = np.isfinite(history[name])
        last = history.times[len(present) - 1 - present[::-1].argmax(axis=0)]
        last = last.where(present.any(axis=0))
        late = ~(history.times[-1] - last <= max(_SILENCE, history.step))
        late &= np.isfinite(issued.distributions[name].median).any(axis=0)
        rows += [(history.stations[at], name, last[at]) for at in np.flatnonzero(late)]
    return pd.DataFrame(rows, columns=["station", "variable", "last_reading"])


def _differs(one: object, other: object) -> bool:
    return isinstance(one, pd.DataFrame) or bool(one != other)
