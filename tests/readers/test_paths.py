"""Paths that vary in several parts, and the patterns that name them."""

import json
import re

import pytest

import credrank as cr
from tests.hints import advised, refusal

SCORES = {
    ("ash", "one"): "110",
    ("ash", "two"): "111",
    ("fir", "one"): "000",
    ("fir", "two"): "010",
}
ACCURACY = pytest.approx({"ash": 5 / 6, "fir": 1 / 6})


@pytest.fixture
def tree(write, tmp_path):
    def tree(form, header="id,score"):
        for (player, part), scores in SCORES.items():
            rows = [f"{number},{score}" for number, score in enumerate(scores)]
            write(form.format(player, part), "\n".join([header, *rows]))
        return tmp_path

    return tree


@pytest.mark.parametrize("form", ["{}/{}/results.csv", "{}/{}.csv"])
def test_two_varying_parts_are_questioned_and_each_pattern_works(tree, form):
    error = refusal(cr.read, pattern := tree(form) / form.format("*", "*"), trial="file")
    trials, subjects, turned = map(cr.read, re.findall(r"'([^']*\{player\}[^']*)'", error.hint))
    assert (trials.accuracy.to_dict(), trials.scores.shape) == (ACCURACY, (2, 3, 2))
    assert (subjects.accuracy.to_dict(), subjects.scores.shape) == (ACCURACY, (2, 6, 1))
    assert list(subjects.categories.categories) == list(turned.players) == ["one", "two"]
    assert len(cr.read(pattern, **advised(error, "player")).players) == 4


def test_the_pattern_that_a_folder_suggests_works(tree, write):
    write("ash/one/meta.json", "{}")
    (pattern,) = re.findall(r"'([^']*)'", refusal(cr.read, tree("{}/{}/results.csv")).hint)
    assert cr.read(pattern).accuracy.to_dict() == ACCURACY


@pytest.mark.parametrize(
    ("pattern", "options", "shape"),
    [
        ("{model}_run-{seed}.csv", {}, (2, 3, 2)),
        ("{player}_run-{subject}.csv", {}, (2, 6, 1)),
        ("{player}_run-{area}.csv", {"cluster": "area"}, (2, 6, 1)),
        ("{player}_run-{tone}.csv", {"player": "player,tone"}, (4, 3, 1)),
        ("{who}_run-{turn}.csv", {"player": "who", "trial": "turn"}, (2, 3, 2)),
    ],
)
def test_a_part_plays_the_role_of_its_name_or_the_one_given(tree, pattern, options, shape):
    assert cr.read(tree("{}_run-{}.csv") / pattern, **options).scores.shape == shape


def test_a_part_that_has_no_role_is_not_pooled(tree):
    for pattern in ("{player}/*.csv", "{player}/{tone}.csv"):
        assert "{trial}" in refusal(cr.read, tree("{}/{}.csv") / pattern).hint


def test_a_pattern_that_fits_in_two_ways(tree):
    assert "two ways" in refusal(cr.read, tree("{}_x_{}.csv") / "{player}_{trial}.csv").cause


def test_each_side_of_a_diff_may_be_a_pattern(tree):
    root = tree("{}/{}.csv")
    diff = cr.diff(root / "ash/{category}.csv", root / "fir/{category}.csv")
    assert (diff.baseline, diff.candidate) == ("ash", "fir")
    assert diff.by_category()["regressed"].to_dict() == {"one": 2, "two": 2}


def test_a_file_for_each_answer(write, tmp_path):
    for (player, question), scores in SCORES.items():
        write(f"{player}/{question}/result.json", json.dumps({"passed": scores[2] == "1"}))
    data = cr.read(tmp_path / "{player}/{question}/result.json")
    assert (data.questions, data.accuracy.tolist()) == (("one", "two"), [0.5, 0])


def test_a_part_is_the_category_of_matches(write, tmp_path):
    for surface in ("clay", "grass"):
        write(f"{surface}.csv", "winner,loser\nx,y\ny,x")
    assert list(cr.read(tmp_path / "{category}.csv").categories) == ["clay"] * 2 + ["grass"] * 2


def test_evalscope_needs_a_pattern_and_a_score(write, tmp_path):
    for (player, subset), scores in SCORES.items():
        rows = [
            {"index": n, "input": f"{subset} number {n}", "target": "A"}
            | {"sample_score": {"score": {"value": {"acc": float(score)}}, "sample_id": n}}
            for n, score in enumerate(scores)
        ]
        for row in rows:
            row["sample_score"]["group_id"] = row["index"]
        rows += [row | {"index": row["index"] + 3} for row in rows]
        write(f"{player}0101/reviews/{player}/arc_{subset}.jsonl", "\n".join(map(json.dumps, rows)))
    pattern = tmp_path / "*/reviews/{player}/{subset}.jsonl"
    data = cr.read(pattern, score="sample_score.score.value.acc")
    assert (data.accuracy.to_dict(), data.scores.shape) == (ACCURACY, (2, 6, 2))
    assert list(data.metadata) == ["subset"]


def test_patterns_with_no_player_are_named_after_their_folders(tree):
    root = tree("{}/{}.csv")
    for source in (root / "*/{trial}.csv", [root / "ash/{trial}.csv", root / "fir/{trial}.csv"]):
        assert cr.read(source).accuracy.to_dict() == ACCURACY
    assert cr.diff(root / "ash/one.csv", root / "fir/{trial}.csv").summary()["regressed"] == 2
