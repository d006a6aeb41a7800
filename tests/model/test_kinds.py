"""Graded, soft, weighted, crossed, paired and team results, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

import credrank as cr
from credrank.inference.choices import resolved_design
from credrank.model.families.ordinal import Ordinal
from credrank.model.spec import make_spec
from tests.studies import vote_worlds as worlds

# Of a standard deviation from at least 2,000 effective draws, three times over.
SD_ERROR = 3 / np.sqrt(2 * 2000)


def duel(outcome, **columns):
    a = columns.pop("a", np.zeros(len(outcome), int))
    return cr.Matches(players=("x", "y"), a=a, b=1 - a, outcome=outcome, **columns)


def gap(log, **options):
    return cr.fit(log, prior_sd=100, **options).contrast("x", "y")


def assert_close(found, mean, sd):
    assert found["mean"] == pytest.approx(mean, abs=4 * sd / np.sqrt(2000))
    assert found["sd"] == pytest.approx(sd, rel=SD_ERROR)


@pytest.mark.parametrize("sizes", [[1], [1, 2], [1, 3, 7]])
def test_the_ordinal_family_is_a_cumulative_logit(sizes):
    family, lead = Ordinal(sizes), np.linspace(-4, 4, 7)
    steps = np.array([-1, 0.3, -0.2])[: len(sizes)]

    def chances(point):
        rising = np.exp(point[1:]).cumsum()
        cuts = np.r_[np.inf, rising[::-1], -rising, -np.inf]
        return np.log(np.diff(expit(lead + point[0] - cuts[:, None]), axis=0))

    point = np.r_[0, steps]
    assert np.allclose(family.log_chances(lead, steps, np), chances(point))
    moves = 1e-6 * np.eye(len(point))
    numeric = [(chances(point + move) - chances(point - move)) / 2e-6 for move in moves]
    assert np.allclose(family.slopes(lead, steps), numeric, atol=1e-6)


def test_grades_give_back_the_lead_and_the_thresholds():
    chances = np.diff(expit(np.array([-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf]) - 0.8))
    grades = np.repeat(range(-2, 3), np.round(20_000 * chances).astype(int))
    fit = cr.fit(duel(np.sign(grades), grades=grades), prior_sd=100)
    assert fit.spec.ties == "ordinal"
    # The counts are rounded expectations, so only the Monte Carlo error is left.
    assert fit.contrast("x", "y")["mean"] == pytest.approx(0.8, abs=0.002)
    assert np.exp(fit.effects()["mean"]).tolist() == pytest.approx([0.5, 1], abs=0.002)
    rate = chances @ [0, 0, 0.5, 1, 1]
    assert fit.win_rates("y").loc["x", "win_rate"] == pytest.approx(rate, abs=0.001)


def test_soft_votes_have_the_standard_error_of_their_mean():
    shares = np.random.default_rng(0).beta(3, 2, 2000)
    rate = cr.fit(duel(np.sign(shares - 0.5), shares=shares), prior_sd=100).win_rates("y").loc["x"]
    # Three unseen votes of the largest variance are allowed for.
    variance = shares.var() + 3 * shares.mean() * (1 - shares.mean()) / 2000
    assert_close(rate.rename({"win_rate": "mean"}), shares.mean(), np.sqrt(variance / 2000))


def test_weights_move_the_estimate_and_cost_certainty():
    outcome, weights = (
        np.repeat([1, -1, 1, -1], [600, 200, 50, 150]),
        np.repeat([1, 10], [800, 200]),
    )
    rate = np.average(outcome > 0, weights=weights)
    error = np.linalg.norm(weights * ((outcome > 0) - rate)) / weights.sum() / (rate * (1 - rate))
    found = gap(duel(outcome, weights=weights))
    assert found["mean"] == pytest.approx(logit(rate), abs=4 * error / np.sqrt(2000))
    assert found["sd"] > (1 - SD_ERROR) * error > gap(duel(outcome))["sd"]
    assert gap(duel(outcome, weights=weights * 0.37)).equals(found)
    assert gap(duel(outcome, weights=np.full(1000, 250))).equals(gap(duel(outcome)))
    difference = cr.diff(duel(outcome, weights=weights), baseline="y", candidate="x").summary()
    assert difference["difference"] == pytest.approx(2 * rate - 1)
    assert (difference["fixed"], difference["questions"]) == (650, 1000)


def test_a_whole_weight_estimates_what_repeated_questions_would():
    scores, weights = np.random.default_rng(0).random((3, 90)) < 0.6, 1 + np.arange(90) % 3
    weighted = cr.Responses.from_array(scores, weight=weights)
    repeated = cr.Responses.from_array(
        scores.repeat(weights, axis=1), cluster=np.repeat(range(90), weights)
    )
    assert np.allclose(weighted.accuracy, repeated.accuracy)
    own, other = (cr.fit(data).summary().sort_index() for data in (weighted, repeated))
    assert np.allclose(own["mean"], other["mean"], atol=4 * own["sd"].max() / np.sqrt(1000))
    assert np.allclose(own["sd"], other["sd"], rtol=2 * SD_ERROR)


def test_crossed_clusters_add_both_ways_and_take_away_their_cells():
    rng = np.random.default_rng(0)
    prompt, judge = rng.integers([[200], [300]], size=(2, 20_000))
    outcome = worlds.played(rng.normal(size=200)[prompt] + rng.normal(size=300)[judge], rng)
    residual, rate = (outcome > 0) - np.mean(outcome > 0), np.mean(outcome > 0)
    one, other, both = (
        (np.bincount(labels, residual) ** 2).sum()
        for labels in (prompt, judge, prompt * 300 + judge)
    )
    error = np.sqrt(one + other - both) / (20_000 * rate * (1 - rate))
    assert_close(gap(duel(outcome, clusters=judge, crossed_clusters=prompt)), logit(rate), error)


def test_paired_games_can_tell_more_than_independent_ones():
    outcome = np.repeat([[1, 1], [-1, -1], [1, -1], [-1, 1]], [135, 135, 15, 15], axis=0).ravel()
    log = duel(outcome, a=np.arange(600) % 2, clusters=np.arange(600) // 2)
    # Thirty openings that were swept, and three more that a sample may miss.
    assert_close(gap(log), 0, np.sqrt(30 + 3) / 150)


def test_a_first_side_that_always_wins_is_pointed_out():
    log = duel(np.ones(60), a=np.arange(60) % 2)
    fit = cr.fit(log)
    assert not fit.contrast("x", "y")["clear"]
    assert "always picks the first side" in str(fit.notes)
    assert "always picks" not in str(cr.fit(log, order_effect=True).notes)


def test_a_strong_player_who_is_usually_first_is_no_sign_of_an_order_effect():
    a = np.repeat([0, 0, 1, 1], [720, 180, 20, 80])
    fit = cr.fit(duel(np.repeat([1, -1, 1, -1], [720, 180, 20, 80]), a=a))
    assert not any("order_effect" in warning for warning in fit.warnings)


def test_teams_are_a_logistic_regression_on_their_players():
    log = worlds.doubles(worlds.ABILITY, 5000, np.random.default_rng(0))
    sides = np.subtract(*(np.eye(10)[lineup].sum(axis=1) for lineup in log.lineups))
    estimate = np.zeros(10)
    for _ in range(20):
        chance = expit(sides @ estimate)
        covariance = np.linalg.pinv(sides.T * chance * (1 - chance) @ sides, rcond=1e-9)
        estimate += covariance @ sides.T @ ((log.outcome > 0) - chance)
    table = cr.fit(log, prior_sd=100).summary().sort_index()
    error = np.sqrt(covariance.diagonal())
    # A posterior mean exceeds the mode by about the parameters' share of the games.
    assert np.allclose(
        table["mean"], estimate, rtol=10 / 5000, atol=4 * error.max() / np.sqrt(2000)
    )
    assert np.allclose(table["sd"], error, rtol=4 / 3 * SD_ERROR)
    assert table["games"].tolist() == np.abs(sides).sum(axis=0).tolist()


def test_partners_who_never_part_are_named():
    a, b = np.tile([[0, 1], [0, 1], [0, 1]], (20, 1)), np.tile([[2, 3], [3, 4], [2, 4]], (20, 1))
    log = cr.Matches(players=tuple("vwxyz"), a=a, b=b, outcome=np.resize([1, 1, -1, 1], 60))
    fit = cr.fit(log)
    assert any("2 players never played" in each and "'v' and 'w'" in each for each in fit.warnings)
    assert not fit.contrast("v", "w")["clear"]


def test_singles_and_doubles_share_a_log_and_a_selection_keeps_whole_teams():
    a, b = np.array([[0, 1], [-1, 0], [3, -1]]), np.array([[3, 2], [2, -1], [1, -1]])
    log = cr.Matches(players=tuple("wxyz"), a=a, b=b, outcome=np.array([1, -1, 0]))
    assert [log.sides[at] for at in log.a] == ["w & x", "w", "z"]
    assert log.win_table().wins.loc["w"].tolist() == [0, 0, 1, 1]
    assert "lost the teams" in log.win_table().warnings[0]
    part = log.select(players=["w", "y", "z"])
    assert (part.teams, part.players, part.outcome.tolist()) == (None, ("w", "y", "z"), [-1])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"a": [[0, 1], [0, 1]], "b": [[2, 3], [1, 2]]}, "Row 2: 'x' plays on both sides"),
        ({"a": [[0, 1], [0, 0]], "b": [[2, 3], [1, 2]]}, "Row 2: 'w' plays twice"),
        ({"a": [[0, 1], [0, 1]], "b": [[2, 3], [2, -1]]}, "Row 2 sets 2 players against 1"),
        ({"shares": [0.7, 1.2]}, "share of match 2 is 1.2"),
        ({"shares": [0.7, np.nan]}, "share of match 2 is nan"),
        ({"grades": [1, 1.5]}, "grade of match 2 is 1.5"),
        ({"weights": [1, -1]}, "weight of match 2 is -1"),
        ({"weights": [0, 0]}, "Every weight is 0"),
    ],
)
def test_bad_rows_are_refused(fields, message):
    plain = {"players": tuple("wxyz"), "a": [0, 1], "b": [2, 3], "outcome": [1, 1]}
    with pytest.raises(cr.InputError, match=message):
        cr.Matches(**plain | fields)


def test_settings_that_would_mislead_are_refused():
    log = duel(np.array([1, -1, 1]))
    with pytest.raises(cr.InputError, match="repeated games"):
        cr.fit(replace(log, weights=[1, 2, 3]), dependence="independent")
    with pytest.raises(cr.InputError, match="has no ties"):
        cr.fit(replace(log, shares=[0.9, 0.2, 0.6]), ties="davidson")
    with pytest.raises(cr.InputError, match="counts every question alike"):
        cr.plan(cr.Responses.from_array(np.eye(9), weight=range(9)), budget=4)


def test_the_information_is_the_expected_square_of_the_score():
    rng = np.random.default_rng(0)
    grades, length = rng.integers(-2, 3, 30), rng.normal(size=30)
    log = duel(np.sign(grades), grades=grades, covariates={"length": length})
    rows = resolved_design(log, make_spec(None, covariates=["length"])).likelihood
    point = rng.normal(size=rows.layout.size)
    expected = np.zeros((len(point), len(point)))
    for cell in np.eye(rows.counts.size):
        one = replace(rows, counts=cell.reshape(rows.counts.shape))
        expected += np.exp(one.value(point)) * np.outer(*[one.gradient(point)] * 2)
    assert np.allclose(rows.information(point).toarray(), expected)
