"""A test run of deepeval. Its cases have only positions, so their input names them here."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank.readers.harnesses.runs import (
    Harness,
    Run,
    Sample,
    content_name,
    digest,
    document,
    parsing,
    short_labels,
)
from credrank.readers.paths import player_names

_OPENING = re.compile(rb'\{\s*("testRunData"\s*:\s*\{\s*)?("testFile"[^{]*)?"testCases"\s*:\s*\[')


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for path, name in zip(paths, player_names(list(paths)), strict=True):
        content = document(path)
        with parsing(path, "a deepeval test run"):
            run = _run(path, name, content.get("testRunData", content))
        yield run


def _run(path: Path, name: str, log: dict[str, Any]) -> Run:
    cases = [*log["testCases"], *(log.get("conversationalTestCases") or [])]
    metrics = [each for case in cases for each in case.get("metricsData") or []]
    passed, failed = log.get("testPassed") or 0, log.get("testFailed") or 0
    return Run(
        path,
        log.get("identifier") or name,
        "deepeval",
        list(map(_sample, cases)),
        "".join(re.findall(r"\d{8}_\d{6}", path.name)),
        task_details={
            each["name"].replace(" ", "_"): {
                "threshold": each.get("threshold"),
                "judge": each.get("evaluationModel"),
            }
            for each in metrics
        }
        # A case passes if all of these do.
        | {"metrics": sorted({each["name"] for each in metrics})},
        model_arguments={"hyperparameters": log.get("hyperparameters")},
        # A raw score has no such direction: that of toxicity and its like turned between versions.
        directions=dict.fromkeys((each["name"] for each in metrics), "higher"),
        stated={("", "pass"): [passed / (passed + failed)]} if passed + failed else {},
    )


def _sample(case: dict[str, Any]) -> Sample:
    scores = {"pass": case.get("success")}
    for each in case.get("metricsData") or []:
        scores |= {each["name"]: each.get("success"), f"{each['name']} score": each.get("score")}
    opening = [
        turn.get("content") for turn in case.get("turns") or [] if turn.get("role") == "user"
    ]
    asked = case.get("input") or case.get("scenario") or opening[:1]
    return Sample(
        content_name(asked, case.get("expectedOutput"), case.get("context")),
        {"": scores},
        attempt=digest(case),
        metadata=short_labels(case.get("additionalMetadata") or case.get("metadata")),
    )


HARNESS = Harness("deepeval", _wrote, _runs, metric="pass")
