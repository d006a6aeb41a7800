"""Logarithms that vectorise. `benchmarks.engines` measures what that saves in the kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from credrank._compiled import kernel

_intrinsic: Any = intrinsic  # its stubs do not drop the first parameter as numba does


def log_of_sum(first: Any, second: Any, xp: Any) -> Any:
    """Return `logaddexp` of finite numbers; NumPy's own takes five times as long."""
    if xp is not np:
        return xp.logaddexp(first, second)
    return np.maximum(first, second) + np.log1p(np.exp(-np.abs(first - second)))


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@_intrinsic
def _bits(context: Any, value: Any) -> Any:
    return types.int64(types.float64), _reinterpret


@_intrinsic
def _from_bits(context: Any, value: Any) -> Any:
    return types.float64(types.int64), _reinterpret


@kernel(inline="always")
def vector_log(value: float) -> float:
    """Take the log of a finite number of at least 1 without a call, so that loops vectorise."""
    bits = _bits(value)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa within a factor sqrt(2) of 1
    mantissa = _from_bits(bits - (exponent << 52))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    # The series of 2 artanh(ratio), good to 1e-14, in pairs of terms that need not wait in line.
    fourth = square * square
    tail = (2 / 9 + square * (2 / 11)) + fourth * (2 / 13 + square * (2 / 15))
    series = (2 + square * (2 / 3)) + fourth * ((2 / 5 + square * (2 / 7)) + fourth * tail)
    return np.int32(exponent) * 0.6931471805599453 + ratio * series


@kernel(inline="always")
def vector_exp(value: float) -> float:
    """Exponentiate likewise. Past 700 in size, the result is that of 700, whose square is lost."""
    value = min(max(value, -700.0), 700.0)
    exponent = np.floor(value * 1.4426950408889634 + 0.5)
    rest = value - exponent * 0.6931471805599453
    square = rest * rest
    # Taylor's series, good to 1e-14.
    fourth = square * square
    tail = (1 / 40320 + rest * (1 / 362880)) + square * (1 / 3628800 + rest * (1 / 39916800))
    middle = (1 / 24 + rest * (1 / 120)) + square * (1 / 720 + rest * (1 / 5040))
    series = (1 + rest) + square * (1 / 2 + rest * (1 / 6)) + fourth * (middle + fourth * tail)
    return series * _from_bits((np.int64(np.int32(exponent)) + 1023) << 52)
