"""What answers cost: a figure for each attempt, or one for each player."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import counted, listed
from credrank._notes import Note
from credrank._options import Options, flag
from credrank._types import Floats
from credrank.data import Data, Responses
from credrank.data.labels import as_numbers, spelling
from credrank.errors import InputError
from credrank.readers.rows import FAILED
from credrank.readers.side_tables import read_prices

PER_PLAYER = (
    f"Give {flag('cost')} one number for each player instead: a mapping, or a file of two columns."
)
_RULE = "costs must be finite and not negative"


def names_a_column(cost: object) -> bool:
    """Tell the name of a column or of a harness's figure from the players' own numbers."""
    return isinstance(cost, str) and not (Path(cost).suffix and os.path.isfile(cost))


def with_prices(data: Data, given: Any) -> Data:
    """Give each player one cost, by name or in the players' order."""
    if isinstance(given, str | os.PathLike):
        given = read_prices(given)
    if isinstance(given, Mapping | pd.Series):
        known = {spelling(name, data.players): value for name, value in given.items()}
        if len(known) < len(given):
            raise InputError(f"{flag('cost')} names a player twice.")
        given = [known.get(name, np.nan) for name in data.players]
    values = as_numbers(given, "Costs")
    if values.shape != (len(data.players),):
        raise InputError(
            f"{flag('cost')} takes the name of a column, or one number for each of the "
            f"{len(data.players):,} players."
        )
    prices = pd.Series(values, data.players)
    if len(lacking := prices.index[prices.isna()]):
        raise InputError(f"{flag('cost')} has no number for {listed(lacking)}.")
    if len(bad := prices[(prices < 0) | np.isinf(prices)]):
        raise InputError(f"The cost of {bad.index[0]!r} is {bad.iloc[0]:g}; {_RULE}.")
    if not prices.any():
        raise InputError("Every cost is 0, so they cannot set one player apart from another.")
    priced = replace(data, prices=prices.to_dict())
    if isinstance(priced, Responses):
        priced = replace(priced, costs=None)
    return priced.noted(columns={**data.schema.columns, "cost": ()})


def with_costs(
    data: Responses, values: Mapping[str, Any], cell: NDArray[np.integer], options: Options
) -> Responses:
    """Give each cell the mean cost of its attempts. Every attempt with a score needs one."""
    cost, name = values["cost"], data.schema.of("cost")[0]

    def refuse(bad: NDArray[np.bool_], what: str, rule: str, hint: str = "") -> None:
        if bad.any():
            row = int(bad.argmax())
            where = f"{values['player'][row]!r} has {what.format(cost[row])}"
            raise InputError(f"{where} for {name!r} on {values['question'][row]!r}; {rule}.", hint)

    lacking = np.isnan(cost) & np.isfinite(values["score"]) & ("drop_missing" not in options)
    hint = f"To leave those out of the mean costs alone, give {flag('drop_missing', True)}."
    total = f"{counted(lacking.sum(), 'attempt')} in all"
    refuse(lacking, "nothing", f"a score needs its cost, which is missing for {total}", hint)
    refuse((cost < 0) | np.isinf(cost), "{:g}", _RULE)
    score, missing = values["score"], options.get("missing")
    counts_as_wrong = (missing in ("failed", "wrong")) | ((score == FAILED) & (missing != "skip"))
    scored = np.isfinite(score) | counts_as_wrong
    known, shape = scored & ~np.isnan(cost), data.trials.shape
    tries = np.nan_to_num(values["out_of"], nan=1)[known] if "out_of" in values else None
    sums, counts = (
        np.bincount(cell[known], each, data.trials.size) for each in (cost[known], tries)
    )
    costs: Floats = (sums / np.where(counts > 0, counts, np.nan)).reshape(shape)
    costs[data.trials == 0] = np.nan
    _refuse_free(data, costs, name, options)
    notes = [Note("costs", "Took a row's cost as that of all its trials.")] * (tries is not None)
    if unknown := (scored & ~known).sum():
        text = f"The mean costs leave out {counted(unknown, 'attempt')} with no {name!r}."
        notes.append(Note("costs", text))
    if (spent := ~scored & (cost > 0)).any():
        text = f"The mean costs leave out {counted(spent.sum(), 'attempt')} with no score"
        notes.append(Note("costs", f"{text}, whose {name!r} adds up to {cost[spent].sum():,.4g}."))
    return replace(data, costs=costs).noted(notes)


def _refuse_free(data: Responses, costs: Floats, name: str, options: Options) -> None:
    """Refuse a player with nothing but zeros, which tools log where they do not know a price."""
    kept = np.atleast_1d(options.get("keep", []))
    free = data.answered.index[(data.answered > 0) & ~(costs > 0).any(axis=1)]
    if len(free) == (data.answered > 0).sum():
        raise InputError(f"Every {name!r} is 0, so none was recorded.", PER_PLAYER)
    if len(doubtful := free[~free.isin(kept)]):
        raise InputError(
            f"Every {name!r} of {listed(doubtful)} is 0 or empty, as where none was recorded.",
            f"If they were free, give {flag('keep', list(doubtful))}. {PER_PLAYER}",
        )
