"""How far a difference lies from zero, judged by the side of its draws that faces zero.

An unbeaten player's lead has a long far tail. That inflates its standard deviation, and says
nothing about whether the lead is real.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from credrank._compiled import kernel
from credrank._types import Floats

Players = NDArray[np.intp]

# The share of the draws that makes a tail: a smaller one is noisier, a larger one bends more.
_TAIL = 0.05


def read_tails(
    errors: NDArray[np.float32], first: Players, second: Players, means: Floats, sds: Floats
) -> tuple[Floats, NDArray[np.int64]]:
    """Score the leads ``means + errors[first] - errors[second]``, and count their draws below 0.

    A score is the lead's probability of being positive, on the normal scale. Few draws, or none,
    may lie below zero, so it is that of the normal with the same lowest twentieth: the same share
    below a cut, and the same mean distance below it. For a normal that gives mean / sd.
    """
    cut, count, depth, wrong = _cut_tails(errors, first, second, means, sds)
    share = count.clip(0.5, errors.shape[1] - 0.5) / errors.shape[1]
    place = ndtri(share)
    sd = depth / (np.exp(-(place**2) / 2) / np.sqrt(2 * np.pi) / share + place)
    return (means + cut) / np.maximum(sd, 1e-6 * sds) - place, wrong.astype(np.int64)


def near_half(difference: Floats) -> tuple[float, float]:
    """Return the mean and sd of the normal that matches the half of the draws nearer zero."""
    median = float(np.median(difference))
    inward = np.minimum(np.copysign(1, median) * (difference - median), 0)
    return median, float(np.sqrt(2 * np.mean(inward**2)))


@kernel(fastmath=True)
def _cut_tails(
    errors: NDArray[np.float32], first: Players, second: Players, means: Floats, sds: Floats
) -> Floats:
    # Two or three vectorised passes find a cut near enough, in a twentieth of the time of a sort.
    found, wanted = np.empty((4, len(first))), _TAIL * errors.shape[1]
    for pair in range(len(first)):
        own, others, zero = errors[first[pair]], errors[second[pair]], np.float32(-means[pair])
        low, high, guess = -5 * sds[pair], sds[pair], -1.5 * sds[pair]
        for _ in range(20):
            cut = np.float32(guess)
            total, count, wrong = np.float32(0), np.float32(0), np.float32(0)
            for draw in range(len(own)):
                error = own[draw] - others[draw]
                total += cut - error if error < cut else np.float32(0)
                count += np.float32(1) if error < cut else np.float32(0)
                wrong += np.float32(1) if error <= zero else np.float32(0)
            seen = max(float(count), 1.0)
            depth = total / seen
            if abs(count - wanted) <= max(wanted / 5, 1):
                break
            low, high = (guess, high) if count < wanted else (low, guess)
            guess += depth * np.log(wanted / seen)  # exact for an exponential tail
            if not low < guess < high:
                guess = (low + high) / 2
        found[0, pair], found[1, pair], found[2, pair], found[3, pair] = cut, count, depth, wrong
    return found
