"""Coordinates in which the posterior is close to a standard normal."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lobpcg

from credrank._types import Floats
from credrank.inference.arrow import Arrow
from credrank.inference.mode import DENSE_SIZE

# Directions whose precision is already this near 1 are not worth their cost in each gradient.
NEAR_ENOUGH = (0.6, 1.6)
# So many slow directions are sought in turn, until some are left over.
SPARSE_DIRECTIONS = (6, 48)


@dataclass(frozen=True, eq=False)
class Whitening:
    """A diagonal-plus-low-rank map from a standard normal to about the posterior's shape.

    The map is ``widths * (z + directions.T @ (stretches * (directions @ z)))``. Unlike a Cholesky
    factor, it costs far less than the square of the size: most fields have few slow directions
    (the level, and loosely linked groups).

    `prior_shares` is the share of each parameter's precision that comes from its prior. Its
    coordinate grows with a learned scale to that power. A player with few games is thus
    non-centred and one with many is centred, so neither makes a funnel.

    With categories, the map gains ``outer @ (inner @ z)`` for the two matrices of `sparse_part`.
    """

    widths: Floats
    directions: Floats
    stretches: Floats
    prior_shares: Floats
    sparse_part: tuple[sparse.csr_array, sparse.csr_array] | None = None


def whiten(precision: sparse.csr_array, prior: sparse.csr_array) -> Whitening:
    """Find the map for a posterior's precision, which includes the prior's."""
    widths = 1 / np.sqrt(precision.diagonal())
    scaled = sparse.diags_array(widths) @ precision @ sparse.diags_array(widths)
    if precision.nnz == len(widths):
        values, vectors = np.ones(0), np.ones((len(widths), 0))
    elif len(widths) <= DENSE_SIZE:
        values, vectors = np.linalg.eigh(scaled.toarray())
    else:
        values, vectors = _slowest_directions(scaled, widths)
    kept = (values < NEAR_ENOUGH[0]) | (values > NEAR_ENOUGH[1])
    directions = np.ascontiguousarray(vectors[:, kept].T)
    return Whitening(widths, directions, values[kept] ** -0.5 - 1, widths**2 * prior.diagonal())


def whiten_arrow(arrow: Arrow, prior: Floats, variances: Floats, start: int) -> Whitening:
    """Find the map for shared parameters with deviations, which lie from `start` on among them.

    The shared parameters get their exact marginal. Given them, each category is taken to be one in
    which every pair meets, so that its block is a diagonal less one rank.
    """
    (count, players, shared), size = arrow.edges.shape, arrow.edges[..., 0].size
    own = arrow.edges[:, range(players), range(players)]
    present = np.maximum((own > 0).sum(axis=1, keepdims=True), 2)
    own = own * present / (present - 1)
    widths = (own + 1 / variances[:, None]) ** -0.5
    from_games = own * widths**2
    total = np.maximum(from_games.sum(axis=1, keepdims=True), 1e-300)
    level = own * widths / np.maximum(np.linalg.norm(own * widths, axis=1, keepdims=True), 1e-300)
    stretch = np.sqrt(variances[:, None] * own.sum(axis=1, keepdims=True) / total) - 1

    def per_category(columns: Floats) -> sparse.csr_array:
        return sparse.csr_array(sparse.block_diag(list(map(sparse.coo_array, columns[..., None]))))

    values, vectors = np.linalg.eigh(arrow.marginal)
    root = (vectors / np.sqrt(values)) @ vectors.T
    # The inner values: the shared parameters, and each category's mean strength and its level.
    inner = sparse.block_array(
        [
            [sparse.csr_array(np.vstack([root, from_games / total @ root[:players]])), None],
            [None, per_category(level).T],
        ]
    )
    strengths = sparse.vstack([sparse.diags_array(each) for each in from_games])
    others = sparse.csr_array(arrow.coupling[..., players:].reshape(size, -1))
    follow = [-strengths, -others, per_category(from_games), per_category(widths * level * stretch)]
    outer = sparse.vstack([sparse.eye_array(shared, shared + 2 * count), sparse.hstack(follow)])
    order = np.insert(np.arange(shared), start, shared + np.arange(size))
    return Whitening(
        np.r_[np.zeros(shared), widths.ravel()][order],
        np.zeros((0, shared + size)),
        np.zeros(0),
        np.r_[prior.diagonal() / arrow.marginal.diagonal(), 1 - from_games.ravel()][order],
        (sparse.csr_array(inner)[:, order], sparse.csr_array(outer)[order]),
    )


def _slowest_directions(scaled: sparse.csr_array, widths: Floats) -> tuple[Floats, Floats]:
    for count in SPARSE_DIRECTIONS:
        guess = np.random.default_rng(0).normal(size=(len(widths), count))
        guess[:, 0] = 1 / widths  # the common level
        with warnings.catch_warnings():
            # Any orthonormal directions give the right posterior; rough ones only sample slower.
            warnings.simplefilter("ignore", UserWarning)
            values, vectors = lobpcg(scaled, guess, largest=False, tol=1e-3, maxiter=60)[:2]
        if values.max() >= NEAR_ENOUGH[0]:
            break
    return values, vectors
