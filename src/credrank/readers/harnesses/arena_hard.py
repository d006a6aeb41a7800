"""Arena-Hard's ``model_judgment/JUDGE/MODEL.jsonl``: two graded games against a baseline."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import Harness
from credrank.readers.tables.grades import ARENA_HARD, label_key

_OPENING = re.compile(rb'\{(?=[^{[]*"judge")(?=[^{[]*"model")[^{[]*"games"\s*:\s*\[')


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _votes(path: Path) -> Iterator[dict[str, Any]]:
    for line in json_values(path):
        # Version 0.1 does not name its baseline. It is first in the first game.
        seats = line.get("baseline", "baseline"), line["model"]
        for place, game in enumerate(line["games"]):
            verdict = game and game["score"]
            yield {
                "model_a": seats[place % 2],
                "model_b": seats[1 - place % 2],
                "winner": verdict if label_key(verdict) in ARENA_HARD else None,
                "question": line["uid"] if "uid" in line else line["question_id"],
                "judge": line["judge"],
                **({"category": line["category"]} if "category" in line else {}),
            }


HARNESS = Harness("Arena-Hard", _wrote, votes=_votes, is_table=lambda path: True)
