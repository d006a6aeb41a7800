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


def _from_version_3(old: Contents) -> Contents:
    """Gather the columns' names into a schema, and give each note a level."""
    data = dict(old["data"])
    notes, warnings = data.pop("notes", []), data.pop("warnings", [])
    columns = data.pop("named_columns", {}) | {"covariates": data.pop("asked_covariates", [])}
    scale = {name: data.get(name) for name in ("better", "tolerance")}
    findings: list[Any] = [
        {"code": "saved", "text": text, "level": "warning" if text in warnings else "note"}
        | {"players": []}
        for text in dict.fromkeys([*notes, *warnings])
    ]
    return old | {
        "data": data | {"schema": {"columns": columns, "scale": scale}, "findings": findings}
    }


# The step that leads from each version to the next.
MIGRATIONS: dict[int, Callable[[Contents], Contents]] = {
    1: _from_version_1,
    2: _from_version_2,
    3: _from_version_3,
}
