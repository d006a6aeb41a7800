"""Strengths by category."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import credrank as cr
from tests.results.test_store import assert_same_fit
from tests.studies import category_worlds as study
from tests.support import assert_between, density_of

PLAYERS = ["ash", "birch", "cedar", "dogwood", "elm"]
SIZES = {"law": 300, "math": 150, "art": 50}
QUICK = {"chains": 2, "draws": 500, "tune": 200}


@pytest.fixture(scope="module")
def fit():
    """Simulated: dogwood is a specialist in math, and elm never sat art."""
    labels = np.repeat(list(SIZES), list(SIZES.values()))
    abilities = np.linspace(1, -1, 5)[:, None] + 2.5 * np.outer(np.eye(5)[3], labels == "math")
    scores = (np.random.default_rng(0).random(abilities.shape) < expit(abilities)).astype(float)
    scores[4, labels == "art"] = np.nan
    return cr.fit(cr.Responses.from_array(scores, players=PLAYERS, category=labels), **QUICK)


@pytest.fixture(scope="module")
def league():
    log = cr.simulate.matches([1, 0.3, 0, -1], games=600, tie_odds=0.5, order_effect=0.3, seed=0)
    rows = np.arange(600)
    log = replace(log, covariates={"rest": np.sin(rows)}, dates=np.datetime64("2024-01-01") + rows)
    groups = {"category": np.where(rows % 2, "clay", "grass"), "cluster": rows % 60}
    return cr.fit(log, order_effect=True, covariates="rest", **groups, **QUICK)


def test_the_specialist_leads_its_category_alone(fit):
    assert fit.at(category="math").summary().index[0] == "dogwood"
    assert fit.summary().index[0] == fit.at(category="law").summary().index[0] == "ash"
    cells = fit.by_category().set_index(["category", "player"])
    assert cells.loc[("math", "dogwood"), "stands_out"] == "better"
    assert cells.loc[("law", "dogwood"), "stands_out"] == "worse"
    assert "depart most in 'math'" in fit.notes[-1]


def test_the_table_holds_each_categorys_summary(fit):
    table, law = fit.by_category(), fit.at(category="law").summary()
    assert table.groupby("category")["questions"].max().to_dict() == SIZES
    assert list(table.columns[:2]) == ["category", "player"]
    own = table[table["category"] == "law"].set_index("player")
    pd.testing.assert_frame_equal(own[law.columns], law, check_dtype=False)
    np.testing.assert_allclose(own["deviation"], (law["mean"] - fit.summary()["mean"])[own.index])


@pytest.mark.parametrize(
    ("weights", "shares"),
    [
        (None, [6, 3, 1]),
        ("size", [6, 3, 1]),
        ("equal", [1, 1, 1]),
        ({"math": 2, "art": 1}, [0, 2, 1]),
    ],
)
def test_strengths_and_accuracy_follow_the_weights(fit, weights, shares):
    ranking = fit if weights is None else fit.at(weights=weights)
    draws = [fit.at(category=name).draws() for name in SIZES]
    np.testing.assert_allclose(ranking.draws(), np.average(draws, 0, shares), atol=1e-12)
    own = [fit.data.mean_scores[0, fit.data.categories == name].mean() for name in SIZES]
    summary = ranking.summary()
    assert summary.loc["ash", "accuracy"] == pytest.approx(np.average(own, weights=shares))
    assert "ategor" in summary.attrs["scope"]


def test_a_player_with_no_answers_is_predicted_widely_and_marked(fit):
    art = fit.at(category="art")
    assert "No games in 'art' for 'elm'" in str(art.warnings)
    assert art.summary()["sd"].idxmax() == "elm"
    table = fit.by_category()
    assert table[table["predicted"]][["category", "player"]].values.tolist() == [["art", "elm"]]
    assert "33% of the weight" in str(fit.at(weights="equal").warnings)


def test_the_graph_reports_the_draws_that_the_fit_does(league):
    model, draw = league.model, league.idata.posterior.isel(chain=0, draw=7)
    names = ["strength", "category_effect", "order_effect"]
    evaluate = model.compile_fn(
        [model[n] for n in names],
        inputs=model.free_RVs,
        mode="FAST_COMPILE",
        on_unused_input="ignore",
    )
    free = {each.name: draw[each.name].values for each in model.free_RVs}
    for name, value in zip(names, evaluate(free), strict=True):
        np.testing.assert_allclose(value, draw[name], atol=1e-8)
    assert np.isfinite(density_of(model)(free)[0])


def test_with_much_data_each_category_gets_its_own_log_odds():
    rows = [("x", "y", 9000, 1000, "clay"), ("x", "y", 2000, 8000, "grass")]
    table = pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b", "surface"])
    fit = cr.fit(table, category="surface", **QUICK)
    for name, odds in (("clay", 9), ("grass", 1 / 4)):
        lead = fit.at(category=name).contrast("x", "y")
        sd = ((1 + odds) ** 2 / odds / 10_000) ** 0.5
        # Four Monte Carlo errors of 400 effective draws.
        assert lead[["mean", "sd"]].tolist() == pytest.approx([np.log(odds), sd], abs=sd / 5)


def test_coverage_with_sizes_from_one_to_a_thousand():
    world = study.WORLDS["Simulated: sizes from 1 to 1,000"]()
    truth = world.truth
    hits = [study.judge(world, truth, 500 + seed, False)["hits"].mean() for seed in range(12)]
    assert_between(hits, 0.92, 0.98)


def test_a_saved_or_pickled_fit_keeps_its_categories(fit, league, tmp_path):
    for each in (fit, league):
        each.save(tmp_path / "fit.nc")
        loaded = cr.load(tmp_path / "fit.nc")
        assert_same_fit(loaded, each)
        assert loaded.idata.posterior.equals(each.idata.posterior)
    assert pickle.loads(pickle.dumps(fit)).by_category().equals(fit.by_category())


def test_a_spec_with_categories_needs_them(fit):
    with pytest.raises(cr.InputError, match="read it with category="):
        cr.fit(fit.data.scores, spec=fit.spec)


def test_categories_help_to_predict_unseen_questions(fit):
    plain = cr.fit(fit.data.scores, **QUICK)
    losses = [
        cr.compare(each).holdout(folds=2).loc["posterior", "log_loss"] for each in (fit, plain)
    ]
    assert losses[0] < losses[1]


def test_the_predictive_check_goes_by_category(fit):
    check = fit.predictive_check(replicates=100)
    assert check.p_value > 0.01
    assert set(check.pairs["category"]) == set(SIZES)


def test_a_cycle_in_one_of_many_categories_stands_out():
    rows = [
        (a, b, *((90, 10) if category == 0 else (50, 50)), category)
        for category in range(30)
        for a, b in ("xy", "yz", "zx")
    ]
    table = pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b", "round"])
    pairs = cr.fit(table, category="round", **QUICK).predictive_check(replicates=50).pairs
    assert set(pairs[pairs["p_value"] < 0.05]["category"]) == {"0"}


def test_weights_that_leave_categories_out_leave_their_games_out(fit):
    law, only = fit.at(category="law"), fit.at(weights={"law": 5})
    pd.testing.assert_frame_equal(only.summary(), law.summary())
    assert only.contrast("ash", "dogwood").equals(law.contrast("ash", "dogwood"))


def test_an_order_that_rests_on_other_categories_says_so():
    rows = [(a, b, 200, 100, "x") for a, b in ("AB", "BC", "AC")]
    rows += [("D", "A", 30, 5, "y"), ("B", "C", 20, 20, "y"), ("A", "B", 0, 0, "z")]
    table = pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b", "kind"])
    fit = cr.fit(table, category="kind", **QUICK)
    assert "92% of the weight is in categories that have no games for 'D'" in str(fit.warnings)
    assert "2 groups never meet" in str(fit.at(category="y").warnings)
    assert "no decisive game in 'z'" in str(fit.at(category="z").warnings)
    assert "'z'" not in fit.notes[-1]


def test_among_restates_ranks_and_keeps_strengths(fit):
    few = fit.among(players=["elm", "cedar"])
    summary, whole = few.summary(), fit.summary()
    pd.testing.assert_series_equal(summary["mean"], whole.loc[["cedar", "elm"], "mean"])
    assert summary["rank"].tolist() == [1, 2]
    assert summary.loc["cedar", "p_best"] == fit.prob_better("cedar", "elm")
    assert few.contrast("elm", "cedar")["wins"] == fit.contrast("elm", "cedar")["wins"]
    assert "2 of 5 players" in summary.attrs["scope"]
    assert fit.at(category="math").among(["ash", "dogwood", "elm"]).summary().index[0] == "dogwood"


def test_among_by_games_and_by_date(league):
    games = league.summary()["games"].sort_values()
    assert set(league.among(min_games=int(games.iloc[1])).players) == set(games.index[1:])
    last = {league.players[side[-1]] for side in (league.data.a, league.data.b)}
    assert set(league.among(active_since=league.data.dates[-1]).players) == last


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda fit: fit.at(category="lw"), "no category 'lw'. Did you mean 'law'"),
        (lambda fit: fit.at(weights={"music": 1}), "no category 'music'"),
        (lambda fit: fit.at(weights={"law": -1, "art": 2}), "'law' must be at least 0"),
        (lambda fit: fit.at(weights={"law": 0}), "above zero"),
        (lambda fit: fit.at(weights=[1, 2, 3]), "a mapping"),
        (lambda fit: fit.at(category="law", weights="equal"), "either"),
        (lambda fit: fit.at(category="law").save("x.nc"), "Save the fit itself"),
        (lambda fit: fit.among(["ash"]), "needs two"),
        (lambda fit: fit.among(active_since="2024"), "with dates"),
        (lambda fit: cr.fit(fit.data.scores, draws=10).by_category(), "--category"),
    ],
)
def test_errors_name_the_cause(fit, ask, cause):
    with pytest.raises(cr.InputError, match=cause):
        ask(fit)
