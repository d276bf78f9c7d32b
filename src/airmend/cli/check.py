"""`airmend check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say, show_table
from airmend.core.errors import counted

if TYPE_CHECKING:
    from airmend.quality import Screening

_MOST_SENSORS = 30


@reads_files
def check(source: Source, output: options.Output, overrides: options.Overrides = None) -> None:
    """Find faulty readings, and leave real episodes alone.

    Each finding is `reject` (fill replaces the reading) or `suspect` (it stays). To overrule
    one, change its action to keep or reject, and pass the file as --overrides.

    \b
    Example:
      airmend check downloads/*.csv -o findings.csv
    """
    from airmend import io, quality

    io.require_output(output, source.paths(overrides))
    screening = quality.examine(source.files, overrides, **source.options)
    io.write(screening.findings, output)
    _show(screening)
    if output != "-":
        say(f"\nWrote {counted(len(screening.findings), 'finding')} to {output}.")


def _show(screening: Screening) -> None:
    from airmend.quality.rules.outliers import RELATED

    counts, candidates, sensors = screening.counts, screening.candidates, screening.sensors
    say(
        f"Checked {counted(screening.readings, 'reading')} at "
        f"{counted(len(screening.stations), 'station')}: "
        f"{counts['rejected'].sum():,} rejected, {counts['suspect'].sum():,} suspect."
    )
    if len(counts):
        say(f"\n{'rule':<20}{'rejected':>9}{'suspect':>9}")
        for rule, rejected, suspect, meaning in counts.itertuples(index=False):
            say(f"{rule:<20}{rejected:>9,}{suspect:>9,}  {meaning}")
    if len(sensors):
        say("\nSensors with a lasting fault (percent of their readings):")
        days = {name: sensors[name].dt.date for name in ("first", "last")}
        show_table(sensors.assign(**days).loc[:, :"last"].head(_MOST_SENSORS), digits=0)
        if len(sensors) > _MOST_SENSORS:
            say(f"and {len(sensors) - _MOST_SENSORS:,} more, which the findings name.")
    if candidates["candidates"].any():
        cleared = candidates[["by_neighbours", "by_co_pollutants"]].to_numpy().sum()
        say(
            f"\nBeyond the IQR fence: {counted(candidates['candidates'].sum(), 'candidate')}, "
            f"{cleared:,} cleared because neighbours or co-pollutants rose too."
        )
        show_table(candidates)
        correlations = screening.correlations.dropna(axis=1, how="all")
        if correlations.shape[1] > 1:
            say(f"\nCorrelations behind that (station medians; a co-pollutant needs {RELATED}):")
            show_table(correlations)
