"""The logs of Inspect: ``.eval``, which is a zip archive of JSON files, and ``.json``."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.runs import Run, Sample

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# As Inspect's value_to_float: N, for no answer, is wrong there too.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_OPENING = re.compile(rb'\s*\{\s*"version"\s*:\s*\d+\s*,\s*"status"\s*:\s*"\w+"\s*,\s*"eval"')


def is_inspect(path: Path) -> bool:
    """Tell a log by its ending, or by how its JSON opens."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    with path.open("rb") as stream:
        return bool(_OPENING.match(stream.read(200)))


def inspect_runs(paths: Iterable[Path]) -> Iterator[Run]:
    """Read each log. One that was converted to the other format counts once."""
    seen = set()
    for path in paths:
        with reading(path, "an Inspect log"):
            log = _read_archive(path) if path.suffix.lower() == ".eval" else next(json_values(path))
            run = _run(path, log)
        identity = (log["eval"].get("task_id"), run.model, run.started, run.status)
        outcomes = repr([(sample.question, sample.scores) for sample in run.samples])
        if (identity, outcomes) not in seen:
            seen.add((identity, outcomes))
            yield run


def _read_archive(path: Path) -> dict[str, Any]:
    """Read the header and the summaries, and not the transcripts, which are most of the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            header = "header.json" if "header.json" in names else "_journal/start.json"
            log = json.loads(archive.read(header))
            if "summaries.json" in names:
                return log | {"samples": json.loads(archive.read("summaries.json"))}
            # A run that is under way, or was killed, has only its journal.
            journal = [name for name in names if name.startswith("_journal/summaries/")]
            journal.sort(key=lambda name: int(Path(name).stem))
            samples = [sample for name in journal for sample in json.loads(archive.read(name))]
            return log | {"samples": samples}
    except (zipfile.BadZipFile, ZstdError) as error:
        raise InputError(f"The file is not a whole Inspect log: {error}") from None


def _run(path: Path, log: dict[str, Any]) -> Run:
    spec = log["eval"]
    # A sample that was run again is logged again, and the later entry holds.
    samples = {(each["epoch"], str(each["id"])): each for each in log.get("samples") or []}
    return Run(
        file=path.name,
        model=str(spec["model"]),
        task=str(spec["task"]),
        started=datetime.fromisoformat(spec["created"]).astimezone(UTC).isoformat(),
        task_arguments={**spec.get("task_args", {}), "task_version": spec.get("task_version", 0)},
        model_arguments={
            **(spec.get("model_args") or {}),
            **(spec.get("model_generate_config") or {}),
            **(spec.get("solver_args") or {}),
            "solver": spec.get("solver"),
        },
        samples=[_sample(samples[key]) for key in sorted(samples, key=_in_order)],
        planned=len(spec.get("dataset", {}).get("sample_ids") or [])
        * (spec.get("config", {}).get("epochs") or 1),
        status=log.get("status", "started"),
    )


def _in_order(key: tuple[int, str]) -> tuple[int, int, str]:
    """Order samples by epoch and id, since they are logged as they happen to finish."""
    epoch, question = key
    return epoch, len(question) if question.isdigit() else 0, question


def _sample(sample: dict[str, Any]) -> Sample:
    scores = {}
    for scorer, score in (sample.get("scores") or {}).items():
        values = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        # An unscored sample is NaN or null, even under a scorer that gives several values.
        scores[scorer] = {
            metric: _number(value)
            for metric, value in values.items()
            if value is not None and value == value
        }
    return Sample(str(sample["id"]), scores, errored=bool(sample.get("error")))


def _number(value: Any) -> Any:
    """Turn a grade into a number, and leave alone what is not one."""
    if not isinstance(value, str):
        return value
    try:
        return float(_GRADES.get(value, _WORDS.get(value.lower(), value)))
    except ValueError:
        return value
