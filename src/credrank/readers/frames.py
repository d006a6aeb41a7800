"""What the data classes' own constructors need in order to read a pandas frame."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd

from credrank._options import Options
from credrank.data import Data, Matches, Responses, WinTable
from credrank.readers.build import data_fields
from credrank.readers.formats.table import Table, column_names, frame_table
from credrank.readers.rows import Rows
from credrank.readers.source import read_with
from credrank.readers.tables.axes import label_axis, refuse_question_rows, rows_lose
from credrank.readers.tables.counts import count_rows
from credrank.readers.tables.derived import with_derived
from credrank.readers.tables.long import long_rows
from credrank.readers.tables.matches import match_rows

_Names = Iterable[object] | None


def responses_from_frame(cls: type[Responses], frame: pd.DataFrame, **keywords: Any) -> Responses:
    """Read a long frame."""
    return _read(
        cls,
        frame,
        keywords,
        lambda table, options: long_rows(with_derived(table, options), options),
    )


def matches_from_frame(cls: type[Matches], frame: pd.DataFrame, **keywords: Any) -> Matches:
    """Read a match from each row, and keep every spare numeric column as a covariate."""

    def reader(table: Table, options: Options) -> Rows:
        numeric = column_names(name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf")
        return match_rows(table, options, keep_numeric=numeric)

    return _read(cls, frame, keywords, reader)


def counts_from_frame(cls: type[WinTable], frame: pd.DataFrame, **keywords: Any) -> WinTable:
    """Read the counts of a pair from each row."""
    return _read(cls, frame, keywords, count_rows)


def _read(
    cls: type[Data],
    frame: pd.DataFrame,
    keywords: Options,
    reader: Callable[[Table, Options], Rows],
) -> Any:
    table = frame_table(frame)
    return read_with(
        partial(reader, table),
        keywords,
        frame,
        lambda rows, options: cls(**data_fields(rows, options)),
    )


def score_labels(frame: pd.DataFrame, players: _Names, questions: _Names) -> tuple[_Names, _Names]:
    """Name the rows and the columns of a frame that is given as an array of scores."""
    if players is None:
        refuse_question_rows(frame)
    return label_axis(frame.index, players, "player"), label_axis(
        frame.columns, questions, "question"
    )


def matrix_labels(frame: pd.DataFrame, players: _Names) -> tuple[_Names, bool]:
    """Name the players of a win matrix, and tell whether its rows are the losers."""
    return label_axis(frame.index, players, "player"), rows_lose(
        frame.index.name, frame.columns.name
    )
