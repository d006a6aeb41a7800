"""Who plays whom, and under what conditions: all that a term may know about a game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Data, Matches, WinTable
from credrank.model.grouping import group_rows

# The label columns. A category or a judge is its position among the data's.
CATEGORY, DATE, JUDGE = "category", "date", "judge"
GAME_CATEGORY = "game_category"  # the first of them in the PyMC model
Labels = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Sides:
    """A sparse row for each side, with the coefficient of each of its players.

    Without a label, a side is as the fit reports it: over all categories, and on the last date.
    """

    members: sparse.csr_array
    labels: Labels = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Games:
    """Games without their results. The data's games and those to predict look alike."""

    members: sparse.csr_array  # (teams, players); a lone player is a team of one
    a: Positions  # among the teams
    b: Positions
    seated: NDArray[np.bool_]  # whether a is at home or first
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    labels: Labels = field(default_factory=dict)
    newcomers: pd.DataFrame | None = None  # the features of any players beyond the data's

    @classmethod
    def of(
        cls, rows: Matches | WinTable, columns: Iterable[str] = (), labels: Iterable[str] = ()
    ) -> "Games":
        """Take the rows of a log or a win table, with some of its columns and labels."""
        covariates = {name: rows.covariates[name] for name in columns}
        return cls(rows.members, rows.a, rows.b, rows.seated, covariates, labels_of(rows, labels))

    @classmethod
    def among(cls, players: int, a: Positions, b: Positions, **conditions: Any) -> "Games":
        """Set single players against each other, by default on neutral ground."""
        members = sparse.eye_array(players, format="csr")
        return cls(members, a, b, **{"seated": np.zeros(len(a), bool), **conditions})

    def __len__(self) -> int:
        return len(self.a)

    @property
    def side_a(self) -> sparse.csr_array:
        """A 1 for each player of side a: (games, players)."""
        return self.members[self.a]

    @property
    def side_b(self) -> sparse.csr_array:
        """The same for side b."""
        return self.members[self.b]

    @property
    def difference(self) -> Sides:
        """Side a less side b."""
        return Sides(sparse.csr_array(self.side_a - self.side_b), self.labels)

    def take(self, rows: Positions | slice) -> "Games":
        """Keep the games at these positions."""
        return replace(
            self,
            a=self.a[rows],
            b=self.b[rows],
            seated=self.seated[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
            labels={name: values[rows] for name, values in self.labels.items()},
        )

    def distinct(self) -> tuple["Games", NDArray[np.intp]]:
        """Return the games that differ, and the place of each game among them."""
        conditions = self.seated, *self.covariates.values(), *self.labels.values()
        places, examples = group_rows([self.a, self.b, *conditions])
        return self.take(examples), places


def labels_of(data: Data, names: Iterable[str]) -> dict[str, NDArray[Any]]:
    """Return those of these label columns that the data's questions or games have."""
    columns = {CATEGORY: getattr(data.categories, "codes", None), DATE: data.dates}
    columns[JUDGE] = getattr(data.judges, "codes", None)
    return {name: column for name in names if (column := columns[name]) is not None}
