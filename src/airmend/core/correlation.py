"""Pearson's correlation between series with gaps. Time is the first axis."""

import numpy as np

from airmend.core.arrays import Floats

_ROUNDING = 100  # Times the machine's precision: a smaller share of a sum of squares is noise.


def correlations(first: Floats, second: Floats, least: int = 2) -> tuple[Floats, Floats]:
    """Each column of `first` with each of `second`, over the rows that the two share.

    Returns:
        r, and the number of rows behind it, both shaped (column of first, column of second) and of
        the inputs' precision. r is NaN with fewer than `least` rows, or a series constant on them.

    >>> values = np.array([[1, 2], [2, 4], [3, 6], [9, np.nan]])
    >>> r, rows = correlations(values, values)
    >>> r.round(6).tolist(), rows.tolist()
    ([[1.0, 1.0], [1.0, 1.0]], [[4.0, 3.0], [3.0, 3.0]])
    """
    x, has_x = _centred(first)
    y, has_y = (x, has_x) if second is first else _centred(second)
    rows = has_x.T @ has_y
    sum_x, squares_x = x.T @ has_y, (x**2).T @ has_y
    sum_y, squares_y = (sum_x.T, squares_x.T) if second is first else (has_x.T @ y, has_x.T @ y**2)
    count = np.maximum(rows, 1)
    scale = _spread(sum_x, squares_x, count) * _spread(sum_y, squares_y, count)
    scale[rows < least] = np.nan
    return (x.T @ y - sum_x * sum_y / count) / scale, rows


def paired_correlations(first: Floats, second: Floats, least: int = 2) -> Floats:
    """The diagonal of `correlations`: each column of `first` with the same one of `second`."""
    gaps = 0 * (first + second)
    (x, shared), (y, _) = (_centred(np.asfortranarray(each + gaps)) for each in (first, second))
    rows = shared.sum(axis=0)
    count = np.maximum(rows, 1)
    sum_x, sum_y = x.sum(axis=0), y.sum(axis=0)
    scale = _spread(sum_x, (x**2).sum(axis=0), count) * _spread(sum_y, (y**2).sum(axis=0), count)
    scale[rows < least] = np.nan
    return ((x * y).sum(axis=0) - sum_x * sum_y / count) / scale


def _centred(values: Floats) -> tuple[Floats, Floats]:
    """Each column less its mean, with 0 for its gaps; and 1 where it has a value."""
    finite = np.isfinite(values)
    values, present = np.where(finite, values, 0), finite.astype(values.dtype)
    mean = values.sum(axis=0, dtype=float) / np.maximum(finite.sum(axis=0), 1)
    values -= mean.astype(values.dtype)
    values *= present
    return values, present


def _spread(sums: Floats, squares: Floats, count: Floats) -> Floats:
    """The root of the sum of squared departures from the mean; NaN for a constant series."""
    departures = squares - sums**2 / count
    varies = departures > _ROUNDING * np.finfo(squares.dtype).eps * squares
    return np.sqrt(np.where(varies, departures, np.nan))
