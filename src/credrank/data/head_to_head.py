"""The results of two players against each other, whoever else the data holds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Data, Matches, Responses, WinTable
from credrank.data.sampling import effective_weights


@dataclass(frozen=True, eq=False)
class HeadToHead:
    """Two scores for each shared question or each game, in the data's order."""

    first: Floats  # in a game, or on any scale: 1 for a win, 0.5 for a tie and 0 for a loss
    second: Floats
    times: Floats  # how many questions or games each entry stands for
    rows: NDArray[np.intp]  # the position of each entry's question, match or row in the data
    clusters: NDArray[Any] | None
    weighted: bool = False  # then `times` are weights, and each entry is one question or game
    crossed: NDArray[Any] | None = None  # a second, finer clustering
    seats: NDArray[np.int8] | None = None  # 1 where the first was first, -1 second, 0 neutral

    @property
    def counts(self) -> Floats:
        """How many questions or games each entry is, whatever its weight."""
        return np.ones(len(self.times)) if self.weighted else self.times

    @property
    def record(self) -> tuple[float, float, float]:
        """How often the first scored more, the same and less."""
        lead = np.sign(np.round(self.first - self.second, 12))
        wins, ties, losses = (float(self.counts[lead == each].sum()) for each in (1, 0, -1))
        return wins, ties, losses

    def take(self, kept: NDArray[np.bool_]) -> "HeadToHead":
        """Keep some entries."""
        columns = {n: getattr(self, n) for n in ("first", "second", "times", "rows", "seats")}
        fields = {name: None if each is None else each[kept] for name, each in columns.items()}
        for name in ("clusters", "crossed"):
            if (labels := getattr(self, name)) is not None:
                fields[name] = pd.factorize(labels[kept])[0]
        return replace(self, **fields)  # type: ignore[arg-type]


def head_to_head(data: Data, first: int, second: int) -> HeadToHead:
    """Pair two players' answers by question, or pick out the games in which they were opposed."""
    if isinstance(data, Responses):
        sides = [first, second]
        rows = np.flatnonzero(data.trials[sides].all(axis=0))
        if data.better and data.scores is not None:
            won, lost = data.by_size(data.scores[sides][:, rows]).records()
            own, other = (1 + won - lost) / 2
        else:
            own, other = data.successes[sides][:, rows] / data.trials[sides][:, rows]
        found = HeadToHead(own, other, np.ones(len(rows)), rows, None)
    else:
        found = _games(data, first, second)
    clusters: NDArray[Any] | None = None if data.clusters is None else data.clusters[found.rows]
    if isinstance(data, Matches) and clusters is not None and data.crossed_clusters is None:
        # Clusters that these two share only with other players are nothing to them.
        clusters = clusters if len(np.unique(clusters)) < len(clusters) else None
    if data.weights is not None:
        # A weight is no count of independent results, so each entry is at least its own cluster.
        clusters = found.rows if clusters is None else clusters
        found = replace(found, times=effective_weights(data.weights[found.rows]), weighted=True)
    crossed = None if data.crossed_clusters is None else data.crossed_clusters[found.rows]
    return replace(found, clusters=clusters, crossed=crossed).take(found.times > 0)


def _games(data: Matches | WinTable, first: int, second: int) -> HeadToHead:
    a, b = data.lineups
    as_a = (a == first).any(axis=1) & (b == second).any(axis=1)
    rows = np.flatnonzero(as_a | (a == second).any(axis=1) & (b == first).any(axis=1))
    if isinstance(data, Matches):
        for_a = (data.outcome[rows] + 1.0) / 2 if data.shares is None else data.shares[rows]
        times = np.ones(len(rows))
    else:
        times = np.column_stack([data.wins_a[rows], data.tied[rows], data.wins_b[rows]]).ravel()
        for_a, rows = np.tile([1, 0.5, 0], len(rows)), rows.repeat(3)
    own = np.where(as_a[rows], for_a, 1 - for_a)
    seats = (np.where(as_a[rows], 1, -1) * data.seated[rows]).astype(np.int8)
    return HeadToHead(own, 1 - own, times, rows, None, seats=seats)
