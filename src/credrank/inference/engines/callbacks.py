"""The density as nutpie calls it. Importing this compiles it, so only a run of NUTS does."""

from typing import Any

import numpy as np
from numba import carray, types

from credrank._compiled import DOUBLES, call_address, callback, helper
from credrank._types import Floats
from credrank.inference.engines.density import ADDRESS, END, PARAMETERS, VALUE


@helper()
def _evaluate(task: int, point: Floats, out: Floats, buffer: Any) -> float:
    words = carray(buffer, carray(buffer, END + 1, np.uint64)[END], np.uint64)
    sizes = np.empty(2)
    sizes[0], sizes[1] = len(point), len(words)
    return call_address(words[words[ADDRESS]], task, (point, out, words.view(np.float64), sizes))


@callback(types.int64(types.uint64, DOUBLES, DOUBLES, DOUBLES, types.voidptr))
def density_callback(size: int, point: Any, gradient: Any, density: Any, buffer: Any) -> int:
    """Serve nutpie, which takes a positive code for a divergence."""
    slope = carray(gradient, size)
    density[0] = _evaluate(np.int64(VALUE), carray(point, size), slope, buffer)
    return 0 if np.isfinite(density[0] + slope.sum()) else 3


@callback(types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr))
def draw_callback(size: int, out_size: int, point: Any, out: Any, buffer: Any) -> int:
    """Give nutpie the values to keep for a draw."""
    _evaluate(np.int64(PARAMETERS), carray(point, size), carray(out, out_size), buffer)
    return 0
