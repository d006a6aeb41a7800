"""Placing a new model on a board with a fraction of the benchmark."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from credrank._keywords import check_keywords
from credrank._options import flag, given, refuse_others
from credrank.api.answers import read_answers
from credrank.api.fitting import data_behind
from credrank.data import Responses
from credrank.errors import InputError
from credrank.readers.options import KEYWORDS
from credrank.readers.source import read

if TYPE_CHECKING:
    import pandas as pd

    from credrank.decisions.placement import Plan


@check_keywords(KEYWORDS)
def plan(
    board: Any,
    *,
    budget: int,
    answers: "Mapping[Any, float] | pd.Series | pd.DataFrame | str | PathLike[str] | None" = None,
    seed: int = 0,
    **read_keywords: Any,
) -> "Plan":
    """Choose the questions that place a new model on a board, and estimate its score.

    Call it again with each round's answers added, until no questions are left. Nothing is kept
    between calls: the arguments determine the next round.

    Parameters
    ----------
    board : Responses, Fit, path, DataFrame or array
        Other models' scores on the whole benchmark: anything that `credrank.read` takes, or a
        fit of it, saved or not.
    budget : int
        How many questions to ask in all.
    answers : mapping, Series, DataFrame or path, optional
        The new model's score, from 0 to 1, on each question so far. A table has the columns
        ``question`` and ``score``, or their usual synonyms; repeated rows are trials.
    seed : int
        Fixes the random choice of questions.
    **read_keywords
        Passed to `credrank.read` for the board. They do not apply to the answers.

    Returns
    -------
    Plan
        Its `questions` are those to ask now, and its `summary` is the result so far.

    Raises
    ------
    InputError
        If the board holds matches, the budget is more than the benchmark, or an answer is to a
        question that was not asked.

    Examples
    --------
    >>> answers = {}
    >>> while (step := plan("board.csv", budget=100, answers=answers)).questions:  # doctest: +SKIP
    ...     answers |= run_my_model(step.questions)
    >>> step.summary()  # doctest: +SKIP
    """
    from credrank.decisions.placement import Plan

    data = _read_board(board, given(**read_keywords))
    scores, warnings = read_answers(answers)
    if given(**read_keywords).keys() & {"max_score", "score_range"}:
        warnings.append(
            "Only the board's scores were rescaled. The answers must run from 0 to 1, the best."
        )
    return Plan(data, scores, budget, seed, warnings)


def _read_board(board: Any, options: Mapping[str, Any]) -> Responses:
    if (data := data_behind(board)) is board:
        data = read(board, **options)
    else:
        refuse_others(options, (), "a finished fit")
    if not isinstance(data, Responses):
        raise InputError(
            "A plan chooses among a benchmark's questions, so the board must hold each model's "
            "score on each question. This one holds games between pairs, which give no score to "
            "estimate. Give a table of model, question and score."
        )
    if data.better:
        raise InputError(
            "A plan estimates an accuracy, and its interval needs scores with known ends. Read "
            f"the board with {flag('max_score')} or {flag('score_range')} in place of "
            f"{flag('better')}."
        )
    if data.weights is not None:
        raise InputError(
            f"A plan counts every question alike. Read the board without {flag('weight')}."
        )
    return data
