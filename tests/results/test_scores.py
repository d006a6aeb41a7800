"""Scores in the reader's units, pass@k, costs and the frontier."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import credrank as cr
from credrank.cli import main
from tests.studies.cost_worlds import TAILS, board, costly_board

RNG = np.random.default_rng


def quick(data, **options):
    return cr.fit(data, engine="laplace", **options)


def long_table(**changes):
    rows = [
        (m, f"q{q}", (q + len(m)) % 3 > 0, len(m) + q / 10)
        for m in ("ash", "birch")
        for q in range(9)
    ]
    return pd.DataFrame(rows, columns=["model", "question", "score", "usd"]).assign(**changes)


def test_a_score_has_about_wilsons_interval():
    table = quick(board(RNG(0), [-1, 0, 1], 400)[0]).scores()
    for row in table.itertuples():
        known = stats.binomtest(round(400 * row.score), 400).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(known, abs=0.002)
    assert table[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], [2, 2], [3, 3]]


def test_copies_of_a_question_or_weights_add_no_certainty():
    data = board(RNG(0), [-1, 0, 1], 200)[0]
    copied = cr.Responses.from_array(data.scores.repeat(5, 1), cluster=np.arange(1000) // 5)
    padded = cr.Responses.from_array(
        np.c_[data.successes, data.successes], weight=np.repeat([1, 0], 200)
    )
    plain, *others = (quick(each).scores()[["low", "high"]] for each in (data, copied, padded))
    for other in others:
        np.testing.assert_allclose(other, plain, atol=0.002)


def test_scores_follow_the_weights_of_categories():
    data = cr.read(board(RNG(0), [-1, 0, 1], 90)[0], category=np.repeat(["a", "b"], [30, 60]))
    view = quick(data).at(weights="equal")
    halves = [data.successes[:, part].mean(axis=1) for part in (np.s_[:30], np.s_[30:])]
    np.testing.assert_allclose(view.scores()["score"].sort_index(), np.mean(halves, axis=0))


def test_terminal_bench_has_two_errors_and_other_leaders_by_pass_at_k(shared):
    from scorio import eval as peer

    data = cr.read(shared / "terminal-bench.jsonl")
    table = quick(data).scores()
    widths = table[["high", "rerun_high"]].to_numpy() - table[["low", "rerun_low"]].to_numpy()
    assert np.median(widths, axis=0) / 3.92 == pytest.approx([0.041, 0.014], abs=0.001)
    with pytest.raises(cr.InputError, match=r"3 trials for 'final.*' on 'hf-model-inference'"):
        cr.read(data, reduce="pass@4")
    whole = data.select(players=np.array(data.players)[(data.trials == 5).all(axis=1)])
    tensor = 1 * (np.arange(5) < whole.successes[..., None])
    for name, known in {"pass@4": peer.pass_at_k, "pass^4": peer.pass_hat_k}.items():
        found = cr.read(whole, reduce=name).accuracy
        np.testing.assert_allclose(found, [known(each, 4) for each in tensor])
        assert found.idxmax() != whole.accuracy.idxmax()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pass@2", 5 / 6),
        ("pass^2", 1 / 6),
        ("at_least_3", 0),
        ("max", 1),
        ("median", 0.5),
        ("mode", 0),
    ],
)
def test_each_reducer(name, expected):
    scores = np.array([[[0, 1, 1, 0], [np.nan] * 4], [[1, 1, 1, 1], [0, 0, 0, 0]]])
    data = cr.read(scores, reduce=name)
    np.testing.assert_allclose(data.mean_scores, [[expected, np.nan], [1, 0]])


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        (np.full((2, 3, 4), 0.5), "pass@2", "partial credit"),
        (np.ones((2, 3, 4)), "pass@0", "such as 'pass@4'"),
        (cr.simulate.matches([1, 0], seed=0), "pass@2", "not to games"),
    ],
)
def test_a_reducer_with_no_meaning_is_refused(source, name, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.read(source, reduce=name)


def test_accuracies_on_different_benchmarks_are_not_set_side_by_side():
    scores = board(RNG(0), np.linspace(-1, 1, 8), 200)[0].successes.copy()
    at_random = np.where(RNG(1).random(scores.shape) < 0.3, np.nan, scores)
    assert quick(at_random).summary()["accuracy"].notna().all()
    scores[:3, :100] = scores[3:6, 100:] = np.nan
    fit = quick(scores, category=np.repeat(["a", "b"], 100))
    assert set(fit.summary()["accuracy"].dropna().index) == {"6", "7"}
    assert "cannot be compared" in repr(fit)
    assert set(fit.scores().dropna(subset="rank_low").index) == {"6", "7"}
    assert fit.at(category="a").summary()["accuracy"].count() == 5


def test_the_frontier_of_swebench(shared):
    table = quick(shared / "swebench-costs.csv.gz", cost="cost").frontier(budget=0.05)
    chances = table["p_frontier"].rename(lambda name: name[:10])
    assert chances[["DeepSeek V", "Gemini 3 P"]].min() > 0.99
    # Four errors of 2,000 draws.
    assert table["p_frontier"]["Claude 4.5 Opus medium (20251101)"] == pytest.approx(
        0.56, abs=0.045
    )
    assert table["p_best"][table["cost"] < 0.05].sum() == pytest.approx(1)


def test_with_fixed_prices_the_dearer_is_on_the_frontier_if_it_is_better():
    fit = quick(cr.simulate.matches({"x": 0.1, "y": 0}, games=200, seed=0), cost={"x": 2, "y": 1})
    assert fit.frontier()["p_frontier"].to_dict() == {"y": 1, "x": fit.prob_better("x", "y")}
    assert cr.diff(fit, baseline="y").summary()["cost_difference"] == 1


def test_a_difference_in_even_costs_has_the_paired_t_interval():
    data = costly_board(RNG(0), TAILS["Log-normal, sd 0.5"], players=2, questions=400)[0]
    data = replace(data, costs=RNG(0).uniform(1, 2, (2, 400)))
    row = cr.diff(data, baseline="0").summary()
    known = stats.ttest_rel(data.costs[1], data.costs[0]).confidence_interval()
    # Its degrees of freedom are 333 and not 399, which moves each end by 0.00003.
    assert (row["cost_low"], row["cost_high"]) == pytest.approx(tuple(known), abs=1e-4)


@pytest.mark.parametrize(
    ("source", "cost", "cause"),
    [
        (long_table(usd=[-1] + [1] * 17), "usd", "'ash' has -1 for 'usd' on 'q0'"),
        (long_table(usd=[1] * 17 + [None]), "usd", "'birch' has nothing for 'usd' on 'q8'"),
        (long_table(usd=0), "usd", "Every 'usd' is 0"),
        (long_table(usd=[0] * 9 + [1] * 9), "usd", "of 'ash' is 0"),
        (long_table(), "eur", "no column 'eur'"),
        (long_table(), {"ash": 1}, "no number for 'birch'"),
        (long_table(), [0, 0], "Every cost is 0"),
        (long_table(), [1, -2], "not negative"),
    ],
)
def test_bad_costs_are_refused(source, cost, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.read(source, cost=cost)


def test_harnesses_offer_their_costs_by_name(shared):
    logs = shared / "inspect" / "four-models"
    assert "'seconds', 'tokens'" in " ".join(cr.read(logs, run="first").notes)
    with pytest.raises(cr.InputError, match="drop_missing"):
        cr.read(logs, run="first", cost="tokens")
    assert np.isnan(cr.read(logs, run="first", cost="tokens", drop_missing=True).costs).sum() == 1
    with pytest.raises(cr.InputError, match="They give 'seconds', 'tokens'"):
        cr.read(logs, run="first", cost="usd")
    for name, unit in (("tau2", "usd"), ("terminal-bench", "seconds")):
        assert np.nanmean(cr.read(shared / "harnesses" / name, cost=unit).costs) > 0


def test_the_command_gives_scores_the_frontier_and_costs(tmp_path, capsys):
    long_table().to_csv(path := str(tmp_path / "results.csv"), index=False)
    (prices := tmp_path / "prices.csv").write_text("model,price\nash,1\nbirch,3\n")
    fast = ["--engine", "laplace", "--plot", str(tmp_path / "plot.svg")]
    for arguments, expected in [
        (["rank", path, "--scores", *fast], "66.7%"),
        (["rank", path, "--cost", str(prices), "--budget", "2", *fast], "'ash' is the likeliest"),
        (["diff", path, "--baseline", "ash", "--cost", "usd"], "2.000"),
    ]:
        assert main(arguments) == 0
        assert expected in " ".join(capsys.readouterr().out.split())


def test_skipping_a_small_hard_benchmark_wins_nothing():
    hard = np.arange(530) >= 500
    scores = 1.0 * (RNG(0).random((4, 530)) < np.where(hard, 0.2, [[0.85], [0.8], [0.75], [0.7]]))
    scores[3, hard] = np.nan
    table = quick(scores, category=hard).at(weights="equal").scores()
    assert table["comparable"].to_dict() == {"0": True, "1": True, "2": True, "3": False}


def test_a_reducer_neither_favours_more_trials_nor_applies_twice():
    scores = 1.0 * (RNG(0).random((2, 30, 4)) < 0.4)
    with pytest.raises(cr.InputError, match="already scored by pass@4"):
        cr.read(cr.read(scores, reduce="pass@4"), reduce="pass@1")
    scores[1, :, 2:] = np.nan
    with pytest.raises(cr.InputError, match="favours whoever had more trials"):
        cr.read(scores, reduce="max")


def test_the_cost_of_an_unscored_attempt_counts_only_if_the_attempt_does():
    lost = long_table().head(1).assign(score=np.nan, usd=50.0)
    table = pd.concat([long_table(score=1.0 * long_table().score), lost])
    skipped, failed = (cr.read(table, cost="usd", missing=how) for how in ("skip", "failed"))
    assert (skipped.costs[0, 0], failed.costs[0, 0]) == (3, 26.5)
    assert any("adds up to 50" in note for note in skipped.notes)


def test_a_diff_takes_costs_whose_gaps_were_accepted():
    table = long_table(usd=long_table().usd.mask(lambda usd: usd.index == 0))
    data = cr.read(table, cost="usd", drop_missing=True)
    assert cr.diff(data, baseline="ash", candidate="birch").summary()["questions"] == 9
