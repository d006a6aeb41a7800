"""Split Hamiltonian Monte Carlo, for posteriors that are not far from normal.

NUTS spends most of its steps on following the normal part of a posterior. Here that part is solved
exactly, as a rotation, and steps are needed only for what is left. Each move is accepted by the
true density, so the normal sets the speed and never the answer.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from credrank._compiled import call_address, kernel
from credrank._threads import in_slices, in_threads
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
_BATCH, _AMPLE = 20, 2000  # draws; effective draws
_DIVERGENT = 1000  # an error in the energy, as in NUTS
# Numbers read in a batch of moves, after which Ctrl-C is heard; and a move's cost besides.
_BATCH_WORK, _FIXED_WORK = 100_000_000, 1000
_SHARING = 4  # the most chains that share out the tuning
_THINNINGS = (1, 2, 4)  # a run that mixes slowly goes on, and keeps fewer of its moves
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
    convert: Callable[[Floats], object] = lambda points: None,
    tick: Callable[[int], object] = lambda moves: None,
) -> tuple[Floats, dict[str, Any], int] | None:
    """Return (chain, draw, coordinate), the statistics and the thinning; None if it does not suit.

    The function at `address` takes a flag, a point, its gradient, the `buffer`, and the sizes of
    the point and the buffer. It writes the gradient and, if flagged, returns the log density.
    `centre` and `widths` are a first guess at the normal, which the chains improve together.
    Each chain makes `tune` moves for that.
    `convert` turns rows of points, in place, into the values to keep.
    """
    team = _Team(address, buffer, centre, widths, np.random.default_rng(seed).spawn(chains), tick)
    if not team.tune(tune):
        return None
    points = np.empty((chains, draws, len(centre)))
    statistics = np.empty((chains, draws, len(_STATISTICS)))
    for thinning in _THINNINGS:
        # Every second draw of the last run serves for the first half of this one.
        kept = draws // 2 if thinning > 1 else 0
        for own in (*points, *statistics):
            own[:kept] = own[1::2][:kept]
        tick(-chains * (draws - kept) * (thinning > 1))
        if not team.draw(points[:, kept:], statistics[:, kept:], thinning, convert):
            return None
        if mixes_well(points):
            columns = zip(_STATISTICS.items(), np.moveaxis(statistics, -1, 0), strict=True)
            named: dict[str, Any] = {
                name: values.astype(kind) for (name, kind), values in columns if name
            }
            return points, named, thinning
    return None


def tuning_moves(tune: int, chains: int) -> int:
    """Return each chain's share of the tuning, which is still enough to forget its start."""
    return tune // min(chains, _SHARING)


def mixes_well(values: Floats) -> bool:
    """Tell whether every variable of (chain, draw, variable) gets half its draws' worth, or ample.

    Moves of a fixed length crawl along a direction that is far wider than the normal, and their
    acceptance does not show it. The means of batches of draws do.
    """
    chains, draws, size = values.shape
    if (batches := chains * (draws // _BATCH)) < 2:
        return True
    whole = values[:, : draws // _BATCH * _BATCH].reshape(chains, -1, _BATCH, size)
    between = whole.mean(axis=2).var(axis=(0, 1))
    within = np.hstack(in_slices(lambda some: values[..., some].var(axis=1).mean(0), size, 128))
    slowest = np.clip(chains * draws / _AMPLE, 2, _BATCH / 5) * (1 + 3 * np.sqrt(2 / batches))
    return bool(np.all(_BATCH * between < slowest * within))


class _Team:
    """Chains that share a normal and a number of steps, and move on all cores."""

    def __init__(
        self,
        address: int,
        buffer: Floats,
        centre: Floats,
        widths: Floats,
        rngs: list[np.random.Generator],
        tick: Callable[[int], object],
    ) -> None:
        size, self._rngs, self._tick = len(centre), rngs, tick
        self._density = address, buffer, np.array([size, len(buffer)], float)
        self._batch = _BATCH_WORK // (len(buffer) + _FIXED_WORK) // len(rngs) + 1
        self._normal = np.array([centre, widths])
        starts = (centre + widths * rng.uniform(-2, 2, size) for rng in rngs)
        self._states = np.array([[start, 0 * start] for start in starts])
        # The log density, the mean steps in a move, the moves of tuning so far, and the most steps.
        self._most = MAX_STEPS * max(size / _USUAL_SIZE, 1) ** 0.25
        self._numbers = np.tile([np.nan, MAX_STEPS, 0, self._most], (len(rngs), 1))
        self._sums = np.zeros((len(rngs), 5, size))

    def tune(self, moves: int) -> bool:
        """Fit the normal and the steps, and tell whether a move takes few enough."""
        refits, moved = [round(share * moves) for share in _WINDOWS], 0
        for start, end in pairwise(sorted({*range(0, moves, self._batch), *refits, moves})):
            tuned = partial(self._move, moves=end - start, tuning=True)
            moved += sum(each[1][:, -1].sum() for each in in_threads(tuned, self._chains))
            self._tick((end - start) * len(self._rngs))
            if end in (*refits, moves):
                self._numbers[:, 1] = steps = np.exp(np.log(self._numbers[:, 1]).mean())
                if end > moves / 2 and steps > self._most:
                    return False
            if end in refits:
                if moved >= 5:
                    self._refit()
                self._sums[:], moved = 0, 0
        return True

    def draw(
        self, points: Floats, statistics: Floats, thinning: int, convert: Callable[[Floats], object]
    ) -> bool:
        """Fill (chain, draw, ...) with one of every so many moves, unless one diverges."""

        def fill(some: slice, chain: int) -> bool:
            own = points[chain, some]
            found, figures = self._move(chain, len(own) * thinning, tuning=False)
            own[:] = found[thinning - 1 :: thinning]
            statistics[chain, some] = figures[thinning - 1 :: thinning]
            convert(own)
            return not figures[:, 0].any()

        step = self._batch // thinning + 1
        for some in (slice(start, start + step) for start in range(0, points.shape[1], step)):
            if not all(in_threads(partial(fill, some), self._chains)):
                return False
            self._tick(points[:, some, 0].size)
        return True

    @property
    def _chains(self) -> range:
        return range(len(self._rngs))

    def _move(self, chain: int, moves: int, *, tuning: bool) -> tuple[Floats, Floats]:
        """Return the point after each of so many transitions, and their statistics."""
        rng, sums = self._rngs[chain], self._sums[chain, : 5 * tuning]
        out, luck = rng.standard_normal((moves, sums.shape[1])), rng.random((moves, 3))
        own = self._states[chain], self._numbers[chain]
        statistics = np.empty((moves, len(_STATISTICS)))
        _move(*self._density, self._normal, *own, luck, out, statistics, sums)
        return out, statistics

    def _refit(self) -> None:
        """Fit the normal to the points since the last time. Their gradients make a few enough."""
        count, *sums = self._sums.sum(axis=0)
        with np.errstate(all="ignore"):
            offset, square, gradient, gradient_square = sums / count
            variances = np.sqrt((square - offset**2) / (gradient_square - gradient**2))
        if np.isfinite(variances).all() and variances.all():
            self._normal[0] += offset + variances * gradient
            self._normal[1] = np.sqrt(variances)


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
