"""The `credrank` command."""

import atexit
import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from credrank._display import printable
from credrank.cli.arguments import parser
from credrank.errors import InputError


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: object) -> None:
    raise _Terminated


def _complain(text: str) -> None:
    with suppress(Exception):  # the status must get out, whatever became of the stream
        sys.stderr.write(f"{text}\n")
        sys.stderr.flush()


def _collect_less() -> None:
    """Spare Python most of its searches for garbage among the libraries' many objects."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 1 for a failed gate, 2 for any other fault."""
    options = parser().parse_args(arguments)
    if arguments is None:  # the process is ours
        _collect_less()
    # A request to stop unwinds as Ctrl-C does, so that no scratch file is left.
    handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        if sys.stdout is None or sys.stderr is None:
            raise InputError("The output is closed.")
        # Only now, so that neither --help nor a quick command waits for what others import.
        module, _, function = options.handler.partition(".")
        status = getattr(import_module(f"{__name__}.{module}"), function)(options)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        _complain("credrank: interrupted.")
        return 143 if isinstance(stop, _Terminated) else 130
    except BrokenPipeError:  # as after `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2 if options.command == "diff" else 141
    except (InputError, OSError) as error:
        lines = "\n".join(map(printable, str(error).split("\n")))
        _complain(f"credrank: error: {lines}")
        return 2
    except BaseException:  # Python's own status would be 1, which is the gate's
        _complain(f"{traceback.format_exc()}credrank: error: this is a fault in credrank.")
        return 2
    finally:
        signal.signal(signal.SIGTERM, handler)
    return status or 0
