"""The terms, by name. A model has each one that its spec asks for, in this order."""

from credrank.model.terms.base import GameTerm, PlayerTerm, SlotTerm, Term
from credrank.model.terms.categories import Categories
from credrank.model.terms.covariates import Covariates
from credrank.model.terms.features import Features
from credrank.model.terms.form import Form
from credrank.model.terms.order import OrderEffect
from credrank.model.terms.strength import Strength

TERMS: dict[str, type[Term]] = {
    "strength": Strength,
    "feature_effect": Features,
    "category_effect": Categories,
    "form": Form,
    "order_effect": OrderEffect,
    "covariate_effect": Covariates,
}

__all__ = ["TERMS", "GameTerm", "PlayerTerm", "SlotTerm", "Term"]
