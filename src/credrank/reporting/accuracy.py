"""Unanswered questions, and where strength orders two players differently from accuracy."""

from typing import Any

import numpy as np
import pandas as pd

from credrank.data import Responses
from credrank.results.ranking import Ranking

_MOST_PAIRS = 100


def gaps(fit: Ranking, table: pd.DataFrame) -> int:
    """Count the players of a table that have no score on some question that another answered."""
    if not isinstance(data := fit.data, Responses):
        return 0
    answered = data.trials > 0
    short = (answered.any(axis=0) & ~answered).any(axis=1)
    return int(table.index.isin(np.array(data.players, object)[short]).sum())


def reversals(fit: Ranking, table: pd.DataFrame) -> dict[str, Any] | None:
    """List, from the top down, the pairs in which the stronger player is the less accurate.

    Each comes with the chance that it is the stronger, and whether the questions were the same.
    """
    if "accuracy" not in table or not isinstance(data := fit.data, Responses):
        return None
    accuracy = table["accuracy"].to_numpy()
    pairs = np.argwhere(np.triu(accuracy - accuracy[:, None] > 1e-12))
    rows = table.reset_index().to_dict("records")
    answered = data.trials[pd.Index(data.players).get_indexer(table.index)] > 0
    return {
        "count": len(pairs),
        "of": len(rows) * (len(rows) - 1) // 2,
        "pairs": [
            {
                "sides": (rows[a], rows[b]),
                "chance": fit.prob_better(rows[a]["player"], rows[b]["player"]),
                "same_questions": np.array_equal(answered[a], answered[b]),
            }
            for a, b in pairs[:_MOST_PAIRS]
        ],
    }
