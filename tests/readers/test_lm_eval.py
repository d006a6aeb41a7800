import json
import math
import shutil

import pytest

from credrank.errors import InputError
from credrank.readers.source import read
from tests.hints import advised, refusal

CHOICE = {"task": "sums_choice", "metric": "acc"}


@pytest.fixture
def folder(logs, tmp_path):
    return shutil.copytree(logs / "lm-eval", tmp_path / "lm-eval")


def edit(folder, pattern, change):
    """Change the results, or each sample, of the second model."""
    (path,) = (folder / "dummy-2").glob(pattern)
    texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    records = [json.loads(text) for text in texts]
    for record in records:
        change(record)
    path.write_text("\n".join(map(json.dumps, records)))


@pytest.mark.parametrize(
    ("task", "metric", "name"),
    [
        ("sums_choice", "acc", "none"),
        ("sums_choice", "acc_norm", "none"),
        ("sums_written", "exact_match", "whole"),
        ("sums_written", "exact_match", "digits"),
    ],
)
def test_accuracy_equals_the_mean_that_the_harness_reported(logs, task, metric, name):
    files = [json.loads(path.read_text()) for path in logs.glob("lm-eval/*/results_*.json")]
    reported = {file["model_name"]: file["results"][task][f"{metric},{name}"] for file in files}
    data = read(logs / "lm-eval", task=task, metric=metric, filter=name)
    assert data.accuracy.to_dict() == pytest.approx(reported)


def test_two_filters_are_listed_and_are_never_two_trials(logs):
    with pytest.raises(InputError, match=r"filters 'whole', 'digits'.*--filter whole"):
        read(logs / "lm-eval")
    with pytest.raises(InputError, match=r"metrics 'acc', 'acc_norm'.*--metric acc"):
        read(logs / "lm-eval", filter="whole")
    data = read(logs / "lm-eval", filter="whole", metric="acc", task="sums_*", cluster="task")
    assert data.describe() == "2 players x 12 questions x 1 trial, 2 clusters"


def test_older_logs_that_do_not_name_their_filters(folder):
    edit(folder, "*written*", lambda line: (line.pop("filter"), line.pop("metrics")))
    accuracy = read(folder, task="sums_written", filter="whole").accuracy
    assert accuracy.tolist() == pytest.approx([2 / 3, 2 / 3])


def test_a_results_file_stands_for_its_samples(logs):
    assert read(sorted(logs.glob("lm-eval/*/results_*")), **CHOICE).trials.shape == (2, 6)


def test_runs_with_other_task_arguments_are_not_merged_silently(folder):
    edit(folder, "results*", lambda file: file["configs"]["sums_choice"].update(num_fewshot=5))
    with pytest.raises(InputError, match=r"num_fewshot: 0 or 5.*--run num_fewshot=0"):
        read(folder, **CHOICE)
    assert "different task arguments ('num_fewshot')" in str(
        read(folder, **CHOICE, run="all").notes
    )


def test_documents_that_changed_are_not_merged_silently(folder):
    edit(folder, "*choice*", lambda line: line["doc"].update(q=f"What is {line['doc']['q']}"))
    with pytest.raises(InputError, match=r"Document 0 of 'sums_choice' is not the same.*--run all"):
        read(folder, **CHOICE)
    data = read(folder, **CHOICE, run="all")
    assert data.trials.shape == (2, 6)
    assert "content of 6 questions" in str(data.notes)


def test_checkpoints_are_different_players_and_keys_stay_out_of_their_names(folder):
    arguments = "model=dummy-1,revision=step9,api_key=hush,batch_size=4"
    edit(folder, "results*", lambda file: file.update(model_name="dummy-1"))
    edit(folder, "results*", lambda file: file["config"].update(model_args=arguments))
    for run in (None, "latest"):
        assert read(folder, **CHOICE, run=run).players == ("dummy-1", "dummy-1 (revision=step9)")


def test_a_metric_that_is_no_score_is_passed_over_or_refused(folder):
    edit(folder, "*choice*", lambda line: line.update(acc_norm=[0, 1]))
    assert "metric='acc'" in read(folder, task="sums_choice").notes[0]
    with pytest.raises(InputError, match=r"acc_norm \[0, 1\], which is not one number"):
        read(folder, task="sums_choice", metric="acc_norm")
    edit(folder, "results*", lambda file: file["higher_is_better"]["sums_choice"].update(acc=False))
    with pytest.raises(InputError, match="lower is better"):
        read(folder, **CHOICE)


@pytest.mark.parametrize(
    ("removed", "cause"),
    [("samples_*", "--log_samples"), ("results_*", "no results_.* beside it to name its model")],
)
def test_a_folder_with_half_of_the_files(folder, removed, cause):
    for path in folder.rglob(removed):
        path.unlink()
    with pytest.raises(InputError, match=cause):
        read(folder)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"task": "mmlu"}, "no task 'mmlu'. The tasks: 'sums_choice', 'sums_written'"),
        ({"filter": "strict"}, "no filter 'strict'; use one of 'none', 'whole', 'digits'"),
        ({"run": "best"}, "'first', 'latest', 'all' or KEY=VALUE"),
        ({"run": "shots=5"}, "No run has the setting 'shots'"),
        ({"run": "num_fewshot=5"}, "Its values: '0'"),
        ({"scorer": "match"}, "--scorer.* cannot apply"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(logs, options, cause):
    with pytest.raises(InputError, match=cause):
        read(logs / "lm-eval", **options)


def same(one, other):
    return (one.players, one.questions, one.scores.tolist(), one.warnings) == (
        other.players,
        other.questions,
        other.scores.tolist(),
        other.warnings,
    )


def reshuffle(line):
    line["doc"] |= {"choices": line["doc"]["choices"][::-1], "label": 2 - line["doc"]["label"]}
    line["doc_hash"] = "other"


def bypass(line):
    line |= {"metrics": ["bypass", "acc"], "bypass": None}


@pytest.mark.parametrize(
    "change",
    [
        reshuffle,
        bypass,
        lambda line: line.update(acc=str(bool(line["acc"]))),
        lambda line: line.update(doc_id=5 - line["doc_id"]),
    ],
)
def test_what_changes_no_answer_changes_no_result(logs, folder, change):
    edit(folder, "*choice*", change)
    assert same(read(folder, **CHOICE), read(logs / "lm-eval", **CHOICE))


def test_images_are_logged_with_an_address_that_differs_by_run(logs, folder):
    for number, path in enumerate(folder.rglob("*choice*")):
        image = f'"doc": {{"image": "<PIL.Image.Image image mode=RGB size=2x2 at 0x7F{number}>", '
        text = path.read_text().replace('"doc": {', image)
        path.write_text(text.replace('"doc_hash": "', f'"doc_hash": "{number}'))
    assert same(read(folder, **CHOICE), read(logs / "lm-eval", **CHOICE))


def test_bypass_is_never_the_metric(folder):
    for path in folder.rglob("*choice*"):
        path.write_text(path.read_text().replace('"acc_norm"', '"bypass"'))
    assert "metric='acc'" in read(folder, task="sums_choice").notes[0]


@pytest.mark.parametrize("as_array", [False, True])
def test_early_samples_end_in_json_and_still_read_as_tables(logs, folder, as_array):
    for path in list(folder.rglob("*.jsonl")):
        text = path.read_text()
        path.with_suffix(".json").write_text(
            f"[{','.join(text.splitlines())}]" if as_array else text
        )
        path.unlink()
    data = read(folder, **CHOICE)
    assert same(data, read(logs / "lm-eval", **CHOICE))
    table = read(sorted(folder.rglob("*choice*")), question="doc_id", score="acc")
    assert table.accuracy.tolist() == data.accuracy.tolist()


def test_a_group_selects_its_tasks_at_any_depth(logs, folder):
    for path in folder.rglob("results*"):
        groups = {"suite": ["quiz"], "quiz": ["sums_choice"]}
        path.write_text(json.dumps(json.loads(path.read_text()) | {"group_subtasks": groups}))
    assert same(read(folder, task="suite", metric="acc"), read(logs / "lm-eval", **CHOICE))


@pytest.mark.parametrize(
    ("arguments", "variant"),
    [
        (
            {"model": "dummy-1", "chat_template_args": {"think": False}},
            "chat_template_args.think=False",
        ),
        ('model=dummy-1,extra={"api_key": "hush", "top_k": 5}', "extra.top_k=5"),
        ("model=dummy-1,add_bos_token=True,token=hush", "add_bos_token=True"),
        ("model=dummy-1,base_url=http://me:hush@b.example:1", "base_url=http://b.example:1"),
    ],
)
def test_every_argument_tells_systems_apart(folder, arguments, variant):
    edit(folder, "results*", lambda file: file.update(model_name="dummy-1"))
    edit(folder, "results*", lambda file: file["config"].update(model_args=arguments))
    assert read(folder, **CHOICE).players == ("dummy-1", f"dummy-1 ({variant})")


def test_a_setting_that_is_not_known_to_matter_is_questioned(folder):
    edit(
        folder,
        "results*",
        lambda file: file["configs"]["sums_choice"].update(target_delimiter=":", new=1),
    )
    error = refusal(read, folder, **CHOICE)
    assert "target_delimiter" in error.cause
    assert len(read(folder, **CHOICE, **advised(error, "run", -1)).players) == 2


def test_a_copied_run_counts_once_and_short_fields_are_metadata(folder):
    shutil.copytree(folder / "dummy-1", folder / "backup")
    data = read(folder, **CHOICE, category="a")
    lines = next(folder.rglob("*choice*")).read_text().splitlines()
    assert data.trials.max() == 1
    assert list(data.metadata["a"]) == [json.loads(line)["doc"]["a"] for line in lines]


def write_run(write, model, tasks, metric="acc", groups=None, higher=True):
    """Write the samples of each task, beside the score that the tool would state for it."""
    time = "2030-01-01T00-00-00.0"
    results = {
        "results": {task: {f"{metric},none": score} for task, (_, score) in tasks.items()},
        "group_subtasks": {group: list(tasks) for group in groups or {}},
        "higher_is_better": {task: {metric: higher} for task in tasks},
        "config": {"model": "hf"},
        "model_name": model,
    }
    results["results"] |= {name: {"acc,none": score} for name, score in (groups or {}).items()}
    for task, (values, _) in tasks.items():
        rows = [
            {"doc_id": n, "doc": {"text": f"{task} {n}"}, "filter": "none", metric: value}
            for n, value in enumerate(values)
        ]
        write(f"{model}/samples_{task}_{time}.jsonl", "\n".join(map(json.dumps, rows)))
    write(f"{model}/results_{time}.json", json.dumps(results))


def test_the_model_of_least_perplexity_wins(write, tmp_path):
    for model, logs in {"bad": [-3.0, -4.0], "good": [-0.5, -1.5]}.items():
        perplexity = math.exp(-sum(logs) / 2)
        write_run(write, model, {"t": (logs, perplexity)}, "perplexity", higher=False)
    data = read(tmp_path, **advised(refusal(read, tmp_path), "better"))
    assert data.win_table().wins.loc["good", "bad"] == 2
    assert "lower is better" in refusal(read, tmp_path, better="higher").cause


def test_a_group_whose_tasks_count_alike_is_followed(write, tmp_path):
    scores = {"ash": ([1, 1], [1, 0, 0, 0, 0, 0, 0, 0]), "birch": ([0, 0], [1] * 6 + [0, 0])}
    for model, (small, large) in scores.items():
        means = sum(small) / 2, sum(large) / 8
        tasks = {"small": (small, means[0]), "large": (large, means[1])}
        write_run(write, model, tasks, groups={"both": sum(means) / 2})
    assert read(tmp_path).accuracy.tolist() == pytest.approx([0.5625, 0.375])
    assert read(tmp_path, reduce="mean").accuracy.tolist() == [0.3, 0.6]


def test_a_score_that_is_no_mean_is_questioned(write, tmp_path):
    write_run(write, "ash", {"tiny": ([1, 0], 0.61)})
    write_run(write, "birch", {"tiny": ([1, 1], 0.58)})
    error = refusal(read, tmp_path)
    assert "0.61" in error.cause
    assert read(tmp_path, **advised(error, "reduce")).accuracy.tolist() == [0.5, 1]
