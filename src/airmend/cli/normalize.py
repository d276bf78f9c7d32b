"""`airmend normalize`."""

from __future__ import annotations

import airmend
from airmend.cli import options
from airmend.cli.reading import Source, reads_files
from airmend.cli.terminal import say


@reads_files
def normalize(
    source: Source,
    output: options.Output,
    variables: options.Pollutants = None,
    inputs: options.Confounders = None,
    check: options.Check = True,
    overrides: options.Overrides = None,
    seed: options.Seed = 0,
) -> None:
    """Take the weather out of each reading.

    Adds a column such as no2_normalized: what the reading would have been under the usual weather
    for its season and hour.

    \b
    Examples:
      airmend normalize downloads --variables no2 -o normalized.csv
    """
    from airmend import io
    from airmend.report.trend_page.sentences import normalization_sentence

    io.require_output(output, source.paths(overrides))
    data = source.prepare(check, overrides)
    table = airmend.normalize(data, variables, inputs=inputs, seed=seed)
    io.write(table, output)
    say(normalization_sentence(table))
