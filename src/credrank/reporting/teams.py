"""The strongest of the line-ups that played together."""

from typing import Any

import numpy as np
import pandas as pd

from credrank._scale import Scale
from credrank.data import Matches
from credrank.data.records import side_records
from credrank.data.teams import membership
from credrank.reporting.standings import RECORD
from credrank.results.ranking import Ranking
from credrank.uncertainty.intervals import describe

_MOST_TEAMS = 100


def teams(fit: Ranking, prob: float, units: Scale) -> dict[str, Any] | None:
    """Gather the section, for the teams all of whose players are in the ranking."""
    if not isinstance(data := fit.data, Matches) or data.teams is None:
        return None
    draws = fit.draws().reindex(columns=data.players).to_numpy().T
    members, records = membership(data.teams, len(data.players)), side_records(data)
    means = members @ draws.mean(axis=1)
    ranked = np.flatnonzero(~np.isnan(means) & records.any(axis=1))
    if not len(ranked):
        return None
    best = ranked[np.argsort(-means[ranked], kind="stable")][:_MOST_TEAMS]
    table = pd.DataFrame(describe(units.gap(members[best] @ draws).T, prob))
    table[RECORD] = records[best]
    table["players"] = [
        [data.players[at] for at in team[::-1] if at >= 0] for team in data.teams[best]
    ]
    return {"count": len(ranked), "rows": table.to_dict("records"), "tied": records[:, 1].any()}
