"""A column of scores, brought to [0, 1] with 1 the best, or left in its own units."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data.labels import as_written
from credrank.errors import InputError, check_count, check_number
from credrank.readers.formats.cells import NO_RESULT, TRUTH_WORDS, Column
from credrank.readers.rows import Caution

SCORE_WORDS = {
    **TRUTH_WORDS,
    **dict.fromkeys(["pass", "passed", "correct", "right", "success", "solved", "resolved"], 1.0),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "failure", "unsolved"], 0.0),
    "unresolved": 0.0,
}
_LOWER_IS_BETTER = re.compile(
    r"(?<![a-z])(position|pos|place|rank(ing)?|errors?|err|loss|latency|time|duration|seconds|cost|wer|"
    r"cer|perplexity|ppl|r?mse|mae|failed|failures?|wrong|incorrect)(rate)?(?![a-z])",
    re.IGNORECASE,
)
_NEUTRAL = re.compile("score|value|result", re.IGNORECASE)
SCALES = ("out_of", "max_score", "score_range", "better")
_LOWER, _HIGHER = flag("better", "lower"), flag("better", "higher")


def score_values(
    column: Column, options: Options, notes: list[str], out_of: Any = None
) -> dict[str, Any]:
    """Read a long table's scores, and warn where their scale is probably misunderstood."""
    scores, out_of = read_scores(column, options, out_of)
    if not options.keys() & {"score_range", "better"} and out_of is None:
        top = options.get("max_score", 1)
        if _LOWER_IS_BETTER.search(column.name):
            advice = (
                f"If lower is better, give {_LOWER}{' as the only scale' * (top != 1)}, or for "
                f"a rate of failure {_range_flag(top, 0)}; if not, {_range_flag(0, top)}."
            )
            notes.append(Caution(f"A higher {column.name!r} was taken as better. {advice}"))
        elif 1 < top <= 5 and not (scores < 1 / top).any():
            advice = (
                f"If it starts at 1, give {_range_flag(1, top)}; if not, {_range_flag(0, top)}."
            )
            notes.append(Caution(f"The scale of {column.name!r} was taken to start at 0. {advice}"))
    elif out_of is not None and _LOWER_IS_BETTER.search(column.name):
        notes.append(
            Caution(
                f"Column {column.name!r} was taken to count successes. If it counts failures, "
                f"subtract it from the trials."
            )
        )
    if (
        options.get("better") == "lower"
        and "score" not in options
        and not _NEUTRAL.fullmatch(column.name)
    ):
        doubt = f"A lower {column.name!r} was taken as better. Name the column that you mean with"
        notes.append(Caution(f"{doubt} {flag('score')}."))
    counts = {} if out_of is None else {"out_of": np.broadcast_to(out_of, scores.shape)}
    return {"score": scores, **counts}


def read_scores(
    column: Column, options: Options, out_of: Any = None, peers: Sequence[Column] = ()
) -> tuple[NDArray[np.float64], Any]:
    """Return the scores or, with the number of trials, successes. `peers` share the scale."""
    if out_of is None and "out_of" in options:
        if isinstance(options["out_of"], str):
            raise InputError(f"In a wide table {flag('out_of')} must be one number, not a column.")
        out_of = float(check_count("out_of", options["out_of"]))
    stated = [
        name for name in SCALES if name in options or (name == "out_of" and out_of is not None)
    ]
    if len(stated) > 1:
        raise InputError(f"Give {flag(stated[0])} or {flag(stated[1])}, not both.")
    if (failed := column.missing(NO_RESULT) & ~column.missing()).any():
        if not options.keys() & {"missing", "drop_missing"}:
            ways = f"{flag('missing', 'skip')} or {flag('missing', 'wrong')}"
            column.refuse(failed, f"which is no score. For such attempts choose {ways}.")
        column = Column(column.name, column.cells.mask(failed))
    if out_of is not None:
        successes = column.counts()
        column.refuse(successes > out_of, "which is more than the number of trials.")
        return successes, out_of
    if "better" in options:
        # No word is a score here: 'fail' as 0 would be the best of all latencies.
        column.refuse_thousands(",")
        if not column.is_numeric and any(marked := [each.endswith("%") for each in column.texts]):
            bare = ~column.spread(marked) & ~column.missing()
            column.refuse(bare, "among percentages. Write every score the same way.")
        scores = column.numbers("a finite number", percent_of=1)
        return as_written(scores.astype(np.float32), "Scores") if column.is_single else scores, None
    worst, best = _scale(options)
    low, high = sorted((worst, best))
    words = {word: low + value * (high - low) for word, value in SCORE_WORDS.items()}
    scores = column.numbers("a number, true/false or pass/fail", words=words, percent_of=high)
    if (outside := (scores < low) | (scores > high)).any():
        advice = "" if stated else _advice(column.name, scores, peers)
        column.refuse(outside, f"but scores must lie in [{low:g}, {high:g}].{advice}")
    return (scores if (worst, best) == (0, 1) else (scores - worst) / (best - worst) + 0.0), None


def _scale(options: Options) -> tuple[float, float]:
    if "score_range" not in options:
        return 0.0, check_number("max_score", options.get("max_score", 1), above=0)
    try:
        worst, best = map(float, np.ravel(options["score_range"]))
    except (TypeError, ValueError):
        worst = best = np.nan
    if worst == best or not np.isfinite(worst - best):
        raise InputError(f"Give the worst and the best score, as in {_range_flag(1, 5)}.")
    return worst, best


def _advice(name: str, scores: NDArray[np.float64], peers: Sequence[Column]) -> str:
    """Suggest only the readings that the column's name and values leave open."""
    others = (pd.to_numeric(each.cells.astype(object), errors="coerce") for each in peers)
    seen = np.concatenate([scores, *others]).astype(np.float64)
    least, most = np.floor(np.nanmin(seen)), np.ceil(np.nanmax(seen))
    full = next((mark for mark in (10, 100) if most <= mark), int(min(most, 1e300)))
    if found := _LOWER_IS_BETTER.search(name):
        lower = f" Where lower is better, give {_LOWER}: the lower score wins the question."
        if found[1].lower().startswith(("pos", "place", "rank")) or least < 0 or most > 100:
            return lower
        return f"{lower} For a rate of failure, state its ends, as in {_range_flag(full, 0)}."
    any_scale = (
        f" For grades, measurements or places, give {_HIGHER} or {_LOWER}: the better score wins "
        "the question."
    )
    counts = f" For counts of successes give {flag('out_of')}."
    if least < 0 or (least >= 1 and most <= 10):
        return (
            f"{any_scale} For partial credit, state the worst and the best possible score, which "
            f"need not be among these, as in {_range_flag(min(least, 1), most)}.{counts}"
        )
    return (
        f" For percentages or marks from 0, where higher is better, state the full mark, as in "
        f"{flag('max_score', full)}; for a rate of failure, {_range_flag(full, 0)}.{any_scale}"
        f"{counts}"
    )


def _range_flag(worst: float, best: float) -> str:
    return f"score_range=({worst:.12g}, {best:.12g}) (--score-range={worst:.12g},{best:.12g})"
