"""From rows to the fields of one of the three kinds of data."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credrank._notes import Note
from credrank._options import Options
from credrank.data import Data, Matches, WinTable
from credrank.data.win_table import doubtful_counts
from credrank.readers.content import paired_by_content
from credrank.readers.formats.cells import Column
from credrank.readers.names import with_single_spaces
from credrank.readers.repeats import each_game_once
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    JUDGED_QUESTION,
    MATCHES,
    METADATA,
    RESPONSES,
    STYLE,
    Rows,
    joint_names,
    number_sides,
)
from credrank.readers.scales import check_direction
from credrank.readers.tables.scores import refuse_misread_ends
from credrank.readers.tensor import build_responses


def build(rows: Rows, options: Options) -> Data:
    """Make the kind of data that the rows hold."""
    check_direction(rows.schema)
    rows = with_single_spaces(rows, options)
    if rows.kind == RESPONSES:
        refuse_misread_ends(rows, options)
        return build_responses(_once_for_each_judge(paired_by_content(rows)), options)
    rows = each_game_once(rows, options) if rows.kind == MATCHES else rows
    values = rows.values
    players, a, b = number_sides(values, options.get("players"))
    fields: dict[str, Any] = {
        "players": players,
        "a": a,
        "b": b,
        "metadata": rows.named(METADATA),
        "schema": rows.schema,
        "findings": tuple(rows.notes),
    }
    if rows.kind == COUNTS:
        counts = {role: values[role] for role in ("wins_a", "wins_b", "tied")}
        fields["findings"] += doubtful_counts(a, b, *counts.values())
        return WinTable(**fields | counts, seated=np.logical_not(values.get("neutral", False)))
    covariates, style, grades = rows.named(COVARIATE), rows.named(STYLE), values["outcome"]
    return Matches(
        **fields,
        outcome=np.sign(grades),
        grades=grades if np.abs(grades).max() > 1 else None,
        shares=values.get("share"),
        style=tuple(style),
        dates=values.get("date"),
        neutral=values.get("neutral"),
        covariates=covariates | style,
    )


def _once_for_each_judge(rows: Rows) -> Rows:
    """Let only the scores of one judge meet, since judges differ in how much they give."""
    names, question = rows.schema.of("judge"), rows.values["question"]
    if not names:
        return rows
    judges = [Column(name, pd.Series(rows.values[METADATA + name])) for name in names]
    both = joint_names([Column("question", pd.Series(question)), *judges])
    if len(both.categories) <= len(question.categories):
        return rows
    text = "Each question stands once for each judge, and those copies form a cluster."
    values = rows.values | {"question": both, METADATA + JUDGED_QUESTION: question}
    return replace(rows, values=values, notes=[*rows.notes, Note("judged", text)])
