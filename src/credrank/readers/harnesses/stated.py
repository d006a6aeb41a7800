"""Setting our mean beside the score that a log states. Where they differ, we ask."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import flag
from credrank.data.reducers import reduce_scores
from credrank.errors import InputError
from credrank.readers.harnesses.runs import ABSENT, INVALID, Run, grouped

# Some tools round their scores.
_TOLERANCE = 5.1e-4
# The name of the metadata that makes each task count the same.
TASK_SHARE = "share of task"
_PLAIN = f"To rank by the plain mean of the samples all the same, give {flag('reduce', 'mean')}."


def check_stated(run: Run, scores: NDArray[np.float64], chosen: tuple[str, str]) -> None:
    """Refuse a whole run whose own score is not the mean of its samples."""
    stated = _numbers(run.stated.get(chosen, ()))
    partial = any(sample.fault in (ABSENT, INVALID) and not sample.scores for sample in run.samples)
    if not stated or partial or run.status != "success":
        return
    counted_ones = pd.Series(np.nan_to_num(scores) if run.lost_is_wrong else scores)
    trials = counted_ones.groupby([sample.question for sample in run.samples])
    by_question = trials.mean()
    if run.reducer:
        by_question = trials.agg(lambda own: float(reduce_scores(str(run.reducer), own.to_numpy())))
    if not _agree(stated, by_question.mean()) and not _agree(stated, counted_ones.mean()):
        raise InputError(
            f"{run.path.name} scores {run.name!r} {stated[0]:.4g} on {run.task!r}, but the "
            f"{run.reducer or 'mean'} of its samples is {by_question.mean():.4g}. The tool's score "
            "is no plain mean, or the log is not whole.",
            _PLAIN,
        )


def tasks_count_alike(
    logged: Mapping[Run, NDArray[np.float64]], chosen: Mapping[str, tuple[str, str]]
) -> bool:
    """Tell whether the tasks make up a group whose score is the mean of their means."""
    alike = False
    for runs in grouped(logged, lambda run: (run.name, run.started)).values():
        first, scores = runs[0], [logged[run] for run in runs]
        if len(runs) != len(chosen) or np.isnan(pooled := np.concatenate(scores).mean()):
            continue
        for group, (size, own) in first.group_scores.items():
            stated = _numbers(own.get(chosen[first.task], ()))
            whole = size == len(runs) and all(group in run.group_scores for run in runs)
            if whole and stated and not _agree(stated, pooled):
                if not _agree(stated, np.mean([each.mean() for each in scores])):
                    raise InputError(
                        f"The logs score {first.name!r} {stated[0]:.4g} on the group of these "
                        f"tasks, but the mean of its samples is {pooled:.4g}.",
                        _PLAIN,
                    )
                alike = True
    return alike


def _numbers(values: Iterable[Any]) -> list[float]:
    return [each for each in values if isinstance(each, int | float) and math.isfinite(each)]


def _agree(stated: Iterable[float], ours: float) -> bool:
    return any(
        math.isclose(each / unit, ours, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        for each in stated
        for unit in ((1, 100) if each > 1 else (1,))
    )
