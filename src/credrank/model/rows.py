"""From data to games with counts, and from those to the rows of the likelihood."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Data, Matches, Responses
from credrank.data.sampling import effective_weights
from credrank.model.families import Family
from credrank.model.games import CATEGORY, JUDGE, Games, Labels, Sides, labels_of
from credrank.model.grouping import add_up, distinct_rows, group_rows, rows_by_label
from credrank.model.layout import Layout
from credrank.model.likelihood import Likelihood, Slots


def counted_games(
    data: Data, layout: Layout, family: Family, corrected: bool
) -> tuple[Games, Floats]:
    """Return the data's games, and each outcome's weighted count in them: (outcomes, games).

    A log or a win table keeps its rows. Responses give a row for each pair in each part.
    """
    weights = weights_of(data)
    if not isinstance(data, Responses):
        counts = family.count_rows(data)
        games = Games.of(data, layout.columns, layout.labels)
        return games, counts if weights is None else counts * weights
    labels = labels_of(data, layout.labels)
    parts = list(rows_by_label(layout.parts(labels, len(data.questions))).values())
    contests = data.contests() if corrected else None

    def wins_in(questions: Positions) -> Floats:
        whole = len(questions) == len(data.questions)
        if contests:
            own = contests if whole else contests.take(questions)
            return own.wins(None if weights is None else weights[questions])
        return data.trial_wins(None if whole else questions)

    games, wins, losses = pairs_in(parts, wins_in, labels)
    return games, family.count(wins, np.zeros(len(games)), losses)


def weights_of(data: Data) -> Floats | None:
    """Return how many times each question or match counts, if they differ."""
    return None if data.weights is None else effective_weights(data.weights, data.categories)


def pairs_in(
    parts: Iterable[Positions], wins_in: Callable[[Positions], Floats], labels: Labels
) -> tuple[Games, Floats, Floats]:
    """List the pairs that have a decisive game in each set of questions, with a's wins and losses.

    `wins_in` counts the row's wins over the column. A set has the labels of its first question.
    """
    found = []
    for questions in parts:
        table = wins_in(questions)
        a, b = np.nonzero(np.triu(table + table.T, 1))
        found.append((a, b, np.full(len(a), questions[0]), table[a, b], table[b, a]))
    a, b, example, wins, losses = map(np.concatenate, zip(*found, strict=True))
    own = {name: column[example] for name, column in labels.items()}
    return Games.among(len(table), a, b, labels=own), wins, losses


def aggregate(
    data: Data, layout: Layout, family: Family, corrected: bool
) -> tuple[Likelihood, list[sparse.csr_array] | None]:
    """Turn every row to face the same way, and add up those that are alike.

    For corrected matches or counts, also return each outcome's counts as (finest clusters, rows).
    """
    needs_matches = corrected or layout.columns or layout.labels
    if isinstance(data, Matches) and not (needs_matches or data.lost_in_counts):
        data = data.win_table()  # which is quicker
    games, counts = counted_games(data, layout, family, corrected)
    kept = np.flatnonzero(counts.any(axis=0))
    games, counts = games.take(kept), counts[:, kept]
    slots, first, second = _slots(games, layout)
    turned, a, b = first > second, np.minimum(first, second), np.maximum(first, second)
    counts = np.where(turned, counts[::-1], counts)
    effects = layout.effect_map(games)
    effects.data[np.repeat(turned, np.diff(effects.indptr))] *= -1
    row, example = distinct_rows(effects, a.astype(np.int64) * len(slots) + b)
    totals = add_up(counts, row, len(example))
    rows = Likelihood(layout, family, slots, a[example], b[example], totals, effects[example])
    rows = rows.judged(layout.panel) if layout.panel else rows
    if not corrected or isinstance(data, Responses):
        return rows, None
    cells = finest_clusters(data)
    places, shape = (cells[kept], row), (int(cells.max()) + 1, len(rows))
    return rows, [sparse.csr_array((count, places), shape) for count in counts]


def finest_clusters(data: Data) -> Positions:
    """Label each question or game by its cluster, by both if they cross, or else by itself."""
    if data.clusters is None:
        return np.arange(data.row_count)
    if data.crossed_clusters is None:
        return data.clusters
    return group_rows([data.clusters, data.crossed_clusters])[0]


def _slots(games: Games, layout: Layout) -> tuple[Slots, NDArray[np.intp], NDArray[np.intp]]:
    """Find the distinct sides, and the place of each game's two among them."""
    parts, teams = layout.parts(games.labels, len(games)), np.r_[games.a, games.b]
    slot, example = group_rows([np.tile(parts, 2) * games.members.shape[0] + teams])
    game = example % max(len(games), 1)
    labels = {name: column[game] for name, column in games.labels.items()}
    sides = Sides(games.members[teams[example]], labels)
    strata, judges = (labels.get(n, np.zeros(len(game))).astype(np.intp) for n in (CATEGORY, JUDGE))
    slots = Slots(
        teams[example], parts[game], strata, sides.members, layout.side_map(sides), judges
    )
    return slots, slot[: len(games)], slot[len(games) :]
