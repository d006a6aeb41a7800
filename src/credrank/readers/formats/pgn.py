"""Chess games in Portable Game Notation. Each tag is a column, and the moves are skipped."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from credrank._display import counted
from credrank._notes import Note
from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.json_files import records_table
from credrank.readers.formats.table import Table
from credrank.readers.formats.text import NotTextError, open_text

# Some programs leave the quotes within a value unescaped.
_TAG = re.compile(r'\s*\[\s*(\w+)\s*"((?:[^"\\\n]|\\.|"(?!\s*\]))*+)"\s*\]')
_OPEN_TAG = re.compile(r'\s*\[\s*(\w+\s*("[^\n]*"\s*)?)?')
_COMMENT = re.compile(r"\{[^}]*\}?|;.*|^%.*")
_LONGEST_TAG = 10_000
_DATES = (("UTCDate", "UTCTime"), ("Date", "Time"), ("Date", "StartTime"))
_Tags = dict[str, str]


def load(path: Path, options: Options) -> Table:
    """Read the tags of every game that was played."""
    encoding = options.get("encoding")
    try:
        found = list(map(_is_played, _games(path, encoding)))
    except NotTextError:
        if encoding:
            raise
        encoding = "latin-1"  # the standard's own, though most programs now write UTF-8
        found = list(map(_is_played, _games(path, encoding)))
    if not found:
        raise InputError('The file has no game with tags such as [White "..."].')

    def games() -> Iterator[_Tags]:
        return filter(_is_played, _games(path, encoding))

    table, notes = records_table(games(), games), []
    if unplayed := found.count(False):
        text = f"Left out {counted(unplayed, 'game')} that nobody played."
        notes.append(Note("left-out", text))
    roles = {} if "date" in options else _time_roles(table)
    if "ignore" in roles:
        text = "Some games have no whole date, so all keep the order of the file."
        notes.append(Note("undated", text))
    return replace(table, roles=roles, notes=tuple(notes))


def _is_played(tags: _Tags) -> bool:
    """Tell a game from a bye or a double forfeit."""
    return tags.get("Result") != "0-0" and tags.get("Termination", "").lower() != "unplayed"


def _time_roles(table: Table) -> dict[str, str]:
    present = [name for name in dict.fromkeys(chain(*_DATES)) if name in table.columns]
    whole = {
        name
        for name, column in table.load(present).items()
        if not column.blank().any() and not any("?" in text for text in column.texts)
    }
    for date, time in _DATES:
        if {date, time} <= whole:
            return {"date": date, "time": time}
    return {"ignore": "Date"} if "Date" in present and "Date" not in whole else {}


def _games(path: Path, encoding: str | None) -> Iterator[_Tags]:
    tags: _Tags = {}
    moves, opened, begun = hashlib.blake2b(digest_size=8), 0, ""
    moved, seen = False, Counter[str]()
    with open_text(path, encoding) as stream:
        for number, text in enumerate(stream, 1):
            line, at = begun + text.lstrip("\ufeff"), 0
            while not opened and (tag := _TAG.match(line, at)):
                if tags and (moved or tag[1] in tags):
                    yield _identified(tags, moves.hexdigest(), seen)
                    tags, moves = {}, hashlib.blake2b(digest_size=8)
                tags[tag[1]], moved, at = re.sub(r'\\(["\\])', r"\1", tag[2]), False, tag.end()
            line, begun = line[at:], ""
            if not opened and line.lstrip().startswith("["):
                if len(line) > _LONGEST_TAG or not _OPEN_TAG.fullmatch(line):
                    raise InputError(f'The tag on line {number:,} is not as in [White "..."].')
                begun = line
            elif line.strip():
                comments = _COMMENT.findall("{" + line if opened else line)
                words = _COMMENT.sub("", "{" + line if opened else line).split()
                moves.update("".join(words).encode())
                moved = moved or bool(words)
                still_open = comments and comments[-1][0] == "{" and comments[-1][-1] != "}"
                opened = (opened or number) if still_open else 0
            if opened and text.startswith('[Event "'):
                raise InputError(
                    f"A comment from line {opened:,} runs into the next game. Close it with }}."
                )
    if begun:
        raise InputError("The file ends within a tag.")
    if tags:
        yield _identified(tags, moves.hexdigest(), seen)


def _identified(tags: _Tags, moves: str, seen: Counter[str]) -> _Tags:
    """Give a game with no id of its own one from its address, or from its round and its moves."""
    link, site, event, number = (tags.get(name, "") for name in ("Link", "Site", "Event", "Round"))
    mark = f"{link or site} {event} {number} {moves}"
    if not link and not re.search(r"://.+/.", site):
        # Only another file can hold such a game again: within one, it is a rematch.
        seen[mark] += 1
        mark = "" if number in ("", "?", "-") else f"{mark} {seen[mark]}"
    return {"GameId": mark, **tags}
