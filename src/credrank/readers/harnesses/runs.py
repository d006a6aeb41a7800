"""Runs of an evaluation harness, and the choice of those that may be ranked together."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from credrank._display import counted, listed
from credrank._options import Options, flag
from credrank.errors import InputError

# Such arguments say where or how fast a model ran, or are secret. They never enter a name.
_NOT_THE_MODEL = re.compile(
    r"(^|_)(api_?key|key|token|secret|password|auth\w*|headers?|url|timeout|retries|connections"
    r"|concurrent|concurrency|batch|batch_size|device|device_map|cache|cache_dir|seed"
    r"|parallel_size|parallelize|memory_utilization|trust_remote_code)$"
)
_PICKS = ("first", "latest", "all")


@dataclass
class Sample:
    """One attempt at one question. `scores` maps a filter or scorer to its metrics' values."""

    question: str
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    errored: bool = False
    fingerprint: str | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one task."""

    file: str
    model: str
    task: str
    started: str
    task_arguments: Mapping[str, Any]
    model_arguments: Mapping[str, Any]
    samples: Sequence[Sample]
    planned: int = 0
    status: str = "success"
    lower_is_better: frozenset[str] = frozenset()


def choose_runs(runs: Iterable[Run], options: Options, notes: list[str]) -> list[Run]:
    """Return the runs to rank, oldest first, each named for its player."""
    pick, wanted = _parse_choice(options.get("run"))
    runs = _of_tasks(sorted(runs, key=lambda run: (run.started, run.file)), options.get("task"))
    runs = _leave_out(
        runs, lambda run: not any(s.scores for s in run.samples), "with no scored samples", notes
    )
    if not runs:
        raise InputError("The logs hold no scored samples, so there is nothing to rank.")
    for key, value in wanted.items():
        runs = _with_argument(runs, key, value, notes)
    finished = {(run.model, run.task) for run in runs if run.status == "success"}
    runs = _leave_out(
        runs,
        lambda run: run.status != "success" and (run.model, run.task) in finished,
        "that did not finish, of a model that has a finished one",
        notes,
    )
    if pick in ("first", "latest"):
        kept = set(_one_each(runs if pick == "first" else runs[::-1]))
        runs = _leave_out(runs, lambda run: run not in kept, f"other than the {pick}", notes)
    for task, group in grouped(runs, lambda run: run.task).items():
        _check_alike(task, group, pick, notes)
    return _named(runs)


def grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> dict[Any, list[Run]]:
    """Group runs, keeping their order."""
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def as_list(value: str | Iterable[str]) -> list[str]:
    """Read names given as a list, or as one text with commas."""
    names = value if isinstance(value, list | tuple | set) else str(value).split(",")
    return [str(name).strip() for name in names]


def _parse_choice(choice: str | None) -> tuple[str | None, dict[str, str]]:
    parts = [] if choice is None else as_list(choice)
    picks = [part for part in parts if "=" not in part]
    if len(picks) > 1 or not set(picks) <= set(_PICKS):
        raise InputError(f"run is {choice!r}; use {listed(_PICKS)} or KEY=VALUE.")
    return next(iter(picks), None), dict(part.split("=", 1) for part in parts if "=" in part)


def _of_tasks(runs: list[Run], patterns: str | Iterable[str] | None) -> list[Run]:
    if patterns is None:
        return runs
    tasks, kept = sorted({run.task for run in runs}), set()
    for pattern in as_list(patterns):
        if not (found := [task for task in tasks if fnmatchcase(task, pattern)]):
            raise InputError(f"There is no task {pattern!r}. The tasks: {listed(tasks, 30)}.")
        kept.update(found)
    return [run for run in runs if run.task in kept]


def _with_argument(runs: list[Run], key: str, value: str, notes: list[str]) -> list[Run]:
    def differs(run: Run) -> bool:
        return str(run.task_arguments.get(key)).casefold() != value.casefold()

    if not any(key in run.task_arguments for run in runs):
        keys = sorted({key for run in runs for key in run.task_arguments})
        raise InputError(f"No run has the task argument {key!r}. They have: {listed(keys, 30)}.")
    if all(map(differs, runs)):
        values = sorted({str(run.task_arguments.get(key)) for run in runs})
        raise InputError(f"No run has {key}={value}. Its values: {listed(values)}.")
    return _leave_out(runs, differs, f"with another {key!r}", notes)


def _leave_out(
    runs: list[Run], unwanted: Callable[[Run], bool], why: str, notes: list[str]
) -> list[Run]:
    if left := [run.file for run in runs if unwanted(run)]:
        notes.append(f"Left out {counted(len(left), 'log')} {why}: {listed(left, 2)}.")
    return [run for run in runs if not unwanted(run)]


def _one_each(runs: list[Run]) -> Iterable[Run]:
    """Yield each model's leading run of each task, and that of each variant of the model."""
    for group in grouped(runs, lambda run: (run.model, run.task)).values():
        alike = [run for run in group if run.task_arguments == group[0].task_arguments]
        for same in grouped(alike, lambda run: str(sorted(_identity(run).items()))).values():
            yield same[0]


def _check_alike(task: str, runs: list[Run], pick: str | None, notes: list[str]) -> None:
    """Refuse runs that did not set the same task, unless the user chose them."""
    differing = _differences([run.task_arguments for run in runs])
    seen: dict[str, str] = {}
    changed = [
        sample.question
        for run in runs
        for sample in run.samples
        if sample.fingerprint
        and seen.setdefault(sample.question, sample.fingerprint) != sample.fingerprint
    ]
    if not differing and not changed:
        return
    if pick is not None:
        what = f"task arguments ({listed(differing)})" if differing else "documents"
        notes.append(f"The runs of {task!r} have different {what}, and are ranked together.")
    elif differing:
        shown = "; ".join(
            f"{key}: {' or '.join(value[:40] for value in values[:4])}"
            for key, values in list(differing.items())[:6]
        )
        key, values = next(iter(differing.items()))
        raise InputError(
            f"The runs of {task!r} have different task arguments ({shown}), so they are not "
            f"repeated trials. Choose by an argument, as in {flag('run', f'{key}={values[0]}')}; "
            f"take {flag('run', 'first')} or {flag('run', 'latest')} of each model; or merge them "
            f"with {flag('run', 'all')}."
        )
    else:
        raise InputError(
            f"Document {changed[0]} of {task!r} is not the same in every run, so the data set "
            f"changed between them. To rank them together all the same give {flag('run', 'all')}."
        )


def _named(runs: list[Run]) -> list[Run]:
    """Tell apart the variants of one model, such as checkpoints, by the arguments that differ."""
    keys: dict[str, dict[str, Any]] = defaultdict(dict)
    for (model, _), group in grouped(runs, lambda run: (run.model, run.task)).items():
        keys[model] |= _differences([_identity(run) for run in group])
    named = []
    for run in runs:
        known = _identity(run)
        variant = ", ".join(f"{key}={known[key]}" for key in keys[run.model] if key in known)
        named.append(replace(run, model=f"{run.model} ({variant})") if variant else run)
    return named


def _identity(run: Run) -> dict[str, str]:
    return {
        key: str(value)
        for key, value in run.model_arguments.items()
        if not isinstance(value, dict | None) and not _NOT_THE_MODEL.search(key.casefold())
    }


def _differences(arguments: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Return the keys that do not have one value throughout, with their values."""
    keys = dict.fromkeys(key for each in arguments for key in each)
    return {
        key: list(dict.fromkeys(str(each.get(key)) for each in arguments))
        for key in keys
        if any(each.get(key) != arguments[0].get(key) for each in arguments)
    }
