"""Recognising the layout of a table."""

from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles
from credrank.readers.rows import Rows, with_index
from credrank.readers.tables import pairs
from credrank.readers.tables.long import RESPONSE_OPTIONS, long_rows
from credrank.readers.tables.matrix import is_matrix, matrix_rows
from credrank.readers.tables.py_irt import is_py_irt, py_irt_rows
from credrank.readers.tables.wide import wide_rows

_ANY_LAYOUT = {"players", "ignore", "drop_missing", "cluster"}


def table_rows(table: Table, options: Options, sole_player: str | None = None) -> Rows:
    """Read a table in the layout that is stated, or in the only one that fits."""
    if is_py_irt(table):
        return py_irt_rows(table, options)
    table = with_index(table, options)
    others = {name: value for name, value in options.items() if name != "layout"}
    match options.get("layout") or _recognise(table, others):
        case "long":
            return long_rows(table, others, sole_player)
        case "wide":
            return wide_rows(table, others)
        case "matches":
            return pairs.match_rows(table, others)
        case "counts":
            return pairs.count_rows(table, others)
        case _:
            return matrix_rows(table, others)


def _recognise(table: Table, options: Options) -> str:
    roles = Roles(table.columns, options)
    of_pairs = "counts" if pairs.has_counts(roles) else "matches"
    if options.keys() & (pairs.PAIR_OPTIONS - _ANY_LAYOUT):
        return of_pairs
    player, question, score = (roles.candidates(role) for role in ("player", "question", "score"))
    if not options.keys() & RESPONSE_OPTIONS:
        if is_matrix(table, roles):
            return "matrix"
        if pairs.has_results(roles):
            if player and question and score:
                raise InputError(
                    "The table could be a log of matches or a long table of responses. Choose "
                    f"{flag('layout', of_pairs)} or {flag('layout', 'long')}. {roles.listing()}"
                )
            return of_pairs
    if score or "score" in options or (player and question):
        if player or question or options.keys() & RESPONSE_OPTIONS:
            return "long"
    elif "player" in options or "question" in options:
        return "wide"
    sides = roles.pair_candidates("a", "b")
    # Players in a wide table may well be called A and B, or model_1 and model_2.
    if roles.candidates("winner") or (sides and not question):
        return of_pairs
    if player or question:
        return "wide"
    raise InputError(
        f"The layout is not recognised. {roles.listing()} For responses name {flag('player')}, "
        f"{flag('question')} and {flag('score')}, or in a wide table only the one that labels the "
        f"rows, or {flag('question', 'index')} if each row is a question and no column does. "
        f"For matches name {flag('a')}, {flag('b')} and {flag('winner')}."
    )
