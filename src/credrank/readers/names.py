"""Names that are probably no player or question: totals, placeholders and second spellings."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data import Data, Responses
from credrank.data.labels import as_names, as_text
from credrank.data.vocabulary import is_summary, summary_rows
from credrank.errors import InputError
from credrank.readers.formats.cells import MISSING_WORDS
from credrank.readers.rows import PARTNER, Rows

_PLACEHOLDERS = MISSING_WORDS | {"bye", "tbd", "tba", "?", "--", "unknown", "\N{EM DASH}"}
_MOST_KEPT = 50
_SPACING = re.compile(r"(?<=.)[\s_-]+")


def vouched_for(options: Options) -> set[str]:
    """Return the names that the user has said are real."""
    keep, players = options.get("keep", ()), options.get("players", ())
    kept = as_names([keep] if isinstance(keep, str) else keep, None, "kept")
    return {*kept, *map(as_text, players if np.iterable(players) else ())}


def with_single_spaces(rows: Rows, options: Options) -> Rows:
    """Join the players whose names differ only by a doubled space."""
    roles = [
        role for role in rows.values if role in ("player", "a", "b") or role.startswith(PARTNER)
    ]
    names = {name for role in roles for name in rows.values[role].categories}
    tidy = {name: re.sub("  +", " ", name) for name in names - vouched_for(options) if "  " in name}
    if not (tidy := {name: single for name, single in tidy.items() if single in names}):
        return rows
    values = {
        role: pd.Categorical(rows.values[role].map(lambda name: tidy.get(name, name), "ignore"))
        for role in roles
    }
    note = Note("spaces", f"Took {listed(sorted(tidy))} as written with single spaces.")
    return replace(rows, values=rows.values | values, notes=[*rows.notes, note])


def refuse_doubtful_names(data: Data, options: Options) -> None:
    """Refuse such names among the players and the questions, whatever the layout."""
    kept = vouched_for(options)
    players = [name for name in data.players if name not in kept]
    doubts = {
        ("player", "a total"): list(filter(is_summary, players)),
        ("player", "a placeholder"): [n for n in players if n.casefold() in _PLACEHOLDERS],
        ("player", "rows that a stray quote has joined"): [n for n in players if "\n" in n],
        ("question", "a total"): summary_rows(getattr(data, "questions", ()), kept),
    }
    for (kind, what), found in doubts.items():
        if found:
            raise InputError(
                f"The {kind} {listed(found)} looks like {what}. Correct or remove its rows.",
                f"If it is a {kind}, give {keep_flag(options, found)}.",
            )
    refuse_twins(data.players, "players", options)
    if isinstance(data, Responses):
        # Two questions that one player answered are two, however alike their names.
        def apart(places: list[int]) -> bool:
            return (data.trials[:, places] > 0).sum(axis=1).max() < 2

        refuse_twins(data.questions, "questions", options, apart)


def refuse_twins(
    names: Sequence[str],
    kind: str,
    options: Options,
    doubtful: Callable[[list[int]], bool] = lambda places: True,
) -> None:
    """Refuse names that differ only in letter case, spacing or a final point."""
    kept, spellings = vouched_for(options), defaultdict(list)
    for place, name in enumerate(names):
        folded = normalize("NFKC", name).casefold().rstrip(".,;")
        spellings[_SPACING.sub(" ", folded).removesuffix(".0")].append(place)
    twins = [
        [names[at] for at in each] for each in spellings.values() if each[1:] and doubtful(each)
    ]
    if twins := [each for each in twins if kept.isdisjoint(each)]:
        more = f" So do {len(twins) - 1:,} more such sets." if len(twins) > 1 else ""
        raise InputError(
            f"{listed(twins[0])} look alike.{more} If they are one, spell them alike.",
            f"If they are different {kind}, give "
            f"{keep_flag(options, [each[0] for each in twins[:_MOST_KEPT]])}.",
        )


def keep_flag(options: Options, names: Sequence[str]) -> str:
    """Write `keep=` with more names."""
    return flag("keep", [*sorted(vouched_for({"keep": options.get("keep", ())})), *names])
