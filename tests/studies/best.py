"""Whether sets of contenders hold the true best."""

import numpy as np

import credrank as cr
from credrank.uncertainty.best import unrefuted
from tests.studies.coverage import ranks_hold


def candidates(ranking):
    """Each candidate's members, by name."""
    names, test = np.array(ranking.players), ranking._test._test
    likeliest = ranking.prob_top(1).sort_values(ascending=False, kind="stable")
    return {
        "First tier": ranking.summary().query("tier == 1").index,
        "P(best)": likeliest.index[: np.searchsorted(likeliest.cumsum(), 0.95 - 1e-12) + 1],
        "Hsu": names[unrefuted(test, np.arange(len(names)), 0.95)],
        "`best_set`": ranking.best_set(),
    }


def leaders(truth):
    return truth > truth.max() - 1e-9


def judge(ranking, truth):
    """Score one ranking. Any one of equal leaders could be the best, so their share counts."""
    best = np.array(ranking.players)[leaders(truth)]
    scores = {
        "ranks": ranks_hold(ranking, truth),
        "split": ranking.clearly_above().loc[best, best].any(axis=None),
    }
    for name, members in candidates(ranking).items():
        scores |= {("held", name): np.isin(best, members).mean(), ("size", name): len(members)}
    return scores


def fitted(world, repeat):
    data = world.draw(np.random.default_rng([1, repeat]))
    return cr.fit(data, seed=repeat, progress=False, **world.options)
