"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data.vocabulary import is_usual
from credrank.errors import InputError
from credrank.readers.formats.header import SEARCHED_ROWS, find_header, is_header
from credrank.readers.formats.table import Table, column_names, stack
from credrank.readers.formats.text import open_text

_CHUNK_CHARACTERS = 16_000_000
# pandas saves memory on long tables, but spends a tenth of a millisecond on each column.
_MANY_COLUMNS = 2_000
_MOST_EXTRA_CELLS = 200
_SNIFFED_CHARACTERS = 2_000
_TOO_MANY_CELLS = "has more cells than the header. Put quotes round text that holds a {!r}."


def load(path: Path, options: Options) -> Table:
    """Read the header now, and the cells, all as text, when their columns are asked for."""
    encoding = options.get("encoding")
    with open_text(path, encoding) as stream:
        lines = list(islice(stream, SEARCHED_ROWS))
    if any("\0" in line for line in lines):
        raise InputError(
            f"The file holds NUL characters: it is not text, or needs {flag('encoding')}."
        )
    comments = _comment_lines(lines, options)
    inside = _inside_quotes(lines, comments)
    heads = ([] if at < comments or at in inside else _cells(line) for at, line in enumerate(lines))
    place, notes = find_header(heads, options)
    separator = _separator(lines[place])
    header = next(csv.reader(lines[place:], delimiter=separator, skipinitialspace=True))
    width = len(header)
    chunk_rows = max(1_000, _CHUNK_CHARACTERS * len(lines) // sum(map(len, lines)))

    @contextmanager
    def body() -> Iterator[IO[str]]:
        with open_text(path, encoding) as stream:
            for _ in range(place):
                stream.readline()
            yield stream

    def reader(stream: IO[str], **how: Any) -> Any:
        plainly = {"na_filter": False, "skipinitialspace": True, "low_memory": False}
        return pd.read_csv(stream, sep=separator, chunksize=chunk_rows, **plainly, **how)

    def texts(positions: list[int]) -> Iterator[list[pd.Series]]:
        with body() as stream:
            chunks = reader(stream, header=None, usecols=positions, dtype=object, index_col=False)
            for number, chunk in enumerate(chunks):
                yield [chunk[at].iloc[int(number == 0) :] for at in positions]

    def parse(kinds: dict[int, str], limit: int | None, cells: int) -> list[pd.DataFrame]:
        # `usecols` would let a row with a stray separator pass. So the other columns are cut to
        # one byte, and more columns catch whatever spills over.
        with body() as stream:
            try:
                dtype = dict.fromkeys(range(cells), "S1") | kinds
                rows = None if limit is None else limit + 1
                return list(reader(stream, names=range(cells), dtype=dtype, nrows=rows))
            except pd.errors.ParserError as error:
                found = re.search(r"fields in line \d+, saw (\d+)", str(error))
                if not found or int(found[1]) > width + _MOST_EXTRA_CELLS:
                    raise InputError(_explain(str(error), place, separator)) from None
        return parse(kinds, limit, int(found[1]))

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        chunks = parse(dict.fromkeys(positions, "category"), limit, width + 1)
        for chunk in chunks:
            if (spilled := (chunk.iloc[:, width:].to_numpy() != b"").any(axis=1)).any():
                row = chunk.index[spilled.argmax()]
                raise InputError(f"Data row {row:,} {_TOO_MANY_CELLS.format(separator)}")
        if limit is None:
            with body() as stream:
                breaks = sum(block.count("\n") for block in iter(partial(stream.read, 2**20), ""))
            if breaks >= sum(map(len, chunks)) + 1:
                with body() as stream:
                    _refuse_swallowed_rows(stream, separator, place, width)
        return [pd.Series(stack([chunk[at].array for chunk in chunks])[1:]) for at in positions]

    @cache
    def grid() -> NDArray[np.object_]:
        with body() as stream:
            _refuse_swallowed_rows(stream, separator, place, width)
        with body() as stream:
            rows = list(
                filter(None, csv.reader(stream, delimiter=separator, skipinitialspace=True))
            )
        for number, row in enumerate(rows):
            if any(row[width:]):
                raise InputError(f"Data row {number:,} {_TOO_MANY_CELLS.format(separator)}")
            row[width:] = [""] * (width - len(row))
        return np.array(rows, dtype=object)[1:]

    def fetch_wide(positions: list[int], limit: int | None) -> list[pd.Series]:
        return [pd.Series(grid()[:limit, at], dtype=object, copy=False) for at in positions]

    if width >= _MANY_COLUMNS:
        return Table(column_names(header), fetch_wide, notes)
    return Table(column_names(header), fetch, notes, stream=texts)


def _comment_lines(lines: list[str], options: Options) -> int:
    """Count the opening lines that start with #, but for a header that has the data's shape."""
    count = len(list(takewhile(lambda line: re.match(r"#(?![,;\t|])|\s*$", line), lines)))
    if count in (0, len(lines)):
        return 0
    last, following = map(_cells, lines[count - 1 : count + 1])
    named = sum(map(is_usual, last)) >= 2 or ", " not in lines[count - 1]
    return count - (named and len(last) == len(following) and not is_header(following, options))


def _inside_quotes(lines: list[str], start: int) -> set[int]:
    """Find the lines that go on with a quoted cell, and so can be no header."""
    inside: set[int] = set()
    for at, line in enumerate(lines[start:], start):
        odd = line.count('"') % 2
        if not odd if at in inside else odd and re.search(r'(^|[,;\t|]) *"', line):
            inside.add(at + 1)
    return inside


def _refuse_swallowed_rows(stream: IO[str], separator: str, skipped: int, width: int) -> None:
    """Refuse a cell that holds what look like rows, and ends at a quote meant to open another."""
    last = ""
    lines = (last := line for line in stream)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return
        except csv.Error as error:
            if "end of data" in str(error):
                raise InputError(f"A quote on line {start + skipped:,} is never closed.") from None
            if "expected after" not in str(error):
                return
            if reader.line_num > start and last.count(separator) >= width - 1:
                raise InputError(
                    f"A quote on line {start + skipped:,} joins every line up to a quote on line "
                    f"{reader.line_num + skipped:,} into one cell. Close or remove both."
                ) from None


def _separator(line: str) -> str:
    # Only the header is sniffed: unlike the data, it has no decimal commas.
    try:
        return csv.Sniffer().sniff(line[:_SNIFFED_CHARACTERS], ",;\t|").delimiter
    except csv.Error:
        return ","


def _cells(line: str) -> list[str]:
    line = line[:_SNIFFED_CHARACTERS]
    return next(csv.reader([line], delimiter=_separator(line), skipinitialspace=True), [])


def _explain(message: str, skipped: int, separator: str) -> str:
    if found := re.search(r"fields in line (\d+)", message):
        return f"Line {int(found[1]) + skipped:,} {_TOO_MANY_CELLS.format(separator)}"
    if found := re.search(r"inside string starting at row (\d+)", message):
        return f"A quote on line {int(found[1]) + skipped + 1:,} is never closed."
    return f"The file is not valid CSV: {message.strip()}"
