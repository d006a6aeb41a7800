"""From a long table of scores to rows of player, question and score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._notes import NAMED_BY_FILE, Note
from credrank._options import Options, flag, refuse_others
from credrank.data.limits import MAX_DENSE_PLAYERS
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.content import contents
from credrank.readers.formats.cells import NO_RESULT, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import ANY_LAYOUT, Roles
from credrank.readers.rows import (
    METADATA,
    RESPONSES,
    Rows,
    complete_rows,
    joint_names,
    one_name,
    refuse_ids,
)
from credrank.readers.scales import score_scale
from credrank.readers.suggestions import spare_weights
from credrank.readers.tables.scores import SCORE_WORDS, fixed_trials, read_scores
from credrank.readers.tables.spare import as_metadata, load_with_spare, refuse_pooled_variants

RESPONSE_OPTIONS = {
    "player",
    "question",
    "score",
    "trial",
    "out_of",
    "max_score",
    "score_range",
    "better",
    "tolerance",
    "missing",
    "na_values",
}
LONG_OPTIONS = RESPONSE_OPTIONS | ANY_LAYOUT | {"date", "date_format", "cost"}
_ANY_MEASURE = ("score", "value", "result")
_METRIC_NAMES = ("metric", "metricname", "measure", "scorer")
_COUNT_NAMES = {"successes", "ncorrect", "numcorrect", "npassed", "nsuccesses"}


def long_rows(table: Table, options: Options) -> Rows:
    """Read one score from each row. The file's name stands in where no column names players."""
    refuse_others(options, LONG_OPTIONS, "a long response table")
    roles = Roles(table.columns, options)
    if table.name is None or roles.candidates("player"):
        roles.require("player")
    roles.require("question")
    score = roles.require("score")[0]
    if "better" not in options or "out_of" in options:
        roles.find("out_of")
    roles.find("trial")
    roles.find_groupings()
    costs = roles.take("cost", roles.named("cost"))
    notes = [*table.notes, roles.sentence("a long response table")]
    notes += spare_weights(table, roles, roles.free)
    numbers = [score, *roles.chosen.get("out_of", []), *costs]
    values, columns = read_labels(table, roles, numbers, notes)
    for name in costs:
        columns[name].refuse_thousands(",")
        values["cost"] = columns[name].numbers("a cost")
    if "player" not in values:
        values["player"] = one_name(str(table.name), len(values["question"]))
        notes += [] if table.parts else [Note(NAMED_BY_FILE, "Named each player after its file.")]
    if "out_of" in roles.chosen:
        out_of: Any = _read_out_of(columns[roles.chosen["out_of"][0]], columns[score], options)
    else:
        out_of = fixed_trials(options)
    scale = score_scale(options, counts=out_of is not None)
    if scale.better == "lower" and "score" not in options and plain(score) not in _ANY_MEASURE:
        raise InputError(
            f"Lower is said to be better, but the score column is {score!r}. {roles.listing()}",
            f"Name the column that you mean, as in {flag('score', score)}.",
        )
    values["score"] = read_scores(columns[score], scale, options, out_of)
    if out_of is not None:
        values["out_of"] = np.broadcast_to(out_of, values["score"].shape)
    refuse_pooled_variants(roles, values)
    # A column such as 'value' may have its name in another.
    naming = [values.get(METADATA + name) for name in roles.free if plain(name) in _METRIC_NAMES]
    metrics = [name for each in naming if each is not None for name in each.categories]
    return Rows(
        RESPONSES, values, notes, replace(roles.schema(score=metrics or [score]), scale=scale)
    )


def read_labels(
    table: Table, roles: Roles, others: Sequence[str], notes: list[Note]
) -> tuple[dict[str, Any], dict[str, Column]]:
    """Load the columns, keep the complete rows and read the columns that hold names."""
    naming = {r: roles.chosen[r] for r in ("player", "question", "trial") if r in roles.chosen}
    needed = [
        *chain(*naming.values()),
        *roles.grouping,
        *roles.named("weight"),
        *roles.named("date"),
    ]
    refuse_ids(table, [naming.get("player", [])], MAX_DENSE_PLAYERS)
    columns, spare, texts = load_with_spare(table, roles, [*needed, *others])
    gaps = {name: columns[name].blank() for name in needed}
    columns = complete_rows(columns, gaps, roles.options.get("drop_missing", False), notes)
    labels: dict[str, Any] = {
        role: joint_names([columns[n] for n in names]) for role, names in naming.items()
    }
    kept = columns[needed[0]].cells.index
    for name in roles.take("date", roles.named("date")):
        labels[METADATA + name] = columns[name].labels()
    return labels | as_metadata(roles, columns, spare) | contents(table, texts, kept), columns


def _read_out_of(column: Column, score: Column, options: Options) -> NDArray[np.float64]:
    out_of = column.counts()
    bad = ~score.missing(NO_RESULT) & (np.isnan(out_of) | (out_of != np.floor(out_of)))
    column.refuse(bad, "but the number of trials must be a whole number.")
    if "out_of" not in options and plain(score.name) not in _COUNT_NAMES:
        successes = np.nan_to_num(score.numbers(words=SCORE_WORDS, percent_of=1.0))
        if (successes % 1).any() or (successes.max() <= 1 < np.nanmax(out_of, initial=0)):
            raise InputError(
                f"Column {score.name!r} could count successes out of {column.name!r}, or be a "
                "score by itself.",
                f"Choose {flag('out_of', column.name)} or {flag('ignore', [column.name])}.",
            )
    return out_of
