"""Agents that are a model in a scaffold, with few games each."""

import numpy as np
import pandas as pd

import credrank as cr
from tests.studies.coverage import holds

MODELS, SCAFFOLDS = 10, 5


def agents(rng, *, spreads=(0.9, 0.4, 0.3), tails=None, blank=0.0, games=600):
    """A log, the agents' features, and their strengths. With `tails`, models are Student's t."""
    model, scaffold = np.divmod(np.arange(MODELS * SCAFFOLDS), SCAFFOLDS)
    shared = rng.standard_t(tails, MODELS) if tails else rng.normal(size=MODELS)
    size = rng.normal(size=len(model))
    parts = shared[model], rng.normal(size=SCAFFOLDS)[scaffold], rng.normal(size=len(model))
    truth = np.array(spreads) @ parts + 0.4 * size
    table = pd.DataFrame(
        {
            "model": np.char.add("m", model.astype(str)),
            "scaffold": np.char.add("s", scaffold.astype(str)),
            "size": size,
        }
    )
    log = cr.simulate.matches(truth, games=games, seed=rng.integers(2**31))
    return log, table.mask(rng.random(table.shape) < blank), truth - truth.mean()


def judge(seed, **world):
    """The coverage, and the squared errors with and without the features."""
    log, table, truth = agents(np.random.default_rng([6, seed]), **world)
    draws = [
        cr.fit(log, features=each, seed=seed, chains=1).draws().to_numpy() for each in (table, None)
    ]
    return holds(draws[0], truth)[0].mean(), *(
        np.mean((d.mean(axis=0) - truth) ** 2) for d in draws
    )


WORLDS = {
    "As the model assumes": {},
    "A fifth of the cells blank": {"blank": 0.2},
    "Groups that do not matter": {"spreads": (0, 0, 1)},
    "Models with heavy tails": {"tails": 2},
}
