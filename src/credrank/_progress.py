"""Whether to draw progress bars."""

import sys
from typing import Any

_NOTEBOOKS = ("ipykernel", "marimo")


def bars_wanted(progress: bool | None) -> bool:
    """Follow the user's wish, or else draw only for a person: in a terminal or a notebook."""
    if progress is not None:
        return progress
    in_notebook = type(sys.stderr).__module__.partition(".")[0] in _NOTEBOOKS
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


def counter(label: str, progress: bool | None) -> Any:
    """Return a bar for work whose number of steps is not known ahead."""
    from tqdm import tqdm

    delay = 0 if progress else 2
    return tqdm(
        desc=label, unit=" steps", leave=False, delay=delay, disable=not bars_wanted(progress)
    )
