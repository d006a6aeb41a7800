"""The compiled loop that sets every player's scores against every other's."""

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._types import Floats


@kernel()
def sweep(
    scores: Floats,
    bars: Floats,
    trials: NDArray[np.int64],
    times: Floats,
    won: Floats,
    lost: Floats,
    worth: Floats,
    wins: Floats,
) -> None:
    """Add to `wins`, `won` and `lost` the share of each pair's crossed trials that one side wins.

    Each cell's scores are in order, so one walk through both cells counts all pairs of trials.
    """
    questions, players, depth = scores.shape
    for question in range(questions):
        for a in range(players):
            own, total = trials[question, a], 0.0
            if own == 0:
                continue
            for b in range(players):
                if depth == 1:  # no branch on the result, and a missing score never loses
                    share = 1.0 * (scores[question, b, 0] < bars[question, a, 0])
                else:
                    other, below, count = trials[question, b], 0, 0
                    if a == b or other == 0:
                        continue
                    for trial in range(own):
                        bar = bars[question, a, trial]
                        while below < other and scores[question, b, below] < bar:
                            below += 1
                        count += below
                    share = count / (own * other)
                wins[a, b] += times[question] * share
                lost[question, b] += worth[a, b] * share
                total += worth[a, b] * share
            won[question, a] = total
