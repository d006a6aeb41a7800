"""A new model's score on each question, predicted from the board and its answers so far.

Poor predictions cost precision, but cannot bias the estimate that is built on them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from credrank._types import Floats

# The constants were chosen on SWE-bench's older agents and on MMLU-Pro. None is delicate.
_LEAN = 0.75  # toward the top of the board, in log weight per standard deviation of accuracy
_SHARPNESS = 1.4  # of the weights, against the distance from the answers
_PRIOR_MEAN = np.array([0.0, 1.0])  # of the intercept and the slope
_PRIOR_PRECISION = np.diag([1 / 1.5**2, 1 / 0.5**2])
_SUREST = 20.0  # log-odds
_NEWTON_STEPS = 10  # fixed, since a stopping rule could fall differently on another machine


def filled(scores: Floats) -> Floats:
    """Fill each missing cell with its player's mean plus its question's effect."""
    seen = ~np.isnan(scores)
    if seen.all():
        return scores
    level = scores.mean(axis=1, where=seen, keepdims=True)
    effect = (scores - level).sum(axis=0, where=seen) / (seen.sum(axis=0) + 1)
    return np.where(seen, scores, np.clip(level + effect, 0, 1))


def predict(board: Floats, asked: NDArray[np.intp], answers: Floats) -> Floats:
    """Return log-odds: the mean of the players that answered alike, calibrated to the answers."""
    accuracy = board.mean(axis=1)
    log_weight = _LEAN * accuracy / (accuracy.std() + 0.01)
    distance = ((board[:, asked] - answers) ** 2).sum(axis=1)
    log_weight -= _SHARPNESS * distance / np.sqrt(max(len(asked), 50))
    weight = np.exp(log_weight - log_weight.max())
    doubt = 0.01 + 0.4 / len(board)  # a small board is weak evidence that a question is certain
    ease = logit((weight @ board / weight.sum() + doubt) / (1 + 2 * doubt))
    intercept, slope = _calibrate(ease[asked], answers)
    return np.clip(intercept + slope * ease, -_SUREST, _SUREST)


def _calibrate(ease: Floats, answers: Floats) -> Floats:
    """Fit a logistic regression. The slope turns flat or negative for a model unlike the board."""
    design, line = np.column_stack([np.ones_like(ease), ease]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chance = expit(design @ line)
        gradient = (answers - chance) @ design - _PRIOR_PRECISION @ (line - _PRIOR_MEAN)
        curvature = (design.T * chance * (1 - chance)) @ design + _PRIOR_PRECISION
        line = line + np.linalg.solve(curvature, gradient)
    return line
