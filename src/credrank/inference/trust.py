"""The rankings by other judges, which predict the trusted judge's as a player's features would."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._types import Floats
from credrank.data import Data, without_categories
from credrank.data.judging import judged_by
from credrank.inference.approximation import Approximation
from credrank.model.design import Design
from credrank.model.spec import Spec

_MOST_GUIDES = 5  # more judges than this make one ranking together
# Luck that both kinds of judge share looks like agreement, so the strengths keep this many of the
# guide's standard deviations for themselves.
_ROOM_FOR_LUCK = 2.0


def guides_of(
    data: Data,
    trusted: NDArray[np.bool_],
    spec: Spec,
    fitted: Callable[[Data, Spec], tuple[Design, Approximation]],
) -> dict[str, Floats]:
    """Fit the others' votes. Return their strengths, and any room for shared luck under ''."""
    judges, guides, sds = pd.Categorical(data.judges), {}, []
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
    if guides and (shared := _share_with_others(data, trusted)):
        sharpest = int(np.argmax([each.std() for each in guides.values()]))
        guides[""] = _ROOM_FOR_LUCK * np.sqrt(shared) * sds[sharpest]
    return guides


def _share_with_others(data: Data, trusted: NDArray[np.bool_]) -> float:
    """Return the share of the trusted votes whose prompt others may have judged too."""
    known = [each for each in (data.clusters, data.crossed_clusters) if each is not None]
    shared = [np.isin(each[trusted], each[~trusted]) for each in known]
    return float(np.any(shared, axis=0).mean()) if known else 1.0
