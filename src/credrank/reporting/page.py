"""Putting the report of a ranking together as one HTML page."""

import os
import re
from pathlib import Path

from credrank._display import counted, level
from credrank._scale import Scale, measure
from credrank.auditing.result import Audit
from credrank.comparison.result import Comparison
from credrank.data import Responses, has_teams, result_count
from credrank.data.seating import is_home_and_away
from credrank.reporting.accuracy import gaps, reversals
from credrank.reporting.categories import categories
from credrank.reporting.checks import checks
from credrank.reporting.downloads import leaderboard_files
from credrank.reporting.effects import effects
from credrank.reporting.figures import figures
from credrank.reporting.history import history
from credrank.reporting.judges import judges
from credrank.reporting.leaderboard import leaderboard
from credrank.reporting.methods import methods
from credrank.reporting.picker import picker
from credrank.reporting.references import references
from credrank.reporting.scores import audit, frontier, scores
from credrank.reporting.standings import in_words, with_results
from credrank.reporting.teams import teams
from credrank.reporting.templating import fill
from credrank.reporting.updaters import affordable_shuffles, held_out, updaters
from credrank.reporting.verdict import verdict
from credrank.results.ranking import Ranking

# The leaderboard and the picker stop here, which bounds the size of the file.
MOST_PLAYERS = 1000
_ENDINGS = re.compile(r"\.[a-z]+(\.gz)?$")
_NO_NAME = re.compile(r"[*{]|\.nc$")  # a pattern, or a saved fit


def default_title(fit: Ranking, source: object) -> str:
    """Name the data: by its file or folder, or else by its size."""
    named = isinstance(source, str | os.PathLike) and not _NO_NAME.search(str(source))
    if named and (name := _ENDINGS.sub("", Path(str(source)).name)):
        return f"Who is best in {name}?"
    size = "" if fit.data is None else f", on {counted(result_count(fit.data), fit.data.unit)}"
    return f"Who is best of {counted(len(fit.players), 'player')}{size}?"


def render(
    fit: Ranking,
    compared: Comparison | None,
    *,
    title: str | None,
    prob: float,
    units: Scale,
    progress: bool | None,
    holdout: bool = False,
    audited: Audit | None = None,
    unplayed: int = 0,
    left_out: str = "",
) -> str:
    """Return the page. It depends on the fit alone, never on the clock.

    `unplayed` counts the games, where they were too many for the updaters, and `left_out`
    gives any other reason for their absence.
    """
    forecasts = held_out(compared, prob) if compared and holdout else None  # first: it may refuse
    summary = with_results(fit, fit.summary(prob, **units.keywords))
    root = fit.root
    design = root.design
    shown = summary.head(MOST_PLAYERS)
    shuffles = affordable_shuffles(compared) if compared else 0
    drawn = figures(fit, compared, prob, shuffles, units, progress)
    illustrated = {
        "categories": categories(fit, summary, prob, units),
        "history": history(fit, prob, units),
        "judges": judges(root, prob),
        "frontier": frontier(fit, prob),
        "audit": audit(audited),
        "holdout": forecasts,
    }
    drawn |= {name: section["figure"] for name, section in illustrated.items() if section}
    context = {
        "title": default_title(fit, None) if title is None else title,
        "fit": fit,
        "root": root,
        "subject": fit.subject,
        "root_subject": root.subject,
        "selection": list(fit.context.selection),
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
        "verdict": verdict(fit, summary, prob, units.reference),
        "board": leaderboard(fit, shown, prob, units),
        "results": {name: in_words(row) for name, row in summary.to_dict("index").items()},
        "scores": scores(fit, prob),
        "remarks": summary.attrs.get("notes", []),
        "gaps": gaps(fit, summary),
        "in_teams": has_teams(fit.data),
        "teams": teams(fit, prob, units),
        "effects": effects(root, prob),
        "reversals": reversals(fit, summary),
        "picker": picker(fit, shown, prob, units),
        "updaters": updaters(compared, prob, shuffles, units) if compared else None,
        "unplayed": unplayed,
        "figures": drawn,
        **illustrated,
        "left_out": left_out,
        "checks": checks(root, prob),
        "methods": (paragraph := methods(fit, compared, prob, units)),
        "references": references(paragraph),
        "downloads": leaderboard_files(summary, MOST_PLAYERS),
    }
    return fill("report.html", context, home=is_home_and_away(root.data))
