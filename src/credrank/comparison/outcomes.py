"""The games of a test part, on which every method is scored."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from credrank._types import Floats
from credrank.comparison.splits import Items
from credrank.data import Data, Matches, Responses
from credrank.data.contests import Contests
from credrank.model.design import Design
from credrank.model.games import Games, add_up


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
            self._count_pairs(part)
        else:
            self.games, self.places = Games.of(part, design.columns, design.spec.dynamic).distinct()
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
            for at, inside, repeats, layer in self._layers(part):
                values, own = np.zeros((len(part.players),) * 2), self.games.category == at
                a, b = self.a[own], self.b[own]
                values[a, b], values[b, a] = if_won[own], if_lost[own]
                sums[inside] += repeats * layer.records(values)[0].sum(axis=0)
        else:
            won, tied, lost = part.results()
            sums = won * if_won[self.places] + lost * if_lost[self.places]
            if if_tied is not None:
                sums += tied * if_tied[self.places]
        return sums * self._weights if weigh and self._weights is not None else sums

    def _count_pairs(self, part: Responses) -> None:
        codes = (
            np.zeros(len(part.questions), int) if part.categories is None else part.categories.codes
        )
        self._groups = {int(at): np.flatnonzero(codes == at) for at in np.unique(codes)}
        tables = {at: np.zeros((len(part.players),) * 2) for at in self._groups}
        for at, inside, repeats, layer in self._layers(part):
            tables[at] += repeats * layer.wins(
                None if self._weights is None else self._weights[inside]
            )
        games, counts = {}, []
        for at, wins in tables.items():
            a, b = np.nonzero(np.triu(wins + wins.T, 1))
            games[at] = Games(a, b, np.zeros(len(a), bool))
            counts.append([wins[a, b], np.zeros(len(a)), wins[b, a]])
        self.games = Games.by_category(games)
        self.wins, self.ties, self.losses = np.hstack(counts)

    def _layers(self, part: Responses) -> Iterator[tuple[int, Items, int, Contests]]:
        """Yield a category, some of its questions, how often a trial repeats, and its games."""
        for repeats, block, layer in part.layers():
            start, stop, _ = block.indices(len(part.questions))
            for at, questions in self._groups.items():
                inside = questions[(start <= questions) & (questions < stop)]
                yield at, inside, repeats, layer.take(inside - start)
