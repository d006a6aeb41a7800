"""Ties that the winner column does not show."""

import re

import numpy as np
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import flag
from credrank.data.vocabulary import plain
from credrank.readers.formats.cells import TRUTH_WORDS, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.tables.winners import subject, verdict

_RESULT_NAMES = ("result", "outcome", "verdict", "res")
_QUALIFIED_TIE = re.compile(r"(draw|drawn|tie|tied)\b(?!.?break)|0[.,]5$", re.IGNORECASE)
_MEASURES = ("score", "goals", "points")


def find_ties(table: Table, roles: Roles) -> None:
    """Settle the column that marks ties: by its name, or a spare result column that holds some."""
    if roles.find("tied"):
        return
    for name, column in table.load(spare_results(roles, "loser" in roles.chosen)).items():
        words = column.as_words()
        if any(map(_is_tie, words.texts)) and _holds_results(words):
            roles.take("tied", [name])
            return


def spare_results(roles: Roles, by_loser: bool) -> list[str]:
    """Name the free columns that may hold a result beside the winner."""
    names = _RESULT_NAMES + ("score",) * by_loser
    return [name for name in roles.free if plain(name) in names]


def winner_scores(roles: Roles) -> list[tuple[str, str]]:
    """Pair the free columns that hold the winner's and the loser's score."""
    free = {plain(name): name for name in roles.free}
    keys = [(f"winner{measure}", f"loser{measure}") for measure in _MEASURES]
    return [(free[one], free[other]) for one, other in keys if {one, other} <= free.keys()]


def read_ties(column: Column) -> NDArray[np.bool_]:
    """Read true and false, or results such as 'win' and 'draw'."""
    if _holds_results(column):
        return column.spread(
            [_is_tie(text) or TRUTH_WORDS.get(text.casefold()) == 1 for text in column.texts]
        )
    return column.truths()


def ties_note(column: Column, tied: NDArray[np.bool_]) -> str:
    """Say how many ties the column marks, and which of its words mark none."""
    note = f"Column {column.name!r} marks {counted(column.tally(tied), 'tie')}"
    others = Column(column.name, column.cells[~tied]).texts if _holds_results(column) else []
    words = [text for text in others if text]
    return f"{note}; took {listed(words)} as no tie." if words else f"{note}."


def refuse_level_scores(table: Table, roles: Roles, winner: Column) -> None:
    """Refuse level scores beside a winner column that has no way to show a tie."""
    if "loser" in roles.chosen:
        pairs = winner_scores(roles)
    else:
        two_valued = subject(winner.name) and not any(map(_is_tie, winner.texts))
        pairs = roles.pair_candidates("score_a", "score_b") if two_valued else []
    for one, other in pairs:
        first, second = map(Column.as_words, table.load([one, other]).values())
        level = (first.spread(first.texts) == second.spread(second.texts)) & ~first.missing()
        way = (
            f"Mark the ties in a column for {flag('tied')}"
            if "loser" in roles.chosen
            else f"Go by the scores with {flag('score_a', one)} and {flag('score_b', other)}"
        )
        winner.refuse(
            level[winner.cells.index],
            f"but {one!r} and {other!r} are level, as in a tie. {way}, or if there are no ties "
            f"give {flag('ignore', [one])}.",
        )


def _is_tie(text: str) -> bool:
    return verdict(text) == 0 or bool(_QUALIFIED_TIE.match(text))


def _holds_results(column: Column) -> bool:
    words = [text for text in column.texts if text.casefold() not in TRUTH_WORDS]
    if plain(column.name) in _RESULT_NAMES:
        return any(_is_tie(text) or verdict(text) is not None for text in words)
    # 0.5 in a column called 'draw' is a probability.
    return any(verdict(text) is not None for text in words)
