"""The terms. `credrank.model.design.terms_for` picks those that a spec asks for."""

from credrank.model.priors import LEARNED
from credrank.model.terms.base import Term

__all__ = ["LEARNED", "Term"]
