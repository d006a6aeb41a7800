"""A run of Terminal-Bench 1: ``results.json``, with ``run_metadata.json`` beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from credrank.errors import InputError
from credrank.readers.harnesses.runs import (
    ABSENT,
    ERRORED,
    UNSCORED,
    Harness,
    Label,
    Run,
    Sample,
    document,
    grouped,
    parsing,
)

_OPENING = re.compile(rb'\{\s*"id"\s*:[^,]*,\s*"results"\s*:\s*\[\s*\{[^{]*"trial_name"')
# The leaderboard keeps the runs of each entry in a folder DATE_AGENT_MODEL.
_ENTRY = re.compile(r"\d{8}_.+")
_SNAPSHOT = re.compile(r"-(0|latest|\d{8}|\d{4}-\d\d-\d\d)$")


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for folder, own in grouped(paths, lambda path: path.absolute().parent.parent).items():
        runs = list(map(_run, own))
        is_entry = (
            _ENTRY.fullmatch(folder.name) and len({_SNAPSHOT.sub("", r.model) for r in runs}) == 1
        )
        yield from (replace(run, model=folder.name) if is_entry else run for run in runs)


def _run(path: Path) -> Run:
    if not (beside := path.with_name("run_metadata.json")).is_file():
        raise InputError(f"{path.name} has no run_metadata.json beside it to name its agent.")
    results, about = document(path), document(beside)
    with parsing(path, "a Terminal-Bench run"):
        samples = [_sample(trial) for trial in results["results"]]
        tried = {sample.question for sample in samples}
        planned = [task for task in about.get("task_ids") or [] if task not in tried]
        samples += [Sample(task, fault=ABSENT) for task in planned]
        model = about.get("model_name")
        return Run(
            path,
            "/".join(filter(None, [about["agent_name"], model])),
            about.get("dataset_name") or "terminal-bench",
            sorted(samples, key=lambda sample: sample.question),
            about.get("start_time") or "",
            task_arguments={"version": about.get("dataset_version")},
            model_arguments=about.get("agent_kwargs") or {},
            # An agent that chooses its model itself shows it only by where its runs are kept.
            setup={} if model else {"runs": Label(path.absolute().parent.parent.name)},
            stated={("", ""): [results.get("accuracy")]},
            lost_is_wrong=True,
        )


def _sample(trial: dict[str, Any]) -> Sample:
    resolved = trial["is_resolved"]
    return Sample(
        trial["task_id"],
        {} if resolved is None else {"": {"": resolved}},
        fault=ERRORED if resolved is None else UNSCORED,
        attempt=trial.get("id"),
    )


HARNESS = Harness("Terminal-Bench", _wrote, _runs)
