"""Each judge's sharpness, bias and readiness to tie, given the leads in its games.

A judge is of one of five kinds, each a Normal over those traits. The careful kind's mean and
spread, and how common each kind is, are learned from all the judges by the EM algorithm.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from credrank._types import Floats
from credrank.model.families import Family
from credrank.model.grouping import add_up
from credrank.model.panel import SHARPNESS

# The traits' spreads for a judge that votes at random, for one side, or in any other odd way. A
# further kind votes at random, and is otherwise like the careful.
_OTHER_KINDS = np.array([[0.05, 0.7, 1.5], [0.05, 4.0, 2.5], [1.0, 1.5, 1.5]])
# What counts as one more judge: the careful kind's mean and spread, and the share of each kind.
_CENTRE, _SPREAD, _SHARES = np.array([1.0, 0, 0]), np.array([0.25, 0.4, 0.6]), [1, *[0.1] * 4]
_CENTRE_SD, _FLATTEST = np.array([0.5, 2, 2]), 0.2
# Any wider, and the careful kind would take in the others.
_WIDEST = np.array([0.35, 1.0, 2.0])
# The fewer votes each judge has, the more updates the kinds need to settle.
_LONGEST_STEP, _MOST_UPDATES, _SETTLED = 1.0, 40, 3e-4


@dataclass(frozen=True, eq=False)
class Votes:
    """Rows of votes, whose lead is ``sharpness x gap + first_side x seat``."""

    family: Family
    parameters: Floats  # the family's
    counts: Floats
    gaps: Floats
    seats: Floats
    judges: NDArray[np.intp]
    size: int  # the number of judges

    def expanded(self, traits: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each judge's log likelihood, its slope and its information."""
        family, (sharpness, first, ties) = self.family, traits[self.judges].T
        lead = sharpness * self.gaps + first * self.seats
        own = family.with_more_ties(self.parameters[:, None], ties)
        logs = np.array(family.log_chances(lead, own, np))
        by_lead, *others = family.slopes(lead, own)
        by_ties = others[0] if family.ties_vary else 0 * by_lead
        slopes = np.array([by_lead * self.gaps, by_lead * self.seats, by_ties])
        expected = np.exp(logs) * self.counts.sum(axis=0)
        information = np.einsum("kor,lor->klr", slopes * expected, slopes).reshape(9, -1)
        by_row = [
            (logs * self.counts).sum(axis=0)[None],
            (slopes * self.counts).sum(1),
            information,
        ]
        sums = add_up(np.vstack(by_row), self.judges, self.size).T
        return sums[:, 0], sums[:, 1:4], sums[:, 4:].reshape(-1, 3, 3)


class Traits:
    """The posterior of every judge under each kind, which `improve` moves toward its mode.

    Attributes
    ----------
    centre : ndarray
        The careful kind's mean.
    chances, means, variances : ndarray
        For each judge and kind, and then for each trait.
    evidence : float
        The log probability of all the votes.
    """

    def __init__(self, size: int) -> None:
        self.centre, self._spread, self._shares = (
            _CENTRE,
            _SPREAD,
            np.array([0.8, *[0.05] * 4]),
        )
        self.means = np.tile(self._priors()[0], (size, 1, 1))

    @property
    def expected(self) -> Floats:
        """Each judge's posterior means."""
        return np.einsum("jk,jkt->jt", self.chances, self.means)

    @property
    def doubt(self) -> float:
        """The relative error of the careful kind's sharpness, from not knowing who is careful."""
        careful, spread = self.chances[:, 0], self._spread[SHARPNESS]
        offsets = (self.means[:, 0, SHARPNESS] - self.centre[SHARPNESS]) / spread
        left = self.variances[:, 0, SHARPNESS] / spread**2
        # Each judge's slope by that mean, by the log of its spread, and by the kinds' log odds.
        of_careful = careful * [offsets / spread, offsets**2 + left - 1]
        slopes = np.c_[of_careful.T, (self.chances - self._shares)[:, 1:]]
        prior = np.diag([_CENTRE_SD[SHARPNESS] ** -2, 2, *_SHARES[1:]])
        variance = np.linalg.inv(slopes.T @ slopes + prior)[0, 0]
        from_votes = spread**2 / max(careful @ (1 / left - 1), 1e-9)  # which the fit has already
        return float(np.sqrt(max(variance - from_votes, 0)) / self.centre[SHARPNESS])

    def improve(self, votes: Votes, steps: int) -> None:
        """Take Newton's steps, and after each learn the kinds from the quadratics that it found."""
        for _ in range(steps):
            start = self.means
            parts = zip(*(votes.expanded(own) for own in start.swapaxes(0, 1)), strict=True)
            height, slope, information = (np.stack(each, axis=1) for each in parts)
            for _ in range(_MOST_UPDATES):
                centres, sds = self._priors()
                precision = information + np.eye(3) / sds[..., None] ** 2
                covariance = np.linalg.inv(precision)
                step = _times(covariance, slope - (start - centres) / sds**2)
                step /= np.abs(step / _LONGEST_STEP).max(axis=-1, keepdims=True).clip(1)
                self.means, self.variances = start + step, covariance.diagonal(0, -2, -1)
                gain = (step * (slope - _times(information, step) / 2)).sum(axis=-1)
                prior = (((self.means - centres) / sds) ** 2 / 2 + np.log(sds)).sum(axis=-1)
                logs = height + gain - prior - np.linalg.slogdet(precision)[1] / 2
                logs += np.log(self._shares)
                self.chances, self.evidence = softmax(logs, axis=1), logsumexp(logs, axis=1).sum()
                before = np.r_[self._shares, self.centre]
                self._learn()
                if np.abs(np.r_[self._shares, self.centre] - before).max() < _SETTLED:
                    break

    def restart(self) -> None:
        """Measure sharpness from the careful kind's mean, as the next gaps will be."""
        units = np.array([self.centre[SHARPNESS], 1, 1])
        self.centre, self._spread = self.centre / units, self._spread / units
        self.means = self.means / units

    def _priors(self) -> tuple[Floats, Floats]:
        """Return the mean and the spread of each kind."""
        others = np.tile(self.centre * [0, 0, 1], (len(_OTHER_KINDS), 1))
        spreads = _OTHER_KINDS * [self.centre[SHARPNESS], 1, 1]
        guessing = np.r_[spreads[0, SHARPNESS], self._spread[1:]]
        return (
            np.vstack([self.centre, self.centre * [0, 1, 1], others]),
            np.vstack([self._spread, guessing, spreads]),
        )

    def _learn(self) -> None:
        careful, means, variances = self.chances[:, 0], self.means[:, 0], self.variances[:, 0]
        totals, pull = self.chances.sum(axis=0) + _SHARES, (self._spread / _CENTRE_SD) ** 2
        self._shares = totals / totals.sum()
        self.centre = (careful @ means + pull * _CENTRE) / (careful.sum() + pull)
        self.centre[SHARPNESS] = max(self.centre[SHARPNESS], _FLATTEST)
        squares = careful @ ((means - self.centre) ** 2 + variances)
        units = np.array([self.centre[SHARPNESS], 1, 1])
        spread = np.sqrt((squares + (_SPREAD * units) ** 2) / (careful.sum() + 1))
        self._spread = np.minimum(spread, _WIDEST * units)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", matrices, vectors)
