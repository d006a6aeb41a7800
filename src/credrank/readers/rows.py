"""The rows that every table and harness is read into, on the way to data."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import flag
from credrank.data.labels import GROUPINGS, as_names, spelling
from credrank.data.limits import MAX_SQUARE_PLAYERS, USUAL_CAUSE
from credrank.data.schema import Schema
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table

RESPONSES, MATCHES, COUNTS = "responses", "matches", "pair counts"
# The prefixes, among the values of `Rows`, of the columns that keep their own names.
COVARIATE, STYLE, METADATA, PARTNER = "covariate ", "style ", "metadata ", "partner "
CONTENT, TELLING = "content ", "telling "
# Values that only tell rows apart: their input, the trial that its path names, and a game's id.
ORIGIN, RUN, GAME = "origin", "run", "game"
# The metadata that names a question, where it stands once for each of its judges.
JUDGED_QUESTION = "judged question"
# The options that say something of each question or match.
LABELS = (*GROUPINGS, "weight")
# Two reasons for having no score. NaN is an attempt that has none for no known reason.
FAILED, NOT_ASKED = -np.inf, np.inf
_HARDLY_REPEATED, _SELDOM_REPEATED = 0.95, 0.3  # distinct names, as a share of the rows
_LOPSIDED = 20  # times the names of the other side


def complete_rows(
    columns: dict[str, Column],
    gaps: Mapping[str, NDArray[np.bool_]],
    drop: bool,
    notes: list[Note],
    spare: Collection[str] = (),
) -> dict[str, Column]:
    """Skip the empty rows, and refuse or drop those with a gap where a value is needed.

    The `spare` columns are those that the data could do without.
    """
    incomplete = np.logical_or.reduce(list(gaps.values()))
    if incomplete.all() and (len(incomplete) == 0 or drop):
        raise InputError("The table has no complete rows of data.")
    if not incomplete.any():
        return columns
    empty = np.logical_and.reduce([column.blank() for column in columns.values()])
    if empty.all():
        raise InputError("The table has no rows of data.")
    tally = next(iter(columns.values())).tally
    if empty.any():
        notes.append(Note("skipped", f"Skipped {counted(tally(empty), 'empty row')}."))
    if (partial := incomplete & ~empty).any():
        first, rows = int(partial.argmax()), counted(tally(partial), "row")
        lacking = [name for name, gap in gaps.items() if gap[partial].any()]
        if not drop:
            name = next(name for name in lacking if gaps[name][first])
            instead = f", or the column with {flag('ignore', [name])}" if name in spare else ""
            merged = first > 0 and gaps[name][partial].sum() >= max(2, len(partial) / 2)
            cause = " If the gaps are merged cells, unmerge them and fill down." if merged else ""
            columns[name].fail(
                first,
                f"but a value is needed.{cause}",
                f"Fill it in, or drop the {rows} with such a gap with "
                f"{flag('drop_missing', True)}{instead}.",
            )
        notes.append(Note("dropped", f"Dropped {rows} with no value in {listed(lacking)}."))
    return {name: Column(name, column.cells[~incomplete]) for name, column in columns.items()}


def joint_names(columns: Sequence[Column]) -> pd.Categorical:
    """Read names from one column, or join those of several with slashes."""
    names = columns[0].names()
    for column in columns[1:]:
        more = column.names()
        width = len(more.categories)
        codes, pairs = pd.factorize(names.codes.astype(np.int64) * width + more.codes)
        joined = [
            f"{first}/{second}"
            for first, second in zip(
                names.categories[pairs // width], more.categories[pairs % width], strict=True
            )
        ]
        names = pd.Categorical.from_codes(codes, pd.Index(as_names(joined, None, "joined")))
    return names


def one_name(name: str, rows: int) -> pd.Categorical:
    """Give every row the same name."""
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([name], dtype=object))


def number_names(
    columns: Sequence[pd.Categorical], declared: Iterable[object] | None = None
) -> tuple[tuple[str, ...], list[NDArray[np.integer]]]:
    """Give names one numbering: as declared, or else by first appearance. A gap stays -1."""
    names = columns[0].categories.append([column.categories for column in columns[1:]]).unique()
    small = np.min_scalar_type(-len(names) - 1)
    codes = [
        np.append(names.get_indexer(column.categories), -1).astype(small)[column.codes]
        for column in columns
    ]
    firsts = pd.unique(np.column_stack(codes).ravel())
    seen = names[firsts[firsts >= 0]]
    order = seen if declared is None else _declared(declared, seen)
    if len(strangers := seen.difference(order, sort=False)):
        raise InputError(
            f"{flag('players')} must list every player in the data; it lacks {listed(strangers)}."
        )
    position = np.append(order.get_indexer(names), -1).astype(np.int32)
    return tuple(order), [position[column] for column in codes]


def number_sides(
    values: Mapping[str, Any], declared: Iterable[object] | None = None
) -> tuple[tuple[str, ...], NDArray[Any], NDArray[Any]]:
    """Return the players and both sides: a position for each row or, with partners, a line-up."""
    first, second = (
        [values[key] for key in values if key == side or key.startswith(PARTNER + side)]
        for side in "ab"
    )
    players, codes = number_names(first + second, declared)
    if len(codes) == 2:
        return players, codes[0], codes[1]
    lineups = np.full((2, max(len(first), len(second)), len(codes[0])), -1, np.int32)
    lineups[0, : len(first)], lineups[1, : len(second)] = codes[: len(first)], codes[len(first) :]
    return players, lineups[0].T, lineups[1].T


def _declared(names: Iterable[object], seen: pd.Index) -> pd.Index:
    """Read names as their column was read: two spellings are one player, and a null is none."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        names = [name for name in names if pd.isna(name) is not True]
        texts = [spelling(name, seen) for name in names]
        # A name that is repeated exactly is a slip, and is left for `as_names` to refuse.
        exact = len(set(map(str, names))) < len(names)
        names = texts if exact else [text for text in dict.fromkeys(texts) if text]
    return pd.Index(as_names(names, None, "player"), dtype=object)


@dataclass
class Rows:
    """Parsed rows of one kind of data, which may still be joined to those of other files."""

    kind: str
    values: dict[str, Any]
    notes: list[Note] = field(default_factory=list)
    schema: Schema = field(default_factory=Schema)

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def take(self, kept: NDArray[Any]) -> "Rows":
        """Keep some rows, and only the names that they use."""
        values = {
            role: each[kept].remove_unused_categories() if hasattr(each, "codes") else each[kept]
            for role, each in self.values.items()
        }
        return replace(self, values=values)

    def named(self, prefix: str) -> dict[str, Any]:
        """Return the values that have this prefix, by the names of their columns."""
        return {
            name.removeprefix(prefix): column
            for name, column in self.values.items()
            if name.startswith(prefix)
        }


def not_in_counts(what: str) -> InputError:
    """Make the error for something that only single matches can hold."""
    return InputError(
        f"Counts of wins cannot hold {what}. Give one match in each row; a lazy frame is counted "
        "by its engine, so collect it first."
    )


def refuse_ids(table: Table, sides: list[list[str]], limit: int, *, counts: bool = False) -> None:
    """Refuse a column of ids by its first rows. Among `counts`, a name need not come back."""
    usual = min(limit, MAX_SQUARE_PLAYERS)
    columns = table.load([name for side in sides for name in side], 2 * usual)
    fewest = min(sum(len(columns[name].coded[1]) for name in side) for side in sides)
    for name, column in columns.items():
        # Against a handful of opponents, ids that come back once or twice are still ids.
        lopsided = len(column.coded[1]) > _LOPSIDED * fewest
        share = _SELDOM_REPEATED if lopsided else _HARDLY_REPEATED
        if len(column.coded[1]) > share * usual and usual < limit:  # a wide field, perhaps
            column = table.load([name], 2 * limit)[name]
        count, rows = len(column.coded[1]), len(column.cells)
        if count > limit or (not counts and count > max(usual, share * rows)):
            rule = f"the limit is {limit:,}" if count > limit else "they hardly come back"
            raise InputError(
                f"Column {column.name!r} names {count:,} players in its first {rows:,} rows; "
                f"{rule}. {USUAL_CAUSE}"
            )
