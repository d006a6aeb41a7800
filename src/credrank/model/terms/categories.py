"""How far each player departs from its overall level in each category."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data.limits import check_categories
from credrank.model.games import CATEGORY, GAME_CATEGORY, Games, Sides
from credrank.model.priors import InverseGamma
from credrank.model.terms.base import Inputs, Matrix, Term, of_side


class Categories(Term):
    """A deviation for each category and player, with a learned scale for each category.

    Attributes
    ----------
    names, shares
        The categories, and how much each counts in a player's overall strength.
    """

    name, title, label = "category_effect", "the deviation", CATEGORY
    scale_name, scale_dims = "category_scale", (CATEGORY,)
    has_outliers = True
    # The common factor is near 0.3, and held loosely.
    scale: InverseGamma = InverseGamma(2.0, 2.0, common=InverseGamma(1.0, 0.1))

    def __init__(self, players: tuple[str, ...], shares: pd.Series) -> None:
        check_categories(len(players), len(shares))
        self.names, self.shares = tuple(shares.index), shares.to_numpy(np.float64)
        self.coords = {CATEGORY: self.names, "player": players}

    def of_sides(self, sides: Sides) -> Matrix:
        """Take the players' deviations in the side's category, or else their average ones."""
        if CATEGORY not in sides.labels:
            return sparse.csr_array(sparse.kron(self.shares[None], sides.members, "csr"))
        own = sides.members.tocoo()
        places = sides.labels[CATEGORY][own.row].astype(np.intp) * self.shape[1] + own.col
        return sparse.csr_array((own.data, (own.row, places)), (own.shape[0], self.size))

    def inputs(self, games: Games, a: Positions, b: Positions) -> Inputs:
        """Give each game's category."""
        return {GAME_CATEGORY: ((), games.labels[CATEGORY].astype(np.int32))}

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Subtract the two sides' deviations in the game's category."""
        cells, first = values.ravel(), data[GAME_CATEGORY] * self.shape[1]
        return of_side(cells, data["player_a"], first) - of_side(cells, data["player_b"], first)

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Average the categories' variances by their shares."""
        return posterior[self.scale_name].values.reshape(-1, len(self.names)) ** 2 @ self.shares
