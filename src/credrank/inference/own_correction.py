"""The correction of a user's model, whose prior shows only in its draws.

With C their covariance, the sandwich is C + C (J - H) C, for the weighted score's spread J and
the weighted information H. `credrank.observe` records J - H for each data set.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from credrank._types import Floats
from credrank.data.limits import MAX_RESHAPED
from credrank.inference.approximation import approximate
from credrank.inference.reshaping import OuterWidening
from credrank.model.design import Design
from credrank.model.variables import weight_data

WEIGHT = "likelihood_weight"
CHANGE, _GAINS, _UNMEASURED = "correction_change", "correction_gains", "correction_unmeasured"
_LEAST_STRETCH = 0.01  # of a variance, which noise in the draws could take below 0


def recorded(design: Design) -> dict[str, Floats]:
    """Return the data that a model needs for the correction of these games, if they get one."""
    if not design.corrected:
        return {}
    found = approximate(design, sampled=False)
    constants = {WEIGHT: weight_data(design.layout, found.weights)[1]}
    if found.sandwich and found.outer_widening and design.layout.size <= MAX_RESHAPED:
        information = design.likelihood.weighted(found.weights).information(found.mode)
        constants |= {
            CHANGE: (found.sandwich.spread() - information).toarray(),
            _GAINS: found.outer_widening.gains,
            # With a column of zeros, since a variable cannot be empty.
            _UNMEASURED: np.pad(found.outer_widening.unmeasured, [(0, 0), (0, 1)]),
        }
    return constants


def reshaped(
    vectors: Sequence[Floats], records: Sequence[Mapping[str, Any]], others: Sequence[Floats]
) -> list[Floats]:
    """Correct some data sets' vectors together, and move `others` as far as they follow those.

    All have the draws along their first axis.
    """
    change, unmeasured = (
        block_diag(*(record[name] for record in records)) for name in (CHANGE, _UNMEASURED)
    )
    offsets = np.hstack(vectors)
    offsets = (offsets - offsets.mean(axis=0)) / np.sqrt(count := len(offsets))
    white, sizes, axes = np.linalg.svd(offsets, full_matrices=False)
    kept = sizes > 1e-7 * sizes[0]
    white, sizes, axes = white[:, kept], sizes[kept], axes[kept]
    root = sizes[:, None] * axes
    values, directions = np.linalg.eigh(root @ change @ root.T)
    stretch = (directions * np.sqrt(np.maximum(1 + values, _LEAST_STRETCH))) @ directions.T
    wide = white @ stretch @ root
    sds = np.linalg.norm(wide - wide @ unmeasured @ unmeasured.T, axis=0) / np.sqrt(count)
    gains = np.concatenate([record[_GAINS] for record in records])
    moved = (OuterWidening(gains, sds, unmeasured).apply(wide) - offsets) @ axes.T / sizes
    return [each + moved @ (white.T @ (each - each.mean(axis=0))) for each in others]
