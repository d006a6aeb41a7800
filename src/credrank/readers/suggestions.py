"""Pointing out a label that could be the category or the weight. It is never taken unasked."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from credrank._notes import Note
from credrank._options import flag
from credrank.data.categories import hardly_repeat
from credrank.data.vocabulary import plain
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles

# The likeliest first.
_USUAL = (
    "category task taskname subject topic domain discipline language lang subset subtask "
    "benchmark dataset suite repo"
)
_MOST_VALUES = 100
_WEIGHT = re.compile(
    r"(sampl(e|ing)|row|vote|case|match|game|item|question|survey)?(weights?|wt|importance)"
)
LIKELY_CATEGORY, SPARE_WEIGHT = "likely-category", "spare-weight"


def likely_categories(names: Iterable[str]) -> list[str]:
    """Pick out the usual names of a category."""
    plains = {plain(name): name for name in names}
    return [plains[usual] for usual in _USUAL.split() if usual in plains]


def spare_weights(table: Table, roles: Roles, names: Iterable[str]) -> list[Note]:
    """Note a column that says how much each row counts. It is an error unless weights are given."""
    return [
        Note(
            SPARE_WEIGHT,
            f"Column {name!r} may say how much each result counts. To weigh them by it give "
            f"{flag('weight', name)}, and otherwise {roles.ignoring([name])}.",
        )
        for name in names
        if _WEIGHT.fullmatch(plain(name)) and (table.grouped or _varies(table.load([name])[name]))
    ]


def _varies(column: Column) -> bool:
    """Tell numbers that differ from a constant, or from words such as 'heavyweight'."""
    return sum(not re.search(r"[^\W\de]", text) for text in column.texts[:-1] if text) > 1


def suggest_category(columns: Mapping[str, pd.Categorical]) -> list[Note]:
    """Suggest the likeliest column that has a few values and no gaps."""
    for name in likely_categories(columns):
        codes = columns[name].codes
        count = len(pd.unique(codes))
        if (
            1 < count <= _MOST_VALUES
            and np.min(codes) >= 0
            and not hardly_repeat(count, len(codes))
        ):
            text = f"For a result in each {name!r} as well as overall, give"
            return [Note(LIKELY_CATEGORY, f"{text} {flag('category', name)}.")]
    return []
