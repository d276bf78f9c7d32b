"""`airmend run`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import airmend
from airmend.cli import options, saved
from airmend.cli.fetch import suggest_fetching
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import conclude
from airmend.cli.workers import uses_workers

FillMethod = Annotated[str, Option(metavar="NAME", help="How to fill; see `airmend methods`.")]
ForecastMethod = Annotated[str, Option(metavar="NAME", help="How to forecast.")]
Limits = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The limits to judge by. Default: the scale's or the files' country's, or who.",
    ),
]
Forecast = Annotated[bool, Option(help="Whether to forecast. A past year's report needs none.")]
Model = Annotated[
    Path | None,
    Option(metavar="FILE", help="Only forecast, with this saved model, and write a bulletin."),
]


@uses_workers
@reads_files
def run(
    source: Source,
    context: Context,
    output: options.Folder,
    variables: options.Variables = None,
    inputs: options.Inputs = None,
    method: FillMethod = "auto",
    max_gap: options.MaxGap = "30D",
    forecast_method: ForecastMethod = "auto",
    horizon: options.Horizon = None,
    future: options.Future = None,
    known_as: options.KnownAs = "forecast",
    above: options.Above = None,
    groups: options.Groups = None,
    forecast: Forecast = True,
    model: Model = None,
    archive: options.Archive = None,
    country: options.Country = None,
    level: options.Level = 90,
    scale: options.Scale = None,
    limits: Limits = None,
    check: options.Check = True,
    overrides: options.Overrides = None,
    seed: options.Seed = 0,
) -> None:
    """Do the whole job: check, fill, forecast and report.

    Writes filled.csv, findings.csv, forecast.csv, outlook.csv, summary.csv, settings.json and
    report.html.

    \b
    Examples:
      airmend run downloads/*.csv -o out
      airmend run downloads --variables pm25 --scale india --horizon 7D -o out
      airmend run downloads --model city.airmend --archive issued -o today
    """
    given = {name: value for name, value in locals().items() if name not in ("source", "context")}
    from airmend.report.run_page.contents import account

    given["level"] = saved.typed(context, level=level).get("level")  # A model has its own.
    given["groups"] = options.parse_groups(groups)
    result = airmend.run(source.files, **given, **source.options)
    if result.forecast is not None and not (future or model or "fetch" in source.options):
        suggest_fetching()
    conclude([repr(result)] if model else account(result), output)
