"""The rest of a season, played once for each draw."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import credrank as cr
from credrank.cli import main
from tests.studies.real_priors import brazilian_seasons
from tests.studies.seasons import from_halfway
from tests.support import ERRORS, assert_between, table

GAMES = [("ash", "birch")] * 50


@pytest.fixture(scope="module")
def fit():
    return cr.fit(table(("ash", "birch", 6, 4), ("birch", "cedar", 5, 5)), prior_sd=2)


def test_games_share_the_doubt_about_strengths(fit):
    wins = fit.simulate(GAMES, points=(1, 0.5, 0)).draws()["ash"]
    chances = expit(fit.draws()["ash"] - fit.draws()["birch"])
    within = (50 * chances * (1 - chances)).mean()
    # Given each draw, its wins are binomial.
    residuals = wins - 50 * chances
    assert abs(residuals.mean()) < ERRORS * np.sqrt(within / len(wins))
    assert residuals.var() == pytest.approx(within, rel=ERRORS * np.sqrt(3 / len(wins)))
    assert wins.var() > 3 * within


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_ties_come_as_often_as_predict_says(ties):
    fit = cr.fit(
        cr.simulate.matches({"ash": 1, "birch": 0}, games=2000, tie_odds=0.7, seed=0), ties=ties
    )
    totals = fit.simulate(GAMES).draws().sum(axis=1)
    share = fit.predict(GAMES[:1])["p_tie"].item()
    assert totals.mean() == pytest.approx(50 * (3 - share), abs=ERRORS * totals.sem())


def test_the_standing_counts_and_level_players_are_placed_by_lot(fit):
    season = fit.simulate(GAMES[:1], standing={"ash": 0, "birch": 9, "cedar": 9})
    found, won = season.summary(), fit.win_probability("ash", "birch")
    assert found.loc["cedar", ["points", "low", "high"]].tolist() == [9, 9, 9]
    assert found.loc["cedar", "p_first"] == pytest.approx(
        won / 2, abs=ERRORS * np.sqrt(0.25 / 4000)
    )
    assert found.loc["ash", ["p_first", "rank_low", "rank_high"]].tolist() == [0, 3, 3]
    for axis in (0, 1):
        np.testing.assert_allclose(season.rank_probabilities().sum(axis=axis), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": (3, 1)}, "a win, a tie and a loss"),
        ({"points": (0, 1, 3)}, "must fall"),
        ({"points": (3, np.nan, 0)}, "finite"),
        ({"standing": {"ash": 1}}, "lacks 'birch'"),
        ({"standing": {"ash": 1, "birch": 1, "brich": 2}}, "names 'brich' though"),
        ({"standing": pd.Series([1, 2, 3], ["ash", "birch", "ash"])}, "twice"),
        ({"standing": {"ash": 1, "birch": np.nan}}, "standing of 'birch'"),
        ({"standing": [1, 2]}, "mapping or a Series"),
    ],
)
def test_bad_settings_name_the_cause(fit, options, message):
    with pytest.raises(cr.InputError, match=message):
        fit.simulate(GAMES, **options)


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown", "latex"])
def test_the_command_prints_the_final_table(fit, form, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fit.save("fit.nc")
    (tmp_path / "games.csv").write_text("a,b\nash,birch\n")
    (tmp_path / "table.csv").write_text("Team,Played,Pts\nash,9,1\nbirch,9,20\ncedar,9,777\n")
    command = ["predict", "fit.nc", "games.csv", "--standing", "table.csv", "--points", "2,1,0"]
    assert main([*command, "--season", "--format", form]) == 0
    said = capsys.readouterr().out
    assert said.index("cedar") < said.index("777") < said.index("birch") < said.index("ash")
    assert main(command) == 2


def test_brazilian_final_points_are_held(shared):
    held = [from_halfway(season, chains=1)[0] for season in brazilian_seasons()]
    assert_between(held, 0.85, 0.95)
