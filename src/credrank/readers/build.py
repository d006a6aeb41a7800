"""From rows to the fields of one of the three kinds of data."""

from typing import Any

import numpy as np

from credrank._options import Options
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.labels import case_clashes, near_twins
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    MATCHES,
    METADATA,
    RESPONSES,
    Caution,
    Rows,
    number_names,
)
from credrank.readers.tensor import response_fields

_KINDS: dict[str, type[Data]] = {RESPONSES: Responses, MATCHES: Matches, COUNTS: WinTable}


def build(rows: Rows, options: Options) -> Data:
    """Make the kind of data that the rows hold."""
    return _KINDS[rows.kind](**data_fields(rows, options))


def data_fields(rows: Rows, options: Options) -> dict[str, Any]:
    """Return the arguments of that kind. Its names are checked by one rule in every layout."""
    fields = (response_fields if rows.kind == RESPONSES else _pair_fields)(rows, options)
    notes = [*fields["notes"], *case_clashes(fields["players"])]
    notes += near_twins(fields["players"], "player")
    return fields | {"notes": notes, "warnings": [n for n in notes if isinstance(n, Caution)]}


def _pair_fields(rows: Rows, options: Options) -> dict[str, Any]:
    values = rows.values
    players, (a, b) = number_names([values["a"], values["b"]], options.get("players"))
    fields = {
        "players": players,
        "a": a,
        "b": b,
        "clusters": values["cluster"].codes if "cluster" in values else None,
        "metadata": rows.named(METADATA),
        "notes": rows.notes,
    }
    if rows.kind == COUNTS:
        counts = {role: values[role] for role in ("wins_a", "wins_b", "tied")}
        return fields | counts | {"seated": np.logical_not(values.get("neutral", False))}
    covariates = rows.named(COVARIATE)
    return fields | {
        "outcome": values["outcome"],
        "dates": values.get("date"),
        "neutral": values.get("neutral"),
        "covariates": covariates,
        "asked_covariates": tuple(covariates) if "covariates" in options else (),
    }
