"""What a dynamic fit says of other dates than the last."""

from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Data
from credrank.data.labels import find_player
from credrank.data.selection import date_span, day_of
from credrank.errors import InputError
from credrank.inference.run import Run
from credrank.model import periods
from credrank.model.terms.form import MEMORY, SPREAD, Form, FormDraws
from credrank.uncertainty.intervals import describe

_MOST_DATES = 400
_UNITS = {"years": 1, "months": 12, "days": 365.25, "hours": 8766}


class Timeline:
    """The history of one fit."""

    def __init__(self, run: Run, form: Form) -> None:
        self.run, self.form, self._players = run, form, run.design.data.players
        self._means: dict[np.datetime64, Floats] = {}

    def as_of(self, moment: np.datetime64 | None = None) -> str:
        """Say which date the strengths are of."""
        day = day_of(self.form.end if moment is None else moment, self.run.design.data)
        if moment is None:
            return f"Strengths are as of {day}, the last date."
        known = "later results inform them too" if moment < self.form.end else "no result is later"
        return f"Strengths are as of {day}; {known}."

    @property
    def sentence(self) -> str:
        """Give the spread and the memory in plain units."""
        spread, memory = (self.run.posterior[name].values.ravel() for name in (SPREAD, MEMORY))
        low, half_life, high = np.log(2) * np.quantile(memory, [0.025, 0.5, 0.975])
        unit, times = next(
            (each for each in _UNITS.items() if half_life * each[1] >= 2),
            ("hours", _UNITS["hours"]),
        )
        low, half_life, high = (
            f"{float(f'{each * times:.2g}'):,g}" for each in (low, half_life, high)
        )
        return (
            f"Form keeps a player about {np.median(spread):.2f} log-odds from its long-run level, "
            f"and half of it fades in {half_life} {unit} (95%: {low} to {high}). It is followed in "
            f"periods of {periods.in_words(self.form.period)}."
        )

    def shift(self, moment: np.datetime64, players: NDArray[np.intp] | None = None) -> Floats:
        """Return what form then adds to the strengths of the last date: (draws, players)."""
        players = np.arange(len(self._players)) if players is None else players
        return self._draws.change(players, np.full(len(players), moment)).T

    def history(
        self,
        now: xr.Dataset,
        data: Data | None,
        players: NDArray[np.intp],
        prob: float,
        units: Scale,
    ) -> pd.DataFrame:
        """Summarise some players at the end of each period, from the one of their first match.

        `now` has the strengths and their level on the last date, and `data` the games to count.
        """
        form, tables = self.form, []
        numbers = np.unique(form.periods[form.games > 0])
        numbers = numbers[:: -(len(numbers) // _MOST_DATES + 1)][::-1]
        ends = periods.starts(numbers + form.first + 1, form.period) - np.timedelta64(1, "us")
        started, games = np.zeros((2, len(numbers), len(self._players)), int)
        for counts, source in ((started, self.run.design.data), (games, data)):
            if source is not None:
                who, dates = periods.appearances(source)
                np.add.at(counts, (np.searchsorted(numbers, form.groups(dates)), who), 1)
        centred, level = now["strength"].values.reshape(-1, games.shape[1]), now["level"].values
        names, unit = np.array(self._players, object), "h" if form.period.endswith("H") else "D"
        for end, count, so_far in zip(
            np.minimum(ends, form.end), games, started.cumsum(0), strict=True
        ):
            if len(order := np.flatnonzero(so_far[players])):
                shown = players[order]
                anchor = self._anchor(units.reference, end, centred, level.reshape(-1, 1))
                strengths = centred[:, shown] + self.shift(end, shown) - anchor
                own = {"player": names[shown], "date": end.astype(f"M8[{unit}]").astype("M8[us]")}
                figures = describe(units(strengths), prob) | {"games": count[shown]}
                tables.append(pd.DataFrame(own | figures, order))
        if not tables:
            raise InputError("None of these players has a match, so there is no history.")
        return pd.concat(tables).sort_index(kind="stable", ignore_index=True)

    @cached_property
    def _draws(self) -> FormDraws:
        return FormDraws(self.form, self.run.posterior)

    def _anchor(
        self, reference: object, moment: np.datetime64, centred: Floats, level: Floats
    ) -> Floats:
        """Return the reference on a date, as measured from the field's mean on the last."""
        if reference is None:
            return -level
        if reference != "mean":
            player = np.array([find_player(self._players, reference)])
            return centred[:, player] + self.shift(moment, player)
        if moment not in self._means:
            field = np.flatnonzero(self.run.design.likelihood.active)
            self._means[moment] = self.shift(moment, field).mean(axis=1, keepdims=True)
        return self._means[moment]


def moment_in(option: str, date: object, data: Data) -> np.datetime64:
    """Return the end of a day, a month or a year, or the log's last date if that lies in it."""
    (first, last), dates = date_span(option, date, data), cast(periods.Dates, data.dates)
    if last < dates.min():
        asked, start = day_of(last, data), day_of(dates.min(), data)
        raise InputError(f"The date {asked} is before the first result, on {start}.")
    return dates.max() if first <= dates.max() <= last else last
