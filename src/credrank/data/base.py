"""What every kind of data has beside its results."""

from dataclasses import KW_ONLY, dataclass, field

from credrank._display import Card
from credrank._notes import Note, warnings_among
from credrank.data.schema import Schema
from credrank.data.selection import Selectable


@dataclass(frozen=True, eq=False, repr=False)
class Results(Card, Selectable):
    """Results, with how they were read and what was found on the way."""

    _: KW_ONLY
    schema: Schema = field(default_factory=Schema)
    findings: tuple[Note, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader chose or left out."""
        return tuple(note.text for note in self.findings)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of the notes that could change a conclusion. Every fit repeats them."""
        return tuple(note.text for note in warnings_among(self.findings))
