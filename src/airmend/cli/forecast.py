"""`airmend forecast`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from airmend.cli import networks, options, saved
from airmend.cli.fetch import suggest_fetching
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say
from airmend.cli.workers import uses_workers
from airmend.core.errors import InputError

if TYPE_CHECKING:
    from airmend.forecasting.outputs.result import ForecastResult

Known = Annotated[
    str | None,
    Option(metavar="NAMES", help="Inputs whose future is supplied. Default: --future's columns."),
]
By = Annotated[
    str | None,
    Option(metavar="PERIOD", help="Give the mean of each `day` or `month`, or of the `horizon`."),
]
Explain = Annotated[
    bool, Option("--explain", help="Add a column for each driver's effect on the forecast.")
]
Scale = Annotated[
    str | None,
    Option(metavar="NAME", help="As --by day, with each day's AQI category and its chance."),
]


@uses_workers
@reads_files
def forecast(
    source: Source,
    context: Context,
    output: options.Output,
    horizon: options.Horizon = None,
    variables: options.Variables = None,
    method: options.Method = "auto",
    settings: options.Settings = None,
    tune: networks.Tune = None,
    warm_start: networks.WarmStart = None,
    future: options.Future = None,
    known: Known = None,
    known_as: options.KnownAs = "forecast",
    level: options.Level = 90,
    quantiles: options.Quantiles = None,
    above: options.Above = None,
    groups: options.Groups = None,
    by: By = None,
    scale: Scale = None,
    explain: Explain = False,
    inputs: options.Inputs = None,
    country: options.Country = None,
    check: options.Check = True,
    overrides: options.Overrides = None,
    model: options.Model = None,
    save_model: options.SaveModel = None,
    archive: options.Archive = None,
    seed: options.Seed = 0,
) -> None:
    """Forecast every station from the end of the data, with intervals and probabilities.

    \b
    Examples:
      airmend forecast network.csv --above pm25=75 -o forecast.csv
      airmend forecast network.csv --above o3_max1h=180 -o days.csv
      airmend forecast downloads --fetch weather --location 28.6,77.2 -o forecast.csv
      airmend forecast network.csv --future weather.csv --by day -o days.csv
      airmend forecast network.csv --save-model city.airmend -o forecast.csv
      airmend forecast latest.csv --model city.airmend -o -
    """
    from airmend import io
    from airmend.core.options import parse_names
    from airmend.forecasting import Forecaster
    from airmend.forecasting.methods import METHODS
    from airmend.forecasting.outputs.archive import keep, require_archive
    from airmend.forecasting.outputs.periods import asked_table
    from airmend.standards.scales import load_scale

    areas = options.parse_groups(groups)
    others = [*(io.expand(future) if future else []), overrides, model, warm_start]
    others += [areas] if isinstance(areas, Path) else []
    require_archive(archive, source.files, None if output == "-" else output)
    saved.require_outputs(output, save_model, source.paths(*others))
    by = _period(by, scale, explain)
    index = None if scale is None else load_scale(scale)
    names = {"variables": variables, "known": known, "inputs": inputs}
    forecaster = Forecaster(horizon, method=method, country=country)
    forecaster.set_params(
        known_as=known_as, **{option: parse_names(text) or None for option, text in names.items()}
    )
    pairs = networks.method_settings(METHODS, method, settings, tune, warm_start)
    forecaster.set_params(settings=pairs or None)
    if model:
        forecaster = saved.load_like(model, forecaster, context)
    shaping = saved.typed(
        context, level=level, quantiles=quantiles, above=above, groups=areas, seed=seed
    )
    source, fetching = Source(source.files, forecaster.reading_like_fit(source.options)).split()
    forecaster.set_params(check=check, overrides=overrides, **shaping, **fetching)
    if explain and not hasattr(METHODS.create(forecaster.method), "explain"):
        raise InputError(f"{forecaster.method} cannot explain its forecasts. Use --method auto.")

    data = source.prepare(check, overrides)
    ahead = io.read_future(future, source.options, data.table)
    if model:
        issued = forecaster.issue(data, ahead)
    else:
        issued = forecaster.fit_issue(data, ahead, daily=by is not None)
    table = issued.table(explained=True) if explain else asked_table(issued, by, index)
    if save_model:
        forecaster.save(save_model)
    if archive:
        keep(archive, forecast=table)
    io.write(table, output)
    _report(issued)
    if not (future or fetching or model):
        suggest_fetching()


def _period(by: str | None, scale: str | None, explain: bool) -> str | None:
    from airmend.forecasting.outputs.periods import choose_period

    by = choose_period(by, scale)
    if by and explain:
        raise InputError("--explain explains single steps. Leave out --by and --scale.")
    return by


def _report(issued: ForecastResult) -> None:
    from airmend.core.options import format_duration
    from airmend.core.variables import describe

    horizon = format_duration(issued.leads * issued.history.step)
    for name, errors in issued.errors.dropna(subset="mae").groupby("variable", sort=False):
        own, persistence = errors[["mae", "mae_persistence"]].mean()
        say(
            f"{name}: held-out mean absolute error over {horizon} "
            f"{own:.3g} {describe(name).unit}".rstrip()
            + f" (persistence {persistence:.3g})."
        )
