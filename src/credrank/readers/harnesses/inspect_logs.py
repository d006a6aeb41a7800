"""The logs of Inspect: ``.eval``, which is a zip archive of JSON files, and ``.json``."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from credrank.data.reducers import is_reducer
from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import (
    ABSENT,
    ERRORED,
    INVALID,
    UNSCORED,
    Harness,
    Run,
    Sample,
    Stated,
    as_number,
    digest,
    parsing,
    short_labels,
    spent,
    without_addresses,
)

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# As Inspect's value_to_float: N, for no answer, is wrong there too.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "no": 0.0}
_OPENING = re.compile(rb'\{\s*"version"\s*:\s*\d+\s*,\s*"status"\s*:\s*"\w+"\s*,\s*"eval"')
_WHOLE_SAMPLE = re.compile(r"samples/.*_epoch_\d+(/sample)?\.json", re.DOTALL)
_SPREAD = re.compile("(^|_)(std(err|ev)?|var(iance)?|ci|count|n|num)(_|$)")
_HEADLINES = ("all", "accuracy", "mean")
# A summary cuts texts at this length, and puts a word in the place of each image or the like.
_SUMMARY_LENGTH = 5120
_REMOVED = "Key removed from summary (> 1k)"
_MEDIA = re.compile(r"\((Image|Audio|Video|Data|Document|Reasoning|Tool_use)\)")


def _wrote(path: Path, head: bytes) -> bool:
    return path.suffix.lower() == ".eval" or bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> list[Run]:
    runs = []
    # A rescored copy has the time of its original, and only its name says that it came later.
    for path in sorted(paths, key=lambda path: (path.stem.count("-scored"), path.name)):
        with parsing(path, "an Inspect log"):
            log = _read_archive(path) if path.suffix.lower() == ".eval" else next(json_values(path))
            runs.append(_run(path, log))
    samples = [sample for run in runs for sample in run.samples]
    invalid = {sample.attempt for sample in samples if sample.fault == INVALID}
    for sample in samples:
        if sample.attempt in invalid:
            sample.scores, sample.fault = {}, INVALID
    return runs


def _read_archive(path: Path) -> dict[str, Any]:
    """Read the header and the summaries, and not the transcripts, which are most of the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            header = "header.json" if "header.json" in names else "_journal/start.json"
            log = json.loads(archive.read(header))
            if "summaries.json" in names:
                samples = json.loads(archive.read("summaries.json"))
                if log.get("invalidated"):  # only the whole sample says that it was
                    whole = filter(_WHOLE_SAMPLE.fullmatch, dict.fromkeys(names))
                    shells = (json.loads(archive.read(name)) for name in whole)
                    void = {(each["epoch"], each["id"]) for each in shells if _is_void(each)}
                    for each in samples:
                        each["invalidation"] = (each["epoch"], each["id"]) in void
                return log | {"samples": samples}
            # A run that is under way, or was killed, has only its journal.
            journal = [name for name in names if name.startswith("_journal/summaries/")]
            journal.sort(key=lambda name: int(Path(name).stem))
            return log | {
                "samples": [s for name in journal for s in json.loads(archive.read(name))]
            }
    except (zipfile.BadZipFile, ZstdError) as error:
        raise InputError(f"The file is not a whole Inspect log: {error}") from None


def _run(path: Path, log: dict[str, Any]) -> Run:
    spec = log["eval"]
    config, dataset = spec.get("config") or {}, spec.get("dataset") or {}
    return Run(
        path=path,
        model=str(spec["model"]),
        task=str(spec["task"]),
        samples=_samples(log),
        started=datetime.fromisoformat(spec["created"]).astimezone(UTC).isoformat(),
        task_arguments={**spec.get("task_args", {}), "task_version": spec.get("task_version", 0)},
        task_details={each["name"]: each.get("options") for each in spec.get("scorers") or []},
        model_arguments={
            **(spec.get("model_args") or {}),
            **(spec.get("model_generate_config") or {}),
            **(spec.get("solver_args") or {}),
            "solver": spec.get("solver"),
            "base_url": spec.get("model_base_url")
            or (spec.get("model_args") or {}).get("base_url"),
        },
        setup=without_addresses(_setup(log.get("plan") or {}, config, spec)),
        status=log.get("status", "started"),
        shuffled=bool(dataset.get("shuffled")),
        passes=frozenset(_graded(log.get("samples") or [])),
        stated=_stated((log.get("results") or {}).get("scores") or []),
        reducer=_reducer(config),
    )


def _stated(scores: list[dict[str, Any]]) -> Stated:
    stated: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for each in scores:
        scorer = each.get("scorer", each["name"])
        names = [name for name in each["metrics"] if not _SPREAD.search(name)]
        names = [name for name in names if name in _HEADLINES] or names
        values = [each["metrics"][name]["value"] for name in names]
        stated[scorer, "" if each["name"] == scorer else each["name"]] += values
    return stated


def _graded(samples: list[dict[str, Any]]) -> Iterator[str]:
    """Name the scores that are given as correct or incorrect."""
    for sample in samples:
        for scorer, score in (sample.get("scores") or {}).items():
            values = (
                score["value"] if isinstance(score["value"], dict) else {scorer: score["value"]}
            )
            yield from (name for name, value in values.items() if value in ("C", "I"))


def _is_void(sample: dict[str, Any]) -> bool:
    """Tell a sample that was invalidated, or excluded from the metrics."""
    reasons = [score.get("reason") for score in (sample.get("scores") or {}).values()]
    return bool(sample.get("invalidation")) or "excluded" in reasons


def _setup(plan: dict[str, Any], config: dict[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    steps = plan.get("steps") or []
    setup = {"solver": "+".join(step["solver"] for step in steps), **(plan.get("config") or {})}
    for place, step in enumerate(steps, 1):
        name = f"{step['solver']}_{place}" if step["solver"] in setup else step["solver"]
        # Only later versions log the defaults too.
        setup[name] = step.get("params_passed", step.get("params"))
    limits = {key: value for key, value in config.items() if key.endswith("_limit")}
    return (
        setup
        | limits
        | {"approval": config.get("approval"), "model_roles": spec.get("model_roles")}
    )


def _samples(log: dict[str, Any]) -> list[Sample]:
    """Return the samples that were logged, and those that were only planned."""
    spec = log["eval"]
    # A sample that was run again is logged again, and the later entry holds.
    logged = {(each["epoch"], each["id"]): each for each in log.get("samples") or []}
    epochs = range(1, ((spec.get("config") or {}).get("epochs") or 1) + 1)
    planned = (spec.get("dataset") or {}).get("sample_ids") or []
    ids = {key for _, key in logged}
    # Some versions list as numbers the ids that their samples have as text.
    written = {str(key): key for key in ids}
    ids |= {key for key in planned if str(key) not in written}
    numbers = {str(key) for key in ids if not isinstance(key, str)}
    prompts = {key: _prompt(each.get("input")) for (_, key), each in logged.items()}
    uses = Counter(prompts.values())
    samples = []
    for epoch, key in sorted({*logged, *((n, key) for n in epochs for key in ids)}, key=_in_order):
        name = f'"{key}"' if key in numbers else str(key)
        # A retry keeps the id of its task.
        slot = (spec.get("task_id") or spec["created"], name, epoch)
        if (each := logged.get((epoch, key))) is None:
            samples.append(Sample(name, fault=ABSENT, slot=slot))
        else:
            content = _content(each, prompts[key], uses[prompts[key]] > 1)
            samples.append(_sample(each, name, content, slot))
            samples[-1].costs = _costs(each, spec["model"])
    return samples


def _costs(sample: dict[str, Any], model: str) -> dict[str, float]:
    """Count the evaluated model's own use, and not a grader's."""
    usage = (sample.get("model_usage") or {}).get(model) or {}
    seconds = sample.get("working_time") or sample.get("total_time")
    return spent(usd=usage.get("total_cost"), tokens=usage.get("total_tokens"), seconds=seconds)


def _reducer(config: dict[str, Any]) -> str | None:
    """Name the first reducer, which gives the headline. One of the user's own is not followed."""
    name = str((config.get("epochs_reducer") or ["mean"])[0]).removeprefix("inspect_ai/")
    name = name.replace("pass_at_", "pass@").replace("pass_k_", "pass^")
    return name if is_reducer(name) and (config.get("epochs") or 1) > 1 else None


def _in_order(place: tuple[int, int | str]) -> tuple[int, int, str, bool]:
    """Order samples by epoch and id, since they are logged as they happen to finish."""
    epoch, text = place[0], str(place[1])
    return epoch, len(text) if text.isdigit() else 0, text, isinstance(place[1], str)


def _sample(sample: dict[str, Any], name: str, content: tuple[str, ...], slot: Hashable) -> Sample:
    scores = {}
    for scorer, score in (sample.get("scores") or {}).items():
        values = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        # An unscored sample is NaN or null, even under a scorer that gives several values.
        scores[scorer] = {
            metric: _grade(value)
            for metric, value in values.items()
            if value is not None and value == value
        }
    return Sample(
        name,
        scores,
        fault=INVALID if _is_void(sample) else ERRORED if sample.get("error") else UNSCORED,
        content=content,
        attempt=sample.get("uuid") or slot,
        slot=slot,
        metadata={
            key: label
            for key, label in short_labels(sample.get("metadata")).items()
            if label != _REMOVED
        },
    )


def _prompt(given: Any) -> str:
    """Digest the text of an input, the same for a whole sample and for its summary."""
    parts = []
    for content in [each["content"] for each in given] if isinstance(given, list) else [given]:
        parts += [each.get("text") for each in content] if isinstance(content, list) else [content]
    return digest([text[:_SUMMARY_LENGTH] for text in parts if text and not _MEDIA.fullmatch(text)])


def _content(sample: dict[str, Any], prompt: str, shared: bool) -> tuple[str, ...]:
    choices = sorted(sample.get("choices") or [])
    # Solvers write to the metadata too, so it counts only where a prompt is not enough.
    metadata = (sample.get("metadata") or {}) if shared else {}
    texts = {
        key: value.split()[:20]
        for key, value in metadata.items()
        if isinstance(value, str) and value != _REMOVED
    }
    target = None if choices else str(sample.get("target"))[:_SUMMARY_LENGTH]
    return digest(prompt, choices, target, texts), digest(prompt, choices, target), prompt


def _grade(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return as_number(_GRADES.get(value, _WORDS.get(value.lower(), value)))


HARNESS = Harness("Inspect", _wrote, _runs, grader="scorer", host=True)
