"""The ``eval_results.json`` of EvalPlus. Each solution to a problem is a trial."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from credrank.readers.harnesses.runs import Harness, Run, Sample, document, grouped, parsing
from credrank.readers.paths import player_names

_OPENING = re.compile(rb'\{\s*"date"\s*:[^{]*"hash"\s*:[^{]*"eval"\s*:\s*\{')
_ENDING = re.compile(r"([._]samples)?[._]eval_results(?=\.json$)")
# The older layout says 'success'.
_PASSED = ("pass", "success")


def _wrote(path: Path, head: bytes) -> bool:
    return path.suffix.lower() == ".json" and bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    runs = []
    for path in paths:
        results = document(path)
        with parsing(path, "an EvalPlus result"):
            runs.append(_run(path, results))
    # Names are found for each data set, since one model's files share a name across them.
    for group in grouped(runs, lambda run: run.task).values():
        names = player_names([run.path.with_name(_ENDING.sub("", run.path.name)) for run in group])
        for run, name in zip(group, names, strict=True):
            unnamed = name in ("eval_results", "samples")
            yield replace(run, model=run.path.absolute().parent.name if unnamed else name)


def _run(path: Path, results: dict[str, Any]) -> Run:
    problems = results["eval"]
    samples = [
        Sample(key, {"": _scores(base, plus)})
        for key in sorted(problems, key=lambda key: (len(key), key))
        for base, plus in _statuses(problems[key])
    ]
    task = next(iter(problems), "").partition("/")[0]
    return Run(
        path,
        "",
        task,
        samples,
        results["date"],
        task_details={"hash": results["hash"]},
        passes=frozenset({"base", "plus"}),
    )


def _statuses(problem: Any) -> list[tuple[str, str | None]]:
    if isinstance(problem, list):
        return [(each["base_status"], each.get("plus_status")) for each in problem]
    base, plus = ([each[0] for each in problem.get(name) or []] for name in ("base", "plus"))
    return list(zip_longest(base, plus))


def _scores(base: str, plus: str | None) -> dict[str, bool]:
    """Score a solution. The plus score needs the base tests too, and --base-only has none."""
    passed = base in _PASSED
    return {"base": passed} | ({} if plus is None else {"plus": passed and plus in _PASSED})


HARNESS = Harness("EvalPlus", _wrote, _runs)
