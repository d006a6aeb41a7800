"""Facts about the players that predict their strengths: numbers such as size, and groups."""

import re
from collections.abc import Iterator
from zlib import crc32

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.model.games import Sides
from credrank.model.grouping import marks
from credrank.model.noise import fixed_noise
from credrank.model.priors import LEARNED
from credrank.model.terms.base import Matrix, Term, parameter_draws


class Features(Term):
    """A coefficient for each column of numbers. A missing number counts as the column's mean."""

    name, title = "feature_effect", "the coefficient"

    def __init__(self, table: pd.DataFrame) -> None:
        values = table.to_numpy(np.float64)
        self.coords, self.units = {"feature": tuple(table.columns)}, np.nanstd(values, axis=0)
        self._means = np.nanmean(values, axis=0)
        self._centred = np.nan_to_num(values - self._means)

    def of_sides(self, sides: Sides) -> Matrix:
        """Add up the centred features."""
        return sides.members @ self._centred

    def newcomers(self, posterior: xr.Dataset, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Apply the coefficients to what is known of each; the rest varies as the field's does."""
        values = table.reindex(columns=self.coords["feature"]).to_numpy(np.float64) - self._means
        draws = posterior[self.name].values.reshape(-1, self.size).T
        patterns, of_each = np.unique(np.isnan(values), axis=0, return_inverse=True)
        spreads = np.array([((self._centred * gaps) @ draws).var(axis=0) for gaps in patterns])
        return np.nan_to_num(values) @ draws, spreads[of_each.ravel()]


class MissingFeatures(Term):
    """What a player's missing numbers would have added, under a wide prior."""

    name, title, in_effects = "missing_feature_effect", "the missing features", False

    def __init__(self, lacking: pd.Series) -> None:
        self.coords = {"incomplete_player": tuple(lacking.index[lacking])}
        self._places = np.flatnonzero(lacking)

    def of_sides(self, sides: Sides) -> Matrix:
        """Give each such player its own value."""
        return sides.members[:, self._places]

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Add none, since the features allow for a newcomer's gaps."""
        return np.zeros(1)


class Group(Term):
    """What the players with one label, such as a lab, have in common.

    One with no label is a group by itself.
    """

    scale = LEARNED

    def __init__(self, labels: pd.Series) -> None:
        self.column = str(labels.name)
        stem = re.sub(r"\W", "_", self.column)
        self.name, self.title = f"{stem}_group", f"the groups of {self.column!r}"
        alone = [f"{player} alone" for player in labels.index]
        self._codes, names = pd.factorize(labels.astype(object).where(labels.notna(), alone))
        self.coords = {f"{stem}_label": tuple(names)}

    def of_sides(self, sides: Sides) -> Matrix:
        """Count the side's players in each group."""
        return sides.members @ marks(self._codes, self.size)

    def newcomers(self, posterior: xr.Dataset, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """Give each the value of its group or, if that is new or unknown, one from the prior."""
        labels = table.reindex(columns=[self.column])[self.column]
        places: NDArray[np.intp] = pd.Index(*self.coords.values()).get_indexer(labels)
        draws = parameter_draws([self], posterior)
        scale = posterior[self.scale_name].values.ravel() if self.learned else draws.std(axis=0)
        known = (places >= 0)[:, None]
        # Newcomers with the same new label share one value.
        codes, new = pd.factorize(labels)
        shared = (fixed_noise(crc32(self.name.encode()), len(new) + 1, len(scale)) * scale)[codes]
        blank = (codes < 0)[:, None]
        return np.where(known, draws[places], shared * ~blank), blank * scale**2


def feature_terms(table: pd.DataFrame) -> Iterator[Term]:
    """Make the terms of a checked table, whose groups are categorical."""
    numbers = table.select_dtypes("number")
    if len(numbers.columns):
        yield Features(numbers)
        if (lacking := numbers.isna().any(axis=1)).any():
            yield MissingFeatures(lacking)
    yield from (Group(labels) for _, labels in table.select_dtypes("category").items())
