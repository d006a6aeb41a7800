"""Widening a posterior that the prior has pulled in, on the side that it was pulled from.

The pull is a bias of known sign. Widened on both sides, the interval of a far outlier would reach
further back toward the field with each game that it won.
"""

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.inference.laplace import Laplace
from credrank.inference.reshaping import OuterWidening
from credrank.inference.sandwich import Sandwich

_OUTLIER = 2.0  # standard deviations


def outer_widening(laplace: Laplace, sandwich: Sandwich) -> OuterWidening:
    """Allow for the pull on the shared parameters, and on local values with independent priors."""
    layout, shared = laplace.layout, laplace.layout.shared_places
    gains, sds = np.zeros(layout.size), np.ones(layout.size)
    gains[shared], sds[shared], directions = _of_shared(laplace, sandwich)
    local = layout.places_of(term for term in layout.local_terms if not term.is_correlated)
    if len(local):
        diagonal = sparse.eye_array(layout.size, format="csr")
        posterior = laplace.factor.covariances(diagonal).diagonal()[local]
        prior = layout.prior_scales(laplace.scales)[local] ** 2
        gains[local], sds[local] = _of_local(laplace.deviation[local], posterior, prior)
    unmeasured = np.zeros((layout.size, directions.shape[1]))
    unmeasured[shared] = directions
    return OuterWidening(gains, sds, unmeasured)


def _of_shared(laplace: Laplace, sandwich: Sandwich) -> tuple[Floats, Floats, Floats]:
    shared = laplace.layout.shared_places
    mode, prior = laplace.deviation[shared], laplace.prior[shared][:, shared].toarray()
    columns = sparse.eye_array(laplace.layout.size, format="csr")[:, shared].toarray()
    responses = laplace.factor.solve(columns)
    information = np.linalg.inv(responses[shared]) - prior  # with the local values integrated out
    unmeasured = _without_data(
        laplace.likelihood.information(laplace.mode)[shared][:, shared].toarray()
    )
    projector = np.eye(len(mode)) - unmeasured @ unmeasured.T
    variances = sandwich.variances(laplace, responses @ projector)
    variances = np.where(variances > 1e-24, variances, 1)  # a parameter without data
    response = projector @ responses[shared] @ projector
    usual = laplace.layout.stated_sds[shared] == 0  # a user's own prior is meant to pull
    added = np.sum(response**2 * _prior_pull(mode, prior, information, unmeasured) * usual, axis=1)
    gains = np.sign(projector @ mode) * (np.sqrt(1 + added / variances) - 1) / 2
    return gains, np.sqrt(variances), unmeasured


def _without_data(information: Floats) -> Floats:
    """Return orthonormal columns that span the directions in which there is no information."""
    diagonal = information.diagonal()
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    values, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    return np.linalg.qr(scale[:, None] * vectors[:, values <= 1e-9])[0]


def _prior_pull(mode: Floats, prior: Floats, information: Floats, unmeasured: Floats) -> Floats:
    """Allow for the prior's pull on a player far out in its tail.

    The sandwich takes the square of that pull to be its average, the prior's precision; this is
    the excess. The mode has been pulled in already, so the pull is taken nearer to what the games
    alone say. The likelihood flattens on the way out, where a Newton step x falls short of
    -log(1 - x).
    """
    pull = prior @ mode
    step = np.linalg.solve(
        information + unmeasured @ unmeasured.T, pull - unmeasured @ (unmeasured.T @ pull)
    )
    step = -np.sign(step) * np.log(np.maximum(1 - np.abs(step), 1e-9))
    # Where games are few, the step is mostly noise.
    reach = np.maximum(prior.diagonal() ** -0.5, np.abs(mode))
    return np.maximum((prior @ (mode + step.clip(-reach, reach))) ** 2 - prior.diagonal(), 0)


def _of_local(deviations: Floats, posterior: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Widen a value that is too large for its prior, as a specialist's deviation is.

    It has been pulled in by a known amount, which its interval must reach past.
    """
    from_games = np.maximum(1 - posterior / prior, 1e-9)
    surprise = deviations**2 / (prior * from_games)
    pull = deviations * (1 - from_games) / from_games
    added = (pull / 2) ** 2 * np.maximum(1 - _OUTLIER**2 / np.maximum(surprise, 1e-12), 0)
    return np.sign(deviations) * (np.sqrt(1 + added / posterior) - 1) / 2, np.sqrt(posterior)
