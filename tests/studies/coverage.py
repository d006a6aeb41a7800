"""Scoring the intervals of many fits against a known truth."""

import numpy as np
import pandas as pd
from tqdm import tqdm

import credrank as cr
from credrank.uncertainty.intervals import describe

PAIRS = 200  # drawn afresh for each repeat, where the field has more


def holds(draws, truth):
    """Whether each column's HDI holds its truth, and how wide it is."""
    bounds = describe(draws, 0.95)
    low, high = bounds["hdi_low"], bounds["hdi_high"]
    return (low <= truth) & (truth <= high), high - low


def differences(values, pairs):
    return values[..., pairs[:, 0]] - values[..., pairs[:, 1]]


def ranks_hold(ranking, truth):
    """Whether the simultaneous intervals hold every true rank, and the whole range of a tie."""
    ranks = ranking.rank_intervals().loc[list(ranking.players)]
    gaps = truth[:, None] - truth
    first, last = 1 + (gaps < -1e-9).sum(axis=1), len(truth) - (gaps > 1e-9).sum(axis=1)
    return ((ranks.simultaneous_low <= first) & (last <= ranks.simultaneous_high)).all()


def judge(fit, world, rng):
    """Score one fit against the truth."""
    truth = world.truth
    draws = fit.idata.posterior["strength"].values.reshape(-1, len(truth))
    pairs = rng.permutation(np.transpose(np.triu_indices(len(truth), 1)))[:PAIRS]
    stats = fit.idata.sample_stats
    held, widths = holds(draws, truth)
    scores = {
        "players": held,
        "widths": widths,
        "pairs": holds(differences(draws, pairs), differences(truth, pairs))[0].mean(),
        "ranks": ranks_hold(fit, truth),
        # A second tier opens exactly when some player is clearly below another.
        "split": fit.clearly_above().any(axis=None),
        "divergences": int(stats["diverging"].sum()),
        "split_hmc": "sampler" in stats.attrs,
        "resampled": "sampler" not in stats.attrs and stats.attrs["target_accept"] > 0.8,
    }
    if world.win_rates is not None:
        rates = fit.win_rates(fit.players[0]).loc[list(fit.players[1:])]
        scores["rates"] = np.mean(
            (rates.hdi_low <= world.win_rates) & (world.win_rates <= rates.hdi_high)
        )
    approximation = fit.run.approximation
    if world.clones is not None and approximation.steps:
        apart = differences(truth, world.clones)
        held, width = holds(differences(draws, world.clones), apart)
        weight_alone = approximation.unreshaped(draws)
        _, unshaped = holds(differences(weight_alone, world.clones), apart)
        scores |= {"clones": held.mean(), "clone_width": (width / unshaped).mean()}
    return scores


def study(world, repeats, **options):
    """One row of scores for each data set; equal `repeats` give the same data sets."""
    rows = []
    for repeat in tqdm(range(repeats), leave=False, delay=2, disable=None):
        rng = np.random.default_rng([1, repeat])
        fit = cr.fit(world.draw(rng), seed=repeat, progress=False, **world.options, **options)
        rows.append(judge(fit, world, rng))
    return pd.DataFrame(rows)
