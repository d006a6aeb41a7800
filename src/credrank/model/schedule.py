"""The circuits that a schedule shows: patterns over the players that change little within a game.

They are the slowest eigenvectors of the table of games; models/README.md derives them.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg

from credrank._types import Floats, Positions
from credrank.data import Data, Matches, Responses, WinTable, from_responses
from credrank.model.grouping import group_rows, marks
from credrank.model.noise import fixed_noise

_MOST = 20
# A pattern's gap is 1 less its eigenvalue. Beside a slow pattern, quicker ones mostly hold results.
_WIDEST_GAP, _CLEAR_GAP = 0.5, 0.2
_NARROWEST_GAP = 0.01  # patterns that are slower still all get the same prior
_OF_CHANCE = 0.6  # a circuit's gap, at most, over that of random pairs
_OF_THE_RECORDS = 0.35  # a pattern that explains more of their variance was made by the results
_OVERTONE, _WIDEST_OVERTONE = (1.3, 2.6), 0.75
_LIKE_RECORDS = 0.2  # a correlation between opponents
_FURTHEST = 2.0  # how far a player's patterns may reach, where most reach 1
_DENSE_PLAYERS = 500
_CLEAR_Z, _FEWEST_DATES = 4, 20


class _Patterns(NamedTuple):
    gaps: Floats  # rising
    vectors: Floats  # (players, patterns); by games, their squares add up to 1


def circuits_of(data: Data) -> Floats:
    """Return a column for each circuit, scaled by how far apart its ends may be."""
    if isinstance(data, Responses):  # whose questions are set before any result
        meetings = _shared_questions(data)
        gaps, vectors = _slowest(meetings)
        gaps, vectors = (each[..., gaps < _WIDEST_GAP - 1e-9] for each in (gaps, vectors))
    else:
        meetings = _games(table := data.win_table())
        gaps, vectors = _apart_from_results(data, table, meetings)
    if not len(gaps):
        return vectors
    # Groups that never meet keep the same mean.
    groups, gaps = _groups(meetings), gaps.clip(_NARROWEST_GAP)
    vectors = vectors - groups @ ((groups.T @ vectors) / groups.sum(axis=0)[:, None])
    vectors *= gaps[0] / gaps / np.linalg.norm(vectors, axis=0)
    # A pattern that only a few players share would otherwise give them a very wide prior.
    shares, players = (vectors**2).sum(axis=1), np.count_nonzero(meetings.sum(axis=1))
    reach = np.minimum(np.sqrt(players), _FURTHEST / np.sqrt(shares.clip(1e-300)))
    return vectors * (reach * np.sqrt((1 - 2 * shares).clip(0.01)))[:, None]


def pairs_by_standing(data: Data) -> bool:
    """Tell whether players meet those with a record like their own, as in Swiss rounds."""
    if from_responses(data):
        return False
    games, records = _games(table := data.win_table()), _records(table)
    alike, spread = records @ games @ records, games.sum(axis=1) @ records**2
    return bool(alike > spread * max(_LIKE_RECORDS, _CLEAR_Z / np.sqrt(max(games.nnz / 2, 1))))


def _shared_questions(data: Responses) -> sparse.csr_array:
    if data.trials.all():
        return sparse.csr_array((len(data.players),) * 2)
    present = (data.trials > 0).astype(np.float32)
    return sparse.csr_array((present @ present.T) * (1 - np.eye(len(present))))


def _games(table: WinTable) -> sparse.csr_array:
    """Count each pair's games, whoever won."""
    shape = (len(table.players),) * 2
    games = sparse.csr_array((np.sum(table.results(), axis=0), (table.a, table.b)), shape)
    return sparse.csr_array(games + games.T)


def _records(table: WinTable) -> Floats:
    """Return each player's wins less losses, per game."""
    net, games = table.wins_a - table.wins_b, np.sum(table.results(), axis=0)
    return table.per_player(net, -net) / table.per_player(games, games).clip(1)


def _apart_from_results(data: Data, table: WinTable, meetings: sparse.csr_array) -> _Patterns:
    """Keep the patterns that neither chance nor the results themselves have made.

    Where results alone decide who meets next, independent priors are right as they are.
    """
    gaps, vectors = found = _slowest(meetings)
    games = meetings.sum(axis=1)
    count = np.append(_made_by_results(found, games, _records(table)), True).argmax()
    if count and gaps[0] < _WIDEST_GAP and isinstance(data, Matches):
        gaps, vectors = _before_results(data, meetings, found)
    # Random pairs have slow patterns too, if games are few: down to Alon and Boppana's bound.
    each = max(games.sum() / max(np.count_nonzero(games), 1), 2)
    by_chance = 1 - 2 * np.sqrt(each - 1) / each
    widest = min(_WIDEST_GAP, _OF_CHANCE * by_chance, max(_CLEAR_GAP, 1.5 * gaps.min(initial=1)))
    count = min(count, np.count_nonzero(gaps < widest))
    return _Patterns(gaps[:count], vectors[:, :count])


def _made_by_results(found: _Patterns, games: Floats, records: Floats) -> NDArray[np.bool_]:
    """Mark the patterns that are the players' records, and come with the overtone of a matchmaker.

    Pairing by a bell-shaped rating gives a next pattern with about twice the gap. Divisions have
    none, and a ladder's has three or four times the gap.
    """
    variance = max(games @ records**2, np.count_nonzero(games) / 10)  # of what chance would give
    ratios = found.gaps / found.gaps[:, None]
    overtone = ((ratios > _OVERTONE[0]) & (ratios < _OVERTONE[1])).any(axis=1)
    return overtone & (((games * records) @ found.vectors) ** 2 > _OF_THE_RECORDS * variance)


def _groups(meetings: sparse.csr_array) -> sparse.csr_array:
    count, labels = connected_components(meetings, directed=False)
    return marks(labels, count)


def _slowest(meetings: sparse.csr_array, explained: Floats | float = 0) -> _Patterns:
    """Find the patterns that differ least between opponents, less what a column explains."""
    size, games = meetings.shape[0], meetings.sum(axis=1)
    if not meetings.nnz:
        return _Patterns(np.zeros(0), np.zeros((size, 0)))
    roots = 1 / np.sqrt(np.where(games > 0, games, 1))
    scaled, extra = sparse.csr_array(meetings * roots * roots[:, None]), explained * roots
    groups = _groups(meetings)
    levels = sparse.csr_array(groups / roots[:, None] / np.sqrt(roots**-2 @ groups))

    def laplacian(columns: Floats) -> Floats:
        """Apply it, with each group's own level moved out of the way."""
        rest = levels @ (levels.T @ columns) - np.outer(extra, extra @ columns)
        return columns - scaled @ columns + rest

    if size <= _DENSE_PLAYERS:
        gaps, vectors = eigh(laplacian(np.eye(size)), subset_by_index=(0, min(_MOST, size) - 1))
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a rough pattern serves as well
            # One pattern, roughly, shows whether there are any.
            for count, steps in ((1, 30), (_MOST, 100)):
                start = fixed_noise(3, size, count)
                gaps, vectors = lobpcg(laplacian, start, largest=False, tol=1e-4, maxiter=steps)[:2]
                if gaps.min() > _WIDEST_GAP:
                    break
    kept = np.argsort(gaps)[: np.count_nonzero(gaps < _WIDEST_OVERTONE)]
    return _Patterns(gaps[kept], vectors[:, kept] * roots[:, None])


def _before_results(log: Matches, meetings: sparse.csr_array, found: _Patterns) -> _Patterns:
    """Where a matchmaker follows a rating, find the patterns of the ratings at the start.

    A winner moves up, so the plain patterns have seen the results that they are to explain, and
    make the field twice as wide as it is. Opponents' ratings are level, so whoever has won more by
    then started lower: that part of their difference is taken out.
    """
    sides = sparse.csr_array(log.members[log.a] - log.members[log.b])
    apart = sides @ found.vectors[:, 0]
    apart *= np.copysign(1, apart @ log.outcome)
    for times, bar in _timings(log):
        ahead = _wins_ahead(sides, log.outcome, times)
        if -apart @ ahead > bar * np.linalg.norm(apart * ahead):
            return _slowest(meetings, sides.T @ ahead / np.linalg.norm(ahead))
    return found


def _timings(log: Matches) -> list[tuple[Positions, float]]:
    """Count time by the dates or, where they are few, by the rows: forward, or from the end.

    Rows may be in any order, so they need a sign of so many standard errors.
    """
    rows = np.arange(len(log))
    dates = 0 * rows if log.dates is None else pd.factorize(log.dates, sort=True)[0]
    if dates.max() >= _FEWEST_DATES:
        return [(dates, 0)]
    return [(dates * len(rows) + each, _CLEAR_Z) for each in (rows, rows[::-1])]


def _wins_ahead(sides: sparse.csr_array, outcome: Positions, times: Positions) -> Floats:
    """Return side a's wins less losses at earlier times, less those of side b."""
    entries = sides.tocoo()
    turn, example = group_rows([entries.col, times[entries.row]])
    gains = np.bincount(turn, entries.data * outcome[entries.row])
    before = pd.Series(gains).groupby(entries.col[example]).cumsum().to_numpy() - gains
    return np.bincount(entries.row, entries.data * before[turn], len(times)).astype(np.float64)
