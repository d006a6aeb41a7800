"""Questions, players and attempts, on Inspect's logs and on edited copies of one."""

import json
import shlex
from itertools import count

import numpy as np
import pytest

import credrank as cr
from credrank.errors import InputError
from credrank.readers.harnesses.inspect_logs import zipfile
from credrank.readers.harnesses.settings import telling
from credrank.readers.source import read
from tests.hints import advised, refusal


@pytest.fixture
def runs(logs):
    return logs / "inspect-runs"


@pytest.fixture
def log(logs, tmp_path):
    """Write a log with these grades: C, I, E for an error, or - for a sample never reached."""
    template, numbers = (logs / "inspect/strong.json").read_text(), count(1)

    def log(model, grades, *, ids=None, inputs=None, plan=None, status="success", **spec):
        number, made = next(numbers), json.loads(template)
        ids = ids or range(1, len(grades) + 1)
        made["samples"] = [
            {"id": key, "epoch": 1, "input": text, "target": "", "uuid": f"{number}-{key!r}"}
            | ({"error": "down"} if grade == "E" else {"scores": {"match": {"value": grade}}})
            for key, text, grade in zip(ids, inputs or [f"q{k}" for k in ids], grades, strict=True)
            if grade != "-"
        ]
        made["status"], made["results"] = status, None
        made["plan"] |= plan or {}
        made["eval"] |= {
            "model": model,
            "task_id": str(number),
            "created": f"2030-01-01T00:00:{number:02}+00:00",
            "dataset": {"sample_ids": list(ids)},
            "config": {},
            **spec,
        }
        path = tmp_path / f"{number}.json"
        path.write_text(json.dumps(made))
        return path

    return log


def hinted(text, option):
    """Return the value that a message suggests for a flag."""
    return shlex.split(str(text).split(f"(--{option} ")[1].split(")")[0])[0]


def record(data):
    first, second = data.scores[:2, :, 0]
    return (first > second).sum(), (first < second).sum()


def test_shuffled_logs_with_no_ids_are_paired_by_content(runs):
    data = read(runs / "shuffled")
    numbers = np.array(data.metadata["number"]).astype(int)
    np.testing.assert_array_equal(data.scores[..., 0], [numbers <= 4, numbers <= 2])


@pytest.mark.parametrize("limit", [60, 40])
def test_a_record_survives_any_shuffle(log, tmp_path, limit):
    grades = {"ash": "C" * 22 + "I" * 3 + "CI" * 18, "birch": "I" * 22 + "C" * 3 + "CI" * 18}
    orders = [np.random.default_rng(seed).permutation(61)[: limit + 1] for seed in (0, 1)]
    for (model, own), order in zip(grades.items(), orders, strict=True):
        log(model, [own[n] for n in order], inputs=[f"q{n}" for n in order])
    data, both = read(tmp_path), np.intersect1d(*orders)
    assert record(data) == ((both < 22).sum(), ((both >= 22) & (both < 25)).sum())
    assert len(data.questions) == len(np.union1d(*orders))


def test_two_tasks_of_one_name_stay_apart(log, tmp_path):
    log("ash", "CC", inputs=["a", "b"])
    log("birch", "II", inputs=["x", "y"])
    with pytest.raises(InputError, match="did not answer the same questions"):
        read(tmp_path)
    log("birch", "CI", inputs=["a", "b"], plan={"steps": [{"solver": "other"}]})
    log("ash", "IC", inputs=["x", "y"], plan={"steps": [{"solver": "other"}]})
    data = read(tmp_path)
    assert data.scores[..., 0].tolist() == [[1, 1, 0, 1], [1, 0, 0, 0]]
    assert "read as the tasks 'sums', 'sums (2)'" in str(data.notes)


def test_a_number_and_its_text_are_one_id_across_logs_and_two_within_one(log):
    assert record(read([log("ash", "CC"), log("birch", "IC", ids=["1", "2"])])) == (1, 0)
    both = [
        log("ash", "CI", ids=[1, "1"], inputs="ab"),
        log("birch", "IC", ids=["1", 1], inputs="ab"),
    ]
    assert record(read(both)) == (1, 1)


def test_named_questions_that_are_worded_for_each_model_are_paired_by_id(log):
    data = read(
        [log("ash", "CC", ids="xy", inputs="ab"), log("birch", "IC", ids="xy", inputs="cd")]
    )
    assert record(data) == (1, 0)
    assert "content of 2 questions" in str(data.notes)


def test_one_prompt_for_every_question_leaves_the_ids_to_decide(log, tmp_path):
    for model, grades in (("ash", "CC"), ("birch", "IC")):
        for key, grade in enumerate(grades, 1):
            log(model, grade, ids=[key], inputs=["Begin."])
    data = read(tmp_path)
    assert (data.scores[..., 0].tolist(), data.warnings) == ([[1, 1], [0, 1]], ())
    log("cedar", "CI", inputs=["Begin."] * 2, dataset={"shuffled": True})
    assert "paired by number" in read(tmp_path).warnings[0]


@pytest.mark.parametrize(
    ("settings", "variant"),
    [
        ({"model_generate_config": {"extra_body": {"think": True}}}, "extra_body.think=True"),
        ({"plan": {"config": {"temperature": 1}}}, "temperature=1"),
        ({"plan": {"steps": [{"solver": "react", "params": {"tries": 3}}]}}, "solver=react"),
        ({"plan": {"steps": [{"solver": "answer", "params": {"tries": 3}}]}}, "answer.tries=3"),
        ({"model_roles": {"critic": {"model": "oak"}}}, "model_roles.critic.model=oak"),
        ({"model_base_url": "http://b.example"}, "base_url=http://b.example"),
        ({"config": {"token_limit": 9}}, "token_limit=9"),
    ],
)
def test_a_player_is_a_whole_configuration(log, settings, variant):
    paths = [log("ash", "CC"), log("ash", "IC", **settings)]
    data = read(paths)
    assert (data.players[1], data.accuracy.tolist()) == (f"ash ({variant})", [1, 0.5])
    pooled = read([*paths, log("birch", "II")], player="model")
    assert pooled.accuracy.to_dict() == {"ash": 0.75, "birch": 0}
    assert "'ash' pools runs with different settings" in str(pooled.notes)


def test_harmless_settings_and_each_tasks_own_plan_leave_one_player(log, tmp_path):
    harmless = {"api_key": "hush", "run_id": "7", "client": {"maxRetries": 9}}
    log("ash", "CC")
    log("ash", "IC", model_args=harmless, plan={"config": {"seed": 1, "max_connections": 4}})
    log("ash", "IC", task="other", plan={"steps": [{"solver": "react"}], "config": {"top_p": 1}})
    log("birch", "II")
    data = read(tmp_path)
    assert (data.players, data.warnings) == (("ash", "birch"), ())


def test_a_revision_on_each_task_is_questioned(log, tmp_path):
    for task, revision in (("sums", "a"), ("other", "b")):
        log("ash", "CC", task=task, model_args={"revision": revision})
        log("birch", "IC", task=task)
    error = refusal(read, tmp_path)
    assert read(tmp_path, **advised(error, "player")).players == ("ash", "birch")
    apart = read(tmp_path, **advised(error, "player", 1))
    assert apart.players == ("ash/revision=a", "birch", "ash/revision=b")


def test_a_setting_that_goes_with_the_task_splits_nobody(log, tmp_path):
    for task, most in (("sums", 10), ("other", 99)):
        for model in ("ash", "birch"):
            log(model, "CI", task=task, model_generate_config={"max_tokens": most})
    data = read(tmp_path)
    assert data.players == ("ash", "birch")
    assert len(read(tmp_path, player="model,max_tokens").players) == 4


@pytest.mark.parametrize("where", ["model_args", "task_args"])
@pytest.mark.parametrize(
    "secret",
    [
        {"url": "https://me:hush@b.example/v1?key=hush"},
        {"headers": {"X-Mine": "hush"}},
        {"tools": [{"name": "search", "apiKey": "hush"}]},
        {"wandb_token": "hush"},
        {"command": "run sk-hush" + "0" * 30},
    ],
)
def test_secrets_enter_no_name_and_no_message(log, where, secret):
    paths = [log("ash", "CC"), log("ash", "IC", **{where: secret})]
    player = None
    if where == "task_args":
        with pytest.raises(InputError) as refusal:
            read(paths)
        assert "hush" not in str(refusal.value)
        player = "model," + hinted(refusal.value, "player")
    said = read(paths, player=player)
    assert len(said.players) == 2
    assert "hush" not in str([said.players, said.notes])


def test_a_name_that_only_opens_like_a_token_is_kept(log):
    names = ("hf_llama_3_8b_instruct_tuned_a", "hf_llama_3_8b_instruct_tuned_b")
    assert read([log(name, "CI") for name in names]).players == names


def test_agents_with_no_model_are_named_by_an_argument(runs):
    with pytest.raises(InputError) as refusal:
        read(runs / "agents")
    expected = {"http://agent.example:8001": 1, "http://agent.example:8002": 0.5}
    for player in (hinted(refusal.value, "player"), "task_args.agent_url"):
        data = read(runs / "agents", player=player)
        assert (data.accuracy.to_dict(), data.warnings) == (expected, ())


def test_several_conditions_choose_runs(log, tmp_path):
    for agent, level, grades in [("a", 1, "CC"), ("b", 1, "IC"), ("c", 1, "II"), ("a", 2, "II")]:
        log("none/none", grades, task_args={"agent": agent, "level": [level, 0]})
    log("none/none", "CI", task_args={"agent": "a", "level": [1, 0]}, status="error")
    for run in ("agent=a,level=[1, 0],agent=b", ["agent=a,agent=b", "first"]):
        assert read(tmp_path, player="agent", run=run).accuracy.to_dict() == {"a": 1, "b": 0.5}


def test_each_hint_keeps_the_conditions_given_so_far(log, tmp_path):
    for shots, level, grades in [(0, 1, "CC"), (0, 2, "CI"), (5, 1, "II")]:
        for model in ("ash", "birch"):
            log(model, grades, task_args={"shots": shots, "level": level})
    with pytest.raises(InputError) as refusal:
        read(tmp_path, run="shots=0")
    assert read(tmp_path, run=hinted(refusal.value, "run")).accuracy.tolist() == [1, 1]


def test_logs_that_look_alike_are_named_by_their_files_or_are_two_sides(log):
    paths = [log("ash", "CC"), log("ash", "IC")]
    with pytest.raises(InputError, match="one player") as refusal:
        read(paths)
    assert read(paths, player=hinted(refusal.value, "player")).accuracy.to_dict() == {
        "1": 1,
        "2": 0.5,
    }
    assert cr.diff(*paths).summary()[["baseline", "candidate"]].tolist() == [1, 0.5]


def test_errored_samples_that_were_scored_count_as_inspect_counts_them(runs):
    reported = []
    for path in sorted((runs / "errors").iterdir()):
        with zipfile.ZipFile(path) as archive:
            (score,) = json.loads(archive.read("header.json"))["results"]["scores"]
        reported.append(score["metrics"]["accuracy"]["value"])
    assert read(runs / "errors").accuracy.tolist() == reported == [0.25, 0.75]


def test_errors_that_decide_the_ranking_are_questioned(log):
    paths = [log("ash", "C" * 20 + "E" * 40), log("birch", "C" * 37 + "I" * 23)]
    error = refusal(read, paths)
    assert read(paths, **advised(error, "missing")).accuracy.tolist() == [20 / 60, 37 / 60]
    assert read(paths, **advised(error, "missing", 1)).accuracy.tolist() == [1, 37 / 60]


def test_a_run_that_was_cut_short_is_a_warning(log):
    paths = [log("ash", "C" * 20 + "-" * 40), log("birch", "C" * 37 + "I" * 23)]
    (warning,) = read(paths).warnings
    assert "40 not in the log" in warning
    data = read(paths, missing="wrong")
    assert (data.accuracy.tolist(), data.warnings) == ([20 / 60, 37 / 60], ())


def test_a_revised_question_is_another_question(log):
    paths = [log("ash", "CCCC", inputs="abcd")]
    paths += [log(model, "CCII", inputs="abcX") for model in ("birch", "cedar")]
    assert read(paths).trials.tolist() == [[1, 1, 1, 1, 0], [1, 1, 1, 0, 1], [1, 1, 1, 0, 1]]
    assert read(paths, run="all").trials.shape == (3, 4)


def test_an_excluded_sample_is_not_restored_by_the_original_log(log):
    original = log("ash", "CI")
    edited = json.loads(original.read_text())
    edited["samples"][1]["scores"]["match"] = {"value": float("nan"), "reason": "excluded"}
    original.with_stem("0-edited").write_text(json.dumps(edited))
    log("birch", "IC")
    assert read(original.parent).accuracy.to_dict() == {"ash": 1, "birch": 0.5}


def test_an_invalidated_sample_in_a_chunked_log(runs, tmp_path):
    whole = runs / "copies/birch-invalidated.eval"
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "birch.eval", "w") as new:
        for name in dict.fromkeys(old.namelist()):
            if name.startswith("samples/"):
                new.writestr(name.replace(".json", "/events/0.json"), "[]")
                new.writestr(name.replace(".json", "/sample.json"), old.read(name))
            else:
                new.writestr(name, old.read(name))
    options = {"scorer": "match", "missing": "skip"}
    chunked = read([runs / "errors/ash.eval", tmp_path / "birch.eval"], **options)
    assert chunked.trials[1].sum() == 3
    np.testing.assert_array_equal(
        chunked.scores, read([runs / "errors/ash.eval", whole], **options).scores
    )


@pytest.mark.parametrize(("headline", "agrees"), [(0.75, True), (75.0, True), (0.5, False)])
def test_a_headline_over_groups_is_set_beside_our_mean(log, headline, agrees):
    paths = [log("ash", "CCCI"), log("birch", "CIII")]
    metrics = {"law": {"value": 1.0}, "math": {"value": 0.0}, "all": {"value": headline}}
    results = {"scores": [{"name": "match", "scorer": "match", "metrics": metrics}]}
    paths[0].write_text(json.dumps(json.loads(paths[0].read_text()) | {"results": results}))
    options = {} if agrees else advised(refusal(read, paths), "reduce")
    assert read(paths, **options).accuracy.tolist() == [0.75, 0.25]


def test_even_losses_are_only_a_note(log):
    paths = [log("ash", "CE-"), log("birch", "IE-")]
    assert read(paths).warnings == ()
    assert read(paths, missing="wrong").accuracy.tolist() == [1 / 3, 0]


def test_a_variant_whose_every_sample_errored_is_a_warning(log):
    data = read([log("ash", "CI"), log("birch", "CI"), log("ash", "EE", model_args={"bits": 4})])
    assert "Left out 1 log with no scored samples: '3.json'" in data.warnings[0]


def test_an_invalidated_sample_counts_in_no_copy(runs):
    for others in (runs / "errors/ash.eval", runs / "errors"):
        data = read([others, runs / "copies/birch-invalidated.eval"])
        np.testing.assert_array_equal(data.scores[1, :, 0], [np.nan, 1, 1, 0])
        assert data.trials.max() == 1


def test_a_rescored_copy_counts_once(runs, log):
    data = read([runs / "errors", runs / "copies/birch-scored.eval"], scorer="match")
    assert (data.accuracy.tolist(), data.trials.max(), data.warnings) == ([0.25, 0.75], 1, ())
    original = log("ash", "II")
    copy = original.with_stem("1-scored")
    copy.write_text(original.read_text().replace('"I"', '"C"', 1))
    data = read([copy, original, log("birch", "II")])
    assert (data.accuracy["ash"], data.trials.max()) == (0.5, 1)
    assert "new scores of 1 attempt from '1-scored.json'" in str(data.notes)
    other = copy.rename(copy.with_stem("edited"))
    assert "different scores" in refusal(read, [other, original, log("birch", "II")]).cause


def test_a_retry_takes_the_place_of_its_first_try(runs):
    data = read([runs / "retried", runs / "errors"], missing="wrong")
    assert (data.accuracy["mockllm/cedar"], data.trials.max()) == (0.5, 1)


@pytest.mark.parametrize("status", ["success", "error"])
def test_a_retry_of_the_same_status_and_overlapping_shards(log, status):
    first, second = (log("ash", each, task_id="t", status=status) for each in ("CE-", "CCI"))
    second.write_text(second.read_text().replace('"2-1"', '"1-1"'))
    data = read([first, second, log("birch", "III")], missing="wrong")
    assert data.scores[0].tolist() == [[1], [1], [0]]


def test_shards_share_an_attempt_only_where_its_uuid_is_the_same(log):
    first, second = log("ash", "CCI"), log("ash", "CCI", ids=[2, 3, 4])
    second.write_text(second.read_text().replace('"2-2"', '"1-2"'))
    assert read([first, second, log("birch", "IIII")]).trials[0].tolist() == [1, 1, 2, 1]


def test_a_log_is_ranked_by_its_own_reducer(runs):
    data = read(runs / "reducer")
    assert (data.accuracy["mockllm/ash"], data.schema.reduce) == (1, "pass@3")
    assert read(runs / "reducer", reduce="mean").accuracy.tolist() == pytest.approx([1 / 3, 1 / 2])


def test_sample_metadata_gives_clusters(runs):
    data = read(runs / "errors", cluster="odd")
    assert data.clusters.tolist() == [0, 1, 0, 1]
    assert set(data.metadata["task"]) == {"sums"}


def test_only_the_settings_known_to_be_harmless_are_passed_over():
    matter = ["kv_cache", "cache.bits", "plan.steps.0.params.timeout", "output_dir"]
    harmless = ["cache", "attempt_timeout", "config.seed", "device_map.lm_head", "maxRetries"]
    assert list(telling(dict.fromkeys(matter + harmless, 1))) == matter


def test_a_crash_after_a_finished_run_is_a_warning(log):
    paths = [log("ash", "CC"), log("ash", "I-", status="error"), log("birch", "CI")]
    assert "The latest run, '2.json', did not finish" in read(paths).warnings[0]


def test_correct_under_a_failures_name_needs_its_direction(log):
    paths = [log("ash", "CC"), log("birch", "IC")]
    for path in paths:
        path.write_text(path.read_text().replace('"match"', '"attack_success"'))
    data = read(paths, **advised(refusal(read, paths), "score-range"))
    assert data.accuracy.tolist() == [0, 0.5]
