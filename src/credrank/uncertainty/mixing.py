"""Rank-normalised R-hat and bulk ESS (Vehtari et al., 2021), for many variables at once.

ArviZ takes a variable at a time, which is slow for thousands. The tests hold these to its figures.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.special import ndtri

from credrank._compiled import helper, kernel
from credrank._threads import in_slices
from credrank._types import Floats

_BLOCK_VALUES = 2**16  # so that the work stays in cache
_MIN_DRAWS = 4


def r_hat_and_ess(chains: Floats) -> tuple[Floats, Floats]:
    """Return R-hat and bulk ESS for an array of (chain, draw, variable)."""
    count, draws, variables = chains.shape
    r_hat, ess = np.full((2, variables), np.nan)
    if draws < _MIN_DRAWS:
        return r_hat, ess
    whole, step = _NormalScores(2 * count * (draws // 2)), max(_BLOCK_VALUES // (count * draws), 8)

    @np.errstate(all="ignore")  # a stuck chain gives NaN, which is reported as a failure
    def fill(own: slice) -> None:
        block = np.ascontiguousarray(np.moveaxis(chains[..., own], -1, 0), np.float64)
        scores, folded = whole(_split(block))
        ess[own] = _ess(scores)
        if count > 1:
            r_hat[own] = _worse_r_hat(scores, folded)
        elif draws >= 2 * _MIN_DRAWS:  # a lone chain's halves stand for two chains
            quarters = _split(block[..., : draws // 2 * 2].reshape(len(block), 2, -1))
            r_hat[own] = _worse_r_hat(*_NormalScores(quarters[0].size)(quarters))
        broken = ~np.isfinite(block).all(axis=(1, 2))
        r_hat[own][broken] = ess[own][broken] = np.nan

    in_slices(fill, variables, step)
    return r_hat, ess


class _NormalScores:
    """Replaces so many draws of each variable by the normal quantiles of their ranks."""

    def __init__(self, size: int) -> None:
        # Tied draws share their mean rank, which may end in a half.
        self._by_rank = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))

    def __call__(self, values: Floats) -> Floats:
        """Return the scores of the draws, and then those of their distances from the median."""
        flat, both = values.reshape(len(values), -1), np.empty((2, *values.shape))
        _score(flat, np.argsort(flat), self._by_rank, both.reshape(2, *flat.shape))
        return both


@kernel()
def _score(values: Floats, orders: NDArray[np.intp], by_rank: Floats, both: Floats) -> None:
    size = values.shape[1]
    ordered, distances, outward = np.empty(size), np.empty(size), np.empty(size, np.intp)
    for variable in range(len(orders)):
        order = orders[variable]
        for rank in range(size):
            ordered[rank] = values[variable, order[rank]]
        _give_scores(ordered, order, by_rank, both[0, variable])
        # Merging the two halves from the median outward saves a second sort.
        below, above = size // 2 - 1, size // 2
        median = (ordered[below] + ordered[above]) / 2
        for rank in range(size):
            under, over = median - ordered[max(below, 0)], ordered[min(above, size - 1)] - median
            down = (above == size) | ((below >= 0) & (under < over))
            distances[rank] = under if down else over
            outward[rank] = order[below if down else above]
            below, above = below - down, above + 1 - down
        _give_scores(distances, outward, by_rank, both[1, variable])


@helper()
def _give_scores(ordered: Floats, order: NDArray[np.intp], by_rank: Floats, out: Floats) -> None:
    start = 0
    while start < len(order):
        last = start
        while last + 1 < len(order) and ordered[last + 1] == ordered[start]:
            last += 1
        for rank in range(start, last + 1):
            out[order[rank]] = by_rank[start + last]
        start = last + 1


def _split(chains: Floats) -> Floats:
    half = chains.shape[2] // 2
    return np.hstack([chains[..., :half], chains[..., -half:]])


def _worse_r_hat(bulk: Floats, tail: Floats) -> Floats:
    draws = bulk.shape[2]
    first, second = (
        each.mean(axis=2).var(axis=1, ddof=1) / each.var(axis=2, ddof=1).mean(axis=1)
        for each in (bulk, tail)
    )
    return np.sqrt(np.where(second > first, second, first) + (draws - 1) / draws)


def _ess(chains: Floats) -> Floats:
    """Sum the autocorrelations by Geyer's initial monotone sequence."""
    variables, count, draws = chains.shape
    means, length = chains.mean(axis=2), fft.next_fast_len(2 * draws, real=True)
    spectra = fft.rfft(chains - means[..., None], length)
    covariances = fft.irfft((spectra.real**2 + spectra.imag**2).mean(axis=1), length) / draws
    within = covariances[:, :1] * draws / (draws - 1)
    total = covariances[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlations = 1 - (within - covariances[:, : 2 * max((draws - 1) // 2, 1)]) / total
    correlations[:, 0] = 1
    pairs = correlations[:, ::2] + correlations[:, 1::2]
    kept = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    summed = np.minimum.accumulate(pairs[:, :-1], axis=1).sum(axis=1, where=kept)
    after = np.arange(variables), kept.sum(axis=1)
    last = correlations[:, ::2][after]
    time = 2 * summed - 1 + np.where((last > 0) | (pairs[after] >= 0), last, 0)
    size = count * draws
    constant = np.ptp(chains, axis=(1, 2)) == 0
    return np.where(constant, size, size / np.maximum(time, 1 / np.log10(size)))
