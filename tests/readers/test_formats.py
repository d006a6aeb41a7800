import gzip
import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import credrank as cr
from credrank.errors import InputError
from credrank.readers.formats import delimited, json_files
from credrank.readers.source import read

NAMES = ["007", "1.10", "NA", "None", "1.1", "7", "true", "2024-01-01", "#1", "a, b", 'é "c"']
WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.CSV": lambda frame, path: frame.to_csv(path),
    "t.tsv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "t [1].parquet": lambda frame, path: frame.to_parquet(path),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.jsonlines": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "columns.json": lambda frame, path: frame.to_json(path),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
    "table.json": lambda frame, path: frame.to_json(path, orient="table"),
}
CLEAN = "model,question,score\nAsh Large,q,0.5\nBéla,q,1\nAsh Large,r,0\nBéla,r,0.25\n"


@pytest.mark.parametrize("name", WRITERS)
def test_names_stay_text_in_every_format(tmp_path, name):
    frame = pd.DataFrame({"home": NAMES[:-1], "away": NAMES[1:], "winner": NAMES[1:]})
    WRITERS[name](frame, tmp_path / name)
    data = read(tmp_path / name, keep=["NA", "None"])
    assert data.players == tuple(NAMES)
    assert data.outcome.tolist() == [-1] * len(frame)


@pytest.mark.parametrize("spelling", ["m{}", "m{:02}"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_ladder_does_not_depend_on_how_its_names_sort(read_csv, spelling, order):
    names = [spelling.format(number) for number in range(1, 13)][::order]
    rows = [f"{names[i]},{names[j]},{j - i},1" for i in range(12) for j in range(i + 1, 12)]
    wins = read_csv(" / ".join(["a,b,wins_a,wins_b", *rows])).wins
    steps = np.arange(12) - np.arange(12)[:, None]
    assert list(wins) == names
    assert np.array_equal(wins, np.where(steps < 0, 1, steps))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ", ").replace("q,", '"q",'),
        CLEAN.replace("\n", ",\n") + ",,,\n",
        CLEAN.replace("1\n", "1\n\n  \n,,\n"),
        CLEAN.replace("model,question,score", "Model , QUESTION,Score "),
        CLEAN.replace("Ash ", " Ash\u00a0", 1).replace("é", "e\u0301", 1),
        "Results, final\n\nDate:,2024-01-01\n" + CLEAN,
        "# Results by model, question and score, in May\n" + CLEAN,
        "# " + CLEAN,
        CLEAN.replace("1\n", "1,,,\n").replace("25\n", "25,,,,,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ',"two\nlines, and ""more"""\n'),
    ],
)
def test_a_messy_file_gives_the_clean_result(write, text):
    data = read(write("t.csv", text))
    assert (data.players, data.questions) == (("Ash Large", "Béla"), ("q", "r"))
    assert data.mean_scores.tolist() == [[0.5, 0], [1, 0.25]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_states_the_encoding(write, encoding):
    assert read(write("t.csv", "\ufeff" + CLEAN, encoding)).players == ("Ash Large", "Béla")


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_another_encoding_must_be_stated(write, encoding):
    path = write("t.csv", CLEAN, encoding)
    with pytest.raises(InputError, match=r"not UTF-8.*--encoding cp1252"):
        read(path)
    assert read(path, encoding=encoding).players[1] == "Béla"
    with pytest.raises(InputError, match="not a known text encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "t.csv: The file is empty"),
        ("t.csv", "winner,loser\n", "no complete rows"),
        ("t.csv", "winner,loser\nx,y\nSmith, J,y\n", "row 2 has more cells than the header"),
        ("t.csv", "Title\nwinner,loser\nx,y\nx,y,z,w\n", "row 2 has more cells than the header"),
        ("t.csv", 'winner,loser,note\nx,y,"oops\nx,y,\n', "quote on line 2 is never closed"),
        ("t.csv", 'winner,loser\n"x,y\nx,y\n"y,x\nx,y\n', "line 2 joins .* line 4"),
        ("t.csv", 'winner,loser,note\nx,y,"so\nx,y,\ny,x,"close\n', "line 2 joins .* line 4"),
        ("t.pgn", "1. e4 e5 *", "no game with tags"),
        ("t.pgn", '[Event "a"]\n1. e4 {so\n[Event "b"]\n', "comment from line 2 runs into"),
        ("t.csv", "a,b,winner\nx,y,model_a\nx,y,tie (bothbad)\nx,y,\n", "row 3: .* is empty"),
        ("t.csv", "winner,loser\0\n", "NUL.*--encoding"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read t.csv.gz"),
        ("t.csv.gz", CLEAN, "Cannot read t.csv.gz"),
        ("t.jsonl", '{"a": 1}\n\n{"a": 1,}\n', "Line 3, .* not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[1]\n', "row 2 is not a JSON object"),
        ("t.json", '{\n"a": 1\n"b": 2}', "Line 3, .* not valid JSON"),
        ("t.json", '{"a": 1}', "keys 'a', is not a table"),
        ("t.json", "[]", "no rows"),
        ("t.json", "[" * 100_000, "too deep"),
        ("t.parquet", CLEAN, "not valid Parquet"),
        ("t.xlsx", CLEAN, "not a workbook"),
        ("t.npy", CLEAN, "not a NumPy array"),
        ("t.npz", CLEAN, "not a NumPy array"),
        ("t.eval", CLEAN, "not a whole Inspect log"),
        ("t.pkl", CLEAN, "not known by its ending"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gets_a_message(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, content))


def test_a_workbook_with_two_tables_needs_a_choice(tmp_path):
    games = pd.DataFrame({"winner": [1, 2], "loser": [2, "x"]})
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Read me"]}).to_excel(book, sheet_name="About")
        games.to_excel(book, sheet_name="May", startrow=3, startcol=2, index=False)
    assert read(path).players == ("1", "2", "x")
    with pd.ExcelWriter(path, mode="a") as book:
        games[:1].to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet May"):
        read(path)
    assert len(read(path, sheet="June")) == 1


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl.gz", "t [1].parquet"])
def test_chunks_join_up_and_only_the_covariates_asked_for_load(tmp_path, monkeypatch, name):
    monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", 1)
    monkeypatch.setattr(json_files, "_CHUNK_ROWS", 1_000)
    rows = np.arange(3_000)
    frame = pd.DataFrame({"winner": 300 - rows // 10, "loser": "z", "x": rows / 4, "y": 1})
    WRITERS[name](frame, tmp_path / name)
    data = read(tmp_path / name, covariates=["x"])
    assert [data.players[a] for a in data.a] == frame["winner"].astype(str).tolist()
    assert {name: list(x) for name, x in data.covariates.items()} == {"x": list(rows / 4)}


def test_a_table_of_very_many_columns(read_csv):
    scores = np.random.default_rng(0).integers(2, size=(2, 2_100))
    rows = [["model", *range(2_100)], ["x", *scores[0]], ["y", *scores[1]]]
    data = read_csv(" / ".join(",".join(map(str, row)) for row in rows))
    assert np.array_equal(data.mean_scores, scores)
    for fault, cause in ((",,1", "row 2 has more cells"), (',"', "line 3 is never closed")):
        with pytest.raises(InputError, match=cause):
            read_csv(" / ".join(",".join(map(str, row)) for row in rows) + fault)


def test_a_key_that_first_appears_on_the_last_line_is_read(write):
    records = [{"question": number, "x": 1, "y": 0} for number in range(5_000)]
    records[-1]["late"] = 1
    assert read(write("t.jsonl", "\n".join(map(json.dumps, records)))).players == ("x", "y", "late")


@pytest.mark.parametrize("name", ["t.csv", "lines.json"])
def test_long_texts_are_not_kept(tmp_path, name):
    frame = pd.DataFrame(
        {"winner": "x", "loser": "y", "reply": [f"{n:>4000}." for n in range(5_000)]}
    )
    WRITERS[name](frame, tmp_path / name)
    read(tmp_path / name)
    tracemalloc.start()
    read(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / name).stat().st_size / 4


GAME = '[Event "E"]\n[White "{}"]\n[Black "y"]\n[Result "1-0"]\n\n1. e4 1-0\n\n'


@pytest.mark.parametrize(
    ("text", "encoding", "white"),
    [
        (GAME.format("Hübner"), "latin-1", "Hübner"),
        (GAME.format("Hübner"), "utf-8", "Hübner"),
        (GAME.format("x\\\\"), "utf-8", "x\\"),
        (GAME.format('x \\"X\\"'), "utf-8", 'x "X"'),
        (GAME.format("x").replace('"y"]', '"y"] ; was [Black "z"]'), "utf-8", "x"),
        (GAME.format("x").replace("White ", "White\n"), "utf-8", "x"),
    ],
)
def test_pgn_is_read_as_its_standard_says(write, text, encoding, white):
    data = read(write("g.pgn", text * 2, encoding))
    assert (data.players, data.outcome.tolist()) == ((white, "y"), [1, 1])


@pytest.mark.parametrize("result", ['"0-0"]', '"1-0"]\n[Termination "unplayed"]'])
def test_a_chess_game_that_nobody_played_is_none(write, result):
    text = GAME.format("x") + GAME.format("z").replace('"1-0"]', result)
    assert read(write("g.pgn", text)).players == ("x", "y")


def test_unclosed_pgn_tags_are_refused(write):
    with pytest.raises(InputError, match="The tag on line 1"):
        read(write("g.pgn", '[A "' * 25_000))


def test_no_header_is_taken_from_inside_a_quoted_cell(write):
    rows = [f'{who},"Passage\nmodel, question, score, a, b\nend",1' for who in "xy"]
    path = write("t.csv", "\n".join(["who,context,mark", *rows]))
    with pytest.raises(InputError, match="The columns: 'who', 'context', 'mark'"):
        read(path)


@pytest.mark.parametrize("number", ["1,250.5", "1.250,5"])
def test_a_number_with_both_marks_has_one_meaning(write, number):
    data = read(write("t.csv", f"question;x;y\nq;{number};900"), better="higher")
    assert data.scores.ravel().tolist() == [1250.5, 900]


def test_parquet_keeps_long_ids_beside_a_null_and_reads_binary_names(tmp_path):
    ids = pa.array([2**53, 2**53 + 1, None])
    pq.write_table(pa.table({"winner": ids, "loser": [b"oak"] * 3}), tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet", drop_missing=True)
    assert data.players == (str(2**53), "oak", str(2**53 + 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", '{"x": {"q": 1, "q": 0}, "y": {"q": 1}}'),
        ("t.jsonl", '{"winner": "x", "loser": "y"}\n{"winner": "x", "loser": "y", "winner": "z"}'),
    ],
)
def test_a_key_that_an_object_has_twice_is_refused(write, name, text):
    with pytest.raises(InputError, match="twice"):
        read(write(name, text))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.jsonl.gz", "t.pgn.gz"])
@pytest.mark.parametrize("start", [b"", b"{\n"])
def test_a_line_past_the_limit_is_refused(write, monkeypatch, name, start):
    monkeypatch.setattr("credrank.readers.formats.text.MAX_LINE", 2**21)
    with pytest.raises(InputError, match="longer than the limit of 2 MB"):
        read(write(name, gzip.compress(start + b"a" * 2**23)))


def test_answers_that_are_nested_too_deep_are_refused(write):
    with pytest.raises(InputError, match="too deep"):
        cr.plan(
            [[1, 0], [0, 1]],
            budget=1,
            answers=write("a.json", '{"q":' * 100_000 + "1" + "}" * 100_000),
        )
