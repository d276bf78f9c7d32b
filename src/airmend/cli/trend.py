"""`airmend trend`."""

from __future__ import annotations

from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import conclude


@reads_files
def trend(
    source: Source,
    output: options.Folder,
    variables: options.Pollutants = None,
    inputs: options.Confounders = None,
    level: options.Level = 90,
    check: options.Check = True,
    overrides: options.Overrides = None,
) -> None:
    """Say whether the air is getting better, with the weather taken out.

    Needs two years of readings. Writes trend.csv, changes.csv, years.csv, months.csv and
    report.html.

    \b
    Examples:
      airmend trend downloads -o trends
      airmend trend downloads --variables no2 --fetch weather -o trends
    """
    given = {name: value for name, value in locals().items() if name != "source"}
    from airmend.report.trend_page.sentences import main_trend_sentences, trend_sentences
    from airmend.workflows.trends import report_trends

    found = report_trends(source.files, **given, **source.options)
    conclude(main_trend_sentences(found) or trend_sentences(found), output)
