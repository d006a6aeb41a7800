"""A fit's model is an ordinary one, on which PyMC's and ArviZ's tools give right answers."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import credrank as cr
from credrank.model.backend import pm
from tests.support import ERRORS, assert_same_posterior, chains, table, uncompiled

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
SHORT = {"chains": 2, "draws": 500}


def reloaded(fit, folder):
    fit.save(folder / "fit.nc")
    return cr.load(folder / "fit.nc")


def with_log_likelihood(fit):
    return pm.compute_log_likelihood(fit.idata, model=fit.model, **uncompiled())


def test_the_graph_reads_like_the_maths():
    log = cr.simulate.matches([1, 0, -1], order_effect=0.3, seed=0)
    model = cr.build_model(log, order_effect=True)
    text = " ".join(model.str_repr().split())
    for line in (
        "raw_strength ~ Normal(0, scale)",
        "order_effect ~ Normal(0, 2)",
        "wins ~ Binomial",
    ):
        assert line in text
    assert [each.name for each in model.observed_RVs] == ["wins"]
    assert not model.potentials
    assert model.named_vars_to_dims["raw_strength"] == ("player",)
    assert model.coords["player"] == log.players


def test_the_documented_names_resolve(rich_fit):
    effects = "order_effect", "log_tie_odds", "covariate_effect", "feature_effect"
    for name in ("strength", "level", "scale", "parameters", *effects):
        assert rich_fit.model[name].name == name


def test_pm_sample_gives_the_same_posterior(rich_fit):
    idata = pm.sample(model=rich_fit.model, chains=2, cores=1, random_seed=0, progressbar=False)
    for name in rich_fit.idata.posterior.data_vars:
        assert_same_posterior(chains(idata, name), chains(rich_fit.idata, name))


def test_arviz_works_on_idata(responses_fit):
    import arviz as az
    import matplotlib.pyplot as plt

    idata = responses_fit.idata
    assert idata.posterior["strength"].dims == ("chain", "draw", "player")
    theirs = az.summary(idata, var_names=["strength"], round_to=6)
    ours = responses_fit.summary().loc[list(responses_fit.players)]
    for column in ("mean", "sd", "r_hat", "ess_bulk"):
        np.testing.assert_allclose(theirs[column].astype(float), ours[column], rtol=1e-4)
    plt.close("all")
    az.plot_forest(idata, var_names=["strength"], combined=True)
    assert plt.get_fignums()
    plt.close("all")


@pytest.mark.parametrize("prior_sd", [None, 3])
def test_predictive_sampling_uses_the_posterior(prior_sd, tmp_path):
    fit = reloaded(cr.fit(table(("ash", "birch", 939, 61)), prior_sd=prior_sd, **SHORT), tmp_path)
    assert fit.idata.observed_data["wins"].values.tolist() == [939]
    drawn = pm.sample_posterior_predictive(fit.idata, fit.model, random_seed=0, **uncompiled())
    shares, chances = (
        drawn.posterior_predictive["wins"].values / 1000,
        expit(2 * chains(fit.idata)[0]),
    )
    assert shares.mean() == pytest.approx(0.939, abs=0.003)
    # Each draw's games follow that draw's chance.
    z = (shares[..., 0] - chances) / np.sqrt(chances * (1 - chances) / 1000)
    assert abs(z.mean()) < ERRORS / np.sqrt(z.size)
    assert z.std() == pytest.approx(1, abs=ERRORS / np.sqrt(2 * z.size))


def test_new_games_can_be_set_and_predicted():
    fit = cr.fit(
        cr.simulate.matches([1, 0, -1], order_effect=0.5, seed=0), order_effect=True, **SHORT
    )
    with fit.model:
        games = {"player_a": [2], "player_b": [0], "a_is_first": [1.0], "games": [10_000]}
        pm.set_data(games, coords={"match": [0]})
        drawn = pm.sample_posterior_predictive(
            fit.idata, predictions=True, random_seed=0, **uncompiled()
        )
    share = drawn.predictions["wins"].values.mean() / 10_000
    assert share == pytest.approx(
        fit.win_probability(2, 0, first=True), abs=ERRORS * 0.5 / 1e7**0.5
    )


@pytest.mark.parametrize("name", ["rich_fit", "responses_fit"])
def test_the_tools_work_on_a_corrected_fit_after_loading(name, request, tmp_path):
    fit = reloaded(request.getfixturevalue(name), tmp_path)
    idata = fit.idata.isel(draw=slice(50))
    computed = pm.compute_deterministics(idata.posterior, model=fit.model, **uncompiled())
    assert {"strength", "level", "scale"} < set(computed)
    for variable in set(computed) - {"parameters"}:
        np.testing.assert_allclose(computed[variable], idata.posterior[variable], atol=1e-9)
    drawn = pm.sample_posterior_predictive(idata, fit.model, random_seed=0, **uncompiled())
    wins, observed = drawn.posterior_predictive["wins"].values, idata.observed_data["wins"].values
    totals = wins.sum(axis=2)
    assert (np.abs(totals.mean(axis=(0, 1)) - observed.sum(axis=0)) < totals.std(axis=(0, 1))).all()
    games = idata.constant_data["games"].values
    assert (wins.reshape(*wins.shape[:3], -1).sum(axis=-1) <= games + 1e-9).all()


def test_one_observation_is_a_match_of_a_short_log_and_otherwise_a_pairing(monkeypatch):
    log = cr.simulate.matches([1, 0, -1], games=200, tie_odds=0.5, seed=0)
    fit = cr.fit(log, ties="drop", draws=10)
    strengths, decisive = fit.draws().to_numpy(), log.outcome != 0
    chances = expit(log.outcome * (strengths[:, log.a] - strengths[:, log.b]))
    found = with_log_likelihood(fit).log_likelihood["wins"]
    assert found["match"].values.tolist() == np.flatnonzero(decisive).tolist()
    np.testing.assert_allclose(found.values.reshape(40, -1), np.log(chances[:, decisive]))

    monkeypatch.setattr("credrank.model.observations.MOST_SINGLE_MATCHES", 199)
    fit, rows = cr.fit(log, ties="drop", draws=10), log.win_table()
    chances = expit(strengths[:, rows.a] - strengths[:, rows.b])
    found = with_log_likelihood(fit).log_likelihood["wins"]
    wanted = stats.binom.logpmf(rows.wins_a, rows.wins_a + rows.wins_b, chances)
    np.testing.assert_allclose(found.values.reshape(40, -1), wanted)
    seated = cr.fit(log, ties="drop", order_effect=True, draws=10)
    assert seated.idata.observed_data.equals(fit.idata.observed_data)


@pytest.mark.parametrize("advantage", [0, 0.8])
def test_loo_tells_whether_home_advantage_earns_its_place(advantage):
    import arviz as az

    log = cr.simulate.matches([1, 0, -1], games=600, tie_odds=0.5, order_effect=advantage, seed=0)
    fits = {name: cr.fit(log, order_effect=name == "home", **SHORT) for name in ("home", "plain")}
    scored = {name: with_log_likelihood(fit) for name, fit in fits.items()}
    loo = az.loo(scored["home"], pointwise=True)
    assert float(loo.pareto_k.max()) < 0.7
    # Two differences, the order effect and the tie odds.
    assert (loo.p if hasattr(loo, "p") else loo.p_loo) == pytest.approx(4, abs=1)
    ranked = az.compare(scored)
    gap = abs(ranked["elpd_diff"].iloc[1]) / ranked["dse"].iloc[1]
    assert (ranked.index[0] == "home" and gap > 2) == bool(advantage)


def test_an_intervention_on_the_strengths_reaches_the_games():
    model = cr.build_model(table(("ash", "birch", 9000, 1000)), prior_sd=1)
    wins = pm.draw(
        pm.do(model, {"strength": [0.0, 0.0]})["wins"], mode="FAST_COMPILE", random_seed=0
    )
    assert wins == pytest.approx(5000, abs=ERRORS * 50)
    assert model["prior_sd"].get_value() == 1


def test_the_graph_is_the_same_at_every_size():
    from pytensor.graph.traversal import ancestors

    def nodes(players):
        data = cr.simulate.responses(np.arange(players) / players, seed=0)
        return len(list(ancestors([cr.build_model(data).logp()])))

    assert nodes(5) == nodes(40)


def test_a_change_to_one_model_reaches_neither_the_fit_nor_another_model(tmp_path):
    log = replace(cr.simulate.matches([1, 0], games=50, seed=0), clusters=np.arange(50) // 2)
    fit, other = cr.fit(log, draws=20), cr.build_model(log)
    before, weight = reloaded(fit, tmp_path), fit.diagnostics()["weight"]
    with fit.model:
        pm.Normal("mine")
        fit.model["player_a"].get_value(borrow=True)[:] = 1
        pm.set_data({"likelihood_weight": 0.0})
    fit.idata.posterior["strength"].values[:] = 0
    assert "mine" in fit.model
    for untouched in (reloaded(fit, tmp_path), pickle.loads(pickle.dumps(fit))):
        assert untouched.summary().equals(before.summary())
        assert untouched.provenance == before.provenance
    del fit.model
    for model in (fit.model, other):
        assert "mine" not in model
        assert model["likelihood_weight"].get_value() == weight
        assert set(model["player_a"].get_value()) == {0, 1}


def test_counts_past_32_bits_stay_whole():
    model = cr.build_model(table(("a", "b", 3e9, 2e9)))
    assert model["games"].get_value().tolist() == [5e9]


def test_using_the_model_prints_nothing():
    script = (
        "import credrank as cr\n"
        "model = cr.build_model(cr.simulate.responses([1, 0, -1], seed=0))\n"
        "model.compile_fn(model.replace_rvs_by_values([model['strength']])[0], "
        "inputs=model.value_vars)(model.initial_point())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_corrected_model_has_no_pointwise_log_likelihood(responses_fit):
    import pymc as pm

    with pytest.raises(cr.InputError, match=r"az\.loo and az\.compare would be invalid"):
        with_log_likelihood(responses_fit)
    with pm.Model() as own:
        cr.observe(responses_fit.data, pm.Normal("strength", shape=len(responses_fit.players)))
    with pytest.raises(cr.InputError, match="would be invalid"):
        pm.compute_log_likelihood(responses_fit.idata, model=own)
