"""Mistakes in a term that would otherwise show late, or not at all."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.linalg import splu

from credrank.errors import InputError
from credrank.model.terms.base import GameTerm, PlayerTerm, SideTerm, Term

_MODELS_OWN = "level", "scale", "variance", "parameters", "wins", "games", "outcome"


def check_terms(terms: Sequence[Term], family_terms: Sequence[Term]) -> None:
    """Refuse the first term that breaks a rule of docs/extending.md."""
    earlier: list[Term] = []
    for term in (*terms, *family_terms):
        for fault in _faults(term, earlier, of_family=term in family_terms):
            raise InputError(f"The term {term.name!r} {fault}.")
        earlier.append(term)


def _faults(term: Term, earlier: Sequence[Term], *, of_family: bool) -> Iterator[str]:
    if isinstance(term, GameTerm | PlayerTerm | SideTerm) == of_family:
        yield "must be a plain Term in a family, and a GameTerm or a PlayerTerm elsewhere"
    if term.name in (*_MODELS_OWN, *(other.name for other in earlier)):
        yield "has the name of another variable"
    if not hasattr(term, "title"):
        yield "needs a title"
    if bool(term.dim) != bool(len(term.labels)):
        yield "needs both dim and labels, or neither"
    if any(
        term.dim == other.dim and tuple(term.labels) != tuple(other.labels) for other in earlier
    ):
        yield f"must give the dimension {term.dim!r} the model's labels, in their order"
    if not np.all((term.units > 1e-100) & (term.units < 1e100)):
        yield "has inputs too large or too small to square. Rescale them to within 1e-100 to 1e100"
    if not _is_positive_definite(term):
        yield "needs a positive definite precision; a random walk must anchor its first value"


def _is_positive_definite(term: Term) -> bool:
    try:
        pivots = splu(term.precision().tocsc(), diag_pivot_thresh=0).U.diagonal()
    except RuntimeError:  # exactly singular
        return False
    return bool(pivots.min() > 1e-12 * pivots.max())
