"""Simulated boards with known accuracies and heavy-tailed costs."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

import credrank as cr

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


def board(rng, abilities, questions=100, trials=1, size=1, spread=0.0):
    """Questions come in clusters of one difficulty. `spread` varies how well they discriminate."""
    hard = rng.normal(0, 1.5, questions // size).repeat(size)
    sharp = rng.lognormal(0, spread, questions)
    chances = expit(sharp * (np.c_[abilities] - hard))
    scores = 1.0 * (rng.random((*chances.shape, trials)) < chances[..., None])
    cluster = np.arange(questions) // size if size > 1 else None
    return cr.Responses.from_array(scores, cluster=cluster), chances, hard


def accuracies(abilities):
    return expit(np.c_[abilities] - 1.5 * _NODES) @ _WEIGHTS / _WEIGHTS.sum()


def lognormal(sd):
    return lambda rng, shape: rng.lognormal(-(sd**2) / 2, sd, shape)


def pareto(rng, shape):
    return (1 + rng.pareto(2.5, shape)) * 1.5 / 2.5


# Each has a mean of 1.
TAILS = {
    "Log-normal, sd 0.5": lognormal(0.5),
    "Log-normal, sd 1.3": lognormal(1.3),
    "Pareto, 2.5": pareto,
}


def costly_board(rng, tail, players=12, questions=100, link=1.0):
    """Better players tend to cost more, and hard questions cost everyone more."""
    abilities = rng.normal(0, 0.7, players)
    means = np.exp(link * abilities + rng.normal(0, 0.6, players))
    data, _, hard = board(rng, abilities, questions)
    costs = np.c_[means] * np.exp(0.3 * hard - 0.45**2 / 2) * tail(rng, data.trials.shape)
    return replace(data, costs=costs).noted(columns={"cost": ["usd"]}), accuracies(abilities), means


def undominated(quality, cost):
    return ~((quality > np.c_[quality]) & (cost <= np.c_[cost])).any(axis=1)
