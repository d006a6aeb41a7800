"""What the players of a division, a rung of a ladder or a generation have in common."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.model.games import Games, Sides
from credrank.model.priors import HalfNormal
from credrank.model.terms.base import Matrix, Term


class Circuits(Term):
    """A coefficient for each pattern of the schedule; `credrank.model.schedule` finds those.

    Without it, the prior says that all large groups of players have the same mean.

    Attributes
    ----------
    patterns : ndarray of shape (players, circuits)
        What a coefficient of 1 adds to each strength.
    """

    name, title = "circuit", "the circuit"
    # One circuit says little of its scale, and weight near zero would pull divisions level.
    scale = HalfNormal(1.5, freedom=3)
    in_effects = False

    def __init__(self, patterns: Floats) -> None:
        self.patterns = patterns
        self.coords = {"pattern": tuple(str(n + 1) for n in range(patterns.shape[1]))}

    def of_sides(self, sides: Sides) -> Matrix:
        """Add up the players' places in each pattern."""
        return sides.members @ self.patterns

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Add none: a newcomer belongs to the circuit in which it turns up."""
        return np.zeros(1)

    def of_newcomers(self, games: Games, known: NDArray[np.bool_]) -> Floats:
        """Give players who are not `known` the mean patterns of those in their game who are."""
        difference = games.difference.members
        others = abs(difference[:, np.flatnonzero(known)])
        typical = (
            others @ self.patterns[np.flatnonzero(known)] / others.sum(axis=1).clip(1)[:, None]
        )
        return typical * (difference @ ~known)[:, None]
