"""One test of all pairs at once, and the rank intervals and tiers that follow from it."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.special import ndtr, ndtri

from credrank._compiled import kernel
from credrank._types import Floats
from credrank.uncertainty.intervals import excludes_zero
from credrank.uncertainty.tails import Players, read_tails

# Players a step: their draws stay in cache, and Ctrl-C is heard between steps.
BLOCK = 32
# These many draws fix a 95% bar to about 0.03 standard deviations.
_BAR_DRAWS = 2000
# A difference with less skewness than this is taken for normal.
_SKEWED = 0.2
# A score this far past a pair's own bar needs no check against that pair's draws.
_SAFE = 2.5
# The least share of two variances that their difference must keep, for single precision to do.
_CLOSE = 0.05
# Monte Carlo errors of independent draws; those of a sampler are somewhat larger.
_ERRORS = 6


class PairTest:
    """Scores each lead by its probability of being real, and finds how high chance scores.

    A score is on the normal scale: mean / sd, or that of `read_tails` where the lead is skewed.
    Players of different `groups` are never told apart.

    One mark more or less moves every later tier. So wherever `steady` draws, which no seed
    changes, give the same figure to within Monte Carlo error, theirs is used.
    """

    def __init__(
        self, draws: Floats, groups: NDArray[np.int64] | None = None, steady: Floats | None = None
    ) -> None:
        self._steady = None if steady is None else PairTest(steady, groups)
        self._draws, self._means = draws, draws.mean(axis=0)
        self._groups = np.zeros(draws.shape[1], np.int64) if groups is None else groups
        self._errors = np.empty(draws.shape[::-1], np.float32)
        for block in _blocks(len(self._means)):
            self._errors[block] = (draws[:, block] - self._means[block]).T
        self.inverse_sd, self._skews = _moments(draws, self._errors)
        self.normal_errors = _made_normal(self._errors)
        # For each of those draws, the largest |difference - mean| / sd.
        self.largest = _largest_errors(self.normal_errors, self.inverse_sd)
        self._last: tuple[float, NDArray[np.bool_]] | None = None

    def clearly_above(self, prob: float) -> NDArray[np.bool_]:
        """Mark where the row is above the column; all marks are right with probability `prob`."""
        last = self._last
        if last is None or last[0] != prob:
            field = np.arange(len(self._means))
            bars = np.full(len(field), self.bar(prob))
            blocks = np.split(field, range(BLOCK, len(field), BLOCK))
            above = np.vstack([self.exceeds(rows, field, bars, prob) for rows in blocks])
            if (steady := self._steady) and (bar := steady.bar(prob)) > ndtri((1 + prob) / 2) + 1:
                own, scores = self.scores(field, field), steady.scores(field, field)
                error = np.sqrt((1 + bar**2 / 2) / len(self._draws))
                agree = np.abs(own - scores + bar - bars[0]) < _ERRORS * error
                above = np.where(agree & (np.abs(self._skews) <= _SKEWED), scores > bar, above)
            above.flags.writeable = False
            last = self._last = prob, above
        return last[1]

    @property
    def steady_means(self) -> Floats:
        """The means, for an order that a seed changes as little as it may."""
        if (steady := self._steady) is None:
            return self._means
        error = self._errors.std(axis=1) / np.sqrt(len(self._draws))
        agree = np.abs(self._means - steady._means) < _ERRORS * error
        return np.where(agree, steady._means, self._means)

    def bar(self, prob: float) -> float:
        """Return the score that a lead must pass to be clear."""
        players = len(self._means)
        return float(critical_value(self.largest, prob, players * (players - 1)))

    def scores(self, rows: Players, columns: Players) -> Floats:
        """Return mean / sd of each row's lead over each column, or 0 across groups."""
        leads = (self._means[rows, None] - self._means[columns]) * self.inverse_sd[rows][:, columns]
        return leads * (self._groups[rows, None] == self._groups[columns])

    def exceeds(
        self, rows: Players, columns: Players, bars: Floats, prob: float
    ) -> NDArray[np.bool_]:
        """Mark the leads that pass their column's bar, and whose own HDI lies above zero."""
        scores, skews = self.scores(rows, columns), self._skews[rows][:, columns]
        marks = scores > bars
        # The lowest bar is that of one comparison, which is the question that the HDI answers.
        single = ndtri((1 + prob) / 2)
        alone = bars <= single
        # Only leads in doubt are read from their draws. Skewness s moves the bar for mean / sd to
        # about log(1 + s bar / 3) / (s / 3); this allows for twice the skewness.
        skewed, doubt = np.abs(skews) > _SKEWED, marks & (skews < -_SKEWED)
        short = np.nonzero(~marks & (skews > _SKEWED))
        bend = skews[short] * 2 / 3
        doubt[short] = scores[short] * bend > np.log1p(bend * bars[short[1]])
        doubt |= (scores < single + _SAFE) & (marks | alone & (scores > 0))
        column, row = np.nonzero(doubt.T)  # by column, so that its draws stay in cache
        first, second, bar = rows[row], columns[column], bars[column]
        means = self._means[first] - self._means[second]
        tails, wrong = read_tails(self._errors, first, second, means, means / scores[row, column])
        passed = np.where(skewed[row, column], tails > bar, marks[row, column])
        # Heavy tails can put more draws below zero than a lead at the bar would have.
        allowed = len(self._draws) * ndtr(-bar)
        passed = passed & (wrong <= allowed + 4 * np.sqrt(allowed) + 2) | alone[column]
        touching = np.flatnonzero(passed & (wrong > 0))
        for start in range(0, len(touching), BLOCK):
            some = touching[start : start + BLOCK]
            leads = self._draws[:, first[some]] - self._draws[:, second[some]]
            passed[some] = excludes_zero(leads, prob)
        marks[row, column] = passed
        return marks


def critical_value(largest: NDArray[np.float32], prob: float, comparisons: int) -> Floats:
    """Return the quantile of the largest of some one-sided scores, along the last axis.

    It is at most Bonferroni's, and never below the bar of a single pair's own interval.
    """
    single, most = ndtri((1 + prob) / 2), -ndtri((1 - prob) / max(comparisons, 1))
    found = np.minimum(np.quantile(largest, prob, axis=-1).astype(np.float64), most)
    return np.where((comparisons > 2) & (found > single), found, single)


def simultaneous_intervals(above: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return ranks from 1 + the number clearly above to the field less those clearly below."""
    return np.array([1 + above.sum(axis=0), len(above) - above.sum(axis=1)])


def tiers(above: NDArray[np.bool_], order: NDArray[np.intp]) -> NDArray[np.int64]:
    """Go down the order, and open a tier at each player clearly below one of the current tier.

    Testing against every member, not the nearest, keeps a long field from chaining into one.
    """
    numbers = np.empty(len(order), dtype=np.int64)
    tier, outclassed = 1, np.zeros(len(order), dtype=bool)
    for player in order:
        if outclassed[player]:
            tier, outclassed = tier + 1, np.zeros_like(outclassed)
        numbers[player] = tier
        outclassed |= above[player]
    return numbers


def _blocks(players: int) -> list[slice]:
    return [slice(start, start + 8 * BLOCK) for start in range(0, players, 8 * BLOCK)]


def _moments(
    exact: Floats, errors: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return 1 / sd and the skewness of row minus column, without forming any difference."""

    @cache
    def in_double() -> tuple[Floats, Floats]:
        centred = exact - exact.mean(axis=0)
        return centred.T, np.einsum("ij,ij->j", centred, centred) / draws

    def spreads(rows: Any, squares: Any, block: slice, rest: slice) -> Floats:
        return squares[block, None] + squares[rest] - 2 / draws * (rows[block] @ rows[rest].T)

    players, draws = errors.shape
    unit = float(max(errors.max(), -errors.min())) or 1.0
    single = errors / np.float32(unit)
    variances = np.einsum("ij,ij->i", single, single, dtype=np.float64) / draws
    skews = (single * single) @ single.T  # the sums of a^2 b, until they are replaced
    cubes, inverse_sd = skews.diagonal().copy(), np.empty_like(skews)
    for block in _blocks(players):
        rest = slice(block.start, None)
        spread = spreads(single, variances, block, rest)
        # Single precision is twice as quick, but loses the difference of players that move as one.
        close = spread < _CLOSE * (variances[block, None] + variances[rest])
        np.fill_diagonal(close, False)
        spread = spreads(*in_double(), block, rest) if close.any() else spread * unit**2
        np.fill_diagonal(spread, 0)
        factor = 1 / np.sqrt(np.where(spread > 1e-24, spread, np.inf))
        third = cubes[block, None] - cubes[rest] + 3 * (skews[rest, block].T - skews[block, rest])
        scale = unit * factor
        skew = third / draws * scale * scale * scale
        inverse_sd[block, rest], inverse_sd[rest, block] = factor, factor.T
        skews[block, rest], skews[rest, block] = skew, -skew.T
    return inverse_sd, skews


def _made_normal(errors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rotate the draws, so that each is a sum of all: normal, with the same covariance.

    One player's long tail would otherwise raise the bar for everybody.
    """
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), errors.shape[1])
    mixed = dct(errors * signs, norm="ortho", overwrite_x=True)
    return np.ascontiguousarray(mixed[:, :_BAR_DRAWS])


def _largest_errors(
    errors: NDArray[np.float32], inverse_sd: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Find each draw's largest scaled difference, without looking at most pairs.

    With errors of z sds, |e1 - e2| is at most sqrt(2) max(|z1|, |z2|) hypot(sd1, sd2). That bounds
    the pairs in which a player is the further out, and few players' bounds pass the largest.
    """
    sds = errors.std(axis=1, dtype=np.float64).clip(1e-30)
    reach = np.array(
        [
            (own * np.sqrt(sd**2 + sds**2)).max() / sd
            for own, sd in zip(inverse_sd, sds, strict=True)
        ]
    )
    reach *= 1.001 * np.sqrt(2)  # with room for rounding
    largest = np.zeros(errors.shape[1], np.float32)
    for start in range(0, len(largest), BLOCK):
        some = np.ascontiguousarray(errors[:, start : start + BLOCK].T)
        bounds = np.abs(some) * reach
        order = np.argsort(-bounds.max(axis=0))
        _raise_largest(some, inverse_sd, bounds, order, largest[start : start + BLOCK])
    return largest


@kernel(fastmath=True)
def _raise_largest(
    errors: NDArray[np.float32],
    inverse_sd: NDArray[np.float32],
    bounds: Floats,
    order: Players,
    largest: NDArray[np.float32],
) -> None:
    # Floats that are not negative order as their bits do, and only the integer maximum vectorises.
    bits = largest.view(np.int32)
    for player in order:
        for draw in range(len(errors)):
            if bounds[draw, player] > largest[draw]:
                factors, others, most = inverse_sd[player], errors[draw], bits[draw]
                own = others[player]
                for other in range(len(others)):
                    size = np.float32(abs(own - others[other]) * factors[other])
                    most = max(most, size.view(np.int32))
                bits[draw] = most
