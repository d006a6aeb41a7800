"""Laplace's approximation for a model with form: the evidence for each choice of its scales."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from credrank._types import Floats
from credrank.inference.frontal import Frontal
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import VARIANCE_RATE, VARIANCE_SHAPE
from credrank.model.terms.form import MEMORY, SPREAD, Form

_REACH = 6.0  # of the search, in logs, from the priors' centre
_MOST_VISITS = 80


class Laplace:
    """A normal approximation about the mode, at the scales that were last visited.

    A point holds logs: of each learned scale, of the form's spread per root year of memory, and
    of its spread over the strengths' scale. In place of that scale it holds the spread of level
    and form together. Games measure these sums and ratios far better than their parts, whose
    posterior is a thin, curved ridge. The change of variables keeps volumes.
    """

    def __init__(self, likelihood: Likelihood, start: Floats, tick: Callable[[], Any]) -> None:
        self.likelihood, self.layout, self.mode = likelihood, likelihood.layout, start
        self.form, self._tick = cast(Form, self.layout.form), tick
        self._stages = _stages(likelihood, self.form)
        self.factor: Frontal

    def scales(self, points: Floats) -> dict[str, Any]:
        """Name the scales of points along the last axis."""
        *learned, pace, ratio = np.moveaxis(np.exp(points), -1, 0)
        found = dict(zip((term.scale_name for term in self.layout.learned), learned, strict=True))
        level = self.layout.strength
        if level.scale is None:
            found[level.scale_name] = found[level.scale_name] / np.hypot(1, ratio)
        spread = ratio * found.get(level.scale_name, level.scale)
        return found | {SPREAD: spread, MEMORY: (spread / pace) ** 2}

    def variances(self, point: Floats) -> tuple[dict[str, float], float]:
        """Return the square of each term's scale, and the memory."""
        scales = self.scales(point)
        scales[self.form.scale_name] = scales[SPREAD]
        squares = {
            t.name: float(scales.get(t.scale_name, t.scale or 0)) ** 2 for t in self.layout.terms
        }
        return squares, float(scales[MEMORY])

    def point(self, variances: dict[str, float], memory: float) -> Floats:
        """Undo `variances`."""
        level, form = self.layout.strength, variances[self.form.name]
        learned = [variances[t.name] + form * (t is level) for t in self.layout.learned]
        return np.log([*learned, form / memory, form / variances[level.name]]) / 2

    def search(self) -> Floats:
        """Find the likeliest point, roughly, and end there."""
        spread, memory = np.exp([mean for mean, _ in self.form.priors.values()])
        typical = {
            t.name: t.scale**2 if t.scale else VARIANCE_RATE / VARIANCE_SHAPE
            for t in self.layout.terms
        }
        centre = self.point(typical | {self.form.name: spread**2}, memory)
        best = minimize(
            lambda point: -self.visit(point),
            centre,
            method="COBYQA",
            bounds=list(zip(centre - _REACH, centre + _REACH, strict=True)),
            options={"initial_tr_radius": 0.6, "final_tr_radius": 0.05, "maxfev": _MOST_VISITS},
        ).x
        self.visit(best)
        return best

    def visit(self, point: Floats) -> float:
        """Move the mode and the factor to a point, and return its relative log posterior."""
        variances, memory = self.variances(point)
        self.prior = self.layout.prior_precision(variances, memory)
        if not hasattr(self, "factor"):
            self._factorise()
        height = self._climb()
        self._factorise()
        self._tick()
        scales = self.scales(point)
        log_prior = -sum(
            ((np.log(scales[name]) - mean) / sd) ** 2 / 2
            for name, (mean, sd) in self.form.priors.items()
        ) - sum(
            VARIANCE_SHAPE * np.log(variances[t.name]) + VARIANCE_RATE / variances[t.name]
            for t in self.layout.learned
        )
        prior_volume = np.log(self.form.steps(memory)[1]).sum() + sum(
            term.size * np.log(variances[term.name]) / 2 for term in self.layout.terms
        )
        return float(height + log_prior - prior_volume - self.factor.log_determinant / 2)

    def skew(self, offsets: Floats) -> Floats:
        """Return the step from the mode to the mean, given columns of draws about the mode.

        At the mean, the slope is zero on average. Without this step, thousands of states that
        each fit their own few games would pull the shared effects off by several deviations.
        """
        reach = 3**0.5 * (self.likelihood.contrasts @ offsets).std(axis=1)
        rule = {-1: 1 / 6, 0: 2 / 3, 1: 1 / 6}  # Gauss and Hermite's, over each row's lead
        slope = sum(w * self.likelihood.gradient(self.mode, at * reach) for at, w in rule.items())
        return self.factor.colour(self.factor.whiten(slope - self.prior @ self.mode))

    def _factorise(self) -> None:
        precision = sparse.csr_array(self.likelihood.information(self.mode) + self.prior)
        self.factor = Frontal(precision, self._stages)

    def _climb(self) -> float:
        """Find the mode, in the coordinates of the last factor, which is still nearly right."""

        def depth(white: Floats) -> tuple[float, Floats]:
            values = self.mode + self.factor.colour(white)
            pull = self.prior @ values
            slope = self.factor.whiten(pull - self.likelihood.gradient(values))
            return float(values @ pull) / 2 - self.likelihood.value(values), slope

        options = {"gtol": 2e-4, "ftol": 0, "maxiter": 300}
        found = minimize(
            depth, np.zeros(len(self.mode)), jac=True, method="L-BFGS-B", options=options
        )
        self.mode = self.mode + self.factor.colour(found.x)
        return -float(found.fun)


def _stages(likelihood: Likelihood, form: Form) -> NDArray[np.int64]:
    """Give each parameter the last period that needs it. Shared effects stay to the end."""
    layout, stages = likelihood.layout, form.periods.copy()
    stages[form.latest] = 0
    farewell = np.zeros(layout.strength.size, np.int64)
    np.maximum.at(farewell, form.owners, stages)
    stages[form.latest] = farewell
    every = np.full(layout.size, stages.max())
    every[layout.places[form.name]], every[layout.places[layout.strength.name]] = stages, farewell
    return every
