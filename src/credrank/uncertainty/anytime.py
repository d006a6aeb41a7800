"""A confidence sequence for the mean of differences in [-1, 1], by betting.

Against each candidate mean, gamblers stake fixed shares of their wealth on every difference being
higher. If that mean is the truth, their average wealth ever reaches 1/a with chance at most a
(Waudby-Smith and Ramdas, arXiv 2010.09686). Fixed stakes make the result independent of the order
of the rows.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from credrank._types import Floats

# Denser near zero, since the best stake is about the gap over the variance.
STAKES = ((np.arange(20) + 0.5) / 20) ** 2


def confidence_sequence(
    differences: Floats, times: Floats, prob: float, sizes: Floats | None = None
) -> tuple[float, float]:
    """Return the interval so far. All of them together hold the mean with chance `prob`.

    With `sizes`, each difference is a cluster's mean, and the stake on it is in proportion.
    """
    if sizes is None or not np.ptp(sizes):
        values, places = np.unique(differences, return_inverse=True)
        counts, shares = np.bincount(places, times).astype(np.float64), np.ones(len(values))
    else:
        values, counts, shares = differences, times, stake_shares(sizes)
    low, high = (_lower_bound(side * values, counts, prob, shares) for side in (1, -1))
    return low, -high


def stake_shares(sizes: Floats) -> Floats:
    """Divide by a bound that is rounded up, so that larger clusters seldom change the stakes."""
    return sizes / 2 ** np.ceil(np.log2(sizes.max()))


def rules_out(
    mean: float, values: Floats, counts: Floats, prob: float, shares: Floats | float = 1.0
) -> NDArray[np.bool_]:
    """Tell whether this mean, and so every lower one, is refuted; `counts` may be many samples."""
    growth = np.log1p(np.outer(shares * (values - mean) / (1 + mean), STAKES))
    return logsumexp(counts @ growth, axis=-1) >= np.log(len(STAKES) * 2 / (1 - prob))


def _lower_bound(values: Floats, counts: Floats, prob: float, shares: Floats) -> float:
    low, high = -1.0, float(np.average(values, weights=counts * shares))
    while high - low > 1e-9:
        middle = (low + high) / 2
        refuted = rules_out(middle, values, counts, prob, shares)
        low, high = (middle, high) if refuted else (low, middle)
    return low
