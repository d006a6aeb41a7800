"""Priors of the positive quantities that a fit learns, such as a term's scale.

In the log of its quantity, u, each has the log density ``a u + b u**2 + c exp(d u)`` plus, for a
heavy tail, ``f log(1 + exp(2 (u - g)))``. Those six coefficients are all that the search for scales
and the compiled engine know of it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from credrank._types import Floats
from credrank.model.stated import Prior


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
    def coefficients(self) -> tuple[float, ...]:
        """Those of the log density."""
        return self.freedom, 0, -0.5 / self.sd**2, 2, 0, 0

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return float(self.sd * np.sqrt(self.freedom))

    @property
    def in_pymc(self) -> Prior:
        """The distribution in the PyMC model."""
        return Prior("Gamma", alpha=self.freedom / 2, beta=0.5 / self.sd**2)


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
    def coefficients(self) -> tuple[float, ...]:
        """Those of the log density."""
        return -2 * self.shape, 0, -self.rate, -2, 0, 0

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return float(np.sqrt(self.rate / self.shape))

    @property
    def in_pymc(self) -> Prior:
        """The distribution in the PyMC model."""
        return Prior("InverseGamma", alpha=self.shape, beta=self.rate)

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
    def coefficients(self) -> tuple[float, ...]:
        """Those of the log density."""
        return float(np.log(self.median)) / self.sd**2, -0.5 / self.sd**2, 0, 0, 0, 0

    @property
    def typical(self) -> float:
        """The value whose log is likeliest."""
        return self.median

    @property
    def in_pymc(self) -> Prior:
        """The distribution in the PyMC model."""
        return Prior("LogNormal", mu=float(np.log(self.median)), sigma=self.sd)


@dataclass(frozen=True)
class Stated:
    """A user's prior. Unless it is `exact`, the coefficients only place PyMC's sampler."""

    prior: Prior
    coefficients: tuple[float, ...]
    typical: float
    exact: bool = True
    common: ClassVar[None] = None
    of_square: ClassVar[bool] = False

    @property
    def in_pymc(self) -> Prior:
        """The distribution in the PyMC model."""
        return self.prior


ScalePrior = HalfNormal | InverseGamma | LogNormal | Stated
# The usual prior of a scale that is learned.
LEARNED = HalfNormal(2.0)
# What a spec may give the strengths' scale.
SCALE_PRIORS: dict[str, ScalePrior] = {
    "half-normal": LEARNED,
    "rayleigh": HalfNormal(1.5, 2),
    "inverse-gamma": InverseGamma(2.0, 4.5),
}


def log_densities(coefficients: Floats, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each log density, its slope, and its curvature with the sign turned."""
    linear, quadratic, factor, power, weight, knee = coefficients.T
    tail, past = factor * np.exp(power * logs), expit(2 * (logs - knee))
    return (
        linear * logs + quadratic * logs**2 + tail + weight * np.logaddexp(0, 2 * (logs - knee)),
        linear + 2 * quadratic * logs + power * tail + 2 * weight * past,
        -2 * quadratic - power**2 * tail - 4 * weight * past * (1 - past),
    )
