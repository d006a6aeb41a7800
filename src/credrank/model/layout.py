"""Where each term lies in the parameter vector, and what the terms add up to."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy import sparse

from credrank.model.games import Floats, Games
from credrank.model.terms.base import GameTerm, PlayerTerm, Term, as_columns


class Layout:
    """The terms in order: the strengths first, the family's own parameters last.

    The vector holds each value times its units. Its map to a game's lead goes through slots, the
    distinct sides, which are the players: ``slot[a] - slot[b] + effects``.
    """

    def __init__(self, terms: Iterable[Term], family_terms: Iterable[Term]) -> None:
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
        self.learned = [term for term in self.terms if term.scale is None]

    @property
    def coords(self) -> dict[str, list[str]]:
        """The labels of each dimension."""
        return {term.dim: list(term.labels) for term in self.terms if term.dim}

    @cached_property
    def units(self) -> Floats:
        """What each value is multiplied by in the vector."""
        return np.concatenate([np.broadcast_to(term.units, term.size) for term in self.terms])

    @cached_property
    def slot_map(self) -> sparse.csr_array:
        """The matrix that takes the vector to the slots' uncentred strengths."""
        blocks = {t.name: as_columns(t.matrix(), t, self.strength.size) for t in self.player_terms}
        return self._side_by_side(blocks, self.strength.size)

    def effect_map(self, games: Games) -> sparse.csr_array:
        """Return the matrix that takes the vector to each game's effects, from a's side."""
        blocks = {t.name: as_columns(t.matrix(games), t, len(games)) for t in self.game_terms}
        return self._side_by_side(blocks, len(games))

    @property
    def game_places(self) -> list[int]:
        """The columns of `effect_map` that may be other than 0."""
        return [n for term in self.game_terms for n in range(self.size)[self.places[term.name]]]

    def strengths(self, parameters: Floats) -> Floats:
        """Return the uncentred strengths; parameters lie along the last axis."""
        if len(self.player_terms) == 1:
            return parameters[..., self.places[self.strength.name]]
        flat = parameters.reshape(-1, self.size)
        return (flat @ self.slot_map.T).reshape(*parameters.shape[:-1], -1)

    def prior_precision(self, variances: Mapping[str, float]) -> sparse.csr_array:
        """Return the vector's prior precision, given the square of each term's scale."""
        variance = np.concatenate([np.full(term.size, variances[term.name]) for term in self.terms])
        return sparse.csr_array(sparse.diags_array(1 / variance) @ self.unit_precision)

    @cached_property
    def unit_precision(self) -> sparse.csr_array:
        """The same with every scale at 1."""
        return sparse.csr_array(sparse.block_diag([term.precision() for term in self.terms]))

    def split(self, parameters: Floats) -> dict[str, Floats]:
        """Take vectors along the last axis to each term's values, in their own units and shape."""
        return {
            term.name: (parameters[..., self.places[term.name]] / term.units).reshape(
                parameters.shape[:-1] + term.shape
            )
            for term in self.terms
        }

    def _side_by_side(self, blocks: Mapping[str, sparse.csr_array], rows: int) -> sparse.csr_array:
        parts = [blocks.get(t.name, sparse.csr_array((rows, t.size))) for t in self.terms]
        joined = sparse.csr_array(sparse.hstack(parts, format="csr"))
        joined.data = joined.data / self.units[joined.indices]
        return joined
