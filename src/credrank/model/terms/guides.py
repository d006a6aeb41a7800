"""What the other judges' votes say of the trusted judge's ranking."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.model.games import Sides
from credrank.model.terms.base import Matrix, Term


class Guides(Term):
    """A coefficient for each ranking by other judges. What they miss is a player's own strength."""

    name, title = "agreement", "the agreement"

    def __init__(self, names: tuple[str, ...], strengths: Floats) -> None:
        self.coords, self.strengths = {"guide": names}, strengths
        self.scale = 1 / len(names)  # so that their sum is seldom over 1

    def of_sides(self, sides: Sides) -> Matrix:
        """Add up the players' strengths in each ranking."""
        return sides.members @ self.strengths


class SharedLuck(Term):
    """Keeps room for what the guides cannot know: unseen players, and shared prompts' luck."""

    name, title, scale = "shared_luck", "the shared luck", 1.0
    in_effects = False

    def __init__(self, players: tuple[str, ...], sds: Floats) -> None:
        self.coords, self.sds = {"player": players}, sds

    def of_sides(self, sides: Sides) -> Matrix:
        """Give each player its own value."""
        return sparse.csr_array(sides.members * self.sds)


def guide_terms(players: tuple[str, ...], guides: Mapping[str, Floats]) -> Iterator[Term]:
    """Make the terms, given each ranking by name and, under no name, the room for shared luck."""
    if names := tuple(filter(None, guides)):
        yield Guides(names, np.column_stack([guides[name] for name in names]))
    if "" in guides:
        yield SharedLuck(players, guides[""])
