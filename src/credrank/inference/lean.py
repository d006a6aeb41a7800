"""A smooth map that stretches one side of a parameter's posterior, and leaves the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credrank._types import Floats


@dataclass(frozen=True, eq=False)
class Lean:
    """Takes an offset y from the mode to y + |h| y + h sqrt(y^2 + sd^2).

    The slope is 1 far to one side, and 1 + 2|h| far to the side that the sign of h names.
    """

    gains: Floats  # h, for each parameter
    sds: Floats
    flat: Floats  # orthonormal columns: the directions without data, which are no part of y

    def apply(self, offsets: Any) -> Any:
        """Stretch offsets that lie along the last axis of an array or a PyTensor variable."""
        own = offsets - (offsets @ self.flat) @ self.flat.T
        return offsets + own * np.abs(self.gains) + (own * own + self.sds**2) ** 0.5 * self.gains

    def undo(self, leaning: Floats) -> Floats:
        """Invert `apply`. Given the part without data, the rest is the root of a quadratic."""
        size, common = np.abs(self.gains), (leaning @ self.flat) @ self.flat.T
        for _ in range(1000):  # each step leaves at most 2|h| / (1 + 2|h|) of the error
            rest = leaning - common
            root = np.sqrt(rest**2 + (1 + 2 * size) * self.sds**2)
            own = ((1 + size) * rest - self.gains * root) / (1 + 2 * size)
            error = own @ self.flat
            if np.abs(error).max(initial=0) < 1e-12:
                break
            common += error @ self.flat.T
        return common + own
