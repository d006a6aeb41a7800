"""Ways to make one score of a question's trials, other than their mean."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import gammaln

from credrank._display import counted
from credrank._notes import Note
from credrank._options import flag
from credrank._types import Floats
from credrank.data.responses import Responses
from credrank.errors import InputError

_NEARLY_ALIKE = 1.1
_WITH_COUNT = re.compile(r"(pass@|pass\^|at_least_)([1-9][0-9]{0,5})")


def _all_of(some: Floats, trials: Floats, k: int) -> Floats:
    """Return the chance that k trials, drawn without replacement, are all among some."""
    enough, total = np.maximum(some, k), np.maximum(trials, k)
    logs = gammaln(enough + 1) - gammaln(enough - k + 1) - gammaln(total + 1)
    return np.round(np.exp(logs + gammaln(total - k + 1)), 12) * (some >= k)


def _mode(scores: Floats) -> Floats:
    """Of equally common scores, take the first."""
    counts = np.stack([(scores == each[..., None]).sum(-1) for each in np.moveaxis(scores, -1, 0)])
    return np.take_along_axis(scores, counts.argmax(axis=0)[..., None], -1)[..., 0]


# Each takes the numbers of right trials and of all trials, and k.
_OF_COUNTS: dict[str, Callable[[Any, Any, int], Floats]] = {
    "pass@": lambda right, trials, k: 1 - _all_of(trials - right, trials, k),
    "pass^": _all_of,
    "at_least_": lambda right, trials, k: 1.0 * (right >= k),
}
_OF_SCORES: dict[str, Callable[[Floats], Floats]] = {
    "max": lambda scores: np.nanmax(scores, -1),
    "median": lambda scores: np.nanmedian(scores, -1),
    "mode": _mode,
}


def is_reducer(name: object) -> bool:
    """Tell whether a name is known."""
    return isinstance(name, str) and (name in _OF_SCORES or bool(_WITH_COUNT.fullmatch(name)))


def check_reducer(name: object) -> None:
    """Refuse an unknown name."""
    if name not in (None, "mean") and not is_reducer(name):
        raise InputError(
            f"{flag('reduce')} is {name!r}. Give 'pass@K', 'pass^K' or 'at_least_K' with a number "
            "for K, such as 'pass@4'; or 'mean', 'max', 'median' or 'mode'."
        )


def reduce_scores(name: str, scores: Floats) -> Floats:
    """Reduce the last axis, in which NaN is no trial. Only a full score counts as right."""
    trials = (~np.isnan(scores)).sum(axis=-1)
    if found := _WITH_COUNT.fullmatch(name):
        values = _OF_COUNTS[found[1]]((scores >= 1).sum(axis=-1), trials, int(found[2]))
        return np.where(trials > 0, values, np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty cells
        return _OF_SCORES[name](scores)


def reduced(data: Responses, name: str, *, logged: bool = False) -> Responses:
    """Give each cell one score. It costs as much as the trials that it stands for."""
    found, present = _WITH_COUNT.fullmatch(name), data.trials > 0
    if name == "max" or name.startswith("at_least"):
        _check_alike(data, name)
    if found:
        _check_counts(data, name, int(found[2]), logged)
    if data.scores is not None:
        values = reduce_scores(name, data.scores)
    elif found:
        values = _OF_COUNTS[found[1]](data.successes, data.trials, int(found[2]))
    else:
        raise InputError(f"{flag('reduce', name)} needs each trial's score, and not their counts.")
    used = int(found[2]) if found and name.startswith("pass") else data.trials
    why = f", as the logs do; {flag('reduce', 'mean')} takes their mean" * logged
    notes = [Note("reduced", f"Scored each question by {name} of its trials{why}.")]
    if data.costs is not None:
        notes.append(Note("reduced", f"A cost is that of all the attempts that {name} takes."))
    return replace(
        data,
        successes=np.where(present, values, 0),
        trials=present.astype(np.int64),
        scores=np.where(present, values, np.nan)[..., None],
        costs=None if data.costs is None else data.costs * used,
    ).noted(notes, reduce=name)


def _check_alike(data: Responses, name: str) -> None:
    tries = (data.trials.sum(axis=1) / data.answered).dropna()
    if tries.max() > _NEARLY_ALIKE * tries.min():
        raise InputError(
            f"{name} favours whoever had more trials: {tries.idxmax()!r} has {tries.max():.3g} a "
            f"question, and {tries.idxmin()!r} has {tries.min():.3g}.",
            f"Give {flag('reduce', f'pass@{int(tries.min())}')} or {flag('reduce', 'mean')}.",
        )


def _check_counts(data: Responses, name: str, k: int, logged: bool) -> None:
    def cell(marks: Any) -> tuple[Any, str]:
        player, question = np.unravel_index(marks.argmax(), marks.shape)[:2]
        return (player, question), f"{data.players[player]!r} on {data.questions[question]!r}"

    scores = data.successes if data.scores is None else data.scores
    if data.better:
        raise InputError(f"{name} needs right or wrong answers, and not {flag('better')}.")
    if not logged and (partial := scores > np.floor(scores)).any():
        raise InputError(
            f"{name} needs right or wrong answers, but there is partial credit for "
            f"{cell(partial)[1]}."
        )
    if (short := (data.trials > 0) & (data.trials < k)).any():
        place, where = cell(short)
        raise InputError(
            f"{name} needs {k} trials of each question, but there "
            f"{'is' if data.trials[place] == 1 else 'are'} {counted(data.trials[place], 'trial')} "
            f"for {where}, and too few in {counted(short.sum(), 'cell')} in all.",
            f"Choose a smaller number with {flag('reduce')}, or {flag('reduce', 'mean')}. If the "
            f"absent trials are failures, give {flag('missing', 'wrong')}.",
        )
