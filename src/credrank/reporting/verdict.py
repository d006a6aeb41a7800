"""Who may be best. Winners and tiers come from the test of all pairs, never from P(best)."""

from typing import Any

import pandas as pd

from credrank.plots.sources import unlinked
from credrank.results.ranking import Ranking

_MOST_BARS = 8


def verdict(fit: Ranking, summary: pd.DataFrame, prob: float) -> dict[str, Any]:
    """Gather what the report opens with."""
    p_best = summary["p_best"].sort_values(ascending=False, kind="stable")
    likeliest = p_best.head(max(int((p_best.head(_MOST_BARS) >= 0.01).sum()), 2))
    unbeaten = fit.rank_intervals(prob=prob)["simultaneous_low"] == 1
    apart, tiers = unlinked(summary), summary["tier"]
    shared = tiers[tiers.duplicated()].min()  # NaN where every tier holds one player
    return {
        "winner": fit.winner(prob=prob),
        "warnings": summary.attrs["warnings"],
        "tiers": int(tiers.max()),
        "top_tier": int((tiers == 1).sum()),
        "shared_tier": shared,
        "sharing": list(summary.index[tiers == shared]),
        "not_ruled_out": int((unbeaten & (tiers > 1)).sum()),
        "best_set": len(fit.best_set(prob=prob)),
        "likeliest": list(likeliest.items()),
        "rest": p_best.iloc[len(likeliest) :].sum(),
        "unlinked": set(summary.index[apart]),
        "chance_unlinked": summary["p_best"][apart].sum(),
    }
