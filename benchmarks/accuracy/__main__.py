"""Print a table of docs/accuracy.md from a public record, as CSV.

python -m benchmarks.accuracy TEST FILES [OPTIONS]
"""

import logging
import sys

import pandas as pd
import typer

from benchmarks.accuracy import checks, fills, forecasts, places


def _show(table: pd.DataFrame) -> None:
    table.round(3).to_csv(sys.stdout)


app = typer.Typer(help=__doc__, result_callback=_show, pretty_exceptions_enable=False)
for test in (
    fills.fill_episodes,
    fills.means,
    fills.aqi36,
    forecasts.forecast_episodes,
    forecasts.replay,
    places.places,
    checks.flags,
):
    app.command()(test)

if __name__ == "__main__":
    logging.getLogger("airmend").setLevel(logging.ERROR)  # Every forecast of an episode warns.
    app()
