"""The main job: check, fill, summarize, forecast and report."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from airmend import io
from airmend.core.errors import InputError, ShortRecordError
from airmend.core.files import PathLike, staged_folder
from airmend.core.flags import is_estimate
from airmend.core.messages import collected_notes, note, warn
from airmend.core.options import Duration, Names, parse_limit, parse_names
from airmend.core.steps import Steps
from airmend.core.variables import KEYS, pollutant_of
from airmend.core.wording import respelt
from airmend.forecasting import Forecaster
from airmend.forecasting.inputs.fetched import prepare_for_training
from airmend.forecasting.method import Method
from airmend.forecasting.methods import METHODS as FORECAST_METHODS
from airmend.forecasting.outputs.archive import keep, require_archive
from airmend.forecasting.outputs.areas import Groups
from airmend.forecasting.outputs.days import NoWholeDayError
from airmend.imputation import Filler
from airmend.imputation.method import FillMethod
from airmend.imputation.methods import METHODS as FILL_METHODS
from airmend.io.names import with_values_named
from airmend.io.row_labels import labelled_like
from airmend.models.calendar import parse_country
from airmend.models.columns import choose_variables
from airmend.quality import Data, Overrides, Prepared, prepare
from airmend.report import RunResult, write_report
from airmend.report.bulletin import Bulletin
from airmend.report.saved import RUN_FILES, save_run
from airmend.standards.limits import WHO, Standard, choose_limits, load_limits
from airmend.standards.scales import Scale, choose_scale, load_scale
from airmend.standards.summary import WITH_ESTIMATES
from airmend.workflows.assessment import DRAWS, summarize
from airmend.workflows.bulletin import (
    forecast_fields,
    issue_bulletin,
    outlook_table,
    saved_forecaster,
    write_files,
)
from airmend.workflows.inputs import input_files, option_files
from airmend.workflows.memory import release_memory
from airmend.workflows.model_errors import model_errors
from airmend.workflows.outputs import REPORT, job_settings, require_files
from airmend.workflows.overlap import has_spare_cores, overlapped
from airmend.workflows.trends import trends_of_run

# Forecasting and filling each leave cores idle. Up to here, there is memory to do both at once.
_OVERLAP_ROWS = 1_000_000


def run(
    data: Data,
    output: PathLike | None = None,
    *,
    variables: Names | None = None,
    inputs: Names | None = None,
    method: str | FillMethod = "auto",
    max_gap: Duration | None = "30D",
    forecast_method: str | Method = "auto",
    horizon: Duration | None = None,
    future: io.Source | None = None,
    known_as: Literal["forecast", "observed"] = "forecast",
    above: Mapping[str, float] | Names | None = None,
    groups: Groups | None = None,
    forecast: bool = True,
    model: PathLike | Forecaster | None = None,
    archive: PathLike | None = None,
    country: str | None = None,
    level: float | None = None,
    scale: PathLike | None = None,
    limits: PathLike | None = None,
    check: bool = True,
    overrides: Overrides | None = None,
    seed: int = 0,
    **reading: Any,
) -> RunResult | Bulletin:
    """Check, fill, summarize and forecast a table or files.

    Args:
        data: A table, or files, as `read` takes them.
        output: A folder for the tables, settings.json and report.html. They appear together.
        method: The fill method, by name or as your own object.
        forecast_method: Likewise, the forecast method.
        horizon: How far to forecast. If it is left out and the record is too short for the
            default, the rest of the job is done without a forecast.
        level: The coverage of the intervals. By default 90, or that of a `model`.
        limits: By default those of the country that `scale`, the data or `country` name, in that
            order, or else the WHO's. The WHO's verdict stands beside any other.
        forecast: Whether to forecast at all. A report on a past year needs none.
        model: A saved `Forecaster`. The job is then only to forecast, and report.html is a
            one-page bulletin.
        archive: A folder that also gets the forecast and the outlook, for `airmend.verify`.
        reading: Options of `read`.

    The other options are those of `Filler`, `Forecaster`, `aqi` and `summarize`.

    Returns:
        The tables, the expected errors and the notes. `airmend.report.figure` draws from it.
        With a `model`, a `Bulletin`.
    """
    options = {name: value for name, value in locals().items() if name not in ("data", "output")}
    options |= options.pop("reading")
    options["level"] = 90 if level is None else level
    common: dict[str, Any] = {"inputs": inputs, "level": options["level"], "seed": seed}
    filler = Filler(variables, method, max_gap, **common)
    forecaster = Forecaster(
        horizon,
        variables,
        forecast_method,
        known_as=known_as,
        above=above,
        groups=groups,
        country=country,
        **common,
    )
    FILL_METHODS.create(method)
    FORECAST_METHODS.create(forecast_method)
    parse_limit("max_gap", max_gap)
    standard = None if limits is None else load_limits(limits)
    index = None if scale is None else load_scale(scale)
    if not forecast and (model is not None or archive is not None):
        raise InputError("--model and --archive are for forecasts. Leave out --no-forecast.")
    if model is not None:
        forecaster = saved_forecaster(
            model, forecaster.set_params(check=check, overrides=overrides)
        )
        forecaster.set_params(**{name: reading.pop(name, None) for name in ("fetch", "location")})
        options["level"] = forecaster.level = forecaster.level if level is None else level
        reading = forecaster.reading_like_fit(reading, data)
    require_archive(archive, data, output)
    files = input_files(data)
    if output is not None:
        paths = (each for each in (model, groups) if isinstance(each, str | os.PathLike))
        others = input_files(future, *paths) + option_files(options)
        require_files(output, RUN_FILES, files + others)

    reading = with_values_named(reading, data, variables)
    with collected_notes(shown=True) as notes:
        if forecast and model is None and known_as == "forecast":
            prepared = prepare_for_training(data, horizon, check, overrides, **reading)
        else:
            prepared = prepare(data, check, overrides, **reading)
        ahead = io.read_future(future, reading, prepared.table)
        named = prepared.table.attrs.get("country"), parse_country(country)
        chosen = choose_scale(index, named[0])
        result: RunResult | Bulletin
        if model is None:
            standard = standard or choose_limits(index, *named)
            wanted = forecaster if forecast else None
            result = _analyse(prepared, ahead, filler, wanted, standard, chosen)
        else:
            result = issue_bulletin(forecaster, prepared, ahead, chosen)
    del prepared  # The report needs the room.
    release_memory()
    result = replace(result, notes=list(map(respelt, notes)), settings=job_settings(files, options))
    if archive is not None:
        keep(archive, forecast=result.forecast, outlook=result.outlook)
    if isinstance(result, Bulletin):
        if output is not None:
            write_files(result, output)
        return result
    if output is not None:
        write_results(result, output)
    return replace(result, filled=labelled_like(result.filled, data, reading))


def write_results(result: RunResult, folder: PathLike, **others: pd.DataFrame) -> None:
    """Write a run's files, its report and any other tables, all or none."""
    with staged_folder(folder) as scratch:
        save_run(result, scratch, **others)
        write_report(result, scratch / REPORT)


def _analyse(
    data: Prepared,
    future: pd.DataFrame | None,
    filler: Filler,
    forecaster: Forecaster | None,
    standard: Standard,
    scale: Scale,
) -> RunResult:
    """The tables of a run. The arrays behind them go when this returns."""
    variables, _ = choose_variables(
        data.table, parse_names(filler.variables), parse_names(filler.inputs)
    )

    def from_readings() -> dict[str, Any]:
        forecasts = _forecast_fields(forecaster, data, future, scale)
        release_memory()
        return forecasts | {"trends": trends_of_run(data, variables, filler.level)}

    # The forecast comes first, since only the data can show its options to be wrong.
    from_fills = partial(_fill_fields, filler, data, standard)
    defaults = filler.method == "auto" and (forecaster is None or forecaster.method == "auto")
    if defaults and len(data.table) <= _OVERLAP_ROWS and has_spare_cores():
        first, second = overlapped(from_readings, from_fills, "Filling")
    else:
        first, second = from_readings(), from_fills()
    leads = forecaster.horizon_ // filler.step_ if forecaster and "forecast" in first else 0
    return RunResult(
        findings=data.screening().findings if data.check else None,
        model_errors=model_errors(second["filled"], variables, filler.step_, future, leads),
        scale=scale,
        level=filler.level,
        **first,
        **second,
    )


def _fill_fields(filler: Filler, data: Prepared, standard: Standard) -> dict[str, Any]:
    """The fields of a `RunResult` that come from the fills."""
    completion = filler.fit_complete(data)
    release_memory()
    filled = completion.table()
    release_memory()
    # Estimates that the data came with stay, and this filler cannot speak for their errors.
    earlier = [name for name in filler.variables_ if is_estimate(data.table, name).any()]
    draws = DRAWS if earlier else completion.draws(DRAWS)
    return {
        "filled": filled,
        "fill_errors": filler.errors_[~filler.errors_["variable"].isin(earlier)],
        "summary": _summary(data, filled, draws, filler, standard),
    }


def _summary(
    data: Prepared,
    filled: pd.DataFrame,
    draws: int | Iterable[pd.DataFrame],
    filler: Filler,
    standard: Standard,
) -> pd.DataFrame | None:
    """The figures by year. Those from readings are at the readings' steps, whatever the fill's."""
    names = parse_names(pollutant_of(name) for name in filler.variables_ if name != "rain")
    if not names:
        return None
    by_year = partial(
        summarize,
        limits=standard,
        with_who=standard != load_limits(WHO),
        variables=names,
        level=filler.level,
        seed=filler.seed,
    )
    steps = Steps(filled, np.broadcast_to(filler.step_.to_numpy(), len(filled)))
    summary = by_year(Prepared(filled, steps), draws=draws)
    if data.step or data.city_mean or data.steps.rows.min() == filler.step_:
        return summary
    with collected_notes():
        own = by_year(data, draws=0)
    keys = [*KEYS, "variable"]
    estimates = summary[[*keys, "estimated", *summary.filter(like=WITH_ESTIMATES)]]
    own = own.drop(columns=estimates.columns[3:], errors="ignore")
    return own.merge(estimates, how="left", on=keys)[summary.columns.union(own.columns, sort=False)]


def _forecast_fields(
    forecaster: Forecaster | None, data: Prepared, future: pd.DataFrame | None, scale: Scale
) -> dict[str, pd.DataFrame]:
    """The fields of a `RunResult` that come from the forecast; none if the record is too short."""
    if forecaster is None:
        return {}
    try:
        issued = forecaster.fit_issue(data, future)
    except ShortRecordError as error:
        if forecaster.horizon is not None:
            raise
        warn(f"No forecast was made. {error}")
        return {}
    fields = forecast_fields(forecaster, issued) | {"forecast_errors": issued.errors}
    try:
        fields["outlook"] = outlook_table(issued, scale)
    except NoWholeDayError:
        note("The forecast covers no whole day, so it has no daily outlook. Lengthen --horizon.")
    return fields
