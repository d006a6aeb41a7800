"""Nothing of a harness's log is shown unless it is known to be safe."""

import json
import re
import shlex
from itertools import count

import pytest

import credrank as cr
from credrank.cli import main
from credrank.errors import InputError
from credrank.readers.harnesses.veil import Veil, is_id

# Every planted value holds this word, so one search finds any of them, or a part.
MARK = "hush"
WEAK, STRONG = "hush{}", "Zq7hush0123456789xK{}"
PLACEMENTS = {
    "query": lambda s: {"queryParams": {"code": s}},
    **{
        key: lambda s, key=key: {key: s}
        for key in ("pwd", "passphrase", "jwt", "bearer", "apitoken", "unheard_of")
    },
    "connection": lambda s: {"db": f"Server=db;Uid=me;Pwd={s}"},
    "known connection": lambda s: {"backend": f"Server=db;Uid=me;Pwd={s}"},
    "body": lambda s: {"body": json.dumps({"word": s})},
    "argv": lambda s: {"args": ["--api-key", s]},
    "command": lambda s: {"agent": f"run --key {s}"},
    "url path": lambda s: {"hook_url": f"https://a.example/hooks/{s}"},
    "url query": lambda s: {"hook_url": f"https://a.example?to=me@{s}"},
    "login": lambda s: {"proxy_url": f"me:{s}@a.example"},
    "slash in login": lambda s: {"hook_url": f"https://{s}:12/x@a.example"},
    "header": lambda s: {"headers": {"version": s}},
    "nested": lambda s: {"tools": [{"with": [{"word": s}]}]},
    "key": lambda s: {"users": {f"Zq7-{s}": True}},
    "token under a known name": lambda s: {"revision": f"A1b2C3d4E5f6G7h8{s}"},
    "home": lambda s: {"tokenizer": f"/home/{s}"},
    "prompt": lambda s: {"system": f"You work for {s}."},
}


def inspect_log(folder, model, settings, grades, *, where="model_args", sample=None, **spec):
    samples = [
        {"id": n, "epoch": 1, "input": f"q{n}", "scores": {"match": {"value": grade}}}
        | (sample(n) if sample else {})
        for n, grade in enumerate(grades)
    ]
    created = f"2030-01-01T00:00:00.{int(folder.name):06}+00:00"
    spec = {"task": "sums", "model": model, "created": created, where: settings} | spec
    log = {"version": 2, "status": "success", "eval": spec, "samples": samples}
    (folder / "log.json").write_text(json.dumps(log))


def inspect_task(*given):
    inspect_log(*given, where="task_args")


def lm_eval(folder, model, settings, grades):
    time = f"2030-01-01T00-00-00.{folder.name}"
    results = {"results": {}, "model_name": model, "config": {"model_args": settings}}
    (folder / f"results_{time}.json").write_text(json.dumps(results))
    lines = [
        json.dumps({"doc_id": n, "doc": {"q": n}, "metrics": ["acc"], "acc": int(grade)})
        for n, grade in enumerate(grades)
    ]
    (folder / f"samples_sums_{time}.jsonl").write_text("\n".join(lines))


def promptfoo(folder, model, settings, grades, raw="{{x}}", label=None):
    rows = [
        {"id": f"{folder.name}-{n}", "promptIdx": 0, "testIdx": n, "provider": {"id": model}}
        | {"prompt": {"raw": raw, "label": label or raw}, "success": grade == "1"}
        | {"testCase": {"description": f"Is {MARK} {n}?", "vars": {"x": f"{MARK} {n}"}}}
        for n, grade in enumerate(grades)
    ]
    results = {"version": 3, "prompts": [{"raw": raw}], "results": rows}
    config = {"providers": [{"id": model, "config": settings}]}
    (folder / "out.json").write_text(json.dumps({"results": results, "config": config}))


def helm(folder, model, settings, grades, arguments=None):
    scenario = {"class_name": "SumsScenario", "args": arguments}
    spec = {"name": "sums", "adapter_spec": {"model": model, **settings}, "scenario_spec": scenario}
    (folder / "run_spec.json").write_text(json.dumps(spec))
    entries = [
        {"instance_id": f"id{n}", "train_trial_index": 0}
        | {"stats": [{"name": {"name": "match"}, "mean": int(grade)}]}
        for n, grade in enumerate(grades)
    ]
    (folder / "per_instance_stats.json").write_text(json.dumps(entries))


@pytest.fixture
def run(tmp_path):
    """Write one run of a harness into a folder of its own."""
    numbers = count(1)

    def run(harness, *given, **more):
        (folder := tmp_path / str(next(numbers))).mkdir()
        harness(folder, *given, **more)
        return folder

    return run


def said(data):
    labels = {key: list(column) for key, column in data.metadata.items()}
    return str([data.players, getattr(data, "questions", ()), data.notes, data.warnings, labels])


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        cr.read(source, **options)
    assert MARK not in str(caught.value)
    return str(caught.value)


def hinted(text, option):
    return shlex.split(re.search(rf"\(--{option} (.*?)\)", text)[1])[0]


@pytest.mark.parametrize("harness", [inspect_log, inspect_task, lm_eval, promptfoo, helm])
@pytest.mark.parametrize("place", PLACEMENTS.values(), ids=PLACEMENTS)
@pytest.mark.parametrize("secret", [WEAK, STRONG])
def test_a_secret_tells_runs_apart_and_is_never_shown(run, harness, place, secret):
    logs = [run(harness, "ash", place(secret.format(n)), g) for n, g in enumerate(["11", "10"])]
    options = {"player": hinted(refusal(logs), "player")} if harness is inspect_task else {}
    data = cr.read(logs, **options)
    assert data.accuracy.tolist() == [1, 0.5]
    assert MARK not in said(data)
    refusal(logs, run="absent=1")


@pytest.mark.parametrize("harness", [inspect_log, lm_eval, promptfoo, helm])
@pytest.mark.parametrize(
    ("model", "shown"),
    [
        ("https://me:hush@a.example:81/hush{}?k=hush", "https://a.example:81/"),
        ("webhook:https://a.example/hush{}", "webhook:https://a.example/"),
        ("exec:python bot.py hush{}", "exec:"),
        ("file:///home/hush/{}/bot.py", "bot.py"),
        ("python:hush{}/bot.py", "bot.py"),
        ("postgres://me:hush@db/hush{}", ""),
        ("me:hush{}@10.0.0.1", ""),
        ("openai:chat:sk-hush{}", "openai:chat:"),
        ("/home/hush/clients/hush{}/ckpt-500", "ckpt-500"),
        ("hf//home/hush{}/ckpt-500/", "ckpt-500"),
        ("C:\\Users\\hush {}\\ckpt-500", "ckpt-500"),
        ("~/hush{}/ckpt-500", "ckpt-500"),
        ("./hush{}/ckpt-500", "ckpt-500"),
        ("s3://hush{}/ckpt-500", "ckpt-500"),
        ("/Users/hush{}", ""),
    ],
)
def test_a_model_that_is_an_address_a_command_or_a_path(run, harness, model, shown):
    data = cr.read([run(harness, model.format(n), {}, g) for n, g in enumerate(["11", "10"])])
    assert [name.partition("#")[0] for name in data.players] == [shown, shown]
    assert MARK not in said(data)


def test_usual_names_stay_as_they_are(run):
    names = (
        "openai:gpt-4o-mini",
        "meta-llama/Llama-3-8B",
        "anthropic/claude-3-5-sonnet@20240620",
        "vertex:claude-3-5-sonnet@20240620",
        "cloudflare-ai:chat:@cf/meta/llama-3",
        "ollama:llama3:8b",
        "ft:gpt-4o-mini-2024-07-18:org::9AbCdEfG",
        "CodeLlama34bInstruct",
        "GPT-4o (temperature=0.7)",
    )
    assert cr.read([run(inspect_log, name, {}, "10") for name in names]).players == names


@pytest.mark.parametrize(
    ("key", "value", "readable"),
    [
        ("revision", "step1000", True),
        ("temperature", 0.7, True),
        ("enable_thinking", False, True),
        ("reasoningEffort", "high", True),
        ("max_tokens", 4096, True),
        ("tries", 3, True),
        ("account", 4096, False),
        ("account", "4096", False),
    ],
)
def test_which_settings_stay_readable(run, key, value, readable):
    data = cr.read([run(inspect_log, "ash", each, "10") for each in ({}, {key: value})])
    shown = re.escape(str(value)) if readable else "#.."
    assert re.fullmatch(rf"ash \({key}={shown}\)", data.players[1])


def test_short_digests_that_collide_are_still_different_players(run):
    players = cr.read([run(inspect_log, "ash", {"word": f"w{n}"}, "1") for n in range(60)]).players
    assert len(players) == 60
    assert any(name.endswith("-2)") for name in players)


def test_a_rotated_credential_makes_no_new_player(run):
    def settings(n):
        return {"api_key": f"k{n}", "password": n, "hook_url": f"https://me:{n}@a.example/v1"}

    logs = [run(inspect_log, "ash", settings(n), "10") for n in range(2)]
    assert cr.read([*logs, run(inspect_log, "elm", {}, "11")]).players == ("ash", "elm")


def test_a_run_is_chosen_by_its_value_or_by_the_digest(run):
    logs = [
        run(inspect_task, model, {"word": word}, grades)
        for word, grades in [("hush1", "11"), ("hush2", "10")]
        for model in ("ash", "elm")
    ]
    assert cr.read(logs, run=hinted(refusal(logs), "run")).accuracy.tolist() == [1, 1]
    assert cr.read(logs, run="word=hush2").accuracy.tolist() == [0.5, 0.5]
    refusal(logs, run="word=hush3")


def test_a_setting_that_the_user_chooses_is_shown_if_it_is_plain(run):
    logs = [
        run(inspect_task, "ash", {"tone": t, "pwd": f"hush{t}", "to": f"http://{t}/hush"}, "10")
        for t in ("calm", "curt")
    ]
    players = cr.read(logs, player="tone,pwd,to").players
    assert re.fullmatch(r"calm/#\w+/http://calm/#\w+", players[0])


def test_a_folder_that_is_named_after_a_checkpoints_path(run):
    logs = [run(lm_eval, "ash", {}, "10") for _ in range(2)]
    logs = [each.rename(each.with_name(f"__home__hush{each.name}__ckpt")) for each in logs]
    assert [name[:5] for name in cr.read(logs, player="folder").players] == ["ckpt#"] * 2


@pytest.mark.parametrize("label", ["{}", "prompts.txt: {}"])
@pytest.mark.parametrize("text", ["hush{}", "Work for hush {}", "hush {}: {{{{x}}}}"])
def test_an_unlabelled_prompt(run, label, text):
    texts = [text.format(n) for n in range(2)]
    data = cr.read([run(promptfoo, "ash", {}, "10", raw=t, label=label.format(t)) for t in texts])
    assert (len(data.players), len(data.questions)) == (2, 2)
    assert MARK not in said(data)


def test_the_names_of_tasks_and_questions(run):
    arguments = {"subject": "law", "data": "/home/hush/x", "word": "hush"}
    data = cr.read([run(helm, model, {}, "10", arguments) for model in ("ash", "elm")])
    assert re.fullmatch(r"sums:data=#\w+:subject=law:word=#\w+", data.metadata["task"][0])
    more = {"task": "/home/hush/t.py", "sample": lambda n: {"id": f"What is hush {n}?"}}
    data = cr.read([run(inspect_log, model, {}, "10", **more) for model in ("ash", "elm")])
    assert len(data.questions) == 2
    assert MARK not in said(data)


def test_judged_pairs_show_no_instruction_and_no_path(write):
    records = [
        {"instruction": f"hush {n}", "output_1": "", "output_2": "", "preference": 2}
        | {"generator_1": "base", "generator_2": "/home/hush/ckpt", "annotator": f"/hush/{n}/j"}
        for n in (0, 1, 1)
    ]
    data = cr.read(write("annotations.json", json.dumps(records)), ignore="judge", run="all")
    assert data.clusters.tolist() == [0, 1, 1]
    assert MARK not in said(data)


def labelled(n):
    private = {"client": f"hush{n % 2}", "repo": "/home/hush/x", "Zq7hush0123": 1}
    return {"metadata": {"subject": "Law & order", "worth": 1000 * (n + 1), **private}}


def test_hidden_metadata_still_groups_and_weighs(run):
    logs = [run(inspect_log, m, {}, "1011" * 4, sample=labelled) for m in ("ash", "elm")]
    data = cr.read(logs, cluster="client", weight="worth")
    assert (data.clusters.tolist(), data.metadata["subject"][0]) == ([0, 1] * 8, "Law & order")
    assert data.weights[1] == pytest.approx(2 * data.weights[0])
    assert MARK not in said(data)
    assert list(cr.read(logs, category="client").categories) == ["hush0", "hush1"] * 8
    refusal(logs, cluster="absent")
    other = run(inspect_log, "oak", {}, "1011" * 4, sample=lambda n: labelled(n + 1))
    refusal([*logs, other], cluster="client")


@pytest.mark.parametrize(("grades", "spec"), [(["hush"], {}), ("1", {"created": "hush"})])
def test_an_error_quotes_no_value(run, grades, spec):
    logs = [run(inspect_log, "ash", {}, "1"), run(inspect_log, "elm", {}, grades, **spec)]
    assert "log.json" in refusal(logs)


def test_nothing_reaches_a_saved_fit_a_report_or_a_diff(run, tmp_path):
    def settings(n):
        return {key: v for p in PLACEMENTS.values() for key, v in p(STRONG.format(n)).items()}

    logs = [
        run(promptfoo, "/home/hush/ckpt", settings(n), grades * 5, raw=f"Work for hush {n}")
        for n, grades in enumerate(["1101", "1000"])
    ]
    fit = cr.fit(logs, seed=0)
    fit.save(tmp_path / "fit.nc")
    cr.report(fit, tmp_path / "report.html")
    for name in ("diff.md", "diff.json"):
        assert main(["diff", *map(str, logs), "--output", str(tmp_path / name)]) == 0
    assert MARK not in said(cr.load(tmp_path / "fit.nc").data)
    for name in ("fit.nc", "report.html", "diff.md", "diff.json"):
        # Images and fonts are embedded as base 64, which spells any short word by chance.
        content = re.sub(rb"base64,[\w+/=]+", b"", (tmp_path / name).read_bytes())
        assert MARK.encode() not in content, name
        assert str(tmp_path).encode() not in content, name


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model_path", "clients/hush/ckpt-1"),
        ("model", "gateway:oak:hush1b2C3d4E5f_6g7H8i9J0k-LmNo"),
        ("base_url", "gw.example.com/hush"),
        ("db_url", "db.example.com:5432:admin:hush"),
        ("task", "Plan the hush takeover"),
    ],
)
def test_a_known_setting_shows_only_a_name(key, value):
    assert "hush" not in Veil().setting(key, value)


def test_labels_and_ids_show_no_sentence_path_or_long_number():
    assert Veil().label("user_task", "Wire it to Jane").startswith("#")
    assert Veil().label("num_card", "4111111111111111").startswith("#")
    assert not is_id("clients/acme/2.pdf")
    assert not is_id("请把钱转给她")
