"""Joining the rows of several inputs, by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._notes import NAMED_BY_FILE, READING, Note
from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.content import is_usual_content
from credrank.readers.formats.table import stack
from credrank.readers.repeats import each_game_once
from credrank.readers.rows import (
    CONTENT,
    COUNTS,
    GAME,
    MATCHES,
    METADATA,
    ORIGIN,
    RESPONSES,
    RUN,
    TELLING,
    Rows,
)
from credrank.readers.scales import check_comparable
from credrank.readers.tables.counts import as_counts

# What an input that lacks a column must have meant.
_IMPLIED = {"neutral": False, "out_of": 1.0, GAME: np.uint64(0)}


def merge_rows(parts: Sequence[Rows], names: Sequence[str]) -> Rows:
    """Put the inputs end to end. They must be of one kind, and have the same roles."""
    if len(parts) == 1:
        return parts[0]
    notes = [Note("merged", f"Merged {len(parts):,} inputs by name.")]
    if {part.kind for part in parts} == {MATCHES, COUNTS}:
        logs, counts = (
            [each for each in zip(parts, names, strict=True) if each[0].kind == kind]
            for kind in (MATCHES, COUNTS)
        )
        log = each_game_once(merge_rows(*zip(*logs, strict=True)), {})
        parts, names = zip((as_counts(log, 1.0), logs[0][1]), *counts, strict=True)
        text = "Counted the matches to add them to the pair counts, so their order is lost."
        notes.append(Note("counted", text))
    for part, name in zip(parts, names, strict=True):
        if part.kind != parts[0].kind:
            raise InputError(
                f"{names[0]} holds {parts[0].kind} and {name} holds {part.kind}; they cannot be "
                "ranked together."
            )
    metrics = tuple(dict.fromkeys(name for part in parts for name in part.schema.of("score")))
    check_comparable(metrics)
    columns = {role: own for part in parts[::-1] for role, own in part.schema.columns.items()}
    schema = replace(parts[0].schema, columns=columns | {"score": metrics})
    rows = Rows(parts[0].kind, _stacked(parts, names), notes, schema)
    if rows.kind == MATCHES:
        _refuse_mixed_grades(parts, names)
    if rows.kind == RESPONSES:
        _refuse_overlap(rows, np.arange(len(parts)).repeat(list(map(len, parts))), names)
    # A sentence that holds for only some inputs says which; counts are never merged.
    everywhere = set.intersection(*(set(part.notes) for part in parts))
    for part, name in zip(parts, names, strict=True):
        for note in part.notes:
            common = note.code in (READING, NAMED_BY_FILE) and note in everywhere
            notes.append(note if common else note.within(name))
    return rows


def _stacked(parts: Sequence[Rows], names: Sequence[str]) -> dict[str, Any]:
    spellings: dict[str, str] = {}
    lone = all(len(part.named(CONTENT)) == 1 for part in parts)

    def shared(role: str) -> str:
        question = role.startswith(CONTENT) and (lone or is_usual_content(role[len(CONTENT) :]))
        key = CONTENT if question else role.casefold()
        return spellings.setdefault(key, role) if role.startswith((METADATA, CONTENT)) else role

    inputs = [{shared(role): each for role, each in part.values.items()} for part in parts]
    # An input may be several already, as one side of a diff is.
    origins = [
        own.pop(ORIGIN, np.zeros(len(part), np.uint8))
        for own, part in zip(inputs, parts, strict=True)
    ]
    values = {}
    for role in dict.fromkeys(role for own in inputs for role in own):
        lacking = [name for own, name in zip(inputs, names, strict=True) if role not in own]
        if lacking and role.startswith((METADATA, CONTENT, TELLING, RUN)):
            continue
        if lacking and role not in _IMPLIED:
            column = next((part.schema.of(role) for part in parts if part.schema.of(role)), ())
            raise InputError(
                f"{lacking[0]} has no {role} column, though other inputs have.",
                f"Add it there, or remove {listed(column) or 'it'} from the others.",
            )
        columns = [
            own[role] if role in own else np.full(len(part), _IMPLIED[role])
            for own, part in zip(inputs, parts, strict=True)
        ]
        categorical = isinstance(columns[0], pd.Categorical)
        values[role] = stack(columns) if categorical else np.concatenate(columns)
    starts = np.cumsum([0, *(int(each.max(initial=0)) + 1 for each in origins)])
    starts = starts.astype(np.min_scalar_type(starts[-1]))
    return values | {ORIGIN: np.concatenate(list(map(np.add, origins, starts)))}


def _refuse_mixed_grades(parts: Sequence[Rows], names: Sequence[str]) -> None:
    sizes = [np.abs(part.values["outcome"]).max() > 1 for part in parts]
    graded = [bool(part.schema.of("grades")) for part in parts]
    if any(sizes) and not all(graded):
        raise InputError(
            f"{names[sizes.index(True)]} has wins of several grades, and the wins of "
            f"{names[graded.index(False)]} could be of any.",
            f"Give the grade of every label in {flag('outcomes')}.",
        )


def _refuse_overlap(rows: Rows, origin: NDArray[np.intp], names: Sequence[str]) -> None:
    """Refuse the answers that two inputs give for one player, question and trial."""
    values = rows.values
    roles = [role for role in ("player", "question", "trial", RUN) if role in values]
    cells = pd.DataFrame({role: values[role].codes for role in roles}).assign(origin=origin)
    first = cells.groupby(roles)["origin"].transform("first").to_numpy()
    if not (again := first != origin).any():
        return
    row = int(again.argmax())
    ways = [flag(role, ["file", *rows.schema.of(role)]) for role in ("question", "player")]
    raise InputError(
        f"{names[first[row]]} and {names[origin[row]]} both score {values['player'][row]!r} on "
        f"question {values['question'][row]!r}.",
        "In the pattern, name the part in which they differ {trial}, {category} or {player}."
        if rows.schema.of("path")
        else f"If the files are repeated trials, give {flag('trial', 'file')}; if they hold "
        f"different questions, {ways[0]}; if different variants, {ways[1]}.",
    )
