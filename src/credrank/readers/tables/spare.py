"""The columns that have no role: which are kept as metadata, and which should have had one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import flag
from credrank.data.categories import hardly_repeat
from credrank.data.limits import check_category_count
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles, is_usual_for, plain
from credrank.readers.rows import METADATA, Caution
from credrank.readers.suggestions import weight_note

_GLANCE, _SAMPLE, _LONG_TEXT = 100, 10_000, 200
_WEIGHT = re.compile(
    r"(sampl(e|ing)|row|vote|case|match|game|item|question|survey)?(weights?|wt|importance)"
)
_LIKELY_CLUSTER = re.compile(
    "(question|prompt|task|judge|worker|user)(id)?|exampleid|itemid|annotator|rater"
)
_COUNTER = re.compile(
    r"(sample|iter(ation)?|rollout|gen(eration)?|completion|response|draw|try|k|run|trial|attempt)?"
    r"(id|idx|index|no|num|number)?|column\d+|unnamed\d+"
)
# What a trial gives, and not what it was given.
_RESULT = re.compile(
    "^(?!.*(max|limit|budget|format)).*(token|calls|steps|turns|cost|latency|duration|elapsed|time|"
    "seconds|length|answer|pred|choice|verdict|response|output|completion|solution|error|status|"
    "exit|finishreason|stopreason)"
)
# Rows that differ in such a column are surely not repeats of one another.
_SETTING = re.compile(
    "benchmark(id)?|dataset|task(name)?|subtask|subset|subject|suite|split|category|language|"
    "metric|filter|scorer|judge|temperature|version|variant|config|model|agent"
)


def load_with_spare(
    table: Table, roles: Roles, needed: Sequence[str]
) -> tuple[dict[str, Column], dict[str, Column]]:
    """Load the needed columns and, in the same pass, the others that could group the rows."""
    _refuse_many_categories(table, roles)
    wanted = set(needed)
    spare = [name for name in roles.free if name not in wanted and not table.grouped]
    # Replies, ids and times would fill the memory, so the first rows sort them out.
    spare = [
        name
        for name, column in table.load(spare, _GLANCE).items()
        if _repeats(column.as_words()) or all(len(str(cell)) < _LONG_TEXT for cell in column.cells)
    ]
    spare = [
        name
        for name, column in table.load(spare, _SAMPLE).items()
        if len(column.cells) < _SAMPLE or _repeats(column.as_words())
    ]
    columns = table.load([*needed, *spare])
    labels = {name: columns[name] for name in [*roles.grouping, *spare]}
    return {name: columns[name] for name in needed}, labels


def _refuse_many_categories(table: Table, roles: Roles) -> None:
    """Refuse a column of ids by its first rows, and read on only while it looks like one."""
    names, rows = roles.named("category"), _SAMPLE
    questions = roles.chosen.get("question", [])
    while names and not table.grouped:
        head = pd.DataFrame(
            {
                name: each.labels().codes
                for name, each in table.load(names + questions, rows).items()
            }
        )
        count = len(head[names].drop_duplicates())
        check_category_count(count, f"In the first {len(head):,} rows, {listed(names)} gives")
        size = len(head[questions].drop_duplicates() if questions else head)
        if len(head) < rows or not hardly_repeat(count, size):
            return
        rows *= 10


def as_metadata(columns: Mapping[str, Column], kept: pd.Index) -> dict[str, pd.Categorical]:
    """Read the labels of the rows that were kept."""
    labels = {METADATA + name: column.labels() for name, column in columns.items()}
    return {name: each if len(each) == len(kept) else each[kept] for name, each in labels.items()}


def unused_weights(names: Sequence[str]) -> Iterator[str]:
    """Warn of a column that says how much each row should count."""
    for name in names:
        if _WEIGHT.fullmatch(plain(name)):
            yield Caution(weight_note(name))


def suggest_cluster(table: Table, roles: Roles) -> Iterator[str]:
    """Point out a prompt or judge that many matches share, going by the first rows."""
    likely = [name for name in roles.free if _LIKELY_CLUSTER.fullmatch(plain(name))]
    for name, column in table.load(likely, _SAMPLE).items():
        words = column.as_words()
        if (distinct := len(words.coded[1])) > 1 and _repeats(words):
            first = "the first " if len(column.cells) == _SAMPLE else ""
            yield (
                f"Column {name!r} has only {distinct:,} values in {first}"
                f"{counted(words.cells.count(), 'row')}. If matches that share one are alike, the "
                f"intervals are too narrow without {flag('cluster', name)}."
            )
            return


def pooled_variants(roles: Roles, values: Mapping[str, pd.Categorical]) -> Iterator[str]:
    """Question the rows that are taken as trials, though another column tells them apart."""
    suspects = {
        name: values[METADATA + name]
        for name in roles.free
        if METADATA + name in values
        and (name in roles.runners_up("question") or not _COUNTER.fullmatch(plain(name)))
        and not any(is_usual_for(role, name) for role in ("trial", "date", "score"))
    }
    if not suspects:
        return
    player, question = values["player"], values["question"]
    cells, distinct = pd.factorize(
        player.codes.astype(np.int64) * len(question.categories) + question.codes
    )
    for name, setting in suspects.items():
        last = np.empty(len(distinct), dtype=setting.codes.dtype)
        last[cells] = setting.codes
        if not (differs := last[cells] != setting.codes).any():
            continue
        if _RESULT.search(plain(name)) and not _is_crossed(setting.codes, cells, differs):
            continue
        row, players = int(differs.argmax()), roles.chosen.get("player", [])
        doubt = (
            f"{player[row]!r} has several rows for question {question[row]!r} that differ in "
            f"column {name!r} ({listed(setting.categories, 3)}), so they may not be repeated "
            f"trials. Choose {flag('question', [name, *roles.chosen['question']])}, "
            f"{flag('player', [*(players or ['file']), name])} or, if they are, "
            f"{flag('trial', name)} or {flag('ignore', [*roles.named('ignore'), name])}."
        )
        known = _SETTING.fullmatch(plain(name)) or name in roles.runners_up("question")
        if known and "trial" not in values:
            raise InputError(doubt)
        if 2 * len(setting.categories) <= len(setting):
            yield Caution(f"Different variants may be pooled: {doubt}")


def _is_crossed(levels: NDArray[Any], cells: NDArray[Any], differs: NDArray[np.bool_]) -> bool:
    """Tell a design, in which many cells have the same levels equally often, from chance."""
    varied = np.isin(cells, cells[differs])
    counts = pd.DataFrame({"cell": cells[varied], "level": levels[varied]}).value_counts()
    patterns = counts.reset_index()[["level", "count"]].value_counts()
    total = counts.index.levshape[0]
    return total >= 5 and patterns[patterns >= 0.9 * total].sum() >= 0.9 * len(counts)


def _repeats(column: Column) -> bool:
    return 2 * len(column.coded[1]) <= column.cells.count()
