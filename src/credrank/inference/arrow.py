"""Matrices over shared parameters and one block for each category; the blocks never touch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credrank._types import Floats


@dataclass(frozen=True, eq=False)
class Arrow:
    """A symmetric, positive definite matrix. The strengths lead the shared parameters."""

    hub: Floats  # (shared, shared)
    edges: Floats  # (categories, players, shared)
    blocks: Floats  # (categories, players, players)

    @classmethod
    def of(cls, parts: Floats, prior: Floats, variances: Floats, players: int) -> "Arrow":
        """Add the prior to each category's matrix over the shared parameters.

        A deviation enters the likelihood just as its player's strength does.
        """
        own = np.eye(players) / variances[:, None, None]
        return cls(
            parts.sum(axis=0) + prior, parts[:, :players], parts[:, :players, :players] + own
        )

    @cached_property
    def inverse_blocks(self) -> Floats:
        """Each block's inverse."""
        return np.linalg.inv(self.blocks).astype(np.float64, copy=False)

    @cached_property
    def coupling(self) -> Floats:
        """How far each block's best value falls as the shared parameters rise."""
        return self.inverse_blocks @ self.edges

    @cached_property
    def marginal(self) -> Floats:
        """The shared parameters' precision, with the blocks integrated out."""
        return self.hub - np.tensordot(self.edges, self.coupling, ((0, 1), (0, 1)))

    def solve(self, shared: Floats, own: Floats) -> tuple[Floats, Floats]:
        """Multiply a vector, given as its shared part and each block's, by the inverse."""
        top = np.linalg.solve(self.marginal, shared - np.tensordot(own, self.coupling, 2))
        rest = (self.inverse_blocks @ own[..., None])[..., 0] - self.coupling @ top
        return top.astype(np.float64), rest

    def block_variances(self) -> Floats:
        """Return the diagonal of each block of the inverse."""
        through_hub = (self.coupling @ np.linalg.inv(self.marginal) * self.coupling).sum(axis=2)
        return self.inverse_blocks.diagonal(axis1=1, axis2=2) + through_hub
