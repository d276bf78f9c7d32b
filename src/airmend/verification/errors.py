"""The errors of issued forecasts, overall and by lead, day, station and month."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from airmend.core.arrays import Ints
from airmend.core.options import DAY, HOUR, format_duration
from airmend.scoring import metrics
from airmend.standards.day_figures import MAX_8H, MEAN_24H
from airmend.verification.pairs import Pairs

# The figure of each pollutant on which FAIRMODE's indicator is defined.
FAIRMODE_FIGURES = {"pm25": MEAN_24H, "pm10": MEAN_24H, "o3": MAX_8H, "no2": format_duration(HOUR)}


def error_rows(pairs: Pairs, stations: Sequence[str], level: float) -> Iterator[dict[str, object]]:
    """A row of scores for each `group` of each breakdown, which `by` names."""
    rows = pairs.rows
    at, times = pd.factorize(rows["time"].to_numpy())
    months, month = np.unique(times.astype("M8[M]"), return_inverse=True)
    breakdowns = {
        "all": (np.zeros(len(rows), int), ["all"]),
        "lead": (rows["lead"].to_numpy(), None),
        **({"day": (rows["day"].to_numpy(), None)} if pairs.step < DAY else {}),
        "station": (rows["station"].to_numpy(), stations),
        "month": (month[at], months.astype(str)),
    }
    columns = ["observed", "predicted", "persistence", "lo", "hi"]
    if FAIRMODE_FIGURES.get(pairs.variable) == pairs.figure:
        columns += ["day_before", "station"]
    values = [rows[name].to_numpy() for name in columns]
    for by, (codes, names) in breakdowns.items():
        for code, own in _groups(codes, values):
            group = str(code if names is None else names[code])
            yield {"by": by, "group": group, **_scores(pairs.variable, level, *own)}


def _groups(codes: Ints, values: list[np.ndarray]) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each distinct code, in rising order, with its part of each array."""
    if (codes[1:] < codes[:-1]).any():
        shifted = codes - codes.min()  # Small types are sorted by radix, in linear time.
        order = np.argsort(shifted.astype(np.min_scalar_type(shifted.max())), kind="stable")
        codes, values = codes[order], [each[order] for each in values]
    for start, end in pairwise([0, *np.flatnonzero(np.diff(codes)) + 1, len(codes)]):
        yield int(codes[start]), [each[start:end] for each in values]


def _scores(variable: str, level: float, *values: np.ndarray) -> metrics.Scores:
    """The scores of one group. The last two arrays are there only if FAIRMODE's indicator is."""
    observed, predicted, persistence, lo, hi, *fairmode = values
    point = metrics.point_scores(observed, predicted)
    naive = np.abs(persistence - observed)[np.isfinite(persistence)]
    scores = {
        "n": len(observed),
        "mae": point.pop("mae"),
        "mae_persistence": naive.mean() if len(naive) else np.nan,
        "skill": metrics.skill(observed, predicted, persistence),
        **dict.fromkeys(["coverage", "interval_score", "mqi"], np.nan),
    }
    if (bounded := np.isfinite(lo + hi)).any():
        at = np.s_[:] if bounded.all() else bounded
        scores |= metrics.interval_scores(observed[at], lo[at], hi[at], level)
    if fairmode:
        day_before, station = fairmode
        scores["mqi"] = metrics.network_mqi(observed, predicted, day_before, station, variable)
    return scores | point
