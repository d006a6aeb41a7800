"""Coordinates in which the posterior is close to a standard normal."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg

from credrank._types import Floats
from credrank.inference.factor import DENSE_SIZE, rough_factor
from credrank.model.grouping import rows_by_label
from credrank.model.layout import Layout

# Directions whose precision is already this near 1 are not worth their cost in each gradient.
NEAR_ENOUGH = (0.6, 1.6)
# So many slow directions are sought in turn, until those that are left cost less than they would.
SPARSE_DIRECTIONS, _QUICK_ENOUGH = (6, 48), 0.3
_MOST_IN_A_BLOCK, _MOST_SLIDES, _ROUGHLY = 16, 4, 0.01


@dataclass(frozen=True, eq=False)
class Whitening:
    """A diagonal-plus-low-rank map from a standard normal to about the posterior's shape.

    The map divides z along each of the orthonormal `directions` by the root of its `precisions`,
    and multiplies by `widths`. Unlike a Cholesky factor, it costs far less than the square of the
    size: most fields have few slow directions (the level, and loosely linked groups).

    `prior_shares` is the share of each parameter's precision that comes from its prior. A learned
    scale changes that part of every precision, and the map follows as a normal posterior would.
    So there is no funnel, even where the scale nears zero.

    With local terms, `widths` gains ``outer @ inner`` for the two matrices of `sparse_part`.
    """

    widths: Floats
    directions: Floats
    precisions: Floats
    prior_shares: Floats
    sparse_part: tuple[sparse.csr_array, sparse.csr_array] | None = None

    @property
    def prior_parts(self) -> Floats:
        """What each parameter's prior adds to the precision along each direction."""
        parts = self.directions**2 * self.prior_shares
        # Where the prior ties values together, its diagonal can overstate that.
        return parts * np.minimum(self.precisions / parts.sum(axis=1), 1)[:, None]

    def slides(
        self, precision: sparse.csr_array, prior: sparse.csr_array, mode: Floats, under: Any
    ) -> Floats:
        """Return how the mode moves with the log of each of the first scales, beyond the shares.

        Those take each parameter by itself, while partners, or a circuit's players, move together.
        `mode` is measured from the prior's mean, and `under` marks each scale's parameters.
        """
        under = under[:, :_MOST_SLIDES].toarray()
        exact = rough_factor(precision).solve(under * (prior @ mode)[:, None], _ROUGHLY)
        return 2 * (exact - under * (self.prior_shares * mode)[:, None]).T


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
    kept |= values == values.min(initial=1)  # the level, which follows the scale alone
    directions = np.ascontiguousarray(vectors[:, kept].T)
    return Whitening(widths, directions, values[kept], widths**2 * prior.diagonal())


def whiten_terms(layout: Layout, precision: sparse.csr_array, prior: sparse.csr_array) -> Whitening:
    """Find the map for a whole vector.

    The shared parameters get the map of their marginal. Given them, the local values fall into
    blocks, each of which is taken to be a diagonal with a few slow directions.
    """
    local, shared, players = layout.local_places, layout.shared_places, layout.strength.size
    if not len(local):
        return whiten(precision, prior)
    within, across = precision[local][:, local], precision[local][:, shared].toarray()
    widths, pull = within.diagonal() ** -0.5, prior.diagonal()[local]
    regression, directions, stretches = across * widths[:, None] ** 2, [], []
    for own in rows_by_label(connected_components(within, directed=False)[1]).values():
        if len(own) > 1:
            block = within[own][:, own].toarray()
            regression[own] = np.linalg.solve(block, across[own])
            values, vectors = np.linalg.eigh(block * np.outer(widths[own], widths[own]))
            for at in np.flatnonzero(values < NEAR_ENOUGH[0])[:_MOST_IN_A_BLOCK]:
                directions.append(
                    sparse.csr_array((vectors[:, at], own, [0, len(own)]), (1, len(local)))
                )
                stretches.append(values[at] ** -0.5 - 1)
    marginal = precision[shared][:, shared].toarray() - across.T @ regression
    of_shared = whiten(sparse.csr_array(marginal), prior[shared][:, shared])
    root = sparse.diags_array(of_shared.widths, format="csr")

    # A local value enters the games as its player's strength does, and so falls as that rises,
    # but for the share that its prior holds: in each block, the inverse times the prior.
    slow, stretch = (
        sparse.vstack([sparse.csr_array((0, len(local))), *directions]),
        np.array(stretches),
    )
    owners = sparse.csr_array(layout.strength_map[:, local].T != 0, dtype=float)
    scaled, spread = slow * widths, sparse.csr_array(slow * widths).T
    held = sparse.csr_array((scaled * pull) @ owners) @ root[:players]
    inner = sparse.block_array([[sparse.vstack([root, held]), None], [None, slow]])
    follow = [
        owners * (widths**2 * pull - 1)[:, None],
        sparse.csr_array(-regression[:, players:]),
        spread * (stretch * (2 + stretch)),
        spread * stretch,
    ]
    outer = sparse.vstack([sparse.eye_array(len(shared), inner.shape[0]), sparse.hstack(follow)])
    order = np.argsort(np.r_[shared, local])
    return Whitening(
        np.r_[np.zeros(len(shared)), widths][order],
        np.pad(of_shared.directions, ((0, 0), (0, len(local))))[:, order],
        of_shared.precisions,
        np.r_[of_shared.prior_shares, widths**2 * pull][order],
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
        if values.max() >= _QUICK_ENOUGH:
            break
    return values, vectors
