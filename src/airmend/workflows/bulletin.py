"""The morning's job: a saved model and the latest files make a forecast and its bulletin."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from airmend.core.errors import InputError
from airmend.core.files import PathLike, staged_folder
from airmend.core.messages import Message, heard_by, tell
from airmend.core.options import DAY, format_duration
from airmend.core.steps import Steps
from airmend.forecasting import Forecaster
from airmend.forecasting.fitted import USUAL_DELAY
from airmend.forecasting.methods import METHODS
from airmend.forecasting.outputs.days import NoWholeDayError
from airmend.forecasting.outputs.periods import period_table
from airmend.forecasting.outputs.result import ForecastResult
from airmend.io.joining.repeats import DESCRIPTIVE
from airmend.quality import Prepared
from airmend.report.bulletin import Bulletin, write_bulletin
from airmend.report.saved import write_tables
from airmend.standards.outlook import indexed_pollutants
from airmend.standards.scales import Scale
from airmend.workflows.outputs import REPORT
from airmend.workflows.saved_models import load_like

# Options that shape the output, and may differ from those that a model was saved with.
_SHAPING = ("level", "above", "groups", "seed", "check", "overrides")


def saved_forecaster(model: PathLike | Forecaster, asked: Forecaster) -> Forecaster:
    """Open a saved model, with those options of `asked` that are not at their default."""
    flags = {"method": "--forecast-method"}
    saved = load_like(model, asked, "forecast", changeable=_SHAPING, flags=flags)
    return saved.set_params(check=asked.check)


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
        tables = {name: getattr(bulletin, name) for name in ("forecast", "outlook", "findings")}
        write_tables(tables, bulletin.settings, scratch)
        write_bulletin(bulletin, scratch / REPORT)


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
        late = ~(history.times[-1] - last <= max(USUAL_DELAY, history.step))
        late &= np.isfinite(issued.distributions[name].median).any(axis=0)
        rows += [(history.stations[at], name, last[at]) for at in np.flatnonzero(late)]
    return pd.DataFrame(rows, columns=["station", "variable", "last_reading"])
