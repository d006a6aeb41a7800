"""Who could be best: Hsu's comparisons with the best, on the scores of the test of all pairs."""

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank.uncertainty.simultaneous import BLOCK, PairTest, critical_value

# A round that keeps more than this share of its field lowers the bar by next to nothing.
_WORTH_REPEATING = 0.95


def contenders(
    test: PairTest, prob: float, field: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """Return a set that holds a field's best with probability `prob`, even if others are as good.

    A player that is out is no rival either, so the bar falls and the rest are compared again.
    The set has one member exactly when that player is clearly above every other.
    """
    above = test.clearly_above(prob)
    field = np.arange(len(above)) if field is None else field
    kept = field[~np.any(above[field], axis=0).take(field)]
    before = np.inf
    while len(kept) <= _WORTH_REPEATING * before:
        before, kept = len(kept), unrefuted(test, kept, prob)
    if len(kept) == 1:  # only the test of all pairs names a winner, so keep the nearest rival
        close = np.setdiff1d(field[~above[kept[0], field]], kept)
        if len(close):
            return np.append(kept, close[test.scores(kept, close).argmin()])
    return kept


def unrefuted(test: PairTest, field: NDArray[np.intp], prob: float) -> NDArray[np.intp]:
    """Drop each player that trails one of the field by more than the best would by chance.

    A player is dropped wrongly only through its own comparisons, so the bar allows for those,
    and not for all pairs.
    """
    errors, bars = test.normal_errors[field], np.empty(len(field))
    blocks = [slice(start, start + BLOCK) for start in range(0, len(field), BLOCK)]
    for block in blocks:
        largest = np.zeros_like(errors[block])
        _raise_deficits(errors[block], errors, test.inverse_sd[field[block]][:, field], largest)
        bars[block] = critical_value(largest, prob, len(field) - 1)
    kept = np.ones(len(field), dtype=bool)
    for block in blocks:
        kept[kept] = ~test.exceeds(field[block], field[kept], bars[kept], prob).any(axis=0)
    return field[kept]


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
