"""Simulated leagues whose games are chosen, or drawn at random."""

import numpy as np
from scipy.special import expit

from credrank.uncertainty.pairing import informative_pairs


def posterior(wins, start, prior_sd):
    games, means = wins + wins.T, start
    for _ in range(3):
        chance = expit(means[:, None] - means)
        curvature = games * chance * chance.T
        precision = np.diag(curvature.sum(axis=1) + prior_sd**-2) - curvature
        slope = (wins - games * chance).sum(axis=1) - means / prior_sd**2
        means = means + np.linalg.solve(precision, slope)
    return means, np.linalg.inv(precision)


def rank_errors(strengths, prior_sd, rounds, chosen, rng):
    """The mean distance of a player from its true rank, after each round of one game per player."""
    players = len(strengths)
    wins, means, errors = np.zeros((players, players)), np.zeros(players), []
    covariance = None
    for _ in range(rounds):
        if chosen and covariance is not None:
            a, b = np.array([pick[:2] for pick in informative_pairs(means, covariance, players)]).T
        else:
            a = rng.integers(players, size=players)
            b = (a + rng.integers(1, players, size=players)) % players
        won = rng.random(players) < expit(strengths[a] - strengths[b])
        np.add.at(wins, (np.where(won, a, b), np.where(won, b, a)), 1)
        means, covariance = posterior(wins, means, prior_sd)
        errors.append(np.abs(means.argsort().argsort() - strengths.argsort().argsort()).mean())
    return errors
