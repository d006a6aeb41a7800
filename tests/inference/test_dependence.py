"""The correction for games that share a question or a cluster."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import credrank as cr
from tests.support import ERRORS, assert_same_posterior, chains


def end_error(sd, effective_draws=2000):
    """The Monte Carlo error of a normal's 2.5% point."""
    return 2.67 * sd / np.sqrt(effective_draws)


def test_copying_every_trial_leaves_the_intervals():
    data = cr.simulate.responses(np.linspace(-1, 1, 10), questions=60, interaction_sd=1, seed=0)
    copies = np.repeat(data.scores, 50, axis=2)
    once, copied = cr.fit(data), cr.fit(copies)
    assert once.diagnostics()["weight"] < 1
    np.testing.assert_allclose(chains(copied.idata), chains(once.idata))
    naive = cr.fit(copies, dependence="independent")
    assert (naive.summary()["sd"].max() < once.summary()["sd"].min() / 7).all()
    assert any("taken as independent" in warning for warning in naive.warnings)
    ratio = (copied.summary()["sd"] / naive.summary()["sd"]).median()
    assert copied.diagnostics()["widening"] == pytest.approx(ratio, rel=0.1)


@pytest.mark.parametrize("trials", [1, 50])
def test_one_question_in_fifty_does_not_tell_two_models_apart(trials):
    scores = np.ones((2, 50, trials))
    scores[:, 25:], scores[1, 0] = 0, 0
    fit = cr.fit(scores)
    contrast = fit.contrast(0, 1)
    assert contrast["hdi_low"] < 0 < contrast["hdi_high"]
    assert contrast["prob_better"] < 0.9
    assert fit.winner() is None


@pytest.mark.parametrize("players", [2, 6])
def test_passages_count_once_each(players):
    passages = cr.simulate.responses(np.linspace(-1, 1, players), questions=8, seed=0).scores
    frame = pd.DataFrame(
        [
            {
                "model": model,
                "task": task,
                "passage": task // 5,
                "ok": passages[model, task // 5, 0],
            }
            for model in range(players)
            for task in range(40)
        ]
    )
    roles = {"player": "model", "question": "task", "score": "ok", "cluster": "passage"}
    fit = cr.fit(frame, **roles)
    assert_same_posterior(chains(fit.idata), chains(cr.fit(passages, seed=1).idata))
    assert "8 clusters" in repr(fit)
    assert any("Only 8 clusters" in warning for warning in fit.warnings)
    with pytest.raises(ValueError, match="one cluster"):
        cr.fit(frame.assign(passage="same"), **roles)


def test_width_agrees_with_a_bootstrap_over_questions():
    from tests.studies.worlds import bradley_terry

    data = cr.simulate.responses(np.linspace(-1, 1, 8), questions=1500, interaction_sd=2, seed=0)
    scores, rng, refits = data.mean_scores, np.random.default_rng(0), []
    for _ in range(1000):
        picked = scores[:, rng.integers(1500, size=1500)]
        refits.append(bradley_terry(picked @ (1 - picked).T))
    error = np.hypot(1 / np.sqrt(2 * 1000), 1 / np.sqrt(2 * 2000))
    widths = chains(cr.fit(data).idata).std(axis=(1, 2))
    np.testing.assert_allclose(widths, np.std(refits, axis=0), rtol=ERRORS * error)


def test_the_reshaping_leaves_the_level_and_idle_players_alone():
    scores = cr.simulate.responses(np.linspace(-3, 3, 6), interaction_sd=1, seed=0).scores
    fit = cr.fit(np.concatenate([scores, np.full_like(scores[:1], np.nan)]), draws=10)
    untouched = np.transpose([[1, 1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 0, 1]])
    reshaping = fit.run.approximation.steps[0].own
    np.testing.assert_allclose(reshaping @ untouched, untouched, atol=1e-9)
    assert not np.allclose(reshaping, np.eye(7), atol=0.01)
    widening = fit.run.approximation.outer_widening
    np.testing.assert_allclose(
        widening.apply(untouched.T) - widening.apply(np.zeros(7)), untouched.T, atol=1e-9
    )


def test_a_model_that_solves_nothing_is_not_pinned_down():
    scores = cr.simulate.responses(np.linspace(-1, 1, 30), seed=0).scores.copy()
    scores[0] = 0
    widths = cr.fit(scores).summary()["sd"]
    assert widths["0"] > 2 * widths.drop("0").max()


def test_first_seat_always_wins():
    log = pd.DataFrame(
        [(prompt, *seats, "model_a") for prompt in range(20) for seats in ("xy", "yx")],
        columns=["prompt", "model_a", "model_b", "winner"],
    )
    fit = cr.fit(log, cluster="prompt", order_effect=True)
    assert fit.prob_better("x", "y") == pytest.approx(0.5, abs=ERRORS * 0.5 / np.sqrt(1000))
    # No less sure than the exact binomial bound for 20 clusters of 20.
    effect = fit.effects().loc["order_effect"]
    assert effect["hdi_low"] > logit(0.025 ** (1 / 20)) - ERRORS * end_error(effect["sd"])
    assert fit.win_probability("x", "y", first=True) > 0.9
    assert "20 clusters" in repr(fit)
    assert any("cannot be estimated" in warning for warning in fit.warnings)


def test_clusters_of_one_match_change_little():
    log = cr.simulate.matches(np.linspace(-1, 1, 5), games=5000, tie_odds=0.6, seed=0)
    columns = {name: getattr(log, name) for name in ("players", "a", "b", "outcome")}
    checks = cr.fit(cr.Matches(**columns, clusters=np.arange(5000))).diagnostics()
    assert checks["weight"] == 1
    assert checks["widening"] == pytest.approx(1, abs=0.05)


def test_without_decisive_games_the_prior_returns():
    fit = cr.fit(np.ones((3, 10)), prior_sd=1)
    raw = chains(fit.idata) + chains(fit.idata, "level")
    np.testing.assert_allclose(raw.std(axis=(1, 2)), 1, atol=ERRORS / np.sqrt(2 * 2000))
    assert "prior alone" in " ".join(fit.warnings)


@pytest.mark.parametrize("lucky_trials", [0, 1, 3])
def test_a_lucky_trial_for_the_loser_does_not_crown_its_rival(lucky_trials):
    scores = np.ones((2, 50, 64))
    scores[:, 25:], scores[1, :4], scores[1, 49, :lucky_trials] = 0, 0, 1
    # Four questions to none, however often they are repeated.
    lucky, once = cr.fit(scores).contrast(0, 1), cr.fit(scores[..., -1]).contrast(0, 1)
    assert lucky["hdi_low"] < once["hdi_low"] + ERRORS * np.sqrt(2) * end_error(once["sd"])
    assert cr.fit(scores, dependence="independent").contrast(0, 1)["hdi_low"] > once["mean"]


def test_a_player_seen_in_one_cluster_has_one_clusters_worth_of_evidence():
    field = cr.simulate.matches(np.zeros(8), games=1000, seed=0)
    log = cr.Matches(
        players=(*field.players, "new"),
        a=np.r_[field.a, np.full(60, 8)],
        b=np.r_[field.b, np.arange(60) % 8],
        outcome=np.r_[field.outcome, np.repeat([1, -1], [54, 6])],
        clusters=np.r_[np.arange(1000), np.full(60, 1000)],
    )
    fit = cr.fit(log)
    assert fit.winner() is None
    assert fit.summary().loc["new", "hdi_low"] < 0
    assert any("'new' come mostly from fewer" in warning for warning in fit.warnings)


def test_partial_credit_uses_the_variation_that_the_scores_show():
    base = np.random.default_rng(0).uniform(0.3, 0.8, 200)
    fit = cr.fit(np.array([base + 0.04, base]))
    assert (fit.winner(), fit.warnings) == ("0", [])
    # Three questions that go wholly one way, which a sample may miss, are nearly all of the doubt.
    assert (
        fit.contrast("0", "1")["sd"]
        < 0.2 * cr.fit(fit.data, dependence="independent").contrast("0", "1")["sd"]
    )


@pytest.mark.parametrize("trials", [1, 4])
def test_steady_partial_credit_is_clear_even_where_it_sums_to_whole_numbers(trials):
    scores = np.broadcast_to(np.array([0.75, 0.5, 0.25])[:, None, None], (3, 20, trials))
    assert cr.fit(scores).summary()["tier"].tolist() == [1, 2, 3]
