"""A column of scores: its numbers, its words, and what stands in for a score that there is not."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._options import Options, flag
from credrank.data.labels import as_text, as_written
from credrank.data.schema import ScoreScale
from credrank.errors import InputError, check_count
from credrank.readers.formats.cells import NO_RESULT, TRUTH_WORDS, Column
from credrank.readers.names import keep_flag, vouched_for
from credrank.readers.rows import FAILED, NOT_ASKED, Rows
from credrank.readers.scales import on_scale, range_flag
from credrank.readers.tables.grades import label_key

SCORE_WORDS = {
    **TRUTH_WORDS,
    **dict.fromkeys(["pass", "passed", "correct", "right", "success", "solved", "resolved"], 1.0),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "failure", "unsolved"], 0.0),
    "unresolved": 0.0,
}
RACE_WORDS = {
    **dict.fromkeys(
        ["dnf", "did not finish", "ret", "retired", "dsq", "dq", "disqualified"], FAILED
    ),
    **dict.fromkeys(["dns", "did not start", "dnp", "dnq"], NOT_ASKED),
}
SENTINELS = (-1, -9, -99, -999)


def read_scores(
    column: Column, scale: ScoreScale, options: Options, out_of: Any = None
) -> NDArray[np.float64]:
    """Return the scores on their scale or, with the number of trials, successes."""
    column, reasons = _without_stand_ins(column, options)
    if out_of is not None:
        scores = column.counts()
    elif scale.better:
        # No word is a score here: 'fail' as 0 would be the best of all latencies.
        column.refuse_thousands(",")
        if not column.is_numeric and any(marked := [each.endswith("%") for each in column.texts]):
            bare = ~column.spread(marked) & ~column.missing()
            column.refuse(bare, "among percentages. Write every score the same way.")
        scores = column.numbers("a finite number", percent_of=1)
        scores = as_written(scores.astype(np.float32), "Scores") if column.is_single else scores
    else:
        low, high = sorted((scale.worst, scale.best))
        # 'pass' is the best score on any scale, where 'true' is only the highest.
        words = {w: scale.worst + v * (scale.best - scale.worst) for w, v in SCORE_WORDS.items()}
        words |= {word: low + value * (high - low) for word, value in TRUTH_WORDS.items()}
        scores = column.numbers("a number, true/false or pass/fail", words=words, percent_of=high)
    scores = on_scale(scores, scale, column.fail, column.name, out_of)
    return scores if reasons is None else np.where(np.isinf(reasons), reasons, scores)


def fixed_trials(options: Options) -> float | None:
    """Return `out_of=` where it is one number for every cell."""
    if isinstance(options.get("out_of"), str):
        raise InputError(f"In a wide table {flag('out_of')} must be one number, not a column.")
    return float(check_count("out_of", options["out_of"])) if "out_of" in options else None


def refuse_misread_ends(rows: Rows, options: Options) -> None:
    """Refuse marks that may start at 1, and a best score that may stand for no result."""
    scale, scores = rows.schema.scale, rows.values["score"]
    marks = 1 < scale.best <= 5 and not scale.stated
    if not (marks or scale.better == "lower") or not (real := np.isfinite(scores)).any():
        return
    least = scores[real].min()
    if marks and least >= 1 / scale.best:
        raise InputError(
            f"No mark is under 1, so the scale up to {scale.best:g} may start at 1 or at 0.",
            f"In place of {flag('max_score')} give {range_flag(1, scale.best)} or "
            f"{range_flag(0, scale.best)}.",
        )
    is_table = rows.schema.of("player") or rows.schema.of("question")
    if marks or least > 0 or not is_table or as_text(least) in vouched_for(options):
        return
    others = real & (scores > least)
    if _are_places(rows, others) if least == 0 else least in SENTINELS and all(scores[others] >= 0):
        row, text = int((scores == least).argmax()), as_text(least)
        raise InputError(
            f"{rows.values['player'][row]!r} has {text} on question "
            f"{rows.values['question'][row]!r}, which beats every other score but may stand for "
            "no result.",
            f"If it does, give {flag('na_values', [text])}; if it is the best, "
            f"{keep_flag(options, [text])}.",
        )


def _are_places(rows: Rows, marked: NDArray[np.bool_]) -> bool:
    """Tell scores that count 1, 2, 3 within each question, as few counts of errors would."""
    scores = pd.Series(rows.values["score"][marked])
    contests = [rows.values[r].codes[marked] for r in ("question", "trial") if r in rows.values]
    grouped = scores.groupby(contests)
    several = grouped.transform("size") > 1
    in_place = (grouped.rank(method="min") == scores)[several]
    return bool(several.sum() >= 6 and in_place.mean() > 0.9 and scores[several].max() > 1)


def _without_stand_ins(column: Column, options: Options) -> tuple[Column, NDArray[Any] | None]:
    """Empty the cells that stand for no score, and give the reason where they say it."""
    asked = options.get("na_values", ())
    stated = set(map(label_key, asked if isinstance(asked, list | tuple | set) else [asked]))
    if stated:
        none = column.spread([label_key(text) in stated for text in column.texts])
        column = Column(column.name, column.cells.mask(none))
    if column.is_numeric:
        return column, None
    reasons = column.spread([RACE_WORDS.get(text.casefold(), 0) for text in column.texts], float)
    errored = column.missing(NO_RESULT) & ~column.missing()
    if not options.keys() & {"missing", "drop_missing"}:
        column.refuse(
            errored,
            "which is no score.",
            f"For such attempts choose {flag('missing', 'skip')} or {flag('missing', 'wrong')}. "
            f"Where some players were not asked every question, {flag('missing', 'failed')} counts "
            "only the attempts as wrong.",
        )
    if not (stand_ins := errored | np.isinf(reasons)).any():
        return column, None
    return Column(column.name, column.cells.mask(stand_ins)), reasons
