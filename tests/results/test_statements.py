"""Rank statements and warnings on small cases."""

import numpy as np
import pytest
from scipy.special import expit

import credrank as cr
from tests.studies.checks import by_lot, season, sparse_log, with_cycle
from tests.support import ERRORS, assert_same_posterior, chains, table


def warned(fit, *words):
    return any(all(word in warning for word in words) for warning in fit.warnings)


def test_coin_flips_have_one_tier_and_no_winner(shared):
    fit = cr.fit(shared / "coin-flips.npz", key="aime24")
    assert set(fit.summary()["tier"]) == {1}
    assert fit.winner() is None
    assert fit.diagnostics()["divergences"] == 0


def test_identical_rows():
    ash, birch = cr.simulate.responses([1, 0], seed=0).scores
    fit = cr.fit(np.stack([ash, ash, birch]), players=["ash", "ash_copy", "birch"])
    assert_same_posterior(*chains(fit.idata)[:2])
    assert fit.prob_better("ash", "ash_copy") == pytest.approx(0.5, abs=ERRORS * 0.5 / 2000**0.5)
    assert warned(fit, "Identical", "'ash', 'ash_copy'")


def test_two_close_leaders_share_a_tier():
    fit = cr.fit(
        table(("ash", "birch", 51, 49), ("ash", "cedar", 90, 10), ("birch", "cedar", 89, 11))
    )
    for simultaneous in (False, True):
        summary = fit.summary(simultaneous=simultaneous).sort_index()
        assert summary[["tier", "rank_low", "rank_high"]].values.tolist() == [
            [1, 1, 2],
            [1, 1, 2],
            [2, 3, 3],
        ]
    assert summary.attrs["rank_intervals"] == "simultaneous"
    assert fit.winner() is None
    assert sorted(fit.best_set()) == ["ash", "birch"]
    assert fit.prob_top(2).tolist() == [1, 1, 0]
    assert fit.contrast("ash", "birch", rope=1)["prob_equivalent"] > 0.99
    assert fit.contrast("cedar", "ash")["clear"]
    assert fit.data_needed("ash", "cedar") == 0 < fit.data_needed("ash", "birch")
    assert fit.warnings == []


def test_missing_is_not_wrong():
    scores = np.array(
        [[1, 1, 1, 1, np.nan, np.nan], [1, 1, 1, 0, 1, 0], [1, 0, 1, 0, 0, 1], [0, 0, 1, 0, 0, 0]]
    )
    fit = cr.fit(scores)
    summary, matrix = fit.summary(), fit.rank_probabilities()
    assert summary.index[0] == "0"
    assert summary.loc["0", "accuracy"] == 1
    np.testing.assert_allclose([matrix.sum(axis=0), matrix.sum(axis=1)], 1)
    np.testing.assert_allclose(matrix[1], summary["p_best"])
    np.testing.assert_allclose(matrix[1] + matrix[2], fit.prob_top(2))


def test_an_unbeaten_player_is_bounded_by_the_prior_alone():
    fit = cr.fit(table(("ash", "birch", 3, 0), ("ash", "cedar", 3, 0), ("birch", "cedar", 3, 2)))
    summary = fit.summary()
    assert np.isfinite(summary.to_numpy(float)).all()
    assert summary.index[0] == summary["sd"].idxmax() == "ash"
    assert warned(fit, "'ash' won every game", "only the prior")
    assert warned(cr.fit(table(("a", "b", 2, 2), ("a", "c", 2, 0))), "'c' lost every game")


def test_groups_that_never_meet():
    fit = cr.fit(table(("ash", "birch", 70, 30), ("cedar", "dogwood", 50, 50)))
    assert warned(fit, "'ash', 'birch'", "'cedar', 'dogwood'", "prior alone")
    assert fit.summary().sort_index()["group"].tolist() == [1, 1, 2, 2]
    assert fit.contrast("ash", "cedar")["prior_only"]
    assert not fit.contrast("ash", "birch")["prior_only"]
    with pytest.raises(ValueError, match="common opponents"):
        fit.data_needed("ash", "cedar")


def test_a_log_pasted_twice_is_pointed_out():
    once = cr.simulate.matches(np.zeros(6), seed=0).win_table()
    assert warned(cr.fit(once + once), "multiple of 2")
    assert not warned(cr.fit(once), "multiple")


def test_a_table_made_from_responses_warns_of_its_dependence(responses_fit):
    fit = cr.fit(responses_fit.data.win_table())
    assert fit.spec.ties == "drop"
    assert warned(fit, "share a question", "too narrow")


def test_failed_convergence_shows(responses_fit):
    fit = cr.fit(responses_fit.data, tune=5, draws=20)
    assert warned(fit, "did not converge")
    assert warned(fit, "Too few effective draws")
    assert "did not converge" in repr(fit)
    assert "did not converge" in fit._repr_html_()


def test_one_chain_still_has_an_r_hat(responses_fit):
    assert cr.fit(responses_fit.data, chains=1, draws=4000).warnings == []


def test_reference_moves_the_zero(responses_fit):
    summary = responses_fit.summary(reference="birch")
    assert summary.loc["birch", ["mean", "sd"]].tolist() == [0, 0]
    contrast = responses_fit.contrast("ash", "birch")
    for column in ("mean", "hdi_low", "hdi_high"):
        assert summary.loc["ash", column] == pytest.approx(contrast[column])


def test_win_probability_uses_the_seat(rich_fit):
    strengths, order = chains(rich_fit.idata), chains(rich_fit.idata, "order_effect")
    wanted = expit(strengths[0] - strengths[4] + order).mean()
    assert rich_fit.win_probability("007", "NA", first=True) == pytest.approx(wanted)


def test_names_stay_text_in_jupyter(rich_fit):
    assert "</script>" not in rich_fit._repr_html_()
    assert "&lt;/script&gt;" in rich_fit._repr_html_()


def test_the_predictive_check_points_at_a_cycle():
    check = cr.fit(with_cycle(0)).predictive_check()
    assert check.p_value < 0.01
    assert {a + b for a, b in check.pairs.head(3)[["a", "b"]].values} == {"01", "12", "20"}
    assert "".join(check.cycles.loc[0, ["a", "b", "c"]]) in "01201"
    assert check.cycles.loc[0, "intransitive"]


def test_the_predictive_check_counts_a_cluster_of_copied_matches_once():
    # Counted singly, forty copies of each match turn every pair's noise into misfit.
    log = cr.simulate.matches(np.linspace(-1, 1, 6), games=300, tie_odds=0.5, seed=0)
    copies = {name: np.repeat(getattr(log, name), 40) for name in ("a", "b", "outcome")}
    clustered = cr.Matches(players=log.players, clusters=np.repeat(np.arange(300), 40), **copies)
    assert cr.fit(clustered, dependence="independent").predictive_check().p_value < 0.01
    assert cr.fit(clustered).predictive_check().p_value > 0.01


def test_the_predictive_check_is_not_fooled_by_copied_trials(responses_fit):
    copies = np.repeat(responses_fit.data.scores, 50, axis=2)
    assert cr.fit(copies).predictive_check().p_value == responses_fit.predictive_check().p_value
    assert "Too few" in cr.fit(table(("a", "b", 30, 20))).predictive_check().describe()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.summary(prob=95), "between 0 and 1"),
        (lambda fit: fit.summary(reference="asch"), "Did you mean 'ash'"),
        (lambda fit: fit.prob_better("ash", "ash"), "against itself"),
        (lambda fit: fit.contrast("ash", "birch", rope=-1), "rope"),
        (lambda fit: fit.prob_top(0), "k must"),
        (lambda fit: fit.win_probability("ash", "birch", first=True), "order_effect=True"),
        (lambda fit: fit.win_probability("ash", "birch", covariates={"x": 1}), "no covariate 'x'"),
    ],
)
def test_bad_questions_name_the_cause(responses_fit, call, message):
    with pytest.raises(cr.InputError, match=message):
        call(responses_fit)


def test_the_predictive_check_pools_a_sparse_log_and_finds_a_player_who_plays_by_lot():
    check = cr.fit(season(0), chains=1).predictive_check()
    assert (check.pooled, check.chances["games"].sum()) == (True, 380)
    assert 0 < check.p_value <= 1
    check = cr.fit(sparse_log(0, by_lot), chains=1).predictive_check()
    assert (check.players.index[0], check.p_value < 0.05) == ("0", True)
