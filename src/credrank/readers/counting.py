"""Having a lazy frame's engine put together the games that are alike.

The engine reads no result. It only groups rows, and the table readers take each group as they
would take one of its rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data.labels import GROUPINGS
from credrank.errors import InputError
from credrank.readers.formats.cells import Column, Groups
from credrank.readers.formats.table import Table, column_names
from credrank.readers.roles import Roles
from credrank.readers.rows import MATCHES, Rows
from credrank.readers.suggestions import likely_categories, suggest_category
from credrank.readers.tables.counts import as_counts, has_counts, has_wins
from credrank.readers.tables.layouts import has_results, table_rows
from credrank.readers.tables.long import RESPONSE_OPTIONS
from credrank.readers.tables.ties import spare_results, winner_scores

if TYPE_CHECKING:
    from narwhals.stable.v2 import Expr, LazyFrame

OF_SINGLE_MATCHES = {"covariates", "date", "time", "date_format", "share", "style"}
MAX_GROUPS = 20_000_000
_GLANCE = 10_000


def collect(frame: "LazyFrame[Any]") -> pd.DataFrame:
    """Run a query. A null leaves whole numbers whole, since as floats long ids would merge."""
    engine = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    table = frame.collect(None, **engine).to_arrow()
    return table.to_pandas(integer_object_nulls=True, strings_to_categorical=True)


def holds_games(columns: list[str], options: Options) -> bool:
    """Tell from the names alone whether the rows are matches, or counts of them."""
    if "layout" in options:
        return options["layout"] in ("matches", "counts")
    # A grouping says nothing of the layout, and may be a nested key, which is no column.
    others = {name: value for name, value in options.items() if name not in GROUPINGS}
    return not options.keys() & RESPONSE_OPTIONS and has_results(Roles(columns, others))


def counted_rows(frame: "LazyFrame[Any]", options: Options) -> Rows:
    """Read matches, or counts of them, as the counts of each pair, cluster and category."""
    if asked := [flag(name) for name in options if name in OF_SINGLE_MATCHES]:
        raise InputError(
            f"A lazy frame is counted by its engine, and counts have no {' or '.join(asked)}. "
            "Leave that out, or collect the matches first: .df() in DuckDB, .collect() in Polars, "
            ".to_pandas() in Ibis or .toPandas() in Spark."
        )
    query = _Query(frame, options)
    dates = [name for name in query.roles.runners_up("date") if name not in query.keys]
    columns = [name for name in query.roles.columns if name not in dates]
    table = _GroupedTable(columns, lambda *_: [], grouped=True, query=query)
    rows = table_rows(table, options)
    if "category" not in options:
        heads = table.load(likely_categories(query.roles.free), _GLANCE)
        rows.notes += suggest_category({name: head.labels() for name, head in heads.items()})
    if rows.kind == MATCHES:
        rows = as_counts(rows, rows.values["times"])
    text = f"The frame's engine counted {counted(query.groups.sizes.sum(), 'row')}. Counts have no"
    lost = f", so the dates in {listed(dates)} were not read" * bool(dates)
    rows.notes.append(Note("counted", f"{text} order{lost}."))
    return rows


class _Query:
    """What to group by and what to add up. It runs once, when the first cells are needed."""

    def __init__(self, frame: "LazyFrame[Any]", options: Options) -> None:
        import narwhals.stable.v2 as nw

        schema = frame.collect_schema()
        self.frame, self.roles = frame, Roles(column_names(schema), options)
        self.native = dict(zip(self.roles.columns, schema, strict=True))
        self.numeric = {name for name, own in self.native.items() if schema[own].is_numeric()}
        self.summed = self._count_columns()
        labels = [name for name in self._label_columns() if name not in self.summed]
        self.keys = {name: nw.col(self.native[name]) for name in labels}
        self.shown = labels
        for one, other in self.roles.pair_candidates("score_a", "score_b") + winner_scores(
            self.roles
        ):
            if {one, other} <= self.numeric - {*self.keys, *self.summed}:
                self.keys |= {one: self._leads(one, other), other: self._leads(other, one)}
            else:
                plain = [name for name in (one, other) if name not in self.summed]
                self.keys |= {name: nw.col(self.native[name]) for name in plain}

    def _label_columns(self) -> list[str]:
        """Name each column that could say who played, who won, where, or in which group."""
        roles = self.roles
        names = [name for pair in roles.pair_candidates("a", "b") for name in pair]
        for role in ("winner", "loser", "tied", "neutral", *GROUPINGS):
            names += roles.candidates(role)
        return list(dict.fromkeys(names + spare_results(roles, bool(roles.candidates("loser")))))

    def _count_columns(self) -> list[str]:
        roles, layout = self.roles, self.roles.options.get("layout")
        if layout == "matches" or not (layout or has_counts(roles)):
            return []
        names = roles.candidates("count")
        if has_wins(roles):
            names = [*roles.pair_candidates("wins_a", "wins_b")[0], *roles.candidates("tied")]
        if texts := [name for name in names if name not in self.numeric]:
            raise InputError(
                f"The engine cannot add up {listed(texts)}, whose type is not a number. Cast it to "
                f"one or, if it counts no games, leave it out with {flag('ignore', texts)}."
            )
        return names

    def _number(self, name: str) -> "Expr":
        import narwhals.stable.v2 as nw

        return nw.col(self.native[name]).cast(nw.Float64)

    def _leads(self, name: str, rival: str) -> "Expr":
        """Reduce a score to 1 if it is the higher and else 0. One that is not finite stays."""
        import narwhals.stable.v2 as nw

        higher = (self._number(name) > self._number(rival)).fill_null(False).cast(nw.Float64)
        return nw.when(self._number(name).is_finite()).then(higher).otherwise(self._number(name))

    @cached_property
    def result(self) -> tuple[pd.DataFrame, Groups]:
        """One row for each group, in an order that no engine changes."""
        import narwhals.stable.v2 as nw

        keys, values = list(self.keys.values()), {}
        for place, name in enumerate(self.summed):
            count = self._number(name)
            valid = count.is_finite() & (count >= 0)
            # A count that is missing or negative keeps its own group, for the reader to refuse.
            keys += [valid, nw.when(~valid).then(count)]
            values[f"sum{place}"] = count
        by = {f"key{place}": key for place, key in enumerate(keys)}
        grouped = self.frame.select(**by, **values).group_by(list(by), drop_null_keys=False)
        totals = [nw.len().alias("size"), *(nw.col(name).sum() for name in values)]
        found = collect(grouped.agg(totals).head(MAX_GROUPS + 1))
        if len(found) > MAX_GROUPS:
            raise InputError(
                f"The columns {listed(self.keys, 10)} have more than {MAX_GROUPS:,} combinations, "
                "too many to bring back. Check that none of them is an id of each row, and "
                "choose larger clusters or categories, or none."
            )
        found = found.iloc[np.lexsort([_places(found[key]) for key in reversed(by)])]
        cells = {name: found[key] for name, key in zip(self.keys, by, strict=False)}
        checks = iter(list(by)[len(self.keys) :])
        for name, total, sound, fault in zip(self.summed, values, checks, checks, strict=False):
            cells[name] = found[total].where(found[sound].eq(True), found[fault])
        table = pd.DataFrame(cells).reset_index(drop=True)
        return table, Groups(found["size"].to_numpy(np.int64), table[self.shown])

    @property
    def groups(self) -> Groups:
        return self.result[1]


def _places(cells: pd.Series) -> Any:
    """Give each cell the place of its text in alphabetical order."""
    column = Column("", cells).as_words()
    return column.spread(pd.factorize(np.array(column.texts, object), sort=True)[0], np.int32)


@dataclass(frozen=True, kw_only=True)
class _GroupedTable(Table):
    """A row for each group. Of the other columns, only the first rows can be seen."""

    query: _Query

    def load(self, names: Iterable[str], limit: int | None = None) -> dict[str, Column]:
        loaded = {}
        for name in names:
            # The count comes before any look at the first rows, which a stream would lose.
            table, groups = self.query.result
            if name in table or limit is None:
                cells = table[name].set_axis(pd.RangeIndex(len(table), name=groups)).iloc[:limit]
            else:
                head = self.query.frame.select(self.query.native[name]).head(limit)
                cells = collect(head).iloc[:, 0]
            loaded[name] = Column(name, cells)
        return loaded
