"""A factor of the posterior's precision, in the form that suits its size and its pattern."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, cholesky, lapack
from scipy.sparse.csgraph import connected_components

from credrank._types import Floats, Positions
from credrank.data.limits import MAX_FACTOR_WORK
from credrank.errors import InputError
from credrank.inference.iterative import EXACT, Blockwise, Iterative
from credrank.model.likelihood import Likelihood

# Past this many parameters, dense factorisations cost more than they save.
DENSE_SIZE = 1000
# Smaller blocks cost more in copying the front than they save.
_SMALLEST_BLOCK, _ONE_BLOCK = 128, 500
# Operations that take about a second; and how many, for each entry, cost as much as iterating.
_EASY_WORK, _WORTH = 3e10, 20_000


class Factor(Protocol):
    """What callers may ask of a precision."""

    @property
    def logdet(self) -> float:
        """The log of its determinant."""

    def solve(self, columns: Floats, error: float = EXACT) -> Floats:
        """Multiply a vector, or columns, by its inverse, with at most about this relative error."""

    def draw(self, white: Floats) -> Floats:
        """Take columns of standard normals to draws with its inverse as their covariance."""

    def covariances(self, pattern: sparse.csr_array) -> sparse.csr_array:
        """Return its inverse at some of the places where the prior has entries."""


class Plan:
    """Chooses the form for the precisions of one model, which all have about the same pattern."""

    def __init__(self, likelihood: Likelihood, prior: sparse.csr_array, *, rough: bool) -> None:
        """Where `rough` will do, only `solve` need be exact."""
        self._layout, self._prior = likelihood.layout, prior
        self.stages = stages_of(likelihood, prior)
        self._rough = rough and not self.stages.any()
        self._work: float | None = None
        self._exact = True

    def factorise(self, precision: sparse.csr_array) -> Factor:
        """Return the exact factor, unless products alone are far quicker, and will do."""
        if self._rough:
            return rough_factor(precision)
        if self._work is None:
            self._work = frontal_work(precision, self.stages)
            self._exact = self._work < max(_EASY_WORK, _WORTH * precision.nnz)
        if not self._exact:
            found = Iterative(precision, self._blocks, np.argsort(self.stages, kind="stable"))
            if found.is_reliable:
                return found
            if self._work > MAX_FACTOR_WORK:
                raise InputError(
                    "The games fix the gaps between players far more sharply than the prior fixes "
                    "their level, and the field is too wide to solve for both. Give a narrower "
                    "prior, or keep fewer players or years with data.select."
                )
            self._exact = True
        return Frontal(precision, self.stages)

    @cached_property
    def _blocks(self) -> Positions:
        """Label the blocks: a player's level with its local values, and all that a prior ties."""
        layout = self._layout
        own = np.isin(range(layout.size), layout.places_of([layout.strength, *layout.local_terms]))
        parts = abs(layout.strength_map * own)
        return connected_components((parts.T @ parts + abs(self._prior)) != 0, directed=False)[1]


def rough_factor(precision: sparse.csr_array) -> Factor:
    """Return a factor of which only `solve` need be exact."""
    if (size := precision.shape[0]) > DENSE_SIZE:
        return Blockwise(precision, np.arange(size))
    return Frontal(precision, np.zeros(size, np.intp))


def frontal_work(precision: sparse.csr_array, stages: Positions) -> float:
    """Count about the operations of `Frontal`. A value is in the front from its first tie on."""
    stages = stages - stages.min()
    first = np.minimum.reduceat(stages[precision.indices], precision.indptr[:-1])
    own = np.bincount(stages).astype(float)
    front = np.bincount(first, minlength=len(own)).cumsum() - own.cumsum()
    return float(own @ (front**2 + own * front + own**2 / 2))


def stages_of(likelihood: Likelihood, prior: sparse.csr_array) -> Positions:
    """Give each parameter the last part of the data that needs it, which orders the factor."""
    layout, slots, rows = likelihood.layout, likelihood.slots, np.r_[likelihood.a, likelihood.b]
    if layout.size <= _ONE_BLOCK or not layout.local_terms:
        return np.zeros(layout.size, np.intp)
    used = np.flatnonzero(np.bincount(rows, minlength=len(slots)))
    parts, entries = (
        np.unique(slots.parts[used], return_inverse=True)[1] + 1,
        slots.map[used].tocoo(),
    )
    stages = np.zeros(layout.size, np.intp)
    np.maximum.at(stages, entries.col, parts[entries.row])
    stages[layout.game_places] = stages[layout.family_places] = parts.max(initial=1)
    # A value with no games goes with one that its prior ties it to, or else first.
    idle = np.flatnonzero(stages == 0)
    tied = prior[idle].tocoo()
    np.maximum.at(stages, idle[tied.row], stages[tied.col])
    alone = np.flatnonzero(stages == 0)
    stages[alone] = -1 - np.arange(len(alone)) // _SMALLEST_BLOCK
    return stages


class _Block(NamedTuple):
    own: slice
    front: NDArray[np.intp]  # the later parameters that it is tied to
    inverse: Floats  # of its lower triangular root; products are quicker than solves
    coupling: Floats  # (own, front)


class Pivot(NamedTuple):
    """A block of parameters, once the earlier ones are integrated out."""

    places: NDArray[np.intp]
    precision: Floats
    front: NDArray[np.intp]
    regression: Floats  # how far its best values fall as those of the front rise


class Frontal:
    """The Cholesky factor, a block of stages at a time. With one stage it is the dense factor.

    As in a Kalman filter, only the parameters that are still needed form a dense matrix, the front.
    SciPy's own sparse solver is an LU factorisation, and takes one right-hand side at a time.
    """

    def __init__(self, precision: sparse.csr_array, stages: Positions) -> None:
        self._order = np.argsort(stages, kind="stable")
        self._places = np.argsort(self._order)
        if not np.ptp(stages):
            inverse = _inverse_root(precision.toarray())
            self._blocks = [_Block(slice(0, len(stages)), self._order[:0], inverse, inverse[:, :0])]
            return
        ordered, self._blocks = precision[self._order], []
        start, front, left = 0, np.zeros(0, np.intp), np.zeros((0, 0))
        for stop in np.unique(stages, return_counts=True)[1].cumsum():
            if stop - start < _SMALLEST_BLOCK and stop < len(stages):
                continue
            rows, size, needed = (
                ordered[start:stop].tocoo(),
                stop - start,
                np.zeros(len(stages), bool),
            )
            columns = self._places[rows.col]
            needed[start:stop] = needed[front] = needed[columns] = True
            members, later = start + np.flatnonzero(needed[start:]), columns >= start
            position = np.zeros(len(stages), np.intp)
            position[members] = np.arange(len(members))
            places = np.full(len(members), len(front))
            places[position[front]] = np.arange(len(front))
            dense = np.pad(left, (0, 1))[places].take(places, 1)  # only its upper half is kept up
            dense[rows.row[later], position[columns[later]]] += rows.data[later]
            inverse = _inverse_root(dense[:size, :size])
            coupling = inverse @ dense[:size, size:]
            front, left = members[size:], dense[size:, size:]
            if len(front):
                left = blas.dsyrk(-1, coupling.T, 1, left.T, lower=1).T
            self._blocks.append(_Block(slice(start, stop), front, inverse, coupling))
            start = stop

    @property
    def logdet(self) -> float:
        """The log of the precision's determinant."""
        return -2 * sum(float(np.log(block.inverse.diagonal()).sum()) for block in self._blocks)

    def solve(self, columns: Floats, error: float = EXACT) -> Floats:
        """Multiply by the precision's inverse."""
        out = columns[self._order]
        for own, front, inverse, coupling in self._blocks:
            out[own] = inverse @ out[own]
            out[front] -= coupling.T @ out[own]
        return self.draw(out)

    def draw(self, white: Floats) -> Floats:
        """Multiply by the factor's inverse."""
        out = white.copy()
        for own, front, inverse, coupling in reversed(self._blocks):
            out[own] = inverse.T @ (out[own] - coupling @ out[front])
        return out[self._places]

    def covariances(self, pattern: sparse.csr_array) -> sparse.csr_array:
        """Go back through the blocks with the covariance of each front (Takahashi's recursion)."""
        wanted = sparse.csr_array(sparse.triu(pattern[self._order][:, self._order]))
        members, known = np.zeros(0, np.intp), np.zeros((0, 0))
        for own, front, inverse, coupling in reversed(self._blocks):
            at, regression = np.searchsorted(members, front), inverse.T @ coupling
            later = known[at].take(at, 1)
            across = -regression @ later
            block = inverse.T @ inverse - across @ regression.T
            members, known = np.r_[own, front], np.block([[block, across], [across.T, later]])
            entries = wanted[own].tocoo()
            found = known[entries.row, np.searchsorted(members, entries.col)]
            wanted.data[wanted.indptr[own.start] : wanted.indptr[own.stop]] = found
        return sparse.csr_array(wanted + sparse.triu(wanted, 1).T)[self._places][:, self._places]

    def pivots(self) -> Iterator[Pivot]:
        """Yield the blocks in order, by their places in the vector."""
        for own, front, inverse, coupling in self._blocks:
            root = lapack.dtrtri(inverse, lower=1)[0]
            yield Pivot(self._order[own], root @ root.T, self._order[front], inverse.T @ coupling)


def _inverse_root(upper: Floats) -> Floats:
    root = cholesky(upper.T, lower=True, check_finite=False)
    return lapack.dtrtri(root, lower=1, overwrite_c=1)[0]
