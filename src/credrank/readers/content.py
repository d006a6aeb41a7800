"""Which rows of tables are the same question. Ids may be only positions, so content comes first."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import Note
from credrank._options import flag
from credrank.data.vocabulary import is_result, plain
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.rows import CONTENT, ORIGIN, Rows

_USUAL = re.compile("(user)?(input|prompt|question|problem|instruction)s?(text|statement)?")
_SOME = 0.1  # of the texts; so many replies are seldom another question's by chance


def is_usual_content(name: str) -> bool:
    """Tell the name of a column that holds the question itself."""
    return bool(_USUAL.fullmatch(plain(name)))


def holds_text(column: Column) -> bool:
    """Tell a column that could hold the questions from one of numbers or of a few labels."""
    texts = pd.Series([cell for cell in column.cells.iloc[:100] if isinstance(cell, str) and cell])
    words = texts[pd.to_numeric(texts, errors="coerce").isna()]
    return is_usual_content(column.name) or (2 * len(words) > len(texts) and words.nunique() > 1)


def contents(table: Table, names: Sequence[str], kept: pd.Index) -> dict[str, NDArray[np.uint64]]:
    """Stand in for the texts of the rows that were kept, so that they take no memory."""
    digests = table.digests(names).items()
    return {
        CONTENT + name: each if len(each) == len(kept) else each[kept] for name, each in digests
    }


def paired_by_content(rows: Rows) -> Rows:
    """Pair questions by a column of text, where it shows that the ids stand for others."""
    doubts = []
    for name, texts in rows.named(CONTENT).items():
        usual, distinct = is_usual_content(name), len(pd.unique(texts))
        if not usual and not len(rows.values["question"].categories) / 4 < distinct < len(texts):
            continue  # a few labels, or replies that no two share
        frame = _texts_of_ids(rows, texts)
        own = frame[~frame.duplicated(["owner", "text"], keep=False)]
        shared, moved = (own.groupby("text")["id"].agg(["size", "nunique"]) > 1).sum()
        disputed = frame.groupby("id")["text"].nunique().loc[lambda each: each > 1].index
        common = usual or 2 * shared >= max(frame["owner"].value_counts().min(), 4)
        if common and 2 * moved > shared and len(own) == len(frame) and texts.all():
            return _by_text(rows, name, texts)
        unsettled = common and moved > max(_SOME * shared, 2) and not is_result(name)
        if len(disputed) and (usual or unsettled):
            doubts.append((name, disputed))
    for name, disputed in doubts[:1]:
        raise InputError(
            f"The {name!r} of question {rows.values['question'].categories[disputed[0]]!r} is not "
            f"the same for every player; that holds for {counted(len(disputed), 'question')}.",
            f"If the ids are right, give {flag('ignore', [*rows.schema.of('ignore'), name])}. To "
            f"pair only the same texts, give {flag('question', name)}, with any other column that "
            "is part of a question.",
        )
    return rows


def _texts_of_ids(rows: Rows, texts: NDArray[np.uint64]) -> pd.DataFrame:
    """List each id's text in each run, but where it has several, as the replies of trials do."""
    values = rows.values
    roles = [role for role in ("player", "trial", ORIGIN) if role in values]
    owners = pd.DataFrame({role: getattr(values[role], "codes", values[role]) for role in roles})
    columns = {"owner": owners.groupby(roles).ngroup(), "id": values["question"].codes}
    frame = pd.DataFrame(columns | {"text": texts})[texts > 0].drop_duplicates()
    return frame[~frame.duplicated(["owner", "id"], keep=False)]


def _by_text(rows: Rows, column: str, texts: NDArray[np.uint64]) -> Rows:
    """Name each text by the first id that it has."""
    codes = pd.factorize(texts)[0]
    names: dict[str, None] = {}
    for key in rows.values["question"][np.unique(codes, return_index=True)[1]]:
        spellings = (key if number == 1 else f"{key} ({number})" for number in count(1))
        names[next(name for name in spellings if name not in names)] = None
    questions = pd.Categorical.from_codes(codes, pd.Index(list(names), dtype=object))
    text = f"Paired the questions by {column!r}, since their ids disagree. Each has its first id."
    notes = [*rows.notes, Note("by-content", text)]
    return replace(rows, values=rows.values | {"question": questions}, notes=notes)
