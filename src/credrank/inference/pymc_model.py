"""A fit's PyMC model: the graph, with the correction and with transforms that help a sampler."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.inference.approximation import Approximation, with_steps
from credrank.inference.whitening import Whitening, whiten
from credrank.model.backend import Transform, pt
from credrank.model.design import Design
from credrank.model.graph import Correction, build_graph
from credrank.model.terms import Term
from credrank.model.variables import free_name, free_values


def pymc_model(design: Design, approximation: Approximation) -> Any:
    """Return a new model of the posterior."""
    layout, transforms, found = design.layout, {}, with_steps(design, approximation)
    precision, prior = found.precision(design.likelihood), layout.prior_precision(found.scales)
    modes, own_modes = free_values(design, found.mode, found.scales), layout.split(found.mode)
    for term in (term for term in layout.terms if not term.is_correlated):
        block = (layout.places[term.name],) * 2
        mean, own = modes[free_name(term, design)] - own_modes[term.name], precision[block]
        if len(term.shape) != 1:  # its directions would run across the variable's axes
            own = sparse.csr_array(sparse.diags_array(own.diagonal()))
        whitening, sds = whiten(own, prior[block]), prior[block].diagonal() ** -0.5
        transforms[term.name] = Whitened(term, whitening, own_modes[term.name], mean, sds)
    # The graph's constants are the user's to change, so they must not be the fit's own arrays.
    copy = deepcopy(found)
    correction = Correction(copy.weights, lambda vector: copy.reshaped(vector, pt))
    return build_graph(design, transforms, copy.scales, correction if design.corrected else None)


class Whitened(Transform):
    """Lets a sampler move where a term's posterior is round; the model itself is unchanged.

    A value follows its prior's mean and scale as far as the prior decides it.
    """

    name = "whitened"

    def __init__(
        self, term: Term, whitening: Whitening, mode: Floats, mean: Floats, sds: Floats
    ) -> None:
        def constant(values: Floats) -> Any:
            # PyMC cannot trace a pm.Data that only a transform uses.
            return pt.constant(np.reshape(values, term.shape), dtype="float64")

        self.learned = bool(term.learned)
        self.mode, self.typical_mean = constant(mode), constant(mean)
        self.typical_sd = constant(sds / term.units)
        self.widths = constant(whitening.widths / term.units)
        self.shares = constant(whitening.prior_shares)
        self.directions, self.stretches = whitening.directions, whitening.stretches
        self.log_stretch = np.log1p(self.stretches).sum() / term.size

    def backward(self, value: Any, *inputs: Any) -> Any:
        """Take a whitened point to the term's values."""
        typical = self.mode + self.widths * self._stretch(value, self.stretches)
        return self._followed_mean(inputs) + typical * pt.exp(self._log_growth(inputs))

    def forward(self, value: Any, *inputs: Any) -> Any:
        """Take the term's values to a whitened point."""
        typical = (value - self._followed_mean(inputs)) * pt.exp(-self._log_growth(inputs))
        return self._stretch((typical - self.mode) / self.widths, 1 / (1 + self.stretches) - 1)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """Return the map's log determinant, shared out among the values."""
        constant = pt.log(self.widths) + self.log_stretch
        return pt.zeros_like(value) + constant + self._log_growth(inputs)

    def _followed_mean(self, inputs: tuple[Any, ...]) -> Any:
        return self.typical_mean + self.shares * (inputs[-2] - self.typical_mean)

    def _log_growth(self, inputs: tuple[Any, ...]) -> Any:
        return self.shares * pt.log(inputs[-1] / self.typical_sd) if self.learned else 0.0

    def _stretch(self, value: Any, stretches: Floats) -> Any:
        if not len(stretches):
            return value
        return value + (stretches * (value @ self.directions.T)) @ self.directions
