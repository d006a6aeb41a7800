"""Home advantage, or a judge's bias toward the first answer."""

import numpy as np

from credrank.model.games import Games
from credrank.model.terms.base import Matrix, Term


class OrderEffect(Term):
    """The advantage of the side that is at home or first."""

    name, title = "order_effect", "the order effect"
    input_name = "a_is_first"

    def of_games(self, games: Games) -> Matrix:
        """Mark the games that are not neutral."""
        return games.seated.astype(np.float64)
