"""A table of games that have no result yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data import Data
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.side_tables import opened
from credrank.readers.tables.dates import read_dates
from credrank.readers.tables.style import read_style, style_columns

# The roles that fixtures have in common with a log.
SHARED = "a", "b", "date", "neutral"
_OPTIONAL = "date", "neutral", "category"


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
        fixtures = _fixtures(table, _roles(table.columns, options, log, category), log, covariates)
    return replace(fixtures, index=source.index) if isinstance(source, pd.DataFrame) else fixtures


def _fixtures(table: Table, roles: Roles, log: Data, covariates: Sequence[str]) -> Fixtures:
    given, style = [name for name in covariates if name in table.columns], getattr(log, "style", ())
    # A style without columns is an absent covariate, which is a warning.
    pairs = {n: pair for n in style if n not in given and (pair := style_columns(roles, n))}
    roles.take("style", [column for pair in pairs.values() for column in pair])
    columns = table.load([*chain(*roles.chosen.values()), *given])
    notes = [*table.notes, roles.sentence("fixtures")]
    date_format = roles.options.get("date_format")
    of_role = {role: columns[names[0]] for role, names in roles.chosen.items() if names}
    if not len(of_role["a"].cells):
        raise InputError("There are no fixtures.")
    for column in (of_role[role] for role in ("a", "b", "category", "date") if role in of_role):
        column.refuse(column.blank(), "but every fixture needs it.")
    values = _covariates(columns, given, style, pairs)
    a, b = (_names([columns[name] for name in roles.chosen[side]]) for side in "ab")
    date, neutral, group = map(of_role.get, _OPTIONAL)
    return Fixtures(
        a,
        b,
        None if date is None else read_dates(date, date_format, notes, ahead=True),
        None if neutral is None else neutral.truths(),
        None if group is None else group.names(),
        values,
        pd.RangeIndex(len(a)),
        list(map(str, notes)),
    )


def _roles(columns: Sequence[str], options: Options, log: Data, category: str | None) -> Roles:
    if usual := [name for name in (category, "category") if category and name in columns]:
        options = {"category": usual[0], **options}
    roles = Roles(columns, {**_as_in_the_log(log, columns), **options})
    if not roles.find_pair("a", "b"):
        raise InputError(
            f"Found no columns for the two sides. Name them with {flag('a')} and {flag('b')}. "
            f"{roles.listing()}"
        )
    if max(len(roles.find(role)) for role in _OPTIONAL) > 1:
        raise InputError(f"For fixtures, {flag('category')} takes the name of one column.")
    return roles


def _names(places: Sequence[Column]) -> NDArray[np.object_]:
    return np.transpose([column.spread(column.texts, object) for column in places])


def _covariates(
    columns: Mapping[str, Column],
    given: Sequence[str],
    style: Sequence[str],
    pairs: Mapping[str, list[str]],
) -> dict[str, NDArray[np.float64]]:
    """Read the covariates that have a column of their own, and those that two counts give."""
    for name in chain(given, *pairs.values()):
        columns[name].refuse(columns[name].missing(), "but the fit needs it. Give 0 for none.")
        columns[name].refuse_thousands(",")
    values = {name: columns[name].numbers(words={"true": 1, "false": 0}) for name in given}
    for name in filter(values.__contains__, style):
        columns[name].refuse(
            np.abs(values[name]) > 1,
            f"but a lead in style lies in [-1, 1]. Give the counts, as {name}_a and {name}_b.",
        )
    return values | dict(zip(pairs, read_style(pairs, columns).values(), strict=True))


def _as_in_the_log(log: Data, columns: Sequence[str]) -> Options:
    """Return the roles that were named when the log was read, where these columns can play them."""
    have = {name.casefold() for name in columns}
    roles = {
        role: list(names) if role in ("a", "b") else names[0]
        for role, names in log.schema.columns.items()
        if role in SHARED and {name.strip().casefold() for name in names} <= have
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
