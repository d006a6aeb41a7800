"""Statistics on plain draws, against plain loops and closed forms."""

from itertools import combinations

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from credrank.uncertainty import ranks
from credrank.uncertainty.intervals import convergence, describe
from credrank.uncertainty.planning import precision_needed
from credrank.uncertainty.simultaneous import PairTest, simultaneous_intervals, tiers


@given(st.integers(2, 70), st.integers(0, 1000))
def test_the_blocked_test_of_all_pairs_equals_a_plain_loop(players, seed):
    rng = np.random.default_rng(seed)
    draws = rng.normal(size=(50, players)) @ rng.normal(size=(players, players))
    draws += rng.normal(size=players)
    test, pairs = PairTest(draws), np.array(list(combinations(range(players), 2)))
    differences = draws[:, pairs[:, 0]] - draws[:, pairs[:, 1]]
    scores = differences.mean(axis=0) / differences.std(axis=0)
    found = test.scores(np.arange(players), np.arange(players))
    np.testing.assert_allclose(found[*pairs.T], scores, rtol=1e-5)
    np.testing.assert_allclose(found, -found.T, rtol=1e-5)
    np.testing.assert_allclose(test._skews[*pairs.T], stats.skew(differences), atol=1e-3)
    np.testing.assert_allclose(test._skews, -test._skews.T, atol=1e-3)
    errors = (test.normal_errors[pairs[:, 0]] - test.normal_errors[pairs[:, 1]]).T
    np.testing.assert_allclose(np.sqrt(np.mean(errors**2, axis=0)), differences.std(0), rtol=1e-4)
    np.testing.assert_allclose(test.largest, np.abs(errors / differences.std(0)).max(1), atol=1e-4)


def test_the_pairs_that_are_skipped_never_hold_the_largest_error():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(100, 300)) * rng.lognormal(0, 0.5, 300)
    draws[:, 1], draws[:, 2], draws[:, 3] = draws[:, 0], 0, draws[:, 4] + draws[:, 5] / 100
    test = PairTest(draws)
    plain = [(np.abs(one[:, None] - one) * test.inverse_sd).max() for one in test.normal_errors.T]
    np.testing.assert_allclose(test.largest, plain, rtol=1e-6)


@given(st.integers(1, 4), st.integers(3, 90), st.floats(-0.9, 1), st.integers(0, 1000))
def test_r_hat_and_ess_are_those_of_arviz(count, draws, memory, seed):
    noise = np.random.default_rng(seed).normal(size=(5, count, draws))
    values = signal.lfilter([1], [1, -memory], noise)
    values[1] = values[1].round(1)  # ties
    values[2] += np.arange(count)[:, None]
    values[3], values[4, 0, 0] = 7, np.nan
    found = convergence(np.moveaxis(values, 0, -1))
    halves = values if count > 1 else values[..., : draws // 2 * 2].reshape(5, 2, -1)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found["r_hat"], array_stats.rhat(halves), rtol=1e-9)
        np.testing.assert_allclose(found["ess_bulk"], array_stats.ess(values), rtol=1e-9)


@pytest.mark.parametrize("shape", ["standard_normal", "standard_exponential"])
def test_independent_players_give_tukeys_threshold_whatever_their_tails(shape):
    draw = getattr(np.random.default_rng(0), shape)
    largest = np.concatenate([PairTest(draw((4000, 10))).largest for _ in range(20)])
    tukey = stats.studentized_range.ppf(0.95, 10, np.inf) / np.sqrt(2)
    assert np.mean(largest < tukey) == pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / 40_000))


def test_tiers_do_not_chain_a_ladder_into_one():
    steps = np.arange(9)
    above = steps - steps[:, None] >= 3  # neighbours cannot be told apart
    assert tiers(above, steps).tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert simultaneous_intervals(above)[:, 4].tolist() == [3, 7]


@given(st.integers(2, 12), st.floats(0.5, 0.99), st.integers(0, 1000))
def test_rank_statements_follow_their_definitions(players, prob, seed):
    draws = np.random.default_rng(seed).normal(np.arange(players) / 2, size=(200, players))
    ranked = ranks.rank_draws(draws)
    np.testing.assert_array_equal(ranked, stats.rankdata(-draws, axis=1))
    low, high = ranks.marginal_intervals(ranked, prob)
    assert (((low <= ranked) & (ranked <= high)).mean(axis=0) >= prob - 1e-9).all()
    assert ((ranked <= low).mean(axis=0) > (1 - prob) / 2).all()


def test_the_interval_is_the_densest_and_not_the_central_one():
    exponential = stats.expon.ppf((np.arange(10_000) + 0.5) / 10_000)
    bounds = describe(exponential[:, None], 0.9)
    np.testing.assert_allclose(
        [bounds["hdi_low"], bounds["hdi_high"]], [[0], [np.log(10)]], atol=2e-3
    )


def test_the_planned_precision_separates_a_normal_mean_as_often_as_asked():
    growth, rng = precision_needed(0.8, 1.0, 0.95, 0.7), np.random.default_rng(0)
    truth = rng.normal(0.8, 1, 100_000)
    later = (0.8 + (growth - 1) * rng.normal(truth, (growth - 1) ** -0.5)) / growth
    separated = np.abs(later) * np.sqrt(growth) > stats.norm.ppf(0.975)
    assert separated.mean() == pytest.approx(0.7, abs=4 * np.sqrt(0.7 * 0.3 / 100_000))
