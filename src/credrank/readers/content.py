"""Which rows of tables are the same question. Ids may be only positions, so content comes first."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from credrank._display import counted
from credrank._notes import Note
from credrank._options import flag
from credrank.data.vocabulary import is_result, plain
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.rows import CONTENT, ORIGIN, Rows

_USUAL = re.compile(
    "(user)?(input|prompt|question|problem|query|instruction)(text|statement)?|text"
)


def holds_text(column: Column) -> bool:
    """Tell a column of sentences or long codes from one of numbers or short labels."""
    texts = [cell for cell in column.cells.iloc[:100] if isinstance(cell, str) and cell]
    wordy = [
        re.search(r"[^\W\d]|\d ?[+*=] ?\d", text) and (" " in text or len(text) > 7)
        for text in texts
    ]
    return 2 * sum(map(bool, wordy)) > len(texts)


def contents(columns: Mapping[str, Column], kept: pd.Index) -> dict[str, pd.Categorical]:
    """Stand in for the texts of the rows that were kept, so that they take no memory."""
    values = {}
    for name, column in columns.items():
        digests = column.digests()
        codes, distinct = pd.factorize(digests if len(digests) == len(kept) else digests[kept])
        texts = pd.Categorical.from_codes(codes, pd.Index(distinct))
        values[CONTENT + name] = texts.remove_categories([0] if (distinct == 0).any() else [])
    return values


def paired_by_content(rows: Rows) -> Rows:
    """Pair questions by a column of text, where it shows that the ids stand for others."""
    values = rows.values
    for name, texts in rows.named(CONTENT).items():
        roles = [role for role in ("player", "trial", ORIGIN) if role in values]
        frame = pd.DataFrame({role: getattr(values[role], "codes", values[role]) for role in roles})
        owner = frame.groupby(roles).ngroup()
        frame = pd.DataFrame({"owner": owner, "id": values["question"].codes, "text": texts.codes})
        frame = frame[frame["text"] >= 0].drop_duplicates()
        twice = frame.duplicated(["owner", "text"], keep=False)
        own = frame[~twice & ~frame.duplicated(["owner", "id"], keep=False)]
        if 2 * len(own) <= len(frame):  # a label, or what a trial gave
            continue
        by_text = own.groupby("text")["id"].agg(["size", "nunique"])
        shared, moved = (by_text > 1).sum()
        disputed = own.groupby("id")["text"].nunique().loc[lambda each: each > 1].index
        usual = _USUAL.fullmatch(plain(name))
        # Replies differ from player to player, and may be the same by chance.
        asked = usual or 2 * shared >= max(own["owner"].value_counts().min(), 4)
        if asked and (2 * moved > shared or (moved and len(disputed) and not is_result(name))):
            return _by_text(rows, name, texts)
        if usual and len(disputed):
            raise InputError(
                f"The {name!r} of question {values['question'].categories[disputed[0]]!r} is not "
                f"the same for every player; that holds for {counted(len(disputed), 'question')}.",
                f"To pair only the same texts give {flag('question', name)}. If only the wording "
                f"differs, give {flag('ignore', [*rows.schema.of('ignore'), name])}.",
            )
    return rows


def _by_text(rows: Rows, column: str, texts: pd.Categorical) -> Rows:
    """Name each text by the first id that it has."""
    if texts.isna().any():
        raise InputError(
            f"The same {column!r} stands under different ids, and some rows have none, so the "
            "questions cannot be paired. Fill it in."
        )
    codes = pd.factorize(texts.codes)[0]
    names: dict[str, None] = {}
    for key in rows.values["question"][np.unique(codes, return_index=True)[1]]:
        spellings = (key if number == 1 else f"{key} ({number})" for number in count(1))
        names[next(name for name in spellings if name not in names)] = None
    questions = pd.Categorical.from_codes(codes, pd.Index(list(names), dtype=object))
    text = f"Paired the questions by {column!r}, since their ids disagree. Each has its first id."
    notes = [*rows.notes, Note("by-content", text)]
    return replace(rows, values=rows.values | {"question": questions}, notes=notes)
