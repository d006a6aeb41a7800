"""A run of Terminal-Bench 1: ``results.json``, with ``run_metadata.json`` beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from credrank._display import listed
from credrank._notes import Note
from credrank.errors import InputError
from credrank.readers.harnesses.runs import (
    ABSENT,
    ERRORED,
    UNSCORED,
    Harness,
    Label,
    Run,
    Sample,
    digest,
    document,
    grouped,
    parsing,
    seconds_between,
    spent,
)
from credrank.readers.harnesses.veil import Veil

_OPENING = re.compile(rb'\{\s*"id"\s*:[^,]*,\s*"results"\s*:\s*\[\s*\{[^{]*"trial_name"')
# The leaderboard keeps the runs of each entry in a folder DATE_AGENT_MODEL.
_ENTRY = re.compile(r"\d{8}_.+")
_ALIAS, _SNAPSHOT = re.compile("-(0|latest)$"), re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d)$")


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for folder, own in grouped(paths, lambda path: path.absolute().parent.parent).items():
        runs = list(map(_run, own))
        models = dict.fromkeys(run.model for run in runs)
        # A model may be logged by its alias in one run, and by its one snapshot in another.
        stems = {_SNAPSHOT.sub("", _ALIAS.sub("", model)) for model in models}
        snapshots = list(filter(_SNAPSHOT.search, models))
        if _ENTRY.fullmatch(folder.name) and len(stems) == 1 and not snapshots[1:]:
            shown = map(Veil().name, models)
            note = Note("entry", f"Took the runs of {listed(shown)} as the entry {folder.name!r}.")
            runs = [replace(run, model=folder.name, notes=[note]) for run in runs]
        yield from runs


def _run(path: Path) -> Run:
    if not (beside := path.with_name("run_metadata.json")).is_file():
        raise InputError(f"{path.name} has no run_metadata.json beside it to name its agent.")
    results, about = document(path), document(beside)
    with parsing(path, "a Terminal-Bench run"):
        samples = [_sample(trial) for trial in results["results"]]
        planned = Counter((about.get("task_ids") or []) * (about.get("n_attempts") or 1))
        unreached = planned - Counter(sample.question for sample in samples)
        samples += [Sample(task, fault=ABSENT) for task in unreached.elements()]
        model = about.get("model_name")
        return Run(
            path,
            " + ".join(filter(None, [about["agent_name"], model])),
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
        content=(digest(trial["instruction"]),) if trial.get("instruction") else (),
        attempt=trial.get("id"),
        costs=spent(
            tokens=[trial.get("total_input_tokens"), trial.get("total_output_tokens")],
            seconds=seconds_between(trial.get("agent_started_at"), trial.get("agent_ended_at")),
        ),
    )


HARNESS = Harness("Terminal-Bench", _wrote, _runs)
