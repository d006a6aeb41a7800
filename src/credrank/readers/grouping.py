"""Labels that group the questions or matches of data that is already built."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import CLUSTERED, Note
from credrank._options import Options, flag
from credrank.data import Data, Responses, WinTable, result_count
from credrank.data.categories import usable_categories
from credrank.data.labels import as_text
from credrank.data.vocabulary import is_usual_for
from credrank.data.win_table import CLUSTER_NAMES
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.names import refuse_twins
from credrank.readers.rows import JUDGED_QUESTION, LABELS, joint_names, not_in_counts
from credrank.readers.suggestions import LIKELY_CATEGORY, SPARE_WEIGHT, suggest_category
from credrank.readers.tables.dates import read_dates, refuse_stray_dates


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


def with_labels(data: Data, options: Options) -> Data:
    """Apply `cluster=`, `crossed=`, `category=`, `judge=` and `weight=` to columns loaded."""
    fields: dict[str, Any] = {}
    columns = dict(data.schema.columns)
    for option in filter(options.__contains__, LABELS):
        columns[option] = tuple(_keys(data, options[option], option))
    if "cluster" in options or options.get("crossed"):
        fields |= _clusters(data, options, columns.get("cluster", ()))
    if "category" in options:
        labels = joint_names(_columns(data, options, "category"))
        fields["categories"] = usable_categories(labels, result_count(data), data.unit)
        refuse_twins(list(fields["categories"].categories), "categories", options)
        notes = fields.get("findings", data.findings)
        fields["findings"] = [note for note in notes if note.code != LIKELY_CATEGORY]
    if "judge" in options:
        fields["judges"] = joint_names(_columns(data, options, "judge"))
        refuse_twins(list(fields["judges"].categories), "judges", options)
        if JUDGED_QUESTION in data.metadata and "cluster" not in options:
            fields["clusters"] = data.metadata[JUDGED_QUESTION].codes
    if "weight" in options:
        if isinstance(data, WinTable):
            raise not_in_counts("weights")
        weights, *others = _columns(data, options, "weight")
        if others:
            raise InputError(f"{flag('weight')} takes the name of one column.")
        fields["weights"] = weights.numbers("a weight", percent_of=1)
        notes = fields.get("findings", data.findings)
        fields["findings"] = [note for note in notes if note.code != SPARE_WEIGHT]
    elif spare := [note for note in data.findings if note.code == SPARE_WEIGHT]:
        raise InputError(spare[0].text)
    return replace(data, **fields, schema=replace(data.schema, columns=columns)) if fields else data


def with_dates(data: Data, options: Options) -> Data:
    """Date the questions, by `date=` or else by their one label that has a usual name for that."""
    if not isinstance(data, Responses):
        raise InputError(f"For matches, {flag('date')} takes the name of one column.")
    if "date" not in options:
        usual = [name for name in data.metadata if is_usual_for("date", name)]
        if len(usual) != 1:
            raise InputError(
                f"The questions have no dates. Name their column with {flag('date')}; each "
                "question needs one date for all players."
            )
        options = {**options, "date": usual[0]}
    (column, *others), notes = _columns(data, options, "date"), list(data.findings)
    if others:
        raise InputError(f"{flag('date')} takes the name of one column.")
    dates, spelling = read_dates(column, options.get("date_format"), notes)
    refuse_stray_dates(column, dates, options)
    columns = {**data.schema.columns, "date": tuple(_keys(data, options["date"], "date"))}
    schema = replace(data.schema, columns=columns, date_format=spelling)
    return replace(data, dates=dates, findings=tuple(notes), schema=schema)


def _clusters(data: Data, options: Options, keys: tuple[str, ...]) -> dict[str, Any]:
    """Join the cluster columns, or let two of them each group the results."""
    crossed, counts = options.get("crossed"), isinstance(data, WinTable)
    if crossed and counts:
        raise not_in_counts("crossed clusters")
    if crossed and ("cluster" not in options or len(set(keys)) != 2):
        raise InputError(
            f"{flag('crossed', True)} needs two columns, as in "
            f"{flag('cluster', ['prompt', 'judge'])}."
        )
    columns = _columns(data, options, "cluster")
    labels, notes = joint_names(columns), []
    # Nested columns have as many combinations as the finest of them has values.
    if crossed is None and len(labels.categories) > max(len(each.coded[1]) for each in columns):
        across = f"The cluster columns {listed(keys)} cut across each other"
        joining = (
            "If one column's labels merely start again within the other, give "
            f"{flag('crossed', False)}."
        )
        if counts or len(columns) > 2:
            can = "Counts take one clustering" if counts else "Clusters may cross in two ways"
            raise InputError(f"{across}. {can}: keep the coarsest.", joining)
        notes = [Note(CLUSTERED, f"{across}, so each groups the results. {joining}")]
    if crossed or notes:
        codes = {"clusters": columns[0].coded[0], "crossed_clusters": columns[-1].coded[0]}
        return codes | {"findings": [*data.findings, *notes]}
    if counts:
        return {"clusters": labels.codes, "metadata": {**data.metadata, CLUSTER_NAMES: labels}}
    return {"clusters": labels.codes, "crossed_clusters": None}


def with_suggestion(data: Data) -> Data:
    """Note a label that could be the category, unless it is the cluster."""
    spare = {n: each for n, each in data.metadata.items() if n not in data.schema.of("cluster")}
    return data.noted(suggest_category(spare)) if data.categories is None else data


def _columns(data: Data, options: Options, option: str) -> list[Column]:
    """Return labels for each question or match: from the metadata, by name, or as listed."""
    questions = data.questions if isinstance(data, Responses) else None
    grouping, count = options[option], data.row_count
    if keys := _keys(data, grouping, option):
        columns = [Column(key, pd.Series(data.metadata[key])) for key in dict.fromkeys(keys)]
        if option == "weight" and columns[0].cells.cat.categories.dtype.kind == "f":
            columns[0] = Column(keys[0], columns[0].cells.astype(float))
    elif questions and (by_name := _by_question(questions, grouping)) is not None:
        columns = [Column(option, pd.Series(by_name, dtype=object))]
    elif np.shape(grouping) == (count,):
        columns = [Column(option, pd.Series(np.asarray(grouping)))]
    else:
        unit = "question" if questions else "row"
        fewer = [note.text for note in data.findings if note.code in ("repeated", "dropped")]
        raise InputError(
            f"{option} needs one label for each {unit}: {count:,} in all.",
            f"{fewer[0]} Put the labels in a column, and name it." if fewer else "",
        )
    for column in columns:
        if (blank := column.blank()).any():
            row = int(blank.argmax())
            which = f"Question {questions[row]!r}" if questions else f"Row {row + 1:,}"
            raise InputError(f"{which} has no {column.name!r}, which {flag(option)} needs.")
    return columns


def _keys(data: Data, grouping: Any, option: str) -> list[str]:
    """Return the keys of the metadata that are named, or none where labels are given instead."""
    if not names_columns(grouping):
        return []
    if all(keys := _known(data, grouping)):
        return keys
    if not isinstance(grouping, str) and (len(keys) == data.row_count or not data.metadata):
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
