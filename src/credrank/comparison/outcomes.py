"""The decisive games of a test part, on which every method is scored."""

import numpy as np
from numpy.typing import NDArray

from credrank.data import Data, Responses
from credrank.model.design import Design
from credrank.model.games import Games, add_up, results_of

Floats = NDArray[np.float64]


class Outcomes:
    """Rows of `a` against `b`, with the `wins` and `losses` of `a`.

    Games that every method must predict alike share a row.
    """

    def __init__(self, part: Data, design: Design) -> None:
        self._part = part
        if isinstance(part, Responses):
            table = part.win_table()
            self.games, self.wins, self.losses = Games.of(table), table.wins_a, table.wins_b
        else:
            self.games, self._rows = Games.of(part, design.columns).distinct()
            won, _, lost = results_of(part)
            self.wins, self.losses = add_up(np.array([won, lost]), self._rows, len(self.games))
        self.a, self.b, layout = self.games.a, self.games.b, design.layout
        self.terms = layout.effect_map(self.games)[:, layout.game_places].toarray()

    def totals(self, if_won: Floats, if_lost: Floats) -> Floats:
        """Sum a value of each row's games over each question, match or row of counts."""
        part = self._part
        if not isinstance(part, Responses):
            won, _, lost = results_of(part)
            return won * if_won[self._rows] + lost * if_lost[self._rows]
        values = np.zeros((len(part.players),) * 2)
        values[self.a, self.b], values[self.b, self.a] = if_won, if_lost
        sums = np.zeros(len(part.questions))
        for repeats, right, wrong in part._layers():
            sums += repeats * (right * (values @ wrong)).sum(axis=0)
        return sums
