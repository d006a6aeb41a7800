"""Terms and a family that the package does not know, written as docs/extending.md says."""

from unittest.mock import patch

import numpy as np
from scipy import sparse
from scipy.special import expit

from credrank.model.families import FAMILIES, Family
from credrank.model.terms import LEARNED, Term


class OwnHomeAdvantage(Term):
    """Labelled, sparse, and with a learned scale."""

    name, title, scale = "home", "the home advantage", LEARNED

    def __init__(self, players):
        self.coords = {"player": players}

    def of_games(self, games):
        return games.side_a * games.seated[:, None]


class Rest(Term):
    """One number, which reads a column of the log."""

    name, title, units, columns = "rest_effect", "the effect of rest", 0.1, ("rest",)

    def of_games(self, games):
        return np.tanh(games.covariates["rest"]) / 10


class Generation(Term):
    """A random walk over generations of two players each: a prior with correlation."""

    name, title, scale = "generation_effect", "the level", LEARNED

    def __init__(self, players):
        self.generation = np.arange(len(players)) // 2
        self.coords = {"generation": tuple(map(str, np.unique(self.generation)))}

    def of_sides(self, sides):
        return sides.members @ np.eye(self.size)[self.generation]

    def root(self, scales):
        return sparse.eye_array(self.size) - sparse.eye_array(self.size, k=-1)


class LogMargin(Term):
    name, title = "log_margin", "the log of the draw margin"


class RaoKupper(Family):
    """Ties as a band of leads. It has no kernel."""

    terms, description = (LogMargin(),), "Ties were modelled as by Rao and Kupper."

    def log_chances(self, lead, parameters, xp):
        margin = xp.exp(parameters[0])
        win, loss = -xp.logaddexp(0, margin - lead), -xp.logaddexp(0, margin + lead)
        return win, win + loss + xp.log(xp.expm1(2 * margin)), loss

    def slopes(self, lead, parameters):
        margin = np.exp(parameters[0])
        win, loss = expit(margin - lead), expit(margin + lead)
        tie = -2 / np.expm1(-2 * margin) - win - loss
        return np.array([[win, win - loss, -loss], margin * np.array([-win, tie, -loss])])


def outside_terms(players):
    return [OwnHomeAdvantage(players), Rest(), Generation(players)]


def registered():
    return patch.dict(FAMILIES, {"rao-kupper": RaoKupper})
