"""Estimates at stations that are hidden whole."""

from collections import defaultdict

import numpy as np
import pandas as pd

import airmend
from benchmarks.accuracy.records import cells, measuring, named, scores

_FOLDS, _LEAST_CAPTURE = 4, 0.75
_PERIODS = {"hour": "h", "day": "D", "all": "36500D"}


def places(files: str, variable: str = "pm25") -> pd.DataFrame:
    """Hide a quarter of the stations at a time, and estimate their hours, days and whole means."""
    grid = measuring(files, variable)
    fold = np.random.default_rng(0).permutation(len(grid.stations)) % _FOLDS
    estimates = defaultdict(list)
    for hidden in (fold == number for number in range(_FOLDS)):
        shown = airmend.prepare(grid.select(stations=named(grid, ~hidden)).to_table())
        at = pd.DataFrame(grid.places[hidden], columns=["lat", "lon"])
        at["station"] = named(grid, hidden)
        for method in "idw", "kriging", "auto":
            model = airmend.Interpolator(variable, method).fit(shown)
            for by in _PERIODS:
                estimates[by, method].append(model.predict(shown, at=at, by=by))

    readings = cells(grid.to_table())[variable]
    rows: dict[tuple[str, str], dict[str, float]] = {}
    for by, period in _PERIODS.items():
        periods = readings.groupby([pd.Grouper(level="time", freq=period), "station"])
        truth = periods.mean()[periods.count() >= _LEAST_CAPTURE * periods.size()]
        tables = {m: cells(pd.concat(each)) for (b, m), each in estimates.items() if b == by}
        for table in tables.values():  # Score only what every method estimates.
            truth = truth[table[variable].reindex(truth.index).notna()]
        rows |= {(by, method): scores(truth, table, variable) for method, table in tables.items()}
    return pd.DataFrame(rows).T
