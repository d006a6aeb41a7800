"""From rows of player, question and score to the tensor of Responses."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import listed
from credrank._notes import Note
from credrank._options import Options, flag
from credrank.data import Responses
from credrank.data.labels import GROUPINGS
from credrank.data.limits import check_tensor
from credrank.data.vocabulary import is_judge
from credrank.errors import InputError
from credrank.readers.costs import with_costs
from credrank.readers.gaps import Gaps, settle_gaps
from credrank.readers.rows import FAILED, LABELS, METADATA, NOT_ASKED, Rows, number_names


def build_responses(rows: Rows, options: Options) -> Responses:
    """Put each row's score in its cell, and settle the gaps."""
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
    score, slot = values["score"], _trial_slots(values, cell, notes)
    seen = np.isfinite(score)
    tries = np.nan_to_num(values["out_of"], nan=1) if "out_of" in values else None

    def tally(marked: NDArray[np.bool_]) -> Any:
        each = None if tries is None else tries[marked]
        return np.bincount(cell[marked], each, size).astype(np.int64, copy=False).reshape(shape)

    successes: Any
    if tries is not None:
        scores, successes = None, np.bincount(cell[seen], score[seen], size).reshape(shape)
    else:
        depth = int(slot.max()) + 1
        check_tensor(*shape, depth)
        scores = np.full((*shape, depth), np.nan)
        scores.reshape(size, depth)[cell, slot] = score
        scores[np.isinf(scores)] = np.nan
        successes = scores.sum(axis=2, where=~np.isnan(scores))
    data = Responses(
        players=players,
        questions=questions,
        successes=successes,
        trials=tally(seen),
        scores=scores,
        better=rows.schema.scale.better,
        tolerance=rows.schema.scale.tolerance,
        metadata=_question_labels(rows, question, questions),
        schema=rows.schema,
        findings=tuple(notes),
    )
    causes = score == FAILED, np.isnan(score), score == NOT_ASKED
    gaps = Gaps(*(tally(each) if each.any() else 0 for each in causes))
    data = settle_gaps(data, gaps, options.get("missing"))
    if "cost" in values:
        data = with_costs(data, values, cell, options)
    if (data.trials > 0).sum(axis=0).max() == 1:
        raise InputError(
            "No question has scores from two players, so there is nothing to compare. The "
            f"players: {listed(players, 4)}. The questions: {listed(questions, 3)}."
        )
    return data


def _trial_slots(
    values: dict[str, Any], cell: NDArray[np.integer], notes: list[Note]
) -> NDArray[np.integer]:
    """Give each row its trial: by the trial column, or else by its turn within its cell."""
    if "trial" not in values:
        slot = _turns(cell)
        if slot.any():
            text = "Took repeated rows for one player and question as trials, up to"
            notes.append(Note("trials", f"{text} {slot.max() + 1:,} of them."))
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
    rows: Rows, question: NDArray[np.integer], questions: tuple[str, ...]
) -> dict[str, pd.Categorical]:
    """Keep the metadata that has one label for each question, which a row may leave out."""
    metadata = {}
    for key, labels in rows.named(METADATA).items():
        codes, given = np.full(len(questions), -1, labels.codes.dtype), labels.codes >= 0
        codes[question[given]] = labels.codes[given]
        kept = pd.Categorical.from_codes(codes, dtype=labels.dtype)
        if not (differs := (codes[question] != labels.codes) & given).any():
            metadata[key] = kept
        elif uses := [use for use in (*LABELS, "date") if key in rows.schema.of(use)]:
            row, own = int(differs.argmax()), rows.schema.of("question")
            both = f"{str(labels[row])!r} and {str(kept[question[row]])!r}"
            name = f"Question {questions[question[row]]!r}"
            if uses[0] not in GROUPINGS:
                raise InputError(
                    f"{name} has two {uses[0]}s, {both}, but needs one for all players."
                )
            raise InputError(
                f"{name} is in two {GROUPINGS[uses[0]]}, {both}.",
                f"If ids start again in each, give {flag('question', [key, *own])}."
                if own
                else f"Give each question one {key!r} with {flag('metadata')}.",
            )
        elif is_judge(key) and rows.schema.of("question"):
            raise InputError(
                f"Answers to {questions[question[differs.argmax()]]!r} were scored by different "
                f"judges, in column {key!r}, and one may give more than another.",
                f"To compare only the scores of one judge, give {flag('judge', key)}; to take all "
                f"judges as one, {flag('ignore', [key])}.",
            )
    return metadata
