"""Tables that could give a wrong ranking: each is questioned, and its advice leads on."""

import json

import numpy as np
import pandas as pd
import pytest

from credrank.errors import InputError
from credrank.readers.source import read
from tests.hints import advised, refusal

VARIANTS = "model,{},question,score / ash,cold,q,1 / ash,hot,q,0 / birch,cold,q,1 / birch,cold,q,0"


@pytest.mark.parametrize("column", ["label", "max_tokens", "x7"])
def test_any_column_that_tells_repeats_apart_is_questioned(read_csv, column):
    text = VARIANTS.format(column)
    error = refusal(read_csv, text)
    split = read_csv(text, **advised(error, "player"))
    assert split.accuracy.to_dict() == {"ash/cold": 1, "ash/hot": 0, "birch/cold": 0.5}
    assert not split.warnings
    assert not read_csv(text, **advised(error, "ignore")).warnings


def test_variants_are_questioned_beside_a_trial_column(read_csv):
    text = "model,mode,trial,question,score / x,a,1,q,1 / x,b,2,q,0 / y,a,1,q,1 / y,b,2,q,1"
    assert "differ in column 'mode'" in refusal(read_csv, text).cause


@pytest.mark.parametrize("rows", [40, 12_000])
def test_what_a_trial_gives_does_not_tell_it_apart(rows):
    row = np.arange(rows)
    frame = pd.DataFrame({"model": row % 2, "question": row // 8, "score": row % 3 // 2})
    frame = frame.assign(waited=row / 7, answer=np.array(list("ABC"))[row % 3], lab=row % 2)
    assert not read(frame).warnings


def test_two_benchmarks_that_both_number_their_questions(write):
    def benchmark(name, size):
        rows = [f"{model},{n},{n % 2}" for model in "xy" for n in range(size)]
        return write(name, "\n".join(["model,id,score", *rows]))

    paths = [benchmark("one.csv", 3), benchmark("two.csv", 5)]
    with pytest.raises(InputError, match=r"one.csv and two.csv both score 'x'") as error:
        read(paths)
    assert len(read(paths, **advised(error.value, "question")).questions) == 8
    assert read(paths, **advised(error.value, "trial")).trials.max() == 2
    again = [paths[0], benchmark("again.csv", 3)]
    assert "--trial file" in refusal(read, again).hint
    assert not read(again, trial="file").warnings


@pytest.mark.parametrize(
    "text",
    [
        "left,right,winner,weight / x,y,left,3 / x,y,left,1",
        "a,b,wins_a,wins_b,Weight / x,y,1,2,3 / x,y,1,2,1",
        "model,question,score,sample_weight / x,q,1,2 / y,q,0,2 / y,r,0,1",
        "question,x,y,weight / q,1,0,0.5",
    ],
)
def test_an_unused_weight_is_questioned(read_csv, text):
    error = refusal(read_csv, text)
    data = read_csv(text, **advised(error, "ignore"))
    assert (data.players, data.warnings) == (("x", "y"), ())


def test_a_scoreline_after_sides_in_the_unusual_order(read_csv):
    text = "away,home,result / x,y,3-1"
    with pytest.raises(InputError, match=r"--winner-as columns.*--winner-as sides"):
        read_csv(text)
    for reading, outcome in (("columns", -1), ("sides", 1)):
        data = read_csv(text, winner_as=reading)
        assert (data.players[data.a[0]], data.outcome[0]) == ("y", outcome)
    assert read_csv("black,white,result / x,y,1-0").win_table().wins.loc["y", "x"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "question,difficulty,is_hard,x,y / q,0.3,0,1,0 / r,0.8,1,1,1",
        "question,novelty,x,y / q,0.3,1,0 / r,0.8,1,1",
        "model,open_source,q1,q2 / x,1,1,1 / y,0,0,1",
        "model,local,q1,q2 / x,1,1,1 / y,0,0,1",
    ],
)
def test_facts_among_the_columns_of_a_wide_table(read_csv, text):
    error = refusal(read_csv, text)
    assert read_csv(text, **advised(error, "ignore")).accuracy.to_dict() == {"x": 1, "y": 0.5}
    assert not read_csv(text, **advised(error, "keep")).warnings


def test_unused_columns_never_block_a_table():
    wide = pd.DataFrame({"question": ["q", "r"], "x": 1, "y": 0, "level": [3, 5]})
    long = wide.melt("question", ["x", "y"], "model", "score")
    games = pd.DataFrame({"winner": ["x", "x"], "loser": "y"})
    for frame in (wide, long, games):
        frame.insert(0, "tags", [[n, "a"] for n in range(len(frame))])
        frame["task_info"] = [{"n": np.arange(2)}] * len(frame)
        assert read(frame).win_table().wins.values.tolist() == [[0, 2], [0, 0]]


LAYOUTS = [
    "model,question,score / GPT 4,q,1 / {},q,0",
    "winner,loser / GPT 4,{}",
    "a,b,wins_a,wins_b / GPT 4,{},3,1",
    "question,GPT 4,{} / q,1,0",
    "model,q1,q2 / GPT 4,1,0 / {},0,0",
    ",GPT 4,{0} / GPT 4,0,3 / {0},1,0",
]


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize("name", ["Total", "BYE", "-", "N/A", "gpt 4", "gpt_4"])
def test_totals_placeholders_and_look_alikes_in_every_layout(read_csv, text, name):
    assert repr(name) in str(refusal(read_csv, text.format(name)))
    assert not read_csv(text.format(name), keep=name).warnings


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize("name", ["GPT 4.1", "GPT 40", "GPT 4+", "Totale"])
def test_other_names_pass(read_csv, text, name):
    assert not read_csv(text.format(name)).warnings


@pytest.mark.parametrize(
    "text",
    [
        "a,b,wins_a,wins_b / x,y,0.7,0.3",
        "a,b,wins_a,wins_b / x,y,62.5,37.5",
        "winner,loser,count / x,y,0.7 / y,x,0.3",
    ],
)
def test_counts_that_are_rates(read_csv, text):
    assert "win rates" in refusal(read_csv, text).cause


@pytest.mark.parametrize(
    ("wins", "warned"), [("6.5,5.5", False), ("51,49", False), ("6.2,3", True)]
)
def test_other_fractions_than_halves_are_a_warning(read_csv, wins, warned):
    assert bool(read_csv(f"a,b,wins_a,wins_b / x,y,{wins}").warnings) == warned


def test_rates_by_their_name_or_in_an_array(read_csv):
    text, names = "a,b,pct_a,pct_b / x,y,70,30", {"wins_a": "pct_a", "wins_b": "pct_b"}
    error = refusal(read_csv, text, **names)
    assert read_csv(text, **names, **advised(error, "keep")).wins_a.tolist() == [70]
    assert "win rates" in refusal(read, [[0, 0.7], [0.3, 0]], layout="matrix").cause


@pytest.mark.parametrize(
    "text",
    [
        "white,black,result / x,y,1-0 / x,y,*",
        "model_a,model_b,winner / x,y,model_a / x,y,error",
        "home,away,home_goals,away_goals / x,y,1,0 / x,y,Postponed,",
    ],
)
def test_a_game_with_no_result_is_dropped_on_request(read_csv, text):
    with pytest.raises(InputError, match=r"row 2.*--drop-missing"):
        read_csv(text)
    data = read_csv(text, drop_missing=True)
    assert data.outcome.tolist() == [1]
    assert "Dropped 1 row" in str(data.notes)


@pytest.mark.parametrize(
    "text",
    [
        "model,question,score / x,q,1 / x,r,error / y,q,1 / y,r,0 / y,s,1",
        "question,x,y / q,1,1 / r,error,0 / s,,1",
        "model,question,successes,trials / x,q,2,2 / x,r,error, / y,q,2,2 / y,r,0,2 / y,s,2,2",
    ],
)
def test_failed_attempts_are_skipped_or_wrong_as_asked(read_csv, text):
    with pytest.raises(InputError, match=r"--missing skip.*--missing wrong"):
        read_csv(text)
    assert read_csv(text, missing="skip").accuracy.tolist() == pytest.approx([1, 2 / 3])
    assert read_csv(text, missing="wrong").accuracy.tolist() == pytest.approx([1 / 3, 2 / 3])


def test_missing_as_wrong_in_an_array_and_in_built_data():
    scores = np.array([[1, np.nan], [1, 1]])
    for source in (scores, read(scores)):
        assert read(source, missing="wrong").accuracy.tolist() == [0.5, 1]
    assert np.isnan(scores[0, 1])


def test_built_data_counts_only_its_unanswered_questions_as_wrong(read_csv):
    scores = np.array([[[1, np.nan], [np.nan, np.nan]], [[1, 1], [0, 1]]])
    assert read(scores, missing="wrong").accuracy.tolist() == [0.25, 0.75]
    assert read(read(scores), missing="wrong").accuracy.tolist() == [0.5, 0.75]
    assert read(read(scores), missing="skip").accuracy.tolist() == [1, 0.75]
    lost = read_csv("model,question,score / x,q,1 / x,q, / y,q,1 / y,q,0", missing="skip")
    assert "when reading the file" in refusal(read, lost, missing="wrong").hint


def test_trials_that_one_player_lost_are_questioned(read_csv):
    text = "model,question,score / x,q,1 / x,q, / x,q, / y,q,1 / y,q,1 / y,q,0"
    error = refusal(read_csv, text)
    accuracy = read_csv(text, **advised(error, "missing")).accuracy
    assert accuracy.tolist() == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("error_rate", (5, 40), [0.95, 0.6]),
        ("preference", (1.26, 2), [0.26, 1]),
    ],
)
def test_the_advice_on_a_scale_leads_to_the_right_reading(read_csv, column, values, expected):
    text = f"model,question,{column} / x,q,{values[0]} / y,q,{values[1]}"
    with pytest.raises(InputError) as error:
        read_csv(text, score=column)
    assert "max-score" not in str(error.value)
    data = read_csv(text, score=column, **advised(error.value, "score-range"))
    assert data.accuracy.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("column", "values", "options", "expected"),
    [
        ("error_rate", (0.1, 0.4), {}, [0.9, 0.6]),
        ("preference", (1.26, 2), {"max_score": 2}, [0.26, 1]),
    ],
)
def test_a_scale_that_reads_but_misleads(read_csv, column, values, options, expected):
    text = f"model,question,{column} / x,q,{values[0]} / y,q,{values[1]}"
    error = refusal(read_csv, text, score=column, **options)
    data = read_csv(text, score=column, **advised(error, "score-range"))
    assert (data.accuracy.tolist(), data.warnings) == (pytest.approx(expected), ())


@pytest.mark.parametrize(
    ("column", "values"),
    [("position", (1, 3)), ("ranking", (1, 3)), ("latency_ms", (80, 950)), ("rmse", (1.5, 7))],
)
def test_the_advice_on_places_and_measurements_lets_the_lower_win(read_csv, column, values):
    text = f"model,question,{column} / x,q,{values[0]} / y,q,{values[1]}"
    with pytest.raises(InputError) as error:
        read_csv(text, score=column)
    data = read_csv(text, score=column, **advised(error.value, "better"))
    assert data.mean_scores.ravel().tolist() == list(values)
    assert (data.win_table().wins_a.tolist(), data.warnings) == ([1], ())


def test_places_in_a_wide_table_are_offered_both_ways(read_csv):
    with pytest.raises(InputError, match=r"places, give better='higher'.*better='lower'"):
        read_csv("question,x,y,z / r,1,2,3 / s,2,1,3")


def test_failures_out_of_trials_are_questioned(read_csv):
    text = "model,question,errors,trials / x,q,9,10 / y,q,1,10"
    error = refusal(read_csv, text, score="errors")
    data = read_csv(text, score="errors", **advised(error, "score-range"))
    assert data.accuracy.to_dict() == {"x": 0.1, "y": 0.9}


@pytest.mark.parametrize(
    ("column", "levels", "warned"),
    [
        ("steps", lambda row: 1000 * (row % 2), True),
        ("final_answer", lambda row: np.random.default_rng(0).choice(list("ABC"), len(row)), False),
        ("rollout", lambda row: row % 4, False),
    ],
)
def test_a_setting_is_told_from_a_result_by_its_pattern(column, levels, warned):
    row = np.arange(160)
    frame = pd.DataFrame({"model": row // 80, "question": row // 4 % 20, "score": row % 2})
    frame[column] = levels(row)
    if warned:
        assert f"differ in column {column!r}" in refusal(read, frame).cause
    else:
        assert read(frame).trials.max() == 4


def test_variants_and_benchmarks_in_py_irt(write):
    def records(name, size):
        answers = {str(n): n % 2 for n in range(size)}
        lines = [
            {"subject_id": s, "label": label, "responses": answers} for s in "xy" for label in "ch"
        ]
        return write(name, "\n".join(map(json.dumps, lines)))

    paths = records("one.jsonl", 2), records("two.jsonl", 3)
    error = refusal(read, paths[0])
    assert len(read(paths[0], **advised(error, "player")).players) == 4
    error = refusal(read, paths, ignore="label")
    assert len(read(paths, ignore="label", **advised(error, "question")).questions) == 5


def test_one_bad_cell_never_drops_a_column_of_scores(read_csv):
    with pytest.raises(InputError, match="'n-gram' holds '2'"):
        read_csv("question,x,y,n-gram / q,1,0,2 / r,1,0,1 / s,0,0,1")
    assert read_csv("question,x,y,note / q,1,0,error / r,0,1,").players == ("x", "y")
    assert "--weight weight" in str(refusal(read_csv, "question,weight,x,y / q,3,1,0 / r,10,1,1"))


@pytest.mark.parametrize(
    "text",
    [
        '#No,White,Black,Result / 1,"x, M",y,1-0',
        "# id, model, question, score / 1,x,q,1 / 2,y,q,0",
        'model,question,score,reply / x,q,1,"so / he said "yes" twice" / y,q,0,no',
        "model,gsm8k,math500,aime24,mmlu / x,1,0,0,0 / y,0,0,0,0",
    ],
)
def test_ordinary_tables_pass_without_a_word(read_csv, text):
    data = read_csv(text)
    assert (data.win_table().wins.values.tolist(), data.warnings) == ([[0, 1], [0, 0]], ())
