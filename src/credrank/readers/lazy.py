"""Lazy frames of DuckDB, Polars, Ibis or Spark: games are counted there, and the rest collected."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from credrank._options import Options
from credrank.data import Data
from credrank.data.limits import MAX_CELLS
from credrank.errors import InputError
from credrank.readers.counting import OF_SINGLE_MATCHES, collect, counted_rows, holds_games
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table, column_names
from credrank.readers.merge import merge_rows
from credrank.readers.rows import Rows
from credrank.readers.tables.layouts import table_rows

if TYPE_CHECKING:
    from narwhals.stable.v2 import LazyFrame


def lazy_frames(source: Any, options: Options) -> "list[LazyFrame[Any]]":
    """Return the source's frames if it is a lazy one or a list of them, and otherwise none."""
    inputs = source if isinstance(source, list | tuple) else [source]
    usual = str | os.PathLike | pd.DataFrame | Data | np.ndarray | list | tuple | dict | int | float
    if all(isinstance(each, usual) for each in inputs):
        return []
    # An Ibis table can be collected whole, and is where single matches are asked for.
    if hasattr(source, "to_pandas") and options.keys() & OF_SINGLE_MATCHES:
        return []
    import narwhals.stable.v2 as nw

    wrapped = [nw.from_native(each, pass_through=True) for each in inputs]
    frames = [each for each in wrapped if isinstance(each, nw.LazyFrame)]
    if 0 < len(frames) < len(inputs):
        raise InputError(
            "A list that holds a lazy frame may hold nothing else. Open the other inputs with the "
            "same engine, or read each by itself and add their win tables."
        )
    return frames


def lazy_rows(frames: "list[LazyFrame[Any]]", options: Options) -> Rows:
    """Read each frame, and merge them by name."""
    names = [f"Frame {place}" for place in range(1, len(frames) + 1)]
    parts = [
        _rows(frame, options, name if frames[1:] else None)
        for frame, name in zip(frames, names, strict=True)
    ]
    return merge_rows(parts, names)


def refuse_row_labels(source: Any, options: Options, option: str) -> None:
    """Refuse labels from outside for matches that will be counted, and so lose their places."""
    for frame in lazy_frames(source, options):
        if holds_games(column_names(frame.collect_schema()), options):
            raise InputError(
                f"For the matches of a lazy frame, {option}= must name a column of it."
            )


def _rows(frame: "LazyFrame[Any]", options: Options, name: str | None) -> Rows:
    native = frame.collect_schema().names()
    names = column_names(native)
    if holds_games(names, options):
        return counted_rows(frame, options)
    return table_rows(Table(names, _Collector(frame, native).fetch, name=name), options)


class _Collector:
    """Collects the columns of a frame as a reader asks for them, in one order of rows."""

    def __init__(self, frame: "LazyFrame[Any]", names: list[str]) -> None:
        import narwhals.stable.v2 as nw

        self.frame, self.names = frame, names
        self.length = int(collect(frame.select(nw.len())).iloc[0, 0])
        self.held = pd.DataFrame()
        if self.length > MAX_CELLS:
            raise InputError(
                f"The frame has {self.length:,} rows and no columns for two sides and a result, so "
                f"it cannot be counted. The limit for responses is {MAX_CELLS:,} scores. For "
                "matches name a=, b= and winner=."
            )

    def fetch(self, positions: list[int], limit: int | None) -> list[pd.Series]:
        wanted = [self.names[position] for position in positions]
        if new := [name for name in wanted if name not in self.held]:
            if limit is not None:
                head = collect(self.frame.select(wanted).head(limit))
                return [head[name] for name in wanted]
            self.held = self._in_order(collect(self.frame.select([*self.held, *new])))
        return [self.held[name].iloc[:limit] for name in wanted]

    def _in_order(self, again: pd.DataFrame) -> pd.DataFrame:
        """Put the rows in the order that the reader has seen: no engine promises to repeat it."""
        if len(again) == self.length:
            if self.held.empty or again[self.held.columns].equals(self.held):
                return again
            both = pd.concat([self.held, again[self.held.columns]], ignore_index=True)
            codes = np.array([Column(name, both[name]).labels().codes for name in both])
            before, now = codes[:, : self.length], codes[:, self.length :]
            order = np.lexsort(now)[np.argsort(np.lexsort(before))]
            if np.array_equal(before, now[:, order]):
                return again.iloc[order].reset_index(drop=True)
        raise InputError(
            "The lazy frame gives other rows each time it runs, as a stream or a random sample "
            "does. Collect it first, or store it as a table."
        )
