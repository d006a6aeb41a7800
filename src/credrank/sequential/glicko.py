"""Glicko: inside a rating period, everyone updates from the state before it."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._scale import LOG_ODDS_PER_POINT as Q
from credrank._types import Floats
from credrank.errors import check_number
from credrank.sequential.periods import Periods
from credrank.sequential.stream import Games, Places
from credrank.sequential.updater import PerPlayer, Positions, Updater, side_sum

_DAMPING = 3 * (Q / math.pi) ** 2
# A player's row of the state. The last three belong to its latest period, which is settled
# only when it next plays, so that a period costs nothing for those who sit it out.
_RATING, _VARIANCE, _WEIGHT, _INFORMATION, _SURPRISE = range(5)


@dataclass(eq=False, kw_only=True)
class Glicko(Updater):
    """A rating with a deviation, RD, that shrinks with games and grows by `c` a period.

    In a team, the RDs of a player's partners damp its update as those of its opponents do.
    """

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
        self._periods = Periods(self.stream, self.period)
        self.period = self._periods.length
        self._state = np.zeros((len(self.stream.players), 5))
        self._state[:, _RATING] = self._per_player("initial_rating")
        rd = np.minimum(self._per_player("initial_rd", above=0), self.rd_max)
        self._state[:, _VARIANCE] = rd**2
        self._latest = np.full(len(self._state), -1)
        self._growth = self.c * self.c, self.rd_max * self.rd_max

    def update(self, games: Games) -> None:
        """Play a batch of games."""
        results, periods = (games.outcome, games.share, games.weight), self._periods.of(games.event)
        _play(self._state, self._latest, *games.sides, *results, periods, *self._growth)

    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return the ratings and RDs as they would be if the period ended here."""
        state = self._state.copy()
        _settle_all(state, self._latest, self._periods.reached(events), *self._growth)
        return state[:, _RATING].copy(), np.sqrt(state[:, _VARIANCE])

    def lead(self, a: Positions, b: Positions) -> Floats:
        """Return the log-odds of the expected score, damped by the RDs."""
        return damped_lead(*self.read(self.stream.events), a, b)

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        return [self._periods.note(self.label)]


def damped_lead(rating: Floats, rd: Floats, a: Positions, b: Positions) -> Floats:
    """Return the log-odds of Glickman's expected score."""
    variance = side_sum(rd**2, a) + side_sum(rd**2, b)
    return Q * (side_sum(rating, a) - side_sum(rating, b)) / np.sqrt(1 + _DAMPING * variance)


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
    a: Places,
    b: Places,
    outcome: NDArray[np.int8],
    share: Floats | None,
    weight: Floats | None,
    periods: NDArray[np.int64],
    growth: float,
    ceiling: float,
) -> None:
    for game in range(len(outcome)):
        period, lead, variance = periods[game], 0.0, 0.0
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                i, j = np.uint32(a[place][game]), np.uint32(b[place][game])
                for player in (i, j):
                    if latest[player] != period:
                        _settle(state, player, period - latest[player], growth, ceiling)
                        latest[player] = period
                lead += Q * (state[i, _RATING] - state[j, _RATING])
                variance += state[i, _VARIANCE] + state[j, _VARIANCE]
        score = 0.5 + 0.5 * outcome[game] if share is None else share[game]
        worth = 1.0 if weight is None else weight[game]
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                i, j = np.uint32(a[place][game]), np.uint32(b[place][game])
                first, second = state[j, _WEIGHT], state[i, _WEIGHT]
                if len(a) > 1:
                    first = 1 / math.sqrt(1 + _DAMPING * (variance - state[i, _VARIANCE]))
                    second = 1 / math.sqrt(1 + _DAMPING * (variance - state[j, _VARIANCE]))
                _record(state, i, first, lead, score, worth)
                _record(state, j, second, -lead, 1 - score, worth)


@kernel(inline="always")
def _record(
    state: Floats, player: int, weight: float, lead: float, score: float, worth: float
) -> None:
    expected = 1 / (1 + math.exp(-weight * lead))
    state[player, _INFORMATION] += worth * weight * weight * expected * (1 - expected)
    state[player, _SURPRISE] += worth * weight * (score - expected)
