"""Numba compilation with a disk cache, wherever one can be written."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

DOUBLES = types.CPointer(types.double)
# What `call_address` calls: a function of a whole number and four arrays.
BY_ADDRESS = types.double(types.int64, DOUBLES, DOUBLES, DOUBLES, DOUBLES)
_intrinsic: Any = intrinsic  # its stubs do not drop the first parameter as numba does


@_intrinsic
def call_address(typing: Any, address: Any, rows: Any, arrays: Any) -> Any:
    """Call a compiled function by its address, which keeps the caller's code cacheable."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        structure = context.make_array(arrays.dtype)
        members = (builder.extract_value(arguments[2], place) for place in range(len(arrays)))
        values = [arguments[1], *(structure(context, builder, each).data for each in members)]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.double(address, rows, arrays), generate


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first call; it releases the GIL and divides as NumPy does."""
    return _cached(numba.njit, nogil=True, **options)


def helper(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that only compiled code calls, which spares its wrappers and its cache."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **wrappers, **options)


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
