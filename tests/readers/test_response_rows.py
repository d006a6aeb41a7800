import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credrank.data import Responses
from credrank.errors import InputError
from tests.hints import refusal


def pair(scores, column="score", **more):
    return pd.DataFrame({"model": ["ash", "birch"], "question": "q", column: scores, **more})


def table(rows, columns="model question score"):
    return pd.DataFrame([row.split() for row in rows.split(", ")], columns=columns.split())


@given(st.integers(0, 2**32 - 1))
def test_a_shuffled_long_frame_with_gaps_gives_back_its_tensor(seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice([0, 0.25, 1], (4, 5, 11))
    scores[2:][rng.random((2, 5, 11)) < 0.3] = np.nan
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=["model", "item", "trial"])
    frame = pd.DataFrame({"score": scores.ravel()}, index).dropna().sample(frac=1, random_state=rng)
    data = Responses.from_frame(frame, players=range(4))
    np.testing.assert_array_equal(data.scores, scores[:, list(map(int, data.questions))])


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([True, False], {}, [1, 0]),
        (["PASS", " fail "], {}, [1, 0]),
        (["0,25", "1,000"], {}, [0.25, 1]),
        (["85%", "12,5 %"], {}, [0.85, 0.125]),
        ([85, "40%"], {"max_score": 100}, [0.85, 0.4]),
        ([3, 1], {"out_of": 4}, [0.75, 0.25]),
        ([1, "N/A"], {}, None),
    ],
)
def test_spellings_of_scores(scores, options, expected):
    frame = pd.concat([pair(scores), pair([0, 0]).assign(question="r")])
    data = Responses.from_frame(frame, **options)
    np.testing.assert_allclose(data.mean_scores[:, 0], expected or [1, np.nan])
    assert ("as missing, not as wrong" in str(data.notes)) == (expected is None)


def test_repeated_rows_are_trials_in_their_order():
    data = Responses.from_frame(table("x q 1, y q 0, x q 0, x q 0.5, y q 1"))
    np.testing.assert_array_equal(data.scores[:, 0], [[1, 0, 0.5], [0, 1, np.nan]])
    assert "as trials, up to 3" in data.notes[-1]


def test_run_ids_that_players_do_not_share_still_meet():
    frame = table("x q 7 1, x q 3 0, y q 8 0, y q 9 0", "model question run_id score")
    assert Responses.from_frame(frame).scores[:, 0].tolist() == [[0, 1], [0, 0]]


def test_successes_out_of_trials_add_up_over_rows():
    frame = table("x q 3 5, x q 1 2, y q 0 1", "model question successes trials")
    data = Responses.from_frame(frame)
    assert (data.successes.tolist(), data.trials.tolist()) == ([[4], [0]], [[7], [1]])


@pytest.mark.parametrize("columns", ["benchmark id", "id task"])
def test_rows_that_another_column_tells_apart_are_not_taken_as_trials(columns):
    frame = table("x m 0 1, x n 0 0, y m 0 0, y n 0 0", f"model {columns} score")
    with pytest.raises(InputError, match=r"may not be repeated trials.*--question"):
        Responses.from_frame(frame)
    assert Responses.from_frame(frame, question=list(frame.columns[1:3])).questions == (
        "m/0",
        "n/0",
    )


def test_each_question_takes_its_cluster():
    frame = table("x q p 1, x r o 1, x s p 0, y s p 0", "model question passage score")
    assert Responses.from_frame(frame, cluster="passage").clusters.tolist() == [0, 1, 0]


def test_the_notes_name_the_columns_and_near_twins_are_questioned():
    frame = table("x 1 1, y 1 0, y 1.0 0", "MODEL Task-ID Correct")
    notes = Responses.from_frame(frame).notes
    assert notes[0].endswith("player='MODEL', question='Task-ID', score='Correct'.")
    split = table("x 1 1, x 2 1, y 1.0 0, y 2 0", "MODEL Task-ID Correct")
    assert "'1', '1.0' look alike" in refusal(Responses.from_frame, split).cause


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (pair([1, 0], correct=1), {}, "'score', 'correct'.*--score score"),
        (pair([1, 0], "bleu"), {}, "no score column.*--score.*'bleu'"),
        (pair([1, 85]), {}, "row 2: .*'85'.*--max-score 100"),
        (pair([1, 11]), {"max_score": 10}, r"\[0, 10\]"),
        (pair([1, 0]), {"max_score": 0}, "greater than 0"),
        (pair([1, "about 1"]), {}, "row 2: .*'about 1', which is not a number"),
        (pair([1, np.inf]), {}, "row 2: .*not a number"),
        (pair([1, 5]), {"out_of": 4}, "more than the number of trials"),
        (pair([1, 0], trials=[2, 1.5]), {}, "whole number"),
        (pair([0.6, 0.2], n=5), {}, "--out-of n.*--ignore n"),
        (pair([1, 0], attempts=3), {}, "--out-of attempts.*--ignore attempts"),
        (pair([1, 0], passage=["p", "o"]), {"cluster": "passage"}, "two clusters"),
        (pair([1, 0]).assign(question=["q", "r"]), {}, "No question has scores from two"),
        (table("x q 1, x r 0"), {}, "one player, 'x'"),
        (table("x q 1 1, x q 1 0, y q 1 0", "model question trial score"), {}, "two scores"),
        (pd.DataFrame({"model": range(4000), "question": 0, "score": 1}), {}, "id column"),
        (
            pd.DataFrame(
                {"model": np.arange(60_000) % 2000, "question": range(60_000), "score": 1}
            ),
            {},
            "120,000,000 cells; the limit",
        ),
    ],
)
def test_errors_name_the_cause(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        Responses.from_frame(frame, **options)
