"""Who plays whom, and under what conditions: all that a term may know about a game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data import Matches, WinTable


@dataclass(frozen=True, eq=False)
class Games:
    """Games without their results. The data's games and those to predict look alike."""

    a: NDArray[np.integer]
    b: NDArray[np.integer]
    seated: NDArray[np.bool_]  # whether a is at home or first
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    category: NDArray[np.integer] | None = None
    members: sparse.csr_array | None = None  # (teams, players), where a and b are teams
    dates: NDArray[np.datetime64] | None = None  # only for a model with form

    @classmethod
    def of(
        cls, rows: Matches | WinTable, columns: Iterable[str] = (), dated: bool = False
    ) -> "Games":
        """Take the rows of a win table, or the matches of a log with some of its columns."""
        category = None if rows.categories is None else rows.categories.codes
        if isinstance(rows, WinTable):
            return cls(rows.a, rows.b, rows.seated, category=category)
        seated = np.ones(len(rows), bool) if rows.neutral is None else ~rows.neutral
        covariates = {name: rows.covariates[name] for name in columns}
        return cls(
            rows.a,
            rows.b,
            seated,
            covariates,
            category,
            rows.members,
            rows.dates if dated else None,
        )

    @classmethod
    def by_category(cls, parts: Mapping[int, "Games"]) -> "Games":
        """Join the games of some categories, which have no covariates."""
        a, b, seated = (
            np.concatenate([getattr(each, name) for each in parts.values()])
            for name in ("a", "b", "seated")
        )
        return cls(a, b, seated, category=np.repeat(list(parts), list(map(len, parts.values()))))

    def __len__(self) -> int:
        return len(self.a)

    def take(self, rows: NDArray[np.intp]) -> "Games":
        """Keep the games at these positions."""
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        category = None if self.category is None else self.category[rows]
        dates = None if self.dates is None else self.dates[rows]
        sides = self.a[rows], self.b[rows]
        return Games(*sides, self.seated[rows], covariates, category, self.members, dates)

    def sides(self, players: int) -> sparse.csr_array:
        """Return 1 for each player of side a and -1 for each of side b: (games, players)."""
        members = sparse.eye_array(players, format="csr") if self.members is None else self.members
        return sparse.csr_array(members[self.a] - members[self.b])

    def distinct(self) -> tuple["Games", NDArray[np.intp]]:
        """Return the games that differ, and the place of each game among them."""
        columns = [
            self.a,
            self.b,
            self.seated,
            *self.covariates.values(),
            self.category,
            self.dates,
        ]
        places, examples = group_rows(each for each in columns if each is not None)
        return self.take(examples), places


def results_of(rows: Matches | WinTable) -> tuple[Floats, Floats, Floats]:
    """Return the wins, ties and losses of side a in each row."""
    if isinstance(rows, WinTable):
        return rows.wins_a, rows.tied, rows.wins_b
    wins, ties, losses = rows.results()
    return wins, ties, losses


def group_rows(columns: Iterable[NDArray[np.generic]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Label the distinct rows of some columns in sorted order, and pick an example of each."""
    first, *others = columns
    labels, keys = pd.factorize(first, sort=True)
    for column in others:
        codes, values = pd.factorize(column, sort=True)
        labels, keys = pd.factorize(labels * len(values) + codes, sort=True)
    examples = np.zeros(len(keys), dtype=np.intp)
    examples[labels] = np.arange(len(labels))
    return labels, examples


def add_up(counts: Floats, labels: NDArray[np.intp], size: int) -> Floats:
    """Sum each outcome's counts over the rows that share a label."""
    return np.array([np.bincount(labels, count, size) for count in counts], dtype=np.float64)
