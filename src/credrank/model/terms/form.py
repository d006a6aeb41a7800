"""How far each player is from its long-run level at each time."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import sparse

from credrank._types import Floats
from credrank.data import Data, Matches
from credrank.model import periods
from credrank.model.games import Games
from credrank.model.noise import fixed_noise
from credrank.model.terms.base import Departure, Positions, SideTerm, of_side

if TYPE_CHECKING:
    from credrank.model.spec import Spec

SPREAD, MEMORY, SHOCKS = "form_spread", "form_memory", "form_shock"
# Of the log-normal priors. The memory's median is half of the time that the log covers.
SPREAD_MEDIAN, SPREAD_SD, MEMORY_SD = 0.5, 1.0, 1.5
_NEAREST = 1e-6  # of that time; two states that coincide would have no joint density


class Form(SideTerm):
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

    name, title, dim = "form", "the form", "state"
    scale = 1.0  # the spread has a prior of its own

    def __init__(self, data: Data, spec: "Spec", features: pd.DataFrame) -> None:
        players, dates = periods.appearances(cast(Matches, data))
        self.period, self.start, self.end = cast(str, spec.period), dates.min(), dates.max()
        self.span, self._players = -float(self.years(self.start)), len(data.players)
        self.first, last = periods.numbered(np.array([self.start, self.end]), self.period)
        self._stride = last - self.first + 2
        closing = np.arange(1, self._players + 1) * self._stride - 1
        self._keys, state = np.unique(
            np.r_[self._key(players, dates), closing], return_inverse=True
        )
        self.owners, self.periods = np.divmod(self._keys, self._stride)
        self.latest, state = state[len(players) :], state[: len(players)]
        self.games = np.bincount(state, minlength=len(self._keys))
        self.times = np.bincount(state, self.years(dates), len(self._keys)) / self.games.clip(1)
        apart = np.diff(self.times, prepend=0).clip(_NEAREST * self.span)
        self.gaps = np.where(np.diff(self.owners, prepend=-1), np.inf, apart)
        days = periods.starts(self.periods + self.first, self.period).astype("M8[h]").astype(str)
        days[self.latest] = "end"
        names = np.array(data.players, object)[self.owners]
        self.labels = tuple(
            f"{name} @ {day.removesuffix('T00')}" for name, day in zip(names, days, strict=True)
        )

    @classmethod
    def is_wanted(cls, spec: "Spec") -> bool:
        """Follow ``dynamic=``."""
        return spec.dynamic

    @property
    def priors(self) -> dict[str, tuple[float, float]]:
        """The mean and the standard deviation of the logs of the spread and of the memory."""
        return {
            SPREAD: (np.log(SPREAD_MEDIAN), SPREAD_SD),
            MEMORY: (np.log(self.span / 2), MEMORY_SD),
        }

    def years(self, dates: Any) -> Floats:
        """Take dates to times."""
        return (dates - self.end) / periods.YEAR

    def states(self, players: NDArray[np.integer], dates: periods.Dates) -> NDArray[np.intp]:
        """Find the states of players in the log's own matches; nobody, -1, stays so."""
        return np.where(players < 0, -1, np.searchsorted(self._keys, self._key(players, dates)))

    def matrix(self, games: Games) -> sparse.csr_array:
        """Return what each state adds to the lead in each of the log's own matches."""
        sides = games.sides(self._players).tocoo()
        states = self.states(sides.col, cast(periods.Dates, games.dates)[sides.row])
        return sparse.csr_array((sides.data, (sides.row, states)), (len(games), self.size))

    def overall(self, values: Any) -> Any:
        """Take each player's last state."""
        return values[..., self.latest]

    def inputs(self, games: Games, a: Positions, b: Positions) -> dict[str, Positions]:
        """Give the state of each player in each game."""
        dates = cast(periods.Dates, games.dates)
        return {"state_a": self.states(a.T, dates).T, "state_b": self.states(b.T, dates).T}

    def lead(self, values: Any, data: Mapping[str, Any]) -> Any:
        """Subtract the two sides' states."""
        return of_side(values, data["state_a"]) - of_side(values, data["state_b"])

    def departure(self, posterior: xr.Dataset, games: Games) -> Departure | None:
        """Take a player's form on the game's date, less that on the log's last."""
        if (dates := games.dates) is None:
            return None
        draws = FormDraws(self, posterior)
        return lambda players, rows: draws.change(players, dates[rows])

    def newcomer_variance(self, posterior: xr.Dataset) -> Floats:
        """Square the spread."""
        return posterior[SPREAD].values.ravel() ** 2

    def steps(self, memory: Any, xp: Any = np) -> tuple[Any, Any]:
        """Return the share of the last state that each one keeps, and the size of what is new."""
        follows = np.isfinite(self.gaps)
        fading = np.where(follows, self.gaps, 1) / memory
        return follows * xp.exp(-fading), xp.where(follows, xp.sqrt(-xp.expm1(-2 * fading)), 1)

    def precision(self, memory: float | None = None) -> sparse.csr_array:
        """Return the precision at a spread of 1, which is tridiagonal."""
        kept, new = self.steps(memory or self.span / 2)
        root = sparse.diags_array([1 / new, -(kept / new)[1:]], offsets=[0, -1])
        return sparse.csr_array(root.T @ root)

    def shocks(self, values: Floats, spread: Floats, memory: Floats) -> Floats:
        """Take draws of the states, along the last axis, to the standard normals behind them."""
        kept, new = self.steps(memory[..., None])
        return (values - kept * np.roll(values, 1, axis=-1)) / (new * spread[..., None])

    def between(
        self, values: Floats, memory: Floats, players: NDArray[np.integer], times: Floats
    ) -> tuple[Floats, Floats]:
        """Return the mean form at any times given the states, and its sd at a spread of 1.

        `values` is (states, draws), and the results are (players, draws).
        """
        order = self.owners + 1j * self.times  # complex numbers sort by both parts in turn
        after = np.searchsorted(order, players + 1j * times, side="right")
        sides = []
        for state in (after - 1, after):
            at = state.clip(0, self.size - 1)
            own = (state == at) & (self.owners[at] == players)
            away = np.where(own, np.abs(self.times[at] - times), np.inf)[:, None] / memory
            sides.append((np.exp(-away) * values[at], -np.expm1(-2 * away)))
        (earlier, since), (later, until) = sides
        whole = since + until - since * until
        return (earlier * until + later * since) / whole, np.sqrt(since * until / whole)

    def headings(self) -> dict[str, str]:
        """Explain the spread and the memory."""
        return {SPREAD: "Spread of form", MEMORY: "Memory of form, in years"}

    def describe(self) -> str:
        """Write the process and its priors."""
        return (
            "A player's strength was its level plus its form, an Ornstein-Uhlenbeck process with "
            f"one state per period of {periods.in_words(self.period)}. The form's standard "
            f"deviation and its time constant had log-normal priors, with medians "
            f"{SPREAD_MEDIAN:g} and {self.span / 2:.3g} years and log standard deviations "
            f"{SPREAD_SD:g} and {MEMORY_SD:g}."
        )

    def _key(self, players: NDArray[np.integer], dates: periods.Dates) -> NDArray[np.int64]:
        within = periods.numbered(dates, self.period) - self.first
        return players.astype(np.int64) * self._stride + within


class FormDraws:
    """Draws of the players' form at any date."""

    def __init__(self, form: Form, posterior: xr.Dataset) -> None:
        self.form, self._values = form, posterior[form.name].values.reshape(-1, form.size).T.copy()
        self.spread, self._memory = (posterior[name].values.ravel() for name in form.priors)
        # The same for every date, so that a band is smooth and a forecast repeats.
        self._noise = fixed_noise(0, len(form.latest), len(self.spread))

    def change(self, players: NDArray[np.integer], dates: NDArray[np.datetime64]) -> Floats:
        """Return the form on these dates, less that on the log's last: (players, draws)."""
        mean, sd = self.form.between(self._values, self._memory, players, self.form.years(dates))
        latest = self._values[self.form.latest[players]]
        return mean + sd * self.spread * self._noise[players] - latest
