import argparse
import inspect
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

import credrank as cr
from credrank.data import WinTable
from credrank.errors import InputError
from credrank.readers.options import add_arguments, from_arguments
from credrank.readers.source import read

GAMES = {"winner": ["x", "x", "y"], "loser": ["y", "y", "x"]}


def test_frames_records_and_arrow_tables():
    frame = pd.DataFrame(GAMES)
    for source in (frame, frame.to_dict("records"), pa.table(GAMES), [frame[:1], frame[1:]]):
        assert read(source).win_table().wins.values.tolist() == [[0, 2], [1, 0]]
    assert read(pd.crosstab(frame["winner"], frame["loser"])).wins.loc["x", "y"] == 2


def test_a_pivoted_frame_is_wide():
    frame = pd.DataFrame({"q": [1, 0], "r": [1, 1]}, pd.Index(["x", "y"], name="model"))
    assert read(frame).accuracy.to_dict() == {"x": 1, "y": 0.5}
    assert read(frame.T, question="index").accuracy.to_dict() == {"x": 1, "y": 0.5}


def test_built_data_is_returned_as_it_is_and_takes_no_options():
    table = WinTable.from_matrix([[0, 1], [2, 0]])
    assert read(table) is table
    assert read([table, table]).wins.values.tolist() == [[0, 2], [4, 0]]
    with pytest.raises(InputError, match=r"--score.* cannot apply to data that is already built"):
        read(table, score="points")


def test_files_of_different_layouts_merge_by_name(write):
    long = write("long.csv", "model,question,score\nx,q,1\nx,r,0\n")
    wide = write("wide.jsonl", '{"task": "r", "y": 1}\n{"task": "q", "y": 0.5}\n')
    data = read([long, wide])
    assert (data.players, data.mean_scores.tolist()) == (("x", "y"), [[1, 0], [0.5, 1]])
    assert str(long.parent) not in str(data.notes)


@pytest.mark.parametrize("names", [("x.csv", "y.csv"), ("x/out.csv", "y/out.csv")])
def test_a_file_for_each_model_is_named_by_its_path(write, tmp_path, names):
    for name, score in zip(names, (1, 0), strict=True):
        write(name, f"question,score\nq,{score}\n")
    source = tmp_path / "*" / "out.csv" if "/" in names[0] else tmp_path
    assert read(source).accuracy.to_dict() == {"x": 1, "y": 0}


def test_clusters_are_matched_by_label_across_files(write):
    one = write("1.csv", "winner,loser,prompt\nx,y,p\nx,y,q\n")
    two = write("2.csv", "a,b,winner,prompt\nz,x,z,q\n")
    data = read([one, two], cluster="prompt")
    assert (data.clusters.tolist(), data.neutral.tolist()) == ([0, 1, 1], [True, True, False])


def test_matches_add_to_counts_and_each_file_keeps_its_own_tally(write):
    paths = [write(f"{n}.csv", "winner,loser\nx,y\nx,\n") for n in (1, 2)]
    data = read([*paths, write("3.csv", "a,b,wins_a,wins_b\ny,x,5,1\n")], drop_missing=True)
    assert data.wins.values.tolist() == [[0, 3], [5, 0]]
    assert sum("Dropped 1 row" in note for note in data.notes) == 2


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("question,x,y\nq,1,0\n", "1.csv holds matches and 2.csv holds responses"),
        ("winner,loser,date\nx,y,2024-01-01\n", "1.csv has no date column"),
        (None, "1.csv is given twice"),
    ],
)
def test_inputs_that_do_not_belong_together(write, other, cause):
    one = write("1.csv", "winner,loser\nx,y\n")
    with pytest.raises(InputError, match=cause):
        read([one, write("2.csv", other) if other else one])


def test_sources_that_are_not_data(tmp_path):
    for source, cause in [
        (tmp_path / "gone.csv", "no file or folder"),
        (tmp_path, "has no tables.*It holds no files"),
        (None, "Cannot read a NoneType"),
        ([[1, 0], [1]], "rectangular"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(source)


def parse(*words):
    add_arguments(parser := argparse.ArgumentParser())
    assert "%d/%m/%Y" in parser.format_help()
    return parser.parse_args(words)


def test_every_keyword_is_a_flag():
    assert vars(parse()).keys() == inspect.signature(read).parameters.keys() - {"source"}
    assert from_arguments(parse()) == {}


def test_flags_become_keywords():
    words = ["--score-a", "x", "--players", 'p, "q, r"', "--out-of", "5", "--drop-missing"]
    expected = {"score_a": "x", "players": ["p", "q, r"], "out_of": 5, "drop_missing": True}
    assert from_arguments(parse(*words)) == expected


def test_the_flags_need_no_heavy_import():
    code = "import sys, credrank.readers.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_posterior_of_a_ladder_does_not_depend_on_its_names(read_csv):
    namings = [[f"m{n}" for n in range(1, 13)], [f"m{n:02}" for n in range(1, 13)]]
    summaries = []
    for seed, names in enumerate([*namings, namings[0][::-1]]):
        rows = [f"{names[i]},{names[j]},{10 + j - i},10" for j in range(12) for i in range(j)]
        data = read_csv(" / ".join(["a,b,wins_a,wins_b", *sorted(rows)]))
        summaries.append(cr.fit(data, seed=seed, progress=False).summary().loc[names])
    first, *others = ({name: table[name].to_numpy() for name in table} for table in summaries)
    for other in others:
        # Four Monte Carlo errors of a difference between two means.
        error = sum(each["sd"] ** 2 / each["ess_bulk"] for each in (first, other)) ** 0.5
        assert (abs(first["mean"] - other["mean"]) < 4 * error).all()
