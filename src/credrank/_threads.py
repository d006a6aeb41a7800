"""Work that releases the GIL, on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_MOST = 8  # each holds its own copies


def in_threads(work: Callable[[Any], _Result], pieces: Sequence[Any]) -> list[_Result]:
    """Return each piece's result. On Ctrl-C, pieces that have not begun are dropped."""
    if (threads := min(len(pieces), os.cpu_count() or 1, _MOST)) < 2:
        return [work(piece) for piece in pieces]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, pieces))


def in_slices(work: Callable[[slice], _Result], count: int, step: int) -> list[_Result]:
    """Do the same for the slices that take so many things a `step` at a time."""
    return in_threads(work, [slice(start, start + step) for start in range(0, count, step)])
