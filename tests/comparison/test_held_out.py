from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr, stdtrit
from scipy.stats import binomtest

import credrank as cr
from credrank.comparison import forecasts, held_out
from credrank.comparison.held_out import score_table
from credrank.comparison.outcomes import Outcomes
from credrank.comparison.splits import choose_unit, independent_groups, splits
from credrank.comparison.tuning import calibrate
from credrank.inference.choices import resolved_design
from credrank.model.spec import Spec
from credrank.plots.panel import blank_sheet
from credrank.simulate import draw_outcomes
from tests.studies.vote_worlds import doubles

QUICK = {"draws": 200, "chains": 2, "seed": 3}


def outcomes_of(data):
    return Outcomes(data, resolved_design(data, Spec()))


def log(games=400, days=None, **columns):
    matches = cr.simulate.matches([1, 0.5, 0, -1], games=games, tie_odds=0.5, seed=0)
    if days:
        offsets = np.random.default_rng(0).integers(days, size=games)
        columns["dates"] = np.datetime64("2020-01-01") + offsets.astype("timedelta64[D]")
    return replace(matches, **columns)


def test_clusters_are_never_divided_and_each_is_tested_once():
    data = log(clusters=np.arange(400) % 13)
    parts = list(splits(data, choose_unit(data, None, 5), 5, 0))
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(400))
    for train, test in parts:
        assert len(train) + len(test) == 400
        assert not set(data.clusters[train]) & set(data.clusters[test])
    assert independent_groups(data, "match").size == 13


def test_by_date_only_the_past_is_trained_on():
    data = log(days=150)
    parts = list(splits(data, choose_unit(data, None, 5), 5, 0))
    assert len(parts) == 5
    assert sum(len(test) for _, test in parts) == pytest.approx(80, abs=8)
    for train, test in parts:
        assert train.tolist() == np.flatnonzero(data.dates < data.dates[test].min()).tolist()


@pytest.mark.parametrize(
    ("data", "by", "cause"),
    [
        (log(), "date", "by is 'date'; use one of 'match'"),
        (log(clusters=np.arange(400) % 3), None, "3 clusters"),
        (log(days=1), None, "1 date"),
        (cr.simulate.responses([0, 1], seed=0), "cluster", "use one of 'question'"),
    ],
)
def test_impossible_splits_name_the_cause(data, by, cause):
    with pytest.raises(cr.InputError, match=cause):
        choose_unit(data, by, 5)


def test_a_win_table_cannot_be_held_out():
    with pytest.raises(cr.InputError, match="win table has no"):
        cr.compare(log().win_table(), **QUICK).holdout()


def test_totals_of_responses_equal_a_sum_over_the_games():
    rng = np.random.default_rng(0)
    scores = rng.choice([0, 1, np.nan], (4, 7, 3))
    rows = outcomes_of(cr.Responses.from_array(scores))
    cost = rng.random((4, 4))
    expected = np.zeros(7)
    for i, j, question, trial in np.ndindex(4, 4, 7, 3):
        if scores[i, question, trial] > scores[j, question, trial]:
            expected[question] += cost[i, j]
    np.testing.assert_allclose(rows.totals(cost[rows.a, rows.b], cost[rows.b, rows.a]), expected)


def test_standard_errors_match_the_spread_over_new_questions():
    # The games of a question are dependent: counting them singly would be several times too sure.
    rng, repeats, found = np.random.default_rng(0), 300, []
    ability = np.linspace(-1, 1, 15)
    guesses = {"posterior": ability, "other": ability + rng.normal(0, 0.5, 15)}
    for seed in range(repeats):
        data = cr.simulate.responses(ability, questions=60, trials=3, interaction_sd=1, seed=seed)
        rows, sums = outcomes_of(data), {}
        for method, rating in guesses.items():
            lead = rating[rows.a] - rating[rows.b]
            sums[method] = np.array(
                [rows.totals(score(lead), score(-lead)) for score in held_out.SCORES.values()]
            )
        ones = np.ones(len(rows.a))
        found.append(score_table(sums, rows.totals(ones, ones)).loc["other"])
    for name in held_out.SCORES:
        spread = np.std([row[f"{name}_diff"] for row in found])
        claimed = np.sqrt(np.mean([row[f"{name}_se"] ** 2 for row in found]))
        assert claimed == pytest.approx(spread, rel=4 / np.sqrt(2 * repeats))


def test_calibration_recovers_a_slope_and_effects_in_any_unit():
    rng = np.random.default_rng(0)
    lead, terms = rng.normal(size=500), np.column_stack([np.ones(500), rng.normal(0, 900, 500)])
    chance = expit(1.7 * lead + terms @ [0.4, -0.001])
    _, weights = calibrate(lead, terms, 1e4 * chance, 1e4 * (1 - chance))
    np.testing.assert_allclose(weights, [1.7, 0.4, -0.001], rtol=1e-3)


def test_scores_equal_a_holdout_done_by_hand():
    data = log(days=60)
    static = {"dynamic": False, "order_effect": False, **QUICK}
    comparison = cr.compare(data, settings={"elo": {"K": 10}}, **static)
    chances = {"posterior": [], "elo": []}
    for train, test in splits(data, "date", 2, 3):
        fit, elo = cr.fit(data.take(train), **static), cr.elo(data.take(train), K=10).summary()
        for row in test[data.outcome[test] != 0]:
            winner, loser = map(str, [data.a[row], data.b[row]][:: data.outcome[row]])
            chances["posterior"].append(fit.win_probability(winner, loser))
            gap = elo.loc[winner, "rating"] - elo.loc[loser, "rating"]
            chances["elo"].append(1 / (1 + 10 ** (-gap / 400)))
    table = comparison.holdout(folds=2)
    for method, values in chances.items():
        p = np.array(values)
        expected = [-np.log(p).mean(), ((1 - p) ** 2).mean(), (p > 0.5).mean()]
        assert table.loc[method, list(held_out.SCORES)].tolist() == pytest.approx(expected)
    assert table.loc["elo", "settings"] == "K=10"
    assert f"same {len(p)} decisive games" in table.attrs["notes"][1]


def test_tuning_sees_only_the_training_part(monkeypatch):
    data = cr.simulate.responses(np.linspace(-1, 1, 12), questions=90, trials=2, seed=0)
    seen, tune = [], forecasts.tune

    def spy(part, *args, **keywords):
        seen.append(part.questions)
        return tune(part, *args, **keywords)

    monkeypatch.setattr(forecasts, "tune", spy)
    table = cr.compare(data, **QUICK).holdout(folds=3)
    assert seen == [data.take(train).questions for train, _ in splits(data, "question", 3, 3)]
    assert table.loc["elo", "log_loss_diff"] > 3 * table.loc["elo", "log_loss_se"]
    assert table.loc["elo_tuned", "log_loss_diff"] < table.loc["elo", "log_loss_diff"] / 2


def test_tuned_updaters_get_the_order_effect_and_covariates_too():
    rng = np.random.default_rng(1)
    data = log(3000, covariates={"length": rng.normal(0, 100, 3000)}, neutral=np.arange(3000) % 2)
    lead = 0.3 * (data.a - data.b) + 1.5 * ~data.neutral + 0.01 * data.covariates["length"]
    data = replace(data, outcome=draw_outcomes(lead, 0.3, rng))
    fit = cr.fit(data, order_effect=True, covariates=["length"], **QUICK)
    table = cr.compare(fit).holdout(folds=3)
    for name in ("elo", "trueskill", "glicko"):
        assert table.loc[name, "log_loss_diff"] > 0.1
        assert abs(table.loc[f"{name}_tuned", "log_loss_diff"]) < 0.01
        assert "the order effect and 'length'" in table.loc[f"{name}_tuned", "settings"]


def test_where_strengths_change_the_updaters_beat_a_static_fit():
    data = log(2000, days=1000)
    late = data.dates > np.quantile(data.dates, 0.6)
    data = replace(data, outcome=np.where(late, -data.outcome, data.outcome))
    elo = cr.compare(data, dynamic=False, **QUICK).holdout(folds=2).loc["elo"]
    assert elo["log_loss_diff"] < -3 * elo["log_loss_se"]


def test_effects_that_begin_after_the_training_part_count_as_zero():
    late = np.arange(400) >= 390
    dates = np.datetime64("2024-01-01") + np.arange(400)
    data = log(400, dates=dates, neutral=~late, covariates={"new_rule": late * np.arange(400.0)})
    rich = cr.fit(data, order_effect=True, covariates="new_rule", **QUICK)
    plain = cr.fit(data, **QUICK)
    scores = [cr.compare(fit).holdout(folds=2)["log_loss"] for fit in (rich, plain)]
    np.testing.assert_allclose(*scores, rtol=1e-6)


def forecasts_of(data, **options):
    compared = cr.compare(data, include="glicko2", **QUICK, **options)
    return compared._held_out(None, 2).folds


@pytest.mark.parametrize("tied", [True, False])
def test_no_forecast_changes_with_the_held_out_results(tied):
    rng = np.random.default_rng(0)
    data = log(days=60, covariates={"rest": rng.normal(size=400)})
    data = data if tied else replace(data, outcome=np.where(data.outcome, data.outcome, 1))
    options = {"order_effect": True, "covariates": "rest"}
    first, second = forecasts_of(data, **options)
    held = np.isin(range(400), np.r_[first.items, second.items])
    # These bring ties and grades that the past may lack, and another spread of the covariate.
    grades = np.where(held, rng.integers(-2, 3, 400), data.outcome)
    rest = data.covariates["rest"] * np.where(np.isin(range(400), second.items), 50, 1)
    changed = replace(data, outcome=np.sign(grades), grades=grades, covariates={"rest": rest})
    same, later = forecasts_of(changed, **options)
    assert same.chosen == first.chosen
    for method, forecast in first.forecasts.items():
        np.testing.assert_array_equal(same.forecasts[method].lead, forecast.lead)
        if tied:
            np.testing.assert_array_equal(same.forecasts[method].chances, forecast.chances)
        assert np.isfinite(np.log(same.forecasts[method].chances)).all()
        assert not np.array_equal(later.forecasts[method].lead, second.forecasts[method].lead)


@pytest.fixture(scope="module")
def large():
    data = cr.simulate.matches([1.5, 0.5, 0, -2], games=12_000, tie_odds=0.8, seed=0)
    return cr.compare(data, **QUICK)


def test_three_way_scores_approach_those_of_the_true_chances(large):
    data, table = large.fit.data, large.holdout(folds=2)
    lead = np.subtract(*np.array([1.5, 0.5, 0, -2])[[data.a, data.b]])
    odds = np.c_[np.exp(lead / 2), np.full(len(data), 0.8), np.exp(-lead / 2)]
    chances, happened = odds / odds.sum(axis=1, keepdims=True), np.eye(3)[1 - data.outcome]
    truth = [-np.log(chances[happened > 0]).mean(), ((chances - happened) ** 2).sum(axis=1).mean()]
    # Learning 4 parameters from 6,000 games costs a chi-square over 12,000; tuning adds 2 more.
    for method in ("posterior", "glicko_tuned"):
        found = table.loc[method, ["three_way_log_loss", "three_way_brier"]].tolist()
        assert found == pytest.approx(truth, abs=(6 + 4 * np.sqrt(12)) / 12_000)
    glicko = table.loc["glicko"]
    assert glicko["three_way_log_loss_diff"] > 3 * glicko["three_way_log_loss_se"]
    assert any("all 12,000 games" in note for note in table.attrs["notes"])
    assert "about as well as" in table.attrs["verdict"]


def test_the_verdict_gives_both_scores_where_they_disagree():
    gaps = {"log_loss": -0.01, "three_way_log_loss": 0.01}
    table = pd.DataFrame(index=["posterior", "elo"])
    for score, gap in gaps.items():
        table[[score, f"{score}_diff", f"{score}_se"]] = [[0.5, 0, 0], [0.5 + gap, gap, 0.001]]
    decisive, with_ties = held_out._verdict(table, 100).split("With ties")
    assert "worse than Elo" in decisive
    assert "better than every updater" in with_ties


def test_calibration_finds_the_forecasts_that_are_too_cautious(large):
    wins, ties = (large.calibration(outcome=each, folds=2, prob=0.999) for each in ("win", "tie"))
    decisive = np.count_nonzero(large.fit.data.outcome)
    assert set(wins["games"].groupby("method").sum()) == {decisive}
    own = ties.loc["posterior"]
    assert own["observed"] @ own["games"] == pytest.approx(12_000 - decisive)
    for own in (wins.loc["posterior"], ties.loc["posterior"]):
        assert own["forecast"].between(own["low"], own["high"]).all()
        for _, row in own.iterrows():
            wilson = binomtest(round(row.observed * row.games), int(row.games))
            level = 2 * ndtr(stdtrit(row.games - 1, 0.9995)) - 1  # with Student's quantile
            expected = np.array(wilson.proportion_ci(level, "wilson")) - row.observed
            np.testing.assert_allclose(row[["low", "high"]] - row.observed, expected, rtol=0.01)
    assert (wins.loc["glicko", "forecast"] < wins.loc["glicko", "low"]).mean() > 0.5


def test_the_calibration_plot_draws_the_table(large):
    ax = cr.plots.calibration(large, outcome="tie", folds=2, ax=blank_sheet())
    table, lines = large.calibration(outcome="tie", folds=2), {e.get_label(): e for e in ax.lines}
    for method, label in (("posterior", "Bayesian fit"), ("elo_tuned", "Elo, tuned")):
        np.testing.assert_array_equal(lines[label].get_xydata(), table.loc[method].iloc[:, :2])
    assert ax.get_xlim() == ax.get_ylim()


def test_a_whole_weight_scores_as_repeated_games_would():
    rng, weights = np.random.default_rng(0), np.r_[9, 1 + np.arange(29) % 3]
    items, cost = np.arange(10, 30), rng.random((4, 4))
    for data in (log(30), cr.simulate.responses([1, 0, 0, -1], questions=30, trials=2, seed=0)):
        design = resolved_design(data, Spec())
        rows, plain = (Outcomes(d, design, items) for d in (replace(data, weights=weights), data))
        costs = cost[rows.a, rows.b], cost[rows.b, rows.a]
        expected = plain.totals(*costs) * weights[items] / 9
        np.testing.assert_allclose(rows.totals(*costs), expected, rtol=1e-6)
        assert rows.wins @ costs[0] + rows.losses @ costs[1] == pytest.approx(expected.sum())


def test_the_standard_error_of_crossed_clusters_counts_both_ways():
    rng = np.random.default_rng(0)
    prompt, judge = rng.integers([[400], [500]], size=(2, 20_000))
    values = rng.normal(size=400)[prompt] + rng.normal(size=500)[judge]
    groups = independent_groups(log(20_000, clusters=prompt, crossed_clusters=judge), "cluster")
    found = groups.standard_error(np.bincount(groups.labels, values), np.bincount(groups.labels))
    exact = np.hypot(*(np.linalg.norm(np.bincount(way)) for way in (prompt, judge))) / 20_000
    assert found == pytest.approx(exact, rel=4 / np.sqrt(2 * 900))


def test_teams_are_forecast_from_their_players_when_a_part_has_other_teams():
    data = doubles(np.linspace(2, -2, 12), 300, np.random.default_rng(0), tuple("abcdefghijkl"))
    table, losses = cr.compare(data, **QUICK).holdout(folds=2), []
    for train, test in splits(data, "match", 2, 3):
        rating = cr.elo(data.take(train)).summary().sort_index()["rating"].to_numpy()
        gap = np.subtract(*(rating[side[test]].sum(axis=1) for side in data.lineups))
        losses += list(np.log1p(10 ** (-gap * data.outcome[test] / 400)))
    assert table.loc["elo", "log_loss"] == pytest.approx(np.mean(losses))
    assert table["log_loss"].max() < 0.6
    assert "three_way_log_loss" not in table
