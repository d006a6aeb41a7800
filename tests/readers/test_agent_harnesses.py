"""Terminal-Bench, Harbor, deepeval, tau2-bench and BFCL: each mean is the tool's own."""

import json
import shutil

import numpy as np
import pytest

from credrank import diff
from credrank.readers.source import read
from tests.hints import refusal


@pytest.fixture
def public(shared):
    return shared / "harnesses"


def load(path):
    return json.loads(path.read_text())


def test_terminal_bench_entries_have_their_own_accuracy(public):
    entries = public / "terminal-bench"
    reported = {
        entry.name: [load(path)["accuracy"] for path in entry.glob("*/results.json")]
        for entry in entries.iterdir()
    }
    data = read(entries)
    assert data.describe() == "2 players x 80 questions x 3 trials"
    assert data.accuracy.to_dict() == pytest.approx({n: np.mean(v) for n, v in reported.items()})
    assert not data.warnings
    by_pattern = read(entries / "{player}/{trial}/results.json")
    assert by_pattern.accuracy.to_dict() == data.accuracy.to_dict()


def terminal_bench(write, folder, model, outcomes, accuracy=None):
    trials = [
        {"id": f"{folder}{n}", "trial_name": "t", "task_id": f"task-{n}", "is_resolved": resolved}
        for n, resolved in enumerate(outcomes)
    ]
    mean = sum(map(bool, outcomes)) / len(outcomes) if accuracy is None else accuracy
    write(f"{folder}/results.json", json.dumps({"id": "r", "results": trials, "accuracy": mean}))
    write(f"{folder}/run_metadata.json", json.dumps({"agent_name": "scout", "model_name": model}))
    write(f"{folder}/task-0/trial/results.json", json.dumps(trials[0]))


@pytest.mark.parametrize("parent", ["runs", "20300101_experiments"])
def test_terminal_bench_runs_of_two_models_in_one_folder(write, tmp_path, parent):
    terminal_bench(write, f"{parent}/1", "ash", [True, None])
    terminal_bench(write, f"{parent}/2", "birch", [True, True])
    assert read(tmp_path).accuracy.to_dict() == {"scout + ash": 0.5, "scout + birch": 1}
    terminal_bench(write, f"{parent}/2", "birch", [True, True], accuracy=0.4)
    assert "--reduce mean" in refusal(read, tmp_path).hint


def test_terminal_bench_agents_that_log_no_model_are_not_pooled(write, tmp_path):
    terminal_bench(write, "old/1", None, [True, False])
    terminal_bench(write, "new/1", None, [True, True])
    assert sorted(read(tmp_path).accuracy) == [0.5, 1]


def test_harbor_jobs_have_their_own_means(logs):
    reported = {
        " + ".join(key.split("__")[:2]): tally["metrics"][0]["mean"]
        for path in (logs / "harbor").glob("*/result.json")
        for key, tally in load(path)["stats"]["evals"].items()
    }
    data = read(logs / "harbor", missing="skip")
    assert data.describe().startswith("2 players x 4 questions x 2 trials")
    assert data.accuracy.to_dict() == pytest.approx(reported)


def test_an_early_harbor_counts_a_trial_with_no_reward_as_wrong(logs, write, tmp_path):
    for path in (logs / "harbor").glob("*/*/result.json"):
        trial = load(path)
        del trial["reward_valid"]
        write(str(path.relative_to(logs)), json.dumps(trial))
    assert read(tmp_path).accuracy.to_dict() == {"scout + ash": 6 / 8, "scout + birch": 2 / 8}


def test_deepeval_pairs_its_cases_by_their_input(public, write, tmp_path):
    (path,) = (public / "deepeval").iterdir()
    run = load(path)
    write("old.json", json.dumps(run))
    run["testCases"].reverse()
    for place, case in enumerate(run["testCases"]):
        case["name"], case["order"] = f"test_case_{place}", place
    write("new.json", json.dumps({"testRunData": run}))
    data = read(tmp_path)
    assert data.accuracy.to_dict() == {"new": 7 / 14, "old": 7 / 14}
    np.testing.assert_array_equal(*data.scores)
    assert run["testCases"][0]["input"] not in str(data.questions)
    for each in run["metricsScores"]:
        passes = read(tmp_path, metric=each["metric"]).accuracy["old"]
        mean = read(tmp_path, metric=f"{each['metric']} score").accuracy["old"]
        assert (passes, mean) == pytest.approx((each["passes"] / 14, np.mean(each["scores"])))


def test_tau2_agents_have_their_mean_reward(public, write, tmp_path):
    data = read(public / "tau2")
    assert data.describe() == "2 players x 10 questions x 2 trials"
    assert data.accuracy.tolist() == pytest.approx([0.6, 0.6])
    assert "agent=retry_agent" in data.players[1]
    for place, path in enumerate(sorted((public / "tau2").iterdir())):
        results = load(path)
        for each in results["simulations"] if place else ():
            if each["reward_info"]["reward"] == 0:
                each["termination_reason"] = "infrastructure_error"
        write(path.name, json.dumps(results))
    assert read(tmp_path, missing="skip").accuracy.max() == 1


@pytest.mark.parametrize("folder", ["bfcl", "bfcl/score"])
def test_bfcl_takes_its_passes_from_the_results(public, folder):
    data = read(public / folder)
    assert dict(zip(data.players, data.successes.sum(axis=1), strict=True)) == {
        "openai_gpt-oss-120b": 207,
        "openai_gpt-oss-20b": 209,
    }
    assert len(data.questions) == 258


def test_bfcl_with_no_results_says_what_it_lacks(write, tmp_path):
    write("score/ash/BFCL_v4_simple_score.json", '{"accuracy": 1.0, "correct_count": 2}')
    assert "lists only the failures" in refusal(read, tmp_path).cause


def test_terminal_bench_never_pools_two_snapshots(write, tmp_path):
    terminal_bench(write, "20300101_nightly/a", "oak-2029-05-13", [True, False])
    terminal_bench(write, "20300101_nightly/b", "oak-2029-11-20", [True, True])
    assert sorted(read(tmp_path).accuracy) == [0.5, 1]


@pytest.fixture
def harbor(logs, tmp_path):
    """Copy ash's job under another name, with a change to each trial."""

    def harbor(name, change=lambda trial: None):
        shutil.copytree(logs / "harbor/ash", tmp_path / name)
        for path in (tmp_path / name).glob("*/result.json"):
            trial = load(path)
            trial["id"] += name
            change(trial)
            path.write_text(json.dumps(trial))
        return tmp_path / name

    return harbor


@pytest.mark.parametrize(
    "change",
    [
        lambda trial: trial["config"]["agent"].update(skills=["git"]),
        lambda trial: trial["config"].update(extra_instructions=["Be brief."]),
    ],
)
def test_harbor_agents_differ_by_any_setting(harbor, change):
    assert len(read([harbor("a"), harbor("b", change)]).players) == 2


def test_a_harbor_trial_that_never_learned_its_version_is_the_same_agents(harbor, logs):
    def forget(trial):
        if trial["task_name"] == "task-3":
            trial["agent_info"]["version"] = "unknown"

    data = read([harbor("a", forget), logs / "harbor/birch"], missing="skip")
    assert data.accuracy["scout + ash"] == 0.75


def test_a_harbor_job_that_lacks_trials_is_a_warning(harbor, logs):
    shutil.rmtree((job := harbor("a")) / "task-3__7")
    assert "'a' did not finish" in read([job, logs / "harbor/birch"]).warnings[0]


def test_deepeval_runs_must_have_the_same_metrics(public, write):
    (path,) = (public / "deepeval").iterdir()
    run = load(path)
    for case in run["testCases"]:
        case["metricsData"].pop()
    assert "metrics" in refusal(diff, path, write("new.json", json.dumps(run))).cause


def test_a_copy_of_bfcls_files_counts_once(public, tmp_path):
    shutil.copytree(public / "bfcl", tmp_path / "copy")
    assert read([public / "bfcl", tmp_path / "copy"]).trials.max() == 1
