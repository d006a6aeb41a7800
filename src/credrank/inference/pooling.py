"""The mode, the scales and the correction of a model with categories, a block at a time.

models/README.md derives it. Each category is weighed as a fit of its own would be.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credrank._types import Floats
from credrank.inference import correction
from credrank.inference.arrow import Arrow
from credrank.inference.clusters import Clusters, clusters_of
from credrank.inference.lean import Lean
from credrank.inference.mode import Variances, ascend
from credrank.model.design import Design, independent_units
from credrank.model.layout import Layout
from credrank.model.terms.base import VARIANCE_SHAPE, SlotTerm

# The deviations' common variance is InverseGamma(shape, rate): a scale near 0.3, held loosely.
COMMON_SHAPE, COMMON_RATE = 1.0, 0.1
# The whole data's dependence counts for this many of a category's own clusters.
PRIOR_CLUSTERS = 10
_FEWEST_CLUSTERS = 5
_OUTLIER = 2.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Pooling:
    """The constants that categories add to an approximation."""

    weights: Floats  # of each category's likelihood
    variance_rate: float  # of the prior on each category's variance
    # The reshaping's parts; the rest is the approximation's own, of the shared parameters.
    coupling: Floats | None = None
    stretch: Floats | None = None
    feedback: Floats | None = None
    # The deviations' lean, which follows.
    gains: Floats | None = None
    sds: Floats | None = None

    @property
    def lean(self) -> Lean:
        """That lean, for arrays of (categories, draws, players)."""
        gains, sds = (np.asarray(each)[:, None] for each in (self.gains, self.sds))
        return Lean(gains, sds, np.zeros((gains.shape[-1], 0)))

    def reshaped(self, shared: Any, own: Any, hub: Floats, xp: Any = np) -> tuple[Any, Any]:
        """Correct departures from the mode: (draws, shared) and (categories, draws, players)."""
        coupling, stretch, feedback = map(_turned, (self.coupling, self.stretch, self.feedback))
        free = xp.matmul(own + xp.matmul(shared, coupling), stretch)
        shared = xp.matmul(shared, hub.T.copy()) + xp.matmul(free, feedback).sum(axis=0)
        return shared, self.lean.apply(free - xp.matmul(shared, coupling))

    def unreshaped(self, shared: Floats, own: Floats, hub: Floats) -> tuple[Floats, Floats]:
        """Undo `reshaped`."""
        coupling, stretch, feedback = map(_turned, (self.coupling, self.stretch, self.feedback))
        free = self.lean.undo(own) + shared @ coupling
        shared = (shared - (free @ feedback).sum(axis=0)) @ np.linalg.inv(hub).T
        return shared, free @ np.linalg.inv(stretch) - shared @ coupling


class Parts:
    """The categories' likelihoods, each over the shared parameters."""

    def __init__(self, design: Design, variances: Variances) -> None:
        self.design, self.layout = design, design.layout
        self.term = slot_term(design.layout)
        self.count, self.players = self.term.shape
        self.prior = design.overall.layout.prior_precision(variances).toarray()

    def split(self, vector: Floats) -> tuple[Floats, Floats]:
        """Return one vector's shared parameters and deviations."""
        shared, own = split(self.layout, vector)
        return shared[0], own[:, 0]

    def join(self, shared: Floats, own: Floats) -> Floats:
        """Undo `split`."""
        return join(self.layout, shared[None], own[:, None])[0]

    def points(self, vector: Floats) -> Floats:
        """Return the parameters of each category's own likelihood."""
        shared, own = self.split(vector)
        return shared + np.pad(own, ((0, 0), (0, len(shared) - self.players)))

    def information(self, vector: Floats, weights: Floats) -> Floats:
        """Return each category's weighted information."""
        matrices, points = np.zeros((self.count, *self.prior.shape)), self.points(vector)
        for at, part in self.design.parts.items():
            matrices[at] = weights[at] * part.likelihood.information(points[at]).toarray()
        return matrices

    def precision(self, matrices: Floats, variances: Floats) -> Arrow:
        """Add the prior to such matrices."""
        return Arrow.of(matrices, self.prior, variances, self.players)

    def step(self, vector: Floats, weights: Floats, variances: Floats) -> tuple[Floats, Arrow]:
        """Take one step of Fisher scoring, and return the precision from before it too."""
        parts = self.design.parts.items()

        def height(vector: Floats) -> float:
            (shared, own), points = self.split(vector), self.points(vector)
            fit = sum(weights[at] * part.likelihood.value(points[at]) for at, part in parts)
            return float(
                fit - (shared @ self.prior @ shared + (own**2).sum(1) @ (1 / variances)) / 2
            )

        (shared, own), points = self.split(vector), self.points(vector)
        slopes = np.zeros_like(points)
        for at, part in parts:
            slopes[at] = weights[at] * part.likelihood.gradient(points[at])
        arrow = self.precision(self.information(vector, weights), variances)
        steps = arrow.solve(
            slopes.sum(axis=0) - self.prior @ shared,
            slopes[:, : self.players] - own / variances[:, None],
        )
        moved = ascend(height, vector, self.join(*steps), height(vector))
        return (vector if moved is None else moved[0]), arrow


def slot_term(layout: Layout) -> SlotTerm:
    """Return the categories' term of a layout that has one."""
    assert layout.slot_term is not None
    return layout.slot_term


def split(layout: Layout, vectors: Any) -> tuple[Any, Any]:
    """Part vectors into (draws, shared) and (categories, draws, players)."""
    term, rows = slot_term(layout), vectors.reshape((-1, layout.size))
    own = rows[:, layout.places[term.name]].reshape((-1, *term.shape))
    return rows[:, layout.shared_places], own.swapaxes(0, 1)


def join(layout: Layout, shared: Any, own: Any, xp: Any = np) -> Any:
    """Undo `split`, to (draws, parameters)."""
    term = slot_term(layout)
    start, deviations = layout.places[term.name].start, own.swapaxes(0, 1).reshape((-1, term.size))
    return xp.concatenate([shared[:, :start], deviations, shared[:, start:]], axis=1)


def pool(
    design: Design, start: Floats, weight: float, shared_variances: Variances
) -> tuple[Floats, Floats, Pooling, Floats | None, Lean | None]:
    """From the fit without categories, find the mode, the variances and the correction.

    The last two results are the reshaping and the lean of the shared parameters.
    """
    parts = Parts(design, shared_variances)
    clusters = _own_clusters(design)
    mode = parts.join(start, np.zeros(parts.term.shape))
    weights, shapes = np.full(parts.count, weight), dict[int, tuple[float, Floats]]()
    common, relative = COMMON_RATE / COMMON_SHAPE, np.ones(parts.count)
    for turn in range(40):
        before, variances = mode, common * relative
        mode, arrow = parts.step(mode, weights, variances)
        # MacKay's updates, which unlike expectation-maximisation stay quick on weak data.
        squares = (parts.split(mode)[1] ** 2).sum(axis=1)
        measured = parts.players - arrow.block_variances().sum(axis=1) / variances
        common = (2 * COMMON_RATE + (squares / relative).sum()) / (
            2 * COMMON_SHAPE + measured.sum()
        )
        relative = (2 * VARIANCE_SHAPE + squares / common) / (2 * VARIANCE_SHAPE + measured)
        if turn in (1, 4):  # weighing is slow, and hardly depends on the last digits of the mode
            weights, shapes = _weigh(clusters, parts.points(mode), weight)
        settled = np.allclose(common * relative, variances, rtol=0.02, atol=0)
        if turn > 4 and settled and np.abs(mode - before).max() < 0.01:
            break
    variances, pooling = common * relative, Pooling(weights, float(VARIANCE_SHAPE * common))
    mode = parts.step(mode, weights, variances)[0]
    if not design.corrected:
        return mode, variances, pooling, None, None
    return mode, variances, *_reshaping(parts, mode, variances, pooling, shapes)


def _own_clusters(design: Design) -> dict[int, Clusters]:
    """Return the clusters of the categories that have enough to show their own dependence."""
    return {
        at: clusters
        for at, part in design.parts.items()
        if independent_units(part.data)[0] >= _FEWEST_CLUSTERS and len(part.likelihood.a)
        if (clusters := clusters_of(part))
    }


def _weigh(
    clusters: dict[int, Clusters], points: Floats, overall: float
) -> tuple[Floats, dict[int, tuple[float, Floats]]]:
    """Return the weights and, where a category has a spread of its own, the trust in it and it."""
    weights, shapes = np.full(len(points), overall), {}
    for at, own in clusters.items():
        if (found := correction.weigh(own, points[at])).bound != "flat":
            evidence = correction.effective_clusters(own) - 1
            trust = evidence / (evidence + PRIOR_CLUSTERS)
            weights[at] = 1 / (trust / found.weight + (1 - trust) / overall)
            shapes[at] = trust, found.spread * weights[at] / found.weight
    return weights, shapes


def _reshaping(
    parts: Parts,
    mode: Floats,
    variances: Floats,
    pooling: Pooling,
    shapes: dict[int, tuple[float, Floats]],
) -> tuple[Pooling, Floats, Lean]:
    """Find the map from the weighted posterior's shape to the sandwich's, block by block."""
    information = parts.information(mode, pooling.weights)
    spread = information.copy()
    for at, (trust, observed) in shapes.items():
        spread[at] += trust * (observed - information[at])
    plain, wanted = (parts.precision(each, variances) for each in (information, spread))
    stretch = np.array(
        [correction.stretching(a, b - a) for a, b in zip(plain.blocks, wanted.blocks, strict=True)]
    )
    feedback = (
        np.linalg.inv(plain.marginal) @ _turned(wanted.coupling - plain.coupling) @ plain.blocks
    )
    hub = correction.stretching(plain.marginal, wanted.marginal - plain.marginal)
    lean = correction.lean(parts.split(mode)[0], plain.marginal - parts.prior, parts.prior, hub)
    gains, sds = _outliers(parts.split(mode)[1], plain.block_variances(), variances[:, None])
    return (
        Pooling(
            pooling.weights, pooling.variance_rate, plain.coupling, stretch, feedback, gains, sds
        ),
        hub,
        lean,
    )


def _outliers(deviations: Floats, posterior: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Widen the outer side of a deviation that is too large for its category's prior.

    Pooling has pulled it in by a known amount, which a specialist's interval must reach past.
    """
    from_games = np.maximum(1 - posterior / prior, 1e-9)
    surprise = deviations**2 / (prior * from_games)
    pull = deviations * (1 - from_games) / from_games
    added = (pull / 2) ** 2 * np.maximum(1 - _OUTLIER**2 / np.maximum(surprise, 1e-12), 0)
    return np.sign(deviations) * (np.sqrt(1 + added / posterior) - 1) / 2, np.sqrt(posterior)


def _turned(matrices: Any) -> Floats:
    return np.ascontiguousarray(np.swapaxes(matrices, 1, 2))
