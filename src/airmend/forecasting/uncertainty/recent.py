"""Correcting a saved model by the errors that it would have made since it was trained.

Sensors drift, sources close, and seasons come that training never saw. The history that a saved
model is given shows this, if the model forecasts again from some of its recent steps.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.forecasting.method import following
from airmend.forecasting.uncertainty.distribution import Distribution

# In days. Daily data show less in a day, so their spans are `_DAILY` times as long.
_WINDOW, _WARM_UP, _DAILY = 42, 14, 2.5
# The half-life of an error's weight, and the days of evidence that training is worth.
_LEVEL, _WIDTH, _SURGE = (21, 10), (21, 15), (2, 0.7)
_FARTHEST, _FADING = 7 * DAY, 21 * DAY  # The leads that are tested, and a correction's half-life.
_ORIGINS, _LEAST_ORIGINS, _MOST_VALUES = 42, 8, 4_000_000
_CELLS_PER_STATION, _CELLS = 100, (700, 5_000)
_NETWORK_CELLS = 60  # A station's own errors are pooled with the network's, as if this many.
_CLIP, _CLIP_SLOPE = 0.7, 0.52  # Of a normal score, and how its clipped mean follows a shift.
_EDGE = 1.645  # The score of the 95% point.
# What odd weather explains: a bias in normal scores, within three days, and a share of misses.
_WEATHER_BIAS, _WEATHER_MISSES = 0.22, 0.08


@dataclass(frozen=True)
class Correction:
    """What recent errors ask of one target's forecast, shaped (lead, station).

    Attributes:
        shift: Of the median, in normal scores.
        below: The factor on the width of negative errors.
        above: That on the width of positive errors.
    """

    shift: Floats
    below: Floats
    above: Floats

    def applied(self, forecast: Distribution) -> Distribution:
        """A (lead, station) forecast, corrected."""
        moved = forecast.transform.without_noise().bounded(forecast.at_score(self.shift))
        return replace(
            forecast,
            median=np.where(self.shift == 0, forecast.median, moved),
            below=forecast.below * self.below,
            above=forecast.above * self.above,
        )


@dataclass(frozen=True)
class Hindcasts:
    """Which forecasts to make from a history: a sample of recent ones, and then the new one.

    Attributes:
        origins: Rising. The last is the history's last step.
        wanted: The cells to forecast, shaped (origin, lead, station).
    """

    origins: Ints
    wanted: Mask

    @classmethod
    def choose(
        cls, history: Grid, trained_until: pd.Timestamp, leads: int, targets: int
    ) -> Hindcasts | None:
        """None if the history has too few steps that the model was not trained on."""
        last, stations = len(history.times) - 1, len(history.stations)
        first = max(
            history.times.searchsorted(trained_until),
            history.steps_in(_WARM_UP * DAY),
            last - history.steps_in(_WINDOW * _slowness(history) * DAY),
        )
        count = min(_ORIGINS, last - first, _MOST_VALUES // (leads * stations * targets))
        if count < _LEAST_ORIGINS or last - first < history.steps_in(2 * DAY):
            return None
        rng = np.random.default_rng(0)
        # The last days are sampled most closely, since a change shows there first.
        back = ((last - first) * np.linspace(0, 1, count + 1) ** 1.6).astype(int)
        edges = np.unique(last - back)
        origins = np.r_[rng.integers(edges[:-1], edges[1:]), last]
        lead = np.arange(1, leads + 1)
        known = (origins[:, None] + lead <= last) & (lead <= history.steps_in(_FARTHEST))
        cells = np.clip(_CELLS_PER_STATION * stations, *_CELLS)
        chance = cells / (known.sum() * stations)
        wanted = known[..., None] & (rng.random((*known.shape, stations), np.float32) < chance)
        wanted[-1] = True
        return cls(origins, wanted)

    def correction(self, history: Grid, name: str, forecasts: Distribution) -> Correction:
        """Compare the `forecasts` of one target, shaped like `wanted`, with what followed."""
        leads, day, slowness = self.wanted.shape[1], history.step / DAY, _slowness(history)
        scores = forecasts.score_of(following(history[name], self.origins, leads))
        cells = origin, lead, station = np.nonzero(~np.isnan(scores))
        scores, ago = scores[cells], (self.origins[-1] - self.origins[origin] - lead - 1) * day
        # The first hours follow the last reading, and so say little of the level.
        worth = np.gradient(self.origins)[origin] * np.minimum(2 * day * (lead + 1), 1)

        def by_station(values: Floats, half_life: float, prior: float) -> Floats:
            if not len(values):
                return np.zeros(len(history.stations))
            recency = 0.5 ** (ago / (half_life * slowness))
            weight = worth * recency / (worth.mean() + 1e-9)
            sums, counts = (
                np.bincount(station, weight * each, len(history.stations)) for each in (values, 1)
            )
            pooled = _NETWORK_CELLS * sums.sum() / (counts.sum() + 1)
            days = np.ptp(recency) * half_life / np.log(2)
            return (sums + pooled) / (counts + _NETWORK_CELLS) * days / (days + prior)

        bias = by_station(scores.clip(-_CLIP, _CLIP) / _CLIP_SLOPE, *_LEVEL)
        # Errors further ahead overlap more, so that chance explains more of their mean.
        explained = _WEATHER_BIAS * np.sqrt(np.clip(leads * day, 3, _FARTHEST / DAY) / 3)
        shift = 2 * (bias - bias.clip(-explained, explained))
        stretch = 3 * by_station((np.abs(scores) > _EDGE) - 0.1, *_WIDTH).clip(max=0.3)
        surge = 2.5 * (by_station((scores > _EDGE) - 0.05, *_SURGE) - _WEATHER_MISSES).clip(0, 0.3)
        lasting = 0.5 ** (np.arange(leads) * (history.step / _FADING))[:, None]
        return Correction(
            lasting * shift, *np.exp([lasting * stretch, lasting * (stretch + surge)])
        )


def _slowness(history: Grid) -> float:
    return _DAILY if history.step >= DAY else 1
