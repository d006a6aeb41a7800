"""The `credrank` command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from credrank._display import printable
from credrank.cli.arguments import parser
from credrank.errors import InputError


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: object) -> None:
    raise _Terminated


def _collect_less() -> None:
    """Spare Python most of its searches for garbage among the libraries' many objects."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 1 for a failed gate, 2 for bad input."""
    options = parser().parse_args(arguments)
    if arguments is None:  # the process is ours
        _collect_less()
    # A request to stop unwinds as Ctrl-C does, so that no scratch file is left.
    handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        # Only now, so that neither --help nor a quick command waits for what others import.
        module, _, function = options.handler.partition(".")
        status = getattr(import_module(f"{__name__}.{module}"), function)(options)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        print("credrank: interrupted.", file=sys.stderr)
        return 143 if isinstance(stop, _Terminated) else 130
    except BrokenPipeError:  # as after `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        lines = "\n".join(map(printable, str(error).split("\n")))
        print(f"credrank: error: {lines}", file=sys.stderr)
        return 2
    finally:
        signal.signal(signal.SIGTERM, handler)
    return status or 0
