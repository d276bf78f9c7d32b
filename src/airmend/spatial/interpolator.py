"""`Interpolator` and `estimate`: everything about places without a station but the method."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from airmend.core.errors import InputError, ShortRecordError, counted, listed
from airmend.core.estimator import Estimator
from airmend.core.files import PathLike
from airmend.core.grid import Grid
from airmend.core.messages import note, warn
from airmend.core.options import Names, parse_count, parse_names, parse_share
from airmend.core.variables import PLACE, VARIABLES
from airmend.io.coordinates import unused_places_expected
from airmend.models import saving
from airmend.models.columns import choose_variables, keep_iterators, parse_quantiles
from airmend.models.new_data import KeepsZone, for_fitted_model, require_step
from airmend.models.stored import Stored
from airmend.parallel.blas import one_blas_thread
from airmend.quality import Data, Overrides, Prepared, prepare, require_checks
from airmend.spatial.columns import Shaping
from airmend.spatial.estimates import MOST_DRAWS, Estimates
from airmend.spatial.field import Field, FieldModel, Modelled
from airmend.spatial.method import SpatialMethod
from airmend.spatial.methods import METHODS
from airmend.spatial.modelled import ModelOutput
from airmend.spatial.network import Network, placed
from airmend.spatial.places import Listing, Places, parse_km, station_attributes
from airmend.spatial.validation import describe_errors
from airmend.spatial.windows import Calendar


class _Readings(NamedTuple):
    """Checked data, as the models take them."""

    grid: Grid
    attributes: pd.DataFrame
    networks: dict[str, Network]
    modelled: dict[str, Modelled]


class Interpolator(Estimator, Stored, KeepsZone):
    """Estimates the air at places without a station, each value with an interval.

    Args:
        variables: The columns to estimate. By default, every pollutant.
        method: `auto`, `kriging`, `idw`, `nearest`, or your own `SpatialMethod`.
        level: How often intervals should cover the truth, such as 90 or 0.9.
        quantiles: Further quantiles to give, as columns such as `pm25_q10`.
        inputs: Columns that describe both the stations and the places, such as their height. Each
            is kept only if it helps. `fit_apply` by default tries all that both have.
        reach: Places farther than this from every station stay empty, such as `"30km"`. By
            default twice the longest way from a station to its nearest, within 50 to 1,000 km.
        settings: The named method's settings.
        check: Whether to check the readings first, and to leave out those that are rejected.
        overrides: Readings to keep or reject, as for `check`.
        seed: The seed of the draws.

    Attributes:
        errors_: The error to expect, in the variable's unit, from leaving each station out. It is
            given by the length of a mean and the distance to the nearest station, beside that of
            inverse distance weighting.
        used_: For each variable, those of the `inputs` that help, and "modelled" if that does.

    >>> import airmend
    >>> data = airmend.generate(stations=4, days=10)
    >>> home = data[["lat", "lon"]].mean().to_frame().T.assign(station="home")
    >>> days = Interpolator("pm25").fit(data).predict(data, at=home, by="day")
    >>> len(days), set(days["pm25_flag"]), bool((days["pm25_lo"] < days["pm25_hi"]).all())
    (10, {'filled'}, True)
    """

    def __init__(
        self,
        variables: Names | None = None,
        method: str | SpatialMethod = "auto",
        level: float = 90,
        quantiles: Iterable[float] | str | None = None,
        inputs: Names | None = None,
        reach: str | None = None,
        settings: Mapping[str, Any] | None = None,
        check: bool = True,
        overrides: Overrides | None = None,
        seed: int = 0,
    ) -> None:
        self.variables = variables
        self.method = method
        self.level = level
        self.quantiles = quantiles
        self.inputs = inputs
        self.reach = reach
        self.settings = settings
        self.check = check
        self.overrides = overrides
        self.seed = seed

    def fit(self, data: Data, y: None = None, **reading: Any) -> Self:
        """Learn from a table or files, with `read`'s options, and leave each station out."""
        self._shaping(0)
        prepared = prepare(data, self.check, self.overrides, **reading)
        self._fit(self._for_fitting(prepared, None, reading))
        return self

    def predict(self, data: Data, at: Listing | None = None, **options: Any) -> pd.DataFrame:
        """The table that `estimate` returns, from readings of any period and any stations."""
        return self.apply(data, at, **options).table()

    def apply(self, data: Data, at: Listing | None = None, **options: Any) -> Estimates:
        """As `predict`, for `.table()` or for `.write(path)`, which needs little memory."""
        self._require_fitted()
        return self._estimates(False, data, at, **self.reading_like_fit(options, data))

    def fit_apply(self, data: Data, at: Listing | None = None, **options: Any) -> Estimates:
        """`fit`, then `apply`, reading and checking the data once."""
        return self._estimates(True, data, at, **options)

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `airmend.load`. It holds no places but the stations."""
        self._require_fitted()
        quantiles, kept = self._shaping(0).quantiles, copy(self)
        lists = {name: parse_names(getattr(self, name)) or None for name in ("variables", "inputs")}
        kept.set_params(**lists, quantiles=quantiles, overrides=None)
        saving.save(kept, path)

    def _require_fitted(self) -> None:
        if not hasattr(self, "models_"):
            raise InputError("This Interpolator has not been fitted. Call fit first.")

    def _shaping(self, draws: int) -> Shaping:
        keep_iterators(self)
        require_checks(self.check, self.overrides)
        if parse_count("draws", draws) > MOST_DRAWS:
            raise InputError(f"draws must be at most {MOST_DRAWS:,}. Twenty usually suffice.")
        return Shaping(
            parse_share("level", self.level),
            parse_quantiles(self.quantiles),
            None if self.reach is None else parse_km("reach", self.reach),
            draws,
            parse_count("seed", self.seed),
        )

    def _estimates(
        self,
        fit: bool,
        data: Data,
        at: Listing | None,
        *,
        grid: str | None = None,
        bounds: Names | None = None,
        by: str | None = None,
        draws: int = 0,
        **reading: Any,
    ) -> Estimates:
        shaping = self._shaping(draws)
        listing, order = reading.get("stations"), reading.get("date_order")
        if at is not None and grid is not None:
            raise InputError("Give either --at or --grid, and not both.")
        if bounds is not None and grid is None:
            raise InputError("--bounds is the area of a grid. Add --grid, such as --grid 1km.")
        places = None if at is None else Places.read(at, order)
        with unused_places_expected(at is None and grid is None) as unused:
            prepared = prepare(data, self.check, self.overrides, **reading)
        if at is None and grid is None:
            if listing is None or not unused:
                raise InputError("Say where to estimate, with --at FILE or --grid 1km.")
            places = Places.of(listing, unused, order)
            note(f"Estimating at the {counted(len(unused), 'listed place')} with no readings.")

        readings = (
            self._for_fitting(prepared, places, reading) if fit else self._new(prepared, reading)
        )
        steps = readings.grid
        calendar = Calendar.of(steps.times, steps.step, by)
        places = places or Places.grid(str(grid), steps.places, bounds)
        if fit:
            self._fit(readings)
        fields = [
            Field(model, readings.networks[name], readings.modelled.get(name))
            for name, model in self.models_.items()
            if name in readings.networks
        ]
        clock = float(np.fmax.reduce(steps.utc_offsets)) if _one_clock(steps) else np.nan
        return Estimates(fields, places, calendar, shaping, clock)

    def _for_fitting(
        self, data: Prepared, places: Places | None, reading: Mapping[str, Any]
    ) -> _Readings:
        self._keep_zone(data)
        targets = choose_variables(data.table, parse_names(self.variables), [])[0]
        names = inputs = parse_names(self.inputs)
        if self.inputs is None and places is not None:
            names = [str(n) for n in places.attributes if n not in (*VARIABLES, *targets)]
        attributes = station_attributes(data.table, reading.get("stations"), names)
        if absent := [name for name in inputs if name not in attributes]:
            raise InputError(
                f"The stations have no constant column {listed(absent)}. Add it to the list that "
                "--stations gives, or take it out of --inputs."
            )
        return self._readings(data, targets, attributes, reading)

    def _new(self, data: Prepared, reading: Mapping[str, Any]) -> _Readings:
        """Data for a fitted model. Stations that it knows need not say again where they are."""
        targets, known = list(self.models_), self.stations_
        data = for_fitted_model(data, self.step_, self.utc_offsets_, targets, targets)
        require_step(data, self.step_, targets)
        names = [name for name in known if name not in PLACE]
        given = station_attributes(data.table, reading.get("stations"), names)
        attributes = given.where(given != "").combine_first(known[names]).fillna("")
        return self._readings(data, targets, attributes, reading, known[PLACE])

    def _readings(
        self,
        data: Prepared,
        targets: list[str],
        attributes: pd.DataFrame,
        reading: Mapping[str, Any],
        known: pd.DataFrame | None = None,
    ) -> _Readings:
        if data.city_mean:
            raise InputError("A city's mean has no place to estimate from. Leave out --city-mean.")
        wind = [name for name in ("ws", "wd") if name in data.table and name not in targets]
        grid = data.for_model(targets, wind).usable
        if known is not None:
            earlier = known.reindex(list(grid.stations)).to_numpy(float)
            grid = replace(grid, places=np.where(np.isnan(grid.places), earlier, grid.places))
        grid = placed(grid, targets)
        heard = [name for name in targets if np.isfinite(grid[name]).any()]
        if heard != targets and (known is not None or self.variables):
            warn(f"No station has readings of {listed(n for n in targets if n not in heard)}.")
        source = reading.get("modelled")
        modelled = {} if source is None else ModelOutput(source, grid, reading).fields(heard)
        networks = {name: Network.of(grid, name, attributes) for name in heard}
        return _Readings(grid, attributes, networks, modelled)

    @one_blas_thread()
    def _fit(self, readings: _Readings) -> None:
        models, tables, refusals = {}, [], {}
        for name, network in readings.networks.items():
            method = METHODS.create(self.method, self.settings)
            if not isinstance(method, SpatialMethod) or isinstance(method, type):
                raise InputError(
                    "method must be a name, or an object with fit and surface methods."
                )
            try:
                models[name], errors = FieldModel.fit(network, method, readings.modelled.get(name))
                tables.append(errors)
            except ShortRecordError as error:
                refusals[name] = error
        if refusals and (self.variables or not models):
            raise next(iter(refusals.values()))
        if refusals:
            warn(f"Not estimated, for want of two stations at once: {listed(refusals)}.")

        grid = readings.grid
        self.models_, self.errors_ = models, pd.concat(tables, ignore_index=True)
        self.step_, self.utc_offsets_ = grid.step, grid.utc_offsets
        self.used_ = {
            name: model.effects.columns + ["modelled"] * (model.detail_weights is not None)
            for name, model in models.items()
        }
        kept = [name for name in readings.attributes if any(name in u for u in self.used_.values())]
        self.stations_ = pd.DataFrame(grid.places, list(grid.stations), PLACE).join(
            readings.attributes[kept]
        )
        for name, used in self.used_.items():
            tried = [*readings.attributes, *["modelled"] * (name in readings.modelled)]
            note(describe_errors(name, self.errors_, tried, used))
        if not any(self.used_.values()):
            note(
                "The estimates rest on the stations alone, so a street's own traffic is not seen. "
                "Columns that stations and places share, or --modelled, can add it."
            )


def _one_clock(grid: Grid) -> bool:
    return len(np.unique(grid.utc_offsets[np.isfinite(grid.utc_offsets)])) == 1


def estimate(
    data: Data,
    at: Listing | None = None,
    variables: Names | None = None,
    *,
    grid: str | None = None,
    bounds: Names | None = None,
    by: str | None = None,
    draws: int = 0,
    method: str | SpatialMethod = "auto",
    level: float = 90,
    quantiles: Iterable[float] | str | None = None,
    inputs: Names | None = None,
    reach: str | None = None,
    settings: Mapping[str, Any] | None = None,
    check: bool = True,
    overrides: Overrides | None = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Estimate the air where there is no station. Other options are `Interpolator`'s and `read`'s.

    Args:
        at: A file or table of `station` (the place's name), `lat` and `lon`. With `start` and
            `end`, each place has its own dates. Without `at` or `grid`, the places are those in
            the list of `stations` that have no readings.
        grid: The size of a grid's cells, such as `"1km"`, in place of `at`.
        bounds: The grid's south, west, north and east. By default, around the stations.
        by: Give means by "hour", "day", "month", "season" or "year", or with "all", one for each
            place. By default, every step.
        draws: How many columns such as `pm25_draw1` to add, for multiple imputation.

    Returns:
        `time station lat lon`, then for a variable such as `pm25` the estimate, `pm25_flag`,
        `pm25_lo`, `pm25_hi` and `pm25_distance_km`, the distance to the nearest station. A mean
        also has `pm25_capture`, the percentage of its period behind it.
    """
    model = Interpolator(
        variables, method, level, quantiles, inputs, reach, settings, check, overrides, seed
    )
    where = {"grid": grid, "bounds": bounds}
    return model.fit_apply(data, at, **where, by=by, draws=draws, **reading).table()
