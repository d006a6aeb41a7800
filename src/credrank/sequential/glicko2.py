"""Glicko-2: Glicko with a volatility for each player, which sets how fast its RD grows."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._scale import LOG_ODDS_PER_POINT as Q
from credrank._types import Floats
from credrank.errors import check_number
from credrank.sequential.glicko import damped_lead
from credrank.sequential.periods import Periods
from credrank.sequential.stream import Games, Places
from credrank.sequential.updater import PerPlayer, Positions, Updater

_GAMES_IN_A_PERIOD = 10  # for each player
_DAMPING = 3 / math.pi**2
_TOLERANCE, _MOST_STEPS = 1e-6, 100
# A player's row of the state, in log-odds; the drift is the square of the volatility. The last
# two belong to its latest period, which is settled only when it next plays.
_MEAN, _VARIANCE, _DRIFT, _INFORMATION, _SURPRISE = range(5)


@dataclass(eq=False, kw_only=True)
class Glicko2(Updater):
    """Surprising periods raise a player's volatility, and `tau` limits how fast."""

    initial_rating: PerPlayer = 1500.0
    initial_rd: PerPlayer = 350.0
    initial_volatility: PerPlayer = 0.06
    tau: float = 0.5
    rd_max: float = 350.0
    period: int | str | None = None

    label = "Glicko-2"
    optional = True
    grid: ClassVar = {
        "initial_rd": [100.0, 350.0],
        "initial_volatility": [0.001, 0.01, 0.03, 0.06, 0.12, 0.24],
    }
    log_odds_per_point = Q

    def __post_init__(self) -> None:
        self.tau = check_number("tau", self.tau, above=0)
        self.rd_max = check_number("rd_max", self.rd_max, above=0)
        if self.period is None:
            self.period = max(round(_GAMES_IN_A_PERIOD / self.stream.pace), 1)
        self._periods = Periods(self.stream, self.period)
        self.period = self._periods.length
        rd = np.minimum(self._per_player("initial_rd", above=0), self.rd_max)
        self._state = np.zeros((len(rd), 5))
        self._state[:, _MEAN] = Q * self._per_player("initial_rating")
        self._state[:, _VARIANCE] = (Q * rd) ** 2
        self._state[:, _DRIFT] = self._per_player("initial_volatility", above=0) ** 2
        self._latest = np.full(len(rd), -1)
        self._limits = self.tau, (Q * self.rd_max) * (Q * self.rd_max)

    def update(self, games: Games) -> None:
        """Play a batch of games."""
        share = 0.5 + 0.5 * games.outcome if games.share is None else games.share
        weight = np.ones(len(share)) if games.weight is None else games.weight
        periods = self._periods.of(games.event)
        _play(self._state, self._latest, *games.sides, share, weight, periods, *self._limits)

    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return the ratings and RDs as they would be if the period ended here."""
        state = self._settled(events)
        return state[:, _MEAN] / Q, np.sqrt(state[:, _VARIANCE]) / Q

    def volatilities(self, events: int) -> Floats:
        """Return the volatilities likewise."""
        return np.sqrt(self._settled(events)[:, _DRIFT])

    def lead(self, a: Positions, b: Positions) -> Floats:
        """Return the log-odds of the expected score, damped by the RDs."""
        return damped_lead(*self.read(self.stream.events), a, b)

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        return [self._periods.note(self.label)]

    def _settled(self, events: int) -> Floats:
        state = self._state.copy()
        _settle_all(state, self._latest, self._periods.reached(events) + 1, *self._limits)
        return state


@kernel()
def _play(
    state: Floats,
    latest: NDArray[np.int64],
    a: Places,
    b: Places,
    share: Floats,
    weight: Floats,
    periods: NDArray[np.int64],
    tau: float,
    ceiling: float,
) -> None:
    for game in range(len(share)):
        lead = variance = 0.0
        for place in range(len(a)):
            for player, sign in ((a[place][game], 1), (b[place][game], -1)):
                if player >= 0:
                    if latest[player] != periods[game]:
                        _settle(state[player], latest[player], periods[game], tau, ceiling)
                        latest[player] = periods[game]
                    lead += sign * state[player, _MEAN]
                    variance += state[player, _VARIANCE]
        for place in range(len(a)):
            for player, sign in ((a[place][game], 1), (b[place][game], -1)):
                if player >= 0:
                    g = 1 / math.sqrt(1 + _DAMPING * (variance - state[player, _VARIANCE]))
                    expected = 1 / (1 + math.exp(-g * lead))
                    state[player, _INFORMATION] += weight[game] * g * g * expected * (1 - expected)
                    state[player, _SURPRISE] += weight[game] * g * sign * (share[game] - expected)


@kernel()
def _settle_all(
    state: Floats, latest: NDArray[np.int64], period: int, tau: float, ceiling: float
) -> None:
    for player in range(len(state)):
        _settle(state[player], latest[player], period, tau, ceiling)


@kernel()
def _settle(own: Floats, latest: int, period: int, tau: float, ceiling: float) -> None:
    """Apply the games of a player's latest period, and the idle ones from there to `period`."""
    if latest >= 0:
        own[_DRIFT] = _new_drift(own, tau, ceiling)
        variance = min(own[_VARIANCE] + own[_DRIFT], ceiling)
        own[_VARIANCE] = variance / (1 + variance * own[_INFORMATION])
        own[_MEAN] += own[_VARIANCE] * own[_SURPRISE]
        own[_INFORMATION] = own[_SURPRISE] = 0.0
    own[_VARIANCE] = min(own[_VARIANCE] + (period - latest - 1) * own[_DRIFT], ceiling)


@kernel()
def _new_drift(own: Floats, tau: float, ceiling: float) -> float:
    """Find the likeliest log drift by the Illinois method. None can usefully pass the ceiling."""
    information, square, before = own[_INFORMATION], own[_SURPRISE] ** 2, math.log(own[_DRIFT])

    def slope(x: float) -> float:
        # Written with the information, not its inverse, which a foregone result makes infinite.
        spread = 1 + information * (own[_VARIANCE] + math.exp(x))
        pull = math.exp(x) * (square - information * spread) / (2 * spread * spread)
        return pull - (x - before) / (tau * tau)

    kept, at_kept = before, slope(before)
    if at_kept > 0:
        excess = (
            (square / information - 1) / information - own[_VARIANCE] if information else ceiling
        )
        tried = max(math.log(min(excess, ceiling)), before)
    else:  # the games pull by less than a half
        tried = before - tau * tau / 2
    at_tried = slope(tried)
    for _ in range(_MOST_STEPS):
        if abs(tried - kept) <= _TOLERANCE or at_kept * at_tried >= 0:
            break
        new = kept + (kept - tried) * at_kept / (at_tried - at_kept)
        at_new = slope(new)
        kept, at_kept = (tried, at_tried) if at_new * at_tried <= 0 else (kept, at_kept / 2)
        tried, at_tried = new, at_new
    return math.exp(tried if at_kept else kept)
