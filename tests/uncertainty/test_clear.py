"""The rule for "clearly above" and the set of who could be best, on draws of known shape."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from credrank.uncertainty import ranks
from credrank.uncertainty.best import contenders, unrefuted
from credrank.uncertainty.intervals import describe
from credrank.uncertainty.simultaneous import PairTest, simultaneous_intervals
from credrank.uncertainty.tails import read_tails

DRAWS = 4000
SEEDS = st.integers(0, 1000)


def log_odds(right, asked, levels):
    """Quantiles of a rate's posterior under Jeffreys' prior, which is skewed near 0 and 1."""
    wrong = stats.beta.isf(levels, asked - right + 0.5, right + 0.5)
    return np.log1p(-wrong) - np.log(wrong)


@pytest.mark.parametrize(("right", "asked"), [(5, 5), (8, 8), (14, 15), (25, 30), (60, 100)])
def test_the_tail_gives_the_exact_chance_of_a_skewed_lead(right, asked):
    leads = log_odds(right, asked, np.random.default_rng(0).random((10, DRAWS)))
    exact = stats.norm.isf(stats.beta.cdf(0.5, right + 0.5, asked - right + 0.5))
    errors = np.vstack([leads - leads.mean(axis=1, keepdims=True), np.zeros(DRAWS)])
    pairs = np.arange(10), np.full(10, 10)
    scores, wrong = read_tails(errors.astype(np.float32), *pairs, leads.mean(1), leads.std(1))
    np.testing.assert_array_equal(wrong, (leads <= 0).sum(axis=1))
    # A normal fitted to a tail that still thins may fall a little short.
    assert 0.95 * exact - 4 * stats.sem(scores) < scores.mean() < exact + 4 * stats.sem(scores)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), st.integers(10, 100), st.data())
def test_winning_more_never_makes_a_lead_less_clear(rates, asked, data):
    right = data.draw(st.integers(asked // 2, asked - 1))
    more = data.draw(st.sampled_from([right + 1, asked]))
    rng = np.random.default_rng(data.draw(SEEDS))
    levels = (np.arange(DRAWS) + 0.5) / DRAWS
    rivals = [np.log(rng.gamma(asked * rate + 0.5, size=DRAWS)) for rate in rates]
    rivals -= np.log([rng.gamma(asked * (1 - rate) + 0.5, size=DRAWS) for rate in rates])
    before, after = (
        PairTest(np.c_[log_odds(each, asked, levels), rivals.T]) for each in (right, more)
    )
    # The bars at 97.5% and 95% lie a quarter apart, which is the room for Monte Carlo error.
    assert (after.clearly_above(0.95)[0] >= before.clearly_above(0.975)[0]).all()
    assert (before.clearly_above(0.95)[:, 0] >= after.clearly_above(0.975)[:, 0]).all()


@given(st.integers(2, 8), st.sampled_from([0.5, 0.8, 0.95, 0.99]), SEEDS)
def test_no_statement_contradicts_another(players, prob, seed):
    rng = np.random.default_rng(seed)
    shape = (1000, players)
    noise = [rng.normal(size=shape), rng.lognormal(size=shape), rng.standard_t(3, shape)]
    draws = np.choose(rng.integers(3, size=players), noise) * rng.choice([-1, 1], players)
    draws += rng.normal(0, 3, players)
    test = PairTest(draws)
    above, kept = test.clearly_above(prob), contenders(test, prob)
    leads = (draws[:, :, None] - draws[:, None]).reshape(len(draws), -1)
    apart = describe(leads, prob)["hdi_low"].reshape(players, players) > 0
    assert (above == apart).all() if players == 2 else (above <= apart).all()
    assert (len(kept) == 1) == (above.sum(axis=1).max() == players - 1)
    assert apart.any(axis=0)[np.setdiff1d(range(players), kept)].all()
    low, high = simultaneous_intervals(above)
    middle = ranks.marginal_intervals(ranks.rank_draws(draws), 0.01)
    assert (low <= middle[1]).all()
    assert (middle[0] <= high).all()


def test_a_long_tail_toward_zero_is_not_hidden_by_the_standard_deviation():
    rng = np.random.default_rng(0)
    draws = rng.normal(0, 0.01, (DRAWS, 20))
    draws[:, 0] = 5 - rng.exponential(size=DRAWS)  # 4 sd ahead, but behind once in 150
    test = PairTest(draws)
    assert test.scores(np.arange(1), np.arange(1, 20)).min() > test.bar(0.95)
    assert not test.clearly_above(0.95).any()


def test_the_bar_for_the_best_is_dunnetts():
    field = np.arange(10)
    noise = np.random.default_rng(0).normal(size=(DRAWS, 10))
    noise -= noise.mean(axis=0)
    # One-sided, nine rivals, 95%: 2.42. The bar's error is about 0.05.
    for deficit, kept in (2.42 - 0.2, True), (2.42 + 0.2, False):
        draws = noise + (field == 1) * deficit * np.sqrt(2)
        assert (0 in unrefuted(PairTest(draws), field, 0.95)) == kept


def test_equal_players_stay_in_the_set_that_p_best_would_drop_them_from():
    rng, held, likeliest = np.random.default_rng(0), [], []
    for _ in range(200):
        draws = rng.normal(rng.normal(size=10), size=(500, 10))
        held.append(len(contenders(PairTest(draws), 0.95)) / 10)
        p_best = np.sort(np.bincount(draws.argmax(axis=1)))[::-1] / 500
        likeliest.append((np.searchsorted(p_best.cumsum(), 0.95) + 1) / 10)
    assert np.mean(held) == pytest.approx(0.95, abs=4 * stats.sem(held))
    assert np.mean(likeliest) + 4 * stats.sem(likeliest) < 0.93


def test_a_player_that_cannot_be_compared_could_be_best():
    draws = np.random.default_rng(0).normal([20, 0, -20], size=(500, 3))
    assert contenders(PairTest(draws, np.array([1, 1, 2])), 0.95).tolist() == [0, 2]


@pytest.mark.parametrize("apart", [1, 0.3, 1e-4])
def test_each_pairs_sd_is_exact_however_closely_two_players_move_together(apart):
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(500, 300))
    draws[:, 290] = draws[:, 270] + apart * rng.normal(size=500)
    found = PairTest(draws).inverse_sd
    for player in (0, 270, 299):
        others = np.arange(300) != player
        sds = (draws[:, others] - draws[:, [player]]).std(axis=0)
        np.testing.assert_allclose(found[player, others], 1 / sds, rtol=1e-4)
    assert not found.diagonal().any()
