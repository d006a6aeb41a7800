"""A selection equals what is read from the same rows, filtered beforehand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import credrank as cr

GROUPS = {"category": "subject", "cluster": "prompt"}
GAMES = pd.DataFrame(
    [
        ("ash", "birch", "left", "2023-12-31 10:00", "law", "p1"),
        ("cedar", "ash", "tie", "2024-01-01 00:00", "math", "p2"),
        ("birch", "cedar", "right", "2024-03-15 18:30", "art", "p3"),
        ("cedar", "birch", "left", "2024-03-16 00:00", "math", "p2"),
        ("ash", "dogwood", "left", "2025-01-01 00:00", "law", "p4"),
    ],
    columns=["a", "b", "winner", "date", "subject", "prompt"],
).assign(rest=[1.0, 2, 3, 4, 5])
MATCHES = cr.read(GAMES, covariates=["rest"], **GROUPS)
TABLE = cr.read(
    GAMES.drop(columns=["winner", "date"]).assign(wins_a=GAMES.rest, wins_b=1), **GROUPS
)
SCORES = np.array([[1, 0, 1, np.nan], [0, 0.5, 1, np.nan], [1, 1, 0, 1]])
ANSWERS = cr.Responses.from_array(
    SCORES,
    players=["ash", "birch", "cedar"],
    cluster=[0, 1, 1, 2],
    category=["law", "math", "law", "art"],
)


def sides(data):
    return np.array(data.players)[np.c_[data.a, data.b]].tolist()


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"players": ["cedar", "birch"]}, [2, 3]),
        ({"categories": ["art", "math"]}, [1, 2, 3]),
        ({"since": "2024-01-01", "until": "2024-03-15"}, [1, 2]),
        ({"until": date(2024, 3, 15)}, [0, 1, 2]),
        ({"until": pd.Timestamp("2024-03-15 18:29")}, [0, 1]),
        ({"until": "2024-03-15T19:30+01:00"}, [0, 1, 2]),
        ({"since": 2024, "until": 2024}, [1, 2, 3]),
        ({"since": np.datetime64("2024-03"), "categories": ("law", "math")}, [3, 4]),
    ],
)
def test_matches(options, rows):
    part, frame = MATCHES.select(**options), GAMES.iloc[rows]
    assert sides(part) == frame[["a", "b"]].to_numpy().tolist()
    assert part.players == tuple(p for p in MATCHES.players if p in {*frame.a, *frame.b})
    assert part.covariates["rest"].tolist() == frame.rest.tolist()
    assert part.outcome.tolist() == MATCHES.outcome[rows].tolist()
    assert list(part.categories) == list(frame.subject)
    assert set(part.categories.categories) == set(frame.subject)
    assert part.clusters.tolist() == pd.factorize(frame.prompt)[0].tolist()
    assert all(option in part.notes[-1] for option in options)


def test_a_win_table_can_still_be_added():
    law = TABLE.select(categories="law")
    assert (law.categories, law.players) == (None, ("ash", "birch", "dogwood"))
    assert "1 player with no results there: 'cedar'" in law.notes[-1]
    whole = law + TABLE.select(categories="math")
    assert (whole.wins_a.tolist(), whole.clusters.tolist()) == ([1, 5, 2, 4], [0, 1, 2, 2])


def test_a_named_player_stays_without_games():
    part = MATCHES.select(players=["dogwood", "cedar", "birch"])
    assert (part.players, len(part)) == (("birch", "cedar", "dogwood"), 2)


def test_responses():
    part = ANSWERS.select(players=["birch", "ash"])
    assert (part.players, part.questions) == (("ash", "birch"), ("0", "1", "2"))
    assert part.scores[..., 0].tolist() == part.mean_scores.tolist() == SCORES[:2, :3].tolist()
    assert list(part.categories.categories) == ["law", "math"]
    law = ANSWERS.select(categories="law")
    assert (law.questions, law.categories, law.clusters.tolist()) == (("0", "2"), None, [0, 1])
    assert ANSWERS.select(questions=1).mean_scores.tolist() == [[0], [0.5], [1]]
    assert ANSWERS.select() is ANSWERS


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (MATCHES, {"players": ["ash", "brich"]}, "no player 'brich'. Did you mean 'birch'"),
        (ANSWERS, {"categories": "maths"}, "no category 'maths'. Did you mean 'math'"),
        (ANSWERS, {"questions": "zzz"}, "The questions: '0'"),
        (ANSWERS, {"players": "ash"}, "at least two players"),
        (ANSWERS, {"since": "2024"}, "since= cannot apply to responses"),
        (TABLE, {"until": "2024"}, "until= cannot apply to a win table"),
        (MATCHES, {"questions": "q"}, "questions= cannot apply to matches"),
        (MATCHES.win_table(), {"categories": "law"}, "no categories. Read it with category="),
        (MATCHES, {"since": "2026"}, "no game. The dates run from 2023-12-31 to 2025-01-01"),
        (TABLE, {"players": ["birch", "dogwood"]}, "leaves no game"),
        (ANSWERS, {"categories": "art"}, "no question that two players answered"),
        (ANSWERS, {"questions": []}, "leaves no question"),
        (MATCHES, {"since": "03/04/2024"}, "give a date such as"),
        (MATCHES, {"until": "2024-02-30"}, "give a date such as"),
    ],
)
def test_errors_name_the_cause(data, options, cause):
    with pytest.raises(cr.InputError, match=cause):
        data.select(**options)
