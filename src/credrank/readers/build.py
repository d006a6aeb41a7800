"""From rows to the fields of one of the three kinds of data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credrank._options import Options
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.labels import case_clashes
from credrank.data.schema import Schema
from credrank.data.win_table import CLUSTER_NAMES, doubtful_counts
from credrank.readers.names import doubtful_names
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    MATCHES,
    METADATA,
    RESPONSES,
    STYLE,
    Rows,
    as_notes,
    number_sides,
)
from credrank.readers.tensor import response_fields

_KINDS: dict[str, type[Data]] = {RESPONSES: Responses, MATCHES: Matches, COUNTS: WinTable}


def build(rows: Rows, options: Options) -> Data:
    """Make the kind of data that the rows hold."""
    return _KINDS[rows.kind](**data_fields(rows, options))


def data_fields(rows: Rows, options: Options) -> dict[str, Any]:
    """Return the arguments of that kind."""
    fields = (response_fields if rows.kind == RESPONSES else _pair_fields)(rows, options)
    notes = fields.pop("notes")
    return fields | checked_notes(fields, notes, options)


def checked_notes(
    fields: Mapping[str, Any], notes: Sequence[Any], options: Options
) -> dict[str, Any]:
    """Return the notes and the warnings, with the doubts that apply to every layout."""
    notes = [*notes, *case_clashes(fields["players"])]
    notes += doubtful_names(fields["players"], "player", options)
    notes += doubtful_names(fields.get("questions", ()), "question", options)
    if "wins_a" in fields:
        notes += doubtful_counts(fields["wins_a"], fields["wins_b"], fields["tied"])
    return {"findings": as_notes(notes)}


def _pair_fields(rows: Rows, options: Options) -> dict[str, Any]:
    values = rows.values
    players, a, b = number_sides(values, options.get("players"))
    fields = {
        "players": players,
        "a": a,
        "b": b,
        "clusters": values["cluster"].codes if "cluster" in values else None,
        "categories": values.get("category"),
        "metadata": rows.named(METADATA),
        "notes": rows.notes,
    }
    if rows.kind == COUNTS:
        counts = {role: values[role] for role in ("wins_a", "wins_b", "tied")}
        if "cluster" in values:
            fields["metadata"] = rows.named(METADATA) | {CLUSTER_NAMES: values["cluster"]}
        return fields | counts | {"seated": np.logical_not(values.get("neutral", False))}
    covariates, style, grades = rows.named(COVARIATE), rows.named(STYLE), values["outcome"]
    return fields | {
        "outcome": np.sign(grades),
        "grades": grades if np.abs(grades).max() > 1 else None,
        "shares": values.get("share"),
        "weights": values.get("weight"),
        "style": tuple(style),
        "dates": values.get("date"),
        "neutral": values.get("neutral"),
        "covariates": covariates | style,
        "schema": Schema({"covariates": tuple(covariates) if "covariates" in options else ()}),
    }
