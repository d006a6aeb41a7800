"""Percentages that add up."""

import numpy as np
from numpy.typing import ArrayLike


def percentages(shares: ArrayLike) -> list[str]:
    """Write the parts of a whole so that they make 100%, by the largest remainders."""
    exact = 100 * np.asarray(shares, np.float64)
    whole = np.floor(exact + 1e-9).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: 100 - whole.sum()]] += 1
    return [{0: "<1%", 100: ">99%"}.get(each, f"{each}%") for each in whole.tolist()]
