"""The three kinds of data: validated, labelled and immutable."""

from dataclasses import replace

import numpy as np
import pandas as pd

from credrank.data.matches import Matches
from credrank.data.responses import Responses
from credrank.data.win_table import WinTable

Data = Responses | Matches | WinTable

__all__ = [
    "Data",
    "Matches",
    "Responses",
    "WinTable",
    "category_shares",
    "category_sizes",
    "count_ties",
    "from_responses",
    "has_partial_credit",
    "has_teams",
    "independent_units",
    "on_any_scale",
    "result_count",
    "without_categories",
]


def from_responses(data: Data) -> bool:
    """Tell whether the games come from comparing answers to the same questions."""
    return isinstance(data, Responses) or data.tied_wrong is not None


def category_sizes(data: Data) -> pd.Series:
    """Count the questions or the games in each category."""
    if data.categories is None:
        return pd.Series(dtype=float)
    each = data.wins_a + data.tied + data.wins_b if isinstance(data, WinTable) else None
    names = data.categories.categories
    return pd.Series(np.bincount(data.categories.codes, each, len(names)), names.astype(str))


def category_shares(data: Data) -> pd.Series:
    """Return how much each category counts in the whole: by its size, or its results' weights."""
    sizes = category_sizes(data)
    if data.weights is not None and data.categories is not None:
        sizes = pd.Series(np.bincount(data.categories.codes, data.weights, len(sizes)), sizes.index)
    return sizes / sizes.sum()


def independent_units(data: Data) -> tuple[int, str]:
    """Count and name what the intervals treat as drawn independently."""
    if data.clusters is not None:
        return int(data.clusters.max()) + 1, "cluster"
    return result_count(data), data.unit


def result_count(data: Data) -> int:
    """Count the questions or the games."""
    return round(np.sum(data.results())) if isinstance(data, WinTable) else data.row_count


def without_categories(data: Data) -> Data:
    """Return the same results as one whole."""
    return data if data.categories is None else replace(data, categories=None)


def on_any_scale(data: Data | None) -> bool:
    """Tell whether the data holds scores in their own units, which are not chances."""
    return data is not None and data.better is not None


def has_teams(data: Data | None) -> bool:
    """Tell whether some sides have several players."""
    return data is not None and data.teams is not None


def count_ties(data: Data) -> float:
    """Count the tied games; a log of matches needs no win table for that."""
    tied = data.outcome == 0 if isinstance(data, Matches) else data.win_table().tied
    return float(tied.sum())


def has_partial_credit(data: Data) -> bool:
    """Tell whether any response is neither right nor wrong."""
    if not isinstance(data, Responses) or data.better:
        return False
    rows = data.successes if data.scores is None else data.scores
    return any((row > np.floor(row)).any() for row in rows)
