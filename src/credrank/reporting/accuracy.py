"""Where strength orders two players differently from accuracy."""

from typing import Any

import numpy as np
import pandas as pd

from credrank._display import with_denominators
from credrank.results.ranking import Ranking

_MOST_PAIRS = 200


def reversals(fit: Ranking, summary: pd.DataFrame) -> dict[str, Any] | None:
    """List, from the top down, the pairs in which the stronger player is the less accurate."""
    if "accuracy" not in summary:
        return None
    accuracy = summary["accuracy"].to_numpy()
    pairs = np.argwhere(np.triu(accuracy - accuracy[:, None] > 1e-12))
    rows = (
        with_denominators(summary)[["rank", "accuracy", "questions"]]
        .reset_index()
        .to_dict("records")
    )
    return {
        "count": len(pairs),
        "of": len(rows) * (len(rows) - 1) // 2,
        "pairs": [
            (rows[a], rows[b], fit.prob_better(rows[a]["player"], rows[b]["player"]))
            for a, b in pairs[:_MOST_PAIRS]
        ],
    }
