"""Checking a user's table of facts about the players."""

from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank.data.labels import as_names, as_text
from credrank.errors import InputError


def feature_table(features: Any, players: tuple[str, ...], wanted: tuple[str, ...]) -> pd.DataFrame:
    """Return the wanted columns, or all, with a row for each player: floats or categoricals."""
    index = pd.Index(players, name="player")
    table = _labelled(pd.DataFrame(index=index) if features is None else features)
    if absent := [name for name in players if name not in table.index]:
        raise InputError(
            f"features has no row for {listed(absent)}; index it by player, and leave blank what "
            "is not known."
        )
    if absent := [name for name in wanted if name not in table]:
        raise InputError(
            f"The spec uses the player feature {listed(absent)}. Pass a table that has it as "
            "features= (--features)."
        )
    table = table.reindex(index=index, columns=wanted or table.columns)
    columns = {name: _as_feature(column) for name, column in table.items()}
    for name, column in columns.items():
        if column.nunique() < 2:
            raise InputError(f"Feature {name!r} is the same for every player; leave it out.")
        if column.dtype == "category" and column.nunique() == column.count():
            raise InputError(f"Feature {name!r} is text that no two players share; leave it out.")
    return pd.DataFrame(columns, index)


def newcomers_table(features: Any, names: list[str], fitted: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each newcomer, in the columns of the fit's table; blank if not given."""
    table = _labelled(features)
    if not len(fitted.columns):
        raise InputError("features cannot apply to a fit that has none.")
    if absent := [name for name in fitted if name not in table]:
        raise InputError(
            f"features lacks the fit's {listed(absent)}. Leave blank what is not known."
        )
    table = table.reindex(index=names, columns=fitted.columns)
    for name in fitted:
        own = table[name]
        table[name] = _as_labels(own) if fitted[name].dtype == "category" else _as_numbers(own)
    return table


def _labelled(features: Any) -> pd.DataFrame:
    if not isinstance(features, pd.DataFrame | pd.Series | dict):
        raise InputError("features must be a data frame indexed by player.")
    table = pd.DataFrame(features)
    table.index = pd.Index(as_names(table.index, None, "player"))
    table.columns = pd.Index(as_names(table.columns, None, "feature"))
    return table


def _as_feature(column: pd.Series) -> pd.Series:
    """Take a column for a group only if nothing in it is a number, or it is categorical."""
    if column.dtype == "category":
        return _as_labels(column)
    if column.dtype.kind == "O" and pd.to_numeric(column, errors="coerce").isna().all():
        return _as_labels(column)
    return _as_numbers(column)


def _as_labels(column: pd.Series) -> pd.Series:
    labels = [None if pd.isna(each) else as_text(each) or None for each in column]
    return pd.Series(labels, column.index, "category", column.name)


def _as_numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce") if column.dtype.kind == "O" else column
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"Feature {column.name!r} holds neither numbers nor text.")
    values = numbers.to_numpy(float, na_value=np.nan)
    if (bad := ~np.isfinite(values) & column.notna().to_numpy()).any():
        raise InputError(
            f"Feature {column.name!r} holds numbers, but {as_text(column[bad].iloc[0])!r} for "
            f"{column.index[bad][0]!r}. Correct that or, for a group, make the column categorical."
        )
    return pd.Series(values, column.index, name=column.name)
