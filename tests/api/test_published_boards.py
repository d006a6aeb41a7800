"""Graded, soft and crossed votes on real files, beside what their makers published."""

import pandas as pd
import pytest
from scipy.special import expit

import credrank as cr
from tests.studies import boards as votes


def quick(shared, name, **more):
    file, options = votes.FITS[name]
    return cr.fit(shared / file, chains=1, tune=200, **options | more)


def test_graded_verdicts_order_the_models_as_arena_hard_does(shared):
    both = votes.beside(quick(shared, "Korean Arena-Hard"), "ko-arena-hard", votes.KO_BASELINE)
    assert len(both) == 71
    assert both["own_win_rate"].corr(both["no_control"], method="spearman") > 0.99


def test_soft_votes_give_alpaca_evals_win_rates_and_standard_errors(shared):
    fit = quick(shared, "AlpacaEval", prior_sd=100)
    both = votes.beside(fit, "alpaca-eval", votes.ALPACA_BASELINE)
    mode = pd.Series(fit.run.approximation.mode, fit.players)
    rates = 100 * expit(mode[both.index] - mode[votes.ALPACA_BASELINE])
    assert rates.tolist() == pytest.approx(both["win_rate"].tolist(), abs=0.01)
    # Each ratio has a Monte Carlo error of 3% at most, and their median far less.
    assert (both["own_sd"] / both["standard_error"]).median() == pytest.approx(1, abs=0.05)


def test_joining_crossed_columns_hides_most_of_the_doubt(shared):
    joined, crossed = (quick(shared, f"LLMFAO, {way}") for way in ("joined", "crossed"))
    assert crossed.summary()["sd"].median() > 2 * joined.summary()["sd"].median()


def test_the_one_impossible_match_of_a_season_is_named(shared):
    file, options = votes.FITS["Beach volleyball"]
    with pytest.raises(cr.InputError, match=r"Data row 3,870: .* plays on both sides"):
        cr.read(shared / file, **options | {"drop_missing": False})
    assert len(cr.read(shared / file, **options)) == 4622
