"""Tables whose columns load on demand."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._notes import Note
from credrank.data.labels import as_text
from credrank.errors import InputError
from credrank.readers.formats.cells import Column


@dataclass(frozen=True)
class Table:
    """Named columns. `fetch(positions, limit)` loads some of them, whole or the first rows.

    `places` gives each row's position in its file, where a record was spread over several rows.
    `row_labels` is a frame's index, where that is not among the columns. `name` tells the
    table's file from the others that are read with it, and `roles` are those that its format
    implies. In a `grouped` table a row stands for all that agree in the columns with a role, and
    of the other columns only the first rows can be loaded. `parts` are those of the file's path
    that a pattern names, and `numeric` are columns to keep as covariates if they have no role.
    `stream` yields some columns a few rows at a time, where the format can.
    """

    columns: Sequence[str]
    fetch: Callable[[list[int], int | None], list[pd.Series]]
    notes: tuple[Note, ...] = ()
    places: pd.Index | None = None
    row_labels: pd.Index | None = None
    name: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    grouped: bool = False
    parts: Mapping[str, str] = field(default_factory=dict)
    numeric: Sequence[str] = ()
    stream: Callable[[list[int]], Iterable[list[pd.Series]]] | None = None

    def load(self, names: Iterable[str], limit: int | None = None) -> dict[str, Column]:
        """Load these columns and no others."""
        position = {name: index for index, name in enumerate(self.columns)}
        wanted = list(dict.fromkeys(names))
        loaded = self.fetch([position[name] for name in wanted], limit) if wanted else []
        return {
            name: Column(name, self._numbered(cells))
            for name, cells in zip(wanted, loaded, strict=True)
        }

    def digests(self, names: Sequence[str]) -> dict[str, NDArray[np.uint64]]:
        """Stand in for the cells of columns that may be too large to hold."""
        if self.stream is None or not names:
            return {name: column.digests() for name, column in self.load(names).items()}
        chunks = [
            [Column("", cells).digests() for cells in chunk]
            for chunk in self.stream(list(map(self.columns.index, names)))
        ]
        return dict(zip(names, map(np.concatenate, zip(*chunks, strict=True)), strict=True))

    def _numbered(self, cells: pd.Series) -> pd.Series:
        index = pd.RangeIndex(len(cells)) if self.places is None else self.places[: len(cells)]
        return cells if cells.index.equals(index) else cells.set_axis(index)


def stack(parts: Sequence[Any]) -> Any:
    """Put arrays end to end, and keep them as codes if all of them are."""
    if not all(isinstance(part, pd.Categorical) for part in parts):
        return np.concatenate([np.asarray(part, dtype=object) for part in parts])
    values = np.concatenate([part.categories.to_numpy(dtype=object) for part in parts])
    merged, distinct = pd.factorize(values)
    merged = merged.astype(np.min_scalar_type(-len(distinct) - 1))
    ends = np.cumsum([len(part.categories) for part in parts])
    codes = [
        np.append(own, merged.dtype.type(-1))[part.codes]
        for own, part in zip(np.split(merged, ends[:-1]), parts, strict=True)
    ]
    categories = pd.Index(distinct, dtype=object)
    return pd.Categorical.from_codes(np.concatenate(codes), categories, validate=False)


def column_names(header: Iterable[object]) -> list[str]:
    """Tidy the cells of a header. A column with no name is called by its place: 'column1'."""
    texts = ["" if pd.isna(cell) is True else as_text(cell) for cell in header]
    return [text or f"column{place}" for place, text in enumerate(texts, 1)]


def is_nameless(name: str) -> bool:
    """Tell the name that this reader, or pandas, gives a column that has none."""
    return bool(re.fullmatch(r"column\d+|Unnamed: \d+|index", name))


def frame_table(frame: pd.DataFrame) -> Table:
    """Wrap a frame. An index that is named or holds text counts as leading columns."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}.")
    index = frame.index
    levels = [
        level
        for level, name in enumerate(index.names)
        if (name is not None or index.nlevels > 1 or index.dtype.kind not in "iu")
        and name not in frame.columns
    ]
    header = [*(index.names[level] or "index" for level in levels), *frame.columns]

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        return [
            pd.Series(index[:limit].get_level_values(levels[position]))
            if position < len(levels)
            else frame.iloc[:limit, position - len(levels)]
            for position in positions
        ]

    return Table(column_names(header), fetch, row_labels=None if levels else index)
