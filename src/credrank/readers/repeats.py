"""Counting a match once, however many rows or files hold it. It takes an id or an exact time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data.vocabulary import is_prompt_or_judge, plain
from credrank.errors import InputError, check_choice
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table, is_nameless
from credrank.readers.roles import Roles
from credrank.readers.rows import GAME, ORIGIN, PARTNER, Rows

# The most telling first. A plain 'id' may be that of a pair of answers, or only a row's number.
_IDS = ("gameid", "matchid", "battleid", "voteid", "fixtureid", "uuid", "id")
_STAGES = ("turn", "round", "game", "set", "leg", "map", "criterion")
_PRIME = np.uint64(0x9E3779B97F4A7C15)


def with_identity(rows: Rows, table: Table, roles: Roles, kept: pd.Index) -> Rows:
    """Mark each match that has an identity, and drop the rows that one table has twice."""
    usable = [name for name in roles.columns if name not in roles.named("ignore")]
    ids = [name for usual in _IDS for name in usable if plain(name) == usual][:1]
    dates = rows.values.get("date")
    timed = dates is not None and _is_exact(dates)
    if not ids and not timed:
        return rows

    def digests(names: Iterable[str]) -> list[NDArray[np.uint64]]:
        return [column.digests()[kept] for column in table.load(names).values()]

    telling = sorted(name for name in usable if is_prompt_or_judge(name) or plain(name) in _STAGES)
    marks = digests([*ids, *telling])
    known = np.full(len(kept), True) if timed else marks[0] > 0
    marks += [] if dates is None else [dates.view(np.uint64)]
    rows.values[GAME] = _mixed(marks) * known
    rows.schema = replace(rows.schema, columns={**rows.schema.columns, "id": tuple(ids)})
    if not pd.Series(rows.values[GAME][known]).duplicated().any():
        return rows
    games = _games(rows).assign(rest=np.uint64(0))[known]
    same = ["key", "low", "high", "seat", "rest"]
    if not games.duplicated(same).any():
        return rows
    others = [name for name in roles.free if not is_nameless(name)]
    games["rest"] = _mixed([marks[0], *digests(others)])[known]
    # Where rows differ in their result alone, the mark is that of a series or a batch.
    if (games.duplicated(same) != games.duplicated([*same, "result"])).any():
        return rows
    return _without(rows, games.index[games.duplicated(same)], "that the table holds twice")


def each_game_once(rows: Rows, options: Options) -> Rows:
    """Drop the matches that another input holds too, or that each side has a row for."""
    mirrored = options.get("mirrored")
    check_choice("mirrored", mirrored, ("same", "distinct", None))
    opposed = [plain(name) for name in rows.schema.of("b")] == ["opponent"]
    keys = rows.values.get(GAME, np.zeros(0))
    if not (opposed or mirrored or pd.Series(keys[keys > 0]).duplicated().any()):
        return rows
    games = _games(rows)
    sure = games["key"] > 0
    if "date" in rows.values:
        games["key"] = games["key"].where(sure, rows.values["date"].view(np.uint64))
    games["origin"] = rows.values.get(ORIGIN, 0) * sure * (not _ids_restart(games, rows))
    game = ["key", "low", "high"]
    by_side = mirrored == "same" or (
        mirrored is None and (opposed or (_has_own_id(rows) and _all_mirrored(games)))
    )
    source = ["origin", "seat"] if by_side else ["origin"]
    game += [] if by_side else ["seat"]
    _refuse_disputes(games[sure], game, source, rows)
    turns = games.groupby([*game, "result", *source]).cumcount()
    again = games.assign(turn=turns).duplicated([*game, "result", "turn"])
    if mirrored is None and (guessed := again & ~sure).any():
        if "date" in rows.values or 2 * guessed.sum() == len(games):
            raise InputError(
                f"{counted(guessed.sum(), 'match', 'matches')} may be listed once for each side, "
                f"as {_named(rows, guessed.idxmax())} is.",
                f"If so give {flag('mirrored', 'same')}, and if not "
                f"{flag('mirrored', 'distinct')}.",
            )
        again &= sure
    if by_side and again.any():
        rows.values.setdefault("neutral", np.ones(len(rows), bool))
    why = "that the other side's row repeats" if by_side else "that another input holds too"
    return _without(rows, games.index[again], why)


def _is_exact(dates: NDArray[np.datetime64]) -> bool:
    """Tell times from dates, which a change of zone and summer time give two hours of the day."""
    times = pd.unique(dates.view(np.int64) % (86_400 * 10**6))
    return len(times) > 2 or bool((times % (60 * 10**6)).any())


def _mixed(parts: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    total = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        total = pd.util.hash_array(total * _PRIME + part, categorize=False)
    return total


def _games(rows: Rows) -> pd.DataFrame:
    """Describe each row the same way whichever side it lists first, which `seat` tells."""
    values = rows.values
    a, b = (
        sum(
            Column(key, pd.Series(values[key])).digests()
            for key in values
            if key == side or key.startswith(PARTNER + side)
        )
        for side in "ab"
    )
    result = (values["share"] - 0.5).round(9) if "share" in values else values["outcome"]
    return pd.DataFrame(
        {
            "key": values.get(GAME, np.uint64(0)),
            "low": np.minimum(a, b),
            "high": np.maximum(a, b),
            "seat": np.less(a, b),
            "result": np.where(np.less(a, b), result, -result) + 0.0,
        }
    )


def _has_own_id(rows: Rows) -> bool:
    return any(plain(name) != "id" for name in rows.schema.of("id"))


def _all_mirrored(games: pd.DataFrame) -> bool:
    grouped = games.groupby(["key", "low", "high", "result"])["seat"]
    return bool((grouped.size() == 2 * grouped.sum()).all())


def _ids_restart(games: pd.DataFrame, rows: Rows) -> bool:
    """Tell inputs that each number their own matches, and so share ids but not players."""
    if ORIGIN not in rows.values or "date" in rows.values:
        return False
    own = games.assign(origin=rows.values[ORIGIN]).drop_duplicates(["key", "origin"])
    return bool(2 * own.duplicated(["key", "low", "high"]).sum() < own.duplicated("key").sum())


def _refuse_disputes(games: pd.DataFrame, game: list[str], source: list[str], rows: Rows) -> None:
    series = games.assign(twice=games.duplicated([*game, *source])).groupby(game)["twice"]
    single = games[~series.transform("any")]
    if (disputed := single.duplicated(game) & ~single.duplicated([*game, "result"])).any():
        marks = [*(rows.schema.of("id") or rows.schema.of("time") or rows.schema.of("date"))]
        raise InputError(
            f"Two rows give {_named(rows, disputed.idxmax())} the same {marks[0]!r} and different "
            "results. If they are one match, correct or remove one.",
            f"If they are two, give {flag('ignore', [*rows.schema.of('ignore'), *marks])}.",
        )


def _named(rows: Rows, row: Any) -> str:
    return f"{rows.values['a'][row]!r} against {rows.values['b'][row]!r}"


def _without(rows: Rows, repeats: pd.Index, why: str) -> Rows:
    if repeats.empty:
        return rows
    rows = rows.take(~np.isin(np.arange(len(rows)), repeats))
    text = f"Counted once {counted(len(repeats), 'match', 'matches')} {why}."
    return replace(rows, notes=[*rows.notes, Note("repeated", text)])
