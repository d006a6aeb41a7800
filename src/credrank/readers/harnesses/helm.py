"""The folder of a HELM run: ``per_instance_stats.json``, with ``run_spec.json`` beside it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank._notes import Note
from credrank.errors import InputError
from credrank.readers.harnesses.runs import Harness, Run, Sample, digest, document, parsing
from credrank.readers.harnesses.veil import Veil

_BOOKKEEPING = re.compile(
    r"num_|finish_reason_|training_|inference_|(batch_size|prompt_truncated|logprob|max_prob)$"
)
_TASK_ARGUMENTS = ("method", "max_train_instances")
_HOW_MANY = ("max_eval_instances", "num_train_trials", "num_trials", "eval_splits")
_PERTURBED = Note("left-out", "Left out HELM's perturbed instances, as its main scores do.")


def _wrote(path: Path, head: bytes) -> bool:
    return path.name == "per_instance_stats.json" and b'"stats"' in head


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    veil = Veil()
    for path in paths:
        spec, *others = (path.with_name(f"{n}.json") for n in ("run_spec", "instances", "stats"))
        if not spec.is_file():
            raise InputError(
                f"{veil.name(path.parent.name)}/{path.name} has no run_spec.json beside it to name "
                "its model."
            )
        files: tuple[Any, ...] = (
            document(spec),
            document(path),
            *(document(p) if p.is_file() else [] for p in others),
        )
        with parsing(path, "a HELM run"):
            runs = list(_splits(path, veil, *files))
        yield from runs


def _splits(
    path: Path,
    veil: Veil,
    spec: dict[str, Any],
    entries: list[Any],
    instances: list[Any],
    stats: list[Any],
) -> Iterator[Run]:
    adapter = {key: value for key, value in spec["adapter_spec"].items() if key not in _HOW_MANY}
    model, deployment = adapter.pop("model"), adapter.pop("model_deployment", None)
    # One run name may cover several scenarios, and it also holds arguments of the model's.
    scenario = (
        spec["scenario_spec"]["class_name"].rpartition(".")[2].removesuffix("Scenario").lower()
    )
    arguments = sorted((spec["scenario_spec"].get("args") or {}).items())
    task = ":".join(
        [scenario, *(f"{veil.key(key)}={veil.setting(key, value)}" for key, value in arguments)]
    )
    splits = _samples([entry for entry in entries if not entry.get("perturbation")], instances)
    notes = [_PERTURBED] if any(entry.get("perturbation") for entry in entries) else []
    for split, samples in splits.items():
        yield Run(
            path,
            model,
            f"{task}:{split}" if split else task,
            samples,
            task_arguments={key: adapter.get(key) for key in _TASK_ARGUMENTS},
            task_details=adapter,
            model_arguments={"model_deployment": deployment},
            setup=adapter,
            groups=[task, scenario, spec["name"].partition(":")[0], *spec.get("groups", [])],
            stated={
                ("", name["name"]): [stat.get("mean")]
                for stat in stats
                if (name := stat["name"]).get("split", "") == split
                if not name.get("perturbation") and not name.get("sub_split")
            },
            # Only a scenario with no test split is scored on another.
            secondary="test" in splits and split != "test",
            notes=notes,
        )


def _samples(entries: list[Any], instances: list[Any]) -> dict[str, list[Sample]]:
    """Gather each instance's entries, one for each class of metric, by split."""
    texts = {each["id"]: each["input"] for each in instances if not each.get("perturbation")}
    found: dict[tuple[str, str, int], dict[str, float]] = {}
    for entry in entries:
        for stat in entry["stats"]:
            name = stat["name"]
            if not name.get("perturbation") and "mean" in stat:
                key = name.get("split") or "", entry["instance_id"], entry["train_trial_index"]
                found.setdefault(key, {})[name["name"]] = stat["mean"]
    splits: dict[str, list[Sample]] = {}
    for (split, instance, trial), stats in found.items():
        sample = Sample(
            instance,
            {"": {name: value for name, value in stats.items() if not _BOOKKEEPING.match(name)}},
            content=(digest(texts[instance]),) if instance in texts else (),
            # HELM caches its requests, so a run that is repeated repeats even its run times.
            attempt=digest(instance, trial, stats),
            metadata={"split": split} if split else {},
        )
        splits.setdefault(split, []).append(sample)
    return splits


HARNESS = Harness("HELM", _wrote, _runs)
