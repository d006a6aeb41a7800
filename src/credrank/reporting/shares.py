"""Percentages that add up."""

import numpy as np
from numpy.typing import ArrayLike


def percentages(shares: ArrayLike) -> list[str]:
    """Write the parts of a whole so that they make 100%.

    Where rounding misses that, the last parts are rounded the other way. The first are those that
    readers quote, and meet again in the figures.
    """
    exact = 100 * np.asarray(shares, np.float64)
    whole = np.floor(exact + 0.5).astype(int)
    excess = whole.sum() - 100
    movable = np.flatnonzero(np.sign(excess) * (whole - exact) > 0)
    whole[movable[::-1][: abs(excess)]] -= np.sign(excess)
    return [{0: "<1%", 100: ">99%"}.get(each, f"{each}%") for each in whole.tolist()]
