"""`airmend plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import airmend
from airmend.cli import options
from airmend.cli.options import valued
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say

Kind = Annotated[str, Argument(metavar="KIND", help="The figure's name; see above.")]
Output = Annotated[
    Path,
    Option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf, or .csv for its numbers."),
]


@reads_files
def plot(
    source: Source,
    kind: Kind,
    output: Output,
    variable: Annotated[str | None, valued("NAME", "Default: the first pollutant.")] = None,
    year: Annotated[int | None, valued("YEAR", "That of exceedances and annual_means.")] = None,
    method: Annotated[str | None, valued("NAME", "That of a comparison's scatter.")] = None,
    case: Annotated[str | None, valued("NAME", "A comparison's gap or forecast.")] = None,
    width: Annotated[int, valued("PIXELS", "At 96 to the inch. A PNG has 300 dots to it.")] = 720,
    title: Annotated[bool, Option(help="Write the title above the figure.")] = True,
    scale: options.Scale = None,
    limits: Annotated[str | None, valued("NAME", "The limits to draw, as for run.")] = None,
    level: options.Level = 90,
    check: options.Check = True,
    overrides: options.Overrides = None,
) -> None:
    """Draw one figure from data, a forecast, or a folder of results.

    From data: series, calendar, cycles, daily_cycle, seasonal_cycle, polar, rose, high_hours,
    availability, gaps, findings, correlations, station_correlations, station_map, exceedances,
    annual_means, trend, slopes and weather_share. From a forecast: forecast and outlook. From the
    folder of a run or a comparison: any figure of its report.

    \b
    Examples:
      airmend plot series filled.csv --station Centre -o series.png
      airmend plot polar downloads/*.csv --variable no2 -o polar.png
      airmend plot forecast out -o forecast.svg
    """
    given = {k: v for k, v in locals().items() if k not in ("source", "output", "width", "title")}
    from airmend.core.files import require_writable
    from airmend.report.drawing import picture_format

    picture_format(output)
    require_writable(output, source.paths(overrides))
    airmend.plot(source.files, **given, **source.options).save(output, width=width, title=title)
    say(f"Wrote {output}.")
