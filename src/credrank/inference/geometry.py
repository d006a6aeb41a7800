"""What is worked out before sampling: the mode, the correction and the whitening."""

from dataclasses import dataclass, replace

import numpy as np

from credrank.inference import dependence
from credrank.inference.mode import find_mode, precision_at, typical_variance
from credrank.inference.whitening import whiten
from credrank.model.likelihood import Floats, Likelihood
from credrank.model.problem import Problem, pose
from credrank.model.spec import VARIANCE_RATE, VARIANCE_SHAPE


@dataclass(frozen=True, eq=False)
class Geometry:
    """The constants of the model. A saved fit keeps them, so its model never drifts."""

    mode: Floats
    variance: float  # of the strengths' prior: the fixed value, or a typical one
    widths: Floats
    directions: Floats
    stretches: Floats
    weight: float = 1.0
    bound: str = ""
    reshaping: Floats | None = None
    widening: float = 1.0

    def prior_shares(self, players: int) -> Floats:
        """Return the share of each strength's precision that comes from the prior.

        The sampler's coordinate for a strength grows with the scale to this power. A player with
        few games is thus non-centred and one with many is centred, so neither makes a funnel.
        """
        return self.widths[:players] ** 2 / self.variance


def survey(problem: Problem) -> Geometry:
    """Find the mode, the weight and the scale together, then the maps about the mode."""
    likelihood, clusters = problem.likelihood, problem.clusters
    mode, variance, weighting = _settle(problem)
    weight = 1.0 if weighting is None else weighting.weight
    precision = precision_at(likelihood, mode, weight, variance)
    plain = Geometry(mode, variance, *whiten(precision))
    if clusters is None or weighting is None:
        return plain
    reshaping = dependence.reshaping(clusters, mode, weighting, variance)
    covariance = reshaping @ np.linalg.solve(precision.toarray(), reshaping.T)
    naive = pose(problem.data, replace(problem.spec, dependence="independent"), problem.features)
    independent = np.linalg.inv(precision_at(naive.likelihood, mode, 1.0, variance).toarray())
    return replace(
        plain,
        weight=weight,
        bound=weighting.bound,
        reshaping=reshaping,
        widening=dependence.widening(likelihood, covariance, independent),
    )


def _settle(problem: Problem) -> tuple[Floats, float, dependence.Weighting | None]:
    likelihood: Likelihood = problem.likelihood
    clusters = problem.clusters if len(likelihood.a) else None
    fixed = problem.spec.prior_sd
    variance = VARIANCE_RATE / VARIANCE_SHAPE if fixed is None else fixed**2
    mode, weight, weighting = np.zeros(likelihood.size), 1.0, None
    for _ in range(50):
        mode = find_mode(likelihood, mode, weight, variance)
        before = weight, variance
        if fixed is None:
            variance = typical_variance(likelihood, mode, weight, variance)
        if clusters is not None:
            weighting = dependence.weigh(clusters, mode)
            weight = weighting.weight
        if np.allclose((weight, variance), before, rtol=1e-3, atol=0):
            break
    return find_mode(likelihood, mode, weight, variance), variance, weighting
