"""Joining the rows of several inputs, by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from credrank._notes import READING
from credrank._options import flag
from credrank.errors import InputError
from credrank.readers.formats.table import stack
from credrank.readers.rows import COUNTS, MATCHES, METADATA, RESPONSES, Caution, Rows, as_notes
from credrank.readers.tables.counts import as_counts

# What an input that lacks a column must have meant.
_IMPLIED = {"neutral": False, "out_of": 1.0}


def merge_rows(parts: Sequence[Rows], names: Sequence[str]) -> Rows:
    """Put the inputs end to end. They must be of one kind, and have the same roles."""
    if len(parts) == 1:
        return parts[0]
    notes: list[Any] = [f"Merged {len(parts):,} inputs by name."]
    if {part.kind for part in parts} == {MATCHES, COUNTS}:
        parts = [as_counts(part, 1.0) if part.kind == MATCHES else part for part in parts]
        notes.append("Counted the matches to add them to the pair counts, so their order is lost.")
    for part, name in zip(parts, names, strict=True):
        if part.kind != parts[0].kind:
            raise InputError(
                f"{names[0]} holds {parts[0].kind} and {name} holds {part.kind}; they cannot be "
                "ranked together."
            )
    values = {}
    for role in dict.fromkeys(role for part in parts for role in part.values):
        lacking = [name for part, name in zip(parts, names, strict=True) if role not in part.values]
        if lacking and role.startswith(METADATA):
            continue
        if lacking and role not in _IMPLIED:
            raise InputError(
                f"{lacking[0]} has no {role} column, though other inputs have. Add it there, or "
                f"leave it out of the others with {flag('ignore')}."
            )
        columns = [
            part.values[role] if role in part.values else np.full(len(part), _IMPLIED[role])
            for part in parts
        ]
        categorical = isinstance(columns[0], pd.Categorical)
        values[role] = stack(columns) if categorical else np.concatenate(columns)
    if parts[0].kind == MATCHES:
        graded = [np.abs(part.values["outcome"]).max() > 1 for part in parts]
        if any(graded) and not all(graded):
            notes.append(
                Caution(
                    f"{names[graded.index(True)]} has wins of several grades and "
                    f"{names[graded.index(False)]} has not, so its wins count as the narrowest. "
                    'To count all wins alike, give ties="davidson".'
                )
            )
    if parts[0].kind == RESPONSES and not parts[0].is_trial:
        notes += _overlap(values, parts, names)
    # A sentence that holds for only some inputs says which; counts are never merged.
    for part, name in zip(parts, names, strict=True):
        for note in as_notes(part.notes):
            common = note.code == READING and all(note in as_notes(p.notes) for p in parts)
            notes.append(note if common else note.within(name))
    return Rows(parts[0].kind, values, list(dict.fromkeys(notes)))


def _overlap(values: dict[str, Any], parts: Sequence[Rows], names: Sequence[str]) -> list[str]:
    """Question the answers that two inputs give for one player and one question."""
    roles = [role for role in ("player", "question", "trial") if role in values]
    origin = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    cells = pd.DataFrame({role: values[role].codes for role in roles}).assign(origin=origin)
    first = cells.groupby(roles)["origin"].transform("first").to_numpy()
    if not (again := first != origin).any():
        return []
    row = int(again.argmax())
    one, other = (set(parts[at].values["question"].categories) for at in (first[row], origin[row]))
    doubt = (
        f"{names[first[row]]} and {names[origin[row]]} both score {values['player'][row]!r} on "
        f"question {values['question'][row]!r}. If the files are repeated trials, give "
        f"{flag('trial', 'file')}; if they hold different questions, {flag('question', 'file')}; "
        f"if different variants, {flag('player', 'file')}. Any column that you name follows 'file'."
    )
    # Two lists that differ and merely number their questions are two benchmarks.
    if "trial" in values or (one != other and all(map(str.isdecimal, one | other))):
        raise InputError(doubt)
    return [Caution(f"Took several files as trials: {doubt}")]
