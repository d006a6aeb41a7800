"""The correction for games that share a question or a cluster; models/README.md derives it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

from credrank.model.clusters import Clusters, Matrix
from credrank.model.likelihood import Floats, Likelihood

# The observed spread between clusters is blended with this many clusters' worth of the spread
# that the weighted likelihood implies.
PRIOR_CLUSTERS = 10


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
    clump: Floats  # its games in a typical one: the variance factor if they all went together
    unmeasured: Floats  # from 0 to 1, how far the data fails to rule that out


def exposure(clusters: Clusters) -> Exposure:
    """Find the players whose dependence cannot be measured, and must be assumed."""
    wins, losses = clusters.records
    count = np.maximum(_kish(wins + losses), 1)
    won, lost = (np.asarray(each.sum(axis=0)) for each in (wins, losses))
    few_clusters = count**-2.0 - effective_clusters(clusters) ** -2.0
    # The rarer outcome, in typical clusters of the other. Under 1, one more cluster could undo it.
    common = np.where(won >= lost, _kish(wins), _kish(losses))
    rarer = np.minimum(won, lost) / np.maximum(np.maximum(won, lost), 1e-300) * common
    return Exposure(count, (won + lost) / count, np.maximum(few_clusters, 1 - rarer).clip(0, 1))


def weigh(clusters: Clusters, mode: Floats) -> Weighting:
    """Find the weight that gives the likelihood the score's average spread."""
    information = clusters.likelihood.information(mode).toarray()
    scores = clusters.scores(mode)
    count = scores.shape[0]
    total = scores.sum(axis=0)
    spread = _dense(scores.T @ scores) - np.outer(total, total) / count
    whiten = _inverse_root(information)
    trace = float(np.sum(whiten * (spread @ whiten)))
    games, effective, cap = _games(clusters), effective_clusters(clusters), clusters.max_weight
    # However alike its games are, a cluster is worth at least one of them.
    floor = min(float(games.sum() / (games @ games)), cap)
    if trace * cap < 1e-9:
        # Among few clusters, agreement may be chance.
        weight = cap if effective > PRIOR_CLUSTERS else floor
        return Weighting(weight, "flat", weight * information)
    # A contrast whose games all went one way shows no spread, however dependent they are.
    directions = whiten.shape[1] - clusters.likelihood.one_sided
    if directions <= 0:
        return Weighting(floor, "floor", floor * information)
    excess = trace / directions
    unmeasured = exposure(clusters).unmeasured[clusters.likelihood.active].min()
    free = 1 / max(excess * _small_sample_factor(effective), unmeasured / floor)
    weight = min(max(free, floor), cap)
    bound = "cap" if free > cap else "floor" if free < floor else ""
    return Weighting(weight, bound, weight * spread / excess)


def reshaping(clusters: Clusters, mode: Floats, weighting: Weighting, variance: float) -> Floats:
    """Return the linear map from the weighted posterior's shape to the sandwich's."""
    likelihood = clusters.likelihood
    information = weighting.weight * likelihood.information(mode).toarray()
    prior = likelihood.prior_precision(variance)
    informative = np.count_nonzero(_games(clusters))
    trust = informative / (informative + PRIOR_CLUSTERS)
    observed = weighting.spread + _rare_event_spread(clusters, mode, weighting, information)
    change = trust * (observed - information) + _outlier_spread(mode, prior, information)

    values, vectors = np.linalg.eigh(information + np.diag(prior))
    root, inverse_root = ((vectors * values**power) @ vectors.T for power in (0.5, -0.5))
    values, vectors = np.linalg.eigh(inverse_root @ change @ inverse_root)
    stretch = (vectors * np.sqrt(np.maximum(1 + values, 0))) @ vectors.T
    return inverse_root @ stretch @ root


def effective_clusters(clusters: Clusters) -> float:
    """Count the clusters, discounting those with few games (Kish's formula)."""
    games = _games(clusters)
    return float(_kish(games[:, None])[0])


def widening(corrected: Likelihood, covariance: Floats, independent: Floats) -> float:
    """Return the median ratio of the centred strengths' widths under two covariances."""
    to_strengths = corrected.strengths(np.eye(corrected.size))[:, corrected.active]
    centred = to_strengths - to_strengths.mean(axis=1, keepdims=True)
    wide, narrow = (np.sum(centred * (each @ centred), 0) for each in (covariance, independent))
    return float(np.sqrt(np.median(wide / narrow)))


def _rare_event_spread(
    clusters: Clusters, mode: Floats, weighting: Weighting, information: Floats
) -> Floats:
    """Restore the spread of players whose wins, or losses, come from a few clusters.

    A player that solved nothing has the same score on every question, which looks like
    certainty. Such a player keeps the spread that the weighted likelihood gives it or, where
    nothing rules it out, that of games which all go together within a cluster.
    """
    likelihood = clusters.likelihood
    evidence = np.minimum(*map(_kish, clusters.records))
    expected = information.diagonal()[: likelihood.players]
    seen = weighting.spread.diagonal()[: likelihood.players]
    ratio, players = seen / np.where(expected > 0, expected, 1), exposure(clusters)
    share = np.maximum(
        (1 - ratio) * PRIOR_CLUSTERS / (PRIOR_CLUSTERS + evidence),
        (weighting.weight * players.clump - ratio) * players.unmeasured,
    ).clip(0)
    games = likelihood.games * np.maximum(share[likelihood.a], share[likelihood.b])
    return weighting.weight * likelihood.information(mode, games).toarray()


def _outlier_spread(mode: Floats, prior: Floats, information: Floats) -> Floats:
    """Allow for the prior's pull on a player far out in its tail.

    The sandwich takes the square of that pull to be its average, the prior's precision.
    Where the actual square is larger, it is used, in the directions that have data.
    """
    excess = np.maximum((prior * mode) ** 2 - prior, 0)
    basis, _ = np.linalg.qr(information @ _inverse_root(information))
    projector = basis @ basis.T
    return (projector * excess) @ projector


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


def _games(clusters: Clusters) -> Floats:
    return np.asarray(clusters.records[0].sum(axis=1))


def _kish(amounts: Matrix) -> Floats:
    squares = np.asarray((amounts * amounts).sum(axis=0))
    return np.asarray(amounts.sum(axis=0)) ** 2 / np.where(squares > 0, squares, 1)


def _dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix
