"""The score on the whole benchmark, from rounds of questions drawn with known chances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from credrank._types import Floats
from credrank.decisions.prediction import predict
from credrank.decisions.rounds import Round

_FAR = 60.0  # a shift of log-odds that makes every prediction certain
# Of a supposed error, the share put down to upsets where few questions were drawn. It was set on
# simulated models that fail some of the easiest questions, or solve some of the hardest.
_UNSEEN_UPSETS = 1 / 3
_TRUST = 0.5  # standard errors by which the predictions may move the unbiased estimate


class Estimate(NamedTuple):
    """A mean score and its interval."""

    accuracy: float
    low: float
    high: float


class _Total(NamedTuple):
    """An unbiased total, its estimated variance, and what each answer's variance adds to that."""

    value: float
    variance: float
    leverage: Floats


def estimate(board: Floats, answers: Floats, rounds: Sequence[Round], prob: float) -> Estimate:
    """Estimate the mean of all the answers, of which the unknown ones are NaN.

    The answers of an unfinished round only bound the result: those that come back first may be
    the easy ones.
    """
    count, known = len(answers), ~np.isnan(answers)
    least = float(answers[known].sum())
    most = least + int((~known).sum())
    finished = [each for each in rounds if known[each.questions].all()]
    if known.all() or not finished:
        return Estimate(least / count if known.all() else np.nan, least / count, most / count)
    asked = np.concatenate([each.questions for each in finished])
    total = _combine(answers, finished)
    totals = np.clip(_with_interval(total, board, asked, answers[asked], prob), least, most)
    return Estimate(*(totals / count).tolist())


def _combine(answers: Floats, rounds: Sequence[Round]) -> _Total:
    """Average what each round says: the answers before it, its predictions and their errors."""
    # Weights fixed in advance keep the average unbiased. These are the best for even chances.
    weights = np.array([len(r.drawn) / len(r.pool) / (len(r.pool) - len(r.drawn)) for r in rounds])
    total = seen = variance = 0.0
    leverage = np.zeros(len(answers))
    for weight, each in zip(weights / weights.sum(), rounds, strict=True):
        scores, chances = answers[each.questions], each.chances[each.drawn]
        errors = (scores - each.predicted[each.drawn]) / chances
        total += weight * (seen + each.predicted.sum() + errors.sum())
        variance += weight**2 * _variance((errors * np.sqrt(1 - chances))[chances < 1])
        leverage[each.pool] += weight**2 * (1 / each.chances - 1)
        seen += scores.sum()
    return _Total(total, variance, leverage)


def _with_interval(
    total: _Total, board: Floats, asked: NDArray[np.intp], scores: Floats, prob: float
) -> list[float]:
    """As Wilson's interval does, test each supposed total with the variance that it implies."""
    log_odds = predict(board, asked, scores)
    unasked, seen = np.delete(log_odds, asked), scores.sum()
    dispersion = _dispersion(scores, expit(log_odds[asked]))

    def supposed(shift: float) -> float:
        return seen + expit(unasked + shift).sum()

    def implied(shift: float) -> float:
        chance = expit(log_odds + shift)
        return dispersion * (total.leverage @ (chance * (1 - chance)))

    def within(value: float, least: float, most: float) -> float:
        return float(np.clip(value, seen + least * len(unasked), seen + most * len(unasked)))

    # The rest are not estimated to lie beyond every answer, so all right is 100%.
    value = within(total.value, scores.min(), scores.max())
    inside = within(value, 1e-9, 1 - 1e-9)
    centre = brentq(lambda shift: supposed(shift) - inside, -_FAR, _FAR)
    at_centre, z = implied(centre), ndtri((1 + prob) / 2)

    def end(side: int) -> float:
        room = expit(-side * (log_odds + centre))
        upset = dispersion * (total.leverage @ (room * np.maximum(2 * room - 1, 0))) / room.sum()

        def rejection(shift: float) -> float:
            error = abs(supposed(shift) - value)
            growth = max(implied(shift) - at_centre, _UNSEEN_UPSETS * error * upset)
            # Half a question allows for totals being whole numbers.
            return error - z * np.sqrt(max(total.variance, at_centre) + growth) - dispersion / 2

        far = side * _FAR
        return supposed(brentq(rejection, centre, far) if rejection(far) > 0 else far)

    # The predictions' own total is steadier but may be biased, so it has no say in the interval.
    reach = _TRUST * np.sqrt(total.variance)
    best = within(np.clip(supposed(0), value - reach, value + reach), scores.min(), scores.max())
    return [best, min(end(-1), best), max(end(1), best)]


def _variance(errors: Floats) -> float:
    """Estimate the variance of their sum from neighbours, since the draws are spread evenly."""
    if len(errors) < 2:
        return float(errors @ errors)
    return float(len(errors) * np.mean(np.diff(errors) ** 2) / 2)


def _dispersion(scores: Floats, predicted: Floats) -> float:
    """Return the variance of the scores as a share of that of right-or-wrong answers."""
    squares = ((scores - predicted) ** 2).sum() + 1  # as if after one more complete surprise
    return float(squares / (squares + scores @ (1 - scores)))
