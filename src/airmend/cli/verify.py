"""`airmend verify`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

import airmend
from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import conclude, show_table

Against = Annotated[
    list[str],
    Option(metavar="FILES", help="The readings: files, globs or folders."),
]
Above = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Also count warnings at this threshold. May be repeated."),
]
WarnAt = Annotated[
    float, Option(metavar="PERCENT", help="The chance from which a forecast counts as a warning.")
]


@reads_files
def verify(
    source: Source,
    against: Against,
    output: options.Folder,
    variables: options.Variables = None,
    above: Above = None,
    scale: options.Scale = None,
    level: options.Level = 90,
    warn_at: WarnAt = 50,
    check: options.Check = True,
    overrides: options.Overrides = None,
) -> None:
    """Score the forecasts that were issued against the readings that followed.

    FILES are the forecasts: an --archive, or any table with origin and time. The options for
    reading describe the readings.

    \b
    Examples:
      airmend verify issued --against downloads -o scores
      airmend verify cams.csv --against downloads --above o3_max1h=180 -o scores
    """
    given = {name: value for name, value in locals().items() if name != "source"}
    from airmend.report.verify_page.contents import headlines

    result = airmend.verify(source.files, **given, **source.options)
    show_table(result.summary(), digits=3)
    conclude(headlines(result), output)
