import json
import pickle
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import credrank as cr
from credrank.readers.formats.table import frame_table
from credrank.readers.tables.long import long_rows

SUBJECTS = {"q": "math", "r": "law", "s": "math", "t": "law", "u": "math"}
LABELS = list(SUBJECTS.values())
LONG = pd.DataFrame(
    [(model, q, subject, int(model == "x")) for model in "xy" for q, subject in SUBJECTS.items()],
    columns=["model", "question", "subject", "score"],
)
WIDE = LONG.pivot(index=["question", "subject"], columns="model", values="score").reset_index()
GAMES = pd.DataFrame({"a": "x", "b": "y", "winner": "left", "subject": LABELS})
COUNTS = GAMES.drop(columns="winner").assign(wins_a=[1, 2, 3, 4, 5], wins_b=1)
SCORES = np.array([[1] * 5, [0] * 5])


def suggested(data):
    return [note for note in data.notes if "--category" in note]


def assert_labelled(data):
    assert (list(data.categories), list(data.categories.categories)) == (LABELS, ["math", "law"])
    assert "2 categories" in data.describe()
    assert not suggested(data)


@pytest.mark.parametrize("frame", [LONG, WIDE, GAMES, COUNTS])
def test_a_column_is_suggested_and_then_named_while_reading_or_later(frame, write):
    plain = cr.read(frame)
    assert (plain.categories, plain.warnings) == (None, ())
    assert "category='subject'" in suggested(plain)[0]
    assert cr.read(plain) is plain
    assert not suggested(cr.read(frame, ignore=["subject"]))
    assert not suggested(cr.read(frame, cluster="subject"))
    for source in (frame, write("t.csv", frame.to_csv(index=False)), plain):
        assert_labelled(cr.read(source, category="Subject"))
    if frame is not WIDE:
        assert_labelled(type(plain).from_frame(frame, category="subject"))
    with pytest.raises(cr.InputError, match=r"no column 'topic' for category=.*'subject'"):
        cr.read(frame, category="topic")


def test_labels_from_outside_the_table():
    bare, about = LONG.drop(columns="subject"), LONG[["question", "subject"]][4::-1]
    for labels in (SUBJECTS, SUBJECTS.get, pd.Series(SUBJECTS)[::-1], pd.Categorical(LABELS)):
        assert_labelled(cr.read(bare, category=labels))
    assert_labelled(cr.read(bare, metadata=about, category="subject"))
    assert_labelled(cr.read(SCORES, category=LABELS))
    assert_labelled(cr.Responses.from_array(SCORES, category=pd.Categorical(LABELS)))
    array = xr.DataArray(SCORES, {"kind": ("question", LABELS)}, ("model", "question"))
    assert_labelled(cr.read(array, category="kind"))


def test_columns_join_and_clusters_stay_apart():
    frame = pd.concat([GAMES.assign(year=2020.0), GAMES.assign(year=2021.0)])
    data = cr.read(frame, category="subject,year", cluster="year")
    assert list(data.categories.categories) == ["math/2020", "law/2020", "math/2021", "law/2021"]
    assert data.clusters.tolist() == [0] * 5 + [1] * 5


def totals(table):
    return pd.Series(table.wins_a).groupby(np.array(table.categories)).sum().to_dict()


@pytest.mark.parametrize("lazy", [duckdb.from_df, lambda frame: pl.from_pandas(frame).lazy()])
def test_a_lazy_frame_is_counted_by_category(lazy):
    assert totals(cr.read(lazy(GAMES), category="subject")) == {"math": 3, "law": 2}
    assert totals(cr.read(lazy(COUNTS), category="subject")) == {"math": 9, "law": 6}
    assert_labelled(cr.read(lazy(LONG), category="subject"))
    assert suggested(cr.read(lazy(GAMES))) == suggested(cr.read(GAMES))
    with pytest.raises(cr.InputError, match="category= must name a column"):
        cr.read(lazy(GAMES), category=np.array(LABELS))


def test_tables_add_and_merge_by_the_names_of_their_categories():
    other = COUNTS.assign(subject=["art", "law", "art", "law", "law"])
    first, second = (cr.read(each, category="subject") for each in (COUNTS, other))
    for table in (first + second, cr.read([COUNTS, other], category="subject")):
        assert totals(table) == {"math": 9, "law": 17, "art": 4}
    assert totals(cr.read([GAMES, COUNTS], category="subject")) == {"math": 12, "law": 8}
    with pytest.raises(cr.InputError, match="with categories cannot be added to one without"):
        first + cr.read(COUNTS)


def test_rows_in_different_categories_are_no_mirror_images(read_csv):
    text = "a,b,wins_a,wins_b,topic / x,y,3,1,law / y,x,1,3,art"
    assert totals(read_csv(text, category="topic")) == {"law": 3, "art": 1}


@pytest.mark.parametrize("frame", [LONG, GAMES, COUNTS])
def test_the_field_is_frozen_and_a_part_keeps_unused_labels(frame):
    data = cr.read(frame, category="subject")
    with pytest.raises(ValueError, match="read-only"):
        data.categories[0] = "law"
    part = data.take(np.array([1, 3]))
    assert (part.categories.codes.tolist(), part.categories.dtype) == (
        [1, 1],
        data.categories.dtype,
    )
    assert_labelled(pickle.loads(pickle.dumps(data)))
    assert list(replace(data, categories=[2.0, 1, "2", " 1", 1]).categories) == list("21211")
    with pytest.raises(cr.InputError, match=r"category of \w+ 2 is missing"):
        replace(data, categories=["a", " ", "b", None, "a"])


@pytest.mark.parametrize(
    ("source", "category", "cause"),
    [
        (LONG.assign(subject=LABELS + ["law"] * 5), "subject", "'q' is in two categories"),
        (LONG.assign(subject=[None, *LABELS[1:]] * 2), "subject", "row 1: column 'subject' is em"),
        (GAMES.assign(subject=[*LABELS[:4], ""]), "subject", "row 5: column 'subject' is empty"),
        (LONG, {"q": "law"}, "Question 'r' has no 'category'"),
        (LONG.assign(subject="law"), "subject", "the one category 'law'"),
        (LONG, "question", "5 categories for 5 questions"),
        (np.ones((2, 40)), np.arange(40) % 35, "35 categories for 40 questions"),
        (np.ones((2, 4004)), np.arange(4004) % 1001, "1,001 categories; the limit is 1,000"),
        (SCORES, ["law", "math"], "one label for each question"),
        (SCORES, "subject", "no metadata 'subject'"),
    ],
)
def test_errors_name_the_cause(source, category, cause):
    with pytest.raises(cr.InputError, match=cause):
        cr.read(source, category=category)


@pytest.mark.parametrize("models", [2, 50])
def test_ids_are_refused_before_the_table_is_loaded(models):
    question, model = np.divmod(np.arange(200_000), models)
    table = frame_table(
        pd.DataFrame({"model": model, "qid": question, "uid": question, "score": 1})
    )
    limits = []

    def fetch(positions, limit):
        limits.append(limit)
        return table.fetch(positions, limit)

    with pytest.raises(cr.InputError, match=r"first 100?,000 rows, 'uid' gives \S+ categories"):
        long_rows(replace(table, fetch=fetch), {"category": "uid"})
    assert None not in limits


def test_categories_that_take_turns_are_not_mistaken_for_ids():
    question, model = np.divmod(np.arange(40_000), 200)
    frame = pd.DataFrame({"model": model, "qid": question, "kind": question % 50, "score": 1})
    assert "50 categories" in cr.read(frame, category="kind").describe()


def test_a_harness_gives_its_tasks_and_metadata(shared):
    folder = shared / "lm-eval" / "subtasks"
    plain, data = cr.read(folder), cr.read(folder, category="task")
    assert suggested(plain)
    assert list(data.categories) == [name.split("/")[0] for name in data.questions]
    assert data.warnings == plain.warnings
    reports = cr.read(shared / "harnesses" / "swebench", category="repo")
    assert (reports.categories == "django/django").sum() == 231


def test_logs_that_disagree_on_a_category_are_refused(shared, write):
    folder = shared / "lm-eval" / "subtasks"
    paths = [write(path.name, path.read_bytes()) for path in folder.glob("results*")]
    for place, path in enumerate(folder.glob("*health*")):
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        for line in lines:
            line["doc"]["level"] = f"level {place}"
        paths.append(write(path.name, "\n".join(map(json.dumps, lines))))
    with pytest.raises(cr.InputError, match="is in two categories"):
        cr.read(paths, run="all", category="level")
    questions = cr.read(paths, run="all").questions
    about = pd.DataFrame({"id": questions, "level": np.arange(len(questions)) % 2})
    assert "2 categories" in cr.read(paths, run="all", category="level", metadata=about).describe()


def test_mmlu_pro(shared):
    data = cr.read(shared / "mmlu-pro.csv", category="category", ignore=["src"])
    frame = pd.read_csv(shared / "mmlu-pro.csv", usecols=["category"])
    assert list(data.categories) == list(frame["category"])
    assert (len(data.players), data.warnings) == (29, ())
