"""Pointing out a label that could be the category or the weight. It is never taken unasked."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from credrank._options import flag
from credrank.data.categories import hardly_repeat
from credrank.readers.roles import plain

# The likeliest first.
_USUAL = (
    "category task taskname subject topic domain discipline language lang subset subtask "
    "benchmark dataset suite repo"
)
_MOST_VALUES = 100


def likely_categories(names: Iterable[str]) -> list[str]:
    """Pick out the usual names of a category."""
    plains = {plain(name): name for name in names}
    return [plains[usual] for usual in _USUAL.split() if usual in plains]


def category_note(name: str) -> str:
    """Write the suggestion."""
    return f"For a result in each {name!r} as well as overall, give {flag('category', name)}."


def weight_note(name: str) -> str:
    """Write the warning about a column of weights."""
    return (
        f"Column {name!r} is not used. To weigh the results by it give {flag('weight', name)}, and "
        f"otherwise {flag('ignore', [name])}."
    )


def suggest_category(columns: Mapping[str, pd.Categorical]) -> list[str]:
    """Suggest the likeliest column that has a few values and no gaps."""
    for name in likely_categories(columns):
        codes = columns[name].codes
        count = len(pd.unique(codes))
        if (
            1 < count <= _MOST_VALUES
            and np.min(codes) >= 0
            and not hardly_repeat(count, len(codes))
        ):
            return [category_note(name)]
    return []
