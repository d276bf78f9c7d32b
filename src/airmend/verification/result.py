"""`score_issued`, which runs the stages of a verification, and the tables that it returns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from airmend.core.errors import InputError, choose, listed
from airmend.core.options import DAY, HOUR
from airmend.core.variables import is_pollutant, pollutant_of
from airmend.forecasting.outputs.result import threshold_of
from airmend.quality import Prepared
from airmend.standards.day_figures import MAX_1H, MAX_8H, MEAN_24H, DayFigure
from airmend.standards.outlook import indexed_pollutants
from airmend.standards.scales import Scale
from airmend.standards.series import columns_of
from airmend.verification import warnings
from airmend.verification.days import AQI, days_of, with_index
from airmend.verification.drift import drift
from airmend.verification.errors import error_rows
from airmend.verification.issued import Unscored, first_issues
from airmend.verification.observations import Observations
from airmend.verification.pairs import Matcher, Pairs

TABLES = ("scores", "warnings", "reliability", "categories", "drift", "unscored")

_PARTICLES = ("pm25", "pm10")

Thresholds = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """The scores of issued forecasts. docs/verifying.md explains each column.

    A `figure` is a step such as `1h`; a day's `mean24h`, `max1h` or `max8h`; or the daily `index`
    of the variable `aqi`.

    Attributes:
        scores: The errors of each variable's figures, in each `group` of each breakdown `by`.
        warnings: Hits, misses, false alarms and the Brier score, by threshold, area and day ahead.
        reliability: How often each event happened, by the chance that it was given.
        categories: How often each category was forecast and each was observed.
        drift: Whether each variable's latest forecasts call for a new fit.
        unscored: How many forecasts could not be scored, and why.
        pairs: The values behind the tables, whose `station` is a position in `stations`.
        level: The stated coverage of the intervals, as a fraction.
    """

    scores: pd.DataFrame
    warnings: pd.DataFrame
    reliability: pd.DataFrame
    categories: pd.DataFrame
    drift: pd.DataFrame
    unscored: pd.DataFrame
    pairs: Sequence[Pairs]
    stations: Sequence[str]
    scale: Scale
    level: float
    notes: Sequence[str] = ()

    def summary(self) -> pd.DataFrame:
        """For display: the main overall scores of each figure."""
        shown = ["variable", "figure", "n", "mae", "mae_persistence", "bias", "coverage", "mqi"]
        return self.scores.loc[self.scores["by"] == "all", shown].reset_index(drop=True)

    def __repr__(self) -> str:
        return self.summary().round(2).to_string(index=False, na_rep="")


def score_issued(
    issued: Mapping[pd.Timedelta, pd.DataFrame],
    data: Prepared,
    names: Sequence[str],
    above: Thresholds,
    scale: Scale,
    level: float,
    warn_at: float,
) -> Verification:
    """Score forecasts, as `read_issued` gives them, on the checked readings of `data`.

    `names` are the variables to score; if there are none, every pollutant that both sides have.
    """
    columns = [name for table in issued.values() for name in table]
    variables = _variables(names, columns, data.table)
    figures = _figures(issued, variables, above, scale)
    measured = [column for name in variables for column in columns_of(name, data.table)]
    checked = Observations(data.checked(measured), variables)
    raw = Observations(replace(data, check=False).checked(measured), variables)
    unscored: Unscored = Counter()
    tables = {s: first_issues(each, s, variables, checked, unscored) for s, each in issued.items()}
    tables = {step: table for step, table in tables.items() if len(table)}

    matcher = Matcher(checked, raw, unscored)
    short = {step: table for step, table in tables.items() if step < DAY}
    days = [with_index(tables[DAY], scale, variables)] if DAY in tables else []
    days += [days_of(table, step, list(figures), scale) for step, table in short.items()]
    found = []
    for name in variables:
        found += [matcher.by_step(t, name, step) for step, t in short.items() if name in t]
        found += [
            matcher.by_day(days, figure)
            for figure in figures
            if figure.variable == name and any(figure.column in table for table in days)
        ]
    pollutants = indexed_pollutants(scale, variables)
    if pollutants and any(AQI in table for table in days):
        found.append(matcher.by_index(days, scale, pollutants))
    pairs = [each for each in found if len(each.rows)]
    counts = [(*key, count) for key, count in unscored.items() if count]
    if not pairs:
        reasons = listed(dict.fromkeys(reason for _, _, reason, _ in counts))
        raise InputError(
            f"No forecast could be scored ({reasons}). Give --against the readings of the days "
            "that were forecast, once they have come in."
        )

    def thresholds(each: Pairs) -> Iterable[float]:
        if each.step < DAY:
            return above.get(each.variable, ())
        return figures.get(DayFigure(each.variable, each.figure), ())

    events = [
        (_keys(each, scale, event), event)
        for each in pairs
        for event in warnings.events(each, thresholds(each), warn_at)
    ]
    first = {each.variable: each for each in reversed(pairs) if each.variable != AQI}
    return Verification(
        pd.DataFrame(
            _keys(each) | row for each in pairs for row in error_rows(each, checked.stations, level)
        ),
        pd.DataFrame(keys | row for keys, event in events for row in warnings.warning_rows(event)),
        pd.DataFrame(
            keys | row
            for keys, event in events
            for row in warnings.reliability(event).to_dict("records")
        ),
        warnings.category_table(pairs[-1], scale) if pairs[-1].variable == AQI else pd.DataFrame(),
        pd.DataFrame(
            _keys(each) | drift(each, level)._asdict() for each in reversed(first.values())
        ),
        pd.DataFrame(counts, columns=["variable", "figure", "reason", "count"]),
        pairs,
        checked.stations,
        scale,
        level,
    )


def _keys(
    pairs: Pairs, scale: Scale | None = None, event: warnings.Event | None = None
) -> dict[str, Any]:
    """The columns that say what a row of a table is about."""
    keys: dict[str, Any] = {"variable": pairs.variable, "figure": pairs.figure}
    if scale and event:
        worse = (
            each for each in scale.categories if (each.up_to or float("inf")) > event.threshold
        )
        category = next(worse).name if pairs.variable == AQI else None
        keys |= {"threshold": event.threshold, "category": category, "area": event.area}
    return keys


def _variables(names: Sequence[str], columns: Sequence[str], readings: pd.DataFrame) -> list[str]:
    forecast = list(dict.fromkeys(map(pollutant_of, columns)))
    measured = list(map(pollutant_of, readings.select_dtypes("number")))
    for name in names:
        if name not in forecast:  # The other columns are mostly keys, bounds and chances.
            choose("forecast variable", name, filter(is_pollutant, forecast))
        choose("measured variable", name, measured)
    if found := names or [name for name in forecast if is_pollutant(name) and name in measured]:
        return list(found)
    ours, theirs = ([name for name in side if is_pollutant(name)] for side in (forecast, measured))
    raise InputError(
        f"The forecasts hold {listed(ours) or 'no pollutant'}, and the readings "
        f"{listed(theirs) or 'none'}. Name what both have with --variables."
    )


def _figures(
    issued: Mapping[pd.Timedelta, pd.DataFrame],
    variables: Sequence[str],
    above: Thresholds,
    scale: Scale,
) -> dict[DayFigure, set[float]]:
    """The daily figures to score, with the thresholds that have no issued daily chance.

    A threshold on a bare variable is judged on what warnings use: the day's mean for particles,
    and its highest hour for a gas, if the forecasts have hours.
    """
    figures: dict[DayFigure, set[float]] = defaultdict(set)
    for name in variables:
        peaks = [DayFigure(name, kind) for kind in (MAX_1H, MAX_8H)]
        stated = [f for f in peaks if any(f.column in table for table in issued.values())]
        fairmode = [DayFigure(name, MAX_8H)] * (name == "o3")
        for figure in DayFigure(name), DayFigure.of_index(scale, name), *fairmode, *stated:
            figures[figure] |= set()
    hourly = [name for step, table in issued.items() if step < DAY for name in table]
    asked = [(name, limit) for name, limits in above.items() for limit in limits]
    asked += [each[:2] for each in map(threshold_of, hourly) if each and each.tested in variables]
    for name, limit in asked:
        figure = DayFigure.parse(name)
        choose("variable for a threshold", figure.variable, variables)
        if name == figure.variable:
            peak = name not in _PARTICLES and min(issued) <= HOUR
            figure = DayFigure(name, MAX_1H if peak else MEAN_24H)
        figures[figure].add(limit)
    return figures
