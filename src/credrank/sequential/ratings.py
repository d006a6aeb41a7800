"""The one result type of every rating method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import Card
from credrank.errors import InputError, check_choice
from credrank.sequential.ranking import rank_scores

SCALES = ("native", "log-odds")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratings(Card):
    """One method's ratings, as `credrank.elo`, `trueskill`, `glicko` and `compare` give them.

    Attributes
    ----------
    method, label : str
        The method's name in code, such as ``"trueskill"``, and in print.
    players : tuple of str
        The names, in the data's order.
    settings : mapping
        The settings that were used.
    notes : tuple of str
        The order of the games, what became of ties, and how far to trust `sd`.
    seed : int
        The seed of any random order. With ``seed=None``, the one that was drawn.
    """

    method: str
    label: str
    players: tuple[str, ...]
    settings: Mapping[str, Any]
    notes: tuple[str, ...]
    seed: int = 0
    rating: NDArray[np.float64]
    sd: NDArray[np.float64]
    games: NDArray[Any]
    log_odds_per_point: float
    description: str
    path: Mapping[int, NDArray[np.float64]] | None = None
    centre: float = 0.0  # the mean log-odds of the players that have games

    def summary(self, *, scale: str = "native") -> pd.DataFrame:
        """Tabulate the final ratings.

        Parameters
        ----------
        scale : {"native", "log-odds"}
            The method's own points, or log-odds centred on the players that have games.

        Returns
        -------
        DataFrame
            Indexed by player, best first: `rating`, `sd` (NaN for Elo), `rank` and `games`.
        """
        columns = {
            "rating": self.rescaled(self.rating, scale),
            "sd": self.sd * (1 if scale == "native" else self.log_odds_per_point),
            "rank": rank_scores(self.rating),
            "games": self.games,
        }
        table = pd.DataFrame(columns, index=pd.Index(self.players, name="player"))
        return table.sort_values("rank", kind="stable")

    def trajectory(self, *, scale: str = "native") -> pd.DataFrame:
        """Tabulate the ratings at the start and at up to 200 checkpoints, the last at the end.

        Parameters
        ----------
        scale : {"native", "log-odds"}
            As in `summary`.

        Returns
        -------
        DataFrame
            Indexed by the number of games played, with a column for each player, best first.
        """
        if self.path is None:
            raise InputError("The posterior takes all games at once, so it has no trajectory.")
        table = pd.DataFrame(
            self.rescaled(np.array(list(self.path.values())), scale),
            index=pd.Index(list(self.path), name="games"),
            columns=pd.Index(self.players, name="player"),
        )
        return table[self.summary().index]

    def rescaled(self, ratings: NDArray[np.float64], scale: str) -> NDArray[np.float64]:
        """Put ratings, with players on the last axis, on the chosen scale."""
        check_choice("scale", scale, SCALES)
        if scale == "native":
            return ratings
        played = self.games > 0
        level = ratings.mean(axis=-1, keepdims=True, where=played if played.any() else True)
        return (ratings - level) * self.log_odds_per_point + self.centre

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        table = self.summary().dropna(axis="columns", how="all")
        return f"{self.label}: {self.description}", table, self.notes
