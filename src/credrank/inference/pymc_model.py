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
    modes = free_values(design, found.mode, found.scales)
    deviations = layout.split(found.mode - layout.means)
    for term in (term for term in layout.terms if not term.is_correlated):
        block = (layout.places[term.name],) * 2
        mean, own = modes[free_name(term, design)] - deviations[term.name], precision[block]
        if len(term.shape) != 1:  # its directions would run across the variable's axes
            own = sparse.csr_array(sparse.diags_array(own.diagonal()))
        whitening, sds = whiten(own, prior[block]), prior[block].diagonal() ** -0.5
        transforms[term.name] = Whitened(term, whitening, deviations[term.name], mean, sds)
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
        self.whitening, self.size = whitening, term.size

    def backward(self, value: Any, *inputs: Any) -> Any:
        """Take a whitened point to the term's values."""
        centre, widths, stretches = self._shape(inputs)
        return centre + widths * self._stretch(value, stretches)

    def forward(self, value: Any, *inputs: Any) -> Any:
        """Take the term's values to a whitened point."""
        centre, widths, stretches = self._shape(inputs)
        return self._stretch((value - centre) / widths, 1 / stretches)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """Return the map's log determinant, shared out among the values."""
        _, widths, stretches = self._shape(inputs)
        return pt.zeros_like(value) + pt.log(widths) + pt.log(stretches).sum() / self.size

    def _shape(self, inputs: tuple[Any, ...]) -> tuple[Any, Any, Any]:
        """Return the centre, the widths and the stretches at the prior's present mean and scale."""
        ratios = (self.typical_sd / (inputs[-1] if self.learned else self.typical_sd)) ** 2
        precision = 1 + self.shares * (ratios - 1)
        followed = self.mode + self.shares * ratios * (inputs[-2] - self.typical_mean)
        parts = self.whitening.prior_parts
        added = pt.dot(parts, ratios.ravel() - 1) if len(parts) else np.zeros(0)
        stretches = pt.sqrt((1 + added) / (self.whitening.precisions + added))
        return self.typical_mean + followed / precision, self.widths / pt.sqrt(precision), stretches

    def _stretch(self, value: Any, stretches: Any) -> Any:
        if not len(directions := self.whitening.directions):
            return value
        return value + ((stretches - 1) * (value @ directions.T)) @ directions
