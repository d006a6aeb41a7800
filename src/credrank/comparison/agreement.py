"""How far an updater's ratings agree with the posterior."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats


def correlation(statistic: Callable[..., Any], first: ArrayLike, second: ArrayLike) -> float:
    """Return a rank correlation, or NaN where either side has no order."""
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return np.nan
    return float(statistic(first, second).statistic)


def ranked_alike(ratings: pd.DataFrame, posterior: pd.DataFrame) -> pd.DataFrame:
    """Put those who have stopped last in an updater's ranks, as they are in the posterior's."""
    if "playing" not in posterior:
        return ratings
    places = ratings["rank"] + len(ratings) * ~posterior["playing"].reindex(ratings.index)
    return ratings.assign(rank=places.rank(method="min").astype(ratings["rank"].dtype))


def measures(posterior: pd.DataFrame, ratings: pd.DataFrame) -> dict[str, float]:
    """Compare two summaries whose rows are the same players."""
    mean, rating = posterior["mean"], ratings["rating"]
    # Players without games hold places too, but are not in these tables.
    own, theirs = (table["rank"].rank(method="min") for table in (ratings, posterior))
    return {
        "kendall_tau": correlation(stats.kendalltau, posterior["rank"], ratings["rank"]),
        "spearman": correlation(stats.spearmanr, posterior["rank"], ratings["rank"]),
        "slope": rating.cov(mean) / mean.var() if mean.var() > 0 else np.nan,
        "inside_hdi": _inside_hdi(posterior, ratings).mean(),
        "inside_ranks": _inside_ranks(posterior, ratings).mean(),
        "largest_rank_gap": int((own - theirs).abs().max()) if len(own) else np.nan,
    }


def outliers(posterior: pd.DataFrame, ratings: pd.DataFrame, method: str) -> pd.DataFrame:
    """List the players whose rating or rank lies outside the posterior's interval."""
    table = pd.DataFrame(
        {
            "method": method,
            "rating": ratings["rating"],
            **posterior[["mean", "hdi_low", "hdi_high"]],
            "method_rank": ratings["rank"],
            **posterior[["rank", "rank_low", "rank_high"]],
            "z": (ratings["rating"] - posterior["mean"]) / posterior["sd"],
            "outside_hdi": ~_inside_hdi(posterior, ratings),
            "outside_ranks": ~_inside_ranks(posterior, ratings),
        }
    )
    return table[table["outside_hdi"] | table["outside_ranks"]]


def misplaced(posterior: pd.DataFrame, ratings: pd.DataFrame, method: str) -> pd.DataFrame:
    """List the players whose rank lies outside the posterior's interval, and by how much."""
    rank = ratings["rank"]
    table = pd.DataFrame(
        {
            "method": method,
            "method_rank": rank,
            **posterior[["rank", "rank_low", "rank_high"]],
            "places": (rank - rank.clip(posterior["rank_low"], posterior["rank_high"])).abs(),
        }
    )
    return table[table["places"] > 0]


def _inside_hdi(posterior: pd.DataFrame, ratings: pd.DataFrame) -> pd.Series:
    return ratings["rating"].between(posterior["hdi_low"], posterior["hdi_high"])


def _inside_ranks(posterior: pd.DataFrame, ratings: pd.DataFrame) -> pd.Series:
    return ratings["rank"].between(posterior["rank_low"], posterior["rank_high"])
