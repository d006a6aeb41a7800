"""The updaters' ratings by date, on the posterior's scale."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Data
from credrank.errors import InputError
from credrank.model.design import Design
from credrank.model.periods import Dates, appearances
from credrank.model.terms.form import MEMORY, Form
from credrank.results.ranking import Ranking
from credrank.sequential.ratings import Ratings
from credrank.sequential.runner import start

# So many dates are spaced evenly in time, and as many again in matches.
_DATES = 100


def spans_dates(data: Data) -> bool:
    """Tell whether the games were played on more than one known date."""
    return data.dates is not None and bool(np.ptp(data.dates))


def rating_history(
    fit: Ranking,
    design: Design,
    ratings: Mapping[str, Ratings],
    players: Sequence[int],
    anchor: int | None,
) -> pd.DataFrame:
    """Play the log again, and read some players' log-odds on up to 200 of its dates.

    An updater knows only the differences among those who have played so far. Without an anchor,
    their mean on each date is put where the posterior has it.
    """
    if not spans_dates(data := design.data):
        raise InputError("Ratings by date need matches or questions with more than one date.")
    dates, shares = np.sort(cast(Dates, data.dates)), np.linspace(0, 1, _DATES)
    even = np.r_[
        dates[0] + (dates[-1] - dates[0]) * shares, dates[((len(dates) - 1) * shares).astype(int)]
    ]
    stops = np.unique(np.searchsorted(dates, even, side="right"))
    days, never = dates[stops - 1], dates[-1] + np.timedelta64(1, "D")
    debut = np.full(len(data.players), never)
    np.minimum.at(debut, *appearances(data))
    started, tables = debut <= days[:, None], []
    level = _posterior_means(fit, design, days).mean(axis=1, where=started, keepdims=True)
    for name, result in ratings.items():
        path = _replayed(data, result, days) * result.log_odds_per_point
        if anchor is None:
            path += level - path.mean(axis=1, where=started, keepdims=True)
        else:
            path -= np.where(started, path, np.nan)[:, [anchor]]
        shown = np.where(started, path, np.nan).T[list(players)]
        who, when = np.nonzero(~np.isnan(shown))
        names = np.array(data.players, object)[list(players)][who]
        columns = {"method": name, "player": names, "date": days[when], "rating": shown[who, when]}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _replayed(data: Data, result: Ratings, days: Dates) -> Floats:
    """Return the ratings at the end of each of these dates: (dates, players)."""
    [updater] = start(data, [(result.method, result.settings)], seed=result.seed)
    stream, path, done = updater.stream, [], 0
    stops = np.searchsorted(cast(Dates, stream.dates), days, side="right")
    for events, games in stream.batches():
        first = 0
        for stop in stops[(done < stops) & (stops <= events)]:
            last = int(np.searchsorted(games.event, stop))
            updater.update(games.take(slice(first, last)))
            path.append(updater.read(stop)[0])
            first = last
        updater.update(games.take(slice(first, None)))
        done = events
    return np.array(path)


def _posterior_means(fit: Ranking, design: Design, days: NDArray[np.datetime64]) -> Floats:
    """Return the mean strengths, from the field's mean on each date: (dates, players)."""
    now, run = fit.draws().to_numpy().mean(axis=0), fit.context.run
    if run is None or (form := design.layout.find(Form)) is None:
        return np.tile(now, (len(days), 1))
    posterior = run.posterior
    states = posterior[form.name].values.mean(axis=(0, 1), dtype=np.float64)[:, None]
    memory, everyone = np.median(posterior[MEMORY].values).reshape(1), np.arange(len(now))
    times, who = np.repeat(form.years(days), len(now)), np.tile(everyone, len(days))
    then = form.between(states, memory, who, times)[0].reshape(len(days), -1)
    means = now + then - states[form.latest, 0]
    return means - means.mean(axis=1, where=design.likelihood.active, keepdims=True)
