"""A log of head-to-head matches."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted
from credrank.data.base import Results
from credrank.data.labels import (
    ReadOnly,
    as_dates,
    as_names,
    as_numbers,
    as_sides,
    count_groups,
    frozen,
    label_rows,
    set_fields,
)
from credrank.data.limits import MAX_GRADES, check_players
from credrank.data.pairings import Pairings
from credrank.data.sampling import weigh_and_cross
from credrank.data.teams import as_teams
from credrank.data.win_table import WinTable, lost_in_counts
from credrank.errors import InputError

_COLUMNS = "a", "b", "outcome", "grades", "shares", "weights", "dates", "neutral"
_LABELS = "clusters", "crossed_clusters", "categories", "judges"


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Results, Pairings):
    """Head-to-head matches, one a row, in the order given.

    Build one with `from_frame` or `credrank.read`.

    Attributes
    ----------
    players : tuple of str
        The names, which may include players who never play.
    a, b : ndarray
        The two sides of each match, as positions in `sides`, which are the players unless there
        are teams. Side `a` is at home or first. To make teams, give arrays like `lineups`.
    teams : ndarray of shape (teams, places), or None
        The players of each team, as positions in `players`; -1 is an empty place.
    outcome : ndarray
        1 where `a` won, 0 for a tie and -1 where `b` won.
    grades : ndarray or None
        Where wins come in several sizes, the outcome times the size.
    shares : ndarray or None
        For soft votes, the share of the win that went to `a`. The outcome is who had more.
    weights : ndarray or None
        How much each match matters, with the largest at 1; None if all matter alike.
    dates : ndarray of datetime64, or None
        When each match was played.
    clusters : ndarray or None
        The cluster of each match, numbered from 0.
    crossed_clusters : ndarray or None
        A second clustering that cuts across the first. `clusters` is the coarser one.
    neutral : ndarray of bool, or None
        The matches in which neither side was at home or first.
    covariates : mapping of str to ndarray
        Numeric columns that a fit may use.
    style : tuple of str
        Those that were made from counts of style. Every fit uses them.
    judges : Categorical or None
        Who judged each match.
    categories : Categorical or None
        The category of each match.
    metadata : mapping of str to Categorical
        Further labels of each match, which `cluster=` and `category=` can name later.
    notes : tuple of str
        What the reader chose or left out.
    warnings : tuple of str
        Those of the notes that could change a conclusion. Every fit repeats them.
    """

    _layout: ClassVar[str] = "matches"
    _: KW_ONLY
    players: tuple[str, ...]
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    outcome: NDArray[np.int8]
    teams: NDArray[np.int32] | None = None
    grades: NDArray[np.int8] | None = None
    shares: NDArray[np.float64] | None = None
    weights: NDArray[np.float64] | None = None
    dates: NDArray[np.datetime64] | None = None
    clusters: NDArray[np.int32] | None = None
    crossed_clusters: NDArray[np.int32] | None = None
    neutral: NDArray[np.bool_] | None = None
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    style: tuple[str, ...] = ()
    categories: pd.Categorical | None = None
    judges: pd.Categorical | None = None
    metadata: Mapping[str, pd.Categorical] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if np.size(self.a) == 0:
            raise InputError("The log has no matches.")
        players = as_names(self.players, None, "player")
        if np.ndim(self.a) == 2:
            teams, a, b = as_teams(players, self.a, self.b)
        elif self.teams is not None:
            teams, a, b = as_teams(players, self.teams[self.a], self.teams[self.b])
        else:
            teams, a, b = None, *as_sides(players, self.a, self.b)
        check_players(len(players))
        set_fields(self, players=players, teams=teams, a=a, b=b)
        label_rows(self, len(a), "match")
        weigh_and_cross(self, len(a), "match")
        outcome = np.asarray(self.outcome)
        if not ((outcome == 1) | (outcome == 0) | (outcome == -1)).all():
            raise InputError("An outcome must be 1 (a won), 0 (a tie) or -1 (b won).")
        covariates = {
            str(name): self._column(name, values, np.float64)
            for name, values in self.covariates.items()
        }
        set_fields(
            self,
            outcome=self._column("outcome", outcome, np.int8),
            dates=as_dates(self.dates, len(a), "match"),
            neutral=self._column("neutral", self.neutral, np.bool_),
            covariates=ReadOnly(covariates),
            style=tuple(name for name in self.style if name in covariates),
        )
        set_fields(self, grades=self._checked_grades(), shares=self._checked_shares())

    def _checked_grades(self) -> NDArray[np.int8] | None:
        if self.grades is None:
            return None
        if self.shares is not None:
            raise InputError("A match has a grade or a share, not both.")
        grades = self._column("grades", as_numbers(self.grades, "Grades"), np.float64)
        whole = (grades == np.round(grades)) & (np.abs(grades) <= MAX_GRADES)
        if (bad := ~whole | (np.sign(grades) != self.outcome)).any():
            raise InputError(
                f"The grade of match {bad.argmax() + 1:,} is {grades[bad.argmax()]:g}; it must be "
                f"a whole number from -{MAX_GRADES} to {MAX_GRADES}, with the outcome's sign."
            )
        several = len(np.setdiff1d(np.abs(grades), 0)) > 1
        return frozen(grades, np.int8) if several else None

    def _checked_shares(self) -> NDArray[np.float64] | None:
        if self.shares is None:
            return None
        shares = self._column("shares", as_numbers(self.shares, "Shares"), np.float64)
        if (bad := (np.abs(shares - 0.5) > 0.5) | (np.sign(shares - 0.5) != self.outcome)).any():
            raise InputError(
                f"The share of match {bad.argmax() + 1:,} is {shares[bad.argmax()]:g}; it must lie "
                "in [0, 1], on the outcome's side of 0.5."
            )
        return frozen(shares)

    def _column(self, name: str, values: Any, dtype: Any) -> Any:
        if values is None:
            return None
        if np.shape(values) != self.a.shape:
            raise InputError(f"{name} needs one value for each of the {len(self.a):,} matches.")
        return frozen(values, dtype)

    def __len__(self) -> int:
        return len(self.a)

    @property
    def seated(self) -> NDArray[np.bool_]:
        """Whether side a of each match was at home or first."""
        return np.ones(len(self), bool) if self.neutral is None else ~self.neutral

    def win_table(self) -> WinTable:
        """Count the wins and ties of each pair, keeping who was at home or first.

        A soft vote is shared between the two sides' wins. With teams, a match counts for every
        pair of opponents. The table has no grades or weights, and warns of what it lost.

        Returns
        -------
        WinTable
        """
        return self._counted.noted(lost_in_counts(self.findings, self.lost_in_counts))

    @cached_property
    def _counted(self) -> WinTable:
        first, second = self.lineups
        size = len(self.players)
        match: Any = slice(None)
        if self.teams is not None:
            match, own, other = np.nonzero((first >= 0)[:, :, None] & (second >= 0)[:, None])
            first, second = first[match, own], second[match, other]
        keys = (first.ravel().astype(np.int64) * size + second.ravel()) * 2
        keys += 1 if self.neutral is None else ~self.neutral[match]
        rows, keys = pd.factorize(keys, sort=True)
        if self.shares is None:
            counts = np.bincount(rows * 3 + (self.outcome[match] + 1), minlength=3 * len(keys))
            wins_b, tied, wins_a = counts.reshape(-1, 3).T.astype(np.float64)
        else:
            sums = [np.bincount(rows, each[match]) for each in self.results()]
            wins_a, tied, wins_b = np.array(sums, np.float64)
        a, b = np.divmod(keys // 2, size)
        return WinTable(
            players=self.players,
            a=a,
            b=b,
            wins_a=wins_a,
            wins_b=wins_b,
            tied=tied,
            seated=keys % 2 == 1,
        )

    def describe(self) -> str:
        """Say in a few words how much data there is."""
        matches = counted(len(self), "match", "matches")
        ties = counted(int((self.outcome == 0).sum()), "tie")
        text = f"{counted(len(self.players), 'player')}, {matches} ({ties})"
        kinds = {"graded": self.grades, "soft votes": self.shares}
        parts = [] if self.teams is None else [counted(len(self.teams), "team")]
        parts += [name for name, column in kinds.items() if column is not None]
        return ", ".join([text, *parts, *count_groups(self)])

    @property
    def lost_in_counts(self) -> list[str]:
        """What a win table cannot hold."""
        return [name for name in ("teams", "grades", "weights") if getattr(self, name) is not None]

    def results(self) -> list[NDArray[np.float64]]:
        """Return the wins, ties and losses of side a in each match."""
        if self.shares is not None:
            return [self.shares, np.zeros(len(self)), 1 - self.shares]
        return [(self.outcome == each).astype(np.float64) for each in (1, 0, -1)]

    def take(self, rows: NDArray[np.integer]) -> "Matches":
        """Keep the matches at these positions, and every player."""
        columns = {
            name: getattr(self, name)[rows]
            for name in (*_COLUMNS, *_LABELS)
            if getattr(self, name) is not None
        }
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        metadata = {name: labels[rows] for name, labels in self.metadata.items()}
        return replace(self, covariates=covariates, metadata=metadata, **columns)

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        return f"Matches: {self.describe()}", self.records(), self.notes
