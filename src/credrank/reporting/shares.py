"""Percentages that add up."""

import numpy as np
from numpy.typing import ArrayLike


def percentages(shares: ArrayLike) -> list[str]:
    """Write the parts of a whole so that they make 100%, by the largest remainders.

    Readers quote the first part and meet it again in the figures, so it is rounded as usual, unless
    another is so close that the two could swap places.
    """
    exact = 100 * np.asarray(shares, np.float64)
    whole = np.floor(exact + 1e-9).astype(int)
    remainders = exact - whole
    if whole[0] not in whole[1:]:
        remainders[0] = 1 if remainders[0] >= 0.5 else -1
    whole[np.argsort(-remainders, kind="stable")[: 100 - whole.sum()]] += 1
    return [{0: "<1%", 100: ">99%"}.get(each, f"{each}%") for each in whole.tolist()]
