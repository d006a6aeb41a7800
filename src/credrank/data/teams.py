"""Sides of several players."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from credrank._display import counted
from credrank.data.labels import as_sides, frozen
from credrank.data.limits import check_team_size
from credrank.errors import InputError

Positions = NDArray[np.int32]
# Fills the places that a smaller team leaves empty.
NOBODY = -1


def as_teams(
    players: Sequence[str], a: ArrayLike, b: ArrayLike
) -> tuple[Positions | None, Positions, Positions]:
    """Take each match's two line-ups to the distinct teams, and each side's place among them.

    Where every side is one player there are no teams, and the places are among the players.
    """
    first, second = np.asarray(a), np.asarray(b)
    if first.ndim != 2 or first.shape != second.shape:
        raise InputError("The two line-ups must be arrays of the same shape: (matches, places).")
    check_team_size(first.shape[1])
    both = np.hstack([first, second])
    if both.dtype.kind not in "iu" or both.min() < NOBODY or both.max() >= len(players):
        raise InputError(f"Line-ups must be positions from 0 to {len(players) - 1} in players.")
    if (faulty := faulty_lineups(first, second)).any():
        row = int(faulty.argmax())
        raise InputError(f"Row {row + 1:,}{lineup_fault(players, first[row], second[row])}")
    largest = (first >= 0).sum(axis=1).max()
    lineups = np.sort(np.vstack([first, second]), axis=1)[:, ::-1][:, :largest]
    if lineups.shape[1] == 1:
        return None, *as_sides(players, *lineups.reshape(2, -1))
    teams, places = np.unique(lineups, axis=0, return_inverse=True)
    own, other = places.reshape(2, -1)
    return frozen(teams, np.int32), frozen(own, np.int32), frozen(other, np.int32)


def faulty_lineups(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the matches with uneven or empty sides, or with one player in two places."""
    sizes = (first >= 0).sum(axis=1), (second >= 0).sum(axis=1)
    both = np.sort(np.hstack([first, second]), axis=1)
    twice = ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)).any(axis=1)
    return twice | (sizes[0] != sizes[1]) | (sizes[0] == 0)


def lineup_fault(players: Sequence[str], first: NDArray[Any], second: NDArray[Any]) -> str:
    """Say what is wrong with one such match, to follow the name of its row."""
    own, other = first[first >= 0].tolist(), second[second >= 0].tolist()
    for player in own + other:
        if (own + other).count(player) > 1:
            where = "on both sides" if player in own and player in other else "twice"
            return f": {players[player]!r} plays {where}."
    return (
        f" sets {counted(len(own), 'player')} against {len(other)}. Both sides need the same "
        "number: strengths are measured from the field's mean, so their sum cannot say what one "
        "more player is worth."
    )


def membership(teams: NDArray[np.integer], players: int) -> sparse.csr_array:
    """Return the matrix that adds up the players of each team."""
    rows, places = np.nonzero(teams >= 0)
    entries = np.ones(len(rows)), (rows, teams[rows, places])
    return sparse.csr_array(entries, shape=(len(teams), players))


def team_names(teams: Positions, players: Sequence[str]) -> tuple[str, ...]:
    """Name each team by its players."""
    return tuple(" & ".join(players[at] for at in team[::-1] if at >= 0) for team in teams.tolist())


def inseparable(teams: Positions, players: int) -> list[list[int]]:
    """Find the players who were in exactly the same teams."""
    by_player, found = membership(teams, players).T.tocsr(), dict[bytes, list[int]]()
    for player, own in enumerate(np.split(by_player.indices, by_player.indptr[1:-1])):
        if len(own):
            found.setdefault(own.tobytes(), []).append(player)
    return [together for together in found.values() if len(together) > 1]
