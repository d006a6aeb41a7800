"""The HTML report, and tables for papers and other programs."""

import os
from typing import Any

from credrank._files import replacing
from credrank.errors import InputError


def export(
    table: Any, path: str | os.PathLike[str] | None = None, *, format: str | None = None
) -> str:
    """Write a table as Markdown, LaTeX, CSV or JSON, with its index first.

    Markdown and LaTeX are rounded, and end with what the intervals speak of. CSV and JSON keep
    every digit. JSON keeps names exactly; CSV puts an apostrophe before text, such as ``=1+1``,
    that a spreadsheet would run as a formula.

    Parameters
    ----------
    table : DataFrame, Series, Fit, Comparison or Ratings
        The last three give their `summary`.
    path : path-like, optional
        A file to write, in UTF-8.
    format : {"markdown", "latex", "csv", "json"}, optional
        By default, that of the path's suffix (.md, .tex, .csv or .json); with no path, Markdown.

    Returns
    -------
    str
        The text, whether or not it was also written.
    """
    import pandas as pd

    from credrank.reporting import tables

    if format is None:
        format = "markdown" if path is None else tables.format_of(path)
    frame = table.summary() if callable(getattr(table, "summary", None)) else table
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"export needs a table, a Fit, a Comparison or Ratings, not {type(table).__name__}."
        )
    text = tables.render(frame.to_frame() if isinstance(frame, pd.Series) else frame, format)
    if path is not None:
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())
    return text
