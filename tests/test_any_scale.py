"""Scores on any scale, and finishing orders."""

import json
from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.stats import rankdata

import credrank as cr
from credrank.cli import main
from credrank.comparison.outcomes import Outcomes
from credrank.inference.clusters import clusters_of
from credrank.inference.run import fingerprint
from credrank.model.design import make_design
from credrank.plots.panel import blank_sheet
from credrank.sequential.stream import open_stream
from tests.studies.score_worlds import FILES

QUICK = {"chains": 2, "draws": 500, "tune": 200, "progress": False}
RNG = np.random.default_rng(0)
MARKS = RNG.integers(-3, 9, (4, 30, 3)) + np.arange(4.0)[:, None, None]
MARKS[RNG.random(MARKS.shape) < 0.3] = np.nan
DATA = cr.read(MARKS, better="lower", tolerance=1)
LONG = pd.DataFrame({"model": list("abab"), "question": list("xxyy"), "latency": [9, 250, 40, 30]})


@cache
def fitted():
    return cr.fit(DATA, **QUICK)


@cache
def public(path):
    return cr.fit(path, **FILES[path.name], **QUICK)


def crossed_wins():
    """By winner, loser and question, counted one pair of trials at a time."""
    wins = np.zeros((4, 4, 30))
    for a, b, question in product(range(4), range(4), range(30)):
        own, other = (each[~np.isnan(each)] for each in MARKS[[a, b], question])
        if a != b and len(own) and len(other):
            wins[a, b, question] = np.mean([x < y - 1 for x in own for y in other])
    return wins


def test_trials_are_crossed_in_the_likelihood_and_the_correction():
    design, wins = fitted().design, crossed_wins()
    clusters, rows = clusters_of(design), design.likelihood
    pairs = np.array([wins[rows.a, rows.b], wins[rows.b, rows.a]])
    np.testing.assert_allclose(rows.counts, pairs.sum(axis=2))
    excess = clusters.surprises(rows.a, rows.b, 0.3)
    np.testing.assert_allclose(excess, 0.7 * pairs[0] - 0.3 * pairs[1], atol=1e-12)
    np.testing.assert_allclose(clusters.records, [wins.sum(axis=1).T, wins.sum(axis=0).T])
    strengths = np.array([0.5, 0.1, -0.2, -0.4])
    surprise = wins / (1 + np.exp(strengths[:, None] - strengths))[..., None]
    gradient = (surprise.sum(axis=1) - surprise.sum(axis=0)).T
    matrix, basis = clusters.scores(rows.slopes(strengths))
    np.testing.assert_allclose(matrix @ basis, gradient, atol=1e-12)


def test_the_win_table_the_updaters_and_the_holdout_get_the_same_games(monkeypatch):
    monkeypatch.setattr("credrank.data.responses.BLOCK_CELLS", 28)
    won, tied = MARKS[:, None] < MARKS - 1, np.abs(MARKS[:, None] - MARKS) <= 1
    wins, ties = won.sum(axis=(2, 3)), np.triu(tied.sum(axis=(2, 3)), 1)
    table = DATA.win_table()
    assert table.wins_a.tolist() == wins[table.a, table.b].tolist()
    assert table.wins_b.tolist() == wins[table.b, table.a].tolist()
    assert table.tied.tolist() == ties[table.a, table.b].tolist()
    played = np.zeros((3, 4, 4))
    for _, games in open_stream(DATA, "correct_draw_only").batches():
        np.add.at(played, (games.outcome, games.a, games.b), 1)
    assert (played[1] + played[-1].T == wins).all()
    assert (played[0] == ties).all()
    ones = np.ones(len(table.a))
    totals = Outcomes(DATA, fitted().design).totals(ones, ones)
    assert totals.tolist() == won.sum(axis=(0, 1, 3)).tolist()


def test_only_the_order_of_the_scores_matters():
    spec = fitted().spec
    one, other = cr.read(MARKS, better="lower"), cr.read(-np.exp(MARKS), better="higher")
    np.testing.assert_array_equal(*(make_design(d, spec).likelihood.counts for d in (one, other)))


def test_a_difference_of_exactly_the_tolerance_is_a_tie():
    table = cr.read([[0.62, 0.63], [0.61, 0.61]], better="higher", tolerance=0.01).win_table()
    assert (table.wins_a[0], table.tied[0]) == (1, 1)


def test_a_small_steady_lead_is_clear():
    scores = np.random.default_rng(0).normal([[0.62], [0.58]], 0.005, (2, 200))
    assert cr.fit(scores, **QUICK).winner() == "0"
    fit = cr.fit(scores, players=["ash", "birch"], better="higher", **QUICK)
    assert fit.winner() == "ash"
    assert cr.diff(fit, baseline="birch").verdict == "better"


def test_means_keep_their_units_and_tied_places_share_ranks():
    places = [[1, 2, 1], [2, 2, np.nan], [2, 1, 2]]
    data = cr.read(places, better="lower")
    np.testing.assert_array_equal(data.mean_scores, places)
    ranks = np.nanmean(rankdata(places, axis=0, nan_policy="omit"), axis=1)
    np.testing.assert_allclose(data.standing["mean_rank"], ranks)
    np.testing.assert_allclose(data.standing["mean_score"], np.nanmean(places, axis=1))
    assert data.select(players=["1", "2"]).standing["mean_rank"].tolist() == [1.75, 3.5 / 3]
    with pytest.raises(cr.InputError, match="no accuracy"):
        _ = data.accuracy


def test_a_category_has_its_own_means():
    category = np.repeat(["x", "y"], 15)
    fit = cr.fit(MARKS, better="lower", category=category, chains=1, draws=50, tune=50)
    shown = fit.at(category="y").summary().sort_index()
    np.testing.assert_allclose(shown["mean_score"], np.nanmean(DATA.mean_scores[:, 15:], axis=1))


def test_the_scale_is_part_of_the_data_and_of_an_own_model():
    variants = DATA, replace(DATA, better="higher"), replace(DATA, tolerance=2)
    assert len(set(map(fingerprint, variants))) == 3
    with pm.Model(coords={"player": DATA.players}) as model:
        cr.observe(DATA, pm.Normal("strength", dims="player"))
    [observed] = model.observed_RVs
    wins = crossed_wins().sum(axis=2)[np.triu_indices(4, 1)]
    np.testing.assert_allclose(model.rvs_to_values[observed].eval(), wins)


def test_every_layout_gives_the_same_scores():
    wide = LONG.pivot(index="question", columns="model", values="latency").reset_index()
    for data in (
        cr.read(LONG.assign(n=7), score="latency", better="lower"),
        cr.read(wide, better="lower"),
        cr.Responses.from_frame(LONG, score="latency", better="lower"),
    ):
        assert data.mean_scores.tolist() == [[9, 40], [250, 30]]
        assert (data.better, data.warnings) == ("lower", ())


def test_a_failure_can_count_as_the_worst_score():
    timed_out = LONG.assign(latency=["timeout", 250, 40, 30])
    options = {"score": "latency", "better": "lower"}
    for data in (
        cr.read(timed_out, **options, missing="wrong"),
        cr.read(LONG[1:], **options, missing="wrong"),
        cr.read(cr.read(LONG[1:], **options), missing="wrong"),
        cr.read([[np.nan, 40], [250, 30]], better="lower", missing="wrong"),
    ):
        assert sorted(data.mean_scores.ravel()) == pytest.approx([30, 40, 250, 250])
        assert any("worst score in the data, 250" in note for note in data.notes)


@pytest.mark.parametrize(
    ("latency", "options", "message"),
    [
        ([9, np.inf, 4, 3], {"better": "lower"}, "row 2.*not a finite number"),
        ([9, 5, "fail", 3], {"better": "lower"}, "row 3.*not a finite number"),
        ([9, 250, 4, 3], {}, "give better='lower'"),
        ([9, 5, 4, 3], {"better": "less"}, "'higher', 'lower'"),
        ([9, 5, 4, 3], {"tolerance": 1}, "only with better"),
        ([9, 5, 4, 3], {"better": "lower", "tolerance": -1}, "tolerance"),
        ([9, 5, 4, 3], {"better": "lower", "max_score": 10}, "not both"),
        ([9, 5, 4, 3], {"better": "lower", "out_of": 10}, "not both"),
    ],
)
def test_bad_input(latency, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.read(LONG.assign(latency=latency), score="latency", **options)


def test_what_needs_bounded_or_like_scores_is_refused():
    with pytest.raises(cr.InputError, match="'1' has -inf on question '0'"):
        cr.read([[1, 2], [-np.inf, 3]], better="higher")
    with pytest.raises(cr.InputError, match="known ends"):
        cr.plan(DATA, budget=10)
    with pytest.raises(cr.InputError, match="keeps its scale"):
        cr.diff(DATA, replace(DATA, better="higher"), baseline="0", candidate="1")


def test_diff_counts_wins_and_lists_scores_in_their_units():
    diff = cr.diff([100, 200, 300, 400, 50], [90, 150, 301, 900, 20], better="lower", tolerance=2)
    row = diff.summary()
    assert (row["candidate"], row["fixed"], row["regressed"]) == (0.7, 3, 1)
    assert diff.fixed["difference"].tolist() == [-50, -30, -10]
    assert diff.regressed.to_numpy().tolist() == [[400, 900, 500]]
    assert any("210.0 for the baseline and 292.2" in note for note in diff.notes)


def test_the_command_shows_means_and_no_accuracy(tmp_path, capsys):
    fitted().save(tmp_path / "fit.nc")
    assert main(["rank", str(tmp_path / "fit.nc")]) == 0
    shown = capsys.readouterr().out
    assert f"{np.nanmean(DATA.mean_scores[0]):.3f}" in shown
    assert "mean rank" in shown
    assert "accuracy" not in shown


def test_a_harness_keeps_its_grades(tmp_path):
    lines = [
        {"question_id": 1, "model": model, "judge": ["gpt-4", "single-v1"], "score": score}
        for model, score in {"ash": 9, "birch": 7.5}.items()
    ]
    (path := tmp_path / "gpt-4_single.jsonl").write_text("\n".join(map(json.dumps, lines)))
    data = cr.read(path, better="higher")
    assert (data.mean_scores.tolist(), data.better) == ([[9], [7.5]], "higher")
    assert "MT-Bench" in data.notes[0]


def test_ucr_follows_its_published_mean_ranks(shared):
    published = pd.Series(
        [1.99, 2.69, 3.68, 4.61, 4.98, 5.25, 5.36, 8.02, 8.42],
        ["resnet", "fcn", "encoder", "mlp", "cnn", "twiesn", "mcdcnn", "mcnn", "tlenet"],
    )
    table = public(shared / "ucr-85.csv").summary().loc[published.index]
    # Half a rank on one data set, where two means are equal but for rounding, and two decimals.
    np.testing.assert_allclose(table["mean_rank"], published, atol=0.5 / 85 + 0.005)
    ahead, behind = np.nonzero(published.to_numpy() - published.to_numpy()[:, None] > 0.3)
    assert (table["rank"].to_numpy()[ahead] < table["rank"].to_numpy()[behind]).all()


@pytest.mark.parametrize("name", ["ucr-85.csv", "nascar-2002.csv"])
def test_the_diagram_joins_no_pair_that_is_clearly_apart(shared, name):
    fit = public(shared / name)
    ax = cr.plots.critical_difference(fit, ax=blank_sheet())
    ranks, above = fit.summary()["mean_rank"], fit.clearly_above()
    [bars] = [each for each in ax.collections if each.get_label().startswith("No clear")]
    reach, groups = np.ptp(ax.get_xlim()) / 100, []
    for (low, _), (high, _) in bars.get_segments():
        groups.append(ranks.index[ranks.between(low + reach - 1e-9, high - reach + 1e-9)])
        # A bar's end cannot part two players with the same mean rank.
        sure = ranks[groups[-1]].drop_duplicates(keep=False).index
        assert not above.loc[sure, sure].any(axis=None)
    for pair in map(list, pairwise(ranks.sort_values(kind="stable").index)):
        joined = any(set(pair) <= set(group) for group in groups)
        if not ranks.duplicated(keep=False)[pair].any():
            assert joined != above.loc[pair, pair].any(axis=None)


def test_nascar(shared):
    fit = public(shared / "nascar-2002.csv")
    table = fit.summary()
    races = pd.Series(table.attrs["questions"])[table.index]
    # Tony Stewart is 0.03 behind, which is about the Monte Carlo error of so few draws.
    mode = pd.Series(fit.run.approximation.mode, fit.players)
    assert mode[races.index[races >= 30]].idxmax() == "Mark Martin"
    assert table["sd"][races == 1].min() > 2 * table["sd"][races >= 30].median()
    assert "--missing" not in str(fit.warnings)


@pytest.mark.parametrize("tolerance", [None, 0.5])
def test_a_failure_loses_even_to_the_worst_real_score(tolerance):
    options = {"better": "lower", "missing": "wrong", "tolerance": tolerance}
    row = cr.diff([10.0] * 40, [9.0, np.nan] * 20, **options).summary()
    assert row[["fixed", "regressed"]].tolist() == [20, 20]


def test_percentages_are_fractions_and_never_mix_with_bare_numbers():
    table = pd.DataFrame({"model": ["x", "y"], "question": 1, "score": ["90%", "95%"]})
    assert cr.read(table, better="higher").mean_scores.ravel().tolist() == [0.9, 0.95]
    with pytest.raises(cr.InputError, match="among percentages"):
        cr.read(table.assign(score=["90%", "0.95"]), better="higher")


def test_lower_is_questioned_for_a_column_that_was_not_named():
    table = pd.DataFrame({"model": ["x", "y"], "question": 1, "correct": [1, 0], "ms": [5, 9]})
    with pytest.raises(cr.InputError, match="the score column is 'correct'"):
        cr.read(table, better="lower")
    assert not cr.read(table, better="lower", score="ms").warnings
