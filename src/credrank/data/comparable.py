"""Whose mean scores can be set beside the others', where players had different questions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data.responses import Responses

_MANY, _CLEAR, _ALIKE = 0.1, 4.0, 0.5
_MATTERS = 0.05  # of the spread of the questions' ease; about a point of accuracy
_MOST_QUESTIONS, _SWEEPS = 4000, 8


def set_apart(data: Responses, players: Any, weights: Floats) -> NDArray[np.bool_]:
    """Mark the players whose questions differ from most players' by design, and not by chance.

    Such a player has clearly easier or harder ones, or many of the same gaps as another.
    """
    some = slice(None, None, len(data.questions) // _MOST_QUESTIONS + 1)
    present = (data.trials[players, some] > 0) & (weights[some] > 0)
    asked, active = present.any(axis=0), present.any(axis=1)
    present, weights = present[:, asked], weights[some][asked]
    usual = 2 * present.sum(axis=0) >= active.sum()
    usual = usual if usual.any() else ~usual
    gaps = active * ((present != usual) @ weights) / max(usual @ weights, 1e-300)
    if not (partial := gaps > 0).any():
        return partial
    scores = (data.successes[players, some] / np.maximum(data.trials[players, some], 1))[:, asked]
    ease, own, many = _ease(scores * present, present), present[partial], gaps[partial] > _MANY
    change = own * weights / (own @ weights)[:, None] - usual * weights / (usual @ weights)
    shift = np.abs(change @ ease)
    apart = shift > _CLEAR * ease.std() * np.linalg.norm(change, axis=1) + 1e-12
    apart &= many | (shift > _MATTERS * ease.std())
    if many.any() and not data.better:  # those who race together need not have had easier races
        apart[many] |= _share_gaps(own[many])
    partial[partial] = apart
    return partial


def _ease(scores: Floats, present: NDArray[np.bool_]) -> Floats:
    """Return what each question adds to a score, allowing for who answered it."""
    level = np.zeros(len(scores))
    for _ in range(_SWEEPS):
        ease = (scores.sum(axis=0) - level @ present) / present.sum(axis=0)
        level = (scores.sum(axis=1) - present @ ease) / np.maximum(present.sum(axis=1), 1)
    return ease


def _share_gaps(present: NDArray[np.bool_]) -> NDArray[np.bool_]:
    centred = present - present.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    alike = np.abs(centred @ centred.T - np.eye(len(present))).max(axis=1)
    return alike > max(_ALIKE, _CLEAR / present.shape[1] ** 0.5)
