"""In every layout a question is its content, and a match with an id or a time counts once."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from tests.hints import advised, refusal

COUNT = 30
OLD = (np.arange(COUNT) % 3 > 0) * 1
NEW = OLD * (np.arange(COUNT) > 5)
ORDER = np.random.default_rng(0).permutation(COUNT)


def answers(scores, column, order=slice(None), length=1):
    texts = np.array([f"What is item {n}? " * length for n in range(COUNT)])
    return pd.DataFrame({"id": range(COUNT), column: texts[order], "score": scores[order]})


@pytest.mark.parametrize("length", [1, 40])
@pytest.mark.parametrize("column", ["input", "prompt", "Frage"])
def test_renumbered_questions_are_paired_by_their_text(column, length):
    old, new = answers(OLD, column, length=length), answers(NEW, column, ORDER, length)
    one_file = pd.concat([old.assign(model="old"), new.assign(model="new")])
    for diff in (cr.diff(old, new), cr.diff(one_file, baseline="old")):
        assert diff.summary()[["fixed", "regressed", "questions"]].tolist() == [0, 4, COUNT]


def test_wide_files_are_paired_by_their_text_too():
    old = answers(OLD, "text").rename(columns={"score": "ash"}).assign(birch=1)
    new = answers(OLD, "text", ORDER).rename(columns={"score": "cedar"}).assign(fir=0)
    scores = cr.read([old, new]).mean_scores
    np.testing.assert_array_equal(scores[0], scores[2])


def test_replies_that_differ_are_no_other_questions():
    old, new = answers(OLD, "generated"), answers(NEW, "generated")
    new.loc[OLD != NEW, "generated"] += " I do not know."
    assert cr.diff(old, new).summary()[["regressed", "questions"]].tolist() == [4, COUNT]


def test_another_input_under_one_id_is_questioned():
    old, new = answers(OLD, "input"), answers(NEW, "input")
    new.loc[0, "input"] = "Something else?"
    error = refusal(cr.diff, old, new)
    for option, shared in (("question", COUNT - 1), ("ignore", COUNT)):
        assert cr.diff(old, new, **advised(error, option)).summary()["questions"] == shared


GAMES = pd.DataFrame({"home": ["x", "y", "x", "x"], "away": ["y", "x", "y", "y"]}).assign(
    result=list("HHAH")
)
MARKS = {
    "game_id": ["a", "b", "c", "d"],
    "id": [1, 2, 3, 4],
    "tstamp": 1.7e9 + 37 * np.arange(4),
    "date": [f"2020-01-01 12:0{n}" for n in range(4)],
}


@pytest.mark.parametrize("mark", MARKS)
def test_a_match_with_an_id_or_a_time_counts_once(mark):
    games = GAMES.assign(**{mark: MARKS[mark]})
    for source in ([games, games], [games[:3], games], pd.concat([games, games[1:]])):
        assert cr.read(source).outcome.tolist() == [1, 1, -1, 1]


def test_equal_rows_with_only_a_date_are_rematches():
    games = GAMES.assign(date="2020-01-01")
    assert len(cr.read([games, games])) == len(cr.read(pd.concat([games, games]))) == 8


@pytest.mark.parametrize("column", ["worker", "anything"])
def test_votes_that_share_an_id_are_told_apart(column):
    votes = pd.DataFrame({"id": 1, column: ["u", "v"], "left": "x", "right": "y", "winner": "left"})
    assert len(cr.read(votes)) == 2


def test_the_games_of_a_series_share_its_id():
    assert len(cr.read(GAMES.assign(match_id=7))) == 4


def test_files_that_each_number_their_matches():
    first = pd.DataFrame({"id": range(4), "winner": list("abcd"), "loser": "z"})
    assert len(cr.read([first, first.assign(winner=list("axyw"))])) == 8


def test_two_results_for_one_match_are_questioned():
    games = GAMES.assign(game_id=range(4))
    both = [games, games.assign(result=list("HHAA"))]
    assert len(cr.read(both, **advised(refusal(cr.read, both), "ignore"))) == 8


def test_a_row_for_each_side_is_one_match():
    own = pd.DataFrame({"team": "x", "opponent": "y", "result": list("WWL"), "game_id": range(3)})
    other = own.assign(team="y", opponent="x", result=list("LLW"))
    for source in ([own, other], pd.concat([own, other]), pd.concat([own, other[:1]])):
        assert cr.read(source).outcome.tolist() == [1, 1, -1]
    bare = pd.concat([own, other]).drop(columns="game_id")
    error = refusal(cr.read, bare)
    assert [len(cr.read(bare, **advised(error, "mirrored", at))) for at in (0, 1)] == [3, 6]


@pytest.mark.parametrize("tag", ['[Site "https://example.org/{}"]', '[Round "{}"]'])
def test_two_downloads_of_the_same_chess_games(write, tag):
    game = tag + '\n[White "x"]\n[Black "y"]\n[Result "1-0"]\n\n1. e4 1-0\n\n'
    paths = [write(f"{size}.pgn", "".join(map(game.format, range(size)))) for size in (3, 5)]
    assert len(cr.read(paths)) == 5


def test_public_votes_and_rematches_are_all_kept(shared):
    for name in ("llmfao.csv", "tennis-2019.csv.gz", "chatbot-arena-judges.csv.gz"):
        assert len(cr.read(shared / name)) == len(pd.read_csv(shared / name))


def test_a_series_in_a_log_of_winners_and_losers_keeps_its_games():
    series = pd.DataFrame({"winner": list("xxyx"), "loser": list("yyxy")})
    for mark in ({"match_id": 7}, {"tstamp": 1_700_000_003}):
        assert len(cr.read(series.assign(**mark))) == 4


def test_votes_in_two_files_are_told_apart_by_a_column_or_the_path(tmp_path):
    votes = GAMES.assign(id=range(4))
    assert len(cr.read([votes.assign(voter=name) for name in "uv"])) == 8
    both = [votes.assign(batch=name) for name in "uv"]
    error = refusal(cr.read, both)
    assert [len(cr.read(both, **advised(error, "ignore", at))) for at in (0, 1)] == [4, 8]
    for name in "uv":
        votes.to_csv(tmp_path / f"{name}.csv", index=False)
    assert len(cr.read(tmp_path / "{judge}.csv")) == 8


def test_a_download_with_more_columns_holds_the_same_games():
    games = GAMES.assign(game_id=range(4), date="2020-01-01")
    assert len(cr.read([games, games.assign(time=[f"1{n}:00" for n in range(4)], turn=1)])) == 4
    counts = pd.DataFrame({"a": ["x"], "b": "y", "wins_a": 1, "wins_b": 1})
    assert cr.read([games, games, counts]).wins.sum(axis=None) == 6


def test_a_row_for_each_side_under_row_numbers_or_with_one_absent():
    own = pd.DataFrame({"team": "x", "opponent": "y", "result": list("WWL"), "game_id": range(3)})
    both = pd.concat([own, own.assign(team="y", opponent="x", result=list("LLW"))])
    assert len(cr.read(both[:5].rename(columns={"team": "home", "opponent": "away"}))) == 3
    numbered = both.drop(columns="game_id").assign(id=range(6))
    assert len(cr.read(numbered, layout="matches", mirrored="same")) == 3


@pytest.mark.parametrize("text", [lambda n: f"第{n}题", lambda n: [{"content": f"{n}"}]])
def test_short_texts_and_messages_under_other_names_pair_questions(text):
    old = answers(OLD, "input").assign(input=list(map(text, range(COUNT))))
    new = answers(NEW, "prompt", ORDER).assign(prompt=list(map(text, ORDER.tolist())))
    new["output"] = [f"It is {n}." for n in range(COUNT)]
    assert cr.diff(old, new).summary()[["fixed", "regressed"]].tolist() == [0, 4]


def test_a_guess_that_is_another_questions_answer_moves_no_question():
    old, new = answers(OLD, "guess"), answers(NEW, "guess")
    new.loc[[1, 2], "guess"] = new.loc[[2, 1], "guess"].to_numpy()
    assert cr.diff(old, new).summary()[["regressed", "questions"]].tolist() == [4, COUNT]


def test_renumbered_questions_that_share_a_text_are_questioned():
    old, new = answers(OLD, "input"), answers(NEW, "input", ORDER)
    old.loc[:5, "input"] = new.loc[ORDER <= 5, "input"] = "Describe the image."
    assert "--question input" in refusal(cr.diff, old, new).hint
