"""Whether to draw progress bars."""

import sys

_NOTEBOOKS = ("ipykernel", "marimo")


def bars_wanted(progress: bool | None) -> bool:
    """Follow the user's wish, or else draw only for a person: in a terminal or a notebook."""
    if progress is not None:
        return progress
    in_notebook = type(sys.stderr).__module__.partition(".")[0] in _NOTEBOOKS
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())
