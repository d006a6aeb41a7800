"""What a dynamic fit says of other dates than the last."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from credrank._scale import Scale
from credrank._types import Floats
from credrank.data import Matches
from credrank.data.labels import find_player
from credrank.data.selection import date_span
from credrank.errors import InputError
from credrank.inference.run import Run
from credrank.model import periods
from credrank.model.design import part_of
from credrank.model.terms.form import MEMORY, SPREAD, Form, FormDraws
from credrank.results.ranking import Ranking
from credrank.results.views import Among, View
from credrank.uncertainty.intervals import describe

_MOST_DATES = 400
_UNITS = {"years": 1, "months": 12, "days": 365.25, "hours": 8766}


class Timeline:
    """The history of one fit."""

    def __init__(self, fit: Ranking, run: Run) -> None:
        self.fit, self.run, self.form = fit, run, cast(Form, run.design.layout.form)
        self.data = cast(Matches, run.design.data)
        self._means: dict[np.datetime64, Floats] = {}

    @property
    def as_of(self) -> str:
        """Say what the fit's own strengths are."""
        return f"Strengths are as of {_day(self.form.end)}, the last date."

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

    def at(self, date: object) -> Ranking:
        """Return the ranking at the end of a day, a month or a year, among those who had played."""
        moment = moment_in("date", date, cast(periods.Dates, self.data.dates))
        so_far = part_of(self.run.design.overall, np.flatnonzero(self.data.dates <= moment))  # type: ignore[operator]
        known = "later matches inform them too" if moment < self.form.end else "no match is later"
        view = View(
            self.fit,
            self._posterior_at(moment),
            replace(self.fit._origin, design=so_far, reweighed=True),
            [f"Strengths are as of {_day(moment)}; {known}."],
            subject=so_far.data.describe(),
            answers=None,
        )
        started = so_far.data.per_player(*np.ones((2, len(so_far.data)))) > 0  # type: ignore
        return Among(view, np.flatnonzero(started), "those that had played by then")

    def history(self, players: NDArray[np.intp], prob: float, units: Scale) -> pd.DataFrame:
        """Summarise some players at the end of each period, from the one of their first match."""
        form, tables = self.form, []
        played = form.games > 0
        numbers = np.unique(form.periods[played])
        numbers = numbers[:: -(len(numbers) // _MOST_DATES + 1)][::-1]
        ends = periods.starts(numbers + form.first + 1, form.period) - np.timedelta64(1, "us")
        games = np.zeros((len(numbers), len(self.fit.players)), int)
        cells = np.searchsorted(numbers, form.periods[played]), form.owners[played]
        np.add.at(games, cells, form.games[played])
        names, unit = np.array(self.fit.players, object), "h" if form.period.endswith("H") else "D"
        for end, count, so_far in zip(
            np.minimum(ends, form.end), games, games.cumsum(0), strict=True
        ):
            if len(order := np.flatnonzero(so_far[players])):
                shown = players[order]
                strengths = self._uncentred(shown, end) - self._anchor(units.reference, end)
                own = {"player": names[shown], "date": end.astype(f"M8[{unit}]").astype("M8[us]")}
                figures = describe(units(strengths), prob) | {"games": count[shown]}
                tables.append(pd.DataFrame(own | figures, order))
        if not tables:
            raise InputError("None of these players has a match, so there is no history.")
        table = pd.concat(tables).sort_index(kind="stable", ignore_index=True)
        table.attrs = {
            "prob": prob,
            **units.attrs(self.fit._reference_name(units.reference)),
            "scope": "Each strength draws on earlier and later matches.",
            "warnings": list(map(str, self.fit._data_warnings)),
        }
        return table

    @cached_property
    def _draws(self) -> FormDraws:
        return FormDraws(self.form, self.run.posterior)

    def _uncentred(self, players: NDArray[np.intp], moment: np.datetime64) -> Floats:
        """Return strengths as measured from the prior's mean: (draws, players)."""
        now = self.fit._strengths[:, players] + self.run.posterior["level"].values.reshape(-1, 1)
        return now + self._draws.change(players, np.full(len(players), moment)).T

    def _anchor(self, reference: object, moment: np.datetime64) -> Floats | float:
        if reference is None:
            return 0
        if reference != "mean":
            return self._uncentred(np.array([find_player(self.fit.players, reference)]), moment)
        if moment not in self._means:
            field = np.flatnonzero(self.run.design.overall.likelihood.active)
            self._means[moment] = self._uncentred(field, moment).mean(axis=1, keepdims=True)
        return self._means[moment]

    def _posterior_at(self, moment: np.datetime64) -> xr.Dataset:
        level = self._anchor("mean", moment)
        strength = self._uncentred(np.arange(len(self.fit.players)), moment) - level
        now, values = (
            self.run.posterior[["strength", "level"]],
            {"strength": strength, "level": level},
        )
        return now.copy(data={name: np.reshape(values[name], now[name].shape) for name in values})


def moment_in(option: str, date: object, dates: periods.Dates) -> np.datetime64:
    """Return the end of a day, a month or a year, or the log's last date if that lies in it."""
    first, last = date_span(option, date)
    if last < dates.min():
        raise InputError(
            f"The date {_day(last)} is before the first match, on {_day(dates.min())}."
        )
    return dates.max() if first <= dates.max() <= last else last


def _day(moment: np.datetime64) -> str:
    return str(moment.astype("M8[D]"))
