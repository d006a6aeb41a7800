"""The winner column of a match log, which holds names or says which side won."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._notes import READING, Note
from credrank._options import flag
from credrank.data.vocabulary import plain
from credrank.errors import InputError, check_choice
from credrank.readers.formats.cells import MISSING_WORDS, NO_RESULT, Column
from credrank.readers.options import WINNER_AS
from credrank.readers.roles import Roles
from credrank.readers.tables.grades import ARENA_HARD, evened, label_key, stated_grades

_UNKNOWN = 127
_TIES = frozenset(
    {"tie", "tied", "draw", "drawn", "equal", "tiebothbad", "bothbad", "tiebothgood", "bothgood"}
)
_FIRST = "a modela playera teama model1 player1 team1 left first white home hometeam homewin"
_SECOND = "b modelb playerb teamb model2 player2 team2 right second black away awayteam awaywin"
_SIDES = {**dict.fromkeys(_FIRST.split(), 1), **dict.fromkeys(_SECOND.split(), -1)}
_VERDICTS = {
    **dict.fromkeys(["win", "won", "w", "true", "yes"], 1),
    **dict.fromkeys(["loss", "lost", "lose", "l", "false", "no"], -1),
    **dict.fromkeys([*_TIES, "d", "x"], 0),
}
_CHESS = {"1-0": 1, "0-1": -1, "1/2-1/2": 0, "½-½": 0, "0.5-0.5": 0, "1/2": 0, "½": 0, "=": 0}
_SCORELINE = re.compile(r"(\d+) ?[-:\N{EN DASH}] ?(\d+)")


def no_winner(winner: Column, a: Column, b: Column, roles: Roles) -> NDArray[np.bool_]:
    """Mark the rows with no result. 'NA' is one unless a player or a grade has that name."""
    labels = stated_grades(roles.options["outcomes"]) if "outcomes" in roles.options else {}
    words = (MISSING_WORDS | NO_RESULT) - {
        text.casefold() for side in (a, b) for text in side.texts
    } | {""}
    return winner.spread(
        [text.casefold() in words and label_key(text) not in labels for text in winner.texts]
    )


def read_winners(
    winner: Column,
    sides: tuple[Column, Column],
    names: tuple[pd.Categorical, pd.Categorical],
    roles: Roles,
    notes: list[Note],
) -> NDArray[np.int8]:
    """Return each row's grade, positive where a won. A column holds names or sides throughout."""
    if "outcomes" in roles.options:
        return _by_label(winner, sides, roles, notes)
    reading = roles.options.get("winner_as")
    check_choice("winner_as", reading, (*WINNER_AS, None))
    meanings = _side_meanings(winner, sides[0].name, sides[1].name)
    if roles.columns.index(sides[0].name) > roles.columns.index(sides[1].name):
        meanings = _with_sides_swapped(winner, meanings, sides, roles)
    readings = {"sides": winner.spread(meanings, np.int8)} if reading != "names" else {}
    players = {*names[0].categories, *names[1].categories}
    if (
        reading in (None, "names")
        and (named := _by_name(winner, names, players, reading)) is not None
    ):
        readings = {"names": named, **readings}
    misses = {name: np.count_nonzero(found == _UNKNOWN) for name, found in readings.items()}
    best = min(misses, key=misses.__getitem__)
    if misses.get("sides") == 0 and subject(winner.name):
        best = "sides"
    outcome = readings[best]
    if misses[best]:
        row = int((outcome == _UNKNOWN).argmax())
        winner.fail(
            row,
            f"which is neither {names[0][row]!r} nor {names[1][row]!r} nor a tie."
            if best == "names"
            else "which is not a known result. Use the winner's name throughout, or one of "
            "model_a/model_b/tie, left/right, H/D/A, 1/0/0.5, 1/X/2, 1-0/0-1/1/2-1/2 and "
            f"A>>B/A>B/A=B/B>A/B>>A. For other labels give {flag('outcomes')}, and for soft votes "
            f"{flag('share')}.",
        )
    if best == "sides":
        _refuse_numbered_seats(winner, sides)
        notes.append(_legend(winner, meanings, sides))
        return outcome
    if misses.get("sides") == 0 and not np.array_equal(outcome, readings["sides"]):
        _refuse_two_readings(winner, sides, players)
    notes.append(Note(READING, f"Read {winner.name!r} as the names of the winners."))
    return outcome


def _by_label(
    winner: Column, sides: tuple[Column, Column], roles: Roles, notes: list[Note]
) -> NDArray[np.int8]:
    if "winner_as" in roles.options:
        raise InputError(f"Give {flag('outcomes')} or {flag('winner_as')}, not both.")
    stated = evened(asked := stated_grades(roles.options["outcomes"]))
    if stated != asked:
        said = (
            f"{flag('outcomes')} has sizes of win that only one side can have, which would favour"
        )
        notes.append(Note("uneven-grades", f"{said} it. They count as the other side's sizes."))
    meanings = [stated.get(label_key(text), _UNKNOWN) for text in winner.texts]
    grades = winner.spread(meanings, np.int8)
    winner.refuse(grades == _UNKNOWN, f"which has no grade in {flag('outcomes')}.")
    notes.append(_legend(winner, meanings, sides))
    return grades


def _by_name(
    winner: Column,
    names: tuple[pd.Categorical, pd.Categorical],
    players: set[str],
    reading: str | None,
) -> NDArray[np.int8] | None:
    spellings = Counter(name.casefold() for name in players)
    folded = {name.casefold(): name for name in players if spellings[name.casefold()] == 1}
    meant = [text if text in players else folded.get(text.casefold(), "") for text in winner.texts]
    if reading is None and not any(meant):
        return None
    ties = [
        not name and plain(text) in _TIES for name, text in zip(meant, winner.texts, strict=True)
    ]
    outcome = winner.spread(np.where(ties, 0, _UNKNOWN), np.int8)
    for side, result in zip(names, (1, -1), strict=True):
        outcome[winner.spread(side.categories.get_indexer(meant), np.int32) == side.codes] = result
    return outcome


def subject(column: str) -> str | None:
    """Return the side that a column such as 'Player 1 wins' is about."""
    found = re.fullmatch("(.+)(wins?|won)", plain(column))
    return found[1] if found else None


def _side_meanings(winner: Column, a: str, b: str) -> list[int]:
    """Give each distinct value its meaning as a side, which may depend on the others."""
    a, b, keys = plain(a), plain(b), {plain(text) for text in winner.texts}
    sides = dict(_SIDES)
    if "b" not in keys and ("h" in keys or "home" in a or "home" in b):
        sides |= {"h": 1, "a": -1}
    if {a, b} == {"left", "right"} and "w" not in keys:
        sides |= {"l": 1, "r": -1}
    # 'home' means the column of that name, even where that was given as the second side.
    sides |= ARENA_HARD
    if (_SIDES.get(a), _SIDES.get(b)) == (-1, 1):
        sides = {word: -side for word, side in sides.items()}
    sides = {a: 1, b: -1} | sides
    whose = sides.get(subject(winner.name) or "", 1)
    words = {word: verdict * whose for word, verdict in _VERDICTS.items()} | sides
    numbers = [_as_number(text) for text in winner.texts]
    scale: dict[float, int] = {1: whose, 0.5: 0, 0: -whose}
    if -1 in numbers:
        scale = {1: whose, 0: 0, -1: -whose}
    elif 2 in numbers and 0 not in numbers:
        scale = {1: 1, 2: -1}
    elif a.endswith("0") and b.endswith("1") and not subject(winner.name):
        scale = {0: 1, 0.5: 0, 1: -1}
    return [
        _word_meaning(text, words) if number is None else scale.get(number, _UNKNOWN)
        for text, number in zip(winner.texts, numbers, strict=True)
    ]


def _with_sides_swapped(
    winner: Column, meanings: list[int], sides: tuple[Column, Column], roles: Roles
) -> list[int]:
    """Settle whose number comes first in '3-1', where side b's column stands before side a's."""
    scorelines = [_SCORELINE.fullmatch(text) for text in winner.texts]
    if roles.options.get("winner_as") == "columns":
        return [-each if line else each for each, line in zip(meanings, scorelines, strict=True)]
    stated = roles.options.keys() & {"a", "winner_as"} or plain(sides[0].name) == "white"
    if not stated and any(scorelines):
        winner.refuse(
            winner.spread(list(map(bool, scorelines))),
            f"and either side's score could come first. If it is {sides[1].name!r}, as in the "
            f"columns, give {flag('winner_as', 'columns')}; if it is {sides[0].name!r}, give "
            f"{flag('winner_as', 'sides')}.",
        )
    return meanings


def verdict(text: str) -> int | None:
    """Return 1, 0 or -1 for a result such as 'win', 'draw' or '0-2', and None for other text."""
    meaning = _word_meaning(text, _VERDICTS)
    return None if meaning == _UNKNOWN else meaning


def _word_meaning(text: str, words: Mapping[str, int]) -> int:
    if goals := _SCORELINE.fullmatch(text):
        return int(np.sign(int(goals[1]) - int(goals[2])))
    known = words.get(label_key(text), words.get(plain(text), _UNKNOWN))
    return _CHESS.get(text.replace("\N{EN DASH}", "-"), known)


def _as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _legend(winner: Column, meanings: list[int], sides: tuple[Column, Column]) -> Note:
    sizes = sorted({abs(each) for each in meanings} - {0, _UNKNOWN}, reverse=True)
    results = {
        sign * size: f"a win{f' of size {size}' * (len(sizes) > 1)} for {side.name!r}"
        for sign, side in zip((1, -1), sides, strict=True)
        for size in sizes
    } | {0: "a tie"}
    parts = [
        f"{listed(texts, 3)} as {result}"
        for side, result in results.items()
        if (texts := sorted({t for t, m in zip(winner.texts, meanings, strict=True) if m == side}))
    ]
    return Note(READING, f"In {winner.name!r}, read {'; '.join(parts)}.")


def _refuse_numbered_seats(winner: Column, sides: tuple[Column, Column]) -> None:
    """Refuse a 'result' of 0 or 1 beside player0 and player1: a seat, or the first one's score."""
    numbers = {_as_number(text) for text in winner.texts[:-1]}
    seats = [plain(side.name)[-1:] for side in sides]
    named = subject(winner.name) or plain(winner.name).startswith("winn")
    if seats == ["0", "1"] and numbers <= {0, 0.5, 1} and not named:
        ties = ",0.5=0" * (0.5 in numbers)
        raise InputError(
            f"In {winner.name!r}, 1 could mean that {sides[1].name!r} won, or be the score of "
            f"{sides[0].name!r}.",
            f"For the first give {flag('outcomes', '0=1,1=-1' + ties)}, and for the second "
            f"{flag('outcomes', '1=1,0=-1' + ties)}.",
        )


def _refuse_two_readings(winner: Column, sides: tuple[Column, Column], players: set[str]) -> None:
    """Refuse values that fit as names and as sides, unless names are by far the likelier."""
    numbered = any(_as_number(text) is not None for text in winner.texts)
    lettered = len(players) == 2 and plain(sides[0].name).endswith("a")
    if numbered or lettered:
        raise InputError(
            f"Column {winner.name!r} holds {listed(winner.texts[:-1])}, which could be the "
            f"winners' names or say which side won. Choose {flag('winner_as', 'names')} or "
            f"{flag('winner_as', 'sides')}."
        )
