"""What the PyMC model observes: the unit of `az.loo` and of predictive sampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Matches, Responses
from credrank.model.design import Design, counted_rows
from credrank.model.games import Games, add_up
from credrank.model.terms.base import as_columns

# Past this, a log likelihood for each match and draw takes gigabytes, and PyMC takes minutes.
MOST_SINGLE_MATCHES = 10_000
# Where `credrank.observe` records each player's position among a user's strengths.
POSITIONS, OBSERVED_PLAYER = "player_position", "observed_player"


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows that are the same with or without an order effect, so that such models compare."""

    design: Design
    dim: str
    labels: NDArray[np.intp]
    games: Games
    counts: Floats  # (outcomes, rows)

    @classmethod
    def of(cls, design: Design) -> "Observations":
        """Keep a short log of independent games match by match, and count anything else."""
        data, dim = design.data, "pairing"
        if isinstance(data, Responses) and design.parts:
            parts = {number: cls.of(part) for number, part in design.parts.items()}
            games = Games.by_category({number: part.games for number, part in parts.items()})
            counts = np.hstack([part.counts for part in parts.values()])
        elif isinstance(data, Responses) and design.corrected:
            pairs = design.likelihood
            games, counts = Games(pairs.a, pairs.b, np.zeros(len(pairs.a), bool)), pairs.counts
        else:
            rows = data if isinstance(data, Matches) else data.win_table()
            games, counts = (
                Games.of(rows, design.columns, design.spec.dynamic),
                counted_rows(rows, design.family),
            )
        if isinstance(data, Matches) and len(data) <= MOST_SINGLE_MATCHES and not design.corrected:
            dim = "match"
        elif isinstance(data, Matches) or design.cluster_counts is not None:
            games, places = games.distinct()
            counts = add_up(counts, places, len(games))
        kept = np.flatnonzero(counts.any(axis=0))
        return cls(design, dim, kept, games.take(kept), counts[:, kept])

    @property
    def whole(self) -> bool:
        """Whether every count is a whole number that PyMC's 32 bits can hold."""
        return not (self.counts % 1).any() and self.counts.sum(axis=0).max(initial=0) < 2**31

    def observed_data(self) -> xr.Dataset:
        """Return `wins`: those of side a or, with more than two outcomes, a count of each."""
        counts, outcomes = self._numbers(self.counts), list(self.design.family.outcomes)
        if len(outcomes) == 2:
            return xr.Dataset({"wins": (self.dim, counts[0])}, {self.dim: self.labels})
        coords = {self.dim: self.labels, "outcome": outcomes}
        return xr.Dataset({"wins": ((self.dim, "outcome"), counts.T)}, coords)

    def constant_data(self) -> xr.Dataset:
        """Return the sides, the number of games, and what the game terms multiply."""
        variables: dict[str, Any] = {
            "player_a": (self.dim, self.games.a.astype(np.int32)),
            "player_b": (self.dim, self.games.b.astype(np.int32)),
            "games": (self.dim, self._numbers(self.counts.sum(axis=0))),
        }
        if isinstance(data := self.design.data, Matches) and data.teams is not None:
            for name, side in (("player_a", self.games.a), ("player_b", self.games.b)):
                variables[name] = (self.dim, "team_place"), data.teams[side]
        (dims, a), (_, b) = variables["player_a"], variables["player_b"]
        for side_term in self.design.layout.side_terms:
            for name, values in side_term.inputs(self.games, a, b).items():
                variables[name] = dims if values.ndim > 1 else self.dim, values
        coords: dict[str, Any] = {self.dim: self.labels}
        for term in self.design.layout.game_terms:
            matrix = as_columns(term.matrix(self.games), term, len(self.games)).toarray()
            variables[term.input_name] = (
                (self.dim, *term.dims),
                matrix if term.dim else matrix[:, 0],
            )
            coords |= {dim: np.array(term.labels, object) for dim in term.dims}
        return xr.Dataset(variables, coords)

    def _numbers(self, counts: Floats) -> NDArray[Any]:
        return counts.astype(np.int32 if self.whole else np.float64)
