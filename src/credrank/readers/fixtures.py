"""A table of games that have no result yet."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data import Data
from credrank.errors import InputError
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.side_tables import opened
from credrank.readers.tables.dates import read_dates
from credrank.readers.tables.style import find_style, read_style

# The roles that fixtures have in common with a log.
SHARED = "a", "b", "date", "neutral"


@dataclass(frozen=True, eq=False)
class Fixtures:
    """Each side's names, as (games, places) with "" for nobody, and what else the table gives."""

    a: NDArray[np.object_]
    b: NDArray[np.object_]
    dates: NDArray[np.datetime64] | None
    neutral: NDArray[np.bool_] | None
    categories: pd.Categorical | None
    covariates: dict[str, NDArray[np.float64]]
    index: pd.Index
    notes: list[str]


def read_fixtures(
    source: object, options: Options, log: Data, covariates: Sequence[str], category: str | None
) -> Fixtures:
    """Read the sides, and whichever the table has of the other columns that a fit can use."""
    source = _as_frame(source) if not isinstance(source, str) and np.iterable(source) else source
    with opened(source) as table:
        if not isinstance(table, Table):
            raise InputError("Fixtures need a table with a row for each game.")
        if usual := [name for name in (category, "category") if category and name in table.columns]:
            options = {"category": usual[0], **options}
        roles = Roles(table.columns, {**_as_in_the_log(log, table.columns), **options})
        if not roles.find_pair("a", "b"):
            raise InputError(
                f"Found no columns for the two sides. Name them with {flag('a')} and {flag('b')}. "
                f"{roles.listing()}"
            )
        found = {role: roles.find(role) for role in ("date", "neutral", "category")}
        if any(len(names) > 1 for names in found.values()):
            raise InputError(f"For fixtures, {flag('category')} takes the name of one column.")
        given = [name for name in covariates if name in table.columns]
        style, pairs = getattr(log, "style", ()), dict[str, list[str]]()
        for name in set(style) - set(given):
            with suppress(InputError):  # an absent covariate is a warning
                roles.options = {**roles.options, "style": [name]}
                pairs |= find_style(roles)
        roles.take("style", [column for pair in pairs.values() for column in pair])
        columns = table.load([*(name for names in roles.chosen.values() for name in names), *given])
        if not len(next(iter(columns.values())).cells):
            raise InputError("There are no fixtures.")
        for name in (
            roles.chosen["a"][0],
            roles.chosen["b"][0],
            *found["category"],
            *found["date"],
        ):
            columns[name].refuse(columns[name].blank(), "but every fixture needs it.")
        for name in (*given, *roles.chosen.get("style", ())):
            columns[name].refuse(columns[name].missing(), "but the fit needs it. Give 0 for none.")
            columns[name].refuse_thousands(",")
        values = {name: columns[name].numbers(words={"true": 1, "false": 0}) for name in given}
        for name in set(style) & set(given):
            columns[name].refuse(
                np.abs(values[name]) > 1,
                f"but a lead in style lies in [-1, 1]. Give the counts, as {name}_a and {name}_b.",
            )
        values |= dict(zip(pairs, read_style(pairs, columns).values(), strict=True))
        a, b = (
            np.transpose(
                [columns[name].spread(columns[name].texts, object) for name in roles.chosen[side]]
            )
            for side in "ab"
        )
        notes = [*table.notes, roles.sentence("fixtures")]
        date, neutral, group = (columns[names[0]] if names else None for names in found.values())
        return Fixtures(
            a,
            b,
            None
            if date is None
            else read_dates(date, options.get("date_format"), notes, ahead=True),
            None if neutral is None else neutral.truths(),
            None if group is None else group.names(),
            values,
            source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(len(a)),
            notes,
        )


def _as_in_the_log(log: Data, columns: Sequence[str]) -> Options:
    """Return the roles that were named when the log was read, where these columns can play them."""
    have = {name.casefold() for name in columns}
    roles = {
        role: list(names) if role in ("a", "b") else names[0]
        for role, names in getattr(log, "named_columns", {}).items()
        if {name.strip().casefold() for name in names} <= have
    }
    both = "a" in roles and "b" in roles
    return {role: names for role, names in roles.items() if both or role not in ("a", "b")}


def _as_frame(source: object) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    try:
        frame = source.to_pandas() if hasattr(source, "to_pandas") else pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Fixtures must be a table, a file or a list of pairs: {error}") from None
    if frame.map(lambda cell: isinstance(cell, tuple)).any(axis=None):
        raise InputError(
            f"Give each of a team's players a column, as in {flag('a', ['a1', 'a2'])}."
        )
    return frame.set_axis(["a", "b"], axis=1) if list(frame.columns) == [0, 1] else frame
