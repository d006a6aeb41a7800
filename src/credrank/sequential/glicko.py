"""Glicko: inside a rating period, everyone updates from the state before it."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._display import counted
from credrank._scale import LOG_ODDS_PER_POINT as Q
from credrank.errors import InputError, check_choice, check_count, check_number
from credrank.sequential.stream import Games
from credrank.sequential.updater import Floats, PerPlayer, Positions, Updater

_CALENDAR = {"day": "D", "week": "W", "month": "M", "year": "Y"}
_DAMPING = 3 * (Q / math.pi) ** 2
# A player's row of the state. The last three belong to its latest period, which is settled
# only when it next plays, so that a period costs nothing for those who sit it out.
_RATING, _VARIANCE, _WEIGHT, _INFORMATION, _SURPRISE = range(5)


@dataclass(eq=False, kw_only=True)
class Glicko(Updater):
    """A rating with a deviation, RD, that shrinks with games and grows by `c` a period."""

    initial_rating: PerPlayer = 1500.0
    initial_rd: PerPlayer = 350.0
    c: float = 0.0
    rd_max: float = 350.0
    period: int | str = 1

    label = "Glicko"
    grid: ClassVar = {"initial_rd": [100.0, 350.0], "c": [0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 16.0]}
    log_odds_per_point = Q

    def __post_init__(self) -> None:
        self.c = check_number("c", self.c, at_least=0)
        self.rd_max = check_number("rd_max", self.rd_max, above=0)
        self._calendar = self._calendar_periods()
        self._state = np.zeros((len(self.stream.players), 5))
        self._state[:, _RATING] = self._per_player("initial_rating")
        rd = np.minimum(self._per_player("initial_rd", above=0), self.rd_max)
        self._state[:, _VARIANCE] = rd**2
        self._latest = np.full(len(self._state), -1)
        self._growth = self.c * self.c, self.rd_max * self.rd_max

    def _calendar_periods(self) -> NDArray[np.int64] | None:
        if not isinstance(self.period, str):
            self.period = check_count("period", self.period)
            return None
        check_choice("period", self.period, _CALENDAR)
        if self.stream.dates is None:
            raise InputError(
                f"period={self.period!r} needs matches with dates. Name the date column with "
                "date=, or give the period as a number of matches."
            )
        # NumPy's weeks start on a Thursday.
        dates = self.stream.dates + np.timedelta64(3 if self.period == "week" else 0, "D")
        periods = dates.astype(f"datetime64[{_CALENDAR[self.period]}]").astype(np.int64)
        return periods - periods[0]

    def _periods(self, events: NDArray[np.int64]) -> NDArray[np.int64]:
        if self._calendar is not None:
            return self._calendar[events]
        return events if self.period == 1 else events // int(self.period)

    def update(self, games: Games) -> None:
        """Play a batch of games."""
        periods = self._periods(games.event)
        _play(self._state, self._latest, games.a, games.b, games.outcome, periods, *self._growth)

    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return the ratings and RDs as they would be if the period ended here."""
        state = self._state.copy()
        period = self._periods(np.array([events - 1]))[0] if events else -1
        _settle_all(state, self._latest, period, *self._growth)
        return state[:, _RATING], np.sqrt(state[:, _VARIANCE])

    def lead(self, a: Positions, b: Positions) -> Floats:
        """Return the log-odds of the expected score, damped by both RDs."""
        rating, rd = self.read(self.stream.events)
        return Q * (rating[a] - rating[b]) / np.sqrt(1 + _DAMPING * (rd[a] ** 2 + rd[b] ** 2))

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        if isinstance(self.period, str):
            period = f"one calendar {self.period}"
        elif self.stream.questions is None:
            period = counted(self.period, "match", "matches")
        else:
            period = f"{counted(self.period, 'question')} of a trial"
        return [
            f"Glicko's rating period is {period}. Its RD takes every game as independent and "
            "is not a calibrated interval."
        ]


@kernel(inline="always")
def _settle(state: Floats, player: int, periods: int, growth: float, ceiling: float) -> None:
    """Apply the games of a player's latest period, then let so many more periods begin."""
    variance = state[player, _VARIANCE]
    variance /= 1 + Q * Q * variance * state[player, _INFORMATION]
    state[player, _RATING] += Q * variance * state[player, _SURPRISE]
    variance = min(variance + periods * growth, ceiling)
    state[player, _VARIANCE] = variance
    state[player, _WEIGHT] = 1 / math.sqrt(1 + _DAMPING * variance)
    state[player, _INFORMATION] = state[player, _SURPRISE] = 0.0


@kernel()
def _settle_all(
    state: Floats, latest: NDArray[np.int64], period: int, growth: float, ceiling: float
) -> None:
    for player in range(len(state)):
        _settle(state, player, period - latest[player], growth, ceiling)


@kernel()
def _play(
    state: Floats,
    latest: NDArray[np.int64],
    a: Positions,
    b: Positions,
    outcome: NDArray[np.int8],
    periods: NDArray[np.int64],
    growth: float,
    ceiling: float,
) -> None:
    for game in range(len(a)):
        i, j, period = np.uint32(a[game]), np.uint32(b[game]), periods[game]
        for player in (i, j):
            if latest[player] != period:
                _settle(state, player, period - latest[player], growth, ceiling)
                latest[player] = period
        lead = Q * (state[i, _RATING] - state[j, _RATING])
        _record(state, i, state[j, _WEIGHT], lead, 0.5 + 0.5 * outcome[game])
        _record(state, j, state[i, _WEIGHT], -lead, 0.5 - 0.5 * outcome[game])


@kernel(inline="always")
def _record(state: Floats, player: int, weight: float, lead: float, score: float) -> None:
    expected = 1 / (1 + math.exp(-weight * lead))
    state[player, _INFORMATION] += weight * weight * expected * (1 - expected)
    state[player, _SURPRISE] += weight * (score - expected)
