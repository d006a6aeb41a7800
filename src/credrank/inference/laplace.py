"""The normal approximation about the posterior's mode, given the scales."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.inference.factor import Factor, Plan
from credrank.model.likelihood import Likelihood
from credrank.model.noise import fixed_noise
from credrank.model.terms.base import Scales

_ARRIVED = 1e-4  # a step's squared length, in standard deviations
_STALE = 0.25  # a factor is kept while each such length is under this share of the last
_PROBES, _FEW_PROBES = 128, 16
NEAR = 1e-3  # the error of a solve that is only a step, or an estimate


class Laplace:
    """The mode and the factor of the precision there, at the scales that were last given.

    Attributes
    ----------
    likelihood : Likelihood
        With its weights. It may be replaced between moves.
    root, prior : sparse array
        The prior's precision is ``root.T @ root``.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        start: Floats,
        scales: Scales,
        *,
        rough: bool = False,
        tick: Callable[[], Any] = lambda: None,
    ) -> None:
        self.likelihood, self.layout, self.mode = likelihood, likelihood.layout, start
        self._tick = tick
        self._settled: Likelihood | None = None  # the one whose mode was found last
        self._set(scales)
        self.plan = Plan(likelihood, self.prior, rough=rough)
        self.factor = self._factor()

    def move(self, scales: Scales) -> "Laplace":
        """Change some scales, and find the mode by Fisher scoring; the factor may be stale."""
        if self._settled is self.likelihood and all(map(self._has, scales, scales.values())):
            return self
        self._set({**self.scales, **scales})
        reached, last = self._height(self.mode), np.inf
        for _ in range(200):
            slope = self.likelihood.gradient(self.mode) - self.prior @ self.deviation
            step = self.factor.solve(slope, NEAR)
            if fresh := not _ARRIVED < slope @ step < _STALE * last:
                self.factor = self._factor()
                step = self.factor.solve(slope, NEAR)
            if (last := slope @ step) <= _ARRIVED:
                self.mode = self.mode + step
                break
            for share in 0.5 ** np.arange(30):
                if (tried := self._height(self.mode + share * step)) >= reached:
                    self.mode, reached = self.mode + share * step, tried
                    break
            else:
                if fresh:  # the rest is rounding
                    break
        self._settled = self.likelihood
        self._tick()
        return self

    @property
    def deviation(self) -> Floats:
        """The mode, from the prior's mean."""
        return self.mode - self.layout.means

    @property
    def evidence(self) -> float:
        """The log of the data's probability at these scales, up to a constant."""
        volume = np.log(self.root.diagonal()).sum() - self.factor.logdet / 2
        return self._height(self.mode) + float(volume)

    def precision(self) -> sparse.csr_array:
        """Return the curvature of the log posterior."""
        return sparse.csr_array(self.likelihood.information(self.mode) + self.prior)

    def probes(self, count: int = _PROBES) -> Floats:
        """Return columns whose outer products add up to the covariance: if it is large, roughly."""
        return self.factor.draw(_white(self.layout.size, count))

    def local_probes(self) -> Floats:
        """Do the same for the part of the covariance that the local terms' priors cause."""
        root = self.root[self.layout.local_places]
        return self.factor.solve(root.T @ _white(root.shape[0], _PROBES))

    def skew(self, probes: Floats, reach: float = 3**0.5) -> Floats:
        """Return the step from the mode to the mean.

        At the mean, the slope is zero on average. Without this step, thousands of states that
        each fit their own few games would pull the shared effects off by several deviations.
        The average is taken so many deviations to either side of each row's lead: by default as
        Gauss and Hermite do.
        """
        shift = reach * np.sqrt(self.likelihood.lead_variances(probes))
        back, here, forth = (self.likelihood.gradient(self.mode, n * shift) for n in (-1, 0, 1))
        return self.factor.solve((back + forth - 2 * here) / (2 * reach**2), NEAR)

    def implied_skew(self) -> Floats:
        """Return that step as the evidence itself implies it: with a short reach."""
        return self.skew(self.probes(_FEW_PROBES), reach=0.05)

    def _has(self, name: str, value: Any) -> bool:
        own = self.scales.get(name, np.nan)
        return np.shape(own) == np.shape(value) and np.allclose(own, value, 1e-12, 0)

    def _set(self, scales: Scales) -> None:
        self.scales, self.root = scales, self.layout.prior_root(scales)
        self.prior = sparse.csr_array(self.root.T @ self.root)

    def _factor(self) -> Factor:
        return self.plan.factorise(self.precision())

    def _height(self, point: Floats) -> float:
        deviation = point - self.layout.means
        return self.likelihood.value(point) - float(deviation @ (self.prior @ deviation)) / 2


def _white(size: int, count: int) -> Floats:
    return np.eye(size) if size <= 2 * count else fixed_noise(2, size, count) / count**0.5
