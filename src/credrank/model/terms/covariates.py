"""Facts about a match, such as the lead in answer length, that sway its result."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank.data import Data, Matches, WinTable
from credrank.errors import InputError
from credrank.model.games import Games
from credrank.model.terms.base import GameTerm, Matrix

if TYPE_CHECKING:
    from credrank.model.spec import Spec


class Covariates(GameTerm):
    """A coefficient for each named column of the log."""

    name, title, dim = "covariate_effect", "the coefficient", "covariate"
    input_name = "covariates"

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        self.labels = spec.covariates
        columns = [cast(Matches, data).covariates[name] for name in self.labels]
        for name, values in zip(self.labels, columns, strict=True):
            if not values.any():
                raise InputError(f"Covariate {name!r} is 0 in every match, so it explains nothing.")
        # Not centred: 0 means that the sides are level, whichever is first.
        self.units = np.array([np.sqrt(np.mean(values**2)) for values in columns])

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Tell whether the spec names any covariate."""
        return bool(spec.covariates)

    @classmethod
    def columns(cls, spec: "Spec") -> tuple[str, ...]:
        """Follow ``covariates=``."""
        return spec.covariates

    def matrix(self, games: Games) -> Matrix:
        """Return the games' covariates."""
        return np.column_stack([games.covariates[name] for name in self.labels])

    def for_part(self, spec: "Spec", part: Matches | WinTable) -> "Spec":
        """Drop the covariates that are 0 throughout."""
        columns = Games.of(part, self.labels).covariates
        return replace(spec, covariates=tuple(name for name in columns if columns[name].any()))

    def titles(self) -> list[str]:
        """Name each coefficient by its column."""
        return list(map(repr, self.labels))

    def describe(self) -> str:
        """Write the adjustment and its prior."""
        return (
            f"Each game's log-odds were adjusted linearly for {listed(self.labels, 99)}; each "
            f"standardised coefficient had {self._describe_prior()}."
        )
