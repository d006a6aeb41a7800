"""Sides that are spread over several columns."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import flag
from credrank.data.teams import faulty_lineups, lineup_fault
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.roles import Roles
from credrank.readers.rows import METADATA, PARTNER, number_sides

_PARTNER = re.compile("partner|teammate")
_GLANCE = 1000


def read_players(
    columns: dict[str, Column], sides: list[list[str]], drop: bool, notes: list[Note]
) -> tuple[dict[str, Any], dict[str, Column]]:
    """Read each side's first player and any partners. Refuse or drop the impossible matches."""
    values = {
        f"{PARTNER}{side} {place}" if place else side: columns[name].names()
        for side, names in zip("ab", sides, strict=True)
        for place, name in enumerate(names)
    }
    if teams := len(values) > 2:
        players, a, b = number_sides(values)
        faulty = faulty_lineups(a, b)
    else:
        as_a = values["a"].categories.get_indexer(values["b"].categories).astype(np.int32)
        faulty = as_a[values["b"].codes] == values["a"].codes
    if not faulty.any():
        return values, columns
    row, first = int(faulty.argmax()), columns[sides[0][0]]
    fault = first.place(row) + (
        lineup_fault(players, a[row], b[row])
        if teams
        else f": {values['a'][row]!r} plays against itself."
    )
    rows = counted(first.tally(faulty), "row")
    if faulty.all():
        raise InputError(fault)
    if not drop:
        raise InputError(
            fault,
            f"Correct it, or drop the {rows} with such sides with {flag('drop_missing', True)}.",
        )
    notes.append(Note("dropped", f"Dropped {rows} with sides that cannot be ranked. {fault}"))
    kept = {name: Column(name, column.cells[~faulty]) for name, column in columns.items()}
    return read_players(kept, sides, drop, notes)


def refuse_unused_partners(roles: Roles, seats: tuple[str, str], values: Mapping[str, Any]) -> None:
    """Refuse spare columns, one or more for each side, that look like further players."""
    stems = {_stem(name) for seat in seats for name in roles.chosen[seat]}
    found = [
        name
        for name in roles.free
        if _stem(name) in stems
        or _PARTNER.search(plain(name))
        or (METADATA + name in values and _holds_others(values[METADATA + name], values))
    ]
    if len(found) > 1:
        raise InputError(
            f"The columns {listed(found)} look like more players.",
            f"For teams, name all of a side's columns in {flag(seats[0])} and {flag(seats[1])}; "
            f"otherwise give {roles.ignoring(found)}.",
        )


def _stem(name: str) -> str:
    return re.sub(r"\d", "", plain(name))


def _holds_others(labels: pd.Categorical, values: Mapping[str, Any]) -> bool:
    """Tell a column that often names a player, and never one of its own row's."""
    cells = np.asarray(labels[:_GLANCE], object)
    sides = values["a"], values["b"]
    if any((cells == np.asarray(side[:_GLANCE], object)).any() for side in sides):
        return False
    players = {*sides[0].categories, *sides[1].categories}
    # A number may be a player's id, but is more often a score or a round.
    known = [cell in players and not cell.isdecimal() for cell in cells if isinstance(cell, str)]
    return 4 * sum(known) > len(known)
