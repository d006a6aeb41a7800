"""JSON and JSON Lines files."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import listed
from credrank._notes import READING, Note
from credrank._options import Options, flag
from credrank.data.vocabulary import is_usual, is_usual_for
from credrank.errors import InputError
from credrank.readers.formats.table import Table, column_names, frame_table, stack
from credrank.readers.formats.text import format_of, open_text
from credrank.readers.roles import named_columns

_CHUNK_ROWS = 100_000
_BATCH_CHARACTERS = 50_000


def json_values(path: Path, encoding: str | None = None, *, strict: bool = False) -> Iterator[Any]:
    """Yield the value on each line, or the one value that fills the file, whatever its name.

    `strict` refuses a key that an object has twice, and takes longer.
    """
    loads = partial(json.loads, object_pairs_hook=unique_keys if strict else None)
    with open_text(path, encoding) as stream:
        lines = ((number, line) for number, line in enumerate(stream, 1) if not line.isspace())
        number, line = next(lines, (0, ""))
        if not number:
            raise InputError("The file is empty.")
        try:
            first = _parse(loads, line, number)
        except InputError:
            yield _parse(loads, line + stream.read(), number)
            return
        yield first
        while batch := stream.readlines(_BATCH_CHARACTERS):
            yield from _parse_lines(loads, batch, number + 1)
            number += len(batch)


def load(path: Path, options: Options) -> Table | list[Any]:
    """Return records or columns as a table, and nested lists as they are."""
    values = json_values(path, options.get("encoding"), strict=True)
    head = list(islice(values, 2))
    if "key" in options:
        found = dig(head[0], options["key"]) if len(head) == 1 else None
        if not isinstance(found, list | dict):
            raise InputError(
                f"The file has no list or object at "
                f"{flag('key', options['key'])}.{_ways_in(head[0])}"
            )
        head = [found]
    if len(head) == 1 and isinstance(document := head[0], list):
        if document and isinstance(document[0], list):
            return document
        return records_table(document, lambda: document)
    if (
        len(head) == 1
        and isinstance(head[0], dict)
        and (format_of(path) == ".json" or "key" in options)
    ):
        return _document_table(head[0], options)
    return records_table(chain(head, values), lambda: json_values(path, options.get("encoding")))


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a JSON object, where the last of two values would silently replace the first."""
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"An object has the key {key[:60]!r} twice. Keep one, or use a list.")
    return record


def dig(value: Any, path: str) -> Any:
    """Follow a dotted path of keys and list positions, to None if it leads nowhere."""
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = str(path).partition(".")
    if isinstance(value, dict):
        value = value.get(step)
    elif isinstance(value, list | np.ndarray) and step.isdecimal() and int(step) < len(value):
        value = value[int(step)]
    else:
        return None
    return dig(value, rest) if rest else value


def _document_table(document: dict[str, Any], options: Options) -> Table:
    """Read an object of columns, one that wraps a list of records, or one of players."""
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    try:
        if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
            return frame_table(pd.DataFrame(**document, dtype=object))
        if len(lists) == 1 and _holds_records(lists[0]):
            return records_table(lists[0], lambda: lists[0])
        if values and len(lists) == len(values) and not all(map(_holds_records, lists)):
            return frame_table(pd.DataFrame(document, dtype=object))
        if values and all(isinstance(value, dict) for value in values):
            return _mapping_table(document, options)
        if any(is_usual_for("score", key) for key in document) and not lists:
            return records_table([document], lambda: [document])
    except InputError:
        raise
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"The JSON object, with the keys {listed(document)}, is not a table. Give a list of "
        f"records, one record on each line, or columns of equal length.{_ways_in(document)}"
    )


def _mapping_table(document: dict[str, dict[str, Any]], options: Options) -> Table:
    """Read {player: {question: score or record}}, {question: record}, or columns as pandas does."""
    if options.get("winner") in ("outer", "inner"):
        return _wins_table(document, options["winner"])
    inner = dict.fromkeys(key for each in document.values() for key in each)
    named = set(named_columns(options))
    numbered = all(map(str.isdecimal, inner))
    columns = any(
        key in named
        or (is_usual(key) and (numbered or isinstance(next(iter(each.values()), 0), str)))
        for key, each in document.items()
    )
    matrix = 2 * len(document.keys() & inner) > len(inner)
    if named.isdisjoint(["outer", "inner"]) and (
        columns or matrix or "index" in named or "layout" in options
    ):
        if matrix and not columns and not named:
            raise InputError(
                "The outer and the inner keys name the same players, so this is a matrix of wins.",
                f"Say whose: {flag('winner', 'outer')}, or as pandas writes a matrix whose row "
                f"beats its column, {flag('winner', 'inner')}.",
            )
        return frame_table(pd.DataFrame(document, dtype=object))
    if any(is_usual_for("score", key) or key in named for key in inner):
        records = [{"id": question, **record} for question, record in document.items()]
        return records_table(records, lambda: records)
    records = [
        {
            **(each if isinstance(each, dict) else {"score": each}),
            "outer": player,
            "inner": question,
        }
        for player, answers in document.items()
        for question, answer in (answers or dict.fromkeys(islice(inner, 1))).items()
        for each in (answer if isinstance(answer, list) else [answer])
    ]
    table = records_table(records, lambda: records)
    if options.get("player") == "inner" or options.get("question") == "outer":
        return replace(table, roles={"player": "inner", "question": "outer"})
    # Questions are usually the more numerous, and the more alike in their names.
    doubtful = len(document) > len(inner) or (
        _stems(document) == 1 and _stems(inner) > len(inner) / 2 >= 1
    )
    if doubtful and not options.keys() & {"player", "question"}:
        raise InputError(
            f"The players could be the outer keys, {listed(document, 3)}, or the inner, "
            f"{listed(inner, 3)}.",
            f"Choose {flag('player', 'outer')} or {flag('player', 'inner')}.",
        )
    note = Note(READING, "Took the outer keys as players and the inner as questions.")
    return replace(table, notes=(note,), roles={"player": "outer", "question": "inner"})


def _wins_table(document: dict[str, dict[str, Any]], winner: str) -> Table:
    records = [
        {"outer": outer, "inner": inner, "count": wins or 0}
        for outer, row in document.items()
        for inner, wins in row.items()
        if inner != outer
    ]
    roles = {"loser": "inner" if winner == "outer" else "outer", "count": "count"}
    return replace(records_table(records, lambda: records), roles=roles)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _stems(names: Iterable[str]) -> int:
    return len({re.sub(r"\d+", "", name) for name in names})


def _ways_in(document: Any) -> str:
    """Name the lists of records inside an object, at any depth."""
    flat = (
        pd.json_normalize(document, max_level=3).iloc[0]
        if isinstance(document, dict) and document
        else {}
    )
    keys = [key for key, value in flat.items() if _holds_records(value)]
    return (
        f" It has records at {listed(keys)}: choose, as in {flag('key', keys[0])}." if keys else ""
    )


def records_table(records: Iterable[Any], again: Callable[[], Iterable[Any]]) -> Table:
    """Gather the keys in one pass. Another keeps only the values that are asked for."""
    seen: dict[str, Any] = {}
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"Data row {number:,} is not a JSON object: {record!r:.60}")
        seen.update(record)
    if not seen:
        raise InputError("The table has no rows of data.")
    keys = list(seen)

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        wanted = [keys[position] for position in positions]
        chunks, columns = [], [list[Any]() for _ in wanted]
        for number, record in enumerate(islice(again(), limit), 1):
            for key, cells in zip(wanted, columns, strict=True):
                cells.append(record.get(key))
            if number % _CHUNK_ROWS == 0:
                chunks.append(list(map(_compact, columns)))
                columns = [[] for _ in wanted]
        chunks.append(list(map(_compact, columns)))
        return [pd.Series(stack(parts)) for parts in zip(*chunks, strict=True)]

    def stream(positions: list[int]) -> Iterator[list[pd.Series]]:
        rows = ([record.get(keys[at]) for at in positions] for record in again())
        while batch := list(islice(rows, _CHUNK_ROWS // 10)):
            yield [pd.Series(cells, dtype=object) for cells in zip(*batch, strict=True)]

    return Table(column_names(keys), fetch, stream=stream)


def _compact(cells: list[Any]) -> Any:
    """Hold each distinct value once. Nested values stay as they are."""
    column = pd.Series(cells, dtype=object).to_numpy()
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        return column
    return pd.Categorical.from_codes(codes, pd.Index(values, dtype=object))


def _parse_lines(loads: Callable[[str], Any], lines: list[str], first_line: int) -> list[Any]:
    """Parse many lines in one call, which is faster, and one by one only to find a fault."""
    with suppress(ValueError, RecursionError):
        if len(values := loads(f"[{','.join(lines)}]")) == len(lines):
            return values
    return [
        _parse(loads, line, number) for number, line in enumerate(lines, first_line) if line.strip()
    ]


def _parse(loads: Callable[[str], Any], text: str, first_line: int) -> Any:
    try:
        return loads(text.rstrip())
    except InputError as error:
        raise error.within(f"From line {first_line:,}") from None
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(
            f"Line {line:,}, character {error.colno:,} is not valid JSON: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"The JSON from line {first_line:,} is too deep or too long.") from None
