"""Simulated data with known strengths."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credrank.data.labels import as_names, as_numbers
from credrank.data.limits import check_players, check_tensor
from credrank.data.matches import Matches
from credrank.data.responses import Responses
from credrank.errors import InputError, check_count, check_number

__all__ = ["matches", "responses"]


def responses(
    abilities: Mapping[str, float] | ArrayLike,
    *,
    questions: int = 100,
    trials: int = 1,
    difficulty_sd: float = 1.5,
    interaction_sd: float = 0.0,
    seed: int | None = None,
) -> Responses:
    """Simulate right and wrong answers from a logistic item-response model.

    Parameters
    ----------
    abilities : mapping or array_like
        Each player's ability in log-odds. Without interaction, these are the Bradley-Terry
        strengths, up to their level.
    questions, trials : int
        The size of the tensor.
    difficulty_sd : float
        The spread of the questions' difficulties.
    interaction_sd : float
        The spread of each player's own knack for each question.
    seed : int, optional
        Fixes the result.

    Returns
    -------
    Responses
    """
    names, ability = _field(abilities)
    shape = len(names), check_count("questions", questions), check_count("trials", trials)
    check_tensor(*shape)
    rng = np.random.default_rng(seed)
    difficulty = rng.normal(0, check_number("difficulty_sd", difficulty_sd, at_least=0), questions)
    knack = rng.normal(0, check_number("interaction_sd", interaction_sd, at_least=0), shape[:2])
    log_odds = ability[:, None] - difficulty + knack
    return Responses.from_array(rng.logistic(size=shape) < log_odds[..., None], players=names)


def matches(
    strengths: Mapping[str, float] | ArrayLike,
    *,
    games: int = 1000,
    tie_odds: float = 0.0,
    order_effect: float = 0.0,
    seed: int | None = None,
) -> Matches:
    """Simulate matches between pairs drawn at random, from the Davidson model.

    Parameters
    ----------
    strengths : mapping or array_like
        Each player's strength in log-odds.
    games : int
        The number of matches.
    tie_odds : float
        Davidson's nu: between equals, how likely a tie is against a win of one given side.
    order_effect : float
        The first side's advantage in log-odds.
    seed : int, optional
        Fixes the result.

    Returns
    -------
    Matches
    """
    names, strength = _field(strengths)
    rng = np.random.default_rng(seed)
    a = rng.integers(len(names), size=check_count("games", games), dtype=np.int32)
    b = (a + rng.integers(1, len(names), size=games, dtype=np.int32)) % len(names)
    lead = strength[a] - strength[b] + check_number("order_effect", order_effect)
    outcome = draw_outcomes(lead, check_number("tie_odds", tie_odds, at_least=0), rng)
    return Matches(players=names, a=a, b=b, outcome=outcome)


def draw_outcomes(
    lead: NDArray[np.float64], tie_odds: float, rng: np.random.Generator
) -> NDArray[np.int8]:
    """Draw 1, 0 or -1 for each lead of the first side."""
    win = np.exp(lead / 2)
    point = rng.random(len(lead)) * (win + tie_odds + 1 / win)
    return (point < win).astype(np.int8) - (point >= win + tie_odds)


def _field(values: Mapping[str, float] | ArrayLike) -> tuple[tuple[str, ...], NDArray[np.float64]]:
    named = dict(values.items()) if hasattr(values, "items") else None
    numbers = as_numbers(np.array(values if named is None else list(named.values())), "Strengths")
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise InputError("Give one finite number for each player.")
    check_players(len(numbers))
    return as_names(named, len(numbers), "player"), numbers
