"""One test of all pairs at once, and the rank intervals and tiers that follow from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel

# Players a step: their draws stay in cache, and Ctrl-C is heard between steps.
_BLOCK = 32


@dataclass(frozen=True, eq=False)
class PairTest:
    """Each pair's standardised difference, and how large chance makes the largest."""

    scores: NDArray[np.float32]  # mean / sd of row minus column
    largest: NDArray[np.float32]  # for each draw, the largest |difference - mean| / sd

    @classmethod
    def from_draws(cls, draws: NDArray[np.float64]) -> "PairTest":
        """Go through all pairs without holding the draws of more than one difference."""
        means = draws.mean(axis=0)
        errors = np.ascontiguousarray((draws - means).T)
        variances = np.einsum("ij,ij->i", errors, errors) / len(draws)
        single = errors.astype(np.float32)
        scores = np.zeros((len(means),) * 2, dtype=np.float32)
        largest = np.zeros(len(draws), dtype=np.float32)
        for start in range(0, len(means), _BLOCK):
            block = slice(start, start + _BLOCK)
            covariance = errors[block] @ errors[start:].T / len(draws)
            spread = variances[block, None] + variances[start:] - 2 * covariance
            inverse_sd = np.where(spread > 1e-24, spread, np.inf) ** -0.5
            scores[block, start:] = (means[block, None] - means[start:]) * inverse_sd
            scores[start:, block] = -scores[block, start:].T
            _raise_largest(single[start:], inverse_sd.astype(np.float32), largest)
        return cls(scores, largest)

    def clearly_above(self, prob: float) -> NDArray[np.bool_]:
        """Mark where the row is above the column; all marks are right with probability `prob`."""
        return self.scores > np.quantile(self.largest, prob)


def simultaneous_intervals(above: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return ranks from 1 + the number clearly above to the field less those clearly below."""
    return np.array([1 + above.sum(axis=0), len(above) - above.sum(axis=1)])


def tiers(above: NDArray[np.bool_], order: NDArray[np.intp]) -> NDArray[np.int64]:
    """Go down the order, and open a tier at each player clearly below one of the current tier.

    Testing against every member, not the nearest, keeps a long field from chaining into one.
    """
    numbers = np.empty(len(order), dtype=np.int64)
    tier, outclassed = 1, np.zeros(len(order), dtype=bool)
    for player in order:
        if outclassed[player]:
            tier, outclassed = tier + 1, np.zeros_like(outclassed)
        numbers[player] = tier
        outclassed |= above[player]
    return numbers


@kernel(fastmath=True)
def _raise_largest(
    errors: NDArray[np.float32], inverse_sd: NDArray[np.float32], largest: NDArray[np.float32]
) -> None:
    # Floats that are not negative order as their bits do, and only the integer maximum vectorises.
    bits = largest.view(np.int32)
    for other in range(len(errors)):
        for player in range(min(other, len(inverse_sd))):
            factor, own, others = inverse_sd[player, other], errors[player], errors[other]
            for draw in range(len(largest)):
                size = np.float32(abs(own[draw] - others[draw]) * factor)
                bits[draw] = max(bits[draw], size.view(np.int32))
