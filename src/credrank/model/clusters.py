"""The likelihood's games, split among the units that are independent of each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import expit

from credrank.model.likelihood import Floats, Likelihood

Matrix: TypeAlias = Floats | sparse.csr_array


@dataclass(frozen=True, eq=False)
class QuestionClusters:
    """Questions, or groups of them. The games that they induce are never built."""

    likelihood: Likelihood
    right: Floats  # (players, questions): the mean score, 0 where missing
    wrong: Floats  # its complement, also 0 where missing
    membership: sparse.csr_array  # (clusters, questions)
    max_weight: float

    @cached_property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster."""
        wins = self.right * (self.wrong.sum(axis=0) - self.wrong)
        losses = self.wrong * (self.right.sum(axis=0) - self.right)
        return self.membership @ wins.T, self.membership @ losses.T

    def scores(self, parameters: Floats) -> Matrix:
        """Return each cluster's gradient of the log likelihood."""
        strengths = self.likelihood.strengths(parameters)
        chance = expit(strengths[:, None] - strengths)
        by_question = self.right * (chance.T @ self.wrong) - self.wrong * (chance @ self.right)
        by_cluster = self.membership @ by_question.T
        return np.hstack([by_cluster, by_cluster @ self.likelihood.features])

    def recount(self, multipliers: Floats) -> tuple[Floats, Floats]:
        """Return each row's wins and losses, with each cluster counted so many times."""
        wins = (self.right * (self.membership.T @ multipliers)) @ self.wrong.T
        a, b = self.likelihood.a, self.likelihood.b
        return wins[a, b], wins[b, a]


@dataclass(frozen=True, eq=False)
class MatchClusters:
    """Matches that share a prompt, a judge or the like."""

    likelihood: Likelihood
    wins: sparse.csr_array  # (clusters, rows)
    losses: sparse.csr_array
    ties: sparse.csr_array
    max_weight: float = 1.0

    @cached_property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster, a tie being half of each."""
        identity = sparse.eye_array(self.likelihood.players, format="csr")
        a, b = identity[self.likelihood.a], identity[self.likelihood.b]
        for_a, for_b = self.wins + self.ties / 2, self.losses + self.ties / 2
        return for_a @ a + for_b @ b, for_b @ a + for_a @ b

    def scores(self, parameters: Floats) -> Matrix:
        """Return each cluster's gradient of the log likelihood."""
        win, loss, tie = np.exp(self.likelihood.log_chances(parameters))
        games = self.wins + self.losses + self.ties
        surprise = (self.wins - self.losses - games @ sparse.diags_array(win - loss)) / 2
        scores = surprise @ self.likelihood.contrasts
        if not self.likelihood.davidson:
            return scores
        excess_ties = sparse.csr_array((self.ties.sum(axis=1) - games @ tie)[:, None])
        return sparse.hstack([scores[:, :-1], excess_ties], format="csr")

    def recount(self, multipliers: Floats) -> tuple[Floats, Floats]:
        """Return each row's wins and losses, with each cluster counted so many times."""
        return self.wins.T @ multipliers, self.losses.T @ multipliers


Clusters = QuestionClusters | MatchClusters
