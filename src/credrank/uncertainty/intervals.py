"""Highest-density intervals and convergence statistics, by ArviZ."""

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def describe(draws: Floats, prob: float) -> dict[str, Floats]:
    """Return the mean, the standard deviation and the HDI of each column."""
    bounds = array_stats.hdi(np.ascontiguousarray(draws.T), prob)
    return {
        "mean": draws.mean(axis=0),
        "sd": draws.std(axis=0, ddof=1),
        "hdi_low": bounds[..., 0],
        "hdi_high": bounds[..., 1],
    }


def excludes_zero(draws: Floats, prob: float) -> NDArray[np.bool_]:
    """Mark the columns whose HDI lies to one side of zero."""
    bounds = describe(draws, prob)
    return (bounds["hdi_low"] > 0) | (bounds["hdi_high"] < 0)


def convergence(chains: Floats) -> dict[str, Floats]:
    """Return rank-normalised R-hat and bulk ESS for an array of (chain, draw, variable)."""
    by_variable = np.ascontiguousarray(np.moveaxis(chains, -1, 0))
    halves = by_variable
    if len(chains) == 1:  # ArviZ wants two chains; a lone one is compared with itself
        half = chains.shape[1] // 2
        halves = by_variable[..., : 2 * half].reshape(-1, 2, half)
    with np.errstate(all="ignore"):  # a stuck chain gives NaN, which is reported as a failure
        return {
            "r_hat": array_stats.rhat(halves),
            "ess_bulk": array_stats.ess(by_variable, method="bulk"),
        }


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
