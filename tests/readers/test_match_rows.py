import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.data import Matches, WinTable
from credrank.errors import InputError
from tests.hints import advised, refusal


def duels(winners, a="model_a", b="model_b", column="winner", **more):
    return pd.DataFrame({a: "ash", b: "birch", column: winners, **more})


@pytest.mark.parametrize(
    "winners",
    [
        ["model_a", "model_b", "tie"],
        ["Model A", "MODEL_B", "tie (bothbad)"],
        ["left", "right", "Draw"],
        ["A", "B", "tie"],
        ["H", "A", "D"],
        ["W", "L", "D"],
        [1, 0, 0.5],
        ["1", "0", "0,5"],
        [1, -1, 0],
        ["1", "2", "X"],
        ["1-0", "0-1", "1/2-1/2"],
        ["3:1", "0:2", "2:2"],
        ["ash", " Birch", "tie"],
    ],
)
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_each_spelling_of_a_win_a_loss_and_a_tie(winners, dtype):
    frame = duels(winners)
    assert Matches.from_frame(frame.astype(dtype or frame.dtypes)).outcome.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("frame", "roles", "outcome"),
    [
        (duels(["A", "D"], "home", "away"), {}, [-1, 0]),
        (duels(["A", "tie"]), {}, [1, 0]),
        (duels(["H", "A"], "away", "home"), {"a": "away", "b": "home"}, [-1, 1]),
        (duels(["L", "R"], "left", "right"), {}, [1, -1]),
        (duels([True, False], column="b_wins"), {"winner": "b_wins"}, [-1, 1]),
        (duels([1, 0], "home", "away", "away_win"), {"winner": "away_win"}, [-1, 1]),
        (duels([0, 1], "model_0", "model_1"), {"a": "model_0", "b": "model_1"}, [1, -1]),
        (duels(["birch", "ash"], column="who_won"), {"winner": "who_won"}, [-1, 1]),
    ],
)
def test_the_names_of_the_columns_settle_what_a_label_means(frame, roles, outcome):
    assert Matches.from_frame(frame, **roles).outcome.tolist() == outcome


def test_an_empty_winner_is_an_error_with_its_row_or_is_dropped_and_counted():
    frame = duels(["model_a", "tie (bothbad)", None])
    with pytest.raises(InputError, match=r"row 3: column 'winner' is empty.*--drop-missing"):
        Matches.from_frame(frame)
    data = Matches.from_frame(frame, drop_missing=True)
    assert data.outcome.tolist() == [1, 0]
    assert "Dropped 1 row with no value in 'winner'." in data.notes


def test_a_winner_who_did_not_play_is_an_error_and_never_a_tie():
    winners = ["ash"] * 9 + ["birch"]
    assert Matches.from_frame(duels(winners)).win_table().wins.values.tolist() == [[0, 9], [1, 0]]
    for drop in (False, True):
        with pytest.raises(
            InputError, match=r"row 11: .*'oak', which is neither 'ash' nor 'birch'"
        ):
            Matches.from_frame(duels([*winners, "oak"]), drop_missing=drop)


@pytest.mark.parametrize(
    "winners", [["model_a", "skip"], [0, 1, 2], [1, 0.7], ["H", "B"], ["ash", "ash", "model_b"]]
)
def test_unknown_or_mixed_results_are_refused(winners):
    with pytest.raises(InputError, match=r"Data row \d: column 'winner' holds"):
        Matches.from_frame(duels(winners))


def test_values_that_fit_as_names_and_as_sides_need_a_choice():
    frame = pd.DataFrame({"a": [0, 1], "b": [1, 0], "winner": [1, 1]})
    with pytest.raises(InputError, match=r"--winner-as names.*--winner-as sides"):
        Matches.from_frame(frame)
    assert Matches.from_frame(frame, winner_as="names").outcome.tolist() == [-1, 1]
    assert Matches.from_frame(frame, winner_as="sides").outcome.tolist() == [1, 1]


def test_players_may_be_called_what_a_tie_or_a_gap_is_called():
    frame = pd.DataFrame({"home": ["NA", "Draw"], "away": ["Draw", "NA"], "winner": ["NA", "Draw"]})
    assert Matches.from_frame(frame, keep="NA").outcome.tolist() == [1, 1]


def test_a_winner_and_a_loser_have_no_seats():
    frame = pd.DataFrame({"winner": ["x", "y"], "loser": ["y", "z"], "draw": ["no", "yes"]})
    data = Matches.from_frame(frame)
    assert (data.outcome.tolist(), data.neutral.tolist()) == ([1, 0], [True, True])


def test_the_higher_score_wins_and_is_compared_as_a_number():
    scores = {"Home Score": ["10", "1", "2"], "Away Score": ["9", "1,5", "2.0"]}
    frame = pd.DataFrame({"Home": "x", "Away": "y", **scores})
    assert Matches.from_frame(frame).outcome.tolist() == [1, -1, 0]


def test_players_come_in_order_of_first_appearance_or_as_declared():
    frame = pd.DataFrame({"a": ["z", "m"], "b": ["y", "z"], "winner": "tie"}, dtype="category")
    assert Matches.from_frame(frame).players == ("z", "y", "m")
    assert Matches.from_frame(frame[:1]).players == ("z", "y")
    data = Matches.from_frame(frame, players=["idle", "m", "y", "z"])
    assert (data.players, data.a.tolist()) == (("idle", "m", "y", "z"), [3, 1])
    with pytest.raises(InputError, match="lacks 'm'"):
        Matches.from_frame(frame, players=["y", "z"])


@pytest.mark.parametrize("count", [127, 128, 129, 300])
def test_codes_do_not_overflow_their_small_types(count):
    names = [f"p{number}" for number in range(count)]
    frame = pd.DataFrame({"a": names, "b": names[1:] + names[:1], "winner": names})
    data = Matches.from_frame(frame, cluster="a")
    assert data.a.tolist() == data.clusters.tolist() == list(range(count))
    assert (data.outcome == 1).all()


def test_other_numeric_columns_are_kept_row_for_row():
    frame = duels(["A", None, "B"], length=[1.5, 2, np.nan], remark="x").set_axis([7, 7, 3])
    covariates = Matches.from_frame(frame, drop_missing=True).covariates
    assert list(covariates) == ["length"]
    np.testing.assert_array_equal(covariates["length"], [1.5, np.nan])


def test_a_cluster_is_suggested_only_where_values_repeat_and_is_never_guessed():
    repeated = Matches.from_frame(duels(["A"] * 6, prompt=list("ppqqrr")))
    assert repeated.clusters is None
    assert "--cluster prompt" in repeated.notes[-1]
    assert "--cluster" not in str(Matches.from_frame(duels(["A"] * 6, prompt=list("pqrstt"))).notes)


def test_a_date_that_is_the_cluster_is_still_the_date():
    data = Matches.from_frame(duels(["A", "B"], date=["2024-02-01", "2024-01-01"]), cluster="date")
    assert data.dates[0] > data.dates[1]


def test_names_that_are_almost_the_same_are_questioned():
    frame = pd.DataFrame({"winner": ["GPT", "oak"], "loser": ["gpt", "oak."]})
    error = refusal(Matches.from_frame, frame)
    assert "'GPT', 'gpt' look alike" in error.cause
    assert len(Matches.from_frame(frame, **advised(error, "keep")).players) == 4


def test_a_doubled_space_makes_no_second_player():
    frame = pd.DataFrame({"winner": ["red oak", "ash"], "loser": ["ash", "red  oak"]})
    assert Matches.from_frame(frame).players == ("red oak", "ash")


def test_pair_counts_keep_their_sides():
    frame = pd.DataFrame({"a": ["x", "y"], "b": ["y", "x"], "wins_a": [4, 1], "wins_b": [3, 2]})
    table = WinTable.from_frame(frame.assign(ties=[1, 0], neutral=[False, True]))
    assert table.wins.values.tolist() == [[0, 6], [4, 0]]
    assert (table.tied.tolist(), table.seated.tolist()) == ([1, 0], [True, False])


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (duels(["A"]), {"winner": "won"}, "no column 'won'.*'model_a', 'model_b', 'winner'"),
        (duels(["A"]), {"a": "model_a"}, "--a.*--b.* together"),
        (duels(["A"], left="x", right="y"), {}, "--a model_a.*--b model_b"),
        (duels(["A"], s=1, t=2), {"winner": "winner", "score_a": "s", "score_b": "t"}, "cannot"),
        (duels(["A"], neutral="maybe"), {}, "'maybe', which is not true or false"),
        (duels(["A"], x="long"), {"covariates": ["x"]}, "'long', which is not a number"),
        (duels([["A"]]), {}, "lists or records"),
        (duels([]), {}, "no complete rows"),
        (pd.DataFrame({"winner": ["x", "y"], "loser": "y"}), {}, "row 2: 'y' plays against itself"),
        (pd.DataFrame({"winner": ["winner"], "loser": "loser"}), {}, "header is repeated"),
        (pd.DataFrame({"winner": range(1, 20_000), "loser": 0}), {}, "id column"),
        (pd.DataFrame({"winner": np.arange(2, 30_000) // 2, "loser": 0}), {}, "id column"),
        ([[1, 2]], {}, "Expected a pandas DataFrame"),
    ],
)
def test_errors_name_the_cause(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        Matches.from_frame(frame, **options)


def test_a_wide_field_is_not_taken_for_ids_beside_rare_partners_or_few_opponents():
    rng, rows = np.random.default_rng(0), np.arange(40_000)
    a = rng.integers(15_000, size=len(rows))
    doubles = pd.DataFrame({"a1": a, "b1": a + 1, "a2": a + 2, "b2": a + 3}).astype(str)
    doubles.loc[rows % 200 > 0, ["a2", "b2"]] = None
    assert len(cr.read(doubles, winner=["a1", "a2"], loser=["b1", "b2"]).players) > 10_000
    bots = pd.DataFrame({"winner": np.arange(55_000) // 5 + 5, "loser": np.arange(55_000) % 5})
    assert len(cr.read(bots).players) == 11_005
