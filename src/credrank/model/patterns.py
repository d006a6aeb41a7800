"""Patterns over the players that change little within a game: eigenvectors of who met whom."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg

from credrank._types import Floats
from credrank.data import WinTable
from credrank.model.grouping import marks
from credrank.model.noise import fixed_noise

# A pattern's gap is 1 less its eigenvalue.
WIDEST_GAP, CLEAR_GAP = 0.5, 0.2
_WIDEST_OVERTONE = 0.75
_MOST, _USUALLY_ENOUGH = 60, 20
_DENSE_PLAYERS = 500


class Patterns(NamedTuple):
    """Some patterns, the slowest first."""

    gaps: Floats  # rising
    vectors: Floats  # (players, patterns); by games, their squares add up to 1


def games_between(table: WinTable) -> sparse.csr_array:
    """Count each pair's games, whoever won."""
    shape = (len(table.players),) * 2
    games = sparse.csr_array((np.sum(table.results(), axis=0), (table.a, table.b)), shape)
    return sparse.csr_array(games + games.T)


def groups_of(meetings: sparse.csr_array) -> sparse.csr_array:
    """Mark the players that chains of games connect: (players, groups)."""
    count, labels = connected_components(meetings, directed=False)
    return marks(labels, count)


def slowest(meetings: sparse.csr_array, explained: Floats | float = 0) -> Patterns:
    """Find the patterns that differ least between opponents, less what a column explains."""
    size, games = meetings.shape[0], meetings.sum(axis=1)
    if not meetings.nnz:
        return Patterns(np.zeros(0), np.zeros((size, 0)))
    roots = 1 / np.sqrt(np.where(games > 0, games, 1))
    scaled, extra = sparse.csr_array(meetings * roots * roots[:, None]), explained * roots
    groups = groups_of(meetings)
    levels = sparse.csr_array(groups / roots[:, None] / np.sqrt(roots**-2 @ groups))

    def laplacian(columns: Floats) -> Floats:
        """Apply it, with each group's own level moved out of the way."""
        rest = levels @ (levels.T @ columns) - np.outer(extra, extra @ columns)
        return columns - scaled @ columns + rest

    if size <= _DENSE_PLAYERS:
        gaps, vectors = eigh(laplacian(np.eye(size)), subset_by_index=(0, min(_MOST, size) - 1))
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a rough pattern serves as well
            # One pattern, roughly, shows whether there are any.
            for count, steps in ((1, 30), (_USUALLY_ENOUGH, 100), (_MOST, 100)):
                start = fixed_noise(3, size, count)
                gaps, vectors = lobpcg(laplacian, start, largest=False, tol=1e-4, maxiter=steps)[:2]
                if gaps.max() > (WIDEST_GAP if count == 1 else CLEAR_GAP):
                    break
    kept = np.argsort(gaps)[: np.count_nonzero(gaps < _WIDEST_OVERTONE)]
    return Patterns(gaps[kept], vectors[:, kept] * roots[:, None])
