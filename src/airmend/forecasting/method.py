"""What a forecasting method has to do. Everything else is done for it by `Forecaster`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.grid import Grid
from airmend.models.stored import Stored


@dataclass
class Task(Stored):
    """What is to be forecast. A method may keep it.

    Attributes:
        targets: The variables to forecast.
        leads: How many steps to forecast after each origin.
        known: The variables whose future is supplied, in the order of `ahead`'s last axis.
        seed: For every random choice.
        country: Whose public holidays apply, if any.
        first_origin: The first step of the training history after which `ahead` has values.
        archived: Those of `known` that `ahead` takes from your archive of past forecasts.
    """

    targets: tuple[str, ...]
    leads: int
    known: tuple[str, ...] = ()
    seed: int = 0
    country: str | None = None
    first_origin: int = 0
    archived: tuple[str, ...] = ()
    _supply: Callable[[Grid, Ints], Floats] | None = field(default=None, repr=False, compare=False)

    def ahead(self, history: Grid, origins: Ints) -> Floats:
        """For training: the known variables as they would have been supplied at past origins.

        They come from archived forecasts, or from the readings, with a forecast's error added
        unless the user declared them observed. Shaped like `ahead` in `Method.predict`.
        """
        if self._supply is None:
            return following(history.select(self.known).values, origins, self.leads)
        return self._supply(history, origins)


class Prediction(NamedTuple):
    """Medians, and how uncertain each is, both shaped (origin, lead, station, target).

    `spread` is in the target's unit, such as the distance between two of the method's quantiles.
    Only its proportions matter: intervals are calibrated on held-out errors in any case.
    """

    median: Floats
    spread: Floats | None = None


class Method(Protocol):
    """A way to forecast. Pass an instance as `method=`.

    A history holds the targets, the other pollutants, the weather and the user's inputs, with NaN
    for gaps and rejected readings. In `predict` it has the variables and stations seen by `fit`,
    in the same order; stations that are new follow at the end. Any series may be empty. The
    values are read-only.

    To calibrate intervals, a copy of the method is fitted without the last quarter of the history
    and forecasts from origins in it. These optional attributes change that:

    - `backtest_origins = 400`: how many origins; lower it if each is slow.
    - `refit = True`: whether to fit again on the whole history afterwards.
    - `extend(history, task)`: carries on training that copy, in place of a fresh fit.
    - `uses_known = True`: False saves fitting one model with the known variables and one without.
    - `fit_held_out(history, task, origins)`: replaces all of this. It fits the method, and returns
      forecasts from `origins` by models that did not train on what follows each of them.

    A method that cannot forecast beyond what it was trained on sets `bounded = True`. Its medians
    then give way to `episodes` in extreme air, and it sees gaps in place of such air once that has
    passed. Every method's intervals allow for an episode.

    With an optional `predict_some(history, origins, ahead, wanted)`, a saved model is corrected by
    its recent errors. It is `predict` for the (origin, lead, station) cells that are `wanted`.

    An optional `explain(history, origins, ahead)` returns a dict of additive drivers, each shaped
    like the forecast, whose first entry is the starting level.
    """

    def fit(self, history: Grid, task: Task) -> object:
        """Learn from `history`. The result is ignored."""

    def predict(self, history: Grid, origins: Ints, ahead: Floats) -> Floats | Prediction:
        """Forecast the median of each of the `task.leads` steps after each origin.

        Args:
            history: For an origin, use nothing after `history.values[origin]`.
            origins: Rising positions in `history.times`; each is the last step that is known.
            ahead: The known variables, shaped (origin, lead, station, known); NaN if not supplied.

        Returns:
            An array shaped (origin, lead, station, target), in the targets' own units. Negative
            values are raised to zero afterwards. NaN, for a new station or a series without
            recent readings, is replaced by the network's forecast.
        """


def following(values: Floats, origins: Ints, leads: int) -> Floats:
    """The `leads` rows after each origin, shaped (origin, lead, ...), with NaN past the end.

    >>> following(np.arange(4.0), np.array([0, 2]), 2).tolist()
    [[1.0, 2.0], [3.0, nan]]
    """
    rows = origins[:, None] + np.arange(1, leads + 1)
    taken = values[np.minimum(rows, len(values) - 1)]
    taken[rows >= len(values)] = np.nan
    return taken


def some_stations(eligible: Mask, leads: int, cells: int, rng: np.random.Generator) -> Mask:
    """Draw from each origin's `eligible` stations, shaped (origin, station), to make about `cells`.

    Each origin keeps at least two, so that errors at different stations can be compared.

    >>> some_stations(np.ones((2, 9), bool), 5, 30, np.random.default_rng(0)).sum(axis=1).tolist()
    [3, 3]
    """
    turn = np.where(eligible, rng.random(eligible.shape), 2).argsort(axis=1).argsort(axis=1)
    return eligible & (turn < max(cells // (len(eligible) * leads), 2))


def times_after(history: Grid, origins: Ints, leads: int) -> np.ndarray:
    """The start of each forecast period as datetime64, shaped (origin, lead)."""
    steps = origins[:, None] + np.arange(1, leads + 1)
    return history.times[0].to_datetime64() + steps * history.step.to_timedelta64()


def lead_weights(leads: int, knots: int) -> Floats:
    """Overlapping bands of leads, narrow at first and wide later, shaped (lead, band).

    Each row sums to one.

    >>> lead_weights(4, 2).round(1).tolist()
    [[1.0, 0.0], [0.5, 0.5], [0.2, 0.8], [0.0, 1.0]]
    """
    knots = min(knots, leads)
    position = np.log(np.arange(1, leads + 1))
    centres = np.linspace(0, position[-1], knots)
    return np.column_stack([np.interp(position, centres, band) for band in np.eye(knots)])
