"""A table of games that have no result yet."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data import Data
from credrank.data.schema import Schema
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.rows import joint_names
from credrank.readers.side_tables import opened
from credrank.readers.tables.dates import read_dates
from credrank.readers.tables.style import read_style, style_columns
from credrank.readers.tables.teams import refuse_unused_partners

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
    found = {name: own for name in covariates if (own := _like(name, table.columns))}
    given, style = list(found), log.style
    # A style without columns is an absent covariate, which is a warning.
    pairs = {n: pair for n in style if n not in given and (pair := style_columns(roles, n))}
    roles.take("style", [column for pair in pairs.values() for column in pair])
    columns = table.load([*chain(*roles.chosen.values()), *found.values()])
    columns |= {name: columns[column] for name, column in found.items()}
    notes = [*table.notes, roles.sentence("fixtures")]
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
        None if date is None else _dates(date, roles.options, log.schema, notes),
        None if neutral is None else neutral.truths(),
        None if group is None else joint_names([columns[n] for n in roles.chosen["category"]]),
        values,
        pd.RangeIndex(len(a)),
        list(map(str, notes)),
    )


def _roles(columns: Sequence[str], options: Options, log: Data, category: str | None) -> Roles:
    own = _as_in_the_log(log.schema, columns)
    usual = [found for name in (category, "category") if (found := _like(name or "", columns))]
    if category is None:
        own.pop("category", None)
    elif usual:
        own.setdefault("category", usual[0])
    roles = Roles(columns, {**own, **options})
    if not roles.find_pair("a", "b"):
        raise InputError(
            f"Found no columns for the two sides. Name them with {flag('a')} and {flag('b')}. "
            f"{roles.listing()}"
        )
    for role in _OPTIONAL:
        roles.find(role)
    if log.teams is not None and "a" not in options:
        for side in "ab":  # such as home2 beside home
            numbered = re.compile(rf"{re.escape(plain(roles.chosen[side][0]))}\d+")
            partners = [name for name in roles.free if numbered.fullmatch(plain(name))]
            roles.take(side, roles.chosen[side] + partners)
    refuse_unused_partners(roles, ("a", "b"), {})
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


def _as_in_the_log(schema: Schema, columns: Sequence[str]) -> dict[str, Any]:
    """Return the roles of the log that these columns can play. A winner's seat is the first."""
    sides = ("winner", "loser") if schema.of("loser") else ("a", "b")
    roles: dict[str, Any] = {}
    for role, own in zip(("a", "b", *_OPTIONAL), (*sides, *_OPTIONAL), strict=True):
        found = [_like(name, columns) for name in schema.of(own)]
        if role in ("a", "b") and found and found[0]:  # singles need no partners' columns
            roles[role] = list(filter(None, found))
        elif found and all(found):
            roles[role] = found if role == "category" else found[0]
    if not roles.keys() >= {"a", "b"}:
        roles = {role: names for role, names in roles.items() if role in _OPTIONAL}
    ignored = [each for name in schema.of("ignore") if (each := _like(name, columns))]
    return roles | ({"ignore": ignored} if ignored else {})


def _like(name: str, columns: Sequence[str]) -> str | None:
    """Find a column by its name, whatever its letter case and punctuation."""
    alike = [name] if name in columns else [each for each in columns if plain(each) == plain(name)]
    return alike[0] if len(alike) == 1 and name else None


def _dates(
    column: Column, options: Options, schema: Schema, notes: list[Note]
) -> NDArray[np.datetime64]:
    if "date_format" not in options and schema.date_format:
        with suppress(InputError):
            return read_dates(column, schema.date_format, notes, ahead=True)[0]
    return read_dates(column, options.get("date_format"), notes, ahead=True)[0]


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
