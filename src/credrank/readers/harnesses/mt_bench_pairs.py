"""MT-Bench's ``JUDGE_pair.jsonl``: each turn is judged once in each order."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import Harness

_OPENING = re.compile(rb'\{\s*"question_id"[^{]*"model_1"[^{]*"g1_winner"[^{]*"g2_winner"')
_ORDERS = {"g1_winner": ("model_1", "model_2"), "g2_winner": ("model_2", "model_1")}


def _wrote(path: Path, head: bytes) -> bool:
    return bool(_OPENING.match(head))


def _votes(path: Path) -> Iterator[dict[str, Any]]:
    for line in json_values(path):
        for game, (first, second) in _ORDERS.items():
            yield {
                "model_a": line[first],
                "model_b": line[second],
                "winner": {first: "model_a", second: "model_b", "tie": "tie"}.get(line[game]),
                "question": line["question_id"],
                "turn": line.get("turn", 1),
                "judge": line["judge"][0],
            }


HARNESS = Harness("MT-Bench pairwise", _wrote, votes=_votes, is_table=lambda path: True)
