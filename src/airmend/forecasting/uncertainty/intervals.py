"""From held-out errors to predictive distributions.

The 5% and 95% points of the error are each regressed, on a log scale, on the lead, the forecast's
level and how variable the series has been. Errors divided by those widths then give the shape of
the distribution, lead by lead. Widths that follow the recent record keep their coverage in a
season or a year whose level the calibration never saw.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask
from airmend.forecasting.method import lead_weights
from airmend.forecasting.uncertainty.distribution import CHANCES, SCORES, Distribution
from airmend.models.features import (
    decayed_mean,
    fallback,
    lagged,
    last_reading,
    mean_present,
    select,
)
from airmend.models.stored import Stored
from airmend.models.transforms import PowerTransform

_TAIL = 0.95
_BANDS = 5
_MOST_CELLS = 40_000
_SMOOTHING = 0.03  # Of the pinball loss's corner, in widths.
_TINY = 1e-9


@dataclass(frozen=True)
class TargetForecasts:
    """A method's forecasts of one target, with the record that they were made from.

    `values` is shaped (time, station); `median` and `spread` are (origin, lead, station).
    """

    values: Floats
    steps_per_day: float
    origins: Ints
    median: Floats
    spread: Floats | None


@dataclass
class IntervalModel(Stored):
    """How wide one target's forecast errors are, and what shape they have.

    Attributes:
        transform: The scale of the errors.
        floor: Added to a covariate before its logarithm is taken.
        ranges: The mean, least and greatest of each covariate in calibration, by name.
        terms: The names of the regressors that follow the bands of leads.
        effects: On the log width below and above the median, shaped (2, band + term).
        errors: As in `Distribution`.
        between_stations: The 95% point of a station's distance from the network's mean.
        within_station: The 95% point of a reading's distance from its station's recent mean.
        unfamiliar: The share added to the widths at a station that is new or silent.
    """

    transform: PowerTransform
    floor: float
    ranges: dict[str, Floats]
    terms: list[str]
    effects: Floats
    errors: Floats
    between_stations: float
    within_station: float
    unfamiliar: float = 0.15

    @classmethod
    def fit(
        cls, transform: PowerTransform, forecasts: TargetForecasts, truth: Floats, seed: int
    ) -> IntervalModel | None:
        """Calibrate on forecasts whose outcomes are `truth`. None if there are no such pairs."""
        error = transform.apply(truth) - transform.apply(forecasts.median)
        scored = np.flatnonzero(~np.isnan(error))
        if not len(scored):
            return None
        chosen = np.sort(np.random.default_rng(seed).permutation(scored)[:_MOST_CELLS])
        cells = origin, lead, _ = np.unravel_index(chosen, error.shape)
        error, leads = error[cells], truth.shape[1]
        transformed = transform.apply(forecasts.values)
        floor = 0.1 * float(np.abs(error).mean()) + _TINY

        covariates = _covariates(transform, floor, forecasts, cells)
        ranges = {
            name: np.nan_to_num([mean_present(x, 0), np.fmin.reduce(x), np.fmax.reduce(x)])
            for name, x in covariates.items()
        }
        days = (np.ptp(forecasts.origins[origin] + lead) + 1) / forecasts.steps_per_day
        terms, expected = _terms(covariates, ranges, lead, forecasts.steps_per_day)
        bands = lead_weights(leads, _BANDS)
        design = np.column_stack([bands[lead], *terms.values()])
        spans = np.clip(np.arange(1, leads + 1) / forecasts.steps_per_day, 2, 14)
        # About how many errors are independent.
        episodes = np.maximum(np.minimum(days / spans, len(np.unique(origin)) / 2), 2)
        effects = np.stack(
            [
                _fit_width(design, bands.shape[1], expected, side * error, floor, episodes[-1])
                for side in (-1, 1)
            ]
        )
        below, above = np.exp(effects @ design.T + expected)
        errors = _tabulate(error / np.where(error < 0, below, above), lead, bands)
        inflation = 1 + 2 / episodes  # Few episodes understate what the next ones can do.
        centres = (
            mean_present(transformed, 1, keepdims=True),
            decayed_mean(transformed, 14 * forecasts.steps_per_day),
        )
        distances = (float(np.nanquantile(np.abs(transformed - each), _TAIL)) for each in centres)
        errors *= inflation[:, None]
        return cls(transform, floor, ranges, list(terms), effects, errors, *distances)

    def around(
        self, forecasts: TargetForecasts, new: Mask | bool = False, brief: bool = False
    ) -> Distribution:
        """The distribution about each median; wider at stations that are silent or `new`.

        A `brief` history is too short to show that the air is calmer than usual.
        """
        shape = forecasts.median.shape
        cells = origin, lead, station = np.nonzero(~np.isnan(forecasts.median))
        age = last_reading(forecasts.values)[1][forecasts.origins]
        # After an outage of the whole network, the next step is as uncertain as a later one.
        unseen = lead + age.min(axis=1)[origin]
        reach = np.minimum(unseen, shape[1] - 1).astype(int)
        covariates = _covariates(self.transform, self.floor, forecasts, cells)
        if brief:
            new = True
            for name in "level", "deviation", "jitter":
                covariates[name] = np.fmax(covariates[name], self.ranges[name][0])
        terms, expected = _terms(covariates, self.ranges, reach, forecasts.steps_per_day)
        bands = lead_weights(shape[1], self.effects.shape[1] - len(self.terms))
        design = np.column_stack([bands[reach], *select(terms, self.terms)])
        widths = np.exp(np.einsum("sf,cf->sc", self.effects, design) + expected)
        # Past the last calibrated lead, the width grows to that of the station's own scatter.
        beyond = 1 - 0.5 ** ((unseen - reach) / max(forecasts.steps_per_day / 4, 1))
        widths = np.maximum(widths, beyond * self.within_station)
        silence = 1 - 0.5 ** (age[origin, station] / max(forecasts.steps_per_day, 2))
        unfamiliar = np.maximum(silence, np.broadcast_to(new, shape[2])[station])
        widths = np.hypot(
            widths * (1 + self.unfamiliar * unfamiliar), self.between_stations * silence
        )
        below, above = np.full((2, *shape), np.nan)
        below[cells], above[cells] = widths
        return Distribution(self.transform, forecasts.median, below, above, self.errors)


def _covariates(
    transform: PowerTransform, floor: float, forecasts: TargetForecasts, cells: tuple[Ints, ...]
) -> dict[str, Floats]:
    """Logarithms of the method's spread and forecast, and of the series' recent behaviour.

    That is its level, its mean deviation from the level, and its mean change in a step (jitter).
    """
    transformed = transform.apply(forecasts.values)
    day = forecasts.steps_per_day
    level = decayed_mean(transformed, 14 * day)
    deviation = decayed_mean(np.abs(transformed - level), max(7 * day, 14))
    jitter = decayed_mean(np.abs(transformed - lagged(transformed, 1)), max(day / 2, 5))
    recent = np.stack([level, deviation, jitter], axis=2)[forecasts.origins]
    recent = fallback(recent, mean_present(recent, 1, keepdims=True))[cells[0], cells[2]]
    median = forecasts.median[cells]
    half = np.nan if forecasts.spread is None else np.abs(forecasts.spread[cells]) / 2
    spread = transform.apply(median + half) - transform.apply(median - half)
    sizes = {"spread": spread, "forecast": transform.apply(median)}
    sizes |= dict(zip(["level", "deviation", "jitter"], recent.T, strict=True))
    if transform.signed:
        sizes["forecast"] = sizes["level"] = np.full(len(median), np.nan)
    return {name: np.log(size.astype(float) + floor) for name, size in sizes.items()}


def _terms(
    covariates: dict[str, Floats], ranges: dict[str, Floats], lead: Ints, steps_per_day: float
) -> tuple[dict[str, Floats], Floats]:
    """The regressors of the log width by name, and the part that is expected before fitting."""
    centred = {
        name: fallback(covariates[name], mean).clip(least - 0.5, greatest + 0.5) - mean
        for name, (mean, least, greatest) in ranges.items()
    }
    soon, near = np.exp(-lead / 6), np.exp(-lead / (14 * steps_per_day))
    terms = {name: centred[name] for name in ("spread", "forecast")}
    terms["forecast soon"] = soon * centred["forecast"]
    terms |= {f"{name} near": near * centred[name] for name in ("level", "deviation", "jitter")}
    terms |= {f"{name} soon": soon * centred[name] for name in ("level", "jitter")}
    if np.ptp(ranges["spread"]):
        return terms, terms["spread"]
    return terms, 0.4 * terms["forecast"] + 0.4 * terms["deviation near"]


def _fit_width(
    design: Floats, bands: int, expected: Floats, error: Floats, floor: float, episodes: float
) -> Floats:
    """Quantile regression of `error` on `exp(design @ effects + expected)`, with a ridge."""
    from scipy.optimize import minimize

    size = np.abs(error) / np.exp(expected) + floor
    start = np.zeros(design.shape[1])
    weights = design[:, :bands]
    start[:bands] = np.log(
        2 * (size @ weights + size.mean() * _TINY) / (weights.sum(axis=0) + _TINY)
    )
    unit = np.exp(design @ start + expected)
    ridge = np.where(np.arange(len(start)) < bands, 1e-4, 0.5 / episodes)
    error = error / unit

    def loss(change: Floats) -> tuple[float, Floats]:
        width = np.exp(np.clip(design @ change, -20, 20))
        miss = error - width
        size = np.sqrt(miss**2 + _SMOOTHING**2)
        slope = (0.5 - _TAIL - 0.5 * miss / size) * width
        value = ((_TAIL - 0.5) * miss + 0.5 * size).mean() + ridge @ change**2
        return value, slope @ design / len(error) + 2 * ridge * change

    best = minimize(loss, np.zeros_like(start), jac=True, method="L-BFGS-B", tol=1e-6)
    return start + best.x


def _tabulate(errors: Floats, lead: Ints, bands: Floats) -> Floats:
    """Each lead's quantiles at `SCORES`, pooled with those of nearby leads, and 0 at the median."""
    order = np.argsort(errors)
    tables = []
    for weights in bands[lead[order]].T + 1e-3:
        rank = (weights.cumsum() - weights / 2) / weights.sum()
        table = np.interp(CHANCES, rank, errors[order])
        table[SCORES * table <= 0] = 0
        # One wild reading must not carry the far tail, and the mean with it.
        edge = np.abs(np.interp(2 * np.sign(SCORES), SCORES, table))
        heaviest = edge * np.maximum(np.abs(SCORES) / 2, 1) ** 2
        table = table.clip(-heaviest, heaviest)
        tables.append(table + _TINY * SCORES)
    return bands @ np.stack(tables)
