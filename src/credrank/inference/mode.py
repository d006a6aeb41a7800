"""The posterior's mode, by Fisher scoring."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from credrank._types import Floats
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import VARIANCE_RATE, VARIANCE_SHAPE

# Past this many parameters, dense factorisations cost more than they save.
DENSE_SIZE = 1000

Variances = Mapping[str, Any]  # the square of each term's scale, or of each of its scales


def precision_at(
    likelihood: Likelihood, parameters: Floats, weight: float, variances: Variances
) -> sparse.csr_array:
    """Return the curvature of the log posterior, given the scales."""
    prior = likelihood.layout.prior_precision(variances)
    return sparse.csr_array(weight * likelihood.information(parameters) + prior)


def find_mode(likelihood: Likelihood, start: Floats, weight: float, variances: Variances) -> Floats:
    """Maximise the weighted likelihood times the prior."""
    prior = likelihood.layout.prior_precision(variances)

    def height(point: Floats) -> float:
        return weight * likelihood.value(point) - float(point @ (prior @ point)) / 2

    point, reached = start, height(start)
    for _ in range(200):
        slope = weight * likelihood.gradient(point) - prior @ point
        step = solve(weight * likelihood.information(point) + prior, slope)
        if slope @ step < 1e-4:  # within a hundredth of a standard deviation
            return point + step
        if (moved := ascend(height, point, step, reached)) is None:
            break
        point, reached = moved
    return point


def ascend(
    height: Callable[[Floats], float], point: Floats, step: Floats, reached: float
) -> tuple[Floats, float] | None:
    """Halve a step until it gains, and return the new point and its height, or None."""
    for _ in range(30):
        if (tried := height(point + step)) >= reached:
            return point + step, tried
        step = step / 2
    return None


def typical_variances(
    likelihood: Likelihood, mode: Floats, weight: float, variances: Variances
) -> dict[str, float]:
    """Take one expectation-maximisation step for each learned variance."""
    layout, updated = likelihood.layout, dict(variances)
    if layout.learned:
        spread = 1 / precision_at(likelihood, mode, weight, variances).diagonal()
        squares = mode * (layout.unit_precision @ mode) + spread * layout.unit_precision.diagonal()
        for term in layout.learned:
            total = float(squares[layout.places[term.name]].sum())
            updated[term.name] = (VARIANCE_RATE + total / 2) / (VARIANCE_SHAPE + term.size / 2)
    return updated


def variance_from_games(likelihood: Likelihood, strengths: Floats, a: int, b: int) -> float:
    """Return the variance that the unweighted games alone leave in a difference of strengths."""
    layout = likelihood.layout
    point = np.zeros(layout.size)
    point[layout.places[layout.strength.name]] = strengths
    difference = (layout.player_map[[a]] - layout.player_map[[b]]).toarray()[0]
    flat = {term.name: 1e6 for term in layout.terms}
    return float(difference @ solve(precision_at(likelihood, point, 1.0, flat), difference))


def solve(precision: sparse.csr_array, vector: Floats) -> Floats:
    """Multiply a vector by the inverse of a precision."""
    if len(vector) <= DENSE_SIZE:
        return np.linalg.solve(precision.toarray(), vector).astype(np.float64)
    return cg(precision, vector, rtol=1e-8, M=sparse.diags_array(1 / precision.diagonal()))[0]
