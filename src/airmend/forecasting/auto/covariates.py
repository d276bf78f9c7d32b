"""The weather and the other pollutants of each region, before and after an origin.

Each station's own recent mean is taken off first, since sensors drift and stations come and go.
All targets share this work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.core.grid import Grid
from airmend.core.options import DAY
from airmend.core.variables import MODEL_SUFFIX, POLLUTANTS
from airmend.forecasting.auto.constants import ForecastConstants
from airmend.forecasting.auto.profile import half_lives
from airmend.forecasting.auto.regions import Regions
from airmend.forecasting.auto.surroundings import Surroundings
from airmend.forecasting.auto.variation import OF_WIND, encoded
from airmend.forecasting.method import Task
from airmend.models.features import (
    by_slot,
    decayed_mean,
    fallback,
    mean_present,
    median_present,
    trailing_mean,
)

Supply = Callable[[slice], Floats]  # The known variables for some of the origins.

_CHUNK_CELLS = 2_000_000
_LEAST_VARIATION = 0.3  # In standard deviations. Stuck sensors must not make sound ones look wild.
_ALL_OTHERS, _FEW_OTHERS = 8, 4  # With more other targets than the first, the second are used.
_DRIVERS = {"temp": "temperature", "dew": "humidity", "rh": "humidity", "pres": "pressure"}
_DRIVERS |= dict.fromkeys(["blh", "log blh", "ventilation"], "mixing height")
_DRIVERS |= {"radiation": "sunshine"}
_DRIVERS |= {"rain": "rain"} | dict.fromkeys(POLLUTANTS, "other pollutants")
_DRIVERS |= dict.fromkeys(OF_WIND, "wind")


class Covariate(NamedTuple):
    """One covariate. `past` and `ahead` are anomalies by region, in units of its variation."""

    driver: str
    means: dict[str, Floats]  # Running means up to the origin, shaped (origin, region).
    normal: Floats  # The mean that `ahead` is measured from, shaped (origin, region).
    past: Floats  # Shaped (time, region).
    ahead: Floats | None  # Shaped (origin, region, lead).


class Covariates:
    """A history's covariates `by_name`, seen from some `origins`, for so many `leads`."""

    def __init__(
        self,
        history: Grid,
        regions: Regions,
        surroundings: Surroundings,
        variation: dict[str, tuple[float, float]],
        usual_winds: dict[str, Floats],
        origins: Ints,
        task: Task,
        supply: Supply,
        leads: int,
        constants: ForecastConstants,
    ) -> None:
        self.origins, self.day, self.variation = origins, history.steps_in(DAY), variation
        self.regions, self.leads, self.constants = regions, leads, constants
        self.surroundings, self.targets, self.country = surroundings, task.targets, task.country
        centres, gains, pasts = {}, {}, {}
        known, limits = task.known, constants.covariate_limits
        for name, values in encoded(history.values, history.variables, constants).items():
            if name in variation:
                centre = decayed_mean(values, constants.covariate_half_life * self.day)
                anomaly = (values - centre) / variation[name][1]
                gain = np.ones_like(anomaly) if name == "rain" else self._damping(anomaly)
                pasts[name] = regions.mean((gain * anomaly).clip(*limits))
                centres[name], gains[name] = centre[origins], gain[origins] / variation[name][1]
                if (usual := usual_winds.get(name)) is not None:
                    centres[name][:] = mean_present(usual, 0)  # For a station that is new.
                    centres[name][:, : len(usual)], gains[name][:] = usual, 1 / variation[name][1]
        means = self._running_means(
            {name: pasts[name] for name in pasts if name in POLLUTANTS}, brief=True
        )
        means |= self._running_means({name: pasts[name] for name in pasts if name not in means})
        self.by_name = {
            name: Covariate(_driver(name), means[name], regions.mean(centres[name]), past, None)
            for name, past in pasts.items()
        }

        pieces: dict[str, list[Floats]] = {}
        size = max(_CHUNK_CELLS // (leads * len(history.stations) * max(len(known), 1)), 1)
        for start in range(0, len(origins) if known else 0, size):
            some = slice(start, start + size)
            for name, values in encoded(supply(some)[:, :leads], known, constants).items():
                if name in centres:
                    centre = fallback(
                        centres[name][some], regions.around(centres[name][some]), variation[name][0]
                    )
                    anomaly = ((values - centre[:, None]) * gains[name][some, None]).clip(*limits)
                    pieces.setdefault(name, []).append(regions.mean(anomaly).swapaxes(1, 2))
        for name, parts in pieces.items():
            self.by_name[name] = self.by_name[name]._replace(ahead=np.concatenate(parts))

    def related_to(self, target: str) -> list[str]:
        """The covariates for a target. Of many other targets, only those most like it are kept.

        Otherwise the work would grow with the square of their number.
        """
        names = [name for name in self.by_name if name != target]
        others = [name for name in names if name in self.targets]
        if len(others) <= _ALL_OTHERS:
            return names
        own, *rest = (
            fallback(
                self.by_name.get(name, self.by_name[others[0]]).past[self.origins], 0.0
            ).ravel()
            for name in (target, *others)
        )
        likeness = [abs(own @ each) / (np.linalg.norm(each) + 1e-9) for each in rest]
        dropped = {others[at] for at in np.argsort(likeness)[:-_FEW_OTHERS]}
        return [name for name in names if name not in dropped]

    def supplied(self, origin: Ints, region: Ints, lead: Ints) -> Mask:
        """Whether most of the known covariates have a value in each cell."""
        known = [
            each.ahead
            for name, each in self.by_name.items()
            if each.ahead is not None and name != "rain"
        ]
        present = sum((np.isfinite(ahead[origin, region, lead]) for ahead in known), 0 * lead)
        return present >= present.max(initial=0) / 2

    def future_means(self, covariate: Covariate) -> Iterator[tuple[str, Floats]]:
        """A known covariate at each lead, accumulated up to it, and just after it.

        Air keeps the marks of the weather for hours, so its history matters more than its state.
        """
        if covariate.ahead is None:
            return
        ahead, past = fallback(covariate.ahead, 0.0), fallback(covariate.past, 0.0)
        yield "then", ahead
        lead = np.arange(ahead.shape[2], dtype=np.float32)
        lag = lead - lead[:, None]  # Of a column's lead after a row's.
        for at, (span, half_life) in enumerate(half_lives(self.day, (3, 10, 30), (3, 1)).items()):
            kept = np.float32(0.5 ** (1 / half_life))
            start = decayed_mean(past, half_life)[self.origins, :, None] * kept ** (lead + 1)
            until = start + _mixed(ahead, (lag >= 0) * (1 - kept) * kept ** abs(lag))
            yield f"until then {span}", until
            if at == 1:
                yield "extreme", until**2 / 2
        later = (lag <= 0) * 0.5 ** (abs(lag) / max(self.day / 4, 1))
        yield "after", _mixed(ahead, later / later.sum(axis=0))

    def _damping(self, anomaly: Floats) -> Floats:
        """Below one for a sensor that has lately varied far more than most of the others."""
        if anomaly.shape[1] < 3:
            return np.ones_like(anomaly)
        own = decayed_mean(np.abs(anomaly), self.constants.covariate_half_life * self.day)
        usual = np.maximum(median_present(own, 1), _LEAST_VARIATION)[:, None]
        return np.fmin(self.constants.wildest_sensor * usual / (own + 1e-9), 1)

    def _running_means(
        self, pasts: dict[str, Floats], brief: bool = False
    ) -> dict[str, dict[str, Floats]]:
        """Each covariate's running means at the origins, without its daily cycle."""
        if not pasts:
            return {}
        past = np.stack(list(pasts.values()), axis=2)
        if self.day > 1:
            within = past - trailing_mean(past, self.day)
            past = past - fallback(by_slot(decayed_mean, within, self.day, 10), 0.0)
        spans = half_lives(self.day, (1, 6, 24, 72), (0.2, 1, 4))
        if brief:
            spans = half_lives(self.day, (0.7, 6, 24), (0.2, 2))
        # An instrument that has stopped says nothing, rather than its last word for ever.
        stopped = np.isnan(trailing_mean(past, max(self.day // 2, 2)))
        past = np.where(stopped, 0, past)
        means = [decayed_mean(past, span)[self.origins] for span in spans.values()]
        if not brief:  # Tendencies, which the learners would not find among near-equal means.
            means = [quick - slow for quick, slow in pairwise([*means, 0 * means[0]])]
        return {
            name: {f"over {span}": mean[..., at] for span, mean in zip(spans, means, strict=True)}
            for at, name in enumerate(pasts)
        }


def _mixed(ahead: Floats, weights: Floats) -> Floats:
    return (ahead.reshape(-1, len(weights)) @ weights).reshape(ahead.shape)


def _driver(name: str) -> str:
    return _DRIVERS.get(name, "chemical model" if name.endswith(MODEL_SUFFIX) else "other inputs")
