"""Putting off Ctrl-C and requests to stop until they can do no harm."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial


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
