"""Few or unequal clusters, and the cluster jackknife that their intervals are set beside."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

import credrank as cr
from tests.studies.public_data import data_file
from tests.studies.worlds import World, bradley_terry

# The sizes of SWE-bench Verified's repositories.
UNEQUAL = (231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1)


def questions_in(sizes, knack, players=12, reach=2.0):
    """Each model has a knack for each cluster, with this standard deviation."""
    abilities = np.linspace(-reach, reach, players)[:, None]

    def chances(rng, labels):
        own = rng.normal(0, knack, (players, labels.max() + 1))[:, labels]
        return expit(abilities + own - rng.normal(0, 1.5, len(labels)))

    def draw(rng):
        pool = chances(rng, labels := np.repeat(np.arange(len(sizes)), sizes))
        return cr.Responses.from_array(rng.random(pool.shape) < pool, cluster=labels)

    pool = chances(np.random.default_rng(0), np.arange(100_000))
    return World(bradley_terry(pool @ (1 - pool).T), draw)


def votes_in(sizes, knack, players=8, reach=1.5, absent=0.0):
    """Each player is `absent` from that share of the clusters."""
    strengths = np.linspace(-reach, reach, players)
    own = strengths[:, None] + np.random.default_rng(0).normal(0, knack, (players, 10_000))

    def draw(rng):
        labels = np.repeat(np.arange(len(sizes)), sizes)
        away = (rng.random((len(sizes), players)) < absent)[labels]
        a, b = (rng.random((len(labels), players)) + away).argsort(axis=1)[:, :2].T
        kind = rng.integers(own.shape[1], size=len(sizes))[labels]
        won = rng.random(len(a)) < expit(own[a, kind] - own[b, kind])
        names = tuple(map(str, range(players)))
        return cr.Matches(players=names, a=a, b=b, outcome=2 * won - 1, clusters=labels)

    return World(
        bradley_terry(expit(own[:, None] - own).mean(axis=2) * (1 - np.eye(players))), draw
    )


def by_repository():
    table = pd.read_csv(data_file("swebench-costs.csv.gz"), usecols=["model", "task", "resolved"])
    return cr.read(table, cluster=lambda task: task.split("__")[0])


def repositories():
    """The real repositories are the population, and are drawn with replacement."""
    data = by_repository()
    right, count = data.successes, data.clusters.max() + 1

    def draw(rng):
        picked = [np.flatnonzero(data.clusters == at) for at in rng.integers(count, size=count)]
        labels = np.repeat(np.arange(count), list(map(len, picked)))
        return cr.Responses.from_array(right[:, np.concatenate(picked)], cluster=labels)

    return World(bradley_terry(right @ (1 - right).T), draw)


def jackknife(data):
    """The strengths without each cluster in turn, and with all; a trace of a win bounds them."""

    def strengths(rows):
        wins = data.take(np.flatnonzero(rows)).win_table().wins.to_numpy()
        return bradley_terry(wins + 0.01)

    without = [strengths(data.clusters != at) for at in range(data.clusters.max() + 1)]
    return np.array(without), strengths(data.clusters >= 0)


def half_width(without):
    count = len(without)
    return stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * without.var(axis=0))


FEW_CLUSTERS = {
    "SWE-bench's 12 repositories, 25 models": repositories,
    "500 questions in clusters of 1 to 231, no knack": partial(questions_in, UNEQUAL, 0),
    "The same, with a knack of 0.3": partial(questions_in, UNEQUAL, 0.3),
    "The same, with a knack of 0.8": partial(questions_in, UNEQUAL, 0.8),
    "5 clusters of 80 questions": partial(questions_in, [80] * 5, 0.5),
    "2,000 votes in clusters of 4 to 924": partial(votes_in, 4 * np.array(UNEQUAL), 0.5),
    "6 clusters of 200 votes": partial(votes_in, [200] * 6, 0.5),
    "13 prompts of 500 votes, 40 close models that each miss half": partial(
        votes_in, [500] * 13, 1.0, 40, 0.8, 0.5
    ),
    "8 clusters of 10 questions, 30 close models": partial(questions_in, [10] * 8, 0.6, 30, 0.6),
}
