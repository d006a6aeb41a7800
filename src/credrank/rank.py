"""Ranks from a tensor of right and wrong answers: arrays in, arrays out.

The functions take the arguments of ``scorio.rank`` in scorio 0.2.2 and return its values.
Events run trial by trial and question by question; in each, pairs i < j play in index order.
For names, missing cells, partial credit or match logs, use `credrank.elo` and its siblings.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credrank._keywords import check_keywords
from credrank.data import Responses
from credrank.data.labels import as_numbers
from credrank.errors import InputError, check_choice
from credrank.sequential.ranking import RANK_METHODS, rank_scores
from credrank.sequential.runner import finish, start
from credrank.sequential.stream import TIE_POLICIES

__all__ = ["elo", "glicko", "trueskill"]

_Array = NDArray[Any]


@check_keywords()
def elo(
    R: ArrayLike,
    K: float = 32.0,
    initial_rating: float = 1500.0,
    tie_handling: str = "correct_draw_only",
    method: str = "competition",
    return_scores: bool = False,
    *,
    progress: bool | None = None,
) -> _Array | tuple[_Array, ...]:
    """Rank by Elo, in base 10 on a scale of 400. Both ratings change after every pair.

    Parameters
    ----------
    R : array_like
        0 or 1, of shape (players, questions, trials) or (players, questions).
    K : float
        The most that one game can move a rating.
    initial_rating : float
        Everyone's first rating.
    tie_handling : {"correct_draw_only", "skip", "draw"}
        Score only both-right as a draw, drop both kinds of tie, or score both as draws.
    method : {"competition", "competition_max", "dense", "avg"}
        How scores within 1e-12 share ranks: 1 2 2 4, 1 3 3 4, 1 2 2 3 or 1 2.5 2.5 4.
    return_scores : bool
        Also return the ratings.
    progress : bool, optional
        Show a bar on standard error for long work. By default, in a terminal or a notebook.

    Returns
    -------
    ndarray or tuple of ndarray
        The ranks, or ``(ranks, ratings)``.
    """
    ranks, ratings, _ = _ranked(
        "elo", R, method, tie_handling, progress, K=K, initial_rating=initial_rating
    )
    return (ranks, ratings) if return_scores else ranks


@check_keywords()
def trueskill(
    R: ArrayLike,
    mu_initial: float = 25.0,
    sigma_initial: float = 25 / 3,
    beta: float = 25 / 6,
    tau: float = 25 / 300,
    method: str = "competition",
    return_scores: bool = False,
    tie_handling: str = "skip",
    draw_margin: float = 0.0,
    *,
    progress: bool | None = None,
) -> _Array | tuple[_Array, ...]:
    """Rank by TrueSkill's mu, with the two-player update after every pair.

    Parameters
    ----------
    R, method, return_scores, tie_handling, progress
        As in `elo`.
    mu_initial, sigma_initial : float
        The mean and standard deviation of everyone's skill at the start.
    beta : float
        The standard deviation of one performance about the skill.
    tau : float
        Every variance grows by its square after each whole trial.
    draw_margin : float
        The gap in performance under which a game is drawn. At 0, a draw leaves the means and
        shrinks the variances.

    Returns
    -------
    ndarray or tuple of ndarray
        The ranks, or ``(ranks, mu)``.
    """
    beliefs = {"mu_initial": mu_initial, "sigma_initial": sigma_initial}
    game = {"beta": beta, "tau": tau, "draw_margin": draw_margin}
    ranks, mu, _ = _ranked("trueskill", R, method, tie_handling, progress, **beliefs, **game)
    return (ranks, mu) if return_scores else ranks


@check_keywords()
def glicko(
    R: ArrayLike,
    initial_rating: float = 1500.0,
    initial_rd: float = 350.0,
    c: float = 0.0,
    rd_max: float = 350.0,
    tie_handling: str = "correct_draw_only",
    return_deviation: bool = False,
    method: str = "competition",
    return_scores: bool = False,
    *,
    progress: bool | None = None,
) -> _Array | tuple[_Array, ...]:
    """Rank by Glicko, with each question of each trial as one rating period.

    Parameters
    ----------
    R, initial_rating, tie_handling, method, return_scores, progress
        As in `elo`.
    initial_rd, rd_max : float
        The rating deviation, RD, at the start, and the most that it may ever be.
    c : float
        The square of every RD grows by its square at the start of each period.
    return_deviation : bool
        Also return the ratings and their RDs.

    Returns
    -------
    ndarray or tuple of ndarray
        The ranks, ``(ranks, ratings)`` or, with `return_deviation`, ``(ranks, ratings, rd)``.
    """
    settings = {"initial_rating": initial_rating, "initial_rd": initial_rd, "rd_max": rd_max}
    ranks, ratings, rd = _ranked("glicko", R, method, tie_handling, progress, c=c, **settings)
    if return_deviation:
        return ranks, ratings, rd
    return (ranks, ratings) if return_scores else ranks


def _ranked(
    name: str,
    R: ArrayLike,
    method: str,
    tie_handling: str,
    progress: bool | None,
    **settings: float,
) -> tuple[_Array, _Array, _Array]:
    check_choice("method", method, RANK_METHODS)
    check_choice("tie_handling", tie_handling, TIE_POLICIES)
    updaters = start(_binary(R), [(name, {**settings, "tie_handling": tie_handling})])
    [(scores, deviations)] = finish(updaters, progress=progress)
    return rank_scores(scores, method), np.ascontiguousarray(scores), deviations


def _binary(R: ArrayLike) -> Responses:
    values = R if type(R) is np.ndarray and R.dtype.kind in "biuf" else as_numbers(R, "R")
    if (odd := (values != 0) & (values != 1)).any():
        cell = [int(index) for index in np.unravel_index(odd.argmax(), odd.shape)]
        raise InputError(
            f"R must be binary, 0 or 1, but R{cell} is {values[tuple(cell)]:g}. For partial "
            "credit or missing cells, use credrank.elo, credrank.trueskill or credrank.glicko."
        )
    return Responses.from_array(values)
