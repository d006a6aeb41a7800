"""A family's likelihood over aggregated rows, in NumPy, for the mode and the correction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from credrank._types import Floats
from credrank.model.families import Family
from credrank.model.layout import Layout


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One row for each pair and each value of the game effects, sorted, with ``a < b``."""

    layout: Layout
    family: Family
    a: NDArray[np.integer]
    b: NDArray[np.integer]
    counts: Floats  # (outcomes, rows)
    effects: sparse.csr_array  # (rows, parameters), from a's side

    @property
    def slots(self) -> int:
        """The number of distinct sides, which `a` and `b` are positions among."""
        return self.layout.slots

    @property
    def players(self) -> int:
        """The number of players, with a player counted once in each category."""
        return self.layout.members.shape[1]

    @property
    def first_row(self) -> NDArray[np.intp]:
        """Where each slot's rows as side a begin, and then the number of rows."""
        return np.searchsorted(self.a, np.arange(self.slots + 1))

    @cached_property
    def games(self) -> Floats:
        """The games of each row."""
        return self.counts.sum(axis=0)

    @cached_property
    def decisive(self) -> tuple[Floats, Floats]:
        """The games of each row that a won, and those that b won."""
        return self.family.decisive(self.counts)

    @cached_property
    def active(self) -> NDArray[np.bool_]:
        """The players that strengths are centred on: those with games, else everyone."""
        played = np.bincount(np.r_[self.a, self.b], minlength=self.slots) @ self.layout.members > 0
        return played if played.any() else ~played

    @cached_property
    def links(self) -> sparse.coo_array:
        """The directed graph from each player to those that it beat or tied."""
        forth, back = self.counts[:-1].any(axis=0), self.counts[1:].any(axis=0)
        edges = np.r_[self.a[forth], self.b[back]], np.r_[self.b[forth], self.a[back]]
        among_slots = sparse.csr_array((np.ones(len(edges[0])), edges), (self.slots,) * 2)
        return sparse.coo_array(self.layout.members.T @ among_slots @ self.layout.members)

    @cached_property
    def contrasts(self) -> sparse.csr_array:
        """The matrix that takes parameters to each row's lead of a over b."""
        slots = self.layout.slot_map
        return sparse.csr_array(slots[self.a] - slots[self.b] + self.effects)

    @cached_property
    def maps(self) -> list[sparse.csr_array]:
        """The matrices to each row's lead and then to each of the family's own parameters."""
        identity = sparse.eye_array(self.layout.size, format="csr")
        own = range(self.layout.size)[self.layout.family_places]
        return [self.contrasts, *(identity[np.full(len(self.a), place)] for place in own)]

    def value(self, parameters: Floats) -> float:
        """Return the log likelihood."""
        return float(np.vdot(self.counts, self.family.log_chances(*self._inputs(parameters), np)))

    def slopes(self, parameters: Floats) -> Floats:
        """Return the family's slopes in each row: (maps, outcomes, rows)."""
        return self.family.slopes(*self._inputs(parameters))

    def gradient(self, parameters: Floats, shift: Floats | float = 0) -> Floats:
        """Return the score, with so much added to each row's lead."""
        lead, own = self._inputs(parameters)
        by_row = (self.family.slopes(lead + shift, own) * self.counts).sum(axis=1)
        return np.sum([each @ matrix for each, matrix in zip(by_row, self.maps, strict=True)], 0)

    def information(self, parameters: Floats, games: Floats | None = None) -> sparse.csr_array:
        """Return the Fisher information, for the rows' own games or for others."""
        per_game = self.family.information(*self._inputs(parameters))
        rows = per_game * (self.games if games is None else games)
        total = self._through_leads(rows[0, 0])
        if len(rows) > 1:
            # The family's own parameters enter every row alike, and so need no sparse products.
            own = sparse.eye_array(self.layout.size, format="csr")[self.layout.family_places]
            edge = own.T @ sparse.csr_array(rows[1:, 0] @ self.contrasts)
            corner = sparse.csr_array(rows[1:, 1:].sum(axis=-1))
            total = total + edge + edge.T + own.T @ corner @ own
        return sparse.csr_array(total)

    def _through_leads(self, weights: Floats) -> sparse.csr_array:
        """Sum the outer products of the rows of `contrasts`, each times its weight."""
        if self.effects.nnz:
            return self.contrasts.T @ (sparse.diags_array(weights) @ self.contrasts)
        # Among the slots it is the Laplacian of the games' graph, which needs no product of rows.
        above = sparse.csr_array((weights, self.b, self.first_row), (self.slots,) * 2)
        met = above + above.T
        among_slots, slots = sparse.diags_array(met.sum(axis=1)) - met, self.layout.slot_map
        if len(self.layout.terms) == 1 and not self.layout.has_teams:  # the map is the identity
            return sparse.csr_array(among_slots)
        return sparse.csr_array(slots.T) @ among_slots @ slots

    def decisive_chances(self, parameters: Floats) -> Floats:
        """Return each row's chance that a wins, given that one side does."""
        return expit(self.family.decisive_log_odds(*self._inputs(parameters), np))

    def _inputs(self, parameters: Floats) -> tuple[Floats, Floats]:
        return self.contrasts @ parameters, parameters[self.layout.family_places]
