"""Bringing the contents of an older saved fit up to the current format, a version at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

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


def _from_version_4(old: Contents) -> Contents:
    """Give scales by name, and turn the two forms of reshaping into one list of steps."""
    given = old["terms"]
    terms, names = given["terms"], {"strength": "scale", "category_effect": "category_scale"}
    names["form"] = "form_spread"
    scales = {names.get(t["name"], f"{t['name']}_scale"): np.sqrt(t["variance"]) for t in terms}
    scales["form_memory"] = given.get("memory")
    if pooled := "pooling_weights" in given:
        scales["category_scale_common"] = np.sqrt(given["pooling_variance_rate"] / 2)
    new = {
        name: given[name] for name in ("terms", "mode", "likelihood_weight", "bound", "widening")
    }
    new["weights"] = given["pooling_weights"] if pooled else np.array([new["likelihood_weight"]])
    owners = np.repeat([term["name"] for term in terms], [term["size"] for term in terms])
    local, shared = (
        np.flatnonzero((owners == "category_effect") == each) for each in (True, False)
    )
    steps: Any = (
        None if given["reshaping"] is None else [(shared, given["reshaping"], local[:0], None)]
    )
    if steps and pooled:
        coupling, stretch = given["pooling_coupling"], given["pooling_stretch"]
        blocks = zip(local.reshape(len(stretch), -1), stretch, coupling, strict=True)
        steps = [
            *((places, own, shared, own @ tied) for places, own, tied in blocks),
            (shared, given["reshaping"], local, np.hstack(given["pooling_feedback"])),
            (local, None, shared, -np.vstack(coupling)),
        ]
    if "lean_gains" in given:
        order = np.argsort(np.r_[shared, local])
        for name in ("gains", "sds"):
            own = np.ravel(given[f"pooling_{name}"] if pooled else [])
            new[f"outer_{name}"] = np.r_[given[f"lean_{name}"], own][order]
        new["outer_unmeasured"] = np.pad(given["lean_flat"], ((0, len(local)), (0, 0)))[order]
    return old | {"terms": new | {"scales": scales, "steps": steps}}


def _from_version_5(old: Contents) -> Contents:
    """Name the only prior and order of players that there were. Nothing was left to the data."""
    prior = {
        "scale_prior": "inverse-gamma",
        "circuits": False,
        "outliers": False,
        "stopped_last": False,
        "judge": False,
    }
    spec = {"order_effect": False, "dynamic": False} | old["about"]["spec"] | prior
    return old | {
        "about": old["about"] | {"spec": spec, "choices": {}},
        "terms": old["terms"] | {"circuits": None},
        "features": old["features"] | {"labels": {}},
    }


# The step that leads from each version to the next.
MIGRATIONS: dict[int, Callable[[Contents], Contents]] = {
    1: _from_version_1,
    2: _from_version_2,
    3: _from_version_3,
    4: _from_version_4,
    5: _from_version_5,
}
