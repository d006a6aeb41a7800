"""Limits on size, checked before anything large is allocated."""

from math import prod

from credrank.errors import InputError

MAX_PLAYERS = 200_000
# The most players in a table of players by players, and in a dense factor of their precision.
MAX_SQUARE_PLAYERS = 10_000
# Responses set every model against every other. Past this, the correction takes players one by one.
MAX_DENSE_PLAYERS = 3_000
MAX_CELLS = 100_000_000
MAX_JUDGES = 60_000
MAX_CATEGORIES = 1_000
MAX_GRADES = 10  # sizes of win
MAX_TEAM = 100  # the updaters are compiled for each size, and the wait grows with it
MAX_LINE = 2**29  # bytes; a whole JSON document may be one line
# Work on responses takes about so many cells at a time, so that its copies stay small.
BLOCK_CELLS = 2**21
# Past this, the games swamp the prior in floating point, and the level cannot be solved for.
MAX_FITTED_GAMES = 10**13
# The updaters play every game, so a comparison of more takes minutes.
MAX_COMPARED_GAMES = 10**9
MAX_KEPT_VALUES = 2 * 10**9  # 16 GB of draws
MAX_STATES = 150_000  # a dynamic fit keeps draws of each
MAX_FACTOR_WORK = 6e11  # operations of an exact factor of the precision, where nothing else will do
# The most parameters that the correction may tie together in one dense map.
MAX_RESHAPED = 5_000
MAX_NEXT_MATCHES = 10_000
MAX_SEASON_FIXTURES = 100_000
# Each category has a dense block of players by players, and each cell its own draws.
MAX_CATEGORY_CELLS, MAX_CATEGORY_PAIRS = 20_000, 10_000_000

USUAL_CAUSE = "The usual cause is an id column mistaken for the player column."


def check_players(count: int, limit: int = MAX_PLAYERS) -> None:
    """Refuse fewer than two players, or more than the limit."""
    if count < 2:
        found = "one player" if count else "no players"
        raise InputError(f"The data has {found}; a ranking needs at least two players.")
    if count > limit:
        raise InputError(f"The data has {count:,} players; the limit is {limit:,}. {USUAL_CAUSE}")


def check_square(
    count: int, what: str, remedy: str = "Choose some players with among().", spare: int = 0
) -> None:
    """Refuse work that grows with the square of too many players."""
    if count > MAX_SQUARE_PLAYERS + spare:
        raise InputError(
            f"{what} sets every player against every other, and serves up to "
            f"{MAX_SQUARE_PLAYERS:,}; there are {count:,}. {remedy}"
        )


def check_team_size(places: int) -> None:
    """Refuse more players on a side than the limit."""
    if places > MAX_TEAM:
        raise InputError(f"A side has {places:,} players; the limit is {MAX_TEAM}.")


def check_category_count(count: int, subject: str = "The data has") -> None:
    """Refuse more categories than the limit."""
    if count > MAX_CATEGORIES:
        raise InputError(
            f"{subject} {count:,} categories; the limit is {MAX_CATEGORIES:,}. The usual cause is "
            "an id column, with a category for each question or match. Name a coarser one."
        )


def check_tensor(players: int, questions: int, trials: int = 1) -> None:
    """Refuse a response tensor that is empty or past the limits."""
    check_players(players, MAX_DENSE_PLAYERS)
    if questions == 0 or trials == 0:
        raise InputError(f"The data has no {'trials' if questions else 'questions'}.")
    cells = int(players) * int(questions) * int(trials)
    if cells > MAX_CELLS:
        raise InputError(
            f"{players:,} players x {questions:,} questions x {trials:,} trials is {cells:,} "
            f"cells; the limit is {MAX_CELLS:,}. {USUAL_CAUSE} Check the question and trial "
            "columns too."
        )


def check_cells(shape: tuple[int, ...]) -> None:
    """Refuse a huge array by its shape, before it is loaded or copied."""
    if prod(shape) > MAX_CELLS:
        check_tensor(shape[0], prod(shape[1:2]), prod(shape[2:]))


def check_categories(players: int, categories: int) -> None:
    """Refuse more players and categories than a fit can hold."""
    if players * categories > MAX_CATEGORY_CELLS or players**2 * categories > MAX_CATEGORY_PAIRS:
        raise InputError(
            f"{players:,} players in {categories:,} categories are too many: players x categories "
            f"may be {MAX_CATEGORY_CELLS:,}, and that times players {MAX_CATEGORY_PAIRS:,}. Join "
            "categories, or keep fewer of them or of the players, in the file or with data.select."
        )


def check_judge_count(count: int) -> None:
    """Refuse more judges than a fit can tell apart."""
    if count > MAX_JUDGES:
        raise InputError(
            f"There are {count:,} judges; the limit is {MAX_JUDGES:,}. Check that the column does "
            "not hold the ids of votes."
        )
