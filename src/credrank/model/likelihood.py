"""The Bradley-Terry-Davidson likelihood over aggregated rows, in NumPy.

The parameter vector holds, in order: a strength for each player (less what its features
predict), the features' coefficients, the match effects, and the log tie odds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from credrank.model.spec import EFFECT_SD

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One row for each pair and setting of the match effects, sorted, with ``a < b``."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    wins: Floats
    losses: Floats
    ties: Floats
    settings: Floats  # (rows, match effects), from a's side
    features: Floats  # (players, features)
    davidson: bool

    @property
    def players(self) -> int:
        """The number of players."""
        return len(self.features)

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.match_effects.stop + self.davidson

    @property
    def feature_effects(self) -> slice:
        """Where the features' coefficients lie among the parameters."""
        return slice(self.players, self.players + self.features.shape[1])

    @property
    def match_effects(self) -> slice:
        """Where the order effect and the covariates' coefficients lie."""
        start = self.feature_effects.stop
        return slice(start, start + self.settings.shape[1])

    @cached_property
    def games(self) -> Floats:
        """The games of each row."""
        return self.wins + self.losses + self.ties

    @cached_property
    def active(self) -> NDArray[np.bool_]:
        """The players that strengths are centred on: those with games, else everyone."""
        played = np.bincount(np.r_[self.a, self.b], minlength=self.players) > 0
        return played if played.any() else ~played

    @cached_property
    def links(self) -> sparse.coo_array:
        """The directed graph from each player to those that it beat or tied."""
        forth, back = self.wins + self.ties > 0, self.losses + self.ties > 0
        edges = np.r_[self.a[forth], self.b[back]], np.r_[self.b[forth], self.a[back]]
        return sparse.coo_array((np.ones(len(edges[0])), edges), (self.players,) * 2)

    @cached_property
    def one_sided(self) -> int:
        """The number of contrasts in which every game went the same way."""
        strong, weak = (
            connected_components(self.links, connection=c)[0] for c in ("strong", "weak")
        )
        return int(strong - weak)

    @cached_property
    def contrasts(self) -> sparse.csr_array:
        """The matrix that takes parameters to each row's lead of a over b."""
        identity = sparse.eye_array(self.players, format="csr")
        sides = identity[self.a] - identity[self.b]
        unused = np.zeros((len(self.a), int(self.davidson)))
        effects = sparse.csr_array(np.hstack([sides @ self.features, self.settings, unused]))
        return sparse.hstack([sides, effects], format="csr")

    def strengths(self, parameters: Floats) -> Floats:
        """Return the uncentred strengths; parameters lie along the last axis."""
        own = parameters[..., : self.players]
        if not self.features.size:
            return own
        return own + parameters[..., self.feature_effects] @ self.features.T

    def prior_precision(self, variance: float) -> Floats:
        """Return the diagonal of the prior's precision."""
        return np.where(np.arange(self.size) < self.players, 1 / variance, EFFECT_SD**-2)

    def log_chances(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the log probabilities of a win, a loss and a tie in each row."""
        half_lead = self.contrasts @ parameters / 2
        log_tie_odds = parameters[-1] if self.davidson else -np.inf
        total = np.logaddexp(np.logaddexp(half_lead, -half_lead), log_tie_odds)
        return half_lead - total, -half_lead - total, log_tie_odds - total

    def value(self, parameters: Floats) -> float:
        """Return the log likelihood."""
        win, loss, tie = self.log_chances(parameters)
        tied = self.ties @ tie if self.davidson else 0
        return float(self.wins @ win + self.losses @ loss + tied)

    def gradient(self, parameters: Floats) -> Floats:
        """Return the score."""
        win, loss, tie = np.exp(self.log_chances(parameters))
        surprise = self.wins * (loss + tie / 2) - self.losses * (win + tie / 2)
        score = self.contrasts.T @ (surprise + self.ties * (loss - win) / 2)
        if self.davidson:
            score[-1] = self.ties.sum() - self.games @ tie
        return score

    def information(self, parameters: Floats, games: Floats | None = None) -> sparse.csr_array:
        """Return minus the Hessian, for the rows' own games or for others."""
        games = self.games if games is None else games
        win, loss, tie = np.exp(self.log_chances(parameters))
        curvature = sparse.diags_array(games * (win * loss + tie * (1 - tie) / 4))
        information = self.contrasts.T @ (curvature @ self.contrasts)
        if self.davidson:
            border = self.contrasts.T @ (games * tie * (loss - win) / 2)
            border[-1] = games @ (tie * (1 - tie)) / 2
            last = np.full(self.size, self.size - 1)
            edge = sparse.coo_array((border, (last, np.arange(self.size))))
            information = information + edge + edge.T
        return sparse.csr_array(information)
