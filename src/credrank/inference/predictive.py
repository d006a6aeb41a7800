"""A predictive check of whether one strength per player explains every pair of the win table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import chdtrc, ndtr

from credrank._display import Card, counted
from credrank._types import Floats
from credrank.data import Matches
from credrank.inference.approximation import Approximation
from credrank.inference.clusters import MatchClusters, QuestionClusters, clusters_of
from credrank.inference.mode import find_mode
from credrank.inference.pooling import Parts, split
from credrank.model.design import Design, independent_units

FLAG_BELOW = 0.05
# In games squared. A lone upset in a lopsided pair has a huge z, and would drown real signals.
MIN_VARIANCE = 1
_SLIGHT_MISFIT = 0.03
# The replicates of responses take so many pairs, and about so many questions, at a time.
_BLOCK = 512
_PAIR_COLUMNS = ["a", "b", "games", "wins", "expected", "z", "p_value"]
_CYCLE_COLUMNS = ["a", "b", "c", "weakest_z", "intransitive"]


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Card):
    """How far the decisive games of each pair lie from what the fit predicts.

    Attributes
    ----------
    p_value : float
        The share of replicated tables that fit at least as badly over all pairs. NaN where no
        pair has enough games, or where the strengths can match any table.
    pairs : DataFrame
        The worst first. `a` won more often against `b` than expected; `z` is that excess in
        standard deviations, and `p_value` allows for having looked at every pair.
    cycles : DataFrame
        Triples around the flagged pairs in which `a` does better than expected against `b`,
        `b` against `c`, and `c` against `a`. `intransitive` marks those in which each also
        won most of those games. With categories, both tables also have a `category`.
    """

    p_value: float
    pairs: pd.DataFrame
    cycles: pd.DataFrame

    def describe(self) -> str:
        """Give the verdict in a sentence."""
        if np.isnan(self.p_value):
            return "Too few pairs have enough games to check the fit."
        small = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        model = "One strength per player" + " and category" * ("category" in self.pairs)
        flagged = int((self.pairs["p_value"] < FLAG_BELOW).sum())
        if self.p_value >= FLAG_BELOW and not flagged:
            return f"{model} explains the win table (p = {self.p_value:.2f})."
        # With enough games any misfit is certain, so its size decides the wording.
        misfit = _typical_misfit(self.pairs)
        verb = "comes close to" if misfit < _SLIGHT_MISFIT else "does not fully explain"
        size = "under 0.1" if misfit < 0.001 else f"about {100 * misfit:.1f}"
        return (
            f"{model} {verb} the win table: beyond chance, it misses a typical pair's share of the "
            f"wins by {size} percentage points ({small}); {counted(flagged, 'pair')} of "
            f"{len(self.pairs):,} stood out."
        )

    def _card(self) -> tuple[str, pd.DataFrame | None, Sequence[str]]:
        cycles = [
            f"Cycle: {a!r} over {b!r}, {b!r} over {c!r}, {c!r} over {a!r}, beyond expectation."
            for a, b, c in self.cycles[["a", "b", "c"]].head(3).to_numpy()
        ]
        return self.describe(), self.pairs if len(self.pairs) else None, cycles


def check(
    design: Design, approximation: Approximation, draws: Floats, seed: int
) -> PredictiveCheck:
    """Compare each pair's residual with those of one replicated table for each draw.

    Every table, real or replicated, first loses what refitting the strengths would absorb.
    Without that step the players' shared noise swamps any misfit, and nothing is ever found.
    """
    residuals = _Residuals(design, approximation)
    rows = design.likelihood
    observed = residuals.of(*rows.decisive)
    by_question = isinstance(residuals.clusters, QuestionClusters)
    variance, sizes = (_flip_questions if by_question else _replicate)(residuals, draws, seed)
    usable = residuals.usable(variance)
    z = observed[usable] / np.sqrt((variance + residuals.unseen_variance(observed))[usable])
    largest, total = np.sort(sizes)

    def tail(ordered: Floats, value: Any) -> Any:
        below = np.searchsorted(ordered, value * (1 - 1e-5) - 1e-9)  # a tie counts, if rounded too
        return (len(ordered) - below + 1) / (len(ordered) + 1)

    data = design.data
    names, ahead = (
        np.array(data.sides if isinstance(data, Matches) else data.players, object),
        z >= 0,
    )
    a, b = (side[usable] for side in residuals.sides)
    wins, losses = (residuals.by_pair(count)[usable] for count in rows.decisive)
    pairs = pd.DataFrame(
        {
            "a": names[np.where(ahead, a, b)],
            "b": names[np.where(ahead, b, a)],
            "games": wins + losses,
            "wins": np.where(ahead, wins, losses),
            "expected": np.where(ahead, wins, losses) - np.abs(observed[usable]),
            "z": np.abs(z),
            "p_value": tail(largest, np.abs(z)),
        }
    ).sort_values("z", ascending=False, ignore_index=True)
    p_value = float(tail(total, z @ z)) if usable.any() else np.nan
    return PredictiveCheck(p_value, pairs, _cycles(pairs))


def check_categories(
    design: Design, approximation: Approximation, draws: Floats, seed: int
) -> PredictiveCheck:
    """Check each category by itself, and combine the checks, which share no games."""
    parts, checks = Parts(design, approximation.variances), {}
    modes = parts.points(approximation.mode)
    shared, own = split(design.layout, draws)
    for at, part in design.parts.items():
        if independent_units(part.data)[0] > 1 and len(part.likelihood.a):
            points = shared + np.pad(own[at], ((0, 0), (0, shared.shape[1] - parts.players)))
            found = check(
                part, Approximation(modes[at], approximation.variances), points, seed + at
            )
            if not np.isnan(found.p_value):
                checks[parts.term.labels[at]] = found
    if not checks:
        return PredictiveCheck(
            np.nan,
            pd.DataFrame(columns=["category", *_PAIR_COLUMNS]),
            pd.DataFrame(columns=_CYCLE_COLUMNS),
        )
    pairs = pd.concat(
        [each.pairs.assign(category=name) for name, each in checks.items()], ignore_index=True
    )
    # Past the largest replicate only the normal tail can say how far, and so outlast the allowance.
    tail = 2 * ndtr(-pairs["z"]) * pairs.groupby("category")["z"].transform("size")
    beyond = pairs["p_value"] <= 1 / (len(draws) + 1) + 1e-12
    pairs["p_value"] = 1 - (
        1 - pairs["p_value"].mask(beyond, np.minimum(pairs["p_value"], tail))
    ) ** len(checks)
    pairs = pairs.sort_values("z", ascending=False, ignore_index=True)
    cycles = pd.concat(
        [_cycles(own).assign(category=name) for name, own in pairs.groupby("category")]
    )
    # Fisher's method.
    p_value = chdtrc(2 * len(checks), -2 * np.log([each.p_value for each in checks.values()]).sum())
    return PredictiveCheck(
        float(p_value), pairs, cycles.sort_values("weakest_z", ascending=False, ignore_index=True)
    )


class _Residuals:
    """Wins less expected wins by pair, after a Newton step that refits the parameters."""

    def __init__(self, design: Design, approximation: Approximation) -> None:
        self.rows = rows = design.likelihood
        self.clusters = clusters_of(design)
        self.decisive = np.add(*rows.decisive)
        # Under a prior this wide, its pull on the strengths does not pass for misfit.
        wide = approximation.variances | {rows.layout.strength.name: 100.0}
        self.mode = find_mode(rows, approximation.mode, 1.0, wide)
        self.chance = rows.decisive_chances(self.mode)
        self.curvature = self.decisive * self.chance * (1 - self.chance)
        information = rows.contrasts.T @ (sparse.diags_array(self.curvature) @ rows.contrasts)
        ridge = sparse.diags_array(1e-10 * information.diagonal() + 1e-10)
        self.factor = linalg.cho_factor((information + ridge).toarray(), overwrite_a=True)
        self.pair, keys = pd.factorize(rows.a.astype(np.int64) * rows.slots + rows.b)
        self.sides = np.divmod(keys, rows.slots)
        self.binomial_variance = self.by_pair(self.curvature)

    def by_pair(self, values: Floats) -> Floats:
        return np.bincount(self.pair, values).astype(np.float64)

    def usable(self, variance: Floats, pairs: slice = slice(None)) -> NDArray[np.bool_]:
        return (self.binomial_variance[pairs] >= MIN_VARIANCE) & (variance > 1e-9)

    def of(self, wins: Floats, losses: Floats) -> Floats:
        return self._refitted(wins * (1 - self.chance) - losses * self.chance)

    def unseen_variance(self, observed: Floats) -> Floats:
        """Stand in for upsets that by luck did not happen, and so cannot change sign."""
        if self.clusters is None:
            return np.zeros_like(observed)
        games = np.maximum(self.by_pair(self.decisive), 1e-12)
        lean = self.by_pair(self.decisive * (2 * self.chance - 1)) / games
        return np.maximum(observed * lean, 0)

    def replicated(self, draws: Floats, seed: int) -> Iterator[Floats]:
        rng = np.random.default_rng(seed)
        whole = np.ceil(self.decisive).astype(np.int64)
        shrink = np.sqrt(self.decisive / np.maximum(whole, 1))
        for parameters in draws:
            if self.clusters is None:
                chance = self.rows.decisive_chances(parameters)
                yield self._refitted((rng.binomial(whole, chance) - whole * chance) * shrink)
            else:
                # The model does not say how a cluster's games hang together, so whole clusters'
                # residuals are kept, and only their signs are drawn.
                signs = rng.choice(np.array([-1.0, 1.0]), self.clusters.tally.clusters)
                yield self.of(*cast(MatchClusters, self.clusters).recount(signs))

    def _refitted(self, residual: Floats) -> Floats:
        step = linalg.cho_solve(self.factor, self.rows.contrasts.T @ residual, check_finite=False)
        return self.by_pair(residual - self.curvature * (self.rows.contrasts @ step))


def _typical_misfit(pairs: pd.DataFrame) -> float:
    """Return the root mean square error of a share of wins, by game, less what chance adds."""
    pairs = pairs[pairs["z"] > 0]
    excess = (pairs["wins"] - pairs["expected"]) ** 2 * (1 - pairs["z"] ** -2) / pairs["games"]
    return float(np.sqrt(max(excess.sum(), 0) / max(pairs["games"].sum(), 1)))


def _replicate(residuals: _Residuals, draws: Floats, seed: int) -> tuple[Floats, Floats]:
    """Return each pair's variance, and each replicate's largest |z| and sum of squared z."""
    # Two passes over the same replicates, since all of them may not fit in memory.
    variance = np.zeros_like(residuals.binomial_variance)
    for replicate in residuals.replicated(draws, seed):
        variance += replicate**2 / len(draws)
    usable = residuals.usable(variance)
    scale = np.sqrt(variance[usable])
    sizes = [
        (np.abs(each := replicate[usable] / scale).max(initial=0), each @ each)
        for replicate in residuals.replicated(draws, seed)
    ]
    return variance, np.transpose(sizes)


def _flip_questions(residuals: _Residuals, draws: Floats, seed: int) -> tuple[Floats, Floats]:
    """Do the same for responses, whose rows are the pairs, with all replicates at once.

    A replicate sums the clusters' residuals with random signs. So all replicates are one matrix
    product, and their variance is exactly the sum of the squares.
    """
    rows, clusters, count = residuals.rows, cast(QuestionClusters, residuals.clusters), len(draws)
    cells = _BLOCK * clusters.contests.size // clusters.membership.shape[1]
    # How far each cluster moves each strength in the refit.
    steps = np.hstack(
        [
            rows.layout.slot_map
            @ linalg.cho_solve(residuals.factor, block.scores(residuals.mode).T, check_finite=False)
            for block in clusters.blocks()
        ]
    )
    variance, (largest, total) = np.zeros(len(rows.a)), np.zeros((2, count))
    for start in range(0, len(variance), _BLOCK):
        pairs, rng, done = slice(start, start + _BLOCK), np.random.default_rng(seed), 0
        replicates = np.zeros((len(variance[pairs]), count), np.float32)
        for block in clusters.blocks(cells):
            own = block.surprises(pairs, residuals.chance[pairs])
            moves, done = steps[:, done : done + own.shape[1]], done + own.shape[1]
            absorbed = moves[rows.a[pairs]]
            absorbed -= moves[rows.b[pairs]]
            absorbed *= residuals.curvature[pairs, None]
            own -= absorbed
            variance[pairs] += np.einsum("ij,ij->i", own, own)
            replicates += own.astype(np.float32) @ _signs(rng, own.shape[1], count)
        usable = residuals.usable(variance[pairs], pairs)
        squares = np.square(replicates, out=replicates)
        squares *= (usable / variance[pairs].clip(1e-9)).astype(np.float32)[:, None]
        largest = np.maximum(largest, squares.max(axis=0))
        total += squares.sum(axis=0)
    return variance, np.array([np.sqrt(largest), total])


def _signs(rng: np.random.Generator, clusters: int, replicates: int) -> NDArray[np.float32]:
    words = rng.integers(2**64, size=(clusters, -(-replicates // 64)), dtype=np.uint64)
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=replicates)
    return (2 * bits.view(np.int8) - 1).astype(np.float32)


def _cycles(pairs: pd.DataFrame) -> pd.DataFrame:
    """Close each of the worst flagged pairs with the third player that best completes a loop."""
    edges = pairs.assign(majority=pairs["wins"] > pairs["games"] / 2)
    found = {}
    for first in edges[edges["p_value"] < FLAG_BELOW].head(20).itertuples():
        onward, back = edges[edges["a"] == first.b], edges[edges["b"] == first.a]
        loops = onward.merge(back, left_on="b", right_on="a")
        weakest = loops[["z_x", "z_y"]].min(axis=1).clip(upper=first.z)
        if (weakest > 2).any():
            loop = loops.loc[weakest.idxmax()]
            members = first.a, first.b, loop["b_x"]
            intransitive = bool(first.majority and loop["majority_x"] and loop["majority_y"])
            found[frozenset(members)] = (*members, weakest.max(), intransitive)
    cycles = pd.DataFrame(list(found.values()), columns=_CYCLE_COLUMNS)
    return cycles.sort_values("weakest_z", ascending=False, ignore_index=True)
