"""The rows of the leaderboard, and the axis that their intervals share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from credrank._display import level
from credrank._scale import Scale
from credrank.plots.forest_plot import inner_mass
from credrank.results.ranking import Ranking

_LONG_NAME = 26


def leaderboard(fit: Ranking, table: pd.DataFrame, prob: float, units: Scale) -> dict[str, Any]:
    """Add to a summary an inner interval and the simultaneous rank intervals."""
    inner_prob = inner_mass(prob)
    inner = fit.summary(inner_prob, **units.keywords)
    table = table.assign(inner_low=inner["hdi_low"], inner_high=inner["hdi_high"])
    table = table.join(fit.rank_intervals(prob=prob))
    ends = table[["hdi_low", "inner_low", "inner_high", "hdi_high"]]
    low, high = ends.min(axis=None), ends.max(axis=None)
    ticks = np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high), 12)
    return {
        "rows": table.reset_index().to_dict("records"),
        "axis": {"low": low, "span": high - low, "tick": ticks[0], "step": ticks[1] - ticks[0]},
        "ticks": [tick for tick in ticks if low <= tick <= high],
        "long_names": max(map(len, table.index)) > _LONG_NAME,
        "grouped": "group" in table,
        "tied": "ties" in table and table["ties"].any(),
        "inner_level": level(inner_prob),
    }
