"""The default method: kriging by time scale.

On a square-root scale, each site's departure from its neighbourhood's median is split into what
lasts for weeks, for a day, for hours and for one step. A site's surroundings decide the first, and
the weather the others, so each has a variogram of its own. The slower parts carry on through a
site's gaps, which is why the field does not jump when a station drops out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import numpy as np

from airmend.core.arrays import Floats
from airmend.core.options import DAY, HOUR
from airmend.core.runs import run_edges
from airmend.models.features import mean_present, median_present
from airmend.models.smoothing import interpolate, running_mean
from airmend.models.stored import Stored
from airmend.models.transforms import IDENTITY, PowerTransform
from airmend.spatial import globe
from airmend.spatial.method import Sites, Surface
from airmend.spatial.variogram import BLOCK, Kriging, Variogram

_EVIDENCE = (1.5, 5.0)  # Of the slowest part, which is nearly one field, and of each other part.
_OFFSET = 0.05  # Of the median reading. It keeps readings near zero from dominating.
_SWEEPS, _DAMPING = 6, 0.7


@dataclass
class AutoKriging(Stored):
    """Kriging of the slow and the quick parts of the air, each with its own variogram.

    Attributes:
        half_lives: In hours, of the running means that part the time scales.
        bridge: The share of a running mean's readings with which it counts for half in a gap.
        local: A site's departure from its neighbours beyond this many times the usual one at that
            step is a local plume. It is kept, but only close to the site.
        silence: The hours without any reading that are bridged from both sides.
        drift: How far ahead of a place its upwind sites run. It is learnt where wind is measured.
    """

    half_lives: tuple[float, ...] = field(default=(240.0, 12.0, 1.5), init=False)
    bridge: float = field(default=0.5, init=False)
    local: float = field(default=2.3, init=False)
    silence: float = field(default=3.0, init=False)
    drift: float = field(default=0.0, init=False)
    transform: PowerTransform = field(default=IDENTITY, init=False)
    variograms: list[Variogram] = field(default_factory=list, init=False)

    skewed = True  # Its estimates lie nearer to the median than to the mean.

    def __post_init__(self) -> None:
        # A field that is no setting stays with the class, and a saved model must hold its own.
        vars(self).update({each.name: getattr(self, each.name) for each in fields(self)})

    def fit(self, sites: Sites) -> None:
        """Fit a variogram to each time scale, and then the drift."""
        if not sites.signed:
            sizes = sites.values[sites.values > 0]
            unit = float(np.median(sizes)) if len(sizes) else 1.0
            self.transform = PowerTransform(0.5, signed=False, unit=unit, offset=_OFFSET)
        blocks = [sites.take(group) for group in globe.compact_groups(sites.places, BLOCK)]
        self.variograms = []
        for parts in zip(*map(self._measured_parts, blocks), strict=True):
            measured = [(part, block.places) for part, block in zip(parts, blocks, strict=True)]
            self.variograms.append(Variogram.fit(measured, _EVIDENCE[bool(self.variograms)]))
        if sites.wind is not None and len(sites.places) > 2:
            self.drift = _slope(*np.hstack([self._drift_errors(block) for block in blocks]))

    def surface(self, sites: Sites) -> Surface:
        """Work out every part at every site once, so that a place costs one weighted sum."""
        krigings, parts, plumes, level = self._completed(sites)
        layers = [*parts[:-1], parts[-1] + level, plumes]
        if drifts := bool(self.drift and sites.wind is not None):
            layers += [np.float32(self.drift) * each for each in _carried(sites, level, parts)]
        stacked, transform = np.hstack(layers).T, self.transform

        def at(points: Floats) -> Floats:
            ways = krigings[0].ways_to(points)
            weights = [kriging.weights(ways) for kriging in krigings]
            hourly = weights[-2]
            weights += [
                (hourly.clip(0, 1) ** 4).round(4),
                *(_downwind(hourly, ways) if drifts else ()),
            ]
            scaled = np.vstack(weights).T.astype(np.float32) @ stacked
            return transform.undo(scaled).T

        return at

    def _departures(self, sites: Sites) -> tuple[Floats, Floats, Floats]:
        """On the working scale: each step's level, each site's offset, and what they leave.

        The level is a median of readings less their offsets, so it is the same whoever reports.
        """
        scaled = self.transform.apply(sites.values.astype(np.float32))
        present, offsets = np.isfinite(scaled), np.zeros(scaled.shape[1], np.float32)
        counts = present.sum(axis=0, dtype=np.float32) + np.float32(DAY / sites.step)
        for middle in mean_present, mean_present, median_present:
            level = middle(scaled - offsets, 1)[:, None]
            offsets = np.where(present, scaled - level, 0).sum(axis=0) / counts
        begins, ends = run_edges(np.isnan(level))
        brief = (ends - begins - 1) * (sites.step / HOUR) <= self.silence
        return np.where(brief, interpolate(level), level), offsets, scaled - level - offsets

    def _parts(self, sites: Sites, rest: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield each time scale's part, slowest first, and how far it is known, from 0 to 1."""
        present = np.isfinite(rest).astype(np.float32)
        rest = np.where(present, rest, 0)
        for hours in self.half_lives:
            steps = hours * HOUR / sites.step
            share = running_mean(present, steps)
            part = running_mean(rest, steps) / (share + 1e-4)
            yield part, np.maximum(present, share / (share + self.bridge))
            rest = (rest - part) * present
        yield rest, present

    def _measured_parts(self, sites: Sites) -> Iterator[Floats]:
        """The parts where there are readings. The slowest holds the offsets."""
        _, offsets, rest = self._departures(sites)
        for number, (part, _) in enumerate(self._parts(sites, rest)):
            yield np.where(np.isnan(rest), np.nan, part if number else part + offsets)

    def _completed(self, sites: Sites) -> tuple[list[Kriging], list[Floats], Floats, Floats]:
        """Each part's kriging, the parts without gaps or plumes, the plumes, and the level."""
        level, offsets, rest = self._departures(sites)
        counts = np.isfinite(rest).sum(axis=1, keepdims=True, dtype=np.float32)
        krigings = [Kriging(variogram, sites.places) for variogram in self.variograms]
        parts: list[Floats] = []
        plumes = np.zeros_like(rest)
        for kriging, (own, known) in zip(krigings, self._parts(sites, rest), strict=True):
            residuals = kriging.residuals().astype(np.float32)
            part = _completion(own, known, residuals) + (0 if parts else offsets)
            sureness = np.sqrt(np.maximum(np.diag(kriging.precision), 1e-9)).astype(np.float32)
            surprise = part @ residuals
            usual = (np.abs(surprise) @ sureness)[:, None] / np.maximum(counts, 1)
            most = usual * (self.local / sureness)
            plume = surprise - np.minimum(np.maximum(surprise, -most), most)
            parts.append(part - plume)
            plumes += plume
        return krigings, parts, plumes, level

    def _drift_errors(self, sites: Sites) -> Floats:
        """For each reading, what drift would add if its site were left out, and the error."""
        krigings, parts, plumes, level = self._completed(sites)
        errors = plumes + sum(
            part @ each.residuals() for each, part in zip(krigings, parts, strict=True)
        )
        hourly = krigings[-2]
        others = np.eye(len(sites.places)) - hourly.residuals()
        weights = np.vstack(_downwind(others, hourly.ways_to(sites.places)))
        added = np.hstack(_carried(sites, level, parts)) @ weights
        present = np.isfinite(sites.values)
        return np.array([added[present], errors[present]])


def _completion(own: Floats, known: Floats, residuals: Floats) -> Floats:
    """Each site's own value as far as it is `known`, and otherwise what the others give for it."""
    towards_others = np.eye(len(residuals), dtype=np.float32) - _DAMPING * residuals
    part = kept = known * own
    unknown = 1 - known
    for _ in range(_SWEEPS):
        part = part @ towards_others
        part *= unknown
        part += kept
    return part


def _carried(sites: Sites, level: Floats, parts: list[Floats]) -> list[Floats]:
    """Each site's rate of change, times the neighbourhood's eastward and northward wind."""
    assert sites.wind is not None
    whole = level + sum(parts)
    change = np.zeros_like(whole)
    change[1:-1] = np.nan_to_num(whole[2:] - whole[:-2])
    wind = np.nan_to_num(median_present(sites.wind, 2))
    wind /= np.sqrt(np.square(wind).sum(axis=0) + 4)  # Beyond a breeze, only its direction counts.
    return [change * flow[:, None] for flow in wind]


def _downwind(weights: Floats, ways: Floats) -> list[Floats]:
    """The sites' weights, times how far east and how far north of them each point lies."""
    shares = np.maximum(weights, 0)
    shares /= shares.sum(axis=0) * (np.hypot(ways[..., 0], ways[..., 1]) + 20)
    return [shares * ways[..., 0], shares * ways[..., 1]]


def _slope(x: Floats, y: Floats) -> float:
    """The slope through the origin with the least absolute error; 0 if `x` is."""
    moved = np.abs(x) > 1e-6
    if not moved.any():
        return 0.0
    ratios, weights = y[moved] / x[moved], np.abs(x[moved])
    return float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))
