"""Signs that questions or games did not come in a random order."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank.data import Data, Responses, WinTable
from credrank.data.head_to_head import HeadToHead

_CLEAR_SIGN = 4.0  # standard errors


def sorted_by(data: Data, pair: HeadToHead) -> str | None:
    """Name what the rows are visibly sorted by, if anything."""
    if isinstance(data, WinTable):
        return None
    units = np.arange(len(pair.rows)) if pair.clusters is None else pair.clusters
    rows = pair.rows[np.unique(units, return_index=True)[1]]
    labels = {repr(name): column.codes[rows] for name, column in data.metadata.items()}
    if data.categories is not None:
        labels["category"] = data.categories.codes[rows]
    if isinstance(data, Responses):
        stems = [re.sub(r"\d+", "", data.questions[row]) for row in rows]
        labels["name"] = pd.factorize(np.array(stems, object))[0]
    for name, codes in labels.items():
        if _in_blocks(codes):
            return name
    for scores in (pair.first + pair.second, pair.first - pair.second):
        if _drifts(np.bincount(units, scores) / np.bincount(units)):
            return "score or difficulty"
    return None


def _in_blocks(codes: NDArray[np.integer]) -> bool:
    """Tell whether neighbours share a label far more often than after a shuffle."""
    count = len(codes)
    sizes = np.unique(codes, return_counts=True)[1]
    alike = float(sizes @ (sizes - 1.0)) / max(count * (count - 1), 1)
    changes, expected = np.count_nonzero(np.diff(codes)), (count - 1) * (1 - alike)
    return bool(changes < expected / 2 and expected - changes > 2 * _CLEAR_SIGN)


def _drifts(values: NDArray[np.float64]) -> bool:
    """Tell whether the running sum strays further than after a shuffle."""
    centred = values - values.mean()
    # Halfway along, that sum has half the standard deviation of the whole.
    return bool(np.abs(centred.cumsum()).max() > _CLEAR_SIGN * np.linalg.norm(centred) / 2 + 1e-9)
