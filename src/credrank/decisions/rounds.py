"""Which questions each round asks, and with what chances.

A plan is replayed at every call, perhaps on another machine. So the random numbers are hashes,
which no library's release can change, and predictions are rounded before they decide anything.
"""

from collections.abc import Iterator, Sequence
from hashlib import shake_256
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from credrank._types import Floats
from credrank.decisions.prediction import predict

_SPENT = (15, 35, 65)  # percent of the budget, by the end of each round but the last
_FEWEST = 10  # questions in a first round
_EVEN_SHARE = 0.35  # of the chances, so that no surprise can hide among the "certain" questions
_GRID = 2**12


class Round(NamedTuple):
    """The questions not asked before, their predicted scores and chances, and those drawn.

    All are in order of predicted score. `drawn` holds positions in the other three.
    """

    pool: NDArray[np.intp]
    predicted: Floats
    chances: Floats
    drawn: NDArray[np.intp]

    @property
    def questions(self) -> NDArray[np.intp]:
        """The board's columns that this round asks."""
        return self.pool[self.drawn]


def shuffled(names: Sequence[str], seed: int) -> list[int]:
    """Return an order of the names that depends on the seed, and not on their present order."""
    keys = [shake_256(f"{seed} {name!a}".encode()).digest(16) for name in names]
    return sorted(range(len(names)), key=keys.__getitem__)


def round_sizes(budget: int, questions: int) -> list[int]:
    """Split the budget. Early rounds are small, since they know least about the model."""
    ends = [end for percent in _SPENT if (end := budget * percent // 100) >= _FEWEST]
    return [budget] if budget == questions else np.diff([0, *ends, budget]).tolist()


def replay(board: Floats, answers: Floats, budget: int, seed: int) -> Iterator[Round]:
    """Yield the rounds, up to the first that lacks an answer. Unknown answers are NaN."""
    asked = np.zeros(board.shape[1], dtype=bool)
    for number, size in enumerate(round_sizes(budget, len(asked))):
        known, pool = np.flatnonzero(asked), np.flatnonzero(~asked)
        steps = np.rint(_GRID * expit(predict(board, known, answers[known])[pool]))
        order = np.argsort(steps, kind="stable")
        predicted = np.clip(steps[order], 1, _GRID - 1) / _GRID
        parts, whole = _chances(predicted, size)
        drawn = pivotal_sample(parts, whole, _uniforms(f"{seed}/{number}", len(pool)))
        current = Round(pool[order], predicted, parts / whole, drawn)
        yield current
        if np.isnan(answers[current.questions]).any():
            return
        asked[current.questions] = True


def pivotal_sample(parts: NDArray[np.int64], whole: int, uniforms: Floats) -> NDArray[np.intp]:
    """Draw each position with the chance ``parts / whole``, spread evenly along the order.

    This is Deville and Tillé's pivotal method: neighbours duel for their joint chance.
    """
    drawn, holder, held = [], 0, 0
    for place, (part, uniform) in enumerate(zip(parts.tolist(), uniforms.tolist(), strict=True)):
        held += part
        if held < whole:
            if uniform * held < part:
                holder = place
            continue
        if uniform * (2 * whole - held) < whole - part:
            drawn.append(holder)
            holder = place
        else:
            drawn.append(place)
        held -= whole
    return np.sort(np.array(drawn, dtype=np.intp))


def _chances(predicted: Floats, size: int) -> tuple[NDArray[np.int64], int]:
    """Share out `size` draws by each answer's standard deviation, as exact fractions up to 1."""
    spread = np.rint(_GRID * np.sqrt(predicted * (1 - predicted))).astype(np.int64)
    spread += int(int(spread.sum()) / len(spread) * _EVEN_SHARE / (1 - _EVEN_SHARE))
    certain = np.zeros(len(spread), dtype=bool)
    while True:
        whole = int(spread[~certain].sum())
        parts = np.where(certain, whole, spread * (size - certain.sum()))
        if (parts <= whole).all():
            return parts, whole
        certain |= parts > whole


def _uniforms(key: str, count: int) -> Floats:
    return np.frombuffer(shake_256(key.encode()).digest(4 * count), dtype="<u4") / 2**32
