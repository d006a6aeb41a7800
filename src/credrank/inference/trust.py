"""The rankings by other judges, which predict the trusted judge's as a player's features would."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Data, without_categories
from credrank.data.judging import judged_by
from credrank.data.labels import clusterings
from credrank.inference.approximation import Approximation
from credrank.model.design import Design
from credrank.model.spec import Spec

_MOST_GUIDES = 5  # more judges than this make one ranking together
# Luck that both kinds of judge share looks like agreement, so the strengths keep this many of the
# guide's standard deviations for themselves.
_ROOM_FOR_LUCK = 2.0
# A player that one kind of judge never saw keeps this many times the field's spread for itself.
_ROOM_FOR_UNSEEN = 1.5


def guides_of(
    data: Data,
    trusted: NDArray[np.bool_],
    spec: Spec,
    fitted: Callable[[Data, Spec], tuple[Design, Approximation]],
) -> dict[str, Floats]:
    """Fit the others' votes. Return their strengths, and the room that those leave under ''."""
    judges, guides, sds = pd.Categorical(data.judges), {}, []
    unknown = _ROOM_FOR_UNSEEN * (~_have_votes(judged_by(data, trusted)))
    others = np.unique(judges.codes[~trusted])
    parts = {str(judges.categories[at]): judges.codes == at for at in others[: _MOST_GUIDES + 1]}
    for name, rows in ({"the others": ~trusted} if len(parts) > _MOST_GUIDES else parts).items():
        part = without_categories(judged_by(data, rows))
        own = Spec(dynamic=bool(spec.dynamic), period=spec.period, covariates=spec.covariates)
        design, found = fitted(part, replace(own, engine="laplace", dependence=spec.dependence))
        played = design.likelihood.played
        columns = design.layout.strength_map @ np.c_[found.mode, found.laplace(design).probes()]
        columns -= columns.mean(axis=0, where=design.likelihood.active[:, None])
        guides[name] = columns[:, 0] * played
        sds.append(np.linalg.norm(columns[:, 1:], axis=1) * played)
        # What a guide does not know of most players is learned; the rest of it is added.
        usual = np.median(sds[-1][played] ** 2) if played.any() else 1
        excess = (sds[-1] ** 2 - 2 * usual).clip(0) / (guides[name].var() + usual)
        unknown = np.maximum(
            unknown, _ROOM_FOR_UNSEEN * np.where(played, excess.clip(0, 1), 1) ** 0.5
        )
    if guides:
        spreads = [each.std() for each in guides.values()]
        luck = _ROOM_FOR_LUCK * np.sqrt(_share_with_others(data, trusted)) * sds[np.argmax(spreads)]
        if (room := np.hypot(luck, unknown * max(*spreads, 0.5))).any():
            guides[""] = room
    return guides


def _have_votes(data: Data) -> NDArray[np.bool_]:
    table = data.win_table()
    games = np.sum(table.results(), axis=0)
    return table.per_player(games, games) > 0


def _share_with_others(data: Data, trusted: NDArray[np.bool_]) -> float:
    """Return the share of the trusted votes whose prompt others may have judged too."""
    shared = [np.isin(each[trusted], each[~trusted]) for each in clusterings(data)]
    return float(np.any(shared, axis=0).mean()) if shared else 1.0
