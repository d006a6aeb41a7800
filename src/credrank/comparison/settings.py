"""The settings that give every updater the posterior's games, and what they mean."""

from collections.abc import Mapping
from typing import Any

from credrank._display import joined
from credrank.data import Data, Matches, Responses, count_ties, from_responses, has_partial_credit
from credrank.errors import InputError, check_choice
from credrank.model.design import Design
from credrank.model.families import Family
from credrank.sequential.registry import UPDATERS
from credrank.sequential.stream import TIE_POLICIES

Settings = Mapping[str, Mapping[str, Any]]


def asked_settings(settings: Settings | None, tie_handling: str | None = None) -> Settings:
    """Return what the user asked of each updater."""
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
    return {name: {"tie_handling": tie_handling, **settings.get(name, {})} for name in UPDATERS}


def completed(name: str, asked: Mapping[str, Any], data: Data, family: Family) -> dict[str, Any]:
    """Fill in the posterior's tie policy and, for an updater that takes one, the rate of draws."""
    settings = {key: value for key, value in asked.items() if value is not None}
    ties = settings.setdefault("tie_handling", "draw" if family.counts_ties else "skip")
    wants_rate = "draw_probability" in UPDATERS[name].setting_names()
    if wants_rate and ties != "skip" and "draw_margin" not in settings and not from_responses(data):
        settings.setdefault("draw_probability", _draw_rate(data))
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
    if others:
        return f"The games differ, as asked: the posterior used {used}, unlike {', '.join(others)}."
    return f"Every method got the same games: {used}."


def like_for_like_notes(settings: Settings, design: Design) -> list[str]:
    """Say that, and what the common scale means."""
    data, spec = design.data, design.spec
    notes = [
        same_games_note(settings, design),
        "Ratings are compared in log-odds, centred on the players with games: Elo and Glicko "
        "times ln(10)/400, and TrueSkill times 1.702/(sqrt(2) beta).",
    ]
    if has_ties(data) and any(each["tie_handling"] != "skip" for each in settings.values()):
        halves = "an expected score with a tie as half a win"
        posterior = halves if spec.ties == "half" else "winning a game that is not tied"
        notes.append(
            f"With ties the scales differ in meaning. The posterior's is the log-odds of "
            f"{posterior}. Where they count draws, Elo's and Glicko's is that of {halves}, which "
            "ties pull towards zero, and TrueSkill's that of the better performance, even "
            "within the draw margin."
        )
    if isinstance(data, Responses) and data.trials.max() > 1 and design.corrected:
        notes.append("The posterior pools a question's trials; the updaters pair them one to one.")
    if has_partial_credit(data):
        notes.append(
            "With partial credit the posterior counts shares of a win, while for the updaters "
            "the higher score wins outright, which tends to spread their ratings wider."
        )
    if terms := extra_terms(design):
        notes.append(f"The posterior allows for {terms}; the updaters cannot.")
    return notes


def extra_terms(design: Design) -> str:
    """Name what the model has beside strengths and ties."""
    return joined(design.game_effects)


def has_ties(data: Data) -> bool:
    """Tell whether the tie policy can matter."""
    return isinstance(data, Responses) or count_ties(data) > 0


def _draw_rate(data: Data) -> float:
    """Return the share of games that were tied, kept below 1."""
    tied = count_ties(data)
    if isinstance(data, Matches):
        games = len(data)
    else:
        table = data.win_table()
        games = (table.wins_a + table.tied + table.wins_b).sum()
    return float(tied / max(games, tied + 1))
