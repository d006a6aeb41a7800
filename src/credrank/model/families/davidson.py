"""Davidson (1970): a tie is a third outcome, likelier between close players."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import carray

from credrank._types import Floats
from credrank.model.families.base import Family
from credrank.model.families.logarithm import log_of_sum, vector_log
from credrank.model.terms import Term


class LogTieOdds(Term):
    """The log of nu, the odds of a tie against one side's win when the two are level."""

    name, title = "log_tie_odds", "the log tie parameter"


class Davidson(Family):
    """P(a wins) : P(tie) : P(b wins) = exp(lead / 2) : nu : exp(-lead / 2)."""

    terms, ties_vary = (LogTieOdds(),), True
    description = "Ties were modelled by Davidson's extension (Davidson, 1970)."

    def log_chances(self, lead: Any, parameters: Any, xp: Any) -> Sequence[Any]:
        """Return the log probabilities of a win, a tie and a loss."""
        total = log_of_sum(log_of_sum(lead / 2, -lead / 2, xp), parameters[0], xp)
        return lead / 2 - total, parameters[0] - total, -lead / 2 - total

    def slopes(self, lead: Floats, parameters: Floats) -> Floats:
        """Differentiate them by the lead and by log nu."""
        win, tie, loss = np.exp(self.log_chances(lead, parameters, np))
        return np.array(
            [[loss + tie / 2, (loss - win) / 2, -win - tie / 2], [-tie, win + loss, -tie]]
        )

    def decisive_log_odds(self, lead: Any, parameters: Any, xp: Any) -> Any:
        """Return the lead."""
        return lead

    @staticmethod
    def kernel(rows: int, values: Any, counts: Any, parameters: Any, slopes: Any) -> float:
        """Serve the compiled engine, as `Binary.kernel` does."""
        by_row, table = carray(values, rows), carray(counts, (3, rows))
        tie_odds = np.exp(parameters[0])
        total = ties = expected_ties = 0.0
        for row in range(rows):
            games = table[0, row] + table[1, row] + table[2, row]
            win, tie = by_row[row] * by_row[row], tie_odds * by_row[row]
            share = games / (win + tie + 1)
            total -= games * vector_log(win + tie + 1)
            ties += table[1, row]
            expected_ties += share * tie
            by_row[row] = -share * (win + tie / 2)
        slopes[0] = ties - expected_ties
        return total + ties * parameters[0]
