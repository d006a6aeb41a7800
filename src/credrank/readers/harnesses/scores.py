"""From the runs of an evaluation harness to rows of responses."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import counted, listed
from credrank._options import Options, flag, refuse_others
from credrank.errors import InputError, check_choice, check_number
from credrank.readers.harnesses.runs import Run, Sample, as_list, choose_runs, grouped
from credrank.readers.rows import RESPONSES, Rows


def run_rows(runs: Iterable[Run], options: Options, harness: str, grader: str) -> Rows:
    """Take one score from each sample. `grader` is the harness's word: 'filter' or 'scorer'."""
    allowed = {"task", "metric", "run", "players", "max_score", "missing", "cluster", grader}
    refuse_others(options, allowed, f"{harness} logs")
    check_choice("cluster", options.get("cluster", "task"), ["task"])
    top = check_number("max_score", options.get("max_score", 1), above=0)
    notes: list[str] = []
    chosen = choose_runs(runs, options, notes)
    tasks = grouped(chosen, lambda run: run.task)
    choices = _choose_scores(tasks, options, grader, top)
    rows, turns = [], Counter[tuple[str, str]]()
    for run in chosen:
        for sample in run.samples:
            score = _score(run, sample, *choices[run.task], top)
            question = f"{run.task}/{sample.question}" if len(tasks) > 1 else sample.question
            turns[run.model, question] += 1
            rows.append((run.model, question, str(turns[run.model, question]), run.task, score))
    *labels, scores = zip(*rows, strict=True)
    roles = ("player", "question", "trial", "cluster")
    values: dict[str, Any] = dict(zip(roles, map(pd.Categorical, labels), strict=True))
    values["score"] = np.array(scores)
    if "cluster" not in options:
        del values["cluster"]
    used = dict.fromkeys(
        f"{grader}={name!r}" + (f", metric={metric!r}" if metric else "")
        for name, metric in choices.values()
    )
    opening = (
        f"Read {counted(len(chosen), f'{harness} log')} of {listed(tasks, 3)}: {'; '.join(used)}."
    )
    if (most := max(turns.values())) > 1:
        notes.append(f"Took epochs and repeated runs as trials, up to {most:,} of them.")
    return Rows(RESPONSES, values, [opening, *notes, *_gaps(chosen, choices)])


def _choose_scores(
    tasks: dict[str, list[Run]], options: Options, grader: str, top: float
) -> dict[str, tuple[str, str]]:
    """Choose each task's filter or scorer, and then its metric."""
    graders = {
        task: list(dict.fromkeys(name for run in runs for s in run.samples for name in s.scores))
        for task, runs in tasks.items()
    }
    names = _choose(grader, graders, options)
    metrics = {}
    for task, runs in tasks.items():
        fits: dict[str, bool] = {}
        for run in runs:
            for sample in run.samples:
                for metric, value in sample.scores.get(names[task], {}).items():
                    usable = metric not in run.lower_is_better and _is_score(value, top)
                    fits[metric] = fits.get(metric, True) and usable
        # A metric that cannot be ranked is offered only to say why not.
        asked = as_list(options["metric"]) if "metric" in options else []
        metrics[task] = [name for name in fits if fits[name] or name in asked] or list(fits)
    chosen = _choose("metric", metrics, options)
    return {task: (names[task], chosen[task]) for task in tasks}


def _choose(option: str, offered: dict[str, list[str]], options: Options) -> dict[str, str]:
    """Give each task the first of the names asked for that it has, or else its only one."""
    asked = as_list(options[option]) if option in options else []
    known = list(dict.fromkeys(name for names in offered.values() for name in names if name))
    if unknown := [name for name in asked if name not in known]:
        valid = f"use one of {listed(known, 20)}" if known else "these logs have none to choose"
        raise InputError(f"There is no {option} {unknown[0]!r}; {valid}.")
    chosen = {}
    for task, names in offered.items():
        found = [name for name in asked if name in names][:1] or names or [""]
        if len(found) > 1:
            raise InputError(
                f"Task {task!r} was scored with the {option}s {listed(found, 20)}. Choose one, "
                f"as in {flag(option, ','.join([*asked, found[0]]))}."
            )
        chosen[task] = found[0]
    return chosen


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _is_score(value: Any, top: float) -> bool:
    return _is_absent(value) or (isinstance(value, int | float) and 0 <= value <= top)


def _score(run: Run, sample: Sample, grader: str, metric: str, top: float) -> float:
    value: Any = None if sample.errored else sample.scores.get(grader, {}).get(metric)
    if metric in run.lower_is_better:
        raise InputError(f"For the metric {metric!r} lower is better, so it is not a score.")
    if not _is_score(value, top):
        raise InputError(
            f"{run.file}: sample {sample.question} has the {metric or 'score'} {value!r:.60}, "
            f"which is not one number in [0, {top:g}]. State the full mark with "
            f"{flag('max_score')}, or choose another score."
        )
    return math.nan if value is None else value / top


def _gaps(runs: list[Run], choices: dict[str, tuple[str, str]]) -> list[str]:
    """Count, for each model, the samples that gave no score."""
    notes = []
    for model, group in grouped(runs, lambda run: run.model).items():
        gaps = Counter[str]()
        for run in group:
            grader, metric = choices[run.task]
            gaps["errored"] += sum(sample.errored for sample in run.samples)
            gaps["unscored"] += sum(
                not sample.errored and _is_absent(sample.scores.get(grader, {}).get(metric))
                for sample in run.samples
            )
            gaps["not in the log"] += max(run.planned - len(run.samples), 0)
            if run.status != "success":
                notes.append(f"{run.file!r} did not finish (its status is {run.status!r}).")
        if parts := [f"{count:,} {kind}" for kind, count in gaps.items() if count]:
            notes.append(f"Samples of {model!r} that are missing, not wrong: {', '.join(parts)}.")
    return notes
