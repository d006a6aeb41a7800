"""CSV and TSV files."""

import csv
import re
from itertools import islice
from pathlib import Path

import pandas as pd

from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.formats.header import SEARCHED_ROWS, find_header
from credrank.readers.formats.table import Table, column_names, stack
from credrank.readers.formats.text import open_text

_CHUNK_CHARACTERS = 16_000_000
# Codes save memory on long tables, but take a millisecond a column to set up.
_MANY_COLUMNS = 500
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
    place, notes = find_header((_cells(line[:_SNIFFED_CHARACTERS]) for line in lines), options)
    separator = _separator(lines[place])
    header = next(csv.reader(lines[place:], delimiter=separator, skipinitialspace=True))
    width = len(header)
    chunk_rows = max(1_000, _CHUNK_CHARACTERS * len(lines) // sum(map(len, lines)))

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        # `usecols` would let a row with a stray separator pass. So the other columns are cut to
        # one byte, and one more column catches whatever spills over.
        kind = "category" if len(positions) < _MANY_COLUMNS else "object"
        types = dict.fromkeys(range(width + 1), "S1") | dict.fromkeys(positions, kind)
        with open_text(path, encoding) as stream:
            for _ in range(place):
                stream.readline()
            try:
                chunks = list(
                    pd.read_csv(
                        stream,
                        sep=separator,
                        names=range(width + 1),
                        dtype=types,
                        na_filter=False,
                        skipinitialspace=True,
                        low_memory=False,
                        chunksize=chunk_rows,
                        nrows=None if limit is None else limit + 1,
                    )
                )
            except pd.errors.ParserError as error:
                raise InputError(_explain(str(error), place, separator)) from None
        for chunk in chunks:
            if (spilled := chunk[width].to_numpy() != b"").any():
                row = chunk.index[spilled.argmax()]
                raise InputError(f"Data row {row:,} {_TOO_MANY_CELLS.format(separator)}")
        return [
            pd.Series(stack([chunk[position].array for chunk in chunks])[1:], dtype=kind)
            for position in positions
        ]

    return Table(column_names(header), fetch, notes)


def _separator(line: str) -> str:
    # Only the header is sniffed: unlike the data, it has no decimal commas.
    try:
        return csv.Sniffer().sniff(line[:_SNIFFED_CHARACTERS], ",;\t|").delimiter
    except csv.Error:
        return ","


def _cells(line: str) -> list[str]:
    return next(csv.reader([line], delimiter=_separator(line), skipinitialspace=True), [])


def _explain(message: str, skipped: int, separator: str) -> str:
    if found := re.search(r"fields in line (\d+)", message):
        return f"Line {int(found[1]) + skipped:,} {_TOO_MANY_CELLS.format(separator)}"
    if found := re.search(r"inside string starting at row (\d+)", message):
        return f"A quote on line {int(found[1]) + skipped + 1:,} is never closed."
    return f"The file is not valid CSV: {message.strip()}"
