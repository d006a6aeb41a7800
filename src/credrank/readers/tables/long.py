"""From a long table of scores to rows of player, question and score."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._options import Options, flag, refuse_others
from credrank.data.limits import MAX_DENSE_PLAYERS
from credrank.errors import InputError, check_count, check_number
from credrank.readers.formats.cells import MISSING_WORDS, TRUTH_WORDS, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles, plain
from credrank.readers.rows import RESPONSES, Rows, complete_rows, joint_names, one_name, refuse_ids
from credrank.readers.summaries import is_summary

RESPONSE_OPTIONS = {"player", "question", "score", "trial", "out_of", "max_score", "missing"}
LONG_OPTIONS = RESPONSE_OPTIONS | {"cluster", "players", "ignore", "drop_missing"}
_WORDS = {
    **TRUTH_WORDS,
    **dict.fromkeys(["pass", "passed", "correct", "right", "success", "solved", "resolved"], 1.0),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "failure", "unsolved"], 0.0),
    "unresolved": 0.0,
}
_COUNT_NAMES = {"successes", "ncorrect", "numcorrect", "npassed", "nsuccesses"}
# Rows that differ in such a column are not repeats of one another.
_SETTINGS = (
    "benchmark benchmarkid dataset task taskname subtask subset subject suite split category "
    "language metric filter scorer judge temperature version variant config model agent"
)


def long_rows(table: Table, options: Options, sole_player: str | None = None) -> Rows:
    """Read one score from each row. `sole_player` stands in where no column names players."""
    refuse_others(options, LONG_OPTIONS, "a long response table")
    roles = Roles(table.columns, options)
    if sole_player is None or roles.candidates("player"):
        roles.require("player")
    roles.require("question")
    score = roles.require("score")[0]
    roles.find("out_of")
    roles.find("trial")
    roles.find("cluster")
    notes = [*table.notes, roles.sentence("a long response table")]
    values, columns = read_labels(table, roles, [score, *roles.chosen.get("out_of", [])], notes)
    if "player" not in values:
        values["player"] = one_name(str(sole_player), len(values["question"]))
        notes.append("Named each player after its file.")
    for role in ("player", "question"):
        names = values[role].categories
        if found := [name for name in names if is_summary(name)]:
            notes.append(f"Took {listed(found)} as a {role}. If it sums up the others, remove it.")
    out_of: NDArray[np.float64] | float | None
    if "out_of" in roles.chosen:
        out_of = _read_out_of(columns[roles.chosen["out_of"][0]], columns[score], options)
    else:
        out_of = fixed_out_of(options)
    values["score"] = read_scores(columns[score], options.get("max_score"), out_of)
    if out_of is not None:
        values["out_of"] = np.broadcast_to(out_of, values["score"].shape)
    if "trial" not in values:
        _refuse_mixed_settings(table, roles, values, columns[score].cells.index)
    return Rows(RESPONSES, values, notes)


def read_scores(
    column: Column, max_score: float | None, out_of: NDArray[np.float64] | float | None = None
) -> NDArray[np.float64]:
    """Read scores in [0, 1], or successes where `out_of` counts the trials."""
    if out_of is not None:
        if max_score is not None:
            raise InputError(f"Give {flag('out_of')} or {flag('max_score')}, not both.")
        successes = column.counts()
        column.refuse(successes > out_of, "which is more than the number of trials.")
        return successes
    top = 1.0 if max_score is None else check_number("max_score", max_score, above=0)
    words = {word: value * top for word, value in _WORDS.items()}
    scores = column.numbers("a number, true/false or pass/fail", words=words, percent_of=top)
    advice = (
        f" For percentages or marks state the maximum, as in {flag('max_score', 100)}; for counts "
        f"of successes give {flag('out_of')}."
    )
    column.refuse(
        (scores < 0) | (scores > top),
        f"but scores must lie in [0, {top:g}].{advice if max_score is None else ''}",
    )
    return scores if top == 1 else scores / top


def is_text(column: Column) -> bool:
    """Tell whether a column is filled with words, none of which is a score."""
    texts = {
        text.casefold() for text in ([] if column.is_numeric else column.texts)
    } - MISSING_WORDS
    return bool(texts) and all(
        text not in _WORDS and re.search("[^\\W\\d]{2}", text) for text in texts
    )


def read_labels(
    table: Table, roles: Roles, others: Sequence[str], notes: list[str]
) -> tuple[dict[str, pd.Categorical], dict[str, Column]]:
    """Load the columns, keep the complete rows and read the columns that hold names."""
    naming = {
        role: names for role, names in roles.chosen.items() if role not in ("score", "out_of")
    }
    needed = [name for names in naming.values() for name in names]
    refuse_ids(table, naming.get("player", []), MAX_DENSE_PLAYERS)
    columns = table.load([*needed, *others])
    gaps = {name: columns[name].blank() for name in needed}
    columns = complete_rows(columns, gaps, roles.options.get("drop_missing", False), notes)
    labels = {role: joint_names([columns[n] for n in names]) for role, names in naming.items()}
    return labels, columns


def fixed_out_of(options: Options) -> float | None:
    """Return the number of trials, where one number serves every cell."""
    out_of = options.get("out_of")
    if isinstance(out_of, str):
        raise InputError(f"In a wide table {flag('out_of')} must be one number, not a column.")
    return None if out_of is None else float(check_count("out_of", out_of))


def _read_out_of(column: Column, score: Column, options: Options) -> NDArray[np.float64]:
    out_of = column.counts()
    bad = ~score.missing() & (np.isnan(out_of) | (out_of != np.floor(out_of)))
    column.refuse(bad, "but the number of trials must be a whole number.")
    if "out_of" not in options and plain(score.name) not in _COUNT_NAMES:
        successes = np.nan_to_num(score.numbers(words=_WORDS, percent_of=1.0))
        if (successes % 1).any() or (successes.max() <= 1 < np.nanmax(out_of, initial=0)):
            raise InputError(
                f"Column {score.name!r} could count successes out of {column.name!r}, or be a "
                f"score by itself. Choose {flag('out_of', column.name)} or "
                f"{flag('ignore', [column.name])}."
            )
    return out_of


def _refuse_mixed_settings(
    table: Table, roles: Roles, values: dict[str, pd.Categorical], kept: pd.Index
) -> None:
    """Refuse to take as trials the rows that another column tells apart."""
    suspects = [name for name in roles.free if plain(name) in _SETTINGS.split()]
    suspects += roles.runners_up("question")
    if not suspects:
        return
    player, question = values["player"], values["question"]
    cells, distinct = pd.factorize(
        player.codes.astype(np.int64) * len(question.categories) + question.codes
    )
    if len(distinct) == len(cells):
        return
    for name, column in table.load(suspects).items():
        setting = column.names()[kept]
        last = np.empty(len(distinct), dtype=setting.codes.dtype)
        last[cells] = setting.codes
        if (differs := last[cells] != setting.codes).any():
            row = int(differs.argmax())
            raise InputError(
                f"{player[row]!r} has several rows for question {question[row]!r} that differ in "
                f"column {name!r} ({listed(setting.categories, 3)}), so they may not be repeated "
                f"trials. Choose {flag('question', [name, *roles.chosen['question']])}, "
                f"{flag('player', [*roles.chosen.get('player', []), name])} or, if they are, "
                f"{flag('ignore', [name])}."
            )
