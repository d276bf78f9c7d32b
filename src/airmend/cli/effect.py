"""`airmend effect`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import conclude

Since = Annotated[str, Option(metavar="DATE", help="The first day of the measure.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Its last day. Default: the data's.")]
Treated = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="The stations that it should have affected. Default: all."),
]
Controls = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="Stations that it did not affect, or none. Default: the others."),
]


@reads_files
def effect(
    source: Source,
    output: options.Folder,
    since: Since,
    until: Until = None,
    treated: Treated = None,
    controls: Controls = None,
    variables: options.Pollutants = None,
    inputs: options.Confounders = None,
    level: options.Level = 90,
    check: options.Check = True,
    overrides: options.Overrides = None,
) -> None:
    """Say whether a measure worked: what was observed, against what was expected.

    The same test is made at earlier dates and at the control stations. Writes effect.csv,
    placebos.csv, days.csv and report.html.

    \b
    Examples:
      airmend effect downloads --since 2018-11-30 --treated Centre,Harbour -o zone
      airmend effect downloads --since 2020-03-25 --until 2020-05-31 -o lockdown
    """
    given = {name: value for name, value in locals().items() if name != "source"}
    from airmend.report.trend_page.sentences import effect_sentences
    from airmend.workflows.trends import report_effects

    given |= {"treated": treated or None, "controls": controls or None}
    conclude(effect_sentences(report_effects(source.files, **given, **source.options)), output)
