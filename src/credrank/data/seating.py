"""Whether side a of a log is a seat, or only a way of writing results down."""

import numpy as np

from credrank.data import Data, from_responses

_STRAY_ROWS = 0.05  # the share of games that the loser may head in a log that lists winners first
_SERIES, _SWAPPING = 3, 0.1


def first_share(data: Data) -> float:
    """Return the first side's share of the decisive games that had one, or NaN."""
    if from_responses(data):
        return np.nan
    table = data.win_table()
    first, second = table.wins_a @ table.seated, table.wins_b @ table.seated
    return float(first / (first + second)) if first + second else np.nan


def has_real_seats(data: Data) -> bool:
    """Tell whether being first may be an advantage.

    It is not where the winner is listed first, or where each pair's games are all listed one way
    round: a cycle, or listing the better of each pair first, would then pass for a seat.
    """
    if not _STRAY_ROWS < first_share(data) < 1 - _STRAY_ROWS:
        return False
    first = data.win_table().games_first
    games = first + first.T
    series = games * (games >= _SERIES)
    swapping = series * (first > 0) * (first.T > 0)
    return bool(2 * series.sum() < games.sum() or swapping.sum() >= _SWAPPING * series.sum())


def lists_winner_first(data: Data) -> bool:
    """Tell whether side a wins nearly all of many games, though players take both sides."""
    if not first_share(data) >= 1 - _STRAY_ROWS:
        return False
    first = data.win_table().games_first
    return bool(first.sum() > 20 and first.sum(axis=0) @ first.sum(axis=1))


def is_home_and_away(data: Data | None) -> bool:
    """Tell whether side a is at home, and not merely shown first."""
    if data is None:
        return False
    return data.neutral is not None or any("home" in name.lower() for name in data.schema.of("a"))
