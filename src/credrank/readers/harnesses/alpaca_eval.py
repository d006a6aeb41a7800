"""AlpacaEval's ``annotations.json``: a preference from 1, for the baseline, to 2, for the model."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.harnesses.runs import Harness, content_name

# An answer may fill the rest of the head, so the later keys cannot be asked for.
_OPENING = re.compile(rb'\[\s*\{(?=.*"instruction"\s*:).*"output_1"\s*:', re.DOTALL)


def _wrote(path: Path, head: bytes) -> bool:
    return "annotation" in path.name.lower() and bool(_OPENING.match(head))


def _votes(path: Path) -> Iterator[dict[str, Any]]:
    for row, record in enumerate(next(json_values(path)), 1):
        preference = record["preference"]
        if preference == 0:  # version 1's tie
            preference = 1.5
        elif preference == -1:  # a reply that could not be parsed
            preference = None
        if preference is not None and (preference < 1 or preference > 2):
            raise InputError(f"Record {row:,} has the preference {preference:g}, not 1 to 2.")
        # Outputs with no generator are named as the leaderboard names them, by their folder.
        folder = path.absolute().parent
        folder = folder.parent if folder.name == record.get("annotator") else folder
        model = record.get("generator_2") or folder.name
        lone = record.get("generator")
        yield {
            "model_a": model,
            "model_b": record.get("generator_1")
            or (lone if lone not in (model, None) else "baseline"),
            "share": None if preference is None else preference - 1,
            "neutral": True,  # the judge sees the answers in a random order, which is not logged
            "question": content_name(record["instruction"]),
            "judge": record.get("annotator", ""),
            "dataset": record.get("dataset"),
            "length_a": len(record["output_2"] or ""),
            "length_b": len(record["output_1"] or ""),
        }


HARNESS = Harness("AlpacaEval", _wrote, votes=_votes, is_table=lambda path: True)
