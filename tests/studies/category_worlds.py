"""Populations of questions in categories, with the truth of every cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import credrank as cr
from credrank.uncertainty.intervals import describe
from tests.studies.public_data import data_file
from tests.studies.worlds import bradley_terry

# Fewer draws than the default, which the studies' many fits do not need.
SAMPLING = {"chains": 2, "draws": 400, "tune": 200, "progress": False}


@dataclass(frozen=True)
class World:
    """For each category, a pool of chances (players, questions) and the number to draw."""

    pools: list
    sizes: list
    marked: tuple | None = None  # a cell of special interest
    partial: bool = False  # whether the chances are the scores themselves

    @property
    def truth(self):
        return np.array([bradley_terry(pool @ (1 - pool).T) for pool in self.pools])

    def draw(self, rng):
        picked = np.hstack(
            [
                pool[:, rng.integers(pool.shape[1], size=size)]
                for pool, size in zip(self.pools, self.sizes, strict=True)
            ]
        )
        labels = np.repeat(np.arange(len(self.sizes)), self.sizes)
        scores = picked if self.partial else rng.random(picked.shape) < picked
        return cr.Responses.from_array(scores, category=labels)


def mmlu_pro(size):
    """The questions that all of the models answered, but for one that lacks many."""
    data = cr.read(data_file("mmlu-pro.csv"), category="category")
    scores = data.mean_scores[data.trials.mean(axis=1) > 0.95]
    whole = ~np.isnan(scores).any(axis=0)
    pools = [scores[:, whole & (data.categories == name)] for name in data.categories.categories]
    return World(pools, [size] * len(pools))


def mmlu_redux(size, subjects=19):
    """Every third subject; half a question for each model keeps the truth finite."""
    table = pd.read_csv(data_file("mmlu-redux.csv"), index_col="question").drop(
        columns="error_type"
    )
    pools = np.split(table.to_numpy(float).T, len(table) // 100, axis=1)[:: 57 // subjects]
    return World([np.c_[pool, np.full(len(pool), 0.5)] for pool in pools], [size] * len(pools))


def simulated(
    sizes, *, spread=0.3, specialist=0.0, solved=0.0, players=15, unequal=0.0, partial=False
):
    rng, pools = np.random.default_rng(0), []
    for category in range(len(sizes)):
        ability = np.linspace(-1.2, 1.2, players) + rng.normal(0, spread, players)
        if category == 0:
            ability += solved
            ability[2:3] += specialist
        ability += unequal * np.linspace(-1, 1, len(sizes))[category]
        knack = rng.normal(0, 0.7, (players, 20_000))
        pools.append(expit(ability[:, None] + knack - rng.normal(0, 1.3, 20_000)))
    return World(pools, list(sizes), (0, 2) if specialist else None, partial)


WORLDS: dict[str, Callable] = {
    "MMLU-Pro, 20 a category": lambda: mmlu_pro(20),
    "MMLU-Pro, 100 a category": lambda: mmlu_pro(100),
    "Simulated: no real differences": lambda: simulated([60] * 8, spread=0),
    "Simulated: one specialist": lambda: simulated([60] * 8, spread=0.1, specialist=2.5),
    "Simulated: a nearly solved category": lambda: simulated([60] * 8, solved=4.5),
    "Simulated: sizes from 1 to 1,000": lambda: simulated([1, 3, 10, 30, 100, 300, 1000]),
    "Simulated: 4 models": lambda: simulated([60] * 6, spread=0.5, players=4),
    "Simulated: 2 models": lambda: simulated([60] * 6, spread=0.5, players=2),
    "Simulated: 6 models, from 3% to 97% right": lambda: simulated(
        [60] * 6, spread=0.5, players=6, unequal=4.5
    ),
    "Simulated: 6 models, partial credit": lambda: simulated([40] * 6, players=6, partial=True),
    "Simulated: all three": lambda: simulated(
        [40] * 6, spread=0.5, players=4, unequal=3.5, partial=True
    ),
    "MMLU-Redux, 14 models, 19 subjects of 100": lambda: mmlu_redux(100),
}


def held(ranking, truth):
    found = describe(ranking.draws().to_numpy(), 0.95)
    return found["mean"], (found["hdi_low"] <= truth) & (truth <= found["hdi_high"])


def judge(world, truth, seed, peers):
    data = world.draw(np.random.default_rng([2, seed]))
    fit, names = cr.fit(data, seed=seed, **SAMPLING), list(data.categories.categories)
    means, hits = zip(
        *(held(fit.at(category=name), own) for name, own in zip(names, truth, strict=True)),
        strict=True,
    )
    row = {
        "hits": np.array(hits),
        "overall": held(fit, np.average(truth, axis=0, weights=world.sizes))[1].mean(),
        "equal": held(fit.at(weights="equal"), truth.mean(axis=0))[1].mean(),
        "pooled": np.mean((np.array(means) - truth) ** 2),
        "divergences": fit.diagnostics()["divergences"],
    }
    if peers:
        parts = [cr.Responses.from_array(data.scores[:, data.categories == name]) for name in names]
        apart = [cr.fit(part, seed=seed, **SAMPLING).draws().mean() for part in parts]
        one = cr.fit(data.scores, seed=seed, **SAMPLING).draws().mean().to_numpy()
        row |= {
            "separate": np.mean((np.array(apart) - truth) ** 2),
            "one": np.mean((one - truth) ** 2),
        }
    return row
