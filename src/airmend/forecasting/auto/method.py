"""The default forecaster."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError
from airmend.core.grid import Grid
from airmend.core.options import DAY, HOUR
from airmend.forecasting.auto.constants import ForecastConstants
from airmend.forecasting.auto.covariates import Covariates, Supply
from airmend.forecasting.auto.ensemble import Ensemble
from airmend.forecasting.auto.features import (
    CYCLE,
    SEASON,
    FeatureBuilder,
    ForecastCells,
    TargetStatistics,
)
from airmend.forecasting.auto.regions import Regions
from airmend.forecasting.auto.sampling import Folds, training_cells, training_set, validation_cells
from airmend.forecasting.auto.seasons import day_numbers
from airmend.forecasting.auto.surroundings import Surroundings
from airmend.forecasting.auto.variation import usual_winds, variations
from airmend.forecasting.method import Task, times_after
from airmend.models.features import any_present
from airmend.models.stored import Stored
from airmend.parallel.blas import one_blas_thread
from airmend.parallel.tasks import run_tasks

_ROWS, _ROWS_IN_ALL = 100_000, 240_000  # For one target, and for all of them.
_ROWS_PER_READING = 2
_LEAST_ROWS = 8_000
_ORIGINS = 6_000
_AHEAD_CELLS = 3_000_000  # Origins times leads times regions.
_NEAR_DAYS = 14  # The learners' reach; the outlook takes over during its second half.
_FULL_EFFORT_DAYS = 900  # A third of this with known values, which leave more to learn.
_OUTLOOKS = 150  # The most held-out forecasts that are carried on to the horizon.
_MEMORY_DAYS, _MEMORY_STEPS = 300, 2_000  # Beyond both, the running means have forgotten all.
_AT_ONCE = 50_000  # Rows that are predicted together.


@dataclass
class AutoForecast(Stored):
    """Forecast each series' departure from its recent profile, and further out the season.

    `features` describes each origin, lead and station. `ensemble` learns the departure, for all
    stations and the first two weeks at once. Later leads come from `Seasons.outlook`.

    Args:
        effort: Scales the number of training rows, trees and network updates.
    """

    effort: float = 1.0

    backtest_origins = 600
    bounded = True

    def __post_init__(self) -> None:
        if not (isinstance(self.effort, Real) and 0 < self.effort <= 20):
            raise InputError(f"effort must be above 0 and at most 20, not {self.effort!r}.")

    def fit(self, history: Grid, task: Task) -> None:
        self.fit_held_out(history, task, np.array([len(history.times) // 2]))

    def fit_held_out(self, history: Grid, task: Task, origins: Ints) -> Floats:
        """Fit, and give held-out forecasts from `origins`, at a sample of the stations."""
        self.task_, self.near_ = task, min(task.leads, history.steps_in(_NEAR_DAYS * DAY))
        self.constants_, self.places_ = ForecastConstants(), history.places
        with one_blas_thread():
            self.regions_ = Regions.fit(history)
            self.variation_ = variations(history, task, self.constants_)
            self.usual_winds_ = usual_winds(history, task, self.constants_)
            pool = self._training_origins(history, origins)
            covariates = self._covariates(
                history, pool, lambda some: task.ahead(history, pool[some])
            )
            # Threads share out the targets or, if there is only one, its folds.
            learn = partial(self._learn, history, covariates, origins)
            learned = list(run_tasks(learn, task.targets, "threads", "Training the forecaster"))
        self.targets_ = [target for target, _, _ in learned]
        self.ensembles_ = [ensemble for _, ensemble, _ in learned]
        return np.stack([held_out for _, _, held_out in learned], axis=3)

    def predict(self, history: Grid, origins: Ints, ahead: Floats) -> Floats:
        return self.predict_some(history, origins, ahead, True)

    def predict_some(
        self, history: Grid, origins: Ints, ahead: Floats, wanted: Mask | bool
    ) -> Floats:
        parts = self._forecast(history, origins, ahead, wanted, explain=False)
        return np.stack([target.transform.undo(each["total"]) for target, each in parts], axis=3)

    def explain(self, history: Grid, origins: Ints, ahead: Floats) -> dict[str, Floats]:
        """The usual level and each driver's effect, which add up to the forecast."""
        drivers: dict[str, Floats] = {}
        shape = (len(origins), self.task_.leads, len(history.stations), len(self.targets_))
        for at, (target, parts) in enumerate(
            self._forecast(history, origins, ahead, True, explain=True)
        ):
            total = parts.pop("total")
            start = total - sum(parts.values())
            # Effects on the transformed scale share out the change in the variable's own unit.
            change = np.where(np.abs(total - start) > 1e-6, total - start, 1e-6)
            slope = (target.transform.undo(start + change) - target.transform.undo(start)) / change
            effects = {name: slope * part for name, part in parts.items()}
            usual = target.transform.undo(total) - sum(effects.values())
            for name, effect in [("usual level", usual), *effects.items()]:
                drivers.setdefault(name, np.zeros(shape))[..., at] = effect
        return drivers

    def _training_origins(self, history: Grid, origins: Ints) -> Ints:
        most = _AHEAD_CELLS // (self.near_ * self.regions_.count) if self.task_.known else _ORIGINS
        reported = np.flatnonzero(any_present(history.select(self.task_.targets).values, (1, 2)))
        settled = reported[min(history.steps_in(5 * DAY), len(reported) // 8) :]
        settled = settled[settled >= self.task_.first_origin]
        chosen = np.random.default_rng(self.task_.seed).permutation(settled)[: min(most, _ORIGINS)]
        return np.union1d(chosen, origins)

    def _covariates(self, history: Grid, origins: Ints, supply: Supply) -> Covariates:
        regions, task = self.regions_.extended(history), self.task_
        places = np.reshape([*self.places_, *history.places[len(self.places_) :]], (-1, 2))
        return Covariates(
            history,
            regions,
            Surroundings(places, self.regions_),
            self.variation_,
            self.usual_winds_,
            origins,
            task,
            supply,
            self.near_,
            self.constants_,
        )

    def _learn(
        self, history: Grid, covariates: Covariates, origins: Ints, name: str
    ) -> tuple[TargetStatistics, Ensemble | None, Floats]:
        """Train for one target, and give its held-out forecasts, shaped (origin, lead, station)."""
        task, pool = self.task_, covariates.origins
        rng = np.random.default_rng([task.seed, *name.encode()])
        target = TargetStatistics.fit(name, history, self.near_)
        builder = FeatureBuilder(target, history, covariates)
        useful = max(_ROWS_PER_READING * np.isfinite(builder.transformed).sum(), _LEAST_ROWS)
        budget = min(_ROWS, _ROWS_IN_ALL // len(task.targets), useful)
        cells = training_cells(builder, round(self.effort * budget), rng)
        # All targets are tried at the same stations, to show how their errors go together.
        shared = np.random.default_rng(task.seed)
        validation = validation_cells(builder, origins, budget, shared)
        held_out = np.full((len(origins), task.leads, len(history.stations)), np.nan, np.float32)
        now, count = pool[cells.origin], len(cells.origin)
        folds = Folds.over(now, now + cells.lead + 1, self.near_, builder.day)
        if folds is None:
            return target, None, held_out

        rows = builder.rows(ForecastCells(*np.concatenate([cells, validation], axis=1)))
        training = training_set(builder, rows, now, cells, folds)
        hours = np.arange(1, self.near_ + 1) * (history.step / HOUR)
        evidence = min(training.evidence / _FULL_EFFORT_DAYS * (3 if task.known else 1), 1)
        effort = self.effort * evidence**1.5
        matrix, unseen = np.split(rows.matrix, [count])
        ensemble = Ensemble.fit(rows.features, matrix, training, hours, effort, task.seed)

        origin, lead, station = pool[validation.origin], validation.lead, validation.station
        added = ensemble.predict_held_out(unseen, lead, folds.of(origin))
        forecasts = rows.base[count:] + rows.scale[count:] * added
        held_out[np.searchsorted(origins, origin), lead, station] = forecasts
        if task.leads > self.near_:
            self._add_outlooks(held_out, builder, history, origins)
        return target, ensemble, target.transform.undo(held_out)

    def _add_outlooks(
        self, held_out: Floats, builder: FeatureBuilder, history: Grid, origins: Ints
    ) -> None:
        """Carry some of the held-out forecasts on to the horizon, and cut the others short."""
        first, last = np.flatnonzero(any_present(builder.transformed, axis=1))[[0, -1]]
        # An outlook from the first year knows no seasons, unlike the one that it stands for.
        settled = min(first + history.steps_in(330 * DAY), last - 1.5 * self.task_.leads)
        tried = np.flatnonzero(origins >= min(settled, origins[-1]))
        tried = tried[:: len(tried) // _OUTLOOKS + 1]
        faded = self._with_outlook({"total": held_out[tried]}, builder, history, origins[tried])
        held_out[:, self.near_ // 2 :] = np.nan
        held_out[tried] = faded["total"]

    def _forecast(
        self, history: Grid, origins: Ints, ahead: Floats, wanted: Mask | bool, explain: bool
    ) -> list[tuple[TargetStatistics, dict[str, Floats]]]:
        """Each target's transformed "total" and, to `explain` it, the drivers' parts."""
        wanted = np.broadcast_to(wanted, (len(origins), self.task_.leads, len(history.stations)))
        cells = np.nonzero(wanted[:, : self.near_])
        chunks = np.array_split(np.array(cells), len(cells[0]) // _AT_ONCE + 1, axis=1)
        far = wanted[:, -1].any(axis=1) & (self.task_.leads > self.near_)
        start = self._first_needed(history, origins[0])
        history, origins = history.during(start, None), origins - start
        with one_blas_thread():
            covariates = self._covariates(history, origins, lambda some: ahead[some])

        def forecast(at: int) -> tuple[TargetStatistics, dict[str, Floats]]:
            target, ensemble = self.targets_[at], self.ensembles_[at]
            builder = FeatureBuilder(target, history, covariates)
            pieces = [_near_forecast(builder, ensemble, ForecastCells(*c), explain) for c in chunks]
            parts = {}
            for name, piece in pieces[0].items():
                parts[name] = np.where(wanted, 0, np.nan).astype(piece.dtype)
                parts[name][cells] = np.concatenate([each[name] for each in pieces])
            if far.any():
                near = {name: part[far] for name, part in parts.items()}
                for name, part in self._with_outlook(near, builder, history, origins[far]).items():
                    parts[name][far] = part
            return target, parts

        return list(run_tasks(forecast, range(len(self.targets_)), "local"))

    def _first_needed(self, history: Grid, origin: int) -> int:
        """Where a history starts to matter. Of earlier days, those that the model keeps suffice."""
        kept = min(target.days.first + len(target.days.means) - 1 for target in self.targets_)
        start = origin - max(history.steps_in(_MEMORY_DAYS * DAY), _MEMORY_STEPS)
        days = day_numbers(history.times.to_numpy())
        if start <= 0 or days[0] < max(target.days.first for target in self.targets_):
            return 0
        return int(np.searchsorted(days, min(days[start], kept)))

    def _with_outlook(
        self, parts: dict[str, Floats], builder: FeatureBuilder, history: Grid, origins: Ints
    ) -> dict[str, Floats]:
        """Fade the learners' forecast, and any drivers' parts of it, into the outlook."""
        lead = np.arange(self.task_.leads)
        known = builder.last_whole_day(origins)
        days = day_numbers(times_after(history, origins, len(lead))) - known[:, None]
        outlook = np.stack(list(map(builder.seasons.outlook, known, days)))
        cycle = builder.profile.cycle[builder.same_slot(origins[:, None], lead)]
        far = {
            "total": outlook + cycle,
            CYCLE: cycle,
            SEASON: outlook - builder.profile.level[origins, None],
        }
        share = np.clip(2 * (lead[:, None] + 1) / (self.near_ + 1) - 1, 0, 1)
        return {
            name: np.where(share < 1, (1 - share) * part, 0) + share * far.get(name, 0.0)
            for name, part in parts.items()
        }


def _near_forecast(
    builder: FeatureBuilder, ensemble: Ensemble | None, cells: ForecastCells, explain: bool
) -> dict[str, Floats]:
    """The learners' forecast of `cells` as "total" and, to `explain` it, each driver's part."""
    if ensemble is None:
        return {"total": np.full(len(cells.lead), np.nan, np.float32)}
    rows = builder.rows(cells, ensemble.preprocessor.names)
    added = ensemble.predict(rows.matrix, cells.lead)
    parts: dict[str, Floats] = {"total": rows.base + rows.scale * added}
    if explain:
        for name, part in ensemble.explain(rows.matrix, cells.lead, added).items():
            parts[name] = rows.start.get(name, 0.0) + rows.scale * part
    return parts
