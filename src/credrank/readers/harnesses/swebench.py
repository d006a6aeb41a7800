"""SWE-bench's report of a run, ``MODEL.RUN_ID.json``, or else each instance's ``report.json``."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from credrank.readers.harnesses.runs import ERRORED, Harness, Label, Run, Sample, document, parsing
from credrank.readers.paths import player_names

_NOT_SUBMITTED = "not submitted"
# An instance may be in several lists, and the last one holds.
_OUTCOMES: dict[str, str | float] = {
    "incomplete_ids": _NOT_SUBMITTED,
    "error_ids": ERRORED,
    "empty_patch_ids": 0.0,
    "unresolved_ids": 0.0,
    "infra_failure_ids": "failed by the infrastructure",
    "resolved_ids": 1.0,
}
_OF_INSTANCE = re.compile(rb'\{\s*"[^"]+"\s*:\s*\{\s*"patch_is_None"')
_Outcomes = dict[str, str | float]


def _wrote(path: Path, head: bytes) -> bool:
    keys = (b'"total_instances"', b'"resolved_instances"', b'_ids"')
    whole = head[:1] == b"{" and all(key in head for key in keys)
    return path.suffix.lower() == ".json" and (whole or bool(_OF_INSTANCE.match(head)))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    reports = {path: document(path) for path in paths}
    whole = [path for path in paths if "total_instances" in reports[path]]
    for path, player in zip(whole, player_names(whole), strict=True):
        with parsing(path, "a SWE-bench report"):
            report = reports[path]
            outcomes = {
                key: each for name, each in _OUTCOMES.items() for key in report.get(name, [])
            }
            stated = {("", ""): [report["resolved_instances"] / max(report["total_instances"], 1)]}
        yield replace(_run(path, player, outcomes), stated=stated)
    if not whole:
        yield from _from_instances(reports)


def _from_instances(reports: dict[Path, Any]) -> Iterator[Run]:
    """Read ``RUN_ID/MODEL/INSTANCE/report.json``. An error or an empty patch leaves none."""
    runs: dict[Path, _Outcomes] = defaultdict(dict)
    for path, report in reports.items():
        with parsing(path, "a SWE-bench report"):
            own = {key: float(each["resolved"]) for key, each in report.items()}
        runs[path.absolute().parent.parent] |= own
    for folder, outcomes in runs.items():
        started = {each.parent.name: ERRORED for each in folder.glob("*/run_instance.log")}
        # Runs that share most of their instances were of one data set.
        peers = [each for each in runs.values() if 2 * len(each.keys() & outcomes) > len(outcomes)]
        due: _Outcomes = dict.fromkeys(chain(*peers), _NOT_SUBMITTED)
        run = _run(folder, folder.name.replace("__", "/"), due | started | outcomes)
        yield replace(run, setup={"run": Label(folder.parent.name)})


def _run(path: Path, player: str, outcomes: _Outcomes) -> Run:
    samples = [
        Sample(key, fault=outcome) if isinstance(outcome, str) else Sample(key, {"": {"": outcome}})
        for key, outcome in sorted(outcomes.items())
    ]
    for sample in samples:
        sample.metadata = {"repo": sample.question.rpartition("-")[0].replace("__", "/") or "?"}
    return Run(path, player, "swebench", samples, lost_is_wrong=True)


HARNESS = Harness("SWE-bench", _wrote, _runs)
