"""The correction for games that share a question or a cluster; models/README.md derives it.

Each allowance is one function. `benchmarks.allowances` has a world that fails without it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

from credrank._types import Floats
from credrank.inference.clusters import Clusters
from credrank.inference.lean import Lean
from credrank.inference.mode import Variances
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import Matrix

# The field's average spread counts for this many of a player's own clusters.
PRIOR_CLUSTERS = 10
# A sample can miss what happens in so many of its clusters: the rule of three.
UNSEEN_CLUSTERS = 3


@dataclass(frozen=True, eq=False)
class Weighting:
    """The likelihood's weight, and the spread of the score that it was taken from."""

    weight: float
    bound: str  # "cap", "floor", "flat" (no spread at all) or ""
    spread: Floats  # the weighted score's covariance, of the size that the weight implies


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


def weigh(clusters: Clusters, mode: Floats) -> Weighting:
    """Estimate the score's spread, and find the weight that gives the likelihood its average."""
    rows = clusters.likelihood
    information = rows.information(mode).toarray()
    whiten = _inverse_root(information)
    inverse = whiten @ whiten.T

    def average(spread: Floats) -> float:
        """Return how many times the spread exceeds that of independent games."""
        return float(np.vdot(inverse, spread)) / whiten.shape[1]

    def raised(factors: Floats) -> Floats:
        """Add to each player's spread so many times that of its games."""
        of_slot = (rows.layout.members * factors).max(axis=1).toarray().ravel()
        games = rows.games * np.maximum(of_slot[rows.a], of_slot[rows.b])
        return observed + rows.information(mode, games).toarray() if games.any() else observed

    observed = _spread(clusters, mode) * _small_sample_factor(effective_clusters(clusters))
    expected, field = information.diagonal()[: rows.players], average(observed)
    own = observed.diagonal()[: rows.players] / np.where(expected > 0, expected, 1)
    doubt = np.maximum(_few_clusters(clusters), _unseen_upset(clusters)).clip(0, 1)
    toward_worst = doubt * (exposure(clusters).games_per_cluster - own).clip(0)
    toward_field = _pooling(clusters) * (field - own)

    factor, floor, cap = average(raised(toward_worst)), _floor(clusters), _cap(clusters)
    flat = field * cap < 1e-9
    if clusters.may_be_paired and factor * cap < 1:
        cautious = np.maximum(toward_worst, _unseen_disagreement(clusters))
        if (shown := average(raised(cautious))) * cap < 1:
            toward_worst, factor, cap = cautious, shown, np.inf
    if factor * cap < 1e-9:
        return Weighting(cap, "flat", cap * information)
    weight = min(max(1 / factor, floor), cap)
    held = "cap" if factor * cap < 1 else "floor" if factor * floor > 1 else ""
    spread = weight * raised(np.maximum(toward_worst, toward_field)) / factor
    return Weighting(weight, "flat" if flat else held, spread)


def reshaping(
    clusters: Clusters, mode: Floats, weighting: Weighting, variances: Variances
) -> Floats:
    """Return the linear map from the weighted posterior's shape to the sandwich's."""
    likelihood = clusters.likelihood
    information = weighting.weight * likelihood.information(mode).toarray()
    prior = likelihood.layout.prior_precision(variances).toarray()
    change = weighting.spread - information
    return stretching(information + prior, change)


def stretching(precision: Floats, change: Floats) -> Floats:
    """Return the map from the precision's inverse to the sandwich with so much more filling."""
    values, vectors = np.linalg.eigh(precision)
    root, inverse_root = ((vectors * values**power) @ vectors.T for power in (0.5, -0.5))
    values, vectors = np.linalg.eigh(inverse_root @ change @ inverse_root)
    # No direction may vanish in rounding: a fit's model needs the map's inverse.
    stretch = (vectors * np.sqrt(np.maximum(1 + values, 1e-12))) @ vectors.T
    return inverse_root @ stretch @ root


def lean(mode: Floats, information: Floats, prior: Floats, reshaping: Floats) -> Lean:
    """Widen a posterior that the prior has pulled in, on the side that it was pulled from.

    The pull is a bias of known sign. Widened on both sides, the interval of a far outlier would
    reach further back toward the field with each game that it won.
    """
    seen = information @ _inverse_root(information)
    flat = np.linalg.qr(seen, mode="complete")[0][:, seen.shape[1] :].copy()
    projector = np.eye(len(mode)) - flat @ flat.T
    covariance = np.linalg.inv(information + prior)
    shaped, response = projector @ reshaping, projector @ covariance @ projector
    variances = np.sum((shaped @ covariance) * shaped, axis=1)
    variances = np.where(variances > 1e-24, variances, 1)  # a parameter without data
    added = np.sum(response**2 * _prior_pull(mode, prior, information, flat), axis=1)
    gains = np.sign(projector @ mode) * (np.sqrt(1 + added / variances) - 1) / 2
    return Lean(gains, np.sqrt(variances), flat)


def effective_clusters(clusters: Clusters) -> float:
    """Count the clusters, discounting those with few games (Kish's formula)."""
    return float(clusters.tally.field.effective[0])


def widening(corrected: Likelihood, covariance: Floats, independent: Floats) -> float:
    """Return the median ratio of the centred strengths' widths under two covariances."""
    to_strengths = corrected.layout.player_map[corrected.active].T.toarray()
    centred = to_strengths - to_strengths.mean(axis=1, keepdims=True)
    wide, narrow = (np.sum(centred * (each @ centred), 0) for each in (covariance, independent))
    return float(np.sqrt(np.median(wide / narrow)))


def _few_clusters(clusters: Clusters) -> Floats:
    """Doubt the spread of a player that is in far fewer clusters than the field."""
    return exposure(clusters).clusters ** -2.0 - effective_clusters(clusters) ** -2.0


def _unseen_upset(clusters: Clusters) -> Floats:
    """Doubt the spread of a player whose rarer outcome is less than one cluster of the other.

    One that solved nothing has nearly the same score on every question, which looks like certainty.
    """
    wins, losses = clusters.tally.wins, clusters.tally.losses
    won, lost = wins.total, losses.total
    common = np.where(won >= lost, wins.effective, losses.effective)
    return 1 - np.minimum(won, lost) / np.maximum(np.maximum(won, lost), 1e-300) * common


def _unseen_disagreement(clusters: Clusters) -> Floats:
    """Add a few clusters whose games all go one way, before results may count as paired.

    Games that balance each other, or soft votes, vary less than independent wins. So does a sample
    that has missed a rare kind of cluster, and only many clusters tell the two apart.
    """
    players = exposure(clusters)
    # A baseline plays in every game, and would pass its larger allowance on to each opponent.
    sizes = np.minimum(players.games_per_cluster, np.sort(players.games_per_cluster)[-2])
    return UNSEEN_CLUSTERS * sizes / players.clusters


def _pooling(clusters: Clusters) -> Floats:
    """Say how far a player's spread rises toward the field's: more, the less evidence it has."""
    evidence = np.minimum(clusters.tally.wins.effective, clusters.tally.losses.effective)
    return PRIOR_CLUSTERS / (PRIOR_CLUSTERS + evidence)


def _prior_pull(mode: Floats, prior: Floats, information: Floats, flat: Floats) -> Floats:
    """Allow for the prior's pull on a player far out in its tail.

    The sandwich takes the square of that pull to be its average, the prior's precision; this is
    the excess. The mode has been pulled in already, so the pull is taken one Newton step nearer
    to what the games alone say.
    """
    pull = prior @ mode
    step = np.linalg.solve(information + flat @ flat.T, pull - flat @ (flat.T @ pull))
    reach = prior.diagonal() ** -0.5  # where games are few, the step is mostly noise
    return np.maximum((prior @ (mode + step.clip(-reach, reach))) ** 2 - prior.diagonal(), 0)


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


def _small_sample_factor(clusters: float) -> float:
    """Widen a variance estimated from few clusters as Student's t widens a 95% interval."""
    freedom = max(clusters - 1, 1)
    return float((freedom + 1) / freedom * (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2)


def _inverse_root(information: Floats) -> Floats:
    """Return W with W' H W = I over the directions that have data."""
    diagonal = information.diagonal()
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    values, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    kept = values > 1e-9
    return scale[:, None] * vectors[:, kept] / np.sqrt(values[kept])


def _spread(clusters: Clusters, mode: Floats) -> Floats:
    """Estimate the score's covariance; with crossed clusters, as Cameron, Gelbach and Miller do."""
    spread = _scatter(clusters, mode)
    if (crossing := clusters.crossing) is None:
        return spread
    spread += _scatter(crossing.other, mode) - _scatter(crossing.cells, mode)
    values, vectors = np.linalg.eigh(spread)
    return (vectors * values.clip(0)) @ vectors.T


def _scatter(clusters: Clusters, mode: Floats) -> Floats:
    """Sum the outer products of the clusters' scores, about their mean."""
    total, products = np.zeros(len(mode)), np.zeros((len(mode), len(mode)))
    for block in clusters.blocks():
        scores = block.scores(mode)
        total += scores.sum(axis=0)
        products += _dense(scores.T @ scores)
    return products - np.outer(total, total) / clusters.tally.clusters


def _dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix
