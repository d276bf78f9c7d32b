"""What a fitted forecaster holds: its network, and a model with and without future values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.errors import InputError, listed
from airmend.core.grid import Grid
from airmend.core.messages import note, warn
from airmend.core.options import HOUR, format_duration
from airmend.core.variables import POLLUTANTS, WEATHER, describe
from airmend.forecasting.episodes import Episode, TargetRecord, without_extremes
from airmend.forecasting.inputs.future import Future
from airmend.forecasting.inputs.options import with_past_of
from airmend.forecasting.inputs.partial import completed, known_share
from airmend.forecasting.method import Method, Task
from airmend.forecasting.outputs.result import (
    BEYOND_RECORD,
    INFORMED,
    ForecastResult,
    OutputOptions,
)
from airmend.forecasting.uncertainty.backtest import SILENCE, CalibratedMethod
from airmend.forecasting.uncertainty.distribution import Distribution
from airmend.forecasting.uncertainty.recent import Correction, Hindcasts
from airmend.models.columns import name_series
from airmend.models.features import any_present, fallback
from airmend.models.stored import Stored
from airmend.models.transforms import PowerTransform

_USUALLY_PRESENT = 0.8  # Training sees enough gaps in a rarer variable to do without it.


@dataclass
class FittedModels(Stored):
    """The fitted state of a `Forecaster`.

    Attributes:
        columns: The variables that came from the data.
        variables: Those of the method's histories, which add any that are only known ahead.
        stations: In the order that the method knows them.
        utc_offsets: Their clocks.
        measured: Which of them had readings of which targets.
        without_future: The model for leads without future values.
        with_future: The model for leads with them, if any are known.
        required: Which known variables `with_future` nearly always had in training.
        records: The extremes of each target that is a concentration, or like one.
        trained_until: The last step of the training history, if that is known.
    """

    columns: tuple[str, ...]
    variables: tuple[str, ...]
    stations: tuple[str, ...]
    utc_offsets: Floats
    measured: Mask
    without_future: CalibratedMethod
    with_future: CalibratedMethod | None
    required: Mask
    records: dict[str, TargetRecord]
    trained_until: pd.Timestamp | None

    @classmethod
    def fit(cls, method: Method, history: Grid, task: Task, columns: Sequence[str]) -> FittedModels:
        informed, required = None, np.zeros(0, bool)
        if task.known and getattr(method, "uses_known", True):
            informed = CalibratedMethod.fit(deepcopy(method), history, task)
            sample = task.ahead(
                history, np.linspace(task.first_origin, len(history.times) - 2, 200).astype(int)
            )
            share = np.isfinite(sample).any(axis=2).mean(axis=(0, 1))
            required = share >= _USUALLY_PRESENT * share.max()
        elif task.known:
            note("This method makes no use of future values.")
        return cls(
            tuple(columns),
            history.variables,
            history.stations,
            history.utc_offsets,
            any_present(history.select(task.targets).values, axis=0),
            CalibratedMethod.fit(
                method, history, replace(task, known=(), first_origin=0, archived=(), _supply=None)
            ),
            informed,
            required,
            {
                name: TargetRecord.fit(history, name)
                for name in task.targets
                if name not in WEATHER and not PowerTransform.of(name, history[name]).signed
            },
            history.times[-1],
        )

    @property
    def known(self) -> tuple[str, ...]:
        return self.with_future.task.known if self.with_future else ()

    def errors(self) -> pd.DataFrame:
        """The held-out errors, of the model with future values and of the one without."""
        if self.with_future is None:
            return self.without_future.errors
        return self.with_future.errors.assign(mae_without_known=self.without_future.errors["mae"])

    def issue(
        self,
        history: Grid,
        future: Future | None,
        variables: Sequence[str],
        wanted: OutputOptions,
        seed: int,
    ) -> ForecastResult:
        """Forecast from the last step of `history`, at its stations and the fitted ones."""
        task = self.without_future.task
        new = [name for name in history.stations if name not in set(self.stations)]
        history = with_past_of(future, history.select(None, [*self.stations, *new]), self.known)
        history = history.select(self.variables)
        offsets = np.r_[self.utc_offsets, np.full(len(new), np.nan)]
        history = replace(history, utc_offsets=fallback(history.utc_offsets, offsets))
        ahead, informed, share = self._ahead(history, future)
        if self.without_future.is_brief(history):
            warn(
                f"With only {format_duration(len(history.times) * history.step)} of history, "
                "forecasts are rougher and intervals wider. Give the last 60 days."
            )

        parts = [(self.without_future, ahead[..., :0], 1 - share), (self.with_future, ahead, share)]
        used = [(model, given, weight) for model, given, weight in parts if model and weight.any()]
        bounded = getattr(self.without_future.method, "bounded", False)
        shown = without_extremes(history, self.records) if bounded else history
        asked = self._measured(history)
        found, corrections = self._forecast(shown, ahead, share, asked)

        empty = Distribution.empty(task.leads, len(history.stations))
        marks = {name + BEYOND_RECORD: np.zeros(empty.median.shape, bool) for name in variables}
        marks[INFORMED] = np.broadcast_to(informed[:, None], empty.median.shape)
        added = {
            name: np.zeros((task.leads, *asked.shape)) for name in ("recent errors", "episode")
        }
        for name, own in found.items():
            at = task.targets.index(name)
            corrected = found[name] = corrections[name].applied(own) if name in corrections else own
            if name in self.records and (
                episode := Episode.at_end(history, name, self.records[name])
            ):
                found[name] = episode.carried(corrected, median=bounded)
                marks[name + BEYOND_RECORD][:] = episode.beyond_record
                _warn_beyond(history, name, episode)
            added["recent errors"][..., at] = corrected.median - own.median
            added["episode"][..., at] = found[name].median - corrected.median
        distributions = dict.fromkeys(variables, empty) | found
        whole = [np.isfinite(distributions[name].median).all(axis=0) for name in task.targets]
        note_series(history, task.targets, asked, np.column_stack(whole), len(new))
        explain = partial(_drivers, used, shown, added)
        copula, errors = used[-1][0].copula, self._errors_given(share)
        return ForecastResult(
            history, distributions, copula, task.targets, wanted, seed, explain, marks, errors
        )

    def _forecast(
        self, history: Grid, ahead: Floats, share: Floats, asked: Mask
    ) -> tuple[dict[str, Distribution], dict[str, Correction]]:
        """The two models' blend at the series `asked` for, and what their recent errors suggest.

        Those are the errors of `without_future`, since past weather forecasts are not at hand.
        """
        plain, task, tried = self.without_future, self.without_future.task, None
        if self.trained_until is not None and hasattr(plain.method, "predict_some"):
            tried = Hindcasts.choose(history, self.trained_until, task.leads, len(task.targets))
        origins, cells = (tried.origins, tried.wanted) if tried else (_last(history), None)
        nothing = np.empty((len(origins), *ahead.shape[1:3], 0))
        made = plain.predict(history, origins, nothing, cells) if tried or (share < 1).any() else {}
        series = dict(zip(task.targets, asked.T, strict=True))
        found = {name: each.last(series[name]) for name, each in made.items()}
        if self.with_future and share.any():
            for name, each in self.with_future.predict(history, _last(history), ahead).items():
                own = each.last(series[name])
                found[name] = own.blended(share, found[name]) if name in found else own
        return found, {n: tried.correction(history, n, each) for n, each in made.items() if tried}

    def _errors_given(self, share: Floats) -> pd.DataFrame:
        """`errors`, for a forecast that has this `share` of the known values at each lead."""
        errors, plain = self.errors(), self.without_future.errors
        if self.with_future is None:
            return errors
        weight, columns = share[errors["lead"].to_numpy() - 1], {}
        for name in "mae", "mae_persistence":
            own, without = errors[name].to_numpy(), plain[name].to_numpy()
            columns[name] = fallback(without + weight * (own - without), without, own)
        return errors.assign(
            count=np.where(weight > 0.5, errors["count"], plain["count"]), **columns
        )

    def _measured(self, history: Grid) -> Mask:
        """The series to forecast. A new station with no readings yet may measure anything."""
        measured = any_present(history.select(self.without_future.task.targets).values, axis=0)
        others = history.select([name for name in history.variables if name in POLLUTANTS])
        blank = ~any_present(others.values, axis=(0, 2)) & (measured.sum(axis=1) == 0)
        measured[: len(self.stations)] |= self.measured
        measured[len(self.stations) :] |= blank[len(self.stations) :, None]
        return measured

    def _ahead(self, history: Grid, future: Future | None) -> tuple[Floats, Mask, Floats]:
        """The known variables after the last step, the leads that have any, and `known_share`."""
        leads, known = self.without_future.task.leads, self.known
        if future is None or self.with_future is None:
            if known:
                warn(f"No future values of {listed(known)} were given, so none are used.")
            elif future:
                warn("The model was fitted without future values, so they are not used.")
            shape = (1, leads, len(history.stations), len(known))
            return np.full(shape, np.nan), np.zeros(leads, bool), np.zeros(leads)
        future.require_fresh(history, leads)
        ahead = future.live(len(history.times) - 1).after(
            _last(history), leads, history.stations, known, patched=True
        )[0]
        # An archive whose runs were shorter taught the model nothing about the later leads.
        tested = self.with_future.errors.query("count > 0")["lead"].to_numpy().max(initial=0)
        given = any_present(ahead, axis=1) & (np.arange(leads) < tested)[:, None]
        lacking = ~given & (self.required | ~np.isin(known, future.variables))
        if lacking.any():
            first = history.times[-1] + history.step * (lacking.any(axis=1).argmax() + 1)
            warn(
                f"The future values lack {listed(np.array(known)[lacking.any(axis=0)])} at "
                f"{lacking.any(axis=1).sum()} of {leads} leads, first at {first}. Those leads lean "
                "on the forecast that needs none, and have wider intervals."
            )
        share = known_share(given, known, self.required, history)
        ahead = completed(ahead, history, known, self.required)
        return ahead[None], given.any(axis=1) & (share > 0), share


def _last(history: Grid) -> Ints:
    return np.array([len(history.times) - 1])


def _drivers(
    used: list[tuple[CalibratedMethod, Floats, Floats]], history: Grid, added: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Each driver's effects, shaped (lead, station, target), from the models by their weights.

    What was `added` to their forecast follows, where there is any.
    """
    drivers: dict[str, Floats] = {}
    for model, ahead, weight in used:
        if not hasattr(model.method, "explain"):
            raise InputError("This method cannot explain its forecasts. Use the method auto.")
        for name, effect in model.method.explain(history, _last(history), ahead).items():
            drivers[name] = drivers.get(name, 0.0) + weight[:, None, None] * effect[0]
    return drivers | {name: each for name, each in added.items() if (np.abs(each) > 0).any()}


def _warn_beyond(history: Grid, name: str, episode: Episode) -> None:
    if episode.beyond_record.any():
        warn(
            f"{name} is beyond anything in the training record at "
            f"{listed(np.array(history.stations)[episode.beyond_record], 3)}, with up to "
            f"{episode.latest[episode.beyond_record].max():.4g} {describe(name).unit}".rstrip()
            + ". The forecast rests on how episodes usually fade, and the held-out errors do not "
            "apply."
        )


_FEW_READINGS = 10
USUAL_DELAY = 6 * HOUR  # Readings that are older than this are late.


def note_series(history: Grid, targets: Sequence[str], wanted: Mask, given: Mask, new: int) -> None:
    """Name the series that are empty, thin, silent or new, or that the method gave up on.

    The masks are shaped (station, target). The last `new` stations were not in the training data.
    """
    values = history.select(targets).values
    reported = history.times[any_present(values, axis=(1, 2))]
    if len(reported) and history.times[-1] - reported[-1] > max(USUAL_DELAY, history.step):
        warn(
            f"The last reading is at {reported[-1]}, but the forecast starts after the last row, "
            f"at {history.times[-1]}. To start after that reading, pass its time as --end."
        )
    count = np.isfinite(values).sum(axis=0)
    silent = np.isnan(values[-history.steps_in(SILENCE) - 1 :]).all(axis=0)
    is_new = (np.arange(len(count)) >= len(count) - new)[:, None]
    few = count < _FEW_READINGS
    constant = np.fmax.reduce(values) == np.fmin.reduce(values)
    wider = "so forecast with the network's help and wider intervals"
    blank = (wanted.sum(axis=1) == 0) & (len(targets) > 1)
    if blank.any():
        note(
            f"No forecast at {listed(np.array(history.stations)[blank], 3)}, for want of readings."
        )
    for say, text, which in (
        (note, "Not forecast, for want of any reading", ~wanted & ~blank[:, None]),
        (warn, "The method gave no forecast for some steps of", wanted & ~given),
        (warn, f"New to the model, {wider}", given & is_new),
        (warn, f"Silent for over {format_duration(SILENCE)}, {wider}", given & ~is_new & silent),
        (warn, f"Under {_FEW_READINGS} readings, so forecasts are rough", given & ~silent & few),
        (warn, "Every reading is the same, so forecasts are rough", given & ~few & constant),
    ):
        if which.any():
            say(f"{text}: {name_series(history.stations, targets, which)}.")
