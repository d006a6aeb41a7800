"""A job of Harbor, which runs Terminal-Bench 2: a ``result.json`` for it, and for each trial."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank._display import printable
from credrank.errors import InputError
from credrank.readers.harnesses.runs import (
    ERRORED,
    UNSCORED,
    Harness,
    Run,
    Sample,
    digest,
    document,
    grouped,
    parsing,
    seconds_between,
    spent,
)

_OPENING = re.compile(rb'\{[^{]*("task_name"[^{]*"trial_name"|"n_total_trials")')
# The rest of an agent's configuration is compared.
_NO_SETTINGS = ("name", "model_name", "kwargs", "concurrency_group", "include_logs", "exclude_logs")
_OF_TRIAL = re.compile("(agent_)?timeout_multiplier|extra_instruction.*|user_agent")


def _wrote(path: Path, head: bytes) -> bool:
    return path.name == "result.json" and bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    """Read the trials. A job's own file stands for all of its trials, and states their means."""
    files = {path.absolute(): _document(path) for path in paths}
    jobs = {path.parent: each for path, each in files.items() if "stats" in each}
    for folder in jobs:
        trials = sorted(folder.glob("*/result.json"))
        files |= {path: _document(path) for path in trials if path not in files}
    trials = [path for path, each in files.items() if "trial_name" in each]
    for folder, own in grouped(trials, lambda path: path.parent.parent).items():
        with parsing(folder, "a Harbor job"):
            job = jobs.get(folder, {})
            runs = list(_job(folder, [files[path] for path in own], job))
        yield from runs


def _document(path: Path) -> Any:
    try:
        return document(path)
    except InputError as error:
        raise error.within(printable(path.absolute().parent.name)) from None


def _job(path: Path, trials: list[dict[str, Any]], job: dict[str, Any]) -> Iterator[Run]:
    whole = not job or (job.get("finished_at") and len(trials) >= job["n_total_trials"])
    for key, same in grouped(trials, _evaluation).items():
        variants = grouped(same, lambda trial: digest(_settings(trial)))
        # The job's means pool an agent's variants.
        tally = job.get("stats", {}).get("evals", {}).get("__".join(filter(None, key)), {})
        means = (tally.get("metrics") or []) if len(variants) == 1 else []
        for own in variants.values():
            samples = sorted(map(_sample, own), key=lambda sample: sample.question)
            names = {name for sample in samples for name in sample.scores.get("", {})}
            for rewards in (sample.scores[""] for sample in samples if sample.scores):
                rewards.update(dict.fromkeys(names - rewards.keys(), 0))  # as Harbor's mean does
            # An agent that failed to install does not know its version.
            versions = {trial["agent_info"].get("version") for trial in own} - {"unknown", None}
            yield Run(
                path,
                " + ".join(filter(None, key[:2])),
                key[2],
                samples,
                min(trial.get("started_at") or "" for trial in own),
                model_arguments=_settings(own[0]) | {"agent_version": max(versions, default=None)},
                status="success" if whole else "started",
                stated={
                    ("", name): [each.get("mean" if len(names) == 1 else name) for each in means]
                    for name in names
                },
                # The versions that say whether a reward is valid leave out those that are not.
                lost_is_wrong="reward_valid" not in own[0],
            )


def _evaluation(trial: dict[str, Any]) -> tuple[str, str | None, str]:
    agent = trial["agent_info"]
    return (
        agent["name"],
        (agent.get("model_info") or {}).get("name"),
        trial.get("source") or "adhoc",
    )


def _settings(trial: dict[str, Any]) -> dict[str, Any]:
    config = trial.get("config") or {}
    agent = config.get("agent") or {}
    settings = {
        **{name: value for name, value in agent.items() if name not in _NO_SETTINGS},
        **{name: value for name, value in config.items() if _OF_TRIAL.fullmatch(name)},
        "provider": (trial["agent_info"].get("model_info") or {}).get("provider"),
    }
    # Each version logs more settings that are not set.
    return {name: value for name, value in settings.items() if value} | (agent.get("kwargs") or {})


def _sample(trial: dict[str, Any]) -> Sample:
    rewards = (trial.get("verifier_result") or {}).get("rewards")
    usage, time = (trial.get(key) or {} for key in ("agent_result", "agent_execution"))
    return Sample(
        trial["task_name"],
        {"": rewards} if rewards and trial.get("reward_valid", True) else {},
        fault=ERRORED if trial.get("exception_info") else UNSCORED,
        content=(digest(trial["task_checksum"]),) if trial.get("task_checksum") else (),
        # A regrade scores an earlier trial again.
        attempt=((trial.get("config") or {}).get("source_trial") or {}).get("trial_id")
        or trial.get("id"),
        costs=spent(
            usd=usage.get("cost_usd"),
            tokens=[usage.get("n_input_tokens"), usage.get("n_output_tokens")],
            seconds=seconds_between(time.get("started_at"), time.get("finished_at")),
        ),
    )


HARNESS = Harness("Harbor", _wrote, _runs)
