"""Simulation-based calibration: the rank of a truth that was drawn from the prior."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax
from tqdm import tqdm

import credrank as cr

PLAYERS, GAMES, KEPT, BINS = 6, 80, 99, 10
# Nothing is chosen from the data, so the fit's prior is the one that the truth is drawn from.
GENERATIVE = {
    "scale_prior": "half-normal",
    "circuits": False,
    "outliers": False,
    "order_effect": False,
}
MODELS = {
    "Fixed scale": {"prior_sd": 1.0},
    "Learned scale": {},
    "Davidson ties": {"ties": "davidson"},
    "Five grades": {"ties": "ordinal"},
    "Order effect, a third of games neutral": {"order_effect": True},
    "Ties, order, a covariate and a feature": {
        "ties": "davidson",
        "order_effect": True,
        "covariates": ["lead"],
        "features": pd.DataFrame({"size": np.arange(PLAYERS) ** 2.0}),
    },
}


def simulate(options, rng):
    """A match log, and the true value of each variable."""
    a = rng.integers(PLAYERS, size=GAMES)
    b = (a + rng.integers(1, PLAYERS, size=GAMES)) % PLAYERS
    neutral, covariate = np.arange(GAMES) % 3 == 0, rng.normal(5, 20, GAMES)
    truth = {}
    if "prior_sd" not in options:
        truth["scale"] = abs(rng.normal(0, 2))
    strengths = rng.normal(0, truth.get("scale", options.get("prior_sd")), PLAYERS)
    if "features" in options:
        size = options["features"]["size"].to_numpy()
        truth["feature_effect"] = rng.normal(0, 2 / size.std())
        strengths += truth["feature_effect"] * (size - size.mean())
    lead = strengths[a] - strengths[b]
    if "order_effect" in options:
        truth["order_effect"] = rng.normal(0, 2)
        lead += truth["order_effect"] * ~neutral
    if "covariates" in options:
        truth["covariate_effect"] = rng.normal(0, 2 / np.sqrt(np.mean(covariate**2)))
        lead += truth["covariate_effect"] * covariate
    if options.get("ties") == "davidson":
        truth["log_tie_odds"] = rng.normal(0, 2)
    tie = np.full(GAMES, truth.get("log_tie_odds", -np.inf))
    chances = softmax(np.column_stack([lead / 2, tie, -lead / 2]), axis=1)
    truth |= {"strength": strengths[0] - strengths.mean(), "level": strengths.mean()}
    outcome, grades = 1 - rng.multinomial(1, chances).argmax(axis=1), None
    if options.get("ties") == "ordinal":
        steps = rng.normal(0, 2, 2)
        felt = lead + rng.logistic(size=GAMES)
        grades = np.sign(felt) * np.searchsorted(np.exp(steps).cumsum(), np.abs(felt))
        if not {1, 2} <= set(np.abs(grades)):
            # The fit takes its grades from the data. A choice by the data keeps ranks uniform.
            return simulate(options, rng)
        outcome = np.sign(grades)
        truth |= {"log_threshold_step[1]": steps[0], "log_threshold_step[2]": steps[1]}
    log = cr.Matches(
        players=tuple(map(str, range(PLAYERS))),
        a=a,
        b=b,
        outcome=outcome,
        grades=grades,
        neutral=neutral,
        covariates={"lead": covariate},
    )
    return log, truth


def draws_of(posterior, name):
    """The draws of a variable's first value, or of the nth in `name[n]`."""
    variable, _, nth = name.rstrip("]").partition("[")
    return posterior[variable].values.reshape(4000, -1)[:, int(nth or 1) - 1]


def ranks(options, repeats):
    """Each variable's rank from 0 to KEPT in each repeat, and the divergences."""
    rows, divergences = [], 0
    for repeat in tqdm(range(repeats), leave=False, delay=2, disable=None):
        log, truth = simulate(options, np.random.default_rng([2, repeat]))
        idata = cr.fit(log, seed=repeat, progress=False, spec=GENERATIVE, **options).idata
        divergences += int(idata.sample_stats["diverging"].sum())
        thinned = {name: draws_of(idata.posterior, name)[::40] for name in truth}
        rows.append({name: (thinned[name][:KEPT] < truth[name]).sum() for name in truth})
    return pd.DataFrame(rows), divergences


def uniformity(table):
    """The chi-squared p-value of each column of ranks."""
    return (table * BINS // (KEPT + 1)).apply(
        lambda column: stats.chisquare(np.bincount(column, minlength=BINS)).pvalue
    )
