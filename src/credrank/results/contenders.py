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
from credrank.model.design import Design
from credrank.model.terms.base import parameter_draws
from credrank.model.terms.circuits import Circuits
from credrank.results.context import Context

# A player's variance must pass this share of the field's, and so many times a well-known player's.
_OF_THE_FIELD, _OF_THE_WELL_KNOWN = 0.1, 4
# One that has stopped is away so many times its longest pause, and this quantile of all pauses,
# and for this share of the log's span: a break of some days, or a final, stops nobody.
_TIMES_AS_LONG, _USUAL_PAUSE, _OF_THE_SPAN = 2, 0.99, 0.1


def barely_measured(draws: Floats, context: Context) -> NDArray[np.bool_]:
    """Mark the players whose own games have narrowed the prior far less than others' have."""
    data, usual = context.data, np.ones(draws.shape[1], bool)
    if data is None or (from_responses(data) and data.dates is None):
        return ~usual
    means = draws.mean(axis=0)
    variances = np.einsum("ij,ij->j", draws, draws) / len(draws) - means**2
    if run := context.run:  # an outlier, or a whole circuit, is unsure for another reason
        layout = run.design.layout
        usual = layout.wide_sds(run.approximation.scales)[: len(usual)] == 0
        if circuits := layout.find(Circuits):
            own, patterns = parameter_draws([circuits], run.posterior), circuits.patterns.T
            own = own - own.mean(axis=1, keepdims=True)
            change = own @ own.T @ patterns - 2 * own @ draws
            variances += np.sum(patterns * change, axis=0) / len(draws)
    return usual & too_vague(means, variances)


def too_vague(means: Floats, variances: Floats) -> NDArray[np.bool_]:
    """Mark the variances that are large beside both the field's and a well-known player's."""
    field, well_known = variances.mean() + means.var(), np.quantile(variances, 0.1)
    return variances > max(_OF_THE_FIELD * field, _OF_THE_WELL_KNOWN * well_known)


def stopped(design: Design, moment: np.datetime64 | None) -> NDArray[np.bool_] | None:
    """Mark those who, by a date or the last, have never played or have been away unusually long."""
    if not (design.spec.dynamic and design.spec.stopped_last):
        return None
    players, dates = periods.appearances(design.data)
    by_then = dates <= (dates.max() if moment is None else moment)
    turns = pd.DataFrame({"who": players[by_then], "when": dates[by_then].view(np.int64)})
    turns = turns.drop_duplicates().sort_values("when")
    pauses = turns.groupby("who")["when"].diff()
    away = turns["when"].max() - turns.groupby("who")["when"].max()
    longest = pauses.groupby(turns["who"]).max().fillna(0).clip(lower=pauses.quantile(_USUAL_PAUSE))
    bar = (_TIMES_AS_LONG * longest).clip(lower=_OF_THE_SPAN * np.ptp(turns["when"]))
    gone = away.index[(away > bar) & pauses.notna().any()]
    # Those who start after the date are left out of its ranking, and not said to have stopped.
    everyone = np.arange(len(design.data.players))
    return np.isin(everyone, gone) | ~np.isin(everyone, players)


def of_stopped(marks: NDArray[np.bool_] | None) -> str:
    """Say where those who have stopped are ranked, after the sentence that gives the date."""
    if marks is None or not marks.any():
        return ""
    return (
        f" Those still playing rank before the {counted(marks.sum(), 'player')} that had stopped."
    )


def stronger_but_stopped(names: Iterable[str]) -> str:
    """Warn of those who would lead if they counted."""
    return (
        f"{listed(names, 3)} would lead, but stopped playing. To rank everyone alike, use among() "
        f"with {flag('active_since')}."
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
