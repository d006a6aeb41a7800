"""BFCL's ``score/MODEL/*_score.json``, which lists the failures, and ``result/``, which has all."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from credrank._files import note_input
from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import Harness, Run, Sample, digest, parsing

_OPENING = re.compile(rb'\{\s*"accuracy"\s*:[^,]*,\s*"correct_count"')
_NAME = re.compile(r"(?:BFCL_(v\d+)_)?(.+)_score\.json")


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_NAME.fullmatch(path.name) and _OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for path in paths:
        model, answers = _beside(path.absolute())
        note_input(answers)
        with parsing(answers, "a file of BFCL's results"):
            asked = {str(line["id"]): digest(line) for line in json_values(answers)}
        with parsing(path, "a file of BFCL's scores"):
            header, *failures = json_values(path)
            failed = {str(line["id"]) for line in failures}
            if len(asked) != header["total_count"] or not failed <= set(asked):
                raise InputError(
                    f"It scores other entries than {answers.name} holds. Run the evaluation again."
                )
        version, category = _NAME.findall(path.name)[0]
        samples = [Sample(key, {"": {"": key not in failed}}, attempt=asked[key]) for key in asked]
        stated = {("", ""): [header["accuracy"]]}
        yield Run(
            path, model, category, samples, task_arguments={"version": version}, stated=stated
        )


def _beside(path: Path) -> tuple[str, Path]:
    """Return the model's name and the file of its answers."""
    name = path.name.removesuffix("_score.json") + "_result.json"
    for root in path.parents[1:4]:
        within = path.relative_to(root).with_name(name)
        answers = root.parent / root.name.replace("score", "result") / within
        if "score" in root.name and answers.is_file():
            return within.parts[0], answers
    raise InputError(
        f"{path.name} lists only the failures. Keep BFCL's folder 'result', with {name}, beside "
        "'score'."
    )


HARNESS = Harness("BFCL", _wrote, _runs, host=True)
