"""The circuits that a schedule shows; models/README.md derives them."""

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.data import Data, Matches, Responses, WinTable
from credrank.model.matchmaking import (
    along_a_line,
    before_results,
    made_by_results,
    records_of,
    too_even,
)
from credrank.model.patterns import (
    CLEAR_GAP,
    WIDEST_GAP,
    Patterns,
    games_between,
    groups_of,
    slowest,
)

_NARROWEST_GAP = 0.01  # patterns that are slower still all get the same prior
_OF_CHANCE = 0.6  # a circuit's gap, at most, over that of random pairs
_RATED = 0.75  # the share of the gap that is left, at most, if players arrived with ratings
_FURTHEST = 2.0  # how far a player's patterns may reach, where most reach 1


def circuits_of(data: Data) -> Floats:
    """Return a column for each circuit, scaled by how far apart its ends may be."""
    if isinstance(data, Responses):  # whose questions are set before any result
        meetings = _shared_questions(data)
        gaps, vectors = slowest(meetings)
        gaps, vectors = (each[..., gaps < WIDEST_GAP - 1e-9] for each in (gaps, vectors))
    else:
        meetings = games_between(table := data.win_table())
        gaps, vectors = _apart_from_results(data, table, meetings)
    if not len(gaps):
        return vectors
    # Groups that never meet keep the same mean.
    groups, gaps = groups_of(meetings), gaps.clip(_NARROWEST_GAP)
    vectors = vectors - groups @ ((groups.T @ vectors) / groups.sum(axis=0)[:, None])
    vectors *= gaps[0] / gaps / np.linalg.norm(vectors, axis=0)
    # A pattern that only a few players share would otherwise give them a very wide prior.
    shares, players = (vectors**2).sum(axis=1), np.count_nonzero(meetings.sum(axis=1))
    reach = np.minimum(np.sqrt(players), _FURTHEST / np.sqrt(shares.clip(1e-300)))
    return vectors * (reach * np.sqrt((1 - 2 * shares).clip(0.01)))[:, None]


def _shared_questions(data: Responses) -> sparse.csr_array:
    if data.trials.all():
        return sparse.csr_array((len(data.players),) * 2)
    present = (data.trials > 0).astype(np.float32)
    return sparse.csr_array((present @ present.T) * (1 - np.eye(len(present))))


def _apart_from_results(data: Data, table: WinTable, meetings: sparse.csr_array) -> Patterns:
    """Keep the patterns that neither chance nor the results themselves have made.

    Where results alone decide who meets next, independent priors are right as they are.
    """
    gaps, vectors = found = slowest(meetings)
    games, records = meetings.sum(axis=1), records_of(table)
    count = int(np.append(made_by_results(found, games, records), True).argmax())
    if too_even(table) and along_a_line(found, games):
        count = 0
    if gaps.min(initial=1) < WIDEST_GAP and isinstance(data, Matches):
        gaps, vectors = before_results(data, meetings, found)
        if gaps[0] < _RATED * found.gaps[0]:  # that clears the slowest, and not the quicker ones
            count = int(np.count_nonzero(gaps < 2 * gaps[0]))
    # Random pairs have slow patterns too, if games are few: down to Alon and Boppana's bound.
    each = max(games.sum() / max(np.count_nonzero(games), 1), 2)
    by_chance = 1 - 2 * np.sqrt(each - 1) / each
    widest = min(WIDEST_GAP, _OF_CHANCE * by_chance, max(CLEAR_GAP, 1.5 * gaps.min(initial=1)))
    count = min(count, int(np.count_nonzero(gaps < widest)))
    return Patterns(gaps[:count], vectors[:, :count])
