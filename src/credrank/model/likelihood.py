"""A family's likelihood over aggregated rows, in NumPy, for the mode and the correction."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from credrank._types import Floats, Positions
from credrank.data.labels import set_fields
from credrank.model.families import Family
from credrank.model.grouping import marks
from credrank.model.layout import Layout
from credrank.model.panel import Panel
from credrank.model.terms.order import OrderEffect

_PROBES_AT_ONCE, _ROWS_AT_ONCE = 32, 4096  # which stay in cache


@dataclass(frozen=True, eq=False)
class Slots:
    """The distinct sides: each team in each part of the data that it played in, sorted by both.

    A part has one value of every label that a term tells players apart by. A stratum is a
    category, and has a likelihood weight of its own.
    """

    teams: Positions
    parts: NDArray[np.int64]
    strata: Positions
    members: sparse.csr_array  # (slots, players)
    map: sparse.csr_array  # (slots, parameters)
    judges: Positions

    def __len__(self) -> int:
        return len(self.teams)

    def of_part(self, part: int) -> slice:
        """Return the slots of one part."""
        return slice(*np.searchsorted(self.parts, [part, part + 1]))


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One row for each pair of slots and each value of the game effects, sorted, with ``a < b``."""

    layout: Layout
    family: Family
    slots: Slots
    a: Positions
    b: Positions
    counts: Floats  # (outcomes, rows)
    effects: sparse.csr_array  # (rows, parameters), from a's side
    panel: Panel | None = None  # whose gains are in the slots' map and in the effects

    def __len__(self) -> int:
        return len(self.a)

    def of_stratum(self, stratum: int) -> "Likelihood":
        """Keep the rows of one stratum."""
        rows = np.flatnonzero(self.strata == stratum)
        a, b, counts = self.a[rows], self.b[rows], self.counts[:, rows]
        return replace(self, a=a, b=b, counts=counts, effects=self.effects[rows])

    def judged(self, panel: Panel) -> "Likelihood":
        """Let the rows of judges who are all alike follow a panel."""
        gains, effects = panel.gains[self.slots.judges], self.effects.copy()
        by_entry = np.repeat(gains[self.a], np.diff(effects.indptr))
        effects.data *= np.where(np.isin(effects.indices, self.order_place), 1, by_entry)
        slots = replace(self.slots, map=sparse.csr_array(self.slots.map * gains[:, None]))
        return replace(self, slots=slots, effects=effects, panel=panel)

    @property
    def order_place(self) -> Positions:
        """The place of the order effect, if there is one."""
        return self.layout.places_of(
            t for t in self.layout.game_terms if isinstance(t, OrderEffect)
        )

    @cached_property
    def seats(self) -> Floats:
        """With an order effect, 1 where side a is first and -1 where side b is."""
        return self.effects[:, self.order_place].sum(axis=1)

    def weighted(self, weights: Floats) -> "Likelihood":
        """Count the games of each stratum so many times."""
        set_fields(other := copy(self), counts=self.counts * weights[self.strata])
        return other

    @property
    def players(self) -> int:
        """The number of players."""
        return self.layout.strength.size

    @property
    def strata(self) -> Positions:
        """The stratum of each row."""
        return self.slots.strata[self.a]

    @property
    def first_row(self) -> NDArray[np.intp]:
        """Where each slot's rows as side a begin, and then the number of rows."""
        return np.searchsorted(self.a, np.arange(len(self.slots) + 1))

    @property
    def games(self) -> Floats:
        """The games of each row."""
        return self.counts.sum(axis=0)

    @property
    def decisive(self) -> tuple[Floats, Floats]:
        """The games of each row that a won, and those that b won."""
        return self.family.decisive(self.counts)

    @cached_property
    def played(self) -> NDArray[np.bool_]:
        """The players that have games."""
        slots = np.bincount(np.r_[self.a, self.b], minlength=len(self.slots))
        return slots @ self.slots.members > 0

    @property
    def active(self) -> NDArray[np.bool_]:
        """The players that strengths are centred on: those with games, else everyone."""
        return self.played if self.played.any() else ~self.played

    @cached_property
    def links(self) -> sparse.coo_array:
        """The directed graph from each player to those that it beat or tied."""
        forth, back = self.counts[:-1].any(axis=0), self.counts[1:].any(axis=0)
        edges = np.r_[self.a[forth], self.b[back]], np.r_[self.b[forth], self.a[back]]
        among_slots = sparse.csr_array((np.ones(len(edges[0])), edges), (len(self.slots),) * 2)
        return sparse.coo_array(self.slots.members.T @ among_slots @ self.slots.members)

    @cached_property
    def contrasts(self) -> sparse.csr_array:
        """The matrix that takes parameters to each row's lead of a over b."""
        return sparse.csr_array(self.slots.map[self.a] - self.slots.map[self.b] + self.effects)

    @cached_property
    def maps(self) -> list[sparse.csr_array]:
        """The matrices to each row's lead and then to each of the family's own parameters."""
        identity = sparse.eye_array(self.layout.size, format="csr")
        own = range(self.layout.size)[self.layout.family_places]
        return [self.contrasts, *(identity[np.full(len(self.a), place)] for place in own)]

    def leads(self, parameters: Floats) -> Floats:
        """Multiply by `contrasts`. By way of the slots, a term costs nothing in each row."""
        sides = self.slots.map @ parameters
        leads = sides.take(self.a, 0) - sides.take(self.b, 0)
        return leads + self.effects @ parameters if self.effects.nnz else leads

    def pulls(self, by_row: Floats) -> Floats:
        """Multiply by the transpose of `contrasts`, likewise."""
        as_a, as_b = (np.bincount(side, by_row, len(self.slots)) for side in (self.a, self.b))
        pulls = (as_a - as_b) @ self.slots.map
        return pulls + by_row @ self.effects if self.effects.nnz else pulls

    def value(self, parameters: Floats) -> float:
        """Return the log likelihood."""
        return float(np.vdot(self.counts, self.family.log_chances(*self._inputs(parameters), np)))

    def chances(self, parameters: Floats) -> Floats:
        """Return the chance of each outcome in each row."""
        return np.exp(self.family.log_chances(*self._inputs(parameters), np))

    def slopes(self, parameters: Floats) -> Floats:
        """Return the family's slopes in each row: (maps, outcomes, rows)."""
        return self.family.slopes(*self._inputs(parameters))

    def gradient(self, parameters: Floats, shift: Floats | float = 0) -> Floats:
        """Return the score, with so much added to each row's lead."""
        lead, own = self._inputs(parameters)
        by_row = (self.family.slopes(lead + shift, own) * self.counts).sum(axis=1)
        total = self.pulls(by_row[0])
        total[self.layout.family_places] += by_row[1:].sum(axis=1)
        return total

    def gradients(self, parameters: Floats, strata: int) -> sparse.csr_array:
        """Return the score of each stratum."""
        by_row, adding = (
            (self.slopes(parameters) * self.counts).sum(1),
            marks(self.strata, strata).T,
        )
        pairs = zip(by_row, self.maps, strict=True)
        return sparse.csr_array(sum((adding * each).tocsr() @ matrix for each, matrix in pairs))

    def information(self, parameters: Floats, games: Floats | None = None) -> sparse.csr_array:
        """Return the Fisher information, for the rows' own games or for others."""
        per_game = self.family.information(*self._inputs(parameters))
        rows = per_game * (self.games if games is None else games)
        total = self._through_leads(rows[0, 0])
        if len(rows) > 1:
            # The family's own parameters enter every row alike, and so need no sparse products.
            own = sparse.eye_array(self.layout.size, format="csr")[self.layout.family_places]
            edge = own.T @ sparse.csr_array(np.array([self.pulls(each) for each in rows[1:, 0]]))
            corner = sparse.csr_array(rows[1:, 1:].sum(axis=-1))
            total = total + edge + edge.T + own.T @ corner @ own
        return sparse.csr_array(total)

    def lead_information(self, parameters: Floats) -> Floats:
        """Return the information that each row has about its lead."""
        return self.family.information(*self._inputs(parameters))[0, 0] * self.games

    def player_information(self, parameters: Floats) -> Floats:
        """Return the information's diagonal at the players' own strengths."""
        sides = self.slots.map[:, : self.players]
        own = sides[self.a] - sides[self.b]
        return self.lead_information(parameters) @ (own * own)

    def information_along(self, parameters: Floats, probes: Floats) -> Floats:
        """Return what one game in each row adds to the trace of ``probes.T @ H @ probes``."""
        per_game = self.family.information(*self._inputs(parameters))
        own = probes[self.layout.family_places]
        across = self.leads(probes @ own.T)
        return (
            per_game[0, 0] * self.lead_variances(probes)
            + 2 * np.einsum("kr,rk->r", per_game[1:, 0], across)
            + np.einsum("klr,kl->r", per_game[1:, 1:], own @ own.T)
        )

    def lead_variances(self, probes: Floats) -> Floats:
        """Sum the squares of what each column of parameters makes of each row's lead."""
        total = np.zeros(len(self))
        for some in np.array_split(probes, probes.shape[1] // _PROBES_AT_ONCE or 1, axis=1):
            sides = self.slots.map @ (some := np.ascontiguousarray(some))
            for start in range(0, len(self), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                leads = sides.take(self.a[rows], 0) - sides.take(self.b[rows], 0)
                if self.effects.nnz:
                    leads += self.effects[rows] @ some
                total[rows] += np.einsum("ij,ij->i", leads, leads)
        return total

    def _through_leads(self, weights: Floats) -> sparse.csr_array:
        """Sum the outer products of the rows of `contrasts`, each times its weight."""
        # Among the slots it is the Laplacian of the games' graph, which needs no product of rows.
        above = sparse.csr_array((weights, self.b, self.first_row), (len(self.slots),) * 2)
        met = above + above.T
        among_slots, slots = sparse.diags_array(met.sum(axis=1)) - met, self.slots.map
        identity = slots.nnz == len(self.slots) == self.players == self.layout.size
        if identity and not self.panel:
            return sparse.csr_array(among_slots)
        total = sparse.csr_array(slots.T) @ (among_slots @ slots)
        if self.effects.nnz:
            effects = sparse.diags_array(weights) @ self.effects
            sides = marks(self.a, len(self.slots)) - marks(self.b, len(self.slots))
            across = slots.T @ (sides.T @ effects)
            total = total + across + across.T + self.effects.T @ effects
        return sparse.csr_array(total)

    def decisive_chances(self, parameters: Floats) -> Floats:
        """Return each row's chance that a wins, given that one side does."""
        return expit(self.family.decisive_log_odds(*self._inputs(parameters), np))

    def _inputs(self, parameters: Floats) -> tuple[Floats, Floats]:
        lead, own = self.leads(parameters), parameters[self.layout.family_places]
        if self.panel is None:
            return lead, own
        judges = self.slots.judges[self.a]
        shifted = self.family.with_more_ties(own[:, None], self.panel.ties[judges])
        return lead + self.seats * self.panel.first[judges], shifted
