"""The exact distribution of the missing cells under a Gaussian vector autoregression.

The precision of all cells, ordered by time, is block Toeplitz and reaches `order` steps either
way. Cut the missing cells into blocks that span at least that many steps, and their precision is
block tridiagonal. One Cholesky sweep then gives their mean, their variance and draws, at a cost
that follows the number of cells missing at each time (Rue and Held, 2005, "Gaussian Markov Random
Fields", chapter 2). Where few cells are ever missing together, one banded factorisation is quicker.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.linalg import blas, cholesky, lapack, solve_triangular

from airmend.core.arrays import Floats, Ints, Mask

_SMALLEST_BLOCK = 40  # Cells. Below this, the time goes on calling LAPACK.
_WIDEST_BAND = 90  # Cells. Beyond this, blocks are quicker.


class Autoregression:
    """A zero-mean VAR, from the covariance of `order + 1` successive steps of its series."""

    def __init__(self, covariance: Floats, order: int) -> None:
        self.order, self.width = order, len(covariance) // (order + 1)
        width, past = self.width, order * self.width
        # The last rows of the inverse Cholesky factor turn a window into white innovations. The
        # other rows do the same for the first steps of the record.
        factor = cholesky(covariance, lower=True, check_finite=False)
        inverse = solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False)
        window = inverse[past:].T @ inverse[past:]
        parts = window.reshape(order + 1, width, order + 1, width)
        # bands[order + lag] is the precision between a step and the one `lag` later.
        self.bands = np.array(
            [np.trace(parts, lag, 0, 2) for lag in range(-order, order + 1)], order="C"
        )
        # Windows that reach beyond the record do not exist: take them out again.
        self.head = inverse[:past, :past].T @ inverse[:past, :past]
        self.tail = np.zeros((past, past))
        for inside in range(width, past + 1, width):
            self.head[:inside, :inside] -= window[-inside:, -inside:]
            self.tail[-inside:, -inside:] -= window[:inside, :inside]

    def precision_times(self, values: Floats) -> Floats:
        """The precision of a whole (time, series) record, multiplied by it."""
        bands, order = self.bands.astype(values.dtype), self.order
        product = values @ bands[order]
        for lag in range(1, order + 1):
            product[:-lag] += values[lag:] @ bands[order - lag]
            product[lag:] += values[:-lag] @ bands[order + lag]
        product[:order] += (self.head @ values[:order].ravel()).reshape(order, -1)
        product[-order:] += (self.tail @ values[-order:].ravel()).reshape(order, -1)
        return product


class _Precision:
    """The precision of the missing cells of a record, which is looked up and never built whole.

    Entry (i, j) is `table.take(row[i] + column[j], mode="clip")`, plus that of a corner.

    Attributes:
        corners: For each end of the record, a slice of the cells and a matrix to add for them.
    """

    def __init__(self, model: Autoregression, missing: Mask) -> None:
        cell = np.flatnonzero(missing)
        self.time, series = np.divmod(cell, model.width)
        area = model.width**2
        self.table = np.r_[0, model.bands.ravel(), 0]  # Clipping gives 0 beyond reach.
        self.row = (1 + (model.order - self.time) * area + series * model.width)[:, None]
        self.column = self.time * area + series
        self.corners = []
        for corner, start in (model.head, 0), (model.tail, missing.size - len(model.tail)):
            cells = slice(*np.searchsorted(cell, [start, start + len(corner)]))
            self.corners.append((cells, corner[np.ix_(*[cell[cells] - start] * 2)]))


def is_narrow(model: Autoregression, missing: Mask) -> bool:
    """Whether `solve_banded` is quicker than a `Posterior`."""
    return 0 < _bandwidth(model, missing) <= _WIDEST_BAND


def solve_banded(
    model: Autoregression, missing: Mask, values: Floats, draws: int, rng: Generator
) -> tuple[Floats, Floats]:
    """What `Posterior.solve` returns, if any cell is missing, from LAPACK's banded routines."""
    precision, width = _Precision(model, missing), _bandwidth(model, missing)
    beyond_reach = np.full(width - 1, 2**62)
    columns = sliding_window_view(np.append(precision.column, beyond_reach), width)
    band = precision.table.take(precision.row + columns, mode="clip").T
    for cells, corner in precision.corners:
        below, beside = np.nonzero(np.tri(len(corner)))
        band[below - beside, cells.start + beside] += corner[below, beside]
    factor, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
    if failed:
        raise np.linalg.LinAlgError("The precision is not positive definite.")
    solved = rng.standard_normal((len(columns), 1 + draws))
    solved[:, 0], _ = lapack.dtbtrs(factor, _pull(model, missing, values), uplo="L")
    solved, _ = lapack.dtbtrs(factor, solved, uplo="L", trans="T")
    return solved[:, 0], solved[:, 1:]


class Posterior:
    """The missing cells of a (time, series) record of at least `order` steps, given the others.

    Results list the cells in the order of `values[missing]`.
    """

    def __init__(self, model: Autoregression, missing: Mask) -> None:
        self.model, self.missing = model, missing
        precision = _Precision(model, missing)
        table, row, column = precision.table, precision.row, precision.column
        self.size = len(column)
        cuts = _cuts(precision.time, len(missing), model.order)
        self._blocks = [slice(*ends) for ends in pairwise(cuts)]
        self._factors: list[Floats] = []  # The diagonal blocks of the Cholesky factor,
        self._links: list[Floats] = []  # and those just below them.

        (_, head), (_, tail) = precision.corners
        for number, block in enumerate(self._blocks):
            diagonal = table.take(row[block] + column[block], mode="clip").T
            if number == 0:
                diagonal[: len(head), : len(head)] += head
            if number == len(self._blocks) - 1 and len(tail):
                diagonal[-len(tail) :, -len(tail) :] += tail
            if number:
                link = table.take(row[self._blocks[number - 1]] + column[block], mode="clip").T
                link = blas.dtrsm(1, self._factors[-1], link, 1, 1, 1, 0, 1)  # link @ inv(L.T)
                diagonal = blas.dsyrk(-1, link, 1, diagonal, lower=1, overwrite_c=1)
                self._links.append(link)
            factor, failed = lapack.dpotrf(diagonal, lower=1, overwrite_a=1)
            if failed:
                raise np.linalg.LinAlgError("The precision is not positive definite.")
            self._factors.append(factor)

    def solve(self, values: Floats, draws: int, rng: Generator) -> tuple[Floats, Floats]:
        """The conditional mean, and draws of the departure from it, shaped (cell, draw)."""
        solved = rng.standard_normal((self.size, 1 + draws))
        forward = _pull(self.model, self.missing, values)
        last = np.empty(0)
        for number, block in enumerate(self._blocks):
            part = forward[block] - self._links[number - 1] @ last if number else forward[block]
            forward[block] = last = blas.dtrsv(self._factors[number], part, 1, 0, 1)  # Lower.
        solved[:, 0] = forward
        for number, block in reversed(list(enumerate(self._blocks))):
            part = solved[block]
            if number < len(self._links):
                part -= self._links[number].T @ last
            # Transposed, `part` is in Fortran order, so BLAS solves it in place.
            last = blas.dtrsm(1, self._factors[number], part.T, 1, 1, 0, 0, 1).T
            solved[block] = last
        return solved[:, 0], solved[:, 1:]

    def spread(self) -> Floats:
        """Each cell's conditional standard deviation, by Takahashi's recursion."""
        variance = np.empty(self.size)
        later = np.empty((0, 0))
        for number in reversed(range(len(self._blocks))):
            factor = self._factors[number]
            inverse = blas.dtrsm(1, factor, np.eye(len(factor), order="F"), lower=1, overwrite_b=1)
            covariance = inverse.T @ inverse
            if len(later):
                gain = self._links[number] @ inverse
                covariance += gain.T @ (later @ gain)
            variance[self._blocks[number]] = covariance.diagonal()
            later = covariance
        return np.sqrt(variance)


def _pull(model: Autoregression, missing: Mask, values: Floats) -> Floats:
    """The missing cells' precision times their conditional mean."""
    return -model.precision_times(np.where(missing, 0, values))[missing].astype(float)


def _bandwidth(model: Autoregression, missing: Mask) -> int:
    """The most cells that are missing in any `order + 1` successive steps."""
    return int(np.convolve(np.count_nonzero(missing, axis=1), np.ones(model.order + 1)).max())


def _cuts(time: Ints, steps: int, order: int) -> list[int]:
    """Where blocks begin, then the end. The first and last `order` steps are never divided."""
    first_at = np.searchsorted(time, np.arange(steps + order + 1))
    if not len(time):
        return [0]
    enough = time[np.minimum(np.arange(len(time)) + _SMALLEST_BLOCK, len(time) - 1)]
    stops = first_at[np.maximum(time + order, enough)]
    stops[stops > first_at[steps - order]] = len(time)
    cuts = [0]
    while cuts[-1] < len(time):
        cuts.append(int(stops[cuts[-1]]))
    return cuts
