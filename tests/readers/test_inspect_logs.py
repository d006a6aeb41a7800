import json
import shutil

import numpy as np
import pytest

from credrank.errors import InputError
from credrank.readers.harnesses.inspect_logs import zipfile
from credrank.readers.source import read


@pytest.fixture
def folder(logs, tmp_path):
    return shutil.copytree(logs / "inspect", tmp_path / "inspect")


def rerun(folder, status="success", value="I", **spec):
    """Add a later log of the strong model, with one grade throughout."""
    log = json.loads((folder / "strong.json").read_text())
    log["status"], log["results"] = status, None
    log["eval"] |= {"created": "2099-01-01T00:00:00+00:00", "task_id": "again", **spec}
    for sample in log["samples"]:
        sample["scores"]["match"]["value"] = value
        sample["uuid"] += "again"
    (folder / "again.json").write_text(json.dumps(log))


@pytest.mark.parametrize(
    ("scorer", "metric"),
    [("match", None), ("graded", None), ("parts", "right"), ("parts", "short")],
)
def test_accuracy_equals_the_mean_that_inspect_reported(logs, scorer, metric):
    with zipfile.ZipFile(logs / "inspect/weak.eval") as archive:
        headers = [json.loads(archive.read("header.json"))]
    headers.append(json.loads((logs / "inspect/strong.json").read_text()))
    reported = {
        header["eval"]["model"]: score["metrics"]["mean" if metric else "accuracy"]["value"]
        for header in headers
        for score in header["results"]["scores"]
        if score["name"] == (metric or scorer)
    }
    data = read(logs / "inspect", scorer=scorer, metric=metric)
    assert data.accuracy.to_dict() == pytest.approx(reported)


def test_epochs_are_trials_and_errored_or_unscored_samples_are_missing(logs):
    data = read(logs / "inspect", scorer="graded")
    weak = data.scores[data.players.index("mockllm/weak")]
    np.testing.assert_array_equal(weak, [[0.5, 1], [1, 0], [np.nan, np.nan], [1, np.nan]])
    assert "'mockllm/weak' has no score for 3 of 8 samples: 2 unscored, 1 errored" in str(
        data.notes
    )


def test_several_scorers_need_a_choice(logs):
    with pytest.raises(InputError, match=r"'match', 'graded', 'parts'.*--scorer match"):
        read(logs / "inspect")


def test_a_repeated_run_adds_trials_unless_one_is_chosen(folder):
    rerun(folder)
    for run, accuracy in [(None, 0.375), ("first", 0.75), ("latest", 0)]:
        assert read(folder, scorer="match", run=run).accuracy["mockllm/strong"] == accuracy


def test_a_run_with_other_task_arguments_is_not_a_repeat(folder):
    rerun(folder, task_args={"level": 2})
    with pytest.raises(InputError, match="level: None or 2"):
        read(folder, scorer="match")
    assert read(folder, scorer="match", run="level=None").accuracy["mockllm/strong"] == 0.75


def test_a_failed_run_gives_way_to_a_finished_one_and_a_copy_counts_once(folder):
    rerun(folder, status="error")
    shutil.copy(folder / "strong.json", folder / "copy.json")
    data = read(folder, scorer="match")
    assert (data.accuracy["mockllm/strong"], data.trials.max()) == (0.75, 2)
    assert "did not finish" in str(data.notes)


def test_an_unknown_grade_is_an_error_and_not_wrong(folder):
    rerun(folder, value="maybe")
    with pytest.raises(InputError, match=r"again.json: sample 1 has the score <hidden>"):
        read(folder, scorer="match")


def test_a_run_that_was_killed_is_read_from_its_journal(logs, folder):
    with (
        zipfile.ZipFile(logs / "inspect/weak.eval") as whole,
        zipfile.ZipFile(folder / "weak.eval", "w") as killed,
    ):
        for name in set(whole.namelist()) - {"header.json", "summaries.json"}:
            killed.writestr(name, whole.read(name))
    data = read(folder, scorer="match")
    assert data.accuracy["mockllm/weak"] == 0.625
    assert "its status is 'started'" in str(data.notes)


def test_logs_do_not_merge_with_those_of_another_harness(logs):
    with pytest.raises(InputError, match="cannot be merged"):
        read(logs)
