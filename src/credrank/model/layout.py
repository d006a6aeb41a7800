"""Where each term lies in the parameter vector, and what the terms add up to."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.model.games import Games
from credrank.model.terms.base import GameTerm, PlayerTerm, SideTerm, SlotTerm, Term, as_columns
from credrank.model.terms.form import Form


class Layout:
    """The terms in order: the strengths first, the family's own parameters last.

    The vector holds each value times its units. Its map to a game's lead goes through slots, the
    distinct sides, which are the players, the teams or the players in each category:
    ``slot[a] - slot[b] + effects``. With teams, `members` marks the players of each slot.
    """

    def __init__(
        self,
        terms: Iterable[Term],
        family_terms: Iterable[Term],
        members: sparse.csr_array | None = None,
    ) -> None:
        own = tuple(family_terms)
        self.terms = (*terms, *own)
        self.strength, *self.effects = self.terms
        ends = list(accumulate(term.size for term in self.terms))
        self.size = ends[-1]
        self.places = {
            term.name: slice(end - term.size, end)
            for term, end in zip(self.terms, ends, strict=True)
        }
        self.family_terms = own
        self.family_places = slice(self.size - sum(term.size for term in own), self.size)
        self.player_terms = [term for term in self.terms if isinstance(term, PlayerTerm)]
        self.game_terms = [term for term in self.terms if isinstance(term, GameTerm)]
        self.side_terms = [term for term in self.terms if isinstance(term, SideTerm)]
        self.slot_term = next((t for t in self.terms if isinstance(t, SlotTerm)), None)
        self.form = next((t for t in self.terms if isinstance(t, Form)), None)
        own_slots = sparse.eye_array((self.slot_term or self.strength).size, format="csr")
        self.members = own_slots if members is None else members
        self.has_teams, self.slots = members is not None, self.members.shape[0]
        self.learned = [term for term in self.terms if term.scale is None]

    @property
    def coords(self) -> dict[str, list[str]]:
        """The labels of each dimension."""
        return {dim: labels for term in self.terms for dim, labels in term.coords.items()}

    @cached_property
    def units(self) -> Floats:
        """What each value is multiplied by in the vector."""
        return np.concatenate([np.broadcast_to(term.units, term.size) for term in self.terms])

    @cached_property
    def slot_map(self) -> sparse.csr_array:
        """The matrix that takes the vector to the slots' uncentred strengths."""
        if self.slot_term is None:
            return sparse.csr_array(self.members @ self.player_map)
        own = {self.slot_term.name: sparse.eye_array(self.slots, format="csr")}
        shared = self.player_map[np.arange(self.slots) % self.strength.size]
        return sparse.csr_array(shared + self._side_by_side(own, self.slots))

    @cached_property
    def player_map(self) -> sparse.csr_array:
        """The matrix that takes the vector to what all of a player's slots share."""
        blocks = {t.name: as_columns(t.matrix(), t, self.strength.size) for t in self.player_terms}
        return self._side_by_side(blocks, self.strength.size)

    @cached_property
    def shared_places(self) -> NDArray[np.intp]:
        """The places of all that is not the slot term's."""
        own = self.places[self.slot_term.name] if self.slot_term else slice(0)
        return np.delete(np.arange(self.size), own)

    def effect_map(self, games: Games) -> sparse.csr_array:
        """Return the matrix that takes the vector to each game's effects, from a's side."""
        blocks = {t.name: as_columns(t.matrix(games), t, len(games)) for t in self.game_terms}
        return self._side_by_side(blocks, len(games))

    def row_map(self, games: Games) -> sparse.csr_array:
        """Return the same for the data's own games, with their players' form."""
        if self.form is None:
            return self.effect_map(games)
        form = self._side_by_side({self.form.name: self.form.matrix(games)}, len(games))
        return sparse.csr_array(self.effect_map(games) + form)

    @property
    def game_places(self) -> list[int]:
        """The columns of `effect_map` that may be other than 0."""
        return [n for term in self.game_terms for n in range(self.size)[self.places[term.name]]]

    def strengths(self, parameters: Floats) -> Floats:
        """Add up the player terms; parameters lie along the last axis."""
        if len(self.player_terms) == 1:
            return parameters[..., self.places[self.strength.name]]
        flat = parameters.reshape(-1, self.size)
        return (flat @ self.player_map.T).reshape(*parameters.shape[:-1], -1)

    def overall(self, parameters: Floats) -> Floats:
        """Return each player's uncentred strength, averaged over its slots or at the last date."""
        total = self.strengths(parameters)
        for term in self.side_terms:
            own = parameters[..., self.places[term.name]]
            total = total + term.overall(own.reshape(*parameters.shape[:-1], *term.shape))
        return total

    def scale_blocks(self, term: Term) -> list[tuple[int, int]]:
        """Return where the values under each of a term's learned scales start and stop."""
        place, count = self.places[term.name], term.shape[0] if term.scale_dims else 1
        return list(pairwise(range(place.start, place.stop + 1, term.size // count)))

    def prior_precision(
        self, variances: Mapping[str, Any], memory: float | None = None
    ) -> sparse.csr_array:
        """Return the vector's prior precision, given the square of each term's scale."""
        variance = np.concatenate(
            [np.repeat(each := variances[t.name], t.size // np.size(each)) for t in self.terms]
        )
        unit = self.unit_precision
        if form := self.form:
            blocks = [form.precision(memory) if t is form else t.precision() for t in self.terms]
            unit = sparse.csr_array(sparse.block_diag(blocks))
        return sparse.csr_array(sparse.diags_array(1 / variance) @ unit)

    @cached_property
    def unit_precision(self) -> sparse.csr_array:
        """The same with every scale at 1."""
        return sparse.csr_array(sparse.block_diag([term.precision() for term in self.terms]))

    def split(self, parameters: Floats, terms: Iterable[Term] | None = None) -> dict[str, Floats]:
        """Take vectors along the last axis to some terms' values, in their own units and shape."""
        return {
            term.name: (parameters[..., self.places[term.name]] / term.units).reshape(
                parameters.shape[:-1] + term.shape
            )
            for term in (self.terms if terms is None else terms)
        }

    def _side_by_side(self, blocks: Mapping[str, sparse.csr_array], rows: int) -> sparse.csr_array:
        parts = [blocks.get(t.name, sparse.csr_array((rows, t.size))) for t in self.terms]
        joined = sparse.csr_array(sparse.hstack(parts, format="csr"))
        joined.data = joined.data / self.units[joined.indices]
        return joined
