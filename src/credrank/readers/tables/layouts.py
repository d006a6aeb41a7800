"""Recognising the layout of a table."""

from collections.abc import Callable
from dataclasses import replace

from credrank._display import listed
from credrank._options import Options, flag, given, refuse_others
from credrank.errors import InputError
from credrank.readers.formats.table import Table
from credrank.readers.roles import ANY_LAYOUT, Roles, named_columns
from credrank.readers.rows import RESPONSES, Rows
from credrank.readers.tables.counts import COUNT_OPTIONS, count_rows, has_counts, has_wins
from credrank.readers.tables.derived import nested_names, with_derived
from credrank.readers.tables.long import RESPONSE_OPTIONS, long_rows
from credrank.readers.tables.matches import MATCH_OPTIONS, match_rows
from credrank.readers.tables.matrix import is_matrix, matrix_rows
from credrank.readers.tables.py_irt import is_py_irt, py_irt_rows
from credrank.readers.tables.wide import wide_rows

_READERS: dict[str, Callable[[Table, Options], Rows]] = {
    "long": long_rows,
    "wide": wide_rows,
    "matches": match_rows,
    "counts": count_rows,
    "matrix": matrix_rows,
}


def table_rows(table: Table, options: Options) -> Rows:
    """Read a table in the layout that is stated, or in the only one that fits."""
    # 'file' among the names sets one file's players, questions or trials apart from another's.
    by_file = {
        role: [name for name in names if name != "file"]
        for role in ("player", "question", "trial")
        if table.name is not None and "file" not in table.columns
        if "file" in (names := named_columns({role: options.get(role)}))
    }
    rows = _rows(
        table, given(**{**options, **{role: names or None for role, names in by_file.items()}})
    )
    if by_file and rows.kind != RESPONSES:
        refuse_others(by_file, (), rows.kind)
    for role in by_file.keys() - {"trial"}:
        names = rows.values[role].categories
        joined = [name if name == table.name else f"{table.name}/{name}" for name in names]
        rows.values[role] = rows.values[role].rename_categories(joined)
    if "trial" in by_file:
        rows.values.pop("trial", None)
    return replace(rows, is_trial="trial" in by_file)


def _rows(table: Table, options: Options) -> Rows:
    if is_py_irt(table):
        return py_irt_rows(table, options)
    table = with_derived(table, options)
    others = {name: value for name, value in {**table.roles, **options}.items() if name != "layout"}
    try:
        return _READERS[options.get("layout") or _recognise(table, others)](table, others)
    except InputError as error:
        if not table.grouped and (nested := nested_names(table)):
            raise InputError(
                f"{error} Nested keys go by dotted names: {listed(nested, 20)}."
            ) from None
        raise


def has_results(roles: Roles) -> bool:
    """Tell whether the columns give two sides and a result."""
    winner = roles.candidates("winner")
    if winner and roles.candidates("loser"):
        return True
    return bool(roles.pair_candidates("a", "b")) and bool(
        winner
        or roles.pair_candidates("score_a", "score_b")
        or has_wins(roles)
        or roles.candidates("share")
    )


def _recognise(table: Table, options: Options) -> str:
    roles = Roles(table.columns, options)
    of_pairs = "counts" if has_counts(roles) else "matches"
    if options.keys() & ((MATCH_OPTIONS | COUNT_OPTIONS | {"count"}) - ANY_LAYOUT):
        return of_pairs
    player, question, score = (roles.candidates(role) for role in ("player", "question", "score"))
    if not options.keys() & RESPONSE_OPTIONS:
        if is_matrix(table, roles):
            return "matrix"
        if has_results(roles):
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
        f"For matches name {flag('a')}, {flag('b')} and {flag('winner')}, or {flag('winner')} and "
        f"{flag('loser')}; several columns make a team."
    )
