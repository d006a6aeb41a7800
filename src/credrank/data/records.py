"""Wins, ties and losses, counted as they happened: of each player, side or pair."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.contests import beaten_below


def side_records(data: Matches | WinTable) -> Floats:
    """Count the wins, ties and losses of each team, or without teams each player: (sides, 3)."""
    wins, ties = _between_sides(data)
    return np.column_stack([wins.sum(axis=1), ties.sum(axis=1), wins.sum(axis=0)])


def player_records(data: Matches | WinTable) -> Floats:
    """Count each player's wins, ties and losses, with whatever partners: (players, 3)."""
    return data.members.T @ side_records(data)


def pair_records(data: Data, players: Sequence[int]) -> tuple[Floats, Floats]:
    """Count the row's wins over the column, and their ties, as `head_to_head` does for one pair."""
    if isinstance(data, Responses):
        return _by_question(data, list(players))
    members = data.members[:, list(players)]
    wins, ties = ((members.T @ each @ members).toarray() for each in _between_sides(data))
    return wins, ties


def _between_sides(data: Matches | WinTable) -> tuple[sparse.csr_array, sparse.csr_array]:
    counts: list[NDArray[np.generic]] = (
        [(data.outcome == each) & _counted(data) for each in (1, 0, -1)]
        if isinstance(data, Matches)
        else [data.wins_a, data.tied, data.wins_b]
    )
    shape = (data.members.shape[0],) * 2
    won, tied, lost = (
        sparse.csr_array((each.astype(np.float64), (data.a, data.b)), shape) for each in counts
    )
    return won + lost.T, tied + tied.T


def _by_question(data: Responses, players: list[int]) -> tuple[Floats, Floats]:
    answered = (data.trials[players] > 0) & _counted(data)
    if data.better and data.scores is not None:
        contests = data.by_size(data.scores[players])
        scores, bars = contests.scores, beaten_below(contests.scores, contests.tolerance)
    else:
        scores = data.mean_scores[players][..., None]
        bars = scores - 5e-13  # any closer, and two means differ only by rounding
    wins = np.zeros((len(players), len(players)))
    for row, (own, own_bars) in enumerate(zip(scores, bars, strict=True)):
        lead = np.zeros(answered.shape, np.int64)
        for score, bar in zip(own.T[..., None], own_bars.T[..., None], strict=True):
            lead += (scores < bar).sum(axis=2) - (score < bars).sum(axis=2)
        wins[row] = ((lead > 0) & answered).sum(axis=1)
    return wins, answered.astype(np.float64) @ answered.T - wins - wins.T


def _counted(data: Matches | Responses) -> NDArray[np.bool_]:
    return np.array(True) if data.weights is None else data.weights > 0
