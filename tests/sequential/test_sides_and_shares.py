"""Teams, soft votes, weights and grades in the updaters."""

from dataclasses import replace

import numpy as np
import pytest
import trueskill

import credrank as cr
from credrank.sequential.registry import UPDATERS
from credrank.sequential.runner import finish, start

Q = np.log(10) / 400
SIZE = 7


def mixed_teams(games=60):
    """Singles, doubles and triples in one log, with ties."""
    rng = np.random.default_rng(0)
    seats = rng.permuted(np.tile(np.arange(SIZE), (games, 1)), axis=1)
    taken = np.arange(3) < rng.integers(1, 4, (games, 1))
    a, b = np.where(taken, seats[:, :3], -1), np.where(taken, seats[:, 3:6], -1)
    return cr.Matches(players=tuple("tuvwxyz"), a=a, b=b, outcome=rng.integers(-1, 2, games))


def sides(log):
    return ((a[a >= 0], b[b >= 0], y) for a, b, y in zip(*log.lineups, log.outcome, strict=True))


def rated(name, data, **settings):
    return getattr(cr, name)(data, **settings).summary().loc[list(data.players)]


def test_team_trueskill_equals_the_trueskill_package():
    log, peer = mixed_teams(), trueskill.TrueSkill(draw_probability=0.2, backend="scipy")
    beliefs = [peer.create_rating() for _ in log.players]
    for a, b, outcome in sides(log):
        teams = [{player: beliefs[player] for player in side} for side in (a, b)]
        for team in peer.rate(teams, ranks=[0, int(outcome)]):
            for player, belief in team.items():
                beliefs[player] = belief
    ours = rated("trueskill", log, draw_probability=0.2)
    np.testing.assert_allclose(ours[["rating", "sd"]], list(map(tuple, beliefs)), rtol=1e-9)
    assert ours["games"].tolist() == np.bincount(np.ravel(log.lineups) + 1)[1:].tolist()
    assert cr.trueskill(log).trajectory().index[-1] == len(log)


def test_team_elo_and_glicko_equal_the_plain_algorithms():
    log, elo, rating, variance = mixed_teams(), np.zeros(SIZE), np.zeros(SIZE), np.full(SIZE, 1.0)
    for a, b, outcome in sides(log):
        both, sign, score = np.r_[a, b], np.repeat([1, -1], len(a)), (outcome + 1) / 2
        elo[both] += sign * 32 * (score - 1 / (1 + 10 ** (-(sign @ elo[both]) / 400)))
        g = 1 / np.sqrt(1 + 3 * (variance[both].sum() - variance[both]) / np.pi**2)
        expected = 1 / (1 + np.exp(-g * (sign @ rating[both])))
        variance[both] = 1 / (1 / variance[both] + g**2 * expected * (1 - expected))
        rating[both] += sign * variance[both] * g * (score - expected)
    np.testing.assert_allclose(rated("elo", log)["rating"], 1500 + elo)
    plain = np.c_[1500 + rating / Q, np.sqrt(variance) / Q]
    np.testing.assert_allclose(rated("glicko", log, initial_rd=1 / Q)[["rating", "sd"]], plain)
    steady = rated("glicko2", log, initial_rd=1 / Q, period=1, initial_volatility=1e-9)
    np.testing.assert_allclose(steady[["rating", "sd"]], plain)


def test_trueskills_forecast_of_teams_equals_simulated_performances():
    [updater] = start(mixed_teams(), [("trueskill", {"draw_margin": 2.0})])
    [(mu, sigma)], size = finish([updater], progress=False), 200_000
    shown = np.random.default_rng(0).normal(mu, np.hypot(sigma, 25 / 6), (size, SIZE))
    gap = shown[:, :4] @ [1, 1, -1, -1] / np.sqrt(2)
    wins, losses = (gap > 2).sum(), (gap < -2).sum()
    a, b = np.array([[1, 0, -1]]), np.array([[3, 2, -1]])
    error = np.sqrt(1 / wins + 1 / losses)
    assert updater.lead(a, b) == pytest.approx(np.log(wins / losses), abs=4 * error)
    assert updater.tie_chance(a, b) == pytest.approx(1 - (wins + losses) / size, abs=2 / size**0.5)


def test_an_impossible_draw_names_the_teams():
    log = cr.Matches(players=tuple("wxyz"), a=[[0, 1, -1]], b=[[2, -1, 3]], outcome=[0])
    with pytest.raises(cr.InputError, match="'w & x' and 'y & z' drew"):
        cr.trueskill(log, draw_probability=0)


@pytest.mark.parametrize("name", UPDATERS)
def test_soft_and_weighted_votes_settle_at_their_mean_share(name):
    # x has the larger share in every vote, and an even vote is no draw.
    shares, weights = np.tile([0.5, 0.9], 10_000), np.tile([3, 1], 10_000)
    log = cr.Matches(
        players=("x", "y"), a=[0] * 20_000, b=[1] * 20_000, outcome=np.sign(shares - 0.5)
    )
    slow = {"elo": {"K": 1}, "trueskill": {"tau": 0}, "glicko2": {"initial_volatility": 1e-3}}
    for data, share in [
        (replace(log, shares=shares), 0.7),
        (replace(log, shares=shares, weights=weights), 0.6),
    ]:
        [updater] = start(data, [(name, slow.get(name, {}))])
        finish([updater], progress=False)
        # One step of Elo at K = 1 moves the log-odds by less than 2 Q.
        lead = updater.lead(np.array([0]), np.array([1]))
        assert lead == pytest.approx(np.log(share / (1 - share)), abs=2 * Q)


@pytest.mark.parametrize("name", ["elo", "trueskill", "glicko"])
def test_a_question_of_no_weight_changes_no_rating(name):
    data = cr.simulate.responses([1, 0, -1], questions=30, trials=2, seed=0)
    kept = np.arange(30) % 3 > 0
    weighted = getattr(cr, name)(replace(data, weights=7 * kept))
    plain = getattr(cr, name)(data.take(np.flatnonzero(kept)))
    np.testing.assert_allclose(*(each.summary()[["rating", "sd"]] for each in (weighted, plain)))
    assert any("weight" in note for note in weighted.notes)


def test_grades_count_as_wins_and_the_notes_say_so():
    log = cr.simulate.matches([1, 0], games=40, tie_odds=0.5, seed=0)
    graded = cr.elo(replace(log, grades=log.outcome * (1 + np.arange(40) % 2)))
    assert graded.summary().equals(cr.elo(log).summary())
    assert any("not by what grade" in note for note in graded.notes)
