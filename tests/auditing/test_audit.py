"""The audit finds what was planted, and what is known of the public data."""

import json

import numpy as np
import pytest
from scipy.stats import binom

import credrank as cr
from credrank.auditing.answers import player_table
from credrank.cli import main
from tests.studies.cost_worlds import board


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    scores = board(rng, np.linspace(-2, 2, 20), 400)[0].successes.copy()
    scores[:, 0], scores[:, 1], scores[:, 2] = 0, 1, np.arange(20) < 6
    scores[8, 3:], scores[5, 3:] = scores[9, 3:], rng.permutation(scores[5, 3:])
    return cr.audit(scores, engine="laplace")


def test_planted_questions_and_players_are_flagged(planted):
    flags = planted.questions["flag"]
    assert list(flags[["0", "1", "2"]]) == ["nobody", "everybody", "reversed"]
    assert flags.index[0] == "2"
    found = planted.players.query("flag != ''")
    assert found["flag"].to_dict() == {"5": "misfit", "8": "near copy", "9": "near copy"}
    assert found.loc["8", ["closest", "differ_on"]].tolist() == ["9", 0]
    assert {"0", "2"}.isdisjoint(planted.without_suspects.data.questions)


def test_reliability_is_cronbachs_alpha(planted):
    scores = planted.fit.data.successes
    alpha = 400 / 399 * (1 - scores.var(axis=0, ddof=1).sum() / scores.sum(axis=1).var(ddof=1))
    assert planted.reliability["field"] == pytest.approx(alpha, abs=1e-4)


def test_a_new_fit_confirms_the_fragility(planted):
    data, row = planted.fit.data, planted.fragility.iloc[0]
    rest = data.select(questions=np.delete(data.questions, row["rows"]))
    assert len(row["rows"]) == row["remove"]
    assert cr.fit(rest).prob_better(row["below"], row["above"]) > 0.5


def test_two_players_swap_once_the_lead_is_gone():
    table = cr.WinTable.from_matrix([[0, 60], [40, 0]])
    assert cr.audit(table).fragility["remove"].tolist() == [21]


def test_the_ranks_settle(planted):
    errors = planted.settling.pivot(index="count", columns="method", values="rank_error")
    assert (errors.loc[400] == 0).all()
    assert errors["posterior"].iloc[0] > errors["posterior"][200] > 0


def test_what_is_known_of_the_public_data(shared):
    found = cr.audit(shared / "swebench-verified.jsonl")
    fixers = found.players.filter(like="SWE-Fixer", axis=0)
    assert fixers[["differ_on", "flag"]].to_numpy().tolist() == [[13, "near copy"]] * 2
    assert found.reliability.to_numpy() == pytest.approx([0.99, 0.41], abs=0.01)
    costs = cr.audit(shared / "swebench-costs.csv.gz").players
    assert list(costs.query("flag != ''").index) == ["Claude 3.7 Sonnet (20250219)"]
    assert cr.audit(shared / "chatbot-arena.json", top=3).fragility["remove"][2] <= 72


def test_the_command_prints_the_findings_and_writes_a_page(planted, tmp_path, capsys):
    planted.fit.save(path := str(tmp_path / "fit.nc"))
    assert main(["audit", path, "-o", str(tmp_path / "audit.html")]) == 0
    assert "near copy" in capsys.readouterr().out
    assert "on only 0 questions" in (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert main(["audit", path, "--table", "questions", "--format", "json"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 400


def test_copies_of_questions_flag_no_more_players_than_the_level_allows():
    rng, boards = np.random.default_rng(0), 100
    copied = (
        board(rng, np.linspace(-1, 1, 20), 40)[0].successes.repeat(10, axis=1)
        for _ in range(boards)
    )
    tables = (player_table(cr.read(each, cluster=np.arange(400) // 10)) for each in copied)
    assert sum((table["flag"] != "").any() for table in tables) <= binom.ppf(0.999, boards, 0.05)


def test_equal_measurements_are_a_copy_though_misfits_cannot_be_told():
    times = np.random.default_rng(0).lognormal(size=(4, 30))[[0, 1, 2, 3, 0]]
    found = cr.audit(times, better="lower", engine="laplace")
    assert list(found.players.query("flag != ''").index) == ["0", "4"]
    assert "cannot show" in found.describe()[-1]


def test_an_idle_player_changes_no_reliability(planted):
    scores = np.r_[planted.fit.data.successes, np.full((1, 400), np.nan)]
    again = cr.audit(scores, engine="laplace").reliability
    assert list(again) == pytest.approx(list(planted.reliability))
