"""Counting a match once, however many rows or files hold it. It takes an id or an exact time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data.labels import GROUPINGS
from credrank.data.vocabulary import plain
from credrank.errors import InputError, check_choice
from credrank.readers.formats.cells import Column
from credrank.readers.formats.table import Table, is_nameless
from credrank.readers.roles import Roles
from credrank.readers.rows import GAME, METADATA, ORIGIN, PARTNER, TELLING, Rows

# The most telling first. A plain 'id' may be that of a pair of answers, or only a row's number.
_IDS = ("gameid", "matchid", "battleid", "voteid", "fixtureid", "uuid", "id")
# Votes or games that differ in such a column are different ones, whatever id they share.
_TELLING = re.compile(
    "(judge|voter|worker|annotator|rater|evaluator|reviewer|label+er|grader|participant|observer"
    "|user|prompt|question|task|example|item|dimension|criterion|seed|season|trial|turn|round|game"
    "|set|leg|map)(id|name|model|no|num|number)?"
)
_DAY = 86_400 * 10**6
_PRIME = np.uint64(0x9E3779B97F4A7C15)


def with_identity(rows: Rows, table: Table, roles: Roles, kept: pd.Index) -> Rows:
    """Load what tells the matches apart, and drop the rows that one table has twice."""
    usable = [name for name in roles.columns if name not in roles.named("ignore")]
    ids = [name for usual in _IDS for name in usable if plain(name) == usual][:1]
    if not ids and not _is_exact(rows.values.get("date")):
        return rows

    def digests(names: Sequence[str]) -> dict[str, NDArray[np.uint64]]:
        return {name: each[kept] for name, each in table.digests(names).items()}

    telling = [name for name in usable if _TELLING.fullmatch(plain(name)) and name not in ids]
    marks = digests([*ids, *telling])
    rows.values |= {GAME: marks[ids[0]]} if ids else {}
    rows.values |= {TELLING + plain(name): marks[name] for name in telling}
    rows.schema = replace(rows.schema, columns={**rows.schema.columns, "id": tuple(ids)})
    if not _repeat(keys := _keys(rows)):
        return rows
    games, same = _games(rows, keys)[keys > 0], ["key", "low", "high"]
    if not games.duplicated([*same, "seat", "result"]).any():
        return rows
    others = digests([name for name in roles.free if not is_nameless(name)])
    games["key"] = _mixed([keys, *others.values()])[keys > 0]
    # Where rows differ in their result alone, the mark is that of a series or a batch.
    if (games.duplicated(same) != games.duplicated([*same, "result"])).any():
        return rows
    return _without(rows, games.index[games.duplicated()], "that the table holds twice")


def each_game_once(rows: Rows, options: Options) -> Rows:
    """Drop the matches that another input holds too, or that each side has a row for."""
    mirrored = options.get("mirrored")
    check_choice("mirrored", mirrored, ("same", "distinct", None))
    opposed = mirrored == "same" or [plain(name) for name in rows.schema.of("b")] == ["opponent"]
    if not _repeat(keys := _keys(rows)):
        if not opposed:
            return rows
        keys = np.zeros_like(keys)  # the ids may only number the rows
    games, sure = _games(rows, keys), keys > 0
    if "date" in rows.values:
        games["key"] = np.where(sure, keys, rows.values["date"].view(np.uint64))
    games["origin"] = rows.values.get(ORIGIN, 0) * sure * (not _ids_restart(games, rows))
    by_side = mirrored != "distinct" and (opposed or (_has_own_id(rows) and _are_mirrored(games)))
    source = ["origin", "seat"] if by_side else ["origin"]
    game = ["key", "low", "high"] + ["seat"] * (not by_side)
    _refuse_disputes(games[sure], game, source, rows)
    turns = games.groupby([*game, "result", *source]).cumcount()
    twins = games.assign(turn=turns, row=games.index).groupby([*game, "result", "turn"])
    first = twins["row"].transform("first").to_numpy()
    again = first != games.index
    seats = games["seat"].to_numpy()
    _refuse_other_labels(rows, first, again & sure & (seats == seats[first]))
    if mirrored is None and (guessed := again & ~sure).any():
        if "date" in rows.values or 2 * guessed.sum() == len(games):
            raise InputError(
                f"{counted(guessed.sum(), 'match', 'matches')} may be listed once for each side, "
                f"as {_named(rows, guessed.argmax())} is.",
                f"If so give {flag('mirrored', 'same')}, and if not "
                f"{flag('mirrored', 'distinct')}.",
            )
        again &= sure
    if by_side and again.any():
        rows.values.setdefault("neutral", np.ones(len(rows), bool))
    why = "that the other side's row repeats" if by_side else "that another input holds too"
    return _without(rows, games.index[again], why)


def _keys(rows: Rows) -> NDArray[np.uint64]:
    """Give the rows of one match one number, by what every input has. 0 is no identity."""
    ids, dates = rows.values.get(GAME, np.zeros(len(rows), np.uint64)), rows.values.get("date")
    timed = _is_exact(dates)
    if not timed and not ids.any():
        return ids
    if timed and not _has_own_id(rows):  # a download may number its rows anew
        ids = np.zeros_like(ids)
    marks = [ids, *rows.named(TELLING).values()]
    if dates is not None:  # ids may start again each season
        times = dates.view(np.int64)
        marks.append(np.where(ids > 0, times // _DAY, times).view(np.uint64))
    groupings = [name for use in GROUPINGS for name in rows.schema.of(use)]
    parts = [name for name in rows.schema.of("path") if _TELLING.fullmatch(plain(name))]
    labels = rows.named(METADATA)
    marks += [labels[name].codes.astype(np.uint64) for name in groupings + parts if name in labels]
    return _mixed(marks) * (timed | (ids > 0))


def _repeat(keys: NDArray[np.uint64]) -> bool:
    known = np.sort(keys[keys > 0])
    return bool((known[1:] == known[:-1]).any())


def _refuse_other_labels(rows: Rows, first: NDArray[np.intp], again: NDArray[np.bool_]) -> None:
    """Refuse to take two rows for one match where a spare column tells them apart."""
    for name, labels in rows.named(METADATA).items():
        spare = not is_nameless(name) and name not in rows.schema.of("path") + rows.schema.of("id")
        if spare and (differs := again & (labels.codes != labels.codes[first])).any():
            ignored = rows.schema.of("ignore")
            raise InputError(
                f"Two rows give {_named(rows, differs.argmax())} the same {_marks(rows)[0]!r} and "
                f"result, and differ in {name!r}.",
                f"If they are one match give {flag('ignore', [*ignored, name])}, and if they are "
                f"two, {flag('ignore', [*ignored, *_marks(rows)])}.",
            )


def _marks(rows: Rows) -> tuple[str, ...]:
    """Name the columns that identify a match."""
    timed = _is_exact(rows.values.get("date"))
    return rows.schema.of("id") + (rows.schema.of("time") or rows.schema.of("date")) * timed


def _is_exact(dates: NDArray[np.datetime64] | None) -> bool:
    """Tell times from dates, which a change of zone and summer time give two hours of the day."""
    times = pd.unique(dates.view(np.int64) % _DAY) if dates is not None else np.zeros(0)
    return len(times) > 2 or bool((times % (60 * 10**6)).any())


def _mixed(parts: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    total = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        total = pd.util.hash_array(total * _PRIME + part, categorize=False)
    return total


def _games(rows: Rows, keys: NDArray[np.uint64]) -> pd.DataFrame:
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
            "key": keys,
            "low": np.minimum(a, b),
            "high": np.maximum(a, b),
            "seat": np.less(a, b),
            "result": np.where(np.less(a, b), result, -result) + 0.0,
        }
    )


def _has_own_id(rows: Rows) -> bool:
    return any(plain(name) != "id" for name in rows.schema.of("id"))


def _are_mirrored(games: pd.DataFrame) -> bool:
    """Tell a row for each side from a series, whose games are more, or have other results."""
    game = ["key", "low", "high"]
    results, seats = games.groupby(game)[["result", "seat"]].nunique().to_numpy().T
    once = not games.duplicated([*game, "seat", "origin"]).any()
    return bool(once and results.max() == 1 and seats.mean() > 1.5)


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
        marks = _marks(rows)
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
