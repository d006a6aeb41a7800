"""A square table of wins, in which the row beats the column."""

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._notes import READING, Note
from credrank._options import Options, refuse_others
from credrank.data.axes import rows_lose
from credrank.data.labels import as_text
from credrank.data.limits import check_players
from credrank.data.vocabulary import plain
from credrank.data.win_table import REVERSED_NOTE
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.rows import COUNTS, Rows, complete_rows
from credrank.readers.tables.margins import data_rows

MATRIX_NOTE = Note(READING, "Read as a win matrix: the row beats the column.")


def is_matrix(table: Table, roles: Roles) -> bool:
    """Tell whether the first column names the other columns, or most of them."""
    if len(roles.free) < 3 or roles.free[0] in roles.candidates("question"):
        return False
    corner, *across = _corner_first(roles)
    cells = table.load([corner], 2 * len(across) + 10)[corner].cells.dropna()
    down = [text for cell in cells if (text := as_text(cell))]
    rows = set(map(str.casefold, down))
    shared = [name for name in across if name.casefold() in rows]
    return len(set(down)) == len(down) and 2 * len(shared) > len(across)


def matrix_rows(table: Table, options: Options) -> Rows:
    """Read the counts of each pair that met. The diagonal is ignored."""
    refuse_others(options, {"players", "ignore", "keep"}, "a win matrix")
    roles = Roles(table.columns, options)
    free = _corner_first(roles)
    check_players(len(free[1:]))
    reverse = rows_lose(free[0])
    notes = [*table.notes, REVERSED_NOTE if reverse else MATRIX_NOTE]
    columns = table.load(free)
    columns = complete_rows(columns, {free[0]: columns[free[0]].blank()}, False, notes)
    rows = data_rows([columns[name] for name in free[1:]], columns[free[0]].names(), roles, notes)
    if not rows.all():
        columns = {name: Column(name, column.cells[rows]) for name, column in columns.items()}
    names = pd.Index(list(columns[free[0]].names()), dtype=object)
    across = [name for name in free[1:] if name in names or not columns[name].blank().all()]
    if sorted(names) != sorted(across) or not names.is_unique:
        odd = sorted(set(names) ^ set(across))
        cause = f"only one of them has {listed(odd)}" if odd else "a name is repeated"
        raise InputError(f"The rows and columns of a win matrix must match, but {cause}.")
    wins = np.zeros((len(names), len(names)))
    for place, name in enumerate(names):
        others = np.arange(len(names)) != place
        wins[others, place] = Column(name, columns[name].cells[others]).counts()
    if empty := np.isnan(wins).sum():
        text = f"Took {counted(empty, 'empty cell')} of the matrix as no wins."
        notes.append(Note("empty-cells", text))
    wins = np.nan_to_num(wins.T if reverse else wins, copy=False)
    met = np.triu((wins > 0) | (wins.T > 0), 1)
    # The first player's pairs come first and all stay, to list every name in the matrix's order.
    met[0, 1:] = True
    a, b = np.nonzero(met)
    values = {
        "a": pd.Categorical.from_codes(a, names),
        "b": pd.Categorical.from_codes(b, names),
        "wins_a": wins[a, b],
        "wins_b": wins[b, a],
        "tied": np.zeros(len(a)),
        "neutral": np.ones(len(a), dtype=bool),
    }
    return Rows(COUNTS, values, notes)


def _corner_first(roles: Roles) -> list[str]:
    """Return the columns, led by the one that names the rows: the first, unless one says so."""
    titled = [name for name in roles.free if plain(name) in ("player", "model", "team")]
    return sorted(roles.free, key=lambda name: name not in titled[:1])
