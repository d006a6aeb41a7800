"""A small, seeded version of the studies in `tests/studies`.

A figure passes if it is within three of its own Monte Carlo errors of the target.
"""

import numpy as np
import pytest

import credrank as cr
from tests.studies import checks, sbc
from tests.studies.coverage import holds, study
from tests.studies.worlds import RESAMPLED, SIMULATED, item_response
from tests.support import assert_between

SHORT = {"chains": 2, "draws": 500, "tune": 200}


def assert_calibrated(results, low=0.92, high=0.98):
    assert_between(results.players.map(np.mean), low, high)
    assert_between(results.pairs, low, high)
    assert_between(results.ranks, 0.9)
    assert results.divergences.sum() == 0


def test_without_interaction_the_truth_is_the_abilities():
    truth = item_response(5, 10, 1, interaction=0).truth
    np.testing.assert_allclose(truth, np.linspace(-1.5, 1.5, 5), atol=1e-8)


@pytest.mark.parametrize(
    "name",
    [
        "Interaction, 20 x 100 x 4",
        pytest.param("30% missing, 20 x 100 x 4", marks=pytest.mark.study),
        pytest.param("80 clusters of 5, 12 x 400 x 1", marks=pytest.mark.study),
        "Matches in 80 clusters, 10 players",
    ],
)
def test_the_default_holds_the_truth_and_independent_games_do_not(name):
    world = SIMULATED[name]()
    assert_calibrated(study(world, 40, **SHORT))
    independent = study(world, 40, dependence="independent", **SHORT).pairs
    assert independent.mean() + 3 * independent.sem() < 0.95


def test_more_models_than_questions():
    assert_calibrated(
        study(SIMULATED["More models than questions, 60 x 30 x 1"](), 20, **SHORT), 0.9, 1
    )


@pytest.mark.study
def test_two_models_that_rarely_disagree():
    world = SIMULATED["Two that differ on 3%, 9 to 1, 2 x 100 x 1"]()
    assert_between(study(world, 100, **SHORT).pairs, 0.88)


def test_near_clones_get_narrow_intervals_that_still_hold():
    results = study(SIMULATED["Near-clones, 12 x 200 x 16"](), 30, **SHORT)
    assert_calibrated(results)
    assert_between(results.clones, 0.92)
    assert results.clone_width.mean() <= 0.6


def test_equal_models_stay_in_one_tier():
    results = study(SIMULATED["All equal, 20 x 100 x 4"](), 60, **SHORT)
    assert_calibrated(results, high=1)  # the learned scale draws them in to the truth
    assert_between(results.split, 0, 0.1)


def test_resampled_real_questions(shared):
    assert_calibrated(study(RESAMPLED["HumanEval+, 49 x 164 x 1"](), 20, **SHORT))


def test_the_weight_alone_with_a_plain_prior_as_in_a_users_model(shared):
    # `test_own_model.py` shows that these unreshaped draws are what `cr.observe` gives.
    world, held = RESAMPLED["SWE-bench Verified, 134 x 100 x 1"](), []
    for repeat in range(15):
        fit = cr.fit(world.draw(np.random.default_rng([1, repeat])), prior_sd=2, **SHORT)
        ranking = cr.Ranking.from_idata(fit.idata, var="raw_strength")
        held.append(holds(ranking.draws().to_numpy(), world.truth)[0].mean())
    assert_between(held, 0.91)


@pytest.mark.study
def test_simulation_based_calibration_of_the_full_model():
    table, divergences = sbc.ranks(sbc.MODELS["Ties, order, a covariate and a feature"], 80)
    assert sbc.uniformity(table).min() > 0.01 / table.shape[1]
    assert divergences == 0


@pytest.mark.study
def test_the_planned_games_separate_the_pair_as_often_as_promised():
    outcomes, _ = checks.separated_after_plan("games", 80)
    assert_between(outcomes, 0.8, 0.8)


def test_the_predictive_check_keeps_its_level_on_responses_and_finds_a_guesser():
    draw = checks.CHECKED["Responses, 30 x 100 x 1, the model holds"]
    results = [cr.fit(draw(n), **SHORT).predictive_check(replicates=100) for n in range(20)]
    assert_between([each.pairs["p_value"].min() < 0.05 for each in results], 0, 0.05)
    found = cr.fit(checks.with_guesser(0), **SHORT).predictive_check()
    assert found.p_value < 0.05
    assert "6" in found.pairs.loc[0, ["a", "b"]].tolist()
