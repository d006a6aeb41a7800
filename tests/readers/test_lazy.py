"""Lazy frames give the counts that the same rows give in pandas, or the same refusal."""

import subprocess
import sys
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import credrank as cr
from credrank.readers import counting, lazy

ENGINES = {"duckdb": duckdb.from_arrow, "polars": lambda table: pl.from_arrow(table).lazy()}
A, B = ["ash", "ash", "birch", "cedar"], ["birch", "birch", "cedar", "ash"]
SIDES = {"model_a": A, "model_b": B}
VOTES = SIDES | {"winner": ["model_a", "both_bad", "model_b", "tie (bothbad)"]}
# Each of these rows is written a different number of times.
TIMES = [5, 3, 2, 7]


@pytest.fixture(params=ENGINES)
def engine(request):
    def wrap(columns, times=TIMES):
        table = pa.table(columns)
        return ENGINES[request.param](table.take(np.repeat(np.arange(len(table)), times)))

    return wrap


def games(table):
    """Each winner and loser, or pair that tied, with who was at home."""
    found = Counter()
    for a, b, seated, *counts in zip(
        table.a, table.b, table.seated, table.wins_a, table.tied, table.wins_b, strict=True
    ):
        for result, count in zip("wdl", counts, strict=True):
            found[table.players[a], table.players[b], bool(seated), result] += count
    return +found


def test_no_vote_is_lost(engine):
    assert games(cr.read(engine(VOTES))) == {
        ("ash", "birch", True, "w"): 5,
        ("ash", "birch", True, "d"): 3,
        ("birch", "cedar", True, "l"): 2,
        ("cedar", "ash", True, "d"): 7,
    }


LOGS = {
    "names": (SIDES | {"winner": ["ash", "draw", "Cedar", "ash"]}, {}),
    "numbers": (SIDES | {"result": [1, 0.5, 0, 1]}, {}),
    "losers": ({"winner": A, "loser": B, "score": ["2-1", "1-1", "3-0", "1-0"]}, {}),
    "scores": (SIDES | {"score_a": [0.31, -2.0, 7.5, 0.0], "score_b": [0.3, -2.0, 9.0, -1.0]}, {}),
    "scores as text": (SIDES | {"score_a": ["10", "2", "1", "0"], "score_b": ["9"] * 4}, {}),
    "a weight": (VOTES | {"weight": [0.5, 1.0, 2.0, 1.0]}, {"ignore": "weight"}),
    "one-hot": (SIDES | {"home_win": [1, 0, 0, 1], "away_win": [0, 0, 1, 0]}, {}),
    "neutral": (VOTES | {"neutral": [True, None, False, True]}, {}),
    "tied": (SIDES | {"winner": ["ash", None, "cedar", "ash"], "draw": [0, 1, 0, 0]}, {}),
    "named": (
        {"x y": A, "Y.z": B, "size": [1, 0, 0, 1]},
        {"a": "x y", "b": "y.z", "winner": "size"},
    ),
    "mirror images": ({"a": ["x", "y"] * 2, "b": ["y", "x"] * 2, "winner": ["tie"] * 4}, {}),
    "no winner": (SIDES | {"winner": ["ash", None, "NA", "ash"]}, {"drop_missing": True}),
    "no score": (
        SIDES | {"score_a": [1.0, None, np.nan, 2.0], "score_b": [0.0, 1.0, 1.0, 3.0]},
        {"drop_missing": True},
    ),
    "a count": (VOTES | {"n": [2, 10, None, 1]}, {"count": "n", "drop_missing": True}),
    "a count, unused": (VOTES | {"n": [2, 10, 4, 1]}, {"layout": "matches"}),
    "counts": (
        SIDES | {"wins_a": [2, 0, 4, 1], "wins_b": [1, 9, 0, None], "ties": [0, 2, 2, 1]},
        {"drop_missing": True},
    ),
}


@pytest.mark.parametrize(("columns", "options"), LOGS.values(), ids=LOGS)
def test_the_counts_and_notes_are_those_of_pandas(engine, columns, options):
    eager = cr.read(pd.DataFrame(columns).loc[np.repeat(range(4), TIMES)], **options)
    table = cr.read(engine(columns), **options)
    assert games(table) == games(eager.win_table())
    assert table.warnings == eager.warnings
    assert table.notes == (
        *eager.notes,
        "The frame's engine counted 17 rows. Counts have no order.",
    )


REFUSED = {
    "unknown": (
        SIDES | {"winner": ["model_a", "maybe", "model_b", "tie"]},
        {},
        "In 3 rows with model_a='ash', model_b='birch', winner='maybe': column 'winner' holds",
    ),
    "null": (VOTES | {"model_b": [None, *B[1:]]}, {}, "model_b=null.* drop the 5 rows"),
    "itself": (VOTES | {"model_b": [*B[:3], "cedar"]}, {}, "In 7 rows .* against itself"),
    "infinite": (SIDES | {"score_a": [1, np.inf, 1, 1], "score_b": [0] * 4}, {}, "holds 'inf'"),
    "negative": (SIDES | {"wins_a": [9, -1, 1, 1], "wins_b": [0] * 4}, {}, "3 rows .* holds '-1'"),
    "count or not": (VOTES | {"n": [1, 2, 3, 4]}, {}, "could say how many matches"),
    "counts as text": (VOTES | {"n": list("1234")}, {"count": "n"}, "cannot add up 'n'"),
    "level": (
        {"winner": A, "loser": B, "winner_score": [3, 2, 2, 1], "loser_score": [1, 2, 0, 0]},
        {},
        "In 3 rows .* are level",
    ),
    "covariates": (VOTES | {"rest": [1, 2, 3, 4]}, {"covariates": "rest"}, "collect the matches"),
    "dates": (VOTES | {"day": ["2024-01-01"] * 4}, {"date": "day"}, "collect the matches"),
}


@pytest.mark.parametrize(("columns", "options", "reason"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_rows_by_their_cells(engine, columns, options, reason):
    with pytest.raises(cr.InputError, match=reason):
        cr.read(engine(columns), **options)


def test_no_rows(engine):
    with pytest.raises(cr.InputError, match="no complete rows"):
        cr.read(engine(VOTES, 0))


def test_only_counts_come_back(engine, monkeypatch):
    rng = np.random.default_rng(0)
    scores = {name: rng.normal(size=1000) for name in ("score_a", "score_b", "latency")}
    days = np.arange(1000).astype("datetime64[D]")
    frame = engine({"a": ["x"] * 1000, "b": ["y"] * 1000, "date": days, **scores}, 1)
    monkeypatch.setattr(counting, "MAX_GROUPS", 2)
    table = cr.read(frame)
    assert table.wins.loc["x", "y"] == (scores["score_a"] > scores["score_b"]).sum()
    assert "the dates in 'date' were not read" in table.notes[-1]
    with pytest.raises(cr.InputError, match="more than 2 combinations"):
        cr.read(frame, cluster="latency")


def test_clusters_are_suggested_kept_and_aligned(engine):
    first, second = (engine(VOTES | {"prompt": list(each)}) for each in ("pqpq", "rrqq"))
    assert any("cluster='prompt'" in note for note in cr.read(first).notes)
    together = cr.read([first, second], cluster="prompt")
    added = cr.read(first, cluster="prompt") + cr.read(second, cluster="prompt")
    for table in (together, added):
        sizes = np.bincount(table.clusters, table.wins_a + table.tied + table.wins_b)
        assert sorted(sizes) == [5 + 2, 5 + 3, 3 + 7 + 2 + 7]
    with pytest.raises(cr.InputError, match="nothing else"):
        cr.read([first, pd.DataFrame(VOTES)])
    with pytest.raises(cr.InputError, match="name a column"):
        cr.read(first, cluster=np.arange(4))


def test_the_order_of_the_rows_changes_nothing(engine):
    forward = cr.read(engine(VOTES))
    back = cr.read(engine({name: cells[::-1] for name, cells in VOTES.items()}, TIMES[::-1]))
    assert forward.players == back.players
    assert np.array_equal([forward.a, forward.tied], [back.a, back.tied])


ANSWERS = {
    "model": ["ash", "ash", "birch", "birch"],
    "question": [1, 2, 1, 2],
    "score": [1.0, 0.0, None, 1.0],
}


def test_responses_are_collected(engine):
    data = cr.read(engine(ANSWERS, 1))
    np.testing.assert_array_equal(data.mean_scores, [[1, 0], [np.nan, 1]])


def test_a_column_that_is_not_needed_is_never_computed():
    frame = duckdb.from_arrow(pa.table(ANSWERS)).select("*, error('computed') AS transcript")
    assert cr.read(frame, ignore="transcript").players == ("ash", "birch")


def test_columns_stay_aligned_when_the_engine_reorders_the_rows():
    numbers = np.arange(60)
    rows = pl.LazyFrame({"tens": numbers // 10, "number": numbers})
    shuffled = rows.map_batches(
        lambda frame: frame.sample(fraction=1, shuffle=True), projection_pushdown=False
    )
    collector = lazy._Collector(lazy.lazy_frames(shuffled, {})[0], ["tens", "number"])
    (tens,), (number,) = collector.fetch([0], None), collector.fetch([1], None)
    assert list(number // 10) == list(tens)
    assert sorted(number) == list(numbers)


def test_a_log_is_scanned_once():
    stream = duckdb.from_arrow(pa.table(VOTES).to_reader(1))
    assert sum(games(cr.read(stream)).values()) == 4


def test_responses_that_change_between_queries_are_refused():
    lengths = iter([4])
    shrinking = pl.LazyFrame(ANSWERS).map_batches(lambda frame: frame.head(next(lengths, 3)))
    with pytest.raises(cr.InputError, match="other rows each time"):
        cr.read(shrinking)


@pytest.mark.parametrize("eager", [pl.DataFrame, pa.table])
def test_eager_frames_keep_their_matches(eager):
    assert list(cr.read(eager(VOTES)).outcome) == [1, 0, -1, 0]


def test_other_input_needs_no_narwhals():
    code = "import sys, credrank as cr; cr.read([[0], [1]]); assert 'narwhals' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
