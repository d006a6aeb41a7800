"""Small data sets, and tolerances that come from the Monte Carlo error."""

import numpy as np
from arviz_stats.base import array_stats

import credrank as cr

# Four standard errors: one false alarm in 16,000 comparisons.
ERRORS = 4


def table(*results, players=None):
    """A win table from results such as ("ash", "birch", 3, 0)."""
    players = players or list(dict.fromkeys(name for result in results for name in result[:2]))
    wins = np.zeros((len(players), len(players)))
    for a, b, won, lost in results:
        wins[players.index(a), players.index(b)] += won
        wins[players.index(b), players.index(a)] += lost
    return cr.WinTable.from_matrix(wins, players=players)


def chains(idata, name="strength"):
    """Draws as (..., chain, draw)."""
    return np.moveaxis(idata.posterior[name].values, (0, 1), (-2, -1))


def estimate(draws, statistic):
    """The mean or sd of draws of shape (..., chain, draw), and its Monte Carlo error."""
    mean = draws.mean(axis=(-2, -1), keepdims=True)
    if statistic == "mean":
        return mean[..., 0, 0], array_stats.mcse(draws)
    # Under NUTS the squares mix more slowly than the draws, so take the error of their own mean.
    sd = draws.std(axis=(-2, -1))
    return sd, array_stats.mcse((draws - mean) ** 2) / (2 * sd)


def assert_moments(draws, *, slack=0.0, **expected):
    for statistic, wanted in expected.items():
        value, error = estimate(draws, statistic)
        assert np.all(np.abs(value - wanted) <= ERRORS * error + slack), (statistic, value, wanted)


def assert_same_posterior(first, second):
    for statistic in ("mean", "sd"):
        (one, error), (other, other_error) = estimate(first, statistic), estimate(second, statistic)
        assert np.all(np.abs(one - other) <= ERRORS * np.hypot(error, other_error)), statistic
