"""Tests of whether methods differ. `scoring.blocks` applies them to correlated errors."""

from typing import NamedTuple

import numpy as np
from scipy import special

from airmend.core.arrays import Floats

ALPHA = 0.05

_RESAMPLES = 2000
_NO_ERROR = 1e-12


class Test(NamedTuple):
    """A test statistic and its two-sided p-value."""

    statistic: float
    p: float


class Friedman(NamedTuple):
    """The result of Friedman's rank test of several methods.

    Attributes:
        mean_ranks: One for each method; 1 is best.
        chi2: Friedman's statistic.
        f: Iman and Davenport's less conservative form of it.
        standard_error: Of a difference between two mean ranks.
        critical_difference: Nemenyi's: mean ranks further apart than this differ at `ALPHA`.
    """

    mean_ranks: Floats
    chi2: Test
    f: Test
    standard_error: float
    critical_difference: float

    def against(self, control: int) -> Floats:
        """Holm-adjusted p-values of each method's mean rank against the `control`'s."""
        z = (self.mean_ranks - self.mean_ranks[control]) / self.standard_error
        z[control] = np.nan
        return holm(2 * special.ndtr(-np.abs(z)))


def friedman(losses: Floats) -> Friedman:
    """Rank two or more methods (columns) on two or more independent cases (rows); low is good.

    As in Demšar (2006), tied methods share their ranks and the statistic has no tie correction.
    """
    from scipy import stats  # Half a second to load, and every report imports this module.

    cases, methods = losses.shape
    mean_ranks = stats.rankdata(losses, axis=1).mean(axis=0)
    variance = methods * (methods + 1) / (6 * cases)
    chi2 = float(2 * np.square(mean_ranks - (methods + 1) / 2).sum() / variance)
    disagreement = cases * (methods - 1) - chi2
    f = (cases - 1) * chi2 / disagreement if disagreement > 1e-9 else np.inf
    widest = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf)
    return Friedman(
        mean_ranks=mean_ranks,
        chi2=Test(chi2, float(stats.chi2.sf(chi2, methods - 1))),
        f=Test(f, float(stats.f.sf(f, methods - 1, (methods - 1) * (cases - 1)))),
        standard_error=variance**0.5,
        critical_difference=float(widest * (variance / 2) ** 0.5),
    )


def format_p(p: float, relation: str = "") -> str:
    """A p-value to three decimals, after a `relation` such as `=`; a smaller one as a bound.

    >>> format_p(0.0432), format_p(0.0432, "="), format_p(1e-9, "=")
    ('0.043', '= 0.043', '< 0.001')
    """
    return "< 0.001" if p < 0.001 else f"{relation} {p:.3f}".strip()


def holm(p: Floats) -> Floats:
    """Adjust p-values for their number by Holm's step-down rule. NaNs stay, and do not count.

    >>> holm(np.array([0.04, np.nan, 0.01])).tolist()
    [0.04, nan, 0.02]
    """
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def diebold_mariano(difference: Floats, horizon: int = 1, *, bartlett: bool = False) -> Test:
    """Test whether a series of differences between two methods' losses has a mean of zero.

    This has the small-sample correction of Harvey, Leybourne and Newbold (1997), and matches
    `dm.test` in R's forecast package, also in using a horizon of 1 if the variance comes out
    negative.

    Args:
        horizon: Differences this many places apart, or more, are taken to be uncorrelated.
        bartlett: Taper the autocovariances, which keeps the variance positive.
    """
    n, mean = len(difference), difference.mean()
    centred = difference - mean
    covariances = np.array([centred[lag:] @ centred[: n - lag] / n for lag in range(horizon)])
    weights = 1 - bartlett * np.arange(1, horizon) / horizon
    variance = (covariances[0] + 2 * weights @ covariances[1:]) / n
    if variance <= 0:
        if horizon > 1:
            return diebold_mariano(difference)
        return Test(float(np.copysign(np.inf, mean)), 0.0) if mean else Test(0.0, 1.0)
    correction = (n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / n
    statistic = float(mean * np.sqrt(correction / variance))
    return Test(statistic, float(2 * special.stdtr(n - 1, -abs(statistic))))


def bootstrap_margin(totals: Floats, counts: Floats, power: int, rng: np.random.Generator) -> float:
    """Half the width of an interval, at 1 - `ALPHA`, on the difference between two methods' scores.

    This is the symmetric bootstrap-t over whole blocks. Plain percentiles would give too narrow an
    interval when a few episodes hold most of the error.

    Args:
        totals: Sums of absolute errors raised to `power`, shaped (block, 2).
        counts: The number of cells in each block.
        power: 1 scores MAE, and 2 RMSE.
    """
    n = len(counts)
    weights = np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), _RESAMPLES)])
    cells = (weights @ counts)[:, None]
    means = weights @ totals / cells
    # The difference, and by the delta method its standard error: first the sample's own, and then
    # that of each resample.
    difference = means ** (1 / power) @ [1, -1]
    slopes = np.where(means > 0, means, 1) ** (1 / power - 1) / power * [1, -1] / cells
    influence = slopes @ totals.T - (slopes * means).sum(axis=1, keepdims=True) * counts
    error = np.sqrt((weights * influence**2).sum(axis=1))
    distance = np.abs(difference[1:] - difference[0]) / np.maximum(error[1:], _NO_ERROR)
    return float(error[0] * np.quantile(distance, 1 - ALPHA))
