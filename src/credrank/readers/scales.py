"""The scale of scores: its ends and which way is better, for tables, arrays and logs alike."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data.schema import Schema, ScoreScale
from credrank.data.vocabulary import plain
from credrank.errors import InputError, check_number

SCALES = ("out_of", "max_score", "score_range", "better")
_PLACE = "position|pos|place|placing|rank(ing)?"
_FAILURE = re.compile(
    f"({_PLACE}|err|(is|has)?(error|fail|crash|timeout|mistake|defect|violation)(s|e[ds]|ures?)?"
    "|loss|latency|(run)?time|duration|elapsed|seconds|secs?|ms|costs?|price|usd|tokens|wer|cer|ter"
    "|perplexity|ppl|nll|bpb|bits|r?mse|mae|mape|brier|ece|fpr|fnr|asr|distance|regret|penalty"
    "|strokes|wrong|incorrect|invalid|miss(es|ed)?|bugs?|flagged|unsafe|risk|attack|bias(ed)?"
    "|(hallucinat|toxic|harmful|refus|jailbr|leak|vulnerab|misuse)[a-z]*|harm)(rate|score|count)?"
)
_SUCCESS = re.compile(
    r"(is|mean|avg|test|final|n|num)?(score|grade|result|outcome|reward|correct(ness)?|em|mc[12]"
    r"|success(es)?|pass(ed)?((at)?\d+)?|(re)?solved|f1|precision|recall|(quasi)?(exact)?match"
    r"|acc(uracy|norm)?|includes|choice|exact|responses)(rate|score)?"
)
_LOWER, _HIGHER = flag("better", "lower"), flag("better", "higher")
# Takes the flat position of the first bad score, what is wrong with it, and a hint.
Fail = Callable[[int, str, str], NoReturn]


def score_scale(options: Options, *, full_mark: float = 1, counts: bool = False) -> ScoreScale:
    """Settle the scale that the options state. With `counts`, a score is a number of trials."""
    stated = [name for name in SCALES if name in options or (counts and name == "out_of")]
    if "score_range" in options:
        ends = _ends(options["score_range"])
        if stated == ["out_of", "score_range"] and sorted(ends) == [0, 1]:
            stated.pop()
    else:
        ends = 0, check_number("max_score", options.get("max_score", full_mark), above=0)
    if len(stated) > 1:
        raise InputError(f"Give {flag(stated[0])} or {flag(stated[1])}, not both.")
    directed = bool(options.keys() & {"score_range", "better"})
    return ScoreScale(*ends, options.get("better"), options.get("tolerance"), directed)


def is_on_scale(scores: Any, scale: ScoreScale) -> Any:
    """Mark the scores that the scale allows, and the absent ones."""
    low, high = sorted((scale.worst, scale.best))
    return ~np.isinf(scores) if scale.better else np.logical_not((scores < low) | (scores > high))


def on_scale(
    scores: NDArray[Any], scale: ScoreScale, fail: Fail, name: str = "", out_of: Any = None
) -> NDArray[Any]:
    """Return shares of the full mark, scores in their own units or, with `out_of`, successes."""
    if out_of is not None:
        if (over := scores > out_of).any():
            fail(int(over.argmax()), "which is more than the number of trials.", "")
        return scores if scale.best else out_of - scores
    if not (fits := is_on_scale(scores, scale)).all():
        low, high = sorted((scale.worst, scale.best))
        rule = "be finite" if scale.better else f"lie in [{low:g}, {high:g}]"
        chosen = scale.stated or high != 1
        fail(
            int(fits.argmin()), f"but scores must {rule}.", "" if chosen else _advice(name, scores)
        )
    if scale.better or (scale.worst, scale.best) == (0, 1):
        return scores
    return (scores - scale.worst) / (scale.best - scale.worst) + 0.0


def suggests_failure(name: str) -> bool:
    """Tell a metric such as 'error_rate' or 'latencyMs', of which less is probably better."""
    return any(map(_FAILURE.fullmatch, _words(name)))


def means_success(name: str) -> bool:
    """Tell a metric of which more is surely better."""
    return bool(_SUCCESS.fullmatch(plain(name)))


def check_direction(schema: Schema) -> None:
    """Refuse a metric that is named like a failure, until it is said which way is better."""
    names = list(filter(suggests_failure, schema.of("score")))
    if names and not schema.scale.stated:
        raise InputError(
            f"The score {names[0]!r} is named like a failure or a cost, so less may be better.",
            direction_hint(schema.scale),
        )


def check_comparable(metrics: Iterable[str]) -> None:
    """Refuse to pool a measure of success with one of failure, whichever way is better."""
    metrics = list(metrics)
    down, up = list(filter(suggests_failure, metrics)), list(filter(means_success, metrics))
    if down and up:
        raise InputError(
            f"Some scores are {up[0]!r} and others {down[0]!r}, which run in opposite directions. "
            "Give every input the same metric."
        )


def direction_hint(scale: ScoreScale) -> str:
    """Name the flag for each direction."""
    top = scale.best
    instead = f", in place of {flag('max_score')}" * (top != 1)
    return (
        f"If lower is better give {range_flag(top, 0)}, and if higher is, {range_flag(0, top)}"
        f"{instead}."
    )


def range_flag(worst: float, best: float) -> str:
    """Write `score_range=`, with the sign that a negative end needs on the command line."""
    return f"score_range=({worst:.12g}, {best:.12g}) (--score-range={worst:.12g},{best:.12g})"


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _ends(given: Any) -> tuple[float, float]:
    try:
        worst, best = map(float, np.ravel(given))
    except (TypeError, ValueError):
        worst = best = np.nan
    if worst == best or not np.isfinite(worst - best):
        raise InputError(f"Give the worst and the best score, as in {range_flag(1, 5)}.")
    return worst, best


def _advice(name: str, scores: NDArray[Any]) -> str:
    """Suggest only the readings that the metric's name and values leave open."""
    least, most = np.floor(np.nanmin(scores)), np.ceil(np.nanmax(scores))
    full = next((mark for mark in (10, 100) if most <= mark), int(min(most, 1e300)))
    if suggests_failure(name):
        lower = f"Where lower is better, give {_LOWER}: the lower score wins the question."
        if any(re.fullmatch(_PLACE, word) for word in _words(name)) or least < 0 or most > 100:
            return lower
        return f"{lower} For a rate of failure, state its ends, as in {range_flag(full, 0)}."
    any_scale = (
        f"For grades, measurements or places, give {_HIGHER} or {_LOWER}: the better score wins "
        "the question."
    )
    counts = f"For counts of successes give {flag('out_of')}."
    if least < 0 or (least >= 1 and most <= 10):
        return (
            f"{any_scale} For partial credit, state the worst and the best possible score, which "
            f"need not be among these, as in {range_flag(min(least, 1), most)}. {counts}"
        )
    return (
        "For percentages or marks from 0, where higher is better, state the full mark, as in "
        f"{flag('max_score', full)}; for a rate of failure, {range_flag(full, 0)}. {any_scale} "
        f"{counts}"
    )
