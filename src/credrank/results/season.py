"""The rest of a season, played once for each draw of the posterior."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from credrank._display import Card, counted, listed
from credrank._notes import warning_lines
from credrank._options import flag
from credrank._types import Floats
from credrank.data.labels import as_text, spelling
from credrank.data.limits import MAX_SEASON_FIXTURES, MAX_SQUARE_PLAYERS
from credrank.errors import InputError, check_number, check_probability
from credrank.model.forecast import outcome_draws
from credrank.model.games import Games
from credrank.model.grouping import marks
from credrank.results.prediction import Forecaster
from credrank.uncertainty import ranks


class Season(Card):
    """Final points and places, one set for each draw. `Fit.simulate` makes one.

    Attributes
    ----------
    players : tuple of str
        Those in the fixtures or the standing. A team's line-up counts as one.
    notes : tuple of str
        What was assumed.
    warnings : list of str
        What to know before trusting the result.
    """

    def __init__(
        self, fit: Forecaster, fixtures: pd.DataFrame, games: Games, points: Any, standing: Any
    ) -> None:
        if not 0 < len(games) <= MAX_SEASON_FIXTURES:
            raise InputError(
                f"There are {len(games):,} fixtures; a season takes 1 to {MAX_SEASON_FIXTURES:,}."
            )
        awards, sides = _awards(points), pd.unique(fixtures[["a", "b"]].to_numpy().ravel())
        start = _start(standing, list(sides), fit.design.data.sides)
        self._index, self._fixtures = pd.Index(start.index, name="player"), len(games)
        self.players: tuple[str, ...] = tuple(self._index)
        rng = np.random.default_rng([fit.seed, 1])
        a, b = (marks(self._index.get_indexer(fixtures[side]), len(start)) for side in "ab")
        totals: Any = start.to_numpy()[:, None]
        for part, chances in outcome_draws(fit.design, fit.posterior, games):
            result = (rng.random(chances.shape[1:]) > chances[:2].cumsum(axis=0)).sum(axis=0)
            totals = totals + a[part].T @ awards[result] + b[part].T @ awards[2 - result]
        self._points: Floats = totals.T
        order = np.lexsort((rng.random(self._points.shape), -self._points.round(9)))
        self._ranks = np.argsort(order).astype(np.int32) + 1
        self._order = np.argsort(-self._points.mean(axis=0), kind="stable")
        self.warnings: list[str] = list(fixtures.attrs["warnings"])
        self.notes: tuple[str, ...] = (
            "A win gives {:g}, a tie {:g} and a loss {:g}.".format(*awards),
            "Players who end level are placed by lot.",
            *[f"Everyone starts from 0; give the points so far as {flag('standing')}."]
            * (standing is None),
            *fixtures.attrs["notes"],
        )

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return the final table.

        Parameters
        ----------
        prob : float
            The least mass of each central interval.

        Returns
        -------
        DataFrame
            Indexed by player, the most first: the expected `points`, with their interval from
            `low` to `high`; `p_first`; and the interval of the place, `rank_low` to `rank_high`.
        """
        prob = check_probability("prob", prob)
        low, high = ranks.marginal_intervals(self._points, prob)
        first, last = ranks.marginal_intervals(self._ranks, prob)
        columns = {"points": self._points.mean(axis=0), "low": low, "high": high}
        columns |= {
            "p_first": (self._ranks == 1).mean(axis=0),
            "rank_low": first,
            "rank_high": last,
        }
        table = pd.DataFrame(columns, self._index).iloc[self._order]
        table.attrs = {"prob": prob, "notes": list(self.notes), "warnings": list(self.warnings)}
        return table

    def rank_probabilities(self) -> pd.DataFrame:
        """Return the chance that each player ends in each place.

        Returns
        -------
        DataFrame
            Players, as in `summary`, by places from 1. Every row and column sums to 1.
        """
        places = pd.RangeIndex(1, len(self.players) + 1, name="rank")
        chances = ranks.rank_probabilities(self._ranks[:, self._order])
        return pd.DataFrame(chances, self._index[self._order], places)

    def draws(self) -> pd.DataFrame:
        """Return the final points of every simulated season.

        Returns
        -------
        DataFrame
            A row for each season, and a column for each player.
        """
        return pd.DataFrame(self._points, columns=self._index, copy=True)

    def _headlines(self) -> Sequence[str]:
        return warning_lines(self.warnings)

    def _card(self) -> tuple[str, pd.DataFrame, Sequence[str]]:
        played = f"{counted(self._fixtures, 'fixture')}, played {len(self._points):,} times"
        return f"Season: {played}", self.summary(), ["95% intervals.", *self.notes]


def _awards(points: Any) -> Floats:
    if isinstance(points, str | Mapping) or np.shape(points) != (3,):
        raise InputError(
            f"{flag('points')} takes those of a win, a tie and a loss, such as (3, 1, 0); "
            f"not {points!r}."
        )
    win, tie, loss = (check_number("Each of the points", each) for each in points)
    if not win >= tie >= loss or win == loss:
        raise InputError(
            f"{flag('points')} must fall from a win to a tie to a loss; they are {win:g}, {tie:g} "
            f"and {loss:g}."
        )
    return np.array([win, tie, loss], float)


def _start(standing: Any, sides: list[str], fitted: tuple[str, ...]) -> pd.Series:
    """Return the points so far of all who play, and of any others that the standing names."""
    if len(sides) > MAX_SQUARE_PLAYERS:
        raise InputError(
            f"The fixtures have {len(sides):,} sides; the limit is {MAX_SQUARE_PLAYERS:,}."
        )
    if standing is None:
        return pd.Series(0.0, sides)
    if not isinstance(standing, Mapping | pd.Series):
        raise InputError("standing must be a mapping or a Series of points by player, or a file.")
    known, found = dict.fromkeys([*sides, *fitted]), dict[str, float]()
    for key, value in standing.items():
        if (name := spelling(key, known)) not in known or name in found:
            fault = "twice" if name in found else "though neither the fit nor the fixtures do"
            raise InputError(f"The standing names {as_text(key)!r} {fault}.")
        found[name] = check_number(f"The standing of {name!r}", value)
    if absent := [name for name in sides if name not in found]:
        raise InputError(f"The standing lacks {listed(absent)}. Give 0 for one with no points.")
    return pd.Series(found, dtype=float)
