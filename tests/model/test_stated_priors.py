"""A user's own priors, against posteriors that are known by quadrature."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import log_expit

import credrank as cr
from credrank import Prior
from credrank.reporting.methods import methods
from tests.inference.test_engines import assert_compiled_density_is_the_graphs, log
from tests.support import assert_moments, chains, table

DUEL, GRID = table(("a", "b", 7, 2)), np.linspace(-25, 25, 2001)
LIKELIHOOD = np.exp(7 * log_expit(GRID) + 2 * log_expit(-GRID))


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return {"mean": mean, "sd": np.sqrt(np.average((values - mean) ** 2, weights=weights))}


def gap(fit):
    return -np.diff(chains(fit.idata), axis=0)[0]


@pytest.mark.parametrize(
    ("prior", "known", "engine"),
    [
        (Prior("HalfNormal", sigma=0.5), stats.halfnorm(scale=0.5), "compiled"),
        (Prior("Exponential", lam=2), stats.expon(scale=0.5), "compiled"),
        (Prior("Gamma", alpha=3, beta=2), stats.gamma(3, scale=0.5), "compiled"),
        (Prior("InverseGamma", alpha=5, beta=2), stats.invgamma(5, scale=2), "compiled"),
        (Prior("LogNormal", mu=-1, sigma=0.5), stats.lognorm(0.5, scale=np.exp(-1)), "compiled"),
        (Prior("HalfCauchy", beta=0.5), stats.halfcauchy(scale=0.5), "compiled"),
        (Prior("Uniform", lower=0.1, upper=0.6), stats.uniform(0.1, 0.5), "pymc"),
    ],
)
def test_a_prior_of_the_scale(prior, known, engine):
    scales = known.ppf((np.arange(2000) + 0.5) / 2000)[:, None]
    # The difference is drawn as so many of its prior's deviations, which a small scale needs.
    lead = np.sqrt(2) * scales * stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    weights = np.exp(7 * log_expit(lead) + 2 * log_expit(-lead))
    fit = cr.fit(DUEL, priors={"scale": prior})
    assert (fit.provenance["engine"], fit.priors["scale"]) == (engine, repr(prior))
    assert_moments(gap(fit), **moments(lead, weights))


def test_a_mean_and_a_spread_for_each_player():
    prior = Prior("Normal", mu={"a": -1, "b": 0.5}, sigma=pd.Series({"b": 0.3, "a": 0.4}))
    fit = cr.fit(DUEL, priors={"strength": prior})
    assert list(fit.priors) == ["strength"]
    assert_moments(gap(fit), **moments(GRID, LIKELIHOOD * stats.norm.pdf(GRID, -1.5, 0.5)))


def test_heavy_tails_go_to_pymc_and_survive_saving(tmp_path):
    fit = cr.fit(DUEL, priors={"strength": Prior("StudentT", nu=3, mu=0, sigma=0.3)})
    own = stats.t.pdf(GRID, 3, 0, 0.3)
    assert fit.provenance["engine"] == "pymc"
    assert_moments(gap(fit), **moments(GRID, LIKELIHOOD * np.convolve(own, own, "same")))
    fit.save(tmp_path / "fit.nc")
    loaded = cr.load(tmp_path / "fit.nc")
    assert (loaded.spec, loaded.priors) == (fit.spec, fit.priors)
    assert "StudentT(nu=3, mu=0, sigma=0.3)" in methods(loaded, None, 0.95)


EVERY = {
    "strength": Prior("Normal", mu={"0": 1, "3": -2}, sigma=0.5),
    "scale": Prior("HalfStudentT", nu=4, sigma=0.7),
    "order_effect": Prior("Normal", mu=0.3, sigma=0.1),
    "covariate_effect": Prior("Normal", mu={"length": 0.01}, sigma=0.002),
    "log_tie_odds": Prior("Normal", mu=-1, sigma=0.2),
}


@pytest.mark.parametrize("clustered", [False, True])
def test_the_compiled_density_is_the_graphs(clustered):
    features = pd.DataFrame({"x": [1, 3, 2, 8, 9]})
    fit = cr.fit(
        log(clustered), priors=EVERY, covariates=["length", "rest"], features=features, draws=20
    )
    assert fit.provenance["engine"] == "compiled"
    assert_compiled_density_is_the_graphs(fit)


def test_they_reach_laplaces_engine_held_out_fits_and_a_spec_file(tmp_path):
    tight = Prior("Normal", mu=0.02, sigma=1e-4)
    (tmp_path / "mine.toml").write_text(
        '[priors.covariate_effect]\ndistribution = "Normal"\nmu = 0.02\nsigma = 1e-4\n'
    )
    data = replace(log(False), dates=np.datetime64("2020-01-01") + np.arange(300))
    fit = cr.fit(data, spec=tmp_path / "mine.toml", covariates="length", dynamic=True)
    assert fit.spec.priors == {"covariate_effect": tight}
    assert fit.effects().loc["covariate_effect[length]", "mean"] == pytest.approx(0.02, abs=4e-4)
    plain = cr.fit(data, covariates="length", dynamic=True)
    losses = [cr.compare(each).holdout(folds=2)["log_loss"]["posterior"] for each in (plain, fit)]
    assert losses[0] < losses[1]


def test_an_earlier_fit_carries_its_games_forward():
    games = cr.simulate.matches([0.6, 0.3, 0, -0.3], games=4000, seed=0)
    first, second = games.take(np.arange(2000)), games.take(np.arange(2000, 4000))
    stepwise = cr.fit(second, priors={"strength": cr.fit(first, prior_sd=3)}).summary()
    at_once = cr.fit(games, prior_sd=3).summary()
    # Both have Monte Carlo errors of under 2% of a deviation, and the prior has its own.
    np.testing.assert_allclose(stepwise["mean"], at_once["mean"], atol=0.12 * at_once["sd"].max())
    np.testing.assert_allclose(stepwise["sd"], at_once["sd"], rtol=0.08)


def test_players_that_an_earlier_fit_lacks_get_the_default():
    earlier = cr.fit(table(("a", "b", 70, 20), ("b", "gone", 5, 5)))
    fit = cr.fit(table(("a", "b", 1, 1), ("b", "new", 1, 1)), priors={"strength": earlier})
    assert set(fit.spec.priors["strength"].arguments["mu"]) == {"a", "b"}
    assert "otherwise Normal(mu=0, sigma=scale)" in str(fit.priors)
    assert fit.prob_better("a", "b") > 0.95


def test_prior_draws_show_what_a_prior_says_of_ranks():
    import pymc as pm

    model = cr.build_model(DUEL, priors={"strength": Prior("Normal", mu={"a": 1, "b": 0})})
    draws = pm.sample_prior_predictive(2000, model=model, random_seed=0, var_names=["strength"])
    ranking = cr.Ranking.from_idata(draws)
    assert ranking.prob_top(1)["a"] == pytest.approx(stats.norm.cdf(0.5**0.5), abs=4 * 0.01)
    assert (ranking.warnings, "draws of the prior" in repr(ranking)) == ([], True)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"scales": Prior("HalfNormal")}, "Is it 'scale'"),
        ({"scale": Prior("Halfnormal")}, "Is it 'HalfNormal'"),
        ({"scale": Prior("Poisson", mu=1)}, "continuous"),
        ({"scale": Prior("Normal")}, "is positive"),
        ({"scale": Prior("Exponential", lam=-1)}, "PyMC cannot take"),
        ({"scale": Prior("Exponential", rate=1)}, "PyMC cannot take"),
        ({"scale": 1.5}, "must be a credrank.Prior"),
        ({"strength": Prior("Normal", sigma=0)}, "sigma must lie"),
        ({"strength": Prior("Normal", sd=1)}, "PyMC cannot take"),
        ({"strength": Prior("Normal", mu={"c": 1})}, "names 'c', which is no player"),
        ({"strength": Prior("Laplace", mu={"a": 1}, b=1)}, "lacks 'b'"),
        ({"strength": Prior("Normal"), "scale": Prior("HalfNormal")}, "has no 'scale'"),
        ({"order_effect": Prior("Normal")}, "needs games in which one side"),
    ],
)
def test_bad_priors_name_the_cause(priors, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(DUEL, priors=priors)
