"""The correction for games that share a question or a cluster; models/README.md derives it.

Each allowance is one function. `benchmarks.allowances` has a world that fails without it.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from credrank._types import Floats
from credrank.inference.clusters import Clusters
from credrank.inference.laplace import Laplace
from credrank.inference.scores import Scores, condensed, squares_along
from credrank.model.grouping import rows_by_label

# The field's average spread counts for this many of a player's own clusters, and the dependence
# in the rest of the data for this many of a stratum's.
PRIOR_CLUSTERS = 10
# A sample can miss what happens in so many of its clusters: the rule of three.
UNSEEN_CLUSTERS = 3
_FEWEST_CLUSTERS = 5
_MOST_ABSORBED = 0.75
_UNEQUAL = 2


class Weighting(NamedTuple):
    """The likelihood's weight, and the covariance that the score then has.

    That is `of_scatter` times the scatter of the clusters' scores, plus the information of so many
    `games` in each row. For several strata, the two numbers are arrays.
    """

    weight: Any
    bound: str  # "cap", "floor", "flat" (no spread at all) or ""
    of_scatter: Any
    games: Floats


@dataclass(frozen=True, eq=False)
class Exposure:
    """How each player's games fall into clusters."""

    clusters: Floats  # the effective number that it played in
    games_per_cluster: Floats  # in a typical one: the variance factor if they all went together


def exposure(clusters: Clusters) -> Exposure:
    """Count each player's clusters, and its games in each."""
    games = clusters.tally.games
    count = np.maximum(games.effective, 1)
    return Exposure(count, games.total / count)


class Strata:
    """The clusters of the whole data, and of each stratum that can show its own dependence."""

    def __init__(self, clusters: Clusters, count: int) -> None:
        self.clusters, self.count = clusters, count
        sizes = clusters.by_stratum(count).sum(axis=0)
        enough = np.flatnonzero(sizes >= min(_FEWEST_CLUSTERS, clusters.count)) if count > 1 else ()
        self._spanning = 1 - clusters.count / max(sizes.sum(), clusters.count)
        with_games = set(np.unique(clusters.likelihood.strata))
        self._own = {at: clusters.of_stratum(int(at)) for at in enough if at in with_games}

    def weigh(self, laplace: Laplace, weights: Floats) -> tuple[Weighting, Weighting]:
        """Weigh the whole, and then each stratum: by its own clusters as far as they go.

        `laplace` is the approximation under the given weights.
        """
        rows, mode, probes = self.clusters.likelihood, laplace.mode, laplace.probes()
        places, along = rows_by_label(rows.strata), rows.information_along(mode, probes)
        fitted = along * rows.games * weights[rows.strata]  # each row's share of the parameters
        # The scales are learned under the weight, so it must suit the directions that decide them.
        # Clusters can add far more to the tie odds, or to levels where there are local values.
        if (layout := rows.layout).local_terms:
            along = rows.information_along(mode, probes := laplace.local_probes())
        elif len(effects := layout.places_of(t for t in layout.terms if not t.in_sides)):
            probes[effects] = 0
            along = rows.information_along(mode, probes)
        whole = weigh(self.clusters, mode, probes, along, fitted.sum())
        if self.count == 1:
            return whole, whole._replace(
                weight=np.r_[whole.weight], of_scatter=np.r_[whole.of_scatter]
            )
        # What a stratum borrows has the information's shape, unless clusters tie the strata.
        games = self._spanning * whole.games + (1 - self._spanning) * whole.weight * rows.games
        found, of_scatter = np.outer(
            [whole.weight, self._spanning * whole.of_scatter], np.ones(self.count)
        )
        for at, clusters in self._own.items():
            own = weigh(clusters, mode, probes, along[places[at]], fitted[places[at]].sum())
            if own.bound == "flat":
                continue
            # Clusters that span all the strata leave no others to borrow from.
            others = PRIOR_CLUSTERS * (1 - clusters.count / self.clusters.count)
            evidence = max(effective_clusters(clusters) - 1, 1e-9)
            trust = evidence / (evidence + others)
            found[at] = 1 / (trust / own.weight + (1 - trust) / whole.weight)
            kept, borrowed = trust * found[at] / own.weight, (1 - trust) * found[at] / whole.weight
            of_scatter[at] = kept * own.of_scatter + borrowed * of_scatter[at]
            games[places[at]] = kept * own.games + borrowed * games[places[at]]
        return whole, Weighting(found, whole.bound, of_scatter, games)


def weigh(
    clusters: Clusters, mode: Floats, probes: Floats, along: Floats, fitted: float
) -> Weighting:
    """Estimate the score's spread, and find the weight that gives the likelihood its average.

    That average is over the probes, `along` which one game of each row has so much information.
    `fitted` is the effective number of parameters.
    """
    rows = clusters.likelihood
    total, expected = max(float(along @ rows.games), 1e-300), rows.player_information(mode)
    absorbed = fitted / max(clusters.observations, 1)
    # Kish's number takes a cluster's spread to grow as the square of its size, which is the worst.
    count = min(clusters.tally.with_games, _UNEQUAL * effective_clusters(clusters))
    widening = _small_sample_factor(count, min(absorbed, _MOST_ABSORBED))
    observed = widening * _spread(clusters, mode, probes)
    # How many times the spread exceeds that of independent games: on average, and by player.
    field, own = observed[0] / total, observed[1:] / np.where(expected > 0, expected, 1)

    def raised(factors: Floats) -> Floats:
        """Return the games whose information adds to each player's spread so many times its own."""
        of_slot = (rows.slots.members * factors).max(axis=1).toarray().ravel()
        return rows.games * np.maximum(of_slot[rows.a], of_slot[rows.b])

    worst, upset = exposure(clusters).games_per_cluster, np.clip(_unseen_upset(clusters), 0, 1)
    # Other players' upsets show how many games go with one. Without any, all of a cluster's may.
    shown = np.count_nonzero((upset == 0) & (worst > 0))
    likely = worst - (worst - field).clip(0) * shown / (shown + 1)
    toward_worst = np.maximum(
        _few_clusters(clusters) * (worst - own).clip(0), upset * (likely - own)
    ).clip(0)
    toward_field = _few_results(clusters) * (field - own)

    factor, floor, cap = (
        field + along @ raised(toward_worst) / total,
        _floor(clusters),
        _cap(clusters),
    )
    all_alike = field * cap < 1e-9
    if clusters.may_be_paired and factor * cap < 1:
        cautious = np.maximum(toward_worst, _unseen_disagreement(clusters))
        if (paired := field + along @ raised(cautious) / total) * cap < 1:
            toward_worst, factor, cap = cautious, paired, np.inf
    if factor * cap < 1e-9:
        return Weighting(cap, "flat", 0.0, cap * rows.games)
    weight = min(max(1 / factor, floor), cap)
    held = "cap" if factor * cap < 1 else "floor" if factor * floor > 1 else ""
    games = raised(np.maximum(toward_worst, toward_field))
    return Weighting(
        weight, "flat" if all_alike else held, weight * widening / factor, weight * games / factor
    )


def effective_clusters(clusters: Clusters) -> float:
    """Count the clusters, discounting those with few games (Kish's formula)."""
    return float(clusters.tally.field.effective[0])


def _few_clusters(clusters: Clusters) -> Floats:
    """Doubt the spread of a player that is in far fewer clusters than the field."""
    return exposure(clusters).clusters ** -2.0 - effective_clusters(clusters) ** -2.0


def _unseen_upset(clusters: Clusters) -> Floats:
    """Doubt the spread of a player whose rarer outcome is less than one cluster of the other.

    One that solved nothing has nearly the same score on every question, which looks like certainty.
    Upsets in half as many clusters as the other outcome are no rarity, however few each has.
    """
    wins, losses = clusters.tally.wins, clusters.tally.losses
    won, lost = wins.total, losses.total
    common = np.where(won >= lost, wins.effective, losses.effective)
    rare = wins.effective + losses.effective - common
    short = 1 - np.minimum(won, lost) / np.maximum(np.maximum(won, lost), 1e-300) * common
    return short * (1 - 2 * rare / common.clip(1)).clip(0)


def _unseen_disagreement(clusters: Clusters) -> Floats:
    """Add a few clusters whose games all go one way, before results may count as paired.

    Games that balance each other, or soft votes, vary less than independent wins. So does a sample
    that has missed a rare kind of cluster, and only many clusters tell the two apart.
    """
    players = exposure(clusters)
    # A baseline plays in every game, and would pass its larger allowance on to each opponent.
    sizes = np.minimum(players.games_per_cluster, np.sort(players.games_per_cluster)[-2])
    return UNSEEN_CLUSTERS * sizes / players.clusters


def _few_results(clusters: Clusters) -> Floats:
    """Say how far a player's spread rises toward the field's: more, the less evidence it has."""
    evidence = np.minimum(clusters.tally.wins.effective, clusters.tally.losses.effective)
    return PRIOR_CLUSTERS / (PRIOR_CLUSTERS + evidence)


def _cap(clusters: Clusters) -> float:
    """Let no game count for more than an independent one, unless the clusters show that it does."""
    return clusters.max_weight


def _floor(clusters: Clusters) -> float:
    """Let a cluster be worth at least one of its games, however alike they are."""
    games = clusters.tally.field
    floor = float(games.total[0] / games.squares[0])
    # Weights may fall on some players far more than on the field.
    return (
        min(floor, 1 / exposure(clusters).games_per_cluster.max()) if clusters.weighted else floor
    )


def _small_sample_factor(clusters: float, absorbed: float) -> float:
    """Give back the share of the spread that the fit absorbed, and widen as Student's t does."""
    freedom = max(clusters - 1, 1)
    kept = min(freedom / (freedom + 1), 1 - absorbed)
    return float((stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2 / kept)


def _spread(clusters: Clusters, mode: Floats, probes: Floats) -> Floats:
    """Return the score's variance along the probes together, and then for each player.

    Crossed clusters are combined as Cameron, Gelbach and Miller do, but never to less than either.
    """
    one = _scatter(clusters, mode, probes)
    if clusters.crossing is None:
        return one
    other, cells = (_scatter(each, mode, probes) for each in clusters.crossing)
    return np.max([one + other - cells, one, other], axis=0)


def _scatter(clusters: Clusters, mode: Floats, probes: Floats) -> Floats:
    """Sum the squares of the clusters' scores about their mean, in the same directions."""
    rows = clusters.likelihood
    slopes, total, squares = rows.slopes(mode), rows.gradient(mode), np.zeros(1 + rows.players)
    for block in clusters.blocks():
        matrix, basis = condensed(block.scores(slopes))
        by_player = matrix @ basis[:, : rows.players]
        squares[1:] += (by_player * by_player).sum(axis=0)
        squares[0] += squares_along(Scores(matrix, basis), probes).sum()
    mean = np.r_[np.sum((total @ probes) ** 2), total[: rows.players] ** 2] / clusters.count
    return (squares - mean).clip(0)
