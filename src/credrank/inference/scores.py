"""The clusters' scores, as a matrix S of which only S'S matters."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.data.limits import BLOCK_CELLS
from credrank.model.terms.base import Matrix


class Scores(NamedTuple):
    """Gradients of the log likelihood: ``matrix @ basis`` has a row for each of some clusters."""

    matrix: Matrix
    basis: sparse.csr_array


def condensed(scores: Scores) -> Scores:
    """Replace the rows of a tall, dense matrix by fewer that have the same outer products."""
    matrix = scores.matrix
    if isinstance(matrix, sparse.sparray) or len(matrix) <= 4 * matrix.shape[1]:
        return scores
    return scores._replace(matrix=root_of(matrix.T @ matrix))


def root_of(square: Floats) -> Floats:
    """Return R for which R'R is a symmetric matrix, less any part that is negative."""
    values, vectors = np.linalg.eigh(square)
    return (vectors[:, values > 0] * np.sqrt(values[values > 0])).T


def squares_along(scores: Scores, directions: Floats) -> Floats:
    """Sum the squares of the scores along each column of `directions`."""
    turned, count = scores.basis @ directions, scores.matrix.shape[0]
    step, total = max(BLOCK_CELLS // directions.shape[1], 1), np.zeros(directions.shape[1])
    for start in range(0, count, step):
        along = scores.matrix[start : start + step] @ turned
        total += np.einsum("ij,ij->j", along, along)
    return total


def scatter(blocks: list[Scores]) -> sparse.csr_array:
    """Return S'S, over the parameters."""
    total, waiting = sparse.csr_array((blocks[0].basis.shape[1],) * 2), []
    for matrix, basis in blocks:
        waiting.append(sparse.coo_array(basis.T @ sparse.csr_array(matrix.T @ matrix) @ basis))
        # Adding each in turn would take time, and adding all at once memory.
        if sum(each.nnz for each in waiting) > total.nnz:
            total, waiting = _added([total.tocoo(), *waiting]), []
    return _added([total.tocoo(), *waiting])


def _added(squares: list[sparse.coo_array]) -> sparse.csr_array:
    parts = zip(*((each.data, *each.coords) for each in squares), strict=True)
    values, *places = map(np.concatenate, parts)
    return sparse.csr_array((values, tuple(places)), squares[0].shape)
