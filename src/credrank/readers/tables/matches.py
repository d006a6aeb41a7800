"""A table with one match in each row."""

import re

import numpy as np

from credrank._options import Options, flag, refuse_others
from credrank.data.labels import GROUPINGS
from credrank.data.limits import MAX_PLAYERS
from credrank.errors import InputError
from credrank.readers.formats.cells import NO_RESULT, TRUTH_WORDS, Column
from credrank.readers.formats.table import Table
from credrank.readers.roles import ANY_LAYOUT, Roles, plain
from credrank.readers.rows import (
    COUNTS,
    COVARIATE,
    MATCHES,
    Rows,
    complete_rows,
    joint_names,
    not_in_counts,
    refuse_ids,
)
from credrank.readers.tables.dates import read_dates
from credrank.readers.tables.spare import (
    as_metadata,
    load_with_spare,
    suggest_cluster,
    unused_weights,
)
from credrank.readers.tables.style import find_style, read_style
from credrank.readers.tables.teams import read_players, unused_partners
from credrank.readers.tables.ties import find_ties, read_ties, refuse_level_scores, ties_note
from credrank.readers.tables.winners import no_winner, read_winners

PAIR_OPTIONS = ANY_LAYOUT | {"neutral"}
_RESULTS = {
    "loser": {"winner", "loser", "tied"},
    "winner": {"a", "b", "winner", "winner_as", "outcomes", "tied"},
    "share": {"a", "b", "share"},
    "score_a": {"a", "b", "score_a", "score_b", "tied"},
}
_DETAILS = {"date", "date_format", "covariates", "style"}
MATCH_OPTIONS = PAIR_OPTIONS.union(_DETAILS, *_RESULTS.values())


def match_rows(table: Table, options: Options, *, keep_numeric: list[str] | None = None) -> Rows:
    """Read one match from each row. Columns of `keep_numeric` with no role are covariates."""
    roles = Roles(table.columns, options)
    result = find_result(table, roles, _DETAILS, "a match log")
    if not roles.find("date") and "date_format" in options:
        roles.require("date")
    covariates = roles.find("covariates")
    style = find_style(roles)
    if keep_numeric and "covariates" not in options:
        covariates = [name for name in roles.free if name in keep_numeric]
    rows, columns = read_results(table, roles, result, "a match log")
    rows.values |= read_style(style, columns)
    if "date" in roles.chosen:
        date = columns[roles.chosen["date"][0]]
        rows.values["date"] = read_dates(date, options.get("date_format"), rows.notes)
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
    return rows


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
    elif result == "share":
        share = of["share"].numbers(percent_of=1)
        of["share"].refuse((share < 0) | (share > 1), "but a share must lie in [0, 1].")
        rows.values |= {"share": share, "outcome": np.sign(share - 0.5).astype(np.int8)}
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
    notes = [*table.notes, roles.sentence(layout), *unused_weights(roles.free)]
    refuse_ids(table, roles.chosen[first] + roles.chosen[second], MAX_PLAYERS)
    needed = [name for names in roles.chosen.values() for name in names]
    columns, spare = load_with_spare(table, roles, needed)
    a, b = (columns[roles.chosen[role][0]] for role in (first, second))
    if plain(b.name) == "opponent":
        notes.append("If the table lists each match once for each side, keep only one of the two.")
    gaps = {}
    for role, names in roles.chosen.items():
        for name in names[: 1 if role in (first, second) else None]:
            if role in (first, second, *GROUPINGS):
                gaps[name] = columns[name].blank()
            elif role == "winner":
                gaps[name] = no_winner(columns[name], a, b, roles)
                if "tied" in roles.chosen:
                    gaps[name] &= ~read_ties(columns[roles.chosen["tied"][0]])
            elif role not in ("covariates", "neutral", "tied") or (
                role == "tied" and "wins_a" in roles.chosen
            ):
                gaps[name] = columns[name].missing(NO_RESULT)
    drop = roles.options.get("drop_missing", False)
    columns = complete_rows(columns, gaps, drop, notes, roles.chosen.get("date", []))
    sides = [roles.chosen[first], roles.chosen[second]]
    values, columns = read_players(columns, sides, drop, notes)
    for name in roles.named("weight"):
        values["weight"] = columns[name].weights()
    if "neutral" in roles.chosen:
        values["neutral"] = columns[roles.chosen["neutral"][0]].truths()
    for role in GROUPINGS:
        if role in roles.chosen:
            values[role] = joint_names([columns[name] for name in roles.chosen[role]])
    values |= as_metadata(spare, columns[a.name].cells.index)
    notes += unused_partners(roles, (first, second), values)
    return Rows(MATCHES, values, notes), columns
