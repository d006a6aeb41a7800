"""How results were drawn: how much each one matters, and the two ways in which they may cluster."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from credrank._types import Floats
from credrank.data.labels import as_numbers, cluster_codes, frozen, set_fields
from credrank.errors import InputError


def weigh_and_cross(data: Any, count: int, unit: str) -> None:
    """Check and store the weights and the crossed clusters of questions or matches."""
    set_fields(data, weights=_as_weights(data.weights, count, unit))
    if (other := cluster_codes(data.crossed_clusters, count, unit)) is not None:
        if data.clusters is None:
            raise InputError("crossed_clusters needs clusters to cross.")
        # Whatever allows for only one of the two should take the one that leaves more doubt.
        coarse, fine = sorted([data.clusters, other], key=lambda codes: -_concentration(codes))
        set_fields(data, clusters=coarse, crossed_clusters=fine)


def effective_weights(weights: Floats, categories: pd.Categorical | None = None) -> Floats:
    """Scale weights to add up to the number of equal ones that would tell as much (Kish).

    Each category is scaled by itself: its weight says how much it counts, not how much it tells.
    """
    if categories is None:
        return weights * (weights.sum() / max(weights @ weights, 1e-300))
    total, squares = (np.bincount(categories.codes, each) for each in (weights, weights**2))
    return weights * (total / squares.clip(1e-300))[categories.codes]


def _concentration(codes: NDArray[np.int32]) -> int:
    return int((np.bincount(codes) ** 2).sum())


def _as_weights(given: ArrayLike | None, count: int, unit: str) -> Floats | None:
    if given is None:
        return None
    weights = as_numbers(given, "Weights")
    if weights.shape != (count,):
        raise InputError(f"weight needs one number for each {unit}: {count:,} in all.")
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise InputError(
            f"The weight of {unit} {bad.argmax() + 1:,} is {weights[bad.argmax()]:g}; weights must "
            "be finite and not negative."
        )
    if not weights.any():
        raise InputError("Every weight is 0, so there is nothing to rank.")
    # Rounded, so that weights in another unit give the very same draws.
    relative = (weights / weights.max()).astype(np.float32)
    return None if relative.min() == 1 else frozen(relative, np.float64)
