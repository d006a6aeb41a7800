"""Whether held-out forecasts came true as often as they said."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from credrank._types import Floats
from credrank.comparison.forecasts import Fold
from credrank.comparison.held_out import HeldOut

OUTCOMES = ("win", "tie")


def reliability(held: HeldOut, outcome: str, bins: int, prob: float) -> pd.DataFrame:
    """Tabulate each method's forecasts in bins of about equally many games."""
    rows = [row for method in held.methods for row in _binned(held, method, outcome, bins, prob)]
    return pd.DataFrame(rows).set_index("method")


def _binned(
    held: HeldOut, method: str, outcome: str, bins: int, prob: float
) -> Iterator[dict[str, object]]:
    ties = outcome == "tie"

    def said(fold: Fold) -> tuple[Floats, Floats, Floats]:
        """Return each row's forecast, and how far a win and a loss of side a bear it out."""
        lead, chances = fold.forecasts[method]
        if ties and chances is not None:
            return chances[1], 0 * lead, 0 * lead
        return expit(np.abs(lead)), (1 + np.sign(lead)) / 2, (1 - np.sign(lead)) / 2

    def summed(low: float, high: float, what: str) -> Floats:
        def totals(fold: Fold) -> Floats:
            chance, if_won, if_lost = said(fold)
            inside = 1.0 * ((low < chance) & (chance <= high))
            each = inside * (chance if what == "said" else 1)
            won, lost = (each * if_won, each * if_lost) if what == "hits" else (each, each)
            return fold.rows_of(method).totals(
                won, lost, each if ties else None, weigh=what != "count"
            )

        return held.sums(totals)

    chances = np.concatenate([said(fold)[0] for fold in held.folds])
    parts = [fold.rows_of(method) for fold in held.folds]
    sizes = np.concatenate([rows.wins + rows.losses + ties * rows.ties for rows in parts])
    shares = np.arange(1, bins + 1) / bins
    edges = np.unique(np.quantile(chances, shares, weights=sizes, method="inverted_cdf"))
    for low, high in zip([-1, *edges], edges, strict=False):
        hits, forecast, games, count = (
            summed(low, high, what) for what in ("hits", "said", "games", "count")
        )
        rate, error = hits.sum() / games.sum(), held.groups.standard_error(hits - forecast, games)
        # Wilson's interval, for as many independent games as would be this precise.
        size = (
            min(rate * (1 - rate) / error**2, count.sum())
            if error > 0 and 0 < rate < 1
            else np.count_nonzero(games)
        )
        spread = stats.t.ppf((1 + prob) / 2, max(held.groups.count(games > 0) - 1, 1)) ** 2 / size
        reach = np.sqrt(max(spread * rate * (1 - rate), 0) + spread**2 / 4)
        yield {
            "method": method,
            "forecast": forecast.sum() / games.sum(),
            "observed": rate,
            "low": (rate + spread / 2 - reach) / (1 + spread),
            "high": (rate + spread / 2 + reach) / (1 + spread),
            "games": count.sum(),
        }
