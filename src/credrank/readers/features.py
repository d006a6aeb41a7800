"""A table of player features: names in the first column, numbers in the rest."""

import os
from pathlib import Path

import pandas as pd

from credrank._files import note_input
from credrank.data.tables import Table, complete_rows
from credrank.errors import InputError
from credrank.readers import files
from credrank.readers.text import reading


def read_features(source: str | os.PathLike[str], wanted: tuple[str, ...]) -> pd.DataFrame:
    """Read the wanted columns, or all of them, indexed by player."""
    path = Path(source).expanduser()
    with reading(path):
        table = files.open_file(path, {})
        if not isinstance(table, Table) or len(table.columns) < 2:
            raise InputError("Features need a column of players, then columns of numbers.")
        note_input(path)
        player, *others = table.columns
        columns = table.load([player, *(name for name in others if name in (wanted or others))])
        columns = complete_rows(columns, {player: columns[player].blank()}, False, [])
        names = list(columns.pop(player).names())
        for column in columns.values():
            column.refuse_thousands(",")
        return pd.DataFrame({name: column.numbers() for name, column in columns.items()}, names)
