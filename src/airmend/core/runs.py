"""Runs of consecutive True values, such as gaps, along the first (time) axis of a mask."""

import numpy as np

from airmend.core.arrays import Floats, Ints, Mask


def run_edges(mask: Mask) -> tuple[Ints, Ints]:
    """For each cell, the position of the nearest False at or before it, and at or after it.

    They are -1 and `len(mask)` where there is none. For a mask of missing cells, these are the
    readings on either side of each gap.

    >>> run_edges(np.array([True, False, True, True, False]))
    (array([-1,  1,  1,  1,  4], dtype=int32), array([1, 1, 4, 4, 4], dtype=int32))
    """
    position = np.arange(len(mask), dtype=np.int32).reshape(-1, *[1] * (mask.ndim - 1))
    before = np.maximum.accumulate(np.where(mask, -1, position))
    after = np.minimum.accumulate(np.where(mask, len(mask), position)[::-1])[::-1]
    return before, after


def run_lengths(mask: Mask) -> Ints:
    """For each True cell, the length of its run; 0 elsewhere.

    >>> run_lengths(np.array([True, False, True, True])).tolist()
    [1, 0, 2, 2]
    """
    before, after = run_edges(mask)
    return np.maximum(after - before - 1, 0)


def find_runs(mask: Mask) -> tuple[Ints, Ints, Ints]:
    """The column, first row and length of every run in a (time, series) mask, column by column."""
    edges = np.flatnonzero(np.diff(mask.T, prepend=False, append=False))
    column, row = np.divmod(edges, len(mask) + 1)  # `numpy.nonzero` is slow on two axes.
    return column[::2], row[::2], row[1::2] - row[::2]


def held(values: Floats, row: Ints, column: Ints, spans: Ints, means: Floats) -> Floats:
    """A copy of a (time, series) array in which each of `means` fills a run of `spans` rows.

    >>> one = np.ones(1, int)
    >>> held(np.zeros((4, 1)), one, 0 * one, 2 * one, np.array([7.0])).ravel().tolist()
    [0.0, 7.0, 7.0, 0.0]
    """
    rows = (row - spans.cumsum() + spans).repeat(spans) + np.arange(spans.sum())
    inside, values = rows < len(values), values.copy()
    values[rows[inside], column.repeat(spans)[inside]] = means.repeat(spans)[inside]
    return values
