"""Fills in episodes, means over long gaps, and the AQI-36 benchmark."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation

import airmend
from airmend.core.arrays import Mask
from airmend.core.grid import Grid
from airmend.scoring.gaps import widen
from benchmarks.accuracy.records import cells, measuring, scores, with_episodes

_MARGIN = 12  # Hours before and after an episode.
_MONTHS_HIDDEN, _DAYS_HIDDEN, _LEAST_CAPTURE = 0.2, (3, 29), 0.75


def fill_episodes(files: str, variable: str = "pm25", smoke: bool = False) -> pd.DataFrame:
    """Fill a quarter of the stations through every episode, beside the neighbours' median."""
    rng = np.random.default_rng(0)
    grid, during = with_episodes(measuring(files, variable), variable, 0, smoke, rng)
    out = rng.permutation(len(grid.stations)) < len(grid.stations) / 4
    shown = _without(grid, np.outer(binary_dilation(during, iterations=_MARGIN), out), variable)
    truth = _hidden(grid.to_table(), shown, variable)

    readings = shown.pivot(index="time", columns="station", values=variable)
    median = readings.median(axis=1).ffill()
    ratios = {name: own.sum() / median[own.notna()].sum() for name, own in readings.items()}
    baseline = pd.DataFrame({name: ratio * median for name, ratio in ratios.items()}).stack()
    filled = cells(airmend.fill(shown, variable, max_gap=None))
    baseline_error = (baseline.reindex(truth.index) - truth).abs().mean()
    return pd.DataFrame(
        {"median": {"error": baseline_error}, "auto": scores(truth, filled, variable)}
    ).T


def means(files: str, variable: str = "pm25") -> pd.DataFrame:
    """Hide 27 days in a fifth of the station-months, and score those months' filled means."""
    grid = measuring(files, variable)
    month, months = pd.factorize(grid.times.to_period("M"))
    drawn = np.random.default_rng(0).random((len(months), len(grid.stations))) < _MONTHS_HIDDEN
    hidden = drawn[month] & pd.Series(grid.times.day).between(*_DAYS_HIDDEN).to_numpy()[:, None]
    shown = _without(grid, hidden, variable)
    filled = airmend.fill(shown, variable, max_gap=None)
    summary = cells(airmend.summarize(filled, by="month", variables=variable))

    # The record's own gaps have no true values, so the true mean takes the estimates there.
    lost = _hidden(grid.to_table(), shown, variable)
    whole = cells(filled)[variable]
    rows = pd.DataFrame({"true": lost.combine_first(whole), "lost": lost.reindex(whole.index)})
    grouped = rows.groupby([pd.Grouper(level="time", freq="MS"), "station"])
    truth = grouped["true"].mean()[grouped["lost"].count() > _LEAST_CAPTURE * grouped.size()]
    return pd.DataFrame({"auto": scores(truth, summary, "mean_filled")}).T


def aqi36(folder: Path) -> pd.DataFrame:
    """Fill the benchmark's own hidden readings of March, June, September and December."""
    whole, holed = (
        cells(airmend.read(next(folder.glob(f"pm25_{part}.txt*")), column={"values": "pm25"}))
        for part in ("ground", "missing")
    )
    tested = whole.index.get_level_values("time").month % 3 == 0
    shown = whole.mask(holed["pm25"].reindex(whole.index).isna() & tested, axis=0).reset_index()
    truth = _hidden(whole.reset_index(), shown, "pm25")
    rows = {}
    for method in "linear", "knn", "mice", "auto":
        filled = airmend.fill(
            shown, "pm25", method, max_gap=None, stations=folder / "pm25_latlng.txt"
        )
        rows[method] = scores(truth, cells(filled), "pm25")
    return pd.DataFrame(rows).T


def _without(grid: Grid, hidden: Mask, variable: str) -> pd.DataFrame:
    """The record without any pollutant in the `hidden` hours, which are shaped (time, station)."""
    return grid.hide(widen(grid, hidden, variable, "station")).to_table()


def _hidden(whole: pd.DataFrame, shown: pd.DataFrame, variable: str) -> pd.Series:
    """The readings that one table has and the other lacks."""
    return cells(whole)[variable][cells(shown)[variable].isna()].dropna()
