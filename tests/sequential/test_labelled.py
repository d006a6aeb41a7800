import inspect
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank import _progress
from credrank.sequential.registry import UPDATERS

NAMES = ["elo", "trueskill", "glicko"]


@pytest.fixture
def responses():
    return cr.simulate.responses({"ash": 1, "birch": 0, "cedar": -1}, trials=5, seed=0)


@pytest.fixture
def matches():
    games = cr.simulate.matches([1, 0, -1], games=1000, tie_odds=0.4, seed=0)
    return replace(games, players=("ash", "birch", "cedar", "idle"))


def test_elo_on_llmfao_equals_the_published_ratings(shared):
    published = pd.read_csv(shared / "llmfao-reference.csv").query("algorithm == 'elo'")
    columns = {"a": "left", "b": "right", "winner": "winner"}
    ours = cr.elo(shared / "llmfao.csv", K=4, initial_rating=1000, **columns).summary()["rating"]
    assert ours["GPT 4"] == pytest.approx(1095.593548, abs=1e-6)
    assert len(published) == len(ours) == 59
    np.testing.assert_allclose(ours[published["item"]], published["score"], rtol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_responses_give_the_values_of_the_array_functions(responses, name):
    ranks, scores = getattr(cr.rank, name)(responses.scores, return_scores=True)
    summary = getattr(cr, name)(responses).summary()
    assert list(summary.columns) == ["rating", "sd", "rank", "games"]
    assert summary["rating"].is_monotonic_decreasing
    assert summary["sd"].isna().all() == (name == "elo")
    np.testing.assert_array_equal(summary.loc[list(responses.players), "rating"], scores)
    np.testing.assert_array_equal(summary.loc[list(responses.players), "rank"], ranks)


@pytest.mark.parametrize("name", UPDATERS)
def test_public_defaults_are_the_updaters_own(name):
    parameters = inspect.signature(getattr(cr, name)).parameters
    for setting in UPDATERS[name].setting_names():
        assert parameters[setting].default == getattr(UPDATERS[name], setting)


@pytest.mark.parametrize(
    ("name", "factor"),
    [("elo", 0.00575646), ("glicko", 0.00575646), ("trueskill", 0.28883897)],
)
def test_the_common_scale_is_centred_on_players_with_games(matches, name, factor):
    start = "mu_initial" if name == "trueskill" else "initial_rating"
    ratings = getattr(cr, name)(matches, **{start: {"idle": -500}})
    native, common = ratings.summary(), ratings.summary(scale="log-odds")
    centred = native["rating"] - native["rating"].drop("idle").mean()
    np.testing.assert_allclose(common["rating"], centred * factor, rtol=1e-6)
    np.testing.assert_allclose(common["sd"], native["sd"] * factor, rtol=1e-6)
    assert native["games"].sum() == 2 * len(matches)
    assert any("Without games" in note and "'idle'" in note for note in ratings.notes)


@pytest.mark.parametrize("name", NAMES)
def test_each_checkpoint_equals_a_run_that_stops_there(matches, name):
    ratings = getattr(cr, name)(matches)
    path = ratings.trajectory()
    assert list(path.index) == list(range(0, 1001, 5))
    assert path.iloc[0].nunique() == 1
    early = getattr(cr, name)(matches.take(np.arange(335))).summary()["rating"]
    np.testing.assert_array_equal(path.loc[335, early.index], early)
    final = ratings.summary(scale="log-odds")["rating"]
    np.testing.assert_allclose(ratings.trajectory(scale="log-odds").iloc[-1], final)


def test_checkpoints_are_bounded_when_batches_are_many():
    path = cr.elo(cr.simulate.matches([0, 1], games=399, seed=0)).trajectory()
    assert (len(path), path.index[-1]) == (201, 399)


@pytest.mark.parametrize("name", NAMES)
def test_a_long_run_of_coin_flips_stays_near_the_start(name):
    ratings = getattr(cr, name)(cr.simulate.matches([0, 0], games=250_000, seed=0))
    summary = ratings.summary(scale="log-odds")
    # Elo's is the widest: it wanders with a variance of K/4 in log-odds about the truth.
    assert summary["rating"].abs().max() < 4 * np.sqrt(32 * np.log(10) / 400 / 4)
    if name != "elo":
        assert (summary["sd"] > 0).all()
        assert "not a calibrated interval" in repr(ratings)


@pytest.mark.parametrize("name", NAMES)
def test_data_without_a_game_leaves_everyone_level(name):
    for data in (np.zeros((3, 4)), cr.WinTable.from_matrix(np.zeros((3, 3)))):
        summary = getattr(cr, name)(data).summary(scale="log-odds")
        assert summary[["rating", "rank", "games"]].to_numpy().tolist() == [[0, 1, 0]] * 3


def test_a_drawn_order_follows_the_seed_and_is_declared(matches, responses):
    for data in (matches.win_table(), cr.Responses.from_array(responses.successes, out_of=5)):
        first, again, other = (cr.elo(data, seed=seed) for seed in (1, 1, 2))
        assert first.summary().equals(again.summary())
        assert not first.summary().equals(other.summary())
        assert any("at random (seed 1)" in note for note in first.notes)


def test_names_stay_text():
    ratings = cr.elo(cr.simulate.matches({"<b>x": 0, "\x1b[2Jy": 0}, games=5, seed=0))
    assert "&lt;b&gt;x" in ratings._repr_html_()
    assert "<b>" not in ratings._repr_html_()
    assert "\x1b" not in repr(ratings)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"initial_rating": {"ashh": 1600}}, "Did you mean 'ash'"),
        ({"initial_rating": {"ash": np.nan}}, "initial_rating of 'ash'"),
        ({"tie_handling": "half"}, "'skip', 'draw'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_name_the_cause(matches, keywords, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.elo(matches, **keywords)


def test_the_bar_shows_only_for_long_work_that_wants_it(matches, capsys, monkeypatch):
    monkeypatch.setattr(_progress, "DELAY", 1e6)
    cr.elo(matches, progress=True)
    monkeypatch.setattr(_progress, "DELAY", 0)
    cr.elo(matches, progress=False)
    assert capsys.readouterr() == ("", "")
    cr.elo(matches, progress=True)
    out, err = capsys.readouterr()
    assert (out, "Elo:" in err) == ("", True)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("name", NAMES)
def test_ctrl_c_inside_a_kernel_is_a_keyboard_interrupt(name):
    endless = cr.Responses.from_array(np.full((200, 1), 5e8), out_of=1e9)
    getattr(cr, name)(cr.Responses.from_array([[1], [0]], out_of=1))  # compile first
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(10):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                getattr(cr, name)(endless, progress=False)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_ctrl_c_that_lands_in_a_finaliser_is_not_lost(monkeypatch):
    class Garbage:
        def __del__(self):
            raise KeyboardInterrupt

    monkeypatch.setattr("credrank.sequential.elo.Elo.update", lambda *_: bool(Garbage()))
    with pytest.raises(KeyboardInterrupt):
        cr.elo([[1, 0], [0, 1]])
