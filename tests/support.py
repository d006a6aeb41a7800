"""Small data sets, and tolerances that come from the Monte Carlo error."""

import numpy as np
from arviz_stats.base import array_stats

import credrank as cr
from credrank.model.variables import free_name, free_values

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


def assert_between(by_repeat, low, high=1.0):
    values = np.asarray(by_repeat, dtype=float)
    error = values.std(ddof=1) / np.sqrt(len(values))
    assert low - 3 * error <= values.mean() <= high + 3 * error


def assert_same_posterior(first, second):
    for statistic in ("mean", "sd"):
        (one, error), (other, other_error) = estimate(first, statistic), estimate(second, statistic)
        assert np.all(np.abs(one - other) <= ERRORS * np.hypot(error, other_error)), statistic


def uncompiled():
    """Options for PyMC's tools where compiling takes longer than the work. PyMC changes them."""
    return {"compile_kwargs": {"mode": "FAST_COMPILE"}, "progressbar": False}


def density_of(model):
    """Return the model's log density and gradient as a function of its untransformed values."""
    from pymc.model.transform.conditioning import remove_value_transforms
    from pymc.pytensorf import rewrite_pregrad
    from pytensor import grad

    plain = remove_value_transforms(model)
    outputs = [logp := plain.logp(), *grad(rewrite_pregrad(logp), plain.value_vars)]
    evaluate = plain.compile_fn(outputs, inputs=plain.value_vars, mode="FAST_COMPILE")

    def density(values):
        logp, *slopes = evaluate({name: np.asarray(each) for name, each in values.items()})
        names = (each.name for each in plain.value_vars)
        return logp, dict(zip(names, map(np.ravel, slopes), strict=True))

    return density


def assert_mode_of_its_model(fit, density=None):
    """The mode that the NumPy likelihood found, or that a file held, is the graph's."""
    design, found = fit.run.design, fit.run.approximation
    point = free_values(design, found.mode, found.scales)
    _, slopes = (density or density_of(fit.model))(point)
    for name in (free_name(term, design) for term in design.layout.terms):
        # The search stops within a hundredth of a standard deviation.
        sds = chains(fit.idata, name).std(axis=(-2, -1))
        assert np.abs(slopes[name].ravel() * sds.ravel()).max() < 0.01


def jacobian(function, point, step=1e-5):
    """Differentiate by central differences: (outputs, inputs)."""
    moves = step * np.eye(len(point))
    return np.transpose([function(point + each) - function(point - each) for each in moves]) / (
        2 * step
    )
