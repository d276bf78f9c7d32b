"""The trends of every station and of the network, as tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats
from airmend.core.errors import counted, listed
from airmend.core.flags import HI, LO
from airmend.core.messages import note, warn
from airmend.core.options import Names, parse_share
from airmend.io.names import with_values_named
from airmend.parallel.blas import one_blas_thread
from airmend.parallel.tasks import run_tasks
from airmend.quality import Data, Overrides, prepare
from airmend.trends.daily import NO_WEATHER, NOT_POSITIVE, DailyData, logarithms
from airmend.trends.network import NETWORK, linked_stations, network_mean
from airmend.trends.normalization import daily_factors
from airmend.trends.regression import Estimate
from airmend.trends.slopes import Change, WeeklySeries, seasonal_theil_sen, widened

NORMALIZED, RAW = "normalized", "raw"  # What `slope` and the changes rest on.
SHORTEST_RECORD = pd.Timedelta(days=700)  # Two years, but for a gap at either end.

_FEWEST_MONTHS = 18
_MONTHS_OF_A_COMPLETE_YEAR = 11
_FEWEST_NORMALIZED = 0.75  # Of the days with a mean.
_FROM_WEATHER = 0.5  # A step that owes more than this share to the correction is a false one.
_WEATHER_DOUBT = 0.05  # The share of the weather's own slope by which its model may be wrong.

_SLOPE = [f"slope{unit}{end}" for unit in ("", "_pct") for end in ("", LO, HI)]
_SLOPES = [*_SLOPE, "basis", *(f"raw_{name}" for name in _SLOPE), "theil_sen", "theil_sen_pct"]
_SLOPES += ["changes", "mean", "start", "end", "days", "reason"]
_CHANGES = ["time", "earliest", "latest", "change", "change_pct", "change_pct_lo", "change_pct_hi"]
_KEYS = ["station", "variable"]

Row = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Trends:
    """What `trend` finds. docs/trends.md lists the columns.

    Attributes:
        slopes: A row for each station and variable. The network comes first, if there is one.
        changes: A row for each sudden change.
        years: Each year's raw and normalised mean, and the weather's part in its change.
        months: Each month's raw and normalised mean.
        level: The probability that an interval holds the truth, as a fraction.
    """

    slopes: pd.DataFrame
    changes: pd.DataFrame
    years: pd.DataFrame
    months: pd.DataFrame
    level: float

    def __repr__(self) -> str:
        return f"<Trends of {len(self.slopes)} series, {counted(len(self.changes), 'change')}>"


class _Series(NamedTuple):
    station: str
    variable: str
    raw: Floats
    normalized: Floats


class _Found(NamedTuple):
    slopes: Row
    changes: list[Row]
    years: dict[str, np.ndarray]
    months: dict[str, np.ndarray]


@one_blas_thread()
def find_trends(
    data: Data,
    variables: Names | None = None,
    *,
    inputs: Names | None = None,
    level: float = 90,
    check: bool = True,
    overrides: Overrides | None = None,
    **reading: Any,
) -> Trends:
    """As `airmend.trend`, but return the changes, the years and the months as well."""
    share = parse_share("level", level)
    reading = with_values_named(reading, data, variables)
    daily = DailyData(prepare(data, check, overrides, **reading), variables, inputs)
    if not daily.has_weather:
        warn(NO_WEATHER)
    series = list(_all_series(daily))
    found = list(run_tasks(partial(_analyse, daily, share), series, None, "Finding the trends"))
    keys = [{"station": each.station, "variable": each.variable} for each in series]
    pairs = list(zip(keys, found, strict=True))
    changes = pd.DataFrame(
        [key | row for key, each in pairs for row in each.changes], columns=[*_KEYS, *_CHANGES]
    )
    return Trends(
        pd.DataFrame([key | each.slopes for key, each in pairs], columns=[*_KEYS, *_SLOPES]),
        changes.astype(dict.fromkeys(_CHANGES[:3], "M8[us]") | dict.fromkeys(_CHANGES[3:], float)),
        _stacked(keys, [each.years for each in found]),
        _stacked(keys, [each.months for each in found]),
        share,
    )


def _stacked(keys: list[dict[str, str]], parts: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    labels = pd.DataFrame(keys)
    labels = labels.loc[labels.index.repeat([len(part["time"]) for part in parts])]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return labels.reset_index(drop=True).assign(**columns)


def _all_series(daily: DailyData) -> Iterator[_Series]:
    work, stations = partial(daily_factors, daily), np.array(daily.stations, object)
    factors = list(run_tasks(work, range(len(stations)), None, "Taking out the weather"))
    for name, raw in daily.means.items():
        normalized = raw * np.column_stack([each[name] for each in factors])
        measured, linked = np.isfinite(daily.grid[name]).any(0), linked_stations(raw)
        if linked.sum() > 1 and NETWORK not in daily.stations:
            means = (network_mean(daily.days, each[:, linked]) for each in (raw, normalized))
            yield _Series(NETWORK, name, *means)
            if (apart := measured & ~linked).any():
                note(
                    f"The network's {name} leaves out {listed(stations[apart], 4)}, for too few "
                    "days in common with the other stations."
                )
        for at in np.flatnonzero(measured):
            yield _Series(stations[at], name, raw[:, at], normalized[:, at])


def _analyse(daily: DailyData, level: float, series: _Series) -> _Found:
    months, years, by_month = _periods(daily.dates, series)
    held = np.isfinite(series.raw)
    row: Row = {"days": int(held.sum()), "changes": 0}
    if held.any():
        row |= {"mean": series.raw[held].mean()}
        row |= dict(zip(["start", "end"], daily.dates[held][[0, -1]], strict=True))
    logs = logarithms(series.raw)
    if reason := _why_no_slope(row, len(months["time"]), logs):
        return _Found(row | {"reason": reason}, [], years, months)
    weekly = WeeklySeries(daily.days, logs)
    slope = raw = weekly.slope()
    if normalized := _without_weather(daily.days, series, logs, weekly):
        basis, means, (slope, steps) = NORMALIZED, series.normalized, normalized
        slope = widened(slope, _WEATHER_DOUBT * (raw.mean - slope.mean))
    else:
        basis, means, steps = RAW, series.raw, weekly.changes()
    changes = [_change_row(each, daily.days, means, level) for each in steps]
    sen = seasonal_theil_sen(by_month)
    row |= {"basis": basis, "changes": len(changes)}
    row |= {"theil_sen": sen, "theil_sen_pct": 100 * sen / row["mean"]}
    for prefix, estimate in ("", slope), ("raw_", raw):
        rates = np.r_[estimate.mean, estimate.interval(level)]
        values = np.r_[rates * row["mean"], 100 * np.expm1(rates)]
        row |= {prefix + name: value for name, value in zip(_SLOPE, values, strict=True)}
    return _Found(row, changes, years, months)


def _why_no_slope(row: Row, months: int, logs: Floats) -> str | None:
    if not row["days"]:
        return "no day has enough readings for a mean"
    if (length := row["end"] - row["start"]) < SHORTEST_RECORD:
        return (
            f"the record covers {counted(length.days + 1, 'day')}, and two years are needed to "
            "tell a trend from the seasons"
        )
    if months < _FEWEST_MONTHS:
        return f"the record has {counted(months, 'month')} of readings, and needs {_FEWEST_MONTHS}"
    return NOT_POSITIVE if np.isnan(logs).all() else None


def _without_weather(
    days: Floats, series: _Series, raw_logs: Floats, raw: WeeklySeries
) -> tuple[Estimate, list[Change]] | None:
    """The normalised slope and steps; None if the weather's record is too short, or has a break."""
    logs = logarithms(series.normalized)
    if np.isfinite(logs).sum() < _FEWEST_NORMALIZED * np.isfinite(raw_logs).sum():
        return None
    weekly = WeeklySeries(days, logs, like=raw)
    steps = weekly.changes()
    for step in steps:
        correction = WeeklySeries(days, logs - raw_logs, like=weekly)
        if correction.step_at(step.day) / step.size.mean > _FROM_WEATHER:
            date = np.datetime64(int(step.day), "D")
            warn(
                f"The weather at {series.station} jumps around {date}, as if a sensor had moved, "
                f"so the slope of {series.variable} there is raw. Use --fetch weather."
            )
            return None
    return weekly.slope(), steps


def _change_row(change: Change, days: Floats, means: Floats, level: float) -> Row:
    shares = np.expm1(np.r_[change.size.mean, change.size.interval(level)])
    before = means[np.isfinite(means) & (days < change.day)][-365:].mean()
    dates = np.array(change[:3]).astype(int).astype("M8[D]")
    return dict(zip(_CHANGES, [*dates, before * shares[0], *(100 * shares)], strict=True))


def _periods(
    dates: pd.DatetimeIndex, series: _Series
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], Floats]:
    """A series' rows by month and by year, and its monthly means shaped (year, month).

    A month needs half as many days as is usual for the series, which may not be sampled daily.
    """
    day = dates.to_numpy()
    first = day[0].astype("M8[Y]")
    month = (day.astype("M8[M]") - first).astype(int)
    size, held = 12 * (month[-1] // 12 + 1), np.isfinite(series.raw)
    both = np.isfinite(series.normalized)
    parts = [held, np.nan_to_num(series.raw), both, np.nan_to_num(series.normalized)]
    parts.append(np.where(both, series.raw, 0))
    totals = np.array([np.bincount(month, each, size) for each in parts], float)
    count = totals[0]
    valid = count >= max(np.median(count[count > 0]) / 2 if held.any() else 0, 2)
    months = _means(first + np.arange(size).astype("m8[M]"), totals)
    years = _means(first + np.arange(size // 12), totals.reshape(len(parts), -1, 12).sum(2))
    years["complete"] = valid.reshape(-1, 12).sum(1) >= _MONTHS_OF_A_COMPLETE_YEAR
    years["weather"] = years["mean"] - years["normalized"]
    differences = {"change": "mean", "change_weather": "weather", "change_other": "normalized"}
    for name, source in differences.items():
        years[name] = np.diff(np.where(years["complete"], years[source], np.nan), prepend=np.nan)
    return (
        {name: values[valid] for name, values in months.items()},
        {name: values[years["days"] > 0] for name, values in years.items()},
        np.where(valid, months["mean"], np.nan).reshape(-1, 12),
    )


def _means(times: np.ndarray, totals: Floats) -> dict[str, np.ndarray]:
    """Days without weather are taken to have the same correction as the period's other days."""
    count, raw, normalized_count, normalized, raw_beside = totals
    mean = raw / np.where(count > 0, count, np.nan)
    known = (normalized_count >= count / 2) & (raw_beside > 0)
    return {
        "time": times.astype("M8[us]"),
        "days": count.astype(int),
        "mean": mean,
        "normalized": mean * normalized / np.where(known, raw_beside, np.nan),
    }
