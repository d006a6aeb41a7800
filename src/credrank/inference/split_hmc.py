"""Split Hamiltonian Monte Carlo, for large data.

NUTS spends most of its steps on following the normal part of a posterior. Here that part is solved
exactly, as a rotation, and steps are needed only for what is left. Each move is accepted by the
true density, so the normal sets the speed and never the answer.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from credrank._types import Floats

# Writes the gradient at a point. If the flag is set, it also returns the log density.
Density = Callable[[Floats, Floats, bool], float]

NAME = "split Hamiltonian Monte Carlo"
TARGET_ACCEPT = 0.87
# The angle of a move. A right angle gives an independent draw, and a little more makes up for the
# moves that are rejected. Much more would help the means at the cost of the tails.
ANGLES = (0.58 * np.pi, 0.68 * np.pi)
# A posterior that needs more steps than this is too far from normal, and is left to NUTS.
MAX_STEPS = 10
MIN_STEPS = 2  # with one, a chain lingers in the tails
MIN_TUNE = 200
# The shares of the tuning after which the normal is fitted again.
_WINDOWS = (0.05, 0.15, 0.35, 0.75)
_BATCH = 20
_DIVERGENT = 1000  # an error in the energy, as in NUTS


class _State(NamedTuple):
    point: Floats
    log_density: float
    gradient: Floats


def sample(
    density: Density,
    centre: Floats,
    widths: Floats,
    *,
    draws: int,
    tune: int,
    chains: int,
    seed: int,
    tick: Callable[[], object] = lambda: None,
) -> tuple[Floats, dict[str, Any]] | None:
    """Return (chain, draw, coordinate) and the statistics, or None if the method does not suit.

    `centre` and `widths` are a first guess at the normal. Each chain improves it by itself.
    """
    points, stop = np.empty((chains, draws, len(centre))), Event()

    def run(out: Floats, rng: np.random.Generator) -> list[dict[str, Any]] | None:
        chain, statistics = _Chain(density, centre, widths, rng), []
        with np.errstate(all="ignore"):  # a move that overflows is rejected
            for number in range(-tune, draws):
                if stop.is_set():
                    return None
                move = chain.move()
                if number < 0:
                    suits = chain.learn(move["acceptance_rate"], tune)
                else:
                    out[number], suits = chain.state.point, not move["diverging"]
                    statistics.append(move)
                if not suits:
                    stop.set()
                    return None
                tick()
        return statistics

    with ThreadPoolExecutor(min(chains, os.cpu_count() or 1)) as pool:
        try:
            runs: list[Any] = list(pool.map(run, points, np.random.default_rng(seed).spawn(chains)))
        finally:  # on Ctrl-C too
            stop.set()
    if not all(runs):
        return None
    return points, {
        name: np.array([[move[name] for move in own] for own in runs]) for name in runs[0][0]
    }


def mixes_well(values: Floats) -> bool:
    """Tell whether every variable of (chain, draw, variable) gets about half its draws' worth.

    Moves of a fixed length crawl along a direction that is far wider than the normal, and their
    acceptance does not show it. The means of batches of draws do.
    """
    chains, draws, size = values.shape
    if (batches := chains * (draws // _BATCH)) < 2:
        return True
    means = values[:, : draws // _BATCH * _BATCH].reshape(batches, _BATCH, size).mean(axis=1)
    within = np.mean([chain.var(axis=0) for chain in values], axis=0)
    return bool(np.all(_BATCH * means.var(axis=0) < 2 * (1 + 3 * np.sqrt(2 / batches)) * within))


class _Chain:
    def __init__(
        self, density: Density, centre: Floats, widths: Floats, rng: np.random.Generator
    ) -> None:
        self.density, self.centre, self.widths, self.rng = density, centre, widths, rng
        self.steps = float(MAX_STEPS)  # on average
        self.state = self._at(rng.uniform(-2, 2, len(centre)))
        self._tuned, self._window = 0, list[_State]()

    def move(self) -> dict[str, Any]:
        """Make one transition, and return its statistics under ArviZ's names."""
        state, rng = self.state, self.rng
        steps = int(self.steps + rng.random())
        angle = rng.uniform(*ANGLES) / steps
        cos, sin = np.cos(angle), np.sin(angle)
        # Any size of kick is valid. Half the tangent cancels the error from a normal of slightly
        # the wrong shape; for long steps it is unstable, and less does better.
        push = min(np.tan(angle) / 2, 0.6)
        place = (state.point - self.centre) / self.widths
        momentum = rng.standard_normal(len(place))
        before = momentum @ momentum / 2 - state.log_density
        kick = (state.gradient * self.widths + place) * push
        for step in range(steps):
            momentum += kick
            place, momentum = cos * place + sin * momentum, cos * momentum - sin * place
            state = self._at(place, valued=step == steps - 1)
            kick = (state.gradient * self.widths + place) * push
            momentum += kick
        after = momentum @ momentum / 2 - state.log_density
        error = after - before if np.isfinite(after) else np.inf
        chance = np.exp(-max(error, 0))
        if accepted := rng.random() < chance:
            self.state = state
        return {
            "diverging": error > _DIVERGENT,
            "energy": after if accepted else before,
            "lp": self.state.log_density,
            "step_size": angle,
            "n_steps": steps,
            "acceptance_rate": chance,
        }

    def learn(self, chance: float, tune: int) -> bool:
        """Tune after a move, and tell whether the method may still suit."""
        self._tuned += 1
        gain = 1 / (1 + self._tuned / 20)
        self.steps = min(
            max(self.steps * np.exp(gain * (TARGET_ACCEPT - chance)), MIN_STEPS), 2 * MAX_STEPS
        )
        self._window.append(self.state)
        if self._tuned in [round(share * tune) for share in _WINDOWS]:
            points, _, gradients = map(np.array, zip(*self._window, strict=True))
            self._window = []
            # With the gradients, a few draws fix a normal: two would, if the posterior were one.
            variances = points.std(axis=0) / gradients.std(axis=0)
            if len(np.unique(points[:, 0])) >= 5 and np.isfinite(variances).all():
                self.widths = np.sqrt(variances)
                self.centre = points.mean(axis=0) + variances * gradients.mean(axis=0)
        return self._tuned < tune // 4 or self.steps <= MAX_STEPS

    def _at(self, place: Floats, *, valued: bool = True) -> _State:
        point, gradient = self.centre + self.widths * place, np.empty(len(place))
        return _State(point, self.density(point, gradient, valued), gradient)
