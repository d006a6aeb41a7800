"""The decisive games of a test part, on which every method is scored."""

import numpy as np
from numpy.typing import NDArray

from credrank.comparison.splits import Splittable
from credrank.data import Matches, Responses
from credrank.model.design import Design
from credrank.model.games import Games

Floats = NDArray[np.float64]


class Outcomes:
    """Rows of `a` against `b`, with the `wins` and `losses` of `a`.

    Games that every method must predict alike share a row.
    """

    def __init__(self, part: Splittable, design: Design) -> None:
        self._part = part
        if isinstance(part, Responses):
            table = part.win_table()
            self.games, self.wins, self.losses = Games.of(table), table.wins_a, table.wins_b
        else:
            self.games, self._rows = Games.of(part, design.columns).distinct()
            self.wins = np.bincount(self._rows, part.outcome == 1).astype(float)
            self.losses = np.bincount(self._rows, part.outcome == -1).astype(float)
        self.a, self.b, layout = self.games.a, self.games.b, design.layout
        self.terms = layout.effect_map(self.games)[:, layout.game_places].toarray()

    def totals(self, if_won: Floats, if_lost: Floats) -> Floats:
        """Sum a value of each row's games over each question or match."""
        part = self._part
        if isinstance(part, Matches):
            won, lost = part.outcome == 1, part.outcome == -1
            return won * if_won[self._rows] + lost * if_lost[self._rows]
        values = np.zeros((len(part.players),) * 2)
        values[self.a, self.b], values[self.b, self.a] = if_won, if_lost
        sums = np.zeros(len(part.questions))
        for repeats, right, wrong in part._layers():
            sums += repeats * (right * (values @ wrong)).sum(axis=0)
        return sums
