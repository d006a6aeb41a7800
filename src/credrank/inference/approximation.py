"""The normal approximation that comes before sampling: the mode, the scales and the correction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from credrank._progress import progress_bar
from credrank._types import Floats
from credrank.inference import correction
from credrank.inference.clusters import Clusters, clusters_of
from credrank.inference.laplace import Laplace
from credrank.inference.lean import Lean
from credrank.inference.mode import find_mode, precision_at, typical_variances
from credrank.inference.pooling import Parts, Pooling, join, pool, slot_term, split
from credrank.inference.whitening import Whitening, whiten, whiten_arrow
from credrank.model.design import Design, make_design
from credrank.model.layout import Layout
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import VARIANCE_RATE, VARIANCE_SHAPE


@dataclass(frozen=True, eq=False)
class Approximation:
    """The constants of the model. A saved fit keeps them, so its model never drifts."""

    mode: Floats
    variances: dict[str, Any]  # of each term's prior: the fixed value, or a typical one
    likelihood_weight: float = 1.0
    bound: str = ""  # what held that weight, as in `correction.Weighting`
    reshaping: Floats | None = None
    widening: float = 1.0
    pooling: Pooling | None = None  # with categories; `reshaping` is then of the shared parameters
    lean: Lean | None = None  # follows the reshaping
    memory: float | None = None  # of form, in years

    def precision(self, likelihood: Likelihood) -> sparse.csr_array:
        """Return the curvature of the log posterior that is sampled, at its mode."""
        if self.pooling is None and self.memory is None:
            return precision_at(likelihood, self.mode, self.likelihood_weight, self.variances)
        games = self.row_weights(likelihood) * likelihood.games
        prior = likelihood.layout.prior_precision(self.variances, self.memory)
        return sparse.csr_array(likelihood.information(self.mode, games) + prior)

    @property
    def weights(self) -> float | Floats:
        """The likelihood's weight, or that of each category."""
        return self.likelihood_weight if self.pooling is None else self.pooling.weights

    def row_weights(self, likelihood: Likelihood) -> float | Floats:
        """Return the weight of each row."""
        if self.pooling is None:
            return self.likelihood_weight
        return self.pooling.weights[likelihood.a // likelihood.layout.strength.size]

    def variance_rates(self, layout: Layout) -> dict[str, float]:
        """Return the rate of the prior on each learned variance."""
        own = {} if self.pooling is None else {slot_term(layout).name: self.pooling.variance_rate}
        return {term.name: VARIANCE_RATE for term in layout.learned} | own

    def log_variances(self, layout: Layout) -> Floats:
        """Return the typical log of every learned variance, in the layout's order."""
        return np.log(np.hstack([[], *(self.variances[term.name] for term in layout.learned)]))

    def whitening(self, design: Design) -> Whitening:
        """Return coordinates in which the posterior is close to a standard normal."""
        layout = design.layout
        if self.pooling is None:
            return whiten(self.precision(design.likelihood), layout.prior_precision(self.variances))
        parts = Parts(design, self.variances)
        variances, start = self.variances[parts.term.name], layout.places[parts.term.name].start
        arrow = parts.precision(parts.information(self.mode, self.pooling.weights), variances)
        return whiten_arrow(arrow, parts.prior, variances, start)

    def reshaped(self, layout: Layout, parameters: Any, xp: Any = np) -> Any:
        """Correct the shape of vectors along the last axis of an array or a PyTensor variable."""
        if (matrix := self.reshaping) is None:
            return parameters
        offsets, lean = parameters - self.mode, self.lean.apply if self.lean else lambda each: each
        if self.pooling is None:
            return lean(offsets @ matrix.T) + self.mode
        shared, own = self.pooling.reshaped(*split(layout, offsets), matrix, xp)
        return join(layout, lean(shared), own, xp).reshape(parameters.shape) + self.mode

    def unreshaped(self, layout: Layout, parameters: Floats) -> Floats:
        """Undo `reshaped`."""
        if (matrix := self.reshaping) is None:
            return parameters
        offsets, unlean = parameters - self.mode, self.lean.undo if self.lean else np.asarray
        if self.pooling is None:
            return self.mode + unlean(offsets) @ np.linalg.inv(matrix).T
        shared, own = split(layout, offsets)
        undone = self.pooling.unreshaped(unlean(shared), own, matrix)
        return self.mode + join(layout, *undone).reshape(parameters.shape)


def approximate(design: Design, progress: bool | None = False) -> Approximation:
    """Find the mode, the weight and the scales together, then the reshaping about the mode."""
    if design.layout.form is not None:
        with progress_bar("Learning the form", None, progress) as bar:
            laplace = Laplace(design.likelihood, np.zeros(design.layout.size), bar.update)
            squares, memory = laplace.variances(laplace.search())
        return Approximation(laplace.mode, squares, memory=memory)
    if design.flat is not None:
        flat = approximate(design.flat)
        mode, own, pooling, hub, lean = pool(
            design, flat.mode, flat.likelihood_weight, flat.variances
        )
        variances = flat.variances | {slot_term(design.layout).name: own}
        return replace(
            flat, mode=mode, variances=variances, reshaping=hub, pooling=pooling, lean=lean
        )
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
