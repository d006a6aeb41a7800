"""How much more data would tell two players apart."""

import math

import scipy
from scipy.special import ndtr, ndtri


def precision_needed(mean: float, sd: float, prob: float, chance: float) -> float:
    """Return the factor by which a normal posterior's precision must grow to exclude zero.

    The true difference is not taken to equal its estimate. When precision grows by r, the
    later mean is normal about today's with variance sd^2 (1 - 1/r), and the later interval
    has half-width z sd / sqrt(r). The result makes it exclude zero with probability `chance`.
    """
    z, lead = ndtri((1 + prob) / 2), abs(mean) / sd
    if lead >= z:
        return 1.0

    def shortfall(log_growth: float) -> float:
        half_width, drift = z * math.exp(-log_growth / 2), math.sqrt(-math.expm1(-log_growth))
        return ndtr((lead - half_width) / drift) + ndtr((-lead - half_width) / drift) - chance

    return math.exp(scipy.optimize.brentq(shortfall, 1e-300, 100))
