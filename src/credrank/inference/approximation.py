"""The normal approximation that comes before sampling: the mode, the scales and the correction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from credrank.inference import correction
from credrank.inference.clusters import Clusters, clusters_of
from credrank.inference.lean import Lean
from credrank.inference.mode import find_mode, precision_at, typical_variances
from credrank.model.design import Design, make_design
from credrank.model.games import Floats
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import VARIANCE_RATE, VARIANCE_SHAPE


@dataclass(frozen=True, eq=False)
class Approximation:
    """The constants of the model. A saved fit keeps them, so its model never drifts."""

    mode: Floats
    variances: dict[str, float]  # of each term's prior: the fixed value, or a typical one
    likelihood_weight: float = 1.0
    bound: str = ""  # what held that weight, as in `correction.Weighting`
    reshaping: Floats | None = None
    widening: float = 1.0
    lean: Lean | None = None  # follows the reshaping

    def precision(self, likelihood: Likelihood) -> sparse.csr_array:
        """Return the curvature of the log posterior that is sampled, at its mode."""
        return precision_at(likelihood, self.mode, self.likelihood_weight, self.variances)

    def reshaped(self, parameters: Any) -> Any:
        """Correct the shape of vectors along the last axis of an array or a PyTensor variable."""
        if self.reshaping is None:
            return parameters
        offsets = (parameters - self.mode) @ self.reshaping.T
        return (self.lean.apply(offsets) if self.lean else offsets) + self.mode

    def unreshaped(self, parameters: Floats) -> Floats:
        """Undo `reshaped`."""
        if self.reshaping is None:
            return parameters
        offsets = self.lean.undo(parameters - self.mode) if self.lean else parameters - self.mode
        return self.mode + offsets @ np.linalg.inv(self.reshaping).T


def approximate(design: Design) -> Approximation:
    """Find the mode, the weight and the scales together, then the reshaping about the mode."""
    likelihood, clusters = design.likelihood, clusters_of(design)
    plain, weighting = settle(likelihood, clusters)
    if clusters is None or weighting is None:
        return plain
    mode, variances = plain.mode, plain.variances
    reshaping = correction.reshaping(clusters, mode, weighting, variances)
    covariance = reshaping @ np.linalg.solve(plain.precision(likelihood).toarray(), reshaping.T)
    spec = replace(design.spec, dependence="independent")
    naive = make_design(design.data, spec, design.features).likelihood
    independent = np.linalg.inv(precision_at(naive, mode, 1.0, variances).toarray())
    widening = correction.widening(likelihood, covariance, independent)
    information = plain.likelihood_weight * likelihood.information(mode).toarray()
    prior = likelihood.layout.prior_precision(variances).toarray()
    lean = correction.lean(mode, information, prior, reshaping)
    return replace(plain, reshaping=reshaping, widening=widening, lean=lean)


def settle(
    likelihood: Likelihood, clusters: Clusters | None
) -> tuple[Approximation, correction.Weighting | None]:
    """Iterate the mode, the learned scales and the likelihood's weight until they agree."""
    variances = {
        term.name: VARIANCE_RATE / VARIANCE_SHAPE if term.scale is None else term.scale**2
        for term in likelihood.layout.terms
    }
    mode, weight, weighting = np.zeros(likelihood.layout.size), 1.0, None
    for _ in range(50):
        mode = find_mode(likelihood, mode, weight, variances)
        before = [weight, *variances.values()]
        variances = typical_variances(likelihood, mode, weight, variances)
        if clusters is not None and len(likelihood.a):
            weighting = correction.weigh(clusters, mode)
            weight = weighting.weight
        if np.allclose([weight, *variances.values()], before, rtol=1e-3, atol=0):
            break
    mode = find_mode(likelihood, mode, weight, variances)
    return Approximation(mode, variances, weight, weighting.bound if weighting else ""), weighting
