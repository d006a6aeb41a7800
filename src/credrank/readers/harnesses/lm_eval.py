"""The files that lm-evaluation-harness writes with ``--log_samples``.

A run is one ``results_TIME.json`` and, beside it, a ``samples_TASK_TIME.jsonl`` for each task.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.runs import Run, Sample

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(\.\d+)?)"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl(\.gz)?")
_RESULTS = re.compile(rf".+_{_TIME}\.json")
_TASK_ARGUMENTS = (
    "num_fewshot dataset_path dataset_name test_split validation_split description doc_to_text "
    "doc_to_target doc_to_choice output_type repeats"
)


def is_lm_eval(path: Path) -> bool:
    """Tell a file of samples, or of results, by its name."""
    if _SAMPLES.fullmatch(path.name):
        return True
    if not _RESULTS.fullmatch(path.name):
        return False
    with path.open("rb") as stream:
        return bool(re.match(rb'\s*\{\s*"results"\s*:\s*\{', stream.read(100)))


def lm_eval_runs(paths: Iterable[Path]) -> Iterator[Run]:
    """Read files of samples. A results file stands for the samples of its run."""
    paths = list(paths)
    beside = cache(lambda folder: sorted(folder.iterdir()))
    samples = {path: found for path in paths if (found := _SAMPLES.fullmatch(path.name))}
    for path in paths:
        if results := _RESULTS.fullmatch(path.name):
            own = {
                other: found
                for other in beside(path.parent)
                if (found := _SAMPLES.fullmatch(other.name)) and found["time"] == results["time"]
            }
            if not own:
                yield Run(path.name, "", "", results["time"], {}, {}, samples=[])
            samples |= own
    if not samples:
        raise InputError(
            f"{paths[0].name} holds only averages, and no samples_*.jsonl beside it has its "
            "time. Run lm-evaluation-harness with --log_samples."
        )
    load = cache(_load_results)
    for path, name in samples.items():
        owners = [other for other in beside(path.parent) if other.stem.endswith(name["time"])]
        owners = [other for other in owners if other.suffix == ".json"]
        if not owners:
            raise InputError(
                f"{path.name} has no results_{name['time']}.json beside it to name its model."
            )
        results_file = load(owners[0])
        with reading(path, "an lm-evaluation-harness log"):
            run = _run(path, name["task"], name["time"], results_file)
        yield run


def _load_results(path: Path) -> dict[str, Any]:
    with reading(path):
        return next(json_values(path))


def _run(path: Path, task: str, time: str, results: dict[str, Any]) -> Run:
    config, model = results.get("configs", {}).get(task, {}), results["config"]
    arguments = model.get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(part.split("=", 1) for part in arguments.split(",") if "=" in part)
    task_arguments = {
        # Functions are logged with their addresses, which differ from run to run.
        **{key: _without_addresses(config.get(key)) for key in _TASK_ARGUMENTS.split()},
        **(config.get("generation_kwargs") or {}),
        "version": results.get("versions", {}).get(task),
        "system_instruction": results.get("system_instruction"),
    }
    directions = results.get("higher_is_better", {}).get(task) or {}
    return Run(
        file=path.name,
        model=str(results.get("model_name") or model["model"]),
        task=task,
        started=time,
        task_arguments=task_arguments,
        model_arguments={**arguments, "chat_template": bool(results.get("chat_template"))},
        samples=_samples(path, config, list(directions)),
        planned=results.get("n-samples", {}).get(task, {}).get("effective", 0),
        lower_is_better=frozenset(name for name, up in directions.items() if up is False),
    )


def _samples(path: Path, config: dict[str, Any], metrics: list[str]) -> list[Sample]:
    """Gather each document's lines, one for each filter, into one sample."""
    samples: dict[str, Sample] = {}
    for line in json_values(path):
        question = str(line["doc_id"])
        sample = samples.setdefault(question, Sample(question, fingerprint=line.get("doc_hash")))
        # Older versions do not name the filter, but log the filters in the task's order.
        name = line.get("filter") or _filters(config)[len(sample.scores)]
        if name in sample.scores:
            raise InputError(f"Document {question} is logged twice under the filter {name!r}.")
        names = line.get("metrics", metrics)
        sample.scores[name] = {metric: line[metric] for metric in names if metric in line}
    return list(samples.values())


def _filters(config: dict[str, Any]) -> list[str]:
    return [each["name"] for each in config.get("filter_list") or [{"name": "none"}]]


def _without_addresses(value: Any) -> Any:
    return json.loads(re.sub(r" at 0x[0-9a-fA-F]+", "", json.dumps(value)))
