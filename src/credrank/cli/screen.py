"""Writing to the user, for every subcommand."""

import sys
import textwrap
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from unicodedata import combining, east_asian_width

import pandas as pd

from credrank._display import printable

_NAMES = {
    "player",
    "effect",
    "method",
    "a",
    "b",
    "",
    "question",
    "closest",
    "above",
    "below",
    "flag",
}


def tell(kind: str, sentences: Iterable[str]) -> None:
    """Write notes or warnings to standard error."""
    for sentence in sentences:
        print(f"{kind}: {printable(sentence)}", file=sys.stderr)


def warn_once(options: Namespace, sentences: Iterable[str]) -> None:
    """Write warnings to standard error, unless the user will read them beside the table."""
    unseen = sys.stderr.isatty() and not sys.stdout.isatty()
    if unseen or getattr(options, "format", None) not in ("table", "markdown", "latex"):
        tell("warning", sentences)


def paragraphs(sentences: Iterable[str]) -> str:
    """Wrap sentences, each from a new line."""
    return "\n".join(
        textwrap.fill(printable(each), 100, subsequent_indent="  ", break_on_hyphens=False)
        for each in sentences
    )


def show(text: str) -> None:
    """Print text, and spell out what the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def write_figure(figure: str, source: object, path: str, **keywords: object) -> None:
    """Draw one of the plots into a file."""
    from credrank import plots
    from credrank.plots.files import save

    with warnings.catch_warnings(record=True) as caught:
        save(partial(getattr(plots, figure), source, **keywords), path)
    tell("warning", [str(each.message) for each in caught])


def show_table(
    options: Namespace,
    shown: pd.DataFrame,
    for_terminal: Callable[[pd.DataFrame], str],
    notes: Iterable[str],
) -> None:
    """Print a table in the format that the flags ask for."""
    if options.format == "table":
        show(for_terminal(shown))
        return
    from credrank.reporting.tables import render

    if not options.quiet:
        tell("note", notes)
    if options.format == "csv" and sys.stdout.isatty():  # it keeps names that a terminal would obey
        names = {
            name: shown[name].map(printable)
            for name in shown.select_dtypes(exclude=["number", "bool"])
        }
        shown = shown.assign(**names).rename(index=printable if shown.index.name else lambda at: at)
    # Files are UTF-8 whatever the terminal's encoding.
    sys.stdout.buffer.write(render(shown, options.format).encode())


def grid(columns: Mapping[str, Iterable[object]]) -> str:
    """Align columns of text, with names to the left."""
    padded = []
    for title, values in columns.items():
        cells = [title, *map(printable, values)]
        widest = max(map(_width, cells))
        gaps = [(cell, " " * (widest - _width(cell))) for cell in cells]
        is_text = title in _NAMES
        padded.append([cell + gap if is_text else gap + cell for cell, gap in gaps])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))
