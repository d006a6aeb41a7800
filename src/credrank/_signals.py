"""Putting off Ctrl-C and requests to stop until they can do no harm, and never losing one."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any


@contextmanager
def signals_held() -> Iterator[Callable[[], None]]:
    """Run Python's handlers only at the end, or where the block calls what this yields.

    An interrupt that lands in a finaliser, as h5py has many, is swallowed. One that lands in the
    making or the removal of a scratch folder leaves the folder behind.
    """
    pending: list[Callable[[], object]] = []

    def hold(handler: Callable[..., object], *arguments: object) -> None:
        pending.append(partial(handler, *arguments))

    def deliver() -> None:
        while pending:
            pending.pop(0)()

    with ExitStack() as stack:
        stack.callback(deliver)
        if threading.current_thread() is threading.main_thread():  # no other thread gets signals
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, partial(hold, handler))
        yield deliver


@contextmanager
def interrupts_kept() -> Iterator[Callable[[], None]]:
    """Keep an interrupt that a finaliser swallows, and raise it where the block calls the result.

    The garbage collector runs finalisers at any time, and Python only reports what they raise.
    """
    lost: list[BaseException] = []
    usual = sys.unraisablehook

    def keep(unraisable: Any) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            lost.append(unraisable.exc_value)
        else:
            usual(unraisable)

    def deliver() -> None:
        if lost:
            raise lost.pop()

    sys.unraisablehook = keep
    try:
        yield deliver
    finally:
        if sys.unraisablehook is keep:  # a generator that was abandoned may end much later
            sys.unraisablehook = usual
    deliver()
