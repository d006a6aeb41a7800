"""Attempts that have no score: whether they count as wrong, and whether that decides anything."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import flag
from credrank.data import Responses
from credrank.errors import InputError

_CLEAR = 2  # standard errors


class Gaps(NamedTuple):
    """How many attempts of each cell have no score, by cause. Each broadcasts to the cells.

    Attributes
    ----------
    failed
        Known to be failures, as a race that was not finished is.
    empty
        Made, but with no score, for no known reason.
    unasked
        Not made.
    """

    failed: Any = 0
    empty: Any = 0
    unasked: Any = 0


def settle_gaps(data: Responses, gaps: Gaps, missing: str | None) -> Responses:
    """Apply `missing=`. Without it, refuse the empty scores that could change a conclusion."""
    as_wrong = {"skip": (), None: gaps[:1], "failed": gaps[:2], "wrong": gaps}[missing]
    lost = sum(as_wrong, np.zeros((1, 1), np.int8))
    data = _as_wrong(data, lost, "absent score")
    if missing == "wrong":
        data = _as_wrong(data, data.trials == 0, "unanswered question")
    notes = []
    if missing is None and np.any(gaps.empty):
        _refuse_decisive(data, gaps.empty)
    if skipped := sum(map(np.sum, gaps[len(as_wrong) : 2])):
        text = f"Took {counted(skipped, 'absent score')} as missing, not as wrong."
        notes.append(Note("empty-scores", text))
    answered = data.answered
    if len(idle := answered.index[answered == 0]):
        notes.append(Note("no-scores", f"There are no scores at all for {listed(idle)}."))
    if (fewest := answered[answered > 0].min()) < 0.9 * answered.max():
        text = (
            f"The players have scores on {fewest:,} to {answered.max():,} questions. Each pair is "
            "compared on those that both have, and each mean covers the player's own."
        )
        notes.append(Note("uneven", text))
    return data.noted(notes, missing=missing or data.schema.missing)


def settle_built(data: Responses, missing: str) -> Responses:
    """Apply `missing=` to data that no longer knows which of its gaps were attempts."""
    dropped = any(note.code == "empty-scores" for note in data.findings)
    partly = data.trials.min(where=data.trials > 0, initial=data.trials.max()) < data.trials.max()
    if dropped and (missing == "failed" or (missing == "wrong" and partly)):
        raise InputError(
            "Data that is already built has left its empty scores out for good.",
            f"Give {flag('missing', missing)} when reading the file.",
        )
    return settle_gaps(data, Gaps(), missing)


def _as_wrong(data: Responses, lost: NDArray[Any], noun: str) -> Responses:
    """Give each cell so many more trials, with a score that loses to every real one."""
    if not lost.any():
        return data
    worst, called, scores = 0.0, "wrong", data.scores
    if scores is not None:
        if data.better:
            sign = 1 if data.better == "lower" else -1
            real, past = sign * np.nanmax(sign * scores), data.tolerance or 0
            worst = real + sign * (past + 1e-9 * (abs(real) + past or 1))
            called = f"just behind the worst score in the data, {real:g}"
        free = np.isnan(scores)
        scores = np.where(free & (free.cumsum(2, np.int32) <= lost[..., None]), worst, scores)
    return replace(
        data,
        scores=scores,
        successes=data.successes + worst * lost,
        trials=data.trials + lost,
        findings=(
            *data.findings,
            Note("as-wrong", f"Counted {counted(lost.sum(), noun)} as {called}."),
        ),
    )


def _refuse_decisive(data: Responses, empty: NDArray[Any]) -> None:
    readings = [_standing(data), _standing(_as_wrong(data, empty, ""))]
    (left_out, _), (as_wrong, _) = readings
    known = np.flatnonzero(~np.isnan(left_out))
    if len(known) < 2:
        return
    lead, other = (each[known, None] - each[known] for each in (left_out, as_wrong))
    clear = np.logical_or.reduce(
        [
            np.abs(gap) > _CLEAR * np.hypot(error[known, None], error[known])
            for gap, (_, error) in zip((lead, other), readings, strict=True)
        ]
    )
    first, then = (np.asarray((gap >= 0).all(axis=1)) for gap in (lead, other))
    leaders = np.outer(first, then) & ~(first & then).any()
    if not (swapped := (lead >= 0) & (other < 0) & (leaders | clear)).any():
        return
    one, rival = known[list(divmod(np.argmax(swapped * (lead - other)), len(known)))]
    most = max(one, rival, key=lambda player: empty[player].sum())
    lost, names = empty[most].sum(), data.players
    # 'wrong' would also punish the questions that a player was never given.
    failures = "wrong" if (data.trials + empty).all() else "failed"
    raise InputError(
        f"{names[most]!r} has no score for {lost:,} of its "
        f"{counted(lost + data.trials[most].sum(), 'attempt')}, and that decides the ranking: "
        f"{names[rival]!r} is ahead of {names[one]!r} only if they count as failures.",
        f"If they are, as errors and timeouts usually are, give {flag('missing', failures)}. If "
        f"they say nothing of the player, give {flag('missing', 'skip')}.",
    )


def _standing(data: Responses) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each player's mean lead over the others on its questions, and the standard error."""
    scores = pd.DataFrame(data.mean_scores)
    count = scores.count()
    if data.better:
        scores = scores.rank(ascending=data.better == "higher") / count
    leads = (scores - scores.mean()) * (count / (count - 1)).where(count > 1)
    return leads.mean(axis=1).round(12).to_numpy(), leads.sem(axis=1).to_numpy()
