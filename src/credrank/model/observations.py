"""What the PyMC model observes: the unit of `az.loo` and of predictive sampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Matches
from credrank.model.design import Design
from credrank.model.games import JUDGE, Games
from credrank.model.grouping import add_up
from credrank.model.rows import counted_games
from credrank.model.terms.base import Inputs

# Past this, a log likelihood for each match and draw takes gigabytes, and PyMC takes minutes.
MOST_SINGLE_MATCHES = 10_000
# Where `credrank.observe` records each player's position among a user's strengths.
POSITIONS, OBSERVED_PLAYER = "player_position", "observed_player"
# And the vector of all that the games depend on, and how much each category counts.
VECTOR, SHARES = "observed_parameters", "category_share"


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
        games, counts = counted_games(data, design.layout, design.family, design.corrected)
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
        """Return the sides, the number of games, and what the terms read of each."""
        layout, teams = self.design.layout, self.design.data.teams
        sides = self.games.a, self.games.b
        a, b = (side.astype(np.int32) if teams is None else teams[side] for side in sides)
        dims = ("team_place",) * (a.ndim - 1)
        inputs: Inputs = {
            "player_a": (dims, a),
            "player_b": (dims, b),
            "games": ((), self._numbers(self.counts.sum(axis=0))),
        }
        for term in layout.lead_terms:
            inputs |= term.inputs(self.games, a, b)
        if panel := layout.panel:
            judges = self.games.labels[JUDGE]
            inputs |= {
                f"judge_{n}": ((), getattr(panel, n)[judges]) for n in ("gains", "first", "ties")
            }
        used = {dim for own, _ in inputs.values() for dim in own}
        coords = {dim: np.array(each, object) for dim, each in layout.coords.items() if dim in used}
        variables = {name: ((self.dim, *own), values) for name, (own, values) in inputs.items()}
        return xr.Dataset(variables, {self.dim: self.labels} | coords)

    def _numbers(self, counts: Floats) -> NDArray[Any]:
        return counts.astype(np.int32 if self.whole else np.float64)
