"""How errors go together across leads, stations and targets, so that whole paths can be drawn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Ints
from airmend.core.options import HOUR
from airmend.models.features import fallback, mean_present
from airmend.models.stored import Stored
from airmend.parallel.blas import one_blas_thread

_PRIOR_PAIRS = 100  # A pair of leads leans on others as far apart, as if they were this many.
_MOST_TRACKS = 2_000
_SMOOTHING = 4 * HOUR  # Half the width of the running mean.
_PRIOR_TOTAL = 10


@dataclass
class Copula(Stored):
    """A Gaussian copula whose correlation is a product over leads, stations and targets.

    Mixed afternoon air is smooth and alike everywhere, and still night air is not. A day's peak,
    and the chance at any station, depend on that, so two factors follow the hour of the day.

    Attributes:
        leads: Each target's correlation between leads, shaped (target, lead, lead).
        stations: Each target's correlation between any two stations, shaped (target, lead).
        targets: Shaped (target, target).
        roughness: Multiplies a path's departures from its running mean, shaped (target, hour).
        apartness: Multiplies the share of the variance that is a station's own. Like `roughness`,
            it is empty unless the step is an hour or less.
    """

    leads: Floats
    stations: Floats
    targets: Floats
    roughness: Floats
    apartness: Floats

    @classmethod
    @one_blas_thread()
    def fit(cls, scores: Floats, times: np.ndarray, step: pd.Timedelta) -> Copula:
        """Learn from normal scores, shaped (origin, lead, station, target), with gaps.

        `times` are those of the scores, shaped (origin, lead).
        """
        each = np.moveaxis(scores, 3, 0)
        sums, counts = _products(scores.reshape(-1, scores.shape[3]))
        leads = np.stack([_between_leads(target) for target in each]).astype(np.float32)
        stations = np.stack([_between_stations(target) for target in each])
        roughness = apartness = np.empty(0)
        if step <= HOUR:
            hours, running = _hours(times), _running_mean(scores.shape[1], step)
            parts = list(zip(each, leads, stations, strict=True))
            roughness = np.stack([_roughness(z, hours, own, running) for z, own, _ in parts])
            apartness = np.stack([_apartness(z, hours, shared) for z, _, shared in parts])
        return cls(leads, stations, sums / np.maximum(counts, 1), roughness, apartness)

    @one_blas_thread()
    def draw(
        self,
        count: int,
        stations: int,
        times: pd.DatetimeIndex,
        step: pd.Timedelta,
        rng: np.random.Generator,
    ) -> Floats:
        """Standard normal scores at these times, shaped (target, path, lead, station)."""
        targets, leads = self.stations.shape
        roots, shared = np.stack([_square_root(each) for each in self.leads]), self.stations
        if len(self.roughness):
            hours, smooth = _hours(times.to_numpy()), _running_mean(leads, step) @ roots
            roots = smooth + self.roughness[:, hours, None] * (roots - smooth)
            roots = (roots / np.linalg.norm(roots, axis=2, keepdims=True)).astype(np.float32)
            shared = np.clip(1 - self.apartness[:, hours] * (1 - shared), 0, 1)
        shocks = rng.standard_normal((targets, count, leads, stations + 1), np.float32)
        tracks = roots[:, None] @ np.tensordot(_square_root(self.targets), shocks, axes=1)
        shared = shared[:, None, :, None].astype(np.float32)
        return np.sqrt(shared) * tracks[..., :1] + np.sqrt(1 - shared) * tracks[..., 1:]


def _hours(times: np.ndarray) -> Ints:
    return times.astype("M8[h]").astype(int) % 24


def _running_mean(leads: int, step: pd.Timedelta) -> Floats:
    """The matrix that takes a centred, triangular mean along the leads."""
    apart = np.abs(np.subtract.outer(np.arange(leads), np.arange(leads)))
    weights = np.maximum(_SMOOTHING / step - apart, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _roughness(scores: Floats, hours: Ints, correlation: Floats, running: Floats) -> Floats:
    """By hour, the size of the departures from a running mean, over that in the copula's paths.

    Sizes are mean absolute values, since a peak's height follows those and not the variance.
    """
    present = np.isfinite(scores)
    whole = running @ present.astype(np.float32) > 0.999
    departures = np.abs(scores - running @ np.where(present, scores, 0))
    root = _square_root(correlation)
    drawn = np.sqrt(2 / np.pi) * np.linalg.norm(root - running @ root, axis=1)
    return _by_hour(np.where(whole, departures, 0).sum(axis=2), drawn * whole.sum(axis=2), hours)


def _apartness(scores: Floats, hours: Ints, shared: Floats) -> Floats:
    """By hour, the variance between stations, over that in the copula's paths."""
    freedom = np.maximum(np.isfinite(scores).sum(axis=2) - 1, 0)
    squares = np.nansum((scores - mean_present(scores, 2, keepdims=True)) ** 2, axis=2)
    return _by_hour(squares, freedom * (1 - shared), hours)


def _by_hour(found: Floats, expected: Floats, hours: Ints) -> Floats:
    """The ratio of two totals around each hour of the day, drawn towards one."""
    totals = np.stack([np.bincount(hours.ravel(), each.ravel(), 24) for each in (found, expected)])
    top, bottom = 2 * totals + np.roll(totals, 1, axis=1) + np.roll(totals, -1, axis=1)
    return (top + _PRIOR_TOTAL) / (bottom + _PRIOR_TOTAL)


def _products(rows: Floats) -> tuple[Floats, Floats]:
    """The sums of products of standardised columns, and how many pairs went into each."""
    rows = rows - mean_present(rows, 0)
    rows = rows / (np.sqrt(mean_present(rows**2, 0)) + 1e-6)
    present, rows = np.isfinite(rows).astype(rows.dtype), fallback(rows, 0.0)
    return rows.T @ rows, present.T @ present


def _between_leads(scores: Floats) -> Floats:
    leads = scores.shape[1]
    tracks = scores.transpose(0, 2, 1).reshape(-1, leads)
    tracks = tracks[np.isfinite(tracks).any(axis=1)]
    sums, counts = _products(tracks[:: len(tracks) // _MOST_TRACKS + 1])
    lag = np.abs(np.subtract.outer(np.arange(leads), np.arange(leads)))
    pairs = np.bincount(lag.ravel(), counts.ravel())
    by_lag = np.bincount(lag.ravel(), sums.ravel()) / np.maximum(pairs, 1)
    return (sums + _PRIOR_PAIRS * by_lag[lag]) / (counts + _PRIOR_PAIRS)


def _between_stations(scores: Floats) -> Floats:
    count = np.isfinite(scores).sum(axis=2)
    squares = np.nansum(scores**2, axis=2)
    across = (np.nansum(scores, axis=2) ** 2 - squares).sum(axis=0)
    within = (squares * (count - 1)).sum(axis=0)
    return np.clip((across + 0.5) / (within + 1), 0, 1)


def _square_root(correlation: Floats) -> Floats:
    """A matrix that gives unit-variance shocks as nearly this correlation as is possible."""
    correlation = correlation.astype(float)
    np.fill_diagonal(correlation, 1)
    sizes, axes = np.linalg.eigh(correlation)
    root = axes * np.sqrt(np.maximum(sizes, 0)) @ axes.T
    return (root / np.linalg.norm(root, axis=1, keepdims=True)).astype(np.float32)
