"""Finding the files that paths stand for."""

import os
from collections.abc import Iterable
from pathlib import Path

from credrank._display import listed
from credrank.errors import InputError
from credrank.readers.formats import FORMATS
from credrank.readers.formats.text import format_of
from credrank.readers.harnesses import is_host_log, logs_among
from credrank.readers.paths import matches_of


def find_files(source: str | os.PathLike[str]) -> dict[Path, dict[str, str]]:
    """Return a file, the matches of a pattern, or the logs or else the tables of a folder.

    Each comes with the parts of its path that the pattern names.
    """
    text = os.path.expanduser(source)
    if os.path.isfile(text):
        return {Path(text): {}}
    if os.path.isdir(text):
        return {path: {} for path in _in_folder(Path(text))}
    if "://" in text:
        raise InputError(f"{text} is an address, and only local files are read. Download it first.")
    if os.path.exists(text):
        raise InputError(f"{text} is not a regular file. Save its content to one first.")
    if matches := matches_of(text):
        return {path: parts for name, parts in matches.items() for path in find_files(name)}
    raise InputError(f"There is no file or folder {text!r}.")


def _in_folder(folder: Path) -> list[Path]:
    everything = list(_visible_files(folder))
    logs = logs_among(everything)
    tables = [path for path in everything if format_of(path) in FORMATS.keys() - {".txt"}]
    own = [path for path in tables if path.parent == folder]
    # Harnesses write more files of their kind beside the logs; any other table is the user's own.
    users = set(map(format_of, own)) - {".json", *map(format_of, logs)}
    if logs and (not users or any(map(is_host_log, logs))):
        return logs
    if own:  # beside a table, games in PGN are most likely its source
        return [path for path in own if format_of(path) != ".pgn"] or own
    if len({path.parent for path in tables}) < len(tables):
        # Settings and summaries are most often JSON.
        likely = max(tables[::-1], key=lambda path: format_of(path) != ".json")
        levels = len(likely.relative_to(folder).parts) - 1
        parts = ["{player}", *["*"] * (levels - 2), *["{trial}"] * (levels > 1)]
        alike = {path.name for path in tables if format_of(path) == format_of(likely)}
        every = str(folder.joinpath(*parts, "{category}" + format_of(likely)))
        raise InputError(
            f"The folders in {str(folder)!r} hold several tables, "
            f"{listed(sorted({p.name for p in tables}))}.",
            f"Choose with a pattern, such as {str(folder.joinpath(*parts, likely.name))!r}"
            + (f", or {every!r} for all of them." if len(alike) > 1 else "."),
        )
    if not tables:
        held = listed((path.relative_to(folder) for path in everything), 4) or "no files"
        raise InputError(
            f"The folder {str(folder)!r} has no tables, and no logs of a known harness. "
            f"It holds {held}."
        )
    return tables


def _visible_files(folder: Path) -> Iterable[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        # Excel keeps a ~$ file beside a workbook that is open.
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, paths)
