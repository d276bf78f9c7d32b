"""`Filler` and `fill`: everything about filling that is not particular to a method."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.random import default_rng

from airmend.core.errors import InputError, listed
from airmend.core.estimator import Estimator
from airmend.core.files import PathLike
from airmend.core.messages import warn
from airmend.core.options import (
    Duration,
    Names,
    parse_count,
    parse_limit,
    parse_names,
    parse_share,
)
from airmend.imputation.completion import Completion
from airmend.imputation.method import FillMethod, Refits, grid_for
from airmend.imputation.methods import METHODS
from airmend.imputation.record import (
    FillInput,
    note_beyond_record,
    note_left_empty,
    note_thin_series,
)
from airmend.imputation.uncertainty import FEWEST_ERRORS, Uncertainty
from airmend.imputation.validation import ERROR_COLUMNS, error_rows, estimate_cells, validate
from airmend.io.names import with_values_named
from airmend.io.row_labels import labelled_like
from airmend.models import saving
from airmend.models.columns import choose_variables, keep_iterators, parse_quantiles
from airmend.models.fetching import Fetching
from airmend.models.new_data import for_fitted_model, require_step
from airmend.models.stored import Stored
from airmend.quality import Data, Overrides, Prepared, prepare, require_checks
from airmend.services import Location

_FIT, _ESTIMATE, _DRAW = range(3)  # Independent random streams of one seed.


class _Options(NamedTuple):
    """The options that shape the output, parsed."""

    max_gap: pd.Timedelta | None
    level: float
    quantiles: list[float]


class Filler(Estimator, Stored, Fetching):
    """Fills gaps, flags every estimate and gives it an interval.

    Args:
        variables: The columns to fill. By default, every pollutant.
        method: A name that `airmend methods` lists, or your own `FillMethod`.
        max_gap: Longer gaps stay wholly empty. None fills every gap, and also the time before a
            series' first reading and after its last.
        level: How often intervals should cover the truth, such as 90 or 0.9.
        quantiles: Further quantiles to give, as columns such as `pm25_q10`.
        inputs: Numeric columns to use beside the pollutants, the weather and `*_model` columns.
        settings: The named method's settings.
        check: Whether to check the readings first, and to replace those that are rejected.
        overrides: Readings to keep or reject, as for `check`.
        seed: The seed of every random step.
        fetch: `weather` or `weather,cams`, to get them from Open-Meteo as `fetch_weather` does.
        location: The latitude and longitude at which to fetch for stations that have none.

    Attributes:
        errors_: The error to expect by variable and gap length, in the variable's unit, measured
            on readings that the method was not fitted on. `missing` counts the data's own cells in
            such gaps, and `tested` the held-out ones. Where that is 0, the error is inferred.

    >>> import airmend
    >>> data = airmend.generate(stations=2, days=20)
    >>> filled = Filler("pm25", method="linear", max_gap=None).fit_transform(data)
    >>> bool(filled["pm25"].notna().all())
    True
    """

    def __init__(
        self,
        variables: Names | None = None,
        method: str | FillMethod = "auto",
        max_gap: Duration | None = "30D",
        level: float = 90,
        quantiles: Iterable[float] | str | None = None,
        inputs: Names | None = None,
        settings: Mapping[str, Any] | None = None,
        check: bool = True,
        overrides: Overrides | None = None,
        seed: int = 0,
        fetch: Names | None = None,
        location: Location | None = None,
    ) -> None:
        self.variables = variables
        self.method = method
        self.max_gap = max_gap
        self.level = level
        self.quantiles = quantiles
        self.inputs = inputs
        self.settings = settings
        self.check = check
        self.overrides = overrides
        self.seed = seed
        self.fetch = fetch
        self.location = location

    def fit(self, data: Data, y: None = None) -> Self:
        """Learn from a table or files, and measure the error on held-out readings."""
        self._fit(data)
        return self

    def transform(self, data: Data) -> pd.DataFrame:
        """Fill a table of the fitted stations, for any period.

        Gaps that run up to the end of newer data are filled too. Estimates that the table already
        holds stay as they are.
        """
        return labelled_like(self.complete(data).table(), data, self._new_reading(data))

    def fit_transform(self, data: Data, y: None = None) -> pd.DataFrame:
        """`fit`, then `transform`, reading and checking the data once."""
        return labelled_like(self.fit_complete(data).table(), data, self._reading(data))

    def draws(self, data: Data, n: int) -> Iterator[pd.DataFrame]:
        """Yield `n` completed tables for multiple imputation.

        Each has random values in place of the estimates, which vary and persist as the errors do.
        They are flagged as usual, and have no interval.
        """
        parse_count("draws", n, least=1)
        reading = self._new_reading(data)
        return (labelled_like(draw, data, reading) for draw in self.complete(data).draws(n))

    def complete(self, data: Data) -> Completion:
        """Check and estimate once, for both `.table()` and `.draws(n)`."""
        return self._complete(self._record(data))

    def fit_complete(self, data: Data) -> Completion:
        """`fit`, then `complete`, reading and checking the data once."""
        return self._complete(self._fit(data))

    def save(self, path: PathLike) -> None:
        """Write the fitted filler to one file, for `airmend.load`. Overrides are not kept."""
        self._require_fitted()
        quantiles, kept = self._options().quantiles, copy(self)
        lists = {name: parse_names(getattr(self, name)) or None for name in ("variables", "inputs")}
        kept.set_params(**lists, quantiles=quantiles, overrides=None, fetch=None, location=None)
        saving.save(kept, path)

    def _options(self) -> _Options:
        keep_iterators(self)
        require_checks(self.check, self.overrides)
        return _Options(
            parse_limit("max_gap", self.max_gap),
            parse_share("level", self.level),
            parse_quantiles(self.quantiles),
        )

    def _seed(self, stream: int) -> list[int]:
        return [parse_count("seed", self.seed), stream]

    def _fit(self, data: Data) -> FillInput:
        max_gap, rng = self._options().max_gap, default_rng(self._seed(_FIT))
        method = METHODS.create(self.method, self.settings)
        if not isinstance(method, FillMethod) or isinstance(method, type):
            raise InputError("method must be a name, or an object with fit and estimate methods.")
        prepared = self._fetched_for_training(
            prepare(data, self.check, self.overrides, **self._reading(data))
        )
        targets, others = choose_variables(
            prepared.table, parse_names(self.variables), parse_names(self.inputs)
        )
        record = self._input(prepared, targets, others)
        grid, step = record.grid, record.grid.step
        note_thin_series(record)

        method, tests = validate(method, grid, targets, rng)
        if isinstance(method, Refits):
            method.refit(grid_for(grid, method), rng)
        else:
            method.fit(grid_for(grid, method), targets, rng)

        self.method_ = method
        self.variables_, self.inputs_, self.stations_ = targets, others, list(grid.stations)
        self.step_, self.utc_offsets_ = step, grid.utc_offsets
        self.lives_, self.last_step_ = record.lives(), record.last_step()
        self.uncertainty_ = [
            Uncertainty.fit(name, grid, *tested, method)
            for name, tested in zip(targets, tests, strict=True)
        ]
        wanted = record.wanted(max_gap, self.lives_, self.last_step_)
        rows, untested = [], []
        for layer, (name, tested) in enumerate(zip(targets, tests, strict=True)):
            found = self.uncertainty_[layer].distribution(tested.cells, method)
            rows += error_rows(grid, name, tested, found, wanted[:, :, layer])
            if len(tested.truth) < FEWEST_ERRORS and wanted[:, :, layer].any():
                untested.append(name)
        self.errors_ = pd.DataFrame(rows, columns=ERROR_COLUMNS)
        if untested:
            warn(f"Too few readings to test on, so intervals are rough for: {listed(untested)}.")
        return record

    def _reading(self, data: Data) -> dict[str, Any]:
        return with_values_named({}, data, self.variables)

    def _new_reading(self, data: Data) -> dict[str, Any]:
        return self.reading_like_fit(self._reading(data), data)

    def _require_fitted(self) -> None:
        if not hasattr(self, "method_"):
            raise InputError("This Filler has not been fitted. Call fit first.")

    def _record(self, data: Data) -> FillInput:
        """Read and check data for a fitted filler."""
        self._require_fitted()
        columns = [*self.variables_, *self.inputs_]
        prepared = prepare(data, self.check, self.overrides, **self._new_reading(data))
        prepared = self._fetched_for_use(prepared, columns, self.utc_offsets_)
        prepared = for_fitted_model(
            prepared, self.step_, self.utc_offsets_, self.variables_, columns
        )
        require_step(prepared, self.step_, self.variables_)
        record = self._input(prepared, self.variables_, self.inputs_)
        if set(record.grid.stations).isdisjoint(self.stations_):
            raise InputError(
                f"The model knows none of these stations, only {listed(self.stations_)}. "
                "Fit a new model."
            )
        return record

    def _input(self, data: Prepared, targets: list[str], inputs: list[str]) -> FillInput:
        return FillInput.of(
            data.for_model(targets, inputs, level=self._options().level), len(targets)
        )

    def _complete(self, record: FillInput) -> Completion:
        options, grid = self._options(), record.grid
        fitted = pd.Index(self.stations_).get_indexer(grid.stations)
        known = fitted >= 0
        lives = np.where(known[:, None], self.lives_[:, fitted], np.nan)
        wanted = record.wanted(options.max_gap, lives, self.last_step_)
        if list(grid.stations) != self.stations_:
            grid = grid.select(stations=self.stations_)
        asked = np.zeros((*grid.values.shape[:2], len(self.variables_)), bool)
        asked[:, fitted[known]] = wanted[:, known]
        ranges = [each.training_range for each in self.uncertainty_]
        rng = default_rng(self._seed(_ESTIMATE))
        done, estimates = estimate_cells(self.method_, grid, asked, ranges, rng)
        note_left_empty(record, np.isfinite(lives[0]), wanted, done[:, fitted])
        distributions = []
        for layer, (name, cells) in enumerate(zip(self.variables_, estimates, strict=True)):
            found = self.uncertainty_[layer].distribution(cells, self.method_)
            where = done[:, :, layer]
            distributions.append(found.over_long_gaps(grid, name, where, cells, self.method_))
            beyond = np.maximum(found.value, cells.opinion.weight * cells.opinion.value)
            note_beyond_record(grid, name, where, beyond > ranges[layer].highest[cells.station])
        shaping = options.level, options.quantiles, self._seed(_DRAW)
        return Completion(record, self.method_, grid, done, distributions, *shaping)


def fill(
    data: Data,
    variables: Names | None = None,
    method: str | FillMethod = "auto",
    max_gap: Duration | None = "30D",
    level: float = 90,
    quantiles: Iterable[float] | str | None = None,
    inputs: Names | None = None,
    settings: Mapping[str, Any] | None = None,
    check: bool = True,
    overrides: Overrides | None = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Fill the gaps of a table or files. The options are those of `Filler` and of `read`.

    Returns:
        Every step from each station's first row to its last. A filled variable, such as `pm25`,
        holds the reading or an estimate, beside `pm25_flag`, `pm25_lo`, `pm25_hi` and `pm25_raw`.
        The rows of a pandas table keep their labels, so a column can be assigned back to it.
    """
    filler = Filler(
        variables, method, max_gap, level, quantiles, inputs, settings, check, overrides, seed
    )
    reading = with_values_named(reading, data, variables)
    filled = filler.fit_transform(prepare(data, check, overrides, **reading))
    return labelled_like(filled, data, reading)
