"""Who is clearly above whom. A wide field gets a test that needs no table of players by players."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from credrank._threads import in_slices
from credrank._types import Floats
from credrank.uncertainty import best
from credrank.uncertainty.simultaneous import PairTest, simultaneous_intervals, tiers
from credrank.uncertainty.tails import Players

Marks = NDArray[np.bool_]

MOST_PAIRED = 5000
_MOST_CONTENDERS, _BLOCK = 1000, 128


class ByPairs:
    """Tests every pair by its own difference. Those who have `stopped` rank after all others."""

    def __init__(
        self, draws: Floats, groups: NDArray[np.int64], stopped: Marks, steady: Floats | None
    ) -> None:
        self._test, self._stopped = PairTest(draws, groups, steady), stopped

    @property
    def steady_means(self) -> Floats:
        """The means, for an order that a seed changes as little as it may."""
        return self._test.steady_means

    def above(self, prob: float, players: Players) -> Marks:
        """Mark where the row's strength is clearly above the column's, among some players."""
        return self._test.clearly_above(prob)[np.ix_(players, players)]

    def rank_bounds(self, prob: float) -> NDArray[np.int64]:
        """Return the best and the worst ranks, which hold for all players at once."""
        return simultaneous_intervals(self._ranked(prob))

    def tiers(self, prob: float, order: Players) -> NDArray[np.int64]:
        """Open a tier at each player that is clearly below one of the current tier."""
        return tiers(self._ranked(prob), order)

    def contenders(self, prob: float) -> Players:
        """Return those who could be best."""
        return best.contenders(self._test, prob, np.flatnonzero(~self._stopped))

    def _ranked(self, prob: float) -> Marks:
        above, stopped = self._test.clearly_above(prob), self._stopped
        return np.where(stopped[:, None] == stopped, above, stopped) if stopped.any() else above


class ByIntervals:
    """Gives the same answers from intervals that hold for all players at once, by Bonferroni.

    One player is above another if their intervals do not meet, which is the more cautious test.
    """

    def __init__(self, draws: Floats, groups: NDArray[np.int64], stopped: Marks) -> None:
        self._draws, self._groups, self._stopped = draws, groups, stopped
        self.steady_means = means = draws.mean(axis=0)
        self._sds = np.empty((2, len(means)))  # of the lower and of the upper half

        def fill(some: slice) -> None:
            errors = draws[:, some] - means[some]
            for own, half in zip(self._sds, (errors.clip(None, 0), errors.clip(0)), strict=True):
                own[some] = np.sqrt(2 * np.einsum("ij,ij->j", half, half) / len(half))

        in_slices(fill, len(means), _BLOCK)

    def above(self, prob: float, players: Players) -> Marks:
        """Mark where the row's strength is clearly above the column's, among some players."""
        (low, high), groups = self._ends(prob)[:, players], self._groups[players]
        return (low[:, None] > high) & (groups[:, None] == groups)

    def rank_bounds(self, prob: float) -> NDArray[np.int64]:
        """Return the best and the worst ranks, which hold for all players at once."""
        ends, stopped = self._ends(prob), self._stopped
        cells = 2 * self._groups + stopped
        # Each cell gets a stretch of the line to itself, so one search serves them all.
        low, high = ends - ends.min() + cells * (np.ptp(ends) + 1)
        first, after = (np.searchsorted(np.sort(cells), cells, side) for side in ("left", "right"))
        over = after - np.searchsorted(np.sort(low), high, "right") + stopped * (~stopped).sum()
        under = np.searchsorted(np.sort(high), low) - first + ~stopped * stopped.sum()
        return np.array([1 + over, len(cells) - under])

    def tiers(self, prob: float, order: Players) -> NDArray[np.int64]:
        """Open a tier at each player that is clearly below one of the current tier."""
        numbers, tier, bars, resting = np.empty(len(order), np.int64), 1, dict[int, float](), False
        columns = order, *self._ends(prob)[:, order], self._groups[order], self._stopped[order]
        for player, low, high, group, stopped in zip(*(c.tolist() for c in columns), strict=True):
            if high < bars.get(group, -np.inf) or stopped > resting:
                tier, bars, resting = tier + 1, {}, stopped
            numbers[player], bars[group] = tier, max(low, bars.get(group, -np.inf))
        return numbers

    def contenders(self, prob: float) -> Players:
        """Return those who could be best. If the intervals leave few, their pairs are tested."""
        (low, high), playing = self._ends(prob), ~self._stopped
        bars = pd.Series(np.where(playing, low, -np.inf)).groupby(self._groups).transform("max")
        kept = np.flatnonzero(playing & (high >= bars))
        if len(kept) > _MOST_CONTENDERS:
            kept = kept[~self._below_the_leader(kept, low, prob)]
        if not 1 < len(kept) <= _MOST_CONTENDERS:
            return kept
        test = PairTest(self._draws[:, kept], self._groups[kept])
        left = best.contenders(test, prob)
        if len(left) == 1:  # only the test of the whole field names a winner, so keep a rival
            rivals = np.delete(np.arange(len(kept)), left)
            left = np.append(left, rivals[test.scores(left, rivals).argmin()])
        return kept[left]

    def _below_the_leader(self, field: Players, low: Floats, prob: float) -> Marks:
        """Set each player against the one with the highest lower end, by their own difference."""
        leader, means, (lower, upper) = field[low[field].argmax()], self.steady_means, self._sds
        shared = (self._draws[:, leader] - means[leader]) @ self._draws / len(self._draws)
        # With the wider half of each, this is at least the spread of the difference.
        sds = np.maximum(lower, upper)
        spread = np.sqrt((sds[leader] ** 2 + sds**2 - 2 * shared).clip(1e-24))
        below = means[leader] - means > -ndtri((1 - prob) / len(means)) * spread
        below &= self._groups == self._groups[leader]
        # Only the intervals name a winner, so the nearest rival stays.
        below[field[np.argsort((means[leader] - means[field]) / spread[field])[:2]]] = False
        return below[field]

    def _ends(self, prob: float) -> Floats:
        reach = -ndtri((1 - prob) / 2 / len(self._groups))
        return self.steady_means + reach * self._sds * [[-1], [1]]
