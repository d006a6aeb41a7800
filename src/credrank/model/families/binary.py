"""Bradley-Terry: a game is won or lost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import carray

from credrank._types import Floats
from credrank.model.families.base import Family
from credrank.model.families.logarithm import log_of_sum, vector_log


class Binary(Family):
    """P(a wins) = sigmoid(lead)."""

    outcomes = ("a", "b")

    def log_chances(self, lead: Any, parameters: Any, xp: Any) -> Sequence[Any]:
        """Return the log probabilities of a win and a loss."""
        return -log_of_sum(0, -lead, xp), -log_of_sum(0, lead, xp)

    def slopes(self, lead: Floats, parameters: Floats) -> Floats:
        """Differentiate them by the lead."""
        odds = np.exp(np.clip(lead, -700, 700))  # a third of the time of two calls to `expit`
        loss = 1 / (1 + odds)
        return np.array([[loss, -odds * loss]])

    def information(self, lead: Floats, parameters: Floats) -> Floats:
        """Return p (1 - p) in closed form."""
        odds = np.exp(-np.abs(lead))
        return (odds / (1 + odds) ** 2)[None, None]

    def decisive_log_odds(self, lead: Any, parameters: Any, xp: Any) -> Any:
        """Return the lead."""
        return lead

    @staticmethod
    def kernel(rows: int, values: Any, counts: Any, parameters: Any, slopes: Any) -> float:
        """Return the log likelihood, less the sum over rows of a's points times its lead.

        The arguments after `rows` are pointers. `values` arrives with exp(lead / 2) and leaves with
        the result's slope by each lead; `slopes` gets its slope by each parameter. The engine adds
        the part that is linear in the lead, so no row needs an exponential.
        """
        by_row, table = carray(values, rows), carray(counts, (2, rows))
        total = 0.0
        for row in range(rows):
            games, odds = table[0, row] + table[1, row], by_row[row] * by_row[row]
            total -= games * vector_log(1 + odds)
            by_row[row] = -games * odds / (1 + odds)
        return total

    @staticmethod
    def slope_kernel(rows: int, values: Any, counts: Any, parameters: Any, slopes: Any) -> float:
        """Give the slopes alone, which need no logarithm."""
        by_row, table = carray(values, rows), carray(counts, (2, rows))
        for row in range(rows):
            games, odds = table[0, row] + table[1, row], by_row[row] * by_row[row]
            by_row[row] = -games * odds / (1 + odds)
        return 0.0


class DropTies(Binary):
    """Only decisive games count."""

    description = "Ties were left out."

    def count(self, wins: Floats, ties: Floats, losses: Floats) -> Floats:
        """Leave the ties out."""
        return np.array([wins, losses])


class HalfTies(Binary):
    """The lead is the log-odds of the expected score."""

    description = "Each tie counted as half a win for both sides."

    def count(self, wins: Floats, ties: Floats, losses: Floats) -> Floats:
        """Share each tie out."""
        return np.array([wins + ties / 2, losses + ties / 2])
