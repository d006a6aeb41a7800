"""TrueSkill for two sides a game.

The truncated-normal moments stand beside the kernel because numba's disk cache notices
changes only in a kernel's own file.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from credrank._compiled import kernel
from credrank._types import Floats
from credrank.data.teams import team_names
from credrank.errors import InputError, check_number
from credrank.sequential.stream import Games, Places
from credrank.sequential.updater import PerPlayer, Positions, Updater, side_sum

_PROBIT_TO_LOGIT = 1.702
_TEXTBOOK_DRAW_PROBABILITY = 0.1
_ROOT_HALF = math.sqrt(0.5)
_ROOT_TWO_OVER_PI = math.sqrt(2 / math.pi)
_FAR_TAIL = 6.0
_NARROW = 1e-3


@dataclass(eq=False, kw_only=True)
class TrueSkill(Updater):
    """A normal belief about each skill, updated by matching moments after every game.

    A team performs as the sum of its players, and the draw margin grows with the root of their
    number. A soft vote mixes the corrections of a win and of a loss, and a weight scales them.
    """

    mu_initial: PerPlayer = 25.0
    sigma_initial: PerPlayer = 25 / 3
    beta: float = 25 / 6
    tau: float = 25 / 300
    draw_probability: float | None = None
    draw_margin: float | None = None

    label = "TrueSkill"
    response_ties = "skip"
    grid: ClassVar = {
        "sigma_initial": [25 / 12, 25 / 3],
        "tau": [0.0, 25 / 1200, 25 / 300, 25 / 150, 25 / 75, 25 / 25],
    }

    def __post_init__(self) -> None:
        self.beta = check_number("beta", self.beta, above=0)
        self.tau = check_number("tau", self.tau, at_least=0)
        self._margin = self._resolve_margin()
        self._mu = self._per_player("mu_initial")
        self._variance = self._per_player("sigma_initial", above=0) ** 2
        self._trials_drifted = 0

    def _resolve_margin(self) -> float:
        if self.draw_margin is not None:
            if self.draw_probability is not None:
                raise InputError("Give draw_probability or draw_margin, not both.")
            return check_number("draw_margin", self.draw_margin, at_least=0)
        if self.draw_probability is None:
            stream = self.stream
            no_draws = stream.from_responses or stream.soft or stream.tie_handling == "skip"
            self.draw_probability = 0.0 if no_draws else _TEXTBOOK_DRAW_PROBABILITY
        chance = check_number("draw_probability", self.draw_probability, at_least=0)
        if chance >= 1:
            raise InputError(f"draw_probability must be less than 1, not {chance:g}.")
        return abs(NormalDist().inv_cdf((1 - chance) / 2)) * math.sqrt(2) * self.beta

    @property
    def log_odds_per_point(self) -> float:
        """The factor that takes a rating to the common scale."""
        return _PROBIT_TO_LOGIT / (math.sqrt(2 * self.stream.side_size) * self.beta)

    def update(self, games: Games) -> None:
        """Play a batch of games."""
        stream = self.stream
        if not (self._margin or stream.from_responses or stream.soft or games.outcome.all()):
            game = np.argmax(games.outcome == 0)
            a, b = team_names(np.vstack([games.a[game], games.b[game]]), stream.players)
            raise InputError(
                f"{a!r} and {b!r} drew, which TrueSkill holds impossible at a draw probability "
                "of 0. Give a positive draw_probability, or tie_handling='skip'."
            )
        self._trials_drifted = _play(
            self._mu,
            self._variance,
            *games.sides,
            games.outcome,
            games.event,
            games.share,
            games.weight,
            stream.soft,
            2 * self.beta * self.beta,
            self._margin,
            self.tau * self.tau,
            self.stream.questions or 0,
            self._trials_drifted,
        )

    def read(self, events: int) -> tuple[Floats, Floats]:
        """Return mu and sigma, with the drift of every trial that has ended."""
        trials = events // self.stream.questions if self.stream.questions else 0
        drift = (trials - self._trials_drifted) * self.tau * self.tau
        return self._mu.copy(), np.sqrt(self._variance + drift)

    def lead(self, a: Positions, b: Positions) -> Floats:
        """Return the log-odds of clearing the draw margin on one side against the other."""
        return np.subtract(*self._log_wins(a, b))

    def tie_chance(self, a: Positions, b: Positions) -> Floats | None:
        """Return the chance of clearing it on neither."""
        return -np.expm1(np.logaddexp(*self._log_wins(a, b))) if self._margin else None

    def _log_wins(self, a: Positions, b: Positions) -> tuple[Floats, Floats]:
        from scipy.special import log_ndtr

        mu, sigma = self.read(self.stream.events)
        gap, variance = side_sum(mu, a) - side_sum(mu, b), self.beta**2 + sigma**2
        spread = np.sqrt(side_sum(variance, a) + side_sum(variance, b))
        margin = self._margin * np.sqrt(side_sum(np.ones(len(mu)), a))
        return log_ndtr((gap - margin) / spread), log_ndtr((-gap - margin) / spread)

    def notes(self) -> list[str]:
        """Say what a reader of the ratings should know."""
        return [
            "TrueSkill's sigma takes every game as independent and is not a calibrated interval."
        ]


@kernel()
def _play(
    mu: Floats,
    variance: Floats,
    a: Places,
    b: Places,
    outcome: NDArray[np.int8],
    event: NDArray[np.int64],
    share: Floats | None,
    weight: Floats | None,
    soft: bool,
    noise: float,
    margin: float,
    drift: float,
    questions: int,
    trials_drifted: int,
) -> int:
    """Drift after each trial of `questions` events or, if that is 0, before each game."""
    game_drift = 0.0 if questions else drift
    for game in range(len(outcome)):
        if questions and event[game] >= (trials_drifted + 1) * questions:
            trials = event[game] // questions
            for player in range(len(variance)):
                variance[player] += (trials - trials_drifted) * drift
            trials_drifted = trials
        gap = unsure = size = 0.0
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                i, j = np.uint32(a[place][game]), np.uint32(b[place][game])
                gap += mu[i] - mu[j]
                unsure += (variance[i] + game_drift) + (variance[j] + game_drift)
                size += 1
        precision = 1 / (size * noise + unsure)
        scale, sign = math.sqrt(precision), outcome[game]
        lead, edge = gap * scale, margin * (math.sqrt(size) if len(a) > 1 else 1.0) * scale
        if share is not None and soft:
            (up, won), (down, lost) = win_moments(lead - edge), win_moments(-lead - edge)
            v = share[game] * up - (1 - share[game]) * down
            w = share[game] * won + (1 - share[game]) * lost
        elif sign:
            v, w = win_moments(sign * lead - edge)
            v *= sign
        else:
            v, w = draw_moments(lead, edge)
        if weight is not None:
            v, w = weight[game] * v, weight[game] * w
        for place in range(len(a)):
            if place == 0 or a[place][game] >= 0:
                i, j = np.uint32(a[place][game]), np.uint32(b[place][game])
                first, second = variance[i] + game_drift, variance[j] + game_drift
                rest = size * noise + (unsure - (first + second))
                mu[i] += first * scale * v
                mu[j] -= second * scale * v
                # 1 - w first / c^2, as a sum that rounding cannot take to zero.
                variance[i] = first * precision * (rest + second + first * (1 - w))
                variance[j] = second * precision * (rest + first + second * (1 - w))
    return trials_drifted


@kernel()
def win_moments(lead: float) -> tuple[float, float]:
    """Return v and w: the mean, and 1 less the variance, of a standard normal above -lead."""
    if lead < -_FAR_TAIL:
        excess = _tail_excess(-lead)
        return excess - lead, min((excess - lead) * excess, 1.0)
    v = _ROOT_TWO_OVER_PI * math.exp(-0.5 * lead * lead) / math.erfc(-_ROOT_HALF * lead)
    return v, v * (v + lead)


@kernel()
def draw_moments(lead: float, margin: float) -> tuple[float, float]:
    """Return v and w for a standard normal within `margin` of -lead.

    At a margin of 0 a draw leaves the means alone, by convention.
    """
    if margin == 0:
        return 0.0, 1.0
    gap = abs(lead)
    low, high = gap - margin, gap + margin
    if margin * (1 + gap) < _NARROW:  # nearly uniform, and the differences below would cancel
        spread = margin * margin / 3
        mean = gap * (1 - spread)
    elif low > _FAR_TAIL:  # the tail above low less the tail above high, measured from low
        near, far, width = _tail_excess(low), _tail_excess(high), 2 * margin
        ratio = math.exp(-gap * width) * (low + near) / (high + far)
        excess = (near - ratio * (width + far)) / (1 - ratio)
        square = 1 - low * near - ratio * (1 - high * far + width * (2 * far + width))
        mean, spread = low + excess, square / (1 - ratio) - excess * excess
    else:
        mass = (math.erfc(_ROOT_HALF * low) - math.erfc(_ROOT_HALF * high)) / _ROOT_TWO_OVER_PI
        at_low, at_high = math.exp(-0.5 * low * low) / mass, math.exp(-0.5 * high * high) / mass
        mean = at_low - at_high
        spread = 1 + low * at_low - high * at_high - mean * mean
    return -math.copysign(mean, lead), 1 - max(spread, 0.0)


@kernel()
def _tail_excess(bound: float) -> float:
    """Return the mean excess of a standard normal over a far bound, by continued fraction."""
    excess = 0.0
    for depth in range(24, 0, -1):
        excess = depth / (bound + excess)
    return excess
