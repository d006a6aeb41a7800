"""The simulations of tau2-bench: one agent in one domain, with some trials of each task."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank.readers.harnesses.runs import (
    ABSENT,
    ERRORED,
    UNSCORED,
    Harness,
    Run,
    Sample,
    digest,
    document,
    parsing,
    spent,
)

_OPENING = re.compile(rb'\{\s*"timestamp"\s*:[^,]*,\s*"info"\s*:\s*\{[^{]*"num_trials"')


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for path in paths:
        results = document(path)
        with parsing(path, "a tau2-bench result"):
            run = _run(path, results)
        yield run


def _run(path: Path, results: dict[str, Any]) -> Run:
    info = results["info"]
    agent, user = info["agent_info"], info["user_info"]
    contents = {task["id"]: (digest(task.get("user_scenario")),) for task in results["tasks"]}
    done = {(each["task_id"], each.get("trial") or 0): each for each in results["simulations"]}
    planned = [(task, trial) for task in contents for trial in range(info["num_trials"])]
    return Run(
        path,
        agent.get("llm") or agent["implementation"],
        info["environment_info"]["domain_name"],
        [
            _sample(done[key], contents.get(key[0], ()))
            if key in done
            else Sample(key[0], fault=ABSENT)
            for key in dict.fromkeys([*planned, *done])
        ],
        results["timestamp"] or "",
        task_arguments={
            "user_model": user.get("llm"),
            "user": {"agent": user.get("implementation"), **(user.get("llm_args") or {})},
        },
        model_arguments=agent.get("llm_args") or {},
        setup={
            "agent": agent["implementation"],
            "max_steps": info.get("max_steps"),
            "policy": info["environment_info"].get("policy"),
        },
    )


def _sample(simulation: dict[str, Any], content: tuple[str, ...]) -> Sample:
    # The tool leaves these out of its mean, whatever reward they have.
    broken = simulation.get("termination_reason") == "infrastructure_error"
    reward = None if broken else (simulation.get("reward_info") or {}).get("reward")
    return Sample(
        simulation["task_id"],
        {"": {"reward": reward}},
        fault=ERRORED if broken else UNSCORED,
        content=content,
        attempt=simulation.get("id"),
        costs=spent(usd=simulation.get("agent_cost"), seconds=simulation.get("duration")),
    )


HARNESS = Harness("tau2-bench", _wrote, _runs)
