"""The choice of one score among those that each sample has."""

import math
from typing import Any, NamedTuple

from credrank._display import listed
from credrank._options import Options, flag
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Run, Sample, as_list


class Scale(NamedTuple):
    """The full mark or, for scores on any scale, which way is better."""

    top: float
    better: str | None

    def holds(self, value: Any) -> bool:
        """Tell whether a value is a score on this scale, or absent."""
        if not isinstance(value, int | float) or _is_absent(value):
            return _is_absent(value)
        return math.isfinite(value) if self.better else 0 <= value <= self.top

    def inverts(self, run: Run, metric: str) -> bool:
        """Tell whether the log says that lower is better, and the scale does not."""
        return metric in run.lower_is_better and self.better != "lower"


def choose_scores(
    tasks: dict[str, list[Run]], options: Options, grader: str, scale: Scale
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
                    usable = not scale.inverts(run, metric) and scale.holds(value)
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


def score_of(run: Run, sample: Sample, grader: str, metric: str, scale: Scale) -> float:
    """Return the sample's share of the full mark or its score on any scale, or NaN."""
    value: Any = sample.scores.get(grader, {}).get(metric)
    if scale.inverts(run, metric):
        raise InputError(
            f"For the metric {metric!r} lower is better. Give {flag('better', 'lower')}."
        )
    if not scale.holds(value):
        why = (
            "one finite number. Choose another score."
            if scale.better
            else f"one number in [0, {scale.top:g}]. State the full mark with {flag('max_score')}, "
            f"give {flag('better')} for any other scale, or choose another score."
        )
        # Any other value may be a model's answer.
        parts = value if isinstance(value, list) else [value]
        shown = f"{value!r:.60}" if all(isinstance(p, int | float) for p in parts) else "<hidden>"
        raise InputError(
            f"{run.path.name}: sample {sample.question} has the {metric or 'score'} {shown}, "
            f"which is not {why}"
        )
    return math.nan if value is None else value / (1 if scale.better else scale.top)
