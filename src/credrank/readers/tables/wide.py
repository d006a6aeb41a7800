"""A table with a row for each question and a column for each player, or the reverse."""

import re

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._options import Options, flag, refuse_others
from credrank.data.labels import as_names
from credrank.data.limits import check_tensor
from credrank.errors import InputError
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.rows import RESPONSES, Rows
from credrank.readers.tables.long import (
    LONG_OPTIONS,
    fixed_out_of,
    is_text,
    read_labels,
    read_scores,
)
from credrank.readers.tables.margins import data_rows

_NAMELESS = re.compile(r"column\d+|Unnamed: \d+|index")


def wide_rows(table: Table, options: Options) -> Rows:
    """Read one score from each cell of the columns that have no role."""
    roles = Roles(table.columns, options)
    by_player = "question" not in options and bool(roles.candidates("player"))
    down, across = ("player", "question") if by_player else ("question", "player")
    allowed = LONG_OPTIONS - {"score", across} - ({"cluster"} if by_player else set())
    refuse_others(options, allowed | {"keep"}, f"a wide table with a row for each {down}")
    if not roles.find(down):
        label = _likely_labels(table, options)
        raise InputError(
            f"Say what the rows of this wide table are: {flag('question', label)} or "
            f"{flag('player', label)}. {roles.listing()}"
        )
    roles.find("trial")
    roles.find("cluster")
    notes = [*table.notes, roles.sentence(f"a wide response table, a column for each {across}")]
    labels, columns = read_labels(table, roles, as_names(roles.free, None, across), notes)
    headers = [name for name in roles.free if not _is_filler(columns[name])]
    texts = [name for name in headers if is_text(columns[name])]
    # Where rows repeat, a column of text may well name the players of a long table.
    if texts and len(headers) - len(texts) > 1 and not labels[down].duplicated().any():
        notes.append(f"Left out the columns of text: {listed(texts)}.")
        headers = [name for name in headers if name not in texts]
    sizes = {down: len(labels[down].categories), across: len(headers)}
    # One player is refused later, since other files may bring more.
    check_tensor(sizes["player"] + (sizes["player"] == 1), sizes["question"])
    rows = data_rows([columns[name] for name in headers], labels[down], roles, notes)
    if not rows.all():
        labels = {role: names[rows].remove_unused_categories() for role, names in labels.items()}
        columns = {name: Column(name, columns[name].cells[rows]) for name in headers}
    out_of, top = fixed_out_of(options), options.get("max_score")
    try:
        scores = np.column_stack([read_scores(columns[name], top, out_of) for name in headers])
    except InputError as error:
        raise InputError(
            f"{error} The table was read as wide, with a column for each {across}. Leave out other "
            f"columns with {flag('ignore')}; for a long table give {flag(across)} and "
            f"{flag('score')}. {roles.listing()}"
        ) from None
    scored = ~np.isnan(scores).all(axis=1)
    if not scored.all() and scored.any():
        bare = labels[down][~scored]
        notes.append(f"Skipped {counted(len(bare), 'row')} with no scores: {listed(bare, 3)}.")
        labels, scores = {role: names[scored] for role, names in labels.items()}, scores[scored]
    values = {role: names.repeat(len(headers)) for role, names in labels.items()}
    places = np.tile(np.arange(len(headers), dtype=np.int32), len(scores))
    values[across] = pd.Categorical.from_codes(places, pd.Index(headers, dtype=object))
    values["score"] = scores.ravel()
    if out_of is not None:
        values["out_of"] = np.full(scores.size, out_of)
    return Rows(RESPONSES, values, notes)


def _is_filler(column: Column) -> bool:
    """Tell a nameless column that is empty or numbers the rows, as pandas and R write one."""
    if not _NAMELESS.fullmatch(column.name):
        return False
    numbers = pd.to_numeric(column.cells.astype(object), errors="coerce")
    counts_up = len(numbers) > 2 and (numbers.diff().iloc[1:] == 1).all()
    return bool(counts_up or column.blank().all())


def _likely_labels(table: Table, options: Options) -> str:
    """Name the first column, unless it holds scores and so nothing labels the rows."""
    (first,) = table.load(table.columns[:1], 100).values()
    try:
        read_scores(first, options.get("max_score"), fixed_out_of(options))
    except InputError:
        return first.name
    return first.name if _NAMELESS.fullmatch(first.name) else "index"
