"""What a reader or a check found. Code reads a note's code, and people its text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

# The code of a note that says how an input was read, and so may hold for many inputs at once.
READING = "reading"
NAMED_BY_FILE, INCOMPLETE = "named-by-file", "incomplete"
CLUSTERED, LIKELY_CLUSTER = "clustered", "likely-cluster"


@dataclass(frozen=True)
class Note:
    """One finding.

    Attributes
    ----------
    level
        A warning is a fact that could change a conclusion, and that no option mends.
    players
        Those whom it is about; none if it is about all.
    """

    code: str
    text: str
    level: Literal["note", "warning"] = "note"
    players: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return self.text

    def within(self, place: str) -> "Note":
        """Say which input it is about."""
        return replace(self, text=f"{place}: {self.text}")

    def concerns(self, players: Iterable[str]) -> bool:
        """Tell whether it bears on a ranking of only these players."""
        return not self.players or not self.players.isdisjoint(players)


def warning(code: str, text: str, players: Iterable[str] = ()) -> Note:
    """Make a note that every fit repeats."""
    return Note(code, text, "warning", frozenset(players))


def warnings_among(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Keep the warnings."""
    return tuple(note for note in notes if note.level == "warning")


def warning_lines(warnings: Iterable[str]) -> list[str]:
    """Mark each warning as one, to stand among other sentences."""
    return [f"Warning: {each}" for each in warnings]
