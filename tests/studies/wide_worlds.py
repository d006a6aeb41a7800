"""Simulated fields of very many players, most with few games."""

import numpy as np
from scipy.special import expit

import credrank as cr
from tests.studies.drift_worlds import START, STEP, STEPS_A_YEAR, League


def wide_field(rng, players, each=10, repeats=1, tails=None, keen=0):
    """With `repeats`, each meeting is a cluster of so many games with one result, more or less.

    With `keen`, the stronger a player is, the more it plays.
    """
    truth = rng.standard_t(tails, players) * 0.8 if tails else rng.normal(size=players)
    effort = rng.lognormal(keen * truth, 1.2)
    a, b = rng.choice(players, (2, players * each // 2), p=effort / effort.sum())
    a, b = a[a != b].repeat(repeats), b[a != b].repeat(repeats)
    log = _played(rng, players, a, b, truth[a] - truth[b], repeats)
    return log, truth - truth[np.unique([a, b])].mean()


def wide_league(change, rng, players, each=20, repeats=1, years=10):
    """Such a field over the years, with strengths that follow one of `drift_worlds`' changes."""
    weeks, effort = years * STEPS_A_YEAR, rng.lognormal(0, 1.2, players)
    paths = rng.normal(0, 0.8, players) + change(weeks, players, rng)
    a, b = rng.choice(players, (2, players * each // 2), p=effort / effort.sum())
    a, b = a[a != b], b[a != b]
    a, b, week = (own.repeat(repeats) for own in (a, b, np.sort(rng.integers(weeks, size=len(a)))))
    log = _played(rng, players, a, b, paths[week, a] - paths[week, b], repeats, START + STEP * week)
    return League(log, paths)


def _played(rng, players, a, b, leads, repeats, dates=None):
    clusters = np.arange(len(a)) // repeats
    luck = np.where(rng.random(len(a)) < 0.8, rng.random(len(a))[clusters], rng.random(len(a)))
    return cr.Matches(
        players=tuple(map(str, range(players))),
        a=a,
        b=b,
        outcome=np.where(luck < expit(leads), 1, -1),
        clusters=clusters if repeats > 1 else None,
        dates=dates,
    )
