"""The comparison of dated logs and of dynamic fits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.comparison.forecasts import spec_for_part
from credrank.comparison.splits import splits
from credrank.plots.panel import blank_sheet
from credrank.sequential import stream
from tests.studies.vote_worlds import doubles

QUICK = {"draws": 200, "chains": 1, "seed": 0}
Q = np.log(10) / 400


def swapped():
    """Ash and birch change places half way, and elm joins late. The file is not in date order."""
    rng = np.random.default_rng(0)
    days = rng.integers(1500, size=900)
    a, b = np.array([rng.choice(4 if day > 500 else 3, 2, replace=False) for day in days]).T
    strength = np.array([1.5, -1.5, 0, 0])
    lead = np.where(days < 750, 1, -1) * (strength[a] - strength[b])
    outcome, dates = cr.simulate.draw_outcomes(lead, 0.5, rng), np.datetime64("2020-01-01") + days
    return cr.Matches(
        players=("ash", "birch", "cedar", "elm"), a=a, b=b, outcome=outcome, dates=dates
    )


@pytest.fixture(scope="module")
def dynamic():
    return cr.compare(swapped(), dynamic=True, **QUICK)


@pytest.fixture(scope="module")
def static():
    return cr.compare(swapped(), dynamic=False, **QUICK)


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found


def test_a_rating_by_date_is_that_of_a_run_that_stops_there(static, monkeypatch):
    monkeypatch.setattr(stream, "BATCH_GAMES", 70)
    log, table = static.fit.data, static.history(reference="cedar")
    for name in ("elo", "glicko"):
        own = table[table["method"] == name].pivot(index="date", columns="player", values="rating")
        for date in own.index[[20, 99, -1]]:
            early = getattr(cr, name)(log.take(np.flatnonzero(log.dates <= date))).summary()
            rating = early["rating"].where(early["games"] > 0).sort_index()
            expected = (rating - rating["cedar"]) * Q * static.stretch[name]
            np.testing.assert_allclose(own.loc[date], expected)
        assert own["elm"].isna().any()


@pytest.mark.parametrize("kind", ["static", "dynamic"])
def test_the_history_ends_at_the_summary(kind, request):
    compared = request.getfixturevalue(kind)
    last = compared.history(scale="elo").groupby(["method", "player"])["rating"].last()
    for name in compared.ratings:
        expected = compared.summary(scale="elo")[name].sort_index()
        np.testing.assert_allclose(last[name], expected, rtol=1e-6)


def test_those_who_have_played_are_centred_as_in_the_posterior(dynamic):
    table = dynamic.history()
    early = table[table["date"] == table["date"].iloc[30]]
    posterior = dynamic.fit.at(date=early["date"].iloc[0]).summary()
    assert set(early["player"]) == set(posterior.index) == {"ash", "birch", "cedar"}
    # The draws between states carry noise, which the updaters' centre leaves out.
    error = 4 * posterior["sd"].max() / np.sqrt(QUICK["draws"])
    centres = early.groupby("method")["rating"].mean()
    np.testing.assert_allclose(centres, posterior["mean"].mean(), atol=error)


def test_a_dynamic_fit_is_compared_as_of_the_last_date(dynamic):
    assert dynamic.summary().loc["birch", ["rank", "elo_rank"]].tolist() == [1, 1]
    assert any("as of the last date" in note for note in dynamic.notes)
    with pytest.raises(cr.InputError, match="held out by date"):
        dynamic.holdout(by="match")


def test_held_out_scores_of_a_dynamic_fit_are_those_of_its_forecasts(dynamic):
    log, losses = dynamic.fit.data, []
    for train, test in splits(log, "date", 2, 0):
        a, b = np.array(log.players)[[log.a[test], log.b[test]]]
        fixtures = pd.DataFrame({"a": a, "b": b, "date": log.dates[test]})
        said = cr.fit(log.take(train), dynamic=True, **QUICK).predict(fixtures)
        losses += list(
            -np.log(np.choose(1 - log.outcome[test], said[["p_a", "p_tie", "p_b"]].T.values))
        )
    scores = dynamic.holdout(folds=2)
    assert scores.loc["posterior", "three_way_log_loss"] == pytest.approx(np.mean(losses))
    assert scores.loc["glicko", "log_loss_diff"] > 2 * scores.loc["glicko", "log_loss_se"]


def test_a_dynamic_forecast_does_not_change_with_the_held_out_results(dynamic):
    log, (first, second) = dynamic.fit.data, dynamic._held_out(None, 2).folds
    held = np.isin(range(len(log)), np.r_[first.items, second.items])
    changed = replace(log, outcome=np.where(held, -log.outcome, log.outcome))
    same, later = cr.compare(changed, dynamic=True, **QUICK)._held_out(None, 2).folds
    np.testing.assert_array_equal(*(f.forecasts["posterior"].chances for f in (same, first)))
    assert not np.allclose(*(f.forecasts["posterior"].lead for f in (later, second)))


def test_teams_are_followed_and_held_out_by_date():
    log = doubles(np.array([2, 1, -1, -2.0]), 300, np.random.default_rng(0), tuple("wxyz"))
    dated = replace(log, dates=np.datetime64("2020-01-01") + np.arange(300))
    compared = cr.compare(dated, dynamic=True, period="3M", **QUICK)
    assert compared.holdout(folds=2)["log_loss"].max() < np.log(2)
    last = compared.history("w").groupby("method")["rating"].last()
    assert last["trueskill"] == pytest.approx(compared.summary().loc["w", "trueskill"], rel=1e-6)


def test_a_period_is_chosen_again_unless_the_user_chose_it(dynamic):
    design = dynamic.fit.design
    part = design.data.take(np.arange(100))
    assert spec_for_part(design, part).period is None
    asked = replace(design, spec=replace(design.spec, period="5M"))
    assert spec_for_part(asked, part).period == "5M"


def test_the_plots_draw_the_history_on_dates(static, dynamic):
    for compared, plot, label in [
        (static, cr.plots.trajectory, "Elo"),
        (dynamic, cr.plots.trajectory, "Elo: elm"),
        (dynamic, cr.plots.history, "Elo: elm"),
    ]:
        ax, table = plot(compared, "elm", ax=blank_sheet()), compared.history("elm")
        rows = table[table["method"] == "elo"]
        np.testing.assert_array_equal(line(ax, label).get_xdata(), rows["date"])
        np.testing.assert_array_equal(line(ax, label).get_ydata(), rows["rating"])
        assert ax.get_xlabel() == "Date"
    assert len(cr.plots.history(dynamic.fit, "elm", ax=blank_sheet()).lines) == 1
