"""The choice of one score among those that each sample has."""

import math
from typing import Any

from credrank._display import listed
from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, Sample, as_list


def choose_scores(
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
                    if _is_absent(value):
                        continue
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


def score_of(run: Run, sample: Sample, grader: str, metric: str, top: float) -> float:
    """Return the sample's share of the full mark, or NaN."""
    value: Any = sample.scores.get(grader, {}).get(metric)
    if metric in run.lower_is_better:
        raise InputError(f"For the metric {metric!r} lower is better, so it is not a score.")
    if not _is_score(value, top):
        raise InputError(
            f"{run.path.name}: sample {sample.question} has the {metric or 'score'} {value!r:.60}, "
            f"which is not one number in [0, {top:g}]. State the full mark with "
            f"{flag('max_score')}, or choose another score."
        )
    return math.nan if value is None else value / top
