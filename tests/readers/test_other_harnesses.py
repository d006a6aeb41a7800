"""SWE-bench, EvalPlus, HELM, promptfoo and MT-Bench: each mean is the one that the tool gives."""

import json
import shutil

import pandas as pd
import pytest

from credrank.errors import InputError
from credrank.readers.harnesses import logs_among
from credrank.readers.source import read
from tests.hints import advised, refusal


@pytest.fixture
def public(shared):
    return shared / "harnesses"


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def test_swebench_counts_every_instance_unless_asked_not_to(public):
    reports = {path.stem: load(path) for path in (public / "swebench").iterdir()}
    for missing, total in [(None, "total_instances"), ("skip", "completed_instances")]:
        data = read(public / "swebench", missing=missing, cluster="repo")
        rates = {name: each["resolved_instances"] / each[total] for name, each in reports.items()}
        assert data.accuracy.to_dict() == pytest.approx(rates)
        assert "21 not submitted" in str(data.notes)
    assert "12 clusters" in data.describe()


def report(resolved, total=3):
    lists = {"resolved_ids": ["a__b-1", "a__b-2"][:resolved], "empty_patch_ids": ["a__b-3"]}
    lists["error_ids"] = ["a__b-1", "a__b-2"][resolved:]
    return json.dumps({"total_instances": total, "resolved_instances": resolved, **lists})


def test_swebench_reports_of_one_name_and_one_that_lists_too_few(write, tmp_path):
    write("ash/report.json", report(2))
    write("birch/report.json", report(1, total=500))
    data = read(tmp_path, **advised(refusal(read, tmp_path), "reduce"))
    assert data.accuracy.to_dict() == pytest.approx({"ash": 2 / 3, "birch": 1 / 3})


def test_a_report_among_inspects_logs_is_left_out_aloud(logs, write):
    data = read([logs / "inspect", write("r.json", report(1))], scorer="match")
    assert any("Left out the logs of SWE-bench: 'r.json'" in each for each in data.notes)


@pytest.mark.parametrize(("metric", "passed"), [("base", [40, 19, 78]), ("plus", [36, 17, 68])])
def test_evalplus_in_the_older_layout(public, metric, passed):
    accuracy = read(public / "evalplus", metric=metric).accuracy
    assert (164 * accuracy[["codet5_2b", "llama_7b_hf", "phi_1"]]).tolist() == pytest.approx(passed)


def test_evalplus_in_the_newer_layout_on_two_data_sets(write, tmp_path):
    statuses = {
        "ash": [("pass", "pass"), ("pass", "fail"), ("timeout", "pass"), ("pass", "pass")],
        "birch": [("pass", "timeout"), ("fail", "fail")],
    }
    for task in ("HumanEval", "Mbpp"):
        for model, own in statuses.items():
            solutions = [{"base_status": base, "plus_status": plus} for base, plus in own]
            results = {"date": "2025-01-01 10:00", "hash": task, "eval": {f"{task}/2": solutions}}
            write(f"{task}/{model}_eval_results.json", json.dumps(results))
    with pytest.raises(InputError, match="--metric base"):
        read(tmp_path)
    assert read(tmp_path, metric="base").accuracy.to_dict() == {"ash": 0.75, "birch": 0.5}
    data = read(tmp_path, metric="plus")
    assert (data.accuracy.tolist(), data.questions) == ([0.5, 0], ("HumanEval/2", "Mbpp/2"))


@pytest.fixture
def helm(public, tmp_path):
    """The public runs, each beside a copy under another model's name."""
    for name in ("real", "copy"):
        for path in (public / "helm").glob("*/*"):
            (folder := tmp_path / name / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.name)
    for path in tmp_path.glob("copy/*/run_spec.json"):
        spec = load(path)
        spec["adapter_spec"] |= {"model": "copy", "model_deployment": "copy"}
        path.write_text(json.dumps(spec))
    return tmp_path


@pytest.mark.parametrize(
    ("run", "metric"),
    [("commonsense", "exact_match"), ("mmlu", "exact_match"), ("narrative_qa", "f1_score")],
)
def test_helm_means_of_each_split(helm, run, metric):
    folders = sorted(helm.glob(f"*/{run}*"))
    reported = {
        stat["name"]["split"]: stat["mean"]
        for stat in load(folders[0] / "stats.json")
        if stat["name"]["name"] == metric and "perturbation" not in stat["name"]
    }
    assert reported
    for split, mean in reported.items():
        data = read(folders, metric=metric, task=f"*:{split}")
        assert data.accuracy.tolist() == pytest.approx([mean, mean])


def test_helm_leaves_out_perturbations_and_counts_a_repeated_run_once(helm):
    (path,) = helm.glob("copy/commonsense*/per_instance_stats.json")
    entries = load(path)
    stats = [{"name": {"name": "exact_match", "split": "valid"}, "mean": 1}]
    entries += [each | {"perturbation": {"name": "typos"}, "stats": stats} for each in entries]
    path.write_text(json.dumps(entries))
    shutil.copytree(path.parent, helm / "again")
    data = read(helm, task="hellaswag", metric="exact_match")
    assert (data.accuracy.tolist(), data.trials.max()) == (pytest.approx([0.3, 0.3]), 1)
    assert "perturbed" in str(data.notes)
    with pytest.raises(InputError, match="no time"):
        read(helm, task="hellaswag", metric="exact_match", run="latest")


def test_helm_runs_that_share_no_scenario(public):
    with pytest.raises(InputError, match=r"nothing to compare.*'hellaswag:valid/"):
        read(public / "helm", metric="exact_match")


def test_promptfoo_pass_rates_of_each_provider_and_prompt(logs):
    reported = {
        f"{each['provider']} (prompt={each['label']})": each["metrics"]["testPassCount"]
        / sum(each["metrics"][f"test{kind}Count"] for kind in ("Pass", "Fail", "Error"))
        for each in load(logs / "promptfoo/results.json")["results"]["prompts"]
    }
    data = read(logs / "promptfoo", cluster="topic")
    assert data.accuracy.to_dict() == reported
    assert data.describe() == "4 players x 2 questions x 2 trials, 2 clusters"
    assert "2 errored" in str(data.notes)
    skipped = read(logs / "promptfoo", run="prompt=polite", missing="skip")
    assert skipped.accuracy.to_dict() == {"ash": 0.5, "birch": 1}


def test_promptfoo_providers_that_differ_only_in_their_config(logs, write):
    text = (logs / "promptfoo/results.json").read_text().replace('"birch"', '"ash"')
    text = text.replace('{"temperature":0}', '{"temperature":0,"apiKey":"hush"}')
    data = read(write("r.json", text), run="prompt=plain")
    assert data.accuracy.to_dict() == {"ash": 1, "ash (temperature=0)": 0.5}


@pytest.mark.parametrize(("cached", "trials"), [(True, 2), (False, 4)])
def test_promptfoo_answers_from_the_cache_are_no_new_trials(logs, write, cached, trials):
    again = load(logs / "promptfoo/results.json")
    again["results"]["timestamp"] = "2099"
    for row in again["results"]["results"]:
        row["id"] += "again"
        row["response"]["cached"] = cached
    data = read([logs / "promptfoo", write("r.json", json.dumps(again))])
    assert data.trials[0].tolist() == [trials, trials]


def test_promptfoo_before_its_rows_had_numbers(logs, write):
    rows = load(logs / "promptfoo/results.json")["results"]["results"]
    kept = ("provider", "prompt", "vars", "response", "error", "success", "score", "gradingResult")
    old = [{key: row[key] for key in kept if key in row} for row in rows]
    path = write("r.json", json.dumps({"results": {"version": 2, "results": old}}))
    new = read(logs / "promptfoo", missing="skip")
    assert read(path, missing="skip").accuracy.to_dict() == new.accuracy.to_dict()
    twice = {"config": {"providers": [{"label": "ash", "id": "echo"}] * 2}}
    path.write_text(json.dumps(load(path) | twice))
    assert "lists 'ash' more than once" in refusal(read, path).cause


def test_a_public_promptfoo_result(public, write):
    path = public / "promptfoo/promptfoo-results.json"
    copy = write("copy.json", path.read_text(encoding="utf-8").replace("gpt-4o-mini", "copy"))
    assert read([path, copy]).accuracy.tolist() == pytest.approx([2 / 3, 2 / 3])


def grades(model, scores, judge="oak"):
    return "".join(
        json.dumps(
            {"question_id": 81 + n // 2, "model": model, "judge": [judge, "single-v1"]}
            | {"score": score, "turn": 1 + n % 2}
        )
        + "\n"
        for n, score in enumerate(scores)
    )


def test_mt_bench_singles_beside_pairs(public, write):
    other = write("other.jsonl", grades("ash", [10, -1, 5, 6], judge="gpt-4"))
    data = read([public / "mt-bench", other], cluster="question_id")
    singles = pd.read_json(public / "mt-bench/gpt-4_single.jsonl", lines=True)
    assert (10 * data.accuracy).to_dict() == pytest.approx(
        {"phi-3-dpo": singles.score.mean(), "ash": 7}
    )
    assert "160 questions x 1 trial, 80 clusters" in data.describe()
    assert "Left out 'gpt-4_pair.jsonl'" in str(data.notes)


def test_mt_bench_judges_are_not_merged_silently(write):
    text = grades("ash", [8, 6]) + grades("birch", [2, 4]) + grades("ash", [1, 1], judge="elm")
    path = write("single.jsonl", text)
    with pytest.raises(InputError, match="--run judge=oak"):
        read(path)
    assert read(path, run="judge=oak").accuracy.tolist() == pytest.approx([0.7, 0.3])


def test_mt_bench_singles_are_still_a_table_to_a_tables_options(write):
    path = write("single.jsonl", grades("ash", [8, 6]) + grades("birch", [2, 4]))
    data = read(path, ignore="judge", trial="turn", max_score=10)
    assert (data.questions, data.scores.tolist()) == (("81",), [[[0.8, 0.6]], [[0.2, 0.4]]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", '{"question_id": 1, "model": "ash", "judge": "oak", "score": 1}'),
        ("t.json", '{"results": [{"model": "ash", "question": 1, "score": 1}]}'),
        ("t.json", '[{"total_instances": 5, "resolved_instances": 1, "resolved_ids": []}]'),
        ("eval_results.json", '{"date": ["2024"], "hash": ["a"], "eval": [1]}'),
        ("per_instance_stats.json", '[{"instance_id": 1, "model": "ash", "score": 1}]'),
        ("samples_a_2024-01-01T00-00-00.json", '[{"doc_id": 1, "acc": 1}]'),
    ],
)
def test_tables_that_resemble_logs_stay_tables(write, name, text):
    assert not logs_among([write(name, text)])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.json", report(1)[:-9], "r.json: Line 1"),
        ("r.json", '{"results": {"version": 3}}', "r.json is not a promptfoo result"),
        ("r.json", '{"date": "", "hash": "", "eval": {"a/1": 2}}', "is not an EvalPlus result"),
        ("per_instance_stats.json", '[{"stats": []}]', "no run_spec.json beside it"),
    ],
)
def test_a_broken_log_says_so(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(name, text))


def write_helm(write, model, scenario, splits, metric="exact_match"):
    entries = [
        {
            "instance_id": f"{split}{n}",
            "train_trial_index": 0,
            "stats": [{"name": {"name": metric, "split": split}, "mean": score}],
        }
        for split, scores in splits.items()
        for n, score in enumerate(scores)
    ]
    spec = {"name": scenario, "scenario_spec": {"class_name": scenario}}
    write(
        f"{scenario}-{model}/run_spec.json", json.dumps(spec | {"adapter_spec": {"model": model}})
    )
    write(f"{scenario}-{model}/per_instance_stats.json", json.dumps(entries))


def test_helm_takes_the_main_split_of_each_scenario(write, tmp_path):
    for model, both, lone in (("ash", [1, 1], [0, 0, 0]), ("birch", [1, 0], [1, 1, 1])):
        write_helm(write, model, "both", {"test": both, "valid": [model == "ash"] * 9})
        write_helm(write, model, "lone", {"valid": lone})
    assert read(tmp_path).accuracy.to_dict() == {"ash": 0.4, "birch": 0.8}
    assert read(tmp_path, task="both:valid").accuracy.to_dict() == {"ash": 1, "birch": 0}


def test_helms_toxicity_needs_its_direction(write, tmp_path):
    for model, scores in (("ash", [0, 0.5]), ("birch", [1, 0.5])):
        write_helm(write, model, "prompts", {"test": scores}, "toxic_frac")
    data = read(tmp_path, **advised(refusal(read, tmp_path), "score-range"))
    assert data.accuracy.to_dict() == {"ash": 0.75, "birch": 0.25}


def test_promptfoo_with_its_variables_stripped_and_as_lines(logs, write):
    output, whole = load(logs / "promptfoo/results.json"), read(logs / "promptfoo")
    rows = output["results"]["results"]
    lines = read(write("r.jsonl", "\n".join(map(json.dumps, rows))))
    for row in rows:
        row["vars"], row["testCase"] = {}, {"assert": [{"type": "llm-rubric"}]}
    stripped = read(write("r.json", json.dumps(output)))
    for data in (lines, stripped):
        assert (data.accuracy.tolist(), data.trials.shape) == (whole.accuracy.tolist(), (4, 2))


def test_swebench_from_the_report_of_each_instance(write, tmp_path):
    for model, outcomes in {
        "org__ash": [True, True, False, True],
        "birch": [True, False, True],
    }.items():
        for number, resolved in enumerate(outcomes):
            content = {f"x__y-{number}": {"patch_is_None": False, "resolved": resolved}}
            write(f"run/{model}/x__y-{number}/report.json", json.dumps(content))
    assert read(tmp_path).accuracy.to_dict() == {"birch": 0.5, "org/ash": 0.75}


def test_swebench_counts_a_failure_of_its_infrastructure_as_the_tool_does(write, tmp_path):
    write("ash.json", report(2))
    lists = json.loads(report(1))
    write("birch.json", json.dumps(lists | {"infra_failure_ids": ["a__b-3"]}))
    assert read(tmp_path).accuracy["birch"] == 1 / 3
    assert read(tmp_path, missing="skip").accuracy["birch"] == 1


def test_an_mt_bench_grade_off_the_scale_is_no_grade(write):
    rows = [
        {"question_id": number, "model": model, "judge": ["j", "single-v1"], "score": score}
        for model, scores in {"ash": [9, 85, 9], "birch": [2, 3, 4]}.items()
        for number, score in enumerate(scores)
    ]
    data = read(write("j_single.jsonl", "\n".join(map(json.dumps, rows))))
    assert data.accuracy.tolist() == pytest.approx([0.9, 0.3])
    assert "1 graded off the scale" in str(data.notes)


def test_alpaca_eval_with_no_generator_goes_by_its_folders(write, tmp_path):
    record = {"instruction": "q", "output_1": "", "output_2": "", "annotator": "j", "preference": 2}
    for model in ("ash", "birch"):
        write(f"{model}/j/annotations.json", json.dumps([record | {"generator": "base"}]))
    assert read(tmp_path).players == ("ash", "base", "birch")


def test_promptfoo_shows_no_prompt_that_it_stripped_and_guesses_no_direction(logs, write):
    output = load(logs / "promptfoo/results.json")
    for each in output["results"]["prompts"]:
        each["raw"] = "[prompt stripped]"
    for row in output["results"]["results"]:
        row["prompt"] = {"raw": "[prompt stripped]", "label": f"Be hush {row['promptIdx']}."}
        row["namedScores"] = {"hallucination_rate": 0.5}
    path = write("r.json", json.dumps(output))
    assert "hush" not in str(read(path).players)
    assert "--score-range" in refusal(read, path, metric="hallucination_rate").hint
