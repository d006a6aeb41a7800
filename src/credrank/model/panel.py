"""How each judge's votes depart from those of a typical careful judge."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credrank._types import Floats

# The columns of a judge's traits.
SHARPNESS, FIRST_SIDE, TIES = range(3)


@dataclass(frozen=True, eq=False)
class Panel:
    """Constants of the model, estimated once with the mode, and the posterior that they came from.

    ``lead = gain x (lead without the order effect) + (order effect + first) x seated``, and `ties`
    adds to the family's first parameter.
    """

    gains: Floats
    first: Floats
    ties: Floats
    # For each judge and kind of judge: its chance, and the traits' means and standard deviations.
    chances: Floats
    means: Floats
    sds: Floats
    doubt: float = 0.0  # the relative error of a factor that all the gains have in common

    @classmethod
    def alike(cls, count: int) -> "Panel":
        """Make judges that change nothing."""
        ones, traits = np.ones(count), np.zeros((count, 1, 3))
        return cls(ones, 0 * ones, 0 * ones, ones[:, None], traits, traits)


def judged_lead(lead: Any, seat: Any, order: Any, gain: Any, first: Any) -> Any:
    """Take a typical judge's lead to that of the game's own, in NumPy or PyTensor."""
    return gain * (lead - order * seat) + (order + first) * seat
