"""What a reader of a fit should know, as plain sentences."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri

from credrank._display import counted, joined, listed
from credrank._notes import CLUSTERED, LIKELY_CLUSTER, Note, warning, warnings_among
from credrank.data import (
    Data,
    Responses,
    count_ties,
    from_responses,
    has_partial_credit,
    independent_units,
)
from credrank.data.limits import MAX_SQUARE_PLAYERS
from credrank.data.seating import lists_winner_first
from credrank.data.teams import inseparable
from credrank.inference.clusters import clusters_of
from credrank.inference.correction import effective_clusters, exposure
from credrank.inference.identification import Identification
from credrank.model.design import Design
from credrank.model.likelihood import Likelihood

MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_SKEW, MAX_LARGEST_SKEW = 0.5, 1.5
FEW_CLUSTERS = 30
# The advice after poor mixing, and the end of the sentence about divergences.
FIT_REMEDIES = (
    "Raise draws and tune (--draws, --tune) before relying on this fit.",
    " even with small steps, so the intervals may be biased. Raise tune, or fix prior_sd near 1.",
)
OWN_MODEL_REMEDIES = (
    "Sample for longer before relying on this ranking.",
    ", so the intervals may be biased. Raise target_accept, or write the model non-centred.",
)


def scope(design: Design) -> str:
    """Say what the intervals apply to."""
    if not design.corrected:
        return "The intervals apply to new games like these, each taken as independent."
    count, unit = independent_units(design.data)
    new = "questions" if design.data.unit == "question" else "matches"
    new = f"clusters of {new}" if unit == "cluster" else new
    if (other := design.data.crossed_clusters) is not None:
        return (
            f"The intervals apply to new {new} of both kinds, like the {count:,} and the "
            f"{other.max() + 1:,} in the data."
        )
    return f"The intervals apply to new {new} like the {count:,} in the data."


def notes(design: Design, correction: str) -> list[str]:
    """Say what the intervals apply to, what any correction did, and what was left out."""
    data, sentences = design.data, [scope(design)]
    if design.corrected:
        unit = independent_units(data)[1]
        cause = f"Games that share a {unit} are not independent."
        if has_partial_credit(data) and unit == "question":
            cause = f"{cause[:-1]}, and partial credit does not vary as right and wrong do."
        if unit == "game":
            kind = "Soft" if data.weights is None else "Weighted"
            cause = f"{kind} results do not vary as plain wins do."
        sentences.append(f"{cause} {correction}")
    sentences += [note.text for note in data.findings if note.code in (CLUSTERED, LIKELY_CLUSTER)]
    if lists_winner_first(data) and not design.spec.order_effect:
        sentences.append(
            "Side a nearly always wins, whoever it is, so the log is taken to list winners first. "
            "If instead a judge always picks the first side, its votes say nothing of the players."
        )
    if data.grades is not None and len(design.family.outcomes) <= 3:
        sentences.append(f'A win counts as one, whatever its grade, by ties="{design.spec.ties}".')
    if not from_responses(data) and not design.family.counts_ties and (ties := count_ties(data)):
        sentences.append(f'{counted(ties, "tie")} left out, by ties="{design.spec.ties}".')
    return sentences


def highest_r_hat(chains: int, draws: int, players: int) -> float:
    """Return the bar for R-hat. In the widest fields, somebody passes the usual one by chance."""
    if players <= MAX_SQUARE_PLAYERS:
        return MAX_R_HAT
    freedom = 2 * chains - 1  # of the halves' means; their draws count as half as many
    return max(MAX_R_HAT, round(1 + (2 * chdtri(freedom, 0.01 / players) / freedom - 1) / draws, 3))


def convergence_warnings(checks: pd.Series, remedies: tuple[str, str], bar: float) -> Iterator[str]:
    """Judge the sampler's run."""
    remedy, after_divergences = remedies
    if "skew" in checks:
        remedy = "Raise draws (--draws)."
        if not checks["skew"] <= MAX_SKEW:
            yield (
                "The posterior is too lopsided for a normal approximation: its means lie "
                f"{checks['skew']:.2f} standard deviations from its mode, and should be within "
                f'{MAX_SKEW}. Use engine="compiled" or "pymc" if the data allows; for a dynamic '
                "fit, give a longer period."
            )
        elif checks.get("largest_skew", 0) > MAX_LARGEST_SKEW:
            yield (
                "Some player's posterior is too lopsided for a normal approximation, as when it "
                "never lost and the prior is wide, so its interval is rough. Use "
                'engine="compiled" or "pymc" if the data allows.'
            )
    elif np.isnan(checks["r_hat"]):
        yield f"The sampler did not converge: R-hat cannot be computed from its draws. {remedy}"
    elif checks["r_hat"] > bar:
        yield (
            f"The sampler did not converge: R-hat reaches {checks['r_hat']:.3f}, and should be "
            f"at most {bar}. {remedy}"
        )
    if checks["ess_bulk"] < MIN_ESS:
        yield (
            f"Too few effective draws for stable intervals: the ESS falls to "
            f"{checks['ess_bulk']:.0f}, and should be at least {MIN_ESS}. {remedy}"
        )
    if checks["divergences"]:
        yield (f"The sampler had {counted(checks['divergences'], 'divergence')}{after_divergences}")


def data_warnings(design: Design, identified: Identification) -> Iterator[Note]:
    """Point out what in the data limits the ranking."""
    rows, names = design.likelihood, np.array(design.data.players, dtype=object)
    yield from warnings_among(design.data.findings)
    if not np.any(rows.decisive):
        yield warning(
            "no-decisive-game", "There is no decisive game, so the data does not order the players."
        )
    if not len(rows.a):
        yield warning("prior-alone", "The result is the prior alone.")
    else:
        if not rows.active.all():
            idle = names[~rows.active]
            said = "only the prior places them"
            if design.guides:
                said = "the trusted judges saw none, and any bias of the others cannot be seen"
            yield warning("no-games", f"No games for {listed(idle)}: {said}.", idle)
        yield from _unidentified(design, identified, names)
        yield from _unbounded(rows, names)
        yield from _inseparable(design.data, names)
    asked = design.data.schema.of("covariates")
    if asked and not design.layout.columns:
        yield warning(
            "unused-covariates",
            f"The data was read with the covariates {listed(asked)}, but this fit uses none. "
            "To allow for them, pass covariates= to fit as well.",
        )
    yield from _duplicates(design.data, rows)


def _first_of(groups: list[str], total: int) -> str:
    """Join the first few groups of players, and count the rest."""
    rest = [f"and {counted(total - len(groups), 'more group')}"] if total > len(groups) else []
    return "; ".join([*groups, *rest])


def _unidentified(
    design: Design, identified: Identification, names: NDArray[np.object_]
) -> Iterator[Note]:
    labels, split = identified.groups, identified.split
    if unmeasured := list(compress(design.game_effects, identified.unmeasured)):
        cause = (
            "from the players' strengths, as when one player is always first"
            if split
            else "from the rest of the model, as when a covariate repeats another"
        )
        yield warning(
            "inseparable-effects",
            f"The games cannot separate {joined(unmeasured)} {cause}. Only the prior "
            "does, and more games of the same kind will not help.",
        )
    numbers = np.unique(labels[design.likelihood.active])
    if len(numbers) > 1:
        shown = [f"group {n}: {listed(names[labels == n], 4)}" for n in numbers[:5]]
        apart = "the games cannot compare" if split else "never meet"
        yield warning(
            "groups-apart",
            f"The players form {len(numbers):,} groups that {apart} "
            f"({_first_of(shown, len(numbers))}). Their order across groups rests on the prior "
            "alone.",
            names[labels != numbers[0]],
        )


def _unbounded(rows: Likelihood, names: NDArray[np.object_]) -> Iterator[Note]:
    links = rows.links
    _, labels = connected_components(links, connection="strong")
    crossing = labels[links.row] != labels[links.col]
    wins = np.isin(labels, labels[links.row[crossing]])
    loses = np.isin(labels, labels[links.col[crossing]])
    sizes = np.bincount(labels)[labels]
    for alone, verb, side in ((wins & ~loses, "won", "high"), (loses & ~wins, "lost", "low")):
        bound = f"so only the prior bounds how {side} they go."
        if (single := alone & (sizes == 1)).any():
            yield warning(
                "unbounded", f"{listed(names[single])} {verb} every game, {bound}", names[single]
            )
        if (several := alone & (sizes > 1) & (2 * sizes <= rows.active.sum())).any():
            circle = f"{listed(names[several])} {verb} every game outside their own circle"
            yield warning("unbounded", f"{circle}, {bound}", names[several])


def _inseparable(data: Data, names: NDArray[np.object_]) -> Iterator[Note]:
    if data.teams is None:
        return
    if found := inseparable(data.teams, len(names)):
        shown = [joined([repr(name) for name in names[together]]) for together in found[:3]]
        yield warning(
            "inseparable-partners",
            f"{counted(sum(map(len, found)), 'player')} never played without the same partners, "
            f"and cannot be told from them: {_first_of(shown, len(found))}. The "
            "games measure their sum, and only the prior divides it.",
        )


def _duplicates(data: Data, rows: Likelihood) -> Iterator[Note]:
    if isinstance(data, Responses):
        twins = defaultdict(list)
        for name, successes, trials in zip(data.players, data.successes, data.trials, strict=True):
            twins[sha256(successes.tobytes() + trials.tobytes()).digest()].append(name)
        if same := [listed(names) for names in twins.values() if len(names) > 1]:
            yield warning(
                "identical-scores",
                f"Identical scores on every question: {_first_of(same[:5], len(same))}. "
                "Check for duplicate rows.",
            )
        return
    counts = rows.counts.ravel()
    # Twenty counts share a factor by chance about once in a million.
    if np.count_nonzero(counts) >= 20 and not (counts % 1).any():
        factor = np.gcd.reduce(counts.astype(np.int64))
        if factor > 1:
            yield warning(
                "multiple-counts",
                f"Every count is a multiple of {factor}. If the log holds duplicate rows, "
                "the intervals are too narrow.",
            )


def dependence_warnings(design: Design, bound: str) -> Iterator[Note]:
    """Point out where games depend on each other more than the correction can measure."""
    count, unit = independent_units(design.data)
    if (clusters := clusters_of(design)) is None:
        if from_responses(design.data) or unit == "cluster":
            shared = "cluster" if unit == "cluster" else "question"
            yield warning(
                "uncorrected",
                f"Games that share a {shared} were taken as independent, so the intervals are "
                "probably too narrow. The default fit of the original data corrects for this.",
            )
        return
    if not len(design.likelihood.a):
        return
    effective = effective_clusters(clusters)
    if count < FEW_CLUSTERS:
        uneven = f", so unequal that they count as {effective:.1f}" * (effective < 0.8 * count)
        yield warning(
            "few-clusters",
            f"Only {counted(count, unit)}{uneven}: the intervals allow for that, but are rough.",
        )
    elif effective < FEW_CLUSTERS / 3:
        yield warning(
            "few-clusters",
            f"The games come mostly from about {effective:.0f} of the {counted(count, unit)}: "
            "the intervals allow for that, but are rough.",
        )
    players = exposure(clusters)
    if (
        thin := (players.clusters < min(5, effective / 2)) & (players.games_per_cluster >= 2)
    ).any():
        yield warning(
            "thin-players",
            f"The games of {listed(np.array(design.data.players)[thin])} come mostly from fewer "
            f"than 5 {unit}s: their intervals allow for that, but are rough.",
        )
    if bound == "flat":
        yield warning(
            "flat-clusters",
            f"Every {unit} gives the same result, so the dependence between games cannot be "
            "estimated, and had to be assumed.",
        )
