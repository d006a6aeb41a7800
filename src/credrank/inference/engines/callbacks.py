"""The density as nutpie calls it. Importing this compiles it, so only a run of NUTS does."""

from typing import Any

import numpy as np
from numba import carray, types

from credrank._compiled import DOUBLES, callback
from credrank.inference.engines.density import END, log_density, unwhiten


@callback(types.int64(types.uint64, DOUBLES, DOUBLES, DOUBLES, types.voidptr))
def density_callback(size: int, point: Any, gradient: Any, density: Any, buffer: Any) -> int:
    """Serve nutpie, which takes a positive code for a divergence."""
    words = carray(buffer, carray(buffer, END + 1, np.uint64)[END], np.uint64)
    slope = carray(gradient, size)
    density[0] = log_density(words, carray(point, size), slope, np.bool_(True))
    return 0 if np.isfinite(density[0] + slope.sum()) else 3


@callback(types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr))
def draw_callback(size: int, out_size: int, point: Any, out: Any, buffer: Any) -> int:
    """Give nutpie the values to keep for a draw."""
    words = carray(buffer, carray(buffer, END + 1, np.uint64)[END], np.uint64)
    unwhiten(words, carray(point, size), carray(out, out_size))
    return 0
