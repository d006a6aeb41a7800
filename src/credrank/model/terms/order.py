"""Home advantage, or a judge's bias toward the first answer."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from credrank.data import Data, Matches, WinTable
from credrank.errors import InputError
from credrank.model.games import Games
from credrank.model.terms.base import GameTerm, Matrix

if TYPE_CHECKING:
    from credrank.model.spec import Spec


class OrderEffect(GameTerm):
    """The advantage of the side that is at home or first."""

    name, title = "order_effect", "the order effect"
    input_name = "a_is_first"

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        if not _has_seats(data):
            raise InputError(
                "An order effect needs games in which one side was at home or first, and this "
                "data has none: every game is neutral, or only winners and losers are recorded."
            )

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Follow ``order_effect=``."""
        return spec.order_effect

    def matrix(self, games: Games) -> Matrix:
        """Mark the games that are not neutral."""
        return games.seated.astype(np.float64)

    def for_part(self, spec: "Spec", part: Matches | WinTable) -> "Spec":
        """Drop the effect where every game is neutral."""
        return replace(spec, order_effect=_has_seats(part))

    def headings(self) -> dict[str, str]:
        """Explain the effect."""
        return {self.name: "Advantage of the first side"}

    def describe(self) -> str:
        """Write the effect and its prior."""
        return (
            "An order effect allowed for the advantage of the side that was first or at home, "
            f"with {self._describe_prior()}."
        )


def _has_seats(data: Data) -> bool:
    return bool(Games.of(data if isinstance(data, Matches) else data.win_table()).seated.any())
