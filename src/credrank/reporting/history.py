"""How the strengths of a dynamic fit changed, and who led when."""

from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from credrank import plots
from credrank._scale import Scale
from credrank.data import Matches
from credrank.reporting.figures import figure
from credrank.reporting.standings import in_words, with_results
from credrank.results.access import root_of, well_measured
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

_PLAYERS = 3
_DATES = 8


def history(ranking: Ranking, prob: float, units: Scale) -> dict[str, Any] | None:
    """Gather the section, for a dynamic fit or a view of one."""
    if not isinstance(fit := root_of(ranking), Fit) or not fit.spec.dynamic:
        return None
    leaders = _candidates(ranking)[:_PLAYERS]
    draw = partial(plots.history, ranking, leaders, prob=prob, **units.keywords)
    return {
        "form": fit.notes[-1],
        "figure": figure(draw),
        "leaders": [_leader(fit, date) for date in _dates(cast(Matches, fit.data))],
    }


def _dates(data: Matches) -> list[str]:
    """Spread some dates evenly inside the log, latest first: years or months, if it is so long."""
    dates = cast(np.ndarray, data.dates)
    moments = pd.date_range(dates.min(), dates.max(), _DATES + 2)[1:-1].to_numpy()
    for unit in "YMD":
        if len(names := np.unique(moments.astype(f"M8[{unit}]"))) == _DATES:
            break
    return names.astype(str).tolist()[::-1]


def _candidates(ranking: Ranking) -> list[str]:
    """Pass over the barely measured, or one lucky game would lead for a century."""
    return well_measured(ranking) or list(ranking.prob_top(1).index)


def _leader(fit: Fit, date: str) -> dict[str, Any]:
    then = fit.at(date=date)
    first = with_results(then, then.prob_top(1)[_candidates(then)[:1]].to_frame("p_best"))
    (row,) = first.reset_index().to_dict("records")
    return {"date": date, "player": row["player"], "p_best": row["p_best"], "record": in_words(row)}
