import pickle
from dataclasses import FrozenInstanceError
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import credrank as cr
from credrank.data import Matches, Responses, WinTable
from credrank.errors import InputError

tensors = arrays(
    float,
    array_shapes(min_dims=3, max_dims=3, min_side=2, max_side=4),
    elements=st.sampled_from([0, 1, np.nan]),
).filter(lambda scores: not np.isnan(scores).all())
games = st.lists(
    st.tuples(st.sampled_from(list(permutations(range(4), 2))), st.sampled_from([1, 0, -1])),
    min_size=1,
)


def log(played):
    sides, outcome = zip(*played, strict=True)
    a, b = np.array(sides).T
    return Matches(players=tuple("wxyz"), a=a, b=b, outcome=np.array(outcome))


@given(tensors)
def test_the_win_table_of_responses_equals_a_plain_loop(scores):
    players, questions, trials = map(range, scores.shape)
    expected = {pair: np.zeros((len(players),) * 2) for pair in [(1, 0), (1, 1), (0, 0)]}
    for (i, j), question, trial in product(permutations(players, 2), questions, trials):
        if (pair := (scores[i, question, trial], scores[j, question, trial])) in expected:
            expected[pair][i, j] += 1
    table = Responses.from_array(scores).win_table()
    assert np.array_equal(table.wins, expected[1, 0])
    assert np.array_equal(table.both_right, expected[1, 1])
    assert np.array_equal(table.both_wrong, expected[0, 0])


def test_counts_meet_as_often_as_the_player_with_fewer_trials():
    wins = Responses.from_array([[3], [1]], out_of=[[4], [2]]).win_table().wins
    assert wins.to_numpy().tolist() == [[0, 2 * 0.75 * 0.5], [2 * 0.25 * 0.5, 0]]


@given(games)
def test_the_win_table_of_matches_equals_a_plain_loop(played):
    wins, ties = np.zeros((2, 4, 4))
    for (a, b), outcome in played:
        wins[a, b] += outcome == 1
        wins[b, a] += outcome == -1
        ties[[a, b], [b, a]] += outcome == 0
    table = log(played).win_table()
    assert np.array_equal(table.wins, wins)
    assert np.array_equal(table.ties, ties)


@given(games, games)
def test_the_tables_of_shards_add_up_to_that_of_the_whole(first, second):
    total, whole = sum(log(part).win_table() for part in (first, second)), log(first + second)
    assert total.wins.equals(whole.win_table().wins)
    assert total.ties.equals(whole.win_table().ties)


def test_adding_tables_aligns_names():
    one = WinTable.from_matrix([[0, 3], [1, 0]], players=["ash", "birch"])
    other = WinTable.from_matrix(
        [[0, 2, 0], [0, 0, 5], [7, 0, 0]], players=["cedar", "birch", "ash"]
    )
    wins = (one + other).wins
    assert list(wins) == ["ash", "birch", "cedar"]
    assert wins.to_numpy().tolist() == [[0, 3, 7], [6, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize(("wins", "losses"), [(0.7, 0.3), (66.7, 33.3)])
def test_a_matrix_of_rates_is_refused(wins, losses):
    with pytest.raises(cr.InputError, match="win rates"):
        WinTable.from_matrix([[0, wins], [losses, 0]])
    assert not WinTable.from_matrix([[0, 70], [30, 0]]).warnings


def test_tables_of_responses_and_of_matches_do_not_add():
    with pytest.raises(InputError, match="ties mean different things"):
        Responses.from_array([[1], [0]]).win_table() + WinTable.from_matrix([[0, 1], [1, 0]])


@pytest.mark.parametrize(
    "data",
    [
        Responses.from_array([[1, 0], [0, 0]], cluster=["p", "q"]),
        Responses.from_frame(pd.DataFrame({"model": ["x", "y"], "question": "q", "score": 1})),
        Matches.from_frame(pd.DataFrame({"winner": ["x"], "loser": "y", "date": "2024-01-02"})),
        WinTable.from_matrix([[0, 1], [2, 0]]),
    ],
)
def test_data_is_immutable_and_can_be_sent_to_another_process(data):
    with pytest.raises(FrozenInstanceError):
        data.players = ("p", "q")
    for array in vars(data).values():
        assert not isinstance(array, list | dict)
        assert not isinstance(array, np.ndarray) or not array.flags.writeable
    assert pickle.loads(pickle.dumps(data)).win_table().wins.equals(data.win_table().wins)


def test_data_does_not_follow_later_changes_to_its_source():
    scores = np.array([[1.0, 0.0], [0.0, 0.0]])
    frame = pd.DataFrame({"winner": ["x"], "loser": ["y"], "length": [2.0]})
    responses, matches = Responses.from_array(scores), Matches.from_frame(frame)
    scores[:], frame.loc[0, "length"] = 1, 9
    assert responses.scores.sum() == 1
    assert matches.covariates["length"].tolist() == [2]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Responses.from_array([[1, 0]]), "one player"),
        (lambda: Responses.from_array(np.zeros((3, 0))), "no questions"),
        (lambda: Responses.from_array([[1], [0]], players=["x", "x"]), "Duplicate player.*'x'"),
        (lambda: Responses.from_array([[1], [2]]), r"has 2 .* \[0, 1\]"),
        (lambda: Responses.from_array([[np.nan], [np.nan]]), "Every cell is missing"),
        (lambda: Responses.from_array([[1], [3]], out_of=2), "between 0 and out_of"),
        (lambda: Responses.from_array(np.broadcast_to(0, (100, 10**6, 10**3))), "the limit is"),
        (lambda: log([((1, 1), 1)]), "'x' plays against itself"),
        (lambda: log([((0, 1), 2)]), "An outcome must be"),
        (lambda: WinTable.from_matrix([[0]]), "one player"),
        (lambda: WinTable.from_matrix([[0, -1], [1, 0]]), "not negative"),
        (lambda: WinTable.from_matrix([[0, 1, 1], [1, 0, 1]]), "must be square"),
    ],
)
def test_bad_data_gets_an_error_that_names_the_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
