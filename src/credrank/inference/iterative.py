"""A precision that is too large to factorise, worked with through products alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigvalsh_tridiagonal

from credrank._threads import in_slices
from credrank._types import Floats, Positions
from credrank.model.noise import fixed_noise

Singles = NDArray[np.float32]

EXACT = 1e-8  # a solve's residual, as a share of the first
_ERROR = 0.01  # of a draw's spread in any direction, as a share of it
_PROBES, _COLUMNS = 64, 32  # the latter at a time, on each core
_MOST_STEPS = 10_000
# Past this ratio of its eigenvalues, a series is too long, and single precision too coarse.
_WORST_CONDITION, _STEPS_TO_FIND_IT = 50_000, 2500
_LONG = 8  # a row with entries for one in so many is quicker dense


class _Ties:
    """A symmetric matrix whose few long rows, as those of a circuit are, are kept dense."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        long = _LONG * np.diff(matrix.indptr) > max(matrix.shape[0], _LONG * 1000)
        self._places, self._long = np.flatnonzero(long), matrix[long].toarray()
        self._long[:, long] /= 2  # these stand in the rows and in the columns
        self._rest = matrix.copy()
        self._rest.data[long[matrix.indices] | long.repeat(np.diff(matrix.indptr))] = 0
        self._rest.eliminate_zeros()

    def __matmul__(self, columns: NDArray[Any]) -> NDArray[Any]:
        product = self._rest @ columns
        if len(self._places):
            product += self._long.T @ columns[self._places]
            product[self._places] += self._long @ columns
        return product


class Blockwise:
    """Solves by conjugate gradients, and for all else leaves out what ties the blocks together.

    That is enough to place a sampler, which then finds the true posterior.
    """

    def __init__(self, precision: sparse.csr_array, blocks: Positions) -> None:
        entries = precision.tocoo()
        inside = blocks[entries.row] == blocks[entries.col]
        self._between = precision.copy()
        self._between.data[inside] = 0
        self._ties = _Ties(self._between)
        # root @ root.T is the inverse of the blocks.
        self._root = _inverse_roots(
            entries.data[inside], entries.row[inside], entries.col[inside], blocks
        )
        self._turned = sparse.csr_array(self._root.T)

    @property
    def logdet(self) -> float:
        """That of the blocks."""
        return -2 * float(np.log(self._root.diagonal()).sum())

    def solve(self, columns: Floats, error: float = EXACT) -> Floats:
        """Multiply by the precision's inverse."""
        white = (self._turned @ columns).reshape(len(columns), -1)
        found = _by_columns(lambda some: self._descend(some, error)[0], white)
        return self._root @ found.reshape(columns.shape)

    def draw(self, white: Floats) -> Floats:
        """Draw each block by itself."""
        return self._root @ white

    def covariances(self, pattern: sparse.csr_array) -> sparse.csr_array:
        """Invert the blocks."""
        return sparse.csr_array((self._root @ self._turned) * (pattern != 0))

    def _descend(
        self, white: Floats, error: float, most: int = _MOST_STEPS
    ) -> tuple[Floats, Floats]:
        """Solve where the blocks are the identity. Also return each step's length and turn."""
        found, rest, direction = np.zeros_like(white), white.copy(), white.copy()
        steps: list[tuple[Floats, Floats]] = []
        left = first = np.einsum("ij,ij->j", rest, rest)
        while np.any(left > error**2 * first) and len(steps) < most:
            pull = direction + self._turned @ (self._ties @ (self._root @ direction))
            length = left / np.einsum("ij,ij->j", direction, pull).clip(1e-300)
            found += length * direction
            rest -= length * pull
            before, left = left, np.einsum("ij,ij->j", rest, rest)
            steps.append((length, turn := left / before.clip(1e-300)))
            direction = rest + turn * direction
        return found, np.array(steps)


class Iterative(Blockwise):
    """Takes the ties in too, by Chebyshev's series for the inverse root and for the logarithm.

    The log determinant and the covariances are estimated from fixed probes, so their small errors
    change smoothly with the scales. Products are quicker in an `order` that keeps ties short.
    """

    def __init__(self, precision: sparse.csr_array, blocks: Positions, order: Positions) -> None:
        super().__init__(precision, blocks)
        self._order = order

    @cached_property
    def logdet(self) -> float:
        """The log of the determinant. The ties have no trace, so the linear term is only noise."""
        probes = self._probes
        curved = self._series(lambda value: np.log(value) - value + 1, probes)
        return super().logdet + float(np.vdot(probes, curved)) / _PROBES

    def draw(self, white: Floats) -> Floats:
        """Multiply by a root of the precision's inverse."""
        return self._root @ self._series(lambda value: value**-0.5, white)

    def covariances(self, pattern: sparse.csr_array) -> sparse.csr_array:
        """Add to each block's own the spread of its mean given the rest (Sidén et al., 2018)."""
        wanted, means = pattern.tocoo(), self._means_given_the_rest
        spread = sum(each[wanted.row] * each[wanted.col] for each in means.T) / _PROBES
        added = sparse.csr_array((spread, wanted.coords), pattern.shape)
        return super().covariances(pattern) + added

    @property
    def is_reliable(self) -> bool:
        """Whether no direction is so much slower than the rest that the series would fail."""
        low, high = self._spectrum
        return high < _WORST_CONDITION * low

    @property
    def _probes(self) -> Floats:
        return fixed_noise(5, self._root.shape[0], _PROBES)

    @cached_property
    def _means_given_the_rest(self) -> Floats:
        pulls = self._ties @ self.draw(self._probes)
        return np.asfortranarray(self._root @ (self._turned @ pulls))

    @cached_property
    def _spectrum(self) -> tuple[float, float]:
        """Bounds on the eigenvalues. A descent that has met every one is Lanczos's method too."""
        start = fixed_noise(6, self._root.shape[0], 1)
        steps = self._descend(start, 1e-4 / len(start) ** 0.5, _STEPS_TO_FIND_IT)[1]
        lengths, turns = steps[..., 0].T
        diagonal = 1 / lengths + np.r_[0, (turns / lengths)[:-1]]
        values = eigvalsh_tridiagonal(diagonal, (turns**0.5 / lengths)[:-1])
        return 0.9 * values[0], 1.02 * values[-1]

    @cached_property
    def _singles(self) -> tuple[sparse.csr_array, _Ties]:
        """The root and the ties, in order and in single precision, which is ample for a series."""
        order = self._order
        root, between = (each.astype("f4")[order][:, order] for each in (self._root, self._between))
        return root, _Ties(between)

    def _series(self, function: Callable[[Any], Any], white: Floats) -> Floats:
        """Multiply by a function of the precision, where its blocks are the identity."""
        low, high = self._spectrum
        middle, half = (high + low) / 2, (high - low) / 2
        # The terms fall by a fixed factor, which the pole at zero sets.
        degree = int(np.log(1 / _ERROR) / np.arccosh(middle / half)) + 2
        terms = chebyshev.chebinterpolate(lambda x: function(middle + half * x), degree).tolist()
        (root, ties), shift = self._singles, float(2 * (1 - middle) / half)
        turned = sparse.csr_array(root.T * float(2 / half))

        def summed(some: Floats) -> Singles:
            """Follow Clenshaw's recurrence, down from the last term."""
            start = some.astype(np.float32)[self._order]
            now, before = terms[-1] * start, np.zeros_like(start)
            for term in terms[-2::-1]:
                following = turned @ (ties @ (root @ now))
                following += shift * now + term * start - before
                now, before, earlier = following, now, before
            return ((now - earlier + terms[0] * start) / 2)[np.argsort(self._order)]

        return _by_columns(summed, white)


def _by_columns(work: Callable[[Floats], Floats | Singles], columns: Floats) -> Floats:
    found = np.empty_like(columns)

    def fill(some: slice) -> None:
        found[:, some] = work(np.ascontiguousarray(columns[:, some]))

    in_slices(fill, columns.shape[1], _COLUMNS)
    return found


def _inverse_roots(
    values: Floats, rows: Positions, columns: Positions, blocks: Positions
) -> sparse.csr_array:
    """Invert each block's Cholesky factor, all those of one size at once."""
    sizes = np.bincount(blocks)[blocks]
    order = np.lexsort((blocks, sizes))
    place, parts = np.empty_like(order), []
    for size in np.unique(sizes):
        members, own = order[sizes[order] == size], sizes[rows] == size
        place[members] = np.arange(len(members))
        dense = np.zeros((len(members), size))
        dense[place[rows[own]], place[columns[own]] % size] = values[own]
        inverses = np.linalg.inv(np.linalg.cholesky(dense.reshape(-1, size, size)))
        (later, earlier), members = np.tril_indices(size), members.reshape(-1, size)
        parts.append((inverses[:, later, earlier], members[:, earlier], members[:, later]))
    found, *places = (np.concatenate(each, axis=None) for each in zip(*parts, strict=True))
    return sparse.csr_array((found, tuple(places)), (len(blocks),) * 2)
