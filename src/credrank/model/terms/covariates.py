"""Facts about a match, such as the lead in answer length, that sway its result."""

from collections.abc import Mapping

import numpy as np

from credrank._types import Floats
from credrank.errors import InputError
from credrank.model.games import Games
from credrank.model.terms.base import Matrix, Term

DIMENSION = "covariate"


class Covariates(Term):
    """A coefficient for each of some columns of the log."""

    name, title = "covariate_effect", "the coefficient"
    input_name = "covariates"

    def __init__(self, columns: Mapping[str, Floats]) -> None:
        self.columns = tuple(columns)
        self.coords = {DIMENSION: self.columns}
        for name, values in columns.items():
            if not values.any():
                raise InputError(f"Covariate {name!r} is 0 in every match, so it explains nothing.")
        # Not centred: 0 means that the sides are level, whichever is first.
        self.units = np.array([np.sqrt(np.mean(values**2)) for values in columns.values()])

    def of_games(self, games: Games) -> Matrix:
        """Return the games' covariates."""
        return np.column_stack([games.covariates[name] for name in self.columns])

    def titles(self) -> list[str]:
        """Name each coefficient by its column."""
        return list(map(repr, self.columns))
