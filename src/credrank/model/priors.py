"""Priors of the positive quantities that a fit learns, such as a term's scale.

In the log of its quantity, u, each has the log density ``a u + b u**2 + c exp(d u)``. Those four
coefficients are all that the search for scales and the compiled engine know of it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from credrank._types import Floats


@dataclass(frozen=True)
class InverseGamma:
    """An inverse gamma on the quantity's square. Its thin lower tail keeps NUTS out of funnels.

    With `common`, several quantities are each multiplied by one factor that has that prior. The
    factor is estimated once, with the mode.
    """

    shape: float
    rate: float
    common: "InverseGamma | None" = None
    of_square: ClassVar[bool] = True

    @property
    def coefficients(self) -> tuple[float, float, float, float]:
        """Those of the log density."""
        return -2 * self.shape, 0, -self.rate, -2

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return float(np.sqrt(self.rate / self.shape))

    @property
    def arguments(self) -> tuple[float, float]:
        """What PyMC's distribution of the same name takes."""
        return self.shape, self.rate

    def given(self, common: float) -> "InverseGamma":
        """Return the prior once the common factor is known."""
        return InverseGamma(self.shape, self.rate * common**2)


@dataclass(frozen=True)
class LogNormal:
    """A Normal on the quantity's log."""

    median: float
    sd: float
    common: ClassVar[None] = None
    of_square: ClassVar[bool] = False

    @property
    def coefficients(self) -> tuple[float, float, float, float]:
        """Those of the log density."""
        return float(np.log(self.median)) / self.sd**2, -0.5 / self.sd**2, 0, 0

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return self.median

    @property
    def arguments(self) -> tuple[float, float]:
        """What PyMC's distribution of the same name takes."""
        return float(np.log(self.median)), self.sd


Prior = InverseGamma | LogNormal
# The usual prior of a scale that is learned.
LEARNED = InverseGamma(2.0, 4.5)


def log_densities(coefficients: Floats, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each log density, its slope, and its curvature with the sign turned."""
    linear, quadratic, factor, power = coefficients.T
    tail = factor * np.exp(power * logs)
    return (
        linear * logs + quadratic * logs**2 + tail,
        linear + 2 * quadratic * logs + power * tail,
        -2 * quadratic - power**2 * tail,
    )
