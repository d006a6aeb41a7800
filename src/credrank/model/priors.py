"""Priors of the positive quantities that a fit learns, such as a term's scale.

In the log of its quantity, u, each has the log density ``a u + b u**2 + c exp(d u)``. Those four
coefficients are all that the search for scales and the compiled engine know of it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from credrank._types import Floats


@dataclass(frozen=True)
class HalfNormal:
    """A half-normal, which lets the quantity be as small as the data says.

    With more `freedom`, it is the length of so many normals, and is seldom near zero. The PyMC
    model holds the same prior as a gamma on the square.
    """

    sd: float
    freedom: int = 1
    common: ClassVar[None] = None
    of_square: ClassVar[bool] = True

    @property
    def coefficients(self) -> tuple[float, float, float, float]:
        """Those of the log density."""
        return self.freedom, 0, -0.5 / self.sd**2, 2

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return float(self.sd * np.sqrt(self.freedom))

    @property
    def in_pymc(self) -> tuple[str, float, float]:
        """The name of PyMC's distribution, and its arguments."""
        return "Gamma", self.freedom / 2, 0.5 / self.sd**2


@dataclass(frozen=True)
class InverseGamma:
    """An inverse gamma on the quantity's square, which keeps it away from zero.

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
    def in_pymc(self) -> tuple[str, float, float]:
        """The name of PyMC's distribution, and its arguments."""
        return "InverseGamma", self.shape, self.rate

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
    def in_pymc(self) -> tuple[str, float, float]:
        """The name of PyMC's distribution, and its arguments."""
        return "LogNormal", float(np.log(self.median)), self.sd


Prior = HalfNormal | InverseGamma | LogNormal
# The usual prior of a scale that is learned.
LEARNED = HalfNormal(2.0)
# What a spec may give the strengths' scale.
SCALE_PRIORS: dict[str, Prior] = {
    "half-normal": LEARNED,
    "rayleigh": HalfNormal(1.5, 2),
    "inverse-gamma": InverseGamma(2.0, 4.5),
}


def log_densities(coefficients: Floats, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each log density, its slope, and its curvature with the sign turned."""
    linear, quadratic, factor, power = coefficients.T
    tail = factor * np.exp(power * logs)
    return (
        linear * logs + quadratic * logs**2 + tail,
        linear + 2 * quadratic * logs + power * tail,
        -2 * quadratic - power**2 * tail,
    )
