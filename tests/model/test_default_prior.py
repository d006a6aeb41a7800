"""The default prior: circuits, a scale that can be small, and outliers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import digamma, polygamma

import credrank as cr
from credrank.model.matchmaking import pairs_by_standing, records_of
from credrank.model.schedule import circuits_of
from tests.outside import outside_terms
from tests.studies import real_priors
from tests.studies import schedule_worlds as worlds
from tests.studies.coverage import study
from tests.studies.drift_worlds import steady
from tests.studies.wide_worlds import wide_league
from tests.support import assert_between

SHORT = {"chains": 1, "draws": 600, "tune": 200}


def drawn(world, seed=0):
    return world.draw(np.random.default_rng(seed))


def level_divisions(won, lost):
    """Two divisions of 20 in which every pair is 3-3, and some games between them."""
    wins = 3 * np.kron(np.eye(2), 1 - np.eye(20))
    for game in range(won + lost):
        wins[(game % 20, 20 + game % 20)[:: 1 if game < won else -1]] += 1
    return cr.WinTable.from_matrix(wins)


def test_the_gap_between_divisions_is_what_their_games_say():
    fit = cr.fit(level_divisions(18, 2))
    gap = fit.draws().to_numpy() @ np.repeat([1, -1], 20) / 20
    # Under a flat prior it would be the logit of a Beta(18, 2); this one pulls it in a little.
    mean, sd = digamma(18) - digamma(2), np.sqrt(polygamma(1, [18, 2]).sum())
    assert mean - sd / 3 < gap.mean() < mean
    assert gap.std() == pytest.approx(sd, rel=0.15)
    assert "rests on 20 games" in str(fit.warnings)
    assert "cannot support one order" not in str(fit.warnings)
    assert "cannot support one order" in str(cr.fit(level_divisions(3, 2)).warnings)
    assert not cr.fit(fit.data, prior_sd=1).design.circuits.size


def test_divisions_are_circuits_even_where_they_explain_every_record():
    assert circuits_of(level_divisions(180, 20)).shape[1] == 1


def test_groups_that_never_meet_gain_nothing_from_circuits():
    wins = np.pad(level_divisions(10, 10).wins.to_numpy(), (0, 2))
    wins[40, 41] = wins[41, 40] = 30
    patterns = circuits_of(cr.WinTable.from_matrix(wins))
    assert patterns.shape[1] == 1
    np.testing.assert_allclose([patterns[:40].mean(), *patterns[40:, 0]], 0, atol=1e-6)
    wins[:20, 20:40] = wins[20:40, :20] = 0
    assert not circuits_of(cr.WinTable.from_matrix(wins)).size


@pytest.mark.parametrize(
    "world",
    [
        worlds.random_pairs(worlds.normal_field(600), 10),
        worlds.by_standing(64, 10),
        worlds.matchmaking(60, 150, spread=2),
        worlds.knockouts(64, 1),
    ],
)
def test_neither_chance_nor_results_make_circuits(world):
    assert not circuits_of(drawn(world)).size


def test_only_pairing_by_standing_keeps_the_scale_from_zero():
    assert cr.fit(drawn(worlds.by_standing(64, 10)), **SHORT).spec.scale_prior == "rayleigh"
    assert not pairs_by_standing(drawn(worlds.random_pairs(worlds.normal_field(64), 10)))


def test_a_large_schedule_gives_the_patterns_of_the_dense_method(monkeypatch):
    log = drawn(worlds.neighbours(np.zeros(300), 20, 6000))
    dense = circuits_of(log)
    monkeypatch.setattr("credrank.model.patterns._DENSE_PLAYERS", 10)
    np.testing.assert_allclose(np.abs(circuits_of(log)), np.abs(dense), atol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_dates_give_sparse_random_pairs_no_circuit_of_their_records(seed):
    log = wide_league(steady, np.random.default_rng(seed), 480, each=12).matches
    records = records_of(log.win_table())
    assert all(abs(np.corrcoef(each, records)[0, 1]) < 0.3 for each in circuits_of(log).T)


def test_rated_arrivals_are_placed_alike_however_time_is_given():
    world = worlds.matchmaking(100, 30, rated=0.3)
    log, rounds = drawn(world), np.arange(1500) // 50
    dated = replace(log, dates=np.datetime64("2020-01-01") + rounds)
    shuffled = dated.take(np.random.default_rng(0).permutation(1500))
    first, *others = (
        abs(circuits_of(e)[:, 0]) for e in (log, log.take(np.arange(1500)[::-1]), shuffled)
    )
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)


@pytest.mark.parametrize(
    "world",
    [worlds.generations(), worlds.linked_questions(), worlds.matchmaking(100, 30, rated=0.3)],
)
def test_tiers_are_held(world):
    assert_between(study(world, 12, **SHORT).players.map(np.mean), 0.9)


def test_a_newcomer_joins_the_circuit_of_its_opponent():
    fit = cr.fit(level_divisions(20, 0), **SHORT)
    found = fit.predict([("0", "new"), ("39", "new"), ("0", "39")])
    assert found["p_a"].iloc[:2].between(0.45, 0.55).all()
    assert found["p_a"].iloc[2] > 0.9


def test_equal_players_get_a_small_scale_without_divergences():
    fit = cr.fit(cr.simulate.matches(np.zeros(20), games=5000, seed=0))
    # Each strength is measured to 0.09, and twenty of them show a spread of half that.
    assert fit.effects().loc["scale", "mean"] < 0.09
    assert (fit.diagnostics()["divergences"], fit.warnings) == (0, [])


def test_the_old_model_gives_a_users_learned_term_the_old_prior_too():
    log = cr.simulate.matches(np.zeros(5), games=4000, seed=0)
    learned = [term for term in outside_terms(log.players) if term.learned][:1]
    new, old = (
        cr.fit(log, terms=learned, spec=spec, **SHORT).effects().loc[learned[0].scale_name, "mean"]
        for spec in (None, "exchangeable")
    )
    assert new < old


def test_a_star_is_held():
    results = study(worlds.star(), 20, **SHORT)
    assert_between(results.players.str[0], 0.85)
    assert "wide prior of its own: 'p000'" in str(cr.fit(drawn(worlds.star()), **SHORT).notes)


def test_springalls_effects_are_near_the_published_ones(shared):
    flav = real_priors.springall().effects().loc["feature_effect[flav]"]
    assert flav["mean"] == pytest.approx(-0.412, abs=0.066)  # BradleyTerry2, with its error
    assert flav["hdi_high"] < 0


def test_a_close_league_beats_equal_teams(shared):
    assert real_priors.brazil(**SHORT).mean() < 0


def test_tennis_is_forecast_across_its_levels(shared):
    assert real_priors.tennis(**SHORT)[0] < 0.622


def test_rated_arrivals_in_no_order_get_no_circuits_and_a_warning():
    log = drawn(worlds.matchmaking(100, 40, rated=0.3))
    assert "cannot support" not in str(cr.fit(log, **SHORT).warnings)
    fit = cr.fit(log.win_table(), **SHORT)
    assert not fit.design.circuits.size
    assert "cannot support one order" in str(fit.warnings)


def test_many_divisions_each_get_a_level():
    wins = 3 * np.kron(np.eye(30), 1 - np.eye(10)) + np.kron(1 - np.eye(30), np.eye(10)) / 20
    assert circuits_of(cr.WinTable.from_matrix(wins)).shape[1] == 29
