"""A term or a family from outside the package works everywhere."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import credrank as cr
from credrank.model.terms import Term
from tests.outside import OwnHomeAdvantage, Rest
from tests.support import ERRORS, assert_mode_of_its_model, chains

PLAYERS = tuple("wxyz")
STRENGTHS, HOME = np.array([1.0, 0.5, -0.5, -1.0]), np.array([1.5, 0, 0, -0.5])


def played(lead, games=4000, margin=0.0):
    rng = np.random.default_rng(0)
    a = rng.integers(4, size=games)
    b, rest = (a + rng.integers(1, 4, size=games)) % 4, rng.normal(size=games)
    gap = STRENGTHS[a] - STRENGTHS[b] + lead(a, rest) + rng.logistic(size=games)
    outcome = np.where(np.abs(gap) < margin, 0, np.sign(gap))
    return cr.Matches(players=tuple("wxyz"), a=a, b=b, outcome=outcome, covariates={"rest": rest})


def assert_recovered(table, truth):
    assert (np.abs(table["mean"] - truth) < ERRORS * table["sd"]).all()


def test_a_labelled_term_is_fitted_summarised_and_used_to_predict():
    fit = cr.fit(played(lambda a, rest: HOME[a]), terms=OwnHomeAdvantage(PLAYERS))
    assert fit.provenance["engine"] == "compiled"
    assert list(fit.effects().index[:2]) == ["scale", "home_scale"]
    assert_recovered(fit.effects().loc[[f"home[{name}]" for name in "wxyz"]], HOME)
    assert_recovered(fit.summary().loc[list("wxyz")], STRENGTHS)
    lead, home = fit.draws().eval("w - x"), chains(fit.idata, "home")[0].ravel()
    assert fit.win_probability("w", "x") == pytest.approx(expit(lead).mean())
    assert fit.win_probability("w", "x", first=True) == pytest.approx(expit(lead + home).mean())


def test_a_term_reads_its_column_from_a_frame_and_from_a_forecast():
    log = played(lambda a, rest: 0.8 * np.tanh(rest))
    names = np.array(log.players)
    frame = pd.DataFrame({"a": names[log.a], "b": names[log.b], "rest": log.covariates["rest"]})
    fit = cr.fit(frame.assign(winner=np.where(log.outcome > 0, frame.a, frame.b)), terms=Rest())
    assert_recovered(fit.effects().loc[["rest_effect"]], 8)
    assert fit.warnings == []
    lead = fit.draws().eval("x - y") + chains(fit.idata, "rest_effect").ravel() * np.tanh(2) / 10
    assert fit.win_probability("x", "y", covariates={"rest": 2}) == pytest.approx(
        expit(lead).mean()
    )
    scores = cr.compare(cr.fit(log, terms=Rest(), draws=100)).holdout(folds=2)
    assert "the effect of rest" in scores.loc["posterior", "settings"]
    assert scores.loc["elo", "log_loss_diff"] > 2 * scores.loc["elo", "log_loss_se"]


def test_a_family_without_a_kernel_goes_to_pymc(outside):
    log = played(lambda a, rest: 0, margin=0.7)
    fit = cr.fit(log.win_table(), ties="rao-kupper", chains=2)
    assert fit.provenance["engine"] == "pymc"
    assert_recovered(fit.effects().loc[["log_margin"]], np.log(0.7))
    assert_recovered(fit.summary().loc[list("wxyz")], STRENGTHS)
    assert_mode_of_its_model(fit)
    lead, margin = fit.draws().eval("w - z"), np.exp(chains(fit.idata, "log_margin").ravel())
    wanted = expit(lead - margin) / (expit(lead - margin) + expit(-lead - margin))
    assert fit.win_probability("w", "z") == pytest.approx(wanted.mean())


def test_a_saved_fit_finds_its_terms_by_name(tmp_path):
    log = replace(played(lambda a, rest: HOME[a], 400), clusters=np.arange(400) // 10)
    fit = cr.fit(log, terms=[OwnHomeAdvantage(PLAYERS), Rest()], draws=100)
    fit.save(tmp_path / "fit.nc")
    loaded = cr.load(tmp_path / "fit.nc", terms=[Rest(), OwnHomeAdvantage(PLAYERS)])
    assert_mode_of_its_model(loaded)
    np.testing.assert_allclose(chains(loaded.idata, "raw_home"), chains(fit.idata, "raw_home"))
    assert loaded.provenance["settings"]["terms"] == ("home", "rest_effect")
    for change in ({"scale": 0.1}, {"coords": {"club": PLAYERS}}):
        changed = OwnHomeAdvantage(PLAYERS)
        vars(changed).update(change)
        with pytest.raises(cr.InputError, match="defined otherwise now"):
            cr.load(tmp_path / "fit.nc", terms=[Rest(), changed])
    with pytest.raises(cr.InputError, match=r"the terms 'home'.*load\(path, terms="):
        cr.load(tmp_path / "fit.nc", terms=Rest())


def test_a_home_advantage_of_each_player_adds_up_in_a_team():
    rng = np.random.default_rng(0)
    four = rng.random((6000, 4)).argsort(axis=1)
    lead = STRENGTHS[four] @ [1, 1, -1, -1] + HOME[four[:, :2]].sum(axis=1)
    neutral = np.arange(6000) % 3 == 0
    lead[neutral] = STRENGTHS[four[neutral]] @ [1, 1, -1, -1]
    outcome = np.sign(lead + rng.logistic(size=6000))
    log = cr.Matches(
        players=PLAYERS, a=four[:, :2], b=four[:, 2:], outcome=outcome, neutral=neutral
    )
    fit = cr.fit(log, terms=OwnHomeAdvantage(PLAYERS))
    assert_recovered(fit.effects().loc[[f"home[{name}]" for name in PLAYERS]], HOME)
    game = {"a1": ["w"], "a2": "new", "b1": "y", "b2": "z"}
    assert fit.predict(game, a=["a1", "a2"], b=["b1", "b2"])["p_a"].item() > 0.8


def test_a_term_may_read_the_category():
    class HomeByCategory(Term):
        name, title, label = "home", "the home advantage", "category"
        coords: ClassVar = {"category": ("clay", "grass")}

        def of_games(self, games):
            return np.eye(2)[games.labels["category"]] * games.seated[:, None]

    surface = np.arange(4000) % 2
    log = played(lambda a, rest: surface * 1.0)
    fit = cr.fit(log, category=np.array(["clay", "grass"])[surface], terms=HomeByCategory())
    assert_recovered(fit.effects().loc[["home[clay]", "home[grass]"]], [0, 1])
    assert_mode_of_its_model(fit)
    with pytest.raises(cr.InputError, match="reads a 'category'"):
        cr.fit(log, terms=HomeByCategory())


@pytest.mark.parametrize(
    ("data", "terms", "message"),
    [
        (np.eye(3), OwnHomeAdvantage(tuple("012")), "apply to match logs"),
        (np.eye(3), "home", "instances of Term"),
        (np.eye(3), [Rest], "instances of Term"),
        (cr.simulate.matches([0, 1], seed=0), Rest(), "no numeric column 'rest'"),
    ],
)
def test_a_term_that_cannot_apply_is_refused(data, terms, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(data, terms=terms)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"coords": {"player": tuple("zyxw")}}, "the model's labels"),
        ({"coords": {"player": ()}}, "needs labels"),
        ({"name": "strength"}, "name of another variable"),
        ({"coords": {"seat": (0, 1, 2, 3)}}, "as text"),
        ({"coords": {"home": PLAYERS}}, "name of its dimension"),
        ({"units": np.ones(3)}, "flat array of 4"),
        ({"of_sides": lambda self, sides: sides.members.toarray() ** 2}, "must add up"),
        ({"scale": None}, "such as LEARNED"),
        ({"of_games": Term.of_games}, "must have of_sides or of_games"),
        ({"of_games": lambda self, games: np.ones((len(games), 3))}, r"in the shape \(\d+, 4\)"),
        ({"of_games": lambda self, games: np.full((len(games), 4), np.nan)}, "finite"),
        ({"root": lambda self, scales: sparse.csr_array(4 * np.eye(4) - 1)}, "lower triangular"),
    ],
)
def test_a_mistake_in_a_term_is_named(mistake, message):
    members = {"__init__": lambda *_: None, "coords": {"player": PLAYERS}, **mistake}
    with pytest.raises(cr.InputError, match=message):
        cr.fit(
            played(lambda a, rest: 0, 50), terms=type("Mistaken", (OwnHomeAdvantage,), members)()
        )
