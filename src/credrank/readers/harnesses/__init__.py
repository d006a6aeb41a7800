"""From the logs of an evaluation harness to rows: one file for each harness."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from credrank._display import listed
from credrank._options import Options, refuse_others
from credrank.errors import InputError
from credrank.readers import formats
from credrank.readers.formats.table import frame_table
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.responses import run_rows
from credrank.readers.harnesses.runs import Harness, Run, grouped
from credrank.readers.merge import merge_rows
from credrank.readers.naming import player_names
from credrank.readers.rows import Caution, Rows
from credrank.readers.tables.layouts import table_rows

HARNESSES: list[Harness] = [
    import_module(f"{__name__}.{module}").HARNESS
    for module in (
        "inspect_logs",
        "lm_eval",
        "evalplus",
        "helm",
        "mt_bench",
        "promptfoo",
        "swebench",
    )
]
# These two run other tools, whose own reports may then lie among their logs.
_HOSTS = HARNESSES[:2]
_OPTIONS = {"task", "metric", "run", "player", "players", "max_score", "missing", "cluster"}
_HEAD_BYTES = 2048


def is_log(path: Path) -> bool:
    """Tell whether an evaluation harness wrote the file, by its name and its first bytes."""
    return _harness_of(path) is not None


def log_rows(
    found: Sequence[object], options: Options, sides: Mapping[Path, str] | None = None
) -> Rows:
    """Read the logs of one harness. `sides` gives files a player, whatever their logs say."""
    sources: dict[Harness | None, list[Any]] = grouped(
        found, lambda each: _harness_of(each) if isinstance(each, Path) else None
    )
    known = [harness for harness in HARNESSES if harness in sources]
    harness, allowed = known[0], _OPTIONS | {known[0].grader or "metric"}
    tabular = all(each.is_table(path) for each in known for path in sources[each])
    if tabular and (None in sources or options.keys() - allowed):
        return _as_tables(found, options)
    if None in sources or (known[1:] and sum(each in _HOSTS for each in known) != 1):
        held = "; ".join(
            f"{each.name if each else 'tables'}: {_some(inputs)}"
            for each, inputs in sources.items()
        )
        raise InputError(
            "The logs of a harness cannot be merged with tables or with another harness's logs, "
            f"since their questions are named differently. Give one kind ({held})."
        )
    refuse_others(options, allowed, f"{harness.name} logs")
    rows = run_rows(_runs(harness, sources[harness], sides or {}), options, harness)
    rows.notes += [
        Caution(f"Left out the logs of {other.name}: {_some(sources[other])}. Rank them apart.")
        for other in known[1:]
    ]
    return rows


def _harness_of(path: Path) -> Harness | None:
    head = b""
    with reading(path):
        if path.suffix.lower() in (".json", ".jsonl"):
            with path.open("rb") as stream:
                head = stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
        return next((harness for harness in HARNESSES if harness.wrote(path, head)), None)


def _runs(harness: Harness, paths: list[Path], sides: Mapping[Path, str]) -> Iterable[Run]:
    for side, own in grouped(paths, lambda path: sides.get(path, "")).items():
        yield from (replace(run, player=side) for run in harness.runs(own))


def _as_tables(found: Sequence[Any], options: Options) -> Rows:
    """Read logs of one record on each line as the tables that they also are."""
    paths = [each for each in found if isinstance(each, Path)]
    names = dict(zip(paths, player_names(paths), strict=True))
    roles = {name: value for name, value in options.items() if name not in formats.FORMAT_OPTIONS}
    parts = []
    for each in found:
        if isinstance(each, Path):
            with reading(each):
                table = replace(formats.open_file(each, options), name=names[each])
                parts.append(table_rows(table, roles))
        else:
            parts.append(table_rows(frame_table(each), roles))
    return merge_rows(parts, list(map(_label, found)))


def _some(inputs: list[Any]) -> str:
    return listed(map(_label, inputs), 2)


def _label(source: object) -> str:
    return source.name if isinstance(source, Path) else "a frame"
