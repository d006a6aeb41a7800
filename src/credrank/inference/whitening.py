"""Coordinates in which the posterior is close to a standard normal."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lobpcg

from credrank.inference.mode import DENSE_SIZE
from credrank.model.games import Floats

# Directions whose precision is already this near 1 are not worth their cost in each gradient.
NEAR_ENOUGH = (0.6, 1.6)
SPARSE_DIRECTIONS = 48


@dataclass(frozen=True, eq=False)
class Whitening:
    """A diagonal-plus-low-rank map from a standard normal to about the posterior's shape.

    The map is ``widths * (z + directions.T @ (stretches * (directions @ z)))``. Unlike a Cholesky
    factor, it costs far less than the square of the size: most fields have few slow directions
    (the level, and loosely linked groups).

    `prior_shares` is the share of each parameter's precision that comes from its prior. Its
    coordinate grows with a learned scale to that power. A player with few games is thus
    non-centred and one with many is centred, so neither makes a funnel.
    """

    widths: Floats
    directions: Floats
    stretches: Floats
    prior_shares: Floats


def whiten(precision: sparse.csr_array, prior: sparse.csr_array) -> Whitening:
    """Find the map for a posterior's precision, which includes the prior's."""
    widths = 1 / np.sqrt(precision.diagonal())
    scaled = sparse.diags_array(widths) @ precision @ sparse.diags_array(widths)
    if len(widths) <= DENSE_SIZE:
        values, vectors = np.linalg.eigh(scaled.toarray())
    else:
        values, vectors = _slowest_directions(scaled, widths)
    kept = (values < NEAR_ENOUGH[0]) | (values > NEAR_ENOUGH[1])
    directions = np.ascontiguousarray(vectors[:, kept].T)
    return Whitening(widths, directions, values[kept] ** -0.5 - 1, widths**2 * prior.diagonal())


def _slowest_directions(scaled: sparse.csr_array, widths: Floats) -> tuple[Floats, Floats]:
    guess = np.random.default_rng(0).normal(size=(len(widths), SPARSE_DIRECTIONS))
    guess[:, 0] = 1 / widths  # the common level
    with warnings.catch_warnings():
        # Any orthonormal directions give the right posterior; rough ones only sample slower.
        warnings.simplefilter("ignore", UserWarning)
        return lobpcg(scaled, guess, largest=False, tol=1e-3, maxiter=60)[:2]
