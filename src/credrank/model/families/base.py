"""What every family provides. docs/extending.md has the recipe for a new one."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from credrank._types import Floats
from credrank.data import Data, Matches, WinTable
from credrank.model.terms import Term


class Family:
    """Turns the lead of side a into the chance of each outcome.

    Swapping the sides must reverse the outcomes and negate the lead, and change nothing else.

    Attributes
    ----------
    outcomes : tuple of str
        Who wins, from the best outcome for side a to the worst.
    terms : tuple of Term
        The family's own parameters. Its methods get their values, joined, as `parameters`.
    description : str
        What became of ties, for a paper's methods.
    kernel : function or None
        The same likelihood for the compiled engine; see `binary.py`. Without one, PyMC samples.
    slope_kernel : function or None
        The same, where it is quicker without working out the value that it returns.
    ties_vary : bool
        Whether the first parameter makes ties likelier, and may have a value for each row.
    """

    outcomes: tuple[str, ...] = ("a", "tie", "b")
    terms: tuple[Term, ...] = ()
    description: ClassVar[str]
    kernel: Callable[..., float] | None = None
    slope_kernel: Callable[..., float] | None = None
    ties_vary: ClassVar[bool] = False

    @classmethod
    def for_data(cls, data: Data) -> "Family":
        """Return the family, with any outcomes that depend on the data."""
        return cls()

    @property
    def points(self) -> Floats:
        """The share of a win that each outcome gives side a."""
        return np.linspace(1, 0, len(self.outcomes))

    @property
    def linear_part(self) -> Floats:
        """How many times the lead each outcome adds to what `kernel` returns."""
        return self.points

    @property
    def counts_ties(self) -> bool:
        """Whether a tie adds anything to the likelihood."""
        none, one = np.zeros(1), np.ones(1)
        return bool(self.count(none, one, none).any())

    def count(self, wins: Floats, ties: Floats, losses: Floats) -> Floats:
        """Return the counts of the family's outcomes: (outcomes, rows)."""
        return np.array([wins, ties, losses])

    def count_rows(self, rows: Matches | WinTable) -> Floats:
        """Count the outcomes in each match of a log, or in each row of a win table."""
        return self.count(*rows.results())

    def decisive(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return the games that side a won, and those that side b won."""
        return counts[self.points > 0.5].sum(axis=0), counts[self.points < 0.5].sum(axis=0)

    def with_more_ties(self, parameters: Floats, shifts: Floats) -> Floats:
        """Add to the first parameter where `ties_vary`; the second axis is for the rows."""
        if not self.ties_vary:
            return parameters[:, 0]
        return parameters + np.multiply.outer(np.eye(1, len(parameters))[0], shifts)

    def log_chances(self, lead: Any, parameters: Any, xp: Any) -> Sequence[Any]:
        """Return the log probability of each outcome; `xp` is `numpy` or `pytensor.tensor`."""
        raise NotImplementedError

    def slopes(self, lead: Floats, parameters: Floats) -> Floats:
        """Differentiate `log_chances` by the lead, then each parameter: (1 + n, outcomes, rows)."""
        raise NotImplementedError

    def information(self, lead: Floats, parameters: Floats) -> Floats:
        """Return one game's Fisher information, in the order of `slopes`: (1 + n, 1 + n, rows)."""
        slopes = self.slopes(lead, parameters)
        weighted = np.exp(self.log_chances(lead, parameters, np)) * slopes
        return np.einsum("kor,lor->klr", weighted, slopes)

    def decisive_log_odds(self, lead: Any, parameters: Any, xp: Any) -> Any:
        """Return the log-odds that side a wins, given that one side does."""
        chances, half = self.log_chances(lead, parameters, xp), len(self.outcomes) // 2
        return reduce(xp.logaddexp, chances[:half]) - reduce(xp.logaddexp, chances[-half:])
