"""From rows of player, question and score to the tensor of Responses."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import Options, flag
from credrank.data import Responses
from credrank.data.limits import check_tensor
from credrank.errors import InputError, check_choice, check_number
from credrank.readers.grouping import is_among
from credrank.readers.options import MISSING
from credrank.readers.rows import LABELS, METADATA, Caution, Rows, as_notes, number_names

_UNEVEN = 0.02


def response_fields(rows: Rows, options: Options) -> dict[str, Any]:
    """Return the arguments of Responses."""
    values, notes = rows.values, list(rows.notes)
    players, (player,) = number_names([values["player"]], options.get("players"))
    if len(players) == 1:
        raise InputError(
            f"The data has one player, {players[0]!r}; a ranking needs at least two players."
        )
    check_tensor(len(players), len(values["question"].categories))
    questions, (question,) = number_names([values["question"]])
    shape, size = (len(players), len(questions)), len(players) * len(questions)
    cell = player * np.int32(len(questions)) + question
    score = values["score"]
    check_choice("missing", options.get("missing", "skip"), MISSING)
    seen = ~np.isnan(score)
    if as_wrong := options.get("missing") == "wrong":
        worst, called = wrong_score(score, options.get("better"), options.get("tolerance"))
        if not seen.all():
            notes.append(f"Counted {counted((~seen).sum(), 'absent score')} as {called}.")
        score, seen = np.nan_to_num(score, nan=worst), np.ones_like(seen)
    if not seen.all():
        notes.append(f"Took {counted((~seen).sum(), 'absent score')} as missing, not as wrong.")
    slot = _trial_slots(values, cell, notes)
    if "out_of" in values:
        scores = None
        successes = np.bincount(cell[seen], score[seen], size).reshape(shape)
        trials = np.bincount(
            cell[seen], np.nan_to_num(values["out_of"][seen], nan=1), size
        ).reshape(shape)
    else:
        depth = int(slot.max()) + 1
        check_tensor(*shape, depth)
        scores = np.full((*shape, depth), np.nan)
        scores.reshape(size, depth)[cell, slot] = score
        present = ~np.isnan(scores)
        successes, trials = scores.sum(axis=2, where=present), present.sum(axis=2)
    if (trials > 0).sum(axis=0).max() == 1:
        raise InputError(
            "No question has scores from two players, so there is nothing to compare. "
            f"The questions: {listed(questions, 3)}. Check {flag('question')}."
        )
    if as_wrong:
        notes += _fill_unanswered(successes, trials, scores, worst, called)
    if not rows.gaps_explained:
        notes += _lost_trials(players, player[~seen][trials.ravel()[cell[~seen]] > 0], player)
    if idle := [players[place] for place in np.flatnonzero(trials.sum(axis=1) == 0)]:
        notes.append(f"There are no scores at all for {listed(idle)}.")
    return {
        "players": players,
        "questions": questions,
        "successes": successes,
        "trials": trials.astype(np.int64, copy=False),
        "scores": scores,
        "better": options.get("better"),
        "tolerance": options.get("tolerance"),
        **_question_labels(rows, options, question, questions),
        "notes": notes,
    }


def missing_as_wrong(data: Responses) -> Responses:
    """Count the questions that a player lacks as wrong, in data that is already built."""
    trials, scores = data.trials.copy(), None if data.scores is None else data.scores.copy()
    sums = data.successes.copy()
    wrong = wrong_score(sums if scores is None else scores, data.better, data.tolerance)
    doubts = absent_trials(data)
    notes = as_notes([*data.findings, *_fill_unanswered(sums, trials, scores, *wrong), *doubts])
    return replace(data, successes=sums, trials=trials, scores=scores, findings=tuple(notes))


def absent_trials(data: Responses) -> list[Any]:
    """Warn that built data cannot tell a trial that failed from one that was never run."""
    short = (data.trials > 0) & (data.trials < data.trials.max())
    if not short.any():
        return []
    return [
        Caution(
            f"In {counted(short.sum(), 'answered cell')}, absent trials were not counted as wrong: "
            "data that is already built does not say whether they were run. To count empty scores "
            f"too, give {flag('missing', 'wrong')} when reading the file or the array."
        )
    ]


def wrong_score(
    scores: NDArray[np.float64], better: str | None, tolerance: Any
) -> tuple[float, str]:
    """Return the score that stands for a failure, and its name. It loses to every real score."""
    if not better:
        return 0.0, "wrong"
    if np.isnan(scores).all():
        raise InputError("Every cell is missing, so there is nothing to rank.")
    worst = float(np.nanmax(scores) if better == "lower" else np.nanmin(scores))
    past = check_number("tolerance", tolerance or 0, at_least=0)
    past += 1e-9 * (abs(worst) + past or 1)
    beyond = worst + past if better == "lower" else worst - past
    return beyond, f"just behind the worst score in the data, {worst:g}"


def _fill_unanswered(
    sums: NDArray[Any],
    trials: NDArray[Any],
    scores: NDArray[np.float64] | None,
    worst: float,
    called: str,
) -> list[str]:
    if not (unanswered := trials == 0).any():
        return []
    sums[unanswered], trials[unanswered] = worst, 1
    if scores is not None:
        scores[unanswered, 0] = worst
    return [f"Counted {counted(unanswered.sum(), 'unanswered question')} as {called}."]


def _lost_trials(
    players: tuple[str, ...], losers: NDArray[np.integer], owners: NDArray[np.integer]
) -> list[str]:
    """Warn of uneven gaps inside questions. Every fit warns of wholly missing questions."""
    lost, tried = (np.bincount(rows, minlength=len(players)) for rows in (losers, owners))
    shares = lost / np.maximum(tried, 1)
    if np.ptp(shares) < _UNEVEN:
        return []
    most = int(shares.argmax())
    return [
        Caution(
            f"Trials lack a score unevenly: {lost[most]:,} of {tried[most]:,} for "
            f"{players[most]!r}, "
            f"whose other trials of those questions stand for them. To count them as wrong, give "
            f"{flag('missing', 'wrong')} when reading the file."
        )
    ]


def _trial_slots(
    values: dict[str, Any], cell: NDArray[np.integer], notes: list[str]
) -> NDArray[np.integer]:
    """Give each row its trial: by the trial column, or else by its turn within its cell."""
    if "trial" not in values:
        slot = _turns(cell)
        if slot.any():
            notes.append(
                "Took repeated rows for one player and question as trials, "
                f"up to {slot.max() + 1:,} of them."
            )
        return slot
    trial = values["trial"]
    numbers = pd.to_numeric(trial.categories, errors="coerce").to_numpy(dtype=float)
    if np.isnan(numbers).any():
        slot = pd.factorize(trial.codes)[0].astype(np.int32)
    else:
        slot = np.unique(numbers, return_inverse=True)[1].astype(np.int32)[trial.codes]
    keys = cell.astype(np.int64) * len(numbers) + slot
    keys.sort()
    if (twice := keys[1:] == keys[:-1]).any():
        place, number = divmod(keys[twice.argmax()], len(numbers))
        row = int(((cell == place) & (slot == number)).argmax())
        raise InputError(
            f"{values['player'][row]!r} has two scores for trial {trial[row]!r} of question "
            f"{values['question'][row]!r}. Remove one, or name more columns that tell the rows "
            f"apart in {flag('question')} or {flag('player')}."
        )
    owner = np.empty(len(numbers), dtype=values["player"].codes.dtype)
    owner[slot] = values["player"].codes
    if (owner[slot] == values["player"].codes).all():
        # Run ids that no two players share only put each player's own trials in order.
        order = np.argsort(slot, kind="stable")
        slot[order] = _turns(cell[order])
    return slot


def _turns(cell: NDArray[np.integer]) -> NDArray[np.int32]:
    """Count, for each row, the earlier rows of the same cell."""
    turns = np.zeros(len(cell), dtype=np.int32)
    counts = np.bincount(cell)
    if counts.max() > 1:
        starts = np.repeat((counts.cumsum() - counts).astype(np.int32), counts)
        turns[np.argsort(cell, kind="stable")] = np.arange(len(cell), dtype=np.int32) - starts
    return turns


def _question_labels(
    rows: Rows, options: Options, question: NDArray[np.integer], questions: tuple[str, ...]
) -> dict[str, Any]:
    """Return the clusters, categories and weights, and the metadata with one label per question."""
    fields: dict[str, Any] = {"metadata": {}}
    for option, name in (LABELS | {"crossed": "crossed_clusters"}).items():
        if option in rows.values:
            fields[name], clash = _per_question(rows.values[option], question, questions, name)
            if clash and option == "weight":
                raise InputError(f"{clash} A weight belongs to a question, for every player alike.")
            if clash:
                raise InputError(
                    f"{clash} If question ids start again in each {option}, name both columns in "
                    f"{flag('question')}."
                )
    if "weights" in fields:
        fields["weights"] = np.asarray(fields["weights"], np.float64)
    for key, labels in rows.named(METADATA).items():
        asked = [name for each, name in LABELS.items() if is_among(options.get(each, ()), [key])]
        kept, clash = _per_question(labels, question, questions, next(iter(asked), ""))
        if not clash:
            fields["metadata"][key] = kept
        elif asked:
            raise InputError(f"{clash} Give each question one {key!r} with {flag('metadata')}.")
    return fields


def _per_question(
    labels: pd.Categorical, question: NDArray[np.integer], questions: tuple[str, ...], what: str
) -> tuple[pd.Categorical, str]:
    """Give each question its rows' label, which a row may leave out, and say if they disagree."""
    codes, given = np.full(len(questions), -1, labels.codes.dtype), labels.codes >= 0
    codes[question[given]] = labels.codes[given]
    kept = pd.Categorical.from_codes(codes, dtype=labels.dtype)
    if not (differs := (codes[question] != labels.codes) & given).any():
        return kept, ""
    row = int(differs.argmax())
    both = f"{str(labels[row])!r} and {str(kept[question[row]])!r}"
    verb = "has" if what == "weights" else "is in"
    return kept, f"Question {questions[question[row]]!r} {verb} two {what}, {both}."
