"""The files that lm-evaluation-harness writes with ``--log_samples``.

A run is one ``results_TIME.json`` and, beside it, a ``samples_TASK_TIME.jsonl`` for each task.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from credrank._files import note_input
from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.formats.text import format_of
from credrank.readers.harnesses.runs import (
    ABSENT,
    Harness,
    Run,
    Sample,
    Stated,
    as_number,
    digest,
    document,
    parsing,
    short_labels,
    without_addresses,
)

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d+)?)"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl?(\.gz)?")
_RESULTS = re.compile(rf"(?!samples_).+_{_TIME}\.json")
_TASK_ARGUMENTS = [
    "num_fewshot",
    "dataset_path",
    "dataset_name",
    "test_split",
    "validation_split",
    "description",
    "doc_to_text",
    "doc_to_target",
    "doc_to_choice",
    "output_type",
    "repeats",
]
# The metadata repeats the model's arguments; the user chooses among the metrics and filters.
_NO_DETAILS = {
    "task",
    "generation_kwargs",
    "metadata",
    "metric_list",
    "filter_list",
    "task_alias",
    "tag",
    "group",
    "unsafe_code",
}
# A sample's value is its log likelihood. Negated, its mean is the log of the task's perplexity.
_PERPLEXITY = "perplexity"
_Docs = dict[str, tuple[tuple[str, ...], dict[str, str]]]
_CHOICE_LABEL = re.compile(r"\(?\w\)?\.?")


def _wrote(path: Path, head: bytes) -> bool:
    if found := _SAMPLES.fullmatch(path.name):
        return not _is_table(path) or path.with_name(f"results_{found['time']}.json").is_file()
    return bool(_RESULTS.fullmatch(path.name) and re.match(rb'\{\s*"results"\s*:\s*\{', head))


def _is_table(path: Path) -> bool:
    """Tell the samples of early versions, which end in .json."""
    return bool(_SAMPLES.fullmatch(path.name)) and format_of(path) == ".json"


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    """Read files of samples. A results file stands for the samples of its run."""
    beside, load = cache(lambda folder: sorted(folder.iterdir())), cache(document)
    samples = {path: found for path in paths if (found := _SAMPLES.fullmatch(path.name))}
    for path in paths:
        if results := _RESULTS.fullmatch(path.name):
            own = {
                other: found
                for other in beside(path.parent)
                if (found := _SAMPLES.fullmatch(other.name)) and found["time"] == results["time"]
            }
            if not own:
                yield Run(path, str(load(path).get("model_name")), "", [], results["time"])
            samples |= own
    if not samples:
        raise InputError(
            f"{paths[0].name} holds only averages, and no samples_*.jsonl beside it has its "
            "time. Run lm-evaluation-harness with --log_samples."
        )
    docs: _Docs = {}
    for path, name in samples.items():
        owners = [other for other in beside(path.parent) if other.stem.endswith(name["time"])]
        owners = [other for other in owners if _RESULTS.fullmatch(other.name)]
        if not owners:
            raise InputError(
                f"{path.name} has no results_{name['time']}.json beside it to name its model."
            )
        results_file = load(owners[0])
        with parsing(path, "an lm-evaluation-harness log"):
            note_input(path)
            run = _run(path, name["task"], name["time"], results_file, docs)
        yield run


def _run(path: Path, task: str, time: str, results: dict[str, Any], docs: _Docs) -> Run:
    config = without_addresses(results.get("configs", {}).get(task, {}))
    directions = results.get("higher_is_better", {}).get(task) or {}
    metrics = list(directions) or [each["metric"] for each in config.get("metric_list") or []]
    subtasks = results.get("group_subtasks") or {}
    samples = _samples(path, config, metrics, time, docs)
    planned = set(map(str, range(results.get("n-samples", {}).get(task, {}).get("effective", 0))))
    if planned >= samples.keys():
        absent = sorted(planned - samples.keys(), key=int)
        samples |= {key: Sample(key, fault=ABSENT, attempt=(time, key)) for key in absent}
    return Run(
        path=path,
        model=str(results.get("model_name") or results["config"]["model"]),
        task=task,
        samples=list(samples.values()),
        started=time,
        task_arguments={
            **{key: config.get(key) for key in _TASK_ARGUMENTS},
            **(config.get("generation_kwargs") or {}),
            "version": results.get("versions", {}).get(task),
            "system_instruction": results.get("system_instruction"),
        },
        task_details={key: value for key, value in config.items() if key not in _NO_DETAILS},
        model_arguments={
            **_arguments(results["config"].get("model_args") or {}),
            "chat_template": bool(results.get("chat_template")),
            "model_source": results["config"].get("model"),
        },
        setup={
            "fewshot_as_multiturn": bool(results.get("fewshot_as_multiturn")),
            "chat_template_sha": results.get("chat_template_sha"),
        },
        groups=_groups(task, config, subtasks),
        directions={
            name: "higher" if up else "lower" for name, up in directions.items() if up is not None
        },
        stated=_stated(results, task),
        group_scores={
            group: (len(_tasks_in(group, subtasks)), _stated(results, group))
            for group in _groups(task, {}, subtasks)
        },
    )


def _stated(results: dict[str, Any], name: str) -> Stated:
    """Return the scores of a task or a group, which are keyed 'METRIC,FILTER'."""
    stated = {}
    for key, value in (results["results"].get(name) or {}).items():
        metric, _, grader = key.partition(",")
        logged = metric == _PERPLEXITY and isinstance(value, float) and value > 0
        stated[grader or "none", metric] = [math.log(value) if logged else value]
    return stated


def _tasks_in(group: str, subtasks: dict[str, list[str]]) -> set[str]:
    members = [group]
    for member in members:
        members.extend(name for name in subtasks.get(member, ()) if name not in members)
    return {name for name in members if not subtasks.get(name)}


def _arguments(logged: str | dict[str, Any]) -> dict[str, Any]:
    if not isinstance(logged, str):
        return without_addresses(logged)
    parts = re.split(r",\s*(?=[\w.-]+=)", logged.strip(", "))
    arguments: dict[str, Any] = dict(part.split("=", 1) for part in parts if "=" in part)
    for key, value in arguments.items():
        with suppress(ValueError):
            arguments[key] = json.loads(value) if value.startswith("{") else value
    return arguments


def _groups(task: str, config: dict[str, Any], subtasks: dict[str, list[str]]) -> list[str]:
    """Return the groups that hold the task at any depth, and its tags."""
    found = [task]
    for member in found:
        found.extend(n for n, held in subtasks.items() if member in held and n not in found)
    tags = config.get("tag") or config.get("group") or []
    return [*found[1:], *([tags] if isinstance(tags, str) else tags)]


def _samples(
    path: Path, config: dict[str, Any], metrics: list[str], time: str, docs: _Docs
) -> dict[str, Sample]:
    """Gather each document's lines, one for each filter, into one sample."""
    samples: dict[str, Sample] = {}
    for value in json_values(path):
        for line in value if isinstance(value, list) else [value]:
            if (key := str(line["doc_id"])) not in samples:
                doc = line.get("doc") or line.get("doc_hash")
                # Every model has the same documents, so each is described once.
                if (mark := digest(doc)) not in docs:
                    docs[mark] = _described(without_addresses(doc))
                content, labels = docs[mark]
                samples[key] = Sample(key, content=content, attempt=(time, key), metadata=labels)
            scores = samples[key].scores
            # Older versions do not name the filter, but log the filters in the task's order.
            name = line.get("filter") or _filters(config)[len(scores)]
            if name in scores:
                raise InputError(f"Document {key} is logged twice under the filter {name!r}.")
            # 'bypass' stands in for a metric where the answers were not scored.
            names = [each for each in line.get("metrics", metrics) if each != "bypass"]
            scores[name] = {metric: as_number(line[metric]) for metric in names if metric in line}
            if isinstance(likelihood := scores[name].get(_PERPLEXITY), float) and likelihood <= 0:
                scores[name][_PERPLEXITY] = -likelihood
    return samples


def _described(doc: Any) -> tuple[tuple[str, ...], dict[str, str]]:
    content = (digest(doc), digest(" ".join(sorted(_words(doc))) or doc)) if doc else ()
    return content, short_labels(doc)


def _words(doc: Any) -> list[str]:
    """Return a document's words, which stay the same when its choices are shuffled."""
    if isinstance(doc, dict | list):
        parts = doc.values() if isinstance(doc, dict) else doc
        return [word for part in parts for word in _words(part)]
    return doc.split() if isinstance(doc, str) and not _CHOICE_LABEL.fullmatch(doc) else []


def _filters(config: dict[str, Any]) -> list[str]:
    return [each["name"] for each in config.get("filter_list") or [{"name": "none"}]]


HARNESS = Harness(
    "lm-evaluation-harness", _wrote, _runs, grader="filter", host=True, is_table=_is_table
)
