"""Nested JSON, PGN, and folders with a folder for each model."""

import json

import pandas as pd
import pytest

from credrank.errors import InputError
from credrank.readers.source import read
from tests.hints import advised, refusal

ANSWERS = {"x": {"q": 1, "r": 1, "s": 1}, "y": {"q": 0, "r": 1, "s": 0.5}}
ACCURACY = {"x": 1, "y": 0.5}
RECORDS = [
    {"run": {"model": model}, "id": question, "data": {"marks": [{"correct": score}]}}
    for model, scores in ANSWERS.items()
    for question, score in scores.items()
]
DOTTED = {"player": "run.model", "score": "data.marks.0.correct", "ignore": "run"}


def test_dotted_names_in_every_source_that_nests(write, tmp_path):
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "t.parquet")
    lines = write("t.jsonl", "\n".join(map(json.dumps, RECORDS)))
    for source in (lines, RECORDS, tmp_path / "t.parquet"):
        assert read(source, **DOTTED).accuracy.to_dict() == ACCURACY
    with pytest.raises(InputError, match=r"no column 'data.right'.*dotted names: 'run.model'"):
        read(lines, **DOTTED | {"score": "data.right"})


@pytest.mark.parametrize(
    ("document", "key"),
    [({"eval": {"rows": RECORDS}, "n": 6}, "eval.rows"), ({"a": RECORDS, "b": RECORDS}, "a")],
)
def test_records_inside_a_document(write, document, key):
    path = write("t.json", json.dumps(document))
    for options in ({}, {"key": "nowhere"}):
        with pytest.raises(InputError, match=f"--key {key}"):
            read(path, **options)
    assert read(path, key=key, **DOTTED).accuracy.to_dict() == ACCURACY


@pytest.mark.parametrize(
    "leaf", [lambda score: score, lambda score: [score] * 2, lambda s: {"passed": s, "cost": 3}]
)
def test_players_that_map_questions_to_answers(write, leaf):
    document = {name: {q: leaf(s) for q, s in row.items()} for name, row in ANSWERS.items()}
    data = read(write("t.json", json.dumps(document)))
    assert (data.accuracy.to_dict(), data.warnings) == (ACCURACY, ())


def test_more_outer_keys_than_inner_ones_are_questioned(write):
    path = write("t.json", pd.DataFrame(ANSWERS).to_json(orient="index"))
    for options in (
        advised(refusal(read, path), "player", 1),
        {"player": "inner", "question": "outer"},
        {"player": "index"},
    ):
        assert read(path, **options).accuracy.to_dict() == ACCURACY


def test_nested_players_with_odd_names_or_no_answers(write):
    data = read(write("t.json", json.dumps({"agent": ANSWERS["x"], "y": ANSWERS["y"], "z": {}})))
    assert (data.players, data.trials.sum(axis=1).tolist()) == (("agent", "y", "z"), [3, 3, 0])
    error = refusal(read, path := write("t.json", '{"x": {"y": 9}, "y": {"x": 1}}'))
    wins = [read(path, **advised(error, "winner", at)).wins.loc["x", "y"] for at in (0, 1)]
    assert wins == [9, 1]


def test_the_public_nested_file(shared):
    data = read(shared / "swebench-nested.json")
    assert (data.successes.sum(axis=1).tolist(), data.warnings) == ([325, 299, 324, 353], ())


@pytest.mark.parametrize("name", ["{}/results.jsonl", "{0}/out-{0}-0501.jsonl"])
def test_a_folder_for_each_model(write, tmp_path, name):
    for model, scores in ANSWERS.items():
        lines = [json.dumps({"id": q, "correct": score}) for q, score in scores.items()]
        write(name.format(model), "\n".join(lines))
    assert read(tmp_path).accuracy.to_dict() == ACCURACY


def test_folders_that_hold_several_tables_need_a_pattern(write, tmp_path):
    for model, scores in ANSWERS.items():
        write(f"{model}/config.json", '{"temperature": 0}')
        write(f"{model}/results.json", json.dumps({q: {"score": s} for q, s in scores.items()}))
    with pytest.raises(InputError, match=r"\{player\}/results.json"):
        read(tmp_path)
    assert read(tmp_path / "*/results.json").accuracy.to_dict() == ACCURACY


def test_a_folders_own_table_comes_before_reports_below_it(shared, write, tmp_path):
    write("games.csv", "winner,loser\nx,y\n")
    for report in (shared / "harnesses/swebench").iterdir():
        write(f"old/{report.name}", report.read_bytes())
    assert read(tmp_path).players == ("x", "y")


def game(white, black, result, date="2024.03.15", moves="1. e4 e5"):
    tags = {"Event": "?", "Date": date, "White": white, "Black": black, "Result": result}
    return "".join(f'[{k} "{v}"]\n' for k, v in tags.items()) + f"\n{moves} {result}\n\n"


def test_pgn(write):
    comment = '1. e4 {as in\n[White "z"]\n[%clk 0:03:00]} e5 ; a { in a remark\n'
    games = game('A \\"B\\"', "C, D", "1-0", moves=comment) + game("C, D", "E", "1/2-1/2")
    data = read(write("t.pgn", games + game("E", "C, D", "*")), drop_missing=True)
    assert (data.players, data.outcome.tolist()) == (('A "B"', "C, D", "E"), [1, 0])
    assert str(data.dates[0]).startswith("2024-03-15")
    assert read(write("t.pgn", games + game("E", "F", "0-1", "1990.??.??"))).dates is None


def test_pgn_beside_other_files(write, tmp_path):
    paths = (
        write("a.pgn", game("x", "y", "1-0")),
        write("b.pgn", game("x", "y", "1-0", "2024.??.??")),
    )
    with pytest.raises(InputError, match="no date column"):
        read(paths)
    assert len(read(paths, ignore="Date")) == 2
    write("games.csv", "winner,loser\nx,y\n")
    assert len(read(tmp_path)) == 1


def test_the_public_pgn_file(shared):
    table = read(shared / "tcec-cup-final.pgn").win_table()
    assert sorted(table.wins.sum(axis=1) + table.ties.sum(axis=1) / 2) == [5.5, 6.5]
