"""Statistics along the time axis, and across witnesses, that skip missing values."""

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask

MAD_TO_SIGMA = 1.4826  # For a normal distribution.
_SAMPLED_CELLS = 600_000


def positions(cells: Mask) -> tuple[Ints, ...]:
    """Where the True cells lie on each axis: `numpy.nonzero`, but several times as fast."""
    return np.unravel_index(np.flatnonzero(cells), cells.shape)


def shifted(values: Floats, steps: int) -> Floats:
    """What each cell held `steps` earlier (later, if negative); NaN beyond the ends.

    >>> shifted(np.array([1.0, 2.0, 3.0]), 1).tolist()
    [nan, 1.0, 2.0]
    """
    moved = np.full_like(values, np.nan)
    if steps > 0:
        moved[steps:] = values[:-steps]
    else:
        moved[: max(len(values) + steps, 0)] = values[-steps:]
    return moved


def flanks(values: Floats, steps: int, pick: np.ufunc) -> tuple[Floats, Floats]:
    """The extreme of the `steps` cells before each cell, and of those after it.

    `pick` is `numpy.fmin` or `numpy.fmax`.

    >>> [side.tolist() for side in flanks(np.array([1.0, 5.0, 3.0, 4.0]), 2, np.fmin)]
    [[nan, 1.0, 1.0, 3.0], [3.0, 3.0, 4.0, nan]]
    """
    before, after, reach = shifted(values, 1), shifted(values, -1), 1
    while reach < steps:
        lag = min(reach, steps - reach)
        before, after = pick(before, shifted(before, lag)), pick(after, shifted(after, -lag))
        reach += lag
    return before, after


def beside(values: Floats, skipped: Mask, reach: int) -> tuple[Floats, Floats]:
    """For each skipped cell, the nearest other reading before it, and after it.

    They are in the order of `values[skipped]`, and NaN if more than `reach` steps away.
    """
    rows, columns = positions(skipped)
    starts = columns * len(values)  # With the series laid end to end.
    others = np.r_[-1, np.flatnonzero(~(skipped | np.isnan(values)).T), values.size]
    following = np.searchsorted(others, starts + rows)
    sides = []
    for edge in others[following - 1] - starts, others[following] - starts:
        near = (edge >= 0) & (edge < len(values)) & (np.abs(edge - rows) <= reach)
        sides.append(np.where(near, values[edge % len(values), columns], np.nan))
    return sides[0], sides[1]


def count(cells: Mask, steps: int, trailing: bool = False) -> Ints:
    """How many cells are True in a window that is centred on each step, or ends with it.

    >>> count(np.array([True, False, True, True]), 3).tolist()
    [1, 2, 2, 2]
    """
    ahead = 0 if trailing else steps // 2
    total = np.zeros((len(cells) + steps, *cells.shape[1:]), np.int32)
    total[steps - ahead :][: len(cells)] = cells
    np.cumsum(total, axis=0, out=total)
    return total[steps:] - total[:-steps]


def quantiles(values: Floats, *probabilities: float) -> list[Floats]:
    """Quantiles along the last axis, NaN where it holds no number.

    It gives what `numpy.nanquantile` does, without a Python loop over the other axes.

    >>> [q.tolist() for q in quantiles(np.array([[4.0, np.nan, 1.0]]), 0.5, 1)]
    [[2.5], [4.0]]
    """
    ordered = np.sort(values, axis=-1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=-1, keepdims=True) - 1, 0)
    found = []
    for probability in probabilities:
        position = last * probability
        low, high = (
            np.take_along_axis(ordered, side(position).astype(int), axis=-1)
            for side in (np.floor, np.ceil)
        )
        found.append((low + (high - low) * (position % 1))[..., 0])
    return found


def median(values: Floats) -> Floats:
    """The median along the last axis."""
    return quantiles(values, 0.5)[0]


def highest(values: Floats) -> Floats:
    """The maximum along the last axis, NaN where it holds no number."""
    return np.fmax.reduce(values, axis=-1)


def sample(values: Floats, start: int = 0) -> Ints:
    """Evenly spread steps, enough for a correlation. Large networks get fewer, to bound cost."""
    steps, stations = values.shape
    wanted = np.clip(_SAMPLED_CELLS // stations, 300, 4_000)
    return np.linspace(start, steps - 1, min(steps - start, wanted)).astype(int)
