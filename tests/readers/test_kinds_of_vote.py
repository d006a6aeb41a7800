"""Teams, grades, soft votes, weights, style and crossed clusters, as tables give them."""

import io

import duckdb
import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli.arguments import parser
from credrank.readers.options import from_arguments
from tests.hints import advised, refusal

DOUBLES = "a1,a2,b1,b2,winner / w,x,y,z,A / x,w,z,v,B / w,,y,,tie"
TEAMS = {"a": ["a1", "a2"], "b": ["b1", "b2"]}
VOTES = (
    "a,b,winner,prompt,judge,weight,tokens_a,tokens_b / x,y,a,p,j,2,30,10 / y,x,b,p,k,4,0,0 / "
    "x,y,tie,q,j,1,5,15 / y,x,a,q,k,0,1,0 / y,x,a,r,k,1,1,1"
)
ANSWERS = "model,question,score,weight / x,q1,1,3 / y,q1,0,3 / x,q2,0,1 / y,q2,1,1"


def frame(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")))


def sides(log):
    return [(log.sides[a], log.sides[b]) for a, b in zip(log.a, log.b, strict=True)]


def test_several_columns_make_a_team(read_csv):
    log = read_csv(DOUBLES, **TEAMS)
    assert sides(log) == [("w & x", "y & z"), ("w & x", "z & v"), ("w", "y")]
    assert (log.outcome.tolist(), log.warnings) == ([1, -1, 0], ())
    assert sides(cr.Matches.from_frame(frame(DOUBLES), **TEAMS)) == sides(log)
    by_loser = read_csv(DOUBLES, winner="a1,a2", loser="b1,b2", ignore="winner")
    assert (sides(by_loser), by_loser.outcome.tolist()) == (sides(log), [1, 1, 1])
    assert sides(log.select(players=list("wxyz"))) == [("w & x", "y & z"), ("w", "y")]


def test_impossible_sides_can_be_dropped(read_csv):
    log = read_csv(DOUBLES + " / u,x,u,x,A / w,x,y,,A / z,y,w,x,A", **TEAMS, drop_missing=True)
    assert (log.players, log.outcome.tolist()) == (tuple("wxyzv"), [1, -1, 0, 1])
    assert "Dropped 2 rows" in log.notes[1]
    assert read_csv("a,b,winner / u,u,a / x,y,a", drop_missing=True).players == ("x", "y")


def test_teams_are_merged_by_their_players_names():
    first, second = frame(DOUBLES), frame("b1,b2,a1,a2,winner / u,y,x,w,B")
    log = cr.read([first, second], **TEAMS, players=list("uvwxyz"))
    assert sides(log)[0::3] == [("w & x", "y & z"), ("w & x", "u & y")]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("player1,player2,player3,player4,winner / w,x,y,z,w", {}),
        ("winner,winner_partner,loser,loser_partner / w,x,y,z", {}),
        ("home,and,away,with,winner / w,x,y,z,H / x,w,z,y,A", {}),
        (DOUBLES, {"a": "a1", "b": "b1"}),
    ],
)
def test_doubles_that_are_read_as_singles_are_refused(read_csv, text, options):
    assert "look like more players" in refusal(read_csv, text, **options).cause


def test_a_host_or_a_numbered_round_is_no_partner(read_csv):
    assert not read_csv("home,away,winner,host,land / x,y,H,x,x / y,z,A,x,x").warnings
    assert not read_csv("home,away,winner,round,court / 1,2,H,3,4 / 3,4,A,1,2").warnings


def test_arena_hards_verdicts_are_known(read_csv):
    text = "model_a,model_b,verdict / " + " / ".join(
        f"x,y,{label}" for label in ("A>>B", "a > b", "A=B", "B>A", "[[B>>A]]", "A<B")
    )
    assert read_csv(text).grades.tolist() == [2, 1, 0, -1, -2, -1]
    assert read_csv(text, a="model_b", b="model_a").grades.tolist() == [-2, -1, 0, 1, 2, 1]


def test_any_labels_can_be_grades(read_csv):
    text = "a,b,winner / x,y,Much better / x,y,none / x,y,A=B / x,y,1.0"
    scale = {"much better": 3, "better": 1, "none": 0, "A=B": 0, 1: -1, 0: -3}
    log = read_csv(text, outcomes=scale)
    assert (log.grades.tolist(), log.outcome.tolist()) == ([3, 0, 0, -1], [1, 0, 0, -1])
    assert "'Much better' as a win of size 3 for 'a'" in log.notes[1]
    typed = read_csv(text, outcomes="much better=+3, better=1, none=0,A=B=0,1=-1,0=-3")
    assert typed.grades.tolist() == [3, 0, 0, -1]


def test_a_size_of_win_that_only_one_side_can_have_counts_as_the_others(read_csv):
    text = "a,b,winner / x,y,great / x,y,good / x,y,same / x,y,bad"
    log = read_csv(text, outcomes={"great": 2, "good": 1, "same": 0, "bad": -1})
    assert (log.grades, log.outcome.tolist()) == (None, [1, 1, 0, -1])
    assert "only one side can have" in str(log.notes)
    log = read_csv(text, outcomes={"great": 5, "good": 1, "fair": 3, "same": -2, "bad": -4})
    assert log.grades.tolist() == [4, 2, -2, -4]


def test_plain_wins_join_graded_ones_only_with_a_grade():
    graded, plain = frame("a,b,winner / x,y,A>>B"), frame("a,b,winner / y,x,b")
    assert "--outcomes" in refusal(cr.read, [graded, plain]).hint
    scale = {"A>>B": 2, "a": 1, "b": -1, "B>>A": -2}
    assert cr.read([graded, plain], outcomes=scale).grades.tolist() == [2, -1]
    assert cr.read([graded, frame("a,b,winner / y,x,B>A")]).grades.tolist() == [2, -1]


def test_soft_votes(read_csv):
    log = read_csv("a,b,question,share / x,y,1,0.9 / y,x,1,50% / x,y,2,0")
    assert (log.shares.tolist(), log.outcome.tolist()) == ([0.9, 0.5, 0], [1, 0, -1])
    assert read_csv("a,b,winner,p / x,y,a,0.2", share="p").shares.tolist() == [0.2]


def test_weights_of_matches_come_from_a_column_or_are_listed(read_csv):
    expected = [0.5, 1, 0.25, 0, 0.25]
    plain = read_csv(VOTES.replace("weight", "stake"))
    named = advised(refusal(read_csv, VOTES), "weight")
    for log in (read_csv(VOTES, **named), cr.read(plain, weight="stake")):
        assert (log.weights.tolist(), log.warnings) == (expected, ())
    assert read_csv(VOTES, weight=[2, 4, 1, 0, 1]).weights.tolist() == expected
    halves = frame(VOTES)[:2], frame(VOTES)[2:]
    assert cr.read(halves, weight="weight").weights.tolist() == expected


def test_weights_of_questions_come_from_anywhere_that_labels_do(read_csv):
    bare = frame(ANSWERS).drop(columns="weight")
    ways = [
        read_csv(ANSWERS, weight="weight"),
        read_csv("question,x,y,w / q1,1,0,3 / q2,0,1,1", weight="w"),
        cr.Responses.from_frame(frame(ANSWERS), weight="weight"),
        cr.read(duckdb.from_df(frame(ANSWERS)), weight="weight"),
        cr.read(bare, weight={"q1": 6, "q2": 2}),
        cr.read(bare, weight="w", metadata=frame("question,w / q2,0.1 / q1,0.3")),
        cr.read([[1, 0], [0, 1]], weight=[3, 1]),
    ]
    for data in ways:
        assert data.accuracy.tolist() == pytest.approx([0.75, 0.25])
        assert not data.warnings
    for source, options in ((ways[0], {}), (frame(ANSWERS), {"weight": "weight"})):
        found = cr.diff(source, baseline="y", candidate="x", **options).summary()
        assert found["difference"] == pytest.approx(0.5)


def test_style_is_the_first_sides_relative_lead(read_csv):
    log = read_csv(VOTES, style="tokens", ignore="weight")
    assert (log.style, log.covariates["tokens"].tolist()) == (("tokens",), [0.5, 0, -0.5, 1, 0])
    assert log.select(players=["x", "y"]).style == ("tokens",)
    by_loser = read_csv("winner,loser,winner_words,loser_words / x,y,3,1", style=["words"])
    assert by_loser.covariates["words"].tolist() == [0.5]


def test_columns_that_cross_are_crossed(read_csv):
    options = {"cluster": ["prompt", "judge"], "ignore": "weight"}
    joined = read_csv(VOTES, **options, crossed=False)
    unasked = read_csv(VOTES, **options)
    assert "--no-crossed" in unasked.notes[-1]
    assert (joined.clusters.max(), joined.crossed_clusters) == (4, None)
    later = cr.read(joined, cluster="prompt,judge", crossed=True)
    for log in (read_csv(VOTES, crossed=True, **options), later, unasked):
        assert log.clusters.tolist() == [0, 1, 0, 1, 1]
        assert (log.crossed_clusters.tolist(), log.warnings) == ([0, 0, 1, 1, 2], ())
    assert cr.read(later, cluster="prompt").crossed_clusters is None
    nested = "a,b,winner,topic,prompt / x,y,a,t,p / x,y,b,t,q / x,y,a,u,r"
    assert not read_csv(nested, cluster="topic,prompt").warnings


def test_questions_may_be_crossed_too_and_a_diff_does_not_lose_that():
    labels = frame("id,p,q / 0,a,c / 1,a,d / 2,b,c / 3,b,d")
    data = cr.read(np.eye(4)[:2], metadata=labels, cluster=["p", "q"], crossed=True)
    assert data.describe().endswith("2 clusters crossed with 2")
    assert cr.diff(data, baseline=0, candidate=1).data.crossed_clusters is not None
    with pytest.raises(cr.InputError, match="allows for one clustering"):
        cr.diff(data, baseline=0, candidate=1, anytime=True)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DOUBLES + " / ,,,, / w,x,x,z,A", TEAMS, "Data row 5: 'x' plays on both sides"),
        (DOUBLES + " / w,x,y,,A", TEAMS, "Data row 4 sets 2 players against 1"),
        (DOUBLES, {"a": "a1,a2", "b": "b1"}, "Data row 1 sets 2 players against 1"),
        (DOUBLES, {"a": "a1", "b": "b1", "winner": "a2,b2"}, "takes the name of one column"),
        ("a1,a2,b1,b2,wins_a,wins_b / w,x,y,z,1,2", TEAMS, "cannot hold teams"),
        ("a,b,winner / x,y,A>B / x,y,A>>>B", {}, "Data row 2: .*'A>>>B'.*outcomes="),
        (
            "a,b,winner / x,y,up / x,y,a",
            {"outcomes": {"up": 1, "down": -1}},
            "Data row 2: .* has no grade",
        ),
        ("a,b,winner / x,y,up", {"outcomes": {"up": 0.5}}, "a whole number from -10 to 10"),
        ("a,b,winner / x,y,up", {"outcomes": "up=1,UP=2"}, "two grades"),
        ("a,b,winner,count / x,y,A>>B,3", {}, "cannot hold grades"),
        ("a,b,share / x,y,0.2 / x,y,1.5", {}, r"Data row 2: .*'1.5'.* lie in \[0, 1\]"),
        ("a,b,share / x,y,0.2 / x,y,", {}, "Data row 2: .* is empty"),
        ("a,b,score_a,score_b / x,y,1,0 / x,y,inf,0", {}, "Data row 2: .*'inf'"),
        ("a,b,winner,w / x,y,a,1 / x,y,b,-1", {"weight": "w"}, "Data row 2: .* be negative"),
        ("a,b,winner,w / x,y,a,1 / x,y,b,inf", {"weight": "w"}, "Data row 2: .* not a weight"),
        ("a;b;winner;w / x;y;a;1,5 / x;y;b;1.200", {"weight": "w"}, "Data row 2: .* thousands"),
        ("a,b,wins_a,wins_b,w / x,y,1,2,3", {"weight": "w"}, "cannot hold weights"),
        (ANSWERS + " / z,q2,1,-2", {"weight": "weight"}, "Data row 5: .* be negative"),
        (ANSWERS + " / z,q2,1,2", {"weight": "weight"}, "'q2' has two weights"),
        (VOTES, {"style": "bold"}, "'bold_a' and 'bold_b'"),
        (VOTES + " / x,y,a,p,j,1,-3,1", {"style": "tokens"}, "Data row 6: .* be negative"),
        (VOTES, {"cluster": "prompt", "crossed": True}, "needs two columns"),
        (VOTES, {"crossed": True}, "needs two columns"),
    ],
)
def test_refusals(read_csv, text, options, message):
    with pytest.raises(cr.InputError, match=message):
        read_csv(text, **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (DOUBLES, TEAMS),
        ("a,b,winner / x,y,A>>B / x,y,A>B", {}),
        ("a,b,share / x,y,0.2", {}),
        (VOTES, {"weight": "weight"}),
        (VOTES, {"style": "tokens"}),
        (VOTES, {"cluster": "prompt,judge", "crossed": True}),
    ],
)
def test_a_lazy_frame_refuses_what_counts_would_lose(text, options):
    with pytest.raises(cr.InputError, match=r"collect (it|the matches) first"):
        cr.read(duckdb.from_df(frame(text)), **options)


def test_a_lazy_frame_takes_labels_for_plain_wins():
    lazy = duckdb.from_df(frame("a,b,winner / x,y,up / x,y,up / x,y,down"))
    assert cr.read(lazy, outcomes={"up": 1, "down": -1}).wins.loc["x", "y"] == 2


def test_each_keyword_is_a_flag(read_csv):
    flags = "--cluster prompt,judge --crossed --weight weight --style tokens"
    outcomes = "--outcomes a=2,b=-1,tie=0,A=B=0,A>B=1,B>>A=-2"
    typed = parser().parse_args(f"rank t.csv {flags} {outcomes}".split())
    log = read_csv(VOTES, **from_arguments(typed))
    assert log.describe().endswith("graded, 2 clusters crossed with 3, weighted")


def test_teams_past_the_limit_are_refused():
    games = pd.DataFrame([range(202)]).rename(columns=lambda place: f"p{place}")
    error = refusal(cr.read, games, winner=list(games)[:101], loser=list(games)[101:])
    assert "the limit is 100" in error.cause
