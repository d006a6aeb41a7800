"""Bringing the contents of an older saved fit up to the current format, a version at a time."""

from collections.abc import Callable
from typing import Any

Contents = dict[str, Any]  # "about" and each group: a mapping or, for draws, a data set


def _from_version_1(old: Contents) -> Contents:
    """Name the terms, which version 1 stored by position. It had one engine."""
    geometry, posterior = old["geometry"], old["posterior"]
    order = "strength", "feature_effect", "order_effect", "covariate_effect", "log_tie_odds"
    terms = [
        {
            "name": name,
            "size": posterior[name][0, 0].size,
            "variance": geometry["variance"] if name == "strength" else 4.0,
        }
        for name in order
        if name in posterior
    ]
    kept = {name: geometry[name] for name in ("mode", "bound", "reshaping", "widening")}
    return old | {
        "about": old["about"]
        | {"engine": "compiled", "columns": old["about"]["spec"]["covariates"]},
        "terms": kept | {"terms": terms, "likelihood_weight": geometry["weight"]},
    }


def _from_version_2(old: Contents) -> Contents:
    """Change nothing: the fields that version 3 added to the data have defaults."""
    return old


# The step that leads from each version to the next.
MIGRATIONS: dict[int, Callable[[Contents], Contents]] = {1: _from_version_1, 2: _from_version_2}
