"""`observe` in a user's model, and `Ranking.from_idata` on its draws."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from scipy.special import log_expit

import credrank as cr
from credrank.inference.own_correction import reshaped
from credrank.model.backend import pm
from tests.support import ERRORS, assert_same_posterior, chains, density_of, table

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
PAIR = table(("ash", "birch", 7, 2))


def draws(values, **coords):
    dims = "chain", "draw", *(coords or [f"strength_dim_{n}" for n in range(np.ndim(values) - 2)])
    return SimpleNamespace(posterior=xr.Dataset({"strength": (dims, values)}, coords))


def noise(*shape):
    return np.random.default_rng(0).normal(size=(2, 1000, *shape))


def log_likelihood(model, **values):
    prior = sum(stats.norm.logpdf(each).sum() for each in values.values())
    return density_of(model)(values)[0] - prior


def test_the_default_prior_gives_the_fit_with_its_correction(responses_fit, tmp_path):
    data = responses_fit.data
    with pm.Model(coords={"model": data.players[::-1]}):
        scale = pm.HalfNormal("scale", 2)
        cr.observe(data, pm.Normal("skill", 0, scale, dims="model"))
        idata = pm.sample(chains=2, nuts_sampler="nutpie", random_seed=0, progressbar=False)
    ranking = cr.Ranking.from_idata(idata, var="skill", data=data)
    assert ranking.players == data.players
    assert_same_posterior(
        ranking.draws().to_numpy().T.reshape(4, 2, -1), chains(responses_fit.idata)
    )
    without_data = cr.Ranking.from_idata(idata, var="skill").draws()[list(data.players)]
    np.testing.assert_allclose(without_data, ranking.draws(), atol=1e-9)
    ranking.save(tmp_path / "own.nc")
    pair = [data.players[:2]]
    assert cr.load(tmp_path / "own.nc").predict(pair).equals(ranking.predict(pair))
    del idata.posterior["observed_parameters"]
    assert "not the rest" in cr.Ranking.from_idata(idata, var="skill").warnings[0]
    figures = ranking.diagnostics()
    assert (figures["corrected"], figures["weight"]) == (
        True,
        responses_fit.diagnostics()["weight"],
    )
    assert "likelihood weight" in ranking.notes[1]
    assert ranking.summary()[["games", "accuracy"]].equals(
        responses_fit.summary()[["games", "accuracy"]]
    )
    assert not any("no record" in warning for warning in ranking.warnings)


def test_the_likelihood_is_the_weighted_win_table(responses_fit):
    data, strength = responses_fit.data, np.array([0.3, -0.2, 1.0, 0.0])
    with pm.Model() as model:
        cr.observe(data, pm.Normal("strength", shape=4))
    wins = data.mean_scores @ (1 - data.mean_scores).T * (1 - np.eye(4))
    wanted = responses_fit.diagnostics()["weight"] * (
        wins * log_expit(strength[:, None] - strength)
    )
    assert log_likelihood(model, strength=strength) == pytest.approx(wanted.sum())


def test_ties_and_an_order_effect_take_the_users_prior_or_the_usual_one():
    log = cr.simulate.matches([0, 0], games=30, tie_odds=1, seed=0)
    with pm.Model(coords={"player": log.players}) as model:
        pm.Normal("order_effect")
        cr.observe(log, 2 * pm.Normal("half", dims="player"), order_effect=True)
    assert {each.name for each in model.free_RVs} == {"order_effect", "half", "log_tie_odds"}
    lead = 2 * (np.array([0.2, -0.1])[log.a] - np.array([0.2, -0.1])[log.b]) + 0.4
    odds = np.exp([lead / 2, np.full(30, 0.5), -lead / 2])
    wanted = np.log(odds[1 - log.outcome, np.arange(30)] / odds.sum(axis=0)).sum()
    wanted += stats.norm.logpdf(0.5, 0, 2) - stats.norm.logpdf(0.5)
    found = log_likelihood(model, half=[0.2, -0.1], order_effect=0.4, log_tie_odds=0.5)
    assert found == pytest.approx(wanted)


def test_strengths_are_matched_by_name_in_a_model_with_more_players():
    with pm.Model(coords={"player": ["oak", "birch", "ash"]}) as model:
        cr.observe(PAIR, 1 * pm.Normal("strength", dims="player"))
    found = log_likelihood(model, strength=[5.0, 0.0, np.log(3)])
    assert found == pytest.approx(stats.binom.logpmf(7, 9, 0.75))


@pytest.mark.parametrize(
    ("players", "strength", "message"),
    [
        (["ash", "oak"], lambda: pm.Normal("s", dims="player"), "no player 'birch'"),
        (["ash", "birch"], lambda: pm.Normal("s", shape=3), r"shape \(3,\) for the 2 players"),
        (["ash", "birch"], lambda: pm.Normal("s", shape=(2, 2)), r"shape \(2, 2\)"),
        (["ash", "birch"], lambda: pm.Normal("s"), r"shape \(\)"),
        (["ash", "birch"], lambda: "strength", "not a str"),
        (["ash", "birch"], lambda: pm.Normal("wins", dims="player"), "already has 'wins'"),
    ],
)
def test_observe_refuses_what_it_cannot_match(players, strength, message):
    with pm.Model(coords={"player": players}) as model, pytest.raises(cr.InputError, match=message):
        cr.observe(PAIR, strength())
    assert not model.observed_RVs


def test_observe_needs_a_model():
    with pytest.raises(cr.InputError, match="inside `with"):
        cr.observe(PAIR, np.zeros(2))


def test_the_statements_of_known_normal_draws():
    ranking = cr.Ranking.from_idata(draws(noise(3) + np.array([4, 5, 25]), player=list("xyz")))
    summary, error = ranking.summary(), ERRORS / np.sqrt(2000)
    assert list(summary.index) == list("zyx")
    np.testing.assert_allclose(summary["mean"], np.array([25, 5, 4]) - 34 / 3, atol=error)
    np.testing.assert_allclose(ranking.summary(reference=None)["mean"], [25, 5, 4], atol=error)
    assert ranking.prob_better("y", "x") == pytest.approx(stats.norm.cdf(0.5**0.5), abs=error / 2)
    assert (ranking.winner(), list(summary["tier"])) == ("z", [1, 2, 2])
    assert ranking.clearly_above().sum(axis=1).to_dict() == {"x": 0, "y": 0, "z": 2}
    assert ranking.win_probability("z", "x") > 0.999
    assert ranking.diagnostics()["divergences"] is None
    with pytest.raises(cr.InputError, match="must know the games"):
        ranking.data_needed("x", "y")


def test_unlabelled_draws_follow_the_data_and_labelled_ones_their_names():
    data, values = table(("1", "0", 7, 2)), noise(2) + np.array([9, 0])
    assert cr.Ranking.from_idata(draws(values), data=PAIR).winner() == "ash"
    assert cr.Ranking.from_idata(draws(values, player=["0", "1"]), data=data).winner() == "0"
    with pytest.raises(cr.InputError, match="so are the players"):
        cr.Ranking.from_idata(draws(values, player=[0, 1]), data=data)


@pytest.mark.parametrize("players", [("ash", "birch"), ("1", "0")])
@pytest.mark.parametrize("coordinate", [None, "player", "team"])
@pytest.mark.parametrize("labelled", [False, True])
def test_observe_and_from_idata_agree_on_who_is_who(players, coordinate, labelled):
    data = table((*players, 90, 10))
    with pm.Model("inner", coords={coordinate: players[::-1]} if coordinate else {}) as model:
        expression = 2 * pm.Normal("half", shape=2)
        pm.Deterministic("strength", expression, dims=coordinate if labelled else None)
        cr.observe(data, expression)
    # Draws about whichever of two points the model prefers.
    density = density_of(model)
    best = max([[1.0, -1.0], [-1.0, 1.0]], key=lambda each: density({"inner::half": each})[0])
    idata = pm.to_inference_data(prior={"inner::half": np.zeros((1, 2))}, model=model)
    dim = coordinate if labelled and coordinate else "numbered"
    labels = model.coords.get(dim) or range(2)
    found = draws(noise(2) + 5 * np.array(best), **{dim: list(labels)})
    found.constant_data, found.observed_data = idata.constant_data, idata.observed_data
    assert cr.Ranking.from_idata(found).winner() == players[0]
    ranking = cr.Ranking.from_idata(found, data=data)
    assert (ranking.winner(), ranking.warnings) == (players[0], [])


def test_an_expression_between_two_orders_of_the_players_is_refused():
    with pm.Model(coords={"player": PAIR.players, "team": PAIR.players[::-1]}):
        strength = pm.Normal("strength", dims="team")
        with pytest.raises(cr.InputError, match="order the players differently"):
            cr.observe(PAIR, 2 * strength)


def test_a_users_effect_is_found_in_an_outer_model_and_must_have_the_right_labels():
    covariates = {"x": np.arange(9.0), "y": np.ones(9)}
    log = replace(cr.simulate.matches([0, 0], games=9, seed=0), covariates=covariates)
    with pm.Model(coords={"column": ["y", "x"]}) as model:
        pm.Normal("order_effect")
        pm.Normal("covariate_effect", dims="column")
        with pm.Model("inner"):
            with pytest.raises(cr.InputError, match="needs the labels 'x', 'y'"):
                cr.observe(log, np.zeros(2), covariates=["x", "y"])
            cr.observe(log, np.zeros(2), covariates=["y", "x"], order_effect=True)
    assert [each.name for each in model.free_RVs] == ["order_effect", "covariate_effect"]


def test_the_same_wins_between_other_sides_are_other_data():
    log = cr.Matches(players=tuple("xyz"), a=[0, 0, 1], b=[1, 2, 2], outcome=[1, 1, 1])
    reversed_log = replace(log, a=log.b, b=log.a)
    assert "no record" in cr.Ranking.from_idata(cr.fit(log).idata, data=reversed_log).warnings[0]


def test_the_tie_model_and_the_effects_are_found_from_what_was_observed():
    log = cr.simulate.matches([0.1, 0, -1], games=300, tie_odds=1, seed=0)
    for ties in ("half", "drop", "davidson"):
        fit = cr.fit(log, ties=ties, order_effect=True, prior_sd=10)
        ranking = cr.Ranking.from_idata(fit.idata, data=log)
        assert ranking.summary()["games"].equals(fit.summary()["games"])
        assert (ranking.warnings, ranking.notes) == (fit.warnings, fit.notes)
        assert cr.compare(ranking).notes == cr.compare(fit).notes
    # The two measure the games' share of the precision in different ways, both near 1 here.
    assert ranking.data_needed(0, 1) == pytest.approx(fit.data_needed(0, 1), rel=0.1)


def test_data_that_the_model_did_not_observe_gets_a_warning(responses_fit):
    other = cr.simulate.responses(dict.fromkeys(responses_fit.players, 0), seed=5)
    for idata in (responses_fit.idata, draws(noise(4))):
        assert (
            "no record of credrank.observe" in cr.Ranking.from_idata(idata, data=other).warnings[0]
        )
    naive = cr.fit(other, dependence="independent").idata
    assert "too narrow" in cr.Ranking.from_idata(naive, data=other).warnings[-1]


def test_a_failed_sampler_shows():
    idata = draws(noise(2) + np.array([[[5, 0]], [[0, 0]]]))
    idata.sample_stats = xr.Dataset({"diverging": (("chain", "draw"), noise() > 3)})
    ranking = cr.Ranking.from_idata(idata)
    assert "did not converge" in ranking.warnings[0]
    assert "target_accept" in ranking.warnings[-1]
    assert "do not rely" in ranking.summary().attrs["scope"]


@pytest.mark.parametrize(
    ("idata", "options", "message"),
    [
        (noise(2), {}, "ndarray has none"),
        (draws(noise(2)), {"var": "skill"}, "no variable 'skill'; it has 'strength'"),
        (draws(noise()), {}, "dimensions 'chain', 'draw';"),
        (draws(noise(2, 2)), {}, "one for the players"),
        (draws(noise(1)), {}, "two players|2 players"),
        (draws(noise(2)[:, :3]), {}, "at least 4 draws"),
        (draws(noise(2) * np.inf), {}, "finite"),
        (draws(noise(2), player=["ash", "ash"]), {}, "Duplicate player"),
        (draws(noise(3)), {"data": PAIR}, "3 strengths, and the data has 2"),
        (
            draws(noise(2), player=["ash", "oak"]),
            {"data": PAIR},
            "'strength' has no player 'birch'",
        ),
        (draws(noise(3), p=["ash", "birch", "oak"]), {"data": PAIR}, "data has no player 'oak'"),
        (draws(noise(2)), {"data": "votes.csv"}, "credrank.read"),
    ],
)
def test_from_idata_names_what_is_wrong(idata, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.Ranking.from_idata(idata, **options)


def sampled():
    return pm.sample(500, chains=2, nuts_sampler="nutpie", random_seed=0, progressbar=False)


def test_the_correction_of_normal_draws_is_the_sandwich_under_their_own_prior():
    rng = np.random.default_rng(0)
    information, spread, prior = (each @ each.T for each in rng.normal(size=(3, 4, 8)))
    bread = np.linalg.inv(information + prior)
    white = np.linalg.qr(np.c_[np.ones(500), rng.normal(size=(500, 4))])[0][:, 1:] * 500**0.5
    vectors = white @ np.linalg.cholesky(bread).T
    record = {
        "correction_change": spread - information,
        "correction_gains": np.zeros(4),
        "correction_unmeasured": np.zeros((4, 1)),
    }
    found, total = reshaped([vectors], [record], [vectors, vectors.sum(axis=1, keepdims=True)])
    np.testing.assert_allclose(found.T @ found / 500, bread @ (spread + prior) @ bread)
    np.testing.assert_allclose(total[:, 0], found.sum(axis=1))


def test_one_model_observes_categories_and_a_second_data_set(tmp_path):
    truth = {"ash": 1.0, "birch": 0.0, "cedar": -1.0}
    scores = cr.simulate.responses(truth, questions=400, seed=0).scores.copy()
    scores[:, 300:] = scores[::-1, 300:]
    topics = ["art"] * 300 + ["law"] * 100
    answers = cr.Responses.from_array(scores, players=truth, category=topics)
    log = cr.simulate.matches({"birch": 0, "elm": 2}, games=300, tie_odds=1, order_effect=1, seed=0)
    with pm.Model(coords={"player": ["elm", *truth], "topic": ["law", "art"]}):
        by_topic = pm.Normal("strength", 0, 2, dims=("player", "topic"))
        cr.observe(answers, by_topic)
        cr.observe(log, by_topic[:, 1], order_effect=True)
        idata = sampled()
    assert {"data2::order_effect", "data2::log_tie_odds"} <= set(idata.posterior)
    overall = cr.Ranking.from_idata(idata)
    assert list(overall.summary().index) == ["elm", *truth]
    ranking = cr.Ranking.from_idata(idata, data=answers)
    ranking.save(tmp_path / "own.nc")
    fixtures = pd.DataFrame(
        {"a": "ash", "b": ["cedar", "cedar", "oak"], "category": topics[299:302]}
    )
    chances = cr.load(tmp_path / "own.nc").predict(fixtures)
    assert list(np.sign(chances["p_a"] - chances["p_b"])) == [1, -1, -1]
    assert not ranking.warnings
    forecast = cr.Ranking.from_idata(idata, data=log).predict([("birch", "elm")])
    wanted = cr.fit(log, order_effect=True, prior_sd=2).predict([("birch", "elm")])
    # Each chance has a posterior sd under 0.04, and is a mean of some hundred effective draws.
    columns = ["p_a", "p_tie", "p_b"]
    np.testing.assert_allclose(forecast[columns], wanted[columns], atol=ERRORS * 0.04 / 300**0.5)


def test_data_sets_share_only_the_effects_that_the_user_defined():
    log = cr.simulate.matches([0, 0], games=30, tie_odds=1, seed=0)
    with pm.Model(coords={"player": log.players}) as model:
        strength, _ = pm.Normal("strength", dims="player"), pm.Normal("order_effect")
        for name in (None, "cup"):
            cr.observe(log, strength, order_effect=True, name=name)
        with pytest.raises(cr.InputError, match="another name="):
            cr.observe(log, strength, name="cup")
    wanted = {"strength", "order_effect", "log_tie_odds", "cup::log_tie_odds"}
    assert {each.name for each in model.free_RVs} == wanted


def test_a_forecast_needs_the_games():
    with pytest.raises(cr.InputError, match="pass from_idata the data"):
        cr.Ranking.from_idata(draws(noise(2)), data=PAIR).predict([("ash", "birch")])
