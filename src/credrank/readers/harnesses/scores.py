"""The choice of one score among those that each sample has."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from credrank._display import listed
from credrank._options import Options, flag
from credrank.data.schema import ScoreScale
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, as_list
from credrank.readers.scales import is_on_scale, on_scale


def _holds(scale: ScoreScale, value: Any) -> bool:
    """Tell whether a value is a score on this scale, or absent."""
    if not isinstance(value, int | float) or _is_absent(value):
        return _is_absent(value)
    return bool(is_on_scale(value, scale))


def _inverts(scale: ScoreScale, run: Run, metric: str) -> bool:
    """Tell whether the log says which way is better, and the scale says the other."""
    ours = scale.better or ("higher" if scale.best > scale.worst else "lower")
    return run.directions.get(metric, ours) != ours


def choose_scores(
    tasks: dict[str, list[Run]], options: Options, grader: str, scale: ScoreScale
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
                    usable = not _inverts(scale, run, metric) and _holds(scale, value)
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
                f"Task {task!r} was scored with the {option}s {listed(found, 20)}.",
                f"Choose one, as in {flag(option, ','.join([*asked, found[0]]))}.",
            )
        chosen[task] = found[0]
    return chosen


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def logged_scores(run: Run, grader: str, metric: str) -> NDArray[np.float64]:
    """Return each sample's score as it is logged, or NaN."""
    values = [sample.scores.get(grader, {}).get(metric) for sample in run.samples]
    for sample, value in zip(run.samples, values, strict=True):
        if not isinstance(value, int | float | None):
            # Any other value may be a model's answer.
            parts = value if isinstance(value, list) else [value]
            numbers = all(isinstance(part, int | float) for part in parts)
            raise InputError(
                f"{run.path.name}: sample {sample.question} has the {metric or 'score'} "
                f"{f'{value!r:.60}' if numbers else '<hidden>'}, which is not one number. Choose "
                "another score."
            )
    return np.array(values, dtype=np.float64)


def scaled(run: Run, scores: NDArray[np.float64], name: str, scale: ScoreScale) -> list[float]:
    """Put a run's scores on their scale, which must run the way that the log says."""
    if _inverts(scale, run, name):
        way = run.directions[name]
        raise InputError(
            f"For the metric {name!r} {way} is better.", f"Give {flag('better', way)}."
        )

    def fail(place: int, why: str, hint: str) -> NoReturn:
        sample = f"{run.path.name}: sample {run.samples[place].question}"
        raise InputError(f"{sample} has the {name or 'score'} {scores[place]:g}, {why}", hint)

    return on_scale(scores, scale, fail, name).tolist()
