"""How many games a comparison would play. The posterior only counts them."""

import math

from credrank._options import flag
from credrank.data import Data, Matches, from_responses
from credrank.errors import InputError, check_count


def games_to_play(data: Data) -> int:
    """Count the games that each updater gets by default: of responses, the decisive ones."""
    if isinstance(data, Matches):
        return len(data)
    table = data.win_table()
    ties = 0 if from_responses(data) else table.tied.sum()
    return math.ceil(table.wins_a.sum() + table.wins_b.sum() + ties)


def check_workload(data: Data, max_games: int) -> None:
    """Refuse minutes or hours of work that was not asked for."""
    if (games := games_to_play(data)) > check_count("max_games", max_games):
        raise InputError(
            f"Elo, TrueSkill and Glicko would each play {games:,} games one by one, and a "
            f"comparison's limit is {max_games:,}. Use credrank.fit (credrank rank) for the "
            f"posterior alone, or give compare {flag('max_games', games)} and wait: a billion "
            "games take minutes."
        )
