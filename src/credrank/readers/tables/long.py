"""From a long table of scores to rows of player, question and score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag, refuse_others
from credrank.data.limits import MAX_DENSE_PLAYERS
from credrank.errors import InputError
from credrank.readers.formats.cells import NO_RESULT, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import ANY_LAYOUT, Roles, plain
from credrank.readers.rows import RESPONSES, Rows, complete_rows, joint_names, one_name, refuse_ids
from credrank.readers.tables.scores import SCORE_WORDS, score_values
from credrank.readers.tables.spare import (
    as_metadata,
    load_with_spare,
    pooled_variants,
    unused_weights,
)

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
}
LONG_OPTIONS = RESPONSE_OPTIONS | ANY_LAYOUT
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
    notes = [*table.notes, roles.sentence("a long response table"), *unused_weights(roles.free)]
    values, columns = read_labels(table, roles, [score, *roles.chosen.get("out_of", [])], notes)
    if "player" not in values:
        values["player"] = one_name(str(table.name), len(values["question"]))
        notes.append("Named each player after its file.")
    out_of = None
    if "out_of" in roles.chosen:
        out_of = _read_out_of(columns[roles.chosen["out_of"][0]], columns[score], options)
    values |= score_values(columns[score], options, notes, out_of)
    notes += pooled_variants(roles, values)
    return Rows(RESPONSES, values, notes)


def read_labels(
    table: Table, roles: Roles, others: Sequence[str], notes: list[str]
) -> tuple[dict[str, pd.Categorical], dict[str, Column]]:
    """Load the columns, keep the complete rows and read the columns that hold names."""
    naming = {
        role: names for role, names in roles.chosen.items() if role not in ("score", "out_of")
    }
    needed = [name for names in naming.values() for name in names]
    refuse_ids(table, naming.get("player", []), MAX_DENSE_PLAYERS)
    columns, spare = load_with_spare(table, roles, [*needed, *others])
    gaps = {name: columns[name].blank() for name in needed}
    columns = complete_rows(columns, gaps, roles.options.get("drop_missing", False), notes)
    labels = {role: joint_names([columns[n] for n in names]) for role, names in naming.items()}
    for name in roles.named("weight"):
        columns[name].refuse(columns[name].missing(), "but a weight is needed.")
        labels["weight"] = pd.Categorical(columns[name].weights())
    return labels | as_metadata(spare, columns[needed[0]].cells.index), columns


def _read_out_of(column: Column, score: Column, options: Options) -> NDArray[np.float64]:
    out_of = column.counts()
    bad = ~score.missing(NO_RESULT) & (np.isnan(out_of) | (out_of != np.floor(out_of)))
    column.refuse(bad, "but the number of trials must be a whole number.")
    if "out_of" not in options and plain(score.name) not in _COUNT_NAMES:
        successes = np.nan_to_num(score.numbers(words=SCORE_WORDS, percent_of=1.0))
        if (successes % 1).any() or (successes.max() <= 1 < np.nanmax(out_of, initial=0)):
            raise InputError(
                f"Column {score.name!r} could count successes out of {column.name!r}, or be a "
                f"score by itself. Choose {flag('out_of', column.name)} or "
                f"{flag('ignore', [column.name])}."
            )
    return out_of
