"""The report's sections on scores, costs and the audit."""

from functools import partial
from typing import Any

from credrank import plots
from credrank.auditing.result import SUSPECT, Audit
from credrank.data import Responses
from credrank.errors import InputError
from credrank.plots.score_plot import comparable_scores
from credrank.reporting.downloads import download
from credrank.reporting.figures import figure
from credrank.results.frontier import has_costs
from credrank.results.ranking import Ranking

_MOST_LISTED = 200


def scores(fit: Ranking, prob: float) -> dict[str, Any] | None:
    """List the scores that can be compared, for responses."""
    if not isinstance(fit.data, Responses):
        return None
    table = fit.scores(prob=prob)
    if not len(ranked := comparable_scores(table)):
        return None
    return table.attrs | _listed(ranked) | {"file": download(table, "scores", "csv")}


def frontier(fit: Ranking, prob: float) -> dict[str, Any] | None:
    """List the players, the likeliest on the frontier first, if the data has costs."""
    if not has_costs(fit.root.data):
        return None
    try:
        table = fit.frontier(prob=prob)
    except InputError:  # no two players can be compared, which the leaderboard says
        return None
    return (
        table.attrs
        | _listed(table.sort_values("p_frontier", ascending=False, kind="stable"))
        | {
            "figure": figure(partial(plots.frontier, fit, prob=prob)),
            "file": download(table, "frontier", "csv"),
        }
    )


def audit(found: Audit | None) -> dict[str, Any] | None:
    """Gather the findings and the flagged rows."""
    if found is None:
        return None
    questions, players = found.questions, found.players
    after = found.without_suspects.summary()[["rank"]].head(found.top)
    fragility = found.fragility.astype({"remove": float})
    return {
        "sentences": found.describe(),
        "notes": found.notes,
        "questions": _listed(questions[questions["flag"].isin(SUSPECT)]),
        "file": download(questions, "questions", "csv") if 0 < len(questions) < 20_000 else None,
        "players": _listed(players[players["flag"] != ""]),
        "without": _listed(after.assign(before=found.fit.summary()["rank"]))
        if (questions["flag"] == "reversed").any()
        else None,
        "fragility": _listed(fragility),
        "figure": figure(partial(plots.settling, found)),
    }


def _listed(table: Any) -> dict[str, Any]:
    return {"rows": table.head(_MOST_LISTED).reset_index().to_dict("records"), "count": len(table)}
