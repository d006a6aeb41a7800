"""Forecasts for fixtures."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import credrank as cr
from credrank.cli import main
from tests.support import ERRORS

PLAYERS = {"ash": 1.0, "birch": 0.0, "=cedar": -1.0}
LOG = replace(
    cr.simulate.matches(PLAYERS, games=300, tie_odds=0.6, order_effect=0.5, seed=0),
    covariates={"rest": np.sin(np.arange(300))},
)
CHANCES = ["p_a", "p_tie", "p_b"]


@pytest.fixture(scope="module")
def fit():
    return cr.fit(LOG, order_effect=True, covariates="rest", chains=2)


def davidson(lead, draws):
    odds = np.exp([lead / 2, draws["log_tie_odds"].values + 0 * lead, -lead / 2])
    return odds / odds.sum(axis=0)


def test_chances_average_davidsons_formula_over_the_draws(fit):
    fixtures = pd.DataFrame(
        {"home": "ash", "away": "birch", "neutral": [False, True], "rest": [2, 0]}, ["x", "y"]
    )
    found, draws = fit.predict(fixtures), fit.idata.posterior
    strength = draws["strength"]
    lead = (strength.sel(player="ash") - strength.sel(player="birch")).values
    home = draws["order_effect"].values + 2 * draws["covariate_effect"].values[..., 0]
    expected = [davidson(each, draws).mean(axis=(1, 2)) for each in (lead + home, lead)]
    np.testing.assert_allclose(found.loc[["x", "y"], CHANCES], expected)
    assert found.attrs["warnings"] == []


def test_a_newcomer_gets_the_prior_and_is_marked(fit):
    found = fit.predict([("Ash", "birch"), ("ash", "birch")])
    assert found[["new_a", "new_b"]].to_numpy().tolist() == [[True, False], [False, False]]
    assert "'Ash' meant to be 'ash'" in found.attrs["warnings"][0]
    assert "no column 'rest'" in found.attrs["warnings"][1]
    draws = fit.idata.posterior
    rest = (draws["order_effect"] - draws["level"] - draws["strength"].sel(player="birch")).values
    grid = norm.ppf((np.arange(200) + 0.5) / 200)[:, None, None]
    wins = davidson(grid * draws["scale"].values + rest, draws)[0]
    assert abs(found["p_a"][0] - wins.mean()) < ERRORS * wins.std() / np.sqrt(rest.size)


def test_each_category_has_its_own_chances():
    topic = np.arange(300) % 2
    log = replace(
        LOG, outcome=LOG.outcome * (1 - 2 * topic), categories=np.array(["x", "y"])[topic]
    )
    fit = cr.fit(log, chains=1, draws=200)
    found = fit.predict({"a": "ash", "b": "=cedar", "category": ["x", "y"]})
    assert (found["p_a"] > found["p_b"]).tolist() == [True, False]
    with pytest.raises(cr.InputError, match="no category 'z'"):
        fit.predict({"a": "ash", "b": "birch", "category": ["z"]})


@pytest.mark.parametrize(
    ("fixtures", "message"),
    [
        ({"x": ["ash"], "y": ["birch"]}, "no columns for the two sides"),
        ({"a": ["ash", None], "b": "birch"}, "row 2.*is empty"),
        ({"a": ["ash"], "b": "ash"}, "Row 1.*both sides"),
        ({"a": ["ash"], "b": "birch", "rest": None}, "row 1.*fit needs it"),
        ({"a": "ash", "b": "birch", "date": ["2024-01-01", None]}, "row 2.*is empty"),
        ([(("ash", "birch"), ("elm", "fir"))], "a column"),
        ({"a": [], "b": []}, "no fixtures"),
        ({"a": "ash", "b": "birch"}, "must be a table"),
    ],
)
def test_refusals(fit, fixtures, message):
    with pytest.raises(cr.InputError, match=message):
        fit.predict(fixtures)


def test_the_command(fit, tmp_path, capsys):
    fit.save(saved := tmp_path / "fit.nc")
    (fixtures := tmp_path / "next.csv").write_text("Home;Away;rest\nash;=cedar;0,5\nelm;ash;0\n")
    assert main(["predict", str(saved), str(fixtures)]) == 0
    out = capsys.readouterr().out
    assert f"{fit.predict(fixtures)['p_tie'][0]:.1%}" in out
    assert "a is new" in out
    assert main(["predict", str(saved), str(fixtures), "--format", "csv"]) == 0
    said = capsys.readouterr()
    assert "ash,'=cedar," in said.out
    assert "never seen 'elm'" in said.err
    assert main(["predict", str(fixtures), str(fixtures)]) == 2
    assert "not a saved fit" in capsys.readouterr().err
    fixtures.write_text("home,away,neutral\nash,elm,perhaps\n")
    assert main(["predict", str(saved), str(fixtures)]) == 2
    assert re.search(r"next\.csv: Data row 1.*--ignore neutral", capsys.readouterr().err)
    assert main(["predict", str(saved), str(fixtures), "--ignore", "neutral"]) == 0


def test_fixtures_are_read_as_the_log_was(tmp_path):
    names, rng = np.array(list(PLAYERS)), np.random.default_rng(0)
    log = pd.DataFrame({"player2": names[LOG.a], "player1": names[LOG.b], "won": LOG.outcome})
    log[["words_a", "words_b", "no_crowd"]] = rng.integers([1, 1, 0], [99, 99, 2], (300, 3))
    roles = {"a": "player2", "b": "player1", "neutral": "no_crowd"}
    grades = {"winner": "won", "outcomes": {1: 1, 0: 0, -1: -1}, "style": "words"}
    fit = cr.fit(log, **roles, **grades, order_effect=True, chains=1, draws=100)
    fit.save(tmp_path / "fit.nc")
    plain = log.rename(columns={name: role for role, name in roles.items()})
    counts = plain.pop("words_a"), plain.pop("words_b")
    plain["words"] = (counts[0] - counts[1]) / (counts[0] + counts[1])
    pd.testing.assert_frame_equal(cr.load(tmp_path / "fit.nc").predict(log), fit.predict(plain))
    assert "words_a and words_b" in fit.predict(log.drop(columns="words_b")).attrs["warnings"][-1]
    with pytest.raises(cr.InputError, match="lead in style"):
        fit.predict(plain.assign(words=550))
    with pytest.raises(cr.InputError, match="only one side win"):
        cr.read(log, winner="won", outcomes={1: 3, 0: 1, -1: 0})
    with pytest.raises(cr.InputError, match="another index"):
        cr.read(log, **grades, weight=log["words_a"].sort_values())


def test_a_fixtures_year_may_lie_far_ahead(fit):
    assert (
        fit.predict({"a": ["ash"], "b": "birch", "date": "25/06/58"}, date_format="%d/%m/%y")[
            "date"
        ][0].year
        == 2058
    )


def test_a_view_keeps_the_familys_chances():
    fit = cr.fit(replace(LOG, grades=LOG.outcome * (1 + np.arange(300) % 2)), chains=1, draws=100)
    pair = "ash", "birch"
    assert fit.among(pair).win_probability(*pair) == pytest.approx(fit.win_probability(*pair))


def test_a_newcomer_has_unknown_features():
    log = cr.simulate.matches(np.linspace(-4, 4, 9), games=600, seed=0)
    features = pd.DataFrame({"size": range(9)}, log.players)
    fit = cr.fit(log, features=features, prior_sd=0.1, chains=1, draws=300)
    # The best player leads the mean by about 4, which alone would give it 98%.
    assert 0.8 < fit.predict([(log.players[-1], "new")])["p_a"][0] < 0.95


def test_fixtures_take_partners_dates_and_categories_from_the_log():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame([rng.permutation(list("uvxz")) for _ in range(200)])
    log = pairs.set_axis(["w1", "w2", "l1", "l2"], axis=1).assign(rest=rng.normal(1, 1, 200))
    log["surface"], log["day"] = ["clay", "grass"] * 100, "25/03/2020"
    log.loc[:50, ["w2", "l2"]] = None
    sides = {"winner": "w1,w2", "loser": "l1,l2", "date": "day"}
    quick = {"draws": 50, "tune": 50, "chains": 1}
    fit = cr.fit(log, covariates=["rest"], **sides, **quick)
    named = pd.DataFrame([["u", "v", "x", "z", 2]], columns=["w1", "w2", "l1", "l2", "rest"])
    expected = fit.predict(named, a=["w1", "w2"], b=["l1", "l2"])["p_a"].item()
    found = fit.predict(named.rename(columns={"rest": "Rest"}).assign(day="04/05/2020"))
    assert (found["p_a"].item(), str(found["date"].item())[:10]) == (expected, "2020-05-04")
    other = named.set_axis(["home", "home2", "away", "away2", "rest"], axis=1)
    assert fit.predict(other)["p_a"].item() == expected
    singles = log[:51].drop(columns=["w2", "l2"])
    fit = cr.fit(cr.read(singles, winner="w1", loser="l1", category="surface"), **quick)
    games = fit.predict(pd.DataFrame({"a": "u", "b": "v", "surface": ["clay", "grass"]}))
    assert list(games["category"]) == ["clay", "grass"]
