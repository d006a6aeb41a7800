"""How much of an updater's result is owed to the order of the games."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from credrank._progress import progress_bar
from credrank.comparison.agreement import correlation
from credrank.data import Data
from credrank.sequential.ranking import rank_scores
from credrank.sequential.ratings import Ratings
from credrank.sequential.runner import play, start

_MOST_PAIRS = 200


def shuffled_ratings(
    data: Data, ratings: Mapping[str, Ratings], shuffles: int, seed: int, progress: bool | None
) -> dict[str, NDArray[np.float64]]:
    """Run each updater again on shuffled data: a row a shuffle, on the common scale."""
    entries = [(name, result.settings) for name, result in ratings.items()]
    finals = np.empty((len(entries), shuffles, len(data.players)))
    with progress_bar("Shuffling", shuffles, progress) as bar:
        for shuffle, own_seed in enumerate(np.random.SeedSequence(seed).generate_state(shuffles)):
            updaters = start(data, entries, seed=int(own_seed), shuffle=True)
            for _ in play(updaters, progress=False):
                bar.update(0)  # keeps the clock running through a long shuffle
            finals[:, shuffle] = [updater.read(updater.stream.events)[0] for updater in updaters]
            bar.update()
    return {
        name: result.rescaled(final, "log-odds")
        for (name, result), final in zip(ratings.items(), finals, strict=True)
    }


def player_spread(ratings: Ratings, runs: NDArray[np.float64], prob: float) -> pd.DataFrame:
    """Tabulate each player's rating and rank in the given order, and their spread over runs."""
    (low, high), (rank_low, rank_high) = _central(runs, prob), rank_bounds(runs, prob)
    given = ratings.summary(scale="log-odds").loc[list(ratings.players)]
    return given[["rating"]].assign(
        mean=runs.mean(axis=0),
        sd=runs.std(axis=0, ddof=1),
        low=low,
        high=high,
        rank=given["rank"],
        rank_low=rank_low,
        rank_high=rank_high,
    )


def rank_bounds(runs: NDArray[np.float64], prob: float) -> NDArray[np.integer]:
    """Return the ends of each player's central range of ranks over the runs."""
    return _central(np.array([rank_scores(run) for run in runs]), prob)


def method_spread(
    players: pd.DataFrame, runs: NDArray[np.float64], bounds: NDArray[np.integer]
) -> dict[str, float]:
    """Sum up a method's spread, and how alike the rankings of two runs are."""
    picked = runs[:: max(len(runs) // _MOST_PAIRS, 1)]
    ranks = [rank_scores(run) for run in picked]
    taus = pd.Series([correlation(stats.kendalltau, *pair) for pair in pairwise(ranks)])
    return {
        "sd": players["sd"].mean(),
        "rank_range": pd.Series(bounds[1] - bounds[0]).mean(),
        "kendall_tau": taus.mean(),
    }


def _central(runs: NDArray[Any], prob: float) -> NDArray[Any]:
    return np.quantile(runs, [(1 - prob) / 2, (1 + prob) / 2], axis=0, method="inverted_cdf")
