"""One strength per player."""

from typing import TYPE_CHECKING

import pandas as pd
from scipy import sparse

from credrank._display import listed
from credrank.data import Data
from credrank.model.terms.base import Matrix, PlayerTerm

if TYPE_CHECKING:
    from credrank.model.spec import Spec


class Strength(PlayerTerm):
    """What each player has of its own, beyond what the other player terms predict."""

    name, title, dim = "strength", "the strength", "player"
    scale_name, fixed_scale_name = "scale", "prior_sd"

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        self.labels, self.scale, self._features = data.players, spec.prior_sd, spec.features

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Every model has strengths."""
        return True

    def matrix(self) -> Matrix:
        """Give each player its own value."""
        return sparse.eye_array(self.size, format="csr")

    def headings(self) -> dict[str, str]:
        """Explain the scale."""
        return {self.scale_name: "Spread of the strengths' prior"}

    def describe(self) -> str:
        """Write the prior."""
        mean = f"a mean linear in {listed(self._features, 99)}" if self._features else "mean 0"
        return f"Strengths had {self._describe_prior(mean)}."
