"""Each doubtful table is refused, and each flag in the error gives the reading that it names."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from tests.hints import advised, refusal


def means(data):
    return dict(zip(data.players, np.nanmean(data.mean_scores, axis=1).round(3), strict=True))


def outcomes(data):
    return data.outcome.tolist()


def players(data):
    return list(data.players)


def wins(data):
    return data.win_table().wins.sum(axis=1).to_dict()


DAYS = " / ".join(f"2019-01-{day:02},x,y" for day in range(1, 21))
PLACES = "question,x,y,z / " + " / ".join(f"{n},1,2,0" for n in range(3))
LOWER = {"better": "lower"}
# The table, the options given, what to look at, and what each hinted flag makes of it.
DOUBTS = {
    "a failure's name": (
        "model,question,hallucination / x,q,0 / y,q,1",
        {"score": "hallucination"},
        means,
        {"score-range": [{"x": 1, "y": 0}, {"x": 0, "y": 1}]},
    ),
    "a metric named in a column": (
        "model,question,metric,value / x,q,error_rate,0.25 / y,q,error_rate,1",
        {},
        means,
        {"score-range": [{"x": 0.75, "y": 0}]},
    ),
    "wide columns of errors": (
        "question,x_err,y_err / q,0,1",
        {},
        means,
        {"score-range": [{"x_err": 1, "y_err": 0}]},
    ),
    "a latency": (
        "model,question,latency_s / x,q,200.5 / y,q,310",
        {"score": "latency_s"},
        wins,
        {"better": [{"x": 1, "y": 0}]},
    ),
    "lower, of another column": (
        "model,question,correct,seconds / x,q,1,3 / y,q,0,2",
        LOWER,
        wins,
        {"score": [{"x": 0, "y": 1}]},
    ),
    "percentages": ("question,x,y / q,80,20", {}, means, {"max-score": [{"x": 0.8, "y": 0.2}]}),
    "marks from 1": (
        "question,x,y / q,5,1",
        {"max_score": 5},
        means,
        {"score-range": [{"x": 1, "y": 0}, {"x": 1, "y": 0.2}]},
    ),
    "rank 0": (
        PLACES,
        LOWER,
        wins,
        {"na-values": [{"x": 3, "y": 0, "z": 0}], "keep": [{"x": 3, "y": 0, "z": 6}]},
    ),
    "a time of -1": (
        "question,x,y,z / q,2.5,3.1,-1",
        LOWER,
        wins,
        {"na-values": [{"x": 1, "y": 0, "z": 0}]},
    ),
    "empty cells that decide": (
        "question,x,y / q,1,0 / r,,1 / s,,1",
        {},
        means,
        {"missing": [{"x": 0.333, "y": 0.667}, {"x": 1, "y": 0.667}]},
    ),
    "empty cells beside absent rows": (
        "model,question,score / x,q,1 / x,r, / x,s, / y,q,0 / y,r,1 / y,s,1 / y,t,1",
        {},
        means,
        {"missing": [{"x": 0.333, "y": 0.75}]},
    ),
    "errors": (
        "question,x,y / q,1,0 / r,timeout,1",
        {},
        means,
        {"missing": [{"x": 1, "y": 0.5}, {"x": 0.5, "y": 0.5}, {"x": 0.5, "y": 0.5}]},
    ),
    "variants in a column with no name": (
        "model,,question,score / x,cold,q,1 / x,hot,q,0 / y,cold,q,1 / y,hot,q,1",
        {},
        players,
        {"player": [["x/cold", "x/hot", "y/cold", "y/hot"]], "trial": [["x", "y"]]},
    ),
    "a wide fact": (
        "question,x,y,prompt_tokens / q,1,2,30",
        LOWER,
        players,
        {"ignore": [["x", "y"]], "keep": [["x", "y", "prompt_tokens"]]},
    ),
    "a total": ("winner,loser / x,Total", {}, players, {"keep": [["x", "Total"]]}),
    "a bye": ("winner,loser / x,BYE", {}, players, {"keep": [["x", "BYE"]]}),
    "letter case": ("winner,loser / ASH,ash", {}, players, {"keep": [["ASH", "ash"]]}),
    "categories in two cases": (
        "winner,loser,topic / x,y,law / x,y,Law / x,y,law",
        {"category": "topic"},
        lambda data: list(data.categories),
        {"keep": [["law", "Law", "law"]]},
    ),
    "four players": (
        "player1,player2,player3,player4,winner / w,x,y,z,w",
        {},
        players,
        {"ignore": [["w", "x"]]},
    ),
    "seats from 0": (
        "player0,player1,result / x,y,1 / x,y,0",
        {"a": "player0", "b": "player1"},
        outcomes,
        {"outcomes": [[-1, 1], [1, -1]]},
    ),
    "a walkover": (
        "home,away,home_score,away_score / x,y,2,1 / x,y,-1,-1",
        {},
        outcomes,
        {"drop-missing": [[1]], "keep": [[1, 0]]},
    ),
    "two times": (
        "a,b,time_a,time_b / x,y,9.8,10.1",
        {"score_a": "time_a", "score_b": "time_b"},
        outcomes,
        {"better": [[1], [-1]]},
    ),
    "a stray year": (f"date,winner,loser / {DAYS} / 2091-01-05,y,x", {}, len, {"keep": [21]}),
    "day or month": (
        "date,winner,loser / 01/02/2020,x,y",
        {},
        lambda data: str(data.dates[0])[:10],
        {"date-format": ["2020-02-01", "2020-01-02"]},
    ),
    "days past the years": (
        "date,winner,loser / 4000,x,y / 4002,x,y",
        {},
        lambda data: np.ptp(data.dates) / np.timedelta64(1, "D"),
        {"date-format": [2]},
    ),
    "a gap": ("winner,loser / x,y / x,", {}, len, {"drop-missing": [1]}),
    "a weight": (
        "winner,loser,weight / x,y,1 / x,y,4",
        {},
        lambda data: data.weights is not None,
        {"weight": [True], "ignore": [False]},
    ),
    "ids that start again": (
        "model,id,topic,score / "
        + " / ".join(f"{m},{n},{t},1" for m in "xy" for n in "12" for t in "ab"),
        {"category": "topic"},
        lambda data: len(data.questions),
        {"question": [4]},
    ),
    "two player columns": (
        "model,agent,question,score / x,u,q,1 / y,v,q,0",
        {},
        players,
        {"player": [["x", "y"], ["x/u", "y/v"]]},
    ),
    "successes or a score": (
        "model,question,score,n / x,q,1,4 / y,q,0,4",
        {},
        means,
        {"out-of": [{"x": 0.25, "y": 0}], "ignore": [{"x": 1, "y": 0}]},
    ),
    "mirrored counts": (
        "a,b,wins_a,wins_b / x,y,7,3 / y,x,3,7",
        {},
        lambda data: data.wins.loc["x", "y"],
        {"mirrored": [7, 14]},
    ),
}


@pytest.mark.parametrize(("text", "given", "look", "readings"), DOUBTS.values(), ids=DOUBTS)
def test_each_hint_leads_to_its_reading(read_csv, text, given, look, readings):
    error = refusal(read_csv, text, **given)
    # The hint says so where its flag takes the place of this one.
    kept = {name: value for name, value in given.items() if name != "max_score"}
    for option, expected in readings.items():
        for place, reading in enumerate(expected):
            data = read_csv(text, **kept | advised(error, option, place))
            assert (look(data), data.warnings) == (reading, ())


def test_a_non_finisher_loses_and_a_non_starter_has_no_game(read_csv):
    data = read_csv("question,x,y,z,w / a,1,DNF,DNS,2 / b,2,1,DNS,DSQ", better="lower")
    assert wins(data) == {"x": 3, "y": 2, "z": 0, "w": 1}
    assert not data.trials[2].any()


def test_gaps_that_decide_nothing_and_questions_never_asked_need_no_flag(read_csv):
    assert means(read_csv("question,x,y / q,1,0 / r,1,0 / s,,0")) == {"x": 1, "y": 0}
    absent = read_csv("model,question,score / x,q,1 / y,q,0 / y,r,1 / y,s,1")
    array = cr.read([[1, np.nan, np.nan], [0, 1, 1]])
    for data in (absent, array):
        assert "--missing" not in str([*data.notes, *cr.fit(data, draws=50, tune=50).warnings])


def test_empty_cells_that_reverse_a_clear_pair_below_the_leader_are_questioned():
    hard = np.arange(200) >= 50
    table = pd.DataFrame({"top": 1, "slow": np.where(hard, np.nan, 0.9), "steady": 0.6})
    assert "'slow' has no score for 150" in refusal(cr.read, table, question="index").cause


def test_counts_of_errors_that_include_zero_are_no_places():
    errors = pd.DataFrame(np.random.default_rng(0).poisson(1, (40, 3)), columns=list("xyz"))
    assert cr.read(errors, question="index", better="lower").scores.min() == 0


def test_a_failure_is_questioned_in_arrays_series_and_a_plans_answers():
    xr = pytest.importorskip("xarray")
    array = xr.DataArray([[0, 0], [1, 0]], dims=["model", "question"], name="is_toxic")
    assert cr.read(array, **advised(refusal(cr.read, array), "score-range")).accuracy.iloc[0] == 1
    old, new = (pd.Series(each, name="failed") for each in ([0, 0, 0], [1, 1, 0]))
    error = refusal(cr.diff, old, new)
    assert cr.diff(old, new, **advised(error, "score-range")).summary()["regressed"] == 2
    answers = pd.DataFrame({"question": ["0"], "failed": [1]})
    assert "named like a failure" in refusal(cr.plan, np.eye(3), budget=2, answers=answers).cause


def test_a_time_of_day_in_its_own_column_orders_the_games(read_csv):
    data = read_csv("date,time,winner,loser / 2020-01-01,2:05 pm,x,y / 2020-01-01,9:30,y,x")
    assert [str(each)[11:16] for each in data.dates] == ["14:05", "09:30"]


def test_numbered_rounds_serve_as_time(read_csv):
    data = read_csv("round,winner,loser / 301,x,y / 1,y,x", date="round")
    assert data.dates[0] - data.dates[1] == np.timedelta64(300, "D")


def test_a_keyword_that_is_like_none_gets_no_suggestion():
    assert "nearest" not in str(refusal(cr.fit, "votes.csv", link="probit"))
