"""What the figures of categories share: the fit, the categories to show, and the marks."""

from collections.abc import Iterable

import pandas as pd

from credrank._display import level
from credrank._options import flag
from credrank.data import category_sizes
from credrank.data.labels import find_label
from credrank.errors import InputError
from credrank.plots.lettering import label
from credrank.plots.sources import Source, as_ranking
from credrank.results.fit import Fit

MOST_CATEGORIES = 60
# By the value of `stands_out`: the marker, and its name in a legend.
STANDS_OUT = {"better": ("^", "Above its overall level"), "worse": ("v", "Below its overall level")}


def with_categories(source: Source) -> Fit:
    """Return the fit, or say why it has no categories to draw."""
    ranking = as_ranking(source)
    root = ranking.root
    if not isinstance(root, Fit):
        raise InputError("A ranking from your own model has no categories to draw.")
    if root.data.categories is None:
        raise InputError(f"The fit has no categories. Read the data with {flag('category')}.")
    if ranking is not root:
        raise InputError(
            "What at and among return is one ranking, with no categories to draw. Pass the fit "
            "itself, and choose with categories= or players=."
        )
    return root


def chosen_categories(fit: Fit, categories: Iterable[object] | None) -> pd.Series:
    """Return the size of each category to draw: those named, in that order, or the largest."""
    sizes = category_sizes(fit.data)
    if categories is None:
        return sizes.sort_values(ascending=False, kind="stable").head(MOST_CATEGORIES)
    many = isinstance(categories, Iterable) and not isinstance(categories, str)
    places = dict.fromkeys(
        find_label(list(sizes.index), name, "category", "categories")
        for name in (categories if many else [categories])
    )
    if not 0 < len(places) <= MOST_CATEGORIES:
        raise InputError(
            f"A plot shows from 1 to {MOST_CATEGORIES} categories, not {len(places):,}."
        )
    return sizes.iloc[list(places)]


def headings(sizes: pd.Series, longest: int = 40) -> list[str]:
    """Name each category, with its size."""
    return [f"{label(name, longest)} ({size:,.0f})" for name, size in sizes.items()]


def category_extent(fit: Fit, sizes: pd.Series) -> str:
    """Say how many of the categories are shown."""
    total = len(category_sizes(fit.data))
    return f"{f'{len(sizes):,} of ' * (len(sizes) < total)}{total:,} categories"


def size_unit(fit: Fit) -> str:
    """Name what a category's size counts."""
    return f"{fit.data.unit}s"


def triangles(prob: float) -> str:
    """Say what the marks of `stands_out` mean."""
    return (
        "A triangle marks a departure from the player's overall level that passes the "
        f"{level(prob)} test of all players and categories at once."
    )
