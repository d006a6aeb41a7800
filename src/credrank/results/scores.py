"""Each player's mean score and mean cost in the data's own units, with their errors."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._display import level, listed
from credrank._types import Floats, Positions
from credrank.data import Responses
from credrank.data.comparable import set_apart
from credrank.data.labels import clusterings
from credrank.data.sampling import effective_weights
from credrank.model.grouping import marks
from credrank.uncertainty import ranks
from credrank.uncertainty.means import Sample, joint_draws, mean_estimate, share_estimate
from credrank.uncertainty.paired import Estimate


class Means:
    """Means over the questions of some players, by the questions' weights or categories' shares."""

    def __init__(self, data: Responses, shares: Floats | None, players: Sequence[str]) -> None:
        self.data, self._shares = data, shares
        self.index = pd.Index(players, name="player")
        self.places = pd.Index(data.players).get_indexer(self.index)

    @cached_property
    def comparable(self) -> NDArray[np.bool_]:
        """Mark those whose means can be set beside each other."""
        answered = self.data.trials[self.places].any(axis=1)
        return answered & ~set_apart(self.data, self.places, self._weights(True))

    def _weights(self, counted: Any) -> Floats:
        data = self.data
        weights = counted * (np.ones(data.row_count) if data.weights is None else data.weights)
        if self._shares is None or data.categories is None:
            return weights
        codes = data.categories.codes
        totals = np.bincount(codes, weights, len(self._shares))
        return weights * (self._shares / totals.clip(1e-300))[codes]

    def sample(self, values: Floats) -> tuple[Sample, Positions] | None:
        """Take one player's values, which are NaN for none, and the questions that they are of."""
        data, weights = self.data, self._weights(np.isfinite(values))
        if not len(rows := np.flatnonzero(weights > 0)):
            return None
        times = effective_weights(weights[rows] / weights.max())
        clusters, crossed = (
            None if labels is None else pd.factorize(labels[rows])[0]
            for labels in (data.clusters, data.crossed_clusters)
        )
        if clusters is None and np.ptp(times) > 1e-9:  # a weight is no count of results
            clusters = np.arange(len(rows))
        return Sample(values[rows], times, clusters, crossed), rows

    def of_scores(self, player: int) -> tuple[Sample, Positions] | None:
        """Take a player's mean score on each question."""
        trials = self.data.trials[player]
        return self.sample(self.data.successes[player] / np.where(trials > 0, trials, np.nan))

    def estimated(
        self, samples: Sequence[tuple[Sample, Positions]], estimate: Callable[[Sample], Estimate]
    ) -> tuple[list[Estimate], Floats]:
        """Return each sample's estimate, and what each cluster adds to its mean."""
        pulls = np.zeros((len(samples), self.data.row_count))
        for own, (sample, rows) in zip(pulls, samples, strict=True):
            own[rows] = sample.times * (sample.values - sample.mean) / sample.times.sum()
        if ways := clusterings(self.data):
            pulls = pulls @ sparse.hstack([marks(each, each.max() + 1) for each in ways])
        return [estimate(sample) for sample, _ in samples], pulls

    @property
    def score_estimate(self) -> Callable[[Sample], Estimate]:
        """What estimates a mean score."""
        return mean_estimate if self.data.better else share_estimate

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that a score can be."""
        return (-np.inf, np.inf) if self.data.better else (0, 1)

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and else -1."""
        return -1 if self.data.better == "lower" else 1

    @property
    def name(self) -> str:
        """What the scores are called."""
        return self.data.schema.reduce or ("mean score" if self.data.better else "accuracy")


def has_spread(found: tuple[Sample, Positions] | None) -> bool:
    """Tell whether a sample has the two independent parts that an error needs."""
    if found is None:
        return False
    return len(found[1]) > 1 and (found[0].clusters is None or bool(found[0].clusters.any()))


def score_table(means: Means, prob: float, seed: int) -> pd.DataFrame:
    """Tabulate the scores, the best first."""
    samples = dict(zip(means.index, map(means.of_scores, means.places), strict=True))
    usable = {name: each for name, each in samples.items() if each and has_spread(each)}
    found, pulls = means.estimated(list(usable.values()), means.score_estimate)
    ends = np.reshape([each.interval(prob, *means.bounds) for each in found], (-1, 2))
    table = pd.DataFrame(
        {"score": [each[0].mean if each else np.nan for each in samples.values()]}, means.index
    ).join(pd.DataFrame(ends, list(usable), ["low", "high"]))
    ranked = means.comparable[means.index.isin(list(usable))]
    bounds = np.zeros((2, 0))
    if ranked.any():
        own = [each for each, kept in zip(found, ranked, strict=True) if kept]
        draws = means.sign * joint_draws(own, pulls[ranked], np.random.default_rng(seed))
        bounds = ranks.marginal_intervals(ranks.rank_draws(draws), prob)
    for name, values in zip(("rank_low", "rank_high"), bounds, strict=True):
        table[name] = pd.Series(values, pd.Index(list(usable))[ranked], int)
    notes = [f"Intervals ({level(prob)}) and ranks apply to new questions like these."]
    if means.data.trials.max() > 1:
        reruns = [
            _rerun(means, player, each, prob) if each else (np.nan, np.nan)
            for player, each in zip(means.places, samples.values(), strict=True)
        ]
        table[["rerun_low", "rerun_high"]] = reruns
        notes.append("The rerun interval holds the score that endless trials of these would give.")
    table["questions"] = [len(each[1]) if each else 0 for each in samples.values()]
    if len(apart := table.index[~means.comparable & (table["questions"] > 0)]):
        table["comparable"] = means.comparable
        notes.append(
            f"{listed(apart, 3)} had other questions than most, so those scores are of their own "
            "questions, have no rank, and cannot be compared."
        )
    table.attrs = {"prob": prob, "score": means.name, "shares": not means.data.better}
    table.attrs["notes"] = notes
    return table.iloc[np.lexsort((-means.sign * table["score"], ~means.comparable))]


def _rerun(
    means: Means, player: int, found: tuple[Sample, Positions], prob: float
) -> tuple[float, float]:
    (sample, rows), data = found, means.data
    if (noise := data.trial_noise(player, rows)) is None:
        return np.nan, np.nan
    shares, trials = sample.times / sample.times.sum(), data.trials[player, rows]
    # One imagined trial that goes the other way, since a few may all agree by luck.
    unseen = 0 if data.better else np.mean((shares / trials) ** 2)
    error = float(shares**2 @ noise + unseen) ** 0.5
    estimate = Estimate(sample.mean, error, float((trials - 1).sum()), sample.mean, 0)
    return estimate.interval(prob, *means.bounds)
