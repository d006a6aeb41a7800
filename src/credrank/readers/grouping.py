"""Labels that group the questions or matches of data that is already built."""

from collections.abc import Container, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import warning
from credrank._options import Options, flag
from credrank.data import Data, Responses, WinTable
from credrank.data.categories import usable_categories
from credrank.data.labels import GROUPINGS, as_text, set_fields
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.rows import as_notes, joint_names, not_in_counts
from credrank.readers.suggestions import category_note, suggest_category, weight_note

_JOINED = (
    "The cluster columns cut across each other, yet only results that agree in all of them were "
    "taken as one cluster, so the intervals may be far too narrow. To allow for each column give "
    f"{flag('crossed', True)}. If one column's labels merely start again within the other, give "
    "crossed=False (--no-crossed)."
)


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
    if "clusters" in fields and data.crossed_clusters is not None:
        fields["crossed_clusters"] = None
    if "category" in asked:
        labels = fields.get("categories", data.categories)
        fields["categories"] = usable_categories(labels, *_size(data))
        followed = set(map(category_note, data.metadata))
        fields["findings"] = [note for note in data.findings if note.text not in followed]
    return replace(data, **fields) if fields else data


def with_crossing(data: Data, cluster: Any, crossed: bool | None) -> Data:
    """Let two cluster columns each group the results, or warn where joining them hides that."""
    keys = _known(data, cluster) if names_columns(cluster) else []
    keys = keys if all(keys) else []
    if cluster is not None and _JOINED in data.warnings:
        data = _without(data, _JOINED)
    if crossed:
        if isinstance(data, WinTable):
            raise not_in_counts("crossed clusters")
        if len(set(keys)) != 2:
            raise InputError(
                f"{flag('crossed', True)} needs two columns, as in "
                f"{flag('cluster', ['prompt', 'judge'])}."
            )
        one, other = (data.metadata[key].codes for key in dict.fromkeys(keys))
        return replace(data, clusters=one, crossed_clusters=other)
    if crossed is None and keys[1:] and data.clusters is not None:
        # Nested columns have as many combinations as the finest of them has values.
        finest = max(len(pd.unique(data.metadata[key].codes)) for key in keys)
        if data.clusters.max() + 1 > finest:
            return replace(data, findings=(*data.findings, warning("doubt", _JOINED)))
    return data


def with_weights(data: Data, weight: Any) -> Data:
    """Apply a `weight=` that no reader's column gave."""
    if isinstance(data, WinTable):
        raise not_in_counts("weights")
    name = weight if isinstance(weight, str) else "weight"
    labels = Column(name, pd.Series(labels_of(data, weight, "weight")))
    data = replace(data, weights=labels.numbers("a weight", percent_of=1))
    return _without(data, weight_note(name))


def _without(data: Data, note: str) -> Data:
    """Take back a warning that the user has followed."""
    return replace(data, findings=tuple(each for each in data.findings if each.text != note))


def with_suggestion(data: Data, cluster: Any) -> Data:
    """Note a label that could be the category, unless it is the cluster."""
    taken = cluster if names_columns(cluster) else ()
    spare = {name: each for name, each in data.metadata.items() if not is_among(taken, [name])}
    if data.categories is None and (notes := suggest_category(spare)):
        data = copy(data)  # `replace` would copy every array of a long log
        set_fields(data, findings=tuple(dict.fromkeys([*data.findings, *as_notes(notes)])))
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
    if all(keys := _known(data, grouping)):
        return keys
    if not isinstance(grouping, str) and len(keys) == count:
        return []
    asked = grouping.split(",") if isinstance(grouping, str) else grouping
    have = f"It has {listed(data.metadata, 20)}." if data.metadata else "It has none."
    raise InputError(
        f"The data has no metadata {listed(asked)} for {flag(option)}. {have} Name a column while "
        f"reading the file, or add a table of the questions' labels with {flag('metadata')}."
    )


def _known(data: Data, names: Any) -> list[str]:
    """Find each name among the keys of the metadata, or leave it empty."""
    known = {name.casefold(): name for name in data.metadata} | {n: n for n in data.metadata}
    if isinstance(names, str):
        names = [names] if names in known else names.split(",")
    return [known.get(str(name), known.get(str(name).strip().casefold(), "")) for name in names]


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
