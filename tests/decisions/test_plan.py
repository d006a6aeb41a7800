"""Placing a new model: the draws, the estimate, the loop and the command."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from credrank.decisions.estimation import _combine
from credrank.decisions.rounds import pivotal_sample, replay, shuffled
from tests.studies import placement

SAVED = Path(__file__).parent.parent / "results" / "saved"
FIELD = cr.simulate.responses(np.linspace(-1, 2, 13), questions=120, trials=1, seed=0)
NAMES = [f"q{number}" for number in range(120)]
SCORES, NEW = np.delete(FIELD.mean_scores, 8, axis=0), FIELD.mean_scores[8]
BOARD = cr.Responses.from_array(SCORES, questions=NAMES)
TRUTH = dict(zip(NAMES, NEW.tolist(), strict=True))


def follow(board=BOARD, truth=TRUTH, budget=40, **keywords):
    answers, rounds = {}, []
    while (plan := cr.plan(board, budget=budget, answers=answers, **keywords)).questions:
        assert answers.keys().isdisjoint(plan.questions)
        rounds.append(plan.questions)
        answers |= {question: truth[question] for question in plan.questions}
    return plan, answers, rounds


def assert_holds(held, rate=0.93):
    assert held.mean() >= rate - 3 * np.sqrt(rate * (1 - rate) / len(held))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(SCORES.T, pd.Index(NAMES, name="question")).add_prefix("m").to_csv("board.csv")

    def call(*arguments, status=0):
        returned = main(["plan", "board.csv", "--budget", "40", *map(str, arguments)])
        captured = capsys.readouterr()
        assert returned == status, captured.err
        return captured

    return call


def test_each_question_is_drawn_with_its_stated_chance():
    parts, repeats = np.array([1, 10, 4, 7, 2, 9, 10, 3, 4]), 4000
    uniforms = np.random.default_rng(0).random((repeats, len(parts)))
    draws = np.array([pivotal_sample(parts, 10, each) for each in uniforms])
    assert draws.shape == (repeats, 5)
    assert (np.diff(draws) > 0).all()
    chances = parts / 10
    error = np.abs(np.bincount(draws.ravel()) / repeats - chances)
    assert (error <= 4 * np.sqrt(chances * (1 - chances) / repeats)).all()


def test_the_rounds_give_an_unbiased_total_for_a_model_that_defies_the_board():
    scores = 1.0 * (np.abs(SCORES.mean(axis=0) - 0.5) > 0.3)
    totals = [_combine(scores, list(replay(SCORES, scores, 40, seed))) for seed in range(200)]
    values = np.array([each.value for each in totals])
    assert abs(values.mean() - scores.sum()) < 3 * values.std() / np.sqrt(len(values))


@pytest.mark.parametrize("name", placement.strangers(SCORES, NEW, np.random.default_rng(0)))
def test_intervals_hold_for_a_model_unlike_the_board(name):
    scores = placement.strangers(SCORES, NEW, np.random.default_rng(0))[name]
    assert_holds(placement.study([(SCORES, scores)], 28, 80)["held"])


def test_the_newest_agents_are_placed_from_the_older(shared):
    data = cr.read(shared / "swebench-verified.jsonl")
    runs = placement.study(placement.from_older(data, slice(-40, None)), 100, 200)
    assert_holds(runs["held"])
    squares = runs["error"] ** 2
    assert placement.worth(runs, squares.mean() - 3 * squares.sem()) > 225
    assert placement.worth(runs, (runs["width"].mean() / 3.92) ** 2, finite=False) > 250


def test_the_benchmark_measures_what_the_loop_gives():
    plan, _, _ = follow(seed=3)
    order = shuffled(NAMES, 3)
    found = placement.place(SCORES[:, order], NEW[order], 40, 3)
    assert list(plan.summary()[:3]) == pytest.approx(list(found))


@pytest.mark.parametrize("budget", [1, 2, 16, 70, 119])
@pytest.mark.parametrize("players", [2, 12])
def test_any_budget_is_spent_exactly(budget, players):
    board = cr.Responses.from_array(SCORES[:players], questions=NAMES)
    plan, answers, rounds = follow(board, budget=budget)
    found, right = plan.summary(), sum(answers.values())
    assert found["asked"] == len(answers) == budget
    assert plan.round == plan.rounds == len(rounds)
    bounds = [
        right / 120,
        found["low"],
        found["accuracy"],
        found["high"],
        1 - (budget - right) / 120,
    ]
    assert (np.diff(bounds) > -1e-12).all()
    assert found["low"] < found["high"]


def test_the_whole_benchmark_gives_the_exact_score_and_a_tie_shares_the_better_place():
    found = follow(truth=dict(zip(NAMES, SCORES[5], strict=True)), budget=120)[0].summary()
    place = 1 + (SCORES.sum(axis=1) > SCORES[5].sum()).sum()
    assert list(found.index) == ["accuracy", "low", "high", "rank_low", "rank_high", "asked"]
    assert list(found) == pytest.approx([*[SCORES[5].mean()] * 3, place, place, 120])


@pytest.mark.parametrize("score", [0, 0.3, 1])
def test_equal_answers_give_that_score_and_an_interval_of_some_width(score):
    found = follow(truth=dict.fromkeys(NAMES, score))[0].summary()
    assert found["accuracy"] == pytest.approx(score)
    assert found["low"] <= score <= found["high"]
    assert 0.02 < found["high"] - found["low"] < 0.2


def test_partial_credit_that_is_steady_gives_narrower_intervals_that_hold():
    means = np.random.default_rng(0).binomial(8, 0.1 + 0.8 * SCORES.mean(axis=0)) / 8
    partial, binary = (placement.study([(SCORES, each)], 28, 80) for each in (means, NEW))
    assert_holds(partial["held"])
    assert partial["width"].mean() < 0.7 * binary["width"].mean()


def test_no_order_and_no_rounding_error_changes_the_plan():
    plan, answers, rounds = follow(budget=70)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(12), rng.permutation(120)
    noisy = np.abs(SCORES - 1e-13 * rng.random(SCORES.shape))  # as another machine's sums might be
    board = cr.Responses.from_array(noisy[rows][:, columns], questions=np.array(NAMES)[columns])
    assert follow(board, budget=70)[2] == rounds
    again = cr.plan(board, budget=70, answers=dict(reversed(answers.items())))
    assert list(again.summary()) == pytest.approx(list(plan.summary()))
    assert follow(budget=70, seed=1)[2][0] != rounds[0]


def test_a_plan_in_progress_survives_a_new_release():
    """Changing these questions strands every user who is between two rounds."""
    scores = (np.arange(1, 6)[:, None] * np.arange(60) % 7 < 4).astype(float)
    truth = {str(question): question % 3 > 0 for question in range(60)}
    assert [" ".join(each) for each in follow(scores, truth, 16)[2]] == [
        "12 17 20 30 4 42 46 57 58 59",
        "19 23 43 52 53 9",
    ]


def test_an_unfinished_round_is_asked_again_and_does_not_move_the_estimate():
    _, answers, (first, second, *_) = follow()
    start = cr.plan(BOARD, budget=40).summary()
    assert np.isnan(start["accuracy"])
    assert list(start[1:]) == [0, 1, 1, 13, 0]
    known = {question: answers[question] for question in first}
    easy = {question: 1.0 for question in second if answers[question]}
    before, during = (cr.plan(BOARD, budget=40, answers=each) for each in (known, known | easy))
    assert during.questions == [question for question in second if question not in easy]
    assert during.summary()["accuracy"] == before.summary()["accuracy"]
    assert during.summary()["asked"] == len(first) + len(easy) > len(first)


def test_a_board_with_gaps_trials_and_clusters():
    scores = np.stack([SCORES, np.roll(SCORES, 1, axis=0)], axis=2)
    scores[0], scores[1, :50], scores[:, 7] = np.nan, np.nan, np.nan
    board = cr.Responses.from_array(scores, questions=NAMES, cluster=np.arange(120) // 6)
    plan, answers, _ = follow(board, budget=120)
    assert "q7" in answers
    assert plan.summary()["rank_low"] == 1 + (board.accuracy > NEW.mean()).sum()
    assert "leave out '0'" in plan.warnings[0]
    assert "lacks some scores" in plan.warnings[1]
    assert "clusters" in plan.notes[-1]
    assert np.isfinite(follow(board)[0].summary().astype(float)).all()


def test_a_fit_is_a_board_and_matches_are_not():
    fit = cr.load(SAVED / "responses-v2.nc")
    wanted = cr.plan(fit.data, budget=5).questions
    assert cr.plan(fit, budget=5).questions == wanted
    assert cr.plan(SAVED / "responses-v2.nc", budget=5).questions == wanted
    with pytest.raises(cr.InputError, match="finished fit"):
        cr.plan(fit, budget=5, score="x")
    for games in (cr.simulate.matches([0, 1], games=9, seed=0), BOARD.win_table()):
        with pytest.raises(cr.InputError, match="games between pairs"):
            cr.plan(games, budget=5)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"budget": 121}, r"only 120 questions.*--budget 120"),
        ({"budget": 0}, "at least 1"),
        ({"budget": 0.2}, "whole number"),
        ({"anwsers": {}}, "nearest valid keyword is 'answers'"),
        ({"seed": None}, "seed must be"),
        ({"answers": TRUTH}, "has not asked"),
        ({"answers": {"q1x": 1}}, "no question 'q1x'.*Did you mean 'q1'"),
        ({"answers": {"q1": 1, " q1": 0}}, "twice"),
        ({"answers": pd.Series([1, 0], ["q1", "q1"])}, "twice"),
        ({"answers": {"q1": 80}}, "'q1' is 80"),
        ({"answers": {"q1": [0, 1]}}, "their mean"),
        ({"answers": {"q1": None}}, "no score"),
        ({"answers": [1, 0]}, "not as a list"),
    ],
)
def test_bad_arguments_are_refused(keywords, message):
    with pytest.raises(cr.InputError, match=message):
        cr.plan(BOARD, **{"budget": 40} | keywords)


def test_answers_in_any_form_give_one_result(tmp_path):
    plan, answers, _ = follow(truth={name: (1 + score) / 2 for name, score in TRUTH.items()})
    frame = pd.DataFrame({"task_id": list(answers), "reward": list(answers.values())})
    trials = pd.concat([frame.assign(reward=1), frame.assign(reward=2 * frame["reward"] - 1)])
    counts = frame[["task_id"]].assign(successes=4 * frame["reward"], trials=4)
    (tmp_path / "mapping.json").write_text(json.dumps(answers))
    frame.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    for form in (pd.Series(answers), frame, trials, counts, *tmp_path.iterdir()):
        assert cr.plan(BOARD, budget=40, answers=form).summary().equals(plan.summary())


def test_names_stay_text_in_both_views():
    board = cr.Responses.from_array(SCORES[:, :2], questions=["<b>", "\x1b[2J"])
    plan = cr.plan(board, budget=2)
    assert "<b>" not in plan._repr_html_()
    assert "\x1b" not in repr(plan)
    done = follow()[0]
    for view in (repr(done), done._repr_html_()):
        assert "finished; 40 of 40" in view
        assert f"{done.summary()['low']:.1%} to {done.summary()['high']:.1%}" in view


def test_the_commands_loop_ends_where_pythons_does(run):
    plan, _, rounds = follow()
    assert "no file 'a.csv' yet" in run("--answers", "a.csv").err
    start = json.loads(run("--format", "json").out)
    assert (start["questions"], start["accuracy"], start["round"]) == (rounds[0], None, 1)
    for empty in ("", "question,score\n"):
        Path("a.csv").write_text(empty)
        assert run("--answers", "a.csv", "-q") == ("\n".join(rounds[0]) + "\n", "")
    while questions := (last := run("--answers", "a.csv", "-q")).out.splitlines():
        with Path("a.csv").open("a") as file:
            file.writelines(f"{name},{'pass' if TRUTH[name] else 'fail'}\n" for name in questions)
    assert f"{plan.summary()['accuracy']:.1%}" in last.err
    record = json.loads(run("--answers", "a.csv", "--format", "json", "--prob", 0.8).out)
    settings = {"round": 3, "rounds": 3, "budget": 40, "seed": 0, "prob": 0.8}
    wanted = {"questions": [], **settings, **plan.summary(prob=0.8), "warnings": []}
    assert list(record.items()) == list(wanted.items())
    assert record["low"] > plan.summary()["low"]
    assert "--seed" in run("--answers", "a.csv", "--seed", 1, status=2).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("q1,1\n", "taken as a header"),
        ("q1,1\nq2,0\n", "need the columns 'question' and 'score'"),
        ("question,score\nq1,80\n", "from 0 to 1"),
        ("question,score\nq1,\nq2,1\n", "'q1' has no score"),
        ("model,question,score\na,q1,1\nb,q1,0\n", "several models"),
        ("a,b,winner\nash,elm,ash\n", "holds matches"),
    ],
)
def test_a_bad_file_of_answers_is_refused_with_no_advice_that_would_change_the_board(
    run, text, message
):
    Path("a.csv").write_text(text)
    out, err = run("--answers", "a.csv", status=2)
    assert out == ""
    assert message in err
    assert "--" not in err


def test_a_harnesss_log_is_not_read_as_a_table_of_answers():
    log = next((SAVED.parents[1] / "readers" / "logs").rglob("samples_sums_written*"))
    with pytest.raises(cr.InputError, match="a harness's log"):
        cr.plan(BOARD, budget=40, answers=log)


def test_a_name_of_two_lines_needs_json(run):
    Path("board.csv").write_text('question,m1,m2\n"a\nb",1,0\nc,0,1\n')
    assert "--format json" in run("--budget", 2, status=2).err
    assert json.loads(run("--budget", 2, "--format", "json").out)["questions"] == ["a\nb", "c"]


def test_the_command_does_not_import_pymc(run):
    code = (
        "import sys; from credrank.cli import main; main('plan board.csv --budget 40'.split()); "
        "sys.exit(bool({'pymc', 'pytensor', 'nutpie'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == run().out


def test_the_rank_interval_holds_whatever_the_boards_gaps_hide():
    whole = (np.arange(100) < np.c_[[95, 90, 85, 60, 60, 60, 60, 60]]).astype(float)
    board = np.where((whole == 0) & (np.c_[:8] > 2), np.nan, whole)  # five skipped what they fail
    answers = {str(question): question < 75 for question in range(100)}
    found = cr.plan(board, answers=answers, budget=100).summary()
    assert (found["rank_low"], found["rank_high"]) == (4, 9)
