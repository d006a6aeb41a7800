"""A new model's answers so far, from a mapping, a frame or a file."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._files import note_input
from credrank._notes import warnings_among
from credrank.data.vocabulary import is_usual_for
from credrank.errors import InputError
from credrank.readers.formats import format_for, open_file
from credrank.readers.formats.json_files import unique_keys
from credrank.readers.formats.table import Table, frame_table
from credrank.readers.formats.text import format_of, open_text, reading
from credrank.readers.harnesses import are_logs
from credrank.readers.rows import NOT_ASKED, RESPONSES
from credrank.readers.scales import check_direction, suggests_failure
from credrank.readers.tables.layouts import table_rows

_FORM = "The answers need the columns 'question' and 'score', with scores from 0 to 1, the best."


def read_answers(source: Any) -> tuple[dict[str, float], list[str]]:
    """Return each question's mean score, and any warnings."""
    if source is None:
        return {}, []
    if isinstance(source, pd.Series) and suggests_failure(str(source.name)):
        raise InputError(f"The answers, {source.name!r}, are named like a failure. {_FORM}")
    if isinstance(source, Mapping | pd.Series):
        return _from_mapping(source), []
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(
            "Give the answers as a mapping of questions to scores, a frame or a path, not as a "
            f"{type(source).__name__}."
        )
    content: Table | Mapping[str, Any]
    try:
        if isinstance(source, pd.DataFrame):
            content = {} if source.empty else frame_table(source)
        else:
            path = Path(source).expanduser()
            if not os.path.exists(path):
                format_for(path)
                return {}, [f"There is no file {str(path)!r} yet, so no answers were read."]
            content = _open(path)
        scores, warnings = _from_table(content) if isinstance(content, Table) else (content, [])
    except InputError as error:
        # A hint would name options, and those apply to the board.
        raise InputError(f"Cannot use the answers. {error.cause} {_FORM}") from None
    return _from_mapping(scores), warnings


def _open(path: Path) -> Table | Mapping[str, Any]:
    if not path.is_file():
        raise InputError(f"{str(path)!r} is not one file.")
    note_input(path)
    if are_logs([path], {}):  # read as a table, its filters or metrics would pass for trials
        raise InputError(f"{path.name!r} is a harness's log. Copy its scores into a table.")
    with reading(path):
        if path.stat().st_size < 16 and path.read_bytes().strip() in (b"", b"[]"):
            return {}
        if format_of(path) == ".json":  # perhaps the mapping itself, as json.dump wrote it
            with open_text(path) as stream, suppress(json.JSONDecodeError, RecursionError):
                content = json.load(stream, object_pairs_hook=unique_keys)
                if isinstance(content, dict) and all(isinstance(v, Real) for v in content.values()):
                    return content
        if not isinstance(table := open_file(path, {}), Table):
            raise InputError("An array has no names of questions.")
        return table


def _from_table(table: Table) -> tuple[Mapping[str, Any], list[str]]:
    # A lone line that is no header is an answer, and must not pass for an empty table.
    if not any(len(column.cells) for column in table.load(table.columns[:1], 1).values()):
        if not any(is_usual_for("question", name) for name in table.columns):
            raise InputError(f"The only row is taken as a header: {listed(table.columns)}.")
        return {}, []
    rows = table_rows(replace(table, name="new model"), {})
    if rows.kind != RESPONSES:
        raise InputError(f"The table holds {rows.kind}.")
    if len(players := rows.values["player"].unique()) > 1:
        raise InputError(f"The table holds several models, {listed(players)}; a plan places one.")
    check_direction(rows.schema)
    rows = rows.take(rows.values["score"] != NOT_ASKED)
    frame = pd.DataFrame(
        {"score": rows.values["score"].clip(0), "trials": rows.values.get("out_of", 1.0)}
    )
    frame["trials"] = frame["trials"].fillna(1).where(frame["score"].notna(), 0)
    # Summing in sorted order makes the mean of trials the same for any order of the rows.
    frame = frame.assign(question=np.asarray(rows.values["question"])).sort_values("score")
    sums = frame.groupby("question").sum()
    warnings = [note.text for note in warnings_among(rows.notes)]
    if lost := int(frame["score"].isna().sum()):
        warnings.append(f"Left out {counted(lost, 'trial')} with no score.")
    return (sums["score"] / sums["trials"]).to_dict(), [f"In the answers: {w}" for w in warnings]


def _from_mapping(answers: Mapping[Any, Any] | pd.Series) -> dict[str, float]:
    scores = {}
    for question, score in answers.items():
        if pd.isna(score) is True:
            # Were it asked again, a question that always fails to run would never end the loop.
            raise InputError(
                f"The answer to {str(question)!r} has no score. Score it 0 if the model failed, or "
                "remove it to have it asked again."
            )
        if not isinstance(score, Real | np.bool_) or not 0 <= float(score) <= 1:
            raise InputError(
                f"The answer to {str(question)!r} is {score!r}. Give a number from 0 to 1, the "
                "best; for several trials, their mean."
            )
        if question in scores:
            raise InputError(f"The answers name {str(question)!r} twice. Give the mean score.")
        scores[question] = float(score)
    return scores
