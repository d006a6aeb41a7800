"""From bytes to a table or an array: one file for each format."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.text import format_of


class Format(NamedTuple):
    """A module with a function `load`, imported on first use, and the options that it takes."""

    module: str
    endings: str
    options: tuple[str, ...] = ()


FORMATS = {
    ending: each
    for each in (
        Format("delimited", ".csv .tsv .txt", ("encoding",)),
        Format("json_files", ".json .jsonl .jsonlines .ndjson", ("encoding", "key")),
        Format("pgn", ".pgn", ("encoding",)),
        Format("parquet", ".parquet .pq"),
        Format("excel", ".xlsx .xlsm .xls .ods", ("sheet",)),
        Format("numpy_files", ".npy"),
        Format("numpy_files", ".npz", ("key",)),
    )
    for ending in each.endings.split()
}
FORMAT_OPTIONS = {name for each in FORMATS.values() for name in each.options}


def format_for(path: Path) -> Format:
    """Choose a reader by the file's ending."""
    found = FORMATS.get(format_of(path))
    if found is None or (path.suffix.lower() == ".gz" and "encoding" not in found.options):
        raise InputError(
            f"The format of {path.name!r} is not known by its ending. Use one of "
            f"{', '.join(FORMATS)} or .eval; text files may also end in .gz."
        )
    return found


def open_file(path: Path, options: Options) -> Any:
    """Return a file's table or array."""
    return import_module(f"{__name__}.{format_for(path).module}").load(path, options)
