"""Terms and a family that the package does not know, written as docs/extending.md says."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from scipy import sparse
from scipy.special import expit

from credrank.model.families import FAMILIES, Family
from credrank.model.terms import TERMS, GameTerm, PlayerTerm, Term


class OwnHomeAdvantage(GameTerm):
    """Labelled, sparse, and with a learned scale."""

    name, title, dim, scale = "home", "the home advantage", "player", None

    def __init__(self, data, spec, features):
        self.labels = data.players

    def matrix(self, games):
        places = np.arange(len(games)), games.a
        return sparse.csr_array((games.seated * 1.0, places), (len(games), self.size))


class Rest(GameTerm):
    """One number, which reads a column of the log."""

    name, title, units = "rest_effect", "the effect of rest", 0.1

    @classmethod
    def columns(cls, spec):
        return ("rest",)

    def matrix(self, games):
        return np.tanh(games.covariates["rest"]) / 10


class Generation(PlayerTerm):
    """A random walk over generations of two players each: a prior with correlation."""

    name, title, dim, scale = "generation_effect", "the level", "generation", None

    def __init__(self, data, spec, features):
        self.generation = np.arange(len(data.players)) // 2
        self.labels = tuple(map(str, np.unique(self.generation)))

    def matrix(self):
        return np.eye(self.size)[self.generation]

    def precision(self):
        steps = sparse.eye_array(self.size) - sparse.eye_array(self.size, k=-1)
        return sparse.csr_array(steps.T @ steps)


class LogMargin(Term):
    name, title = "log_margin", "the log of the draw margin"


class RaoKupper(Family):
    """Ties as a band of leads. It has no kernel."""

    terms, description = (LogMargin,), "Ties were modelled as by Rao and Kupper."

    def log_chances(self, lead, parameters, xp):
        margin = xp.exp(parameters[0])
        win, loss = -xp.logaddexp(0, margin - lead), -xp.logaddexp(0, margin + lead)
        return win, win + loss + xp.log(xp.expm1(2 * margin)), loss

    def slopes(self, lead, parameters):
        margin = np.exp(parameters[0])
        win, loss = expit(margin - lead), expit(margin + lead)
        tie = -2 / np.expm1(-2 * margin) - win - loss
        return np.array([[win, win - loss, -loss], margin * np.array([-win, tie, -loss])])


OUTSIDE_TERMS = {kind.name: kind for kind in (OwnHomeAdvantage, Rest, Generation)}


@contextmanager
def registered():
    with patch.dict(TERMS, OUTSIDE_TERMS), patch.dict(FAMILIES, {"rao-kupper": RaoKupper}):
        yield
