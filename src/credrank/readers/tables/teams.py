"""Sides that are spread over several columns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._options import flag
from credrank.data.teams import check_lineups
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.roles import Roles, plain
from credrank.readers.rows import METADATA, PARTNER, Caution, number_sides

_PARTNER = re.compile("partner|teammate")
_GLANCE = 1000


def read_players(first: list[Column], second: list[Column]) -> dict[str, pd.Categorical]:
    """Read each side's first player and any partners, whose places may be empty."""
    values = {
        f"{PARTNER}{side} {place}" if place else side: column.names()
        for side, columns in (("a", first), ("b", second))
        for place, column in enumerate(columns)
    }
    if len(values) > 2:
        check_lineups(*number_sides(values), first[0].place)
        return values
    as_a = values["a"].categories.get_indexer(values["b"].categories).astype(np.int32)
    if (same := as_a[values["b"].codes] == values["a"].codes).any():
        row = int(same.argmax())
        raise InputError(f"{first[0].place(row)}: {values['a'][row]!r} plays against itself.")
    return values


def unused_partners(
    roles: Roles, seats: tuple[str, str], values: Mapping[str, Any]
) -> Iterator[str]:
    """Warn of spare columns, one or more for each side, that look like further players."""
    stems = {_stem(name) for seat in seats for name in roles.chosen[seat]}
    found = [
        name
        for name in roles.free
        if _stem(name) in stems
        or _PARTNER.search(plain(name))
        or (METADATA + name in values and _holds_others(values[METADATA + name], values))
    ]
    if len(found) > 1:
        yield Caution(
            f"The columns {listed(found)} are not used, but look like more players. For teams, "
            f"name all of a side's columns in {flag(seats[0])} and {flag(seats[1])}; otherwise "
            f"give {flag('ignore', [*roles.named('ignore'), *found])}."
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
