"""What the page needs to set any two players against each other."""

import base64
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank._display import printable
from credrank._scale import Scale
from credrank.plots.sources import groups
from credrank.results.direct import DisagreementWarning
from credrank.results.ranking import Ranking

_MOST_DRAWS = 4000
# Up to 350 players keep all of the default 4,000 draws.
_MOST_VALUES = 1_400_000


def picker(fit: Ranking, table: pd.DataFrame, prob: float, units: Scale) -> dict[str, Any]:
    """Return the contrast of the first two players, and the draws for a script to do the rest."""
    every = fit.draws()[table.index].to_numpy()
    total = len(every)
    stride = math.ceil(total / min(_MOST_DRAWS, _MOST_VALUES / len(table)))
    draws = every[::stride].T
    above = fit.clearly_above(prob=prob).loc[table.index, table.index].to_numpy()
    low = draws.min(axis=1, keepdims=True)
    # Three bytes a draw: with two, rounding sometimes moves the shortest interval visibly.
    step = np.maximum(np.ptp(draws, axis=1, keepdims=True), 1e-9) / (2**24 - 1)
    steps = np.rint((draws - low) / step).astype("<u4")
    a, b = table.index[:2]
    with warnings.catch_warnings(action="ignore", category=DisagreementWarning):
        contrast = fit.contrast(a, b, prob=prob, scale=units.name).to_dict()
    return {
        "a": a,
        "b": b,
        "contrast": contrast,
        "win": fit.win_probability(a, b),
        "kept": draws.shape[1],
        "total": total,
        "data": {
            "prob": prob,
            "unit": units.gap(1.0),
            "digits": units.digits,
            "names": list(map(printable, table.index)),
            "groups": groups(table).tolist(),
            "low": low.ravel().tolist(),
            "step": step.ravel().tolist(),
            "draws": _encoded(steps.reshape(-1, 1).view(np.uint8)[:, :3]),
            "above": _encoded(np.packbits(above)),
        },
    }


def _encoded(values: NDArray[Any]) -> str:
    return base64.b64encode(values.tobytes()).decode()
