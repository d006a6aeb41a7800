"""The decisive games of a test part, on which every method is scored."""

import numpy as np
from numpy.typing import NDArray

from credrank.comparison.splits import Splittable
from credrank.data import Matches, Responses
from credrank.model.spec import Spec

Floats = NDArray[np.float64]


class Outcomes:
    """Rows of `a` against `b`, with the `wins` and `losses` of `a`.

    Games that every method must predict alike share a row.
    """

    def __init__(self, part: Splittable, spec: Spec) -> None:
        self._part = part
        self.covariates: dict[str, Floats] = {}
        if isinstance(part, Responses):
            table = part.win_table()
            self.a, self.b, self.wins, self.losses = table.a, table.b, table.wins_a, table.wins_b
            self.seated = table.seated
        else:
            self._gather(part, spec)
        terms = [self.seated] * spec.order_effect + list(self.covariates.values())
        self.terms = np.array(terms, dtype=float).reshape(len(terms), len(self.a)).T

    def _gather(self, part: Matches, spec: Spec) -> None:
        seated = np.ones(len(part), bool) if part.neutral is None else ~part.neutral
        pairs = (part.a.astype(np.int64) * len(part.players) + part.b) * 2 + seated
        keys = np.arange(len(part)) if spec.covariates else pairs
        _, first, self._rows = np.unique(keys, return_index=True, return_inverse=True)
        self.a, self.b, self.seated = part.a[first], part.b[first], seated[first]
        self.covariates = {name: part.covariates[name][first] for name in spec.covariates}
        self.wins = np.bincount(self._rows, part.outcome == 1).astype(float)
        self.losses = np.bincount(self._rows, part.outcome == -1).astype(float)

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
