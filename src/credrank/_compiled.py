"""Numba compilation with a disk cache, wherever one can be written."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first call; it releases the GIL and divides as NumPy does."""
    return _cached(numba.njit, nogil=True, **options)


def callback(signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that native code can call by its address."""
    return _cached(numba.cfunc, signature, **options)


def _if_there_is_room(save: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):
        save(*arguments)


def _if_it_is_whole(cache: Any, load: Callable[..., Any], *arguments: Any) -> Any:
    """Take a damaged cache, as a full disk or a killed process leaves, for an empty one."""
    try:
        return load(*arguments)
    except (EOFError, pickle.UnpicklingError):
        with suppress(OSError):
            cache.flush()
        return None


def _cached(compiler: Any, *args: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        build = partial(compiler, *args, error_model="numpy", **options)
        try:
            compiled = build(cache=True)(function)
        except (EOFError, pickle.UnpicklingError):  # a callback is loaded at once
            with suppress(OSError):
                FunctionCache(function).flush()
            return build()(function)
        except (RuntimeError, OSError):  # no folder for the cache is writable, or the disk is full
            return build()(function)
        if isinstance(cache := getattr(compiled, "_cache", None), FunctionCache):
            vars(cache).update(
                save_overload=partial(_if_there_is_room, cache.save_overload),
                load_overload=partial(_if_it_is_whole, cache, cache.load_overload),
            )
        return compiled

    return decorate
