"""From data and a spec to the terms, the family and the rows of the likelihood."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._display import listed
from credrank._types import Floats
from credrank.data import Data, Matches, Responses, WinTable, has_teams, without_categories
from credrank.data.sampling import effective_weights
from credrank.errors import InputError
from credrank.model.families import FAMILIES, Family
from credrank.model.games import Games, add_up, group_rows
from credrank.model.layout import Layout
from credrank.model.likelihood import Likelihood
from credrank.model.spec import Spec, is_corrected, match_columns, wanted_terms
from credrank.model.terms.checks import check_terms
from credrank.model.terms.features import feature_table


@dataclass(frozen=True, eq=False)
class Design:
    """Everything that a posterior is computed from."""

    data: Data
    spec: Spec
    features: pd.DataFrame  # as given, a row for each player
    likelihood: Likelihood
    # For corrected matches or counts, each outcome's counts as (clusters, rows).
    cluster_counts: list[sparse.csr_array] | None = None
    # With categories or form: the model of all games without them; and that of each category's.
    # The likelihood's rows are then the parts' rows in turn. A category may have no data.
    flat: "Design | None" = None
    parts: Mapping[int, "Design"] = field(default_factory=dict)

    @property
    def overall(self) -> "Design":
        """The design with one strength per player."""
        return self.flat or self

    @property
    def layout(self) -> Layout:
        """The terms."""
        return self.likelihood.layout

    @property
    def family(self) -> Family:
        """The family."""
        return self.likelihood.family

    @property
    def corrected(self) -> bool:
        """Whether the games' dependence is allowed for."""
        return is_corrected(self.spec, self.data)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the log that the terms read."""
        return match_columns(self.spec)

    @property
    def game_effects(self) -> list[str]:
        """The name of each game effect, for a sentence."""
        return [title for term in self.layout.game_terms for title in term.titles()]


def make_design(data: Data, spec: Spec, features: pd.DataFrame | None = None) -> Design:
    """Aggregate the data as a resolved spec asks."""
    table = feature_table(features, data.players, spec.features)
    spec = replace(spec, features=tuple(table.columns))
    family = FAMILIES[spec.ties].for_data(data)
    terms, own = (
        [kind(data, spec, table) for kind in kinds] for kinds in (wanted_terms(spec), family.terms)
    )
    check_terms(terms, own)
    if has_teams(data) and data.categories is not None:
        raise InputError(
            "Teams cannot be ranked by category, where each player's share of a result is already "
            "hard to tell. Fit each category by itself, with data.select(categories=)."
        )
    members = data.members if isinstance(data, Matches) else None
    layout = Layout(terms, own, members)
    if layout.form is not None:
        steady = Layout([term for term in terms if term is not layout.form], own, members)
        flat = _aggregate(data, replace(spec, dynamic=False, period=None), table, steady, family)
        return replace(_aggregate(data, spec, table, layout, family), flat=flat)
    if data.categories is None or layout.slot_term is None:
        return _aggregate(data, spec, table, layout, family)
    for clusters in (data.clusters, data.crossed_clusters):
        if clusters is not None and is_corrected(spec, data):
            _refuse_spanning(clusters, data.categories)
    shared = Layout([term for term in terms if term is not layout.slot_term], own)
    whole, plain = without_categories(data), replace(spec, category=None)
    flat, parts = _aggregate(whole, plain, table, shared, family), {}
    for number, rows in pd.Series(0, data.categories.codes).groupby(level=0).indices.items():
        if not isinstance(whole, Responses) or whole.trials[:, rows].any():
            parts[int(number)] = part_of(flat, rows)
    return Design(data, spec, table, _side_by_side(parts, layout, family), None, flat, parts)


def part_of(flat: Design, rows: NDArray[np.intp]) -> Design:
    """Keep some questions or matches of a design without categories, and all of its terms."""
    data, layout = flat.data.take(rows), flat.layout
    if layout.has_teams:  # a part has fewer
        terms = [term for term in layout.terms if term not in layout.family_terms]
        layout = Layout(terms, layout.family_terms, cast(Matches, data).members)
    return _aggregate(data, flat.spec, flat.features, layout, flat.family)


def regrouped(design: Design, clusters: NDArray[np.integer]) -> Design:
    """Return a design without categories with the same rows, in other clusters."""
    labels: dict[str, Any] = {"clusters": clusters, "crossed_clusters": None}
    data = replace(design.data, **labels)
    return _aggregate(data, design.spec, design.features, design.layout, design.family)


def counted_rows(rows: Matches | WinTable, family: Family) -> Floats:
    """Count the family's outcomes in each row, by the rows' weights."""
    counts = family.count_rows(rows)
    return counts if rows.weights is None else counts * effective_weights(rows.weights)


def _aggregate(
    data: Data, spec: Spec, features: pd.DataFrame, layout: Layout, family: Family
) -> Design:
    corrected, columns = is_corrected(spec, data), match_columns(spec)
    if isinstance(data, Responses) and corrected:
        return Design(data, spec, features, _crossed_trials(data, layout, family))
    one_by_one = isinstance(data, Matches) and (
        corrected or columns or spec.dynamic or data.lost_in_counts
    )
    rows = cast(Matches, data) if one_by_one else data.win_table()
    games, counts, clusters = (
        Games.of(rows, columns, spec.dynamic),
        counted_rows(rows, family),
        None,
    )
    if corrected:
        clusters = np.arange(len(games), dtype=np.int32) if rows.clusters is None else rows.clusters
    return Design(data, spec, features, *_merge(layout, family, games, counts, clusters))


def _side_by_side(parts: Mapping[int, Design], layout: Layout, family: Family) -> Likelihood:
    """Join the categories' rows, each between its own slots."""
    players, rows = layout.strength.size, [part.likelihood for part in parts.values()]
    offsets = np.repeat(list(parts), [len(each.a) for each in rows]) * players
    a, b = (np.concatenate([getattr(each, side) for each in rows]) + offsets for side in "ab")
    effects = sparse.vstack([each.effects for each in rows], format="csr")
    widened = effects @ sparse.eye_array(layout.size, format="csr")[layout.shared_places]
    return Likelihood(layout, family, a, b, np.hstack([each.counts for each in rows]), widened)


def _refuse_spanning(clusters: NDArray[np.int32], categories: pd.Categorical) -> None:
    codes, home = categories.codes, np.empty(clusters.max() + 1, np.intp)
    home[clusters] = codes
    if (strays := home[clusters] != codes).any():
        row = int(strays.argmax())
        names = categories[row], categories.categories[home[clusters[row]]]
        raise InputError(
            f"One cluster has results in the categories {listed(names)}. Each category is "
            "corrected by itself, which would make comparisons across them too sure or too unsure. "
            "To take a cluster's categories as independent, add the category's column to cluster=."
        )


def independent_units(data: Data) -> tuple[int, str]:
    """Count and name what the intervals treat as drawn independently."""
    if data.clusters is not None:
        return int(data.clusters.max()) + 1, "cluster"
    if isinstance(data, Responses):
        return len(data.questions), "question"
    if isinstance(data, Matches):
        return len(data), "game"
    return round(data.wins_a.sum() + data.wins_b.sum() + data.tied.sum()), "game"


def games_played(design: Design) -> NDArray[np.int64]:
    """Count each player's games of the kinds that the family uses."""
    data = design.data
    rows = cast(Matches, data) if has_teams(data) else data.win_table()
    games = design.family.count_rows(rows).sum(axis=0)
    totals: NDArray[Any]
    if isinstance(rows, Matches):
        totals = rows.per_player(games, games)
    else:
        totals = np.bincount(np.r_[rows.a, rows.b], np.r_[games, games], len(rows.players))
    return np.ceil(totals - 1e-6).astype(np.int64)


def distinct_rows(
    matrix: sparse.csr_array, *first: NDArray[np.integer]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group the rows of a sparse matrix, after some other columns, as `group_rows` does."""

    def entries() -> Iterator[NDArray[np.generic]]:
        lengths = np.diff(matrix.indptr)
        for nth in range(lengths.max(initial=0)):
            present = lengths > nth
            places = np.where(present, matrix.indptr[:-1] + nth, 0)
            yield np.where(present, matrix.indices[places], -1)
            yield np.where(present, matrix.data[places], 0)

    matrix.sort_indices()
    return group_rows([*first, *entries()] or [np.zeros(matrix.shape[0], np.int8)])


def _crossed_trials(data: Responses, layout: Layout, family: Family) -> Likelihood:
    weights = None if data.weights is None else effective_weights(data.weights)
    wins = data.contests().wins(weights)
    a, b = np.nonzero(np.triu(wins + wins.T, 1))
    counts = family.count(wins[a, b], np.zeros(len(a)), wins[b, a])
    return Likelihood(layout, family, a, b, counts, sparse.csr_array((len(a), layout.size)))


def _merge(
    layout: Layout, family: Family, games: Games, counts: Floats, clusters: NDArray[np.int32] | None
) -> tuple[Likelihood, list[sparse.csr_array] | None]:
    """Turn every row to face the same way, and add up those that are alike."""
    kept = np.flatnonzero(counts.any(axis=0))
    games, counts = games.take(kept), counts[:, kept]
    turned = games.a > games.b
    a, b = np.minimum(games.a, games.b), np.maximum(games.a, games.b)
    counts = np.where(turned, counts[::-1], counts)
    effects = layout.row_map(games)
    effects.data[np.repeat(turned, np.diff(effects.indptr))] *= -1
    row, example = distinct_rows(effects, a.astype(np.int64) * layout.slots + b)
    totals = add_up(counts, row, len(example))
    likelihood = Likelihood(layout, family, a[example], b[example], totals, effects[example])
    if clusters is None:
        return likelihood, None
    places, shape = (clusters[kept], row), (int(clusters.max()) + 1, len(example))
    return likelihood, [sparse.csr_array((count, places), shape) for count in counts]
