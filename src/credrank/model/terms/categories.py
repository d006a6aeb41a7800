"""How far each player departs from its overall level in each category."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from credrank.data import Data, category_sizes
from credrank.data.limits import check_categories
from credrank.errors import InputError
from credrank.model.terms.base import VARIANCE_SHAPE, SlotTerm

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

    def headings(self) -> dict[str, str]:
        """Explain the scales."""
        return {
            f"{self.scale_name}[{name}]": f"Spread of deviations in {name}" for name in self.labels
        }

    def describe(self) -> str:
        """Write the prior."""
        return (
            f"In each of {len(self.labels):,} categories, a player's strength was its overall "
            f"level "
            "plus a Normal deviation with mean 0. Each category's variance had an inverse gamma "
            f"prior of shape {VARIANCE_SHAPE:g}, whose rate was estimated from all "
            f"categories."
        )
