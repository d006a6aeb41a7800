"""Columns that a table has only when an option names them: 'index', its path and nested keys."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from credrank._options import Options
from credrank.readers.formats.json_files import dig
from credrank.readers.formats.table import Table
from credrank.readers.roles import named_columns
from credrank.readers.rows import one_name

_SEARCHED_COLUMNS = 100


def with_derived(table: Table, options: Options) -> Table:
    """Add each such column, made from one that the table has."""
    present, real = set(map(str.casefold, table.columns)), len(table.columns)
    recipes: dict[str, tuple[int, Callable[[pd.Series], Any]]] = {}
    for name in named_columns(options):
        head, _, path = name.partition(".")
        if name.casefold() in present:
            continue
        if name == "index":
            recipes[name] = 0, partial(_row_labels, table)
        elif text := {"file": table.name, **table.parts}.get(name):
            recipes[name] = 0, partial(_throughout, text)
        elif head in table.columns and _has_key(table, head, path):
            recipes[name] = table.columns.index(head), partial(_values_at, path)
    made = list(recipes.values())

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        sources = list({at if at < real else made[at - real][0] for at in positions})
        loaded = dict(zip(sources, table.fetch(sources, limit), strict=True))
        return [
            loaded[at] if at < real else pd.Series(made[at - real][1](loaded[made[at - real][0]]))
            for at in positions
        ]

    columns = [*table.columns, *recipes]
    return replace(table, columns=columns, fetch=fetch, stream=None) if recipes else table


def nested_names(table: Table) -> list[str]:
    """List the dotted names of the first row's nested values."""
    first = table.load(table.columns[:_SEARCHED_COLUMNS], 1)
    records = {
        n: cell for n, each in first.items() for cell in each.cells if isinstance(cell, dict)
    }
    return list(pd.json_normalize(records)) if records else []


def _throughout(text: str, cells: pd.Series) -> pd.Categorical:
    return one_name(text, len(cells))


def _has_key(table: Table, head: str, path: str) -> bool:
    return any(dig(cell, path) is not None for cell in table.load([head])[head].cells)


def _row_labels(table: Table, cells: pd.Series) -> Any:
    return range(1, len(cells) + 1) if table.row_labels is None else table.row_labels[: len(cells)]


def _values_at(path: str, cells: pd.Series) -> pd.Series:
    return pd.Series([dig(cell, path) for cell in cells], dtype=object)
