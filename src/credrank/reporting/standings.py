"""What each player did, in the data's own terms, to stand beside its strength."""

from typing import Any

import pandas as pd

from credrank._display import counted, in_own_units, with_denominators
from credrank.data import Responses
from credrank.data.records import player_records
from credrank.results.ranking import Ranking

RECORD = ["wins", "ties", "losses"]


def with_results(fit: Ranking, summary: pd.DataFrame) -> pd.DataFrame:
    """Add to a summary the questions answered, or the wins, ties and losses."""
    if fit.data is None or isinstance(fit.data, Responses):
        return with_denominators(summary)
    records = pd.DataFrame(player_records(fit.data), list(fit.data.players), RECORD)
    return summary.assign(**records.round().astype(int))


def in_words(row: dict[Any, Any]) -> str:
    """Write one row's accuracy, mean score or record; nothing if the data is not known."""
    if "wins" in row:
        ties = f", tied {row['ties']:,}" * bool(row["ties"])
        return f"won {row['wins']:,}{ties}, lost {row['losses']:,}"
    if not row.get("questions"):
        return "no answers" * ("questions" in row)
    questions = counted(row["questions"], "question")
    if pd.isna(row.get("accuracy", row.get("mean_score"))):
        return f"answered {questions}"
    if "accuracy" in row:
        return f"{row['accuracy']:.1%} on {questions}"
    return f"a mean of {in_own_units(row['mean_score'])} on {questions}"
