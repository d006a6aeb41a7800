"""Mistakes in a term that would otherwise show late, or not at all."""

from collections.abc import Iterator, Sequence
from numbers import Real

import numpy as np
from scipy import sparse

from credrank.errors import InputError
from credrank.model.games import DATE, Sides
from credrank.model.priors import ScalePrior
from credrank.model.terms.base import Term, as_columns

_MODELS_OWN = "level", "scale", "variance", "parameters", "wins", "games", "outcome"


def check_terms(terms: Sequence[Term], family_terms: Sequence[Term]) -> None:
    """Refuse the first term that breaks a rule of docs/extending.md."""
    earlier: list[Term] = []
    for term in (*terms, *family_terms):
        for fault in _faults(term, earlier, of_family=term in family_terms):
            raise InputError(f"The term {term.name!r} {fault}.")
        earlier.append(term)


def _faults(term: Term, earlier: Sequence[Term], *, of_family: bool) -> Iterator[str]:
    if (term.in_sides or term.in_games) == of_family:
        yield "must have of_sides or of_games, unless it is a family's"
    if term.name in (*_MODELS_OWN, *(other.name for other in earlier)):
        yield "has the name of another variable"
    if not hasattr(term, "title"):
        yield "needs a title"
    if not term.size or not all(isinstance(n, str) for own in term.coords.values() for n in own):
        yield "needs labels for each dimension, as text"
    if term.name in term.coords:
        yield "has the name of its dimension"
    if np.shape(term.units) not in ((), (term.size,)):
        yield f"needs one number for its units, or a flat array of {term.size:,}"
    if term.is_local and term.label == DATE and type(term).groups is Term.groups:
        yield "tells sides apart by date, and so needs groups(dates) to number its periods from 0"
    if term.in_sides and not _adds_up(term, (earlier or [term])[0].size):
        yield "must add up over a side's players in of_sides; put anything else in of_games"
    if not isinstance(term.scale, ScalePrior) and not (
        isinstance(term.scale, Real) and term.scale > 0
    ):
        yield "needs a positive number or a prior, such as LEARNED, for its scale"
    for dim, labels in term.coords.items():
        if any(tuple(other.coords.get(dim, labels)) != tuple(labels) for other in earlier):
            yield f"must give the dimension {dim!r} the model's labels, in their order"
    if not np.all((term.units > 1e-100) & (term.units < 1e100)):
        yield "has inputs too large or too small to square. Rescale them to within 1e-100 to 1e100"
    if term.is_correlated:
        root = sparse.csr_array(term.root({n: each.typical for n, each in term.learned.items()}))
        triangular = root.shape == (term.size,) * 2 and not sparse.triu(root, 1).count_nonzero()
        if not triangular or root.diagonal().min() <= 0:
            yield "needs a lower triangular root with a positive diagonal"


def _adds_up(term: Term, players: int) -> bool:
    each = as_columns(term.of_sides(Sides(sparse.eye_array(players, format="csr"))), term, players)
    side = sparse.csr_array(np.linspace(1, 2, players)[None])
    whole = as_columns(term.of_sides(Sides(side)), term, 1).toarray()
    return np.allclose(whole, (side @ each).toarray(), atol=1e-9 * players * abs(each).max())
