"""Split Hamiltonian Monte Carlo, for posteriors that are not far from normal.

NUTS spends most of its steps on following the normal part of a posterior. Here that part is solved
exactly, as a rotation, and steps are needed only for what is left. Each move is accepted by the
true density, so the normal sets the speed and never the answer.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np

from credrank._compiled import call_address, kernel
from credrank._types import Floats

NAME = "split Hamiltonian Monte Carlo"
TARGET_ACCEPT = 0.87
# The angle of a move. A right angle gives an independent draw, and a little more makes up for the
# moves that are rejected. Much more would help the means at the cost of the tails.
ANGLES = (0.58 * np.pi, 0.68 * np.pi)
# A posterior that needs more steps than this is too far from normal, and is left to NUTS. Past
# so many coordinates, either method needs more steps, as the fourth root of their number.
MAX_STEPS, _USUAL_SIZE = 10, 2000
MIN_STEPS = 2  # with one, a chain lingers in the tails
MIN_TUNE = 200
# The shares of the tuning after which the normal is fitted again.
_WINDOWS = (0.05, 0.15, 0.35, 0.75)
_BATCH = 20
_DIVERGENT = 1000  # an error in the energy, as in NUTS
_BATCH_WORK = 20_000_000  # numbers read; Ctrl-C is heard between batches of moves
# Under ArviZ's names. The last says whether a move was accepted.
_STATISTICS = {
    "diverging": bool,
    "energy": float,
    "lp": float,
    "step_size": float,
    "n_steps": int,
    "acceptance_rate": float,
    "": bool,
}


def sample(
    address: int,
    buffer: Floats,
    centre: Floats,
    widths: Floats,
    *,
    draws: int,
    tune: int,
    chains: int,
    seed: int,
    tick: Callable[[int], object] = lambda moves: None,
) -> tuple[Floats, dict[str, Any]] | None:
    """Return (chain, draw, coordinate) and the statistics, or None if the method does not suit.

    The function at `address` takes a flag, a point, its gradient, the `buffer`, and the sizes of
    the point and the buffer. It writes the gradient and, if flagged, returns the log density.
    `centre` and `widths` are a first guess at the normal. Each chain improves it by itself.
    """
    points, stop = np.empty((chains, draws, len(centre))), Event()
    batch = min(_BATCH_WORK // (len(buffer) + len(centre)) + 1, tune)
    refits = [round(share * tune) for share in _WINDOWS]

    def run(out: Floats, rng: np.random.Generator) -> Floats | None:
        chain, statistics = _Chain(address, buffer, centre, widths, rng), []
        for start, end in pairwise(sorted({*range(0, tune, batch), *refits, tune})):
            chain.move(np.empty((end - start, len(centre))), tuning=True)
            if end in refits:
                chain.refit()
            if stop.is_set() or not chain.suits(tune):
                stop.set()
                return None
            tick(end - start)
        for start in range(0, draws, batch):
            statistics.append(chain.move(out[start : start + batch], tuning=False))
            if stop.is_set() or statistics[-1][:, 0].any():
                stop.set()
                return None
            tick(len(statistics[-1]))
        return np.vstack(statistics)

    with ThreadPoolExecutor(min(chains, os.cpu_count() or 1)) as pool:
        try:
            runs: list[Any] = list(pool.map(run, points, np.random.default_rng(seed).spawn(chains)))
        finally:  # on Ctrl-C too
            stop.set()
    if any(each is None for each in runs):
        return None
    columns = zip(_STATISTICS.items(), np.moveaxis(np.array(runs), -1, 0), strict=True)
    return points, {name: values.astype(kind) for (name, kind), values in columns if name}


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
        self, address: int, buffer: Floats, centre: Floats, widths: Floats, rng: np.random.Generator
    ) -> None:
        self._density, self.rng = (
            (address, buffer, np.array([len(centre), len(buffer)], float)),
            rng,
        )
        self.normal = np.array([centre, widths])
        self.state = np.array([centre + widths * rng.uniform(-2, 2, len(centre)), 0 * centre])
        # The log density, the mean steps in a move, the moves of tuning so far, and the most steps.
        most = MAX_STEPS * max(len(centre) / _USUAL_SIZE, 1) ** 0.25
        self._numbers = np.array([np.nan, MAX_STEPS, 0, most])
        self._sums, self._moved = np.zeros((5, len(centre))), 0

    def move(self, out: Floats, *, tuning: bool) -> Floats:
        """Make a transition for each row of `out`, and return their statistics."""
        statistics, sums = np.empty((len(out), len(_STATISTICS))), self._sums[: 5 * tuning]
        self.rng.standard_normal(out=out)
        luck = self.rng.random((len(out), 3))
        _move(*self._density, self.normal, self.state, self._numbers, luck, out, statistics, sums)
        self._moved += int(statistics[:, -1].sum())
        return statistics

    def suits(self, tune: int) -> bool:
        """Tell whether a move takes few enough steps, once the normal has been fitted."""
        return bool(self._numbers[2] < tune // 4 or self._numbers[1] <= self._numbers[3])

    def refit(self) -> None:
        """Fit the normal to the points since the last time. Their gradients make a few enough."""
        with np.errstate(all="ignore"):
            offset, square, gradient, gradient_square = self._sums[1:] / self._sums[0]
            variances = np.sqrt((square - offset**2) / (gradient_square - gradient**2))
        if self._moved >= 5 and np.isfinite(variances).all() and variances.all():
            self.normal[0] += offset + variances * gradient
            self.normal[1] = np.sqrt(variances)
        self._sums[:], self._moved = 0, 0


@kernel()
def _move(
    address: int,
    buffer: Floats,
    sizes: Floats,
    normal: Floats,
    state: Floats,
    numbers: Floats,
    luck: Floats,
    out: Floats,
    statistics: Floats,
    sums: Floats,
) -> None:
    """Each row of `out` brings a move's momentum, and takes the point where it ends."""
    size, centre, widths = normal.shape[1], normal[0], normal[1]
    work = np.empty((3, size))
    place, point, gradient = work[0], work[1], work[2]
    if np.isnan(numbers[0]):
        numbers[0] = call_address(address, 1, (state[0], state[1], buffer, sizes))
    for move in range(len(out)):
        momentum, steps = out[move], int(numbers[1] + luck[move, 0])
        angle = (ANGLES[0] + luck[move, 1] * (ANGLES[1] - ANGLES[0])) / steps
        cos, sin = np.cos(angle), np.sin(angle)
        # Any size of kick is valid. Half the tangent cancels the error from a normal of slightly
        # the wrong shape; for long steps it is unstable, and less does better.
        push, before, after, height = min(sin / cos / 2, 0.6), -numbers[0], 0.0, 0.0
        for at in range(size):
            before += momentum[at] ** 2 / 2
            place[at], gradient[at] = (state[0, at] - centre[at]) / widths[at], state[1, at]
        for step in range(steps):
            share = 2 * push if step else push
            for at in range(size):
                kicked = momentum[at] + (gradient[at] * widths[at] + place[at]) * share
                momentum[at] = cos * kicked - sin * place[at]
                place[at] = cos * place[at] + sin * kicked
                point[at] = centre[at] + widths[at] * place[at]
            height = call_address(address, int(step == steps - 1), (point, gradient, buffer, sizes))
        for at in range(size):
            after += (momentum[at] + (gradient[at] * widths[at] + place[at]) * push) ** 2 / 2
        after -= height
        error = after - before if np.isfinite(after) else np.inf
        chance = np.exp(-max(error, 0.0))
        accepted = luck[move, 2] < chance
        for at in range(size):
            if accepted:
                state[0, at], state[1, at] = point[at], gradient[at]
            momentum[at] = state[0, at]
        numbers[0] = height if accepted else numbers[0]
        if len(sums):
            numbers[2] += 1
            wanted = numbers[1] * np.exp((TARGET_ACCEPT - chance) / (1 + numbers[2] / 20))
            numbers[1] = min(max(wanted, MIN_STEPS), 2 * numbers[3])
            for at in range(size):
                offset, slope = state[0, at] - centre[at], state[1, at]
                for row, value in enumerate((1.0, offset, offset * offset, slope, slope * slope)):
                    sums[row, at] += value
        energy = after if accepted else before
        found = (
            1.0 * (error > _DIVERGENT),
            energy,
            numbers[0],
            angle,
            1.0 * steps,
            chance,
            1.0 * accepted,
        )
        for column, value in enumerate(found):
            statistics[move, column] = value
