"""Counts of each answer's style, such as its tokens, turned into the first side's lead."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.roles import Roles
from credrank.readers.rows import STYLE


def style_names(options: Options) -> list[str]:
    """Return the names in ``style=``, which are those of the covariates that it makes."""
    asked = options.get("style", ())
    names = asked if np.iterable(asked) and not isinstance(asked, str) else str(asked).split(",")
    return [str(name).strip() for name in names]


def find_style(roles: Roles) -> dict[str, list[str]]:
    """Settle the two columns of each name in ``style=``."""
    found = {}
    for name in style_names(roles.options):
        if not (pair := style_columns(roles, name)):
            first, second = (f"{name}_{seat}" for seat in _seats(roles))
            raise InputError(
                f"{flag('style', name)} needs a count for each side, in columns such as "
                f"{first!r} and {second!r}. {roles.listing()}"
            )
        if name in roles.named("covariates"):
            raise InputError(f"Give {name!r} in {flag('style')} or {flag('covariates')}, not both.")
        found[name] = pair
    roles.take("style", [column for pair in found.values() for column in pair])
    return found


def style_columns(roles: Roles, name: str) -> list[str]:
    """Return the columns that hold each side's count of one name, or none."""
    seats = _seats(roles)
    marks = [seats, tuple(roles.chosen[seat][0] for seat in seats)]
    if "loser" not in roles.chosen:
        marks.append(("1", "2"))
    columns = {plain(column): column for column in roles.columns}
    spellings = (
        [plain(form.format(name, mark)) for mark in pair]
        for pair in marks
        for form in ("{0}{1}", "{1}{0}")
    )
    keys = next((each for each in spellings if set(each) <= columns.keys()), [])
    return [columns[key] for key in keys]


def read_style(
    pairs: Mapping[str, list[str]], columns: Mapping[str, Column]
) -> dict[str, NDArray[np.float64]]:
    """Return (a - b) / (a + b) for each pair of counts, and 0 where both are 0."""
    leads = {}
    for name, pair in pairs.items():
        a, b = (columns[each].counts() for each in pair)
        leads[STYLE + name] = (a - b) / np.where(a + b > 0, a + b, 1)
    return leads


def _seats(roles: Roles) -> tuple[str, ...]:
    return ("winner", "loser") if "loser" in roles.chosen else ("a", "b")
