"""Where the public data lies, and how results are timed and printed."""

import resource
import time
from pathlib import Path

import pandas as pd


def markdown(frame: pd.DataFrame) -> str:
    """The columns of a frame as a Markdown table, without the index."""
    rows = [list(frame.columns), ["---"] * frame.shape[1], *frame.to_numpy(object).tolist()]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def peak_memory() -> int:
    """The most bytes that this process has held."""
    # Linux hands a child its parent's ru_maxrss, but not its VmHWM.
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def timed(function, *args, repeats=1, **keywords):
    """The shortest of some runs, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*args, **keywords)
        times.append(time.perf_counter() - start)
    return min(times), result
