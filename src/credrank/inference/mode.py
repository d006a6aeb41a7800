"""The posterior's mode, by Newton's method."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from credrank.model.likelihood import Floats, Likelihood
from credrank.model.spec import VARIANCE_RATE, VARIANCE_SHAPE

# Past this many parameters, dense factorisations cost more than they save.
DENSE_SIZE = 1000


def precision_at(
    likelihood: Likelihood, parameters: Floats, weight: float, variance: float
) -> sparse.csr_array:
    """Return minus the Hessian of the log posterior, given the prior's variance."""
    prior = sparse.diags_array(likelihood.prior_precision(variance))
    return sparse.csr_array(weight * likelihood.information(parameters) + prior)


def find_mode(likelihood: Likelihood, start: Floats, weight: float, variance: float) -> Floats:
    """Maximise the weighted likelihood times the prior, which is strictly concave."""
    prior = likelihood.prior_precision(variance)

    def height(point: Floats) -> float:
        return weight * likelihood.value(point) - float(prior @ point**2) / 2

    point, reached = start, height(start)
    for _ in range(200):
        slope = weight * likelihood.gradient(point) - prior * point
        step = _solve(precision_at(likelihood, point, weight, variance), slope)
        if slope @ step < 1e-4:  # within a hundredth of a standard deviation
            return point + step
        for _ in range(30):
            if (tried := height(point + step)) >= reached:
                break
            step = step / 2
        else:  # rounding hides any further gain
            break
        point, reached = point + step, tried
    return point


def typical_variance(likelihood: Likelihood, mode: Floats, weight: float, variance: float) -> float:
    """Take one expectation-maximisation step for the learned variance of the strengths."""
    players = likelihood.players
    spread = 1 / precision_at(likelihood, mode, weight, variance).diagonal()[:players]
    squares = mode[:players] @ mode[:players] + spread.sum()
    return float((VARIANCE_RATE + squares / 2) / (VARIANCE_SHAPE + players / 2))


def _solve(precision: sparse.csr_array, slope: Floats) -> Floats:
    if len(slope) <= DENSE_SIZE:
        return np.linalg.solve(precision.toarray(), slope).astype(np.float64)
    return cg(precision, slope, rtol=1e-8, M=sparse.diags_array(1 / precision.diagonal()))[0]
