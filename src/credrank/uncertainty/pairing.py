"""Which games would do most to settle the order of the players."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from credrank._types import Floats


def informative_pairs(
    means: Floats, covariance: Floats, count: int, worth: float = 1.0
) -> Iterator[tuple[int, int, float]]:
    """Pick games one at a time, each as if those before it had been played.

    The doubt is the variance of every pair's difference, weighted by how easily the pair could
    swap places. Each pick comes with the share of the doubt that it removes. `worth` is a game's
    information beside that of a decisive, independent one.
    """
    players, leads = len(means), means[:, None] - means
    spread = _of_differences(covariance) + 1e-12
    weights = np.exp(-(leads**2) / spread / 2) / np.sqrt(spread)
    np.fill_diagonal(weights, 0)
    # Where every order is certain, all pairs count alike.
    weights += max(weights.max(), 1) * 1e-9
    laplacian = np.diag(weights.sum(axis=0)) - weights
    doubt, reach = np.vdot(laplacian, covariance), covariance @ laplacian @ covariance
    # The logistic's mean slope over a normal lead, by the probit approximation.
    shrink = 1 / np.sqrt(1 + np.pi * spread / 8)
    information = worth * shrink * expit(shrink * leads) * expit(-shrink * leads)
    unplayed, games = np.zeros((players, players), bool), np.zeros(players, int)
    for _ in range(count):
        if not unplayed.any():
            unplayed = np.triu(~unplayed, 1)
        free = games <= -(-2 * count // players)
        allowed = unplayed & free & free[:, None]
        rates = information / (1 + information * _of_differences(covariance))
        gains = np.where(allowed if allowed.any() else unplayed, rates * _of_differences(reach), -1)
        a, b = divmod(int(gains.argmax()), players)
        yield a, b, float(gains[a, b] / doubt)
        unplayed[a, b] = False
        games[[a, b]] += 1
        moved, pulled = rates[a, b] * (covariance[a] - covariance[b]), reach[a] - reach[b]
        pulled = pulled - (pulled[a] - pulled[b]) * moved / 2
        reach = reach - np.outer(moved, pulled) - np.outer(pulled, moved)
        covariance = covariance - np.outer(moved, covariance[a] - covariance[b])


def _of_differences(matrix: Floats) -> Floats:
    """Apply a quadratic form to the difference of every two players."""
    return np.maximum(matrix.diagonal()[:, None] + matrix.diagonal() - 2 * matrix, 0)
