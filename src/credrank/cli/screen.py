"""Writing to the user, for every subcommand."""

import sys
import textwrap
import warnings
from collections.abc import Iterable
from functools import partial

from credrank._display import printable


def tell(kind: str, sentences: Iterable[str]) -> None:
    """Write notes or warnings to standard error."""
    for sentence in sentences:
        print(f"{kind}: {printable(sentence)}", file=sys.stderr)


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
