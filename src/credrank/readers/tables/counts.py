"""A table in which a row stands for several matches of one pair."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._notes import Note
from credrank._options import Options, flag, refuse_others
from credrank.data.labels import GROUPINGS
from credrank.errors import InputError, check_choice
from credrank.readers.formats.table import Table
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.roles import Roles
from credrank.readers.rows import COUNTS, METADATA, Rows, not_in_counts, number_names
from credrank.readers.tables.matches import PAIR_OPTIONS, find_result, read_results, read_sides

COUNT_OPTIONS = PAIR_OPTIONS | {"a", "b", "wins_a", "wins_b", "tied", "mirrored"}
_RATE = re.compile(r"%|pct|percent|(?<![a-z])(win)?(rate|share)|prob", re.IGNORECASE)


def has_wins(roles: Roles) -> bool:
    """Tell whether each row counts the wins of both sides."""
    one_result = roles.options.keys() & {"winner", "loser", "score_a", "score_b", "share", "count"}
    return not one_result and bool(roles.pair_candidates("wins_a", "wins_b"))


def has_counts(roles: Roles) -> bool:
    """Tell whether a row stands for several matches."""
    if not has_wins(roles):
        return bool(roles.candidates("count"))
    wins = roles.pair_candidates("wins_a", "wins_b")[0]
    scores = [name for pair in roles.pair_candidates("score_a", "score_b") for name in pair]
    results = [name for name in roles.candidates("winner") + scores if name not in wins]
    if results and "wins_a" not in roles.options:
        raise InputError(
            f"A row could be one match, going by {listed(results)}, or count wins in "
            f"{listed(wins)}. Choose {flag('layout', 'matches')} or {flag('layout', 'counts')}."
        )
    return True


def count_rows(table: Table, options: Options) -> Rows:
    """Read the wins and ties of a pair from each row."""
    roles = Roles(table.columns, options)
    if has_wins(roles) or not roles.candidates("count"):
        refuse_others(options, COUNT_OPTIONS, COUNTS)
        _require_pair(roles, "a", "b", "the two sides")
        _require_pair(roles, "wins_a", "wins_b", "each side's wins")
        roles.find("tied")
        roles.find("neutral")
        rows, columns = read_sides(table, roles, "a", "b", COUNTS)
        for role in ("wins_a", "wins_b", "tied"):
            if role in roles.chosen:
                rows.values[role] = columns[roles.chosen[role][0]].counts()
        rows.values.setdefault("tied", np.zeros_like(rows.values["wins_a"]))
        rates = [name for name in roles.chosen["wins_a"] if _RATE.search(name)]
        if rates and rates[0] not in vouched_for(options):
            raise InputError(
                f"Column {rates[0]!r} is named like a rate, but a fit needs counts of games.",
                f"If it holds them, give {keep_flag(options, rates)}.",
            )
        return _settle_mirrors(replace(rows, kind=COUNTS), options.get("mirrored"))
    result = find_result(table, roles, {"count", "mirrored"}, COUNTS)
    count = roles.require("count")[0]
    rows, columns = read_results(table, roles, result, COUNTS)
    telling = rows.values.keys() & {"a", "b", "outcome", "neutral", *_groupings(rows)}
    results = pd.DataFrame({role: rows.values[role] for role in telling})
    repeats = columns[count].tally(np.ones(len(rows), bool)) > len(results.drop_duplicates())
    if "count" not in options and repeats:
        raise InputError(
            f"Column {count!r} could say how many matches a row stands for, but rows repeat as "
            f"single matches do. Choose {flag('count', count)} or {flag('ignore', [count])}."
        )
    return _settle_mirrors(as_counts(rows, columns[count].counts()), options.get("mirrored"))


def as_counts(matches: Rows, times: NDArray[np.float64] | float) -> Rows:
    """Turn matches that were each played some times into counts."""
    if np.abs(matches.values["outcome"]).max() > 1:
        raise not_in_counts("grades")
    if "share" in matches.values:
        raise not_in_counts("shares")
    values: dict[str, Any] = {
        role: matches.values[role] for role in ("a", "b", "neutral") if role in matches.values
    }
    values |= {METADATA + name: labels for name, labels in matches.named(METADATA).items()}
    for role, side in (("wins_a", 1), ("wins_b", -1), ("tied", 0)):
        values[role] = times * (matches.values["outcome"] == side)
    return replace(matches, kind=COUNTS, values=values)


def _groupings(rows: Rows) -> list[str]:
    return [METADATA + name for use in GROUPINGS for name in rows.schema.of(use)]


def _require_pair(roles: Roles, first: str, second: str, what: str) -> None:
    if not roles.find_pair(first, second):
        raise InputError(
            f"Found no columns for {what}. Name them with {flag(first)} and {flag(second)}. "
            f"{roles.listing()}"
        )


def _settle_mirrors(rows: Rows, mirrored: str | None) -> Rows:
    """Where every row has a mirror image, keep both or one of the two, as the user says."""
    check_choice("mirrored", mirrored, ("same", "distinct", None))
    if mirrored == "distinct":
        return rows
    values = rows.values
    names, (a, b) = number_names([values["a"], values["b"]])
    counts = values["wins_a"], values["wins_b"], values["tied"]
    groups = [values[role].codes for role in _groupings(rows)]
    forward = np.array([a, b, *counts, *groups])[:, a < b]
    back = np.array([b, a, counts[1], counts[0], counts[2], *groups])[:, a > b]
    if forward.shape != back.shape or not np.array_equal(
        forward[:, np.lexsort(forward)], back[:, np.lexsort(back)]
    ):
        if mirrored:
            raise InputError(
                f"{flag('mirrored', 'same')} cannot apply: not every row has a mirror image with "
                "the sides and their wins swapped."
            )
        return rows
    if mirrored is None:
        raise InputError(
            f"Every pair is listed in both directions with the same counts, as {names[a[0]]!r} and "
            f"{names[b[0]]!r} are. If both rows count the same games choose "
            f"{flag('mirrored', 'same')}, and if not {flag('mirrored', 'distinct')}."
        )
    half = {role: column[a < b] for role, column in values.items()}
    half["neutral"] = np.ones(forward.shape[1], dtype=bool)
    note = Note("mirrored", "Counted each pair's two rows once, with no side at home.")
    return replace(rows, values=half, notes=[*rows.notes, note])
