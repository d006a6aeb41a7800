"""Signs that results decided who met next, so that the schedule has seen them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Data, Matches, WinTable, from_responses
from credrank.model.grouping import group_rows
from credrank.model.patterns import Patterns, games_between, slowest

_OF_THE_RECORDS = 0.35  # a pattern that explains more of their variance may be made by the results
_OVERTONE = 1.3, 2.6
_LIKE_RECORDS = 0.2  # a correlation between opponents
# A pattern is the players' records if the wins so far explain this much of its gap, unless the gap
# that is left is smaller than the records' ever is.
_MOST_EXPLAINED, _SLOWER_THAN_RECORDS = 0.15, 0.1
_CLEAR_Z, _FEWEST_DATES = 4, 20


def records_of(table: WinTable) -> Floats:
    """Return each player's wins less losses, per game."""
    net, games = table.wins_a - table.wins_b, np.sum(table.results(), axis=0)
    return table.per_player(net, -net) / table.per_player(games, games).clip(1)


def pairs_by_standing(data: Data) -> bool:
    """Tell whether players meet those with a record like their own, as in Swiss rounds."""
    if from_responses(data):
        return False
    games, records = games_between(table := data.win_table()), records_of(table)
    alike, spread = records @ games @ records, games.sum(axis=1) @ records**2
    return bool(alike > spread * max(_LIKE_RECORDS, _CLEAR_Z / np.sqrt(max(games.nnz / 2, 1))))


def follows_a_rating(data: Data) -> bool:
    """Tell whether opponents were matched by a rating that moved with their results."""
    if from_responses(data):
        return False
    meetings = games_between(table := data.win_table())
    return too_even(table) and along_a_line(slowest(meetings), meetings.sum(axis=1))


def hides_its_order(data: Data) -> bool:
    """Tell a matchmaker's log of rated arrivals that does not show when its games were played."""
    if not follows_a_rating(data):
        return False
    found = slowest(meetings := games_between(table := data.win_table()))
    if made_by_results(found, meetings.sum(axis=1), records_of(table))[0]:
        return False
    return not isinstance(data, Matches) or before_results(data, meetings, found) is found


def made_by_results(found: Patterns, games: Floats, records: Floats) -> NDArray[np.bool_]:
    """Mark the patterns that are the players' records, and that a matchmaker has made.

    Pairing by a bell-shaped rating gives a next pattern with about twice the gap. Divisions have
    none, and a ladder's has three or four times the gap.
    """
    variance = max(
        float(games @ records**2), np.count_nonzero(games) / 10
    )  # of what chance would give
    ratios = found.gaps / found.gaps[:, None]
    matched = np.any((ratios > _OVERTONE[0]) & (ratios < _OVERTONE[1]), axis=1)
    return matched & (((games * records) @ found.vectors) ** 2 > _OF_THE_RECORDS * variance)


def too_even(table: WinTable) -> bool:
    """Tell whether wins and losses balance far better than by chance, as under a matchmaker."""
    net, decisive = table.wins_a - table.wins_b, table.wins_a + table.wins_b
    if not decisive.any() or (table.wins_a % 1).any():  # soft votes vary less in any case
        return False
    own = table.per_player(decisive, decisive)
    # Those at the ends of the field cannot be matched evenly, so no square counts for more than 2.
    # By chance, one player's is then 0.74 with a standard deviation of 0.75.
    squares = np.minimum(table.per_player(net, -net)[own > 0] ** 2 / own[own > 0], 2)
    return bool(squares.mean() < min(0.62, 0.72 - 2 / np.sqrt(len(squares))))


def along_a_line(found: Patterns, games: Floats) -> bool:
    """Tell whether the second pattern is about the square of the first, as it is along a line."""
    if len(found.gaps) < 2:
        return False
    first, second = found.vectors[games > 0, :2].T
    square = first**2 - np.mean(first**2)
    return bool(abs(square @ second) > 0.7 * np.linalg.norm(square) * np.linalg.norm(second))


def before_results(log: Matches, meetings: sparse.csr_array, found: Patterns) -> Patterns:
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
            gaps, vectors = slowest(meetings, pull := sides.T @ ahead / np.linalg.norm(ahead))
            # That also slows the players' own records, which are no part of the schedule.
            kept = ((pull @ vectors) ** 2 < _MOST_EXPLAINED) | (gaps < _SLOWER_THAN_RECORDS)
            return Patterns(gaps[kept], vectors[:, kept]) if kept.any() else found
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
