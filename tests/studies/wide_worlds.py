"""Simulated fields of very many players, most with few games."""

import numpy as np
from scipy.special import expit

import credrank as cr


def wide_field(rng, players, each=10, repeats=1, tails=None):
    """With `repeats`, each meeting is a cluster of so many games with one result, more or less."""
    truth = rng.standard_t(tails, players) * 0.8 if tails else rng.normal(size=players)
    effort = rng.lognormal(0, 1.2, players)
    a, b = rng.choice(players, (2, players * each // 2), p=effort / effort.sum())
    a, b = a[a != b].repeat(repeats), b[a != b].repeat(repeats)
    clusters = np.arange(len(a)) // repeats
    luck = np.where(rng.random(len(a)) < 0.8, rng.random(len(a))[clusters], rng.random(len(a)))
    outcome = np.where(luck < expit(truth[a] - truth[b]), 1, -1)
    names = tuple(map(str, range(players)))
    log = cr.Matches(
        players=names, a=a, b=b, outcome=outcome, clusters=clusters if repeats > 1 else None
    )
    return log, truth - truth[np.unique([a, b])].mean()
