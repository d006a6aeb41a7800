"""Each pair's wins less those expected, in the data and in tables replicated from the fit."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data.limits import BLOCK_CELLS
from credrank.inference.approximation import Approximation
from credrank.inference.clusters import Clusters, MatchClusters, QuestionClusters
from credrank.inference.factor import Frontal
from credrank.inference.laplace import Laplace
from credrank.model.grouping import group_rows, marks
from credrank.model.likelihood import Likelihood

# In games squared. A lone upset in a lopsided pair has a huge z, and would drown real signals.
MIN_VARIANCE = 1
# Under a prior this wide, its pull on the strengths does not pass for misfit.
_WIDE = 10.0
# The replicates of responses take so many pairs, and about so many questions, at a time.
_BLOCK = 512


class Residuals:
    """Residuals by pair, after a Newton step that refits the parameters.

    Without that step the players' shared noise swamps any misfit, and nothing is ever found.
    """

    def __init__(self, rows: Likelihood, clusters: Clusters | None, found: Approximation) -> None:
        self.rows, self._clusters, layout = rows, clusters, rows.layout
        wide = found.scales | {layout.strength.scale_name: _WIDE}
        weights = found.weights if layout.local_terms else np.ones(1)
        laplace = Laplace(rows.weighted(weights), found.mode, wide, rough=True).move(wide)
        self._mode, self._decisive = laplace.mode, np.add(*rows.decisive)
        self._chance = rows.decisive_chances(self._mode)
        curvature = self._decisive * self._chance * (1 - self._chance)
        moves = sparse.csr_array(rows.contrasts * curvature[:, None])
        information = rows.contrasts.T @ moves
        # Local values keep their prior, or they would absorb every game.
        local = (
            np.isin(range(layout.size), layout.local_places) / weights[rows.strata.max(initial=0)]
        )
        ridge = sparse.diags_array(1e-10 * information.diagonal() + 1e-10)
        precision = information + laplace.prior * local + ridge
        self._factor = Frontal(sparse.csr_array(precision), laplace.plan.stages)
        teams = rows.slots.teams[rows.a], rows.slots.teams[rows.b]
        self._pair, examples = group_rows(teams)
        self.sides = teams[0][examples], teams[1][examples]
        self.by_pair = marks(self._pair, len(examples)).T.tocsr()
        self._row_moves, self._curvature = moves, curvature
        self._moves, self._binomial_variance = self.by_pair @ moves, self.by_pair @ curvature

    def summed(self, sums: sparse.csr_array, draws: Floats, seed: int) -> tuple[Floats, Floats]:
        """Return other sums of the rows than by pair: the data's, and (sums, replicates).

        A sum with too few games to check has NaN for its replicates, as all do for responses.
        """
        other = copy(self)
        other.by_pair, other._moves = sums, sums @ self._row_moves
        replicates = np.full((sums.shape[0], len(draws)), np.nan)
        if not isinstance(self._clusters, QuestionClusters):
            enough = (sums != 0) @ self._curvature >= MIN_VARIANCE
            every = np.hstack(list(other._replicates(self._clusters, draws, seed)))
            replicates[enough] = every[enough]
        return other.observed, replicates

    @property
    def observed(self) -> Floats:
        """The data's own."""
        wins, losses = self.rows.decisive
        return self._of(wins[:, None], losses[:, None])[:, 0]

    def usable(self, variance: Floats, pairs: slice = slice(None)) -> NDArray[np.bool_]:
        """Mark the pairs that have enough games to be checked."""
        return (self._binomial_variance[pairs] >= MIN_VARIANCE) & (variance > 1e-9)

    def unseen_variance(self, observed: Floats) -> Floats:
        """Stand in for upsets that by luck did not happen, and so cannot change sign."""
        if self._clusters is None:
            return np.zeros_like(observed)
        games = np.maximum(self.by_pair @ self._decisive, 1e-12)
        edge = self.by_pair @ (self._decisive * (2 * self._chance - 1)) / games
        return np.maximum(observed * edge, 0)

    def replicate(self, draws: Floats, seed: int) -> tuple[Floats, Floats]:
        """Return each pair's variance, and each replicate's largest |z| and sum of squared z."""
        clusters = self._clusters
        if isinstance(clusters, QuestionClusters):
            return self._flip_questions(clusters, len(draws), seed)
        # Two passes over the same replicates, since all of them may not fit in memory.
        variance = np.zeros_like(self._binomial_variance)
        for some in self._replicates(clusters, draws, seed):
            variance += (some**2).sum(axis=1) / len(draws)
        usable = self.usable(variance)
        replicates = self._replicates(clusters, draws, seed)
        squares = (some[usable] ** 2 / variance[usable, None] for some in replicates)
        sizes = [[each.max(axis=0, initial=0) ** 0.5, each.sum(axis=0)] for each in squares]
        return variance, np.hstack(sizes)

    def _of(self, wins: Floats, losses: Floats) -> Floats:
        chance = self._chance[:, None]
        return self._refitted(wins * (1 - chance) - losses * chance)

    def _refitted(self, residuals: NDArray[Any]) -> Floats:
        steps = self._factor.solve(self.rows.contrasts.T @ residuals)
        return self.by_pair @ residuals - self._moves @ steps

    def _replicates(
        self, clusters: MatchClusters | None, draws: Floats, seed: int
    ) -> Iterator[Floats]:
        rng, whole = np.random.default_rng(seed), np.ceil(self._decisive).astype(np.int64)
        shrink = np.sqrt(self._decisive / np.maximum(whole, 1))
        size = max(len(self.rows), clusters.count if clusters else 0)
        for some in np.array_split(draws, min(size * len(draws) // BLOCK_CELLS + 1, len(draws))):
            if clusters is None:
                chances = np.array([self.rows.decisive_chances(each) for each in some])
                yield self._refitted(((rng.binomial(whole, chances) - whole * chances) * shrink).T)
            else:
                # The model does not say how a cluster's games hang together, so whole clusters'
                # residuals are kept, and only their signs are drawn.
                yield self._of(*clusters.recount(_signs(rng, clusters.count, len(some))))

    def _flip_questions(
        self, clusters: QuestionClusters, count: int, seed: int
    ) -> tuple[Floats, Floats]:
        """Do the same for responses, with all replicates at once.

        A replicate sums the clusters' residuals with random signs. So all replicates are one matrix
        product, and their variance is exactly the sum of the squares.
        """
        rows, slopes = self.rows, self.rows.slopes(self._mode)
        cells = _BLOCK * clusters.contests.size // clusters.membership.shape[1]
        # How far each cluster moves each parameter in the refit.
        scores = (block.scores(slopes) for block in clusters.blocks(cells))
        steps = [self._factor.solve(basis.T @ matrix.T) for matrix, basis in scores]
        parts = np.unique(clusters.parts)
        places = self._pair, np.searchsorted(parts, rows.slots.parts[rows.a])
        chances = sparse.csr_array((self._chance, places), (len(self.sides[0]), len(parts)))
        variance, (largest, total) = np.zeros(chances.shape[0]), np.zeros((2, count))
        for start in range(0, len(variance), _BLOCK):
            pairs, rng = slice(start, start + _BLOCK), np.random.default_rng(seed)
            (a, b), moves = (side[pairs] for side in self.sides), self._moves[pairs]
            replicates, by_part = np.zeros((len(a), count), np.float32), chances[pairs].toarray()
            for block, step in zip(clusters.blocks(cells), steps, strict=True):
                own_parts = block.parts if np.ptp(block.parts) else block.parts[:1]
                own = block.surprises(a, b, by_part[:, np.searchsorted(parts, own_parts)])
                own -= moves @ step
                variance[pairs] += np.einsum("ij,ij->i", own, own)
                replicates += own.astype(np.float32) @ _signs(rng, own.shape[1], count)
            usable = self.usable(variance[pairs], pairs)
            squares = np.square(replicates, out=replicates)
            squares *= (usable / variance[pairs].clip(1e-9)).astype(np.float32)[:, None]
            largest = np.maximum(largest, squares.max(axis=0))
            total += squares.sum(axis=0)
        return variance, np.array([np.sqrt(largest), total])


def _signs(rng: np.random.Generator, clusters: int, replicates: int) -> NDArray[np.float32]:
    words = rng.integers(2**64, size=(clusters, -(-replicates // 64)), dtype=np.uint64)
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=replicates)
    return (2 * bits.view(np.int8) - 1).astype(np.float32)
