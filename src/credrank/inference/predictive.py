"""A predictive check of whether one strength per player explains every pair of the win table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

from credrank._display import Card, counted, joined, listed
from credrank._notes import Note, warning
from credrank._types import Floats
from credrank.data.limits import MAX_FACTOR_WORK, MAX_SQUARE_PLAYERS, check_square
from credrank.errors import InputError
from credrank.inference.approximation import Approximation
from credrank.inference.clusters import clusters_of
from credrank.inference.pooled_check import check_pooled
from credrank.inference.residuals import Residuals
from credrank.inference.run import Run
from credrank.model import periods
from credrank.model.design import Design
from credrank.model.games import CATEGORY
from credrank.model.grouping import group_rows
from credrank.model.variables import DRAWS, as_vectors

FLAG_BELOW = 0.05
_SLIGHT_MISFIT, _GROSS_MISFIT = 0.03, 0.05  # in a typical pair's share of the wins
_ENOUGH_GAMES = 5
_PAIR_COLUMNS = ["a", "b", "games", "wins", "expected", "z", "p_value"]
_CYCLE_COLUMNS = ["a", "b", "c", "weakest_z", "intransitive"]


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Card):
    """How far the decisive games of each pair lie from what the fit predicts.

    Attributes
    ----------
    p_value : float
        The share of replicated tables that fit at least as badly over all pairs. Where most games
        are of pairs with too few, `chances` and `players` count too. NaN where
        nothing can be checked, as when the strengths can match any table.
    pairs : DataFrame
        The worst first. `a` won more often against `b` than expected; `z` is that excess in
        standard deviations, and `p_value` allows for having looked at every pair.
    cycles : DataFrame
        Triples around the flagged pairs in which `a` does better than expected against `b`,
        `b` against `c`, and `c` against `a`. `intransitive` marks those in which each also
        won most of those games. With categories, both tables also have a `category`.
    chances : DataFrame
        The decisive `games` in bins by the favourite's `forecast` chance, and the share that it
        was `observed` to win. `z` is the excess after a refit, over its `sd`; responses have none.
    players : DataFrame
        For matches, the worst first. `z` is above 0 for one that does better than expected against
        stronger sides, and worse against weaker. `p_value` allows for the number of players.
    """

    p_value: float
    pairs: pd.DataFrame
    cycles: pd.DataFrame
    told_apart: tuple[str, ...] = ()  # the labels under which a player has other strengths
    chances: pd.DataFrame = field(default_factory=pd.DataFrame)
    players: pd.DataFrame = field(default_factory=pd.DataFrame)
    pooled: bool = False  # whether those two give the p-value

    def describe(self) -> str:
        """Give the verdict in a sentence."""
        if np.isnan(self.p_value):
            return "Too few pairs have enough games to check the fit."
        small = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        model = f"One strength per {joined(['player', *self.told_apart])}"
        if self.pooled:
            return self._of_pooled(model, small)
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

    def _of_pooled(self, model: str, small: str) -> str:
        how = "by forecast chance and by player, since pairs have few games"
        if self.p_value >= FLAG_BELOW:
            return f"{model} explains the results {how} (p = {self.p_value:.2f})."
        odd = self.players.index[self.players["p_value"] < FLAG_BELOW]
        cause = "Favourites do not win as often as forecast at every chance."
        if len(odd):
            cause = (
                f"The other side's strength matters unusually much or little to {listed(odd, 3)}."
            )
        return f"{model} does not fully explain the results {how} ({small}). {cause}"

    def _card(self) -> tuple[str, pd.DataFrame | None, Sequence[str]]:
        cycles = [
            f"Cycle: {a!r} over {b!r}, {b!r} over {c!r}, {c!r} over {a!r}, beyond expectation."
            for a, b, c in self.cycles[["a", "b", "c"]].head(3).to_numpy()
        ]
        table = self.chances if self.pooled else self.pairs
        return self.describe(), table if len(table) else None, cycles


def check_run(run: Run, replicates: int) -> PredictiveCheck:
    """Check a fit, with one replicate for each of some evenly spaced draws."""
    chains, draws = (run.posterior.sizes[dim] for dim in DRAWS)
    picked = np.arange(0, chains * draws, max(chains * draws // replicates, 1))[:replicates]
    some = run.posterior.isel(chain=("kept", picked // draws), draw=("kept", picked % draws))
    return check(run.design, run.approximation, as_vectors(run.design.layout, some), run.seed)


def gross_misfit(run: Run) -> Iterator[Note]:
    """Warn where the fit is far off. The full check runs only if the mode's residuals are large."""
    rows = run.design.likelihood
    teams = rows.slots.teams
    pair = group_rows([rows.strata, teams[rows.a], teams[rows.b]])[0]
    (won, lost), chance = rows.decisive, rows.decisive_chances(run.approximation.mode)
    games, excess, variance = (
        np.bincount(pair, each)
        for each in (won + lost, won - (won + lost) * chance, (won + lost) * chance * (1 - chance))
    )
    often = games >= _ENOUGH_GAMES
    beyond_chance = ((excess**2 - variance)[often] / games[often]).sum()
    if beyond_chance <= _GROSS_MISFIT**2 * games.sum() or not _is_affordable(run.design):
        return
    found = check_run(run, 500)
    sure = found.p_value < 0.003 or found.pairs["p_value"].min() < 0.003
    if len(found.pairs) and sure and _typical_misfit(found.pairs) > _GROSS_MISFIT:
        worst = found.pairs.iloc[0]
        cycles = found.cycles[found.cycles["intransitive"]]
        circle = [
            f"{c.a!r} beats {c.b!r}, which beats {c.c!r}, which beats it. "
            for c in cycles.itertuples()
        ]
        yield warning(
            "misfit",
            f"One strength per player cannot describe these results: {worst['a']!r} won "
            f"{worst['wins']:,.0f} of {worst['games']:,.0f} against {worst['b']!r}, and the fit "
            f"expects {worst['expected']:,.0f}. {''.join(circle[:1])}The ranking is an average "
            "over opponents, and forecasts a given pair badly; predictive_check() lists the pairs.",
        )


def _is_affordable(design: Design) -> bool:
    """Tell whether the exact factor, which the residuals need, can be formed."""
    data, period = design.data, design.spec.period
    work = periods.factor_work(data, period) if period else 0
    return len(data.players) <= MAX_SQUARE_PLAYERS and work <= MAX_FACTOR_WORK


def check(
    design: Design, approximation: Approximation, draws: Floats, seed: int
) -> PredictiveCheck:
    """Check the model or, with categories, each by itself; those checks share no games."""
    check_square(len(design.data.players), "The predictive check", "Fit a part from data.select.")
    if not _is_affordable(design):
        raise InputError(
            "Too many players are active at once for the predictive check of a dynamic fit. Fit a "
            "part from data.select."
        )
    data, clusters, rows = design.data, clusters_of(design), design.likelihood
    names = np.array(data.sides, object)
    labels = tuple(dict.fromkeys(str(term.label) for term in design.layout.local_terms))
    if not np.any(rows.decisive):
        return replace(_combined({}, len(draws)), told_apart=labels)
    residuals = Residuals(rows, clusters, approximation)

    def whole(found: PredictiveCheck) -> PredictiveCheck:
        chances, players, p_value = check_pooled(residuals, approximation.mode, draws, seed)
        if np.isfinite(p_value) and found.pairs["games"].sum() < chances["games"].sum() / 2:
            by_pair = found.p_value <= p_value  # and if both are tried, each counts half
            least = min(np.fmin(found.p_value, p_value) * (2 if len(found.pairs) else 1), 1)
            found = replace(found, p_value=float(least), pooled=not by_pair)
        return replace(found, told_apart=labels, chances=chances, players=players)

    if CATEGORY not in design.layout.labels:
        return whole(_check(residuals, names, draws, seed))
    checks = {}
    for at in np.unique(rows.strata).tolist():
        own = clusters and clusters.of_stratum(at)
        if own is None or own.count > 1:
            found = _check(
                Residuals(rows.of_stratum(at), own, approximation), names, draws, seed + at
            )
            if not np.isnan(found.p_value):
                checks[design.layout.coords[CATEGORY][at]] = found
    return whole(_combined(checks, len(draws)))


def _check(residuals: Residuals, names: NDArray[Any], draws: Floats, seed: int) -> PredictiveCheck:
    """Compare each pair's residual with those of one replicated table for each draw."""
    observed = residuals.observed
    variance, sizes = residuals.replicate(draws, seed)
    usable = residuals.usable(variance)
    z = observed[usable] / np.sqrt((variance + residuals.unseen_variance(observed))[usable])
    largest, total = np.sort(sizes)

    def tail(ordered: Floats, value: Any) -> Any:
        below = np.searchsorted(ordered, value * (1 - 1e-5) - 1e-9)  # a tie counts, if rounded too
        return (len(ordered) - below + 1) / (len(ordered) + 1)

    ahead = z >= 0
    a, b = (side[usable] for side in residuals.sides)
    wins, losses = ((residuals.by_pair @ count)[usable] for count in residuals.rows.decisive)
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


def _combined(checks: dict[str, PredictiveCheck], replicates: int) -> PredictiveCheck:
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
    beyond = pairs["p_value"] <= 1 / (replicates + 1) + 1e-12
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


def _typical_misfit(pairs: pd.DataFrame) -> float:
    """Return the root mean square error of a share of wins, by game, less what chance adds."""
    pairs = pairs[pairs["z"] > 0]
    excess = (pairs["wins"] - pairs["expected"]) ** 2 * (1 - pairs["z"] ** -2) / pairs["games"]
    return float(np.sqrt(max(excess.sum(), 0) / max(pairs["games"].sum(), 1)))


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
