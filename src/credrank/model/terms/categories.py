"""How far each player departs from its overall level in each category."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
import xarray as xr

from credrank._types import Floats
from credrank.data import Data, category_sizes
from credrank.data.limits import check_categories
from credrank.errors import InputError
from credrank.model.games import Games
from credrank.model.terms.base import VARIANCE_SHAPE, Departure, Positions, SlotTerm

if TYPE_CHECKING:
    from credrank.model.spec import Spec


class Categories(SlotTerm):
    """A deviation for each category and player, with a learned scale for each category."""

    name, title, dim = "category_effect", "the deviation", "category"
    scale, scale_name, scale_dims = None, "category_scale", ("category",)

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        if data.categories is None:
            raise InputError("The spec is for data with categories; read it with category=.")
        sizes = category_sizes(data)
        check_categories(len(data.players), len(sizes))
        self.labels, self.players = tuple(sizes.index), data.players
        self.shares = sizes.to_numpy(np.float64) / sizes.sum()

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Tell whether the data came with categories."""
        return spec.category is not None

    def inputs(self, games: Games, a: Positions, b: Positions) -> dict[str, Positions]:
        """Give each game's category."""
        return {"game_category": cast(Positions, games.category).astype(np.int32)}

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Subtract the two sides' deviations in the game's category."""
        category = data["game_category"]
        return values[category, data["player_a"]] - values[category, data["player_b"]]

    def departure(self, posterior: xr.Dataset, games: Games) -> Departure | None:
        """Take a player's deviation in the game's category, less its average one."""
        if (category := games.category) is None:
            return None
        values = posterior[self.name].values.reshape(-1, *self.shape)
        average = self.overall(values)
        return lambda players, rows: (values[:, category[rows], players] - average[:, players]).T

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Average the categories' variances by their shares."""
        return posterior[self.scale_name].values.reshape(-1, len(self.labels)) ** 2 @ self.shares

    def headings(self) -> dict[str, str]:
        """Explain the scales."""
        return {
            f"{self.scale_name}[{name}]": f"Spread of deviations in {name}" for name in self.labels
        }

    def describe(self) -> str:
        """Write the prior."""
        return (
            f"In each of {len(self.labels):,} categories, a player's strength was its overall "
            "level plus a Normal deviation with mean 0. Each category's variance had an inverse "
            f"gamma prior of shape {VARIANCE_SHAPE:g}, whose rate was estimated from all "
            "categories."
        )
