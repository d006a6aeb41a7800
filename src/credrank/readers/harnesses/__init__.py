"""From the logs of an evaluation harness to rows: one file for each harness.

Each defines ``HARNESS = Harness(name, wrote, runs)``; `swebench` is a short example. `wrote` sees
every input's name and first bytes, so it must be cheap and claim no ordinary table. `runs` gives
settings as they are logged, and the stated score and each sample's content where there are any.
Shared code hides secrets, chooses runs, names players, pairs questions and checks the mean. A tool
that judges pairs gives `votes` instead. Test each accuracy against the tool's own, on its own log.

No harness's package is used: Inspect's brings about 40 dependencies to read JSON in a zip archive.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from credrank._display import listed
from credrank._notes import Note
from credrank._options import Options, flag, refuse_others
from credrank.errors import InputError
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.responses import run_rows
from credrank.readers.harnesses.runs import Harness, Run, grouped
from credrank.readers.harnesses.votes import VOTE_OPTIONS, vote_rows
from credrank.readers.rows import LABELS, Rows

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
        "terminal_bench",
        "harbor",
        "deepeval",
        "tau2",
        "bfcl",
        "alpaca_eval",
        "arena_hard",
        "mt_bench_pairs",
    )
]
_HOSTS = [harness for harness in HARNESSES if harness.host]
_OPTIONS = {
    "task",
    "metric",
    "run",
    "player",
    "players",
    "keep",
    "max_score",
    "score_range",
    "better",
    "tolerance",
    "missing",
    "reduce",
    "cost",
    *LABELS,
}
_HEAD_BYTES = 2048


def logs_among(paths: Sequence[Path]) -> list[Path]:
    """Pick out what a harness wrote, by name and first bytes. Scores come before votes."""
    found = {path: harness for path in paths if (harness := _harness_of(path))}
    return [path for path, harness in found.items() if not harness.votes] or list(found)


def is_host_log(path: Path) -> bool:
    """Tell the logs that make a whole folder theirs, whatever else lies in it."""
    return _harness_of(path) in _HOSTS


def are_logs(found: Sequence[object], options: Options) -> bool:
    """Tell whether to read inputs as logs. Some are tables too, and are read so on request."""
    sources = _by_harness(found)
    known = [harness for harness in HARNESSES if harness in sources]
    if not all(each.is_table(path) for each in known for path in sources[each]):
        return True
    return None not in sources and options.keys() <= _allowed(known[0])


def log_rows(
    found: Sequence[object],
    options: Options,
    parts: Mapping[Path, Mapping[str, str]],
    sides: Mapping[Path, str] | None = None,
) -> Rows:
    """Read the logs of one harness.

    Each file has the `parts` of its path, and in `sides` a prefix for its players' names.
    """
    sources = _by_harness(found)
    known = [harness for harness in HARNESSES if harness in sources]
    harness = next((each for each in known if each.host), known[0])
    if None in sources or (known[1:] and sum(each in _HOSTS for each in known) != 1):
        held = "; ".join(
            f"{each.name if each else 'tables'}: {_some(inputs)}"
            for each, inputs in sources.items()
        )
        raise InputError(
            "The logs of a harness cannot be merged with tables or with another harness's logs, "
            f"since their questions are named differently. Give one kind ({held})."
        )
    of_costs = {"drop_missing"} if "cost" in options else set()
    refuse_others(options, _allowed(harness) | of_costs, f"{harness.name} logs")
    if not harness.votes:
        rows = run_rows(_runs(harness, sources[harness], parts, sides or {}), options, harness)
    elif any(parts.values()):
        raise InputError(f"{harness.name} logs name their own players. Put * in the pattern.")
    elif sides:
        raise InputError(
            f"{harness.name} logs hold games, in which both sides take part. Give one input, with "
            f"{flag('baseline')} and {flag('candidate')}."
        )
    else:
        rows = vote_rows(harness, sources[harness], options)
    rows.notes += [
        Note("left-out", f"Left out the logs of {other.name}: {_some(sources[other])}.")
        for other in known
        if other is not harness
    ]
    return rows


def _allowed(harness: Harness) -> set[str]:
    if harness.votes:
        return VOTE_OPTIONS
    return _OPTIONS | {harness.grader or "metric"}


def _by_harness(found: Sequence[object]) -> dict[Harness | None, list[Any]]:
    return grouped(found, lambda each: _harness_of(each) if isinstance(each, Path) else None)


def _harness_of(path: Path) -> Harness | None:
    head = b""
    with reading(path):
        if path.suffix.lower() in (".json", ".jsonl"):
            with path.open("rb") as stream:
                head = stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
        return next((harness for harness in HARNESSES if harness.wrote(path, head)), None)


def _runs(
    harness: Harness,
    paths: list[Path],
    parts: Mapping[Path, Mapping[str, str]],
    sides: Mapping[Path, str],
) -> Iterable[Run]:
    for (side, place), own in grouped(
        paths, lambda path: (sides.get(path, ""), tuple(parts[path].items()))
    ).items():
        yield from (replace(run, side=side, place=dict(place)) for run in harness.runs(own))


def _some(inputs: list[Any]) -> str:
    return listed(map(_label, inputs), 2)


def _label(source: object) -> str:
    return source.name if isinstance(source, Path) else "a frame"
