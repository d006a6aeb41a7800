"""Where each term lies in the parameter vector, and what the terms add up to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._threads import in_slices
from credrank._types import Floats
from credrank.model.games import CATEGORY, DATE, JUDGE, Games, Labels, Sides
from credrank.model.grouping import with_dense_columns
from credrank.model.overrides import of_scale, of_values
from credrank.model.panel import Panel
from credrank.model.priors import InverseGamma, ScalePrior, Stated
from credrank.model.stated import Prior
from credrank.model.terms.base import Scales, Term, as_columns

_Kind = TypeVar("_Kind", bound=Term)
# Among the scales: a row for each value that is far out, with its place and its prior's own sd.
OUTLIERS = "outliers"
_VALUES_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Learned:
    """A positive quantity that a term learns, or a row of them."""

    name: str
    prior: ScalePrior
    term: Term
    dims: tuple[str, ...]

    @property
    def size(self) -> int:
        """How many there are. They share out the term's values in turn."""
        return self.term.shape[0] if self.dims else 1

    @property
    def free_name(self) -> str:
        """The PyMC variable that has the prior."""
        return self.name.removesuffix("scale") + "variance" if self.prior.of_square else self.name

    @property
    def common_name(self) -> str:
        """The key of the factor that they have in common, if their prior has one."""
        return f"{self.name}_common"

    def prior_at(self, scales: Scales) -> ScalePrior:
        """Return the prior that is sampled under, once any common factor is estimated."""
        if isinstance(self.prior, InverseGamma) and self.prior.common:
            return self.prior.given(scales[self.common_name])
        return self.prior


class Layout:
    """The terms in order: the strengths first, the family's own parameters last.

    The vector holds each value times its units.
    """

    def __init__(
        self,
        terms: Iterable[Term],
        family_terms: Iterable[Term],
        priors: Mapping[str, Prior] | None = None,
        panel: Panel | None = None,
    ) -> None:
        self.panel = panel
        self.family_terms, given = tuple(family_terms), priors or {}
        self.terms = (*terms, *self.family_terms)
        self.strength, *self.effects = self.terms
        ends = list(accumulate(term.size for term in self.terms))
        self.size = ends[-1]
        self.places = {
            term.name: slice(end - term.size, end)
            for term, end in zip(self.terms, ends, strict=True)
        }
        self.family_places = slice(self.size - len(self.places_of(self.family_terms)), self.size)
        self.side_terms = [term for term in self.terms if term.in_sides]
        self.game_terms = [term for term in self.terms if term.in_games]
        self.local_terms = [term for term in self.terms if term.is_local]
        # The PyMC model adds these to the lead, and the other terms to the players' strengths.
        self.lead_terms = [term for term in self.terms if term.in_games or term.is_local]
        self.game_places = self.places_of(self.game_terms)
        self.local_places = self.places_of(self.local_terms)
        self.shared_places = np.delete(np.arange(self.size), self.local_places)
        self.columns = tuple(dict.fromkeys(name for term in self.terms for name in term.columns))
        # Time comes first, so that the factor can finish with each period in turn.
        self.labels = tuple(n for n in (DATE, CATEGORY) if any(t.label == n for t in self.terms))
        self.labels += (JUDGE,) * (panel is not None)
        self.learned = [
            Learned(
                name,
                of_scale(name, given[name]) if name in given else prior,
                term,
                term.scale_dims if name == term.scale_name else (),
            )
            for term in self.terms
            for name, prior in term.learned.items()
        ]
        self.stated = {t.name: of_values(t, given[t.name]) for t in self.terms if t.name in given}
        # The priors' means, and the sds that a user put in place of a term's own.
        self.means, self.stated_sds = np.zeros((2, self.size))
        for name, prior in self.stated.items():
            own = self.places[name]
            self.means[own], self.stated_sds[own] = (
                prior.means * self.units[own],
                prior.sds * self.units[own],
            )

    @property
    def inexact(self) -> list[str]:
        """Those whose stated priors only PyMC can sample."""
        scales = {each.name: each.prior for each in self.learned if isinstance(each.prior, Stated)}
        exact = {name: prior.exact for own in (self.stated, scales) for name, prior in own.items()}
        return [name for name in exact if not exact[name]]

    def places_of(self, terms: Iterable[Term]) -> NDArray[np.intp]:
        """Return the places of some terms' values."""
        return np.r_[(slice(0), *(self.places[term.name] for term in terms))].astype(np.intp)

    def find(self, kind: type[_Kind]) -> _Kind | None:
        """Return the term of this kind, for an output that is about it."""
        return next((term for term in self.terms if isinstance(term, kind)), None)

    @property
    def coords(self) -> dict[str, list[str]]:
        """The labels of each dimension."""
        return {dim: list(labels) for term in self.terms for dim, labels in term.coords.items()}

    @cached_property
    def units(self) -> Floats:
        """What each value is multiplied by in the vector."""
        return np.concatenate([np.broadcast_to(term.units, term.size) for term in self.terms])

    def parts(self, labels: Labels, count: int) -> NDArray[np.int64]:
        """Give one key to all the rows in which each player has the same values."""
        keys = np.zeros(count, np.int64)
        for term in sorted(self.local_terms, key=lambda term: self.labels.index(term.label)):
            keys = keys * 2**16 + term.groups(labels[str(term.label)])
        return keys * 2**16 + labels[JUDGE] if self.panel else keys

    def side_map(self, sides: Sides) -> sparse.csr_array:
        """Return the matrix that takes the vector to each side's uncentred strength."""
        return self._joined({t: t.of_sides(sides) for t in self.side_terms}, sides.members.shape[0])

    def effect_map(self, games: Games) -> sparse.csr_array:
        """Return the matrix that takes the vector to each game's effects, from a's side."""
        known = (t for t in self.game_terms if t.label is None or t.label in games.labels)
        return self._joined({term: term.of_games(games) for term in known}, len(games))

    @cached_property
    def strength_map(self) -> sparse.csr_array:
        """The matrix that takes the vector to the strengths that a fit reports, uncentred."""
        return self.side_map(Sides(sparse.eye_array(self.strength.size, format="csr")))

    def strengths(self, parameters: Floats, places: Any = slice(None)) -> Floats:
        """Apply it, or its columns at some places, to vectors along the last axis."""
        if len(self.side_terms) == 1:
            return parameters[..., self.places[self.strength.name]].copy()
        rows = parameters.reshape(-1, self.size)
        total = np.empty((len(rows), self.strength.size))
        rest, dense, columns = with_dense_columns(self.strength_map[:, places])

        def fill(some: slice) -> None:
            own = rows[some, places]
            total[some] = own[:, columns] @ dense + (rest @ own.T).T

        # A few at a time, since the product turns a copy of them.
        in_slices(fill, len(rows), _VALUES_AT_ONCE // self.size + 8)
        return total.reshape(*parameters.shape[:-1], -1)

    def prior_scales(self, scales: Scales) -> Floats:
        """Return the scale of each value's prior. `scales` may replace a fixed one too."""
        own = [np.ravel(scales.get(term.scale_name, term.scale)) for term in self.terms]
        pairs = zip(own, self.terms, strict=True)
        usual = np.concatenate([each.repeat(term.size // len(each)) for each, term in pairs])
        fixed = self.own_sds(scales)
        return np.where(fixed > 0, fixed, usual)

    def own_sds(self, scales: Scales) -> Floats:
        """Return the sds that replace a term's scale, a user's or an outlier's, and elsewhere 0."""
        return self.stated_sds + self.wide_sds(scales)

    def wide_sds(self, scales: Scales) -> Floats:
        """Return the standard deviation that each outlier has for its prior, and elsewhere 0."""
        places, sds = np.reshape(scales.get(OUTLIERS, ()), (-1, 2)).T
        return np.bincount(places.astype(np.intp), sds, self.size).astype(np.float64)

    def scale_numbers(self, scales: Scales) -> NDArray[np.intp]:
        """Say which learned quantity is each value's scale; one past the last means none."""
        numbers, first = np.full(self.size, sum(each.size for each in self.learned)), 0
        for each in self.learned:
            if each.name == (term := each.term).scale_name:
                rows = np.arange(term.size) * each.size // term.size
                numbers[self.places[term.name]] = first + rows
            first += each.size
        return np.where(self.own_sds(scales) > 0, first, numbers)

    def prior_root(self, scales: Scales) -> sparse.csr_array:
        """Return the matrix that takes the vector to standard normals, under its prior."""
        root = sparse.diags_array(1 / self.prior_scales(scales), format="csr")
        if any(term.is_correlated for term in self.terms):
            blocks = [sparse.csr_array(term.root(scales)) for term in self.terms]
            root = root @ sparse.block_diag(blocks, "csr")
        return sparse.csr_array(root)

    def prior_precision(self, scales: Scales) -> sparse.csr_array:
        """Return the vector's prior precision."""
        root = self.prior_root(scales)
        return sparse.csr_array(root.T @ root)

    def split(self, parameters: Floats, terms: Iterable[Term] | None = None) -> dict[str, Floats]:
        """Take vectors along the last axis to some terms' values, in their own units and shape."""
        return {
            term.name: (parameters[..., self.places[term.name]] / term.units).reshape(
                parameters.shape[:-1] + term.shape
            )
            for term in (self.terms if terms is None else terms)
        }

    def _joined(self, blocks: Mapping[Term, Any], rows: int) -> sparse.csr_array:
        parts = [
            as_columns(blocks[term], term, rows)
            if term in blocks
            else sparse.csr_array((rows, term.size))
            for term in self.terms
        ]
        joined = sparse.csr_array(sparse.hstack(parts, format="csr"))
        joined.data = joined.data / self.units[joined.indices]
        return joined
