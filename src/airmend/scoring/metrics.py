"""Error metrics. Each function scores one set of cells, given as flat arrays.

An error is `predicted - observed`. One empty prediction makes a score NaN, so that nothing is
gained by skipping hard cells. A score that is undefined, such as r for a constant, is NaN too.
"""

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask

Scores = dict[str, float]

# The middles of ten equally likely slices of a distribution, over which CRPS is integrated.
CRPS_QUANTILES = tuple((2 * tenth + 1) / 20 for tenth in range(10))

# FAIRMODE's measurement uncertainty: its relative size at the reference value, that value in
# µg/m³, and the part of it that does not shrink with the concentration.
FAIRMODE = {
    "no2": (0.24, 200, 0.20),
    "o3": (0.18, 120, 0.79),
    "pm10": (0.28, 50, 0.25),
    "pm25": (0.36, 25, 0.50),
}
_SHARE_OF_STATIONS = 0.9  # That must meet its objective.


def point_scores(observed: Floats, predicted: Floats) -> Scores:
    """The usual scores of an air-quality model, as openair defines them.

    `mape` is in percent, and leaves out the `mape_skipped` readings of zero. `nmb`, `nme` and
    `fac2` are fractions. `r2_correlation` is Pearson's r squared, which is blind to bias;
    `r2_determination` is the share of variance explained, which can be negative. `ioa` is
    Willmott's index of agreement of 1981, and `ioa_refined` that of 2012, which openair reports.

    >>> scores = point_scores(np.array([10.0, 20, 40, 80, 50]), np.array([12.0, 15, 50, 60, 110]))
    >>> round(scores["r2_correlation"], 4), round(scores["r2_determination"], 4)
    (0.4222, -0.3763)
    """
    error, mean, total = predicted - observed, observed.mean(), observed.sum()
    bias, absolute, squared = error.sum(), np.abs(error).sum(), np.square(error).sum()
    spread = np.abs(observed - mean)
    nonzero = observed != 0
    counted = int(np.count_nonzero(nonzero))
    relative = error / observed if counted == len(error) else error[nonzero] / observed[nonzero]
    r = _correlation(observed, predicted)
    return {
        "mae": _ratio(absolute, len(error)),
        "rmse": _ratio(squared, len(error)) ** 0.5,
        "mse": _ratio(squared, len(error)),
        "mape": 100 * _ratio(np.abs(relative).sum(), counted),
        "mape_skipped": len(error) - counted,
        "bias": _ratio(bias, len(error)),
        "r": r,
        "r2_correlation": r**2,
        "r2_determination": 1 - _ratio(squared, np.square(spread).sum()),
        "nmb": _ratio(bias, total),
        "nme": _ratio(absolute, total),
        "ioa": 1 - _ratio(squared, np.square(np.abs(predicted - mean) + spread).sum()),
        "ioa_refined": _refined_agreement(absolute, 2 * spread.sum()),
        "fac2": _within_factor_of_two(observed, predicted),
    }


def skill(observed: Floats, predicted: Floats, reference: Floats) -> float:
    """One minus the ratio of RMSE to a reference's, over the cells that the reference predicts."""
    both = np.isfinite(reference)
    squares = (np.square(values - observed)[both].sum() for values in (predicted, reference))
    return 1 - _ratio(*squares) ** 0.5


def interval_scores(observed: Floats, lo: Floats, hi: Floats, level: float) -> Scores:
    """The percentage of readings inside their interval, and Winkler's score (lower is better).

    `level` is the intervals' nominal coverage, as a fraction.
    """
    outside = np.maximum(lo - observed, 0) + np.maximum(observed - hi, 0)
    return {
        "coverage": float(100 * (1 - np.sign(outside).mean())),
        "interval_score": float((hi - lo + 2 / (1 - level) * outside).mean()),
    }


def crps(observed: Floats, quantiles: Floats) -> Floats:
    """Each cell's continuous ranked probability score, as twice its mean pinball loss.

    `quantiles` has a column for each of `CRPS_QUANTILES`. A point forecast scores its absolute
    error.
    """
    probability = np.array(CRPS_QUANTILES)
    above = observed[:, None] - quantiles
    return 2 * np.maximum(probability * above, (probability - 1) * above).mean(axis=1)


def exceedance_scores(observed: Floats, predicted: Floats, threshold: float) -> Scores:
    """Probability of detection, false alarm ratio and critical success index above a threshold."""
    if np.isnan(predicted).any():
        return dict.fromkeys(["pod", "far", "csi"], np.nan)
    return warning_scores(observed > threshold, predicted > threshold)


def contingency(happened: Mask, warned: Mask) -> dict[str, int]:
    """How many events were warned of or missed, and how many warnings were false or not needed."""
    counts = np.bincount(2 * happened.astype(int) + warned, minlength=4).tolist()
    return dict(
        zip(["hits", "misses", "false_alarms", "correct_negatives"], counts[::-1], strict=True)
    )


def warning_scores(happened: Mask, warned: Mask) -> Scores:
    """Probability of detection, false alarm ratio and critical success index."""
    hits, misses, false_alarms, _ = contingency(happened, warned).values()
    return {
        "pod": _ratio(hits, hits + misses),
        "far": _ratio(false_alarms, hits + false_alarms),
        "csi": _ratio(hits, hits + misses + false_alarms),
    }


def brier_scores(happened: Mask, chance: Floats) -> Scores:
    """The mean squared error of chances, that of always giving the event's frequency, and skill.

    >>> brier_scores(np.array([True, False]), np.array([1.0, 0.5]))
    {'brier': 0.125, 'brier_climatology': 0.25, 'brier_skill': 0.5}
    """
    brier = _ratio(np.square(chance - happened).sum(), len(chance))
    frequency = _ratio(happened.sum(), len(happened))
    constant = frequency * (1 - frequency)
    return {
        "brier": brier,
        "brier_climatology": constant,
        "brier_skill": 1 - _ratio(brier, constant),
    }


def network_mqi(
    observed: Floats, predicted: Floats, persistence: Floats, station: Ints, variable: str
) -> float:
    """The `forecast_mqi` that nine in ten stations meet, over the cells that have a persistence."""
    known = np.flatnonzero(np.isfinite(persistence))
    known = known[np.argsort(station[known], kind="stable")]
    groups = np.split(known, np.flatnonzero(np.diff(station[known])) + 1)
    each = [forecast_mqi(observed[at], predicted[at], persistence[at], variable) for at in groups]
    return float(np.quantile(each, _SHARE_OF_STATIONS))


def forecast_mqi(observed: Floats, predicted: Floats, persistence: Floats, variable: str) -> float:
    """FAIRMODE's forecast quality indicator at one station; up to 1 passes (Vitali et al., 2023).

    It is the forecast's RMSE over that of persistence, whose errors are widened by the
    uncertainty of measuring `variable`, a key of `FAIRMODE`.
    """
    relative, reference, fixed = FAIRMODE[variable]
    uncertainty = relative * np.sqrt((1 - fixed**2) * persistence**2 + (fixed * reference) ** 2)
    allowed = np.abs(observed - persistence) + uncertainty
    return _ratio(np.square(predicted - observed).sum(), np.square(allowed).sum()) ** 0.5


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def _correlation(observed: Floats, predicted: Floats) -> float:
    if not (np.ptp(observed) and np.ptp(predicted)):
        return np.nan
    left, right = observed - observed.mean(), predicted - predicted.mean()
    return _ratio(left @ right, np.sqrt((left @ left) * (right @ right)))


def _refined_agreement(error: float, spread: float) -> float:
    return 1 - _ratio(error, spread) if error <= spread else _ratio(spread, error) - 1


def _within_factor_of_two(observed: Floats, predicted: Floats) -> float:
    if np.isnan(predicted).any():
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = predicted / observed
    within, known = (factor >= 0.5) & (factor <= 2), ~np.isnan(factor)
    return _ratio(int(np.count_nonzero(within)), int(np.count_nonzero(known)))
