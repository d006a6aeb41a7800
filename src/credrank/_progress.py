"""Progress bars, and whether to draw them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from credrank._signals import interrupts_kept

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


@contextmanager
def progress_bar(label: str, total: int | None, progress: bool | None) -> Iterator[Any]:
    """Yield a bar on standard error that shows only once the work has proved long.

    Each of its updates is also a chance for Ctrl-C to get through.
    """
    with interrupts_kept() as deliver:
        if not bars_wanted(progress):
            yield _Bar(None, deliver)
            return
        from tqdm import tqdm

        layout = _UNCOUNTED if total is None else _COUNTED
        with tqdm(
            desc=label, total=total, delay=DELAY, leave=False, miniters=0, bar_format=layout
        ) as bar:
            yield _Bar(bar, deliver)


class _Bar(NamedTuple):
    drawn: Any
    deliver: Callable[[], None]

    def update(self, steps: int = 1) -> None:
        self.deliver()
        if self.drawn is not None:
            self.drawn.update(steps)
