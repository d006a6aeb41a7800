"""The likelihood's games, split among the units that are independent of each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, cast

import numpy as np
from scipy import sparse

from credrank._types import Floats
from credrank.data import Responses
from credrank.data.contests import Contests
from credrank.data.limits import BLOCK_CELLS, MAX_DENSE_PLAYERS
from credrank.data.sampling import effective_weights
from credrank.errors import InputError
from credrank.inference.tally import Tally
from credrank.model.design import Design, independent_units, regrouped
from credrank.model.likelihood import Likelihood
from credrank.model.terms.base import Matrix


@dataclass(frozen=True, eq=False)
class QuestionClusters:
    """Questions, or groups of them. The games that they induce are never built."""

    likelihood: Likelihood
    contests: Contests
    membership: sparse.csr_array  # (clusters, questions)
    max_weight: float
    weighted: bool = False
    crossing: "Crossing | None" = None
    may_be_paired: ClassVar[bool] = False

    @cached_property
    def tally(self) -> Tally:
        """The sums of the records."""
        return Tally.of(block.records for block in self.blocks())

    def blocks(self, cells: int | None = None) -> Iterator["QuestionClusters"]:
        """Yield a few whole clusters at a time, so that the work on them needs little memory."""
        count = self.membership.shape[0]
        step = max(count * (cells or BLOCK_CELLS) // self.contests.size, 1)
        if step >= count:
            yield self
            return
        for start in range(0, count, step):
            rows = self.membership[start : start + step]
            membership = sparse.csr_array((rows.data, np.arange(rows.nnz), rows.indptr))
            yield replace(self, contests=self.contests.take(rows.indices), membership=membership)

    @property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster."""
        wins, losses = self.contests.records()
        return self.membership @ wins.T, self.membership @ losses.T

    def scores(self, parameters: Floats) -> Matrix:
        """Return each cluster's gradient of the log likelihood."""
        rows = self.likelihood
        if_won, if_lost = rows.slopes(parameters)[0]
        gain = np.zeros((rows.players, rows.players))  # to the row, from beating the column
        gain[rows.a, rows.b], gain[rows.b, rows.a] = if_won, -if_lost
        by_question = np.subtract(*self.contests.records(gain))
        return self.membership @ by_question.T @ rows.layout.slot_map

    def surprises(self, rows: slice, chances: Floats) -> Floats:
        """Return side a's wins less those expected at these chances: (rows, clusters)."""
        a, b, membership = self.likelihood.a[rows], self.likelihood.b[rows], self.membership
        excess, games = self.contests.shares(a, b), self.contests.shares(b, a)
        games += excess
        games *= chances[:, None]
        excess -= games
        # Most often each question is its own cluster, and the product would double the time.
        alone = np.array_equal(membership.indices, np.arange(membership.shape[0]))
        return excess if alone and not self.weighted else (membership @ excess.T).T


@dataclass(frozen=True, eq=False)
class MatchClusters:
    """Matches that share a prompt, a judge or the like."""

    likelihood: Likelihood
    counts: list[sparse.csr_array]  # for each outcome, (clusters, rows)
    max_weight: float = 1.0
    weighted: bool = False
    crossing: "Crossing | None" = None
    may_be_paired: ClassVar[bool] = True

    @cached_property
    def tally(self) -> Tally:
        """The sums of the records."""
        return Tally.of([self.records], np.sum([each.sum(axis=1) for each in self.counts], axis=0))

    def blocks(self) -> Iterator["MatchClusters"]:
        """Yield all clusters at once, since they are sparse."""
        yield self

    @property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster, a tie being half of each."""
        rows = self.likelihood
        a, b = rows.layout.members[rows.a], rows.layout.members[rows.b]
        for_a, for_b = self._total(rows.family.points), self._total(1 - rows.family.points)
        return for_a @ a + for_b @ b, for_b @ a + for_a @ b

    def scores(self, parameters: Floats) -> Matrix:
        """Return each cluster's gradient of the log likelihood."""
        rows = self.likelihood
        inputs = zip(rows.slopes(parameters), rows.maps, strict=True)
        return sparse.csr_array(sum(self._total(slopes) @ matrix for slopes, matrix in inputs))

    def recount(self, multipliers: Floats) -> tuple[Floats, Floats]:
        """Return each row's wins and losses, with each cluster counted so many times."""
        return self.likelihood.family.decisive(np.array([multipliers @ c for c in self.counts]))

    def _total(self, factors: Floats) -> sparse.csr_array:
        """Sum the outcomes' counts, each times a number or a number for each row."""
        return sparse.csr_array(sum(c * each for c, each in zip(self.counts, factors, strict=True)))


Clusters = QuestionClusters | MatchClusters


class Crossing(NamedTuple):
    """The same games in a second clustering, and in the cells that the two make."""

    other: Clusters
    cells: Clusters


def clusters_of(design: Design) -> Clusters | None:
    """Return the design's independent units, or None where its games are taken as independent."""
    if not design.corrected:
        return None
    _check_correctable(design)
    own, other = design.data.clusters, design.data.crossed_clusters
    if own is None or other is None:
        return _one_way(design)
    cells = own.astype(np.int64) * len(other) + other
    crossing = Crossing(*(_one_way(regrouped(design, labels)) for labels in (other, cells)))
    return replace(_one_way(design), crossing=crossing)


def _one_way(design: Design) -> Clusters:
    weighted = design.data.weights is not None
    if design.cluster_counts is not None:
        return MatchClusters(design.likelihood, design.cluster_counts, weighted=weighted)
    data = cast(Responses, design.data)
    questions = np.arange(len(data.questions))
    labels = questions if data.clusters is None else data.clusters
    weights = np.ones(len(questions)) if data.weights is None else effective_weights(data.weights)
    membership = sparse.csr_array((weights, (labels, questions)))
    trials = float(data.trials.sum(dtype=np.float64) / np.count_nonzero(data.trials))
    return QuestionClusters(design.likelihood, data.contests(), membership, trials, weighted)


def _check_correctable(design: Design) -> None:
    (count, unit), players = independent_units(design.data), len(design.data.players)
    remedy = 'or take every game as independent with dependence="independent" (--dependence).'
    if count < 2:
        raise InputError(
            f"The data has one {unit}, so it cannot show how results vary from {unit} to {unit}. "
            f"Add {unit}s, {remedy}"
        )
    if players > MAX_DENSE_PLAYERS:
        raise InputError(
            f"The correction for clusters serves up to {MAX_DENSE_PLAYERS:,} players, and the "
            f"data has {players:,}. Keep fewer players, {remedy}"
        )
