"""Writing a file whole or not at all, and never over one that would be lost."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from credrank._signals import signals_held
from credrank.errors import InputError

# The files that this process took data from, each as it was then.
_INPUTS: set[tuple[int, int, int]] = set()


class Kind(NamedTuple):
    """A kind of output, which may replace only its like."""

    name: str
    matches: Callable[[Path], bool]


def note_input(path: Path) -> None:
    """Keep every output off a file, under any of its names."""
    _INPUTS.add(_identity(path))


def check_destination(path: str | os.PathLike[str], kind: Kind | None = None) -> Path:
    """Return the full path of a file to write, once it is known that nothing would be lost."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    if target.exists() and target.stat().st_size:
        if _identity(target) in _INPUTS:
            raise InputError(f"Cannot write {path}: it was read as an input. Give another name.")
        if kind and not kind.matches(target):
            raise InputError(
                f"Cannot write {path}: it exists, and is not {kind.name}. Give another name, or "
                "delete it first."
            )
    return target


def write_whole(
    path: str | os.PathLike[str], content: bytes | memoryview, kind: Kind | None = None
) -> None:
    """Write a scratch file that takes the place of `path` only once it is complete."""
    target = check_destination(path, kind)
    try:
        with (
            signals_held() as stop_if_asked,
            TemporaryDirectory(dir=target.parent, prefix=".credrank-") as folder,
        ):
            scratch = Path(folder, target.name)
            scratch.write_bytes(content)
            if target.exists():
                shutil.copymode(target, scratch)
            stop_if_asked()
            os.replace(scratch, target)
    except OSError as error:  # name the user's file, not the scratch one
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _identity(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns
