"""Putting the report together as one HTML page."""

import base64
import math
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from credrank._display import chance, counted, in_own_units, level, printable
from credrank._scale import Scale, measure
from credrank.comparison.result import Comparison
from credrank.data import Responses
from credrank.plots.sources import PREDICTED
from credrank.plots.style import span
from credrank.reporting import tables
from credrank.reporting.accuracy import reversals
from credrank.reporting.categories import categories
from credrank.reporting.checks import checks
from credrank.reporting.figures import figures
from credrank.reporting.leaderboard import leaderboard
from credrank.reporting.methods import methods
from credrank.reporting.picker import picker
from credrank.reporting.updaters import affordable_shuffles, updaters
from credrank.reporting.verdict import verdict
from credrank.results.access import design_of, root_of, selection_of, subject
from credrank.results.ranking import Ranking

# The leaderboard and the picker stop here, which bounds the size of the file.
MOST_PLAYERS = 1000

_DOWNLOADS = {
    "csv": ("CSV", "text/csv"),
    "json": ("JSON", "application/json"),
    "markdown": ("Markdown", "text/markdown"),
    "latex": ("LaTeX", "application/x-tex"),
}


def render(
    fit: Ranking,
    compared: Comparison | None,
    *,
    title: str | None,
    prob: float,
    units: Scale,
    progress: bool | None,
    unplayed: int = 0,
    left_out: str = "",
) -> str:
    """Return the page. It depends on the fit alone, never on the clock.

    `unplayed` counts the games, where they were too many for the updaters, and `left_out`
    gives any other reason for their absence.
    """
    summary = fit.summary(prob, **units.keywords)
    root = root_of(fit)
    design = design_of(root)
    shown = summary.head(MOST_PLAYERS)
    shuffles = affordable_shuffles(compared) if compared else 0
    drawn = figures(fit, compared, prob, shuffles, units, progress)
    if by_category := categories(fit, summary, prob, units):
        drawn["categories"] = by_category["figure"]
    context = {
        "title": "Who is best, and how sure are we?" if title is None else title,
        "fit": fit,
        "root": root,
        "subject": subject(fit),
        "root_subject": subject(root),
        "selection": selection_of(fit),
        "spec": design.spec if design else None,
        "field": len(summary),
        "numbered": all(name.isdigit() for name in fit.players),
        "scope": summary.attrs["scope"],
        "level": level(prob),
        "units": units,
        "measure": measure(summary.attrs),
        "digits": f".{units.digits}f",
        "responses": isinstance(fit.data, Responses),
        "better": getattr(fit.data, "better", None),
        "verdict": verdict(fit, summary, prob),
        "board": leaderboard(fit, shown, prob, units),
        "reversals": reversals(fit, summary),
        "picker": picker(fit, shown, prob, units),
        "updaters": updaters(compared, prob, shuffles, units) if compared else None,
        "unplayed": unplayed,
        "figures": drawn,
        "categories": by_category,
        "left_out": left_out,
        "checks": checks(root, prob),
        "methods": methods(fit, compared, prob, units),
        "downloads": [
            {
                "label": label,
                "file": f"ranking{tables.SUFFIXES[kind]}",
                "type": media,
                "content": tables.render(summary if kind == "csv" else shown, kind).encode(),
            }
            for kind, (label, media) in _DOWNLOADS.items()
        ],
    }
    return _environment().get_template("report.html").render(context)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("credrank.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters |= {
        "base64": lambda content: Markup(base64.b64encode(content).decode()),
        "chance": chance,
        "counted": counted,
        "in_own_units": in_own_units,
        "number": _number,
        "share": lambda value: _number(value, ".0%"),
    }
    environment.globals |= {"span": span, "PREDICTED": PREDICTED}
    return environment


def _number(value: Any, layout: str = ".2f") -> str:
    if math.isnan(value):
        return "n/a"
    return format(float(value), "z" + layout).replace("-", "\N{MINUS SIGN}")
