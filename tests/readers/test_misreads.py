"""Shapes from spreadsheets and pandas that are easy to read wrongly."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from credrank.data import Responses, WinTable
from credrank.data.labels import find_player
from credrank.errors import InputError
from credrank.readers.source import read
from tests.hints import refusal

GAMES = pd.DataFrame({"winner": ["x", "x", "y"], "loser": ["y", "y", "x"]})
WINS = {"x": {"x": 0, "y": 2}, "y": {"x": 1, "y": 0}}
WIDE = pd.DataFrame({"ash": [1, 1, 0, 1], "birch": [0, 1, 0, 0], "cedar": [0, 0, 1, 1]})
ACCURACY = {"ash": 0.75, "birch": 0.25, "cedar": 0.5}
LONG = WIDE.rename_axis("question").reset_index().melt("question", None, "model", "score")
ONE_HOT = "model_a,model_b,winner_model_a,winner_model_b,winner_tie"
SCORED = "home,away,home_score,away_score,home_win / x,y,2,0,1 / x,y,0,1,0 / x,y,1,1,0"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("home,away,home_win,draw / x,y,1,0 / x,y,0,0 / x,y,0,1", {}),
        ("home,away,home_win,away_win / x,y,1,0 / x,y,0,1 / x,y,0,0", {}),
        ("home,away,home_win,draw,away_win / x,y,yes,no,no / x,y,no,no,yes / x,y,no,yes,no", {}),
        ("model_a,model_b,winner,tie / x,y,x,0 / x,y,y, / x,y,,1", {}),
        ("model_a,model_b,winner,tie / x,y,1,0 / x,y,2,0 / x,y,0,1", {"tied": "tie"}),
        ("a,b,winner,even / x,y,a,no / x,y,b,no / x,y,a,yes", {"tied": "even"}),
        ("white,black,winner,result / x,y,x,1-0 / x,y,y,0-1 / x,y,,1/2-1/2", {}),
        ("winner,loser,result / x,y,win / y,x,KO / x,y,Draw (agreed)", {}),
        ("winner,loser,result / x,y,1 / y,x,1 / x,y,0.5", {}),
        ("winner,loser,score / x,y,2-1 / y,x,1-0 / x,y,1-1", {}),
        ("winner,loser,how / x,y,win / y,x,tie-break / x,y,draw", {"tied": "how"}),
        (f"{ONE_HOT} / x,y,1,0,0 / x,y,0,1,0 / x,y,0,0,1", {}),
        (SCORED, {"score_a": "home_score", "score_b": "away_score"}),
    ],
)
def test_ties_in_a_column_of_their_own(read_csv, text, options):
    table = read_csv(text, **options).win_table()
    assert (table.wins.loc["x", "y"], table.wins.loc["y", "x"], table.tied.sum()) == (1, 1, 1)


def test_a_log_of_ties_alone(read_csv):
    assert read_csv("a,b,winner,tie / x,y,,1").outcome.tolist() == [0]


@pytest.mark.parametrize(
    ("text", "cause", "way_out"),
    [
        (f"{ONE_HOT} / x,y,1,0,0 / x,y,0,0,0", "row 2.*contradicts", {"ignore": "winner_tie"}),
        ("home,away,result,draw / x,y,H,3.4 / x,y,A,0.5", "--ignore draw", {"ignore": "draw"}),
        (SCORED, "row 3.*level.*--score-a home_score", {"ignore": "home_score"}),
        ("winner,loser,winner_score,loser_score / x,y,1,1", "level", {"ignore": "winner_score"}),
        ("question,x,Mean / q,1,0", "--ignore Mean.*--keep Mean", {"keep": "Mean"}),
        ("question,x,Mean / q,1,0", "summary", {"players": ["x", "Mean"]}),
        ("question,x,y / q,1,0 / sum,1,1", "--keep sum", {"keep": ["sum"]}),
        (",x,Total / x,0,2 / Total,1,0", "--keep Total", {"keep": "Total"}),
        ("a,b,wins_a,wins_b / x,y,7,3 / y,x,3,7", "--mirrored same", {"mirrored": "distinct"}),
    ],
)
def test_each_refusal_has_a_way_through(read_csv, text, cause, way_out):
    with pytest.raises(InputError, match=cause):
        read_csv(text)
    assert len(read_csv(text, **way_out).players) == 2


@pytest.mark.parametrize(
    "name", ["All", "Grand Total", "Avg Score", "Mean score", "Average (%)", "Sum of score", "Std"]
)
@pytest.mark.parametrize(
    "text",
    [
        "question,x,y,{} / q,1,0,0.5",
        "question,x,y / {},1,0.5 / q,1,0 / r,1,1",
        "model,q,r / x,1,0 / y,1,1 / {},1,0.5 / Max,1,1",
        "question,x,y / q,1,0 / r,1,1 / {},1,0.5 / Source: us,,",
        ",x,y,{0} / x,0,2,2 / y,1,0,1 / {0},1,2,3",
    ],
)
def test_summaries_are_refused(read_csv, text, name):
    with pytest.raises(InputError, match="looks like a summary"):
        read_csv(text.format(name))


@pytest.mark.parametrize("last", ["Accuracy,1,0.5", "mean,1,0.5 / 50%,1,0.5 / max,1,1"])
def test_rows_of_statistics_are_refused(read_csv, last):
    with pytest.raises(InputError, match="looks like a summary"):
        read_csv(f"question,x,y / q,1,0 / r,1,1 / {last}")


def test_names_that_only_resemble_summaries(read_csv):
    data = read_csv("task,meanie,Max / sum_list,1,0 / sum,1,1 / total_cost,0,1 / max,0,0")
    assert data.successes.shape == (2, 4)
    error = refusal(read_csv, "model,question,score / Mean,q,1 / y,q,0")
    assert "The player 'Mean' looks like a total" in error.cause


def test_ignoring_the_margins_of_pandas():
    crosstab = pd.crosstab(GAMES.winner, GAMES.loser, margins=True)
    assert read(crosstab, ignore="All").wins.to_dict("index") == WINS
    with pytest.raises(InputError, match=r"'All'.*summary"):
        WinTable.from_matrix(crosstab)
    pivot = LONG.pivot_table("score", "model", "question", margins=True)
    assert read(pivot, ignore="All").accuracy.to_dict() == ACCURACY
    with pytest.raises(InputError, match=r"'All'.*summary"):
        Responses.from_array(pivot)


def test_counts_in_both_directions(read_csv):
    text = "a,b,wins_a,wins_b,ties / x,y,2,1,4 / y,x,1,2,4"
    once = read_csv(text, mirrored="same")
    assert (once.wins.to_dict("index"), once.tied.sum(), once.seated.any()) == (WINS, 4, False)
    assert read_csv(text, mirrored="distinct").wins.loc["x", "y"] == 4
    with pytest.raises(InputError, match="not every row"):
        read_csv(text + " / x,z,1,0,0", mirrored="same")


@pytest.mark.parametrize("build", [read, WinTable.from_matrix])
@pytest.mark.parametrize("axes", [("winner", "loser"), ("loser", "winner")])
def test_a_crosstab_either_way_round(build, axes):
    assert build(pd.crosstab(GAMES[axes[0]], GAMES[axes[1]])).wins.to_dict("index") == WINS


def test_a_wide_table_with_no_column_of_labels(write):
    for source in (WIDE, write("t.csv", WIDE.to_csv(index=False))):
        assert read(source, question="index").accuracy.to_dict() == ACCURACY
        for options in ({}, {"layout": "wide"}):
            with pytest.raises(InputError, match="--question index"):
                read(source, **options)
    assert read(WIDE.iloc[[3, 1]], question="index").questions == ("3", "1")


def test_a_frame_given_as_an_array():
    assert Responses.from_array(WIDE.T).accuracy.to_dict() == ACCURACY
    with pytest.raises(InputError, match=r"frame\.T.*players="):
        Responses.from_array(WIDE)
    assert Responses.from_array(WIDE, players=list("pqrs")).questions == tuple(ACCURACY)
    with pytest.raises(InputError, match="another order"):
        Responses.from_array(WIDE.T, players=["cedar", "birch", "ash"])


def test_names_in_arguments_are_read_as_cells_are(read_csv):
    frame = pd.DataFrame({"a": [20.0, 10.0], "b": [10.0, 20.0], "winner": "a"})
    data = read(frame, players=np.unique(frame[["a", "b"]]))
    assert (data.players, find_player(data.players, 20.0)) == (("10", "20"), 1)
    data = read_csv("winner,loser / 20.0,10.0", players=[10.0, 20.0])
    assert find_player(data.players, 20.0) == 1
    frame = pd.DataFrame({"a": ["x ", "y", "x", None], "b": ["y", "x", "y", "x"], "winner": "a"})
    assert read(frame, players=frame.a.unique(), drop_missing=True).players == ("x", "y")


@pytest.mark.parametrize("corner", [0, 2])
def test_merged_cells_fill_their_range(tmp_path, corner):
    path = tmp_path / "t.xlsx"
    LONG.set_index(["model", "question"]).to_excel(path, startrow=corner, startcol=corner)
    assert openpyxl.load_workbook(path).active.merged_cells.ranges
    assert read(path).accuracy.to_dict() == ACCURACY


def test_gaps_left_by_merged_cells_are_named(read_csv):
    with pytest.raises(InputError, match="merged cells"):
        read_csv("model,question,score / x,q,1 / ,r,0 / y,q,1 / ,r,1")
