"""Strengths that change over time."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from credrank.inference.choices import resolved_design
from credrank.model.spec import Spec
from credrank.model.terms.form import Form
from tests.studies import drift_worlds as worlds
from tests.studies.drift_worlds import held
from tests.support import ERRORS, assert_between

QUICK = {"dynamic": True, "chains": 1, "draws": 500}


def league(change=worlds.fading, seed=0, **shape):
    shape = {"players": 8, "games": 800, "years": 8} | shape
    return worlds.league(change, np.random.default_rng(seed), **shape)


@pytest.fixture(scope="module")
def swap():
    """Ash and birch change places in 2004, when cedar retires and elm starts."""

    def change(weeks, players, rng):
        return np.where(np.c_[:weeks] < weeks / 2, 1, -1) * np.array([2.5, -2.5, 0, 0, 0])

    log = league(change, players=5, games=1200).matches
    plays = [(log.a == player) | (log.b == player) for player in (2, 4)]
    late = log.dates >= np.datetime64("2004")
    log = log.take(np.flatnonzero(~np.where(late, *plays)))
    return replace(log, players=("ash", "birch", "cedar", "dogwood", "elm"))


@pytest.fixture(scope="module")
def fit(swap):
    return cr.fit(swap, order_effect=True, period="6M", **QUICK)


def test_form_is_an_ornstein_uhlenbeck_process(swap):
    form = resolved_design(swap, Spec(dynamic=True, period="1Y")).layout.find(Form)
    own = form.owners[:, None] == form.owners
    kernel = own * np.exp(-np.abs(form.times[:, None] - form.times) / 3)
    root = form.root({"form_memory": 3}).toarray()
    np.testing.assert_allclose(np.linalg.inv(root.T @ root), kernel, atol=1e-9)
    values = np.random.default_rng(0).normal(size=(form.size, 1))
    for time in (-20, -3.3, 0, 2):
        ties = (form.owners == 2) * np.exp(-np.abs(form.times - time) / 3)
        gains = np.linalg.solve(kernel, ties)
        mean, sd = form.between(values, np.array([3.0]), np.array([2]), np.array([time]))
        assert (mean.item(), sd.item() ** 2) == pytest.approx(
            ((gains @ values).item(), 1 - gains @ ties)
        )


def test_it_agrees_with_the_prior_weighed_by_the_likelihood():
    """Two players meet 20 times in each of three years, and ash wins 15, 10 and 7."""
    wins, days = np.array([15, 10, 7]), np.array(["2001-12-31", "2002-12-31", "2003-12-31"], "M8")
    outcome = np.where(np.arange(20) < wins[:, None], 1, -1).ravel()
    log = cr.Matches(
        players=("ash", "birch"), a=[0] * 60, b=[1] * 60, outcome=outcome, dates=days.repeat(20)
    )
    fit = cr.fit(log, dynamic=True, period="1Y", prior_sd=1)
    assert fit.provenance["engine"] == "laplace"
    rng, size = np.random.default_rng(0), 400_000
    spread, kept = rng.lognormal(np.log(0.5), 1, size), np.exp(-1 / rng.lognormal(0, 1.5, size))
    form = rng.normal(size=(3, size))
    for year in (1, 2):
        form[year] = kept * form[year - 1] + np.sqrt(1 - kept**2) * form[year]
    lead = np.sqrt(2) * (rng.normal(size=size) + spread * form)
    weights = np.exp(wins @ lead - 20 * np.logaddexp(0, lead).sum(axis=0))
    mean = np.average(lead, 1, weights)
    sd = np.average((lead - mean[:, None]) ** 2, 1, weights) ** 0.5
    error = np.sqrt(1 / len(fit.draws()) + (weights**2).sum() / weights.sum() ** 2)
    ours = fit.history("ash", reference="birch")
    assert ((ours["mean"] - mean).abs() / sd).max() < ERRORS * error
    assert (ours["sd"] / sd - 1).abs().max() < ERRORS * error


def test_bands_hold_the_truth():
    leagues = [league(seed=seed) for seed in range(4)]
    fits = [cr.fit(each.matches, order_effect=True, period="6M", **QUICK) for each in leagues]
    assert_between(
        [held(each, f.history()).mean() for each, f in zip(leagues, fits, strict=True)], 0.92, 0.98
    )


def test_the_ranking_follows_the_date(fit):
    assert fit.summary().index[0] == "birch"
    then = fit.at(date="2002-06")
    assert (then.summary().index[0], "elm" in then.players) == ("ash", False)
    last = str(fit.data.dates.max().astype("M8[D]"))
    pd.testing.assert_frame_equal(fit.at(date=last).draws(), fit.draws(), atol=1e-6)
    for options in ({}, {"reference": "dogwood", "scale": "elo"}, {"reference": None}):
        row = fit.history("ash", **options).set_index("date").loc["2002-06-30"]
        assert row["mean"] == pytest.approx(then.summary(**options).loc["ash", "mean"])
    assert (
        fit.history().groupby("player")["games"].sum().to_dict() == fit.summary()["games"].to_dict()
    )


def test_absence_and_the_future_are_uncertain(fit):
    away = fit.history("cedar").set_index("date")["sd"]
    assert away.iloc[-1] > away["2004-12-31"] > away["2002-12-31"]
    assert fit.at(date="2012").summary()["sd"]["ash"] > fit.summary()["sd"]["ash"]
    days = ["2008-01-01", "2010-01-01", "2100-01-01"]
    chances = fit.predict({"a": "birch", "b": "ash", "date": days, "neutral": True})["p_a"]
    assert chances.is_monotonic_decreasing
    assert "cedar" not in fit.among(active_since="2006").players


def test_independent_draws_claim_no_r_hat(fit):
    assert fit.summary()["r_hat"].isna().all()
    assert np.isnan(fit.diagnostics()["r_hat"])
    assert 0 < fit.diagnostics()["skew"] < 0.5
    assert {"form_spread", "form_memory"} <= set(fit.effects().index)


def test_a_static_fit_warns_of_clear_change_only(swap):
    for log, changes in ((swap, True), (league(worlds.steady).matches, False)):
        warnings = cr.fit(log, order_effect=True, dynamic=False, draws=50, chains=1).warnings
        assert any("dynamic=True" in warning for warning in warnings) == changes


def test_a_contender_for_want_of_games_is_named():
    log = league(worlds.steady).matches
    lucky = cr.Matches(
        players=(*log.players, "lucky"),
        a=np.r_[log.a, 8],
        b=np.r_[log.b, 0],
        outcome=np.r_[log.outcome, 1],
    )
    fit = cr.fit(lucky, chains=1)
    assert any(each.startswith("'lucky' could be best mainly") for each in fit.warnings)
    assert not any("could be best" in each for each in fit.among(min_games=2).warnings)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"dates": None}, {}, "no dates"),
        ({"dates": np.full(800, np.datetime64("2001-01-01"))}, {}, "same date"),
        ({}, {"period": "100Y"}, "one period"),
        ({}, {"period": "fortnight"}, "give a number of years"),
        ({}, {"period": "1Y", "dynamic": False}, "applies only with"),
        ({}, {"engine": "compiled"}, "not form_memory"),
    ],
)
def test_refusals(changes, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(replace(league().matches, **changes), **{"dynamic": True, **options})


def test_too_many_states_and_early_dates_are_refused(fit):
    log = cr.simulate.matches(np.zeros(300), games=200_000, seed=0)
    log = replace(log, dates=worlds.START + np.arange(200_000) * np.timedelta64(1, "h"))
    with pytest.raises(cr.InputError, match=r"states.*longer period"):
        cr.fit(log, dynamic=True, period="1H")
    with pytest.raises(cr.InputError, match="before the first result"):
        fit.at(date="1999")
    with pytest.raises(cr.InputError, match="before the fit's first match"):
        fit.predict({"a": ["ash"], "b": "elm", "date": "1999-01-01"})


def test_the_plot_has_dates_and_names(fit):
    ax = cr.plots.history(fit, ["ash", "elm"])
    (line,) = (each for each in ax.lines if each.get_label() == "elm")
    np.testing.assert_array_equal(line.get_xdata(), fit.history("elm")["date"])
    plt.close(ax.figure)


def test_the_command(fit, tmp_path, capsys):
    fit.save(saved := tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(cr.load(saved).history(), fit.history())
    assert main(["rank", str(saved), "--at", "2002", "--min-games", "5"]) == 0
    out = capsys.readouterr().out
    assert "4 of 5 players" in out
    assert out.index("ash") < out.index("birch")
    assert "Normal approximation" in out
    assert main(["rank", str(saved), "--active-since", "2006", "--format", "csv"]) == 0
    assert "cedar" not in capsys.readouterr().out
