"""The normal that is nearest to the posterior (Opper and Archambeau, 2009).

The one at the mode takes each game's lead as known. Where states have a game or two each, that
makes the scales and the intervals too small. This one averages each game over its lead.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from credrank._types import Floats
from credrank.inference.laplace import Laplace
from credrank.model.families import Family
from credrank.model.likelihood import Likelihood


class _Blurred(Family):
    """A family averaged over normal errors in the rows' leads, by Gauss and Hermite's rule."""

    def __init__(self, family: Family, variances: Floats) -> None:
        self._family, self._reach = family, np.sqrt(3 * variances)
        self.outcomes, self.terms = family.outcomes, family.terms

    def with_more_ties(self, parameters: Floats, shifts: Floats) -> Floats:
        return self._family.with_more_ties(parameters, shifts)

    def log_chances(self, lead: Any, parameters: Any, xp: Any) -> Sequence[Any]:
        return self._mean(lambda at: np.array(self._family.log_chances(at, parameters, xp)), lead)

    def slopes(self, lead: Floats, parameters: Floats) -> Floats:
        return self._mean(lambda at: self._family.slopes(at, parameters), lead)

    def information(self, lead: Floats, parameters: Floats) -> Floats:
        return self._mean(lambda at: self._family.information(at, parameters), lead)

    def _mean(self, function: Callable[[Floats], Floats], lead: Floats) -> Any:
        below, at, above = (function(lead + side * self._reach) for side in (-1, 0, 1))
        return (below + 4 * at + above) / 6


class Variational(Laplace):
    """Its mode is the normal's mean, and its evidence is the lower bound that the normal gives."""

    def __init__(self, plain: Laplace, probes: Floats, tick: Callable[[], Any]) -> None:
        self._rows, self._variances = plain.likelihood, plain.likelihood.lead_variances(probes)
        self._pace, self._last_change = 1.0, np.inf
        super().__init__(self._blurred(), plain.mode, plain.scales, tick=tick)

    def blur(self) -> float:
        """Take the leads' variances anew, and return about the change in the logs of their sds."""
        step = self._rows.lead_variances(self.probes()) - self._variances
        change = float(np.abs(step).sum() / max((2 * self._variances + step).sum(), 1e-300))
        if change > self._last_change / 2:  # they swing where a player never lost
            self._pace /= 2
        self._variances, self._last_change = self._variances + self._pace * step, change
        self.likelihood = self._blurred()
        return self._pace * change

    @property
    def evidence(self) -> float:
        """The bound: Laplace's for the blurred games, plus half of trace(information x covariance).

        The blur takes that much off the likelihood, and the determinant has allowed for it already.
        """
        trace = self.likelihood.lead_information(self.mode) @ self._variances
        return super().evidence + float(trace) / 2

    def implied_skew(self) -> Floats:
        """Return none, since the mode is the mean."""
        return np.zeros_like(self.mode)

    def _blurred(self) -> Likelihood:
        return replace(self._rows, family=_Blurred(self._rows.family, self._variances))
