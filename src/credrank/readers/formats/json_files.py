"""JSON and JSON Lines files."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from credrank._display import listed
from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.table import Table, column_names, frame_table, stack
from credrank.readers.formats.text import format_of, open_text

_CHUNK_ROWS = 100_000
_BATCH_CHARACTERS = 50_000


def json_values(path: Path, encoding: str | None = None) -> Iterator[Any]:
    """Yield the value on each line, or the one value that fills the file, whatever its name."""
    with open_text(path, encoding) as stream:
        lines = ((number, line) for number, line in enumerate(stream, 1) if not line.isspace())
        number, line = next(lines, (0, ""))
        if not number:
            raise InputError("The file is empty.")
        try:
            first = _parse(line, number)
        except InputError:
            yield _parse(line + stream.read(), number)
            return
        yield first
        while batch := stream.readlines(_BATCH_CHARACTERS):
            yield from _parse_lines(batch, number + 1)
            number += len(batch)


def load(path: Path, options: Options) -> Table | list[Any]:
    """Return records or columns as a table, and nested lists as they are."""
    values = json_values(path, options.get("encoding"))
    head = list(islice(values, 2))
    if len(head) == 1 and isinstance(document := head[0], list):
        if document and isinstance(document[0], list):
            return document
        return _records_table(document, lambda: document)
    if len(head) == 1 and isinstance(head[0], dict) and format_of(path) == ".json":
        return _document_table(head[0])
    return _records_table(chain(head, values), lambda: json_values(path, options.get("encoding")))


def _document_table(document: dict[str, Any]) -> Table:
    """Read an object of columns, as pandas writes them, or one that wraps a list of records."""
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    try:
        if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
            return frame_table(pd.DataFrame(**document, dtype=object))
        if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
            return _records_table(lists[0], lambda: lists[0])
        if values and (len(lists) == len(values) or all(isinstance(v, dict) for v in values)):
            return frame_table(pd.DataFrame(document, dtype=object))
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"The JSON object, with the keys {listed(document)}, is not a table. Give a list of "
        "records, one record on each line, or columns of equal length."
    )


def _records_table(records: Iterable[Any], again: Callable[[], Iterable[Any]]) -> Table:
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

    return Table(column_names(keys), fetch)


def _compact(cells: list[Any]) -> Any:
    """Hold each distinct value once. Nested values stay as they are."""
    column = pd.Series(cells, dtype=object).to_numpy()
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        return column
    return pd.Categorical.from_codes(codes, pd.Index(values, dtype=object))


def _parse_lines(lines: list[str], first_line: int) -> list[Any]:
    """Parse many lines in one call, which is faster, and one by one only to find a fault."""
    with suppress(ValueError, RecursionError):
        if len(values := json.loads(f"[{','.join(lines)}]")) == len(lines):
            return values
    return [_parse(line, number) for number, line in enumerate(lines, first_line) if line.strip()]


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(
            f"Line {line:,}, character {error.colno:,} is not valid JSON: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"The JSON from line {first_line:,} is too deep or too long.") from None
