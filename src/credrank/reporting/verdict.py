"""Who may be best. The one answer is `best_set`, never the first tier or P(best)."""

from typing import Any

import pandas as pd

from credrank._display import chance
from credrank._scale import players_in
from credrank.plots.sources import predicted, stopped, unlinked
from credrank.results.ranking import Ranking

_MOST_BARS = 8


def verdict(fit: Ranking, summary: pd.DataFrame, prob: float, reference: object) -> dict[str, Any]:
    """Gather what the report opens with."""
    p_best, apart, contenders = summary["p_best"], unlinked(summary), fit.best_set(prob=prob)
    listed, unlisted = contenders[:_MOST_BARS], contenders[_MOST_BARS:]
    others = p_best.drop(contenders)
    if len(others) == 1 and not unlisted:  # a group of one may as well have its name
        listed, others = [*listed, *others.index], others.iloc[:0]
    shares = [*p_best[listed], p_best[unlisted].sum(), others.sum()]
    *bars, more, rest = ({"share": share, "chance": chance(share)} for share in shares)
    failures, warnings = fit.sampler_warnings, fit.warnings_with(*players_in(reference))
    return {
        "winner": fit.winner(prob=prob),
        "warnings": [each for each in warnings if each not in failures],
        "contenders": contenders,
        "vague": set(contenders).difference(fit.well_measured),
        # Among equals a few drop out by luck; with most of the field out, there is a leader.
        "level_field": summary["tier"].max() == 1 and 2 * len(contenders) > len(summary),
        "bars": dict(zip(listed, bars, strict=True)),
        "more": more | {"names": unlisted},
        "rest": rest | {"count": len(others)},
        "unlinked": set(summary.index[apart]),
        "predicted": set(summary.index[predicted(summary)]),
        "stopped": set(summary.index[stopped(summary)]),
        "chance_unlinked": p_best[apart].sum(),
    }
