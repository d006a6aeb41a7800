"""From the logs of an evaluation harness to runs: one file for each harness."""

from collections.abc import Sequence
from pathlib import Path

from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.inspect_logs import inspect_runs, is_inspect
from credrank.readers.harnesses.lm_eval import is_lm_eval, lm_eval_runs
from credrank.readers.harnesses.scores import run_rows
from credrank.readers.rows import Rows


def is_log(path: Path) -> bool:
    """Tell whether an evaluation harness wrote the file."""
    with reading(path):
        return is_inspect(path) or is_lm_eval(path)


def log_rows(found: Sequence[object], options: Options) -> Rows:
    """Read the logs of one harness."""
    logs = [each for each in found if isinstance(each, Path) and is_log(each)]
    if len(logs) < len(found) or len(set(map(is_inspect, logs))) > 1:
        raise InputError(
            "The logs of a harness cannot be merged with tables or with another harness's logs, "
            "since their questions are named differently."
        )
    if is_inspect(logs[0]):
        return run_rows(inspect_runs(logs), options, "Inspect", "scorer")
    return run_rows(lm_eval_runs(logs), options, "lm-evaluation-harness", "filter")
