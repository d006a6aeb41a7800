"""The settings that give every updater the posterior's games, and what they mean."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from credrank._display import joined
from credrank.data import Data, Matches, Responses, count_ties, from_responses, has_partial_credit
from credrank.data.sampling import effective_weights
from credrank.errors import InputError, check_choice
from credrank.model.design import Design
from credrank.model.families import Family
from credrank.sequential.registry import UPDATERS
from credrank.sequential.stream import TIE_POLICIES

Settings = Mapping[str, Mapping[str, Any]]


def asked_settings(
    settings: Settings | None,
    tie_handling: str | None = None,
    include: Iterable[str] | str | None = None,
) -> Settings:
    """Return what the user asked of each updater. An optional one runs only if it is named."""
    settings = {} if settings is None else settings
    if not isinstance(settings, Mapping) or not all(
        isinstance(keywords, Mapping) for keywords in settings.values()
    ):
        raise InputError(
            f"settings is {settings!r}; give keywords by updater, such as {{'elo': {{'K': 4}}}}."
        )
    check_choice("tie_handling", tie_handling, (*TIE_POLICIES, None))
    for name, keywords in settings.items():
        check_choice("A key of settings", name, UPDATERS)
        UPDATERS[name].check_names(keywords)
    several = isinstance(include, Iterable) and not isinstance(include, str)
    included = [] if include is None else [*include] if several else [include]
    for each in included:
        check_choice("include", each, UPDATERS)
    return {
        name: {"tie_handling": tie_handling, **settings.get(name, {})}
        for name, kind in UPDATERS.items()
        if not kind.optional or name in settings or name in included
    }


def completed(name: str, asked: Mapping[str, Any], data: Data, family: Family) -> dict[str, Any]:
    """Fill in the posterior's tie policy and, for an updater that takes one, the rate of draws."""
    settings = {key: value for key, value in asked.items() if value is not None}
    ties = settings.setdefault("tie_handling", "draw" if family.counts_ties else "skip")
    wants_rate = "draw_probability" in UPDATERS[name].setting_names()
    if wants_rate and ties != "skip" and "draw_margin" not in settings and not from_responses(data):
        settings.setdefault("draw_probability", tie_rate(data) if has_ties(data) else 0.0)
    return settings


def same_games_note(settings: Settings, design: Design) -> str:
    """Say whether all methods saw the same games."""
    data, counts_ties = design.data, design.family.counts_ties
    policies = {name: keywords["tie_handling"] for name, keywords in settings.items()}
    others = [
        f"{UPDATERS[name].label} with tie_handling={policy!r}"
        for name, policy in policies.items()
        if (policy == "skip") == counts_ties and has_ties(data)
    ]
    used = "wins, losses and ties" if counts_ties else "the decisive games"
    used = "shares of a win" if is_soft(data) else used
    if others:
        return (
            f"The games differ, as asked: the Bayesian fit used {used}, unlike {', '.join(others)}."
        )
    return f"Every method got the same games: {used}."


def stretch_note(stretch: Mapping[str, float], design: Design) -> list[str]:
    """Say how ties or grades were allowed for, if any rating was stretched."""
    factors = dict.fromkeys(f"{each:.2f}" for each in stretch.values() if f"{each:.2f}" != "1.00")
    if not factors:
        return []
    cause = "ties" if has_ties(design.data) else "grades"
    return [
        f"The Bayesian fit models {cause} on a scale of its own, so the updaters' ratings are "
        f"multiplied by {' or '.join(factors)} to compare like with like. That keeps "
        "each one's order."
    ]


def dynamic_note(design: Design) -> list[str]:
    """Say what moment a dynamic fit is compared at."""
    return [
        "All methods are as of the last date. By then the form of a player who has been away has "
        "faded in the Bayesian fit, while an updater keeps its last rating."
    ] * bool(design.spec.dynamic)


def like_for_like_notes(
    settings: Settings, stretch: Mapping[str, float], design: Design
) -> list[str]:
    """Say that, and what the common scale means."""
    data = design.data
    notes = [
        same_games_note(settings, design),
        "Ratings are compared in log-odds, centred on the players with games: Elo and Glicko "
        "times ln(10)/400, and TrueSkill times 1.702/(sqrt(n) beta) for n players in a game.",
    ]
    if stretched := stretch_note(stretch, design):
        notes += [
            *stretched,
            "Before that, the scales differ in meaning: an updater that counts draws learns the "
            "expected score, while the Bayesian fit models ties apart. The factor follows from "
            "that model, and is not fitted to the ratings.",
        ]
    notes += dynamic_note(design)
    if data.clusters is not None and design.corrected:
        notes.append("The Bayesian fit allows for the clusters; the updaters know nothing of them.")
    if isinstance(data, Responses) and data.trials.max() > 1 and design.corrected:
        notes.append(
            "The Bayesian fit pools a question's trials; the updaters pair them one to one."
        )
    if has_partial_credit(data):
        notes.append(
            "With partial credit the Bayesian fit counts shares of a win, while for the updaters "
            "the higher score wins outright, which tends to spread their ratings wider."
        )
    if terms := extra_terms(design):
        notes.append(f"The Bayesian fit allows for {terms}; the updaters cannot.")
    return notes


def extra_terms(design: Design) -> str:
    """Name what the model has beside strengths and ties."""
    return joined(design.game_effects)


def has_ties(data: Data) -> bool:
    """Tell whether the tie policy can matter."""
    return isinstance(data, Responses) or (count_ties(data) > 0 and not is_soft(data))


def scores_ties(data: Data) -> bool:
    """Tell whether a tie is an outcome to forecast, and not two equal answers."""
    return has_ties(data) and not from_responses(data)


def is_soft(data: Data) -> bool:
    """Tell whether the results are shares of a win."""
    return data.shares is not None


def tie_rate(data: Data) -> float:
    """Return the share of games that were tied, kept inside (0, 1)."""
    if isinstance(data, Matches):
        weights = np.ones(len(data)) if data.weights is None else effective_weights(data.weights)
        tied, games = weights[data.outcome == 0].sum(), weights.sum()
    else:
        table = data.win_table()
        tied, games = table.tied.sum(), (table.wins_a + table.tied + table.wins_b).sum()
    return float((tied or 0.5) / max(games, tied + 1))
