"""A table with a row for each question and a column for each player, or the reverse."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import Options, flag, refuse_others
from credrank.data.labels import as_names
from credrank.data.limits import check_tensor
from credrank.errors import InputError
from credrank.readers.content import contents, holds_text
from credrank.readers.formats.cells import MISSING_WORDS, Column
from credrank.readers.formats.table import Table, is_nameless, stack
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.roles import Roles
from credrank.readers.rows import LABELS, METADATA, RESPONSES, Rows
from credrank.readers.scales import SCALES, score_scale, suggests_failure
from credrank.readers.suggestions import spare_weights
from credrank.readers.tables.long import LONG_OPTIONS, read_labels
from credrank.readers.tables.margins import data_rows
from credrank.readers.tables.scores import RACE_WORDS, SCORE_WORDS, fixed_trials, read_scores

_NUMBER, _WORDY = re.compile(r"[\d.]+"), re.compile(r"[^\W\d]{2}|^[^\W\d]\d|^[\[{(]")
_FACT = re.compile(
    r"^(is|has|n|num)[ _.-]|[ "
    r"_.-](id|flag|length|len|count|level|weight|tokens|chars|words|ms|usd)$|^(difficulty|hard|easy|weight|"
    r"level|length|size|params|parameters|year|cost|price|tokens|"
    r"latency|temperature|split|valid|verified|"
    r"label|answer|gold|target|category|proprietary|open.?(source|weights?))$",
    re.IGNORECASE,
)


def wide_rows(table: Table, options: Options) -> Rows:
    """Read one score from each cell of the columns that have no role."""
    roles = Roles(table.columns, options)
    by_player = "question" not in options and bool(roles.candidates("player"))
    down, across = ("player", "question") if by_player else ("question", "player")
    allowed = LONG_OPTIONS - {"score", across} - ({*LABELS, "date"} if by_player else set())
    refuse_others(options, allowed, f"a wide table with a row for each {down}")
    if not roles.find(down):
        label = _likely_labels(table, options)
        raise InputError(
            f"Say what the rows of this wide table are: {flag('question', label)} or "
            f"{flag('player', label)}. {roles.listing()}"
        )
    roles.find("trial")
    roles.find_groupings()
    notes = [*table.notes, roles.sentence(f"a wide response table, a column for each {across}")]
    labels, columns = read_labels(table, roles, as_names(roles.free, None, across), notes)
    headers = [name for name in roles.free if not _is_filler(columns[name])]
    kept = vouched_for(options)
    others = [
        name for name in headers if name not in kept and _holds_no_scores(columns[name], options)
    ]
    # Where rows repeat, a column of text may well name the players of a long table.
    if others and len(headers) - len(others) > 1 and not labels[down].duplicated().any():
        notes.append(
            Note("left-out", f"Left out the columns that hold no scores: {listed(others)}.")
        )
        headers = [name for name in headers if name not in others]
        notes += spare_weights(table, roles, others)
        labels |= {METADATA + name: columns[name].labels() for name in others}
        texts = [name for name in others if holds_text(columns[name])]
        labels |= {} if by_player else contents(table, texts, columns[others[0]].cells.index)
    sizes = {down: len(labels[down].categories), across: len(headers)}
    # One player is refused later, since other files may bring more.
    check_tensor(sizes["player"] + (sizes["player"] == 1), sizes["question"])
    rows = data_rows([columns[name] for name in headers], labels[down], roles, notes)
    if not rows.all():
        labels = Rows(RESPONSES, labels).take(rows).values
        columns = {name: Column(name, columns[name].cells[rows]) for name in headers}
    try:
        scores = _scores([columns[name] for name in headers], options)
    except InputError as error:
        raise InputError(
            error.cause,
            f"{error.hint} The table was read as wide, with a column for each {across}. Leave out "
            f"other columns with {flag('ignore')}; for a long table give {flag(across)} and "
            f"{flag('score')}. {roles.listing()}",
        ) from None
    if headers[1:] and (facts := _likely_facts(headers, scores, kept, across)):
        raise InputError(
            f"{listed(facts)} may be facts about each {down}, and no {across}s.",
            f"Leave them out with {roles.ignoring(facts)} or, if they are {across}s, give "
            f"{keep_flag(options, facts)}.",
        )
    scored = ~np.isnan(scores).all(axis=1)
    if not scored.all() and scored.any():
        bare = labels[down][~scored]
        text = f"Skipped {counted(len(bare), 'row')} with no scores: {listed(bare, 3)}."
        notes.append(Note("skipped", text))
        labels, scores = {role: names[scored] for role, names in labels.items()}, scores[scored]
    values = {role: names.repeat(len(headers)) for role, names in labels.items()}
    places = np.tile(np.arange(len(headers), dtype=np.int32), len(scores))
    values[across] = pd.Categorical.from_codes(places, pd.Index(headers, dtype=object))
    values["score"] = scores.ravel()
    if (out_of := fixed_trials(options)) is not None:
        values["out_of"] = np.full(scores.size, out_of)
    # A lone column may be named after its metric, and several may all end in its name.
    named = len(headers) == 1 or all(
        any(suggests_failure(re.split(r"[\W_]+", name)[end]) for end in (0, -1)) for name in headers
    )
    schema = replace(roles.schema(score=headers if named else ()), scale=score_scale(options))
    return Rows(RESPONSES, values, notes, schema)


def _scores(columns: list[Column], options: Options) -> NDArray[np.float64]:
    """Read many short columns as one, which is faster, and one by one only to find a fault."""
    read = partial(
        read_scores, scale=score_scale(options), options=options, out_of=fixed_trials(options)
    )
    typed = "better" in options and any(column.is_single for column in columns)
    if len(columns) > len(columns[0].cells) and not typed:
        with suppress(InputError):
            return read(_end_to_end(columns)).reshape(len(columns), -1).T
    try:
        return np.column_stack([read(column) for column in columns])
    except InputError as error:
        # The hint about the scale should suit every column.
        try:
            read(replace(_end_to_end(columns), name=columns[0].name))
        except InputError as overall:
            raise InputError(error.cause, (error.hint and overall.hint) or error.hint) from None
        raise


def _end_to_end(columns: list[Column]) -> Column:
    return Column("", pd.Series(stack([column.cells.array for column in columns])))


def _holds_no_scores(column: Column, options: Options) -> bool:
    """Tell a column of words or lists, or a fact such as a level from 1 to 5."""
    if _FACT.search(column.name) and not _is_readable(column, options):
        numbers = pd.to_numeric(column.as_words().cells.astype(object), errors="coerce").dropna()
        if len(numbers) and not options.keys() & SCALES:
            return bool((~numbers.between(0, 1)).mean() > 0.5)
    if column.is_numeric or _NUMBER.fullmatch(str(column.cells.array[0])):
        return False
    texts = set(map(str.casefold, column.as_words().texts)) - MISSING_WORDS - RACE_WORDS.keys()
    return bool(texts) and all(text not in SCORE_WORDS and _WORDY.search(text) for text in texts)


def _likely_facts(
    headers: list[str], scores: NDArray[np.float64], kept: set[str], across: str
) -> list[str]:
    """Pick out columns by their names, and the few whose values or names are unlike the rest."""
    odd = np.array([bool(_FACT.search(name)) for name in headers])
    fractional = np.isfinite(scores) & (scores != np.floor(scores))
    if 3 * fractional.any(axis=0).sum() <= len(headers):
        odd |= fractional.mean(axis=0) > 0.5
    stems = pd.Series([re.sub(r"\d+", "0", name) for name in headers])
    unlike = (stems != stems.mode()[0]).to_numpy()
    if across == "question" and 3 * unlike.sum() <= len(headers):
        odd |= unlike & ~stems.str.contains("0").to_numpy()
    return [name for name in compress(headers, odd) if name not in kept]


def _is_readable(column: Column, options: Options) -> bool:
    try:
        _scores([column], options)
    except InputError:
        return False
    return True


def _is_filler(column: Column) -> bool:
    """Tell a nameless column that is empty or numbers the rows, as pandas and R write one."""
    if not is_nameless(column.name):
        return False
    numbers = pd.to_numeric(column.cells.astype(object), errors="coerce")
    counts_up = len(numbers) > 2 and (numbers.diff().iloc[1:] == 1).all()
    return bool(counts_up or column.blank().all())


def _likely_labels(table: Table, options: Options) -> str:
    """Name the first column, unless it holds scores and so nothing labels the rows."""
    (first,) = table.load(table.columns[:1], 100).values()
    return "index" if _is_readable(first, options) and not is_nameless(first.name) else first.name
