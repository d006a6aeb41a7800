"""Forecasts for fixtures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import credrank as cr
from credrank.cli import main
from tests.bayes.support import ERRORS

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
