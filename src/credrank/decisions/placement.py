"""A plan: the questions to ask next, and where the answers so far place the new model.

1. Predict each question's score from the board's models that answered as the new one did.
2. Draw. The rounds spend 15, 20, 30 and 35% of the budget. A question's chance is 65% in proportion
   to its prediction's standard deviation, and 35% even. Pivotal sampling spreads the draws.
3. Correct. A round estimates the total as the earlier answers, plus the predictions, plus each
   drawn question's error over its chance. That is unbiased however wrong the predictions are.
4. Bound, by inverting a test as Wilson does. The variance is the larger of what the answers show
   and what the predictions imply, plus an allowance for upsets among rarely drawn questions.
5. Steady the estimate by at most half a standard error toward the predictions' own total.
"""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from credrank._display import Card, counted, level, listed
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Responses
from credrank.data.labels import spelling
from credrank.decisions.estimation import estimate
from credrank.decisions.prediction import filled
from credrank.decisions.rounds import replay, round_sizes, shuffled
from credrank.errors import InputError, check_count, check_probability

_LEVEL = 1e-9  # accuracies this close differ only by rounding, and share a rank


class Plan(Card):
    """The next questions for a new model, and its place on the board. `credrank.plan` makes one.

    Attributes
    ----------
    questions : list of str
        What is still to ask in this round. Empty once the budget is spent.
    round, rounds : int
        The present round, counted from 1, and how many there are.
    notes : tuple of str
        What the interval applies to, and how the board was read.
    warnings : list of str
        What to know before trusting the result.
    """

    def __init__(
        self,
        board: Responses,
        answers: Mapping[str, float],
        budget: int,
        seed: int,
        warnings: Sequence[str] = (),
    ) -> None:
        self._budget, self._seed = (
            _check_budget(budget, board),
            check_count("seed", seed, at_least=0),
        )
        # Nothing below depends on the order of the board's rows or columns.
        rows = sorted(np.flatnonzero(board.trials.any(axis=1)), key=board.players.__getitem__)
        columns = shuffled(board.questions, self._seed)
        names = np.array(board.questions, dtype=object)[columns]
        scores = board.mean_scores[rows][:, columns]
        # A gap may be a failure, or a question left out for being easy, so it could hold any score.
        self._least, self._most = (np.nan_to_num(scores, nan=end).mean(axis=1) for end in (0, 1))
        self._board = filled(scores)
        self._answers = _aligned(answers, names.tolist())
        self._rounds = list(replay(self._board, self._answers, self._budget, self._seed))

        planned = np.zeros(len(names), dtype=bool)
        planned[np.concatenate([each.questions for each in self._rounds])] = True
        answered = ~np.isnan(self._answers)
        self.questions: list[str] = sorted(names[planned & ~answered])
        self.round, self.rounds = len(self._rounds), len(round_sizes(self._budget, len(names)))
        if strays := sorted(names[answered & ~planned]):
            raise InputError(
                f"The plan has not asked {listed(strays, 3)}, and questions chosen in another way "
                "would bias the estimate. If an earlier call did ask, restore its board, "
                f"{flag('budget')}, {flag('seed')} and answers: each round follows from them. "
                "If not, leave out the answers to those questions."
            )
        self.warnings = [*board.warnings, *warnings, *_gaps(board)]
        self.notes = (
            *(note for note in board.notes if note not in board.warnings),
            f"The interval is for the mean score on these {counted(len(names), 'question')}, not "
            "on new ones" + ("." if board.clusters is None else ", so clusters do not widen it."),
        )

    def summary(self, *, prob: float = 0.95) -> pd.Series:
        """Estimate the score on the whole benchmark, and the place on the board.

        Parameters
        ----------
        prob : float
            How often the intervals should hold the truth.

        Returns
        -------
        Series
            `accuracy`, `low` and `high`, from the finished rounds; before the first is finished,
            NaN and the bounds of what is possible. `rank_low` and `rank_high` are the best and
            the worst place by accuracy, where ties share the better place. `asked` counts the
            answers.
        """
        found = estimate(self._board, self._answers, self._rounds, check_probability("prob", prob))
        values = found._asdict() | {
            "rank_low": 1 + int((self._least > found.high + _LEVEL).sum()),
            "rank_high": 1 + int((self._most > found.low + _LEVEL).sum()),
            "asked": int((~np.isnan(self._answers)).sum()),
        }
        return pd.Series(values, dtype=object, name="new model")

    def _card(self) -> tuple[str, pd.DataFrame | None, Sequence[str]]:
        title, table = progress_card(self, 0.95)
        ask = [f"Ask {listed(self.questions, 3)}."] if self.questions else []
        return title, table, [*ask, *(f"Warning: {each}" for each in self.warnings), *self.notes]


def progress_card(plan: Plan, prob: float) -> tuple[str, pd.DataFrame | None]:
    """Say how far the plan is and, once there is an estimate, lay it out."""
    found = plan.summary(prob=prob)
    stage = (
        f"round {plan.round} of {plan.rounds}, {counted(len(plan.questions), 'question')} to ask"
    )
    title = (
        f"Plan: {stage if plan.questions else 'finished'}; {found['asked']:,} of "
        f"{plan._budget:,} answered; seed {plan._seed}"
    )
    if np.isnan(found["accuracy"]):
        return title, None
    ranks = "-".join(map(str, sorted({found["rank_low"], found["rank_high"]})))
    cells = {
        "accuracy": f"{found['accuracy']:.1%}",
        f"{level(prob)} interval": f"{found['low']:.1%} to {found['high']:.1%}",
        "rank": f"{ranks} of {len(plan._least) + 1:,}",
    }
    return title, pd.DataFrame(cells, index=["so far" if plan.questions else "new model"])


def _check_budget(budget: int, board: Responses) -> int:
    if check_count("budget", budget) > (count := len(board.questions)):
        raise InputError(
            f"The budget is {budget:,}, but the board has only {counted(count, 'question')}, and "
            f"none is asked twice. To ask them all, give {flag('budget', count)}."
        )
    return int(budget)


def _aligned(answers: Mapping[str, float], questions: Sequence[str]) -> Floats:
    """Put each score at its question's position, and NaN elsewhere."""
    position = {name: place for place, name in enumerate(questions)}
    aligned = np.full(len(questions), np.nan)
    for key, score in answers.items():
        if (name := spelling(key, position)) not in position:
            close = get_close_matches(name, questions)
            hint = (
                f"Did you mean {listed(close)}?"
                if close
                else f"Its questions: {listed(sorted(questions), 3)}."
            )
            raise InputError(f"The board has no question {name!r}, which the answers name. {hint}")
        if not np.isnan(aligned[position[name]]):
            raise InputError(f"The answers name the question {name!r} twice. Keep one score.")
        aligned[position[name]] = score
    return aligned


def _gaps(board: Responses) -> list[str]:
    answered, names = (board.trials > 0).sum(axis=1), np.array(board.players, dtype=object)
    found = []
    if absent := sorted(names[answered == 0]):
        found.append(f"The ranks leave out {listed(absent, 3)}, with no scores on the board.")
    if partial := sorted(names[(answered > 0) & (answered < len(board.questions))]):
        found.append(
            f"The board lacks some scores of {listed(partial, 3)}. The ranks allow for any "
            f"score in those gaps. If they are failures, give {flag('missing', 'wrong')}."
        )
    return found
