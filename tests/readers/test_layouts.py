import json

import numpy as np
import pytest

from credrank.data import Matches, Responses, WinTable
from credrank.errors import InputError
from credrank.readers.source import read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("model,question,score / x,q,1 / x,r,1 / x,s,0 / y,q,0 / y,r,0 / y,s,1", {}),
        ("question,x,y / q,1,0 / r,1,0 / s,0,1", {}),
        ("Model,q,r,s / x,pass,pass,fail / y,fail,fail,pass", {}),
        (",x,y / q,1,0 / r,1,0 / s,0,1", {"question": "column1"}),
        (",question,x,y / 0,q,1,0 / 1,r,1,0 / 2,s,0,1", {}),
        ("question,x,Remarks,y, / q,1,checked,0, / r,1,,0, / s,0,,1, / Source: us,,,,", {}),
        (
            "task,x,y,Average / q,100,0,50 / r,100,0,50 / s,0,100,50",
            {"max_score": 100, "ignore": "average"},
        ),
        ("question,trial,x,y / q,1,1,0 / q,2,1,0 / q,3,0,1", {}),
        ("model_a,model_b,winner / x,y,model_a / y,x,model_b / x,y,model_b", {}),
        ("Winner,Loser / x,y / x,y / y,x", {}),
        ("p,q,r / x,y,x / x,y,x / x,y,y", {"a": "p", "b": "q", "winner": "r"}),
        ("home,away,home_goals,away_goals / x,y,2,1 / y,x,0,1 / y,x,3,0", {}),
        ("a,b,wins_a,wins_b / x,y,1,0 / y,x,1,1", {}),
        ("winner,loser,count / x,y,2 / y,x,1", {}),
        ("left,right,winner,n / x,y,left,2 / x,y,right,1", {}),
        (",x,y / x,-,2 / y,1,X", {}),
        ("model,y,x / x,2, / y,,1", {}),
    ],
)
def test_every_layout_gives_the_same_wins(read_csv, text, options):
    wins = read_csv(text, **options).win_table().wins
    assert wins.to_dict("index") == {"x": {"x": 0, "y": 2}, "y": {"x": 1, "y": 0}}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("question,A,B / q,1,0", Responses),
        ("question,1,2 / 1,1,0 / 2,1,1", Responses),
        ("question_id,A,B,result / q,x,y,A", Matches),
        ("Player 1,Player 2,Player 1 wins / 0,1,0", Matches),
        ("Player 1,Player 2,Player 1 wins,Player 2 wins / 0,1,4,2", WinTable),
    ],
)
def test_similar_headers_are_told_apart(read_csv, text, kind):
    assert isinstance(read_csv(text), kind)


def test_a_matrix_keeps_its_order_and_a_player_who_never_plays(read_csv):
    table = read_csv(",z,idle,y / z,0,0,2 / idle,0,0,0 / y,1,0,0")
    assert table.players == ("z", "idle", "y")
    assert not table.seated.any()


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("foo,bar / 1,2", {}, "not recognised. The columns: 'foo', 'bar'.*--player.*--winner"),
        ("model,question,score,a,b,winner / x,q,1,x,y,x", {}, "--layout matches.*--layout long"),
        ("a,b,winner,wins_a,wins_b / x,y,x,3,4", {}, "--layout matches.*--layout counts"),
        ("n,winner,loser / 1,x,y / 2,x,y", {}, "--count n.*--ignore n"),
        ("home,away,goals / x,y,1", {}, "no column that says who won"),
        ("question,x,y,Average / q,1,0,0.5", {}, "--ignore Average"),
        ("question,x,y / q,1,0 / Total,1,0", {}, "'Total', looks like a summary"),
        ("question,x,x / q,1,0", {}, "Duplicate player names: 'x'"),
        ("question,who,f1,bleu / q,ash,1,0 / q,birch,0,1", {}, "'ash'.*long table give.*--player"),
        ("model,question,score,score / x,q,1,0", {}, "Two columns are named 'score'"),
        (",x,y,z / x,0,1,1 / y,1,0,1 / w,1,1,0", {}, "only one of them has 'w', 'z'"),
        (",x,y / x,,0.7 / y,0.3,", {}, "win rates"),
        ('a,b,wins_a,wins_b / x,y,"1,234",5', {}, "thousands or decimals"),
        ("a;b;wins_a;wins_b / x;y;1.234;5", {}, "thousands or decimals"),
        ("a,b,wins_a,wins_b / x,y,-1,5", {}, "cannot be negative"),
        ("winner,loser / x,y", {"max_score": 5}, "--max-score.* cannot apply"),
        ("winner,loser / x,y", {"key": "k"}, "--key.* cannot apply to t.csv"),
        ("winner,loser / x,y", {"metric": "acc"}, "--metric.* cannot apply"),
        ("winner,loser / x,y", {"layout": "tall"}, "use one of 'long'"),
    ],
)
def test_errors_name_the_cause(read_csv, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_csv(text, **options)


@pytest.mark.parametrize(
    ("answers", "trials"),
    [([1, 0], 1), ([[1, 1], [0, 0]], 2), ([{"successes": n, "trials": 3} for n in (3, 0)], 3)],
)
def test_py_irt(write, answers, trials):
    records = [
        {"subject_id": "x", "responses": {"q": answers[0], "r": answers[1]}},
        {"subject_id": "y", "responses": {"r": answers[0]}},
    ]
    data = read(write("t.jsonl", "\n".join(map(json.dumps, records))))
    np.testing.assert_array_equal(data.mean_scores, [[1, 0], [np.nan, 1]])
    assert data.trials.max() == trials


def test_an_error_in_py_irt_names_its_record(write):
    lines = [
        {"subject_id": name, "responses": {"q": 1, "r": r}} for name, r in [("x", 0), ("y", 7)]
    ]
    with pytest.raises(InputError, match=r"Data row 2: .*'7'"):
        read(write("t.jsonl", "\n".join(map(json.dumps, lines))))
