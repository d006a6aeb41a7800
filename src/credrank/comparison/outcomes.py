"""The games of a test part, on which every method is scored."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from credrank._types import Floats, Positions
from credrank.comparison.splits import Items
from credrank.data import Data, Matches, Responses
from credrank.model.design import Design
from credrank.model.games import Games, Labels, labels_of
from credrank.model.grouping import add_up, group_rows, rows_by_label
from credrank.model.rows import pairs_in


class Forecast(NamedTuple):
    """What a method says of each row."""

    lead: Floats  # the log-odds that a wins, if either side does
    chances: Floats | None = None  # of a win, a tie and a loss: (3, rows)

    @classmethod
    def of(cls, lead: Floats, tie: Floats | float) -> "Forecast":
        """Share out what the chance of a tie leaves."""
        won, lost = (1 - tie) * expit([lead, -lead])
        return cls(lead, np.array([won, tie + 0 * lead, lost]))

    @classmethod
    def davidson(cls, lead: Floats, log_tie_odds: float) -> "Forecast":
        """Make ties likelier between close sides."""
        return cls.of(lead, expit(log_tie_odds - np.logaddexp(lead / 2, -lead / 2)))


class Outcomes:
    """Rows of `a` against `b`, with the weighted `wins`, `ties` and `losses` of `a`.

    Games that every method must predict alike share a row, which `places` gives for each.
    The sides are players or line-ups, and the ties of responses are never scored.
    """

    def __init__(self, data: Data, design: Design, items: Items | None = None) -> None:
        # A part would measure its weights from its own largest one.
        self._weights = (
            data.weights if items is None or data.weights is None else data.weights[items]
        )
        plain = data if data.weights is None else replace(cast(Matches, data), weights=None)
        self._part = part = plain if items is None else plain.take(items)
        if isinstance(part, Responses):
            self._count_pairs(part, labels_of(part, design.layout.labels))
        else:
            self.games, self.places = Games.of(
                part, design.layout.columns, design.layout.labels
            ).distinct()
            results = np.array(part.results()) * (1 if self._weights is None else self._weights)
            self.wins, self.ties, self.losses = add_up(results, self.places, len(self.games))
        self.a, self.b, layout = self.games.a, self.games.b, design.layout
        if part.teams is not None:
            self.a, self.b = part.teams[self.a], part.teams[self.b]
        self.terms = layout.effect_map(self.games)[:, layout.game_places].toarray()

    def totals(
        self, if_won: Floats, if_lost: Floats, if_tied: Floats | None = None, *, weigh: bool = True
    ) -> Floats:
        """Sum a value of each row's games over each question, match or row of counts."""
        part = self._part
        if isinstance(part, Responses):
            sums = np.zeros(len(part.questions))
            for questions, ends in zip(self._sets, pairwise(self._first_rows), strict=True):
                values, own = np.zeros((len(part.players),) * 2), slice(*ends)
                a, b = self.a[own], self.b[own]
                values[a, b], values[b, a] = if_won[own], if_lost[own]
                for repeats, inside, layer in part.layers(questions):
                    sums[inside] += repeats * layer.records(values)[0].sum(axis=0)
        else:
            won, tied, lost = part.results()
            sums = won * if_won[self.places] + lost * if_lost[self.places]
            if if_tied is not None:
                sums += tied * if_tied[self.places]
        return sums * self._weights if weigh and self._weights is not None else sums

    def _count_pairs(self, part: Responses, labels: Labels) -> None:
        sets, _ = group_rows([np.zeros(len(part.questions), int), *labels.values()])
        self._sets = list(rows_by_label(sets).values())

        def wins_in(questions: Positions) -> Floats:
            wins, weights = np.zeros((len(part.players),) * 2), self._weights
            for repeats, inside, layer in part.layers(questions):
                wins += repeats * layer.wins(None if weights is None else weights[inside])
            return wins

        games, self.wins, self.losses = pairs_in(self._sets, wins_in, {**labels, "set": sets})
        self.games, self.ties = (
            replace(games, labels={name: games.labels[name] for name in labels}),
            0 * self.wins,
        )
        self._first_rows = np.searchsorted(games.labels["set"], np.arange(len(self._sets) + 1))
