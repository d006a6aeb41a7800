"""Recognising the layout of a table."""

from collections.abc import Callable
from dataclasses import replace

from credrank._display import listed
from credrank._options import Options, flag, given, refuse_others
from credrank.data.labels import GROUPINGS
from credrank.data.vocabulary import is_usual_for
from credrank.errors import InputError
from credrank.readers.costs import PER_PLAYER
from credrank.readers.formats.table import Table
from credrank.readers.roles import Roles, named_columns
from credrank.readers.rows import METADATA, RESPONSES, RUN, Rows, one_name
from credrank.readers.suggestions import likely_categories
from credrank.readers.tables.counts import COUNT_OPTIONS, count_rows, has_counts, has_wins
from credrank.readers.tables.derived import nested_names, with_derived
from credrank.readers.tables.evalscope import with_evalscope_roles
from credrank.readers.tables.long import LONG_OPTIONS, RESPONSE_OPTIONS, long_rows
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
    if clash := [name for name in table.parts if name in table.columns]:
        raise InputError(
            f"The path and the table both have {clash[0]!r}. Put * in the pattern in its place."
        )
    options = {**{use: use for use in GROUPINGS if use in table.parts}, **options}
    by_path, others = _path_roles(table, options)
    rows = _rows(table, others)
    if rows.kind != RESPONSES:
        refuse_others(by_path.keys() & options.keys(), (), rows.kind)
    for name, part in table.parts.items():
        rows.values[METADATA + name] = one_name(part, len(rows))
    rows.schema = replace(rows.schema, columns={**rows.schema.columns, "path": (*table.parts,)})
    for role, prefix in by_path.items() if rows.kind == RESPONSES else ():
        if role == "trial":
            rows.values.pop("trial", None)
            rows.values[RUN] = one_name(prefix, len(rows))
            continue
        names = rows.values[role].categories
        # A file's one player is the one that its path names, however the file spells it.
        alone = role == "player" and len(names) == 1 and table.parts and role not in options
        joined = [prefix if alone or name == table.name else f"{prefix}/{name}" for name in names]
        rows.values[role] = rows.values[role].rename_categories(joined)
    return rows


def _path_roles(table: Table, options: Options) -> tuple[dict[str, str], Options]:
    """Find what the path adds to the names of the players, questions and trials.

    'file', or a part of the path, sets one file's names apart from another's. The options come
    back without them.
    """
    outer = dict(table.parts)
    if table.name is not None and "file" not in table.columns:
        outer.setdefault("file", "/".join(table.parts.values()) or table.name)
    grouping = named_columns({use: options[use] for use in GROUPINGS if use in options})
    by_path, rest = {}, dict(options)
    for role in ("player", "question", "trial"):
        names = named_columns({role: options[role]}) if role in options else []
        own = [name for name in names if name in outer]
        own = own or [name for name in table.parts if is_usual_for(role, name)]
        if role == "question":  # ids may start again in each subject
            sets = {*grouping, *likely_categories(table.parts)}
            own = list(dict.fromkeys([*(name for name in table.parts if name in sets), *own]))
        if own:
            by_path[role] = own
            rest[role] = [name for name in names if name not in outer] or None
    asked = [name for name in table.parts if is_usual_for("question", name)]
    if asked and "question" not in options and _lacks_questions(table):  # a file for each
        rest["question"] = by_path.pop("question")
    if trial := rest.get("trial"):
        rest["trial"] = trial[0] if isinstance(trial, list) and len(trial) == 1 else trial
    return {role: "/".join(map(outer.__getitem__, own)) for role, own in by_path.items()}, given(
        **rest
    )


def _lacks_questions(table: Table) -> bool:
    roles = Roles(table.columns, {})
    (first,) = table.load(table.columns[:1], 2).values()
    alone = len(first.cells) == 1 or bool(roles.candidates("player") and roles.candidates("score"))
    return alone and not roles.candidates("question")


def _rows(table: Table, options: Options) -> Rows:
    if is_py_irt(table):
        return py_irt_rows(table, options)
    options = with_evalscope_roles(table, options)
    table = with_derived(table, options)
    others = {name: value for name, value in {**table.roles, **options}.items() if name != "layout"}
    try:
        layout = options.get("layout") or _recognise(table, others)
        if layout != "long" and "cost" in options:
            raise InputError("Only a long table of responses has a column of costs.", PER_PLAYER)
        return _READERS[layout](table, others)
    except InputError as error:
        if not table.grouped and (nested := nested_names(table)):
            more = f"Nested keys go by dotted names: {listed(nested, 20)}."
            raise InputError(error.cause, f"{error.hint} {more}") from None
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
    if options.keys() & ((MATCH_OPTIONS | COUNT_OPTIONS | {"count"}) - LONG_OPTIONS):
        return of_pairs
    player, question, score = (roles.candidates(role) for role in ("player", "question", "score"))
    if "better" in options and roles.pair_candidates("a", "b") and not question:
        return of_pairs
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
        f"The layout is not recognised. {roles.listing()}",
        f"For responses name {flag('player')}, "
        f"{flag('question')} and {flag('score')}, or in a wide table only the one that labels the "
        f"rows, or {flag('question', 'index')} if each row is a question and no column does. "
        f"For matches name {flag('a')}, {flag('b')} and {flag('winner')}, or {flag('winner')} and "
        f"{flag('loser')}; several columns make a team.",
    )
