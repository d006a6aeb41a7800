"""Progress bars, and whether to draw them."""

import sys
from typing import Any

_NOTEBOOKS = ("ipykernel", "marimo")
DELAY = 1.5  # seconds
_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_UNCOUNTED = "{desc}: step {n}, {elapsed}"


def bars_wanted(progress: bool | None) -> bool:
    """Follow the user's wish, or else draw only for a person: in a terminal or a notebook."""
    if progress is not None:
        return progress
    in_notebook = type(sys.stderr).__module__.partition(".")[0] in _NOTEBOOKS
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


def progress_bar(label: str, total: int | None, progress: bool | None) -> Any:
    """Return a bar on standard error that shows only once the work has proved long."""
    from tqdm import tqdm

    return tqdm(
        desc=label,
        total=total,
        disable=not bars_wanted(progress),
        delay=DELAY,
        leave=False,
        miniters=0,
        bar_format=_UNCOUNTED if total is None else _COUNTED,
    )
