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

    entries: int  # how often a player has games in a cluster
    with_games: int  # the clusters that have any
    wins: Sums
    losses: Sums
    games: Sums
    field: Sums  # of one column

    @classmethod
    def of(cls, records: Iterable[tuple[Matrix, Matrix]], games: Floats | None = None) -> "Tally":
        """Add up blocks of wins and losses, each of shape (clusters, players).

        Where a game has several winners, give one block, and the `games` of each cluster.
        """
        entries, with_games, blocks = 0, 0, []
        for wins, losses in records:
            field = np.asarray(wins.sum(axis=1)) if games is None else games
            amounts = wins, losses, wins + losses, field[:, None]
            entries, with_games = entries + (amounts[2] > 0).sum(), with_games + (field > 0).sum()
            blocks.append([(each.sum(axis=0), (each * each).sum(axis=0)) for each in amounts])
        totals = (Sums(*np.sum(sums, axis=0)) for sums in zip(*blocks, strict=True))
        return cls(entries, with_games, *totals)
