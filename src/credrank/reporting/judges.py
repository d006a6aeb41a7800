"""The report's section on the judges."""

from functools import partial
from typing import Any

from credrank import plots
from credrank.reporting.figures import figure
from credrank.results.fit import Fit
from credrank.results.judges import in_words
from credrank.results.ranking import Ranking

_MOST_LISTED, _MOST_DRAWN = 200, 25


def judges(root: Ranking, prob: float) -> dict[str, Any] | None:
    """Describe each judge, the careless and the busy first, if the fit tells them apart."""
    if not isinstance(root, Fit) or not (root.design.layout.panel or root.spec.trusted):
        return None
    table = root.judges(prob=prob).sort_values(
        ["careless", "votes"], ascending=False, kind="stable"
    )
    listed = table.head(_MOST_LISTED)
    rows = listed.assign(words=[in_words(row) for _, row in listed.iterrows()])
    return {
        "rows": rows.reset_index().to_dict("records"),
        "count": len(table),
        "careless": int(table["careless"].sum()),
        "careless_share": table["votes"] @ table["careless"] / table["votes"].sum(),
        "trusted": root.spec.trusted,
        "reliability": root.reliability,
        "figure": figure(partial(plots.judges, root, top=_MOST_DRAWN, prob=prob)),
    }
