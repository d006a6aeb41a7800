"""Which players to count as contenders, and which could be best only because little is known."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._options import flag
from credrank._types import Floats
from credrank.data import Data, from_responses
from credrank.data.labels import find_players
from credrank.data.selection import date_span, day_of
from credrank.errors import InputError, check_count
from credrank.model import periods
from credrank.results.context import Context

# A player's variance must pass this share of the field's, and so many times a well-known player's.
_OF_THE_FIELD, _OF_THE_WELL_KNOWN = 0.1, 4
# One that has stopped is away so many times its longest pause, and this quantile of all pauses.
_TIMES_AS_LONG, _USUAL_PAUSE = 2, 0.99


def barely_measured(draws: Floats, data: Data | None) -> NDArray[np.bool_]:
    """Mark the players whose own games have narrowed the prior far less than others' have."""
    if data is None or (from_responses(data) and data.dates is None):
        return np.zeros(draws.shape[1], bool)
    means = draws.mean(axis=0)
    variances = np.einsum("ij,ij->j", draws, draws) / len(draws) - means**2
    field, well_known = variances.mean() + means.var(), np.quantile(variances, 0.1)
    return variances > max(_OF_THE_FIELD * field, _OF_THE_WELL_KNOWN * well_known)


def stopped(data: Data, moment: np.datetime64 | None) -> NDArray[np.bool_]:
    """Mark those who, by a date or the last, have been away far longer than players usually are."""
    players, dates = periods.appearances(data)
    by_then = dates <= (dates.max() if moment is None else moment)
    turns = pd.DataFrame({"who": players[by_then], "when": dates[by_then].view(np.int64)})
    turns = turns.drop_duplicates().sort_values("when")
    pauses = turns.groupby("who")["when"].diff()
    away = turns["when"].max() - turns.groupby("who")["when"].max()
    longest = pauses.groupby(turns["who"]).max().fillna(0).clip(lower=pauses.quantile(_USUAL_PAUSE))
    gone = away.index[(away > _TIMES_AS_LONG * longest) & pauses.notna().any()]
    return np.isin(np.arange(len(data.players)), gone)


def of_stopped(marks: NDArray[np.bool_] | None) -> str:
    """Say where those who have stopped are ranked, after the sentence that gives the date."""
    if marks is None or not marks.any():
        return ""
    return (
        f" Those still playing rank before the {counted(marks.sum(), 'player')} that had stopped."
    )


def for_want_of_games(p_best: pd.Series, context: Context) -> str:
    """Warn of such players who could be best, given their chances of that."""
    dated, several = context.data is not None and context.data.dates is not None, len(p_best) > 1
    options = flag("min_games") + f" or {flag('active_since')}" * dated
    return (
        f"{listed(p_best.index, 4)} could be best mainly because there are few "
        f"{'recent ' * context.over_time}games to judge {'them' if several else 'it'} "
        f"by, and {'together they hold' if several else 'it holds'} "
        f"{p_best.sum():.0%} of the chance of being best. "
        f"To leave such players out, use among() with {options}."
    )


def chosen(
    field: tuple[str, ...],
    games: NDArray[np.int64] | None,
    data: Data | None,
    players: Iterable[object] | None,
    min_games: int | None,
    since: Any,
) -> tuple[NDArray[np.bool_], str]:
    """Mark the players that meet every condition, and put the conditions in words."""
    kept, reasons = np.ones(len(field), bool), []
    if players is not None:
        kept &= np.isin(range(len(kept)), find_players(field, players))
        reasons.append("were chosen by name")
    if min_games is not None:
        if games is None:
            raise InputError("min_games needs the games: pass from_idata the data.")
        kept &= games >= check_count("min_games", min_games, at_least=0)
        reasons.append(f"have {counted(min_games, 'game')} or more")
    if since is not None:
        if data is None or data.dates is None:
            raise InputError("active_since needs matches or questions with dates, in this ranking.")
        moment, (who, rows) = date_span("active_since", since, data)[0], data.appearances()
        kept &= np.isin(field, np.array(data.players)[np.unique(who[data.dates[rows] >= moment])])
        reasons.append(f"have played since {day_of(moment, data)}")
    if not reasons:
        raise InputError("Give among the players, min_games or active_since.")
    if kept.sum() < 2:
        raise InputError(f"That leaves {counted(kept.sum(), 'player')}; a ranking needs two.")
    return kept, f"those that {' and '.join(reasons)}"
