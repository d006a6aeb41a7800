"""The map from the weighted posterior's draws to the corrected ones, for NumPy and PyTensor."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import qr

from credrank._types import Floats, Positions


class Step(NamedTuple):
    """Sets ``x[places]`` to ``own @ x[places] + coupling @ x[others]``; None leaves a part out.

    A vector for `own` stands for a diagonal.
    """

    places: Positions
    own: Floats | None
    others: Positions
    coupling: Floats | None


def low_rank(tall: Floats, wide: Floats) -> list[Step]:
    """Write ``x + tall @ (wide @ x)`` as steps, in which a few places stand for the columns."""
    pivots, rest = np.split(qr(tall.T, mode="r", pivoting=True)[1].astype(np.intp), [len(wide)])
    follow, wide = np.linalg.solve(tall[pivots].T, tall[rest].T).T, tall[pivots] @ wide
    own = np.eye(len(wide)) + wide[:, pivots] + wide[:, rest] @ follow
    return [
        Step(rest, None, pivots, -follow),
        Step(pivots, own, rest, wide[:, rest]),
        Step(rest, None, pivots, follow),
    ]


def apply_steps(steps: list[Step], columns: Any, xp: Any = np) -> Any:
    """Map vectors that lie along the first axis. An array is changed in place."""
    for places, own, others, coupling in steps:
        value = columns[places]
        if own is not None:
            value = (value.T * own).T if own.ndim == 1 else xp.dot(own, value)
        if coupling is not None and len(others):
            value = value + xp.dot(coupling, columns[others])
        if xp is np:
            columns[places] = value
        else:
            columns = xp.set_subtensor(columns[places], value)
    return columns


def undo_steps(steps: list[Step], columns: Floats) -> Floats:
    """Invert `apply_steps`, in place."""
    for places, own, others, coupling in reversed(steps):
        value: Any = columns[places] - (0 if coupling is None else coupling @ columns[others])
        if own is not None:
            value = (value.T / own).T if own.ndim == 1 else np.linalg.solve(own, value)
        columns[places] = value
    return columns


@dataclass(frozen=True, eq=False)
class OuterWidening:
    """Takes an offset y from the mode to y + |h| y + h sqrt(y^2 + sd^2).

    The slope is 1 far to one side, and 1 + 2|h| far to the side that the sign of h names.
    """

    gains: Floats  # h, for each parameter
    sds: Floats
    unmeasured: Floats  # orthonormal columns: the directions without data, which are no part of y

    def apply(self, offsets: Any) -> Any:
        """Stretch offsets that lie along the last axis of an array or a PyTensor variable."""
        own = offsets - (offsets @ self.unmeasured) @ self.unmeasured.T
        return offsets + own * np.abs(self.gains) + (own * own + self.sds**2) ** 0.5 * self.gains

    def undo(self, widened: Floats) -> Floats:
        """Invert `apply`. Given the part without data, the rest is the root of a quadratic."""
        size, common = np.abs(self.gains), (widened @ self.unmeasured) @ self.unmeasured.T
        for _ in range(1000):  # each step leaves at most 2|h| / (1 + 2|h|) of the error
            rest = widened - common
            root = np.sqrt(rest**2 + (1 + 2 * size) * self.sds**2)
            own = ((1 + size) * rest - self.gains * root) / (1 + 2 * size)
            error = own @ self.unmeasured
            if np.abs(error).max(initial=0) < 1e-12:
                break
            common += error @ self.unmeasured.T
        return common + own
