"""Real files and simulated populations of scores on any scale."""

from functools import partial

import numpy as np
import pandas as pd

import credrank as cr
from tests.studies.worlds import POOL, World, bradley_terry

FILES = {
    "swebench-verified.jsonl": {},
    "ucr-85.csv": {
        "player": "classifier_name",
        "question": "dataset_name",
        "score": "accuracy",
        "better": "higher",
    },
    "nascar-2002.csv": {
        "player": "driver",
        "question": "race",
        "score": "position",
        "better": "lower",
    },
}


def expected_wins(scores):
    """Count the row's wins over the column where higher is better, without credrank."""
    wins = [(own[:, :, None] > scores[:, :, None]).mean(axis=(2, 3)).sum(axis=1) for own in scores]
    return np.array(wins)


def from_pool(scores, better, questions, per_cluster=1):
    """Draw questions, or runs of them, from a pool of (player, question, trial) scores."""

    def draw(rng):
        starts = rng.integers(POOL // per_cluster, size=questions // per_cluster)
        picked = scores[:, (starts[:, None] * per_cluster + np.arange(per_cluster)).ravel()]
        cluster = np.arange(questions) // per_cluster if per_cluster > 1 else None
        return cr.Responses.from_array(picked, better=better, cluster=cluster)

    return World(bradley_terry(expected_wins(scores if better == "higher" else -scores)), draw)


def latencies(players=10, questions=80, trials=3):
    """Skewed times, in which each player has its own knack for each question and its own noise."""
    rng = np.random.default_rng(0)
    usual = np.linspace(1, -1, players)[:, None] + rng.normal(0, 2, POOL)
    usual += rng.normal(0, 0.8, usual.shape)
    noise = rng.standard_t(3, (players, POOL, trials)) * rng.uniform(0.2, 1, (players, 1, 1))
    return from_pool(np.exp((usual[..., None] + noise).clip(-50, 50)), "lower", questions)


def grades(players=8, questions=160):
    """Marks from 1 to 10 with many ties at the top, for the two turns of each conversation."""
    rng = np.random.default_rng(0)
    knack = rng.normal(0, 1.2, (players, POOL // 2)) + rng.normal(0, 1.5, POOL // 2)
    marks = np.linspace(6.5, 9, players)[:, None] + knack.repeat(2, axis=1)
    marks = (marks + rng.normal(0, 1, marks.shape)).round().clip(1, 10)
    return from_pool(marks[..., None], "higher", questions, per_cluster=2)


def races(players=20, questions=80):
    """Plackett-Luce orders, in which each driver starts from 40 to 100% of the races."""
    rng = np.random.default_rng(0)
    pace = np.linspace(-1, 1, players)[:, None] + rng.gumbel(size=(players, POOL))
    absent = rng.random(pace.shape) > rng.uniform(0.4, 1, (players, 1))
    places = pd.DataFrame(pace).mask(absent).rank(ascending=False).to_numpy()
    return from_pool(places[..., None], "lower", questions)


WORLDS = {
    "Latencies, 10 x 80 x 3": latencies,
    "Latencies, 2 x 80 x 3": partial(latencies, 2),
    "Grades in 80 clusters of 2, 8 x 160 x 1": grades,
    "Races with absences, 20 x 80 x 1": races,
}
