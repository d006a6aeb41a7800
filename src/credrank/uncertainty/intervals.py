"""Highest-density intervals and convergence statistics."""

import numpy as np
from numpy.typing import NDArray

from credrank._threads import in_slices
from credrank._types import Floats
from credrank.uncertainty.mixing import r_hat_and_ess

_BLOCK = 128  # columns at a time, since the work takes several copies


def describe(draws: Floats, prob: float) -> dict[str, Floats]:
    """Return the mean, the standard deviation and the HDI of each column."""
    if draws.ndim == 2 and draws.shape[1] > _BLOCK:
        parts = in_slices(lambda some: describe(draws[:, some], prob), draws.shape[1], _BLOCK)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    bounds = _shortest(np.sort(np.ascontiguousarray(draws.T)), prob)
    return {
        "mean": draws.mean(axis=0),
        "sd": draws.std(axis=0, ddof=1),
        "hdi_low": bounds[..., 0],
        "hdi_high": bounds[..., 1],
    }


def _shortest(ordered: Floats, prob: float) -> Floats:
    """Find the HDI as ArviZ does, which takes half a second to import."""
    inside = int(prob * ordered.shape[-1])
    start = (ordered[..., inside:] - ordered[..., : ordered.shape[-1] - inside]).argmin(axis=-1)
    return np.take_along_axis(ordered, start[..., None] + [0, inside], axis=-1)


def excludes_zero(draws: Floats, prob: float) -> NDArray[np.bool_]:
    """Mark the columns whose HDI lies to one side of zero."""
    bounds = describe(draws, prob)
    return (bounds["hdi_low"] > 0) | (bounds["hdi_high"] < 0)


def convergence(chains: Floats) -> dict[str, Floats]:
    """Return rank-normalised R-hat and bulk ESS for an array of (chain, draw, variable)."""
    return dict(zip(("r_hat", "ess_bulk"), r_hat_and_ess(chains), strict=True))


def roughly_worst(chains: Floats, count: int) -> Floats:
    """Keep the variables whose half-chains differ most in mean or in spread, as R-hat measures."""
    half = chains.shape[1] // 2
    halves = chains[:, : 2 * half].reshape(-1, half, chains.shape[-1])
    folded = np.abs(halves - halves.mean(axis=(0, 1)))
    ratios = [
        each.mean(axis=1).var(axis=0) / (each.var(axis=(0, 1)) + 1e-300)
        for each in (halves, folded)
    ]
    return chains[..., np.argsort(np.maximum(*ratios))[-count:]]
