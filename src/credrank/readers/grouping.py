"""Labels that group the questions or matches of data that is already built."""

from collections.abc import Container, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._options import Options, flag
from credrank.data import Data, Responses, WinTable
from credrank.data.categories import usable_categories
from credrank.data.labels import GROUPINGS, as_text, set_fields
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.rows import joint_names
from credrank.readers.suggestions import category_note, suggest_category


def names_columns(grouping: object) -> bool:
    """Tell the names of columns from a mapping, a function or an array of labels."""
    return isinstance(grouping, str | list | tuple | set | pd.Index)


def is_among(grouping: Any, keys: Iterable[str]) -> bool:
    """Tell whether any of the named columns is one of these."""
    names = [grouping, *grouping.split(",")] if isinstance(grouping, str) else grouping
    return bool({str(name).strip().casefold() for name in names} & set(map(str.casefold, keys)))


def with_metadata(data: Data, columns: Mapping[str, pd.Series]) -> Data:
    """Add labels that are indexed by question."""
    if not isinstance(data, Responses):
        raise InputError(f"{flag('metadata')} labels questions. Give a match log more columns.")
    added = {name: labels.reindex(data.questions).array for name, labels in columns.items()}
    if all(labels.isna().all() for labels in added.values()):
        raise InputError(
            f"{flag('metadata')} labels none of the questions, such as "
            f"{listed(data.questions, 2)}. Its first column must name them."
        )
    return replace(data, metadata={**data.metadata, **added})


def with_groupings(data: Data, asked: Options, passed: Container[str]) -> Data:
    """Apply `cluster=` and `category=`, but for those that a reader was passed and has applied."""
    fields: dict[str, Any] = {
        GROUPINGS[option]: labels_of(data, grouping, option)
        for option, grouping in asked.items()
        if option not in passed or getattr(data, GROUPINGS[option]) is None
    }
    if "category" in asked:
        labels = fields.get("categories", data.categories)
        fields["categories"] = usable_categories(labels, *_size(data))
        followed = set(map(category_note, data.metadata))
        fields["notes"] = [note for note in data.notes if note not in followed]
    return replace(data, **fields) if fields else data


def with_suggestion(data: Data, cluster: Any) -> Data:
    """Note a label that could be the category, unless it is the cluster."""
    taken = cluster if names_columns(cluster) else ()
    spare = {name: each for name, each in data.metadata.items() if not is_among(taken, [name])}
    if data.categories is None and (notes := suggest_category(spare)):
        data = copy(data)  # `replace` would copy every array of a long log
        set_fields(data, notes=tuple(dict.fromkeys([*data.notes, *notes])))
    return data


def _size(data: Data) -> tuple[float, str]:
    if isinstance(data, WinTable):
        return (data.wins_a + data.wins_b + data.tied).sum(), "game"
    return (len(data.questions), "question") if isinstance(data, Responses) else (len(data), "game")


def labels_of(data: Data, grouping: Any, option: str) -> pd.Categorical:
    """Return a label for each question or match: from the metadata, by name, or as listed."""
    questions = data.questions if isinstance(data, Responses) else None
    count = len(data.questions if isinstance(data, Responses) else data.a)
    if keys := _keys(data, grouping, count, option):
        columns = [Column(key, pd.Series(data.metadata[key])) for key in keys]
    elif questions and (by_name := _by_question(questions, grouping)) is not None:
        columns = [Column(option, pd.Series(by_name, dtype=object))]
    elif np.shape(grouping) == (count,):
        columns = [Column(option, pd.Series(np.asarray(grouping)))]
    else:
        unit = "question" if questions else "row"
        raise InputError(f"{option} needs one label for each {unit}: {count:,} in all.")
    for column in columns:
        if (blank := column.blank()).any():
            row = int(blank.argmax())
            which = f"Question {questions[row]!r}" if questions else f"Row {row + 1:,}"
            raise InputError(f"{which} has no {column.name!r}, which {flag(option)} needs.")
    return joint_names(columns)


def _keys(data: Data, grouping: Any, count: int, option: str) -> list[str]:
    """Return the keys of the metadata that are named, or none where labels are given instead."""
    if not names_columns(grouping):
        return []
    known = {name.casefold(): name for name in data.metadata} | {n: n for n in data.metadata}
    one = isinstance(grouping, str)
    asked = ([grouping] if grouping in known else grouping.split(",")) if one else grouping
    keys = [known.get(str(name), known.get(str(name).strip().casefold(), "")) for name in asked]
    if all(keys):
        return keys
    if not one and len(keys) == count:
        return []
    have = f"It has {listed(data.metadata, 20)}." if data.metadata else "It has none."
    raise InputError(
        f"The data has no metadata {listed(asked)} for {flag(option)}. {have} Name a column while "
        f"reading the file, or add a table of the questions' labels with {flag('metadata')}."
    )


def _by_question(questions: tuple[str, ...], grouping: Any) -> list[object] | None:
    if callable(grouping):
        return list(map(grouping, questions))
    if not isinstance(grouping, Mapping | pd.Series):
        return None
    labels = {as_text(question): label for question, label in grouping.items()}
    numbered = isinstance(getattr(grouping, "index", None), pd.RangeIndex)
    if numbered and not labels.keys() >= set(questions):
        return None
    return [labels.get(question) for question in questions]
