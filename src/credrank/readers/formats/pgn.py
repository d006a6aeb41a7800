"""Chess games in Portable Game Notation. Each tag is a column, and the moves are skipped."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.json_files import records_table
from credrank.readers.formats.table import Table
from credrank.readers.formats.text import open_text

_TAG = re.compile(r'\[\s*(\w+)\s*"(.*?)(?<!\\)"\s*\]')
_COMMENT = re.compile(r"\{[^}]*\}?|;.*|^%.*")


def load(path: Path, options: Options) -> Table:
    """Read the tags of every game."""

    def games() -> Iterator[dict[str, str]]:
        return _games(path, options.get("encoding"))

    if next(games(), None) is None:
        raise InputError('The file has no game with tags such as [White "..."].')
    table = records_table(games(), games)
    if "Date" in table.columns and "date" not in options:
        dates = table.load(["Date"])["Date"]
        if any("?" in text for text in dates.texts) or dates.blank().any():
            note = "Some games have no whole date, so all keep the order of the file."
            return replace(table, roles={"ignore": "Date"}, notes=(note,))
    return table


def _games(path: Path, encoding: str | None) -> Iterator[dict[str, str]]:
    tags: dict[str, str] = {}
    moved, opened = False, 0
    with open_text(path, encoding) as stream:
        for number, line in enumerate(stream, 1):
            if not opened and line.lstrip("\ufeff \t").startswith("["):
                for name, value in _TAG.findall(line):
                    if tags and (moved or name in tags):
                        yield tags
                        tags = {}
                    tags[name], moved = re.sub(r'\\(["\\])', r"\1", value), False
            elif line.strip():
                comments = _COMMENT.findall("{" + line if opened else line)
                moved = moved or bool(_COMMENT.sub("", "{" + line if opened else line).strip())
                still_open = comments and comments[-1][0] == "{" and comments[-1][-1] != "}"
                opened = (opened or number) if still_open else 0
            if opened and line.startswith('[Event "'):
                raise InputError(
                    f"A comment from line {opened:,} runs into the next game. Close it with }}."
                )
    if tags:
        yield tags
