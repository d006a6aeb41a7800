"""Cumulative logit: a win by more needs the lead to pass a further threshold."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numba import carray
from scipy.special import expit

from credrank._types import Floats
from credrank.data import Data, Matches, WinTable
from credrank.model.families.base import Family
from credrank.model.families.logarithm import log_of_sum, vector_log
from credrank.model.terms import Term


class LogThresholdSteps(Term):
    """The log of the step up to each grade's threshold, from the last one or from 0."""

    name, title = "log_threshold_step", "the log step to the threshold"

    def __init__(self, sizes: Sequence[int]) -> None:
        self.coords = {"grade": tuple(map(str, sizes))}


class Ordinal(Family):
    """P(a wins by grade g or more) = sigmoid(lead - threshold[g]), and likewise for b."""

    description = "Grades and ties were modelled by a cumulative logit with symmetric thresholds."
    ties_vary = True

    def __init__(self, sizes: Sequence[int] = (1,)) -> None:
        self._half, self.terms = len(sizes), (LogThresholdSteps(sizes),)
        self._grades = np.array([*sizes[::-1], 0, *(-size for size in sizes)])
        self.outcomes = tuple(
            f"{'a' if grade > 0 else 'b'} by {abs(grade)}" if grade else "tie"
            for grade in self._grades
        )
        self.kernel = _kernel(len(sizes))

    @classmethod
    def for_data(cls, data: Data) -> "Ordinal":
        """Take an outcome for each grade that either side won by."""
        return cls() if data.grades is None else cls(np.setdiff1d(np.abs(data.grades), 0).tolist())

    @property
    def points(self) -> Floats:
        """A win of any grade is a whole one."""
        return (np.sign(self._grades) + 1) / 2

    @property
    def linear_part(self) -> Floats:
        """Every outcome but the worst lies above a threshold."""
        return np.r_[np.ones(2 * self._half), 0]

    def count(self, wins: Floats, ties: Floats, losses: Floats) -> Floats:
        """Take wins that have no grade as the narrowest."""
        return np.pad([wins, ties, losses], ((self._half - 1,) * 2, (0, 0)))

    def count_rows(self, rows: Matches | WinTable) -> Floats:
        """Count each match under its grade."""
        if rows.grades is None:
            return super().count_rows(rows)
        return (self._grades[:, None] == rows.grades).astype(np.float64)

    def log_chances(self, lead: Any, parameters: Any, xp: Any) -> Sequence[Any]:
        """Use sigmoid(x) - sigmoid(y) = sigmoid(x) sigmoid(-y) (1 - exp(y - x)), which is exact."""
        steps = [xp.exp(parameters[place]) for place in range(self._half)]
        cuts, gaps = _cuts(steps), _gaps(steps)
        above = [-log_of_sum(0, cut - lead, xp) for cut in cuts]
        below = [-log_of_sum(0, lead - cut, xp) for cut in cuts]
        between = (
            upper + lower + xp.log(-xp.expm1(-gap))
            for upper, lower, gap in zip(below, above[1:], gaps, strict=False)
        )
        return [above[0], *between, below[-1]]

    def slopes(self, lead: Floats, parameters: Floats) -> Floats:
        """Differentiate by each threshold, and carry that to the lead and the steps."""
        # Each row is one parameter's pull on the steps.
        steps = np.eye(self._half)[..., None] * np.exp(parameters).reshape(self._half, -1)
        cuts, gaps = np.array(_cuts(list(steps))), np.array(_gaps(list(steps)))
        passed, totals = expit(lead - cuts.sum(axis=1)), gaps.sum(axis=1)
        moves = np.concatenate([np.ones_like(cuts[:, :1]), -cuts], 1).swapaxes(0, 1)  # lead - cut
        slopes = np.zeros((len(moves), len(self.outcomes), len(lead)))
        slopes[:, :-1] += moves * (1 - passed)
        slopes[:, 1:] -= moves * passed
        slopes[1:, 1:-1] += gaps.swapaxes(0, 1) * np.exp(-totals) / -np.expm1(-totals)
        return slopes


def _cuts(steps: list[Any]) -> list[Any]:
    """Return the thresholds, from the highest down."""
    rising = list(accumulate(steps))
    return [*rising[::-1], *(-each for each in rising)]


def _gaps(steps: list[Any]) -> list[Any]:
    """Return the width of each outcome that lies between two thresholds."""
    return [*steps[:0:-1], 2 * steps[0], *steps[1:]]


@cache
def _kernel(half: int) -> Callable[..., float]:
    """Serve the compiled engine, as `Binary.kernel` does, for so many grades of win."""

    def kernel(rows: int, values: Any, counts: Any, parameters: Any, slopes: Any) -> float:
        by_row, table = carray(values, rows), carray(counts, (2 * half + 1, rows))
        odds = by_row * by_row
        by_row[:] = 0
        total = threshold = 0.0
        for grade in range(half):
            step = np.exp(parameters[grade])
            threshold += step
            by_threshold = 0.0
            for sign in (1, -1):
                cut = half - 1 - grade if sign > 0 else half + grade
                above, below, factor = table[cut], table[cut + 1], np.exp(-sign * threshold)
                passed = expected = 0.0
                for row in range(rows):
                    games, own = above[row] + below[row], odds[row] * factor
                    share = games * own / (1 + own)
                    total -= games * vector_log(1 + own)
                    by_row[row] -= share
                    passed += above[row]
                    expected += share
                total -= sign * threshold * passed
                by_threshold += sign * (expected - passed)
            for earlier in range(grade + 1):
                slopes[earlier] += by_threshold * np.exp(parameters[earlier])
            gap, inside = 2 * step, table[half].sum()
            if grade:
                gap, inside = step, table[half - grade].sum() + table[half + grade].sum()
            total += inside * np.log(-np.expm1(-gap))
            slopes[grade] += inside * gap / np.expm1(gap)
        return total

    return kernel
