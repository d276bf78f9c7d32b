"""`Forecaster` and `forecast`: everything about forecasting that is not particular to a method."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Literal, Self

import pandas as pd

from airmend import io
from airmend.core.errors import InputError, choose
from airmend.core.estimator import Estimator
from airmend.core.files import PathLike
from airmend.core.grid import Grid
from airmend.core.messages import note
from airmend.core.options import (
    Duration,
    Names,
    format_duration,
    parse_count,
    parse_names,
    parse_share,
)
from airmend.forecasting.fitted import FittedModels
from airmend.forecasting.inputs.fetched import (
    IssuedWeather,
    fetched_known,
    foretell_fetching,
    issued_for_training,
    with_fetched,
)
from airmend.forecasting.inputs.future import Future
from airmend.forecasting.inputs.options import (
    Limits,
    choose_known,
    choose_steps,
    is_archive,
    parse_above,
    supported_targets,
    with_past_of,
)
from airmend.forecasting.inputs.training_future import TrainingFuture
from airmend.forecasting.method import Method, Task
from airmend.forecasting.methods import METHODS
from airmend.forecasting.outputs.archive import keep, require_archive
from airmend.forecasting.outputs.areas import Groups, areas, parse_groups
from airmend.forecasting.outputs.days import asked_peaks, forecast_days
from airmend.forecasting.outputs.periods import asked_table, choose_period, period_table
from airmend.forecasting.outputs.result import ForecastResult, OutputOptions
from airmend.io.names import standard_names, with_values_named
from airmend.models import saving
from airmend.models.calendar import parse_country
from airmend.models.columns import choose_variables, keep_iterators, parse_quantiles
from airmend.models.fetching import Fetching
from airmend.models.new_data import for_fitted_model
from airmend.models.stored import Stored
from airmend.quality import Data, Overrides, Prepared, prepare
from airmend.services import Location, Sources
from airmend.standards.day_figures import DayFigure
from airmend.standards.scales import load_scale


class Forecaster(Estimator, Stored, Fetching):
    """Forecasts every station from the last time in the data, with calibrated uncertainty.

    Args:
        horizon: How far ahead. By default 72 hours, or 7 days for daily data.
        variables: The columns to forecast. By default, every pollutant.
        method: A name that `airmend methods` lists, or your own `Method`.
        known: Inputs whose future will be supplied. By default, the columns of `future`.
        known_as: "forecast" allows for error in the future values; "observed" trusts them.
        level: How often intervals should cover the truth, such as 90 or 0.9.
        quantiles: Further quantiles to give, as columns such as `pm25_q10`.
        above: Thresholds such as `{"pm25": 75}`, whose probabilities are `pm25_above_75`. One on
            a daily peak, such as `o3_max1h` or `o3_max8h`, is answered by `periods`.
        inputs: Numeric columns to use beside the pollutants, the weather and `*_model` columns.
        settings: The named method's settings.
        check: Whether to check the readings first, and to ignore those that are rejected.
        overrides: Readings to keep or reject, as for `check`.
        seed: The seed of every random step.
        step: Forecast means over this period. By default the data's step, or a day for a horizon
            of more than 31 days.
        country: Whose public holidays to allow for, such as "IN" or "china".
        groups: Areas for `periods`, as `{"north": ["A", "B"]}` or a table of station and group.
        fetch: `weather` or `weather,cams`, to get them from Open-Meteo as `fetch_weather` does.
        location: The latitude and longitude at which to fetch for stations that have none.

    Attributes:
        errors_: The mean absolute error by variable and lead, beside that of persistence, on
            `count` readings that were held out of training.
        variables_, known_, step_, horizon_: The options as they were resolved.

    >>> import airmend
    >>> data = airmend.generate(stations=2, days=20)
    >>> model = Forecaster("24h", "pm25", method="persistence").fit(data)
    >>> list(model.predict(data))[3:]
    ['lead', 'pm25', 'pm25_mean', 'pm25_lo', 'pm25_hi', 'pm25_beyond_record', 'informed']
    """

    def __init__(
        self,
        horizon: Duration | None = None,
        variables: Names | None = None,
        method: str | Method = "auto",
        known: Names | None = None,
        known_as: Literal["forecast", "observed"] = "forecast",
        level: float = 90,
        quantiles: Iterable[float] | str | None = None,
        above: Limits | None = None,
        inputs: Names | None = None,
        settings: Mapping[str, Any] | None = None,
        check: bool = True,
        overrides: Overrides | None = None,
        seed: int = 0,
        step: Duration | None = None,
        country: str | None = None,
        groups: Groups | None = None,
        fetch: Names | None = None,
        location: Location | None = None,
    ) -> None:
        self.horizon = horizon
        self.variables = variables
        self.method = method
        self.known = known
        self.known_as = known_as
        self.level = level
        self.quantiles = quantiles
        self.above = above
        self.inputs = inputs
        self.settings = settings
        self.check = check
        self.overrides = overrides
        self.seed = seed
        self.step = step
        self.country = country
        self.groups = groups
        self.fetch = fetch
        self.location = location

    def fit(self, data: Data, future: io.Source | IssuedWeather | None = None) -> Self:
        """Learn from a table or files, and measure the error on held-out readings.

        `future` says which variables will be known. If it has an `origin` column and reaches into
        the past, the model learns from those runs as they were issued.
        """
        self._fit(data, future)
        return self

    def predict(self, data: Data, future: io.Source | None = None) -> pd.DataFrame:
        """Forecast from the end of `data`, of which the last 60 days are enough.

        Returns:
            `time station origin lead`, then for a variable such as `pm25` its median, `pm25_mean`,
            `pm25_lo`, `pm25_hi`, and any quantiles and probabilities. `pm25_beyond_record` is True
            where the air is beyond anything that the station had in training, and `informed`
            where future values went into the row.
        """
        return self.issue(data, future).table()

    def paths(self, data: Data, n: int, future: io.Source | None = None) -> pd.DataFrame:
        """Draw `n` possible futures, whose errors go together as the held-out ones did.

        Returns:
            `path time station origin lead`, then each variable.
        """
        return self.issue(data, future).paths(parse_count("n", n, least=1))

    def periods(
        self,
        data: Data,
        by: str = "day",
        future: io.Source | None = None,
        scale: PathLike | None = None,
    ) -> pd.DataFrame:
        """Forecast the mean of each "day", each "month" or the whole "horizon", from paths.

        The columns are those of `predict`, without `lead`. A probability's name says what it tests:
        `pm25_mean24h_above_75`, or `o3_max1h_above_180`. With `_any` or `_any_north` added, it is
        the chance that any station of the network, or of that group, passes. Longer periods also
        give their `days`, the typical day (`pm25_median_day`), and in place of a probability the
        expected number of days above each threshold (`pm25_days_above_75`). With an AQI `scale`,
        each day gets its index, and the probability of each category and of that or worse.
        """
        return period_table(self.issue(data, future), choose_period(by, scale) or "day", scale)

    def explain(self, data: Data, future: io.Source | None = None) -> pd.DataFrame:
        """Split each median into a starting level and the effect of each group of drivers.

        Returns:
            `time station origin lead variable driver effect`. Effects are in the variable's unit,
            and add up to the forecast.
        """
        return self.issue(data, future).drivers()

    def issue(self, data: Data, future: io.Source | None = None) -> ForecastResult:
        """Forecast once, for several of the tables above."""
        fitted = self._fitted()
        reading = with_values_named(self.reading_like_fit({}, data), data, self.variables)
        prepared = prepare(data, self.check, self.overrides, **reading)
        prepared = self._fetched_for_use(prepared, fitted.columns, fitted.utc_offsets, True)
        prepared = for_fitted_model(
            prepared, self.step_, fitted.utc_offsets, self.variables_, fitted.columns
        )
        history = _history(prepared, self.variables_, fitted.columns, self.step_)
        return self._issue(history, self._future(future, history, self.known_), prepared.sources)

    def fit_issue(
        self, data: Data, future: io.Source | None = None, *, daily: bool = False
    ) -> ForecastResult:
        """`fit`, then `issue`, reading and checking the data once.

        With `daily`, a forecast that could give no daily mean is refused before the training.
        """
        return self._issue(*self._fit(data, future, issuing=True, daily=daily))

    def save(self, path: PathLike) -> None:
        """Write the fitted forecaster to one file, for `airmend.load`. Overrides are not kept."""
        self._fitted()
        wanted, kept = self._output_options(self.variables_), copy(self)
        for name in "variables", "known", "inputs":
            setattr(kept, name, parse_names(getattr(self, name)) or None)
        kept.quantiles, kept.above, kept.overrides = wanted.quantiles, wanted.above, None
        kept.groups = wanted.groups
        kept.fetch = kept.location = None  # `sources_` and `sites_` stand for them.
        saving.save(kept, path)

    def _fit(
        self,
        data: Data,
        source: io.Source | IssuedWeather | None,
        issuing: bool = False,
        daily: bool = False,
    ) -> tuple[Grid, Future | None, Sources | None]:
        keep_iterators(self)
        method = METHODS.create(self.method, self.settings)
        if isinstance(method, type) or not (hasattr(method, "fit") and hasattr(method, "predict")):
            raise InputError("method must be a name, or an object with fit and predict methods.")
        perturb = choose("known_as", self.known_as, ["forecast", "observed"]) == "forecast"
        seed, country = parse_count("seed", self.seed), parse_country(self.country)

        reading = with_values_named({}, data, self.variables)
        prepared = prepare(data, self.check, self.overrides, step=self.step, **reading)
        foretell_fetching(prepared, self.fetch, self.location, self.horizon, perturb)
        prepared = self._fetched_for_training(prepared, for_forecast=True)
        table, sources = prepared.table, prepared.sources
        declared = standard_names(self.known, table)
        inputs = [*parse_names(self.inputs), *(name for name in declared if name in table)]
        variables, others = choose_variables(table, parse_names(self.variables), inputs)
        if not parse_names(self.variables):
            others += [name for name in variables if name in declared]
            variables = [name for name in variables if name not in declared] or variables
        wanted = self._output_options(variables)
        shortest = prepared.step_for(variables)
        step, leads = choose_steps(self.horizon, prepared.step and shortest, shortest)
        history = _history(prepared, variables, [*variables, *others], step)
        asked_peaks(wanted.above, variables, step)
        areas(history.stations, wanted.groups)
        if daily:
            forecast_days(history, leads)
        issued, source = (source, None) if isinstance(source, IssuedWeather) else (None, source)
        future = self._future(source, history, declared)
        if future and issuing:
            future.require_fresh(history, leads)
        if future and not declared:  # The user's own columns can be known too.
            extra = [name for name in future.variables if name in table and name not in history]
            if extra := list(table[extra].select_dtypes("number")):
                history = _history(prepared, variables, [*history.variables, *extra], step)
        targets = supported_targets(history, variables, leads)
        known = choose_known(declared, future, history, variables)
        if not declared:
            known = tuple(parse_names([*known, *fetched_known(sources, history, variables)]))
        if perturb and sources:
            issued = issued_for_training(sources, history, leads, known)

        archive = future if future and is_archive(future, history) else None
        supply = TrainingFuture(known, leads, archive, perturb, seed, issued)
        task = Task(
            targets,
            leads,
            known,
            seed,
            country,
            max(archive.issued[0], 0) if archive else 0,
            tuple(name for name in known if archive and name in archive.variables),
            supply,
        )
        past = with_past_of(future, history, known)
        self.fitted_ = FittedModels.fit(method, past, task, history.variables)
        self.variables_, self.known_ = list(variables), list(self.fitted_.known)
        self.step_, self.horizon_, self.errors_ = step, leads * step, self.fitted_.errors()
        return history, future, sources

    @staticmethod
    def _future(source: io.Source | None, history: Grid, known: list[str]) -> Future | None:
        return None if source is None else Future.read(source, history, known)

    def _issue(
        self, history: Grid, future: Future | None, sources: Sources | None
    ) -> ForecastResult:
        if sources:
            history = with_past_of(future, history, self.known_)
            leads, observed = self.horizon_ // self.step_, self.known_as == "observed"
            future = with_fetched(future, sources, history, leads, self.known_, observed)
        wanted = self._output_options(self.variables_)
        return self.fitted_.issue(history, future, self.variables_, wanted, self.seed)

    def _output_options(self, variables: Sequence[str]) -> OutputOptions:
        keep_iterators(self)
        above: dict[str, list[float]] = {}
        for name, limits in parse_above(self.above).items():
            if name not in variables:
                choose("variable for a threshold", DayFigure.parse(name).variable, variables)
                name = DayFigure.parse(name).column
            above[name] = sorted({*above.get(name, ()), *limits})
        level, quantiles = parse_share("level", self.level), parse_quantiles(self.quantiles)
        return OutputOptions(level, quantiles, above, parse_groups(self.groups))

    def _fitted(self) -> FittedModels:
        if not hasattr(self, "fitted_"):
            raise InputError("This Forecaster has not been fitted. Call fit first.")
        return self.fitted_


def _history(
    data: Prepared, targets: Sequence[str], columns: Sequence[str], step: pd.Timedelta
) -> Grid:
    """These columns at the forecast's step, without what the one-sided checks set aside."""
    own = data.steps.longest(targets)
    if step % own or step < data.step_for(targets):
        raise InputError(
            f"The data have a step of {format_duration(data.step_for(targets))}, which does not "
            f"make up the forecast's step of {format_duration(step)}. Give data at that step or a "
            "finer one."
        )
    if step > own:
        note(f"Forecasting {format_duration(step)} means from {format_duration(own)} data.")
    others = [name for name in dict.fromkeys(columns) if name not in targets]
    grid = data.for_model(targets, others, step, causal=True).usable
    return grid if list(grid.variables) == list(columns) else grid.select(parse_names(columns))


def forecast(
    data: Data,
    horizon: Duration | None = None,
    variables: Names | None = None,
    method: str | Method = "auto",
    *,
    future: io.Source | None = None,
    by: str | None = None,
    scale: PathLike | None = None,
    archive: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit on a table or files, and forecast from their end.

    The options are those of `Forecaster` and of `read`. The table is also added to the folder
    `archive`, if one is given, for `airmend.verify`.

    Returns:
        The table of `Forecaster.predict` or, given `by`, `scale`, `groups` or a threshold on a
        daily peak, that of `Forecaster.periods`.
    """
    by, index = choose_period(by, scale), None if scale is None else load_scale(scale)
    require_archive(archive, data)
    own = {name: options.pop(name) for name in Forecaster().get_params() if name in options}
    forecaster = Forecaster(horizon, variables, method, **own)
    if options := with_values_named(options, data, variables):
        data = prepare(
            data, forecaster.check, forecaster.overrides, step=forecaster.step, **options
        )
    issued = forecaster.fit_issue(data, future, daily=by is not None)
    table = asked_table(issued, by, index)
    if archive is not None:
        keep(archive, forecast=table)
    return table
