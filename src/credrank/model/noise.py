"""Random numbers for what a fit did not draw, the same at every call so that forecasts repeat."""

import numpy as np

from credrank._types import Floats

_SEED = 2**63  # which no fit's own seed can be


def fixed_noise(stream: int, rows: int, draws: int) -> Floats:
    """Return standard normals; each purpose has its own `stream`."""
    return np.random.default_rng([_SEED, stream]).standard_normal((rows, draws))
