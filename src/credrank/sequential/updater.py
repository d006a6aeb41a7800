"""What every sequential updater provides. `elo` is the shortest example.

List a new one in `registry`, and every table of the comparison includes it. Its dataclass fields
are its settings. Compile its loop with `credrank._compiled.kernel`. An update must touch only the
players of its game: within a question, games come in an order that suits the processor.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._display import listed
from credrank._types import Floats
from credrank.data.labels import as_names, find_player
from credrank.errors import InputError, check_number
from credrank.sequential.stream import Games, Stream

Positions = NDArray[np.integer]
PerPlayer = float | Mapping[str, float]


def side_sum(values: Floats, side: Positions) -> Floats:
    """Add up a value of each player over each side."""
    return values[side] if side.ndim == 1 else values[side].sum(axis=1, where=side >= 0)


@dataclass(eq=False)
class Updater(ABC):
    """One run of a rating system. A subclass's keyword fields are its settings.

    Its `__post_init__` checks them, fills in those that depend on the stream, and sets up
    the state.
    """

    stream: Stream
    _: KW_ONLY

    label: ClassVar[str]
    # The tie policy on responses, unless the user gives one.
    response_ties: ClassVar[str] = "correct_draw_only"
    # Settings that tuning tries, in every combination.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    # Whether a comparison runs it only on request.
    optional: ClassVar[bool] = False

    @property
    @abstractmethod
    def log_odds_per_point(self) -> float:
        """The factor that takes a rating to the common scale."""

    @abstractmethod
    def update(self, games: Games) -> None:
        """Play a batch of games."""

    @abstractmethod
    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return new arrays of the ratings and their deviations after so many events."""

    def lead(self, a: Positions, b: Positions) -> Floats:
        """Return the log-odds that `a` beats `b` in a decisive game, after the last event.

        The sides are players or line-ups, as in `Games`.
        """
        rating, _ = self.read(self.stream.events)
        return (side_sum(rating, a) - side_sum(rating, b)) * self.log_odds_per_point

    def tie_chance(self, a: Positions, b: Positions) -> Floats | None:
        """Return the chance of a tie likewise, if the method has a forecast of it."""
        return None

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        return []

    @classmethod
    def setting_names(cls) -> list[str]:
        """List the settings that the updater takes."""
        return [field.name for field in fields(cls) if field.kw_only]

    @classmethod
    def check_names(cls, settings: Iterable[str]) -> None:
        """Refuse a setting that neither the updater nor its stream takes."""
        valid = [*cls.setting_names(), "tie_handling"]
        if unknown := [name for name in settings if name not in valid]:
            raise InputError(
                f"{cls.label} has no setting {listed(unknown)}; it takes {listed(valid, 99)}."
            )

    def _per_player(self, name: str, *, above: float | None = None) -> Floats:
        """Spread a setting over the players; those that a mapping omits get the default."""
        value, players = getattr(self, name), self.stream.players
        if not hasattr(value, "items"):
            return np.full(len(players), check_number(name, value, above=above))
        values = np.full(len(players), getattr(type(self), name))
        for player, (_, number) in zip(
            as_names(value.keys(), None, "player"), value.items(), strict=True
        ):
            checked = check_number(f"{name} of {player!r}", number, above=above)
            values[find_player(players, player)] = checked
        return values
