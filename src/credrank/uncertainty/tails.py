"""How far a difference lies from zero, judged by the side of its draws that faces zero.

An unbeaten player's lead has a long far tail. That inflates its standard deviation, and says
nothing about whether the lead is real.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from credrank.uncertainty.intervals import Floats

# The share of the draws that makes a tail: a smaller one is noisier, a larger one bends more.
_TAIL = 0.05


def tail_scores(leads: NDArray[np.floating]) -> Floats:
    """Estimate each row's probability of being positive, as a normal score.

    Few draws, or none, may lie below zero. So a line is fitted to the normal quantile plot of the
    lowest draws, and followed to zero. For a normal this gives mean / sd.
    """
    draws = leads.shape[1]
    count = min(max(int(_TAIL * draws), 10), draws)
    lowest = np.sort(np.partition(leads, count - 1)[:, :count]).astype(np.float64)
    normal = ndtri((np.arange(count) + 0.5) / draws)
    centred = normal - normal.mean()
    slope = lowest @ centred / (centred @ centred)
    return lowest.mean(axis=1) / np.maximum(slope, 1e-300) - normal.mean()


def near_half(difference: Floats) -> tuple[float, float]:
    """Return the mean and sd of the normal that matches the half of the draws nearer zero."""
    median = float(np.median(difference))
    inward = np.minimum(np.copysign(1, median) * (difference - median), 0)
    return median, float(np.sqrt(2 * np.mean(inward**2)))
