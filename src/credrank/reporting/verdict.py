"""Who may be best. The one answer is `best_set`, never the first tier or P(best)."""

from typing import Any

import pandas as pd

from credrank.plots.sources import predicted, unlinked
from credrank.results.ranking import Ranking

_MOST_BARS = 8


def verdict(fit: Ranking, summary: pd.DataFrame, prob: float) -> dict[str, Any]:
    """Gather what the report opens with."""
    p_best = summary["p_best"].sort_values(ascending=False, kind="stable")
    likeliest = p_best.head(max(int((p_best.head(_MOST_BARS) >= 0.01).sum()), 2))
    apart, tiers, contenders = unlinked(summary), summary["tier"].max(), fit.best_set(prob=prob)
    return {
        "winner": fit.winner(prob=prob),
        "warnings": summary.attrs["warnings"],
        "tiers": int(tiers),
        "contenders": contenders,
        # Among equals a few drop out by luck; with most of the field out, there is a leader.
        "level_field": tiers == 1 and 2 * len(contenders) > len(summary),
        "likeliest": list(likeliest.items()),
        "rest": p_best.iloc[len(likeliest) :].sum(),
        "unlinked": set(summary.index[apart]),
        "predicted": set(summary.index[predicted(summary)]),
        "chance_unlinked": summary["p_best"][apart].sum(),
    }
