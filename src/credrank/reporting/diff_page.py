"""The page of a diff: whether the candidate is better, and on which questions."""

from functools import partial
from importlib.metadata import version
from typing import Any

import pandas as pd

from credrank._display import level
from credrank.data import Responses, on_any_scale
from credrank.decisions.difference import Diff
from credrank.decisions.wording import chief_categories, gains_and_losses
from credrank.plots import diff_plot
from credrank.reporting.downloads import download
from credrank.reporting.figures import figure
from credrank.reporting.templating import fill

_MOST_CATEGORIES, _MOST_QUESTIONS = 200, 1000


def render(diff: Diff, title: str | None) -> str:
    """Return the page."""
    categories: dict[str, Any] | None = None
    if diff.data.categories is not None:
        table, rest = chief_categories(diff, _MOST_CATEGORIES)
        categories = {"rows": table.reset_index().to_dict("records"), "rest": rest}
        categories["file"] = download(diff.by_category(), "categories", "csv")
    responses = isinstance(diff.data, Responses)
    lists = {"regressed": diff.regressed, "fixed": diff.fixed, "unpaired": diff.unpaired}
    context = {
        "title": f"Is {diff.candidate} better than {diff.baseline}?" if title is None else title,
        "diff": diff,
        "row": diff.summary().to_dict(),
        "level": level(diff.prob),
        "responses": responses,
        "own_units": on_any_scale(diff.data),
        "gains": gains_and_losses(diff),
        "categories": categories,
        "figures": {"diff": figure(partial(diff_plot.diff, diff))},
        "questions": {
            name: _questions(diff, name, table)
            for name, table in lists.items()
            if responses and len(table)
        },
        "version": version("credrank"),
    }
    return fill("diff.html", context)


def _questions(diff: Diff, name: str, table: pd.DataFrame) -> dict[str, Any]:
    headings = {
        "question": "Question",
        "baseline": f"Baseline: {diff.baseline}",
        "candidate": f"Candidate: {diff.candidate}",
        "difference": "Difference",
        "category": "Category",
    }
    if isinstance(data := diff.data, Responses) and data.categories is not None:
        table = table.assign(category=pd.Series(data.categories, data.questions).astype(str))
    return {
        "count": len(table),
        "rows": table.head(_MOST_QUESTIONS).reset_index().to_dict("records"),
        "file": download(table, name, "csv", headings),
    }
