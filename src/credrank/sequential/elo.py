"""Elo: base 10, scale 400, both ratings changing after every game."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._scale import LOG_ODDS_PER_POINT
from credrank._types import Floats
from credrank.errors import check_number
from credrank.sequential.stream import Games, Places
from credrank.sequential.updater import PerPlayer, Updater


@dataclass(eq=False, kw_only=True)
class Elo(Updater):
    """A fixed step `K` towards each result, for every player of a side."""

    K: float = 32.0
    initial_rating: PerPlayer = 1500.0

    label = "Elo"
    grid: ClassVar = {"K": [2.0**power for power in (-10, -8, -6, *range(-4, 8))]}
    log_odds_per_point = LOG_ODDS_PER_POINT

    def __post_init__(self) -> None:
        self.K = check_number("K", self.K, above=0)
        self._rating = self._per_player("initial_rating")

    def update(self, games: Games) -> None:
        """Play a batch of games."""
        _play(self._rating, *games.sides, games.outcome, games.share, games.weight, self.K)

    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return the ratings; Elo has no deviations."""
        return self._rating.copy(), np.full_like(self._rating, np.nan)

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        return ["Elo has no measure of uncertainty, and weighs the latest games the most."]


@kernel()
def _play(
    rating: Floats,
    a: Places,
    b: Places,
    outcome: NDArray[np.int8],
    share: Floats | None,
    weight: Floats | None,
    step: float,
) -> None:
    for game in range(len(outcome)):
        gap = 0.0
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                gap += rating[np.uint32(a[place][game])] - rating[np.uint32(b[place][game])]
        score = 0.5 + 0.5 * outcome[game] if share is None else share[game]
        change = step * (score - 1 / (1 + math.exp(-LOG_ODDS_PER_POINT * gap)))
        if weight is not None:
            change *= weight[game]
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                rating[np.uint32(a[place][game])] += change
                rating[np.uint32(b[place][game])] -= change
