"""The rows of the leaderboard, with the place of each interval on a common axis."""

from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator

from credrank.bayes.fit import Fit


def leaderboard(fit: Fit, table: pd.DataFrame, prob: float) -> dict[str, Any]:
    """Add to a summary the 50% HDI, the simultaneous ranks, and places in percent of the axis."""
    inner = fit.summary(0.5)
    table = table.assign(inner_low=inner["hdi_low"], inner_high=inner["hdi_high"])
    table = table.join(fit.rank_intervals(prob=prob))
    marks = table[["hdi_low", "inner_low", "mean", "inner_high", "hdi_high"]]
    low, high = marks.min(axis=None), marks.max(axis=None)

    def place(value: Any) -> Any:
        return round(100 * (value - low) / (high - low or 1), 1)

    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return {
        "rows": table.join(place(marks), rsuffix="_at").reset_index().to_dict("records"),
        "ticks": [(round(tick, 9), place(tick)) for tick in ticks if low <= tick <= high],
        "grouped": "group" in table,
    }
