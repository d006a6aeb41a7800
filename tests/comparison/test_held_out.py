from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import credrank as cr
from credrank.comparison import held_out
from credrank.comparison.held_out import score_table
from credrank.comparison.outcomes import Outcomes
from credrank.comparison.splits import choose_unit, independent_groups, splits
from credrank.comparison.tuning import calibrate
from credrank.inference.run import resolved_design
from credrank.model.spec import Spec
from credrank.simulate import draw_outcomes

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
    assert independent_groups(data, "match")[0].max() == 12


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
    comparison = cr.compare(data, settings={"elo": {"K": 10}}, **QUICK)
    chances = {"posterior": [], "elo": []}
    for train, test in splits(data, "date", 2, 3):
        fit, elo = cr.fit(data._take(train), **QUICK), cr.elo(data._take(train), K=10).summary()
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
    seen, tune = [], held_out.tune

    def spy(part, *args, **keywords):
        seen.append(part.questions)
        return tune(part, *args, **keywords)

    monkeypatch.setattr(held_out, "tune", spy)
    table = cr.compare(data, **QUICK).holdout(folds=3)
    assert seen == [data._take(train).questions for train, _ in splits(data, "question", 3, 3)]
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


def test_where_strengths_change_the_updaters_win():
    data = log(2000, days=1000)
    late = data.dates > np.quantile(data.dates, 0.6)
    data = replace(data, outcome=np.where(late, -data.outcome, data.outcome))
    elo = cr.compare(data, **QUICK).holdout(folds=2).loc["elo"]
    assert elo["log_loss_diff"] < -3 * elo["log_loss_se"]


def test_effects_that_begin_after_the_training_part_count_as_zero():
    late = np.arange(400) >= 390
    dates = np.datetime64("2024-01-01") + np.arange(400)
    data = log(400, dates=dates, neutral=~late, covariates={"new_rule": late * np.arange(400.0)})
    rich = cr.fit(data, order_effect=True, covariates="new_rule", **QUICK)
    plain = cr.fit(data, **QUICK)
    scores = [cr.compare(fit).holdout(folds=2)["log_loss"] for fit in (rich, plain)]
    np.testing.assert_allclose(*scores, rtol=1e-6)
