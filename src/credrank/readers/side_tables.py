"""Tables that describe the players or the questions: names in the first column, then facts."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._files import note_input
from credrank.data.labels import as_names
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.formats import open_file
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table, frame_table
from credrank.readers.formats.text import reading
from credrank.readers.rows import complete_rows

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false", re.I)


def read_features(source: str | os.PathLike[str], wanted: tuple[str, ...]) -> pd.DataFrame:
    """Read the wanted columns, or all of them, indexed by player."""
    with opened(source) as table:
        names, columns = _named_rows(
            table, wanted, "Features need a column of players, then columns of numbers or groups."
        )
        return pd.DataFrame({name: _feature(column) for name, column in columns.items()}, names)


def _feature(column: Column) -> NDArray[Any]:
    """Read numbers with gaps or, if no cell is a number, the labels of a group."""
    if not any(map(_NUMBER.fullmatch, column.texts)):
        return np.array(column.names(), object)
    column.refuse_thousands(",")
    return column.numbers()


def read_standing(source: str | os.PathLike[str]) -> pd.Series:
    """Read each player's points, from the column so named."""
    rule = "A standing needs the players in its first column, and a column 'points'."
    with opened(source) as table:
        others = table.columns[1:] if isinstance(table, Table) else []
        wanted = [name for name in others if plain(name) in ("points", "pts")]
        if len(wanted) != 1:
            raise InputError(rule)
        names, columns = _named_rows(table, tuple(wanted), rule)
        columns[wanted[0]].refuse_thousands(",")
        return pd.Series(columns[wanted[0]].numbers(), names)


def read_prices(source: str | os.PathLike[str]) -> pd.Series:
    """Read each player's cost."""
    rule = "A file of costs needs two columns: the players, and one number for each."
    with opened(source) as table:
        names, columns = _named_rows(table, (), rule)
        column, *others = columns.values()
        if others:
            raise InputError(rule)
        column.refuse_thousands(",")
        return pd.Series(column.numbers(), names)


def read_metadata(source: object) -> dict[str, pd.Series]:
    """Read columns of labels, indexed by question."""
    with opened(source) as table:
        names, columns = _named_rows(
            table, (), "Metadata needs a column of questions, then columns of labels."
        )
        index = pd.Index(as_names(names, None, "question"))
        return {name: pd.Series(column.labels(), index) for name, column in columns.items()}


@contextmanager
def opened(source: object) -> Iterator[object]:
    """Give the table of a frame or a file, and name the file in any error."""
    if not isinstance(source, str | os.PathLike):
        yield frame_table(source)
        return
    path = Path(source).expanduser()
    with reading(path):
        yield open_file(path, {})
        note_input(path)


def _named_rows(
    table: object, wanted: tuple[str, ...], rule: str
) -> tuple[list[str], dict[str, Column]]:
    if not isinstance(table, Table) or len(table.columns) < 2:
        raise InputError(rule)
    first, *others = table.columns
    columns = table.load([first, *(name for name in others if name in (wanted or others))])
    columns = complete_rows(columns, {first: columns[first].blank()}, False, [])
    return list(columns.pop(first).names()), columns
