"""MT-Bench's single grades, ``JUDGE_single.jsonl``: a mark out of 10 for each turn."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank._display import listed
from credrank._notes import Note
from credrank._options import flag
from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import UNSCORED, Harness, Run, Sample, grouped, parsing

_OPENING = re.compile(
    rb'\{\s*"question_id"\s*:[^,]+,\s*"model"\s*:\s*"[^"]*"\s*,\s*"judge"\s*:\s*\[[^]]*"single-'
)
_FULL_MARK = 10
_TURNS = Note(
    "likely-cluster",
    "Each turn is a question. To allow for the likeness of one conversation's turns, give "
    f"{flag('cluster', 'question_id')}.",
)


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    for path in paths:
        with parsing(path, "a file of MT-Bench's single grades"):
            grades = [
                (line["model"], line["judge"][0], line.get("tstamp"), _sample(line))
                for line in json_values(path)
            ]
        notes = [_TURNS] if any(each[3].metadata["turn"] != "1" for each in grades) else []
        if pairs := sorted(other.name for other in path.parent.glob("*_pair.jsonl")):
            text = f"Left out {listed(pairs)}: name pairwise judgments by themselves."
            notes.append(Note("left-out", text))
        for (model, judge), own in grouped(grades, lambda each: each[:2]).items():
            started = f"{own[0][2]:020.6f}" if isinstance(own[0][2], int | float) else ""
            samples = [each[3] for each in own]
            yield Run(path, str(model), "mt-bench", samples, started, {"judge": judge}, notes=notes)


def _sample(line: dict[str, Any]) -> Sample:
    conversation, turn = str(line["question_id"]), str(line.get("turn", 1))
    return Sample(
        f"{conversation}/{turn}",
        # -1 is a reply with no grade, and one such as 85 was parsed from the wrong number.
        {"": {"": line["score"]} if 0 <= line["score"] <= _FULL_MARK else {}},
        fault="graded off the scale" if line["score"] > _FULL_MARK else UNSCORED,
        attempt=(conversation, turn, line["tstamp"]) if "tstamp" in line else None,
        metadata={"question_id": conversation, "turn": turn},
    )


HARNESS = Harness("MT-Bench", _wrote, _runs, full_mark=_FULL_MARK, is_table=lambda path: True)
