"""What a log of matches and a win table share: rows in which one side meets another."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data.teams import membership, team_names


class Pairings:
    """Gives rows of `a` against `b` their sides, and each player's totals."""

    players: tuple[str, ...]
    teams: NDArray[np.int32] | None
    a: NDArray[np.int32]
    b: NDArray[np.int32]

    def results(self) -> list[Floats]:
        """Return the wins, ties and losses of side a in each row."""
        raise NotImplementedError

    @property
    def row_count(self) -> int:
        """The number of rows that `take` chooses among."""
        return len(self.a)

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of the teams, or else of the players."""
        return self.players if self.teams is None else team_names(self.teams, self.players)

    @property
    def lineups(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The players of side a and of side b, as (rows, places); -1 is an empty place."""
        if self.teams is None:
            return self.a[:, None], self.b[:, None]
        return self.teams[self.a], self.teams[self.b]

    @property
    def members(self) -> sparse.csr_array:
        """The matrix that adds up the players of each of `sides`."""
        count = len(self.players)
        return membership(np.c_[:count] if self.teams is None else self.teams, count)

    def appearances(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the player and the row of every place that is filled."""
        lineups = np.hstack(self.lineups)
        row, place = np.nonzero(lineups >= 0)
        return lineups[row, place].astype(np.intp), row

    def per_player(self, for_a: NDArray[Any], for_b: NDArray[Any]) -> Floats:
        """Add up what each row gives the players of each side."""
        totals = np.zeros(len(self.players) + 1)
        for lineup, amounts in zip(self.lineups, (for_a, for_b), strict=True):
            for place in lineup.T:
                totals += np.bincount(place + 1, amounts, len(totals))
        return totals[1:]

    def records(self) -> pd.DataFrame:
        """Return each player's wins, ties and losses, the most wins first."""
        wins, ties, losses = self.results()
        columns = {"wins": (wins, losses), "ties": (ties, ties), "losses": (losses, wins)}
        totals = {name: self.per_player(*amounts) for name, amounts in columns.items()}
        frame = pd.DataFrame(totals, index=list(self.players)).round().astype(int)
        return frame.sort_values("wins", ascending=False, kind="stable")
