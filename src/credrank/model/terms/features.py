"""Facts about the players, such as a model's size, that predict their strengths."""

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank.data.labels import as_names
from credrank.errors import InputError
from credrank.model.games import Sides
from credrank.model.terms.base import Matrix, Term


class Features(Term):
    """A coefficient for each column of the players' table."""

    name, title = "feature_effect", "the coefficient"

    def __init__(self, table: pd.DataFrame) -> None:
        values = table.to_numpy(np.float64)
        self.coords, self.units = {"feature": tuple(table.columns)}, values.std(axis=0)
        self._centred = values - values.mean(axis=0)

    def of_sides(self, sides: Sides) -> Matrix:
        """Add up the centred features."""
        return sides.members @ self._centred


def feature_table(
    features: pd.DataFrame | None, players: tuple[str, ...], wanted: tuple[str, ...]
) -> pd.DataFrame:
    """Check a user's table, and return the wanted columns (or all) with a row for each player."""
    index = pd.Index(players, name="player")
    features = pd.DataFrame(index=index) if features is None else features
    if not isinstance(features, pd.DataFrame | pd.Series | dict):
        raise InputError("features must be a data frame indexed by player.")
    table = pd.DataFrame(features)
    table.index = pd.Index(as_names(table.index, None, "player"))
    table.columns = pd.Index(as_names(table.columns, None, "feature"))
    if absent := [name for name in players if name not in table.index]:
        raise InputError(f"features has no row for {listed(absent)}; index it by player.")
    if absent := [name for name in wanted if name not in table]:
        raise InputError(
            f"The spec uses the player feature {listed(absent)}. Pass a table that has it as "
            "features= (--features)."
        )
    table = table.reindex(index=index, columns=wanted or table.columns)
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(f"Feature {name!r} is not numeric; code categories as 0/1 columns.")
        if not (finite := np.isfinite(column.to_numpy(float, na_value=np.nan))).all():
            raise InputError(f"Feature {name!r} is missing for {listed(index[~finite])}.")
        if column.nunique() == 1:
            raise InputError(f"Feature {name!r} is the same for every player; leave it out.")
    return table.astype(np.float64)
