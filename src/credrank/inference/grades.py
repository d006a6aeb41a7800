"""Whether the sizes of wins tell the same story as who won."""

from scipy.special import chdtrc

from credrank.inference.approximation import Approximation
from credrank.model.design import Design

_CLEAR_P = 0.01


def grades_mislead(design: Design, found: Approximation) -> bool:
    """Test each player's share of the wins against the one that its grades imply."""
    rows, family = design.likelihood.weighted(found.weights), design.family
    if len(family.outcomes) <= 3 or design.data.grades is None:
        return False
    chances, slopes = rows.chances(found.mode), rows.slopes(found.mode)[0]
    # The part of the points that the lead's own score does not explain, whose mean no fit can move.
    points = family.points[:, None] - family.points @ chances
    points -= (
        slopes * (chances * points * slopes).sum(0) / (chances * slopes**2).sum(0).clip(1e-300)
    )
    sides = rows.contrasts[:, : rows.players]
    excess = (rows.counts * points).sum(axis=0) @ sides
    variance = (rows.games * (chances * points**2).sum(axis=0)) @ (sides * sides)
    squares = (excess**2 / variance.clip(1))[variance >= 1]
    if (count := len(squares)) < 2:
        return False
    overall, worst = chdtrc(count - 1, squares.mean() * (count - 1)), chdtrc(1, squares.max())
    return bool(min(overall, worst * count) < _CLEAR_P / 2)
