"""The likelihood's games, split among the units that are independent of each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats, Positions
from credrank.data import Responses, has_partial_credit, independent_units
from credrank.data.contests import Contests
from credrank.data.limits import BLOCK_CELLS
from credrank.errors import InputError
from credrank.inference.scores import Scores
from credrank.inference.tally import Tally
from credrank.model.design import Design
from credrank.model.games import CATEGORY, labels_of
from credrank.model.grouping import marks, rows_by_label
from credrank.model.likelihood import Likelihood
from credrank.model.rows import finest_clusters, weights_of
from credrank.model.terms.base import Matrix


@dataclass(frozen=True, eq=False)
class QuestionClusters:
    """Questions, or groups of them. The games that they induce are never built."""

    likelihood: Likelihood
    contests: Contests
    membership: sparse.csr_array  # (clusters, questions), with each question's weight
    parts: Positions  # of each question, as in `Slots`
    strata: Positions
    trials: Floats  # each question's sum of trials, and its number of answers
    weighted: bool = False
    crossing: "Crossing | None" = None
    may_be_paired: bool = False  # partial credit can vary less than any trials would

    @property
    def count(self) -> int:
        """The number of clusters."""
        return self.membership.shape[0]

    @property
    def max_weight(self) -> float:
        """The weight that independent trials would give."""
        return float(self.trials[0].sum() / max(self.trials[1].sum(), 1))

    @cached_property
    def tally(self) -> Tally:
        """The sums of the records."""
        return Tally.of(block.records for block in self.blocks())

    @cached_property
    def observations(self) -> float:
        """About how many separate things the clusters tell: in a part, their players less one."""
        parts = np.unique(self.parts, return_inverse=True)[1]
        touched = np.diff(sparse.csr_array(self.membership @ marks(parts, parts.max() + 1)).indptr)
        count = (self.tally.entries - self.tally.with_games) * touched.mean()
        return count * _evenness(self.membership.sum(axis=1), np.ones(self.count))

    def by_stratum(self, count: int) -> sparse.csr_array:
        """Mark the strata that each cluster has results in."""
        return sparse.csr_array(self.membership @ marks(self.strata, count) > 0, dtype=float)

    def of_stratum(self, stratum: int) -> "QuestionClusters":
        """Keep what the clusters have in one stratum."""
        questions = np.flatnonzero(self.strata == stratum)
        membership = self.membership[:, questions]
        return replace(
            self._on(questions, membership[np.diff(membership.indptr) > 0]),
            likelihood=self.likelihood.of_stratum(stratum),
            crossing=self.crossing and self.crossing.of_stratum(stratum),
        )

    def blocks(self, cells: int | None = None) -> Iterator["QuestionClusters"]:
        """Yield a few whole clusters at a time, so that the work on them needs little memory.

        Clusters that begin in one part go together, and so share their columns of scores.
        """
        step = max(self.count * (cells or BLOCK_CELLS) // self.contests.size, 1)
        first = self.parts[self.membership.indices[self.membership.indptr[:-1]]]
        if step >= self.count and not np.ptp(first):
            yield self
            return
        for clusters in rows_by_label(first).values():
            for start in range(0, len(clusters), step):
                rows = self.membership[clusters[start : start + step]]
                membership = sparse.csr_array((rows.data, np.arange(rows.nnz), rows.indptr))
                yield self._on(rows.indices, membership)

    @property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster."""
        wins, losses = self.contests.records()
        return self.membership @ wins.T, self.membership @ losses.T

    def scores(self, slopes: Floats) -> Scores:
        """Return each cluster's gradient, given the family's slopes in the likelihood's rows."""
        pieces, used = zip(*self._scores_by_part(slopes), strict=True)
        places = np.r_[(slice(0), *used)].astype(np.intp)
        return Scores(np.hstack(pieces), self.likelihood.slots.map[places])

    def pulls(self, slopes: Floats, directions: Floats) -> Floats:
        """Return each cluster's gradient along some columns of parameters."""
        along = self.likelihood.slots.map @ directions
        return cast(
            Floats, sum(piece @ along[here] for piece, here in self._scores_by_part(slopes))
        )

    def _scores_by_part(self, slopes: Floats) -> Iterator[tuple[Floats, slice]]:
        rows, slots = self.likelihood, self.likelihood.slots
        for part, questions in (parts := rows_by_label(self.parts)).items():
            own = self if len(parts) == 1 else self._on(questions, self.membership[:, questions])
            here = slots.of_part(part)
            pairs = slice(*np.searchsorted(rows.a, [here.start, here.stop]))
            a, b = slots.teams[rows.a[pairs]], slots.teams[rows.b[pairs]]
            gain = np.zeros((rows.players, rows.players))  # to the row, from beating the column
            gain[a, b], gain[b, a] = slopes[0, 0, pairs], -slopes[0, 1, pairs]
            by_question = np.subtract(*own.contests.records(gain))
            if here.stop - here.start < rows.players:
                by_question = by_question[slots.teams[here]]
            yield own.membership @ by_question.T, here

    def surprises(self, a: Positions, b: Positions, chances: Floats) -> Floats:
        """Return a's wins less those expected at (pairs, questions) chances: (pairs, clusters)."""
        excess, games = self.contests.shares(a, b), self.contests.shares(b, a)
        games += excess
        games *= chances
        excess -= games
        # Most often each question is its own cluster, and the product would double the time.
        alone = np.array_equal(self.membership.indices, np.arange(self.count))
        return excess if alone and not self.weighted else (self.membership @ excess.T).T

    def _on(self, questions: Positions, membership: sparse.csr_array) -> "QuestionClusters":
        return replace(
            self,
            contests=self.contests.take(questions),
            membership=membership,
            parts=self.parts[questions],
            strata=self.strata[questions],
            trials=self.trials[:, questions],
        )


@dataclass(frozen=True, eq=False)
class MatchClusters:
    """Matches that share a prompt, a judge or the like."""

    likelihood: Likelihood
    counts: list[sparse.csr_array]  # for each outcome, (clusters, rows)
    weighted: bool = False
    crossing: "Crossing | None" = None
    max_weight: ClassVar[float] = 1.0
    may_be_paired: ClassVar[bool] = True

    @property
    def count(self) -> int:
        """The number of clusters."""
        return self.counts[0].shape[0]

    @cached_property
    def tally(self) -> Tally:
        """The sums of the records."""
        return Tally.of([self.records], self._games.sum(axis=1))

    @cached_property
    def observations(self) -> float:
        """About how many separate things the clusters tell: each, no more than its rows."""
        rows, layout = self.likelihood, self.likelihood.layout
        sides = marks(rows.a, len(rows.slots)) + marks(rows.b, len(rows.slots))
        leads = np.diff((self._games @ sides).indptr) - 1 + len(layout.game_places)
        own = len(layout.places_of(layout.family_terms))
        counts = np.minimum(np.diff(self._games.indptr), leads).clip(0) + own
        return counts.sum() * _evenness(self._games.sum(axis=1) / counts.clip(1), counts)

    def by_stratum(self, count: int) -> sparse.csr_array:
        """Mark the strata that each cluster has results in."""
        return sparse.csr_array(self._games @ marks(self.likelihood.strata, count) > 0, dtype=float)

    def of_stratum(self, stratum: int) -> "MatchClusters":
        """Keep what the clusters have in one stratum."""
        counts = [count[:, self.likelihood.strata == stratum] for count in self.counts]
        kept = np.sum([count.sum(axis=1) for count in counts], axis=0) > 0
        return replace(
            self,
            likelihood=self.likelihood.of_stratum(stratum),
            counts=[count[kept] for count in counts],
            crossing=self.crossing and self.crossing.of_stratum(stratum),
        )

    def blocks(self) -> Iterator["MatchClusters"]:
        """Yield all clusters at once, since they are sparse."""
        yield self

    @property
    def records(self) -> tuple[Matrix, Matrix]:
        """The wins and the losses of each player in each cluster, a tie being half of each."""
        rows = self.likelihood
        a, b = rows.slots.members[rows.a], rows.slots.members[rows.b]
        for_a, for_b = self._total(rows.family.points), self._total(1 - rows.family.points)
        return for_a @ a + for_b @ b, for_b @ a + for_a @ b

    def scores(self, slopes: Floats) -> Scores:
        """Return each cluster's gradient, given the family's slopes in the likelihood's rows."""
        inputs = zip(slopes, self.likelihood.maps, strict=True)
        scores = sparse.csr_array(sum(self._total(each) @ matrix for each, matrix in inputs))
        return Scores(scores, sparse.eye_array(scores.shape[1], format="csr"))

    def pulls(self, slopes: Floats, directions: Floats) -> Floats:
        """Return each cluster's gradient along some columns of parameters."""
        return self.scores(slopes).matrix @ directions

    def recount(self, multipliers: NDArray[Any]) -> tuple[Floats, Floats]:
        """Return the rows' wins and losses, for each column of how often the clusters count."""
        return self.likelihood.family.decisive(np.array([c.T @ multipliers for c in self.counts]))

    @cached_property
    def _games(self) -> sparse.csr_array:
        return self._total(np.ones(len(self.counts)))

    def _total(self, factors: Floats) -> sparse.csr_array:
        """Sum the outcomes' counts, each times a number or a number for each row."""
        return sparse.csr_array(sum(c * each for c, each in zip(self.counts, factors, strict=True)))


Clusters = QuestionClusters | MatchClusters


class Crossing(NamedTuple):
    """The same games in a second clustering, and in the cells that the two make."""

    other: Clusters
    cells: Clusters

    def of_stratum(self, stratum: int) -> "Crossing":
        """Keep what both have in one stratum."""
        return Crossing(*(each.of_stratum(stratum) for each in self))


def clusters_of(design: Design) -> Clusters | None:
    """Return the design's independent units, or None where its games are taken as independent."""
    if not design.corrected:
        return None
    _check_correctable(design)
    data, cells = design.data, finest_clusters(design.data)
    finest = _finest(design, cells)
    if data.clusters is None or data.crossed_clusters is None:
        return finest
    examples = np.unique(cells, return_index=True)[1]

    def joined(labels: Positions) -> Clusters:
        adding = marks(labels[examples], labels.max() + 1).T.tocsr()
        if isinstance(finest, MatchClusters):
            return replace(finest, counts=[adding @ count for count in finest.counts])
        return replace(finest, membership=_keeping_zeros(labels, finest.membership.sum(axis=0)))

    return replace(joined(data.clusters), crossing=Crossing(joined(data.crossed_clusters), finest))


def _finest(design: Design, cells: Positions) -> Clusters:
    weights = weights_of(design.data)
    if design.cluster_counts is not None:
        return MatchClusters(design.likelihood, design.cluster_counts, weights is not None)
    data = cast(Responses, design.data)
    labels, count = labels_of(data, design.layout.labels), len(cells)
    return QuestionClusters(
        design.likelihood,
        data.contests(),
        _keeping_zeros(cells, np.ones(count) if weights is None else weights),
        design.layout.parts(labels, count),
        labels.get(CATEGORY, np.zeros(count, np.int8)),
        np.array([data.trials.sum(axis=0, dtype=float), np.count_nonzero(data.trials, axis=0)]),
        weights is not None,
        may_be_paired=has_partial_credit(data),
    )


def _evenness(sizes: Floats, counts: NDArray[Any]) -> float:
    """Discount uneven observations: the large give most of the spread, and are fitted best."""
    first, second, third = (np.average(sizes**n, weights=counts + 1e-9) for n in (1, 2, 3))
    return float(first * second / max(third, 1e-300))


def _keeping_zeros(clusters: Positions, weights: Floats) -> sparse.csr_array:
    """Put each question's weight in its cluster's row. One of 0 still holds its place."""
    return sparse.csr_array((weights, (clusters, np.arange(len(clusters)))))


def _check_correctable(design: Design) -> None:
    count, unit = independent_units(design.data)
    remedy = 'or take every game as independent with dependence="independent" (--dependence).'
    if count < 2:
        raise InputError(
            f"The data has one {unit}, so it cannot show how results vary from {unit} to {unit}. "
            f"Add {unit}s, {remedy}"
        )
