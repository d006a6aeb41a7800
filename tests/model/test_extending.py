"""A term or a family from outside the package works everywhere, once registered."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import credrank as cr
from credrank.model.terms import TERMS
from tests.outside import registered
from tests.support import ERRORS, assert_mode_of_its_model, chains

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


def test_a_labelled_term_is_fitted_summarised_and_used_to_predict(outside):
    fit = cr.fit(played(lambda a, rest: HOME[a]), terms="home")
    assert fit.provenance["engine"] == "compiled"
    assert list(fit.effects().index[:2]) == ["scale", "home_scale"]
    assert_recovered(fit.effects().loc[[f"home[{name}]" for name in "wxyz"]], HOME)
    assert_recovered(fit.summary().loc[list("wxyz")], STRENGTHS)
    lead, home = fit.draws().eval("w - x"), chains(fit.idata, "home")[0].ravel()
    assert fit.win_probability("w", "x") == pytest.approx(expit(lead).mean())
    assert fit.win_probability("w", "x", first=True) == pytest.approx(expit(lead + home).mean())


def test_a_term_reads_its_column_from_a_frame_and_from_a_forecast(outside):
    log = played(lambda a, rest: 0.8 * np.tanh(rest))
    names = np.array(log.players)
    frame = pd.DataFrame({"a": names[log.a], "b": names[log.b], "rest": log.covariates["rest"]})
    fit = cr.fit(
        frame.assign(winner=np.where(log.outcome > 0, frame.a, frame.b)), terms="rest_effect"
    )
    assert_recovered(fit.effects().loc[["rest_effect"]], 8)
    assert fit.warnings == []
    lead = fit.draws().eval("x - y") + chains(fit.idata, "rest_effect").ravel() * np.tanh(2) / 10
    assert fit.win_probability("x", "y", covariates={"rest": 2}) == pytest.approx(
        expit(lead).mean()
    )
    scores = cr.compare(cr.fit(log, terms="rest_effect", draws=100)).holdout(folds=2)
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
    with registered():
        fit = cr.fit(log, terms=["home", "rest_effect"], draws=100)
        fit.save(tmp_path / "fit.nc")
        TERMS["home"] = TERMS.pop("home")  # now last in the vector
        loaded = cr.load(tmp_path / "fit.nc")
        assert list(loaded._run.design.layout.places) != list(fit._run.design.layout.places)
        assert_mode_of_its_model(loaded)
        np.testing.assert_allclose(chains(loaded.idata, "raw_home"), chains(fit.idata, "raw_home"))
    with pytest.raises(cr.InputError, match=r"Register the terms .* no term 'home'"):
        cr.load(tmp_path / "fit.nc")


@pytest.mark.parametrize(
    ("data", "terms", "message"),
    [
        (np.eye(3), "home", "apply to match logs"),
        (np.eye(3), "nonesuch", "no term 'nonesuch'"),
        (np.eye(3), "order_effect", "keyword of its own"),
        (cr.simulate.matches([0, 1], seed=0), "rest_effect", "no numeric column 'rest'"),
    ],
)
def test_a_term_that_cannot_apply_is_refused(outside, data, terms, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(data, terms=terms)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"labels": tuple("zyxw")}, "the model's labels"),
        ({"labels": ()}, "both dim and labels"),
        ({"name": "other"}, "under that name"),
        ({"matrix": lambda self, games: np.ones((len(games), 3))}, r"in the shape \(\d+, 4\)"),
        ({"matrix": lambda self, games: np.full((len(games), 4), np.nan)}, "finite"),
        ({"precision": lambda self: sparse.csr_array(4 * np.eye(4) - 1)}, "positive definite"),
    ],
)
def test_a_mistake_in_a_term_is_named(outside, mistake, message):
    members = {"__init__": lambda *_: None, "labels": tuple("wxyz"), **mistake}
    TERMS["home"] = type("Mistaken", (TERMS["home"],), members)
    with pytest.raises(cr.InputError, match=message):
        cr.fit(played(lambda a, rest: 0, 50), terms="home")
