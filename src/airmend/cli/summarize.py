"""`airmend summarize`."""

from typing import Annotated

from typer import Option

from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say, show_table
from airmend.core.errors import counted

By = Annotated[
    str, Option(metavar="PERIOD", help="day, month, season or year; or hour, weekday or wd.")
]
Limits = Annotated[str, Option(metavar="NAME", help="The limits to compare with; see above.")]
WithWho = Annotated[bool, Option("--with-who", help="Give the WHO's verdict beside these limits'.")]
Percentiles = Annotated[str, Option(metavar="PERCENTS", help="Percentiles of the daily means.")]
Capture = Annotated[
    float | None,
    Option(metavar="PERCENT", help="Ask this of a month, season or year, not the standard's rule."),
]
Draws = Annotated[
    int,
    Option(metavar="N", min=0, help="Draws behind a filled table's intervals; 0 skips them."),
]


@reads_files
def summarize(
    source: Source,
    output: options.Output,
    by: By = "year",
    limits: Limits = "who",
    with_who: WithWho = False,
    variables: options.Pollutants = None,
    percentiles: Percentiles = "50,95,98",
    capture: Capture = None,
    draws: Draws = 39,
    level: options.Level = 90,
    check: options.Check = True,
    overrides: options.Overrides = None,
    seed: options.Seed = 0,
) -> None:
    """Give means, percentiles, exceedances and compliance.

    The limits are who, india, china, china-2012, china-2031, korea, us, uk, eu and eu-2030.
    --limits also takes a TOML file of your own. A filled table gets figures with its estimates
    beside those from readings alone.

    \b
    Examples:
      airmend summarize network.csv --limits india -o summary.csv
      airmend summarize filled.csv --by month --variables pm25 -o monthly.csv
    """
    from airmend import io
    from airmend.standards.limits import load_limits
    from airmend.workflows import assessment

    io.require_output(output, source.paths(overrides))
    standard = load_limits(limits)
    result = assessment.summarize(
        source.prepare(check, overrides),
        by,
        standard,
        with_who=with_who,
        variables=variables,
        percentiles=percentiles,
        capture=capture,
        draws=draws,
        level=level,
        seed=seed,
    )
    io.write(result, output)

    against = f" against {result['limits'].iloc[0]}" if "limits" in result else ""
    say(f"Summarized by {by}{against}: {counted(len(result), 'row')}.")
    if "verdict" in result and result["verdict"].notna().any():
        say("Station-years by verdict:")
        tally = result.groupby("variable", sort=False)["verdict"].value_counts()
        show_table(tally.unstack(fill_value=0, sort=False).reset_index())
