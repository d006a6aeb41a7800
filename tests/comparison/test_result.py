import pickle
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.sequential.registry import UPDATERS
from credrank.sequential.updater import Updater

QUICK = {"draws": 500, "chains": 2, "seed": 3}
METHODS = ["elo", "trueskill", "glicko"]


@pytest.fixture(scope="module")
def comparison():
    simulated = cr.simulate.responses(np.linspace(1.5, -1.5, 9), questions=120, trials=3, seed=0)
    scores = simulated.scores.copy()
    scores[4] = np.nan
    return cr.compare(cr.Responses.from_array(scores, players=list("abcd-efgh")), **QUICK)


@pytest.fixture(scope="module")
def tied_fit():
    return cr.fit(cr.simulate.matches([1, 0, -1], games=600, tie_odds=1, seed=0), **QUICK)


def said(comparison, words):
    return any(words in note for note in comparison.notes)


def test_the_summary_sets_all_methods_on_one_scale(comparison):
    table = comparison.summary(0.8)
    assert " ".join(table.columns) == (
        "mean hdi_low hdi_high rank elo elo_rank trueskill trueskill_sd trueskill_rank "
        "glicko glicko_sd glicko_rank"
    )
    pd.testing.assert_frame_equal(table.iloc[:, :4], comparison.fit.summary(0.8)[table.columns[:4]])
    for name in METHODS:
        alone = getattr(cr, name)(comparison.fit.data, tie_handling="skip")
        expected = alone.summary(scale="log-odds").loc[table.index]
        assert table[name].tolist() == expected["rating"].tolist()
        assert table[f"{name}_rank"].tolist() == expected["rank"].tolist()


def test_all_four_methods_share_one_shape_and_the_same_games(comparison):
    posterior = comparison.posterior.summary()
    assert isinstance(comparison.posterior, cr.Ratings)
    assert posterior["rating"].tolist() == comparison.summary()["mean"].tolist()
    for ratings in comparison.ratings.values():
        assert list(ratings.summary().columns) == list(posterior.columns)
        assert ratings.summary()["games"].to_dict() == posterior["games"].to_dict()
    assert said(comparison, "the same games")
    with pytest.raises(cr.InputError, match="no trajectory"):
        comparison.posterior.trajectory()


def test_agreement_equals_the_definitions_over_players_with_games(comparison):
    table = comparison.summary().drop("-")
    for name, row in comparison.agreement().iterrows():
        x, y = table["mean"], table[name]
        signs = [np.sign((x[i] - x[j]) * (y[i] - y[j])) for i, j in combinations(table.index, 2)]
        assert row["kendall_tau"] == pytest.approx(np.mean(signs))
        assert row["spearman"] == pytest.approx(np.corrcoef(x.rank(), y.rank())[0, 1])
        assert row["slope"] == pytest.approx(np.polyfit(x, y, 1)[0])
        assert row["inside_hdi"] == ((table["hdi_low"] <= y) & (y <= table["hdi_high"])).mean()


def test_disagreements_are_the_ratings_outside_the_intervals(comparison):
    table, found = comparison.summary().drop("-"), comparison.disagreements()
    outside = {
        (player, name)
        for name in METHODS
        for player, row in table.iterrows()
        if not row["hdi_low"] <= row[name] <= row["hdi_high"]
    }
    assert outside
    assert set(found.loc[found["outside_hdi"], "method"].items()) == outside
    assert found["z"].abs().is_monotonic_decreasing


def test_on_swebench_glicko_agrees_only_when_given_the_same_games(shared):
    fit = cr.fit(shared / "swebench-verified.jsonl", **QUICK)
    same = cr.compare(fit).agreement().loc["glicko"]
    other = cr.compare(fit, settings={"glicko": {"tie_handling": "correct_draw_only"}})
    assert same["slope"] == pytest.approx(1.02, abs=0.03)
    assert same["inside_hdi"] > 0.95
    assert other.agreement().loc["glicko", "slope"] == pytest.approx(0.49, abs=0.03)
    assert said(other, "The games differ, as asked")


def test_the_order_of_two_streaks_flips_elo_and_not_the_posterior():
    streaks = np.repeat([1, -1], 10)
    first, second = (
        cr.compare(
            cr.Matches(players=("ash", "birch"), a=[0] * 20, b=[1] * 20, outcome=outcome), **QUICK
        )
        for outcome in (streaks, -streaks)
    )
    one, other = first.summary(), second.summary()
    pd.testing.assert_frame_equal(one.iloc[:, :4], other.iloc[:, :4])
    assert (one.loc["birch", "elo_rank"], other.loc["birch", "elo_rank"]) == (1, 2)
    assert one.loc["birch", "elo"] == pytest.approx(-other.loc["birch", "elo"])
    spread = first.order_sensitivity(shuffles=50, per_player=True).loc["elo", "birch"]
    assert (spread["rank_low"], spread["rank_high"]) == (1, 2)
    assert spread["low"] < 0 < spread["high"] < spread["rating"]


def test_order_moves_elo_more_than_the_data_leaves_open_and_glicko_less(comparison):
    methods = comparison.order_sensitivity()
    assert list(methods.index) == ["posterior", *METHODS]
    assert methods.loc["elo", "sd"] > methods.loc["posterior", "sd"] > methods.loc["glicko", "sd"]
    assert methods.loc["elo", "kendall_tau"] < methods.loc["glicko", "kendall_tau"]
    players = comparison.order_sensitivity(per_player=True)
    assert players.loc["posterior", "high"].tolist() == comparison.summary()["hdi_high"].tolist()
    assert players.loc["elo", "rating"].tolist() == comparison.summary()["elo"].tolist()
    assert players.loc["elo", "sd"].drop("-").mean() == pytest.approx(methods.loc["elo", "sd"])


def test_elos_spread_over_shuffles_equals_its_stationary_value():
    # Between equals the lead is an AR(1) process, which gives each rating a variance of K/4.
    shuffles, step = 400, 8
    data = cr.WinTable.from_matrix([[0, 10_000], [10_000, 0]])
    spread = cr.compare(data, settings={"elo": {"K": step}}, **QUICK).order_sensitivity(
        shuffles=shuffles
    )
    expected = np.sqrt(step * np.log(10) / 400 / 4)
    assert spread.loc["elo", "sd"] == pytest.approx(expected, rel=4 / np.sqrt(2 * shuffles))


def test_a_loaded_fit_gives_the_same_comparison(tied_fit, tmp_path):
    fit = cr.fit(tied_fit.data.win_table(), **QUICK)
    fit.save(tmp_path / "fit.nc")
    first, second = cr.compare(fit), cr.compare(cr.load(tmp_path / "fit.nc"))
    assert first.summary().equals(second.summary())
    assert first.order_sensitivity().equals(second.order_sensitivity())
    assert said(first, "drawn at random (seed 3)")


def test_ties_follow_the_fit_and_the_notes_say_what_the_scales_mean(tied_fit):
    with_ties = cr.compare(tied_fit)
    share = (tied_fit.data.outcome == 0).mean()
    assert with_ties.ratings["trueskill"].settings["draw_probability"] == share
    assert {r.settings["tie_handling"] for r in with_ties.ratings.values()} == {"draw"}
    assert said(with_ties, "scales differ in meaning")
    assert sum("not a calibrated interval" in note for note in with_ties.notes) == 2
    without = cr.compare(tied_fit.data, ties="drop", **QUICK)
    assert {r.settings["tie_handling"] for r in without.ratings.values()} == {"skip"}
    assert not said(without, "scales differ")
    assert said(cr.compare(tied_fit, tie_handling="skip"), "The games differ")


def test_settings_reach_the_updaters(tied_fit):
    compared = cr.compare(tied_fit, settings={"elo": {"K": 4}, "trueskill": {"draw_margin": 2}})
    assert compared.ratings["elo"].summary().equals(cr.elo(tied_fit.data, K=4).summary())
    assert compared.ratings["trueskill"].settings["draw_margin"] == 2


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"settings": {"Elo": {"K": 4}}}, "'elo', 'trueskill', 'glicko'"),
        ({"settings": {"elo": {"k": 4}}}, "no setting 'k'; it takes 'K'"),
        ({"settings": {"K": 4}}, "keywords by updater"),
        ({"settings": {"elo": {"K": -4}}}, "K must be greater"),
        ({"tie_handling": "half"}, "'skip', 'draw'"),
        ({"K": 4}, "settings="),
    ],
)
def test_bad_requests_name_the_cause(tied_fit, keywords, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.compare(tied_fit, **keywords)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_data_with_only_ties_compares_without_noise(tied_fit):
    only_ties = replace(tied_fit.data, outcome=np.zeros(600), players=("<b>x", "y", "z"))
    for data in (only_ties, np.ones((3, 5))):
        compared = cr.compare(data, **QUICK)
        assert compared.agreement()["kendall_tau"].isna().all()
        assert compared.order_sensitivity(shuffles=2)["kendall_tau"].drop("posterior").isna().all()
        assert (compared.order_sensitivity(shuffles=2, per_player=True).loc["elo", "sd"] == 0).all()
        assert "<b>" not in compared._repr_html_()


def test_one_registration_adds_an_updater_everywhere(tied_fit, monkeypatch):
    @dataclass(eq=False, kw_only=True)
    class Tally(Updater):
        label = "Tally"
        log_odds_per_point = 0.01

        def __post_init__(self):
            self.points = np.zeros(len(self.stream.players))

        def update(self, games):
            np.add.at(self.points, games.a, games.outcome)
            np.add.at(self.points, games.b, -games.outcome)

        def read(self, events):
            return self.points.copy(), self.points * np.nan

    monkeypatch.setitem(UPDATERS, "tally", Tally)
    compared = cr.compare(tied_fit)
    assert compared.summary()["tally_rank"].tolist() == [1, 2, 3]
    assert compared.order_sensitivity().loc["tally", "sd"] == pytest.approx(0, abs=1e-12)
    assert compared.holdout(folds=2).loc["tally_tuned", "log_loss"] < np.log(2)


def test_players_without_games_make_no_disagreement_about_ranks():
    log = cr.simulate.matches({"ash": 3, "birch": 0, "cedar": -3}, games=3000, seed=0)
    compared = cr.compare(replace(log, players=(*log.players, "x", "y", "z")), **QUICK)
    assert list(compared.agreement()["largest_rank_gap"]) == [0, 0, 0]
    assert list(compared.order_sensitivity()["rank_range"]) == [0, 0, 0, 0]


def test_results_keep_the_settings_that_made_them(tied_fit):
    starts = {"0": 1600.0}
    compared = cr.compare(tied_fit, settings={"elo": {"initial_rating": starts}})
    starts["0"] = 0.0
    ratings = pickle.loads(pickle.dumps(compared.ratings))
    assert ratings["elo"].settings["initial_rating"] == {"0": 1600.0}
    for mapping in (ratings, ratings["elo"].settings, compared.posterior.settings):
        with pytest.raises(TypeError, match="item assignment"):
            mapping["K"] = 1


def test_with_ties_the_updaters_are_stretched_to_the_posteriors_scale():
    # Between near equals, Davidson's expected score has log-odds of 2 / (2 + nu) times the lead.
    games, nu = 200_000, 2
    log = cr.simulate.matches(np.linspace(-0.2, 0.2, 5), games=games, tie_odds=nu, seed=0)
    compared = cr.compare(log, **QUICK)
    # Four standard errors of the share of ties, and the curvature at a lead of 0.4.
    assert compared.stretch["glicko"] == pytest.approx(2, rel=4 / np.sqrt(games) + 0.4**2 / 24)
    assert compared.agreement().loc["glicko", "inside_hdi"] == 1
    assert "glicko" not in set(compared.disagreements()["method"])
    assert compared.ratings["glicko"].summary().equals(cr.glicko(log).summary())
    assert said(compared, f"multiplied by {compared.stretch['elo']:.2f}")
    assert set(cr.compare(compared.fit, tie_handling="skip").stretch.values()) == {1}


def test_rank_disagreements_are_the_ranks_outside_the_intervals(comparison):
    compared = cr.compare(comparison.fit, settings={"elo": {"K": 400}})
    table, intervals = compared.summary().drop("-"), compared.fit.summary()
    missed = {
        (player, name): max(intervals.rank_low[player] - rank, rank - intervals.rank_high[player])
        for name in METHODS
        for player, rank in table[f"{name}_rank"].items()
    }
    found = compared.rank_disagreements()
    assert len(found)
    assert found.set_index("method", append=True)["places"].to_dict() == {
        key: places for key, places in missed.items() if places > 0
    }
    assert found["places"].is_monotonic_decreasing


def test_glicko2_runs_only_on_request(tied_fit):
    assert list(cr.compare(tied_fit).ratings) == METHODS
    for keywords in ({"include": "glicko2"}, {"settings": {"glicko2": {"tau": 0.3}}}):
        assert cr.compare(tied_fit, **keywords).summary()["glicko2_rank"].tolist() == [1, 2, 3]
    with pytest.raises(cr.InputError, match=r"include is 'glicko3'.*'glicko2'"):
        cr.compare(tied_fit, include=["glicko3"])
