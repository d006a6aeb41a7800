"""Cholesky factors of a sparse precision whose parameters come and go in time.

As in a Kalman filter, only the parameters that are still needed form a dense matrix, the front.
SciPy's own sparse solver is an LU factorisation, and takes one right-hand side at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, cholesky, lapack

from credrank._types import Floats

# Smaller blocks cost more in copying the front than they save.
_SMALLEST_BLOCK = 128


class _Block(NamedTuple):
    own: slice
    front: NDArray[np.intp]  # the later parameters that it is tied to
    inverse: Floats  # of its lower triangular root; products are quicker than solves
    coupling: Floats  # (own, front)


class Frontal:
    """The factor R of a precision R'R, with the parameters taken in the order of their stages."""

    def __init__(self, precision: sparse.csr_array, stages: NDArray[np.integer]) -> None:
        self._order = np.argsort(stages, kind="stable")
        self._places = np.argsort(self._order)
        upper = sparse.csr_array(sparse.triu(precision[self._order][:, self._order]))
        self._blocks: list[_Block] = []
        start, front, left = 0, np.zeros(0, np.intp), np.zeros((0, 0))
        for stop in np.unique(stages, return_counts=True)[1].cumsum():
            if stop - start < _SMALLEST_BLOCK and stop < len(stages):
                continue
            rows, size = upper[start:stop].tocoo(), stop - start
            members = np.unique(np.r_[start:stop, front, rows.col])
            places = np.full(len(members), len(front))
            places[np.searchsorted(members, front)] = range(len(front))
            dense = np.pad(left, (0, 1))[places].take(places, 1)  # only its upper half is kept up
            dense[rows.row, np.searchsorted(members, rows.col)] += rows.data
            root = cholesky(dense[:size, :size].T, lower=True, check_finite=False)
            inverse = lapack.dtrtri(root, lower=1, overwrite_c=1)[0]
            coupling = inverse @ dense[:size, size:]
            front, left = members[size:], dense[size:, size:]
            if len(front):
                left = blas.dsyrk(-1, coupling.T, 1, left.T, lower=1).T
            self._blocks.append(_Block(slice(start, stop), front, inverse, coupling))
            start = stop

    @property
    def log_determinant(self) -> float:
        """That of the precision."""
        return -2 * sum(float(np.log(block.inverse.diagonal()).sum()) for block in self._blocks)

    def whiten(self, slope: Floats) -> Floats:
        """Solve R'x = slope, which takes a gradient to the whitened coordinates."""
        out = slope[self._order]
        for own, front, inverse, coupling in self._blocks:
            out[own] = inverse @ out[own]
            out[front] -= out[own] @ coupling
        return out

    def colour(self, white: Floats) -> Floats:
        """Solve Rx = white, which takes standard normal columns to draws."""
        out = white.copy()
        for own, front, inverse, coupling in reversed(self._blocks):
            out[own] = inverse.T @ (out[own] - coupling @ out[front])
        return out[self._places]
