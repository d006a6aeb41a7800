"""The decisive games of a test part, on which every method is scored."""

import numpy as np
from numpy.typing import NDArray

from credrank.data import Data, Responses, WinTable
from credrank.data.win_table import from_dense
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
            codes = (
                np.zeros(len(part.questions), int)
                if part.categories is None
                else part.categories.codes
            )
            self._groups = {int(at): np.flatnonzero(codes == at) for at in np.unique(codes)}
            tables = {at: _table(part, rows) for at, rows in self._groups.items()}
            self.games = Games.by_category({at: Games.of(each) for at, each in tables.items()})
            self.wins = np.concatenate([each.wins_a for each in tables.values()])
            self.losses = np.concatenate([each.wins_b for each in tables.values()])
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
        sums = np.zeros(len(part.questions))
        for repeats, block, layer in part._layers():
            start, stop, _ = block.indices(len(sums))
            for at, questions in self._groups.items():
                values, own = np.zeros((len(part.players),) * 2), self.games.category == at
                a, b = self.a[own], self.b[own]
                values[a, b], values[b, a] = if_won[own], if_lost[own]
                inside = questions[(start <= questions) & (questions < stop)]
                sums[inside] += repeats * layer.take(inside - start).records(values)[0].sum(axis=0)
        return sums


def _table(data: Responses, questions: NDArray[np.intp]) -> WinTable:
    if data.trials[:, questions].any():
        return data._take(questions).win_table()
    return from_dense(data.players, *np.zeros((2, len(data.players), len(data.players))))
