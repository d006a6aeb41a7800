"""Mistakes in a term that would otherwise show late, or not at all."""

from collections.abc import Iterator, Sequence
from numbers import Real

import numpy as np
from scipy import sparse

from credrank.errors import InputError
from credrank.model.priors import Prior
from credrank.model.terms.base import Term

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
    if not term.size:
        yield "needs labels for each dimension"
    if not isinstance(term.scale, Prior) and not (isinstance(term.scale, Real) and term.scale > 0):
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
