"""The columns that have no role: which are kept as metadata, and which should have had one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import LIKELY_CLUSTER, Note
from credrank._options import flag
from credrank.data.categories import hardly_repeat
from credrank.data.judging import CROWD
from credrank.data.limits import check_category_count
from credrank.data.vocabulary import is_judge, is_prompt, is_result, is_usual_for, plain
from credrank.errors import InputError
from credrank.readers.content import holds_text
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table, is_nameless
from credrank.readers.roles import Roles
from credrank.readers.rows import METADATA

_GLANCE, _SAMPLE, _LONG_TEXT = 100, 10_000, 200
_COUNTER = re.compile(
    r"(sample|iter(ation)?|rollout|gen(eration)?|completion|response|draw|try|k|run|trial|attempt)?"
    r"(id|idx|index|no|num|number)?"
)
# Rows that differ in such a column are surely not repeats of one another.
_SETTING = re.compile(
    "benchmark(id)?|dataset|task(name)?|subtask|subset|subject|suite|split|category|language|"
    "metric|filter|scorer|judge|temperature|version|variant|config|model|agent"
)


def load_with_spare(
    table: Table, roles: Roles, needed: Sequence[str]
) -> tuple[dict[str, Column], dict[str, Column], list[str]]:
    """Load the needed columns and, in the same pass, the others that could group the rows.

    The third part names the columns that could hold the questions themselves.
    """
    _refuse_many_categories(table, roles)
    wanted = set(needed)
    free = [name for name in roles.free if name not in wanted and not table.grouped]
    # Replies, ids and times would fill the memory, so the first rows sort them out.
    heads = table.load(free, _GLANCE)
    spare = [
        name
        for name, column in heads.items()
        if _repeats(column.as_words()) or all(len(str(cell)) < _LONG_TEXT for cell in column.cells)
    ]
    spare = [
        name
        for name, column in table.load(spare, _SAMPLE).items()
        if len(column.cells) < _SAMPLE or _repeats(column.as_words())
    ]
    if "question" not in roles.chosen and "cluster" not in roles.chosen:
        # Votes may share these however the rows are sorted.
        spare += [n for n in free if n not in spare and (is_prompt(n) or is_judge(n))]
    texts = [
        name
        for name, column in heads.items()
        if holds_text(column) and (name in spare or not is_result(name))
    ]
    columns = table.load([*needed, *spare])
    return {name: columns[name] for name in needed}, {name: columns[name] for name in spare}, texts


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


def as_metadata(
    roles: Roles, columns: Mapping[str, Column], spare: Mapping[str, Column]
) -> dict[str, pd.Categorical]:
    """Read the labels of the rows that `columns` has kept: those asked for, and the spare ones."""
    kept = next(iter(columns.values())).cells.index
    labels = {name: columns[name].names() for name in roles.grouping}
    for name in roles.named("weight"):
        columns[name].refuse(columns[name].missing(), "but a weight is needed.")
        labels[name] = pd.Categorical(columns[name].weights())
    for name, column in spare.items():
        labels[name] = column.labels() if len(column.cells) == len(kept) else column.labels()[kept]
    return {METADATA + name: each for name, each in labels.items()}


def suggest_cluster(table: Table, roles: Roles) -> Iterator[Note]:
    """Point out a prompt or judge that many matches share, going by the first rows."""
    likely = [name for name in roles.free if is_prompt(name) or is_judge(name)]
    for name, column in table.load(likely, _SAMPLE).items():
        words = column.as_words()
        fewest = CROWD if is_judge(name) else 2
        if (distinct := len(words.coded[1])) >= fewest and _repeats(words):
            first = "the first " if len(column.cells) == _SAMPLE else ""
            yield Note(
                LIKELY_CLUSTER,
                f"Column {name!r} has only {distinct:,} values in {first}"
                f"{counted(words.cells.count(), 'row')}. If matches that share one are alike, the "
                f"intervals are too narrow without {flag('cluster', name)}.",
            )
            return


def refuse_pooled_variants(roles: Roles, values: Mapping[str, Any]) -> None:
    """Refuse the rows that would be taken as trials, though another column tells them apart."""
    suspects = {
        name: values[METADATA + name]
        for name in roles.free
        if METADATA + name in values
        and (name in roles.runners_up("question") or not _is_counter(name, values[METADATA + name]))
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
        if is_result(name) and not _is_crossed(setting.codes, cells, differs):
            continue
        known = _SETTING.fullmatch(plain(name)) or name in roles.runners_up("question")
        few = 2 * len(setting.categories) <= len(setting)
        if "trial" in values:  # trials may well differ by chance, as in the machine that ran them
            doubtful = few and (known or _is_crossed(setting.codes, cells, differs, least=1))
        else:
            doubtful = few or known
        if doubtful:
            row, players = int(differs.argmax()), roles.chosen.get("player", ["file"])
            trials = "" if "trial" in values else f"{flag('trial', name)} or "
            judged = f"{flag('judge', name)}, " * is_judge(name)
            raise InputError(
                f"{player[row]!r} has several rows for question {question[row]!r} that differ in "
                f"column {name!r} ({listed(setting.categories, 3)}), so they may not be repeated "
                "trials.",
                f"Choose {judged}{flag('question', [name, *roles.chosen['question']])}, "
                f"{flag('player', [*players, name])} or, if they are, {trials}"
                f"{roles.ignoring([name])}.",
            )


def _is_counter(name: str, labels: pd.Categorical) -> bool:
    """Tell a column that numbers the trials. One with no name must show it by its values."""
    numbers = all(str(each).isdecimal() for each in labels.categories)
    return bool(_COUNTER.fullmatch(plain(name))) or (is_nameless(name) and numbers)


def _is_crossed(
    levels: NDArray[Any], cells: NDArray[Any], differs: NDArray[np.bool_], least: int = 5
) -> bool:
    """Tell a design, in which many cells have the same levels equally often, from chance."""
    varied = np.isin(cells, cells[differs])
    counts = pd.DataFrame({"cell": cells[varied], "level": levels[varied]}).value_counts()
    patterns = counts.reset_index()[["level", "count"]].value_counts()
    total = counts.index.levshape[0]
    return total >= least and patterns[patterns >= 0.9 * total].sum() >= 0.9 * len(counts)


def _repeats(column: Column) -> bool:
    return 2 * len(column.coded[1]) <= column.cells.count()
