"""A weighted mean of `auto` and Chronos-2, whose errors differ enough to cancel in part."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.grid import Grid
from airmend.forecasting.auto.method import AutoForecast
from airmend.forecasting.method import Prediction, Task, following
from airmend.forecasting.methods.chronos import Chronos
from airmend.models.features import fallback

_TRIED = np.linspace(0, 1, 11)
# Chronos-2's share at the first lead and the last, before any evidence. It is at its best in the
# first hours, and makes less of known values than `auto` does.
_PRIOR, _PRIOR_IF_KNOWN = (0.4, 0.1), (0.3, 0.05)
_PRIOR_SPREAD = 0.15


@dataclass
class Best(Chronos):
    """Chronos-2's share is learnt for each target from held-out errors, and varies with the lead.

    The settings are Chronos-2's. Where either member has no forecast, the other's stands alone.
    """

    backtest_origins = 600
    bounded = True

    def fit(self, history: Grid, task: Task) -> None:
        steps = len(history.times)
        origins = np.arange(steps // 10, steps - 1, steps // self.backtest_origins + 1)
        self.fit_held_out(history, task, origins)

    def fit_held_out(self, history: Grid, task: Task, origins: Ints) -> Prediction:
        """Forecasts from `origins`, each half blended with the shares that the other half gives."""
        self._prepare(task)
        self.auto_ = AutoForecast()
        own = self.auto_.fit_held_out(history, task, origins)
        pretrained = self._sampled(history, origins).median
        truth = following(history.select(task.targets).values, origins, task.leads)
        prior = _PRIOR_IF_KNOWN if task.known else _PRIOR
        # Chronos-2 may have met the record in pretraining, so evidence can only lower its share.
        most = _curves(np.array([prior]), task.leads).T
        self.shares_ = np.minimum(learn_shares(own, pretrained, truth, prior), most)
        blended = np.empty_like(truth)
        halves = np.array_split(np.arange(len(origins)), 2)
        for half, other in halves, halves[::-1]:
            shares = learn_shares(own[other], pretrained[other], truth[other], prior)
            blended[half] = blend(own[half], pretrained[half], np.minimum(shares, most))
        # `auto` is tested at a sample of cells; Chronos-2 alone is no stand-in for the blend there.
        untested = np.isnan(own)
        blended[untested & ~untested.all(axis=(0, 1, 2))] = np.nan
        return Prediction(blended)

    def predict(self, history: Grid, origins: Ints, ahead: Floats) -> Prediction:
        own = self.auto_.predict(history, origins, ahead)
        return Prediction(blend(own, self._forecast(history, origins, ahead).median, self.shares_))

    def predict_some(self, history: Grid, origins: Ints, ahead: Floats, wanted: Mask) -> Prediction:
        """The earlier origins only show recent errors, so Chronos-2 runs from the last alone."""
        own = self.auto_.predict_some(history, origins, ahead, wanted)
        pretrained = np.full_like(own, np.nan)
        pretrained[-1:] = self._forecast(history, origins[-1:], ahead[-1:]).median
        return Prediction(blend(own, pretrained, self.shares_))


def blend(own: Floats, pretrained: Floats, shares: Floats) -> Floats:
    """Mix forecasts shaped (origin, lead, station, target), by shares shaped (lead, target)."""
    return fallback(own + shares[:, None] * (pretrained - own), own, pretrained)


def learn_shares(
    own: Floats, pretrained: Floats, truth: Floats, prior: tuple[float, float]
) -> Floats:
    """The most probable share of `pretrained`, shaped (lead, target).

    Shares run evenly in the logarithm of the lead, from one value at the first to another at the
    last. Each origin counts as one Laplace error, so a few dozen move them little from `prior`.
    """
    _, leads, _, targets = truth.shape
    curves = _curves(np.array([prior, *product(_TRIED, repeat=2)]), leads)
    surprise = ((curves - curves[0]) ** 2).mean(axis=1) / (2 * _PRIOR_SPREAD**2)
    shares = np.empty((leads, targets))
    for target in range(targets):
        miss, pull = (truth - own)[..., target], (pretrained - own)[..., target]
        scored = np.isfinite(miss + pull)
        origin, lead, _ = np.nonzero(scored)
        miss, pull = miss[scored], pull[scored]
        errors = np.array([np.abs(miss - curve[lead] * pull).sum() for curve in curves])
        misfit = len(np.unique(origin)) * np.log(errors + 1e-9)
        shares[:, target] = curves[np.argmin(misfit + surprise)]
    return shares


def _curves(ends: Floats, leads: int) -> Floats:
    """Shares by lead, for each row of values at the first lead and the last."""
    along = np.log(np.arange(1, leads + 1)) / np.log(max(leads, 2))
    return ends @ np.stack([1 - along, along])
