"""What the correction needs of the clusters' wins and losses. None of it depends on the mode."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from credrank._types import Floats
from credrank.model.terms.base import Matrix


@dataclass(frozen=True, eq=False)
class Sums:
    """The sum over clusters of some amounts, and that of their squares."""

    total: Floats
    squares: Floats

    @property
    def effective(self) -> Floats:
        """The number of clusters, discounting those with small amounts (Kish's formula)."""
        return self.total**2 / np.where(self.squares > 0, self.squares, 1)


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums of each player's wins, losses and games, and of the whole field's games."""

    clusters: int
    wins: Sums
    losses: Sums
    games: Sums
    field: Sums  # of one column

    @classmethod
    def of(cls, records: Iterable[tuple[Matrix, Matrix]], games: Floats | None = None) -> "Tally":
        """Add up blocks of wins and losses, each of shape (clusters, players).

        Where a game has several winners, give one block, and the `games` of each cluster.
        """
        count, blocks = 0, []
        for wins, losses in records:
            count += wins.shape[0]
            field = np.asarray(wins.sum(axis=1)) if games is None else games
            amounts = wins, losses, wins + losses, field[:, None]
            blocks.append([(each.sum(axis=0), (each * each).sum(axis=0)) for each in amounts])
        return cls(count, *(Sums(*np.sum(sums, axis=0)) for sums in zip(*blocks, strict=True)))
