"""The report of a SWE-bench run, ``MODEL.RUN_ID.json``, which lists instances by outcome."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank.readers.harnesses.runs import ERRORED, Harness, Run, Sample, document, parsing
from credrank.readers.naming import player_names
from credrank.readers.rows import Caution

# An instance may be in several lists, and the last one holds.
_OUTCOMES: dict[str, str | float] = {
    "incomplete_ids": "not submitted",
    "error_ids": ERRORED,
    "empty_patch_ids": 0.0,
    "unresolved_ids": 0.0,
    "resolved_ids": 1.0,
}


def _wrote(path: Path, head: bytes) -> bool:
    keys = (b'"total_instances"', b'"resolved_instances"', b'_ids"')
    return path.suffix.lower() == ".json" and head[:1] == b"{" and all(key in head for key in keys)


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for path, player in zip(paths, player_names(list(paths)), strict=True):
        report = document(path)
        with parsing(path, "a SWE-bench report"):
            run = _run(path, player, report)
        yield run


def _run(path: Path, player: str, report: dict[str, Any]) -> Run:
    outcomes = {key: value for name, value in _OUTCOMES.items() for key in report.get(name, [])}
    samples = [
        Sample(key, fault=outcome) if isinstance(outcome, str) else Sample(key, {"": {"": outcome}})
        for key, outcome in sorted(outcomes.items())
    ]
    for sample in samples:
        sample.metadata = {"repo": sample.question.rpartition("-")[0].replace("__", "/") or "?"}
    total, resolved = report["total_instances"], report["resolved_instances"]
    partial = Caution(
        f"{path.name!r} reports {resolved:,} of {total:,} instances resolved, but lists "
        f"{len(report['resolved_ids']):,} of {len(samples):,}. Only those listed are read."
    )
    whole = (resolved, total) == (len(report["resolved_ids"]), len(samples))
    return Run(path, player, "swebench", samples, notes=[] if whole else [partial])


HARNESS = Harness("SWE-bench", _wrote, _runs, missing="wrong")
