"""Numba compilation with a disk cache, wherever one can be written."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first call; it releases the GIL and divides as NumPy does."""
    return _cached(numba.njit, nogil=True, **options)


def callback(signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that native code can call by its address."""
    return _cached(numba.cfunc, signature, **options)


def _if_there_is_room(save: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):
        save(*arguments)


def _cached(compiler: Any, *args: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            compiled = compiler(*args, cache=True, error_model="numpy", **options)(function)
        except (RuntimeError, OSError):  # no folder for the cache is writable, or the disk is full
            return compiler(*args, error_model="numpy", **options)(function)
        if save := getattr(getattr(compiled, "_cache", None), "save_overload", None):
            compiled._cache.save_overload = partial(_if_there_is_room, save)
        return compiled

    return decorate
