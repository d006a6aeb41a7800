"""How the strengths of a dynamic fit changed, and who led when."""

from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from credrank import plots
from credrank._display import printable
from credrank._scale import Scale
from credrank.data import Data
from credrank.plots.history_plot import MOST_PLAYERS
from credrank.reporting.figures import figure
from credrank.reporting.standings import in_words, with_results
from credrank.results import contenders
from credrank.results.fit import Fit
from credrank.results.ranking import Ranking

_LEADERS_OF_TODAY, _OF_TODAY, _MOST_EXPLORED = 3, 100, 500
_FEWEST_STEPS, _MOST_STEPS = 5, 11


def history(ranking: Ranking, prob: float, units: Scale) -> dict[str, Any] | None:
    """Gather the section, for a dynamic fit or a view of one."""
    if not isinstance(fit := ranking.root, Fit) or not fit.spec.dynamic:
        return None
    leaders = [
        _leader(fit.at(date=date, **ranking.context.where), date) for date in _dates(fit.data)
    ]
    today = _candidates(ranking)[:_LEADERS_OF_TODAY]
    earlier = pd.Series([each["player"] for each in leaders]).value_counts().index
    drawn = list(dict.fromkeys([*today, *filter(ranking.players.__contains__, earlier)]))
    shown = drawn[:MOST_PLAYERS]
    return {
        "form": fit.findings["form"],
        "figure": figure(partial(plots.history, ranking, shown, prob=prob, **units.keywords)),
        "leaders": leaders,
        "data": _explorer(fit, ranking, shown, prob, units),
        "not_drawn": {each["player"] for each in leaders}.difference(shown),
    }


def _explorer(
    fit: Fit, ranking: Ranking, drawn: list[str], prob: float, units: Scale
) -> dict[str, Any]:
    """Give a script the history of the leaders and the busiest, and who counted on each date."""
    summary = ranking.summary()
    busiest = summary["games"].sort_values(ascending=False, kind="stable").index
    names = list(dict.fromkeys([*drawn, *summary.index[:_OF_TODAY], *busiest]))[:_MOST_EXPLORED]
    table = fit.history(names, prob=prob, **units.keywords, **ranking.context.where)
    if (moment := ranking.context.moment) is not None:  # its players are those of that day
        table = table[table["date"] <= max(moment, np.unique(table["date"])[:2][-1])]
    states, everyone = pd.Series(0, table.index), pd.Index(fit.players)
    dates = np.unique(table["date"])
    for date, own in table.groupby("date"):
        end = (
            cast(pd.Timestamp, date).to_datetime64()
            + np.timedelta64(1, "D")
            - np.timedelta64(1, "us")
        )
        gone = contenders.stopped(fit.design, end)
        vague = contenders.too_vague(own["mean"].to_numpy(), own["sd"].to_numpy() ** 2)
        states[own.index] = 2 * vague + (
            0 if gone is None else gone[everyone.get_indexer(own["player"])]
        )
    table = table.round(dict.fromkeys(("mean", "hdi_low", "hdi_high"), units.digits)).assign(
        state=states
    )
    series = dict(list(table.groupby("player", sort=False)))
    columns = {"mean": "mean", "low": "hdi_low", "high": "hdi_high", "state": "state"}
    hourly = str(fit.spec.period).endswith("H")
    return {
        "names": list(map(printable, series)),
        "dates": np.datetime_as_string(dates, "m" if hourly else "D").tolist(),
        "series": [
            {"first": len(dates) - len(own)}
            | {key: own[name].tolist() for key, name in columns.items()}
            for own in series.values()
        ],
        "chosen": [at for at, name in enumerate(series) if name in drawn[:_LEADERS_OF_TODAY]],
        "unit": units.unit,
        "digits": units.digits,
    }


def _dates(data: Data) -> list[str]:
    """Step back through the log evenly: by years or months, if it is so long."""
    dates = cast(np.ndarray, data.dates)
    for unit in "YMD":
        first, last = (each.astype(f"M8[{unit}]") for each in (dates.min(), dates.max()))
        if (span := (last - first).astype(int)) >= _FEWEST_STEPS:
            break
    step = np.timedelta64(span // _MOST_STEPS + 1, unit)  # type: ignore[call-overload]
    return np.arange(last - step, first, -step).astype(str).tolist() or [str(first)]


def _candidates(ranking: Ranking) -> list[str]:
    """Pass over the barely measured, or one lucky game would lead for a century."""
    return ranking.well_measured or list(ranking.prob_top(1).index)


def _leader(then: Ranking, date: str) -> dict[str, Any]:
    first = with_results(then, then.prob_top(1)[_candidates(then)[:1]].to_frame("p_best"))
    (row,) = first.reset_index().to_dict("records")
    return {"date": date, "player": row["player"], "p_best": row["p_best"], "record": in_words(row)}
