"""From a table of matches, or of counts for pairs, to the fields of Matches and WinTable."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import Options, flag, refuse_others
from credrank.data.limits import MAX_PLAYERS
from credrank.errors import InputError
from credrank.readers.formats.cells import TRUTH_WORDS, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles, plain
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    MATCHES,
    Rows,
    complete_rows,
    joint_names,
    refuse_ids,
)
from credrank.readers.tables.dates import read_dates
from credrank.readers.tables.mirrors import settle_mirrors
from credrank.readers.tables.ties import find_ties, read_ties, refuse_level_scores, ties_note
from credrank.readers.tables.winners import no_winner, read_winners

_SHARED = {"neutral", "players", "ignore", "drop_missing"}
_RESULTS = {
    "loser": {"winner", "loser", "tied"},
    "winner": {"a", "b", "winner", "winner_as", "tied"},
    "score_a": {"a", "b", "score_a", "score_b", "tied"},
}
_OF_MATCHES = {"date", "date_format", "cluster", "covariates"}
_OF_COUNTS = {"a", "b", "wins_a", "wins_b", "tied", "mirrored"}
PAIR_OPTIONS = _SHARED.union(_OF_MATCHES, _OF_COUNTS, {"count"}, *_RESULTS.values())

_LIKELY_CLUSTERS = (
    "questionid promptid taskid exampleid itemid question prompt task judge judgeid worker "
    "workerid annotator rater user userid"
)
_CLUSTER_SAMPLE = 10_000


def has_results(roles: Roles) -> bool:
    """Tell whether the columns give two sides and a result."""
    winner = roles.candidates("winner")
    if winner and roles.candidates("loser"):
        return True
    return bool(roles.pair_candidates("a", "b")) and bool(
        winner or roles.pair_candidates("score_a", "score_b") or has_wins(roles)
    )


def has_wins(roles: Roles) -> bool:
    """Tell whether each row counts the wins of both sides."""
    one_result = roles.options.keys() & {"winner", "loser", "score_a", "score_b", "count"}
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


def match_rows(table: Table, options: Options, *, keep_numeric: list[str] | None = None) -> Rows:
    """Read one match from each row. Columns of `keep_numeric` with no role are covariates."""
    roles = Roles(table.columns, options)
    result = _find_result(table, roles, _OF_MATCHES, "a match log")
    if not roles.find("date") and "date_format" in options:
        roles.require("date")
    roles.find("cluster")
    covariates = roles.find("covariates")
    if keep_numeric and "covariates" not in options:
        covariates = [name for name in roles.free if name in keep_numeric]
    rows, columns = _results(table, roles, result, "a match log")
    if "date" in roles.chosen:
        date = columns[roles.chosen["date"][0]]
        rows.values["date"] = read_dates(date, options.get("date_format"), rows.notes)
    if "cluster" in roles.chosen:
        rows.values["cluster"] = joint_names([columns[name] for name in roles.chosen["cluster"]])
    else:
        rows.notes += _suggest_cluster(table, roles)
    kept = next(iter(columns.values())).cells.index
    for name, column in table.load(name for name in covariates if name not in columns).items():
        rows.values[COVARIATE + name] = column.cells.to_numpy(np.float64, na_value=np.nan)[kept]
    for name in roles.named("covariates"):
        columns[name].refuse_thousands(",")
        rows.values[COVARIATE + name] = columns[name].numbers(words={"true": 1, "false": 0})
    return rows


def count_rows(table: Table, options: Options) -> Rows:
    """Read the wins and ties of a pair from each row."""
    roles = Roles(table.columns, options)
    if has_wins(roles) or not roles.candidates("count"):
        refuse_others(options, _SHARED | _OF_COUNTS, COUNTS)
        _require_pair(roles, "a", "b", "the two sides")
        _require_pair(roles, "wins_a", "wins_b", "each side's wins")
        roles.find("tied")
        roles.find("neutral")
        rows, columns = _sides(table, roles, "a", "b", COUNTS)
        for role in ("wins_a", "wins_b", "tied"):
            if role in roles.chosen:
                rows.values[role] = columns[roles.chosen[role][0]].counts()
        rows.values.setdefault("tied", np.zeros_like(rows.values["wins_a"]))
        return settle_mirrors(Rows(COUNTS, rows.values, rows.notes), options.get("mirrored"))
    result = _find_result(table, roles, {"count", "mirrored"}, COUNTS)
    count = roles.require("count")[0]
    rows, columns = _results(table, roles, result, COUNTS)
    results = pd.DataFrame({role: rows.values[role] for role in ("a", "b", "outcome")})
    if "count" not in options and results.duplicated().any():
        raise InputError(
            f"Column {count!r} could say how many matches a row stands for, but rows repeat as "
            f"single matches do. Choose {flag('count', count)} or {flag('ignore', [count])}."
        )
    return settle_mirrors(as_counts(rows, columns[count].counts()), options.get("mirrored"))


def as_counts(matches: Rows, times: NDArray[np.float64] | float) -> Rows:
    """Turn matches that were each played some times into counts."""
    values = {role: matches.values[role] for role in matches.values.keys() & {"a", "b", "neutral"}}
    for role, side in (("wins_a", 1), ("wins_b", -1), ("tied", 0)):
        values[role] = times * (matches.values["outcome"] == side)
    return Rows(COUNTS, values, matches.notes)


def _find_result(table: Table, roles: Roles, more_options: set[str], layout: str) -> str:
    """Settle the columns that say who won, and return the role that marks their form."""
    options = roles.options
    scored = "score_a" in options or "score_b" in options
    sided = "loser" not in options and roles.find_pair("a", "b")
    if not sided and roles.candidates("loser"):
        result, form = "loser", "a winner and a loser"
        roles.require("winner")
        roles.require("loser")
    elif not sided:
        raise InputError(
            f"Found no columns for the two sides. Name them with {flag('a')} and {flag('b')}, "
            f"or with {flag('winner')} and {flag('loser')}. {roles.listing()}"
        )
    elif not scored and not _is_one_hot(roles) and roles.find("winner"):
        result, form = "winner", "two sides and a winner"
    elif roles.find_pair("score_a", "score_b"):
        result, form = "score_a", "two scores"
    else:
        raise InputError(
            f"Found no column that says who won. Name it with {flag('winner')}, or give "
            f"{flag('score_a')} and {flag('score_b')}, or for counts {flag('wins_a')} and "
            f"{flag('wins_b')}. {roles.listing()}"
        )
    shared = _SHARED - {"neutral"} if result == "loser" else _SHARED
    refuse_others(options, shared | more_options | _RESULTS[result], f"{layout} with {form}")
    if result != "loser":
        roles.find("neutral")
    if result != "score_a":
        find_ties(table, roles)
    elif "tied" in options or re.search("win|won", plain(roles.chosen["score_a"][0])):
        roles.find("tied")
    return result


def _is_one_hot(roles: Roles) -> bool:
    """Tell whether the winner column, such as 'home_win', has a twin for the other side."""
    firsts = [one for one, _ in roles.pair_candidates("score_a", "score_b")]
    return "winner" not in roles.options and roles.candidates("winner") == firsts


def _require_pair(roles: Roles, first: str, second: str, what: str) -> None:
    if not roles.find_pair(first, second):
        raise InputError(
            f"Found no columns for {what}. Name them with {flag(first)} and {flag(second)}. "
            f"{roles.listing()}"
        )


def _results(
    table: Table, roles: Roles, result: str, layout: str
) -> tuple[Rows, dict[str, Column]]:
    seats = ("winner", "loser") if result == "loser" else ("a", "b")
    rows, columns = _sides(table, roles, *seats, layout)
    of = {role: columns[names[0]] for role, names in roles.chosen.items()}
    names = rows.values["a"], rows.values["b"]
    tied = read_ties(of["tied"]) if "tied" in of else np.zeros(len(rows), dtype=bool)
    if result == "loser":
        header = (names[0] == of["winner"].name) & (names[1] == of["loser"].name)
        of["winner"].refuse(header, "so the header is repeated there. Remove that row.")
        rows.values |= {"outcome": (~tied).astype(np.int8), "neutral": np.ones_like(tied)}
    elif result == "winner":
        reading, sides = roles.options.get("winner_as"), (of["a"], of["b"])
        winner, rest = of["winner"], ~tied if tied.any() else slice(None)
        if tied.any():
            winner, names = (
                Column(winner.name, winner.cells[rest]),
                (names[0][rest], names[1][rest]),
            )
        rows.values["outcome"] = np.zeros(len(tied), dtype=np.int8)
        rows.values["outcome"][rest] = read_winners(winner, sides, names, reading, rows.notes)
    else:
        for role in ("score_a", "score_b"):
            of[role].refuse_thousands(",")
        lead = of["score_a"].numbers(words=TRUTH_WORDS) - of["score_b"].numbers(words=TRUTH_WORDS)
        rows.values["outcome"] = np.sign(lead).astype(np.int8)
        if "tied" in of:
            of["tied"].refuse(
                tied != (lead == 0),
                f"which contradicts {of['score_a'].name!r} and {of['score_b'].name!r}. Correct the "
                f"row, or go by those two with {flag('ignore', [of['tied'].name])}.",
            )
    if "tied" in of:
        rows.notes.append(ties_note(of["tied"], tied))
    elif result != "score_a":
        refuse_level_scores(table, roles, of["winner"])
    return rows, columns


def _sides(
    table: Table, roles: Roles, first: str, second: str, layout: str
) -> tuple[Rows, dict[str, Column]]:
    """Load the chosen columns, keep the complete rows and read who played."""
    notes = [*table.notes, roles.sentence(layout)]
    refuse_ids(table, roles.chosen[first] + roles.chosen[second], MAX_PLAYERS)
    columns = table.load(name for names in roles.chosen.values() for name in names)
    a, b = (columns[roles.chosen[role][0]] for role in (first, second))
    if plain(b.name) == "opponent":
        notes.append("If the table lists each match once for each side, keep only one of the two.")
    gaps = {}
    for role, names in roles.chosen.items():
        for name in names:
            if role in (first, second, "cluster"):
                gaps[name] = columns[name].blank()
            elif role == "winner":
                gaps[name] = no_winner(columns[name], a, b)
                if "tied" in roles.chosen:
                    gaps[name] &= ~read_ties(columns[roles.chosen["tied"][0]])
            elif role not in ("covariates", "neutral", "tied") or (
                role == "tied" and "wins_a" in roles.chosen
            ):
                gaps[name] = columns[name].missing()
    drop, spare = roles.options.get("drop_missing", False), roles.chosen.get("date", [])
    columns = complete_rows(columns, gaps, drop, notes, spare)
    a, b = columns[a.name], columns[b.name]
    values = {"a": a.names(), "b": b.names()}
    as_a = values["a"].categories.get_indexer(values["b"].categories).astype(np.int32)
    if (same := as_a[values["b"].codes] == values["a"].codes).any():
        row = int(same.argmax())
        raise InputError(f"{a.place(row)}: {values['a'][row]!r} plays against itself.")
    if "neutral" in roles.chosen:
        values["neutral"] = columns[roles.chosen["neutral"][0]].truths()
    return Rows(MATCHES, values, notes), columns


def _suggest_cluster(table: Table, roles: Roles) -> list[str]:
    """Point out a prompt or judge that many matches share, going by the first rows."""
    free = {plain(name): name for name in roles.free}
    likely = [free[name] for name in _LIKELY_CLUSTERS.split() if name in free]
    for name, column in table.load(likely, _CLUSTER_SAMPLE).items():
        cells = column.cells.dropna()
        distinct = len(pd.unique(cells.map(str) if cells.dtype == object else cells))
        if distinct > 1 and len(cells) >= 2 * distinct:
            first = "the first " if len(column.cells) == _CLUSTER_SAMPLE else ""
            return [
                f"Column {name!r} has only {distinct:,} values in {first}"
                f"{counted(len(cells), 'row')}. If matches that share one are alike, the intervals "
                f"are too narrow without {flag('cluster', name)}."
            ]
    return []
