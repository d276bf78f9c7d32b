"""`airmend aqi`."""

from typing import Annotated

from typer import Option

from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say, show_table

By = Annotated[
    str | None,
    Option(metavar="PERIOD", help="hour or day. Default: hour, if the data are that fine."),
]
Partial = Annotated[
    bool | None,
    Option(
        help="Give an index even with fewer pollutants than the scale asks for. "
        "Default: only for data of one pollutant, or of particles alone."
    ),
]


@reads_files
def aqi(
    source: Source,
    output: options.Output,
    scale: options.Scale = None,
    by: By = None,
    partial: Partial = None,
    check: options.Check = True,
    overrides: options.Overrides = None,
) -> None:
    """Give the air-quality index, its category and health advice.

    The scales are india, us, us-2012, china, china-2012, korea, korea-live, europe and uk.
    --scale also takes a TOML file of your own.

    \b
    Examples:
      airmend aqi network.csv --scale india -o aqi.csv
      airmend aqi filled.csv --scale us --by day -o daily_aqi.csv
    """
    from airmend import io
    from airmend.standards.scales import load_scale
    from airmend.workflows import assessment

    io.require_output(output, source.paths(overrides))
    loaded = None if scale is None else load_scale(scale)
    result = assessment.aqi(source.prepare(check, overrides), loaded, by=by, partial=partial)
    io.write(result, output)

    counts = result["category"].value_counts(sort=False)
    say(f"{result['scale'].iloc[0]}: an index in {counts.sum():,} of {len(result):,} rows.")
    if counts.any():
        shares = counts.reset_index(name="rows").assign(percent=100 * counts.array / counts.sum())
        show_table(shares, digits=1)
