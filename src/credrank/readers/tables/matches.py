"""A table with one match in each row."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import Note
from credrank._options import Options, flag, refuse_others
from credrank.data.labels import GROUPINGS, as_text
from credrank.data.limits import MAX_PLAYERS
from credrank.data.vocabulary import plain
from credrank.errors import InputError
from credrank.readers.formats.cells import NO_RESULT, TRUTH_WORDS, Column
from credrank.readers.formats.table import Table
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.repeats import with_identity
from credrank.readers.roles import ANY_LAYOUT, Roles
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    MATCHES,
    Rows,
    complete_rows,
    not_in_counts,
    refuse_ids,
)
from credrank.readers.scales import score_scale, suggests_failure
from credrank.readers.suggestions import spare_weights
from credrank.readers.tables.dates import find_time, read_dates, refuse_stray_dates, with_times
from credrank.readers.tables.grades import ARENA_HARD, label_key
from credrank.readers.tables.scores import SENTINELS
from credrank.readers.tables.spare import as_metadata, load_with_spare, suggest_cluster
from credrank.readers.tables.style import find_style, read_style
from credrank.readers.tables.teams import read_players, refuse_unused_partners
from credrank.readers.tables.ties import find_ties, read_ties, refuse_level_scores, ties_note
from credrank.readers.tables.winners import no_winner, read_winners

PAIR_OPTIONS = ANY_LAYOUT | {"neutral"}
_RESULTS = {
    "loser": {"winner", "loser", "tied"},
    "winner": {"a", "b", "winner", "winner_as", "outcomes", "tied"},
    "share": {"a", "b", "share"},
    "score_a": {"a", "b", "score_a", "score_b", "tied", "better"},
}
_DETAILS = {"date", "time", "date_format", "mirrored", "covariates", "style"}
MATCH_OPTIONS = PAIR_OPTIONS.union(_DETAILS, *_RESULTS.values())


def match_rows(table: Table, options: Options) -> Rows:
    """Read one match from each row."""
    roles = Roles(table.columns, options)
    result = find_result(table, roles, _DETAILS, "a match log")
    if not roles.find("date") and options.keys() & {"time", "date_format"}:
        roles.require("date")
    find_time(table, roles)
    covariates = roles.find("covariates")
    style = find_style(roles)
    if "covariates" not in options:
        covariates = [name for name in roles.free if name in table.numeric]
    rows, columns = read_results(table, roles, result, "a match log")
    rows.values |= read_style(style, columns)
    if "date" in roles.chosen:
        date = columns[roles.chosen["date"][0]]
        dates, spelling = read_dates(date, options.get("date_format"), rows.notes)
        refuse_stray_dates(date, dates, options)
        for name in roles.chosen.get("time", []):
            dates = with_times(dates, columns[name])
        rows.values["date"], rows.schema = dates, replace(rows.schema, date_format=spelling)
    if "cluster" not in roles.chosen:
        rows.notes += suggest_cluster(table, roles)
    first = next(iter(columns.values()))
    if table.grouped:
        rows.values["times"] = first.sizes
    kept = first.cells.index
    for name, column in table.load(name for name in covariates if name not in columns).items():
        rows.values[COVARIATE + name] = column.cells.to_numpy(np.float64, na_value=np.nan)[kept]
    for name in roles.named("covariates"):
        columns[name].refuse_thousands(",")
        rows.values[COVARIATE + name] = columns[name].numbers(words={"true": 1, "false": 0})
    return rows if table.grouped else with_identity(rows, table, roles, kept)


def find_result(table: Table, roles: Roles, more_options: set[str], layout: str) -> str:
    """Settle the columns that say who won, and return the role that marks their form."""
    options = roles.options
    scored = options.keys() & {"score_a", "score_b", "share"}
    sided = "loser" not in options and roles.find_pair("a", "b")
    if not sided and roles.candidates("loser"):
        result, form = "loser", "a winner and a loser"
        roles.require("winner")
        roles.require("loser")
    elif not sided:
        raise InputError(
            f"Found no columns for the two sides. Name them with {flag('a')} and {flag('b')}, "
            f"or with {flag('winner')} and {flag('loser')}; several columns make a team. "
            f"{roles.listing()}"
        )
    elif not scored and not _is_one_hot(roles) and roles.find("winner"):
        result, form = "winner", "two sides and a winner"
        if roles.chosen["winner"][1:]:
            raise InputError(f"Beside two sides, {flag('winner')} takes the name of one column.")
    elif "share" not in options and roles.find_pair("score_a", "score_b"):
        result, form = "score_a", "two scores"
    elif roles.find("share"):
        result, form = "share", "soft votes"
    else:
        raise InputError(
            f"Found no column that says who won. Name it with {flag('winner')}, or give "
            f"{flag('score_a')} and {flag('score_b')}, for soft votes {flag('share')}, or for "
            f"counts {flag('wins_a')} and {flag('wins_b')}. {roles.listing()}"
        )
    shared = PAIR_OPTIONS - {"neutral"} if result == "loser" else PAIR_OPTIONS
    refuse_others(options, shared | more_options | _RESULTS[result], f"{layout} with {form}")
    if result != "loser":
        roles.find("neutral")
    if result in ("winner", "loser"):
        find_ties(table, roles)
    elif result == "score_a" and (
        "tied" in options or re.search("win|won", plain(roles.chosen["score_a"][0]))
    ):
        roles.find("tied")
    return result


def _is_one_hot(roles: Roles) -> bool:
    """Tell whether the winner column, such as 'home_win', has a twin for the other side."""
    firsts = [one for one, _ in roles.pair_candidates("score_a", "score_b")]
    return "winner" not in roles.options and roles.candidates("winner") == firsts


def read_results(
    table: Table, roles: Roles, result: str, layout: str
) -> tuple[Rows, dict[str, Column]]:
    """Read who played and who won. The columns of every role are returned too."""
    seats = ("winner", "loser") if result == "loser" else ("a", "b")
    rows, columns = read_sides(table, roles, *seats, layout)
    of = {role: columns[names[0]] for role, names in roles.chosen.items()}
    names = rows.values["a"], rows.values["b"]
    tied = read_ties(of["tied"]) if "tied" in of else np.zeros(len(rows), dtype=bool)
    if result == "loser":
        header = (names[0] == of["winner"].name) & (names[1] == of["loser"].name)
        of["winner"].refuse(header, "so the header is repeated there. Remove that row.")
        rows.values |= {"outcome": (~tied).astype(np.int8), "neutral": np.ones_like(tied)}
    elif result == "winner":
        sides = of["a"], of["b"]
        winner, rest = of["winner"], ~tied if tied.any() else slice(None)
        if tied.any():
            winner, names = (
                Column(winner.name, winner.cells[rest]),
                (names[0][rest], names[1][rest]),
            )
        rows.values["outcome"] = np.zeros(len(tied), dtype=np.int8)
        rows.values["outcome"][rest] = read_winners(winner, sides, names, roles, rows.notes)
        if "outcomes" in roles.options or ARENA_HARD.keys() & set(map(label_key, winner.texts)):
            rows.schema = roles.schema(grades=[winner.name])
    elif result == "share":
        share = of["share"].numbers(percent_of=1)
        of["share"].refuse((share < 0) | (share > 1), "but a share must lie in [0, 1].")
        rows.values |= {"share": share, "outcome": np.sign(share - 0.5).astype(np.int8)}
    else:
        for role in ("score_a", "score_b"):
            of[role].refuse_thousands(",")
        lead = of["score_a"].numbers(words=TRUTH_WORDS) - of["score_b"].numbers(words=TRUTH_WORDS)
        scale = score_scale(roles.options)
        rows.values["outcome"] = np.sign(-lead if scale.better == "lower" else lead).astype(np.int8)
        if not scale.stated and suggests_failure(of["score_a"].name):
            raise InputError(
                f"Column {of['score_a'].name!r} is named like a time or a failure.",
                f"Say which score wins: {flag('better', 'lower')} or {flag('better', 'higher')}.",
            )
        if "tied" in of:
            of["tied"].refuse(
                tied != (lead == 0),
                f"which contradicts {of['score_a'].name!r} and {of['score_b'].name!r}. Correct the "
                f"row, or go by those two with {flag('ignore', [of['tied'].name])}.",
            )
    if "tied" in of:
        rows.notes.append(Note("ties", ties_note(of["tied"], tied)))
    elif "winner" in of:
        refuse_level_scores(table, roles, of["winner"])
    return rows, columns


def read_sides(
    table: Table, roles: Roles, first: str, second: str, layout: str
) -> tuple[Rows, dict[str, Column]]:
    """Load the chosen columns, keep the complete rows and read who played."""
    roles.find_groupings()
    partners = roles.chosen[first][1:] + roles.chosen[second][1:]
    lost = [*(["teams"] if partners else []), *filter(roles.chosen.get, ("share", "weight"))]
    if lost and (table.grouped or layout == COUNTS):
        raise not_in_counts(lost[0].removesuffix("s") + "s")
    notes = [*table.notes, roles.sentence(layout), *spare_weights(table, roles, roles.free)]
    counts = table.grouped or layout == COUNTS
    refuse_ids(table, [roles.chosen[first], roles.chosen[second]], MAX_PLAYERS, counts=bool(counts))
    needed = [name for names in roles.chosen.values() for name in names]
    columns, spare, _ = load_with_spare(table, roles, needed)
    a, b = (columns[roles.chosen[role][0]] for role in (first, second))
    gaps = {}
    for role, names in roles.chosen.items():
        for name in names[: 1 if role in (first, second) else None]:
            if role in (first, second, *GROUPINGS):
                gaps[name] = columns[name].blank()
            elif role == "winner":
                gaps[name] = no_winner(columns[name], a, b, roles)
                if "tied" in roles.chosen:
                    gaps[name] &= ~read_ties(columns[roles.chosen["tied"][0]])
            elif role not in ("covariates", "neutral", "tied", "time") or (
                role == "tied" and "wins_a" in roles.chosen
            ):
                gaps[name] = columns[name].missing(NO_RESULT)
    drop = roles.options.get("drop_missing", False)
    if "score_a" in roles.chosen:
        one, other = (columns[roles.chosen[role][0]] for role in ("score_a", "score_b"))
        gaps[one.name] = gaps[one.name] | _walkovers(one, other, roles.options)
    columns = complete_rows(columns, gaps, drop, notes, roles.chosen.get("date", []))
    sides = [roles.chosen[first], roles.chosen[second]]
    values, columns = read_players(columns, sides, drop, notes)
    if "neutral" in roles.chosen:
        values["neutral"] = columns[roles.chosen["neutral"][0]].truths()
    values |= as_metadata(roles, columns, spare)
    refuse_unused_partners(roles, (first, second), values)
    return Rows(MATCHES, values, notes, roles.schema()), columns


def _walkovers(first: Column, second: Column, options: Options) -> NDArray[np.bool_]:
    """Mark the games in which both scores are such as -1, and no other score is negative."""
    one, other = (
        each.spread(pd.to_numeric(np.array(each.texts), errors="coerce"), float)
        for each in (first, second)
    )
    void = (one == other) & np.isin(one, SENTINELS)
    if not void.any() or (np.minimum(one, other)[~void] < 0).any():
        return np.zeros_like(void)
    if (text := as_text(one[void.argmax()])) in vouched_for(options):
        return np.zeros_like(void)
    if "drop_missing" not in options:
        first.refuse(
            void,
            f"as {second.name!r} does, which may mark a game that was not played.",
            f"If so, drop the {counted(first.tally(void), 'row')} with "
            f"{flag('drop_missing', True)}; if they are draws, give {keep_flag(options, [text])}.",
        )
    return void
