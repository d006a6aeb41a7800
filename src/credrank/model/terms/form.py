"""How far each player is from its long-run level at each time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse

from credrank._threads import in_slices
from credrank._types import Floats, Positions
from credrank.model import periods
from credrank.model.games import DATE, Games, Sides
from credrank.model.noise import fixed_noise
from credrank.model.priors import LogNormal, ScalePrior
from credrank.model.terms.base import Inputs, Matrix, Scales, Term, of_side

SPREAD, MEMORY = "form_spread", "form_memory"
_NEAREST = 1e-6  # of the log's span; two states that coincide would have no joint density
_VALUES_AT_ONCE = 2**16  # which stay in cache


class Form(Term):
    """An Ornstein-Uhlenbeck process for each player, with a learned spread and memory.

    A player has a state for each period in which it played, at the mean time of those games,
    and one at the log's last date. Times are in years from that date.

    Attributes
    ----------
    owners, times : ndarray
        The player and the time of each state, sorted by both.
    latest : ndarray
        The place of each player's last state.
    """

    name, title, label = "form", "the form", DATE
    scale: LogNormal = LogNormal(0.5, 1.0)
    scale_name = SPREAD
    grain = 2.0**-9  # which makes a saved fit a fifth of the size

    def __init__(self, level: Term, players: Positions, dates: periods.Dates, period: str) -> None:
        """Take the term of the long-run levels, and the player and date of every appearance."""
        self._level, self.period, self.start, self.end = level, period, dates.min(), dates.max()
        self.span = -float(self.years(self.start))
        self.memory = LogNormal(self.span / 2, 1.5)
        self.first, last = periods.numbered(np.array([self.start, self.end]), self.period)
        self._stride = last - self.first + 2
        closing = np.arange(1, level.size + 1) * self._stride - 1
        self._keys, state = np.unique(
            np.r_[self._key(players, dates), closing], return_inverse=True
        )
        self.owners, self.periods = np.divmod(self._keys, self._stride)
        self.latest, state = state[len(players) :], state[: len(players)]
        self.games = np.bincount(state, minlength=len(self._keys))
        self.times = np.bincount(state, self.years(dates), len(self._keys)) / self.games.clip(1)
        self._order = self.owners + 1j * self.times  # complex numbers sort by both parts in turn
        apart = np.diff(self.times, prepend=0).clip(_NEAREST * self.span)
        self.gaps = np.where(np.diff(self.owners, prepend=-1), np.inf, apart)
        days = periods.starts(self.periods + self.first, self.period).astype("M8[h]").astype(str)
        days[self.latest] = "end"
        named = zip(np.array(level.coords["player"], object)[self.owners], days, strict=True)
        self.coords = {"state": [f"{name} @ {day.removesuffix('T00')}" for name, day in named]}

    @property
    def learned(self) -> dict[str, ScalePrior]:
        """The priors of the spread and the memory."""
        return super().learned | {MEMORY: self.memory}

    def years(self, dates: Any) -> Floats:
        """Take dates to times."""
        return (dates - self.end) / periods.YEAR

    def groups(self, labels: periods.Dates) -> Positions:
        """Take dates to periods."""
        return periods.numbered(labels, self.period) - self.first

    def of_sides(self, sides: Sides) -> Matrix:
        """Take the players' states on a date of the log's own, or else their last ones."""
        own, dates = sides.members.tocoo(), sides.labels.get(DATE)
        states = self.latest[own.col] if dates is None else self._states(own.col, dates[own.row])
        return sparse.csr_array((own.data, (own.row, states)), (own.shape[0], self.size))

    def root(self, scales: Scales) -> sparse.csr_array:
        """Take from each state what it keeps of the last."""
        kept, new = self._steps(scales[MEMORY])
        return sparse.csr_array(sparse.diags_array([1 / new, -(kept / new)[1:]], offsets=[0, -1]))

    def inputs(self, games: Games, a: Positions, b: Positions) -> Inputs:
        """Give the state of each player in each game."""
        dims, dates = ("team_place",) * (a.ndim - 1), games.labels[DATE]
        sides = {"state_a": a, "state_b": b}
        return {name: (dims, self._states(side.T, dates).T) for name, side in sides.items()}

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Subtract the two sides' states."""
        return of_side(values, data["state_a"]) - of_side(values, data["state_b"])

    def from_shocks(self, shocks: Any, scales: Scales, xp: Any) -> Any:
        """Make each state the faded sum of its player's shocks so far."""
        new = shocks * self._steps(scales[MEMORY], xp)[1]
        of_player = sparse.eye_array(len(self.latest), format="csr")[self.owners]
        state, earlier = sparse.tril(of_player @ of_player.T).nonzero()
        faded = new[earlier] * xp.exp((self.times[earlier] - self.times[state]) / scales[MEMORY])
        return xp.inc_subtensor(xp.zeros(self.size)[state], faded)

    def to_shocks(self, values: Floats, scales: Scales) -> Floats:
        """Undo that, with each draw's own memory."""
        kept, new = self._steps(np.asarray(scales[MEMORY])[..., None])
        return (values - kept * np.roll(values, 1, axis=-1)) / new

    def straightened(self, logs: dict[str, Any], *, undo: bool = False) -> dict[str, Any]:
        """Take the spread of level and form together, their ratio, and the pace of change.

        Games measure these far better than their parts, whose posterior is a thin, curved ridge.
        """
        name, spread, memory = self._level.scale_name, logs[SPREAD], logs[MEMORY]
        level = logs[name] if name in logs else np.log(np.array(self._level.scale, float))
        if undo:
            level = level - (name in logs) * np.logaddexp(0, 2 * spread) / 2
            own = {SPREAD: spread + level, MEMORY: 2 * (spread + level - memory)}
        else:
            own = {SPREAD: spread - level, MEMORY: spread - memory / 2}
            level = np.logaddexp(2 * level, 2 * spread) / 2
        return logs | own | ({name: level} if name in logs else {})

    def departure(self, posterior: xr.Dataset) -> Callable[[Sides], Floats]:
        """Take the players' form on each side's date, less that on the log's last."""
        draws = FormDraws(self, posterior)

        def change(sides: Sides) -> Floats:
            own = sides.members.tocoo()
            adding = sparse.csr_array(
                (own.data, (own.row, range(own.nnz))), (own.shape[0], own.nnz)
            )
            return adding @ draws.change(own.col, sides.labels[DATE][own.row])

        return change

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Square the spread."""
        return posterior[SPREAD].values.ravel() ** 2

    def between(
        self, values: Floats, memory: Floats, players: NDArray[np.integer], times: Floats
    ) -> tuple[Floats, Floats]:
        """Return the mean form at any times given the states, and its sd at a spread of 1.

        `values` is (states, draws), and the results are (players, draws).
        """
        after = np.searchsorted(self._order, players + 1j * times, side="right")
        sides = []
        for state in (after - 1, after):
            at = state.clip(0, self.size - 1)
            own = (state == at) & (self.owners[at] == players)
            away = np.where(own, np.abs(self.times[at] - times), np.inf)[:, None] / memory
            sides.append((np.exp(-away) * values[at], -np.expm1(-2 * away)))
        (earlier, since), (later, until) = sides
        whole = since + until - since * until
        return (earlier * until + later * since) / whole, np.sqrt(since * until / whole)

    def _steps(self, memory: Any, xp: Any = np) -> tuple[Any, Any]:
        """Return the share of the last state that each one keeps, and the size of what is new."""
        follows = np.isfinite(self.gaps)
        fading = np.where(follows, self.gaps, 1) / memory
        return follows * xp.exp(-fading), xp.where(follows, xp.sqrt(-xp.expm1(-2 * fading)), 1)

    def _states(self, players: Positions, dates: periods.Dates) -> NDArray[np.intp]:
        """Find the states of players in the log's own games; nobody, -1, stays so."""
        return np.where(players < 0, -1, np.searchsorted(self._keys, self._key(players, dates)))

    def _key(self, players: Positions, dates: periods.Dates) -> NDArray[np.int64]:
        return players.astype(np.int64) * self._stride + self.groups(dates)


class FormDraws:
    """Draws of the players' form at any date."""

    def __init__(self, form: Form, posterior: xr.Dataset) -> None:
        self.form, self._values = form, posterior[form.name].values.reshape(-1, form.size).T.copy()
        self.spread, self._memory = (posterior[name].values.ravel() for name in (SPREAD, MEMORY))
        # The same for every date, so that a band is smooth and a forecast repeats.
        self._noise = fixed_noise(0, len(form.latest), len(self.spread))

    def change(self, players: NDArray[np.integer], dates: NDArray[np.datetime64]) -> Floats:
        """Return the form on these dates, less that on the log's last: (players, draws)."""
        times, found = self.form.years(dates), np.empty((len(players), len(self.spread)))

        def fill(some: slice) -> None:
            own = players[some]
            mean, sd = self.form.between(self._values, self._memory, own, times[some])
            latest = self._values[self.form.latest[own]]
            found[some] = mean + sd * self.spread * self._noise[own] - latest

        in_slices(fill, len(players), _VALUES_AT_ONCE // len(self.spread) + 1)
        return found
