import json

import pandas as pd
import pytest

import credrank as cr
from credrank.errors import InputError

PASSAGES = {"q": "p1", "r": "p2", "s": "p1"}
LONG = pd.DataFrame(
    [(model, q, p, int(model == "x")) for model in "xy" for q, p in PASSAGES.items()],
    columns=["model", "question", "passage", "score"],
)
WIDE = LONG.pivot(index=["question", "passage"], columns="model", values="score").reset_index()
GAMES = pd.DataFrame({"a": "x", "b": "y", "winner": "left", "passage": PASSAGES.values()})


@pytest.mark.parametrize(
    "frame", [LONG, WIDE, GAMES, GAMES.drop(columns="winner").assign(wins_a=3, wins_b=1)]
)
def test_built_data_is_clustered_by_a_column_that_had_no_role(frame):
    data = cr.read(frame)
    assert (data.clusters, list(data.metadata["passage"])) == (None, ["p1", "p2", "p1"])
    for source in (frame, data):
        assert cr.read(source, cluster="Passage").clusters.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match=r"no metadata 'topic'.*It has 'passage'"):
        cr.read(data, cluster="topic")


@pytest.fixture
def py_irt(write):
    lines = [{"subject_id": name, "responses": dict.fromkeys(PASSAGES, 1)} for name in "xy"]
    return write("t.jsonl", "\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize(
    "cluster", [PASSAGES, PASSAGES.get, pd.Series(PASSAGES)[::-1], ["p1", "p2", "p1"]]
)
def test_clusters_for_a_file_that_has_no_columns(py_irt, cluster):
    assert cr.read(py_irt, cluster=cluster).clusters.tolist() == [0, 1, 0]


def test_a_table_of_the_questions(py_irt, write):
    path = write("about.csv", "id,passage\ns,p1\nr,p2\nq,p1\nunasked,p3\n")
    for source in (py_irt, LONG.drop(columns="passage")):
        assert cr.read(source, metadata=path, cluster="passage").clusters.tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="Question 'r' has no 'passage'"):
        cr.read(py_irt, metadata=write("some.csv", "id,passage\nq,p1\n"), cluster="passage")
    with pytest.raises(InputError, match="labels none of the questions"):
        cr.read(py_irt, metadata=write("other.csv", "id,passage\nz,p1\n"))


def test_a_saved_fit_keeps_clusters_and_notes_but_no_unused_column(tmp_path):
    data = cr.read(LONG.assign(remark="private"))
    fit = cr.fit(data, cluster="passage", draws=50, tune=50, chains=1)
    fit.save(tmp_path / "fit.nc")
    loaded = cr.load(tmp_path / "fit.nc")
    assert (loaded.data.notes, loaded.provenance) == (data.notes, fit.provenance)
    assert (loaded.data.clusters.tolist(), dict(loaded.data.metadata)) == ([0, 1, 0], {})
