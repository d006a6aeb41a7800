"""The sections that only some fits have, and the page of a diff."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from credrank.data.head_to_head import head_to_head
from credrank.data.records import pair_records, player_records
from credrank.inference.predictive import PredictiveCheck
from credrank.reporting.shares import percentages
from tests.reporting.test_page import column, download, section, text
from tests.studies.vote_worlds import doubles

NAMES = ("ash", "birch", "cedar", "dogwood")
QUICK = {"chains": 2, "draws": 300, "tune": 200}
RNG = np.random.default_rng(0)
LOG = cr.simulate.matches(
    dict.fromkeys(NAMES, 0), games=4000, tie_odds=0.7, order_effect=0.6, seed=0
)
DOUBLES = doubles(np.array([1.5, 0.5, -0.5, -1.5]), 400, RNG, NAMES)
SCORES = np.where(RNG.random((4, 30, 3)) < 0.4, np.nan, RNG.integers(0, 5, (4, 30, 3)) / 4)


@pytest.fixture
def page_of(monkeypatch, tmp_path):
    monkeypatch.setattr("credrank.reporting.figures.svg", lambda *arguments: b"")
    return lambda fit, **options: cr.report(fit, tmp_path / "a.html", updaters=False, **options)


def percents(pattern, said):
    return np.array(re.search(pattern, said).groups(), float) / 100


@pytest.mark.parametrize(
    "data",
    [
        LOG,
        LOG.win_table(),
        DOUBLES,
        replace(LOG, shares=0.5 + 0.2 * LOG.outcome, weights=np.arange(4000) % 3),
        cr.Responses.from_array(SCORES),
        cr.Responses.from_array(SCORES, better="lower", tolerance=0.25),
    ],
)
def test_the_records_of_all_pairs_are_those_of_each(data):
    order = [2, 0, 3]
    wins, ties = pair_records(data, order)
    for a, b in permutations(range(3), 2):
        assert (wins[a, b], ties[a, b], wins[b, a]) == head_to_head(data, order[a], order[b]).record


def test_a_game_counts_once_for_each_player_in_it():
    np.testing.assert_array_equal(player_records(DOUBLES).sum(axis=1), 400)


def test_shares_add_up():
    assert percentages([0.335, 0.335, 0.33]) == ["34%", "33%", "33%"]
    assert percentages([0.998, 0.002]) == [">99%", "<1%"]
    assert percentages([0.434, 0.2535, 0.1625, 0.15]) == ["43%", "26%", "16%", "15%"]
    assert percentages([0.334, 0.333, 0.3329, 0.0001]) == ["34%", "33%", "33%", "<1%"]
    for shares in np.random.default_rng(0).dirichlet(np.full(6, 20), 200):
        whole = np.array([int(each[:-1]) for each in percentages(shares)])
        assert whole.sum() == 100
        assert np.abs(whole - 100 * shares).max() < 1
        assert (np.diff(whole[np.argsort(shares)]) >= 0).all()


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_home_advantage_among_equals_is_what_the_log_shows(page_of, ties):
    path = page_of(cr.fit(LOG, order_effect=True, ties=ties, **QUICK))
    said = text(section(path, "effects"))
    found = percents(r"the first side wins (\d+)%, ties (\d+)% and loses (\d+)%", said)
    assert found.sum() == pytest.approx(1)
    # A point for rounding, and one for the families that have no chance of a tie of their own.
    np.testing.assert_allclose(
        found, [np.mean(LOG.outcome == each) for each in (1, 0, -1)], atol=0.02
    )
    assert "clearly not an even 50%" in said
    record = LOG.records().loc[column(path, "player")[0]]
    assert column(path, "record")[0].startswith("\N{EN DASH}".join(f"{each:,}" for each in record))


def test_grades_style_and_teams_are_shown(page_of):
    sizes = 1 + np.arange(400) % 3 // 2
    style = {"covariates": {"words": np.resize([0.2, -0.2], 400)}, "style": ("words",)}
    fit = cr.fit(replace(DOUBLES, grades=DOUBLES.outcome * sizes, **style), ties="ordinal", **QUICK)
    path = page_of(fit, prob=0.4)
    said = text(section(path, "effects"))
    assert "Between equal teams, the side with 1.5 times the other's words wins" in said
    assert re.search(rf"A win by 2 \d+% {np.sum(np.abs(fit.data.grades) == 2)}\b", said)
    strength = fit.summary()["mean"][["ash", "birch"]].sum()
    assert re.search(rf"lost ash & birch {strength:.2f} ", text(section(path, "teams")))
    shown = percents(r'data-field="win">(\d+)%', section(path, "picker"))
    assert shown == pytest.approx(fit.win_probability("ash", "birch"), abs=0.006)
    bar = re.search(
        r"--a:(.*?);--b:(.*?);--m:.*?;--c:(.*?);--d:(.*?)\"", section(path, "leaderboard")
    )
    low, inner_low, inner_high, high = map(float, bar.groups())
    assert inner_high - inner_low < 0.6 * (high - low)


@pytest.mark.parametrize(("wins", "verb"), [(50_500, "comes close to"), (60_000, "does not fully")])
def test_the_fit_check_speaks_by_the_size_of_the_misfit(wins, verb):
    excess = wins - 50_000
    pair = {
        "games": 1e5,
        "wins": wins,
        "expected": 5e4,
        "z": excess / 25_000**0.5,
        "p_value": 0.002,
    }
    said = PredictiveCheck(0.002, pd.DataFrame([pair]), pd.DataFrame()).describe()
    assert verb in said
    assert f"about {(excess**2 - 25_000) ** 0.5 / 1000:.1f} percentage points" in said


def test_a_diff_has_a_page(tmp_path, capsys):
    old, new = np.arange(200) < 100, np.arange(200) % 190 >= 5
    frame = pd.DataFrame({"old": old, "<b>new": new}).astype(int).rename(index="q{}".format)
    long = frame.rename_axis("question").reset_index().melt("question", None, "model", "score")
    long.assign(topic=np.resize(["art", "law"], 400)).to_csv(tmp_path / "runs.csv", index=False)
    path, sides = tmp_path / "diff.html", ["--baseline", "<b>new", "--candidate", "old"]
    command = ["diff", str(tmp_path / "runs.csv"), *sides, "--category", "topic"]
    assert main([*command, "-o", str(path), "--title", "Trees", "--fail-on", "worse"]) == 1
    assert "<h1>Trees</h1>" in path.read_text("utf-8")
    assert "<b>new" not in path.read_text("utf-8")
    verdict = text(section(path, "verdict"))
    assert "The candidate is worse old is behind <b>new" in verdict
    assert "50.0% on 200 questions" in verdict
    assert "Regressed: 95 questions" in section(path, "regressed")
    assert download(path, "fixed.csv").splitlines()[:2] == [
        "\ufeffQuestion,Baseline: <b>new,Candidate: old,Difference,Category",
        "q0,0.0,1.0,1.0,art",
    ]
    assert text(section(path, "categories")).count("100 questions") == 2
    assert main([*command, "-o", str(tmp_path / "runs.csv")]) == 2
    with pytest.raises(cr.InputError, match="takes only title="):
        cr.report(cr.diff(long, baseline="old", candidate="<b>new"), path, scale="elo")


def test_a_dynamic_fit_has_a_date_a_history_and_checks_of_its_own(page_of):
    # Simulated: ash wins nine games in ten for eight years, and then birch does.
    days = np.datetime64("2000-01-01") + np.linspace(0, 5843, 800).astype("m8[D]")
    outcome = np.where(np.arange(800) % 10, 1, -1) * np.repeat([1, -1], 400)
    sides = {"a": np.zeros(800, int), "b": np.ones(800, int)}
    log = cr.Matches(players=NAMES[:2], **sides, outcome=outcome, dates=days)
    path = page_of(cr.fit(log, dynamic=True, period="1Y"))
    assert "as of 2015-12-31" in text(section(path, "verdict"))
    leaders = dict(re.findall(r"(20\d\d) (ash|birch) won", text(section(path, "history"))))
    assert list(leaders) == [str(year) for year in range(2013, 2000, -2)]
    assert (leaders["2003"], leaders["2013"]) == ("ash", "birch")
    checks = text(section(path, "checks"))
    assert "Skew" in checks
    assert "Largest R-hat" not in checks
    assert "simulated ones" in checks
    assert "variational normal approximation" in text(section(path, "methods"))
    assert "No-U-Turn" not in section(path, "methods")


def test_the_comparison_is_of_ranks_and_held_out_scores_come_when_asked(monkeypatch, tmp_path):
    monkeypatch.setattr("credrank.reporting.figures.svg", lambda *arguments: b"")
    compared = cr.compare(cr.fit(LOG.take(np.arange(200)), chains=2, draws=50, tune=60))
    path = cr.report(compared, tmp_path / "a.html")
    assert "credrank report --holdout" in text(section(path, "updaters"))
    said = text(section(cr.report(compared, path, holdout=True), "updaters"))
    scores = compared.holdout()
    assert scores.attrs["verdict"] in said
    assert all(f"{loss:.4f}" in said for loss in scores["three_way_log_loss"])
    misplaced = len(compared.rank_disagreements())
    assert section(path, "updaters").count('class="outside"') == misplaced
    with pytest.raises(cr.InputError, match="updaters=False"):
        cr.report(compared, path, holdout=True, updaters=False)
    with pytest.raises(cr.InputError, match="among only some players"):
        cr.report(compared.fit.among(["ash", "birch"]), path, holdout=True)
