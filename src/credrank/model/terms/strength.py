"""One strength per player."""

import numpy as np
import xarray as xr

from credrank._types import Floats
from credrank.model.games import Sides
from credrank.model.priors import LEARNED, ScalePrior
from credrank.model.terms.base import Matrix, Term


class Strength(Term):
    """What each player has of its own, beyond what the other terms predict."""

    name, title = "strength", "the strength"
    scale_name, fixed_scale_name = "scale", "prior_sd"
    has_outliers, in_effects = True, False

    def __init__(self, players: tuple[str, ...], scale: float | ScalePrior = LEARNED) -> None:
        self.coords, self.scale = {"player": players}, scale

    def of_sides(self, sides: Sides) -> Matrix:
        """Give each player its own value."""
        return sides.members

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Square the scale."""
        return np.array(posterior[self.scale_name] if self.learned else self.scale).ravel() ** 2
