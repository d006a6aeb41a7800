"""Who beats whom on each question. The games themselves are never built."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credrank._types import Floats

# Scores this close, as a share of their size, differ only by rounding.
_ROUNDING = 1e-14
# About so many comparisons are made between two chances to answer Ctrl-C.
_BLOCK_PAIRS = 2**26


@dataclass(frozen=True, eq=False)
class RightBeatsWrong:
    """Scores are chances of being right, and a right answer beats a wrong one."""

    right: Floats  # (players, questions), 0 where missing
    wrong: Floats  # its complement, also 0 where missing

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.right.size

    def take(self, questions: NDArray[np.integer]) -> "RightBeatsWrong":
        """Keep the questions at these positions."""
        return RightBeatsWrong(*(each.take(questions, axis=1) for each in (self.right, self.wrong)))

    def wins(self, times: Floats | None = None) -> Floats:
        """Count the row's wins over the column, with each question counted so many times."""
        return (self.right if times is None else self.right * times) @ self.wrong.T

    def shares(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> Floats:
        """Return how much of each question's game `a` wins from `b`: (pairs, questions)."""
        return self.right[a] * self.wrong[b]

    def ties(self) -> tuple[Floats, Floats]:
        """Count each pair's ties: those in which both were wrong come second, and apart."""
        return self.right @ self.right.T, self.wrong @ self.wrong.T

    def records(self, worth: Floats | None = None) -> tuple[Floats, Floats]:
        """Sum each player's wins and losses on each question; `worth` is by winner and loser."""
        right, wrong = self.right, self.wrong
        if worth is None:
            return right * (wrong.sum(axis=0) - wrong), wrong * (right.sum(axis=0) - right)
        return right * (worth @ wrong), wrong * (worth.T @ right)


@dataclass(frozen=True, eq=False)
class HigherBeatsLower:
    """The higher score wins. Every trial meets every other, and together they make one game."""

    scores: Floats  # (players, questions, trials), NaN where missing
    tolerance: float

    @property
    def size(self) -> int:
        """The number of scores."""
        return self.scores.size

    def take(self, questions: NDArray[np.integer]) -> "HigherBeatsLower":
        """Keep the questions at these positions."""
        return replace(self, scores=self.scores.take(questions, axis=1))

    def wins(self, times: Floats | None = None) -> Floats:
        """Count the row's wins over the column, with each question counted so many times."""
        return self._sweep(times=times)[0]

    def shares(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> Floats:
        """Return how much of each question's game `a` wins from `b`: (pairs, questions)."""
        bars, others = beaten_below(self.scores, self.tolerance)[a], self.scores[b]
        trials = (~np.isnan(self.scores)).sum(axis=2).clip(1)
        won = sum((others < bars[..., [trial]]).sum(axis=2) for trial in range(bars.shape[2]))
        return won / (trials[a] * trials[b])

    def ties(self) -> tuple[Floats, Floats]:
        """Count each pair's ties. In none of them were both wrong."""
        present, wins = np.where(np.isnan(self.scores).all(axis=2), 0.0, 1.0), self.wins()
        return (present @ present.T - wins - wins.T).clip(0), np.zeros_like(wins)

    def records(self, worth: Floats | None = None) -> tuple[Floats, Floats]:
        """Sum each player's wins and losses on each question; `worth` is by winner and loser."""
        _, won, lost = self._sweep(worth=worth)
        return won.T, lost.T

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats, NDArray[Any]]:
        """By question and player: the scores in order, what each beats, and how many there are."""
        scores = np.sort(np.ascontiguousarray(self.scores.swapaxes(0, 1)), axis=2)
        return scores, beaten_below(scores, self.tolerance), (~np.isnan(scores)).sum(axis=2)

    def _sweep(
        self, times: Floats | None = None, worth: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        from credrank.data.sweep import sweep  # only this kind of data needs numba

        players, questions, trials = self.scores.shape
        times = np.ones(questions) if times is None else np.array(times, np.float64)
        worth = np.ones((players, players)) if worth is None else np.array(worth, order="C")
        wins, (won, lost) = np.zeros((players, players)), np.zeros((2, questions, players))
        step = max(_BLOCK_PAIRS // (players**2 * trials), 1)
        for start in range(0, questions, step):
            block = (each[start : start + step] for each in (*self._sorted, times, won, lost))
            sweep(*block, worth, wins)
        return wins, won, lost


Contests = RightBeatsWrong | HigherBeatsLower


def beaten_below(scores: Floats, tolerance: float) -> Floats:
    """Return the bar under which another score loses to each of these."""
    return scores - tolerance - _ROUNDING * (np.abs(scores) + tolerance)
