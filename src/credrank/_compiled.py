"""Numba compilation with a disk cache, wherever one can be written."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first call; it releases the GIL and divides as NumPy does."""
    return _cached(numba.njit, nogil=True, **options)


def callback(signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that native code can call by its address."""
    return _cached(numba.cfunc, signature, **options)


def _cached(compiler: Any, *args: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return compiler(*args, cache=True, error_model="numpy", **options)(function)
        except RuntimeError:  # neither the package folder nor the user's cache is writable
            return compiler(*args, error_model="numpy", **options)(function)

    return decorate
