"""Which labels can serve as categories. A part of the data, such as a fold, need not pass."""

import pandas as pd

from credrank._display import counted
from credrank._options import flag
from credrank.errors import InputError

_FEW = 10


def hardly_repeat(categories: int, size: float) -> bool:
    """Tell whether so many labels of so many questions or games are ids, or nearly."""
    return categories >= size or (categories > _FEW and 2 * categories > size)


def in_order(labels: pd.Categorical) -> pd.Categorical:
    """List the labels that are used, in order of first appearance."""
    return labels.set_categories(labels.categories[pd.unique(labels.codes[labels.codes >= 0])])


def usable_categories(labels: pd.Categorical, size: float, unit: str) -> pd.Categorical:
    """Put the categories that a user chose in order, and refuse those that divide nothing."""
    labels = in_order(labels)
    count = len(labels.categories)
    if count == 1:
        raise InputError(
            f"Every {unit} is in the one category {labels.categories[0]!r}, so there is no other "
            f"to set it against. Leave out {flag('category')}, or name another column."
        )
    if hardly_repeat(count, size):
        raise InputError(
            f"There are {count:,} categories for {counted(size, unit)}, too few in each to tell "
            f"anything. Give {flag('category')} a label that many {unit}s share, such as a subject."
        )
    return labels
