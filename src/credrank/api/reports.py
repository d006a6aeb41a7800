"""The HTML report, and tables for papers and other programs."""

import os
from pathlib import Path
from typing import Any

from credrank._files import check_destination, replacing
from credrank.errors import InputError, check_probability


def report(
    source: Any,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    prob: float = 0.95,
    updaters: bool = True,
    progress: bool | None = None,
    **fit_keywords: Any,
) -> Path:
    """Write one self-contained HTML file that says who is best, and how sure that is.

    Parameters
    ----------
    source : Fit, Ranking, Comparison, a saved fit's path, or anything that `credrank.fit` takes
        Data is fitted first. A Comparison brings its own settings for the updaters.
    path : path-like
        Where to write. A failure leaves any older file whole.
    title : str, optional
        The page's heading.
    prob : float
        The mass of the intervals, and the level of the test behind the tiers and the winner.
    updaters : bool
        Include the comparison with Elo, TrueSkill and Glicko, if the data is known.
    progress : bool, optional
        As in `credrank.fit`.
    **fit_keywords
        Passed to `credrank.fit`, such as `seed` or the column roles.

    Returns
    -------
    Path
        The file that was written.
    """
    from credrank.api.fitting import as_ranking
    from credrank.comparison.result import Comparison
    from credrank.reporting.page import render

    prob, target = check_probability("prob", prob), check_destination(path)  # before any wait
    given = source if isinstance(source, Comparison) else None
    fitted = as_ranking(given.fit if given else source, progress, fit_keywords)
    bars = progress is not False
    playable = updaters and fitted.data is not None
    compared = (given or Comparison(fitted, progress=bars)) if playable else None
    page = render(fitted, compared, title=title, prob=prob, progress=bars)
    with replacing(target) as scratch:
        scratch.write_bytes(page.encode())
    return target


def export(
    table: Any, path: str | os.PathLike[str] | None = None, *, format: str | None = None
) -> str:
    """Write a table as Markdown, LaTeX, CSV or JSON, with its index first.

    Markdown and LaTeX are rounded, and end with what the intervals speak of. CSV and JSON keep
    every digit. JSON keeps names exactly; CSV puts an apostrophe before text, such as ``=1+1``,
    that a spreadsheet would run as a formula.

    Parameters
    ----------
    table : DataFrame, Series, Fit, Ranking, Comparison or Ratings
        The last four give their `summary`.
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
