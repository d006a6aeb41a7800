"""From scores to ranks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RANK_METHODS = ("competition", "competition_max", "dense", "avg")
_TIE_TOLERANCE = 1e-12


def rank_scores(scores: NDArray[np.float64], method: str = "competition") -> NDArray[Any]:
    """Rank from 1, the highest score first. Scores tie when close to the best of their group."""
    groups = np.empty(len(scores), dtype=np.int64)
    group, leader = -1, np.inf
    for player in np.argsort(-scores):
        if leader - scores[player] > _TIE_TOLERANCE:
            group, leader = group + 1, scores[player]
        groups[player] = group
    sizes = np.bincount(groups)
    last = sizes.cumsum()
    first = last - sizes + 1
    ranks = {
        "competition": first,
        "competition_max": last,
        "dense": np.arange(1, len(sizes) + 1),
        "avg": (first + last) / 2,
    }
    return ranks[method][groups]
