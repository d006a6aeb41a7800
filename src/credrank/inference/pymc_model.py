"""A fit's PyMC model: the graph, with the correction and with transforms that help a sampler."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import inv

from credrank._types import Floats
from credrank.inference.approximation import Approximation
from credrank.inference.whitening import Whitening, whiten
from credrank.model.backend import Transform, pt
from credrank.model.design import Design
from credrank.model.graph import Correction, build_graph, is_correlated
from credrank.model.terms import Term
from credrank.model.variables import free_name, free_values


def pymc_model(design: Design, approximation: Approximation) -> Any:
    """Return a new model of the posterior."""
    layout, transforms = design.layout, {}
    precision = approximation.precision(design.likelihood)
    prior = layout.prior_precision(approximation.variances, approximation.memory)
    modes, own_modes = free_values(design, approximation.mode), layout.split(approximation.mode)
    for term in layout.terms:
        if term is layout.form:
            continue
        block = (layout.places[term.name],) * 2
        mean = modes[free_name(term, layout, design.corrected)] - own_modes[term.name]
        own = precision[block]
        if term is layout.slot_term:  # its directions would run across the variable's two axes
            own = sparse.csr_array(sparse.diags_array(own.diagonal()))
        whitening = whiten(own, prior[block])
        transforms[term.name] = Whitened(term, whitening, own_modes[term.name], mean, prior[block])
    rates = approximation.variance_rates(layout)
    if not design.corrected:
        return build_graph(design, transforms, rates)
    # The graph's constants are the user's to change, so they must not be the fit's own arrays.
    copy = deepcopy(approximation)
    correction = Correction(copy.weights, lambda vector: copy.reshaped(layout, vector, pt))
    return build_graph(design, transforms, rates, correction)


class Whitened(Transform):
    """Lets a sampler move where a term's posterior is round; the model itself is unchanged.

    A value follows its prior's mean and scale as far as the prior decides it.
    """

    name = "whitened"

    def __init__(
        self, term: Term, whitening: Whitening, mode: Floats, mean: Floats, prior: sparse.csr_array
    ) -> None:
        def constant(values: Floats) -> Any:
            # PyMC cannot trace a pm.Data that only a transform uses.
            return pt.constant(np.reshape(values, term.shape), dtype="float64")

        self.multivariate, self.learned = is_correlated(term), term.scale is None
        variances = (inv(prior.toarray()) if self.multivariate else prior.power(-1)).diagonal()
        self.mode, self.typical_mean = constant(mode), constant(mean)
        self.typical_sd = constant(np.sqrt(variances) / term.units)
        self.widths = constant(whitening.widths / term.units)
        self.shares = constant(whitening.prior_shares)
        self.directions, self.stretches = whitening.directions, whitening.stretches
        self.log_stretch = np.log1p(self.stretches).sum() / term.size

    def backward(self, value: Any, *inputs: Any) -> Any:
        """Take a whitened point to the term's values."""
        typical = self.mode + self.widths * self._stretch(value, self.stretches)
        return self._origin(inputs) + typical * pt.exp(self._log_growth(inputs))

    def forward(self, value: Any, *inputs: Any) -> Any:
        """Take the term's values to a whitened point."""
        typical = (value - self._origin(inputs)) * pt.exp(-self._log_growth(inputs))
        return self._stretch((typical - self.mode) / self.widths, 1 / (1 + self.stretches) - 1)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """Return the map's log determinant, shared out among the values."""
        constant = pt.log(self.widths) + self.log_stretch
        shares = pt.zeros_like(value) + constant + self._log_growth(inputs)
        return shares.sum(axis=-1) if self.multivariate else shares

    def _origin(self, inputs: tuple[Any, ...]) -> Any:
        return self.typical_mean + self.shares * (inputs[-2] - self.typical_mean)

    def _log_growth(self, inputs: tuple[Any, ...]) -> Any:
        sd = pt.sqrt(pt.diagonal(inputs[-1])) if self.multivariate else inputs[-1]
        return self.shares * pt.log(sd / self.typical_sd) if self.learned else 0.0

    def _stretch(self, value: Any, stretches: Floats) -> Any:
        if not len(stretches):
            return value
        return value + (stretches * (value @ self.directions.T)) @ self.directions
