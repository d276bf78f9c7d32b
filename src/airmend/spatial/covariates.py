"""The effect of columns that describe the sites, such as their height, on their lasting levels.

A column is kept only if it lowers the error at sites that had no part in fitting it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from airmend.core.arrays import Floats, Mask
from airmend.io.text.cells import frame_cells, spell
from airmend.io.text.numbers import parse_numbers
from airmend.models.features import mean_present
from airmend.models.stored import Stored
from airmend.spatial.levels import level_variogram, site_levels
from airmend.spatial.neighbourhoods import Neighbourhoods
from airmend.spatial.network import Network
from airmend.spatial.variogram import Kriging, Variogram

FEWEST_SITES = 6
_RIDGE = 0.5  # For columns of unit variance.
_LEAST_GAIN, _LEAST_T = 0.02, 1.5
_LOOK_AHEAD = 3


def helps(before: Floats, after: Floats, added: int = 1) -> bool:
    """Whether the sites' errors fell, and by more than `added` columns would do by chance."""
    gains = before - after
    chance = _LEAST_T * gains.std(ddof=1) * np.sqrt(added / len(gains))
    return bool(gains.mean() > max(chance, _LEAST_GAIN * before.mean()))


@dataclass(frozen=True)
class Term(Stored):
    """One column of the user's, as numbers of mean 0 and deviation 1 among the sites.

    Attributes:
        kinds: Its categories, if it holds text. Those of a single site count as unknown.
        limits: Its range among the sites. The effect is not extrapolated beyond that.
        offset: If given, the number is `log(value + offset)`, as suits a distance to a road.
    """

    column: str
    kinds: tuple[str, ...] = ()
    limits: tuple[float, float] = (0.0, 0.0)
    offset: float | None = None
    mean: Floats | float = 0.0
    deviation: float = 1.0

    @classmethod
    def candidates(cls, column: str, cells: pd.Series) -> list[Term]:
        """The ways to use a column, from the sites' values."""
        numbers, words = _numbers(cells), _words(cells)
        if np.isfinite(numbers).sum() > (words != "").sum() / 2:
            limits = float(np.nanmin(numbers)), float(np.nanmax(numbers))
            found = [cls(column, limits=limits)]
            if limits[0] >= 0 and limits[1] > 0:
                offset = float(np.quantile(numbers[numbers > 0], 0.1))
                found.append(cls(column, limits=limits, offset=offset))
        else:
            counts = words[words != ""].value_counts()
            kinds = tuple(sorted(counts.index[counts > 1]))
            found = [cls(column, kinds)] if len(kinds) > 1 else []
        terms = []
        for term in found:
            values = term.numbers(cells)
            mean = mean_present(values, 0)
            if (deviation := float(np.sqrt(np.nanmean((values - mean) ** 2)))) > 1e-12:
                terms.append(cls(column, term.kinds, term.limits, term.offset, mean, deviation))
        return terms

    def numbers(self, cells: pd.Series) -> Floats:
        """Shaped (row, number), with NaN for a blank or an unknown category."""
        if self.kinds:
            matches = _words(cells).to_numpy(object)[:, None] == np.array(self.kinds, object)
            values = np.where(matches.any(axis=1, keepdims=True), matches, np.nan)
        else:
            values = _numbers(cells).clip(*self.limits)[:, None]
            values = values if self.offset is None else np.log(values + self.offset)
        return (values - self.mean) / self.deviation


@dataclass(frozen=True)
class SiteEffects(Stored):
    """A regression of the sites' levels on their columns, in the units of `site_levels`.

    Attributes:
        weights: For each of the `terms`, of its numbers.
        deviations: Of each term's effect among the sites: what a blank leaves unknown.
    """

    terms: list[Term]
    weights: list[Floats]
    deviations: list[float]

    @classmethod
    def fit(cls, network: Network) -> tuple[SiteEffects, Floats]:
        """Add the best column left, again and again, and keep those that help.

        Also returns, for each site, how its estimated level changes when the weights too are
        fitted without it. That keeps its measured error honest.
        """
        places, table = network.sites.places, network.attributes
        left = [term for name in table for term in Term.candidates(name, table[name])]
        if len(places) < FEWEST_SITES or not left:
            return cls([], [], []), np.zeros(len(places))
        levels = site_levels(network.sites)[0]
        operator = _residual_operator(level_variogram(levels, places), network.neighbourhoods)
        residuals = operator @ levels

        def design(terms: list[Term]) -> list[Floats]:
            return [np.nan_to_num(term.numbers(table[term.column])) for term in terms]

        def errors_with(terms: list[Term]) -> Floats:
            return _nested_errors(operator, residuals, operator @ np.hstack(design(terms)))

        terms: list[Term] = []
        pending: list[Term] = []  # One strong column can hide another until both are in.
        errors: Floats = residuals
        while left and len(pending) < _LOOK_AHEAD:
            tried = [errors_with([*terms, *pending, term]) for term in left]
            best = int(np.argmin([np.abs(each).mean() for each in tried]))
            pending.append(left[best])
            left = [term for term in left if term.column != pending[-1].column]
            if helps(np.abs(errors), np.abs(tried[best]), len(pending)):
                terms, pending, errors = terms + pending, [], tried[best]
        if not terms:
            return cls([], [], []), np.zeros(len(places))
        parts = design(terms)
        contrasts = operator @ np.hstack(parts)
        together = _ridge(contrasts, residuals)
        weights = np.split(together, np.cumsum([part.shape[1] for part in parts])[:-1])
        deviations = [float((part @ each).std()) for part, each in zip(parts, weights, strict=True)]
        return cls(terms, weights, deviations), residuals - contrasts @ together - errors

    @property
    def columns(self) -> list[str]:
        return [term.column for term in self.terms]

    def at(self, attributes: pd.DataFrame) -> tuple[Floats, Floats]:
        """The effect at each row, and its deviation, which is 0 unless a value is unknown."""
        effect, variance = np.zeros((2, len(attributes)))
        attributes = attributes.reindex(columns=self.columns)
        for term, weights, deviation in zip(self.terms, self.weights, self.deviations, strict=True):
            own = term.numbers(attributes[term.column]) @ weights
            unknown: Mask = np.isnan(own)
            effect += np.where(unknown, 0, own)
            variance += unknown * deviation**2
        return effect, np.sqrt(variance)


def with_effect(values: Floats, effect: Floats, signed: bool) -> Floats:
    """Values shaped (time, place), with each place's level moved by its effect."""
    if not effect.any():
        return values
    return values + effect if signed else values * np.exp(effect).astype(values.dtype)


def _residual_operator(variogram: Variogram, neighbourhoods: Neighbourhoods) -> Floats:
    """The matrix that takes each site's value less what kriging from the others gives."""
    operator = np.zeros((len(neighbourhoods.places),) * 2)
    for number, members in enumerate(neighbourhoods.members):
        own = neighbourhoods.of_site[members] == number
        residuals = Kriging(variogram, neighbourhoods.places[members]).residuals()
        operator[np.ix_(members[own], members)] = residuals.T[own]
    return operator


def _nested_errors(operator: Floats, residuals: Floats, contrasts: Floats) -> Floats:
    """Each site's error under weights that were fitted without it.

    It is also taken out of its neighbours' residuals, or a category could give it away.
    """
    errors = np.empty(len(residuals))
    for site, share in enumerate(operator.T):
        weights = _ridge(
            contrasts - share[:, None] * contrasts[site], residuals - share * residuals[site]
        )
        errors[site] = residuals[site] - contrasts[site] @ weights
    return errors


def _ridge(design: Floats, target: Floats) -> Floats:
    return np.linalg.solve(design.T @ design + _RIDGE * np.eye(design.shape[1]), design.T @ target)


def _numbers(cells: pd.Series) -> Floats:
    values = parse_numbers(frame_cells(cells), {".", ","}).values
    return np.where(np.isfinite(values), values, np.nan)


def _words(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(lambda cell: spell(cell).strip().casefold()).astype(object)
