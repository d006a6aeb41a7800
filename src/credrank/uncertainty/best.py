"""Who could be best: Hsu's comparisons with the best, on the scores of the test of all pairs."""

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank.uncertainty.intervals import Floats
from credrank.uncertainty.simultaneous import BLOCK, PairTest, critical_value


def contenders(test: PairTest, prob: float) -> NDArray[np.intp]:
    """Return a set that holds the best with probability `prob`, even if others are as good.

    A player that is out is no rival either, so the bar falls and the rest are compared again.
    The set has one member exactly when that player is clearly above every other.
    """
    above = test.clearly_above(prob)
    kept = np.flatnonzero(~above.any(axis=0))
    while len(fewer := unrefuted(test, kept, prob)) < len(kept):
        kept = fewer
    if len(kept) == 1:  # only the test of all pairs names a winner, so keep the nearest rival
        close = np.setdiff1d(np.flatnonzero(~above[kept[0]]), kept)
        if len(close):
            return np.append(kept, close[test.scores(kept, close).argmin()])
    return kept


def unrefuted(test: PairTest, field: NDArray[np.intp], prob: float) -> NDArray[np.intp]:
    """Drop each player that trails one of the field by more than the best would by chance.

    A player is dropped wrongly only through its own comparisons, so the bar allows for those,
    and not for all pairs.
    """
    beaten = np.zeros(len(field), dtype=bool)
    errors = test.normal_errors[field]
    for start in range(0, len(field), BLOCK):
        block = slice(start, start + BLOCK)
        largest = np.zeros_like(errors[block])
        _raise_deficits(errors[block], errors, test.inverse_sd[field[block]][:, field], largest)
        bars: Floats = critical_value(largest, prob, len(field) - 1)
        beaten[block] = test.exceeds(field, field[block], bars, prob).any(axis=0)
    return field[~beaten]


@kernel(fastmath=True)
def _raise_deficits(
    own: NDArray[np.float32],
    rivals: NDArray[np.float32],
    inverse_sd: NDArray[np.float32],
    largest: NDArray[np.float32],
) -> None:
    # As integers, negative floats lie below zero and the others keep their order.
    for rival in range(len(rivals)):
        for player in range(len(own)):
            factor, mine, theirs = inverse_sd[player, rival], own[player], rivals[rival]
            bits = largest[player].view(np.int32)
            for draw in range(len(bits)):
                size = np.float32((theirs[draw] - mine[draw]) * factor)
                bits[draw] = max(bits[draw], size.view(np.int32))
