"""What the draws say about each player's rank. Rank 1 is the strongest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._threads import in_slices

_BLOCK_VALUES, _BLOCK_PLAYERS = 2**16, 128  # so that the work stays in cache


def rank_draws(draws: NDArray[np.float64]) -> NDArray[np.int32]:
    """Rank the players within each draw."""
    ranks = np.empty(draws.shape, dtype=np.int32)
    places = np.arange(1, draws.shape[1] + 1, dtype=np.int32)

    def fill(some: slice) -> None:
        np.put_along_axis(ranks[some], np.argsort(-draws[some], axis=1), places, axis=1)

    in_slices(fill, len(draws), _BLOCK_VALUES // max(draws.shape[1], 1) + 1)
    return ranks


def rank_probabilities(ranks: NDArray[np.int32]) -> NDArray[np.float64]:
    """Return the chance that each player (row) holds each rank (column)."""
    draws, players = ranks.shape
    matrix = np.empty((players, players))
    for player, own in enumerate(ranks.T):
        matrix[player] = np.bincount(own - 1, minlength=players) / draws
    return matrix


def marginal_intervals(ranks: NDArray[Any], prob: float) -> NDArray[Any]:
    """Return the ends of each player's central interval, which holds at least `prob`."""
    outside = int((1 - prob) / 2 * len(ranks) + 1e-9)

    def ends(some: slice) -> NDArray[Any]:
        ordered = ranks[:, some].T.copy()  # a sort along rows is quicker
        ordered.sort()
        return ordered.T[[outside, -1 - outside]]

    return np.hstack(in_slices(ends, max(ranks.shape[1], 1), _BLOCK_PLAYERS))
