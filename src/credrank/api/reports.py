"""The HTML report, and tables for papers and other programs."""

import os
from pathlib import Path
from typing import Any

from credrank._files import Kind, check_destination, write_whole
from credrank._keywords import check_keywords, keywords_of
from credrank._scale import Scale
from credrank.api import auditing
from credrank.api.fitting import UPDATER_HINT, as_ranking, fit
from credrank.data.limits import MAX_COMPARED_GAMES
from credrank.errors import InputError, check_probability


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in (".html", ".htm") or file.read(14) == b"<!doctype html"


REPORT = Kind("an HTML page", _is_page)


@check_keywords(keywords_of(fit), UPDATER_HINT)
def report(
    source: Any,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    prob: float = 0.95,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
    updaters: bool = True,
    holdout: bool = False,
    audit: bool = False,
    progress: bool | None = None,
    **fit_keywords: Any,
) -> Path:
    """Write one self-contained HTML file that says who is best, and how sure that is.

    Parameters
    ----------
    source : Fit, Ranking, Comparison, Audit, Diff, a saved fit, or what `credrank.fit` takes
        Data is fitted first. A Comparison brings its own settings for the updaters. A Diff gets a
        page of its own, which takes only `title`.
    path : path-like
        Where to write. Only a page is replaced, and a failure leaves it whole.
    title : str, optional
        The page's heading. By default it names the data.
    prob : float
        The mass of the intervals, and the level of the test behind the tiers and the winner.
    scale, reference, origin
        As in `Fit.summary`. The section on the updaters is always measured from the field's mean.
    updaters : bool
        Include the comparison with Elo, TrueSkill and Glicko, if the data is known. Past a
        billion games it is included only if `source` is a Comparison. It is left out for what
        `among` returns.
    holdout : bool
        Add which method best predicts games that it has not seen, as `Comparison.holdout` finds.
        That fits the model five more times.
    audit : bool
        Add whether the data can carry its ranking, as `credrank.audit` finds.
    progress : bool, optional
        As in `credrank.fit`.
    **fit_keywords
        Passed to `credrank.fit`, such as `seed` or the column roles.

    Returns
    -------
    Path
        The file that was written.
    """
    from credrank.auditing.result import Audit
    from credrank.comparison.result import Comparison, why_no_games
    from credrank.comparison.workload import games_to_play
    from credrank.decisions.difference import Diff
    from credrank.inference.run import repeatable
    from credrank.reporting import diff_page
    from credrank.reporting.page import default_title, render

    prob, units = check_probability("prob", prob), Scale(scale, reference, origin)
    target = check_destination(path, REPORT)  # before any wait
    if isinstance(source, Diff):
        if fit_keywords or holdout or audit or units != Scale() or prob not in (0.95, source.prob):
            raise InputError(
                "The page of a diff takes only title=. Give prob= and the options for reading to "
                "credrank.diff; its figures are in points of score, on no other scale."
            )
        write_whole(path, diff_page.render(source, title).encode(), REPORT)
        return target
    if holdout and not updaters:
        raise InputError("holdout scores the updaters too, so it cannot go with updaters=False.")
    given = source if isinstance(source, Comparison) else None
    audited = source if isinstance(source, Audit) else None
    fitted = as_ranking(source.fit if given or audited else source, progress, fit_keywords)
    if audit and not audited:
        audited = auditing.audit(fitted)
    compared, unplayed = given if updaters else None, 0
    left_out = ""
    if holdout:  # which was asked for, and so is refused aloud
        compared = given or Comparison(fitted, progress=progress)
    elif updaters and given is None and fitted.root.data is not None:
        if (design := fitted.design) is None:
            left_out = why_no_games(fitted)
        elif (games := games_to_play(design.data)) > MAX_COMPARED_GAMES:
            unplayed = games
        else:
            compared = Comparison(fitted, progress=progress)
    with repeatable():
        page = render(
            fitted,
            compared,
            title=default_title(fitted, source) if title is None else title,
            prob=prob,
            units=units,
            progress=progress,
            holdout=holdout,
            audited=audited,
            unplayed=unplayed,
            left_out=left_out,
        )
    write_whole(path, page.encode(), REPORT)
    return target


@check_keywords()
def methods(
    source: Any,
    *,
    prob: float = 0.95,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
) -> str:
    """Write a methods paragraph for a paper, from the settings that a fit really used.

    Parameters
    ----------
    source : Fit, Ranking or Comparison
        What to describe.
    prob, scale, reference, origin
        As in `Fit.summary`.

    Returns
    -------
    str
        The paragraph, a blank line, and the works that it cites, one on each line.
    """
    from credrank.comparison.result import Comparison
    from credrank.reporting.methods import methods as paragraph_of
    from credrank.reporting.references import references
    from credrank.results.ranking import Ranking

    compared = source if isinstance(source, Comparison) else None
    if not isinstance(fitted := compared.fit if compared else source, Ranking):
        raise InputError(f"methods needs a Fit or a Comparison, not {type(source).__name__}.")
    units = Scale(scale, reference, origin)
    paragraph = paragraph_of(fitted, compared, check_probability("prob", prob), units)
    return "\n".join([paragraph, "", *references(paragraph)])


@check_keywords()
def export(
    table: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    format: str | None = None,
    scale: str = "log-odds",
    reference: object = "mean",
    origin: float | None = None,
) -> str:
    """Write a table as Markdown, LaTeX, CSV or JSON, with its index first.

    LaTeX is laid out for print. It and Markdown are rounded, and end with what the intervals apply
    to. CSV and JSON keep every digit. JSON keeps names exactly; CSV puts an apostrophe before
    text, such as ``=1+1``, that a spreadsheet would run as a formula.

    Parameters
    ----------
    table : DataFrame, Series, Fit, Ranking, Comparison or Ratings
        The last four give their `summary`.
    path : path-like, optional
        A file to write, in UTF-8.
    format : {"markdown", "latex", "csv", "json"}, optional
        By default, that of the path's suffix (.md, .tex, .csv or .json); with no path, Markdown.
    scale, reference, origin
        As in `Fit.summary`, for a Fit, a Ranking or a Comparison. On the Elo scale, CSV and JSON
        gain columns that name all three.

    Returns
    -------
    str
        The text, whether or not it was also written.
    """
    import pandas as pd

    from credrank.reporting import tables

    if format is None:
        format = "markdown" if path is None else tables.format_of(path)
    if (units := Scale(scale, reference, origin)) != Scale():
        from credrank.comparison.result import Comparison
        from credrank.results.ranking import Ranking

        if not isinstance(table, Ranking | Comparison):
            raise InputError(
                "scale, reference and origin apply to a Fit, a Ranking or a Comparison. Export "
                "one of those, or give them to the method that made the table."
            )
        table = table.summary(**units.keywords)
    frame = table.summary() if callable(getattr(table, "summary", None)) else table
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"export needs a table, a Fit, a Comparison or Ratings, not {type(table).__name__}."
        )
    if isinstance(frame, pd.Series):
        about, mixed = frame.attrs, format == "latex" and frame.dtype == object
        frame = frame.to_frame().T.infer_objects() if mixed else frame.to_frame()
        frame.attrs = about
    text = tables.render(frame, format)
    if path is not None:
        write_whole(path, text.encode())
    return text
