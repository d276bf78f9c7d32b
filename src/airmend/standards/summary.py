"""The summary table: figures from readings, and beside them figures with estimates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.core.flags import HI, LO
from airmend.core.options import DAY
from airmend.standards.limits import WHO, Average, Standard, load_limits
from airmend.standards.periods import Periods
from airmend.standards.series import Redrawn, StationSeries
from airmend.standards.statistics import PeriodStatistics
from airmend.standards.verdicts import judge

WITH_ESTIMATES = "_filled"

_LIMIT_COLUMNS: tuple[Average, ...] = ("year", "peak_season", "day", "8h", "hour")
_BESIDE = ("days_above", "limit_year", "verdict", "reason")

Columns = dict[str, np.ndarray]  # Each is shaped (period, station).


@dataclass(frozen=True, eq=False)
class Summary:
    """Collects one record's figures, and those of any draws, into a table.

    Attributes:
        by: The kind of period.
        level: The share of the draws that an interval spans.
        with_who: Whether to give the WHO's exceedances and verdict beside the standard's own.
    """

    record: StationSeries
    variables: Sequence[str]
    standard: Standard
    by: str
    percentiles: Sequence[float]
    level: float
    with_who: bool = False

    def drawn(self, draw: pd.DataFrame) -> dict[str, Columns]:
        """The statistics of each variable with estimates, had those come from another table.

        They are NaN in periods with an estimate that the draw lacks, where they would vary less
        than they should. The capture rule is left to the figure that they bound.
        """
        whole, values = self._redrawn.take(draw), self._redrawn.values
        lacking = None if whole else self.record.estimated & np.isnan(values)
        results = {}
        for name in (each for each in self.variables if self._estimated[each].any()):
            unknown = False if lacking is None else self._share(lacking, name) > 0
            statistics = self._figures(values, name).statistics(self.percentiles, short=True)
            results[name] = {k: np.where(unknown, np.nan, each) for k, each in statistics.items()}
        return results

    def table(self, draws: Iterable[dict[str, Columns]] | None) -> pd.DataFrame:
        """One row per station, period and variable; see `airmend.summarize`.

        `draws` are results of `drawn`. With None, the table has no figures with estimates.
        """
        blocks = [self._from_readings(name) for name in self.variables]
        if draws is not None:
            draws, completed = list(draws), self.record.completed
            for name, block in zip(self.variables, blocks, strict=True):
                own = [draw[name] for draw in draws if name in draw]
                block |= self._with_estimates(completed, name, own)

        periods, count = Periods.of(self.record.days, self.by), len(self.variables)
        held = np.zeros((len(self.record.grid.stations), len(periods.starts)), bool)
        day, station = self.record.rows_by(DAY)
        held[station, periods.of_day[day]] = True
        since_first = np.logical_or.accumulate(held, axis=1)
        until_last = np.logical_or.accumulate(held[:, ::-1], axis=1)[:, ::-1]
        station, period = np.nonzero(since_first & until_last)
        columns = {
            key: np.stack([block[key][period, station] for block in blocks], axis=1).ravel()
            for key in blocks[0]
        }
        keys = {
            "time": periods.starts.take(period.repeat(count)),
            "station": pd.Index(self.record.grid.stations).take(station.repeat(count)),
            "variable": pd.Index(self.variables).take(np.tile(np.arange(count), len(period))),
        }
        return pd.DataFrame(keys | columns | {"limits": self.standard.edition})

    @cached_property
    def _redrawn(self) -> Redrawn:
        return Redrawn(self.record)

    @cached_property
    def _estimated(self) -> Columns:
        return {name: self._share(self.record.estimated, name) for name in self.variables}

    def _figures(self, values: Floats, name: str) -> PeriodStatistics:
        days, series = self.record.days, self.record.averages(values, name, self.standard.day)
        return PeriodStatistics(series, days, Periods.of(days, self.by), self.standard)

    def _share(self, cells: Mask, name: str) -> Floats:
        """The percentage of each period's time in which a variable's cells are True."""
        return self._figures(np.where(cells, 1.0, np.nan), name).capture

    def _from_readings(self, name: str) -> Columns:
        figures = self._figures(self.record.grid.values, name)
        statistics = figures.statistics(self.percentiles)
        columns: Columns = {"capture": figures.capture, "mean": statistics.pop("mean")}
        columns |= {"complete": figures.complete, "available_mean": figures.available_mean}
        if self.record.censored.any():
            columns["censored"] = self._share(self.record.censored, name)
        if self.by != "day":
            columns["valid_days"] = figures.valid_days.astype(int)
        columns |= statistics
        for average in _LIMIT_COLUMNS if self.by == "year" else _LIMIT_COLUMNS[2:]:
            limit = figures.limits.get(average)
            level = np.nan if limit is None else limit.level * limit.factor(name)
            columns[f"limit_{average}"] = np.full(figures.capture.shape, level)
        if self.by == "year":
            columns["verdict"], columns["reason"] = judge(figures)
        return columns | (self._by_who(name) if self.with_who else {})

    def _by_who(self, name: str) -> Columns:
        own = replace(self, standard=load_limits(WHO), with_who=False)._from_readings(name)
        return {f"{WHO}_{key}": own[key] for key in _BESIDE if key in own}

    def _with_estimates(self, completed: Floats, name: str, draws: list[Columns]) -> Columns:
        columns = {"estimated": self._estimated[name]}
        tail = (1 - self.level) / 2
        for key, value in self._figures(completed, name).statistics(self.percentiles).items():
            low = high = np.where(self._estimated[name] > 0, np.nan, value)
            if draws:
                # Weibull's positions cover as often as they should, even with few draws.
                sample = np.stack([draw[key] for draw in draws])
                low, high = np.quantile(sample, [tail, 1 - tail], axis=0, method="weibull")
                if key == "mean" and self.by != "day":
                    low, high = _normal_bounds(value, sample, self.level)
            columns[key + WITH_ESTIMATES] = value
            columns[key + WITH_ESTIMATES + LO] = np.minimum(low, value)
            columns[key + WITH_ESTIMATES + HI] = np.maximum(high, value)
        return columns


def _normal_bounds(value: Floats, sample: Floats, level: float) -> tuple[Floats, Floats]:
    """Bounds for a mean of many days, which is near normal. They are steadier than quantiles."""
    normal = NormalDist().inv_cdf((1 + level) / 2)
    student = normal * (1 + (normal**2 + 1) / (4 * len(sample)))
    reach = student * np.sqrt(np.square(sample - value).mean(axis=0))
    return np.maximum(value - reach, np.where(sample.min(axis=0) >= 0, 0, -np.inf)), value + reach
